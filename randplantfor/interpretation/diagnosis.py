"""The checks that a validator asks for."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats, Mask
from ..design import Training, Unknown
from ..design.frames import read_table
from ..messages import counted, listing, warn
from ..records.fit import Fit, record_of
from ..running import Run, running
from .drift import drift_table
from .inputs import some_of
from .losses import WORDS, Loss
from .residuals import Residuals, bins_along, bins_of, leftover, merged_into
from .scales import Scale

_MOST_PAIRED, _PAIR_BINS = 15, 4
#: Residuals count as a finding below this p, and drift above this index.
SIGNIFICANT, LARGE_DRIFT = 0.05, 0.1


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis:
    """What `diagnose` found. `plot` draws it, and each of its tables but the first two.

    In the tables of bins, ``rows`` counts rows and ``share`` is their share of the weight;
    ``actual`` and ``expected`` are the means of the outcome and the prediction, for a unit of
    exposure if a log link has an offset; and ``se`` is the standard error of their difference.
    With over two classes, each has its own lines.

    Attributes
    ----------
    errors : pandas.DataFrame
        For each ``metric``, the error of the ``model`` and of the best ``constant``. The first is
        the metric of the fit, and has a standard error, ``se``.
    predictions : pandas.DataFrame
        Those that were judged, as `predict` names them, by position in the data. ``out_of_bag``
        tells which are.
    calibration : pandas.DataFrame
        Bins of the prediction, upwards.
    lift : pandas.DataFrame
        The same bins, downwards: the ``share`` of the weight so far, the share of the outcome's
        total that it ``captured``, and the bin's ``lift``, its mean over that of all rows. For an
        outcome that can be negative, these count from its smallest value.
    by_predictor : pandas.DataFrame
        Bins of each ``predictor``, named in ``bin``.
    residuals : pandas.DataFrame
        For each predictor and for pairs of up to 15, the ``term``: ``size``, the standard deviation
        of what it could still add to the score, and ``p_value``, corrected for the number of terms.
    drift : pandas.DataFrame
        For each ``predictor``: ``psi``, its population stability index against the training rows;
        ``chance``, the index to expect without drift; and ``outside``, the share of rows beyond
        the training range or with an unseen value.
    source : str
        The rows, in words.
    """

    errors: pd.DataFrame
    predictions: pd.DataFrame
    calibration: pd.DataFrame
    lift: pd.DataFrame
    by_predictor: pd.DataFrame
    residuals: pd.DataFrame
    drift: pd.DataFrame
    source: str

    @property
    def findings(self) -> list[str]:
        """The results, in a few sentences."""
        metric, model, constant, _ = self.errors.iloc[0]
        left = self.residuals.loc[self.residuals["p_value"] < SIGNIFICANT, "term"].tolist()
        excess = self.drift["psi"] - 3 * self.drift["chance"]
        moved = self.drift.loc[excess > LARGE_DRIFT, "predictor"].tolist()
        notes = self.calibration.attrs
        totals = (
            f"The mean outcome is {notes['actual']:.4g}, and {notes['expected']:.4g} was expected."
        )
        is_off = notes["p_value"] < SIGNIFICANT
        return [
            f"The {metric} is {model:.4g}, where a constant has {constant:.4g}.",
            *[totals] * (not notes["classes"]),
            "The calibration is off by more than chance."
            if is_off
            else "The calibration is within chance.",
            f"The residuals still depend on {listing(left)}."
            if left
            else "Nothing is found in the residuals.",
            f"These have drifted: {listing(moved)}." if moved else "No predictor has drifted far.",
        ]

    def __repr__(self) -> str:
        return "\n".join([f"Diagnosis on {self.source}", *(f"  {text}" for text in self.findings)])


def diagnose(
    model: Any,
    data: Any = None,
    y: Any = None,
    *,
    weights: Any = None,
    offset: Any = None,
    groups: Any = None,
    unknown: Unknown = "average",
    nthreads: int | None = None,
    progress: bool | None = None,
) -> Diagnosis:
    """Check a model on rows with outcomes: its error, calibration, lift, residuals and drift.

    Training rows are recognised, and judged by their out-of-bag predictions.

    Parameters
    ----------
    model : PrunedModel or Forest
    data : data frame or 2-D array, optional
        By default the training rows, if the model holds them.
    y : vector, optional
        Their outcome, unless `data` holds that of the formula.
    weights, offset, groups : str or vector, optional
        Those of the rows in `data`. By default the columns that the fit named.
    unknown : {"average", "error"}, default "average"
        As in `predict`. Unseen values are counted in ``drift``.
    nthreads : int, optional
    progress : bool, optional
        As in `rpf`.

    Returns
    -------
    Diagnosis
    """
    model = record_of(model)
    if data is not None:
        data = read_table(data, model.design.columns)
        data.require(model.design.columns)
        rows = model.observe(
            data, y, weights=weights, offset=offset, groups=groups, unknown=unknown
        )
    elif model.held_training is None or not (y is weights is offset is groups is None):
        raise ValueError("diagnose() needs rows with their outcomes. Pass them as data.")
    else:
        rows = model.held_training
    with running(model.threads(nthreads), progress) as run:
        run.phase("Diagnosing")
        drift, index, scale = drift_table(model, rows), rows.rows.index, Scale(model, True)
        is_alike = bool((drift["psi"] <= 0.01 * drift["chance"]).all())
        scores, is_oob, source = _honest_scores(model, rows, is_alike, run)
        if not (is_scored := ~np.isnan(scores[:, 0])).all():
            rows, scores, is_oob, index = (
                some_of(rows, is_scored),
                scores[is_scored],
                is_oob[is_scored],
                index[is_scored],
            )
        scores = rows.shifted(scores)
        residuals = Residuals(scale, rows, scores)
        calibration, notes = _calibration(residuals, rows, scale)
        by_predictor, left = _along_predictors(model, rows, residuals, run)
    classes = model.design.outcome.classes
    names = [".pred"] if classes is None else [f".pred_{label}" for label in classes]
    predictions = pd.DataFrame(model.objective.response(scores), index, names)
    per = " per unit of exposure" * (model.objective.link == "log" and rows.offset is not None)
    notes["outcome"] = scale.unit.replace("probability", "rate") + per
    return Diagnosis(
        _errors(model, rows, scores),
        predictions.assign(out_of_bag=is_oob),
        scale.labelled(calibration, "calibration", **notes),
        scale.labelled(_lift(calibration, min(0, rows.y.min())), "lift"),
        scale.labelled(by_predictor, "by_predictor", outcome=notes["outcome"]),
        Scale(model).labelled(left, "residuals"),
        scale.labelled(drift, "drift"),
        source,
    )


def _honest_scores(
    model: Fit, rows: Training, is_alike: bool, run: Run
) -> tuple[Floats, Mask, str]:
    """Return scores that have not seen their row's outcome, which are out of bag, and in words."""
    scores, held = model.score_rows(rows.rows, run.nthreads), model.held_training
    keys = getattr(model, "row_keys", None) if held is None else held.keys
    count, is_oob = counted(len(rows), "row"), np.zeros(len(rows), bool)
    if keys is None:
        # All that is left to know them by is their number and their histograms.
        is_seen = abs(len(rows) - model.marginals[0].n_rows) < 0.01 * len(rows) and is_alike
    else:
        places = _places_among(rows.keys, keys)
        is_seen = bool((places >= 0).any())
        if is_seen and model.oob_scores is not None:
            is_oob = places >= 0
            scores[is_oob] = model.oob_scores[places[is_oob]]
            which = (
                "training rows" if is_oob.all() else f"rows, {is_oob.sum():,} of them training rows"
            )
            return scores, is_oob, f"{len(rows):,} {which}, judged out of bag"
    if not is_seen:
        return scores, is_oob, count if keys is None else f"{len(rows):,} new rows"
    warn(
        "These are training rows, and the model has no out-of-bag predictions of them, so it looks "
        "better than it is. Pass new rows. A file holds those predictions only if it was saved "
        "with include_data=True."
    )
    return scores, is_oob, f"{count} that the model was fitted to, which flatter it"


