"""What goes into one panel: curves, bars, a heat map, and where the data are."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba

from ..arrays import Floats
from ..interpretation.words import number_text
from .axis_grids import AxisGrid
from .level_axis import LevelAxis
from .look import Look
from .style import INK, MUTED, SHADE, length
from .text import SMALL, text_width

#: The share of an axis that the data's shading takes, under curves and beside heat maps.
UNDER_CURVES, BESIDE_MAPS = 0.13, 0.06
_MOST_MARKS = 2500
_MOST_BARS = 40
# The colour that covers the empty parts of a map, and the opacity of a faded bar or line.
_VEIL, _PALE = "#e4e6e9", 0.28


@dataclass(frozen=True, eq=False)
class Panel:
    """What one pair of axes shows.

    Attributes
    ----------
    title : str
    values : ndarray of shape (across, series or up)
    rows : ndarray of shape (rows, grids), or None
        The positions of some rows.
    band : ndarray of shape (2, across, series or up), or None
        The lower and upper ends of an interval or a spread.
    support : ndarray like `values`, or None
        From 0, where no rows are near, to 1, where enough are.
    """

    title: str
    values: Floats
    rows: Floats | None = None
    band: Floats | None = None
    support: Floats | None = None


def outline(grid: AxisGrid, values: Floats) -> tuple[Floats, Floats]:
    """Return the path of values that lie along the first axis, with NaN at each break."""
    across: list[Any] = []
    up = []
    for block, _ in grid.blocks:
        is_flat = (grid.are_steps and not grid.n_levels) or block.start >= grid.n_joined
        across += [grid.spans[block].ravel() if is_flat else grid.places[block], [np.nan]]
        up += [values[block].repeat(1 + is_flat, axis=0), np.full_like(values[:1], np.nan)]
    return np.concatenate(across[:-1]), np.concatenate(up[:-1])


def draw_bars(ax: Axes, grid: AxisGrid, panel: Panel, colours: Sequence[Any], look: Look) -> None:
    """Draw a bar for each level and series, pale for a handful of rows."""
    count, support = panel.values.shape[1], panel.support
    width = 0.72 / count
    for series, heights in enumerate(panel.values.T):
        places = grid.places + width * (series - (count - 1) / 2)
        tints = np.where(heights > 0, look.high, look.low) if count == 1 else colours[series]
        alpha: Any = 0.9 if support is None else np.where(support[:, series] < 1, _PALE, 0.9)
        if count > 1 and panel.values.size > 2 * _MOST_BARS:
            ax.scatter(grid.places, heights, 9, color=tints, alpha=alpha, linewidths=0, zorder=3)
        else:
            corners = rectangles(places - width / 2, places + width / 2, 0 * heights, heights)
            ax.add_collection(PolyCollection(corners, facecolors=tints, linewidths=0, alpha=alpha))
        if panel.band is not None:
            ends = panel.band[..., series]
            ax.vlines(places, ends[0], ends[1], INK, lw=1)
            ax.plot(np.tile(places, 2), ends.ravel(), "_", color=INK, markersize=4)


def draw_lines(ax: Axes, grid: AxisGrid, panel: Panel, colours: Sequence[Any]) -> None:
    """Draw a line for each series, pale where it has too few rows."""
    values, support = panel.values, np.ones(1) if panel.support is None else panel.support
    across, up = outline(grid, values)
    solid = outline(grid, np.where(support < 0.5, np.nan, values))[1]
    style: dict[str, Any] = {"zorder": 3, "solid_capstyle": "butt"}
    style |= {"marker": "o", "markersize": 3} if grid.n_levels else {}
    for series, colour in enumerate(colours):
        # A line that later ones would cover exactly is made wider, so that it still shows.
        covers = (values[:, series + 1 :] == values[:, [series]]).all(axis=0).sum()
        style |= {"color": colour, "lw": (1.5 if len(grid) < 1500 else 1.1) + 2 * covers}
        if support.min() < 0.5:
            ax.plot(across, up[:, series], alpha=_PALE, **style)
        ax.plot(across, solid[:, series], **style)
        if panel.band is not None:
            ends = outline(grid, panel.band[..., series].T)[1]
            ax.fill_between(across, *ends.T, color=colour, alpha=0.2, linewidth=0)


def draw_points(ax: Axes, grid: AxisGrid, values: Floats, colours: Sequence[Any]) -> None:
    """Draw (levels, series) as dots, for values whose distance from 0 means nothing."""
    for heights, colour in zip(values.T, colours, strict=True):
        ax.scatter(grid.places, heights, 30 if len(grid) < 30 else 12, color=colour, zorder=3)


def draw_map(
    ax: Axes, grids: Sequence[AxisGrid], panel: Panel, scale: ScalarMappable, ratios: bool = False
) -> None:
    """Draw a heat map, which fades where it has few rows. A few tiles also show their values."""
    (across, up), values = grids, panel.values
    support = np.ones(values.shape) if panel.support is None else panel.support
    are_tiles = bool(across.n_levels and up.n_levels)
    style: dict[str, Any] = {"rasterized": not are_tiles}
    colours: dict[str, Any] = {"cmap": scale.cmap, "norm": scale.norm}
    if are_tiles and max(len(across), len(up)) <= 30:
        style |= {"edgecolors": "white", "linewidth": 0.6}
    veil = np.full((*values.shape, 4), to_rgba(_VEIL))
    veil[..., 3] = 0.94 * (1 - np.sqrt(support))
    for (columns, x), (rows, y) in product(across.blocks, up.blocks):
        ax.pcolormesh(x, y, values[columns, rows].T, **colours, **style)
        if support.min() < 1:
            ax.pcolormesh(x, y, veil[columns, rows].swapaxes(0, 1), zorder=1.5, **style)
    if are_tiles and values.size <= 48 and not np.isnan(values).any():
        texts = _fixed_point(np.exp(values) if ratios else values)
        room = length(ax.xaxis) / len(across), length(ax.yaxis) / len(up)
        if room[0] > 1.25 * max(map(text_width, texts)) and room[1] > 0.17:
            for (i, j), text in zip(np.ndindex(values.shape), texts, strict=True):
                tint = ink_on(scale.to_rgba(values[i, j])) if support[i, j] > 0.5 else MUTED
                text = text if support[i, j] else ""
                ax.text(i, j, text, color=tint, fontsize=SMALL, ha="center", va="center")


def draw_stipple(ax: Axes, grids: Sequence[AxisGrid], is_marked: Any) -> None:
    """Put evenly spaced dots on the marked part of a heat map."""
    places, cells = [], []
    for grid, axis in zip(grids, (ax.xaxis, ax.yaxis), strict=True):
        if isinstance(line := grid.axis, LevelAxis):
            # A dot stays out of a tile's middle, where the value may be written.
            places.append(grid.places + 0.3 * all(other.n_levels for other in grids))
            cells.append(np.arange(len(grid)))
        else:
            count = max(4, int(length(axis) / 0.11))
            even = line.at((np.arange(count) + 0.5) / count)
            places.append(np.r_[even, grid.places[grid.n_joined :]])
            joined = grid.spans[1 : grid.n_joined, 0].searchsorted(even, "right")
            cells.append(np.r_[joined, np.arange(grid.n_joined, len(grid))])
    i, j = np.nonzero(is_marked[np.ix_(*cells)])
    ax.scatter(places[0][i], places[1][j], 6, INK, edgecolors="white", linewidths=0.3, zorder=2)


def ink_on(colour: Any) -> str:
    """Return a colour in which text can be read on this one."""
    return INK if np.dot(to_rgba(colour)[:3], (0.3, 0.59, 0.11)) > 0.55 else "white"


def draw_shade(axis: Axis, grid: AxisGrid, share: float, rug: Floats | None = None) -> None:
    """Show the data's density, and a rug, in the first `share` of the other axis."""
    if not share:
        return
    ax, is_across = axis.axes, axis is axis.axes.xaxis
    transform = ax.get_xaxis_transform() if is_across else ax.get_yaxis_transform()
    start, end, density = grid.shade[grid.shade[:, 2] > 0].T
    # A bin with any rows at all stays visible.
    corners = rectangles(start, end, 0 * start, 0.85 * share * density.clip(0.05))
    corners = corners if is_across else corners[..., ::-1]
    style: dict[str, Any] = {"linewidths": 0, "antialiased": False, "transform": transform}
    ax.add_collection(PolyCollection(corners, facecolors=SHADE, **style), autolim=False)
    # A rug of a few values that many rows share would look like ticks.
    if rug is not None and not grid.n_levels and len(np.unique(rug)) > min(len(rug) / 8, 400):
        places = np.unique(some(rug))
        ticks = rectangles(places, places, 0 * places, 0 * places + 0.2 * share)[:, 1:3]
        alpha = float(np.clip(80 / max(1, len(places)), 0.1, 0.7))
        lines = LineCollection(ticks, colors=INK, lw=0.5, alpha=alpha, transform=transform)
        ax.add_collection(lines, autolim=False)


