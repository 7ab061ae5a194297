"""Chooses sets of predictors, grows a forest on them alone, and makes a model of it."""

from dataclasses import replace

from ...arrays import Columns
from ...design import Training
from ...records.pruned import PrunedRecord
from ...records.recipe import Recipe
from ...rng import RRandom
from ...running import Run, serial_blas
from ..coarsen import best_cuts
from ..fast import Ranked, grow_ranked, with_marginals
from .choice import Choice
from .finish import finished
from .narrowing import narrowed
from .scouts import Scouts, cheap_families
from .sets import kept_sets, largest_only

_DEFAULT_BUDGET, _FEWEST_CANDIDATES = 100, 200

# From so many rows on, the last forest has at least so many families. Each takes memory.
_FEWEST_FAMILIES = ((2_000_000, 4), (200_000, 6), (0, 10))
_MOST_FAMILIES = 60


def small_model(training: Training, recipe: Recipe, stream: RRandom, run: Run) -> PrunedRecord:
    """Fit a small model by a settled recipe, whose `n_families` may be 0 for what is cheap."""
    data = Ranked.of(training, recipe, stream, run)
    budget = _DEFAULT_BUDGET if recipe.max_components is None else recipe.max_components
    with serial_blas:
        scouts = Scouts(data, recipe, stream, run, max(_FEWEST_CANDIDATES, 2 * budget))
        choice = narrowed(scouts, budget)
        rough = choice.field.source.forest
        fewest = next(count for least, count in _FEWEST_FAMILIES if len(training) >= least)
        n_families = min(max(cheap_families(training, rough), fewest), _MOST_FAMILIES)
        recipe = replace(recipe, n_families=recipe.n_families or n_families)
        # The first splits of a pure interaction gain nothing, so the growth might never make them.
        interactions = [columns for columns in largest_only(choice.sets) if len(columns) > 1]
        wanted = scouts.openings(choice.sets) + kept_sets(rough) + interactions
        planted = list(dict.fromkeys(wanted))
        room = scouts.room_beyond(choice.sets)
        del scouts  # Its forests would take memory beside the last one.
        cuts = _allowed_cuts(choice, data)
        forest = grow_ranked(data, recipe, stream, run, choice.sets, cuts, planted=planted)
        return finished(with_marginals(forest, run), choice, budget, room)


def _allowed_cuts(choice: Choice, data: Ranked) -> dict[Columns, dict[int, tuple[int, ...]]]:
    """Limit one predictor of each set of three to a few cuts, so that what is grown can be drawn.

    Each family orders the levels of a factor for itself, so those cannot be limited.
    """
    source = choice.field.source
    max_panels = source.forest.params.max_panels
    allowed: dict[Columns, dict[int, tuple[int, ...]]] = {}
    for columns in choice.sets:
        among = [k for k in columns if k not in data.factors]
        if len(columns) == 3 and among and min(len(data.cuts[k]) for k in columns) >= max_panels:
            allowed[columns] = best_cuts(source, columns, among, int(max_panels))
    return allowed
