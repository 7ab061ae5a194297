"""A model's components: one alone, or all on a page."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .. import checks
from ..arrays import Floats
from ..design import Training, Unknown
from ..interpretation.effects import component_index, panels_of, reference_of, score_at
from ..interpretation.importance import importance, sizes
from ..interpretation.inputs import positions, shown_classes, weighted_rows
from ..interpretation.merging import Merge, Merged, TermParts
from ..interpretation.scales import Scale
from ..interpretation.words import number_text, percent_text, row_text
from ..messages import counted
from ..records.fit import Fit
from ..records.pruned import PrunedRecord
from ..running import Run
from . import style
from .bands import check_bands
from .chart_drawing import draw_alone, draw_within
from .charts import PAGE_WIDTH, Chart
from .components import ComponentCharts
from .limits import FLAT, shared_limits
from .look import Look
from .notes import reading_aid, shares_caveat
from .page_layout import new_page
from .text import text_width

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
    common_scale: bool | None = None,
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
    if name is not None:
        if top is not None:
            raise TypeError("top is for the page of all components. Leave it out, or the name.")
        return draw_alone(_single(source, terms, parts, unit), ax)
    if ax is not None:
        raise TypeError("A page has several panels, and ax is one. Name a component.")
    shares = _shares(model, terms, merged, rows)
    if common_scale is not None:
        checks.flag("common_scale", common_scale)
    return _page(source, terms, shares, unit, top, common_scale)


def _single(
    source: ComponentCharts, terms: dict[TermParts, list[int]], parts: TermParts, unit: str
) -> Chart:
    """Return one term's chart, with the notes that a page would have in its heading."""
    model, term = source.model, tuple(sorted(parts, key=source.merged.key))
    columns = [k for part in parts for k in source.merged.columns[part]]
    if term not in terms:
        # This raises the error that names the missing component.
        component_index(model, columns)
    chart, *others = source.charts(parts, terms[term], 400 if len(columns) < 3 else 160)
    if others:
        raise ValueError(f"No one picture holds {':'.join(term)!r}. Draw its components singly.")
    notes = []
    if isinstance(model, PrunedRecord) and len(terms[term]) == 1:
        share = _single_shares(model)[terms[term][0]]
        reason = ", as other components partly cancel it" * bool(share > 1)
        notes.append(f"{percent_text(share)} of the model's variance{reason}.")
        if panels_of(model, columns) is not None:
            notes.append("The model predicts with exactly these panels.")
    if source.reference is not None:
        notes.append(f"Against {row_text(model.design, source.reference, columns)}.")
    note = " ".join([*notes, *reading_aid([chart], source.bands)])
    return replace(chart, note=note, label=chart.label if chart.are_ratios else f"effect on {unit}")


def _parts_of(model: Fit, name: str | list[str], merged: Merged) -> TermParts:
    """Return the predictors, merged or not, that a ``name`` argument lists."""
    if list(merged.columns) == list(model.design.names):
        return tuple(model.design.names[k] for k in positions(model, "name", name))
    parts = name.split(":") if isinstance(name, str) and name not in merged.columns else name
    return checks.distinct(
        "name", parts, lambda what, part: checks.choice(what, part, merged.columns)
    )


def _single_shares(model: Fit) -> Floats:
    """Return the components' shares over the training rows, in the model's order."""
    if isinstance(model, PrunedRecord):
        shares = model.components.set_index("component")["model_share"]
    else:
        shares = importance(model).set_index("component")["share"]
    names = map(model.design.component_name, model.decomposition()[1].columns)
    return shares[list(names)].to_numpy()