def draw_rows(ax: Axes, grids: Sequence[AxisGrid], places: Floats) -> None:
    """Show some rows, (rows, 2), as dots on a heat map."""
    places = places[~np.isnan(places).any(axis=1)]
    places = some(places, int(np.clip(40 * length(ax.xaxis) * length(ax.yaxis), 100, 1000))).copy()
    for axis, grid in enumerate(grids):
        if grid.n_levels:
            # Steps of the golden ratio scatter a level's dots evenly over its width.
            places[:, axis] += 0.7 * (np.arange(len(places)) * 0.618034 % 1 - 0.5)
    x, y = places.T
    ax.scatter(x, y, 1.8, color=INK, alpha=0.3, linewidths=0, rasterized=True, zorder=2)


def draw_zero(axis: Axis) -> None:
    """Mark 0 on an axis of values."""
    line = axis.axes.axvline if axis is axis.axes.xaxis else axis.axes.axhline
    line(0, color=MUTED, linewidth=0.7, zorder=2)


def some(rows: Any, most: int = _MOST_MARKS) -> Any:
    """Return at most `most` rows, in their order. The choice is the same every time."""
    if len(rows) <= most:
        return rows
    return rows[np.sort(np.random.default_rng(0).choice(len(rows), most, replace=False))]


def rectangles(left: Any, right: Any, bottom: Any, top: Any) -> Any:
    """Return the corners of rectangles: (rectangles, 4, 2)."""
    return np.array([[left, right, right, left], [bottom, bottom, top, top]], float).T


def _fixed_point(values: Floats) -> list[str]:
    """Write values to the same decimal place, that of the largest one's third digit or so."""
    places = 1 - int(np.floor(np.log10(np.abs(values).max() / 2 or 1)))
    return [number_text(round(value, max(places, 0)), 4) for value in values.ravel().tolist()]
