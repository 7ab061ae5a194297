"""The operations that a term may use, computed as R computes them."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from ..arrays import Floats
from ..messages import shorten
from .long_double import MOST_EMULATED_ROWS, extended_sum
from .syntax import Expression, deparse, parse

FACTOR_FUNCTIONS = ("factor", "as.factor", "C")


def _from_libm(function: Callable[..., float], ufunc: np.ufunc) -> Callable[..., Any]:
    """Use the C library, as R does. NumPy's last bit varies by CPU, and can change a forest."""

    def apply(*arguments: Floats) -> Any:
        # NumPy supplies the results for which `math` would raise an error.
        values = np.array(ufunc(*arguments))
        finite = np.isfinite(values)
        chosen = (np.broadcast_to(one, values.shape)[finite].data for one in arguments)
        values[finite] = np.fromiter(map(function, *chosen), np.float64)
        return values

    return apply


_LIBM = {
    name: _from_libm(getattr(math, name), getattr(np, name))
    for name in ("log", "log2", "log10", "log1p", "exp", "sin", "cos")
}
_power = _from_libm(math.pow, np.power)


def _log(x: Floats, base: float = math.e) -> Any:
    special = {math.e: "log", 2.0: "log2", 10.0: "log10"}.get(float(base))
    return _LIBM[special](x) if special else _LIBM["log"](x) / _LIBM["log"](base)


def _sum(values: Floats, divisor: int = 1) -> float:
    if len(values) > MOST_EMULATED_ROWS:
        return math.fsum(values) / divisor
    return extended_sum(values.tolist(), divisor)


def _round(x: Floats, digits: float = 0) -> Any:
    """Take the nearer of the two decimals around `x`, and the even one at a tie."""
    power = _power(np.float64(10), np.floor(digits + 0.5))
    scaled = x * power
    below = np.floor(scaled)
    down, up = below / power, np.ceil(scaled) / power
    lower = (x - down < up - x) | ((x - down == up - x) & (below % 2 == 0))
    return np.where(np.abs(scaled) < 1e15, np.where(lower, down, up), x)


def _comparison(compare: np.ufunc) -> Callable[[Floats, Floats], Any]:
    return lambda a, b: np.where(np.isnan(a) | np.isnan(b), np.nan, compare(a, b))


def _not(a: Floats) -> Any:
    return np.where(np.isnan(a), np.nan, a == 0)


def _and(a: Floats, b: Floats) -> Any:
    """One false side decides, even if the other is missing."""
    return np.where((a == 0) | (b == 0), 0.0, np.where(np.isnan(a) | np.isnan(b), np.nan, 1.0))


_LOGICAL: dict[str, Callable[..., Any]] = {
    "<": _comparison(np.less),
    "<=": _comparison(np.less_equal),
    ">": _comparison(np.greater),
    ">=": _comparison(np.greater_equal),
    "==": _comparison(np.equal),
    "!=": _comparison(np.not_equal),
    "!": _not,
    "&": _and,
    "|": lambda a, b: _not(_and(_not(a), _not(b))),
}
_OPERATORS: dict[str, Callable[..., Any]] = {
    **_LOGICAL,
    "(": np.asarray,
    "+": lambda a, b=None: a if b is None else a + b,
    "-": lambda a, b=None: -a if b is None else a - b,
    "*": np.multiply,
    "/": np.divide,
    "^": lambda a, b: a * a if np.ndim(b) == 0 and b == 2 else _power(a, b),
    "%%": np.mod,
    "%/%": np.floor_divide,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "I": np.asarray,
    **_LIBM,
    "log": _log,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "round": _round,
    "floor": np.floor,
    "pmin": lambda *values: reduce(np.minimum, values),
    "pmax": lambda *values: reduce(np.maximum, values),
    "scale": lambda x, center, scale: (x - center) / scale,
    "as.numeric": np.asarray,
    **dict.fromkeys(FACTOR_FUNCTIONS, np.asarray),
}
# The constants that a function takes after its first argument.
_SETTINGS = {"log": ("base",), "round": ("digits",), "scale": ("center", "scale")}
_ALIASES = {"np.minimum": "pmin", "np.maximum": "pmax", "np.absolute": "abs"}
_TRUE = Expression("constant", "TRUE")


def function_of(node: Expression) -> str | None:
    """Return R's name of the function that a node calls."""
    if node.form != "call":
        return None
    return _ALIASES.get(node.text, node.text.removeprefix("np."))


