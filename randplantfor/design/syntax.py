"""A term as a tree: read by Python's `ast`, printed as R prints it, and never executed."""

import ast
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Literal

from ..messages import shorten
from .limits import MAX_FORMULA_DEPTH, MAX_FORMULA_LENGTH, check_limit

NAME_CHARACTER = r"[\w.\u0300-\u036f]"
_NAME = rf"(?:[^\W\d]|\.(?!\d)){NAME_CHARACTER}*"
_WORD = re.compile(
    rf"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)L?
    |(?P<call>{_NAME})\s*\(|(?P<name>{_NAME})|`(?P<quoted>(?:[^`\\]|\\.)*)`
    |(?P<symbol>%/%|%%|\*\*|[<>=!]=|\S)""",
    re.VERBOSE | re.DOTALL,
)
# What Python is given for each symbol. Brackets become a call, because R prints them and `ast`
# would drop them. With ":=" for "=", a named argument can come before an unnamed one.
_PYTHON = {"^": "**", "%%": "%", "%/%": "//", "&": "and", "|": "or", "!": "not", "=": ":="}
_PYTHON |= {"(": "brackets("} | {
    same: same for same in (*"),+-*/%<>", "**", "<=", ">=", "==", "!=")
}
_R: dict[type[ast.AST], str] = {
    **{ast.Add: "+", ast.UAdd: "+", ast.Sub: "-", ast.USub: "-", ast.Mult: "*", ast.Div: "/"},
    **{ast.Pow: "^", ast.Mod: "%%", ast.FloorDiv: "%/%", ast.And: "&", ast.Or: "|", ast.Not: "!"},
    **{ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="},
}
_CONSTANTS = {"TRUE": 1.0, "FALSE": 0.0, "Inf": math.inf}
_UNSPACED = ("/", "^", "%%", "%/%")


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
        if depth > MAX_FORMULA_DEPTH:
            raise _too_deep()
        yield self
        for argument in self.arguments:
            yield from argument.walk(depth + 1)

    def columns(self) -> list[str]:
        """List the columns that the expression uses, each once."""
        return list(dict.fromkeys(node.text for node in self.walk() if node.form == "column"))


def parse(text: str) -> Expression:
    """Parse a term that is written as in R."""
    check_limit(len(text), MAX_FORMULA_LENGTH, "A term", "characters", "Add it as a column.")
    # Python sees a placeholder for each name and number, so any name of R's will do.
    leaves: dict[str, Expression] = {}
    words = []
    for match in _WORD.finditer(text):
        if match.lastgroup != "symbol":
            placeholder = f"_{len(leaves)}"
            leaves[placeholder] = _leaf(match)
            words.append(placeholder + "(" * (match.lastgroup == "call"))
        elif match[0] in _PYTHON:
            words.append(_PYTHON[match[0]])
        else:
            raise unreadable(text, f"has an unexpected {match[0]!r}")
    try:
        tree = _convert(ast.parse(" ".join(words), mode="eval").body, leaves)
    except SyntaxError:
        raise unreadable(text, "cannot be read") from None
    except (MemoryError, RecursionError):
        raise _too_deep() from None
    tree.columns()  # Checks the depth.
    return tree


def unreadable(text: str, reason: str) -> ValueError:
    """Make the error for a formula, or a part of one, that is not well formed."""
    return ValueError(
        f"{shorten(text.strip())!r} {reason}. A formula holds columns, numbers, arithmetic and "
        "some functions; add a column for anything else. Put a name with spaces or symbols in "
        "backticks, as in `my var`, and a negation that follows an operator in brackets."
    )


def deparse(node: Expression, *, exact: bool = False) -> str:
    """Print an expression as R does, or with `exact` numbers so that `parse` restores it."""
    parts = [deparse(argument, exact=exact) for argument in node.arguments]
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


def _too_deep() -> ValueError:
    return ValueError(
        f"A term of the formula is nested deeper than the limit of {MAX_FORMULA_DEPTH} "
        "operations. Compute it as a column of the data."
    )


def _name_node(name: str) -> Expression:
    spelling = name.upper() if name in ("True", "False") else name
    if spelling in _CONSTANTS:
        return Expression("constant", spelling)
    return Expression("dot" if name == "." else "column", name)


def _leaf(match: re.Match[str]) -> Expression:
    if match["number"]:
        return Expression("constant", repr(float(match["number"])).replace("inf", "Inf"))
    if match["call"]:
        return Expression("call", match["call"])
    if match["name"]:
        return _name_node(match["name"])
    return Expression("column", re.sub(r"\\([`\\])", r"\1", match["quoted"]))


def _convert(node: ast.expr, leaves: dict[str, Expression]) -> Expression:
    def convert(*nodes: ast.expr) -> tuple[Expression, ...]:
        return tuple(_convert(one, leaves) for one in nodes)

    match node:
        case ast.Name(name):
            return leaves[name]
        case ast.Call(ast.Name("brackets"), [inner], []) if not isinstance(inner, ast.NamedExpr):
            return Expression("operator", "(", convert(inner))
        case ast.Call(ast.Name(name), arguments, []) if name != "brackets":
            return Expression("call", leaves[name].text, convert(*arguments))
        case ast.NamedExpr(ast.Name(name), value):
            return Expression("keyword", leaves[name].text, convert(value))
        case ast.UnaryOp(operator, operand):
            return Expression("operator", _R[type(operator)], convert(operand))
        case ast.BinOp(left, operator, right) | ast.Compare(left, [operator], [right]):
            return _binary(_R[type(operator)], *convert(left, right))
        case ast.BoolOp(operator, values):
            return reduce(lambda a, b: _binary(_R[type(operator)], a, b), convert(*values))
    raise SyntaxError


def _binary(symbol: str, left: Expression, right: Expression) -> Expression:
    if symbol in ("%%", "%/%") and left.is_operator("*", "/"):
        # Python ranks these four alike, but in R a * b %% c is a * (b %% c).
        factor, dividend = left.arguments
        return _binary(left.text, factor, _binary(symbol, dividend, right))
    return Expression("operator", symbol, (left, right))
