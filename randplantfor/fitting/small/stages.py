"""The growths of a small model, each on fewer sets of predictors than the last.

A component of a forest that may use any set says little about what its set is worth, since other
sets would make up for much of it. So the sets are narrowed in steps, on rough forests.
"""

from dataclasses import replace

from ...arrays import Columns
from ...design import Training
from ...records.pruned import PrunedRecord
from ...records.recipe import Recipe
from ...rng import RRandom
from ...running import Run, serial_blas
from ..coarsen import best_cuts
from ..fast import Ranked, grow_ranked
from .choice import Choice, Field
from .finish import finished
from .prices import Terms, doublings
from .scouts import Scouts, cheap_families
from .sets import kept_sets, largest_only
from .stand_ins import replaceable

#: The budget of a model whose user has set none.
MOST_COMPONENTS = 100

_CANDIDATES = 200
_LENIENT, _STRICT = Terms(luck=0.1, is_dense=True), Terms(luck=0.9, doubling=0.03)

# A model is close to the free forest if it loses less than this share of the stake for each
# doubling that it saves, or than so many standard errors.
_CLOSE, _NOISE = 0.01, 2.4
_ONE_PAGE = 24

# A budget is used up if fewer places are left. So many other choices are then tried.
_FULL, _MOST_TRIES = 3, 4

# From so many rows on, the last forest has at least so many families. Each takes memory.
_FEWEST_FAMILIES, _MOST_FAMILIES = ((2_000_000, 4), (200_000, 6), (0, 10)), 60


def small_model(training: Training, recipe: Recipe, stream: RRandom, run: Run) -> PrunedRecord:
    """Fit a small model by a settled recipe."""
    data = Ranked.of(training, recipe, stream)
    budget = MOST_COMPONENTS if recipe.max_components is None else recipe.max_components
    with serial_blas:
        scouts = Scouts(data, recipe, stream, run)
        sets = scouts.largest_sets(max(_CANDIDATES, 2 * budget))
        choice = _narrowed(scouts, sets, budget)
        if recipe.max_components is not None and choice.size > budget - _FULL:
            choice = _without_stand_ins(scouts, sets, choice, budget)

        fewest = next(count for least, count in _FEWEST_FAMILIES if len(training) >= least)
        n_families = min(
            max(cheap_families(data.training, choice.field.source.forest), fewest), _MOST_FAMILIES
        )
        recipe = replace(recipe, n_families=recipe.n_families or n_families)
        interactions = [columns for columns in largest_only(choice.sets) if len(columns) > 1]
        planted = list(dict.fromkeys([*kept_sets(scouts.free), *interactions]))
        cuts = _allowed_cuts(choice, data)
        del scouts
        forest = grow_ranked(data, recipe, stream, run, choice.sets, cuts, planted=planted)
        # What has been chosen once needs to show less the second time.
        terms = choice.prices.terms
        terms = replace(terms, luck=0.7 * terms.luck, doubling=terms.doubling / 2)
        return finished(forest, choice, terms, budget)


def _narrowed(scouts: Scouts, sets: list[Columns], budget: int) -> Choice:
    """Choose generously among these sets of the free forest, and then well after growing anew."""
    wide = min(2 * budget, budget + 20) + 5
    sets = scouts.field(scouts.free, sets).choose(_LENIENT, wide).sets
    return _smallest_close(scouts, scouts.field(scouts.grow(sets), sets), budget)


def _without_stand_ins(scouts: Scouts, sets: list[Columns], choice: Choice, budget: int) -> Choice:
    """Choose anew without ever more of the replaceable predictors, and take the best choice."""
    spare = replaceable(scouts.field(scouts.free, sets))
    counts = sorted({-(-len(spare) * k // _MOST_TRIES) for k in range(_MOST_TRIES + 1)})[1:]
    choices = [choice]
    for gone in (set(spare[:count]) for count in counts):
        choices.append(_narrowed(scouts, list(filter(gone.isdisjoint, sets)), budget))
    return min(choices, key=lambda rival: scouts.shortfall(rival.sets)[0]) if spare else choice


def _smallest_close(scouts: Scouts, field: Field, budget: int) -> Choice:
    """Choose the sets that stand out, and then double them until the free forest is no better.

    With correlated predictors fewer sets do than stand out, so the first try is one page at most.
    """
    is_open = scouts.free.params.max_components is None
    terms = replace(_STRICT, doubling=_STRICT.doubling * is_open)
    strict = field.choose(terms, budget)
    if strict.has_a_crowd():
        strict = field.choose(replace(terms, is_dense=True), budget)
    lenient = field.choose(_LENIENT, budget)
    choice = strict.of_size(min(strict.size, _ONE_PAGE)) if is_open else strict
    largest = lenient.of_size(budget)
    while 0 < choice.size < largest.size:
        loss, spread = scouts.shortfall(choice.sets)
        saved = _CLOSE * (doublings(budget) - doublings(choice.size)) * is_open
        if choice.size < strict.size:
            is_close, larger = loss <= saved, strict.of_size(min(2 * choice.size, strict.size))
        else:
            is_close, larger = (
                loss <= max(saved, _NOISE * spread),
                lenient.of_size(2 * choice.size + 7),
            )
        if is_close or larger.size <= choice.size:
            break
        choice = larger
    return choice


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
