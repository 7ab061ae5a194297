"""R's values that Python has no type for, on their way into an .rds file."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...design.limits import MAX_PREDICTORS

#: How deep R's values may be nested. A formula goes two levels deeper with each of its terms.
MAX_RDS_DEPTH = 2 * MAX_PREDICTORS + 1000


@dataclass(frozen=True)
class Symbol:
    """A name in R code."""

    name: str


@dataclass(frozen=True)
class Call:
    """A call in R code. An argument is a value, or a pair of a name and a value."""

    function: str
    arguments: list[Any]


@dataclass(frozen=True)
class Attributed:
    """A value with attributes."""

    value: Any
    attributes: dict[str, Any] = field(default_factory=dict)


def texts(*values: str) -> Any:
    """Return a character vector."""
    return np.array(values, object)


def with_class(value: Any, *classes: str, **attributes: Any) -> Attributed:
    """Return a value that inherits from these classes."""
    return Attributed(value, attributes | {"class": texts(*classes)})
