"""Rating tables as data frames."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from ..interpretation.words import MISSING
from .rating import Axis, Rating, score_names

_MOST_VALUES = 5_000_000


def to_tables(model: Any) -> dict[str, pd.DataFrame]:
    """Return a pruned model as a table for each component, with a row for each cell.

    A row's score is the sum of its ``value`` in every table, plus its offset.

    Parameters
    ----------
    model : PrunedModel

    Returns
    -------
    dict of pandas.DataFrame
        By component, after ``"(Intercept)"``. The index has each predictor's bands in words. The
        columns have them as data: ``<name>_levels`` for a factor or a boolean, with None for the
        missing level; else ``<name>_lower`` and ``<name>_upper``, which hold
        ``lower <= x < upper``, and ``<name>_missing`` if training had missing values. Then come
        ``value`` and, under a log or logit link, its exponential ``ratio``; with over two
        classes, each for every class.

    Raises
    ------
    ValueError
        If the tables would have over 5 million values (see `PrunedModel.simplify`), or if a
        predictor and a class would give two columns the same name.
    """
    rating = Rating.of(model, "tables", _MOST_VALUES)
    numbers = value_columns(rating)
    for name in {axis.predictor.name for axis in rating.axes} & {"value", "ratio"}:
        for end in ("lower", "upper", "missing", "levels"):
            if f"{name}_{end}" in numbers:
                raise ValueError(
                    f"The predictor {name!r} and the class {end!r} would both name the column "
                    f"{name}_{end}. Rename one of them."
                )
    return frames_of(rating)


def value_columns(rating: Rating) -> list[str]:
    """Name the columns that hold a table's values, and then any that hold its ratios."""
    stems = ["value", "ratio"] if rating.record.objective.ratio else ["value"]
    return [name for stem in stems for name in score_names(rating.record, stem)]


def frames_of(rating: Rating) -> dict[str, pd.DataFrame]:
    """Return the tables, whose rows are in the order of their cells."""
    described = {axis: _described(axis) for axis in rating.axes}
    frames = {}
    for table in rating.with_intercept:
        cells = np.arange(len(table.values))
        columns: dict[str, Any] = {}
        labels = [described[axis].index for axis in table.axes] or [pd.Index(["all"])]
        for axis, stride in zip(table.axes, table.strides, strict=True):
            bands = described[axis].take(cells // stride % len(axis))
            columns |= {str(name): bands[name].array for name in bands}
        numbers = list(table.values.T)
        if rating.record.objective.ratio:
            numbers += list(np.exp(table.values.T))
        columns |= dict(zip(value_columns(rating), numbers, strict=True))
        index = pd.MultiIndex.from_product(labels) if len(labels) > 1 else labels[0]
        frames[table.name] = pd.DataFrame(columns, index)
    return frames


def _described(axis: Axis) -> pd.DataFrame:
    """Return a row for each band."""
    predictor, name = axis.predictor, axis.predictor.name
    groups = axis.levels
    if predictor.kind == "boolean":
        cells = {False: (axis.cuts <= 0).sum(), True: (axis.cuts <= 1).sum(), None: 0}
        present = [False, True, None][: 2 + predictor.has_missing]
        groups = [[v for v in present if cells[v] == cell] for cell in range(len(axis))]
    if groups:
        words = [", ".join(f"({MISSING})" if v is None else str(v) for v in g) for g in groups]
        return pd.DataFrame({f"{name}_levels": [*map(tuple, groups)]}, pd.Index(words, name=name))
    edges = predictor.decode(np.r_[-np.inf, axis.cuts, np.inf])
    texts = np.where(np.isneginf(axis.cuts), "", [*map(_text, edges[1:-1])]).tolist()
    words = [_between(lower, upper) for lower, upper in pairwise(["", *texts, ""])]
    columns: dict[str, Any] = {f"{name}_lower": edges[:-1], f"{name}_upper": edges[1:]}
    if predictor.has_missing:
        is_alone = np.isneginf(axis.cuts[:1]).any()
        words[0] = MISSING if is_alone else f"{words[0]} or {MISSING}"
        columns[f"{name}_missing"] = np.arange(len(axis)) == 0
        if is_alone:
            columns[f"{name}_lower"] = edges[:-1].where(np.arange(len(axis)) > 0)
            columns[f"{name}_upper"] = edges[1:].where(np.arange(len(axis)) > 0)
    return pd.DataFrame(columns, pd.Index(words, name=name))


def _between(lower: str, upper: str) -> str:
    if lower and upper:
        return f"{lower} to < {upper}"
    return f"< {upper}" if upper else f"≥ {lower}" if lower else "any"


def _text(edge: Any) -> str:
    """Write an edge with all its digits."""
    return str(edge).removesuffix(".0").removesuffix(" 00:00:00")
