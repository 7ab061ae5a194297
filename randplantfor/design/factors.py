"""A column seen as a factor: its levels in their given order, and each row's level."""

import re
import unicodedata
from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .collation import collation_key
from .columns import Column, Label, plain_labels

_INTERVAL = re.compile(r"([(\[])([-+.\w]+), ([-+.\w]+)([)\]])")
# A time, or a period by its start, as pandas or NumPy prints it.
_TIME = re.compile(r"(\d{4}(?:Q\d|-\d\d(?:-\d\d(?:[T ][-+:.\dZ]+)?)?))(?:/[-\d]+)?")


def as_factor(column: Column) -> Column:
    """Make a level of each distinct value, in rising order, unless the column has levels."""
    if column.is_factor:
        return column
    present = ~column.is_missing()
    codes = np.full(len(present), -1)
    codes[present], distinct = pd.factorize(column.values[present], sort=True)
    if column.kind == "datetime":
        values = np.datetime_as_string(distinct, "auto", "UTC" if column.zone else "naive").tolist()
    elif column.kind == "duration":
        values = pd.Index(distinct).tolist()
    elif column.kind == "number":
        # One missing value turns a pandas column of integers into floats, so whole numbers are
        # labelled as integers, whatever their type.
        values = distinct.tolist()
        whole = all(isinstance(v, int) or (abs(v) < 2**63 and v == int(v)) for v in values)
        values = list(map(int if whole else float, values))
    else:
        values = distinct.tolist()
    labels = plain_labels(column.name, values)
    return Column(column.name, "category", codes, labels=labels, declared=True)


def in_given_order(factor: Column) -> Column:
    """Sort levels that came without an order as R's `factor()` does."""
    if factor.declared:
        return factor
    keys = [collation_key(str(label)) for label in factor.labels]
    return _select_levels(factor, sorted(range(len(keys)), key=keys.__getitem__))


def without_unused(factor: Column) -> Column:
    """Drop the levels that have no rows."""
    counts = np.bincount(factor.values.astype(np.intp) + 1, minlength=len(factor.labels) + 1)
    used = _select_levels(factor, np.flatnonzero(counts[1:]).tolist())
    return replace(used, declared=factor.declared)


def some_rows(column: Column, rows: NDArray[np.bool_]) -> Column:
    """Return a column as it would have been read without the other rows."""
    missing = None if column.missing is None else column.missing[rows]
    column = replace(column, values=column.values[rows], missing=missing)
    if column.declared or not column.is_factor:
        return column
    column = without_unused(column)
    return column if column.labels else Column(column.name, "number", column.values * np.nan)


def meaning(label: Label | None) -> Hashable:
    """Return a key that is the same for all spellings of an interval, a time or an accented text.

    How these print depends on the library or the system that the data came from.
    """
    if not isinstance(label, str):
        return label
    with suppress(ValueError):
        if found := _INTERVAL.fullmatch(label):
            return found[1], float(found[2]), float(found[3]), found[4]
        if found := _TIME.fullmatch(label):
            return pd.Timestamp(found[1])
    return unicodedata.normalize("NFC", label)


def look_up(factor: Column, codes: Mapping[Label | None, int]) -> NDArray[np.float64]:
    """Give each row the code of its level, with None as the missing level, or else NaN."""
    table = np.array([codes.get(label, np.nan) for label in (*factor.labels, None)], np.float64)
    return table.take(factor.values)


def labels_at(factor: Column, rows: NDArray[np.bool_]) -> list[Label | None]:
    """List the distinct levels of some rows, with None for a missing value."""
    return [factor.labels[i] if i >= 0 else None for i in pd.unique(factor.values[rows])]


def _select_levels(factor: Column, positions: list[int]) -> Column:
    places = np.full(len(factor.labels) + 1, -1)
    places[positions] = np.arange(len(positions))
    labels = tuple(factor.labels[i] for i in positions)
    return replace(factor, values=places.take(factor.values), labels=labels, declared=True)
