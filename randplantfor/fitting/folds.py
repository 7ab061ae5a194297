"""The folds over which pruning compares its candidates."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .. import checks
from ..arrays import Ints
from ..rng import RRandom, fresh_seed


@dataclass(frozen=True, eq=False)
class Folds:
    """Each training row's fold, from 1, and the seed of the folds and of their refits."""

    ids: Ints
    seed: int


def make_folds(
    n_rows: int, seed: int | RRandom | None, folds: int | None = None, fold_id: Any = None
) -> Folds:
    """Shuffle the rows into folds as R does, or number the folds that the user has given."""
    if isinstance(seed, RRandom):
        seed = int(seed.sample(checks.MAX_INT, 1)[0])
    seed = fresh_seed() if seed is None else seed
    stream = RRandom(seed)
    if fold_id is None:
        count = min(5, n_rows) if folds is None else checks.integer("folds", folds, 2, n_rows)
        return Folds(stream.sample(np.arange(n_rows, dtype=np.int32) % count + 1), int(seed))
    if np.shape(fold_id) != (n_rows,):
        raise ValueError(f"fold_id must hold one label for each of the {n_rows:,} training rows.")
    codes, labels = pd.factorize(np.asarray(fold_id, object), sort=True)
    if codes.min() < 0 or len(labels) < 2:
        raise ValueError("fold_id must hold at least two different labels, and no missing one.")
    return Folds(codes.astype(np.int32) + 1, int(seed))
