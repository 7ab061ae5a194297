"""Checks a model on rows with outcomes."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..design import Training, Unknown
from ..design.frames import read_table
from ..messages import listing
from ..records.fit import Fit, record_of
from ..running import Run, running
from .bins import bins_along, bins_of, merged_into
from .drift import drift_table, has_drifted
from .held_out import honest_scores
from .inputs import some_of
from .losses import WORDS, Loss
from .residuals import Residuals, leftover
from .scales import Scale
from .words import number_text

# The residuals are tested over the pairs of so many predictors, each cut into so many bins.
_MOST_PAIRED, _PAIR_BINS = 15, 4
# Above every label of `bins_along`, so that two labels fit into one number.
_N_LABELS = 64
#: Residuals count as a finding below this p.
SIGNIFICANT = 0.05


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
        return [*self._on_errors(), *self._on_calibration(), *self._on_predictors()]

    def _on_errors(self) -> Iterator[str]:
        metric, model, constant, _ = self.errors.iloc[0]
        model, constant = number_text(model, 4), number_text(constant, 4)
        yield f"The {metric} is {model}, where a constant has {constant}."
        if "estimate" in self.errors.attrs:
            yield (
                "Only some families predict each row out of bag, which adds noise. For all "
                f"together, the fit estimates {number_text(self.errors.attrs['estimate'], 4)}."
            )

    def _on_calibration(self) -> Iterator[str]:
        bins, notes = self.calibration, self.calibration.attrs
        actual, expected = (number_text(bins[k] @ bins["share"], 4) for k in ("actual", "expected"))
        if not notes["classes"]:
            yield f"The mean {notes['outcome']} is {actual}, and {expected} was expected."
        gap = np.average(abs(bins["actual"] - bins["expected"]), weights=bins["share"])
        verdict = "more than" if notes["p_value"] < SIGNIFICANT else "within"
        yield f"The calibration is off by {number_text(gap, 2)} on average: {verdict} chance."

    def _on_predictors(self) -> Iterator[str]:
        left = self.residuals.loc[self.residuals["p_value"] < SIGNIFICANT, "term"].tolist()
        yield f"The residuals depend on {listing(left)}." if left else "The residuals show nothing."
        moved = self.drift.loc[has_drifted(self.drift), "predictor"].tolist()
        yield f"These have drifted: {listing(moved)}." if moved else "No predictor has drifted far."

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

    Raises
    ------
    ValueError, TypeError
        If there are no rows with outcomes, or `data` does not suit the model.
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
        # Only the training rows themselves match their histograms far better than chance.
        is_alike = bool((drift["psi"] <= 0.01 * drift["chance"]).all())
        scores, is_oob, source = honest_scores(model, rows, is_alike, run)
        if not (is_scored := ~np.isnan(scores[:, 0])).all():
            rows, scores = some_of(rows, is_scored), scores[is_scored]
            is_oob, index = is_oob[is_scored], index[is_scored]
        scores = rows.shifted(scores)
        residuals = Residuals(scale, rows, scores)
        calibration, p_value = _calibration(residuals, len(rows))
        by_predictor, left = _along_predictors(model, rows, residuals, run)
    classes = model.design.outcome.classes
    names = [".pred"] if classes is None else [f".pred_{label}" for label in classes]
    predictions = pd.DataFrame(model.objective.response(scores), index, names)
    outcome = scale.observed_unit + (" per unit of exposure" if residuals.per_exposure else "")
    errors = _errors(model, rows, scores)
    if is_oob.all() and model.estimate is not None:
        estimate = float(model.objective.error(model.estimate.loss))
        # The fit's estimate is worth a mention if it is clearly lower, on nearly the same rows.
        if estimate < 0.99 * errors["model"][0] and len(rows) > 0.9 * model.marginals[0].n_rows:
            errors.attrs["estimate"] = estimate
    return Diagnosis(
        errors,
        predictions.assign(out_of_bag=is_oob),
        scale.labelled(calibration, "calibration", p_value=p_value, outcome=outcome),
        scale.labelled(_lift(calibration, min(0, rows.y.min())), "lift"),
        scale.labelled(by_predictor, "by_predictor", outcome=outcome),
        Scale(model).labelled(left, "residuals"),
        scale.labelled(drift, "drift"),
        source,
    )


def _errors(model: Fit, rows: Training, scores: Floats) -> pd.DataFrame:
    objective = model.objective
    constant = rows.shifted(np.tile(objective.base_score(rows), (len(rows), 1)))
    losses, baseline = (objective.row_loss(rows.y, each) for each in (scores, constant))
    mean, spread = rows.mean(losses), rows.standard_error(losses)
    error, upper, of_constant = objective.error(
        np.array([mean, mean + spread, rows.mean(baseline)])
    )
    lines = [(objective.metric, error, of_constant, upper - error)]
    for name in ("error", "auc"):
        if name in objective.loss_names and (loss := Loss.of(objective, name)).is_defined(rows.y):
            lines.append((WORDS[name], loss(scores, rows), loss(constant, rows), np.nan))
    return pd.DataFrame(lines, columns=["metric", "model", "constant", "se"])


def _calibration(residuals: Residuals, n_rows: int) -> tuple[pd.DataFrame, float]:
    """Tabulate bins of the prediction, with the p-value of a test that all are calibrated."""
    from scipy.special import chdtrc

    count, tables = int(np.clip(n_rows // 30, 2, 10 if n_rows < 20_000 else 20)), []
    for column, rates in enumerate(residuals.rates.T):
        # Rounding must not set apart rows that have the same rate.
        bins = bins_of(rates.astype(np.float32).astype(float), count, residuals.exposure)
        tables.append(residuals.table(residuals.totals(bins, column), first=column))
    table = pd.concat(tables, ignore_index=True)
    noisy = table[table["se"] > 0]
    statistic = np.square((noisy["actual"] - noisy["expected"]) / noisy["se"]).sum()
    return table, float(chdtrc(len(table), statistic))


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
    """Return the tables ``by_predictor`` and ``residuals``."""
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
        totals = residuals.totals(coarse[j].astype(np.intp) * _N_LABELS + coarse[k])
        found[model.design.component_name((j, k))] = leftover(
            totals, *divmod(totals.bins, _N_LABELS)
        )
        run.tick(0.5 + 0.5 * done / len(pairs))
    left = pd.DataFrame(found.values(), columns=["size", "p_value"])
    left.insert(0, "term", list(found))
    left = left.sort_values(["p_value", "size"], ascending=[True, False], ignore_index=True)
    left["p_value"] = (left["p_value"] * len(left)).clip(upper=1)
    return pd.concat([tables[k] for k in order], ignore_index=True), left
