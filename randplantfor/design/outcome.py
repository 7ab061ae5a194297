"""The outcome: a number, or one of several classes."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..messages import counted, listing, warn
from .columns import Column, Label
from .factors import as_factor, in_given_order, labels_at, look_up, without_unused
from .limits import LARGEST_OUTCOME, MAX_CLASSES, SMALLEST_OUTCOME, check_limit
from .misreads import check_text
from .quantities import to_numbers
from .terms import Readable, Term


@dataclass(frozen=True)
class Outcome(Readable):
    """What a model predicts.

    Attributes
    ----------
    name : str
        The column or the term as R prints it; "y" for a vector without a name.
    classes : tuple or None
        The labels of the classes 0, 1, ..., or None for regression.
    term : Term or None
        How a formula computes the outcome. None for the raw column `name`.
    """

    name: str
    classes: tuple[Label, ...] | None = None
    term: Term | None = None

    def __post_init__(self) -> None:
        classes = self.classes
        if classes is not None and not 2 <= len(set(classes)) == len(classes) <= MAX_CLASSES:
            raise ValueError(f"The outcome needs 2 to {MAX_CLASSES} distinct classes.")

    def code(self, column: Column) -> Floats:
        """Return a new array of a column's values or class numbers."""
        _check_complete(column)
        if self.classes is None:
            y = np.array(to_numbers(column, "number"))
            if infinite := int(np.isinf(y).sum()):
                raise ValueError(
                    f"The outcome {column.name!r} is infinite in {counted(infinite, 'row')}. "
                    "Remove those rows, or use a transformation that keeps them finite."
                )
            return y
        factor = as_factor(column)
        y = look_up(factor, {label: k for k, label in enumerate(self.classes)})
        if unseen := labels_at(factor, np.isnan(y)):
            raise ValueError(
                f"The outcome {column.name!r} has the class {listing(unseen)}, which training "
                f"never saw. The classes are {listing(self.classes, 10)}."
            )
        return y


def learn_outcome(column: Column, term: Term | None) -> tuple[Outcome, Floats]:
    """Describe and code the training outcome."""
    if column.kind in ("datetime", "duration"):
        raise ValueError(
            f"The outcome {column.name!r} holds dates, times or durations. Convert it to a number "
            "in the unit that you want predicted."
        )
    _check_complete(column)
    outcome = Outcome(column.name, None if column.kind == "number" else _classes(column), term)
    y = outcome.code(column)
    if outcome.classes is None:
        _check_numbers(column.name, y)
    return outcome, y


def _check_complete(column: Column) -> None:
    if missing := int(column.is_missing().sum()):
        raise ValueError(
            f"The outcome {column.name!r} is missing (NaN) in {counted(missing, 'row')}. "
            "No row is dropped silently: remove those rows first."
        )


def _classes(column: Column) -> tuple[Label, ...]:
    check_text(column)
    declared = as_factor(column)
    used = without_unused(declared)
    subject = f"The outcome {column.name!r}"
    advice = "Merge classes, or give numbers for regression."
    check_limit(len(used.labels), MAX_CLASSES, subject, "classes", advice)
    classes = in_given_order(used).labels
    if len(classes) < 2:
        raise ValueError(
            f"{subject} has only one class, {listing(classes)}. Classification needs at least two."
        )
    if dropped := [label for label in declared.labels if label not in classes]:
        warn(f"{subject} has no rows of the class {listing(dropped)}, which is dropped.")
    return classes


def _check_numbers(name: str, y: Floats) -> None:
    largest = max(-y.min(), y.max())
    if largest > LARGEST_OUTCOME or 0 < largest < SMALLEST_OUTCOME:
        raise ValueError(
            f"The largest magnitude of the outcome {name!r} is {largest:.3g}, but it must lie "
            f"between {SMALLEST_OUTCOME:g} and {LARGEST_OUTCOME:g}. Rescale the outcome."
        )


def warn_of_two_values(name: str, y: Floats) -> None:
    """Warn if an outcome that is fitted by least squares looks like two classes."""
    low, high = float(y.min()), float(y.max())
    if low < high and low.is_integer() and high.is_integer() and ((y == low) | (y == high)).all():
        warn(
            f"The outcome {name!r} has only the values {low:g} and {high:g}, and is fitted by "
            "regression. For classification, make it boolean or categorical, or use factor() in "
            "the formula."
        )