def check_term(term: Expression) -> None:
    """Refuse a term that uses anything but the allowed operations."""
    for node in term.walk():
        function = function_of(node)
        if function is not None and function not in _FUNCTIONS:
            raise ValueError(
                f"A formula cannot call {shorten(node.text)}(). Add a column to the data instead. "
                f"The allowed functions are {', '.join(_FUNCTIONS)}."
            )
        if node.form == "dot":
            raise _refusal(term, f"cannot use {node.text!r}. Add a column to the data instead")
        if function in FACTOR_FUNCTIONS and node is not term:
            raise _refusal(term, "is a function of a factor. Add a column to the data instead")
        if function is not None:
            arguments_of(node)
    if not term.columns():
        raise _refusal(term, "uses no column. Put a name that looks like a number in backticks")


def is_boolean(node: Expression, boolean_columns: set[str]) -> bool:
    """Tell whether an expression's values are true and false."""
    if node.is_operator("(") or function_of(node) in ("I", *FACTOR_FUNCTIONS):
        return is_boolean(arguments_of(node)[0], boolean_columns)
    return node.is_operator(*_LOGICAL) or (node.form == "column" and node.text in boolean_columns)


def evaluate(node: Expression, columns: Mapping[str, Floats]) -> Any:
    """Compute a checked term whose scales are fixed. A missing value is NaN."""
    if node.form == "column":
        return columns[node.text]
    if node.form == "constant":
        return np.float64(node.value)
    function = function_of(node)
    operation = _OPERATORS[node.text] if function is None else _FUNCTIONS[function]
    values = [evaluate(argument, columns) for argument in arguments_of(node)]
    with np.errstate(all="ignore"):
        return operation(*values)


def fix_scales(node: Expression, columns: Mapping[str, Floats]) -> Expression:
    """Write the centre and the scale of these training columns into each call of `scale`."""
    node = replace(node, arguments=tuple(fix_scales(one, columns) for one in node.arguments))
    if function_of(node) != "scale":
        return node
    argument, centring, scaling = arguments_of(node)
    values = np.atleast_1d(evaluate(argument, columns))
    values = values[~np.isnan(values)]
    centre = float(evaluate(centring, {}))
    if not values.size or not np.abs(np.append(values, centre)).max() <= 1e140:
        raise _refusal(node, "needs values that are finite and below 1e140. Drop scale()")
    if centring == _TRUE:
        centre = _sum(values, len(values))
    if scaling == _TRUE:
        spread = math.sqrt(_sum((values - centre) ** 2) / max(len(values) - 1, 1))
    else:
        spread = 1.0 if scaling.text == "FALSE" else float(evaluate(scaling, {}))
    if spread == 0 or not math.isfinite(centre + spread):
        raise _refusal(node, f"would divide by a spread of {spread:g}. Drop scale()")
    return replace(node, arguments=(argument, parse(repr(centre)), parse(repr(spread))))


def has_open_scale(term: Expression) -> bool:
    """Tell whether a call of `scale` still lacks its centre or its scale."""
    return any(function_of(node) == "scale" and _TRUE in arguments_of(node) for node in term.walk())


def arguments_of(node: Expression) -> list[Expression]:
    """Return a node's arguments in the order of its function's parameters."""
    function = function_of(node)
    positional = [one for one in node.arguments if one.form != "keyword"]
    named = {one.text: one.arguments[0] for one in node.arguments if one.form == "keyword"}
    if function is None or (function in ("pmin", "pmax") and positional and not named):
        return positional
    settings = _SETTINGS.get(function, ())
    unnamed = [name for name in ("x", *settings) if name not in named]
    bound = dict(zip(unnamed, positional, strict=False)) | named
    if len(bound) < len(node.arguments) or "x" not in bound or bound.keys() - {"x", *settings}:
        takes = "".join(f", and optionally {name}" for name in settings)
        raise _refusal(node, f"has the wrong arguments: {node.text}() takes a value{takes}")
    if any(bound[name].columns() for name in settings if name in bound):
        raise _refusal(node, f"needs a plain number for {' and '.join(settings)}")
    if function == "scale":
        bound = dict.fromkeys(settings, _TRUE) | bound
    return [bound[name] for name in ("x", *settings) if name in bound]


def _refusal(term: Expression, reason: str) -> ValueError:
    return ValueError(f"The term {shorten(deparse(term))} {reason}.")
