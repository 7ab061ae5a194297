"""Checks of single arguments. Each returns the value as a plain Python object."""

import math
import numbers
from collections.abc import Callable, Collection, Iterable
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")

MAX_INT = 2**31 - 1


def _real(name: str, value: Any, wanted: str) -> Any:
    if isinstance(value, bool | np.bool_) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be {wanted}, not {value!r}.")
    return value


def integer(name: str, value: Any, low: int = 1, high: int = MAX_INT) -> int:
    """Accept a whole number within bounds, also as a float, as R does."""
    wanted = f"a whole number from {low:,} to {high:,}"
    if not (low <= _real(name, value, wanted) <= high and value == int(value)):
        raise ValueError(f"{name} must be {wanted}, not {value!r}.")
    return int(value)


def number(name: str, value: Any, wanted: str, holds: Callable[[float], bool]) -> float:
    """Accept a finite number for which `holds` is true; `wanted` says so in words."""
    if not (math.isfinite(_real(name, value, wanted)) and holds(value)):
        raise ValueError(f"{name} must be {wanted}, not {value!r}.")
    return float(value)


def share(name: str, value: Any) -> float:
    """Accept a number above 0 and at most 1."""
    return number(name, value, "a number above 0 and at most 1", lambda x: 0 < x <= 1)


def flag(name: str, value: Any) -> bool:
    """Accept True or False, and nothing that merely converts to one."""
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def choice(name: str, value: Any, options: Collection[str]) -> str:
    """Accept one of a few words."""
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}.")
    return str(value)


def distinct(name: str, values: Any, check: Callable[[str, Any], T]) -> tuple[T, ...]:
    """Accept one value or several different ones, each of which passes `check`."""
    several = isinstance(values, Iterable) and not isinstance(values, str)
    result = tuple(check(name, value) for value in (values if several else [values]))
    if not result or len(set(result)) < len(result):
        raise ValueError(f"{name} must hold at least one value and none twice, not {values!r}.")
    return result
