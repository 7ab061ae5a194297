"""What the terms add to predictions: one row's waterfall, and many rows' SHAP values."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from ..arrays import Floats
from ..design.frames import read_table
from ..interpretation.contributions import INTERCEPT
from ..interpretation.inputs import by_size, shown_classes
from ..interpretation.words import number_text, percent_text
from ..messages import counted
from . import marks, style
from .rankings import listed_panels, ranked_panels
from .results import Values


def waterfall(
    table: pd.DataFrame, ax: Axes | None = None, class_: Any = None, top: float = 12
) -> Figure:
    """Draw the way from the intercept to the prediction, with the small terms pooled."""
    read, shares = Values.of(table, class_), table.attrs.get("probabilities", {})
    if table.iloc[0, 0] != INTERCEPT:
        raise ValueError("The table must start with the intercept, as explain() returns it.")
    count = 1 + style.how_many(top, len(table) - 1)
    labels = [_in_lines(text) for text in table["at"].iloc[1:count]]
    steps = read.values[1:count]
    if count < len(table):
        labels.append(counted(len(table) - count, f"other {table.columns[0]}"))
        steps = np.vstack([steps, read.values[count:].sum(axis=0)])
    axes = listed_panels(ax, ["intercept", *labels, "prediction"], steps.shape[1])
    levels = np.vstack([read.values[:1], steps]).cumsum(axis=0)
    pad = (0.2 if len(axes) == 1 else 0.26) * (np.ptp(levels) or 1)
    for panel, path in zip(axes, levels.T, strict=True):
        _draw_steps(panel, path)
        panel.set_xlim(levels.min() - pad, levels.max() + pad)
        style.measure(panel.xaxis, read.unit)
    for panel, label in zip(axes, read.classes, strict=False):
        text = f"{style.shortened(label, 24)}: probability {_chance(shares[label])}"
        panel.set_title(text, fontsize=style.NORMAL)
    note = "Red terms raise the prediction and blue ones lower it."
    if shares and not read.classes:
        label = list(shares)[-1] if class_ is None else str(class_)
        note += f" The probability of {label} is {_chance(shares[label])}."
    return style.titled(axes, "How one prediction adds up", note)


def _in_lines(text: str) -> str:
    """Put a term's conditions on one line, or else on two."""
    parts = [
        " = ".join(style.shortened(side, 26) for side in part.split(" = ", 1))
        for part in text.split(", ")
    ]
    halves = [parts] if len(text) <= 40 else [parts[: len(parts) // 2], parts[len(parts) // 2 :]]
    return ",\n".join(style.shortened(", ".join(half), 56) for half in halves if half)


def _chance(share: float) -> str:
    return ">99.9%" if 0.999 < share < 1 else f"{share:.1%}" if share > 0.1 else percent_text(share)


def _draw_steps(ax: Axes, levels: Floats) -> None:
    steps, places = np.diff(levels), np.arange(len(levels))
    tints = np.where(steps > 0, style.RED, style.BLUE).tolist()
    ax.barh(places[1:], steps, 0.66, left=levels[:-1], color=tints or None, zorder=2)
    ax.vlines(levels, places, places + 1, style.RULE, lw=0.8, zorder=1)
    ax.scatter(levels[[0, -1]], [0, len(levels)], 36, style.INK, zorder=3)

    def write(text: str, x: float, y: float, side: int, **look: Any) -> None:
        where: dict[str, Any] = {"ha": "left" if side > 0 else "right", "va": "center_baseline"}
        ax.annotate(
            text,
            (x, y),
            (6 * side, 0),
            "data",
            "offset points",
            fontsize=style.SMALL,
            **where,
            **look,
        )

    for place, step, tint in zip(places[1:], steps, tints, strict=True):
        text = "+" * bool(step > 0) + number_text(step)
        write(
            text, levels[place], place, -1 if step < 0 else 1, color=tint if step else style.MUTED
        )
    for level, place in ((levels[0], 0), (levels[-1], len(levels))):
        write(number_text(level, 4), level, place, 1, fontweight="bold")


def swarm(
    table: pd.DataFrame,
    ax: Axes | None = None,
    data: Any = None,
    class_: Any = None,
    top: float = 15,
) -> Figure:
    """Draw a dot for each row and predictor, coloured by the predictor's rank among the rows."""
    classes = table.attrs["classes"]
    shown = shown_classes(classes, class_)
    suffixes = [f"__class:{classes[place]}" for place in shown] if classes else [""]
    names = [name.removesuffix(suffixes[0]) for name in table.columns if name.endswith(suffixes[0])]
    names = [name for name in names if name != INTERCEPT]
    values = np.array([table[[name + end for name in names]].to_numpy() for end in suffixes])
    order = by_size(np.abs(values).mean(axis=(0, 1)))[: style.how_many(top, len(names))]
    rows = marks.some(np.arange(len(table)), 1000)
    ranks = _ranks(data, [names[k] for k in order], len(table))[rows]
    axes = ranked_panels(ax, [names[k] for k in order], len(shown))
    scale = ScalarMappable(Normalize(0, 1), style.SEQUENTIAL.with_extremes(bad=style.MUTED))
    values = values[:, rows][..., order]
    span = np.ptp(values) or 1
    for panel, dots, place in zip(axes, values, shown, strict=True):
        heights = np.stack([k + _spread(column / span) for k, column in enumerate(dots.T)], axis=1)
        tints: Any = style.BLUE if data is None else scale.to_rgba(ranks.ravel())
        panel.scatter(dots.ravel(), heights.ravel(), 6, tints, alpha=0.7, lw=0, rasterized=True)
        panel.set_xlim(values.min() - 0.04 * span, values.max() + 0.04 * span)
        marks.draw_zero(panel.xaxis)
        of_class = f" of {classes[place]}" if classes else ""
        style.measure(panel.xaxis, f"effect on {table.attrs['unit']}{of_class}")
    note = (
        f"A dot for each of {len(rows):,} rows"
        + f" out of {len(table):,}" * (len(rows) < len(table))
        + "."
    )
    if data is not None:
        bar = style.colour_bar(scale, axes, "predictor's value")
        bar.set_ticks([0, 1], labels=["low", "high"])
        note += " Grey: a factor, or a missing value." * bool(np.isnan(ranks).any())
    return style.titled(axes, "SHAP values", note)


def _ranks(data: Any, names: list[str], n_rows: int) -> Floats:
    """Rank each ordered column of the data from 0 to 1; NaN for any other predictor."""
    ranks = np.full((n_rows, len(names)), np.nan)
    if data is None:
        return ranks
    table = read_table(data)
    if table.n_rows != n_rows:
        raise ValueError(f"data must be the {n_rows:,} rows that the SHAP values are of.")
    for name, target in zip(names, ranks.T, strict=True):
        if name in table.names and not (column := table.column(name)).is_factor:
            rank = pd.Series(column.values).mask(column.is_missing()).rank()
            target[:] = (rank - rank.min()) / (rank.max() - rank.min() or 1)
    return ranks


def _spread(places: Floats) -> Floats:
    """Fan out dots that would cover each other, as far as their number calls for."""
    bins = pd.Series(np.round(places * 120))
    counts = bins.groupby(bins).transform("size").to_numpy()
    within = (bins.groupby(bins).cumcount().to_numpy() + 0.5) / counts - 0.5
    return np.asarray(0.76 * within * np.sqrt(counts / counts.max()))
