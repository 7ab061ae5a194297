"""What the components add to the scores of given rows."""

from typing import Any

import numpy as np
import pandas as pd

from .. import checks
from ..arrays import Columns, Floats
from ..design import Rows, Unknown
from ..records.fit import Fit, record_of
from ..running import Run, running
from .inputs import by_size, required_rows
from .merging import INTERCEPT, NONE_SET, OFFSET, Merge, Merged, are_one_hot
from .scales import Scale
from .terms import shap_array, terms_by
from .words import value_texts

# The values of a merged predictor are spelled out if it has at most so many columns.
_MOST_SAID = 3


def shap_values(
    model: Any,
    data: Any = None,
    *,
    merge: Merge = None,
    offset: Any = None,
    unknown: Unknown = "error",
    nthreads: int | None = None,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Return exact SHAP values: each component is shared equally among its predictors.

    For a forest these are the interventional Shapley values over the training rows. For a pruned
    model they are those of its components.

    Parameters
    ----------
    model : PrunedModel or Forest
    data : data frame or 2-D array, optional
        By default the training rows, if the model holds them.
    merge : dict, optional
        Predictors to read as one, such as ``{"location": ["latitude", "longitude"]}``.
    offset : str, number or vector, optional
        As in `predict`.
    unknown : {"error", "average"}, default "error"
        As in `predict`.
    nthreads : int, optional
    progress : bool, optional
        As in `rpf`.

    Returns
    -------
    pandas.DataFrame
        With the index of `data`, a column for each predictor, ``(Offset)`` if the model has one,
        and ``(Intercept)``. A row adds up to its score. With over two classes, the columns are
        ``<predictor>__class:<level>``, and those of a class add up to its score.

    Raises
    ------
    ValueError, TypeError
        If there are no rows, `data` does not suit the model, or an argument is invalid.
    """
    model = record_of(model)
    rows, scale = required_rows(model, data, unknown, offset), Scale(model)
    merged = Merged(model.design, merge)
    with running(model.threads(nthreads), progress) as run:
        values = shap_array(model, rows, merged, run)
    fixed = dict(reversed(_fixed_terms(model, rows).items()))
    values = np.concatenate([values, list(fixed.values())])
    wide = values.transpose(0, 2, 1).reshape(-1, len(rows.x)).T
    names = [*merged.columns, *fixed]
    names = [f"{name}__class:{label}" for name in names for label in scale.classes] or names
    return scale.labelled(pd.DataFrame(wide, index=rows.index, columns=names), "shap")


def explain(
    model: Any,
    row: Any,
    *,
    by: str = "component",
    merge: Merge = None,
    offset: Any = None,
    unknown: Unknown = "error",
    nthreads: int | None = None,
) -> pd.DataFrame:
    """Take one prediction apart.

    `plot` draws the result as a waterfall, or with ``type="force"`` or ``type="decomposition"``.

    Parameters
    ----------
    model : PrunedModel or Forest
    row : data frame of one row, Series, dict or 1-D array
    by : {"component", "predictor"}, default "component"
        Whether to list the components, or the predictors with their SHAP values.
    merge : dict, optional
        Predictors to read as one, such as ``{"location": ["latitude", "longitude"]}``.
    offset : str, number or vector, optional
        As in `predict`.
    unknown : {"error", "average"}, default "error"
        As in `predict`.
    nthreads : int, optional

    Returns
    -------
    pandas.DataFrame
        The intercept, any offset, and then the terms, largest first: ``component`` (or
        ``predictor``), ``at``, which gives the row's values in words, and ``value``, which adds up
        to the score. With over two classes there is a ``value_<class>`` for each. A classifier has
        ``attrs["probabilities"]``, and a model with a log link ``attrs["mean"]``.

    Raises
    ------
    ValueError, TypeError
        If `row` is not one row that suits the model, or an argument is invalid.
    """
    model = record_of(model)
    run, design, objective = Run(model.threads(nthreads)), model.design, model.objective
    checks.choice("by", by, ("component", "predictor"))
    rows, scale = required_rows(model, _as_table(row), unknown, offset), Scale(model)
    if len(rows.x) != 1:
        raise ValueError(
            f"explain() takes one row, not {len(rows.x):,}. Choose one, as with data.iloc[[0]], "
            "or use shap_values()."
        )
    merged = Merged(design, merge)
    terms, parts = terms_by(by, model, rows, merged, run)
    values = np.reshape(list(parts), (len(terms), scale.width))
    order, fixed = by_size(np.abs(values).sum(axis=1)), _fixed_terms(model, rows)
    terms = [terms[i] for i in order]
    words = {name: _in_words(model, rows, name, ks) for name, ks in merged.columns.items()}
    table = {
        by: [*fixed, *map(":".join, terms)],
        "at": [""] * len(fixed) + [", ".join(words[part] for part in term) for term in terms],
        **scale.columns(np.vstack([*fixed.values(), values[order]])),
    }
    notes: dict[str, Any] = {"words": words, "parts": {":".join(t): list(t) for t in terms}}
    scores = model.score_rows(rows, run.nthreads) + fixed.get(OFFSET, 0)
    [response] = objective.response(scores).tolist()
    if design.outcome.classes is not None:
        notes["probabilities"] = dict(zip(map(str, design.outcome.classes), response, strict=True))
    elif objective.is_multiplicative:
        notes["mean"] = response[0]
    return scale.labelled(pd.DataFrame(table), "explanation", **notes)


def _fixed_terms(model: Fit, rows: Rows) -> dict[str, Floats]:
    """Return the intercept and any offset, each as (rows, reported scores)."""
    intercept = Scale(model)(model.decomposition()[0])
    terms = {INTERCEPT: np.broadcast_to(intercept, (len(rows.x), len(intercept)))}
    return terms if rows.offset is None else terms | {OFFSET: rows.offset[:, None]}


def _in_words(model: Fit, rows: Rows, name: str, columns: Columns) -> str:
    """Say what the first row holds in a predictor, which may stand for several columns."""
    predictors, row = model.design.predictors, rows.x[0]
    if rows.unknown is not None and rows.unknown[0, columns].all():
        return f"{name} = unknown"
    if are_one_hot(model, columns):
        is_new = np.zeros(len(row), bool) if rows.unknown is None else rows.unknown[0]
        chosen = [predictors[k].name for k in columns if row[k] == 1 and not is_new[k]]
        return f"{name} = {' + '.join(chosen) or NONE_SET}"
    if len(columns) > _MOST_SAID:
        return name
    texts = [value_texts(predictors[k].decode(row[[k]]), 5)[0] for k in columns]
    if rows.unknown is not None:
        texts = np.where(rows.unknown[0, columns], "unknown", texts).tolist()
    return f"{name} = {' / '.join(texts)}"


def _as_table(row: Any) -> Any:
    if isinstance(row, np.ndarray | list | tuple) and np.ndim(row) == 1:
        return row[None] if isinstance(row, np.ndarray) else [list(row)]
    return row
