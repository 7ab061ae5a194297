"""Tables over a grid: effects, partial dependence, ALE and ICE."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure

from ..arrays import Floats
from ..interpretation.grids import distinct_labels
from ..interpretation.inputs import by_size
from ..messages import counted
from . import charts, marks, style
from .axis_grids import AxisGrid, grid_of_values, is_discrete, shaded
from .chart_drawing import draw_alone, frame
from .charts import Chart
from .level_axis import LevelAxis
from .limits import scale_ends
from .look import Look
from .marks import Panel
from .notes import GREY_BARS, intervals_in_words
from .number_axis import NumberAxis
from .results import Values
from .text import NORMAL, shortened

_TITLES = {
    "effect": "{}",
    "partial_dependence": "Partial dependence on {}",
    "ale": "Accumulated local effect of {}",
}
# Beyond these, only the most frequent levels get a colour.
_MOST_LEVELS, _MOST_ORDERED_LEVELS = 7, 30


def on_grid(
    table: pd.DataFrame,
    ax: Axes | None = None,
    class_: Any = None,
    size: Any = None,
    colours: Any = None,
) -> Figure:
    """Draw a table of one or two predictors as curves, dots, bars or heat maps."""
    kind, are_ratios = table.attrs["kind"], "ratio" in table.attrs
    stems = ["ratio" if are_ratios else "value"] + ["lower", "upper"] * ("level" in table.attrs)
    read, *ends = (Values.of(table, class_, stem) for stem in stems)
    numbers = np.stack([read.values, *(end.values for end in ends)], axis=1)
    numbers = np.log(numbers) if are_ratios else numbers
    if None in table.index.names:
        raise ValueError("The table's index must be its predictors, as it was returned.")
    if table.index.nlevels > 2:
        raise ValueError("Draw a component of three or more predictors with plot(model, name).")
    counts = table["rows"].to_numpy() if "rows" in table else np.zeros(len(table))
    grids, picks = [], []
    for level in range(table.index.nlevels):
        codes, values = distinct_labels(table.index, level)
        # Steps and the edges of bins follow the data, so they tell how skewed it is.
        bulk = None if kind == "partial_dependence" else _bulk(values)
        grid = grid_of_values(values, np.bincount(codes, counts), kind == "effect", bulk)
        if kind == "ale" and isinstance(grid.axis, NumberAxis):
            # The rows that are counted at an edge lie between the edge before and that one.
            spans, edges = grid.spans.copy(), grid.places[: grid.n_joined]
            spans[: len(edges)] = np.c_[np.r_[edges[:1], edges[:-1]], edges]
            grid = shaded(grid, spans, counts[grid.source])
        elif kind == "ale":
            grid = replace(grid, shade=0 * grid.shade)
        means = np.bincount(codes, read.values[:, 0]) / np.bincount(codes)
        grids.append(grid.sorted_by(means[grid.source]))
        picks.append(np.argsort(grids[-1].source)[codes])
    if len(grids) == 2 and charts.should_swap(grids[0], grids[1]):
        grids, picks = grids[::-1], picks[::-1]
    gridded = np.full((*map(len, grids), *numbers.shape[1:]), np.nan)
    gridded[tuple(picks)] = numbers
    layers = np.moveaxis(gridded, -2, 0)
    panel = Panel("", layers[0], band=layers[1:] if ends else None)

    is_mean, is_single = kind == "partial_dependence", len(grids) == 1
    is_map = not is_single and not charts.as_lines(grids[0], grids[1])
    notes = [GREY_BARS] * bool(grids[0].shade[:, 2].any())
    if "reference" in table.attrs:
        notes.append(f"Against {table.attrs['reference']}.")
    if ends:
        notes.append(intervals_in_words(table.attrs["level"], not is_map, is_map))
    chart = Chart(
        _TITLES[kind].format((" and " if is_mean else ":").join(map(str, table.index.names))),
        " ".join(notes),
        f"mean {read.unit}" if is_mean else table.attrs.get("ratio", f"effect on {read.unit}"),
        grids,
        [panel] if is_single else charts.by_class([panel], read.classes),
        read.classes if is_single else [],
        is_centred=not is_mean,
        limits=None if is_map or not ends else scale_ends(numbers),
        are_ratios=are_ratios,
        look=Look.of(size, colours),
    )
    return draw_alone(chart, ax)


def ice(
    table: pd.DataFrame, ax: Axes | None = None, class_: Any = None, top: float = 200
) -> Figure:
    """Draw some rows' curves, and the mean of all."""
    read, index = Values.of(table, class_), table.index
    codes, values = distinct_labels(index, -1)
    n_curves = len(table) // len(values)
    if not np.array_equal(codes, np.tile(np.arange(len(values)), n_curves)):
        raise ValueError("The table must hold whole curves, in the order that ice() gives them.")
    curves = read.values.reshape(n_curves, len(values), -1)
    weights = table["weight"].iloc[:: len(values)] if "weight" in table else None
    means, grid = np.average(curves, 0, weights), grid_of_values(values)
    grid = grid.sorted_by(means[grid.source, 0])
    chosen = marks.some(np.arange(n_curves), style.how_many(top, n_curves))
    curves, means = curves[chosen][:, grid.source], means[grid.source]

    # With by=, the index has that predictor between the row and the grid's value.
    has_key = index.nlevels == 3
    plain_size = (4.4, 3.8) if read.classes else (6.8, 4.4)
    size = Chart("", "", "", [grid], [Panel("", means)]).size(*plain_size)
    axes = style.panels(ax, curves.shape[2], *size, 1.7 if has_key else 0.7)
    colours = to_rgba_array([style.BLUE] * len(chosen))
    if has_key:
        colours = _colours_by(index[:: len(values)].get_level_values(1), chosen, axes)
    colours[:, 3] = np.clip(5 / np.sqrt(len(chosen)), 0.05, 0.9) * (1.3 if has_key else 0.8)
    is_centred = table.attrs["centred"]
    label = f"change in {read.unit}" if is_centred else read.unit
    for place, panel in enumerate(axes):
        frame(panel, grid, (curves.min(), curves.max()), label if place % 3 == 0 else "")
        _draw_curves(panel, grid, curves[..., place], means[:, place], colours.clip(0, 1))
        if is_centred:
            marks.draw_zero(panel.yaxis)
        if read.classes:
            panel.set_title(shortened(read.classes[place], 40), fontsize=NORMAL)
    title = f"{'Centred ' * is_centred}ICE curves of {values.name}"
    note = f"{len(chosen):,} of {n_curves:,} rows. The dark line is the mean of all."
    return style.titled(axes, title, note)


