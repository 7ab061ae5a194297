"""Growth that stops because the forest no longer improves, although its pruned model would.

Among many idle predictors, further splits add about as much noise to a forest as they find of an
interaction. Pruning drops the noise, so it would have gained from them. There are two signs of that
in a forest that stopped early: its pruned model is far better than itself, or a product of
predictors explains much of what that model leaves. A larger forest then decides.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from ...design import Training
from ...records.forest import ForestRecord
from ...records.pruned import PrunedRecord
from ...records.recipe import Recipe
from ...running import serial_blas
from . import plateau

# The first sign: the pruned model's loss is below this share of the forest's.
_FAR_BETTER = 0.6
# The size of the larger forest, as a multiple of `plateau.horizon`.
_HORIZONS = 4
# The share of the loss that a product must explain, and that the larger forest must save.
_LEAST_GAIN = 0.1
# The search for products costs rows times predictors cubed. Among more predictors, growth does not
# find them anyway.
_MOST_ROWS = 2000
_MOST_PREDICTORS = 80
# Pure noise stays below this z, even among the products of that many predictors.
_Z = 5.5


def grown_further(
    forest: ForestRecord, model: PrunedRecord, fit: Callable[[Recipe], PrunedRecord]
) -> PrunedRecord:
    """Return the forest's pruned model, or if it is clearly better that of a larger forest."""
    recipe, chosen, before = forest.params, forest.splits_oob, model.estimate
    if not recipe.safeguards or chosen is None or before is None or forest.estimate is None:
        return model
    horizon = plateau.horizon(len(forest.design.names))
    if chosen.n_splits > horizon or not (
        before.loss < _FAR_BETTER * forest.estimate.loss
        or _leaves_a_product(model, forest.require_training())
    ):
        return model
    larger = fit(replace(recipe, n_splits=_HORIZONS * horizon, oob_path=True))
    needed = max(_LEAST_GAIN * before.loss, before.standard_error)
    if larger.estimate is None or not 0 < larger.estimate.loss < before.loss - needed:
        return model
    departure = (
        f"The forest was grown to {_HORIZONS * horizon:,} splits instead of {chosen.n_splits:,}, "
        "because the pruned model gained clearly from them."
    )
    return replace(larger, departures=(departure, *larger.departures))


def _leaves_a_product(model: PrunedRecord, training: Training) -> bool:
    """Find whether the residuals follow the product of two or three predictors' centred ranks."""
    order, scores = model.params.max_interaction, model.oob_scores
    if order < 2 or scores is None or training.x.shape[1] > _MOST_PREDICTORS:
        return False
    rows = np.flatnonzero(~np.isnan(scores[:, 0]))
    rows = rows[:: len(rows) // _MOST_ROWS + 1]
    residuals = model.objective.derivatives(training.y[rows], scores[rows])[0]
    # Of several classes, only the one with the largest residuals is searched.
    residuals = residuals[:, residuals.var(axis=0).argmax()]
    ranks = pd.DataFrame(training.x[rows]).rank(na_option="top").to_numpy() - (len(rows) + 1) / 2
    # A predictor with a single value has no product with anything.
    ranks = ranks[:, ranks.any(axis=0)]
    ranks, least = ranks / ranks.std(axis=0), _LEAST_GAIN * len(rows) * residuals @ residuals
    # A pair is a triple whose third factor is 1. Each triple is met once, at its first predictor.
    thirds = [np.ones(len(rows)), *(ranks.T if order > 2 else ())]
    with serial_blas:
        for count, third in enumerate(thirds):
            others = ranks[:, count:]
            weighted = others.T * (third * residuals)
            for i, j in np.argwhere(np.square(weighted @ others) > least):
                terms = weighted[i] * others[:, j]
                if i < j and terms.sum() ** 2 > _Z**2 * terms @ terms:
                    return True
    return False
