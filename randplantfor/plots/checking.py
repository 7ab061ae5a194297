"""The tables of a diagnosis."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..interpretation.diagnosis import SIGNIFICANT, Diagnosis
from ..interpretation.drift import LARGE_DRIFT, has_drifted
from ..interpretation.inputs import shown_classes
from ..interpretation.words import number_text, percent_text
from ..messages import counted
from . import style
from .level_axis import LevelAxis
from .look import Look
from .notes import left_out
from .rankings import draw_ranked, in_percent, ranked_panels
from .results import require, require_names
from .text import term_text, text_width

# The mean of fewer rows says little, and would give away their outcomes.
_FEWEST_ROWS = 5
_LINES = "Lines span two standard errors on either side."


def overview(result: Diagnosis, class_: Any = None) -> Figure:
    """Draw the calibration, the lift, the residuals and the drift on one page."""
    shown_classes(result.calibration.attrs["classes"], class_)
    figure = style.new_figure(11, 8.6)
    # Notes are wrapped to the panels' present width, so the bars' labels are taken off it now.
    names = result.residuals["term"].head(10), result.drift["predictor"].head(10)
    labels = sum(max([0.7, *(text_width(term_text(name, 46)) for name in part)]) for part in names)
    margins = {"left": labels / 11, "right": 0.97}
    axes = figure.subplots(2, 2, height_ratios=[5, 4], gridspec_kw=margins).ravel().tolist()
    calibration(result.calibration, axes[0], class_)
    lift(result.lift, axes[1], class_)
    residuals(result.residuals, axes[2], 10)
    drift(result.drift, axes[3], 10)
    return style.titled(axes, f"Diagnosis on {result.source}", " ".join(result.findings))


def calibration(table: pd.DataFrame, ax: Axes | None = None, class_: Any = None) -> Figure:
    """Draw the mean outcome against the mean prediction, for bins of the prediction."""
    require(table, "expected", "actual", "se", "rows")
    series = list(_series(table, class_))
    [ax] = style.panels(ax, 1, 5.6 + 1.2 * (len(series) > 1), 5.0)
    for _, bins, colour in series:
        ax.errorbar(
            bins["expected"], bins["actual"], 2 * bins["se"], fmt="o", color=colour, ms=4, lw=1
        )
    middle = table["expected"].median()
    ax.axline((middle, middle), slope=1, color=style.RULE, lw=1, zorder=1)
    style.measure(ax.xaxis, f"expected {table.attrs['outcome']}")
    style.measure(ax.yaxis, "actual")
    _name_classes(ax, series)
    return style.titled([ax], "Calibration", f"Bins of the prediction. {_LINES}")


def lift(table: pd.DataFrame, ax: Axes | None = None, class_: Any = None) -> Figure:
    """Draw how much of the outcome's total lies in the rows with the highest predictions."""
    require(table, "share", "captured", "lift", "rows")
    series = list(_series(table, class_, 0))
    [ax] = style.panels(ax, 1, 5.6 + 1.2 * (len(series) > 1), 5.0)
    for _, bins, colour in series:
        ax.plot([0, *bins["share"]], [0, *bins["captured"]], "o-", color=colour, ms=3, lw=1.6)
    ax.plot([0, 1], [0, 1], color=style.RULE, lw=1, zorder=1)
    in_percent(ax.xaxis, "rows, by weight or exposure, from the highest prediction")
    in_percent(ax.yaxis, "share of the outcome's total")
    _name_classes(ax, series)
    note = "The diagonal is a model that knows nothing."
    if len(series) == 1 and np.isfinite((first := series[0][1].iloc[0])["lift"]):
        times = number_text(first["lift"], 2)
        note = f"The top {percent_text(first['share'])} have {times} times their share. {note}"
    return style.titled([ax], "Lift", note)


