"""The scale on which a result is reported, and the labels that tell `plot` about it."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from .. import checks
from ..arrays import Floats
from ..records.model import Model


@dataclass(frozen=True, eq=False)
class Scale:
    """A model's scores, or its probabilities: one column, or with over two classes one each."""

    model: Model
    is_probability: bool = False

    @classmethod
    def of(cls, model: Model, type: str) -> "Scale":
        """Check a ``type`` argument."""
        is_probability = checks.choice("type", type, ("link", "numeric", "prob")) == "prob"
        if is_probability and model.mode == "regression":
            raise ValueError('type="prob" is for classification. Leave it out for regression.')
        return cls(model, is_probability)

    def __call__(self, scores: Floats) -> Floats:
        """Convert internal scores, which lie along the last axis."""
        if not self.is_probability:
            return self.model.scores.reported(scores)
        return self.model.scores.probabilities(scores)[..., -self.width :]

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
        outcome = self.model.design.outcome
        if outcome.classes is None:
            return outcome.name
        if self.is_probability:
            word = "probability"
        else:
            word = "log-odds" if self.model.scores.are_log_odds else "score"
        if self.classes:
            return f"centred {word}" if word == "log-odds" else word
        second = outcome.classes[1]
        return f"{word} of {second if isinstance(second, str) else f'{outcome.name} = {second}'}"

    def columns(self, values: Floats, stem: str = "value") -> dict[str, Floats]:
        """Name the columns of `values`, whose other axes are flattened."""
        return dict(
            zip(names_of(stem, self.classes), values.reshape(-1, self.width).T, strict=True)
        )

    def labelled(self, table: pd.DataFrame, kind: str, **more: Any) -> pd.DataFrame:
        """Note on a result what it is. The notes are plain data, as Parquet files need."""
        table.attrs.update(kind=kind, unit=self.unit, classes=self.classes, **more)
        return table


def names_of(stem: str, classes: list[str]) -> list[str]:
    """Return the names of a result's columns: the stem, or the stem with each class."""
    return [f"{stem}_{label}" for label in classes] or [stem]
