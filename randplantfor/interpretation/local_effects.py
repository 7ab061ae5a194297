"""Accumulated local effects."""

from typing import Any

import numpy as np
import pandas as pd

from .. import checks
from ..design import Unknown
from ..records.binning import quantile_edges
from ..records.fit import record_of
from ..running import Run
from .background import Background
from .dependence import mean_at
from .grids import grid_index, with_missing
from .inputs import as_counts, known, some_of, weighted_rows
from .scales import Scale


def ale(
    model: Any,
    predictor: str,
    data: Any = None,
    *,
    bins: int = 20,
    type: str = "link",
    weights: Any = None,
    unknown: Unknown = "error",
    nthreads: int | None = None,
) -> pd.DataFrame:
    """Return the accumulated local effect of a numeric predictor (Apley and Zhu, 2020).

    Each row is moved only within its own bin, so correlated predictors are not combined in ways
    that the data never show.

    Parameters
    ----------
    model : PrunedModel or Forest
    predictor : str
    data : data frame or 2-D array, optional
        By default the training rows, if the model holds them.
    bins : int, default 20
        The number of bins of equally many rows. A value that would fill one gets a bin to itself.
    type, weights, unknown, nthreads
        As in `partial_dependence`. An offset counts as 0.

    Returns
    -------
    pandas.DataFrame
        Indexed by the edges of the bins: ``value`` or ``value_<class>``, centred over the rows,
        and ``rows``, the count in the bin that ends there. If rows lack the predictor, a last
        entry gives their mean prediction less its mean over the bins.

    Raises
    ------
    ValueError, TypeError
        If the predictor is a factor or has no value in the rows, and as in `partial_dependence`.
    """
    model = record_of(model)
    rows, scale = weighted_rows(model, data, unknown, weights), Scale.of(model, type)
    column, bins = model.design.position(predictor), checks.integer("bins", bins, 1, 10**6)
    if model.design.predictors[column].kind == "factor":
        raise ValueError(
            f"ALE needs ordered values, and {predictor!r} is a factor. Use partial_dependence()."
        )
    x, mass = rows.x[:, column], rows.counts
    has_value = ~np.isnan(x) & known(rows, column)
    if not has_value.any():
        raise ValueError(f"The data hold no value of {predictor!r}.")
    edges, ties = quantile_edges(x[has_value], bins, mass[has_value])
    background = Background(model, rows, model.threads(nthreads))
    cells, rest = background.cells_of([column], edges[:, None]), background.rest([column])
    # A row lies between two edges, and one of a heavy tie lies on its edge.
    is_tied, last = np.isin(x, ties), len(edges) - 1
    upper = edges.searchsorted(x).clip(1 - is_tied, last)
    lower = np.maximum(upper - 1 + is_tied, 0)
    # A step from one edge to the next is measured on the rows between them. The rows of a tie
    # also measure the step above it, where there may be hardly any other rows.
    moves = [(upper, has_value & (upper > 0)), (upper + 1, has_value & is_tied & (upper < last))]
    steps, sizes = np.zeros((len(edges), scale.width)), np.zeros(len(edges))
    for end, moved in moves:
        if moved.any():
            low, high = (
                scale(rest + background.part_with([column], cells.take(edge, 1, mode="clip")))
                for edge in (end - 1, end)
            )
            np.add.at(steps, end[moved], (mass[:, None] * (high - low))[moved])
            np.add.at(sizes, end[moved], mass[moved])
    values = (steps / np.where(sizes > 0, sizes, 1)[:, None]).cumsum(axis=0)
    # A row counts equally at the two edges of its bin when the curve is centred.
    counts, starts = (np.bincount(e[has_value], mass[has_value], last + 1) for e in (upper, lower))
    values -= np.average(values, 0, counts + starts)

    if (lacking := np.isnan(x)).any():
        apart = Background(model, some_of(rows, lacking), 1)
        usual = np.average(mean_at(apart, scale, [column], cells, None, Run(1)), 0, counts + starts)
        values = np.vstack([values, apart.rows.mean(scale(apart.scores).T) - usual])
        edges = with_missing(model.design.predictors[column], edges)
        counts = np.append(counts, mass[lacking].sum())
    table = {**scale.columns(values), "rows": as_counts(rows, counts)}
    return scale.labelled(pd.DataFrame(table, index=grid_index(model, [column], [edges])), "ale")
