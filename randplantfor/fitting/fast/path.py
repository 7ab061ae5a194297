"""Stops the families when their out-of-bag error no longer falls."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ... import _core
from ...arrays import Floats
from ...design import Training
from ...records.fit import SplitsOob
from ...records.recipe import Recipe
from ...running import Run
from ..path import Path

MAX_CHOSEN_SPLITS = 102_400

# From 12 on, two for each doubling.
_CHECKPOINTS = [1, 3, 6] + [round(25 * 2 ** (j / 2)) for j in range(-2, 25)]

# The stop looks back this many checkpoints, which is to half as many splits.
_WINDOW = 2

# Twice the splits must take this share off the loss, or off its explained part if that is less.
_LEAST_GAIN = 0.003

# With more splits than this for each row, a family could only learn its rows by heart.
_SPLITS_PER_ROW = 4


def checkpoints_for(recipe: Recipe) -> list[int]:
    """Return the numbers of splits at which this fit takes its error, ending with its last."""
    last = recipe.n_splits or MAX_CHOSEN_SPLITS
    if isinstance(recipe.oob_path, tuple):
        return sorted({*recipe.oob_path, last})
    wanted = recipe.oob_path or recipe.n_splits is None
    return [count for count in _CHECKPOINTS if wanted and count < last] + [last]


class FastPath(Path):
    """A path whose families pause at no cost, so that all go from checkpoint to checkpoint.

    It keeps only the rows' values that it may still need. They are scored without the level,
    which depends on every row's outcome. The forest is taken at the checkpoint `chosen`.
    """

    def __init__(self, grower: _core.Grower, training: Training, recipe: Recipe, run: Run) -> None:
        super().__init__(grower, training, replace(recipe, level=False), recipe.n_families, run)
        self.checkpoints = checkpoints_for(recipe)
        self.chosen = 0

    def follow(self, least_splits: int) -> dict[str, Any]:
        """Grow the families as far as is useful, and return the record's fields on the path."""
        is_open, is_done, choices = self._recipe.n_splits is None, False, [0] * _WINDOW
        for index, n_splits in enumerate(self.checkpoints):
            self.grow(n_splits, judge=partial(self.advance_to, index))
            if not is_open or self._is_better(index):
                self.chosen = index
            choices = [*choices[-_WINDOW:], self.chosen]
            for other in range(index + 1):
                if other != self.chosen:
                    self._grower.forget(other)
                if other not in choices:
                    self.errors[other] = np.empty(0)
            error = self.objective.error(self.means[self.chosen])
            self._run.note(f"{self.objective.metric} {error:.4g}")
            if is_done := is_open and n_splits >= least_splits and self._is_flat_since(choices[0]):
                break
        self._grower.release(self._run.nthreads)
        findings = self.findings(self.chosen)
        if is_open:
            findings["splits_oob"] = SplitsOob(self.checkpoints[self.chosen], n_splits, not is_done)
        if is_open or self._recipe.oob_path:
            findings["oob_path"] = self.table()
        return findings

    def _is_better(self, index: int) -> bool:
        # A loss of 0 says more about its correction than about the forest.
        if not 0 < self.means[index] < self.means[self.chosen]:
            return False
        # Among so many checkpoints, one would often beat the first by luck.
        return self.chosen > 0 or self.means[0] - self.means[index] > self._noise(0, index)

    def _noise(self, one: int, other: int) -> float:
        return self.oob.observed.standard_error(self.errors[one] - self.errors[other])

    def _is_flat_since(self, earlier: int) -> bool:
        n_splits = self.checkpoints[len(self.means) - 1]
        if not len(self.oob.rows) or n_splits >= _SPLITS_PER_ROW * len(self._training):
            return True
        first, best = self.means[0], self.means[self.chosen]
        size = min(max(best, self.objective.least_loss_share * first), first - best)
        least = max(self._noise(earlier, self.chosen), _LEAST_GAIN * size)
        return bool(self.means[earlier] - best <= self._recipe.adaptive_tolerance * least)

    def level(self) -> Floats | None:
        """Return the constant that balances the out-of-bag predictions, if there are any."""
        mean, gap = self.oob.core.mean_and_gap(self._grower.sums(self.chosen))
        return self.oob.level(mean, gap) if len(mean) else None
