"""A formula's outcome and terms."""

from collections.abc import Iterator
from dataclasses import dataclass

from .expressions import check_term, function_of
from .frames import Table
from .messages import shorten
from .syntax import Expression, deparse, parse


@dataclass(frozen=True)
class Formula:
    """A formula, resolved against the columns of the training data.

    Attributes
    ----------
    terms : tuple of Expression
        As written, each once, with "." expanded and subtracted terms gone.
    columns : tuple of str
        The raw columns that R asks of new data, subtracted ones included, in the data's order.
    """

    outcome: Expression
    terms: tuple[Expression, ...]
    columns: tuple[str, ...]


def read_formula(text: str, table: Table) -> Formula:
    """Parse and check a formula."""
    formula = parse(text)
    if not formula.is_operator("~") or len(formula.arguments) != 2:
        raise ValueError(
            f'The formula {shorten(text)!r} needs an outcome, a "~" and predictors, as in '
            '"y ~ x1 + x2" or "y ~ .".'
        )
    outcome, right = formula.arguments
    while outcome.is_operator("("):
        outcome = outcome.arguments[0]
    if outcome.is_operator("+") or function_of(outcome) in ("cbind", "c"):
        raise ValueError(
            f"The formula has several outcomes, {shorten(deparse(outcome))}, but a model has one. "
            "For their sum, write I(a + b)."
        )
    check_term(outcome)
    in_outcome = set(outcome.columns())
    dot = [Expression("column", name) for name in table.names if name not in in_outcome]
    mentioned: set[Expression] = set()
    terms = _terms(right, dict.fromkeys(dot), mentioned)
    named = {name for term in mentioned for name in term.columns()}
    table.require([*outcome.columns(), *sorted(named)])
    if outcome in terms:
        raise ValueError(f"The outcome {deparse(outcome)} is also a predictor. Remove it there.")
    needed = (named - in_outcome).union(*(term.columns() for term in terms))
    columns = tuple(name for name in table.names if name in needed)
    return Formula(outcome, tuple(terms), columns)


def _terms(
    node: Expression, dot: dict[Expression, None], mentioned: set[Expression]
) -> dict[Expression, None]:
    """Return the terms of a sum as an ordered set, and note all that it mentions."""
    terms: dict[Expression, None] = {}
    for sign, part in _summands(node):
        if part.form == "constant" and part.value in (0, 1):
            if (part.value == 1) != (sign == "+"):
                raise ValueError("A model always has an intercept. Remove the - 1 or + 0.")
            continue
        if part.form == "dot":
            found = dot
        elif part.is_operator("(", "+", "-"):
            found = _terms(part.arguments[0] if part.text == "(" else part, dot, mentioned)
        else:
            _check_summand(part)
            found = {part: None}
        mentioned.update(found)
        if sign == "+":
            terms.update(found)
        else:
            for term in found:
                terms.pop(term, None)
    return terms


def _summands(node: Expression) -> Iterator[tuple[str, Expression]]:
    """Go through a sum from the left, without recursion, as it may have thousands of terms."""
    parts = []
    while node.is_operator("+", "-") and len(node.arguments) == 2:
        parts.append((node.text, node.arguments[1]))
        node = node.arguments[0]
    parts.append((node.text, node.arguments[0]) if node.is_operator("+", "-") else ("+", node))
    return reversed(parts)


def _check_summand(part: Expression) -> None:
    if part.is_operator(":", "*", "^", "/", "%in%"):
        raise ValueError(
            f"The formula has the interaction {shorten(deparse(part))}. The forest finds "
            "interactions itself, up to the order max_interaction. For arithmetic, use I(), as in "
            "I(a * b) or I(x^2)."
        )
    if part.form == "operator":
        raise ValueError(
            f"The formula cannot have {part.text!r} between its terms. Join them with +, and "
            "put a computation in I(), as in I(x > 0)."
        )
    check_term(part)
