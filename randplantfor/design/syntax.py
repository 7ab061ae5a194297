"""R's expressions as trees: parsed from text and printed as R prints them, never executed."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from .limits import MAX_FORMULA_DEPTH, MAX_FORMULA_LENGTH, check_limit
from .messages import shorten

_NAME = r"(?:[^\W\d]|\.(?!\d))[\w.\u0300-\u036f]*"
_TOKEN = re.compile(
    rf"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?L?)
    |(?P<name>{_NAME})
    |(?P<quoted>`(?:[^`\\]|\\.)*`)
    |(?P<symbol>%/%|%%|%in%|\*\*|[<>=!]=|\S)""",
    re.VERBOSE | re.DOTALL,
)
_SPELLINGS = {"**": "^", "%": "%%", "True": "TRUE", "False": "FALSE"}
_CONSTANTS = {"TRUE": 1.0, "FALSE": 0.0, "Inf": math.inf}
# R's precedences, the loosest first.
_BINARY = {
    "~": 1,
    "|": 2,
    "&": 3,
    **dict.fromkeys(("<", "<=", ">", ">=", "==", "!="), 5),
    **dict.fromkeys("+-", 6),
    **dict.fromkeys("*/", 7),
    **dict.fromkeys(("%%", "%/%", "%in%"), 8),
    ":": 9,
    "^": 11,
}
_UNARY = {"~": 1, "!": 4, "+": 10, "-": 10}
_UNSPACED = ("/", "^", ":", "%%", "%/%")


@dataclass(frozen=True)
class Expression:
    """A node of an expression.

    `text` is a column's or a function's name, an operator ("(" for brackets), the name of a
    keyword argument, or a constant: TRUE, FALSE or the `repr` of a float.
    """

    form: Literal["column", "dot", "constant", "operator", "call", "keyword"]
    text: str
    arguments: tuple["Expression", ...] = ()

    @property
    def value(self) -> float:
        """A constant's number."""
        return _CONSTANTS[self.text] if self.text in _CONSTANTS else float(self.text)

    def is_operator(self, *symbols: str) -> bool:
        return self.form == "operator" and self.text in symbols

    def walk(self, depth: int = 0) -> Iterator["Expression"]:
        """Yield this node and all below it, from left to right."""
        _check_depth(depth)
        yield self
        for argument in self.arguments:
            yield from argument.walk(depth + 1)

    def columns(self) -> list[str]:
        """List the columns that the expression uses, each once."""
        return list(dict.fromkeys(node.text for node in self.walk() if node.form == "column"))


def parse(text: str) -> Expression:
    """Parse a formula or a term."""
    check_limit(
        len(text), MAX_FORMULA_LENGTH, "The formula", "characters", 'Use "." or pass x and y.'
    )
    parser = _Parser(text)
    expression = parser.expression(0, 0)
    parser.expect("")
    return expression


def deparse(node: Expression, *, exact: bool = False, depth: int = 0) -> str:
    """Print an expression as R does, or with `exact` numbers so that `parse` restores it."""
    _check_depth(depth)
    parts = [deparse(argument, exact=exact, depth=depth + 1) for argument in node.arguments]
    if node.form == "column":
        plain = re.fullmatch(_NAME, node.text) and _name_node(node.text) == node
        return node.text if plain else "`" + re.sub(r"([`\\])", r"\\\1", node.text) + "`"
    if node.form == "constant":
        return node.text if exact or node.text in _CONSTANTS else _format_number(node.value)
    if node.form == "call":
        return f"{node.text}({', '.join(parts)})"
    if node.form == "keyword":
        return f"{node.text} = {parts[0]}"
    if node.text == "(":
        return f"({parts[0]})"
    if len(parts) < 2:
        return node.text + "".join(parts)
    return (node.text if node.text in _UNSPACED else f" {node.text} ").join(parts)


def _format_number(value: float) -> str:
    """Write up to 15 digits, in scientific notation only where that is shorter."""
    mantissa, exponent = f"{value:.14e}".split("e")
    mantissa = mantissa.rstrip("0").rstrip(".")
    decimals = max(len(mantissa.replace(".", "")) - 1 - int(exponent), 0)
    return min(f"{value:.{decimals}f}", f"{mantissa}e{exponent}", key=len)


def _check_depth(depth: int) -> None:
    if depth > MAX_FORMULA_DEPTH:
        raise ValueError(
            f"A term of the formula is nested deeper than the limit of {MAX_FORMULA_DEPTH} "
            "operations. Compute it as a column of the data."
        )


def _name_node(name: str) -> Expression:
    if name == ".":
        return Expression("dot", name)
    spelling = _SPELLINGS.get(name, name)
    return Expression("constant" if spelling in _CONSTANTS else "column", spelling)


class _Parser:
    """Precedence climbing, with one token of lookahead. The empty token is the end."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.matches = _TOKEN.finditer(text)
        self.token = ""
        self.advance()

    def advance(self) -> str:
        passed = self.token
        match = next(self.matches, None)
        self.group = match.lastgroup if match else None
        self.start = match.start() if match else len(self.text)
        self.token = _SPELLINGS.get(match[0], match[0]) if match else ""
        return passed

    def expect(self, token: str) -> None:
        if self.token != token:
            raise self.unexpected()
        self.advance()

    def unexpected(self) -> ValueError:
        if not self.token:
            return ValueError(f"The formula {shorten(self.text)!r} ends too early.")
        return ValueError(
            f"The formula {shorten(self.text)!r} has an unexpected {shorten(self.token)!r} at "
            f"character {self.start + 1}. A formula holds columns, numbers, arithmetic and some "
            "functions; add a column for anything else. Put a name with spaces or symbols in "
            "backticks, as in `my var`."
        )

    def expression(self, looser: int, depth: int) -> Expression:
        _check_depth(depth)
        left = self.operand(depth)
        while _BINARY.get(self.token, 0) > looser:
            symbol = self.advance()
            # Only powers group from the right.
            right = self.expression(_BINARY[symbol] - (symbol == "^"), depth + 1)
            left = Expression("operator", symbol, (left, right))
        return left

    def operand(self, depth: int) -> Expression:
        if self.group == "number":
            value = float(self.advance().rstrip("L"))
            return Expression("constant", repr(value) if math.isfinite(value) else "Inf")
        if self.group == "quoted":
            return Expression("column", re.sub(r"\\([`\\])", r"\1", self.advance()[1:-1]))
        if self.group == "name":
            name = self.advance()
            return self.call(name, depth) if self.token == "(" else _name_node(name)
        if self.token in _UNARY:
            symbol = self.advance()
            return Expression("operator", symbol, (self.expression(_UNARY[symbol], depth + 1),))
        self.expect("(")
        inner = self.expression(0, depth + 1)
        self.expect(")")
        return Expression("operator", "(", (inner,))

    def call(self, name: str, depth: int) -> Expression:
        arguments: list[Expression] = []
        self.expect("(")
        while self.token != ")":
            if arguments:
                self.expect(",")
            argument = self.expression(0, depth + 1)
            if self.token == "=" and argument.form == "column":
                self.advance()
                argument = Expression("keyword", argument.text, (self.expression(0, depth + 1),))
            arguments.append(argument)
        self.advance()
        return Expression("call", name, tuple(arguments))
