"""The scale on which a result is reported, and the labels that tell `plot` about it."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from .. import checks
from ..arrays import Floats
from ..records.fit import Fit


@dataclass(frozen=True, eq=False)
class Scale:
    """A model's scores, or the means or probabilities that they give.

    There is one column, or with over two classes one for each.
    """

    model: Fit
    is_response: bool = False

    @classmethod
    def of(cls, model: Fit, type: str) -> "Scale":
        """Check a ``type`` argument, whose values mean what they do in `predict`."""
        checks.choice("type", type, ("link", "numeric", "prob"))
        if type == "prob" and not model.objective.n_classes:
            raise ValueError('type="prob" is for classification. Leave it out for regression.')
        return cls(model, type == model.objective.response_type)

    def __call__(self, scores: Floats) -> Floats:
        """Convert internal scores, which lie along the last axis."""
        if not self.is_response:
            return self.model.objective.reported(scores)
        return self.model.objective.response(scores)[..., -self.width :]

    @property
    def classes(self) -> list[str]:
        """The classes that have a column of their own: none, unless there are more than two."""
        classes = self.model.design.outcome.classes or ()
        return [str(label) for label in classes] if len(classes) > 2 else []

    @property
    def width(self) -> int:
        """The number of columns."""
        return len(self.classes) or 1

    @property
    def unit(self) -> str:
        """What the values measure, in words."""
        return self._in_words("probability")

    @property
    def observed_unit(self) -> str:
        """The same for means of the outcome, among which a class has a rate."""
        return self._in_words("rate")

    def _in_words(self, share_of_class: str) -> str:
        outcome = self.model.design.outcome
        subject = outcome.name
        if outcome.classes is not None and not self.classes:
            second = outcome.classes[1]
            subject = second if isinstance(second, str) else f"{subject} = {second}"
        if not self.is_response:
            unit = self.model.objective.score_name(subject)
        else:
            unit = subject if outcome.classes is None else f"{share_of_class} of {subject}"
        # With a column for each class, the caller adds the class that it shows.
        return unit.removesuffix(f" of {subject}") if self.classes else unit

    @property
    def ratio(self) -> str | None:
        """What the exponential of a difference of scores is called, if it means anything."""
        return None if self.classes else self.model.objective.ratio

    def columns(self, values: Floats, stem: str = "value") -> dict[str, Floats]:
        """Name the columns of `values`, whose other axes are flattened."""
        return dict(
            zip(names_of(stem, self.classes), values.reshape(-1, self.width).T, strict=True)
        )

    def labelled(self, table: pd.DataFrame, kind: str, **more: Any) -> pd.DataFrame:
        """Say in a result's ``attrs`` what it is, as plain data that a Parquet file can hold."""
        table.attrs.update(kind=kind, unit=self.unit, classes=self.classes, **more)
        return table


def names_of(stem: str, classes: list[str]) -> list[str]:
    """Return the names of a result's columns: the stem, or the stem with each class."""
    return [f"{stem}_{label}" for label in classes] or [stem]
