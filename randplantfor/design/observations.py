"""Means, standard errors, folds and subsamples of rows that may have weights and groups."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Frozen, Ints, Mask
from ..rng import RRandom


@dataclass(frozen=True, eq=False, kw_only=True)
class Observations(Frozen):
    """The outcomes of some rows, with their weights, offset and groups.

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
    given_folds : ndarray of int32, shape (n,), or None
        The user's own folds, from 0, which `folds` then returns.
    """

    y: Floats
    weights: Floats | None = None
    offset: Floats | None = None
    groups: Ints | None = None
    given_folds: Ints | None = None

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: slice | NDArray[Any]) -> "Observations":
        """Return some rows, chosen by a slice, a mask or positions."""
        columns: dict[str, Any] = self.fields_of(Observations) | {"weights": self.mass}
        return Observations(**{k: v[rows] for k, v in columns.items() if v is not None})

    @cached_property
    def mass(self) -> Floats | None:
        """The weights with a mean of 1, or None if all rows count alike."""
        return None if self.weights is None else self.weights / self.weights.mean()

    @property
    def counts(self) -> Floats:
        """How many rows each row counts for: its `mass`, or 1."""
        return np.ones(len(self)) if self.mass is None else self.mass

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

    @property
    def varies(self) -> bool:
        """Whether the outcome or the offset varies, so that there is something to learn."""
        return bool(np.ptp(self.y) or (self.offset is not None and np.ptp(self.offset)))

    def shifted(self, scores: Floats) -> Floats:
        """Add the offset to scores of the shape (.., rows, columns)."""
        return scores if self.offset is None else scores + self.offset[:, None]

    def weighted(self, values: Floats) -> Floats:
        """Multiply by the weights along the first axis, which holds the rows.

        A part that `take` returns keeps the weights that it had among all rows, so the sums of
        several parts add up to that of the whole.
        """
        return values if self.weights is None else (values.T * self.weights).T

    def mean(self, values: NDArray[Any]) -> Any:
        """Average over the last axis, which holds the rows. The mean of no rows is NaN."""
        if not len(self):
            return np.full(values.shape[:-1], np.nan)[()]
        return (values if self.mass is None else values * self.mass).mean(axis=-1)

    def by_unit(self, values: Any) -> Any:
        """Add up the rows of each unit, in a vector or a dense or sparse matrix."""
        from scipy import sparse

        rows = np.arange(len(self))
        return sparse.csr_array((np.ones(len(self)), (self.units, rows))) @ values

    def standard_error(self, values: Floats) -> float:
        """Return the standard error of `mean(values)`, taken as 0 for fewer than two units."""
        if len(self) and (self.mass is not None or self.groups is not None):
            deviations = (values - self.mean(values)) * (1 if self.mass is None else self.mass)
            return _standard_error(np.bincount(self.units, deviations) * (self.n_units / len(self)))
        return _standard_error(values)

    def standard_error_by_folds(self, values: Floats, folds: Sequence[slice | Mask]) -> float:
        """Return R's standard error of `mean(values)`, from the spread of the folds' means."""
        return _standard_error(np.array([self.take(rows).mean(values[rows]) for rows in folds]))

    def folds(self, count: int, stream: RRandom, as_r: bool = False) -> Ints:
        """Deal the units into `count` folds, and return each row's fold, from 0.

        R's way to shuffle is slow on many rows, so it is used only if `as_r` asks for R's folds.
        """
        if self.given_folds is not None:
            return self.given_folds
        dealt = np.arange(self.n_units, dtype=np.int32) % count
        shuffled = stream.sample(dealt) if as_r else dealt[stream.permutation(self.n_units)]
        return np.asarray(shuffled[self.units], np.int32)

    def half(self, strata: Floats, stream: RRandom) -> Mask:
        """Mark the rows of a random half of the units, which halves each stratum as best it can."""
        order = stream.sample(self.n_units) - 1
        kinds = np.bincount(self.units, strata) / np.bincount(self.units)
        return np.isin(self.units, order[np.argsort(kinds[order], kind="stable")][::2])

    def subsample(self, share: float, seed: int) -> Mask:
        """Mark the rows of a share of the units, but at least one, drawn without replacement."""
        places = np.random.default_rng(seed).permutation(self.n_units)
        return places[self.units] < max(1, round(share * self.n_units))


def _standard_error(values: NDArray[Any]) -> float:
    return float(values.std(ddof=1)) / math.sqrt(len(values)) if len(values) > 1 else 0.0
