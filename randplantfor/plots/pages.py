"""A model's components: one alone, or all on a page."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .. import checks
from ..design import Rows
from ..inference.stability import Stability
from ..interpretation import importance
from ..interpretation.effects import component_index, panels_of
from ..interpretation.inputs import optional_rows, positions, shown_classes
from ..interpretation.scales import Scale
from ..interpretation.words import number_text, percent_text
from ..messages import counted
from ..records.model import Model, Unknown
from ..records.pruned import PrunedModel
from . import style
from .charts import Chart, draw_alone, draw_within, key
from .components import ComponentCharts

#: The inches of a page's width, and of a chart of one plain panel.
PAGE_WIDTH, CHART_WIDTH, CHART_HEIGHT = 12.6, 3.9, 2.9
# By default a page ends at the first of these limits.
_MOST_CHARTS, _MOST_PANELS = 24, 80


def one_component(
    model: Model,
    name: str | list[str],
    ax: Axes | None = None,
    data: Any = None,
    unknown: Unknown = "error",
    class_: Any = None,
    bands: Stability | None = None,
) -> Figure:
    """Draw a component as curves, bars or heat maps."""
    columns, rows = positions(model, "name", name), optional_rows(model, data, unknown)
    shown = shown_classes(Scale(model).classes, class_)
    component_index(model, columns)
    chart = ComponentCharts(model, rows, shown, bands).chart(
        columns, 400 if len(columns) < 3 else 160
    )
    notes = []
    if isinstance(model, PrunedModel):
        share = model.components.set_index("component")["model_share"][chart.title]
        notes.append(f"{percent_text(share)} of the model's variance.")
    if len(columns) > 2 and panels_of(model, columns) is not None:
        notes.append("The model predicts with exactly these panels.")
    note = " ".join([*notes, _reading_aid([chart], rows, bands)])
    return draw_alone(replace(chart, note=note, label=f"effect on {_unit(model, class_)}"), ax)


def overview(
    model: Model,
    data: Any = None,
    unknown: Unknown = "error",
    class_: Any = None,
    bands: Stability | None = None,
    top: float | None = None,
    common_scale: bool = True,
) -> Figure:
    """Draw the components on one page, the largest first."""
    rows, scale = optional_rows(model, data, unknown), Scale(model)
    shown, common_scale = (
        shown_classes(scale.classes, class_),
        checks.flag("common_scale", common_scale),
    )
    model.decomposition(model.threads(None))
    table = importance(model)
    most = style.how_many(_MOST_CHARTS if top is None else top, len(table))
    components, charts = ComponentCharts(model, rows, shown, bands), []
    for name, share in zip(table["component"].iloc[:most], table["share"], strict=False):
        chart = components.chart(model.design.component_columns(name), 160)
        charts.append(replace(chart, note=percent_text(share)))
        if top is None and sum(len(drawn.panels) for drawn in charts) >= _MOST_PANELS:
            break
    count = len(charts)
    values = [number_text(value, 4) for value in scale(model.decomposition()[0])[shown]]
    if len(values) > 1:
        values = [f"{text} for {label}" for text, label in zip(values, scale.classes, strict=True)]
    note = f"The intercept is {', '.join(values)}."
    if charts:
        note += " Percentages are shares of the model's variance"
        is_off = abs(table["share"].sum() - 1) > 0.05
        note += "; those of correlated components do not add up to 100%. " if is_off else ". "
        note += _reading_aid(charts, rows, bands)
    if count < len(table):
        rest = table["share"].iloc[count:]
        note += (
            f" Not drawn: {counted(len(rest), 'smaller component')}, with "
            f"{percent_text(rest.sum())} in all (see top=)."
        )
    ends = np.ravel([chart.extent for chart in charts if len(chart.grids) == 1])
    extent = (ends.min(), ends.max()) if len(ends) and common_scale else None
    title = f"{_unit(model, class_)} = intercept + {counted(len(table), 'component')}"
    figure, areas = new_page(
        [chart.size(CHART_WIDTH, CHART_HEIGHT) for chart in charts], title, note
    )
    for chart, area in zip(charts, areas, strict=True):
        draw_within(area, replace(chart, classes=[]), extent if len(chart.grids) == 1 else None)
    if len(ends) and len(shown) > 1:
        across = int(
            figure.get_figwidth() / (0.5 + min(1.4, max(map(style.text_width, scale.classes))))
        )
        key(
            figure,
            scale.classes,
            style.colours(len(shown)),
            "",
            loc="outside lower center",
            ncols=across,
        )
    style.as_written(figure)
    return figure


def new_page(
    sizes: Sequence[tuple[float, float]], title: str, note: str
) -> tuple[Figure, list[Any]]:
    """Open a page with an area for each size. An area goes into the first row with room."""
    slots = [min(3, int(np.ceil(width / (PAGE_WIDTH / 3) - 0.1))) for width, _ in sizes]
    across = 2 if slots == [1] * 4 else int(np.clip(sum(slots), 2, 3))
    rows: list[list[int]] = []
    for place, needed in enumerate(slots):
        with_room = [row for row in rows if sum(slots[i] for i in row) + needed <= across]
        if with_room:
            with_room[0].append(place)
        else:
            rows.append([place])
    width = PAGE_WIDTH / 3 * across
    heights = [style.heading_height(note, width), *(max(sizes[i][1] for i in row) for row in rows)]
    figure = style.new_figure(width, sum(heights))
    grid: dict[str, Any] = {"height_ratios": heights, "hspace": 0.12 * len(heights) / sum(heights)}
    strips = figure.subfigures(len(heights), 1, squeeze=False, **grid)[:, 0]
    style.heading(strips[0], title, note, 13)
    areas: dict[int, Any] = {}
    for row, strip in zip(rows, strips[1:], strict=True):
        widths = [slots[place] for place in row]
        widths += [across - sum(widths)] * (sum(widths) < across)
        parts = strip.subfigures(1, len(widths), squeeze=False, width_ratios=widths)[0]
        areas.update(zip(row, parts, strict=False))
    return figure, [areas[place] for place in range(len(sizes))]


def _unit(model: Model, class_: Any) -> str:
    return Scale(model).unit + f" of {class_}" * (class_ is not None)


def _reading_aid(charts: Sequence[Chart], rows: Rows | None, bands: Stability | None) -> str:
    notes = []
    if any(chart.is_shaded for chart in charts):
        notes.append("Grey bars show where the data are.")
    if rows is not None and any(chart.is_map for chart in charts):
        notes.append("Heat maps are greyed out where there are no rows.")
    if bands is not None and any(chart.panels[0].band and not chart.is_map for chart in charts):
        notes.append(
            f"Bands span the middle {percent_text(bands.level)} of {bands.source}: a spread, not "
            "a confidence interval."
        )
    return " ".join(notes)
