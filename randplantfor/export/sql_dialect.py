"""Expressions that give the same numbers in a database as they do here."""

import math
import numbers
import sys
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
import sqlglot
from sqlglot import exp

from ..arrays import Floats
from ..design.quantities import TIME_KINDS
from ..design.syntax import Expression
from ..design.terms import Input
from .rating import Axis, Table

# A CASE tries its branches in turn, so a search among more thresholds than this is nested.
_LONGEST_CHAIN = 24
_OPERATORS = {"+": exp.Add, "-": exp.Sub, "*": exp.Mul, "<": exp.LT, "<=": exp.LTE}
_OPERATORS |= {">": exp.GT, ">=": exp.GTE, "==": exp.EQ, "!=": exp.NEQ}

# These have arrays, and a NaN that is not NULL.
_LIKE_POSTGRES = ("duckdb", "postgres")
# SQLite has times as ISO text, whose fraction its own functions would round.
_SQLITE_SECONDS = (
    "(STRFTIME('%s', SUBSTR({0}, 1, 19) || LTRIM(SUBSTR({0}, 20), '.0123456789'))"
    " + CAST('0' || SUBSTR({0}, 20) AS REAL))"
)

#: One of sqlglot's expressions, whose base class has changed between its versions.
Node: TypeAlias = Any


def raw_column(name: str) -> Node:
    """Refer to a column of the user's table, whose alias is t."""
    # Without its table, SQLite would take a column that is absent for text.
    return exp.column(exp.to_identifier(name, quoted=True), "t")


def _integer(value: int) -> Node:
    return exp.Literal(this=str(value), is_string=False)


def _case(branches: Iterable[tuple[Node, Node]], subject: Node | None = None) -> Node:
    return exp.Case(this=subject, ifs=[exp.If(this=when, true=then) for when, then in branches])


