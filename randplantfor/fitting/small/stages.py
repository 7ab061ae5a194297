"""The three growths of a small model, each on fewer sets of predictors than the last.

A component of a forest that could use any set says little about what its set is worth, since other
sets would make up for much of it. So the sets are narrowed twice, on rough forests.
"""

import math
from dataclasses import replace

import numpy as np

from ...arrays import Columns
from ...design import Training
from ...records.forest import ForestRecord
from ...records.pruned import PrunedRecord
from ...records.recipe import Recipe
from ...rng import RRandom
from ...running import Run, serial_blas
from ..coarsen import best_cuts
from ..fast import Ranked, grow_ranked
from ..parts import Part
from .choice import Choice, largest_sets, parts_on, sample_of
from .finish import finished
from .search import Prices

#: The budget of a model whose user has set none.
MOST_COMPONENTS = 100

_CANDIDATES = 200
_VALUES = 1.6e6
_PRICES = Prices(0.3, 0.0), Prices(0.7, 0.035), Prices(0.7, 0.02)
_WIDE = 2
# From so many rows on, a rough forest has so many families.
_ROUGH_FAMILIES = ((12000, 4), (2500, 10), (0, 40))
_ROUGH_TOLERANCE = 3.0


def small_model(training: Training, recipe: Recipe, stream: RRandom, run: Run) -> PrunedRecord:
    """Fit a small model by a settled recipe."""
    data = Ranked.of(training, recipe, stream)
    budget, prices = MOST_COMPONENTS, _PRICES
    if recipe.max_components is not None:
        budget, prices = recipe.max_components, tuple(Prices(luck, 0) for luck, _ in prices)

    def choice_among(
        forest: ForestRecord, sets: list[Columns], prices: Prices, most: int
    ) -> Choice:
        source = parts_on(
            forest, sample_of(forest, _VALUES / (len(sets) + 1)), recipe.n_families, run
        )
        return Choice.of(source, list(map(Part, sets)), prices, most, regrows=True)

    with serial_blas:
        wide = min(_WIDE * budget, budget + 30) + 5
        free = _rough(data, recipe, stream, run)
        sets = largest_sets(free, max(_CANDIDATES, 2 * wide), run)
        sets = choice_among(free, sets, prices[0], wide).sets
        choice = choice_among(_rough(data, recipe, stream, run, sets), sets, prices[1], budget)
        forest = grow_ranked(data, recipe, stream, run, choice.sets, _allowed_cuts(choice, data))
        return finished(forest, choice, prices[2], budget)


def _rough(
    data: Ranked, recipe: Recipe, stream: RRandom, run: Run, sets: list[Columns] | None = None
) -> ForestRecord:
    """Grow a forest that is just good enough to choose by."""
    training, in_bag = data.training, None
    n_families = next(count for least, count in _ROUGH_FAMILIES if len(training) >= least)
    if n_families == 4 and training.n_units > 1:
        first, second = (training.folds(2, stream) % 2 == 0 for _ in range(2))
        in_bag = np.array([first, second, ~first, ~second])
    tolerance = recipe.adaptive_tolerance * _ROUGH_TOLERANCE
    rough = replace(recipe, n_families=n_families, adaptive_tolerance=tolerance, oob_path=False)
    return grow_ranked(data, rough, stream, run, sets, in_bag=in_bag)


def _allowed_cuts(choice: Choice, data: Ranked) -> dict[Columns, dict[int, tuple[int, ...]]]:
    """Limit one predictor of each set of three to a few cuts, so that what is grown can be drawn.

    Each family orders the levels of a factor for itself, so those cannot be limited.
    """
    max_panels, allowed = choice.source.forest.params.max_panels, {}
    for columns in choice.sets if max_panels < math.inf else ():
        among = [k for k in columns if k not in data.factors]
        if len(columns) == 3 and among and min(len(data.cuts[k]) for k in columns) >= max_panels:
            allowed[columns] = best_cuts(choice.source, columns, among, int(max_panels))
    return allowed
