"""A stop that the forest's error calls for, and the pruned model's does not.

Among many idle predictors, further splits add about as much noise to a forest as they find of an
interaction. Pruning drops the noise, so it would have gained from them. The sign is a forest that
stopped early, and whose pruned model is far better than itself.
"""

from collections.abc import Callable
from dataclasses import replace

from ...records.forest import ForestRecord
from ...records.pruned import PrunedRecord
from ...records.recipe import Recipe
from . import plateau

_FAR_BETTER = 0.6
_HORIZONS = 4
_LEAST_GAIN = 0.1


def grown_further(
    forest: ForestRecord, model: PrunedRecord, fit: Callable[[Recipe], PrunedRecord]
) -> PrunedRecord:
    """Return the forest's pruned model, or if it is clearly better that of a larger forest."""
    recipe, chosen, before = forest.params, forest.splits_oob, model.estimate
    if not recipe.safeguards or chosen is None or before is None or forest.estimate is None:
        return model
    horizon = plateau.horizon(len(forest.design.names))
    if chosen.n_splits > horizon or not before.loss < _FAR_BETTER * forest.estimate.loss:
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
