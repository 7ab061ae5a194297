"""A column seen as a factor: its levels in their given order, and each row's level."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .collation import collation_key
from .columns import Column, Label, plain_labels
from .messages import listing, warn

# A number as spreadsheets write it: with any separators, a currency, a percent sign or brackets.
_WRITTEN_NUMBER = re.compile(
    r"[\s'(]*[-+−–]?[$€£¥]?\s?[-+−]?(\d+([,.'’\s]\d{2,3})*([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?"
    r"\s?[%$€£¥]?[-)]?\s*",
    re.IGNORECASE,
)
_MISSING_MARKS = {"", "-", "--", "–", "—", ".", "?", "na", "n/a", "n.a.", "#n/a", "nan", "null"}
_MOST_NUMERIC_LEVELS = 30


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
        # One missing value turns a pandas column of integers into floats.
        values = [v if isinstance(v, int) else float(v) for v in distinct.tolist()]
        if all(isinstance(v, int) or (v.is_integer() and abs(v) < 2**63) for v in values):
            values = [int(v) for v in values]
    else:
        values = distinct.tolist()
    labels = plain_labels(column.name, values)
    return Column(column.name, "category", codes, labels=labels, ordered=True)


def in_given_order(factor: Column) -> Column:
    """Sort levels that came without an order as R's `factor()` does."""
    if factor.ordered:
        return factor
    keys = [collation_key(str(label)) for label in factor.labels]
    return _select_levels(factor, sorted(range(len(keys)), key=keys.__getitem__))


def without_unused(factor: Column) -> Column:
    """Drop the levels that have no rows."""
    counts = np.bincount(factor.values.astype(np.intp) + 1, minlength=len(factor.labels) + 1)
    used = _select_levels(factor, np.flatnonzero(counts[1:]).tolist())
    return replace(used, ordered=factor.ordered)


def look_up(factor: Column, codes: Mapping[Label | None, int]) -> NDArray[np.float64]:
    """Give each row the code of its level, with None as the missing level, or else NaN."""
    table = np.array([codes.get(label, np.nan) for label in (*factor.labels, None)], np.float64)
    return table.take(factor.values)


def labels_at(factor: Column, rows: NDArray[np.bool_]) -> list[Label | None]:
    """List the distinct levels of some rows, with None for a missing value."""
    return [factor.labels[i] if i >= 0 else None for i in pd.unique(factor.values[rows])]


def check_not_numbers(column: Column) -> None:
    """Refuse, or with few values question, a column of numbers that was read as text."""
    if column.kind != "text":
        return
    labels = [str(label) for label in column.labels]
    words = [label for label in labels if not _WRITTEN_NUMBER.fullmatch(label)]
    many = len(labels) > _MOST_NUMERIC_LEVELS
    if many:
        suspect = 10 * len(words) <= len(labels)
    else:
        marks = all(word.strip().lower() in _MISSING_MARKS for word in words)
        suspect = marks and len(labels) - len(words) > 2
    if not suspect:
        return
    causes = words or [label for label in labels if not re.fullmatch(r"[-+]?\d*\.?\d+", label)]
    if not (many or causes):
        return
    message = (
        f"Column {column.name!r} looks like numbers but is text, with values such as "
        f"{listing((causes or labels)[:3])}. Convert it with pandas.to_numeric, or read the file "
        "with na_values=, decimal= or thousands=. If these are labels, make the column a category."
    )
    if many:
        raise ValueError(message)
    warn(f"{message} It is used as one now.")


def _select_levels(factor: Column, positions: list[int]) -> Column:
    places = np.full(len(factor.labels) + 1, -1)
    places[positions] = np.arange(len(positions))
    labels = tuple(factor.labels[i] for i in positions)
    return replace(factor, values=places.take(factor.values), labels=labels, ordered=True)
