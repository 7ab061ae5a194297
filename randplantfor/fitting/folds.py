"""The folds over which pruning compares its candidates."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .. import checks
from ..arrays import Ints
from ..design import Training
from ..records.recipe import Recipe
from ..rng import RRandom, fresh_seed


@dataclass(frozen=True, eq=False)
class Folds:
    """Each training row's fold, from 1, and the seed of the folds and of their refits."""

    ids: Ints
    seed: int


def make_folds(training: Training, recipe: Recipe, seed: int | RRandom | None) -> Folds:
    """Return the user's folds, or else draw them. If `seed` is a stream, it draws their seed."""
    if isinstance(seed, RRandom):
        seed = int(seed.sample(checks.MAX_INT, 1)[0])
    seed = fresh_seed() if seed is None else seed
    count = min(recipe.folds, training.n_units)
    return Folds(training.folds(count, RRandom(seed), recipe.engine == "r") + 1, int(seed))


def numbered_folds(training: Training, fold_id: Any) -> Ints:
    """Check the user's label for each training row, and number the labels from 0."""
    kept = np.ones(len(training), bool) if training.kept is None else training.kept
    given: Any = np.ma.asarray(fold_id, object)
    if given.shape != kept.shape:
        raise ValueError(
            f"fold_id must be a vector with a label for each of the {len(kept):,} training rows."
        )
    codes, labels = pd.factorize(given.filled(np.nan)[kept], sort=True)
    if codes.min() < 0 or len(labels) < 2:
        raise ValueError("fold_id must hold at least two different labels, and no missing one.")
    if training.groups is not None and training.design.groups is None:
        # The user gave no groups, so these are copied rows. Each goes to its first row's fold.
        codes = codes[np.unique(training.units, return_index=True)[1]][training.units]
        codes = np.unique(codes, return_inverse=True)[1]
        if not codes.any():
            raise ValueError("The rows outside the first fold of fold_id are copies of its rows.")
    if len(np.unique(training.units * len(labels) + codes)) > training.n_units:
        raise ValueError("fold_id must give all rows of a group the same label.")
    return np.asarray(codes, np.int32)
