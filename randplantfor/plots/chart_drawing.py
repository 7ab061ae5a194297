"""Draws a `Chart`: its panels, its title and its key."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from ..arrays import Floats
from . import marks, style
from .axis_grids import AxisGrid
from .charts import Chart
from .level_axis import LevelAxis
from .marks import BESIDE_MAPS, UNDER_CURVES
from .text import SMALL, term_text, text_width, wrapped


def draw_alone(chart: Chart, ax: Axes | None) -> Figure:
    """Draw a chart on the user's axes, or as a figure of its own."""
    width, height = chart.size(6.6, 5.0 if chart.is_map else 4.2)
    if ax is not None or len(chart.panels) == 1:
        height *= math.sqrt((chart.look.width or width) / width)
        size = chart.look.width or width, chart.look.height or height
        has_key = len(chart.grids) == 2 or chart.classes
        labels = min(size[0] / 2, max(1.7, 0.9 + chart.label_room)) if has_key else 0.7
        axes = style.panels(ax, len(chart.panels), *size, labels)
        _fill(chart, axes)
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
    margins = {"left": min(0.6, (0.6 + chart.label_room) / width), "right": 1 - 0.15 / width}
    slots = area.add_gridspec(down, across, bottom=0.5 / height, top=1 - 0.35 / height, **margins)
    # Each group of panels starts a new row.
    stride = math.ceil(group / across) * across
    places = [i // group * stride + i % group for i in range(len(chart.panels))]
    axes = [style.tidy(area.add_subplot(slots[place])) for place in places]
    _fill(chart, axes)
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


def _fill(chart: Chart, axes: Sequence[Axes]) -> None:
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
        elif panel.rows is not None and chart.has_dots(panel):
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
        style.key(axes[chart.shape[1] - 1], names, colours, title)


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
        # A tick beside the shading would seem to measure it, so ticks cover only the values.
        first, last = low - 0.07 * span, high + 0.05 * span
        locator: Any = ax.yaxis.get_major_locator()
        locator.set_params(min_n_ticks=4)
        ticks = locator.tick_values(first, last)
        ax.set_yticks([tick for tick in ticks if first <= tick <= last])
    marks.draw_shade(ax.xaxis, grid, margin, rug)
