"""A column that a formula computes from raw columns."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats
from ..messages import counted, listing
from .columns import Column, is_zone
from .expressions import (
    FACTOR_FUNCTIONS,
    check_term,
    evaluate,
    fix_scales,
    function_of,
    has_open_scale,
    is_boolean,
)
from .factors import as_factor, without_unused
from .frames import Table
from .misreads import check_text
from .quantities import TIME_KINDS, Kind, choose_origin, kind_of, to_numbers
from .syntax import Expression, deparse


@dataclass(frozen=True)
class Input:
    """A raw column of a term, with its kind and time zone in training."""

    name: str
    kind: Kind
    zone: str | None = None

    def __post_init__(self) -> None:
        if self.kind not in get_args(Kind) or not (self.zone is None or is_zone(self.zone)):
            raise ValueError(f"The kind or the time zone of {self.name!r} is unknown.")


@dataclass(frozen=True)
class Term:
    """A transformed predictor or outcome.

    Attributes
    ----------
    expression : Expression
        Allowed operations only. Each `scale` has its training centre and scale as arguments.
    inputs : tuple of Input
        The expression's columns, in the order in which it first uses them.
    """

    expression: Expression
    inputs: tuple[Input, ...]

    def __post_init__(self) -> None:
        check_term(self.expression)
        label = deparse(self.expression)
        if [one.name for one in self.inputs] != self.expression.columns():
            raise ValueError(f"The inputs of the term {label} are not the columns that it uses.")
        if has_open_scale(self.expression):
            raise ValueError(f"The term {label} lacks the centre and scale of the training rows.")
        if not _only_declares_factor(self.expression):
            for one in self.inputs:
                if one.kind == "factor":
                    raise _function_of_factor(label, one.name)

    def read(self, name: str, table: Table) -> Column:
        """Compute the term for the rows of a table."""
        if _only_declares_factor(self.expression):
            return replace(as_factor(table.column(self.inputs[0].name)), name=name, kind="category")
        numbers = _numbers(self.inputs, {one.name: table.column(one.name) for one in self.inputs})
        values = evaluate(self.expression, numbers)
        missing = np.isnan(values)
        if missing.any():
            _check_defined(name, missing, numbers)
        if is_boolean(self.expression, {one.name for one in self.inputs if one.kind == "boolean"}):
            column = Column(name, "boolean", values == 1, missing)
        else:
            column = Column(name, "number", values)
        return as_factor(column) if function_of(self.expression) in FACTOR_FUNCTIONS else column


class Readable:
    """A raw column of a table, or a term of raw columns: a predictor, an outcome or an offset."""

    name: Any
    term: Term | None

    @property
    def columns(self) -> list[str]:
        """The raw columns that `read` reads."""
        return [self.name] if self.term is None else [one.name for one in self.term.inputs]

    def read(self, table: Table, as_levels: bool = False) -> Column:
        """Read the column, or compute the term."""
        if self.term is None:
            return table.column(self.name, as_levels)
        return self.term.read(self.name, table)


def learn_term(expression: Expression, table: Table) -> tuple[Term | None, Column]:
    """Compute a term on the training rows. A bare column needs no `Term`."""
    if expression.form == "column":
        return None, table.column(expression.text)
    name = deparse(expression)
    columns = {raw: table.column(raw) for raw in expression.columns()}
    inputs = [Input(raw, kind_of(column), column.zone) for raw, column in columns.items()]
    if _only_declares_factor(expression):
        term = Term(expression, tuple(inputs))
        return term, without_unused(term.read(name, table))
    if len({one.kind for one in inputs if one.kind in TIME_KINDS}) > 1:
        # Days and seconds must not meet in one sum.
        inputs = [replace(one, kind="datetime") if one.kind == "date" else one for one in inputs]
    for one in inputs:
        if one.kind == "factor":
            check_text(columns[one.name])
            raise _function_of_factor(name, one.name)
        if choose_origin(columns[one.name], one.kind):
            raise ValueError(
                f"The term {name} would merge distinct values of {one.name!r}, which has more "
                "digits than float64. Use the column as it is, or add the term as a column."
            )
    term = Term(fix_scales(expression, _numbers(tuple(inputs), columns)), tuple(inputs))
    return term, term.read(name, table)


def _only_declares_factor(expression: Expression) -> bool:
    """Recognise `factor(x)`, whose column can be of any kind."""
    return function_of(expression) in FACTOR_FUNCTIONS and all(
        node.form in ("column", "keyword") for node in expression.arguments[0].walk()
    )


def _numbers(inputs: tuple[Input, ...], columns: Mapping[str, Column]) -> dict[str, Floats]:
    return {one.name: to_numbers(columns[one.name], one.kind, one.zone) for one in inputs}


def _check_defined(name: str, missing: NDArray[np.bool_], numbers: Mapping[str, Floats]) -> None:
    """Keep the logarithm of a negative number and the like from passing as a missing value."""
    undefined = np.flatnonzero(missing & ~np.isnan(list(numbers.values())).any(axis=0))
    if undefined.size:
        example = ", ".join(f"{raw} = {values[undefined[0]]:g}" for raw, values in numbers.items())
        raise ValueError(
            f"The term {name} is not a number in {counted(undefined.size, 'row')}, as for "
            f"{example}. Change the term, or set those values to missing."
        )


def _function_of_factor(label: str, column: str) -> ValueError:
    return ValueError(
        f"The term {label} is a function of the factor {listing([column])}. Use the column as it "
        "is, or add the term to the data as a column."
    )
