"""Predictors that another could stand in for, such as the season beside the day of the year.

A forest spreads an effect over both, and each then brings its own interactions. No coefficient can
move that back, so under a tight budget only growing without one shows whether it is needed.
"""

from itertools import permutations

import numpy as np

from ...arrays import Columns, Floats
from ...records.box_sums import locate
from .choice import Field
from .prices import SURE
from .sets import kept_sets, with_subsets

_BINS = 32
# The share of the variance of a predictor's ranks that another explains, if it can replace it, and
# if the two compete for an effect.
_REPLACES, _COMPETES = 0.8, 0.7
# From this share on, a forest puts a good part of their main effects into their interactions.
_ENTANGLED = 0.25
# The share of a forest's variance that makes a main effect large.
_LARGE = 0.005


def replaceable(field: Field) -> list[int]:
    """Return the predictors that one with more to say could replace, the least first."""
    sizes = field.evidence.gram.diagonal()
    used = sorted({k for part in field.parts for k in part.columns})
    used.sort(key=lambda k: sizes[[k in part.columns for part in field.parts]].sum())
    has_stand_in = np.triu(_explained(field, used) > _REPLACES).any(axis=1)
    wanted = set().union(*kept_sets(field.source.forest))
    return [used[j] for j in np.flatnonzero(has_stand_in) if used[j] not in wanted]


def competing(field: Field) -> list[Columns]:
    """Return the large main effects whose predictors are much like that of another."""
    evidence = field.evidence
    least = np.maximum(_LARGE * evidence.gram.sum(), SURE * evidence.dispersions)
    large = [field.parts[j].columns for j in np.flatnonzero(evidence.missed > least)]
    mains = [columns for columns in large if len(columns) == 1]
    alike = _explained(field, [k for (k,) in mains]) > _COMPETES
    return [mains[j] for j in np.flatnonzero((alike | alike.T).any(axis=1))]


def entangled(field: Field) -> list[Columns]:
    """Return the sets in which one predictor says much about another, but for `keep`."""
    sets = [part.columns for part in field.parts]
    wanted = with_subsets(kept_sets(field.source.forest))
    interactions = [columns for columns in sets if len(columns) > 1 and columns not in wanted]
    used = sorted({k for columns in interactions for k in columns})
    pairs = {(used[i], used[j]) for i, j in np.argwhere(_explained(field, used) > _ENTANGLED)}
    return [of for of in interactions if not pairs.isdisjoint(permutations(of, 2))]


def _explained(field: Field, predictors: list[int]) -> Floats:
    """Return in each predictor's row the share of its ranks' variance that each other explains."""
    source, shares = field.source, np.zeros((len(predictors),) * 2)
    cuts = tuple(source.forest.leaves.trees.cuts[k] for k in predictors)
    cells = locate(cuts, source.training.x[:, predictors])
    bins = [np.sort(row).searchsorted(row) * _BINS // len(row) for row in cells]
    for row, ranks in zip(shares, bins, strict=True):
        centred = ranks - ranks.mean()
        row[:] = [(np.bincount(by, centred) ** 2 / np.bincount(by).clip(1)).sum() for by in bins]
        row /= centred @ centred or 1
    np.fill_diagonal(shares, 0)
    return shares
