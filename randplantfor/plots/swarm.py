"""Many rows' SHAP values, as a swarm of dots."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from ..arrays import Floats
from ..design.frames import read_table
from ..interpretation.inputs import by_size, shown_classes
from ..interpretation.merging import INTERCEPT, OFFSET
from . import marks, style
from .notes import left_out
from .rankings import ranked_panels
from .results import require


def swarm(
    table: pd.DataFrame,
    ax: Axes | None = None,
    data: Any = None,
    class_: Any = None,
    top: float = 15,
) -> Figure:
    """Draw a dot for each row and predictor, coloured by the predictor's rank among the rows."""
    require(table)
    classes = table.attrs["classes"]
    shown = shown_classes(classes, class_)
    suffixes = [f"__class:{classes[place]}" for place in shown] if classes else [""]
    names = [name.removesuffix(suffixes[0]) for name in table.columns if name.endswith(suffixes[0])]
    names = [name for name in names if name not in (INTERCEPT, OFFSET)]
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
    out_of = f" out of {len(table):,}" if len(rows) < len(table) else ""
    note = f"A dot for each of {len(rows):,} rows{out_of}.{left_out(names, order)}"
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
