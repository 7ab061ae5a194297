"""The out-of-bag error by number of splits, and the choice of that number."""

import math
from bisect import bisect_left
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .. import _core, checks
from ..arrays import Floats
from ..design import Training
from ..records.fit import SplitsOob, objective_of
from ..records.recipe import Recipe
from ..running import Run
from .criterion import OutOfBag, estimate_of, lowest, on_all_rows
from .safeguards import plateau

MAX_CHOSEN_SPLITS = 25_600

# The stop looks back this many checkpoints, which is to half as many splits.
_WINDOW = 4

# So many families go first. Their error is noisy, so they stop some checkpoints too early.
_SCOUTS = 20
_SCOUTS_LAG = 3
# The most checkpoints by which the families are grown on at once.
_LONGEST_STRIDE = 6


def oob_path_checkpoints(n_splits: int) -> list[int]:
    """Return the numbers of splits at which the out-of-bag error is taken.

    Parameters
    ----------
    n_splits : int

    Returns
    -------
    list of int
        Four for each doubling, ending with `n_splits`.

    Examples
    --------
    >>> oob_path_checkpoints(50)
    [6, 7, 9, 11, 12, 15, 18, 21, 25, 30, 35, 42, 50]
    """
    n_splits = checks.integer("n_splits", n_splits)
    if n_splits <= 12:
        return list(range(1, n_splits + 1))
    counts = (round(25 * 2 ** (j / 4)) for j in range(-8, 4 * n_splits.bit_length()))
    return [count for count in counts if count < n_splits] + [n_splits]


def checkpoints_for(recipe: Recipe, training: Training) -> list[int]:
    """Return the numbers of splits at which this fit needs its out-of-bag predictions."""
    if recipe.n_splits is None:
        return oob_path_checkpoints(MAX_CHOSEN_SPLITS)
    shown = _shown_checkpoints(recipe.oob_path, recipe.n_splits)
    levelled = recipe.level and not objective_of(recipe, training.design).is_quadratic
    return sorted({*shown, recipe.n_splits}) if levelled and not recipe.deterministic else shown


def _shown_checkpoints(oob_path: bool | tuple[int, ...], n_splits: int) -> list[int]:
    return oob_path_checkpoints(n_splits) if oob_path is True else list(oob_path or ())


def follow_path(
    grower: _core.Grower, training: Training, recipe: Recipe, run: Run
) -> tuple[int, dict[str, Any]]:
    """Grow the families, and return their number of splits and the record's fields on the path.

    If those have a `level`, the caller must add it to the families' roots.
    """
    checkpoints, n_splits = checkpoints_for(recipe, training), recipe.n_splits
    findings: dict[str, Any] = {}
    if n_splits is None:
        path, promise, findings["departures"] = _choose_splits(grower, training, recipe, run)
        n_splits, shown = checkpoints[path.best], checkpoints[: len(path.means)]
        findings["splits_oob"] = SplitsOob(n_splits, shown[-1], capped=bool(promise > 1))
    else:
        if not checkpoints:
            run.phase(f"Growing {recipe.n_families} families to {n_splits:,} splits")
            grower.extend(recipe.n_families, n_splits, run.nthreads, run.tick)
            return n_splits, findings
        path = Path(grower, training, recipe, recipe.n_families, run)
        path.grow(n_splits)
        path.advance_to(len(checkpoints) - 1)
        shown = _shown_checkpoints(recipe.oob_path, n_splits)
    if shown:
        findings["oob_path"] = path.table().head(len(shown))
    if n_splits in checkpoints:
        findings |= path.findings(checkpoints.index(n_splits))
    return n_splits, findings


