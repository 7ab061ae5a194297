"""Predictions, as a whole and by component."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from .. import checks
from ..arrays import Floats
from ..design import Unknown
from ..design.frames import read_table
from ..messages import warn
from ..records.fit import Fit
from .held_out import places_in_training

_KINDS = ("numeric", "prob", "class", "link")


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
    record: Fit,
    data: Any,
    kind: str | None,
    offset: Any,
    unknown: Unknown,
    nthreads: int | None,
    level: float | None = None,
) -> pd.DataFrame:
    """Predict the outcome. See `Model.predict`."""
    if kind is not None and checks.choice("type", kind, (*_KINDS, "pred_int")) == "pred_int":
        return _intervals(record, data, offset, unknown, nthreads, 0.9 if level is None else level)
    if level is not None:
        raise ValueError('level goes with type="pred_int".')
    return _frame(record, *record.score(data, unknown, offset, record.threads(nthreads)), kind)


def out_of_bag(record: Fit, data: Any, y: Any, kind: str | None, offset: Any) -> pd.DataFrame:
    """Predict the training rows by the families that lack them. See `Model.oob_predictions`."""
    kind = kind and checks.choice("type", kind, _KINDS)
    scores, held = record.oob_scores, record.held_training
    if scores is None:
        raise ValueError(
            "The model has no out-of-bag predictions. A file holds them only if it was saved with "
            "include_data=True, and R's growth makes them only while it chooses or prunes."
        )
    if data is None:
        if held is not None:
            return _frame(record, held.shifted(scores.copy()), held.rows.index, kind)
        if record.design.offset or record.design.weights:
            raise ValueError("With an offset or weights, this needs the training rows as data.")
        return _frame(record, scores.copy(), pd.RangeIndex(len(scores)), kind)
    observed = record.observe(data, y, offset=offset)
    places = places_in_training(record, observed)
    if places is None or not (places >= 0).any():
        raise ValueError("None of these rows is one that the model was fitted to.")
    found = np.where(places[:, None] < 0, np.nan, scores[places])
    frame = _frame(record, observed.shifted(found), observed.rows.index, kind)
    # Rows of weight 0 were left out.
    table = read_table(data, record.design.columns)
    frame = frame.reindex(range(table.n_rows))
    return frame if table.index is None else frame.set_axis(table.index)


def _intervals(
    record: Fit, data: Any, offset: Any, unknown: Unknown, nthreads: int | None, level: float
) -> pd.DataFrame:
    level = checks.number("level", level, "above 0 and at most 0.999", lambda p: 0 < p <= 0.999)
    if record.objective.n_classes:
        raise ValueError('type="pred_int" is for numeric outcomes. For classes, use type="prob".')
    if record.spread is None:
        raise ValueError(
            'Prediction intervals need a model as rpf(..., engine="fast") made it, from enough '
            "rows to leave some out. Fit this one with that engine. After simplify(), they remain "
            "only if little was lost: allow more bands."
        )
    nthreads = record.threads(nthreads)
    mean = record.objective.response(record.score(data, unknown, offset, nthreads)[0])[:, 0]
    # The noise can depend on predictors on which the mean does not.
    used = {*record.used_columns, *record.spread.used_columns}
    rows = record.design.encode(data, unknown, used=sorted(used))
    usual = [marginal.usual for marginal in record.marginals]
    x = rows.x if rows.unknown is None else np.where(rows.unknown, usual, rows.x)
    ends = record.spread.interval(record.objective, x, mean, level, nthreads)
    return pd.DataFrame(ends, rows.index, [".pred_lower", ".pred_upper"])


def _frame(record: Fit, scores: Floats, index: Any, kind: str | None) -> pd.DataFrame:
    """Turn scores, with any offset, into a kind of prediction."""
    classes, objective = record.design.outcome.classes or (), record.objective
    if not classes and kind in ("prob", "class"):
        warn(f'A regression model has no predictions of type "{kind}"; these are "numeric".')
    # R calls a classifier's scores "numeric" too.
    is_link = kind == "link" or (kind == "numeric" and bool(classes))
    values = objective.reported(scores) if is_link else objective.response(scores)
    if classes and kind == "class":
        codes = np.where(np.isnan(values[:, 0]), -1, values.argmax(axis=1))
        labels = pd.Categorical.from_codes(codes, _index_of(*classes))
        return pd.DataFrame({".pred_class": labels}, index=index)
    names = tuple(f".pred_{label}" for label in classes) if values.shape[1] > 1 else (".pred",)
    return pd.DataFrame(values, index, _index_of(*names).copy(deep=True), copy=False)


@lru_cache(typed=True)
def _index_of(*names: Any) -> "pd.Index[Any]":
    """Making an index takes longer than predicting a row."""
    index: pd.Index[Any] = pd.Index(list(names))
    return index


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
