"""A pruned model with a few round bands for each predictor."""

from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from .. import checks
from ..arrays import Floats
from ..design import Observations, Training
from ..design.frames import read_table
from ..objectives import Objective
from ..records.box_sums import BoxSums, locate
from ..records.footprints import Footprint
from ..records.pruned import Panels, PrunedRecord, Simplification, intercept_of
from ..records.sketch import Sketch, curvatures_of, sketch_of
from .band_values import averaged, refined
from .banding import choose_cuts

P = TypeVar("P", bound=Panels)

_MOST_BANDS = 1000
# The rows that are made up, and the most numbers in them.
_N_ROWS, _MOST_NUMBERS = 2**16, 2**24
_N_FEW = 2**12
_MOST_RAKED, _RAKINGS = 8, 5


def simplify(
    model: PrunedRecord, max_bands: int, data: Any, y: Any, weights: Any, offset: Any
) -> PrunedRecord:
    """Return the record of `PrunedModel.simplify`, which describes the arguments."""
    max_bands = checks.integer("max_bands", max_bands, 2, _MOST_BANDS)
    objective, (intercept, store), nthreads = model.objective, model.terms, model.threads(None)
    rows, has_outcome = _real_rows(model, data, y, weights, offset)
    sketch = model.sketch or Sketch.guessed(store, model.marginals)
    if rows is not None:
        sketch = sketch_of(objective, intercept, store, rows, nthreads)
    n_columns = len(store.cuts)
    x = sketch.draw(min(_N_ROWS, _MOST_NUMBERS // n_columns), n_columns) if rows is None else rows.x
    before = intercept + store.total(x, nthreads=nthreads)
    observed = Observations(y=np.zeros(len(x))) if rows is None else rows
    curvatures = curvatures_of(objective, observed, before)
    if rows is None:
        # These rows were drawn in proportion to their curvature, which the weights undo.
        # The footprints know nothing of an offset, which these weights include.
        raked = _raked(x, 1 / curvatures, () if model.design.offset else model.footprints)
        observed, curvatures = Observations(y=observed.y, weights=raked), raked * curvatures

    places = curvatures.cumsum().searchsorted((np.arange(_N_FEW) + 0.5) / _N_FEW * curvatures.sum())
    few = x[places]
    cells, cuts = locate(store.cuts, few), [np.empty(0)] * n_columns
    for histogram in sketch.histograms:
        (k,) = histogram.columns
        cuts[k] = choose_cuts(model.design.predictors[k], store, histogram, cells, max_bands)
    banded = averaged(store, sketch.histograms, tuple(cuts))
    after = intercept + banded.total(x, nthreads=nthreads)
    if rows is not None:
        fixed = [model.design.position(name) for name, _ in model.params.monotone]
        banded = refined(banded, x, curvatures, before - after, fixed)
        after = intercept + banded.total(x, nthreads=nthreads)
    shift = _keeping_totals(objective, observed, observed.shifted(before), observed.shifted(after))
    after += shift

    variance, lost = objective.variances(np.stack([before, after - before]), curvatures)
    errors = None
    if has_outcome:
        losses = objective.row_loss(observed.y, observed.shifted(np.stack([before, after])))
        errors = tuple(objective.error(observed.mean(losses)).tolist())
    earlier = model.simplification
    report = Simplification(
        max_bands=max_bands if earlier is None else min(max_bands, earlier.max_bands),
        variance_lost=float(lost / (variance or 1)) + (earlier.variance_lost if earlier else 0),
        errors=errors,
        is_measured=rows is not None,
    )
    simple = replace(
        model,
        intercept=intercept_of(intercept + shift),
        store=banded,
        sketch=sketch,
        simplification=report,
        kept_forest=None,
        oob_scores=None,
        row_keys=None,
    )
    if (
        rows is not None
        and model.oob_scores is not None
        and np.array_equal(rows.keys, model.row_keys)
    ):
        # This errs towards too large an error, as the change also undoes what was overfitted.
        simple = replace(simple, oob_scores=model.oob_scores + after - before, row_keys=rows.keys)
    return _redrawn(simple, _share_ratios(objective, store, banded, few))


def _real_rows(
    model: PrunedRecord, data: Any, y: Any, weights: Any, offset: Any
) -> tuple[Training | None, bool]:
    """Return the rows that were given or that the model holds, and whether they have outcomes."""
    if data is None:
        if not (y is None and weights is None and offset is None):
            raise TypeError("y, weights and offset describe the rows of data, so pass data too.")
        return model.held_training, model.held_training is not None
    outcome, table = model.design.outcome, read_table(data, model.design.columns)
    named = set(outcome.columns) <= set(table.names)
    if has_outcome := y is not None or (named and model.design.formula is not None):
        rows = model.observe(data, y, weights=weights, offset=offset)
        model.objective.check(rows)
    else:
        stand_in = np.full(table.n_rows, (outcome.classes or [1.0])[0], object)
        rows = model.observe(data, stand_in, weights=weights, offset=offset)
    return rows, has_outcome


def _raked(x: Floats, weights: Floats, footprints: tuple[Footprint, ...]) -> Floats:
    """Weigh made-up rows to cover the largest pairs as the real ones did, which a copula cannot."""
    pairs = [footprint for footprint in footprints if len(footprint.columns) == 2][:_MOST_RAKED]
    places = [np.ravel_multi_index(locate(f.cuts, x[:, f.columns]), f.mass.shape) for f in pairs]
    for pair, cells in [*zip(pairs, places, strict=True)] * _RAKINGS:
        found = np.bincount(cells, weights, pair.mass.size) * (pair.mass.sum() / weights.sum())
        # A cell without real rows keeps a twentieth of one.
        weights *= ((pair.mass.ravel() + 0.05) / (found + 0.05))[cells]
    return weights


def _keeping_totals(
    objective: Objective, observed: Observations, before: Floats, after: Floats
) -> Floats:
    """Return what to add to the scores `after` so that they predict the same totals."""
    if objective.link == "identity":
        return np.asarray(observed.mean((before - after).T))
    from scipy.optimize import least_squares

    totals = observed.mean(objective.response(before).T)

    def surplus(shift: Floats) -> Floats:
        return np.asarray(observed.mean(objective.response(after + shift).T) / totals - 1)

    return np.asarray(least_squares(surplus, np.zeros(objective.width), gtol=1e-15).x)


def _share_ratios(objective: Objective, old: BoxSums, new: BoxSums, x: Floats) -> Floats:
    """Return by what factor each component's share of the model's variance has changed."""
    shares = []
    for sums in (old, new):
        variances = objective.variances(np.concatenate([sums.total(x)[None], sums.each(x)]), None)
        shares.append(variances[1:] / (variances[0] or 1))
    return np.divide(shares[1], shares[0], out=np.ones(len(old)), where=shares[0] > 0)


def _redrawn(model: PrunedRecord, share_ratios: Floats) -> PrunedRecord:
    """Make the shares and the panels those of the model's new components."""
    design, store, table = model.design, model.store, model.components.copy()
    names = [design.component_name(columns) for columns in store.columns]
    table["model_share"] *= pd.Series(share_ratios, names).reindex(table["component"]).to_numpy()
    if (display := model.display) is None:
        return replace(model, components=table)

    def with_bands(name: str, panels: P) -> P:
        if name not in names:
            return panels
        cuts = dict(zip(panels.S, store.own_cuts(names.index(name)), strict=True))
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
