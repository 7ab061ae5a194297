"""Weights, offset and groups: columns that describe the rows, and are no predictors."""

import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints, Mask
from ..messages import counted, listing
from .columns import Column
from .frames import Table, read_vector
from .quantities import described, to_numbers
from .terms import Readable, Term


@dataclass(frozen=True)
class Source(Readable):
    """Where the weights, the offset or the groups of a fit came from.

    Attributes
    ----------
    name : str or None
        The column, or the term as R prints it. None for a vector.
    term : Term or None
        How a formula computes the values. None for the raw column `name`.
    """

    name: str | None = None
    term: Term | None = None

    def __post_init__(self) -> None:
        if self.name is None and self.term is not None:
            raise ValueError("A term needs a name.")


def source_of(given: Any) -> Source | None:
    """Describe an argument that is a column's name, a vector or None."""
    return None if given is None else Source(str(given) if isinstance(given, str) else None)


def again(role: str, given: Any, source: Source | None, table: Table, needed: bool) -> Any:
    """Return where other rows get their weights, offset or groups from, as the `role` says.

    That is the `given` argument, or else the fit's `source` if the table has its columns. Without
    either, the result is None, or an error if the values are `needed`.
    """
    if given is not None or source is None:
        return given
    absent = [name for name in source.columns if name is not None and name not in table.names]
    if source.name is not None and not absent:
        return source
    if not needed:
        return None
    advice = f"{role}= for these rows" + " (0 for none)" * (role == "offset")
    if absent:
        raise ValueError(
            f"The data have no column {listing(absent)}, from which the model takes its {role}. "
            f"Add it, or pass {advice}."
        )
    raise ValueError(f"The model was fitted with a vector as its {role}, so it needs {advice}.")


def read_weights(given: Any, table: Table) -> Floats | None:
    """Return the weights, scaled so that the largest is 1 and no sum of them overflows."""
    if given is None:
        return None
    column = _read("weights", given, table)
    weights = _numbers("weights", column)
    _refuse(weights < 0, "weights", column, "negative", "A weight is 0 or more.")
    if not weights.any():
        raise ValueError("The weights are all zero. At least one row needs a positive weight.")
    return np.asarray(weights / weights.max())


def weighted_rows(given: Any, table: Table) -> tuple[Floats | None, Table]:
    """Return the positive weights, or None if they are all alike, and the table of their rows."""
    if (weights := read_weights(given, table)) is None:
        return None, table
    if not weights.all():
        table, weights = table.only(weights > 0), weights[weights > 0]
    return None if weights.min() == 1 else weights, table


def read_offset(given: Any, table: Table) -> Floats | None:
    """Return a new array of the offset. One number stands for all rows."""
    if given is None:
        return None
    if isinstance(given, numbers.Real) and not isinstance(given, bool):
        return _numbers("offset", Column("offset", "number", np.full(table.n_rows, given)))
    return np.array(_numbers("offset", _read("offset", given, table)))


def read_groups(given: Any, table: Table) -> Ints | None:
    """Number the groups as they first appear, so that their labels change nothing."""
    if given is None:
        return None
    column = _read("groups", given, table)
    _refuse(column.is_missing(), "groups", column, "missing", "Give each row a group.")
    return pd.factorize(column.values)[0].astype(np.int32)


def _read(role: str, given: Any, table: Table) -> Column:
    if isinstance(given, Column):
        return given
    source = source_of(given) if isinstance(given, str) else given
    if not isinstance(source, Source):
        return read_vector(given, table, role)
    try:
        table.require(source.columns)
    except ValueError as error:
        also = ", and a term goes into the formula as offset(...)" * (role == "offset")
        raise ValueError(f"{role} must be a vector or a column's name{also}. {error}") from None
    return source.read(table)


def _numbers(role: str, column: Column) -> Floats:
    if column.kind not in ("number", "boolean"):
        raise ValueError(f"{_subject(role, column)} must be numbers, not {described(column)}.")
    values = to_numbers(column, "number")
    _refuse(np.isnan(values), role, column, "missing (NaN)", "Fill them in, or remove those rows.")
    advice = "Remove those rows" + ", as any with an exposure of 0" * (role == "offset")
    _refuse(np.isinf(values), role, column, "infinite", f"{advice}.")
    return values


def _refuse(rows: Mask, role: str, column: Column, fault: str, advice: str) -> None:
    if rows.any():
        verb = "is" if role == "offset" else "are"
        raise ValueError(
            f"{_subject(role, column)} {verb} {fault} in {counted(rows.sum(), 'row')}. {advice}"
        )


def _subject(role: str, column: Column) -> str:
    return f"The {role}" + f" {column.name!r}" * (column.name != role)
