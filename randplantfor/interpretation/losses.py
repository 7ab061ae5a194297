"""The losses by which permutation importance judges scores."""

from dataclasses import dataclass

import numpy as np

from .. import checks
from ..arrays import Floats
from ..objectives import Objective as Scores

#: Each loss in words.
WORDS = {
    "mse": "mean squared error",
    "error": "misclassification rate",
    "logloss": "log-loss",
    "auc": "1 − AUC",
}
_SMALLEST_PROBABILITY = 1e-15


@dataclass(frozen=True)
class Loss:
    """A checked loss. `ties` is what a tied pair adds to the AUC."""

    name: str
    scores: Scores
    ties: float

    @classmethod
    def of(cls, scores: Scores, name: str | None, ties: float) -> "Loss":
        """Check the arguments ``loss`` and ``ties``."""
        allowed = ["logloss", "error"] if scores.n_classes else ["mse"]
        allowed += ["auc"] * (scores.n_classes == 2)
        name = (
            allowed[0] if name is None else checks.choice("For this outcome, loss", name, allowed)
        )
        return cls(name, scores, checks.number("ties", ties, "from 0 to 1", lambda t: 0 <= t <= 1))

    def is_defined(self, y: Floats) -> bool:
        """Whether these rows can be judged."""
        return len(y) > 0 and (self.name != "auc" or bool(y.min() < y.max()))

    def __call__(self, values: Floats, y: Floats) -> float:
        """Return the loss of internal scores, (rows, scores)."""
        if self.name == "mse":
            return float(np.square(values[:, 0] - y).mean())
        if self.name == "logloss":
            observed = np.arange(len(y)), y.astype(np.intp)
            if self.scores.are_log_odds:
                return -float(self.scores.log_probabilities(values)[observed].mean())
            shares = self.scores.probabilities(values)[observed]
            return -float(np.log(shares.clip(_SMALLEST_PROBABILITY)).mean())
        # Scores are updated by differences, whose rounding must not break a tie.
        values = values.round(10)
        if self.name == "error":
            return float((self.scores.probabilities(values).argmax(axis=1) != y).mean())
        negative, positive = np.sort(values[y == 0, 0]), np.sort(values[y == 1, 0])
        below = negative.searchsorted(positive).mean()
        tied = negative.searchsorted(positive, "right").mean() - below
        return 1 - float(below + self.ties * tied) / len(negative)
