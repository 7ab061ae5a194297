"""A model's tables in a file."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from .codecs import (
    FLAG,
    INTEGER,
    NUMBER,
    PLAIN,
    TEXT,
    converted,
    mapping,
    one_of,
    optional,
    record,
    sequence,
)
from .errors import require

#: A field or a column of this name is saved as NaN, so that equal fits give equal files.
TIMING = "seconds"

_ITEMS = {
    "float64": NUMBER,
    "int64": INTEGER,
    "bool": FLAG,
    "Int64": optional(INTEGER),
    "boolean": optional(FLAG),
    "text": optional(TEXT),
}


def type_of(column: Any) -> str:
    """Name a column's type. Text has one name, though its dtype depends on pandas' version."""
    kind = "text" if pd.api.types.is_string_dtype(column.dtype) else str(column.dtype)
    if kind not in _ITEMS:
        raise TypeError(f"The column {column.name!r} of type {kind} cannot be saved. Remove it.")
    return kind


def column_of(values: list[Any], kind: str) -> "pd.Series[Any]":
    """Make a column of a type that `type_of` names. None is a missing value."""
    if kind == "text":
        return pd.Series([np.nan if value is None else value for value in values], dtype=str)
    return pd.Series(values, dtype=kind)


def _items(column: Any) -> list[Any]:
    return [None if column.dtype != float and pd.isna(value) else value for value in column]


_COLUMN = one_of(
    {
        kind: converted(sequence(item, list), _items, partial(column_of, kind=kind))
        for kind, item in _ITEMS.items()
    },
    type_of,
)


def _index(labels: "pd.Series[Any]") -> "pd.Index[Any]":
    if labels.dtype == np.int64 and (np.diff(labels) == 1).all():
        start = int(labels[0]) if len(labels) else 0
        return pd.RangeIndex(start, start + len(labels))
    index: pd.Index[Any] = pd.Index(labels)
    return index


def _table(index: "pd.Series[Any]", columns: dict[str, Any], attrs: Any) -> pd.DataFrame:
    require(all(len(column) == len(index) for column in columns.values()), "a table is ragged")
    table = pd.DataFrame(columns, index.index).set_axis(_index(index))
    table.attrs = attrs
    return table


def _parts(table: pd.DataFrame) -> dict[str, Any]:
    columns = {
        name: column * np.nan if name == TIMING else column for name, column in table.items()
    }
    return {"index": table.index, "columns": columns, "attrs": table.attrs}


TABLE = converted(
    record(_table, {"index": _COLUMN, "columns": mapping(_COLUMN), "attrs": mapping(PLAIN)}),
    _parts,
    lambda table: table,
)
SERIES = converted(
    record(dict, {"name": PLAIN, "index": _COLUMN, "values": _COLUMN}),
    lambda series: {"name": series.name, "index": series.index, "values": series},
    lambda parts: parts["values"].set_axis(_index(parts["index"])).rename(parts["name"]),
)
