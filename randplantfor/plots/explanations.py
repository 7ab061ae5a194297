"""What the terms add to one prediction."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure

from ..arrays import Floats
from ..interpretation.inputs import by_size
from ..interpretation.merging import INTERCEPT, OFFSET
from ..interpretation.words import number_text, percent_text
from ..messages import counted
from . import style
from .rankings import listed_panels
from .results import Values
from .text import NORMAL, SMALL, shortened, term_text, text_width

_MOST_PARTS = 4


def waterfall(
    table: pd.DataFrame, ax: Axes | None = None, class_: Any = None, top: float = 12
) -> Figure:
    """Draw the way from the intercept to the prediction, with the small terms pooled."""
    read, labels, steps = _pooled(table, class_, top)
    axes = listed_panels(ax, ["intercept", *map(_in_lines, labels), "prediction"], steps.shape[1])
    levels = np.vstack([read.values[:1], steps]).cumsum(axis=0)
    for panel, path in zip(axes, levels.T, strict=True):
        _draw_steps(panel, path[:-1], np.diff(path), np.arange(1, len(path)))
        panel.vlines(path, range(len(path)), range(1, len(path) + 1), style.RULE, lw=0.8)
        for level, place in ((path[0], 0), (path[-1], len(path))):
            panel.scatter([level], [place], 36, style.INK, zorder=3)
            _write(panel, number_text(level, 4), level, place, 1, fontweight="bold")
    return _finished(axes, table, class_, levels, "How one prediction adds up", "")


def decomposition(
    table: pd.DataFrame, ax: Axes | None = None, class_: Any = None, top: float = 6
) -> Figure:
    """Draw each predictor's SHAP value as the sum of its equal parts of the components."""
    read, parts = Values.of(table, class_), table.attrs["parts"]
    if "component" not in table:
        raise ValueError("This plot needs the components. Leave out by= in explain().")
    shares: dict[str, dict[str, Floats]] = {}
    for name, values in zip(table["component"], read.values, strict=True):
        for part in parts.get(name, ()):
            shares.setdefault(part, {})[name] = values / len(parts[name])
    names = sorted(shares, key=lambda part: -np.abs(sum(shares[part].values())).sum())
    labels: list[str] = []
    starts, steps, heads = [], [], []
    for part in names[: style.how_many(top, len(names))]:
        terms, values = list(shares[part]), np.array(list(shares[part].values()))
        total = values.sum(axis=0)
        if terms == [part]:
            # A main effect alone would only repeat the predictor's bar.
            terms, values = [], values[:0]
        terms = [term_text(term, 40) + f" ÷ {len(parts[term])}" * (term != part) for term in terms]
        if len(terms) > _MOST_PARTS:
            terms[_MOST_PARTS - 1 :] = [counted(len(terms) - _MOST_PARTS + 1, "other")]
            values = np.vstack([values[: _MOST_PARTS - 1], values[_MOST_PARTS - 1 :].sum(axis=0)])
        heads.append(len(labels))
        labels += [shortened(table.attrs["words"][part], 44), *terms]
        starts += [0 * total, *(values.cumsum(axis=0) - values)]
        steps += [total, *values]
    axes, width = listed_panels(ax, labels, read.values.shape[1]), read.values.shape[1]
    first, change = np.reshape(starts, (-1, width)) + read.values[0], np.reshape(steps, (-1, width))
    is_head = np.isin(np.arange(len(labels)), heads)
    for k, panel in enumerate(axes):
        _draw_steps(
            panel, first[:, k], change[:, k], np.arange(len(labels)), np.where(is_head, 1, 0.45)
        )
        panel.axvline(read.values[0, k], color=style.MUTED, lw=0.7)
        for head in heads:
            panel.axhline(head - 0.5, color=style.RULE, lw=0.6)
            panel.get_yticklabels()[head].set_fontweight("bold")
    note = " A solid bar is a predictor's SHAP value"
    note += "." if is_head.all() else ", and the pale ones are its parts."
    if len(heads) < len(names):
        note += f" Not drawn: {counted(len(names) - len(heads), 'other predictor')}."
    levels = np.vstack([read.values[:1], first + change])
    return _finished(axes, table, class_, levels, "How each predictor adds to one prediction", note)


def force(
    table: pd.DataFrame, ax: Axes | None = None, class_: Any = None, top: float = 8
) -> Figure:
    """Draw the terms as arrows that push the prediction up from the left, down from the right."""
    read, labels, steps = _pooled(table, class_, top)
    ends = read.values.sum(axis=0)
    levels = ends - [steps.clip(0).sum(axis=0), steps.clip(max=0).sum(axis=0)]
    lines = max(2, (steps > 0).sum(axis=0).max(), (steps < 0).sum(axis=0).max())
    labels = [shortened(label, 56) for label in labels]
    # The labels of what raises the prediction hang to the left, and the others to the right.
    widths = np.array([text_width(label) + 0.7 for label in labels])
    room = np.array([widths[(s * steps > 0).any(axis=1)].max(initial=1.4) for s in (1, -1)])
    axes = style.panels(ax, len(ends), max(9, room.sum() + 4), 2.1 + 0.2 * lines, 0.2, 1)
    tip = 0.008 * (np.ptp(levels) or 1)
    for panel, pushes, end, start in zip(axes, steps.T, ends, read.values[0], strict=True):
        _draw_arrows(panel, labels, pushes, end, tip)
        # The two labels point away from each other.
        side = 0.5 if end >= start else -0.5
        panel.vlines([start, end], [1.8, 0], [3.9, 2.7], style.INK, lw=0.8)
        _write(panel, f"intercept {number_text(start, 4)}", start, 3.5, -side)
        _write(panel, f"prediction {number_text(end, 4)}", end, 2.3, side, fontweight="bold")
        panel.set(ylim=(-lines - 0.7, 4.2), yticks=[])
        panel.spines["left"].set_visible(False)
    inches = style.length(axes[0].xaxis)
    pads = room / max(inches - room.sum(), inches / 4)
    return _finished(axes, table, class_, levels, "What pushes one prediction", "", pads)


