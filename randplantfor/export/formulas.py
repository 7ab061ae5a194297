"""Terms and links, written with the few operations that SQL and spreadsheets have alike.

Those are ``+ - * /``, comparisons as the first argument of ``ifelse``, ``coalesce``, ``abs``,
``cos``, ``exp``, ``floor``, ``ln``, ``log10``, ``power``, ``sin`` and ``sqrt``. A missing argument
makes the result missing, except in ``coalesce``.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, reduce

import numpy as np

from ..design.expressions import FACTOR_FUNCTIONS, arguments_of, evaluate, function_of
from ..design.syntax import Expression, deparse, parse
from ..objectives import Objective

_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")

_DOWN, _UP = "floor(a * b) / b", "-floor(-a * b) / b"
# Keyed by an operation and its number of arguments, which are a, b and c.
_MEANINGS = {
    **{(same, 1): "a" for same in ("(", "+", "I", "as.numeric", *FACTOR_FUNCTIONS)},
    **{(symbol, 2): f"ifelse(a {symbol} b, 1, 0)" for symbol in _COMPARISONS},
    ("!", 1): "ifelse(a == 0, 1, 0)",
    # In R, FALSE & NA is FALSE and TRUE | NA is TRUE. The last ifelse keeps any other NA missing.
    ("&", 2): "ifelse(coalesce(a, 1) == 0, 0, ifelse(coalesce(b, 1) == 0, 0, ifelse(a < b, 1, 1)))",
    ("|", 2): "ifelse(coalesce(a, 0) != 0, 1, ifelse(coalesce(b, 0) != 0, 1, ifelse(a < b, 0, 0)))",
    ("/", 2): "ifelse(b == 0, ifelse(a < 0, -Inf, Inf), a / b)",
    ("^", 2): "power(a, b)",
    ("%%", 2): "a - b * floor(a / b)",
    ("%/%", 2): "floor(a / b)",
    ("log", 1): "ifelse(a == 0, -Inf, ln(a))",
    ("log", 2): "ifelse(a == 0, ifelse(b < 1, Inf, -Inf), ln(a) / ln(b))",
    ("log2", 1): "ifelse(a == 0, -Inf, ln(a) / ln(2))",
    ("log10", 1): "ifelse(a == 0, -Inf, log10(a))",
    ("log1p", 1): "ifelse(a == -1, -Inf, ln(1 + a))",
    ("pmin", 2): "ifelse(a < b, a, b)",
    ("pmax", 2): "ifelse(a > b, a, b)",
    ("scale", 3): "(a - b) / c",
    # As R rounds, with b the power of ten: to the nearer neighbour, and at a tie the even one.
    ("round", 2): f"ifelse(abs(a * b) >= 1e15, a, ifelse(a - {_DOWN} == {_UP} - a, "
    f"2 * floor((floor(a * b) + 1) / 2) / b, ifelse(a - {_DOWN} < {_UP} - a, {_DOWN}, {_UP})))",
}
# Engines agree on these only to the last digits.
_ROUNDED = {"^", "cos", "exp", "log", "log10", "log1p", "log2", "sin"}
_MOST_NODES = 20_000


def column(name: str) -> Expression:
    """Return a reference to a column."""
    return Expression("column", name)


def constant(value: float) -> Expression:
    """Return a number."""
    return Expression("constant", repr(float(value)))


def _added(terms: Sequence[Expression]) -> Expression:
    """Add up by halves, as engines limit the depth of an expression."""
    if len(terms) == 1:
        return terms[0]
    middle = len(terms) // 2
    return Expression("operator", "+", (_added(terms[:middle]), _added(terms[middle:])))


def is_rounded(term: Expression) -> bool:
    """Tell whether another engine may compute a term to other last digits."""
    return any((function_of(n) or n.text) in _ROUNDED for n in term.walk() if n.arguments)


def portable(term: Expression) -> Expression:
    """Rewrite a formula's term, or raise `ValueError` if no rewriting is exact."""
    return _portable(term)[0]


def _portable(node: Expression) -> tuple[Expression, int]:
    """Rewrite a term, and bound the number of its nodes, which grows as arguments are repeated."""
    if not node.columns():
        return constant(evaluate(node, {})), 1
    if node.form == "column":
        return node, 1
    name = function_of(node) or node.text
    parts, sizes = map(list, zip(*map(_portable, arguments_of(node)), strict=True))
    fixed = parts[-1].value if parts[-1].form == "constant" else None
    if name in ("%%", "%/%") and (not fixed or fixed != float(np.float32(fixed))):
        raise ValueError(
            f"The term {deparse(node)} cannot be exported exactly, as it does not divide by a "
            "whole number. Add it to the data as a column."
        )
    if name == "round":
        parts = [parts[0], constant(10.0 ** np.floor((fixed or 0) + 0.5))]
    elif name == "log" and fixed == 10:
        name, parts = "log10", parts[:1]
    elif name == "^" and fixed == 2:
        name, parts = "*", [parts[0]] * 2
    if name in ("pmin", "pmax"):
        size = 2 ** len(parts) * max(sizes)
        result = reduce(lambda a, b: _filled(_MEANINGS[name, 2], a, b), parts)
    elif (meaning := _MEANINGS.get((name, len(parts)))) and not (name == "/" and fixed):
        size = max(sizes) * sum(one.form == "column" for one in _parsed(meaning).walk())
        result = _filled(meaning, *parts)
    else:
        size, result = sum(sizes), Expression(node.form, name, tuple(parts))
    if size > _MOST_NODES:
        raise ValueError(f"The term {deparse(node)} is too involved to export. Add it as a column.")
    return result, size


def responses(objective: Objective, scores: Sequence[str]) -> tuple[list[Expression], ...]:
    """Return formulas for the columns ``part_0``, ``part_1``, .. and from them the predictions.

    `scores` name the columns of the reported scores.
    """
    to_parts, to_response = objective.response_formulas
    parts = [_filled(formula, column(name)) for name in scores for formula in to_parts]
    names = [column(f"part_{i}") for i in range(len(parts))]
    total = _added(names)
    return parts, [_filled(to_response, name, total) for name in names]


_parsed = cache(parse)


def _filled(meaning: str, *arguments: Expression) -> Expression:
    """Put the arguments in place of a, b and c in a formula."""

    def fill(node: Expression) -> Expression:
        if node.form == "column":
            return arguments["abc".index(node.text)]
        if node.is_operator("("):
            return fill(node.arguments[0])
        return replace(node, arguments=tuple(map(fill, node.arguments)))

    return fill(_parsed(meaning))
