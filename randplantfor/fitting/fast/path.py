"""Follows the out-of-bag error as the families grow, and stops them when it no longer falls."""

from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ... import _core
from ...arrays import Floats
from ...design import Training
from ...records.fit import SplitsOob, objective_of
from ...records.recipe import Recipe
from ...running import Run
from ..criterion import OutOfBag, estimate_of, on_all_rows

MAX_CHOSEN_SPLITS = 102_400

# Two for each doubling.
_CHECKPOINTS = [1, 2, 3, 4] + [round(25 * 2 ** (j / 2)) for j in range(-4, 25)]

# The stop looks back this many checkpoints, which is to half as many splits.
_WINDOW = 2

# Twice the splits must take this share off the loss, or off what has been explained if that is
# less. A loss that tends to 0 would do so for ever, and counts as at least a share of the first.
_LEAST_GAIN = 0.003
_LEAST_LOSS = {"identity": 0.02, "log": 0.02, "logit": 0.3}

# With more splits than this for each row, a family could only learn its rows by heart.
_SPLITS_PER_ROW = 4


def checkpoints_for(recipe: Recipe) -> list[int]:
    """Return the numbers of splits at which this fit takes its error, ending with its last."""
    last = recipe.n_splits or MAX_CHOSEN_SPLITS
    if isinstance(recipe.oob_path, tuple):
        return sorted({*recipe.oob_path, last})
    wanted = recipe.oob_path or recipe.n_splits is None
    return [count for count in _CHECKPOINTS if wanted and count < last] + [last]


@dataclass(frozen=True)
class _Point:
    n_splits: int
    loss: float
    errors: Floats
    mean_and_gap: Floats


class Path:
    """The errors of a forest at the checkpoints that it has passed.

    Making it grows the families, whose first `n_planting` splits are not chosen by their gain.

    Attributes
    ----------
    oob : OutOfBag
    chosen : _Point
        The checkpoint at which the forest is taken.
    """

    def __init__(
        self, grower: _core.Grower, training: Training, recipe: Recipe, run: Run, n_planting: int
    ) -> None:
        self._training, self._recipe, self._n_planting = training, recipe, n_planting
        self._objective = objective = objective_of(recipe, training.design)
        self.oob = OutOfBag(objective, training, grower.in_bag(), recipe.n_families)
        self._table: list[tuple[float, ...]] = []
        self._stopped = False
        # The best checkpoint as of each of the last few.
        bests: deque[_Point] = deque(maxlen=_WINDOW + 1)
        for index, n_splits in enumerate(checkpoints_for(recipe)):
            run.phase(f"Growing {recipe.n_families} families to {n_splits:,} splits")
            grower.extend(recipe.n_families, n_splits, run.nthreads, run.tick)
            point = self._point(n_splits, grower.sums(index))
            grower.forget(index)
            if not bests:
                self._first_loss = point.loss
            is_best = not bests or recipe.n_splits is not None or point.loss < bests[-1].loss
            bests.append(point if is_best else bests[-1])
            run.note(f"{objective.metric} {objective.error(bests[-1].loss):.4g}")
            self._stopped = recipe.n_splits is None and self._is_done(bests[0], bests[-1], point)
            if self._stopped:
                break
        self.chosen = bests[-1]

    def _point(self, n_splits: int, sums: Floats) -> _Point:
        observed, mean_and_gap = self.oob.observed, self.oob.core.mean_and_gap(sums)
        errors, raw = self.oob.errors(*mean_and_gap)
        losses = [observed.mean(errors), observed.mean(raw)]
        spreads = observed.standard_error(errors), observed.standard_error(raw)
        self._table.append((n_splits, *self._objective.error(np.array(losses)), *spreads))
        return _Point(n_splits, losses[0], errors, mean_and_gap)

    def _is_done(self, earlier: _Point, best: _Point, latest: _Point) -> bool:
        observed, (n_rows, n_predictors) = self.oob.observed, self._training.x.shape
        if not (len(observed) and self._training.varies):
            return True
        # An interaction without main effects can take a while to be found.
        if latest.n_splits < max(50, min(10 * n_predictors, 400), 2 * self._n_planting):
            return False
        if latest.n_splits >= _SPLITS_PER_ROW * n_rows:
            return True
        first = self._first_loss
        size = min(max(best.loss, _LEAST_LOSS[self._objective.link] * first), first - best.loss)
        least = max(observed.standard_error(earlier.errors - best.errors), _LEAST_GAIN * size)
        return bool(earlier.loss - best.loss <= self._recipe.adaptive_tolerance * least)

    def findings(self) -> dict[str, Any]:
        """Return the record's fields on the path."""
        chosen, oob, recipe = self.chosen, self.oob, self._recipe
        found: dict[str, Any] = {
            "estimate": estimate_of(self._objective, oob.observed, chosen.errors),
            "oob_scores": on_all_rows(chosen.mean_and_gap[0], oob.rows, len(self._training)),
        }
        if recipe.n_splits is None:
            last = int(self._table[-1][0])
            found["splits_oob"] = SplitsOob(chosen.n_splits, last, capped=not self._stopped)
        if recipe.n_splits is None or recipe.oob_path:
            error, se = self._objective.column_names("oob")
            names = ["n_splits", error, f"{error}_raw", se, f"{se}_raw"]
            found["oob_path"] = table = pd.DataFrame(self._table, columns=names)
            table.attrs.update(n_rows=len(oob.rows), criterion=self._objective.criterion)
        return found
