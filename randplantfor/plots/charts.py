"""A function of one or two predictors, in one panel or several, with its title and its key."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..arrays import Floats
from ..interpretation.grids import MOST_LINES
from . import marks, style
from .axis_grids import AxisGrid
from .level_axis import LevelAxis
from .look import Look
from .marks import BESIDE_MAPS, UNDER_CURVES, Panel
from .text import SMALL, shortened_apart, term_text, text_width, wrapped

_MOST_ACROSS = 5
MANY_LEVELS = 14
_FEW_STEPS = 40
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
        Beyond so many lines of many steps, a pair is a heat map.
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
        """Whether the data's density shows, which would mislead beside a map of some rows."""
        return bool(self.grids[0].shade[:, 2].any() and not (self.is_map and self.group))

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
        most = int(
            np.clip(((self.look.width or PAGE_WIDTH) - 1.1) // self._least_width, 1, _MOST_ACROSS)
        )
        group = self.group or len(self.panels)
        across = math.ceil(group / math.ceil(group / most))
        return len(self.panels) // group * math.ceil(group / across), across

    @property
    def left(self) -> float:
        """The inches that the labels of a second predictor's levels take."""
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
            width = max(width, self._least_width + 0.9 + self.left)
            height = max(height, up + 1.1)
        else:
            each = max(self._least_width, 2.1 if across > 3 else 3.0)
            width = across * each + 1.4 + self.left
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
    """Whether a pair reads best as a line for each of a few levels: at `most`, if they are long."""
    axis = across.axis
    has_course = not isinstance(axis, LevelAxis) or (len(across) > MOST_LINES and axis.has_order)
    return has_course and 0 < other.n_levels <= (most if len(across) > _FEW_STEPS else MOST_LINES)


def should_swap(first: AxisGrid, second: AxisGrid, most: int = MOST_LINES) -> bool:
    """Whether the second of a pair runs across: it has a course, or more labels to place."""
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


def draw_alone(chart: Chart, ax: Axes | None) -> Figure:
    """Draw a chart on the user's axes, or as a figure of its own."""
    width, height = chart.size(6.6, 5.0 if chart.is_map else 4.2)
    if ax is not None or len(chart.panels) == 1:
        height *= math.sqrt((chart.look.width or width) / width)
        size = chart.look.width or width, chart.look.height or height
        has_key = len(chart.grids) == 2 or chart.classes
        axes = style.panels(
            ax,
            len(chart.panels),
            *size,
            min(size[0] / 2, max(1.7, 0.9 + chart.left)) if has_key else 0.7,
        )
        fill(chart, axes)
        return style.titled(axes, chart.title, chart.note)
    width = chart.look.width or width
    if chart.look.height is not None:
        height = max(1, chart.look.height - style.heading_height(chart.note, width))
    figure = style.new_figure(width, height)
    draw_within(figure, replace(chart, title=""))
    return style.titled(figure.axes, chart.title, chart.note)


def draw_within(area: Any, chart: Chart) -> None:
    """Draw a chart into a part of a figure."""
    (down, across), group = chart.shape, chart.group or len(chart.panels)
    width, height = area.bbox.size / area.dpi
    # The layout will move these margins, but labels are fitted to the room that they leave.
    margins = {"left": min(0.6, (0.6 + chart.left) / width), "right": 1 - 0.15 / width}
    slots = area.add_gridspec(down, across, bottom=0.5 / height, top=1 - 0.35 / height, **margins)
    stride = math.ceil(group / across) * across
    places = [i // group * stride + i % group for i in range(len(chart.panels))]
    axes = [style.tidy(area.add_subplot(slots[place])) for place in places]
    fill(chart, axes)
    for ax, place in zip(axes, places, strict=True):
        if place % across:
            ax.tick_params(labelleft=False)
            ax.set_ylabel("")
        if any(below in places for below in range(place + across, down * across, across)):
            ax.tick_params(labelbottom=False)
            ax.set_xlabel("")
    if chart.title:
        room = int((width - 0.4) / text_width("n", 10.5)) - len(chart.note) - 3
        title = "   ".join(filter(None, [term_text(chart.title, room), chart.note]))
        area.suptitle(title, x=0.12 / width, ha="left", fontsize=10, fontweight="bold")


def fill(chart: Chart, axes: Sequence[Axes]) -> None:
    """Draw a chart's panels on these axes, with the key beside them."""
    (_fill_maps if chart.is_map else _fill_series)(chart, axes)
    for ax, panel in zip(axes, chart.panels, strict=True):
        if chart.reference:
            x, y = [*chart.reference, 0][:2] if chart.is_map else (chart.reference[0], 0)
            ax.scatter([x], [y], 26, "white", edgecolors=style.INK, lw=1.1, zorder=4, clip_on=False)
        if panel.title:
            room = style.length(ax.xaxis) - 0.1
            lines = [wrapped(line, room, SMALL) for line in panel.title.split("\n")]
            ax.set_title("\n".join(lines), fontsize=SMALL, pad=3)


def _fill_maps(chart: Chart, axes: Sequence[Axes]) -> None:
    low, high = chart.extent
    colours: Any = style.SEQUENTIAL
    if chart.is_centred:
        high, colours = max(-low, high) or 1, chart.look.diverging or style.DIVERGING
        low = -high
    scale, (lowest, highest) = ScalarMappable(Normalize(low, high), colours), chart.extremes
    beyond = [["neither", "max"], ["min", "both"]][bool(lowest < low)][bool(highest > high)]
    style.colour_bar(scale, axes, chart.label, chart.are_ratios, extend=beyond)
    across, up = chart.grids
    margin = BESIDE_MAPS * chart.is_shaded
    for ax, panel in zip(axes, chart.panels, strict=True):
        ratio = style.length(ax.yaxis) / style.length(ax.xaxis)
        across.axis.apply(ax.xaxis, margin * ratio)
        up.axis.apply(ax.yaxis, margin)
        marks.draw_map(ax, chart.grids, panel, scale, chart.are_ratios)
        marks.draw_shade(ax.xaxis, across, margin / (1 + margin))
        marks.draw_shade(ax.yaxis, up, margin * ratio / (1 + margin * ratio))
        if panel.band is not None:
            has_rows = True if panel.support is None else panel.support > 0.5
            marks.draw_stipple(
                ax, chart.grids, ((panel.band[0] > 0) | (panel.band[1] < 0)) & has_rows
            )
        elif panel.rows is not None:
            marks.draw_rows(ax, chart.grids, panel.rows)
        ax.spines[:].set_visible(False)


def _fill_series(chart: Chart, axes: Sequence[Axes]) -> None:
    across, names, title, ordered = chart.grids[0], chart.classes, "", False
    if len(chart.grids) == 2 and isinstance(axis := chart.grids[1].axis, LevelAxis):
        names, title, ordered = axis.labels, axis.name, not axis.is_text
    colours = chart.look.series(len(names) or chart.panels[0].values.shape[1], ordered)
    for ax, panel in zip(axes, chart.panels, strict=True):
        rug = None if panel.rows is None else panel.rows[:, 0]
        frame(ax, across, chart.extent, chart.label, rug, chart.are_ratios)
        if not across.n_levels or len(chart.grids) == 2:
            marks.draw_lines(ax, across, panel, colours)
        elif chart.is_centred:
            marks.draw_bars(ax, across, panel, colours, chart.look)
        else:
            marks.draw_points(ax, across, panel.values, colours)
        if chart.is_centred:
            marks.draw_zero(ax.yaxis)
    if names:
        key(axes[chart.shape[1] - 1], names, colours, title)


def frame(
    ax: Axes,
    grid: AxisGrid,
    extent: tuple[float, float],
    label: str,
    rug: Floats | None = None,
    ratios: bool = False,
) -> None:
    """Prepare axes for curves or bars along a grid, with the data's shading under them."""
    low, high = extent
    span = high - low or abs(high) or 1
    margin = UNDER_CURVES if grid.shade[:, 2].any() else 0
    grid.axis.apply(ax.xaxis)
    ax.set_ylim(low - span * (0.05 + 1.1 * margin / (1 - margin)), high + 0.05 * span)
    style.measure(ax.yaxis, label, ratios)
    if margin:
        # A tick beside the shading would seem to measure it.
        ticks = ax.get_yticks()
        ax.set_yticks(ticks[(ticks >= low - 0.07 * span) & (ticks <= high + 0.05 * span)])
    marks.draw_shade(ax.xaxis, grid, margin, rug)


def key(owner: Any, names: Sequence[str], colours: Sequence[Any], title: str, **place: Any) -> None:
    """Name the series, by default beside a panel."""
    handles = [Line2D([], [], color=colour, lw=2.5) for colour in colours]
    beside = style.BESIDE | {"ncols": math.ceil(len(names) / 18)}
    style.legend(owner, handles, shortened_apart(names, 20), title, **place or beside)
