"""A pruned model with a few round bands for each predictor."""

from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from ... import checks
from ...arrays import Floats, Ints
from ...objectives import Objective
from ...records.box_sums import BoxSums, locate
from ...records.pruned import Panels, PrunedRecord, Simplification, intercept_of
from ...records.sketch import Sketch
from .banding import Banding, groups, stretches
from .evidence import Evidence, evidence_for
from .values import averaged, on_values, refined

P = TypeVar("P", bound=Panels)

_MOST_BANDS = 256
# The bands and the new shares are found on so many of the rows.
_N_FEW = 2**12
# Prediction intervals are kept if the mean loss rises by at most this share. They should then be
# wider by only half as much.
_SLIGHT_RISE = 0.04


def simplify(
    model: PrunedRecord, max_bands: int, data: Any, y: Any, weights: Any, offset: Any
) -> PrunedRecord:
    """Return the record of `PrunedModel.simplify`, which describes the arguments."""
    max_bands = checks.integer("max_bands", max_bands, 2, _MOST_BANDS)
    objective, (intercept, store), nthreads = model.objective, model.terms, model.threads(None)
    rows = evidence_for(model, data, y, weights, offset)
    # A few rows, taken in proportion to their curvature, can count alike.
    ranks = rows.curvatures.cumsum() / rows.curvatures.sum()
    few = rows.x[ranks.searchsorted((np.arange(_N_FEW) + 0.5) / _N_FEW)]
    bandings, grouped = _bandings(model, rows.sketch, locate(store.cuts, few), max_bands)

    banded, numbers = averaged(store, bandings), np.zeros_like(rows.x, order="F")
    for k, banding in bandings.items():
        numbers[:, k] = banding.of(rows.x[:, k])
    if rows.are_real:
        shortfall = rows.scores - banded.total(numbers, nthreads=nthreads)
        fixed = [model.design.position(name) for name, _ in model.params.monotone]
        banded = refined(banded, numbers, rows.curvatures, shortfall, fixed)
    change = intercept + banded.total(numbers, nthreads=nthreads) - rows.scores
    shift = _keeping_totals(objective, rows, change)
    losses = _losses(model, rows, change + shift, max_bands, grouped)
    simple = replace(
        model,
        intercept=intercept_of(intercept + shift),
        store=on_values(banded, bandings),
        sketch=rows.sketch,
        simplification=losses,
        spread=model.spread if _errs_alike(model, losses) else None,
        kept_forest=None,
        oob_scores=None,
        row_keys=None,
    )
    if model.oob_scores is not None and rows.have_keys(model.row_keys):
        # These scores overstate the error a little: the change also removes some overfitting,
        # which out-of-bag scores never had.
        scores = model.oob_scores + change + shift
        simple = replace(simple, oob_scores=scores, row_keys=model.row_keys)
    return _with_new_tables(simple, _share_ratios(objective, store, simple.store, few))


def _bandings(
    model: PrunedRecord, sketch: Sketch, cells: Ints, max_bands: int
) -> tuple[dict[int, Banding], dict[str, tuple[int, ...]]]:
    """Return each used predictor's bands, and the band of each level of the regrouped factors."""
    design, display = model.design, model.display
    panels = [] if display is None else [*display.coarse.values(), *display.asis.values()]
    # The bands of these factors must be stretches of their levels, and cannot be regrouped.
    in_order = {*design.kept_order, *dict(model.params.monotone)}
    in_order.update(name for maps in panels if maps.kept for name in maps.C)
    bandings, grouped = {}, {}
    for histogram in sketch.histograms:
        (k,) = histogram.columns
        predictor = design.predictors[k]
        is_free = predictor.levels and not predictor.ordered and predictor.name not in in_order
        if is_free and len(model.store.cuts[k]) >= max_bands:
            bandings[k] = groups(model.store, histogram, cells, max_bands)
            codes = np.arange(1, len(predictor.levels) + 1, dtype=np.float64)
            grouped[predictor.name] = tuple(bandings[k].of(codes).tolist())
        else:
            bandings[k] = stretches(predictor, model.store, histogram, cells, max_bands)
    return bandings, grouped


