"""Horizontal bars of the largest terms: importance, interaction strength and stability."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter

from .. import checks, interpretation
from ..design import Unknown
from ..inference.stability import Stability
from ..interpretation.inputs import by_size
from ..interpretation.merging import Merge
from ..interpretation.words import number_text, percent_text
from ..messages import counted
from ..records.fit import Fit
from . import marks, style
from .notes import left_out, shares_caveat
from .results import require_names
from .text import SMALL, shortened_apart, term_text, text_width

_ORDERS = {1: "main effect", 2: "pair"}


def model_importance(
    model: Fit,
    ax: Axes | None = None,
    data: Any = None,
    unknown: Unknown = "error",
    by: str = "component",
    top: float = 20,
    merge: Merge = None,
    weights: Any = None,
) -> Figure:
    """Measure and draw a model's importance."""
    table = interpretation.importance(
        model, data, by=by, merge=merge, weights=weights, unknown=unknown
    )
    return importance(table, ax, top)


def importance(table: pd.DataFrame, ax: Axes | None = None, top: float = 20) -> Figure:
    """Draw the shares of variance, coloured by order, with the rest pooled in one bar."""
    require_names(table, "share")
    count, by = style.how_many(top, len(table)), table.columns[0]
    shown, rest = table.iloc[:count], table["share"].iloc[count:]
    names = [_order_text(term) if by == "order" else term for term in shown[by]]
    orders = shown["order"].tolist() if "order" in table else [1] * count
    palette = style.colours(7)
    shares, tints = shown["share"].tolist(), [palette[(order - 1) % 7] for order in orders]
    if len(rest):
        names, shares = [*names, counted(len(rest), "other")], [*shares, rest.sum()]
        tints.append(style.RULE)
    [ax] = ranked_panels(ax, names)
    draw_ranked(ax, shares, tints, map(percent_text, shares))
    in_percent(ax.xaxis, f"share of the variance of the predicted {table.attrs['unit']}")
    if by == "component" and len(present := sorted(set(orders))) > 1:
        handles = [Patch(color=palette[(order - 1) % 7]) for order in present]
        style.legend(ax, handles, [_order_text(order) for order in present], **style.BESIDE)
    notes = ["The variance of each predictor's SHAP values."] if by == "predictor" else []
    notes += shares_caveat(table["share"]) if len(table) else ["The model has no components."]
    return style.titled([ax], f"Importance by {by}", " ".join(notes))


def interaction_strength(table: pd.DataFrame, ax: Axes | None = None, top: float = 15) -> Figure:
    """Draw the size of what is not additive, and write H² beside it."""
    require_names(table, "sd", "h2")
    shown = table.iloc[: style.how_many(top, len(table))]
    [ax] = ranked_panels(ax, shown.iloc[:, 0].tolist())
    draw_ranked(
        ax, shown["sd"], style.BLUE, (f"H² = {number_text(round(h2, 4), 2)}" for h2 in shown["h2"])
    )
    style.measure(ax.xaxis, f"standard deviation of the interaction, in {table.attrs['unit']}")
    note = "Friedman's H² is the part of the joint effect that is not additive. It is no test."
    note = note + left_out(table, shown) if len(table) else "No two predictors share a component."
    title = "Interaction strength" + " with all others" * (table.columns[0] == "predictor")
    return style.titled([ax], title, note)


def permutation_importance(table: pd.DataFrame, ax: Axes | None = None, top: float = 20) -> Figure:
    """Draw the mean rises of the loss, the marginal and the conditional side by side."""
    require_names(table, "predictor", "importance", "sd")
    shown, over = table.iloc[: style.how_many(top, len(table))], table.attrs["over"]
    [ax] = ranked_panels(ax, shown["predictor"].tolist())
    places = np.arange(len(shown))
    note = "Out of bag." if over == "family" else "On held-out rows."
    if "marginal" in table:
        bars = [
            ax.barh(places - 0.19, shown["marginal"], 0.38, color=style.RULE),
            ax.barh(places + 0.19, shown["importance"], 0.38, color=style.BLUE),
        ]
        style.legend(ax, bars, ["marginal", "conditional"], **style.BESIDE)
    else:
        ax.barh(places, shown["importance"], 0.68, color=style.BLUE)
        ax.errorbar(
            shown["importance"], places, xerr=shown["sd"], fmt="none", color=style.INK, lw=1
        )
        plural = "families" if over == "family" else "permutations"
        note += f" Lines span a standard deviation over the {plural} on either side."
    marks.draw_zero(ax.xaxis)
    style.measure(ax.xaxis, f"rise in {table.attrs['loss']} when shuffled")
    return style.titled([ax], "Permutation importance", note + left_out(table, shown))