def _shares(
    model: Fit, terms: dict[TermParts, list[int]], merged: Merged, rows: Training | None
) -> pd.DataFrame:
    """Rank the terms. Without rows, the share of a sum of components is only roughly known."""
    is_sum = np.array([len(members) > 1 for members in terms.values()], bool)
    if is_sum.any() and rows is not None:
        measured = sizes(model, rows, "component", Run(model.threads(None)), merged)
        shares = measured["share"].to_numpy()
    else:
        single = _single_shares(model)
        shares = np.array([single[members].sum() for members in terms.values()])
    table = pd.DataFrame(
        {"term": list(terms), "share": shares, "is_rough": is_sum & (rows is None)}
    )
    return table.sort_values("share", ascending=False, kind="stable")


def _page(
    source: ComponentCharts,
    terms: dict[TermParts, list[int]],
    shares: pd.DataFrame,
    unit: str,
    top: float | None,
    common_scale: bool | None,
) -> Figure:
    """Draw the terms in the order of `shares`, under the model's equation."""
    most = style.how_many(_MOST_CHARTS if top is None else top, len(shares))
    charts: list[Chart] = []
    count = 0
    for term, share, is_rough in shares.head(most).itertuples(index=False):
        made, count = list(source.charts(term, terms[term], 160)), count + 1
        note = counted(len(terms[term]), "component") if is_rough else percent_text(share)
        charts += [replace(chart, note=note * (len(made) == 1)) for chart in made]
        if top is None and sum(len(chart.panels) for chart in charts) >= _MOST_PANELS:
            break
    if common_scale is not False:
        mains = {i: chart.extent for i, chart in enumerate(charts) if len(chart.grids) == 1}
        for i, (limits, words) in shared_limits(mains, 0 if common_scale else FLAT).items():
            charts[i] = replace(charts[i], limits=limits, label=charts[i].label + words)
    title, note = _heading(source, unit, len(shares))
    notes = [note]
    if charts:
        notes.append("Percentages are shares of the model's variance.")
        notes += shares_caveat(shares["share"])
        notes += reading_aid(charts, source.bands)
    if len(rest := shares["share"].iloc[count:]):
        smaller = counted(len(rest), "smaller component")
        notes.append(f"Not drawn: {smaller}, with {percent_text(rest.sum())} in all (see top=).")
    has_series = len(source.shown) > 1 and any(len(chart.grids) == 1 for chart in charts)
    classes, across, foot = Scale(source.model).classes, 0, 0.0
    if has_series:
        each = 0.5 + min(1.4, max(map(text_width, classes)))
        across = max(1, int((source.look.width or 2 / 3 * PAGE_WIDTH) / each))
        foot = 0.15 + 0.17 * math.ceil(len(classes) / across)
    figure, areas = new_page(charts, title, " ".join(notes), source.look, foot)
    for chart, area in zip(charts, areas, strict=True):
        draw_within(area, replace(chart, classes=[]))
    if has_series:
        colours = source.look.series(len(classes))
        style.key(figure, classes, colours, "", loc="lower center", ncols=across)
    style.as_written(figure)
    return figure


def _heading(source: ComponentCharts, unit: str, count: int) -> tuple[str, str]:
    """Return a page's title, which is the model's equation, and the value of its first term."""
    model, scale, origin = source.model, Scale(source.model), source.reference
    has_offset = model.design.offset is not None
    start = scale(model.decomposition()[0]) if origin is None else score_at(model, origin)
    values, where = start[source.shown], "with every predictor at its ringed reference"
    if origin is not None and scale.ratio:
        whole = unit.removeprefix("log of ").removeprefix("log-")
        title = f"{whole} = {'exp(offset) × ' * has_offset}base × {counted(count, scale.ratio)}"
        return title, f"The base is {number_text(np.exp(values[0]), 4)}, {where}."
    texts = [number_text(value, 4) for value in values]
    if len(texts) > 1:
        texts = [f"{text} for {label}" for text, label in zip(texts, scale.classes, strict=True)]
    title = f"{unit} = {'offset + ' * has_offset}intercept + {counted(count, 'component')}"
    return title, f"The intercept is {', '.join(texts)}{f', {where}' * (origin is not None)}."
