"""What the components add to the scores of given rows: one row's, SHAP values and importance."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from .. import checks
from ..arrays import Columns, Floats
from ..design import Rows
from ..records.box_sums import locate
from ..records.model import Model, Unknown
from ..records.pruned import PrunedModel
from ..running import Run, running
from .background import BLOCK
from .boxes import forest_of
from .inputs import by_size, optional_rows, required_rows
from .scales import Scale
from .words import value_texts

INTERCEPT = "(Intercept)"


def shap_values(
    model: Model,
    data: Any = None,
    *,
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
    unknown : {"error", "average"}, default "error"
        As in `predict`.
    nthreads : int, optional
    progress : bool, optional
        As in `rpf`.

    Returns
    -------
    pandas.DataFrame
        With the index of `data`, a column for each predictor and a last one, ``(Intercept)``. A
        row adds up to its score. With over two classes, the columns are
        ``<predictor>__class:<level>``, and those of a class add up to its score.
    """
    rows, scale = required_rows(model, data, unknown), Scale(model)
    with running(model.threads(nthreads), progress) as run:
        values = _shap(model, rows, run)
    intercept = np.broadcast_to(scale(model.decomposition()[0]), values[:1].shape)
    wide = np.concatenate([values, intercept]).transpose(0, 2, 1).reshape(-1, len(rows.x)).T
    names = [*model.design.names, INTERCEPT]
    names = [f"{name}__class:{label}" for name in names for label in scale.classes] or names
    return scale.labelled(pd.DataFrame(wide, index=rows.index, columns=names), "shap")


def explain(
    model: Model,
    row: Any,
    *,
    by: str = "component",
    unknown: Unknown = "error",
    nthreads: int | None = None,
) -> pd.DataFrame:
    """Take one prediction apart. `plot` draws the result as a waterfall.

    Parameters
    ----------
    model : PrunedModel or Forest
    row : data frame of one row, Series, dict or 1-D array
    by : {"component", "predictor"}, default "component"
        Whether to list the components, or the predictors with their SHAP values.
    unknown : {"error", "average"}, default "error"
        As in `predict`.
    nthreads : int, optional

    Returns
    -------
    pandas.DataFrame
        The intercept and then the terms, largest first: ``component`` (or ``predictor``), ``at``,
        which gives the row's values in words, and ``value``, which adds up to the score. With
        over two classes there is a ``value_<class>`` for each. For a classifier,
        ``attrs["probabilities"]`` has the predicted probability of each class.
    """
    run, design = Run(forest_of(model).threads(nthreads)), model.design
    checks.choice("by", by, ("component", "predictor"))
    rows, scale = design.encode(_as_table(row), unknown), Scale(model)
    if len(rows.x) != 1:
        raise ValueError(
            f"explain() takes one row, not {len(rows.x):,}. Choose one, as with data.iloc[[0]], "
            "or use shap_values()."
        )
    intercept, sums = model.decomposition(run.nthreads)
    if by == "component":
        terms, values = sums.columns, np.array([part for _, part in _each(model, rows, run)])
    else:
        terms, values = tuple((k,) for k in range(len(design.names))), _shap(model, rows, run)
    values = values.reshape(len(terms), scale.width)
    order = by_size(np.abs(values).sum(axis=1))
    names = [design.component_name(terms[i]) for i in order]
    said = {}
    for k, predictor in enumerate(design.predictors):
        is_new = rows.unknown is not None and rows.unknown[0, k]
        text = "unknown" if is_new else value_texts(predictor.decode(rows.x[:, k]), 5)[0]
        said[predictor.name] = f"{predictor.name} = {text}"
    table = {
        by: [INTERCEPT, *names],
        "at": ["", *(", ".join(said[part] for part in name.split(":")) for name in names)],
        **scale.columns(np.vstack([scale(intercept), values[order]])),
    }
    notes = {}
    if design.outcome.classes is not None:
        shares = model.scores.probabilities(model.score_rows(rows, run.nthreads))[0].tolist()
        notes["probabilities"] = dict(zip(map(str, design.outcome.classes), shares, strict=True))
    return scale.labelled(pd.DataFrame(table), "explanation", **notes)


