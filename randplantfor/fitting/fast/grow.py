"""Grows a forest."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ...arrays import Columns, Floats
from ...design import Training
from ...records.forest import ForestRecord
from ...records.leaves import History
from ...records.marginals import marginals_of
from ...records.recipe import Recipe
from ...rng import RRandom
from ...running import Run
from .path import FastPath, checkpoints_for
from .ranks import Ranked
from .settings import AllowedCuts, Settings

_MOST_FOLDS = 5


def grow(training: Training, recipe: Recipe, stream: RRandom, run: Run) -> ForestRecord:
    """Grow a forest by a settled recipe."""
    data = Ranked.of(training, recipe, stream, run)
    return with_marginals(grow_ranked(data, recipe, stream, run), run)


def with_marginals(forest: ForestRecord, run: Run) -> ForestRecord:
    """Add to a forest of `grow_ranked` the summaries of its predictors, for a user to read it."""
    return replace(forest, marginals=marginals_of(forest.require_training(), run.nthreads))


def grow_ranked(
    data: Ranked,
    recipe: Recipe,
    stream: RRandom,
    run: Run,
    sets: Sequence[Columns] | None = None,
    allowed_cuts: AllowedCuts | None = None,
    in_bag: NDArray[np.bool_] | None = None,
    planted: Sequence[Columns] = (),
) -> ForestRecord:
    """Grow a forest on rows that are ranked already. It lacks its `marginals`.

    Parameters
    ----------
    data, recipe, stream, run
    sets : list of tuple of int, optional
        Trees grow only on these sets of predictors and their subsets, whatever the recipe's
        `interaction_constraints`.
    allowed_cuts : dict, optional
        ``{set: {predictor: cells}}``: the tree on that set has no other cuts on that predictor. A
        cut is named by the first cell above it. The predictor cannot be one of ``data.factors``.
    in_bag : ndarray of bool, shape (families, rows), optional
        The samples, in place of new ones.
    planted : list of tuple of int, optional
        Each family starts by growing a whole tree on each of these sets, whatever it gains.
    """
    training = data.training
    settings = Settings.of(recipe, training.design, data.factors)
    if sets is not None:
        settings = replace(settings, interaction_constraints=[(), *sets])
    settings = replace(settings, allowed_cuts=allowed_cuts or {}, planted=planted)
    in_bag = samples(training, recipe.n_families, stream) if in_bag is None else in_bag
    checkpoints = checkpoints_for(recipe)
    grower = data.grower(settings, in_bag, stream, checkpoints, checkpoints[-1])
    path = FastPath(grower, training, recipe, run)
    # An interaction without main effects can take a while to be found.
    n_planting = sum(2 ** len(columns) - 1 for columns in planted)
    findings = path.follow(max(50, min(10 * len(data.cuts), 400), 2 * n_planting))
    n_splits = checkpoints[path.chosen]
    history = History(
        data.cuts, *grower.history(n_splits), True, factors=data.factors, places=data.places(grower)
    )
    forest = ForestRecord(
        design=training.design,
        params=replace(recipe, n_splits=n_splits),
        marginals=(),
        grown=history,
        training=training,
        in_bag=in_bag.view(np.uint8),
        **findings,
    )
    if not recipe.level:
        return forest
    level = _level(forest, path, run)
    return replace(forest, grown=replace(history, base=level), level=level)


def samples(training: Training, n_families: int, stream: RRandom) -> NDArray[np.bool_]:
    """Return who is in which family's sample: (families, rows).

    The even and the odd families each leave out the folds of a partition in turn, and then those
    of the next. So a row is out of bag as often in the one half as in the other. There are
    five folds, or fewer if it takes that to leave out every row.
    """
    in_bag = np.ones((n_families, len(training)), bool)
    if training.n_units == 1:
        return in_bag
    n_folds = min(n_families // 2, _MOST_FOLDS) if n_families >= 4 else _MOST_FOLDS
    for half in (in_bag[::2], in_bag[1::2]):
        first = 0
        while first < len(half):
            folds = training.folds(n_folds, stream)
            left_out = np.flatnonzero(np.bincount(folds))[: len(half) - first]
            half[first : first + len(left_out)] = folds != left_out[:, None]
            first += len(left_out)
    return in_bag


def _level(forest: ForestRecord, path: FastPath, run: Run) -> Floats | None:
    """Return the constant that makes the predicted totals the observed ones."""
    if not forest.objective.is_multiplicative or forest.params.prune:
        return path.level()
    # Users check the totals of counts and amounts on the training rows.
    training = forest.require_training()
    scores = training.shifted(forest.score_rows(training.rows, run.nthreads))
    return forest.objective.balance(training, scores)
