"""A family's leaves as translucent boxes, or after `purify` its components."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from .. import checks
from ..arrays import Floats
from ..interpretation.effects import component_at
from ..interpretation.grids import crossed
from ..interpretation.words import number_text
from ..messages import counted
from ..records.box_sums import BoxSums, locate
from ..records.fit import Fit
from . import marks, style
from .axis_grids import AxisGrid, grid_of_predictor
from .chart_drawing import frame
from .charts import MANY_LEVELS, Chart
from .families import FamilyView
from .level_axis import LevelAxis
from .limits import FLAT, Limits, scale_ends, shared_limits
from .look import Look
from .marks import Panel
from .page_layout import new_page
from .text import term_text

_MOST_CELLS = 200


@dataclass(frozen=True, eq=False)
class _Tree:
    """A tree or a component, ready to draw.

    A tree has `spans` of shape (boxes, grids, 2), and a value for each box. A component has none,
    and a value for each cell of its grids.
    """

    name: str
    grids: list[AxisGrid]
    values: Floats
    spans: Floats | None = None


def boxes(
    model: Fit,
    ax: Axes | None = None,
    family: int = 1,
    max_interaction: int | None = None,
    trees: Iterable[str] | None = None,
    class_: Any = None,
    factor_levels: bool = True,
    top: float = 24,
) -> Figure:
    """Draw a panel for each tree of one or two predictors."""
    view = FamilyView.of(model, family, max_interaction, trees, class_)
    forest, levels = view.family, checks.flag("factor_levels", factor_levels)
    if view.max_interaction > 2:
        raise ValueError(
            "Boxes show trees of one or two predictors. Draw a larger one with plot(model, name)."
        )
    if forest.purified_order:
        (constant, sums), what = forest.decomposition(), "component"
        view = replace(view, max_interaction=min(view.max_interaction, forest.purified_order))
        note = f"The intercept is {number_text(view.value(constant), 4)}."
    else:
        sums, what = forest.leaves.trees, "tree"
        constant = sums.weights[sums.boxes(0)].sum(axis=0)
        note = f"The root's value is {number_text(view.value(constant), 4)}. Overlaps add up."
    chosen = [index for index, columns in enumerate(sums.columns) if view.shows(columns)]
    drawn = [_tree(view, sums, i, levels) for i in chosen[: style.how_many(top, len(chosen))]]
    if hidden := sum(map(bool, sums.columns)) - len(drawn):
        note += f" Not drawn: {counted(hidden, f'other {what}')}."
    title = f"The {'components' if forest.purified_order else 'leaves'} of {view.title}"
    extents = {i: scale_ends(tree.values) for i, tree in enumerate(drawn) if len(tree.grids) == 1}
    # Until the family is purified, one tree holds the intercept and would flatten the others.
    limits = shared_limits(extents, 0 if forest.purified_order else FLAT)
    reach = max((np.abs(t.values).max() for t in drawn if len(t.grids) == 2), default=0) or 1
    scale = ScalarMappable(Normalize(-reach, reach), style.DIVERGING)

    if ax is not None:
        axes = [style.only_panel(ax, len(drawn))]
    else:
        plain = [Chart("", "", "", tree.grids, [Panel("", tree.values)]) for tree in drawn]
        figure, areas = new_page(plain, title, note, Look())
        axes = [style.tidy(area.add_subplot()) for area in areas]
    for place, (tree, panel) in enumerate(zip(drawn, axes, strict=False)):
        if place in limits:
            _draw_bars(panel, tree, *limits[place])
        else:
            _draw_rectangles(panel, tree, scale)
        panel.set_title(term_text(tree.name, 34), loc="left", fontsize=10, fontweight="bold")
    return style.finished(axes) if axes else figure


def _tree(view: FamilyView, sums: BoxSums, index: int, levels: bool) -> _Tree:
    family, columns = view.family, sums.columns[index]
    name, grids = family.design.component_name(columns), {}
    most = _MOST_CELLS if family.purified_order and len(columns) == 2 else None
    for k, cuts in zip(columns, sums.own_cuts(index), strict=True):
        # In the order of their codes, the levels of a leaf lie side by side.
        grid = grid_of_predictor(family, k, cuts, most)
        grid = grid.sorted_by(grid.source, always=True)
        if family.design.predictors[k].levels and not levels:
            grid = replace(grid, axis=LevelAxis(pd.Index(grid.source, name=grid.axis.name)))
        grids[k] = grid
    order = [family.design.position(part) for part in name.split(":")]
    if grids[order[-1]].n_levels > max(grids[order[0]].n_levels, 2 * MANY_LEVELS):
        order.reverse()
    along = [grids[k] for k in order]
    if family.purified_order:
        values = component_at(family, order, crossed([grid.source for grid in along]), 1)
        return _Tree(name, along, values[:, view.score].reshape([len(grid) for grid in along]))

    assert sums.upper is not None
    cells = {k: locate((sums.cuts[k],), grids[k].source[:, None])[0] for k in order}
    leaves, spans, weights = sums.boxes(index), [], []
    for lower, upper, weight in zip(
        sums.lower[leaves], sums.upper[leaves], sums.weights[leaves], strict=True
    ):
        inside = {k: (cells[k] >= lower[a]) & (cells[k] < upper[a]) for a, k in enumerate(columns)}
        pieces = list(product(*(_runs(grids[k], inside[k]) for k in order)))
        spans += pieces
        weights += [weight] * len(pieces)
    return _Tree(name, along, view.value(np.array(weights)), np.array(spans))


def _runs(grid: AxisGrid, inside: Any) -> list[Any]:
    """Return the stretches of an axis that the marked values cover."""
    spans = grid.spans[inside]
    breaks = np.flatnonzero(spans[1:, 0] != spans[:-1, 1]) + 1
    return [(run[0, 0], run[-1, 1]) for run in np.split(spans, breaks) if len(run)]


def _draw_bars(ax: Axes, tree: _Tree, limits: Limits, scale_name: str) -> None:
    frame(ax, tree.grids[0], limits, f"value{scale_name}")
    marks.draw_zero(ax.yaxis)
    spans = tree.grids[0].spans if tree.spans is None else tree.spans[:, 0]
    corners = marks.rectangles(spans[:, 0], spans[:, 1], 0 * tree.values, tree.values)
    tints = np.where(tree.values > 0, style.RED, style.BLUE).tolist()
    alpha, edge = (0.75, 0.0) if tree.spans is None else (0.35, 0.7)
    bars = PolyCollection(corners, color=tints, alpha=alpha, linewidths=edge, antialiased=False)
    ax.add_collection(bars, autolim=False)


def _draw_rectangles(ax: Axes, tree: _Tree, scale: ScalarMappable) -> None:
    style.colour_bar(scale, [ax], "value")
    across, up = tree.grids
    across.axis.apply(ax.xaxis)
    up.axis.apply(ax.yaxis)
    if tree.spans is None:
        marks.draw_map(ax, tree.grids, Panel("", tree.values), scale)
        return
    # Large values go on top, where they can be seen.
    order = np.abs(tree.values).argsort()
    corners = marks.rectangles(*tree.spans[order].reshape(-1, 4).T)
    tints = scale.to_rgba(tree.values[order], alpha=0.65)
    edge = 0.5 if len(order) < 200 else 0.15
    ax.add_collection(PolyCollection(corners, fc=tints, ec=style.MUTED, lw=edge), autolim=False)
