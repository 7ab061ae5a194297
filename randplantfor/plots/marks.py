"""What goes into one panel: curves, bars, a heat map, and where the data are."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import ListedColormap, to_rgba

from ..arrays import Floats
from ..interpretation.words import number_text
from .axis_grids import AxisGrid
from .level_axis import LevelAxis
from .style import BLUE, INK, MUTED, RED, SHADE, SMALL, length, text_width

#: The share of an axis that the data's shading takes, under curves and beside heat maps.
UNDER_CURVES, BESIDE_MAPS = 0.13, 0.06
_MOST_MARKS = 2500
_MOST_BARS = 40
_VEIL = ListedColormap([to_rgba("#dcdfe3", 0.8)])


@dataclass(frozen=True, eq=False)
class Band:
    """The lower and upper ends of a spread, (values, series), along a grid of its own."""

    grid: AxisGrid
    lower: Floats
    upper: Floats


def outline(grid: AxisGrid, values: Floats) -> tuple[Floats, Floats]:
    """Return the path of values that lie along the first axis, with NaN at each break."""
    across: list[Any] = []
    up = []
    for block, _ in grid.blocks:
        is_flat = (grid.are_steps and not grid.n_levels) or block.start >= grid.n_joined
        across += [grid.spans[block].ravel() if is_flat else grid.places[block], [np.nan]]
        up += [values[block].repeat(1 + is_flat, axis=0), np.full_like(values[:1], np.nan)]
    return np.concatenate(across[:-1]), np.concatenate(up[:-1])


def draw_series(
    ax: Axes,
    grid: AxisGrid,
    values: Floats,
    colours: Sequence[Any],
    band: Band | None,
    joined: bool,
) -> None:
    """Draw (values, series) as curves, or levels as bars unless they are `joined`."""
    count = values.shape[1]
    if grid.n_levels and not joined:
        width = 0.72 / count
        for series, heights in enumerate(values.T):
            places = grid.places + width * (series - (count - 1) / 2)
            tint = np.where(heights > 0, RED, BLUE).tolist() if count == 1 else colours[series]
            if count > 1 and values.size > 2 * _MOST_BARS:
                ax.scatter(grid.places, heights, 9, color=tint, linewidths=0, zorder=3)
            else:
                corners = rectangles(places - width / 2, places + width / 2, 0 * heights, heights)
                ax.add_collection(PolyCollection(corners, facecolors=tint, linewidths=0, alpha=0.9))
            if band is not None:
                ax.vlines(places, band.lower[:, series], band.upper[:, series], INK, lw=1)
                ends = np.r_[band.lower[:, series], band.upper[:, series]]
                ax.plot(np.tile(places, 2), ends, "_", color=INK, markersize=4)
        return
    across, up = outline(grid, values)
    style: dict[str, Any] = {"zorder": 3, "solid_capstyle": "butt"}
    style |= {"marker": "o", "markersize": 3} if grid.n_levels else {}
    for series, colour in enumerate(colours):
        # A line that later ones would cover exactly shows on both sides of them.
        covers = (values[:, series + 1 :] == values[:, [series]]).all(axis=0).sum()
        thickness = (1.5 if len(grid) < 1500 else 1.1) + 2 * covers
        ax.plot(across, up[:, series], color=colour, lw=thickness, **style)
        if band is not None:
            places, ends = outline(band.grid, np.c_[band.lower[:, series], band.upper[:, series]])
            ax.fill_between(places, *ends.T, color=colour, alpha=0.2, linewidth=0)


def draw_points(ax: Axes, grid: AxisGrid, values: Floats, colours: Sequence[Any]) -> None:
    """Draw (levels, series) as dots, for values whose distance from 0 means nothing."""
    for heights, colour in zip(values.T, colours, strict=True):
        ax.scatter(grid.places, heights, 30 if len(grid) < 30 else 12, color=colour, zorder=3)


def draw_map(
    ax: Axes, across: AxisGrid, up: AxisGrid, values: Floats, scale: ScalarMappable
) -> None:
    """Draw (across, up) as a heat map. A few tiles also show their values."""
    are_tiles = bool(across.n_levels and up.n_levels)
    style: dict[str, Any] = {"cmap": scale.cmap, "norm": scale.norm, "rasterized": not are_tiles}
    if are_tiles and max(len(across), len(up)) <= 30:
        style |= {"edgecolors": "white", "linewidth": 0.6}
    for columns, x in across.blocks:
        for rows, y in up.blocks:
            ax.pcolormesh(x, y, values[columns, rows].T, **style)
    if are_tiles and values.size <= 48 and not np.isnan(values).any():
        texts = _fixed_point(values)
        room = length(ax.xaxis) / len(across), length(ax.yaxis) / len(up)
        if room[0] > 1.25 * max(map(text_width, texts)) and room[1] > 0.17:
            for (i, j), text in zip(np.ndindex(values.shape), texts, strict=True):
                tint = ink_on(scale.to_rgba(values[i, j]))
                ax.text(i, j, text, color=tint, fontsize=SMALL, ha="center", va="center")


def ink_on(colour: Any) -> str:
    """Return a colour in which text can be read on this one."""
    return INK if np.dot(to_rgba(colour)[:3], (0.3, 0.59, 0.11)) > 0.55 else "white"


def draw_shade(axis: Axis, grid: AxisGrid, share: float, rug: Floats | None = None) -> None:
    """Show the data's density, and a rug, in the first `share` of the other axis."""
    ax, is_across = axis.axes, axis is axis.axes.xaxis
    transform = ax.get_xaxis_transform() if is_across else ax.get_yaxis_transform()
    if not share:
        return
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
    """Show rows, (rows, 2), as dots on a heat map, and grey out what is far from all of them."""
    places = places[~np.isnan(places).any(axis=1)]
    per_level = len(places) / max(1, *(grid.n_levels for grid in grids))
    n_bins = int(np.clip(np.sqrt(per_level) * (0.8 if per_level == len(places) else 2), 6, 40))
    edges = [
        np.arange(len(grid) + 1) - 0.5
        if isinstance(grid.axis, LevelAxis)
        else grid.axis.at(np.linspace(*grid.axis.share(grid.axis.limits()), n_bins + 1))
        for grid in grids
    ]
    inside = [along.clip(ends[0], ends[-1]) for along, ends in zip(places.T, edges, strict=True)]
    is_near = np.histogramdd(np.transpose(inside), edges)[0] > 0
    for axis, grid in enumerate(grids):
        if not grid.n_levels:
            along = is_near.swapaxes(0, axis)
            along[1:] |= along[:-1].copy()
            along[:-1] |= along[1:].copy()
    veil = np.ma.array(np.zeros(is_near.shape), mask=is_near).T
    ax.pcolormesh(*edges, veil, cmap=_VEIL, rasterized=True, zorder=1.5)
    if all(grid.n_levels for grid in grids):
        return
    places = some(places, int(np.clip(60 * length(ax.xaxis) * length(ax.yaxis), 200, 1500))).copy()
    for axis, grid in enumerate(grids):
        if grid.n_levels:
            places[:, axis] += 0.7 * (np.arange(len(places)) * 0.618034 % 1 - 0.5)
    x, y = places.T
    ax.scatter(x, y, 2.2, color=INK, alpha=0.4, linewidths=0, rasterized=True, zorder=2)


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
