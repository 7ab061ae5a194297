"""The Tweedie deviance with a log link, for amounts that may be 0."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats
from ..design import Observations
from ..messages import counted
from .objective import Objective

# The exponential of a larger score overflows.
_LARGEST_SCORE = 700


@dataclass(frozen=True)
class Tweedie(Objective):
    """Scores are the logarithm of the mean, and the variance is the mean to this `power`."""

    power: float = 1.5

    link = "log"
    metric = criterion = "deviance"
    ratio = "rate ratio"
    engines = ("fast",)
    response_type = "numeric"
    is_multiplicative = True
    lowest_outcome = 0.0

    @property
    def core_loss(self) -> dict[str, Any]:
        return {"loss": "tweedie", "n_classes": 0, "power": self.power}

    @property
    def response_formulas(self) -> tuple[tuple[str, ...], str]:
        return ("exp(a)",), "a"

    def response(self, scores: Floats) -> Floats:
        return np.exp(np.minimum(scores, _LARGEST_SCORE))

    def row_loss(self, y: Floats, scores: Floats) -> Floats:
        one, two = 1 - self.power, 2 - self.power
        falling, rising = self.response(one * scores[..., 0]), self.response(two * scores[..., 0])
        return np.asarray(2 * (y**two / (one * two) - y * falling / one + rising / two))

    def derivatives(self, y: Floats, scores: Floats) -> tuple[Floats, Floats]:
        curvature = self.response((2 - self.power) * scores)
        return y[:, None] * self.response((1 - self.power) * scores) - curvature, curvature

    def variance(self, mean: Floats) -> Floats:
        return np.maximum(np.power(mean, self.power), np.finfo(float).tiny)

    def slope_and_variance(self, y: Floats, scores: Floats) -> tuple[Floats, Floats | None]:
        mean = self.response(scores)
        return mean, mean**2 / self.derivatives(y, scores)[1]

    def balance(self, observed: Observations, scores: Floats) -> Floats:
        top, total = scores.max(), observed.mean(observed.y)
        if not total > 0:
            return np.zeros(1)
        return np.asarray(np.log(total / observed.mean(np.exp(scores - top).T)) - top)

    def level(self, observed: Observations, scores: Floats, noise: Floats) -> Floats:
        return self.balance(observed, scores - np.square(noise) / 2)

    def check(self, observed: Observations) -> None:
        super().check(observed)
        if negative := int((observed.y < 0).sum()):
            raise ValueError(
                f'The outcome is negative in {counted(negative, "row")}, which loss="{self.loss}" '
                'cannot model. Correct those rows, or use loss="L2".'
            )
        if not observed.y.any():
            raise ValueError(f'The outcome is 0 in every row, so loss="{self.loss}" has no fit.')

    def score_name(self, subject: str) -> str:
        return f"log of {subject}"