def _losses(
    model: PrunedRecord, rows: Evidence, change: Floats, max_bands: int, grouped: dict[str, Any]
) -> Simplification:
    objective, observed, errors = model.objective, rows.observed, None
    variance, lost = objective.variances(np.stack([rows.scores, change]), rows.curvatures)
    if rows.have_outcomes:
        both = observed.shifted(np.stack([rows.scores, rows.scores + change]))
        mean_losses = observed.mean(objective.row_loss(observed.y, both))
        errors = tuple(objective.error(mean_losses).tolist())
    earlier = model.simplification
    return Simplification(
        max_bands=max_bands if earlier is None else min(max_bands, earlier.max_bands),
        variance_lost=float(lost / (variance or 1)) + (earlier.variance_lost if earlier else 0),
        errors=errors,
        is_measured=rows.are_real,
        groups=grouped,
    )


def _errs_alike(model: PrunedRecord, losses: Simplification) -> bool:
    """Tell whether the simpler model's residuals are still about as large as the model's."""
    if (estimate := model.estimate) is None:
        return False
    explained = estimate.constant_loss - estimate.loss
    return losses.variance_lost * explained <= _SLIGHT_RISE * estimate.loss


def _keeping_totals(objective: Objective, rows: Evidence, change: Floats) -> Floats:
    """Return what to add to a change of the scores so that it leaves the predicted totals alone."""
    observed, before = rows.observed, rows.observed.shifted(rows.scores)
    if objective.is_quadratic:
        return np.asarray(observed.mean(-change.T))
    from scipy.optimize import least_squares

    totals = observed.mean(objective.response(before).T)

    def surplus(shift: Floats) -> Floats:
        return np.asarray(observed.mean(objective.response(before + change + shift).T) / totals - 1)

    return np.asarray(least_squares(surplus, np.zeros(objective.width), gtol=1e-15).x)


def _share_ratios(objective: Objective, old: BoxSums, new: BoxSums, x: Floats) -> Floats:
    """Return by what factor each component's share of the model's variance has changed."""
    shares = []
    for sums in (old, new):
        variances = objective.variances(np.concatenate([sums.total(x)[None], sums.each(x)]), None)
        shares.append(variances[1:] / (variances[0] or 1))
    return np.divide(shares[1], shares[0], out=np.ones(len(old)), where=shares[0] > 0)


def _with_new_tables(model: PrunedRecord, share_ratios: Floats) -> PrunedRecord:
    """Make the shares and the panels those of the model's new components."""
    design, store, table = model.design, model.store, model.components.copy()
    names = [design.component_name(columns) for columns in store.columns]
    table["model_share"] *= pd.Series(share_ratios, names).reindex(table["component"]).to_numpy()
    if (display := model.display) is None:
        return replace(model, components=table)

    places = {name: index for index, name in enumerate(names)}

    def with_bands(name: str, panels: P) -> P:
        if name not in places:
            return panels
        cuts = dict(zip(panels.S, store.own_cuts(places[name]), strict=True))
        return replace(panels, cuts={k: cuts[k] for k in panels.C})

    coarse = {name: with_bands(name, panels) for name, panels in display.coarse.items()}
    asis = {name: with_bands(name, panels) for name, panels in display.asis.items()}
    counts = {name: panels.cells for name, panels in (asis | coarse).items()}
    forms = display.forms.assign(heat_maps=[counts[name] for name in display.forms["component"]])
    table["heat_maps"] = table["component"].map(counts).astype("Int64").where(table["kept"])
    forms = forms.astype({"heat_maps": np.int64})
    return replace(
        model, components=table, display=replace(display, coarse=coarse, asis=asis, forms=forms)
    )
