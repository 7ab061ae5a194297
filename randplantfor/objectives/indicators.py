"""R's losses "L1" and "L2" for classes, which are judged by the Brier score."""

import numpy as np

from ..arrays import Floats
from .squared import Squared


class Indicators(Squared):
    """Scores are fitted 0/1 indicators: of the second class, or of each of more."""

    criterion = "brier"
    engines = ("r",)
    boundary = 0.5

    @property
    def metric(self) -> str:  # type: ignore[override]
        return "RMSE" if self.width == 1 else "Brier score"

    @property
    def width(self) -> int:
        return self.n_classes if self.n_classes > 2 else 1

    @property
    def response_formulas(self) -> tuple[tuple[str, ...], str]:
        clipped = "ifelse(a < 0, 0, ifelse(a > 1, 1, a))"
        parts = (f"1 - {clipped}", clipped) if self.n_classes == 2 else (clipped,)
        return parts, f"ifelse(b == 0, {1 / self.n_classes}, a / b)"

    def response(self, scores: Floats) -> Floats:
        clipped = scores.clip(0, 1)
        if self.n_classes == 2:
            return np.concatenate([1 - clipped, clipped], axis=-1)
        total = clipped.sum(axis=-1, keepdims=True)
        even = np.full_like(clipped, 1 / self.n_classes)
        np.divide(clipped, total, out=even, where=total > 0)
        return even

    def slope_and_variance(self, y: Floats, scores: Floats) -> tuple[Floats, Floats | None]:
        variance = self.variance(self.response(scores))
        return np.ones(variance.shape), variance

    def score_name(self, subject: str) -> str:
        return f"score of {subject}"
