"""Squared error for a numeric outcome."""

from typing import Any

import numpy as np

from ..arrays import Floats
from ..design import Observations
from .objective import Objective


class Squared(Objective):
    """Scores are the outcome's mean. Tables show the root of one column's error."""

    metric = "RMSE"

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

    def error(self, mean_loss: Any) -> Any:
        error = super().error(mean_loss)
        return np.sqrt(error) if self.width == 1 else error

    def column_names(self, method: str) -> tuple[str, str]:
        return (f"{method}_rmse", "se_mse") if self.width == 1 else super().column_names(method)
