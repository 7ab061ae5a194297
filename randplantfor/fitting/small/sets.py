"""Sets of predictors: their subsets, and what `keep` and `monotone` ask of them."""

from collections.abc import Iterable, Sequence
from itertools import combinations

import numpy as np

from ...arrays import Columns, Mask
from ...records.fit import Fit
from ...records.forest import ForestRecord


def with_subsets(sets: Iterable[Columns]) -> list[Columns]:
    """Return the sets and all their subsets but the empty one, by order and then by predictors."""
    found = {sub for of in sets for n in range(len(of)) for sub in combinations(of, n + 1)}
    return sorted(found, key=lambda columns: (len(columns), columns))


def largest_only(sets: Sequence[Columns]) -> list[Columns]:
    """Return those of the sets that are within no other."""
    within = {sub for of in sets for sub in combinations(of, len(of) - 1)}
    return [columns for columns in sets if columns not in within]


def subset_marks(sets: Sequence[Columns]) -> Mask:
    """Mark in each set's row its subsets, which must all be there."""
    places = {columns: j for j, columns in enumerate(sets)}
    marks = np.zeros((len(sets), len(sets)), bool)
    for row, columns in zip(marks, sets, strict=True):
        row[[places[subset] for subset in with_subsets([columns])]] = True
    return marks


def kept_sets(fit: Fit) -> list[Columns]:
    """Return the sets that `keep` names."""
    return list(map(fit.design.component_columns, fit.params.keep))


def monotone_marks(fit: Fit, sets: Sequence[Columns]) -> Mask:
    """Mark in each set's row which of the monotone predictors it has."""
    monotone = [fit.design.position(name) for name, _ in fit.params.monotone]
    marks = [k in columns for columns in sets for k in monotone]
    return np.array(marks, bool).reshape(len(sets), len(monotone))


def switches(forest: ForestRecord, sets: Sequence[Columns]) -> Mask:
    """Mark the main effects of predictors that have two values, and need not be monotone."""
    cuts = forest.leaves.trees.cuts
    has_one_cut = np.array([len(of) == 1 == len(cuts[of[0]]) for of in sets], bool)
    return np.asarray(has_one_cut & ~monotone_marks(forest, sets).any(axis=1))


def ties(fit: Fit, sets: Sequence[Columns]) -> Mask:
    """Mark in each set's row those that must share its fate and its coefficient, with itself.

    The forest is monotone in a predictor, and so is the sum of all components that have it, as the
    others do not change with it. No part of that sum need be.
    """
    tied = np.eye(len(sets), dtype=bool)
    for has_predictor in monotone_marks(fit, sets).T:
        block = tied[has_predictor].any(axis=0)
        tied |= np.outer(block, block)
    return tied
