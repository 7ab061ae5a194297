"""How the prediction moves with a predictor: on average over the rows, or row by row."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .. import checks
from ..arrays import Floats, Ints, Mask
from ..design import Training, Unknown
from ..records.fit import Fit, record_of
from ..running import Run, running
from .background import FEW_POINTS, Background
from .grids import crossed, even_grid, given_grids, grid_index
from .inputs import (
    as_counts,
    known,
    positions,
    required_rows,
    weighted_rows,
    without_outcome,
)
from .scales import Scale


def partial_dependence(
    model: Any,
    predictors: str | Iterable[str],
    data: Any = None,
    *,
    grid: Any = None,
    resolution: int = 100,
    type: str = "link",
    weights: Any = None,
    offset: Any = None,
    unknown: Unknown = "error",
    nthreads: int | None = None,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Return the mean prediction over the rows, with one or two predictors set to each value.

    Parameters
    ----------
    model : PrunedModel or Forest
    predictors : str or list of str
        One or two columns of the fit: ``"x1"``, ``["x1", "x3"]`` or ``"x1:x3"``.
    data : data frame or 2-D array, optional
        The rows to average over. By default the training rows, if the model holds them.
    grid : list, or dict of lists by predictor, optional
        By default a factor's levels; a number's distinct values if there are fewer than
        `resolution`, or else that many even steps from its 5% to its 95% quantile; and the
        missing value, if training saw it. A value that 5% of the rows share is always a point, and
        the quantiles are those of the others.
    resolution : int, default 100
    type : {"link", "prob", "numeric"}, default "link"
        What is averaged: the scores, a classifier's probabilities, or the mean under a log link.
    weights, offset : str or vector, optional
        Those of the rows in `data`. By default the columns that the fit named. With ``offset=0``
        a model of counts gives rates.
    unknown : {"error", "average"}, default "error"
        As in `predict`.
    nthreads : int, optional
    progress : bool, optional
        As in `rpf`.

    Returns
    -------
    pandas.DataFrame
        Indexed by the grid. ``value`` is the mean; with two classes it is the second's, and with
        more there is a ``value_<class>`` for each. ``rows`` counts the rows nearest each point,
        by weights that have a mean of 1.

    Raises
    ------
    ValueError, TypeError
        If there are no rows, a predictor or a value of `grid` is unknown to the model, or an
        argument is invalid.
    """
    model = record_of(model)
    rows, scale = weighted_rows(model, data, unknown, weights, offset), Scale.of(model, type)
    columns = positions(model, "predictors", predictors)
    if len(columns) > 2:
        raise ValueError(f"Partial dependence takes one or two predictors, not {len(columns)}.")
    grids = _grids(model, rows, columns, grid, resolution)
    with running(model.threads(nthreads), progress) as run:
        run.phase("Partial dependence")
        background = Background(model, rows, run.nthreads)
        points = background.cells_of(columns, crossed(grids))
        values = mean_at(background, scale, columns, points, None, run)
    table = {**scale.columns(values), "rows": _nearest_counts(model, rows, columns, grids)}
    result = pd.DataFrame(table, index=grid_index(model, columns, grids))
    return scale.labelled(result, "partial_dependence")


