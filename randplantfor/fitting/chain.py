"""The one way from rows and a recipe to a model."""

import copy
from dataclasses import replace
from functools import partial
from typing import TypeVar

from ..design import Training
from ..records.fit import Fit
from ..records.forest import ForestRecord
from ..records.pruned import PrunedRecord
from ..records.recipe import Recipe
from ..records.rounding import Rounding
from ..rng import RRandom
from ..running import Run
from .engines import grow
from .prune import prune
from .safeguards.depth import within_reach
from .safeguards.hidden_gain import grown_further
from .small import small_model
from .spread import with_spread
from .tune import tune

F = TypeVar("F", bound=Fit)


def fit(
    training: Training, recipe: Recipe, stream: RRandom, run: Run
) -> ForestRecord | PrunedRecord:
    """Fit a model by a settled recipe, and prepare its prediction intervals."""
    return with_spread(fit_scores(training, recipe, stream, run), training, stream, run)


def fit_scores(
    training: Training, recipe: Recipe, stream: RRandom, run: Run
) -> ForestRecord | PrunedRecord:
    """Grow or tune a forest by a settled recipe, and prune or purify it."""
    recipe = within_reach(recipe, stream, partial(grow, training, run=run))
    if recipe.tune is not None:
        forest, tuning = tune(training, recipe, recipe.tune, stream, run)
        return _tolerant(replace(prune(forest, stream, run), tune=tuning), training)
    if recipe.regrows:
        return _tolerant(small_model(training, recipe, stream, run), training)
    again = partial(_grow_and_prune, training, copy.deepcopy(stream), run)
    forest = grow(training, recipe, stream, run)
    if recipe.prune:
        return _tolerant(grown_further(forest, prune(forest, stream, run), again), training)
    forest = _tolerant(forest, training)
    return forest.purified_to(recipe.max_interaction, run.nthreads) if recipe.purify else forest


def _grow_and_prune(training: Training, stream: RRandom, run: Run, recipe: Recipe) -> PrunedRecord:
    return prune(grow(training, recipe, stream, run), stream, run)


def _tolerant(record: F, training: Training) -> F:
    """Let the model, and any forest that it keeps, allow for rounding in new rows."""
    if not record.params.safeguards:
        return record
    rounding = Rounding.of(record.design, training.x, record.terms[1].cuts)
    if isinstance(record, PrunedRecord) and record.kept_forest is not None:
        record = replace(record, kept_forest=_tolerant(record.kept_forest, training))
    return replace(record, rounding=rounding)
