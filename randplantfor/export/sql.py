"""A pruned model as one SQL query."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import sqlglot
from sqlglot import exp

from .. import checks
from ..design.roles import Source
from ..design.syntax import Expression
from ..design.terms import Input
from . import formulas
from .rating import Axis, Rating
from .sql_dialect import Dialect, Node, raw_column

_MOST_VALUES = 500_000
_LONGEST_SUM = 200
# Unless told otherwise, these would compute a step anew in each place that uses it.
_INLINING = ("postgres", "sqlite")


def query_of(
    model: Any, table: Any, dialect: str, keep: Iterable[str], offset: Any, unknown: str
) -> str:
    """Return the query of `to_sql`, which describes the arguments."""
    averages = checks.choice("unknown", unknown, ("null", "average")) == "average"
    sqlglot.Dialect.get_or_raise(dialect)
    rating = Rating.of(model, "SQL", _MOST_VALUES)
    sql = Dialect(dialect)
    kept = {f"kept_{i}": name for i, name in enumerate(_kept(keep, rating))}
    distinct = {axis.predictor.name: axis for axis in rating.axes}
    values = {name: f"x{i}_{_plain(name)}" for i, name in enumerate(distinct)}
    bands = {axis: f"band{i}_{_plain(axis.predictor.name)}" for i, axis in enumerate(rating.axes)}

    # The query has four steps, each of which selects from the one before.
    inputs = {alias: raw_column(name) for alias, name in kept.items()}
    inputs |= {values[name]: sql.value(axis) for name, axis in distinct.items()}
    inputs["shift"] = sql.term(*_offset(rating, offset))
    banded = {name: sql.band(axis, values[axis.predictor.name]) for axis, name in bands.items()}
    scores = {
        f"score_{score}": _score(sql, rating, score, bands, averages)
        for score in range(len(rating.intercept))
    }
    parts, results = formulas.responses(rating.record.objective, list(scores))
    steps = {
        "inputs": inputs,
        "bands": banded | {"shift": exp.column("shift")},
        "scores": scores,
        "parts": {f"part_{i}": sql.formula(part, {}) for i, part in enumerate(parts)},
    }

    source = f"{_table_name(table, dialect)} AS t"
    text, fence = [], "MATERIALIZED " * (dialect in _INLINING)
    for name, columns in steps.items():
        carried: dict[str, Node] = {alias: exp.column(alias) for alias in kept}
        text.append(f"rpf_{name} AS {fence}(\n{sql.select(carried | columns, source, False)}\n)")
        source = f"rpf_{name}"
    final: dict[str, Node] = {name: exp.column(alias) for alias, name in kept.items()}
    final |= {n: sql.formula(r, {}) for n, r in zip(rating.predictions, results, strict=True)}
    query = "WITH " + ",\n".join(text) + "\n" + sql.select(final, source, True)
    if "\0" in query:
        raise ValueError("SQL cannot hold a name or a level with a NUL character. Rename it.")
    return query


def _kept(keep: Any, rating: Rating) -> list[str]:
    """Check the argument ``keep``."""
    names = list(keep) if isinstance(keep, Iterable) and not isinstance(keep, str) else [keep]
    if not all(isinstance(name, str) for name in names):
        raise TypeError(f"keep must be a list of the table's column names, not {keep!r}.")
    if taken := [name for name in names if name in rating.predictions]:
        raise ValueError(f"keep has {taken[0]!r}, which is the name of a prediction. Leave it out.")
    return names


def _score(
    sql: Dialect, rating: Rating, score: int, bands: dict[Axis, str], averages: bool
) -> Node:
    """Add up the intercept, the offset and each table's value, with a line for each."""
    lines = [f"{sql.text(sql.number(rating.intercept[score]))} + shift"]
    for table in rating.tables:
        value = sql.lookup(table, score, [bands[axis] for axis in table.axes])
        value = exp.Coalesce(this=value, expressions=[sql.number(0)]) if averages else value
        lines.append(f"/* {_plain(table.name)} */ {sql.text(value)}")
    # A sum is as deep as it is long, and engines limit the depth.
    runs = [lines[i : i + _LONGEST_SUM] for i in range(0, len(lines), _LONGEST_SUM)]
    return exp.Var(this="\n    + ".join("(" + "\n    + ".join(run) + ")" for run in runs))


def _plain(name: str) -> str:
    """Return as much of a name as is safe without quotes, to help the query's readers."""
    return re.sub(r"\W+", "_", name, flags=re.ASCII)[:40]


def _offset(rating: Rating, given: Any) -> tuple[Expression, tuple[Input, ...]]:
    source = rating.record.design.offset
    if given is None and source is not None and source.name is None:
        raise ValueError(
            "The model was fitted with a vector as its offset, so pass the name of the table's "
            "column as offset= (or 0 for none)."
        )
    if given is None:
        return rating.offset(source)
    if source is None:
        raise ValueError("The model was fitted without an offset, so it takes none.")
    if isinstance(given, str):
        return rating.offset(Source(given))
    return formulas.constant(checks.number("offset", given, "a name or a number", np.isfinite)), ()


def _table_name(table: Any, dialect: str) -> str:
    parts = table.split(".") if isinstance(table, str) else table
    is_listed = isinstance(parts, Sequence) and len(parts) > 0
    if not (is_listed and all(isinstance(part, str) and part for part in parts)):
        raise ValueError(
            f'table must be a name such as "policies" or "main.policies", not {table!r}.'
        )
    return ".".join(exp.to_identifier(part, quoted=True).sql(dialect) for part in parts)
