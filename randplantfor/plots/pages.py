"""A model's components: one alone, or all on a page."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .. import checks
from ..design import Rows, Unknown
from ..interpretation import importance
from ..interpretation.effects import component_index, panels_of, reference_of
from ..interpretation.inputs import by_size, positions, shown_classes, weighted_rows
from ..interpretation.merging import Merge, Merged, Parts
from ..interpretation.scales import Scale
from ..interpretation.words import number_text, percent_text, said
from ..messages import counted
from ..records.fit import Fit
from ..records.pruned import PrunedRecord
from . import style
from .bands import bands_in_words, check_bands
from .charts import PAGE_WIDTH, Chart, draw_alone, draw_within, key
from .components import ComponentCharts
from .look import Look
from .text import text_width

#: The inches of a chart of one plain panel.
CHART_WIDTH, CHART_HEIGHT = 3.9, 2.9
# By default a page ends at the first of these limits.
_MOST_CHARTS, _MOST_PANELS = 24, 80


def effects(
    model: Fit,
    name: str | list[str] | None = None,
    *,
    ax: Axes | None = None,
    data: Any = None,
    weights: Any = None,
    unknown: Unknown = "error",
    class_: Any = None,
    bands: Any = None,
    merge: Merge = None,
    reference: Any = None,
    ratios: bool = False,
    size: Any = None,
    colours: Any = None,
    top: float | None = None,
    common_scale: bool = True,
) -> Figure:
    """Draw one component as curves, bars or heat maps, or the largest ones on a page."""
    has_rows = data is not None or weights is not None or model.held_training is not None
    rows = weighted_rows(model, data, unknown, weights) if has_rows else None
    merged, shown = Merged(model.design, merge), shown_classes(Scale(model).classes, class_)
    terms = merged.terms(model.decomposition(model.threads(None))[1].columns)
    parts = () if name is None else _parts_of(model, name, merged)
    columns = [k for part in parts for k in merged.columns[part]]
    origin = reference_of(model, columns, reference, ratios)
    check_bands(bands, origin)
    source = ComponentCharts(model, rows, shown, merged, bands, origin, Look.of(size, colours))
    unit = Scale(model).unit + f" of {class_}" * (class_ is not None)
    if name is None:
        if ax is not None:
            raise TypeError("A page has several panels, and ax is one. Name a component.")
        shares = _shares(model, terms, merge, data, weights, unknown)
        return _page(source, terms, shares, unit, top, checks.flag("common_scale", common_scale))
    if top is not None:
        raise TypeError("top is for the page of all components. Leave it out, or the name.")
    term = tuple(sorted(parts, key=merged.key))
    if term not in terms:
        component_index(model, columns)
    chart, *others = source.charts(parts, terms[term], 400 if len(columns) < 3 else 160)
    if others:
        raise ValueError(f"No one picture holds {':'.join(term)!r}. Draw its components singly.")
    notes = []
    if isinstance(model, PrunedRecord) and not merge:
        share = model.components.set_index("component")["model_share"][chart.title]
        notes.append(
            f"{percent_text(share)} of the model's variance{_OFFSETTING * bool(share > 1)}."
        )
    if len(terms[term]) == 1 and len(columns) > 2 and panels_of(model, columns) is not None:
        notes.append("The model predicts with exactly these panels.")
    if origin is not None:
        notes.append(
            f"Against {', '.join(said(model.design.predictors[k], origin[k]) for k in columns)}."
        )
    note = " ".join([*notes, *_reading_aid([chart], bands)])
    label = chart.label if chart.are_ratios else f"effect on {unit}"
    return draw_alone(replace(chart, note=note, label=label), ax)


_OFFSETTING = ", as other components partly cancel it"


def _parts_of(model: Fit, name: str | list[str], merged: Merged) -> Parts:
    """Return the predictors, merged or not, that a ``name`` argument lists."""
    if list(merged.columns) == list(model.design.names):
        return tuple(model.design.names[k] for k in positions(model, "name", name))
    parts = name.split(":") if isinstance(name, str) and name not in merged.columns else name
    return checks.distinct(
        "name", parts, lambda what, part: checks.choice(what, part, merged.columns)
    )


def _shares(
    model: Fit,
    terms: dict[Parts, list[int]],
    merge: Merge,
    data: Any,
    weights: Any,
    unknown: Unknown,
) -> pd.DataFrame:
    """Rank the terms. Without rows, the share of a sum of components is only roughly known."""
    names, is_sum = [":".join(term) for term in terms], [len(m) > 1 for m in terms.values()]
    if any(is_sum) and (data is not None or model.held_training is not None):
        table = importance(model, data, merge=merge, weights=weights, unknown=unknown)
        shares, is_sum = (
            table.set_index("component")["share"][names].to_numpy(),
            [False] * len(names),
        )
    else:
        if isinstance(model, PrunedRecord):
            single = model.components.set_index("component")["model_share"]
        else:
            single = importance(model).set_index("component")["share"]
        each = single[
            list(map(model.design.component_name, model.decomposition()[1].columns))
        ].to_numpy()
        shares = np.array([each[members].sum() for members in terms.values()])
    table = pd.DataFrame({"term": list(terms), "share": shares, "is_rough": is_sum})
    return table.iloc[by_size(shares)]


def _page(
    source: ComponentCharts,
    terms: dict[Parts, list[int]],
    shares: pd.DataFrame,
    unit: str,
    top: float | None,
    common_scale: bool,
) -> Figure:
    most = style.how_many(_MOST_CHARTS if top is None else top, len(shares))
    charts: list[Chart] = []
    count = 0
    for term, share, is_rough in shares.head(most).itertuples(index=False):
        made, count = list(source.charts(term, terms[term], 160)), count + 1
        note = counted(len(terms[term]), "component") if is_rough else percent_text(share)
        charts += [replace(chart, note=note * (len(made) == 1)) for chart in made]
        if top is None and sum(len(chart.panels) for chart in charts) >= _MOST_PANELS:
            break
    title, note = _heading(source, unit, len(shares))
    notes = [note]
    if charts:
        is_off = abs(shares["share"].sum() - 1) > 0.05 or shares["share"].max() > 1
        caveat = "; those of correlated components do not add up to 100%" * bool(is_off)
        notes += [f"Percentages are shares of the model's variance{caveat}."]
        notes += _reading_aid(charts, source.bands)
    if len(rest := shares["share"].iloc[count:]):
        smaller = counted(len(rest), "smaller component")
        notes.append(f"Not drawn: {smaller}, with {percent_text(rest.sum())} in all (see top=).")
    ends = np.ravel([chart.extent for chart in charts if len(chart.grids) == 1])
    extent = (ends.min(), ends.max()) if len(ends) and common_scale else None
    sizes = [chart.size(CHART_WIDTH, CHART_HEIGHT) for chart in charts]
    figure, areas = new_page(sizes, title, " ".join(notes), source.look)
    for chart, area in zip(charts, areas, strict=True):
        draw_within(area, replace(chart, classes=[]), extent if len(chart.grids) == 1 else None)
    if len(ends) and len(source.shown) > 1:
        classes = Scale(source.model).classes
        across = int(figure.get_figwidth() / (0.5 + min(1.4, max(map(text_width, classes)))))
        colours = source.look.series(len(classes))
        key(figure, classes, colours, "", loc="outside lower center", ncols=across)
    style.as_written(figure)
    return figure


def _heading(source: ComponentCharts, unit: str, count: int) -> tuple[str, str]:
    """Return a page's title, which is the model's equation, and the value of its first term."""
    model, scale, origin = source.model, Scale(source.model), source.reference
    has_offset = model.design.offset is not None
    start = model.decomposition()[0]
    if origin is not None:
        start = model.score_rows(Rows(np.asfortranarray(origin[None]), None, pd.RangeIndex(1)))[0]
    values, where = scale(start)[source.shown], "with every predictor at its reference, the ring"
    if origin is not None and scale.ratio:
        whole = unit.removeprefix("log of ").removeprefix("log-")
        title = f"{whole} = {'exp(offset) × ' * has_offset}base × {counted(count, scale.ratio)}"
        return title, f"The base is {number_text(np.exp(values[0]), 4)}, {where}."
    texts = [number_text(value, 4) for value in values]
    if len(texts) > 1:
        texts = [f"{text} for {label}" for text, label in zip(texts, scale.classes, strict=True)]
    title = f"{unit} = {'offset + ' * has_offset}intercept + {counted(count, 'component')}"
    return title, f"The intercept is {', '.join(texts)}{f', {where}' * (origin is not None)}."


def new_page(
    sizes: Sequence[tuple[float, float]], title: str, note: str, look: Look
) -> tuple[Figure, list[Any]]:
    """Open a page with an area for each size. An area goes into the first row with room."""
    most = max(1, int((look.width or PAGE_WIDTH) / (CHART_WIDTH - 0.5)))
    slot = max((look.width or PAGE_WIDTH) / most, CHART_WIDTH)
    slots = [min(most, int(np.ceil(width / slot - 0.1))) for width, _ in sizes]
    across = min(most, 2 if slots == [1] * 4 else max(sum(slots), 2))
    rows: list[list[int]] = []
    for place, needed in enumerate(slots):
        with_room = [row for row in rows if sum(slots[i] for i in row) + needed <= across]
        if with_room:
            with_room[0].append(place)
        else:
            rows.append([place])
    width = look.width or slot * across
    strip = style.heading_height(note, width)
    heights = np.array([max(sizes[i][1] for i in row) for row in rows])
    if look.height is not None and rows:
        heights *= (look.height - strip) / heights.sum()
        if heights.min() < 1.5:
            raise ValueError(
                f"{counted(len(sizes), 'component')} do not fit in {look.height:g} inches. "
                "Draw fewer with top=, or give only the width as size."
            )
    total = strip + heights.sum()
    figure = style.new_figure(width, total)
    grid: dict[str, Any] = {
        "height_ratios": [strip, *heights],
        "hspace": 0.12 * (len(rows) + 1) / total,
    }
    strips = figure.subfigures(len(rows) + 1, 1, squeeze=False, **grid)[:, 0]
    style.heading(strips[0], title, note, 13)
    areas: dict[int, Any] = {}
    for row, area in zip(rows, strips[1:], strict=True):
        widths = [slots[place] for place in row]
        widths += [across - sum(widths)] * (sum(widths) < across)
        parts = area.subfigures(1, len(widths), squeeze=False, width_ratios=widths)[0]
        areas.update(zip(row, parts, strict=False))
    return figure, [areas[place] for place in range(len(sizes))]


def _reading_aid(charts: Sequence[Chart], bands: Any) -> list[str]:
    notes = ["Grey bars show where the data are."] * any(chart.is_shaded for chart in charts)
    panels = [(chart, panel) for chart in charts for panel in chart.panels]
    if any(panel.support is not None and panel.support.min() < 0.5 for _, panel in panels):
        notes.append("What has few or no rows is faded, and may run off the scale.")
    if omitted := sum(chart.n_omitted for chart in charts):
        notes.append(f"Left out: {counted(omitted, 'panel')} of only a handful of rows.")
    if banded := [chart.is_map for chart, panel in panels if panel.band is not None]:
        notes.append(bands_in_words(bands, not all(banded), any(banded)))
    return notes
