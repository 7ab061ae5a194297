"""A pruned model as a forest of one family, which any version of R can evaluate.

Its trees are the components, and their leaves are the corners. R takes a missing value for one that
is below every edge, as we do for numbers, unless its version refuses such rows.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from ...design import Predictor
from ...io.packing import padded_sets
from ...records.box_sums import OPEN, BoxSums
from ...records.fit import Fit
from ...records.forest import ForestRecord
from ...records.leaves import Leaves
from ...records.pruned import PrunedRecord

# R has several objects for each leaf, among them a matrix of its edges on all predictors.
_MOST_LEAVES, _MOST_EDGES = 200_000, 20_000_000


def one_family(model: PrunedRecord) -> ForestRecord:
    """Return a forest that predicts as the model does, in which no factor has a missing level."""
    (intercept, sums), design = model.terms, model.design
    if len(sums.weights) > (most := min(_MOST_LEAVES, _MOST_EDGES // len(design.names))):
        raise ValueError(
            f"The model is too large for R: it would have more than {most:,} leaves. "
            "Write model.simplify() instead."
        )
    if model.rounding is not None:
        sums = replace(
            sums, cuts=tuple(map(model.rounding.thresholds, range(len(sums.cuts)), sums.cuts))
        )
    predictors, marginals = list(design.predictors), list(model.marginals)
    for k, predictor in enumerate(design.predictors):
        if None in predictor.levels:
            sums = _with_missing_lowest(sums, k, predictor)
            levels, given = (
                tuple(level for level in order if level is not None)
                for order in (predictor.levels, predictor.given_levels)
            )
            predictors[k] = replace(predictor, levels=levels, given_levels=given, has_missing=False)
        # R takes an edge for open if it is the root's, so that must lie below all cuts.
        first = sums.cuts[k][np.isfinite(sums.cuts[k])].min(initial=1e300)
        low = marginals[k].low if -np.inf < marginals[k].low < first else first - abs(first) / 2 - 1
        marginals[k] = replace(
            marginals[k], low=low, high=np.fmax(marginals[k].high, low), n_missing=0
        )
    lower = np.pad(sums.lower, [(1, 0), (0, 0)])
    trees = BoxSums(
        sums.cuts,
        padded_sets([(), *sums.columns]),
        np.r_[0, sums.offsets + 1],
        lower,
        np.full_like(lower, OPEN),
        np.vstack([intercept, sums.weights]),
    )
    fields: dict[str, Any] = {
        "design": replace(design, predictors=tuple(predictors)),
        "params": replace(model.params, n_families=1, export_forest=False),
        "marginals": tuple(marginals),
    }
    grown = Leaves(trees, np.zeros(len(lower), np.int32))
    return ForestRecord(**model.fields_of(Fit) | fields, grown=grown, training=model.held_training)


def _with_missing_lowest(sums: BoxSums, k: int, factor: Predictor) -> BoxSums:
    """Take a factor's missing level out of the codes, and give it the cell below them.

    A corner that includes the missing level becomes three: one that starts in the new cell, one
    that cancels it from the first code on, and one that starts where the corner did.
    """
    missing, n_codes = factor.levels.index(None) + 1, len(factor.levels) - 1
    is_along = sums.sets.repeat(np.diff(sums.offsets), axis=0) == k
    cells = (sums.lower * is_along).sum(axis=1)
    codes = np.r_[0, np.ceil(sums.cuts[k])].astype(np.int32)[cells]
    starts = np.stack(
        [codes - (codes > missing), np.zeros_like(codes), np.ones_like(codes)], axis=1
    )
    holds = (cells > 0) & (codes <= missing)
    signs = np.stack([starts[:, 0] <= n_codes, holds, -1 * holds], axis=1)
    corners, part = np.nonzero(signs)
    lower = np.where(is_along[corners], starts[corners, part, None], sums.lower[corners])
    cuts = (*sums.cuts[:k], np.r_[-np.inf, 2 : n_codes + 1], *sums.cuts[k + 1 :])
    weights = sums.weights[corners] * signs[corners, part, None]
    return BoxSums(cuts, sums.sets, corners.searchsorted(sums.offsets), lower, None, weights)
