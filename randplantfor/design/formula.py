"""A formula's outcome and terms. formulaic parses it here, and never evaluates anything."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import reduce
from typing import Any

from ..messages import shorten
from .expressions import check_term, function_of
from .frames import Table
from .limits import MAX_FORMULA_LENGTH, MAX_FORMULA_TERMS, check_limit
from .syntax import NAME_CHARACTER, Expression, deparse, parse, unreadable

# R allows a space in a call, as in "log (x)". The group keeps names in backticks as they are.
_SPACE_IN_CALL = re.compile(r"(`(?:[^`\\]|\\.)*`?)|(?<=\w)\s+(?=\()", re.DOTALL)
_SHORTER = 'Use "." or pass x and y.'


@dataclass(frozen=True)
class Formula:
    """A formula, resolved against the columns of the training data.

    Attributes
    ----------
    terms : tuple of Expression
        As written, each once, with "." expanded and subtracted terms gone.
    columns : tuple of str
        The raw columns that R asks of new data, subtracted ones included, in the data's order.
    offset : Expression or None
        The sum of what stands in `offset()`.
    """

    outcome: Expression
    terms: tuple[Expression, ...]
    columns: tuple[str, ...]
    offset: Expression | None


def read_formula(text: str, table: Table, reserved: Collection[str] = ()) -> Formula:
    """Parse and check a formula. The `reserved` columns are no part of "."."""
    from formulaic.errors import FormulaParsingError

    check_limit(len(text), MAX_FORMULA_LENGTH, "The formula", "characters", _SHORTER)
    try:
        left, right = _sides(text)
        outcome = _outcome(left)
        taken = {*outcome.columns(), *reserved}
        terms, mentioned = _terms(right, [name for name in table.names if name not in taken])
    except FormulaParsingError:
        raise unreadable(text, "cannot be read") from None
    named = {name for term in mentioned for name in term.columns()}
    table.require([*outcome.columns(), *sorted(named)])
    if outcome in terms:
        raise ValueError(f"The outcome {deparse(outcome)} is also a predictor. Remove it there.")
    offsets = [term.arguments[0] for term in terms if _is_offset(term)]
    offset = reduce(_sum, offsets) if offsets else None
    taken.update(offset.columns() if offset else ())
    terms = [term for term in terms if not _is_offset(term)]
    needed = (named - taken).union(*(term.columns() for term in terms))
    columns = tuple(name for name in table.names if name in needed)
    return Formula(outcome, tuple(terms), columns, offset)


def _sum(left: Expression, right: Expression) -> Expression:
    # With brackets, the sum is parsed again as it was built.
    return Expression("operator", "+", tuple(map(_bracketed, (left, right))))


def _bracketed(term: Expression) -> Expression:
    return Expression("operator", "(", (term,)) if term.form == "operator" else term


def _is_offset(term: Expression) -> bool:
    if function_of(term) != "offset":
        return False
    if len(term.arguments) != 1 or term.arguments[0].form == "keyword":
        raise ValueError("offset() takes one value without a name, as in offset(log(exposure)).")
    return True


def _sides(text: str) -> tuple[str, list[tuple[str, str]]]:
    """Return the text before the "~", and the kind and the text of each token after it."""
    from formulaic.parser.algos import tokenize

    # Tokens are taken as written: formulaic's own parser would next rewrite them as Python,
    # which drops brackets and reads "^" as XOR.
    text = _SPACE_IN_CALL.sub(r"\1", text)
    left: str | None = None
    right: list[tuple[str, str]] = []
    for token in tokenize(text, word_chars=re.compile(NAME_CHARACTER)):
        kind, written = token.kind.value, text[token.source_start : token.source_end + 1]
        written += written[0] * (written[0] in "`%")
        for place, part in enumerate(written if kind == "operator" else [written]):
            if left is None and part == "~":
                left = text[: token.source_start + place]
            elif left is not None and part.strip():
                right.append((kind, part))
    if left is None or not left.strip():
        raise ValueError(
            f'The formula {shorten(text)!r} needs an outcome, a "~" and predictors, as in '
            '"y ~ x1 + x2" or "y ~ .".'
        )
    # The tokenizer silently drops an empty `` or %%, so the tokens must add up to the text.
    if "".join(text[len(left) + 1 :].split()) != "".join("".join(t for _, t in right).split()):
        raise unreadable(text, "cannot be read")
    if not right or right[-1][0] == "operator":
        raise ValueError(f"The formula {shorten(text)!r} ends too early.")
    return left, right


def _outcome(text: str) -> Expression:
    outcome = parse(text)
    while outcome.is_operator("("):
        outcome = outcome.arguments[0]
    if outcome.is_operator("+") or function_of(outcome) in ("cbind", "c"):
        raise ValueError(
            f"The formula has several outcomes, {shorten(deparse(outcome))}, but a model has one. "
            "For their sum, write I(a + b)."
        )
    check_term(outcome)
    return outcome


def _terms(
    written: list[tuple[str, str]], dot: list[str]
) -> tuple[list[Expression], list[Expression]]:
    """Return the terms that remain after subtraction, and all that the right side mentions.

    `written` holds the tokens from `_sides`, and `dot` the columns that "." stands for.
    """
    from formulaic.parser import DefaultFormulaParser
    from formulaic.parser.types import Token

    # Operators are refused before formulaic expands any, as ".^5" alone could exhaust the memory.
    for kind, text in written:
        if kind in ("operator", "context") and text not in "+-()":
            raise _misplaced(text)
    count = sum(kind not in ("operator", "context") for kind, _ in written)
    check_limit(count, MAX_FORMULA_TERMS, "The formula", "terms", _SHORTER)
    # formulaic sees each term as a name: its place among those mentioned.
    places: dict[Expression, int] = {}

    def name_of(term: Expression) -> str:
        return str(places.setdefault(term, len(places)))

    tokens: list[Any] = []
    for kind, text in written:
        if text == "+" and tokens[-1:] in (["+"], ["-"]):
            continue
        if kind in ("operator", "context") or text == ".":
            tokens.append(Token(text, kind="context" if kind == "context" else "operator"))
            continue
        term = parse(text)
        if term.form != "constant" or term.value not in (0, 1):
            check_term(term.arguments[0] if _is_offset(term) else term)
        elif (term.value == 1) == (tokens[-1:] == ["-"]):
            raise ValueError("A model always has an intercept. Remove the - 1 or + 0.")
        tokens.append(Token(name_of(term), kind="name"))
    in_offset = {name for term in places if _is_offset(term) for name in term.columns()}
    dot = [name for name in dot if name not in in_offset]
    available = [name_of(Expression("column", name)) for name in dot] if "." in tokens else []
    context = {
        "__formulaic_variables_available__": available,
        "__formulaic_variables_used_lhs__": [],
    }
    parser = DefaultFormulaParser()
    tree = parser.get_ast_from_tokens(tokens, context=context)
    found = parser.get_terms_from_ast(tree, context=context).root
    mentioned = list(places)
    terms = [mentioned[int(term.factors[0].expr)] for term in found]
    return [term for term in terms if term.form != "constant"], mentioned


def _misplaced(symbol: str) -> ValueError:
    if symbol in ":*^/%":
        return ValueError(
            f"The formula has {symbol!r} between its terms. The forest finds interactions itself, "
            "up to the order max_interaction. For arithmetic, use I(), as in I(a * b) or I(x^2)."
        )
    return ValueError(
        f"The formula cannot have {symbol!r} between its terms. Join them with +, put a "
        "computation in I(), as in I(x > 0), and a name with symbols in backticks."
    )
