"""The values of a predictor at which a picture is evaluated, laid out along its axis."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..design import Predictor
from ..interpretation.grids import MOST_LINES, level_codes, thinned, with_missing
from ..records.fit import Fit
from ..records.marginals import Marginal
from .level_axis import LevelAxis
from .number_axis import NumberAxis

# Up to so many values or levels can be read one by one, in any order.
_MOST_LISTED = 12
_SHADE_BINS = 24


@dataclass(frozen=True, eq=False)
class AxisGrid:
    """Values of a predictor, in the order in which they are drawn.

    Attributes
    ----------
    axis : LevelAxis or NumberAxis
    source : ndarray
        For each value, where it came from: its code in the model, or its row in a table.
    places : ndarray
    spans : ndarray of shape (values, 2)
        The stretch of the axis that each value stands for.
    n_joined : int
        How many values, from the first, are drawn side by side. The rest have cells apart.
    are_steps : bool
        Whether a value holds over its whole span, or is a point on a curve.
    shade : ndarray of shape (bins, 3)
        The start, the end and the density, at most 1, of the data.
    """

    axis: LevelAxis | NumberAxis
    source: Any
    places: Floats
    spans: Floats
    n_joined: int
    are_steps: bool
    shade: Floats

    def __len__(self) -> int:
        return len(self.places)

    @property
    def n_levels(self) -> int:
        """The number of levels, which is 0 on a line."""
        return len(self) if isinstance(self.axis, LevelAxis) else 0

    @property
    def blocks(self) -> list[tuple[slice, Floats]]:
        """The runs of values that touch, each with its edges."""
        runs = pairwise(sorted({0, *range(self.n_joined, len(self) + 1)}))
        return [(slice(a, b), np.r_[self.spans[a:b, 0], self.spans[b - 1, 1]]) for a, b in runs]

    def sorted_by(self, sizes: Floats, always: bool = False) -> "AxisGrid":
        """Sort levels by size, `always` or if they are many and in no order of their own."""
        axis = self.axis
        if isinstance(axis, NumberAxis) or not (
            always or (len(self) > _MOST_LISTED and not axis.has_order)
        ):
            return self
        order = np.lexsort(np.array([sizes, np.logical_and(axis.values.isna(), not always)]))
        shade = np.c_[self.shade[:, :2], self.shade[order, 2]]
        axis = LevelAxis(axis.values[order], is_rearranged=bool((np.diff(order) < 0).any()))
        return replace(self, axis=axis, source=self.source[order], shade=shade)


def is_discrete(values: "pd.Index[Any]") -> bool:
    """Whether each of these distinct values gets a cell: levels, or a few numbers."""
    present = values.dropna()
    if isinstance(values, pd.CategoricalIndex) or len(present) <= MOST_LINES:
        return True
    if values.dtype.kind != "f" or len(present) > _MOST_LISTED:
        return False
    return bool(np.isfinite(present).all() and (np.diff(np.sort(present)) == 1).all())


def grid_of_values(
    values: "pd.Index[Any]", counts: Any = None, are_steps: bool = False, bulk: Any = None
) -> AxisGrid:
    """Lay out a table's distinct values, shaded by the `counts` of the rows nearest each.

    `bulk` is as in `NumberAxis.over`.
    """
    counts = np.zeros(len(values)) if counts is None else np.asarray(counts, float)
    if is_discrete(values):
        order = values.argsort()
        return on_levels(values[order], order, counts[order])
    line = NumberAxis.over(values, bulk)
    if are_steps:
        # The last step starts at the largest value, and needs a width to be seen.
        line = replace(line, high=float(line.at(1 + max(1 / len(values), 0.03))))
    grid = _on_line(line, values, np.arange(len(values)), are_steps)
    return shaded(grid, grid.spans, counts[grid.source])


def grid_of_predictor(
    model: Fit, column: int, cuts: Floats, most: int | None = None, seen: Marginal | None = None
) -> AxisGrid:
    """Lay out the steps of a function with these cuts, or about `most` of them.

    The shading is that of the histogram `seen`, or else of the model's.
    """
    predictor, marginal = model.design.predictors[column], model.marginals[column]
    seen = seen or marginal
    infinite = np.unique([end for end in (marginal.low, marginal.high) if np.isinf(end)])
    apart = with_missing(predictor, infinite)
    if predictor.levels:
        codes = level_codes(predictor)
    else:
        codes = np.sort(np.r_[[0.0, 1.0] if predictor.kind == "boolean" else marginal.edges, apart])
    has_levels = predictor.kind in ("factor", "boolean") or np.isnan(marginal.low)
    if has_levels or (marginal.lists_values and is_discrete(predictor.decode(codes))):
        values = np.r_[seen.edges[: len(seen.counts)], np.nan]
        counts = pd.Series(np.r_[seen.counts, seen.n_missing], values).reindex(codes, fill_value=0)
        return on_levels(predictor.decode(codes), codes, counts.to_numpy(float))
    return _stepped(predictor, marginal, seen, cuts[np.isfinite(cuts)], apart, most)


def _stepped(
    predictor: Predictor,
    marginal: Marginal,
    seen: Marginal,
    cuts: Floats,
    apart: Floats,
    most: int | None,
) -> AxisGrid:
    """Lay out a number's steps on a line, with the coded values `apart` in cells of their own."""
    decode, ends = predictor.decode, np.r_[marginal.edges, marginal.low, marginal.high, cuts]
    ends = np.unique(ends[np.isfinite(ends)]) if np.isfinite(ends).any() else np.zeros(1)
    # The last step can start at the largest value, and needs a width to be seen.
    gaps = np.diff(marginal.edges if marginal.lists_values else np.union1d(ends[:1], cuts))
    last = gaps.min(initial=np.ptp(ends) / MOST_LINES)
    if not marginal.lists_values:
        last = max(last, 0.03 * np.ptp(ends)) * (ends[-1] in cuts)
    # The histogram as a distribution function: so many rows lie `below` each of the `knots`.
    below = np.r_[0.0, seen.counts.cumsum()]
    knots = np.r_[seen.edges, seen.edges[-1:] + last, ends[0]][: len(below)]
    bulk = decode(_bulk(seen.counts, knots)) if below[-1] else None
    line = NumberAxis.over(decode(np.r_[ends[0], ends[-1] + last, cuts, apart]), bulk)
    if len(seen.counts) and not seen.lists_values and seen.counts[0] > below[-1] / 4:
        # Many rows may share the smallest value, such as 0, which then needs a width too.
        line = replace(line, low=float(line.at(-0.07)), first=line.low)

    starts = np.r_[ends[0], cuts[cuts > ends[0]]]
    if most is not None and len(starts) > most:
        # Half of the steps are taken evenly among the cuts, which are dense where the data are,
        # and half evenly along the axis.
        shares = np.linspace(0, 1, most // 2)
        even = line.share(line.numbers(decode(starts))).searchsorted(shares)
        starts = thinned(starts, np.r_[shares * (len(starts) - 1), even], marginal)
    codes, places = np.r_[starts, apart], line.numbers(decode(knots))
    if line.first is not None:
        places[:2] = line.low, places[0]
    edges = places if seen.lists_values else line.at(np.linspace(0, 1, _SHADE_BINS + 1))
    if line.first is not None:
        edges = np.r_[line.low, places[1], edges[line.share(edges) > line.share(places[1]) + 0.01]]
    counts = np.diff(np.interp(edges, places, below))
    spans = np.vstack([np.c_[edges[:-1], edges[1:]], *(line.cell(value)[::2] for value in apart)])
    counts = np.r_[counts, np.isnan(apart) * seen.n_missing]
    return shaded(_on_line(line, decode(codes), codes, True), spans, counts)


def _bulk(counts: Any, knots: Floats) -> list[float]:
    """Return about the 10%, 50% and 90% quantiles of a histogram whose bins start at `knots`."""
    # If most rows share one value, all three would be that value, and hide any long tail. The
    # other rows are then used: as they are under half, 20% of them are at most 10% of all.
    is_tie = (counts > counts.sum() / 2) & (counts < counts.sum())
    tail = 0.2 if is_tie.any() else 0.1
    rest = np.r_[0.0, np.where(is_tie, 0, counts).cumsum()]
    low, middle, high = np.interp([tail, 0.5, 1 - tail], rest / rest[-1], knots)
    tie = knots[:-1][is_tie]
    return [tie.min(initial=low), middle, tie.max(initial=high)]


def shaded(grid: AxisGrid, spans: Floats, counts: Floats) -> AxisGrid:
    """Shade a line by the counts of rows within these spans."""
    assert isinstance(grid.axis, NumberAxis)
    widths = np.diff(grid.axis.share(spans), axis=1)[:, 0]
    density = np.divide(counts, widths, out=np.zeros(len(counts)), where=widths > 0)
    return replace(grid, shade=np.c_[spans, density / (density.max(initial=0) or 1)])


def on_levels(values: "pd.Index[Any]", source: Any, counts: Floats) -> AxisGrid:
    """Lay out levels in this order, shaded by their counts."""
    places = np.arange(len(values), dtype=float)
    shade = np.c_[places - 0.36, places + 0.36, counts / (counts.max() or 1)]
    spans = np.c_[places - 0.5, places + 0.5]
    return AxisGrid(LevelAxis(values), source, places, spans, len(values), True, shade)


def _on_line(line: NumberAxis, values: "pd.Index[Any]", source: Any, are_steps: bool) -> AxisGrid:
    """Lay out distinct values on a line that spans them."""
    numbers = line.numbers(values)
    order = np.lexsort([numbers, ~np.isfinite(numbers)])
    numbers, n_joined = numbers[order], int(np.isfinite(numbers).sum())
    joined = numbers[:n_joined]
    inner = joined[1:] if are_steps else joined[1:] / 2 + joined[:-1] / 2
    edges = np.r_[line.low, inner, line.high][: n_joined + 1]
    cells = np.reshape([line.cell(value) for value in numbers[n_joined:]], (-1, 3))
    spans = np.vstack([np.c_[edges[:-1], edges[1:]], cells[:, ::2]])
    places = np.r_[joined, cells[:, 1]]
    return AxisGrid(line, source[order], places, spans, n_joined, are_steps, np.zeros((0, 3)))
