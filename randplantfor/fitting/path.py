"""The out-of-bag error by number of splits, and the choice of that number."""

import math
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

MAX_CHOSEN_SPLITS = 25_600

# The stop looks back this many checkpoints, which is to half as many splits.
_WINDOW = 4

# The error of a few families is noisy, so they stop about this many checkpoints too early.
_SCOUTS = 20
_SCOUTS_LAG = 3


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


def checkpoints_for(recipe: Recipe) -> list[int]:
    """Return the numbers of splits at which this fit takes its error."""
    if isinstance(recipe.oob_path, tuple):
        return list(recipe.oob_path)
    wanted = recipe.oob_path or recipe.n_splits is None
    return oob_path_checkpoints(recipe.n_splits or MAX_CHOSEN_SPLITS) if wanted else []


def follow_path(
    grower: _core.Grower, training: Training, recipe: Recipe, run: Run
) -> tuple[int, dict[str, Any]]:
    """Grow the families, and return their number of splits and the record's fields on the path."""
    checkpoints, n_splits, chosen = checkpoints_for(recipe), recipe.n_splits, None
    if n_splits is None:
        chosen, path = _choose_splits(grower, training, recipe, run)
        n_splits = chosen.n_splits
    else:
        run.phase(f"Growing {recipe.n_families} families to {n_splits:,} splits")
        grower.extend(recipe.n_families, n_splits, run.nthreads, run.tick)
        if not checkpoints:
            return n_splits, {}
        path = Path(grower, training, recipe, recipe.n_families)
        for _ in checkpoints:
            path.advance()
    findings = {"splits_oob": chosen, "oob_path": path.table(checkpoints)}
    if n_splits in checkpoints:
        findings |= path.estimate(checkpoints.index(n_splits))
    return n_splits, findings


class Path:
    """The errors at the checkpoints, estimated from the first `n_grown` families."""

    def __init__(
        self, grower: _core.Grower, training: Training, recipe: Recipe, n_grown: int
    ) -> None:
        self._grower, self._tolerance, self._n_rows = (
            grower,
            recipe.adaptive_tolerance,
            len(training),
        )
        self.objective = objective_of(recipe, training.design)
        self._oob = OutOfBag(self.objective, training, grower.in_bag()[:n_grown], recipe.n_families)
        self._corrected: list[Floats] = []
        self._raw: list[tuple[float, float]] = []
        self.means: list[float] = []

    def advance(self) -> None:
        """Take in the next checkpoint."""
        observed = self._oob.observed
        corrected, raw = self._oob.errors(*self._mean_and_gap(len(self.means)))
        self._corrected.append(corrected)
        self._raw.append((observed.mean(raw), observed.standard_error(raw)))
        self.means.append(observed.mean(corrected))

    def _mean_and_gap(self, checkpoint: int) -> Floats:
        return self._oob.core.mean_and_gap(self._grower.sums(checkpoint))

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
        if self._tolerance == 0:
            return math.inf
        differences = self._corrected[earlier] - self._corrected[best]
        needed = self._tolerance * self._oob.observed.standard_error(differences)
        return gain / needed if needed > 0 else math.inf if gain > 0 else 0

    def table(self, checkpoints: list[int]) -> pd.DataFrame:
        """Return the path so far, as R tabulates it."""
        error, se = self.objective.column_names("oob")
        raw_means, raw_errors = np.array(self._raw).T
        columns = {
            "n_splits": checkpoints[: len(self.means)],
            error: self.objective.error(np.array(self.means)),
            f"{error}_raw": self.objective.error(raw_means),
            se: list(map(self._oob.observed.standard_error, self._corrected)),
            f"{se}_raw": raw_errors,
        }
        table = pd.DataFrame(columns)
        table.attrs.update(n_rows=len(self._oob.rows), criterion=self.objective.criterion)
        return table

    def estimate(self, checkpoint: int) -> dict[str, Any]:
        """Return the record's `estimate` and `oob_scores` for the forest at a checkpoint."""
        oob = self._oob
        return {
            "estimate": estimate_of(self.objective, oob.observed, self._corrected[checkpoint]),
            "oob_scores": on_all_rows(self._mean_and_gap(checkpoint)[0], oob.rows, self._n_rows),
        }


def _choose_splits(
    grower: _core.Grower, training: Training, recipe: Recipe, run: Run
) -> tuple[SplitsOob, Path]:
    """Grow the families until more splits no longer lower the error, and choose their number.

    The rule needs all families at a checkpoint, but a paused family must replay its splits to go
    on. So a few families scout how far the forest will go, and the others are grown that far at
    once. The stages affect only the time: the rule is applied to the whole forest.
    """
    checkpoints = oob_path_checkpoints(MAX_CHOSEN_SPLITS)
    last, reach = len(checkpoints) - 1, 2 * _WINDOW
    for n_grown in [_SCOUTS] * (recipe.n_families >= 2 * _SCOUTS) + [recipe.n_families]:
        path, promise = None, math.inf
        while True:
            run.phase(f"Growing {n_grown} families to {checkpoints[reach]:,} splits")
            grower.extend(n_grown, checkpoints[reach], run.nthreads, run.tick)
            path = path or Path(grower, training, recipe, n_grown)
            while promise > 1 and len(path.means) <= reach:
                path.advance()
                promise = path.promise()
            run.note(f"{path.objective.metric} {path.objective.error(path.means[path.best]):.4g}")
            if promise <= 1 or reach == last:
                break
            reach += _stride(promise)
            # The last checkpoint alone is not worth a replay of its own.
            reach = last if reach >= last - 1 else reach
        stop = len(path.means) - 1
        reach = min(last, stop + _SCOUTS_LAG)
    assert path is not None
    chosen = SplitsOob(checkpoints[path.best], checkpoints[stop], capped=promise > 1)
    return chosen, path


def _stride(promise: float) -> int:
    """Guess how many checkpoints are left. One too many costs less than another replay."""
    return math.ceil(min(promise, 6))