def _places_among(keys: Any, training: Any) -> Any:
    """Return each row's position among the training rows, or -1."""
    order = training.argsort(kind="stable")
    ordered, places = training[order], np.full(len(keys), -1)
    mine = keys.argsort(kind="stable")
    if np.array_equal(keys[mine], ordered):
        places[mine] = order
    # Where training rows often coincide, so do new ones, and only the whole set tells.
    elif (np.diff(ordered) == 0).mean() < 0.1:
        found = ordered.searchsorted(keys[mine]).clip(max=len(order) - 1)
        is_found = ordered[found] == keys[mine]
        if is_found.mean() > 3 * (np.diff(ordered) == 0).mean():
            places[mine[is_found]] = order[found[is_found]]
    return places


def _errors(model: Fit, rows: Training, scores: Floats) -> pd.DataFrame:
    objective = model.objective
    constant = rows.shifted(np.tile(objective.base_score(rows), (len(rows), 1)))
    losses, baseline = (objective.row_loss(rows.y, each) for each in (scores, constant))
    mean, spread = rows.mean(losses), rows.standard_error(losses)
    error, upper, of_constant = objective.error(
        np.array([mean, mean + spread, rows.mean(baseline)])
    )
    lines = [(objective.metric, error, of_constant, upper - error)]
    for name in ["error"] * bool(objective.n_classes) + ["auc"] * (objective.n_classes == 2):
        if (loss := Loss.of(objective, name)).is_defined(rows.y):
            lines.append((WORDS[name], loss(scores, rows), loss(constant, rows), np.nan))
    return pd.DataFrame(lines, columns=["metric", "model", "constant", "se"])


