"""A function of one or two predictors, in one panel or several, with its title and its key."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..arrays import Floats
from ..inference.stability import MOST_LINES
from . import marks, style
from .marks import BESIDE_MAPS, UNDER_CURVES, Band
from .rulers import Levels
from .tracks import Track

_MOST_ACROSS = 5
MANY_LEVELS = 14


@dataclass(frozen=True, eq=False)
class Panel:
    """Values as (across, series or up), and the positions of rows as (rows, tracks)."""

    title: str
    values: Floats
    rows: Floats | None = None
    band: Band | None = None


@dataclass(frozen=True, eq=False)
class Card:
    """Panels that share their axes and their scale.

    Attributes
    ----------
    title, note : str
    label : str
        What the values are.
    tracks : list of Track
        What runs across, and then what runs up a heat map or tells lines apart.
    panels : list of Panel
    classes : list of str
        With one track, the series, if there are several.
    is_centred : bool
        Whether 0 means no effect.
    reach : float or None
        Where the colours end, if not at the largest value.
    group : int
        How many panels in a row belong together, so that a new group starts a new row.
    """

    title: str
    note: str
    label: str
    tracks: list[Track]
    panels: list[Panel]
    classes: list[str] = field(default_factory=list)
    is_centred: bool = True
    reach: float | None = None
    group: int = 0

    @property
    def is_map(self) -> bool:
        """Whether the panels are heat maps."""
        return len(self.tracks) == 2 and not as_lines(*self.tracks)

    @property
    def is_shaded(self) -> bool:
        """Whether the data's density shows. Heat maps of a part of the rows show those instead."""
        has_own_rows = self.is_map and self.group and self.panels[0].rows is not None
        return bool(self.tracks[0].shade[:, 2].any() and not has_own_rows)

    @property
    def extent(self) -> tuple[float, float]:
        """The lowest and the highest value."""
        arrays = [panel.values for panel in self.panels] + [np.zeros(1)] * self.is_centred
        arrays += [end for p in self.panels if p.band for end in (p.band.lower, p.band.upper)]
        return min(map(np.nanmin, arrays)), max(map(np.nanmax, arrays))

    @property
    def shape(self) -> tuple[int, int]:
        """The rows and columns of panels."""
        most = int(np.clip(11.5 // self._least_width, 1, _MOST_ACROSS))
        group = self.group or len(self.panels)
        across = math.ceil(group / math.ceil(group / most))
        return len(self.panels) // group * math.ceil(group / across), across

    def size(self, width: float, height: float) -> tuple[float, float]:
        """Return the inches that the card needs, given those of a plain one."""
        (down, across), ruler, (left, up) = self.shape, self.tracks[0].ruler, (0.0, 0.0)
        if len(self.tracks) == 2 and isinstance(side := self.tracks[1].ruler, Levels):
            left = max(map(style.text_width, [*side.labels, side.name[:24] * (not self.is_map)]))
            left, up = left + 0.4 * (not self.is_map), 0.135 * min(len(side.values), 75)
        if len(self.panels) == 1:
            width, height = (
                max(width, max(self._least_width, 1.7) + 0.9 + left),
                max(height, up + 1.1),
            )
        else:
            each = max(self._least_width, 2.1 if across > 3 else 3.0)
            width, height = (
                across * each + 1.4 + left,
                down * max(2.1, 0.7 * min(each, 3.4), up + 0.4) + 0.8,
            )
        if isinstance(ruler, Levels) and ruler.is_text:
            widest = max(map(style.text_width, ruler.labels))
            height += 0.55 * widest * (widest * len(ruler.values) * across > width - 1.2)
        return width, height

    @property
    def _least_width(self) -> float:
        ruler = self.tracks[0].ruler
        is_text = isinstance(ruler, Levels) and ruler.is_text
        return float(np.clip(self.tracks[0].n_levels * (0.135 if is_text else 0.08), 2.0, 10.5))


def as_lines(across: Track, other: Track) -> bool:
    """Whether a pair reads best as a line for each of a few levels."""
    ruler = across.ruler
    has_course = not isinstance(ruler, Levels) or (len(across) > MOST_LINES and ruler.has_order)
    return has_course and 0 < other.n_levels <= MOST_LINES


def should_swap(first: Track, second: Track) -> bool:
    """Whether the second of a pair runs across: it has a course, or more labels to place."""
    if as_lines(first, second) or as_lines(second, first):
        return as_lines(second, first)
    if max(first.n_levels, second.n_levels) > MANY_LEVELS:
        return second.n_levels > first.n_levels
    return _label_width(first) > _label_width(second)


def _label_width(track: Track) -> float:
    return sum(map(style.text_width, track.ruler.labels)) if isinstance(track.ruler, Levels) else 0


def by_class(title: str, values: Floats, classes: Sequence[str]) -> list[Panel]:
    """Make a panel of (across, up, classes) for each class."""
    names = [", ".join(filter(None, [label, title])) for label in classes] or [title]
    return [Panel(name, values[..., place]) for place, name in enumerate(names)]


def draw_alone(card: Card, ax: Axes | None) -> Figure:
    """Draw a card on the user's axes, or as a figure of its own."""
    if ax is not None or len(card.panels) == 1:
        width, height = card.size(6.6, 5.0 if card.is_map else 4.2)
        has_key = len(card.tracks) == 2 or card.classes
        axes = style.panels(ax, len(card.panels), width, height, 1.7 if has_key else 0.7)
        fill(card, axes)
        style.headline(axes[0], card.title, card.note)
        return style.finished(axes)
    figure = style.new_figure(*card.size(0, 0))
    draw_within(figure, replace(card, title=""))
    style.headline_over(figure.axes, card.title, card.note)
    style.as_written(figure)
    return figure


def draw_within(area: Any, card: Card, extent: tuple[float, float] | None = None) -> None:
    """Draw a card into a part of a figure."""
    (down, across), group = card.shape, card.group or len(card.panels)
    width, height = area.bbox.size / area.dpi
    # The layout will move these margins, but labels are fitted to the room that they leave.
    margins = {"left": 0.6 / width, "right": 1 - 0.15 / width}
    grid = area.add_gridspec(down, across, bottom=0.5 / height, top=1 - 0.35 / height, **margins)
    stride = math.ceil(group / across) * across
    places = [i // group * stride + i % group for i in range(len(card.panels))]
    axes = [style.tidy(area.add_subplot(grid[place])) for place in places]
    fill(card, axes, extent)
    for ax, place in zip(axes, places, strict=True):
        if place % across:
            ax.tick_params(labelleft=False)
            ax.set_ylabel("")
        if any(below in places for below in range(place + across, down * across, across)):
            ax.tick_params(labelbottom=False)
            ax.set_xlabel("")
    if card.title:
        room = int((width - 0.4) / style.text_width("n", 10.5)) - len(card.note) - 3
        title = "   ".join(filter(None, [style.term_text(card.title, room), card.note]))
        area.suptitle(title, x=0.12 / width, ha="left", fontsize=10, fontweight="bold")


def fill(card: Card, axes: Sequence[Axes], extent: tuple[float, float] | None = None) -> None:
    """Draw a card's panels on these axes, with the key beside them."""
    (_fill_maps if card.is_map else _fill_series)(card, axes, extent or card.extent)
    for ax, panel in zip(axes, card.panels, strict=True):
        if panel.title:
            room = style.length(ax.xaxis) - 0.1
            lines = [style.wrapped(line, room, style.SMALL) for line in panel.title.split("\n")]
            ax.set_title("\n".join(lines), fontsize=style.SMALL, pad=3)


def _fill_maps(card: Card, axes: Sequence[Axes], extent: tuple[float, float]) -> None:
    low, high = extent
    if card.is_centred:
        reach = card.reach or max(-low, high) or 1
        scale = ScalarMappable(Normalize(-reach, reach), style.DIVERGING)
        beyond = [["neither", "max"], ["min", "both"]][bool(low < -reach)][bool(high > reach)]
    else:
        scale, beyond = ScalarMappable(Normalize(low, high), style.SEQUENTIAL), "neither"
    style.colour_bar(scale, axes, card.label, extend=beyond)
    across, up = card.tracks
    margin = BESIDE_MAPS * card.is_shaded
    for ax, panel in zip(axes, card.panels, strict=True):
        ratio = style.length(ax.yaxis) / style.length(ax.xaxis)
        across.ruler.apply(ax.xaxis, margin * ratio)
        up.ruler.apply(ax.yaxis, margin)
        marks.draw_map(ax, across, up, panel.values, scale)
        marks.draw_shade(ax.xaxis, across, margin / (1 + margin))
        marks.draw_shade(ax.yaxis, up, margin * ratio / (1 + margin * ratio))
        if panel.rows is not None:
            marks.draw_rows(ax, card.tracks, panel.rows)
        ax.spines[:].set_visible(False)


def _fill_series(card: Card, axes: Sequence[Axes], extent: tuple[float, float]) -> None:
    across, names, title, ordered = card.tracks[0], card.classes, "", False
    if len(card.tracks) == 2 and isinstance(ruler := card.tracks[1].ruler, Levels):
        names, title, ordered = ruler.labels, ruler.name, not ruler.is_text
    colours = style.colours(len(names) or card.panels[0].values.shape[1], ordered)
    for ax, panel in zip(axes, card.panels, strict=True):
        frame(ax, across, extent, card.label, None if panel.rows is None else panel.rows[:, 0])
        if across.n_levels and len(card.tracks) == 1 and not card.is_centred:
            marks.draw_points(ax, across, panel.values, colours)
        else:
            marks.draw_series(ax, across, panel.values, colours, panel.band, len(card.tracks) == 2)
        if card.is_centred:
            marks.draw_zero(ax.yaxis)
    if names:
        key(axes[card.shape[1] - 1], names, colours, title)


def frame(
    ax: Axes, track: Track, extent: tuple[float, float], label: str, rug: Floats | None = None
) -> None:
    """Prepare axes for curves or bars along a track, with the data's shading under them."""
    low, high = extent
    span = high - low or abs(high) or 1
    margin = UNDER_CURVES if track.shade[:, 2].any() else 0
    track.ruler.apply(ax.xaxis)
    ax.set_ylim(low - span * (0.05 + 1.1 * margin / (1 - margin)), high + 0.05 * span)
    style.measure(ax.yaxis, label)
    if margin:
        # A tick beside the shading would seem to measure it.
        ticks = ax.get_yticks()
        ax.set_yticks(ticks[(ticks >= low - 0.07 * span) & (ticks <= high + 0.05 * span)])
    marks.draw_shade(ax.xaxis, track, margin, rug)


def key(owner: Any, names: Sequence[str], colours: Sequence[Any], title: str, **place: Any) -> None:
    """Name the series, by default beside a panel."""
    handles = [Line2D([], [], color=colour, lw=2.5) for colour in colours]
    beside = style.BESIDE | {"ncols": math.ceil(len(names) / 18)}
    style.legend(owner, handles, style.shortened_apart(names, 20), title, **place or beside)
