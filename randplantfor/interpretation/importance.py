"""How large a model's terms are over some rows."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, get_args

import numpy as np
import pandas as pd

from .. import checks
from ..arrays import Floats
from ..design import Training, Unknown
from ..records.fit import Fit, record_of
from ..records.pruned import PrunedRecord
from ..running import Run, running
from .inputs import by_size, variance, weighted_rows
from .merging import Merge, Merged
from .scales import Scale
from .terms import sums_at, terms_by


def importance(
    model: Any,
    data: Any = None,
    *,
    by: str = "component",
    merge: Merge = None,
    weights: Any = None,
    unknown: Unknown = "error",
    nthreads: int | None = None,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Measure how large the components are.

    Size describes the model. It is no test that an interaction is real: see
    `confirm_interactions`.

    Parameters
    ----------
    model : PrunedModel or Forest
    data : data frame or 2-D array, optional
        By default the training rows. A pruned model that does not hold them still knows its
        components' shares, and returns only those.
    by : {"component", "predictor", "order"}, default "component"
        Whether to measure each component, each predictor's SHAP values, or the sum of the
        components of each order.
    merge : dict, optional
        Predictors to read as one, such as ``{"location": ["latitude", "longitude"]}``.
    weights : str or vector, optional
        Those of the rows in `data`. By default the column that the fit named.
    unknown : {"error", "average"}, default "error"
        As in `predict`.
    nthreads : int, optional
    progress : bool, optional
        As in `rpf`.

    Returns
    -------
    pandas.DataFrame
        By falling share: ``component`` and ``order`` (or ``predictor``, or ``order``); ``share``,
        the term's variance over that of the score; and ``mean_abs``, its mean absolute value.
        Shares of correlated terms need not add up to 1. With over two classes, variances are
        summed and ``mean_abs`` is averaged over the classes, and each has a ``mean_abs_<class>``.

    Raises
    ------
    ValueError, TypeError
        If rows are needed and there are none, `data` does not suit the model, or an argument is
        invalid.
    """
    model = record_of(model)
    checks.choice("by", by, ("component", "predictor", "order"))
    checks.choice("unknown", unknown, get_args(Unknown))
    needs_rows = by != "component" or merge or weights is not None
    has_rows = data is not None or model.held_training is not None
    if not (has_rows or needs_rows) and isinstance(model, PrunedRecord):
        kept = model.components.loc[model.components["kept"], ["component", "order", "model_share"]]
        table = kept.rename(columns={"model_share": "share"})
    else:
        rows = weighted_rows(model, data, unknown, weights)
        with running(model.threads(nthreads), progress) as run:
            table = sizes(model, rows, by, run, Merged(model.design, merge))
    table = table.iloc[by_size(table["share"])].reset_index(drop=True)
    return Scale(model).labelled(table, "importance")


def sizes(
    model: Fit, rows: Training, by: str, run: Run, merged: Merged | None = None
) -> pd.DataFrame:
    """Tabulate the importance of the terms, in the model's order."""
    scale, merged = Scale(model), merged or Merged(model.design, None)
    labels: dict[str, Any]
    if by == "order":
        by_order: dict[int, list[int]] = defaultdict(list)
        for term, members in merged.terms(model.decomposition(run.nthreads)[1].columns).items():
            by_order[len(term)] += members
        labels = {by: np.array(list(by_order), np.int64)}
        parts: Iterable[Floats] = sums_at(model, rows.rows, by_order.values(), run)
    else:
        terms, parts = terms_by(by, model, rows.rows, merged, run)
        labels = {by: pd.Series([":".join(term) for term in terms], dtype=str)}
        if by == "component":
            labels["order"] = np.array([len(term) for term in terms], np.int64)
    total, variances, means = np.zeros((len(rows), scale.width)), [], []
    for values in parts:
        total += values
        variances.append(variance(rows, values))
        means.append(rows.mean(np.abs(values).T))
    by_class = np.reshape(means, (-1, scale.width))
    measures = {
        "share": np.array(variances) / (variance(rows, total) or np.inf),
        "mean_abs": by_class.mean(axis=1),
    }
    return pd.DataFrame(labels | measures | scale.columns(by_class, "mean_abs"))