def stability(result: Stability, by: str = "component", top: float = 20) -> Figure:
    """Draw how often each term is kept, and the spread of its share."""
    is_component = checks.choice("by", by, ("component", "predictor")) == "component"
    table = result.components if is_component else result.predictors
    # The model's own terms are chosen first, so that one which refits seldom keep still shows.
    first = by_size(table["in_model"])[: style.how_many(top, len(table))]
    shown = table.iloc[np.sort(first)]
    axes = left, right = ranked_panels(None, shown[by].tolist(), 2)
    tints = np.where(shown["in_model"], style.BLUE, style.RULE).tolist()
    draw_ranked(left, shown["kept"], tints, map(percent_text, shown["kept"]))
    in_percent(left.xaxis, "refits that keep it")
    left.set(xlim=(0, 1.15), xticks=[0, 0.25, 0.5, 0.75, 1])
    places = np.arange(len(shown))
    right.hlines(places, shown["share_lower"], shown["share_upper"], tints, lw=2)
    right.scatter(shown["share_median"], places, 24, tints, zorder=3, clip_on=False)
    right.set_xlim(left=0)
    in_percent(
        right.xaxis, f"share of the variance: median and middle {percent_text(result.level)}"
    )
    note = "Blue ones are in the model, and grey ones only in refits." + left_out(table, shown)
    return style.titled(axes, f"Stability over {result.source}", note)


def ranked_panels(ax: Axes | None, names: Sequence[str], count: int = 1) -> list[Axes]:
    """Return panels with a row for each name, the first at the top."""
    labels = [term_text(str(name), 46) for name in names]
    if len(set(labels)) < len(labels):
        labels = shortened_apart([str(name) for name in names], 46)
    return listed_panels(ax, labels, count)


def listed_panels(ax: Axes | None, labels: Sequence[str], count: int = 1) -> list[Axes]:
    """Return panels with a row for each label, which is written as it is."""
    left = max(map(text_width, labels), default=0)
    row = 0.34 if any("\n" in label for label in labels) else 0.26
    width = (5.4 if count == 1 else 3.7) + left / min(count, 3)
    height = row * max(len(labels), 3) + (1.3 if count == 1 else 0.8)
    axes = style.panels(ax, count, width, height, left + 0.5)
    for place, panel in enumerate(axes):
        panel.set_yticks(range(len(labels)), labels if place % 3 == 0 else [""] * len(labels))
        panel.tick_params(axis="y", length=0, labelcolor=panel.yaxis.label.get_color(), pad=5)
        panel.spines["left"].set_visible(False)
        panel.set_ylim(max(len(labels), 1) - 0.4, -0.6)
    return axes


def draw_ranked(ax: Axes, sizes: Any, tints: Any, texts: Iterable[str]) -> None:
    """Draw a bar in each row, with a text at its end."""
    bars = ax.barh(np.arange(len(sizes)), sizes, 0.68, color=tints or None)
    ax.bar_label(bars, list(texts), padding=3, fontsize=SMALL, color=style.MUTED)
    ax.set_xlim(0, 1.18 * max(sizes, default=0) or 1)


def in_percent(axis: Axis, label: str) -> None:
    """Make an axis one of shares."""
    style.measure(axis, label)
    axis.set_major_formatter(FuncFormatter(lambda x, _: f"{number_text(100 * x, 4)}%"))


def _order_text(order: int) -> str:
    return _ORDERS.get(order, f"{order} predictors")
