"""Codes the predictors of new rows, and finds the values that training never saw."""

from collections.abc import Collection, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Mask
from .frames import Table
from .predictors import Predictor

Unknown: TypeAlias = Literal["error", "average", "auto"]

# In fewer rows than this, a majority of unseen values can be chance.
_SMALLEST_BATCH = 20
# This many rows of an array stay in the cache while they are turned into columns.
_ROWS_A_COPY = 1024
# From this many on, it pays to take a frame's numbers out from among its other columns at once.
_MANY_NUMBERS = 12
_MOST_FAULTS_SHOWN = 10


class Encoder:
    """Does the work of `Design.encode`, with what depends only on the predictors prepared.

    Parameters
    ----------
    predictors : list of Predictor
    columns : list of str
        The raw columns that new data must have.
    """

    def __init__(self, predictors: Sequence[Predictor], columns: Sequence[str]) -> None:
        self._predictors, self._columns = predictors, columns
        # The "plain" predictors are raw columns that are coded as they are, and copied together.
        is_plain = [p.is_plain_number and p.term is None for p in predictors]
        if not all(is_plain) and sum(is_plain) < _MANY_NUMBERS:
            is_plain = [False] * len(predictors)  # Too few to be worth it.
        self._plain = [j for j, plain in enumerate(is_plain) if plain]
        self._plain_names = [predictors[j].name for j in self._plain]
        self._not_plain = [j for j, plain in enumerate(is_plain) if not plain]
        self._plain_is_complete = np.array([predictors[j].nan_is_unknown for j in self._plain])

    def code(
        self, table: Table, unknown: Unknown, used: Collection[int] | None, only_used: bool
    ) -> tuple[Floats, Mask | None]:
        """Return `Rows.x` and `Rows.unknown`. See `Design.encode` for the arguments."""
        absent = self._absent(table, used)
        used = range(len(self._predictors)) if used is None else used
        x = (np.zeros if only_used else np.empty)((table.n_rows, len(self._predictors)), order="F")
        # The positions of the predictors in which NaN marks an unseen value.
        with_unseen: list[int] = []
        remaining: Sequence[int] = range(len(self._predictors))
        if not absent and (numbers := table.numbers(self._plain_names)) is not None:
            with_unseen, remaining = self._copy_plain(numbers, x), self._not_plain
        for j in remaining:
            predictor = self._predictors[j]
            is_absent = bool(absent) and not absent.isdisjoint(predictor.columns)
            # Coding a column checks its type, so it is done even if the result is not needed.
            values = np.nan if is_absent else predictor.code(predictor.column_in(table))
            if not only_used or j in used:
                x[:, j] = values
                if (is_absent or predictor.nan_is_unknown) and _has_nan(x[:, j]):
                    with_unseen.append(j)
        if not with_unseen:
            return x, None
        unseen = np.zeros(x.shape, bool, order="F")
        unseen[:, with_unseen] = np.isnan(x[:, with_unseen])
        if unknown == "error" or (unknown == "auto" and len(x) >= _SMALLEST_BATCH):
            allowed = 0 if unknown == "error" else len(x) // 2
            refused = [j for j in sorted(with_unseen) if j in used and unseen[:, j].sum() > allowed]
            self._refuse(table, x, refused)
        # The stand-in is 1, which is a valid number, boolean and level code.
        x[unseen] = 1.0
        return x, unseen

    def _absent(self, table: Table, used: Collection[int] | None) -> set[str]:
        """Return the columns that the table lacks, or raise an error if one of them is needed."""
        absent = set() if used is None else set(self._columns).difference(table.names)
        if absent and used:
            absent -= {raw for j in used for raw in self._predictors[j].columns}
        table.require([name for name in self._columns if name not in absent])
        return absent

    def _copy_plain(self, numbers: NDArray[Any], x: Floats) -> list[int]:
        """Copy the plain numbers into `x`, and list the predictors that have an unseen value."""
        places = self._plain if self._not_plain else slice(None)
        has_nan = np.zeros(len(self._plain), bool)
        for start in range(0, len(x), _ROWS_A_COPY):
            rows = slice(start, start + _ROWS_A_COPY)
            x[rows, places] = numbers[rows]
            if _has_nan(numbers[rows]):
                has_nan |= np.isnan(numbers[rows]).any(axis=0)
        return [self._plain[k] for k in np.flatnonzero(has_nan & self._plain_is_complete).tolist()]

    def _refuse(self, table: Table, x: Floats, refused: list[int]) -> None:
        faults = []
        for j in refused[:_MOST_FAULTS_SHOWN]:
            predictor = self._predictors[j]
            faults.append(predictor.describe_unknown(predictor.column_in(table), x[:, j]))
        if faults:
            raise ValueError(
                f'{" ".join(faults)} With unknown="average", such a predictor is averaged out '
                "for these rows."
            )


def _has_nan(values: NDArray[Any]) -> bool:
    # On a few values, counting takes a third of the time of any().
    return bool(np.count_nonzero(np.isnan(values)))