def _draw_arrows(ax: Axes, labels: list[str], pushes: Floats, end: float, tip: float) -> None:
    """Draw the arrows that meet at the prediction, the largest nearest to it."""
    for sign, tint in ((1, style.RED), (-1, style.BLUE)):
        edge, order = end, [i for i in by_size(abs(pushes)) if sign * pushes[i] > 0]
        for rank, i in enumerate(order):
            tail, point = edge - pushes[i], sign * tip
            across = [tail, edge, edge + point * bool(rank), edge, tail, tail + point]
            ax.fill(across, [0, 0, 0.9, 1.8, 1.8, 0.9], fc=tint, ec="white", lw=0.8)
            # The nearest term's label hangs lowest, so that no line crosses a label.
            middle, depth = (edge + tail) / 2, rank - len(order)
            ax.vlines(middle, depth, 0, tint, lw=0.6)
            _write(ax, f"{labels[i]}  {_signed(pushes[i])}", middle, depth, -sign / 2, color=tint)
            edge = tail


def _pooled(table: pd.DataFrame, class_: Any, top: float) -> tuple[Values, list[str], Floats]:
    """Return the labels and values of what follows the intercept, with the small terms as one."""
    read = Values.of(table, class_)
    if table.iloc[0, 0] != INTERCEPT:
        raise ValueError("The table must start with the intercept, as explain() returns it.")
    n_fixed = 1 + int((table.iloc[:, 0] == OFFSET).any())
    count = n_fixed + style.how_many(top, len(table) - n_fixed)
    labels, steps = [text or "offset" for text in table["at"].iloc[1:count]], read.values[1:count]
    if count < len(table):
        labels.append(counted(len(table) - count, f"other {table.columns[0]}"))
        steps = np.vstack([steps, read.values[count:].sum(axis=0)])
    return read, labels, steps


def _finished(
    axes: list[Axes],
    table: pd.DataFrame,
    class_: Any,
    levels: Floats,
    title: str,
    note: str,
    pads: Any = (0.22, 0.22),
) -> Figure:
    """Give the panels one scale, and say what the prediction is.

    `pads` is the room for labels on the left and the right, in multiples of the range of `levels`.
    """
    read, shares = Values.of(table, class_), table.attrs.get("probabilities", {})
    left, right = np.multiply(pads, np.ptp(levels) or 1)
    for panel in axes:
        panel.set_xlim(levels.min() - left, levels.max() + right)
        style.measure(panel.xaxis, read.unit)
    for panel, label in zip(axes, read.classes, strict=False):
        panel.set_title(
            f"{shortened(label, 24)}: probability {_chance(shares[label])}", fontsize=NORMAL
        )
    note = "Red terms raise the prediction and blue ones lower it." + note
    if shares and not read.classes:
        label = list(shares)[-1] if class_ is None else str(class_)
        note += f" The probability of {label} is {_chance(shares[label])}."
    if "mean" in table.attrs:
        note += f" The predicted mean is {number_text(table.attrs['mean'], 4)}."
    return style.titled(axes, title, note)


def _in_lines(text: str) -> str:
    """Put a term's conditions on one line, or else on two."""
    parts = [
        " = ".join(shortened(side, 26) for side in part.split(" = ", 1))
        for part in text.split(", ")
    ]
    halves = [parts] if len(text) <= 40 else [parts[: len(parts) // 2], parts[len(parts) // 2 :]]
    return ",\n".join(shortened(", ".join(half), 56) for half in halves if half)


def _chance(share: float) -> str:
    return ">99.9%" if 0.999 < share < 1 else f"{share:.1%}" if share > 0.1 else percent_text(share)


def _draw_steps(ax: Axes, starts: Floats, steps: Floats, places: Any, alpha: Any = 1) -> None:
    tints = np.where(steps > 0, style.RED, style.BLUE).tolist()
    fills = to_rgba_array(tints, alpha) if tints else None
    ax.barh(places, steps, 0.66, left=starts, color=fills, zorder=2)
    for place, end, step, tint in zip(places, starts + steps, steps, tints, strict=True):
        side = -1 if step < 0 else 1
        _write(ax, _signed(step), end, place, side, color=tint if step else style.MUTED)


def _signed(value: float) -> str:
    return "+" * bool(value > 0) + number_text(value)


def _write(ax: Axes, text: str, x: float, y: float, side: float, **look: Any) -> None:
    """Write beside a point: to the right if `side` is positive, and the further the larger."""
    look |= {"ha": "left" if side > 0 else "right", "va": "center_baseline", "fontsize": SMALL}
    ax.annotate(text, (x, y), (6 * side, 0), "data", "offset points", **look)
