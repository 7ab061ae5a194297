"""The Poisson deviance, for counts."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from .tweedie import Tweedie


@dataclass(frozen=True)
class Poisson(Tweedie):
    """The limit of `Tweedie` in which the variance is the mean."""

    power: float = 1

    is_for_counts = True

    def row_loss(self, y: Floats, scores: Floats) -> Floats:
        link, log_y = scores[..., 0], np.log(y, out=np.zeros(len(y)), where=y > 0)
        return np.asarray(2 * (y * (log_y - link) - y + self.response(link)))
