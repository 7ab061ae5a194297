"""The Gamma deviance, for positive amounts."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..design import Observations
from ..messages import counted
from .tweedie import Tweedie


@dataclass(frozen=True)
class Gamma(Tweedie):
    """The limit of `Tweedie` in which the variance is the mean's square."""

    power: float = 2

    def row_loss(self, y: Floats, scores: Floats) -> Floats:
        log_ratio = np.log(y) - scores[..., 0]
        return np.asarray(2 * (self.response(log_ratio) - log_ratio - 1))

    def check(self, observed: Observations) -> None:
        if others := int((observed.y <= 0).sum()):
            raise ValueError(
                f'The outcome is 0 or negative in {counted(others, "row")}, which loss="gamma" '
                'cannot model. For amounts that can be 0, use loss="tweedie".'
            )
        super().check(observed)
