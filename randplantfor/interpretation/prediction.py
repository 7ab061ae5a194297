"""Predictions, as a whole and by component."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from .. import checks
from ..design import Unknown
from ..messages import warn
from ..records.fit import Fit


@dataclass(frozen=True, eq=False)
class Components:
    """A prediction, taken apart. The intercept, `m` and the remainder add up to the scores.

    An offset is no part of them.

    Attributes
    ----------
    m : pandas.DataFrame
        A column for each component, by order and then by predictors. With over two classes, one
        for each component and class, named ``<component>__class:<level>``.
    intercept : float, or pandas.Series by class
    x : pandas.DataFrame
        The predictors.
    remainder : pandas.Series, pandas.DataFrame by class, or None
        The sum of the components that were not asked for, if there are any.
    target_levels : tuple or None
        The classes, if there are more than two.
    """

    m: pd.DataFrame
    intercept: "float | pd.Series[float]"
    x: pd.DataFrame
    remainder: "pd.Series[float] | pd.DataFrame | None"
    target_levels: tuple[Any, ...] | None


def predicted(
    record: Fit, data: Any, kind: str | None, offset: Any, unknown: Unknown, nthreads: int | None
) -> pd.DataFrame:
    """Predict the outcome. See `Model.predict`."""
    classes, objective = record.design.outcome.classes or (), record.objective
    default = "prob" if classes else "numeric"
    kinds = ("numeric", "prob", "class", "link")
    kind = default if kind is None else checks.choice("type", kind, kinds)
    if not classes and kind in ("prob", "class"):
        warn(f'A regression model has no predictions of type "{kind}"; these are "numeric".')
    scores, index = record.score(data, unknown, offset, record.threads(nthreads))
    # R calls a classifier's scores "numeric" too.
    is_link = kind == "link" or (kind == "numeric" and bool(classes))
    values = objective.reported(scores) if is_link else objective.response(scores)
    if classes and kind == "class":
        labels = pd.Categorical.from_codes(values.argmax(axis=1), _index_of(*classes))
        return pd.DataFrame({".pred_class": labels}, index=index)
    names = tuple(f".pred_{label}" for label in classes) if values.shape[1] > 1 else (".pred",)
    return pd.DataFrame(values, index, _index_of(*names).copy(deep=True), copy=False)


@lru_cache(typed=True)
def _index_of(*names: Any) -> "pd.Index[Any]":
    """Making an index takes longer than predicting a row."""
    return pd.Index(list(names))


def components(
    record: Fit,
    new_data: Any,
    max_interaction: int | None,
    predictors: str | Iterable[str] | None,
    unknown: Unknown,
    nthreads: int | None,
) -> Components:
    """Take the prediction apart. See `Model.predict_components`."""
    design, nthreads = record.design, record.threads(nthreads)
    order = record.highest_order
    if max_interaction is not None:
        limit = record.params.max_interaction
        order = min(order, checks.integer("max_interaction", max_interaction, 1, limit))
    wanted = checks.distinct(
        "predictors",
        design.names if predictors is None else predictors,
        lambda _, name: design.position(name),
    )
    rows = record.encode(new_data, unknown)
    intercept, sums = record.decomposition(nthreads)
    allowed = set(wanted)
    is_shown = [len(columns) <= order and allowed.issuperset(columns) for columns in sums.columns]
    shown = [i for i, yes in enumerate(is_shown) if yes]
    rest = [i for i, yes in enumerate(is_shown) if not yes]

    values = sums.each(rows.x, shown, nthreads, record.objective.n_centred)
    x = design.decode(rows.x, rows.index, copy=False)
    if rows.unknown is not None:
        for component, i in zip(values, shown, strict=True):
            component[rows.unknown[:, sums.columns[i]].any(axis=1)] = 0
        for k in np.flatnonzero(rows.unknown.any(axis=0)):
            x[design.names[k]] = x[design.names[k]].mask(rows.unknown[:, k])
    intercept, remainder = record.objective.reported(intercept), None
    if rest:
        remainder = record.objective.reported(sums.total(rows.x, rest, nthreads, rows.unknown))
    names = [design.component_name(sums.columns[i]) for i in shown]
    x = x if predictors is None else x.iloc[:, list(wanted)]

    classes = design.outcome.classes
    if classes is None or len(classes) == 2:
        m = pd.DataFrame(values[..., 0].T, index=rows.index, columns=names, copy=False)
        left = (
            None if remainder is None else pd.Series(remainder[:, 0], rows.index, name="remainder")
        )
        return Components(m, float(intercept[0]), x, left, None)
    names = [f"{name}__class:{label}" for name in names for label in classes]
    wide = values.transpose(0, 2, 1).reshape(len(names), len(rows.index)).T
    m = pd.DataFrame(wide, index=rows.index, columns=names, copy=False)
    by_class = None if remainder is None else pd.DataFrame(remainder, rows.index, list(classes))
    intercepts = pd.Series(intercept, index=list(classes))
    return Components(m, intercepts, x, by_class, classes)
