"""What a model's score columns mean under its loss."""

import math
from dataclasses import dataclass

import numpy as np

from .. import _core
from ..arrays import Floats


@dataclass(frozen=True)
class Scores:
    """Converts arrays whose last axis holds the internal score columns.

    Attributes
    ----------
    loss : str
    n_classes : int
        0 for regression.
    """

    loss: str
    n_classes: int

    @property
    def width(self) -> int:
        """The number of internal score columns."""
        return 1 if self.n_classes <= 2 else self.n_classes - (self.loss == "logit")

    @property
    def are_log_odds(self) -> bool:
        """Whether the scores are judged by log-loss, rather than by squared error."""
        return self.loss in ("logit", "exponential")

    @property
    def n_centred(self) -> int:
        """The number of classes if their scores are reported with a mean of 0, and else 0."""
        return self.n_classes if self.n_classes > 2 and self.are_log_odds else 0

    def targets(self, y: Floats) -> Floats:
        """Return the outcome, or the indicators of the classes that have a column."""
        if self.n_classes <= 2:
            return y[:, None]
        return np.equal.outer(y, np.arange(self.n_classes)[-self.width :]).astype(float)

    def reported(self, scores: Floats) -> Floats:
        """Return the scores that users see: with over two classes, a column for every class."""
        if not self.n_centred:
            return scores
        sums = scores.reshape(math.prod(scores.shape[:-2]), *np.atleast_2d(scores).shape[-2:])
        # In memory a class's rows stay together, as a data frame wants them.
        columns = _core.reported(sums, self.n_classes)
        return columns.swapaxes(1, 2).reshape(*scores.shape[:-1], self.n_classes)

    def variances(self, scores: Floats, nthreads: int = 1) -> Floats:
        """Return the variance of the `reported` scores, summed over the classes, of several sums.

        `scores` is (sums, rows, columns).
        """
        return _core.variances(scores, self.n_centred, nthreads)

    def variance(self, scores: Floats) -> float:
        """Return the same for one sum: (rows, columns)."""
        return float(self.variances(scores[None])[0])

    def log_probabilities(self, scores: Floats) -> Floats:
        """Return the logarithm of every class's probability, for scores that are log-odds."""
        full = self._for_every_class(scores)
        # Reducing over so short an axis is several times slower than this loop.
        top = np.maximum.reduce(list(np.moveaxis(full, -1, 0)))
        shifted = full - top[..., None]
        total: Floats = np.add.reduce(list(np.moveaxis(np.exp(shifted), -1, 0)))
        return np.asarray(shifted - np.log(total)[..., None])

    def probabilities(self, scores: Floats) -> Floats:
        """Return every class's probability."""
        if self.are_log_odds:
            return np.exp(self.log_probabilities(scores))
        clipped = scores.clip(0, 1)
        if self.n_classes == 2:
            return np.concatenate([1 - clipped, clipped], axis=-1)
        total = clipped.sum(axis=-1, keepdims=True)
        even = np.full_like(clipped, 1 / self.n_classes)
        np.divide(clipped, total, out=even, where=total > 0)
        return even

    def _for_every_class(self, scores: Floats) -> Floats:
        if self.width == self.n_classes:
            return scores
        return np.concatenate([np.zeros_like(scores[..., :1]), scores], axis=-1)
