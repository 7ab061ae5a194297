"""The arguments that the functions of this package share: rows, predictors and a class."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, get_args

import numpy as np

from .. import checks
from ..arrays import Floats, Mask
from ..design import Observations, Rows, Training, Unknown, roles
from ..design.frames import read_table
from ..messages import listing
from ..records.fit import Fit


def required_rows(model: Fit, data: Any, unknown: Unknown, offset: Any = False) -> Rows:
    """Code all rows of `data`, or return the training rows. `offset` is as in `Design.encode`."""
    checks.choice("unknown", unknown, get_args(Unknown))
    if data is not None:
        rows = model.encode(data, unknown, offset)
        if not len(rows.x):
            raise ValueError("data has no rows. This needs at least one.")
        return rows
    if model.held_training is None:
        raise ValueError("This needs rows, and the model does not hold its own. Pass them as data.")
    if offset is not None and offset is not False:
        raise ValueError("offset is for the rows in data. Pass those too.")
    rows = model.held_training.rows
    return replace(rows, offset=None) if offset is False else rows


def weighted_rows(
    model: Fit, data: Any, unknown: Unknown, weights: Any = None, offset: Any = False
) -> Training:
    """Return the rows to average over, which are those of a positive weight."""
    design = model.design
    if data is None:
        if weights is not None:
            raise ValueError("weights are for the rows in data. Pass those too.")
        mass = None if model.held_training is None else model.held_training.weights
    else:
        data = read_table(data, design.columns)
        given = roles.again("weights", weights, design.weights, data, needed=False)
        mass, data = roles.weighted_rows(given, data)
    return without_outcome(model, required_rows(model, data, unknown, offset), mass)


def without_outcome(model: Fit, rows: Rows, weights: Floats | None = None) -> Training:
    """Return rows that can be averaged, for a use in which no outcome is known."""
    y = np.broadcast_to(np.nan, len(rows.x))
    return Training(
        model.design, rows.x, None, rows.unknown, y=y, weights=weights, offset=rows.offset
    )


def some_of(rows: Training, chosen: Any) -> Training:
    """Return some rows, chosen by a mask or positions, in the same coding."""
    marks = None if rows.unknown is None else rows.unknown[chosen]
    return Training(
        rows.design, rows.x[chosen], None, marks, **rows.take(chosen).fields_of(Observations)
    )


def known(rows: Training, column: int) -> Mask:
    """Mark the rows that hold no stand-in for a value that training never saw."""
    return np.ones(len(rows), bool) if rows.unknown is None else ~rows.unknown[:, column]


def variance(rows: Observations, values: Floats) -> float:
    """Return the variance of (rows, columns), summed over the columns."""
    # Taking off the first row makes the variance of a constant exactly 0.
    shifted = (values - values[0]).T
    return float(rows.mean(np.square(shifted - rows.mean(shifted)[:, None])).sum())


def as_counts(rows: Observations, mass: Any) -> Any:
    """Return sums of the rows' `counts` as integers, unless the rows have weights."""
    return mass.astype(np.int64) if rows.weights is None else mass


def positions(model: Fit, argument: str, names: str | Iterable[str]) -> tuple[int, ...]:
    """Return the positions of predictors given as a list or as ``"a:b"``, in the given order."""
    design = model.design
    parts = [design.names[k] for k in design.positions(names)] if isinstance(names, str) else names
    return checks.distinct(argument, parts, lambda _, name: design.position(name))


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