def _draw_curves(ax: Axes, grid: AxisGrid, curves: Floats, mean: Floats, colours: Any) -> None:
    across, up = marks.outline(grid, np.c_[curves.T, mean])
    paths: Any = np.stack(np.broadcast_arrays(across[:, None], up[:, :-1])).T
    ax.add_collection(LineCollection(paths, colors=colours, linewidths=0.7), autolim=False)
    ax.plot(across, up[:, -1], color="white", lw=3.6, solid_capstyle="butt")
    marker = "o" if grid.n_levels else ""
    ax.plot(across, up[:, -1], color=style.INK, lw=2, marker=marker, ms=4, solid_capstyle="butt")


def _colours_by(values: "pd.Index[Any]", chosen: Any, axes: list[Axes]) -> Any:
    """Colour the chosen curves by another predictor, and add the key."""
    distinct = values.unique().sort_values()
    if is_discrete(distinct):
        levels = LevelAxis(distinct)
        places = levels.place(values).astype(int)
        named = np.arange(len(distinct))
        if len(distinct) > (_MOST_ORDERED_LEVELS if levels.has_order else _MOST_LEVELS):
            named = np.sort(by_size(np.bincount(places))[: _MOST_LEVELS - 1])
        colours = to_rgba_array([style.RULE] * len(distinct))
        colours[named] = to_rgba_array(style.colours(len(named), not levels.is_text))
        labels = np.array(levels.labels)[named].tolist()
        labels += [counted(len(distinct) - len(named), "other")] * (len(named) < len(distinct))
        tints = [*colours[named], style.RULE][: len(labels)]
        style.key(axes[min(len(axes), 3) - 1], labels, tints, levels.name)
        return colours[places[chosen]]
    line = replace(NumberAxis.over(values, _bulk(values)), apart=())
    numbers = line.numbers(values[chosen]).clip(line.low, line.high)
    scale = ScalarMappable(line.norm(), style.SEQUENTIAL.with_extremes(bad=style.RULE))
    axis = style.colour_bar(scale, axes, "").ax.yaxis
    line.apply(axis)
    if np.isnan(numbers).any():
        style.name_axis(axis, axis.get_label_text(), "grey: missing")
    style.as_written(axis)
    return scale.to_rgba(numbers)


def _bulk(values: "pd.Index[Any]") -> "pd.Index[Any] | None":
    """Return the 10%, 50% and 90% quantiles, if there are any values."""
    ordered = values.dropna().sort_values()
    return ordered[(np.array([0.1, 0.5, 0.9]) * len(ordered)).astype(int)] if len(ordered) else None
