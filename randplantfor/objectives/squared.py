"""Squared error for a numeric outcome."""

import math
from typing import Any

import numpy as np

from ..arrays import Floats
from ..design import Observations
from ..design.outcome import warn_of_two_values
from .objective import Objective


class Squared(Objective):
    """Scores are the outcome's mean. Tables show the root of one column's error."""

    metric = "RMSE"
    is_quadratic = True
    most_variance = math.inf

    @property
    def error_power(self) -> int:
        return 2 if self.width == 1 else 1

    @property
    def core_loss(self) -> dict[str, Any]:
        return {"loss": "squared", "n_classes": self.n_classes, "power": 1}

    @property
    def response_formulas(self) -> tuple[tuple[str, ...], str]:
        return ("a",), "a"

    def response(self, scores: Floats) -> Floats:
        return scores

    def row_loss(self, y: Floats, scores: Floats) -> Floats:
        return np.asarray(np.square(self.targets(y) - scores).sum(axis=-1))

    def derivatives(self, y: Floats, scores: Floats) -> tuple[Floats, Floats]:
        return self.targets(y) - scores, np.broadcast_to(1.0, scores.shape)

    def balance(self, observed: Observations, scores: Floats) -> Floats:
        return np.asarray(observed.mean((self.targets(observed.y) - scores).T))

    def noise(self, y: Floats, scores: Floats, gap: Floats) -> Floats:
        return np.asarray(np.square(gap).sum(axis=1))

    def typical_noise(self, y: Floats, scores: Floats, gaps: Floats) -> Floats:
        return np.full(len(y), self.noise(y, scores, gaps).mean())

    def slope_and_variance(self, y: Floats, scores: Floats) -> tuple[Floats, Floats | None]:
        return np.ones(scores.shape), None

    def warn_if_unsuited(self, name: str, y: Floats) -> None:
        if not self.n_classes:
            warn_of_two_values(name, y)