class Path:
    """The errors at the checkpoints, estimated from the first `n_grown` families."""

    def __init__(
        self, grower: _core.Grower, training: Training, recipe: Recipe, n_grown: int, run: Run
    ) -> None:
        self._grower, self._training, self._recipe = grower, training, recipe
        self._n_grown, self._run = n_grown, run
        self.checkpoints = checkpoints_for(recipe, training)
        self.objective = objective_of(recipe, training.design)
        self.errors: list[Floats] = []
        self.means: list[float] = []
        # The raw mean, and the standard errors of the corrected and the raw one.
        self._raw: list[tuple[float, ...]] = []

    @cached_property
    def oob(self) -> OutOfBag:
        """The rows that have errors. They are known once the families have been grown."""
        in_bag = self._grower.in_bag()[: self._n_grown]
        return OutOfBag(self.objective, self._training, in_bag, self._recipe.n_families)

    def grow(self, n_splits: int, judge: Callable[[], None] | None = None) -> None:
        """Grow the families that far, unless they are. While `judge` runs, some may grow on."""
        self._run.phase(f"Growing {self._n_grown} families to {n_splits:,} splits")
        self._grower.extend(self._n_grown, n_splits, self._run.nthreads, self._run.tick, judge)

    def advance_to(self, checkpoint: int) -> None:
        """Take in the checkpoints up to this one, or forget those beyond it."""
        del self.errors[checkpoint + 1 :], self.means[checkpoint + 1 :], self._raw[checkpoint + 1 :]
        observed = self.oob.observed
        while len(self.means) <= checkpoint:
            corrected, raw = self.oob.errors(*self._levelled(len(self.means))[:2])
            self.errors.append(corrected)
            self._raw.append((observed.mean(raw), *map(observed.standard_error, (corrected, raw))))
            self.means.append(observed.mean(corrected))

    def search(self, reach: int) -> float:
        """Grow to the checkpoint `reach`, and on until R's rule stops. Return the last promise."""
        last, promise = len(self.checkpoints) - 1, self.promise()
        while promise > 1 and len(self.means) <= last:
            self.grow(self.checkpoints[min(reach, last)])
            while promise > 1 and len(self.means) <= min(reach, last):
                self.advance_to(len(self.means))
                promise = self.promise()
            error = self.objective.error(self.means[self.best])
            self._run.note(f"{self.objective.metric} {error:.4g}")
            # One checkpoint too many costs less than another replay, and so does the last one.
            reach += math.ceil(min(promise, _LONGEST_STRIDE))
            reach += reach == last - 1
        return promise

    def _levelled(self, checkpoint: int) -> tuple[Floats, Floats, Floats | None]:
        """Return the out-of-bag mean with the level added, the gap and the level."""
        mean, gap = self.oob.core.mean_and_gap(self._grower.sums(checkpoint))
        level = self.oob.level(mean, gap) if self._recipe.level and len(mean) else None
        return mean if level is None else mean + level, gap, level

    @property
    def best(self) -> int:
        """The checkpoint with the lowest error so far."""
        return lowest(self.means)[0]

    def promise(self) -> float:
        """Return the gain since half as many splits, over the gain needed to go on."""
        if len(self.means) <= _WINDOW:
            return math.inf
        best, earlier = self.best, lowest(self.means[:-_WINDOW])[0]
        if best < len(self.means) - _WINDOW:
            return 0
        gain = self.means[earlier] - self.means[best]
        if self._recipe.adaptive_tolerance == 0:
            return math.inf
        spread = self.oob.observed.standard_error(self.errors[earlier] - self.errors[best])
        needed = self._recipe.adaptive_tolerance * spread
        return gain / needed if needed > 0 else math.inf if gain > 0 else 0

    def table(self) -> pd.DataFrame:
        """Return the path so far, as R tabulates it."""
        error, se = self.objective.column_names("oob")
        raw_means, errors, raw_errors = np.array(self._raw).T
        columns = {
            "n_splits": self.checkpoints[: len(self.means)],
            error: self.objective.error(np.array(self.means)),
            f"{error}_raw": self.objective.error(raw_means),
            se: errors,
            f"{se}_raw": raw_errors,
        }
        table = pd.DataFrame(columns)
        table.attrs.update(n_rows=len(self.oob.rows), criterion=self.objective.criterion)
        return table

    def findings(self, checkpoint: int) -> dict[str, Any]:
        """Return the record's fields for the forest at a checkpoint."""
        mean, _, level = self._levelled(checkpoint)
        return {
            "level": level,
            "estimate": estimate_of(self.objective, self.oob.observed, self.errors[checkpoint]),
            "oob_scores": on_all_rows(mean, self.oob.rows, len(self._training)),
        }


def _choose_splits(
    grower: _core.Grower, training: Training, recipe: Recipe, run: Run
) -> tuple[Path, float, tuple[str, ...]]:
    """Grow until more splits no longer lower the error. Return the path, its promise, departures.

    The rule needs all families at a checkpoint, but a paused family must replay its splits to go
    on. So a few families scout how far the forest will go, and the others are grown that far at
    once. The stages affect only the time: the rule is applied to the whole forest.
    """
    path = scouts = Path(grower, training, recipe, recipe.n_families, run)
    farthest = plateau.horizon(len(training.design.names)) * recipe.safeguards
    horizon, reach = bisect_left(path.checkpoints, farthest), 2 * _WINDOW
    if recipe.n_families >= 2 * _SCOUTS:
        scouts = Path(grower, training, recipe, _SCOUTS, run)
        scouts.search(reach)
        reach = len(scouts.means) - 1 + _SCOUTS_LAG
        # Later the sums of the scouts are mixed with those of the other families.
        if len(scouts.means) <= horizon - _WINDOW:
            scouts.grow(path.checkpoints[horizon])
            scouts.advance_to(horizon)
    promise = path.search(reach)
    stop, best = len(path.means) - 1, path.best
    if stop >= horizon - _WINDOW:
        return path, promise, ()
    for judge in dict.fromkeys([scouts, path]):
        if judge is path:
            path.grow(path.checkpoints[horizon])
            path.advance_to(horizon)
        later = judge.errors[stop + lowest(judge.means[stop : horizon + 1])[0]]
        if not plateau.falls(judge.oob.observed, judge.errors[best], later, surely=judge is path):
            path.advance_to(stop)
            return path, promise, ()
    return path, path.search(horizon + _WINDOW), (plateau.departure(path.checkpoints[stop]),)