def by_predictor(
    table: pd.DataFrame,
    ax: Axes | None = None,
    class_: Any = None,
    top: float = 12,
    size: Any = None,
) -> Figure:
    """Draw the actual and the expected mean along each predictor."""
    require(table, "predictor", "bin", "expected", "actual", "se", "rows")
    names = table["predictor"].unique()
    shown = names[: style.how_many(top, len(names))]
    shown_classes(table.attrs["classes"], class_)
    look, across = Look.of(size, None), min(len(shown), 3)
    width = (look.width or (6.4 if across == 1 else 4.2 * across)) / across
    height = look.height / math.ceil(len(shown) / 3) if look.height else 0.75 * width
    axes = style.panels(ax, len(shown), width, height)
    for place, (panel, name) in enumerate(zip(axes, shown, strict=True)):
        series = list(_series(table[table["predictor"] == name], class_))
        for _, bins, colour in series:
            places = np.arange(len(bins))
            tint = style.INK if len(series) == 1 else colour
            panel.errorbar(
                places, bins["actual"], 2 * bins["se"], fmt="o", color=tint, ms=3, lw=0.8
            )
            panel.hlines(bins["expected"], places - 0.4, places + 0.4, colour, lw=2.2, zorder=1)
        if len(labels := series[0][1]["bin"]):
            LevelAxis(pd.Index(labels, name=name)).apply(panel.xaxis)
        style.measure(panel.yaxis, table.attrs["outcome"] * (place % 3 == 0))
    _name_classes(axes[min(len(axes), 3) - 1], series)
    note = f"Dots are the actual means, and bars the expected ones. {_LINES}"
    if (table["rows"][table["predictor"].isin(shown)] < _FEWEST_ROWS).any():
        note += f" Bins of fewer than {_FEWEST_ROWS} rows are left out."
    return style.titled(axes, "Actual against expected", note + left_out(names, shown))


def residuals(table: pd.DataFrame, ax: Axes | None = None, top: float = 15) -> Figure:
    """Draw how much each term could still add to the score."""
    require_names(table, "term", "size", "p_value")
    shown = table.iloc[: style.how_many(top, len(table))]
    [ax] = ranked_panels(ax, shown["term"].tolist())
    is_real = shown["p_value"] < SIGNIFICANT
    tints = np.where(is_real, style.RED, style.RULE).tolist()
    texts = ["p < 0.001" if p < 0.001 else f"p = {p:.2g}" * (p < 0.5) for p in shown["p_value"]]
    draw_ranked(ax, shown["size"], tints, texts)
    style.measure(ax.xaxis, f"standard deviation, in {table.attrs['unit']}")
    verdict = "Red ones are" if is_real.any() else "None is"
    tried = counted(len(table), "term")
    note = f"The strongest evidence comes first. {verdict} beyond chance, given {tried} tried."
    return style.titled([ax], "Left in the residuals", note)


def drift(table: pd.DataFrame, ax: Axes | None = None, top: float = 15) -> Figure:
    """Draw each predictor's population stability index."""
    require_names(table, "predictor", "psi", "outside")
    shown = table.iloc[: style.how_many(top, len(table))]
    [ax] = ranked_panels(ax, shown["predictor"].tolist())
    tints = np.where(has_drifted(shown), style.RED, style.RULE)
    texts = [f"{percent_text(share)} outside" * (share >= 0.001) for share in shown["outside"]]
    draw_ranked(ax, shown["psi"].fillna(0), tints.tolist(), texts)
    ax.axvline(LARGE_DRIFT, color=style.MUTED, lw=0.9, linestyle=(0, (4, 3)))
    ax.set_xlim(0, max(1.15 * ax.get_xlim()[1] * bool(shown["psi"].any()), 1.5 * LARGE_DRIFT))
    style.measure(ax.xaxis, "population stability index")
    note = "Dashed: the usual limit. Outside means beyond the training range, or unseen."
    return style.titled([ax], "Drift from the training rows", note + left_out(table, shown))


def _series(
    table: pd.DataFrame, class_: Any, fewest: int = _FEWEST_ROWS
) -> Iterator[tuple[str, pd.DataFrame, Any]]:
    """Yield each chosen class with its bins and its colour."""
    classes = table.attrs["classes"]
    shown, table = shown_classes(classes, class_), table[table["rows"] >= fewest]
    for place, colour in zip(shown, style.colours(len(shown)), strict=True):
        name = classes[place] if classes else ""
        yield name, table[table["class"] == name] if classes else table, colour


def _name_classes(ax: Axes, series: list[tuple[str, pd.DataFrame, Any]]) -> None:
    if len(series) > 1:
        style.key(ax, [name for name, *_ in series], [colour for *_, colour in series], "")