def importance(
    model: Model,
    data: Any = None,
    *,
    by: str = "component",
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
    """
    rows, scale = optional_rows(model, data, unknown), Scale(model)
    checks.choice("by", by, ("component", "predictor", "order"))
    if rows is None and isinstance(model, PrunedModel) and by == "component":
        kept = model.components.loc[model.components["kept"], ["component", "order", "model_share"]]
        table = kept.rename(columns={"model_share": "share"})
    else:
        with running(model.threads(nthreads), progress) as run:
            table = sizes(model, rows or required_rows(model, data, unknown), by, run)
    table = table.iloc[by_size(table["share"])].reset_index(drop=True)
    return scale.labelled(table, "importance")


def sizes(model: Model, rows: Rows, by: str, run: Run) -> pd.DataFrame:
    """Tabulate the importance of the terms, in the model's order."""
    design, scale = model.design, Scale(model)
    components = model.decomposition(run.nthreads)[1].columns
    orders = np.array([len(term) for term in components], np.int64)
    labels: dict[str, Any]
    terms: Any
    if by == "component":
        names = pd.Series([design.component_name(term) for term in components], dtype=str)
        labels = {by: names, "order": orders}
        terms = (values for _, values in _each(model, rows, run))
    elif by == "predictor":
        labels, terms = {by: design.names}, _shap(model, rows, run)
    else:
        labels = {by: np.unique(orders)}
        terms = np.zeros((len(labels[by]), len(rows.x), scale.width))
        for columns, values in _each(model, rows, run):
            terms[labels[by].searchsorted(len(columns))] += values
    total, variances, means = np.zeros((len(rows.x), scale.width)), [], []
    for values in terms:
        total += values
        variances.append(_variance(values))
        means.append(np.abs(values).mean(axis=0))
    by_class = np.reshape(means, (-1, scale.width))
    measures = {
        "share": np.array(variances) / (_variance(total) or np.inf),
        "mean_abs": by_class.mean(axis=1),
    }
    return pd.DataFrame(labels | measures | scale.columns(by_class, "mean_abs"))


def _variance(values: Floats) -> float:
    # Taking off the first row makes the variance of a constant exactly 0.
    return float((values - values[0]).var(axis=0).sum())


def _each(model: Model, rows: Rows, run: Run) -> Iterator[tuple[Columns, Floats]]:
    """Yield each component's predictors and reported values, holding only a few at a time."""
    run.phase("Evaluating the components")
    sums = model.decomposition(run.nthreads)[1]
    cells = locate(sums.cuts, rows.x, run.nthreads)
    size = max(run.nthreads, BLOCK // (len(rows.x) * model.scores.width))
    for start in range(0, len(sums), size):
        which = np.arange(start, min(start + size, len(sums)), dtype=np.int32)
        block = sums.evaluator.each(cells, which, model.scores.n_centred, run.nthreads)
        for columns, values in zip(sums.columns[start:], block.swapaxes(1, 2), strict=False):
            if rows.unknown is not None:
                values[rows.unknown[:, columns].any(axis=1)] = 0
            yield columns, values
        run.tick((start + len(which)) / len(sums))


def _shap(model: Model, rows: Rows, run: Run) -> Floats:
    """Return the SHAP values as (predictors, rows, reported scores)."""
    shap = np.zeros((*rows.x.shape[::-1], Scale(model).width))
    for columns, values in _each(model, rows, run):
        part = values / len(columns)
        for k in columns:
            shap[k] += part
    return shap


def _as_table(row: Any) -> Any:
    if isinstance(row, pd.Series | Mapping) and not any(np.ndim(v) for _, v in row.items()):
        return pd.DataFrame([dict(row.items())])
    if isinstance(row, np.ndarray | list | tuple) and np.ndim(row) == 1:
        return row[None] if isinstance(row, np.ndarray) else [list(row)]
    return row