class Dialect:
    """Makes the expressions for one kind of database."""

    def __init__(self, dialect: str) -> None:
        self.dialect = dialect

    def text(self, node: Node) -> str:
        """Write an expression."""
        return str(node.sql(self.dialect, copy=False, unsupported_level=sqlglot.ErrorLevel.RAISE))

    def select(self, columns: dict[str, Node], source: str, quoted: bool) -> str:
        """Write a SELECT with a line for each column."""
        aliased = [
            exp.Alias(this=node, alias=exp.to_identifier(name, quoted))
            for name, node in columns.items()
        ]
        lines = ",\n  ".join(map(self.text, aliased))
        return f"SELECT\n  {lines}\nFROM {source}"

    def number(self, value: float) -> Node:
        """A double. With an exponent it is not taken for a decimal or an integer."""
        if np.isinf(value):
            sign = "-" * bool(value < 0)
            if self.dialect == "sqlite":
                return exp.Paren(this=exp.Literal(this=f"{sign}9e999", is_string=False))
            return exp.cast(exp.Literal.string(f"{sign}Infinity"), "DOUBLE")
        text = repr(float(value) + 0.0).removesuffix(".0")
        # SQLite does not always read the shortest digits as the nearest double.
        text = f"{value:.18g}" if self.dialect == "sqlite" else text
        return exp.Literal(this=text if "e" in text else f"{text}e0", is_string=False)

    def read(self, column: Input, origin: int = 0) -> Node:
        """A raw column in the model's coding, with NULL for a missing value."""
        raw = raw_column(column.name)
        if column.kind in TIME_KINDS:
            if origin:
                raise ValueError(f"The times in {column.name!r} are too fine for SQL. Round them.")
            if self.dialect != "sqlite":
                raw = exp.TimeToUnix(this=raw)
            elif column.kind != "duration":
                raw = exp.Var(this=_SQLITE_SECONDS.format(raw.sql("sqlite")))
        elif column.kind == "boolean":
            raw = exp.cast(raw, "INT")
        elif origin:
            raw = exp.Sub(this=raw, expression=exp.Paren(this=_integer(origin)))
        value: Node = exp.cast(raw, "DOUBLE")
        if column.kind == "number" and self.dialect in _LIKE_POSTGRES:
            value = exp.Nullif(this=value, expression=exp.cast(exp.Literal.string("NaN"), "DOUBLE"))
        return self._divided(value, self.number(86_400)) if column.kind == "date" else value

    def value(self, axis: Axis) -> Node:
        """A predictor: a number, or the text of a level."""
        formula, inputs = axis.formula
        if formula.form != "column":
            return self.term(formula, inputs)
        if not axis.levels:
            return self.read(inputs[0], axis.predictor.origin)
        raw = raw_column(formula.text)
        kinds = {type(level) for level in axis.predictor.levels if level is not None}
        if str in kinds or not kinds:
            return exp.cast(raw, "TEXT")
        if kinds == {bool}:
            return exp.cast(raw, "INT")
        return self.read(Input(formula.text, "number")) if self._fit_doubles(axis) else raw

    def term(self, formula: Expression, inputs: tuple[Input, ...]) -> Node:
        """A formula of raw columns."""
        return self.formula(formula, {one.name: self.read(one) for one in inputs})

    def formula(self, node: Expression, columns: dict[str, Node]) -> Node:
        """A portable formula, whose columns are these or else those of the last step."""
        if node.form == "column":
            return columns[node.text].copy() if node.text in columns else exp.column(node.text)
        if node.form == "constant":
            return self.number(node.value)
        parts = [self.formula(argument, columns) for argument in node.arguments]
        if node.text == "ifelse":
            return _case([(exp.true(), parts[1]), (exp.false(), parts[2])], parts[0])
        if node.text == "log10":
            return exp.Anonymous(this="LOG10", expressions=parts)
        if node.form == "call":
            return exp.func(node.text, *parts, copy=False)
        if node.text == "/":
            return self._divided(*parts)
        if len(parts) == 1:
            return exp.Paren(this=exp.Neg(this=exp.Paren(this=parts[0])))
        return exp.Paren(this=_OPERATORS[node.text](this=parts[0], expression=parts[1]))

    def band(self, axis: Axis, name: str) -> Node:
        """The number of a value's band, and NULL for a value that training never saw."""
        is_null = exp.column(name).is_(exp.null())
        if not axis.levels:
            thresholds = axis.thresholds.clip(max=sys.float_info.max)
            if axis.predictor.kind in TIME_KINDS:
                # Whole seconds and their fraction may be added with one rounding more or less.
                thresholds = np.where(
                    thresholds != thresholds.round(), np.nextafter(thresholds, -np.inf), thresholds
                )
            first = int(np.isneginf(thresholds).sum())
            missing = _integer(0) if axis.predictor.has_missing else exp.null()
            search = self._search(name, thresholds[first:], first)
            return exp.Case(ifs=[exp.If(this=is_null, true=missing)], default=search)
        is_text = any(isinstance(level, str) for level in axis.predictor.levels)
        branches: list[tuple[Node, Node]] = []
        for band, levels in enumerate(axis.levels):
            if present := [self._level(level, is_text) for level in levels if level is not None]:
                branches.append(
                    (exp.In(this=exp.column(name), expressions=present), _integer(band))
                )
            if None in levels:
                branches.append((is_null, _integer(band)))
        return _case(branches)

    def lookup(self, table: Table, score: int, bands: list[str]) -> Node:
        """A component's value."""
        values = table.values[:, score]
        if self.dialect not in _LIKE_POSTGRES:
            return self._nested(values.reshape([*map(len, table.axes)]), bands)
        place = " + ".join(
            f"{n} * {stride}" for n, stride in zip(bands, table.strides, strict=True)
        )
        array = exp.Array(expressions=[*map(self.number, values.tolist())])
        typed = exp.Cast(this=array, to=exp.DataType.build("DOUBLE[]"))
        # The subscript is written as text, since sqlglot may add the dialect's first index to it.
        return exp.Var(this=f"({self.text(typed)})[1 + {place}]")

    def _nested(self, values: Floats, bands: list[str]) -> Node:
        if not bands:
            return self.number(float(values))
        branches = [(_integer(i), self._nested(part, bands[1:])) for i, part in enumerate(values)]
        return _case(branches, exp.column(bands[0]))

    def _search(self, name: str, thresholds: Floats, first: int) -> Node:
        """Count the thresholds at or below a value, from `first`."""
        if not len(thresholds):
            return _integer(first)
        step = math.ceil(len(thresholds) / _LONGEST_CHAIN)
        starts = range(0, len(thresholds) + 1, step)
        parts = [self._search(name, thresholds[i : i + step - 1], first + i) for i in starts]
        limits = [self.number(thresholds[i - 1]) for i in starts[1:]]
        below = [exp.LT(this=exp.column(name), expression=limit) for limit in limits]
        ifs = [exp.If(this=test, true=part) for test, part in zip(below, parts, strict=False)]
        return exp.Case(ifs=ifs, default=parts[-1])

    def _level(self, level: Any, is_text: bool) -> Node:
        if is_text:
            return exp.Literal.string(str(level))
        return _integer(int(level)) if isinstance(level, numbers.Integral) else self.number(level)

    @staticmethod
    def _fit_doubles(axis: Axis) -> bool:
        return all(abs(v) <= 2**53 for v in axis.predictor.levels if isinstance(v, int))

    @staticmethod
    def _divided(dividend: Node, divisor: Node) -> Node:
        return exp.Paren(
            this=exp.Div(this=exp.cast(dividend, "DOUBLE"), expression=divisor, typed=True)
        )