def _calibration(
    residuals: Residuals, rows: Training, scale: Scale
) -> tuple[pd.DataFrame, dict[str, Any]]:
    from scipy.special import chdtrc

    count, tables = int(np.clip(len(rows) // 30, 2, 10 if len(rows) < 20_000 else 20)), []
    for column, rates in enumerate(residuals.rates.T):
        # Rounding must not set apart rows that have the same rate.
        bins = bins_of(rates.astype(np.float32).astype(float), count, residuals.exposure)
        tables.append(residuals.table(residuals.totals(bins, column), first=column))
    table = pd.concat(tables, ignore_index=True)
    is_noisy = table["se"] > 0
    statistic = np.square(
        (table["actual"] - table["expected"])[is_noisy] / table["se"][is_noisy]
    ).sum()
    notes = {name: float(table[name] @ table["share"]) for name in ("actual", "expected")}
    return table, notes | {"p_value": float(chdtrc(len(table), statistic))}


def _lift(calibration: pd.DataFrame, floor: float) -> pd.DataFrame:
    table = calibration.iloc[::-1].drop(columns=["expected", "se"]).reset_index(drop=True)
    by = table["class"] if "class" in table else np.zeros(len(table))
    amounts = (table["actual"] - floor) * table["share"]
    amounts /= amounts.groupby(by).transform("sum")
    lift, captured = amounts / table["share"], amounts.groupby(by).cumsum()
    return table.assign(share=table["share"].groupby(by).cumsum(), captured=captured, lift=lift)


def _along_predictors(
    model: Fit, rows: Training, residuals: Residuals, run: Run
) -> tuple[pd.DataFrame, pd.DataFrame]:
    names, tables, found, coarse, ranges = model.design.names, [], {}, [], []
    for k, name in enumerate(names):
        labels, bins = bins_along(rows, k)
        totals = residuals.totals(labels)
        tables.append(residuals.table(totals, bins))
        tables[-1].insert(0, "predictor", name)
        found[name] = leftover(totals)
        means = totals.actual / totals.exposure
        deviations = means - np.average(means, 0, totals.exposure[:, 0])
        ranges.append((totals.exposure * deviations**2).sum())
        coarse.append(merged_into(labels, _PAIR_BINS).astype(np.uint8))
        run.tick(0.5 * (k + 1) / len(names))
    # The predictors along which the outcome differs most come first, and are the ones paired.
    order = np.lexsort([-np.array(ranges), ~np.isin(np.arange(len(names)), model.used_columns)])
    pairs = list(combinations(order[:_MOST_PAIRED].tolist(), 2))
    for done, (j, k) in enumerate(pairs, 1):
        totals = residuals.totals(coarse[j].astype(np.intp) * 64 + coarse[k])
        found[model.design.component_name((j, k))] = leftover(totals, *divmod(totals.bins, 64))
        run.tick(0.5 + 0.5 * done / len(pairs))
    left = pd.DataFrame(found.values(), columns=["size", "p_value"])
    left.insert(0, "term", list(found))
    left = left.sort_values(["p_value", "size"], ascending=[True, False], ignore_index=True)
    left["p_value"] = (left["p_value"] * len(left)).clip(upper=1)
    return pd.concat([tables[k] for k in order], ignore_index=True), left
