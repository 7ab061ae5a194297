"""The one way from rows and a recipe to a model."""

from dataclasses import replace

from ..design import Training
from ..records.forest import ForestRecord
from ..records.pruned import PrunedRecord
from ..records.recipe import Recipe
from ..rng import RRandom
from ..running import Run
from .engines import grow
from .prune import prune
from .tune import tune


def fit(
    training: Training, recipe: Recipe, stream: RRandom, run: Run
) -> ForestRecord | PrunedRecord:
    """Grow or tune a forest by a settled recipe, and prune or purify it."""
    if recipe.tune is not None:
        forest, tuning = tune(training, recipe, recipe.tune, stream, run)
        return replace(prune(forest, stream, run), tune=tuning)
    forest = grow(training, recipe, stream, run)
    if recipe.prune:
        return prune(forest, stream, run)
    return forest.purified_to(recipe.max_interaction, run.nthreads) if recipe.purify else forest
