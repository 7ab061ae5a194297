"""Rows as evidence: how they are averaged, how sure an average is, and how they are divided."""

import math
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Ints, Mask
from ..rng import RRandom


@dataclass(frozen=True, eq=False, kw_only=True)
class Observations:
    """The outcomes of some rows, with what makes rows count unequally or not alone.

    A *unit* is a group, or without groups a row. Units are independent of each other.

    Attributes
    ----------
    y : ndarray of shape (n,)
        The outcome, or the number of the class, from 0.
    weights : ndarray of shape (n,), or None
        Positive. Their scale does not matter.
    offset : ndarray of shape (n,), or None
        A known part of each row's score.
    groups : ndarray of int32, shape (n,), or None
        Equal numbers, of at least 0, for rows that belong together.
    """

    y: Floats
    weights: Floats | None = None
    offset: Floats | None = None
    groups: Ints | None = None

    def __post_init__(self) -> None:
        for array in vars(self).values():
            if isinstance(array, np.ndarray):
                array.flags.writeable = False

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Through the constructor, so that the arrays of a copy are read-only too.
        type(self).__init__(self, **state)

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: slice | NDArray[Any]) -> "Observations":
        """Return some rows, chosen by a slice, a mask or positions."""
        columns = {field.name: getattr(self, field.name) for field in fields(Observations)}
        return Observations(**{k: v[rows] for k, v in columns.items() if v is not None})

    @cached_property
    def mass(self) -> Floats | None:
        """The weights with a mean of 1, or None if all rows count alike."""
        return None if self.weights is None else self.weights / self.weights.mean()

    @cached_property
    def units(self) -> NDArray[np.intp]:
        """Each row's unit, numbered from 0 without gaps."""
        if self.groups is None:
            return np.arange(len(self))
        return (np.cumsum(np.bincount(self.groups) > 0) - 1)[self.groups]

    @property
    def n_units(self) -> int:
        """The number of groups, or else of rows."""
        return len(self) if self.groups is None else int(self.units.max(initial=-1)) + 1

    def shifted(self, scores: Floats) -> Floats:
        """Add the offset to scores of the shape (.., rows, columns)."""
        return scores if self.offset is None else scores + self.offset[:, None]

    def mean(self, values: NDArray[Any]) -> Any:
        """Average over the last axis, which holds the rows. The mean of no rows is NaN."""
        if not len(self):
            return np.full(values.shape[:-1], np.nan)[()]
        return (values if self.mass is None else values * self.mass).mean(axis=-1)

    def standard_error(self, values: Floats) -> float:
        """Return the standard error of `mean(values)`, taken as 0 for fewer than two units."""
        if self.n_units < 2:
            return 0.0
        if self.mass is not None or self.groups is not None:
            deviations = (values - self.mean(values)) * (1 if self.mass is None else self.mass)
            values = np.bincount(self.units, deviations) * (self.n_units / len(self))
        return float(values.std(ddof=1)) / math.sqrt(len(values))

    def folds(self, count: int, stream: RRandom, as_r: bool = False) -> Ints:
        """Deal the units into `count` folds, and return each row's fold, from 0.

        R's way to shuffle takes a microsecond for each row, so it is used only `as_r`.
        """
        dealt = np.arange(self.n_units, dtype=np.int32) % count
        shuffled = stream.sample(dealt) if as_r else dealt[stream.permutation(self.n_units)]
        return np.asarray(shuffled[self.units], np.int32)

    def subsample(self, share: float, stream: RRandom) -> Mask:
        """Mark the rows of a share of the units, but at least one, drawn without replacement."""
        is_drawn = stream.permutation(self.n_units) < max(1, round(share * self.n_units))
        return is_drawn[self.units]
