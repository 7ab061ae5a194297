"""The arguments that the functions of this package share: rows, predictors and a class."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from .. import checks
from ..design import Rows
from ..messages import listing
from ..records.model import Model, Unknown
from .boxes import forest_of


def optional_rows(model: Model, data: Any, unknown: Unknown) -> Rows | None:
    """Code `data`. Without any, return the training rows if the model holds them."""
    training = forest_of(model).training
    checks.choice("unknown", unknown, ("error", "average"))
    if data is None:
        return None if training is None else Rows(training.x, None, pd.RangeIndex(len(training.y)))
    rows = model.design.encode(data, unknown)
    if not len(rows.x):
        raise ValueError("data has no rows. This needs at least one.")
    return rows


def required_rows(model: Model, data: Any, unknown: Unknown) -> Rows:
    """Code `data`, or return the training rows, or say that rows are needed."""
    rows = optional_rows(model, data, unknown)
    if rows is None:
        raise ValueError("This needs rows, and the model does not hold its own. Pass them as data.")
    return rows


def seen_values(rows: Rows, column: int) -> Any:
    """Return a coded column without the stand-ins for values that training never saw."""
    return rows.x[:, column] if rows.unknown is None else rows.x[~rows.unknown[:, column], column]


def positions(model: Model, argument: str, names: str | Iterable[str]) -> tuple[int, ...]:
    """Return the positions of predictors given as a list or as ``"a:b"``, in the given order."""
    parts = names.split(":") if isinstance(names, str) else names
    return checks.distinct(argument, parts, lambda _, name: model.design.position(name))


def shown_classes(classes: list[str], class_: Any) -> list[int]:
    """Check a ``class_`` argument, and return the columns of a result that it chooses."""
    if class_ is None:
        return list(range(len(classes) or 1))
    if not classes:
        raise ValueError("class_ is for outcomes of three or more classes. Leave it out.")
    if str(class_) not in classes:
        raise ValueError(f"class_ must be one of {listing(classes, 10)}, not {class_!r}.")
    return [classes.index(str(class_))]


def by_size(sizes: Any) -> Any:
    """Return the order from the largest to the smallest, in which ties keep their places."""
    return np.argsort(-np.asarray(sizes, float), kind="stable")
