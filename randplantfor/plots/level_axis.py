"""An axis of levels, whose labels are fitted to the room."""

import math
import textwrap
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axis import Axis

from ..arrays import Floats
from ..design import collation_key
from ..interpretation.words import value_texts
from .style import length, name_axis
from .text import SMALL, shortened_apart, text_width

# The inches that a line of small type needs.
_LINE = 0.125


@dataclass(frozen=True, eq=False)
class LevelAxis:
    """An axis with a cell of width 1 for each of these values, which may have been rearranged."""

    values: "pd.Index[Any]"
    is_rearranged: bool = False

    @property
    def name(self) -> str:
        """The predictor."""
        return str(self.values.name)

    @property
    def labels(self) -> list[str]:
        """The values as text, as short as still tells them apart."""
        return shortened_apart(value_texts(self.values), 26)

    @property
    def is_text(self) -> bool:
        """Whether each value needs its label, as words do."""
        return self.is_rearranged or any(isinstance(value, str) for value in self.values)

    @property
    def has_order(self) -> bool:
        """Whether the order means anything, which that of the alphabet does not."""
        words = [value for value in self.values if isinstance(value, str)]
        is_alphabetical = words in (sorted(words), sorted(words, key=collation_key))
        return not (self.is_rearranged or (words and is_alphabetical))

    def place(self, values: "pd.Index[Any]") -> Floats:
        """Return the positions of values; NaN for those that the axis lacks."""
        known = np.flatnonzero(self.values.notna())
        found = self.values[known].astype(object).get_indexer(values.astype(object))
        places = np.append(known, np.nan)[found]
        if self.values.hasnans:
            places[values.isna()] = self.values.isna().argmax()
        return places

    def limits(self, margin: float = 0) -> tuple[float, float]:
        """Return the ends of the axis, with a share of it left free at the start."""
        return -0.5 - margin * len(self.values), len(self.values) - 0.5

    def _broken(self, room: float) -> list[str] | None:
        """Return the labels in up to three lines of so many inches, if all fit in those."""
        letters = max(1, int((room - 0.05) / text_width("n")))
        texts = value_texts(self.values)
        broken = [textwrap.wrap(text, letters, break_long_words=False) for text in texts]
        if any(len(lines) > 3 or max(map(len, lines), default=0) > letters for lines in broken):
            return None
        return ["\n".join(lines) for lines in broken]

    def apply(self, axis: Axis, margin: float = 0) -> None:
        """Set the limits, ticks and label, turning or thinning the labels until they fit."""
        labels, is_across = self.labels, axis is axis.axes.xaxis
        room = length(axis) / len(labels)
        if is_across:
            labels = self._broken(room) or labels
        widest = max(map(text_width, labels))
        style: dict[str, Any] = {"fontsize": SMALL}
        needed = widest + 0.05 if is_across else _LINE
        if is_across and needed > room and (self.is_text or widest > 0.5):
            angle, needed = (40, 0.18) if room >= 0.18 else (90, _LINE)
            style |= {"rotation": angle, "ha": "right", "rotation_mode": "anchor"}
            style["va"] = "top" if angle < 90 else "center"
        if self.is_text and needed == _LINE > room:
            style["fontsize"], needed = 6.5, 0.09
        places = list(range(0, len(labels), math.ceil(needed / room)))
        if self.values.hasnans and places[-1] != len(labels) - 1:
            places[-1] = len(labels) - 1
        axis.set_ticks(places, [labels[i] for i in places], **style)
        (axis.axes.set_xlim if is_across else axis.axes.set_ylim)(self.limits(margin))
        is_thinned = self.is_text and len(places) < len(labels)
        name_axis(axis, self.name, f"{len(places)} of {len(labels)} labelled" * is_thinned)