def ice(
    model: Any,
    predictor: str,
    data: Any = None,
    *,
    centre: bool = False,
    by: str | None = None,
    grid: Any = None,
    resolution: int = 100,
    type: str = "link",
    weights: Any = None,
    offset: Any = None,
    unknown: Unknown = "error",
    nthreads: int | None = None,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Return each row's prediction with a predictor set to each value: its ICE curve.

    Parameters
    ----------
    model : PrunedModel or Forest
    predictor : str
    data : data frame or 2-D array, optional
        By default the training rows, if the model holds them.
    centre : bool, default False
        Whether each curve starts from 0 at the first point of the grid. Centred scores coincide
        unless the predictor interacts with another.
    by : str, optional
        A second predictor, whose observed values go into the index and colour the plot.
    grid, resolution, type, weights, offset, unknown, nthreads, progress
        As in `partial_dependence`.

    Returns
    -------
    pandas.DataFrame
        Indexed by ``row``, the index of `data`, then by `by`, and last by the grid. The columns
        are ``value``, or ``value_<class>``. ``result["value"].unstack()`` has a row a curve.
        Rows of unequal weight also have a column ``weight``.

    Raises
    ------
    ValueError, TypeError
        As in `partial_dependence`.
    """
    model = record_of(model)
    rows, scale = required_rows(model, data, unknown, offset), Scale.of(model, type)
    # A row of weight 0 has a curve too, but no say in the grid.
    counted = weighted_rows(model, data, unknown, weights)
    centre, design = checks.flag("centre", centre), model.design
    columns = [design.position(predictor)]
    labels = [rows.index.to_flat_index().rename("row")]
    if by is not None:
        other = positions(model, "predictor and by", [predictor, by])[1]
        is_new = False if rows.unknown is None else rows.unknown[:, other]
        labels.append(design.predictors[other].decode(np.where(is_new, np.nan, rows.x[:, other])))
    grids = _grids(model, counted, columns, grid, resolution)
    n_rows, n_points = len(rows.x), len(grids[0])
    values = np.empty((n_rows, n_points, scale.width))
    with running(model.threads(nthreads), progress) as run:
        run.phase("ICE curves")
        background = Background(model, without_outcome(model, rows), run.nthreads)
        points = background.cells_of(columns, crossed(grids))
        for some, scores in background.curves(columns, points):
            values[some] = scale(scores)
            run.tick(min(1, some.stop / n_rows))
    if centre:
        values -= values[:, :1].copy()
    index = _curve_index(labels, grid_index(model, columns, grids))
    table = pd.DataFrame(scale.columns(values), index=index, copy=False)
    mass = counted.weights if data is None else design.weights_of(data, weights)
    if mass is not None:
        table["weight"] = mass.repeat(n_points)
    return scale.labelled(table, "ice", centred=centre)


def mean_at(
    background: Background,
    scale: Scale,
    columns: Sequence[int],
    points: Ints,
    marks: Mask | None,
    run: Run,
) -> Floats:
    """Return the partial dependence at points given as cells: (points, reported columns)."""
    if scale.is_response or points.shape[1] <= FEW_POINTS:
        total = np.zeros((points.shape[1], scale.width))
        mass = background.rows.counts
        for some, scores in background.curves(columns, points, marks):
            total += np.tensordot(mass[some], scale(scores), 1)
            run.tick(min(1, some.stop / background.n_rows))
        return total / background.n_rows
    scores = np.tile(background.rows.mean(background.rest(columns).T), (points.shape[1], 1))
    touching = background.touching(columns)
    for done, index in enumerate(touching, 1):
        scores += background.average(index, columns, points, marks)
        run.tick(done / len(touching))
    return scale(scores)


def _curve_index(labels: list["pd.Index[Any]"], grid: "pd.Index[Any]") -> pd.MultiIndex:
    """Give each row's `labels` every point of the grid, without factorising the long columns."""
    curves: Any = pd.MultiIndex.from_arrays(labels)
    points: Any = pd.MultiIndex.from_arrays([grid])
    codes: list[Any] = [np.repeat(level, len(points)) for level in curves.codes]
    codes.append(np.tile(points.codes[0], len(curves)))
    levels, names = [*curves.levels, *points.levels], [*curves.names, *points.names]
    return pd.MultiIndex(levels, codes, names=names, verify_integrity=False)


def _grids(
    model: Fit, rows: Training, columns: Sequence[int], grid: Any, resolution: int
) -> list[Floats]:
    given, predictors = given_grids(model, columns, grid), model.design.predictors
    resolution = checks.integer("resolution", resolution, 2)
    return [
        given[k] if k in given else even_grid(predictors[k], rows.x[known(rows, k), k], resolution)
        for k in columns
    ]


def _nearest_counts(model: Fit, rows: Training, columns: Sequence[int], grids: list[Floats]) -> Any:
    """Count the rows by their nearest point, without those over half a step beyond the grid."""
    places = np.empty((len(columns), len(rows.x)), np.intp)
    for k, grid, place in zip(columns, grids, places, strict=True):
        x, finite = rows.x[:, k], np.flatnonzero(np.isfinite(grid))
        place[:] = pd.Index(grid).get_indexer(pd.Index(x))
        if model.design.predictors[k].kind not in ("factor", "boolean") and len(finite) > 1:
            order = finite[grid[finite].argsort()]
            middles = grid[order[1:]] / 2 + grid[order[:-1]] / 2
            low, high = 2 * grid[order[[0, -1]]] - middles[[0, -1]]
            within = (x >= low) & (x <= high)
            place[within] = order[middles.searchsorted(x[within])]
        place[~known(rows, k)] = -1
    counts, is_near = np.zeros([len(grid) for grid in grids]), (places >= 0).all(axis=0)
    np.add.at(counts, tuple(places[:, is_near]), rows.counts[is_near])
    return as_counts(rows, counts.ravel())
