"""The out-of-bag error by number of splits, and the choice of that number."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from .. import _core, checks
from ..arrays import Floats
from ..options import Params
from ..records.forest import SplitsOob
from ..records.scores import Scores
from ..running import Run
from .criterion import OutOfBag, criterion_of, error_columns, lowest, mean_of, standard_error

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


class Path:
    """The errors at the checkpoints, estimated from the first `n_grown` families."""

    def __init__(
        self, grower: _core.Grower, scores: Scores, y: Floats, params: Params, n_grown: int
    ) -> None:
        self._grower, self._tolerance = grower, params.adaptive_tolerance
        self._oob = OutOfBag(scores, y, grower.in_bag()[:n_grown], params.n_families)
        self._corrected: list[Floats] = []
        self._raw: list[tuple[float, float]] = []
        self.means: list[float] = []

    def advance(self) -> None:
        """Take in the next checkpoint."""
        sums = self._grower.sums(len(self.means))
        corrected, raw = self._oob.errors(*self._oob.core.mean_and_gap(sums))
        self._corrected.append(corrected)
        self._raw.append((mean_of(raw), standard_error(raw)))
        self.means.append(mean_of(corrected))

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
        needed = self._tolerance * standard_error(self._corrected[earlier] - self._corrected[best])
        return gain / needed if needed > 0 else math.inf if gain > 0 else 0

    def table(self, checkpoints: Sequence[int]) -> pd.DataFrame:
        """Return the path so far, as R tabulates it."""
        scores = self._oob.scores
        errors = np.array([standard_error(own) for own in self._corrected])
        corrected = error_columns(scores, "oob", np.array(self.means), errors)
        raw_means, raw_errors = np.array(self._raw).T
        raw = error_columns(scores, "oob", raw_means, raw_errors, "_raw")
        columns = [
            pair for both in zip(corrected.items(), raw.items(), strict=True) for pair in both
        ]
        table = pd.DataFrame({"n_splits": checkpoints[: len(self.means)], **dict(columns)})
        table.attrs.update(n_rows=len(self._oob.rows), criterion=criterion_of(scores))
        return table


def choose_splits(
    grower: _core.Grower, scores: Scores, y: Floats, params: Params, run: Run
) -> tuple[SplitsOob, pd.DataFrame]:
    """Grow the families until more splits no longer lower the error, and choose their number.

    The rule needs all families at a checkpoint, but a paused family must replay its splits to go
    on. So a few families scout how far the forest will go, and the others are grown that far at
    once. The stages affect only the time: the rule is applied to the whole forest.
    """
    checkpoints = oob_path_checkpoints(MAX_CHOSEN_SPLITS)
    last, reach = len(checkpoints) - 1, 2 * _WINDOW
    for n_grown in [_SCOUTS] * (params.n_families >= 2 * _SCOUTS) + [params.n_families]:
        path, promise = None, math.inf
        while True:
            run.phase(f"Growing {n_grown} families to {checkpoints[reach]:,} splits")
            grower.extend(n_grown, checkpoints[reach], run.nthreads, run.tick)
            path = path or Path(grower, scores, y, params, n_grown)
            while promise > 1 and len(path.means) <= reach:
                path.advance()
                promise = path.promise()
            run.note(_current_error(scores, path.means[path.best]))
            if promise <= 1 or reach == last:
                break
            reach += _stride(promise)
            # The last checkpoint alone is not worth a replay of its own.
            reach = last if reach >= last - 1 else reach
        stop = len(path.means) - 1
        reach = min(last, stop + _SCOUTS_LAG)
    assert path is not None
    chosen = SplitsOob(checkpoints[path.best], checkpoints[stop], capped=promise > 1)
    return chosen, path.table(checkpoints)


def _stride(promise: float) -> int:
    """Guess how many checkpoints are left. One too many costs less than another replay."""
    return math.ceil(min(promise, 6))


def _current_error(scores: Scores, mean: float) -> str:
    name, value = next(iter(error_columns(scores, "oob", np.array(mean), np.array(0)).items()))
    return f"{name} {value:.4g}"
