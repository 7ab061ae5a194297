"""The losses by which `permutation_importance` and `diagnose` judge scores."""

from dataclasses import dataclass

import numpy as np

from .. import checks
from ..arrays import Floats
from ..design import Observations
from ..objectives import Objective

#: Each loss in words.
WORDS = {
    "mse": "mean squared error",
    "deviance": "mean deviance",
    "logloss": "log-loss",
    "brier": "Brier score",
    "error": "misclassification rate",
    "auc": "1 − AUC",
}
_SMALLEST_PROBABILITY = 1e-15


@dataclass(frozen=True)
class Loss:
    """A checked loss. `ties` is what a tied pair adds to the AUC."""

    name: str
    objective: Objective
    ties: float

    @classmethod
    def of(cls, objective: Objective, name: str | None, ties: float = 0.5) -> "Loss":
        """Check the arguments ``loss`` and ``ties``."""
        name = objective.loss_names[0] if name is None else name
        checks.choice("For this outcome, loss", name, objective.loss_names)
        ties = checks.number("ties", ties, "from 0 to 1", lambda t: 0 <= t <= 1)
        return cls(name, objective, ties)

    def is_defined(self, y: Floats) -> bool:
        """Whether these rows can be judged."""
        return len(y) > 0 and (self.name != "auc" or bool(y.min() < y.max()))

    def __call__(self, scores: Floats, rows: Observations) -> float:
        """Return the loss of internal scores, (rows, scores)."""
        # Scores are updated by differences, whose rounding must not break a tie.
        scores = scores.round(10) if self.name in ("auc", "error") else scores
        if self.name == "auc":
            return 1 - self._auc(scores[:, 0], rows)
        return float(rows.mean(self._by_row(scores, rows.y)))

    def _by_row(self, scores: Floats, y: Floats) -> Floats:
        if self.name == self.objective.loss_names[0]:
            return self.objective.row_loss(y, scores)
        response = self.objective.response(scores)
        if self.name == "mse":
            return np.square(response[:, 0] - y)
        if self.name == "error":
            return np.asarray(response.argmax(axis=1) != y, float)
        observed = response[np.arange(len(y)), y.astype(np.intp)]
        return np.asarray(-np.log(observed.clip(_SMALLEST_PROBABILITY)))

    def _auc(self, scores: Floats, rows: Observations) -> float:
        ranks = np.unique(scores, return_inverse=True)[1]
        negative, positive = (np.bincount(ranks, rows.weighted(rows.y == k)) for k in (0, 1))
        beaten = negative.cumsum() - (1 - self.ties) * negative
        return float(beaten @ positive / (negative.sum() * positive.sum()))
