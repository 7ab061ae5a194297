"""One column of the fit: how its values become numbers, and back."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ..arrays import Floats
from ..messages import counted, listing
from .columns import Column, Label, is_zone, read_column
from .factors import as_factor, in_given_order, labels_at, look_up, meaning
from .frames import Table
from .limits import MAX_LEVELS, check_limit
from .misreads import check_name, check_text
from .quantities import Kind, choose_origin, from_numbers, kind_of, to_numbers
from .terms import Readable, Term

# The nanoseconds in the seconds that an int64 can count.
_LARGEST_ORIGIN = 2**63 * 10**9


@dataclass(frozen=True)
class Predictor(Readable):
    """A column of the fit.

    Attributes
    ----------
    name : str
        The raw column's name, or the term as R prints it.
    kind : {"number", "boolean", "factor", "date", "datetime", "duration"}
    levels : tuple
        A factor's levels in the order of their codes 1, 2, ... None is the missing level.
    given_levels : tuple
        The same levels in their given order, the missing level last.
    has_missing : bool
        Whether a training row lacked a value.
    unused_levels : tuple
        The levels that were declared but had no training row.
    term : Term or None
        How a formula computes the column. None for the raw column `name`.
    zone : str or None
        The time zone in which times are shown. None for times without one.
    origin : int
        The value that is coded as 0, in nanoseconds for times and durations. It is 0 unless
        float64 would otherwise merge distinct training values.
    ordered : bool
        Whether the given order of a factor's levels is a ranking.
    """

    name: str
    kind: Kind
    levels: tuple[Label | None, ...] = ()
    given_levels: tuple[Label | None, ...] = ()
    has_missing: bool = False
    unused_levels: tuple[Label, ...] = ()
    term: Term | None = None
    zone: str | None = None
    origin: int = 0
    ordered: bool = False

    def __post_init__(self) -> None:
        if not self.name.strip():
            raise ValueError("A predictor has an empty name. Give every column a name.")
        levels = set(self.levels)
        is_factor = self.kind == "factor"
        if not (
            self.kind in get_args(Kind)
            and is_factor == bool(levels)
            and len(levels) == len(self.levels) == len(self.given_levels) <= MAX_LEVELS
            and levels == set(self.given_levels)
            and (not is_factor or (None in levels) == self.has_missing)
            and levels - {None} >= set(self.unused_levels)
            and (self.zone is None or (self.kind == "datetime" and is_zone(self.zone)))
            and (is_factor or not self.ordered)
            and abs(self.origin) < _LARGEST_ORIGIN
            and (self.origin == 0 or self.kind in ("number", "datetime", "duration"))
        ):
            raise ValueError(f"The kind, levels, zone and origin of {self.name!r} do not agree.")

    def encode(self, values: Any) -> Floats:
        """Code values of this column of the fit, so of `log(x)` rather than of `x`.

        Parameters
        ----------
        values : list, array or series of length n

        Returns
        -------
        ndarray of shape (n,)

        Raises
        ------
        ValueError
            For a value of the wrong type, or one that training never saw.
        """
        column = read_column(self.name, values, self.kind == "factor")
        numbers = np.array(self.code(column))
        if self.nan_is_unknown and np.isnan(numbers).any():
            raise ValueError(self.describe_unknown(column, numbers))
        return numbers

    def decode(self, values: ArrayLike) -> "pd.Index[Any]":
        """Turn coded numbers into the values that users read.

        Parameters
        ----------
        values : array of shape (n,)

        Returns
        -------
        pandas.Index
            For a factor categorical, in the given order, with NaN for the missing level.
        """
        numbers = np.asarray(values, dtype=np.float64)
        if self.kind != "factor":
            return from_numbers(numbers, self.kind, self.zone, self.origin).rename(self.name)
        codes = np.where(np.isnan(numbers), 0, numbers)
        if not (np.isnan(numbers) | np.isin(numbers, np.arange(len(self.levels)) + 1)).all():
            raise ValueError(f"The codes of {self.name!r} are 1 to {len(self.levels)}.")
        categories: list[Any] = [level for level in self.given_levels if level is not None]
        places = {level: place for place, level in enumerate(categories)}
        table = np.array([-1, *(-1 if level is None else places[level] for level in self.levels)])
        decoded = pd.Categorical.from_codes(table[codes.astype(np.intp)], pd.Index(categories))
        return pd.CategoricalIndex(decoded, name=self.name)

    @property
    def is_plain_number(self) -> bool:
        """Whether the predictor is a number that is coded as itself."""
        return self.kind == "number" and not self.origin

    @property
    def nan_is_unknown(self) -> bool:
        """Whether NaN from `code` stands for a value that training never saw."""
        return self.kind == "factor" or not self.has_missing

    def column_in(self, table: Table) -> Column:
        """Read or compute the predictor in new rows. A factor takes any objects as its levels."""
        return self.read(table, as_levels=self.kind == "factor")

    def code(self, column: Column) -> Floats:
        """Code a column, with NaN for missing numbers and for unseen levels."""
        if self.kind != "factor":
            return to_numbers(column, self.kind, self.zone, self.origin)
        factor = as_factor(column)
        others = [label for label in factor.labels if label not in self._codes]
        if not others:
            return look_up(factor, self._codes)
        alike = {label: self._codes_by_meaning.get(meaning(label)) for label in others}
        codes = look_up(factor, self._codes | {k: code for k, code in alike.items() if code})
        # Numbers for text levels, or the reverse, are a mistake rather than new levels.
        if self._label_types and self._label_types.isdisjoint(_types(factor.labels)):
            found = [label for label in labels_at(factor, np.isnan(codes)) if label is not None]
            if found:
                raise ValueError(
                    f"Column {self.name!r} is a factor with the levels "
                    f"{listing(self.given_levels)}, but now holds values of another type, such as "
                    f"{listing(found[:1])}. Give the levels as they were in training."
                )
        return codes

    def describe_unknown(self, column: Column, numbers: Floats) -> str:
        """Say which values of a coded column training never saw."""
        rows = np.isnan(numbers)
        found = labels_at(as_factor(column), rows) if self.kind == "factor" else [None]
        new = [label for label in found if label is not None]
        what = [f"the level {listing(new)}"] * bool(new) + ["a missing value"] * (None in found)
        return (
            f"Column {self.name!r} has {' and '.join(what)} in {counted(rows.sum(), 'row')}, "
            "which training never saw."
        )

    @cached_property
    def _codes(self) -> dict[Label | None, int]:
        unused = set(self.unused_levels)
        return {level: i + 1 for i, level in enumerate(self.levels) if level not in unused}

    @cached_property
    def _codes_by_meaning(self) -> dict[Hashable, int]:
        return {meaning(level): code for level, code in self._codes.items()}

    @cached_property
    def _label_types(self) -> set[str]:
        return _types(self.levels)


def learn_predictor(column: Column, term: Term | None, out: Floats) -> Predictor:
    """Describe a training column and code it into `out`, a factor in its given order."""
    check_name(column.name)
    kind = kind_of(column)
    if kind == "factor":
        return _learn_factor(column, term, out)
    origin = choose_origin(column, kind)
    out[:] = to_numbers(column, kind, column.zone, origin)
    missing = np.isnan(out)
    # NaN has many bit patterns. With just one, the same data give the same bytes.
    out[missing] = np.nan
    has_missing = bool(missing.any())
    return Predictor(
        column.name, kind, has_missing=has_missing, term=term, zone=column.zone, origin=origin
    )


def given_places(predictor: Predictor) -> NDArray[np.intp]:
    """Return the given position of the level of each code. The code 0 has no level."""
    places = {level: place for place, level in enumerate(predictor.given_levels)}
    return np.array([0, *(places[level] for level in predictor.levels)], np.intp)


def recode(codes: Floats, predictor: Predictor, order: NDArray[np.intp]) -> Predictor:
    """Give the codes 1, 2, .. to the levels at these given positions, in place."""
    codes[:] = (np.argsort(order) + 1.0)[given_places(predictor)].take(codes.astype(np.intp))
    return replace(predictor, levels=tuple(predictor.given_levels[i] for i in order))


def _learn_factor(column: Column, term: Term | None, out: Floats) -> Predictor:
    has_missing = bool(column.is_missing().any())
    n_levels = len(column.labels) + has_missing
    check_text(column)
    check_limit(
        n_levels, MAX_LEVELS, f"Column {column.name!r}", "levels", "Drop it or merge levels."
    )
    factor = in_given_order(column)
    levels = (*factor.labels, None)[:n_levels]
    out[:] = look_up(factor, {level: i + 1 for i, level in enumerate(levels)})
    counts = np.bincount(factor.values[factor.values >= 0], minlength=len(factor.labels))
    unused = tuple(factor.labels[i] for i in np.flatnonzero(counts == 0))
    return Predictor(
        column.name, "factor", levels, levels, has_missing, unused, term, ordered=column.ordered
    )


def _types(levels: tuple[Label | None, ...]) -> set[str]:
    """Return which of "text" and "number" occur among the levels."""
    return {"text" if isinstance(one, str) else "number" for one in levels if one is not None}
