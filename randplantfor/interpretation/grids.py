"""The values of a predictor at which something is evaluated, coded and as users read them."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..design import Predictor
from ..messages import listing
from ..records.binning import quantile_edges
from ..records.fit import Fit
from ..records.marginals import Marginal

#: A pair is drawn as lines if one predictor has at most this many values.
MOST_LINES = 6
_MAX_POINTS = 20_000_000


def level_codes(predictor: Predictor) -> Floats:
    """Return the codes of the levels that training saw, in their given order."""
    codes = {level: code for code, level in enumerate(predictor.levels, 1)}
    unused = set(predictor.unused_levels)
    return np.array(
        [codes[level] for level in predictor.given_levels if level not in unused], float
    )


def with_missing(predictor: Predictor, values: Floats) -> Floats:
    """Append the missing value to a number's values, if training saw it."""
    return np.append(values, [np.nan] * predictor.has_missing)


def step_grid(model: Fit, column: int, cuts: Floats, most: int | None) -> Floats:
    """Return where the steps of a function with these cuts start, or `most` of those places.

    Forests cut at training values, so an even choice among the cuts follows the data.
    """
    predictor, marginal = model.design.predictors[column], model.marginals[column]
    if predictor.kind == "factor":
        return level_codes(predictor)
    ends = [marginal.low, marginal.high] if predictor.kind == "boolean" else [marginal.low]
    starts = np.unique(np.r_[ends, cuts[cuts > marginal.low]])
    starts = starts[~np.isnan(starts)]
    if most is not None and len(starts) > most:
        starts = thinned(starts, np.linspace(0, len(starts) - 1, most).round(), marginal)
    return with_missing(predictor, starts)


def thinned(starts: Floats, picks: Any, marginal: Marginal) -> Floats:
    """Keep the `starts` at the positions `picks`, and those of the steps at a heavy tie."""
    ends = starts.searchsorted([] if marginal.lists_values else marginal.ties, "right")
    return np.unique(starts.take(np.r_[picks, ends, ends - 1].astype(int), mode="clip"))


def even_grid(predictor: Predictor, values: Floats, resolution: int) -> Floats:
    """Return scikit-learn's grid: few values as they are, else even steps over the central 90%."""
    if predictor.kind == "factor":
        return level_codes(predictor)
    grid = np.unique(values[~np.isnan(values)])
    finite = np.sort(values[np.isfinite(values)])
    if len(grid) >= resolution and len(finite):
        ties = quantile_edges(finite, 20)[1]
        finite = finite[~np.isin(finite, ties)] if len(ties) < len(np.unique(finite)) else finite
        # These are Cunnane's plotting positions.
        places = np.array([0.05, 0.95]) * (len(finite) + 0.2) - 0.6
        low, high = np.interp(places, np.arange(len(finite)), finite)
        grid = np.linspace(low, high, resolution)
        in_seconds = predictor.kind in ("datetime", "duration") and high - low > 100 * resolution
        is_whole = predictor.kind == "date" or (predictor.kind == "number" and predictor.origin)
        grid = np.union1d(grid.round() if in_seconds or is_whole else grid, ties)
    grid = with_missing(predictor, grid)
    if not len(grid):
        raise ValueError(f"The data hold no known value of {predictor.name!r}. Pass a grid.")
    return grid


def given_grids(model: Fit, columns: Sequence[int], grid: Any) -> dict[int, Floats]:
    """Code a ``grid`` argument: values by predictor, or just the values for a single one."""
    names = [model.design.names[k] for k in columns]
    if grid is None:
        return {}
    if not isinstance(grid, Mapping):
        if len(columns) > 1:
            raise TypeError(f"grid must be a dict, such as {{{names[0]!r}: values}}.")
        grid = {names[0]: grid}
    coded = {}
    for name, values in grid.items():
        column = model.design.position(name)
        if column not in columns:
            raise ValueError(f"grid names {name!r}, which is not among {listing(names)}.")
        listed = list(values) if isinstance(values, range) else values
        if np.ndim(listed) != 1 or not len(listed):
            raise ValueError(f"The grid of {name!r} must be a list of values, not {values!r}.")
        coded[column] = pd.unique(model.design.predictors[column].encode(listed))
    return coded


def crossed(grids: Sequence[Floats]) -> Floats:
    """Return all combinations as (points, predictors), the last predictor running fastest."""
    if (size := math.prod(map(len, grids))) > _MAX_POINTS:
        raise ValueError(f"The grid has {size:,} points. Pass a smaller grid or resolution.")
    return np.stack([grid.ravel() for grid in np.meshgrid(*grids, indexing="ij")], axis=1)


def grid_index(model: Fit, columns: Sequence[int], grids: Sequence[Floats]) -> "pd.Index[Any]":
    """Label the points of `crossed`."""
    levels = [
        model.design.predictors[k].decode(grid) for k, grid in zip(columns, grids, strict=True)
    ]
    return levels[0] if len(levels) == 1 else pd.MultiIndex.from_product(levels)


def distinct_labels(index: "pd.Index[Any]", level: Any) -> tuple[Any, "pd.Index[Any]"]:
    """Number a table's rows by one predictor of its index, and return the values so numbered."""
    labels = index.get_level_values(level)
    codes, values = labels.factorize(use_na_sentinel=False)
    return codes, pd.Index(values, name=labels.name)
