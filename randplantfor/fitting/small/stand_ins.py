"""Predictors that another could stand in for, such as the season beside the day of the year.

A forest spreads an effect over both, and each then brings its own interactions. No coefficient can
move that back, so under a tight budget only growing without one shows whether it is needed.
"""

import numpy as np

from ...records.box_sums import locate
from .choice import Field
from .sets import kept_sets

_BINS = 32
# The share of the variance of a predictor's ranks that its stand-in must explain.
_ALIKE = 0.8


def replaceable(field: Field) -> list[int]:
    """Return the predictors that one with more to say could replace, the least first."""
    forest, sizes = field.source.forest, field.evidence.gram.diagonal()
    used = sorted({k for part in field.parts for k in part.columns})
    used.sort(key=lambda k: sizes[[k in part.columns for part in field.parts]].sum())
    cells = locate(forest.leaves.trees.cuts, field.source.training.x)[used]
    bins = [np.sort(row).searchsorted(row) * _BINS // len(row) for row in cells]

    def explains(other: int, place: int) -> bool:
        centred = bins[place] - bins[place].mean()
        between = np.bincount(bins[other], centred) ** 2 / np.bincount(bins[other]).clip(1)
        return bool(between.sum() > _ALIKE * (centred @ centred))

    wanted = set().union(*kept_sets(forest))
    return [
        k
        for place, k in enumerate(used)
        if k not in wanted and any(explains(other, place) for other in range(place + 1, len(used)))
    ]
