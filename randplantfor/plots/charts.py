"""What a picture of a function of one or two predictors holds, and how much room it needs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np

from ..interpretation.grids import MOST_LINES
from .axis_grids import AxisGrid
from .level_axis import LevelAxis
from .look import Look
from .marks import Panel
from .text import text_width

_MOST_ACROSS = 5
#: More levels than this have room only along the longer side of a heat map, which runs across.
MANY_LEVELS = 14
# Lines of up to so many steps can be told apart even if there are several.
_FEW_STEPS = 40
# Two predictors with these names are drawn as a map, with north at the top.
_NORTH_AND_EAST = set(product(("lat", "latitude"), ("lng", "lon", "long", "longitude")))
#: In inches.
PAGE_WIDTH = 12.6


@dataclass(frozen=True, eq=False)
class Chart:
    """Panels that share their axes and their scale.

    Attributes
    ----------
    title, note : str
    label : str
        What the values are.
    grids : list of AxisGrid
        What runs across, and then what runs up a heat map or tells lines apart.
    panels : list of Panel
    classes : list of str
        With one grid, the series, if there are several.
    is_centred : bool
        Whether 0 means no effect.
    limits : tuple of float, or None
        Where the scale ends, if not at the lowest and the highest value.
    group : int
        How many panels in a row belong together, so that a new group starts a new row.
    reference : list of float
        The position, along each grid, of the values that the others are compared with.
    are_ratios : bool
        Whether the values are logarithms, and are labelled as ratios.
    n_omitted : int
        How many panels were left out, as they had only a handful of rows.
    most_lines : int
        A pair that would need more lines than this is a heat map. See `as_lines`.
    look : Look
    """

    title: str
    note: str
    label: str
    grids: list[AxisGrid]
    panels: list[Panel]
    classes: list[str] = field(default_factory=list)
    is_centred: bool = True
    limits: tuple[float, float] | None = None
    group: int = 0
    reference: list[float] = field(default_factory=list)
    are_ratios: bool = False
    n_omitted: int = 0
    most_lines: int = MOST_LINES
    look: Look = field(default_factory=Look)

    @property
    def is_map(self) -> bool:
        """Whether the panels are heat maps."""
        return len(self.grids) == 2 and not as_lines(self.grids[0], self.grids[1], self.most_lines)

    @property
    def is_shaded(self) -> bool:
        """Whether the density of all rows is drawn. It would mislead beside a map of only some."""
        return bool(self.grids[0].shade[:, 2].any() and not (self.is_map and self.group))

    def has_dots(self, panel: Panel) -> bool:
        """Whether a panel shows its rows as dots: on a map that has neither tiles nor a band."""
        are_tiles = all(grid.n_levels for grid in self.grids)
        return self.is_map and not are_tiles and panel.rows is not None and panel.band is None

    @property
    def extent(self) -> tuple[float, float]:
        """The ends of the scale."""
        return self.limits or self.extremes

    @property
    def extremes(self) -> tuple[float, float]:
        """The lowest and the highest value."""
        arrays = [panel.values for panel in self.panels] + [np.zeros(1)] * self.is_centred
        return min(map(np.nanmin, arrays)), max(map(np.nanmax, arrays))

    @property
    def shape(self) -> tuple[int, int]:
        """The rows and columns of panels."""
        room = (self.look.width or PAGE_WIDTH) - 1.1
        most = int(np.clip(room // self._least_width, 1, _MOST_ACROSS))
        group = self.group or len(self.panels)
        across = math.ceil(group / math.ceil(group / most))
        return len(self.panels) // group * math.ceil(group / across), across

    @property
    def label_room(self) -> float:
        """The inches that the labels of a second predictor's levels take, as ticks or in a key."""
        if len(self.grids) == 1 or not isinstance(side := self.grids[1].axis, LevelAxis):
            return 0.0
        if self.is_map:
            return max(map(text_width, side.labels))
        return max(map(text_width, [*side.labels, side.name[:24]])) + 0.4

    def size(self, width: float, height: float) -> tuple[float, float]:
        """Return the inches that the chart needs, given those of a plain one."""
        (down, across), axis = self.shape, self.grids[0].axis
        up = 0.135 * min(self.grids[-1].n_levels, 75) * (len(self.grids) == 2)
        if len(self.panels) == 1:
            width = max(width, self._least_width + 0.9 + self.label_room)
            height = max(height, up + 1.1)
        else:
            each = max(self._least_width, 2.1 if across > 3 else 3.0)
            width = across * each + 1.4 + self.label_room
            height = down * max(2.1, 0.7 * min(each, 3.4), up + 0.4) + 0.8
        if isinstance(axis, LevelAxis) and axis.is_text:
            widest = max(map(text_width, axis.labels))
            height += 0.55 * widest * (widest * len(axis.values) * across > width - 1.2)
        return width, height

    @property
    def _least_width(self) -> float:
        axis, each = self.grids[0].axis, 0.08
        if isinstance(axis, LevelAxis) and axis.is_text:
            # Long labels need the room to slant, as upright ones would squeeze the picture.
            each = 0.2 if max(map(text_width, axis.labels)) > 0.8 and not self.group else 0.135
        return float(np.clip(self.grids[0].n_levels * each, 2.0, 10.5))


def as_lines(across: AxisGrid, other: AxisGrid, most: int = MOST_LINES) -> bool:
    """Whether a pair reads best as a line along `across` for each level of `other`.

    Lines of many steps get tangled sooner, so there may be only `most` of those.
    """
    axis = across.axis
    has_order = not isinstance(axis, LevelAxis) or (len(across) > MOST_LINES and axis.has_order)
    return has_order and 0 < other.n_levels <= (most if len(across) > _FEW_STEPS else MOST_LINES)


def should_swap(first: AxisGrid, second: AxisGrid, most: int = MOST_LINES) -> bool:
    """Whether the second of a pair should run across: for lines, or to make room for labels."""
    if as_lines(first, second, most) or as_lines(second, first, most):
        return as_lines(second, first, most)
    if (first.axis.name.lower(), second.axis.name.lower()) in _NORTH_AND_EAST:
        return True
    counts, has_words = (first.n_levels, second.n_levels), (_has_words(first), _has_words(second))
    # Words are read more easily up the side, if there is room for them.
    if max(counts) > (2 * MANY_LEVELS if any(has_words) and not all(has_words) else MANY_LEVELS):
        return second.n_levels > first.n_levels
    return _label_width(first) > _label_width(second)


def _has_words(grid: AxisGrid) -> bool:
    return isinstance(grid.axis, LevelAxis) and grid.axis.is_text


def _label_width(grid: AxisGrid) -> float:
    labels = grid.axis.labels if isinstance(grid.axis, LevelAxis) else []
    return max(map(text_width, labels), default=0) * (1 + _has_words(grid) * len(labels))


def by_class(panels: Sequence[Panel], classes: Sequence[str]) -> list[Panel]:
    """Repeat the panels for each class, which is the last axis of their arrays."""
    split = []
    for (place, label), panel in product(enumerate(classes or [""]), panels):
        arrays = {key: getattr(panel, key) for key in ("values", "band", "support")}
        arrays = {key: array[..., place] for key, array in arrays.items() if array is not None}
        split.append(replace(panel, title=", ".join(filter(None, [label, panel.title])), **arrays))
    return split
