"""The flexible terms from which the null models of `confirm_interactions` are made."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...arrays import Columns, Floats, Mask

# A spline's coefficients may vary this many times as much as the forest's components suggest.
# Smoothing too little costs a little power; smoothing too much would cost the level.
_SLACK = 4.0
# The same for a term as it is fitted to the held-out rows, and the most that one update changes.
_FITTED_SLACK = 16.0
_MOST_RELAXATION = 30.0
# A column's reach is the variance that it may add to the fit, summed over the rows, in units of
# the noise. The coefficient of a column below this reach would be shrunk to almost nothing.
_LEAST_REACH = 0.05
_MOST_SPLINES = 1500
# The reach of a column that is meant to be free. It only keeps collinear columns solvable.
_FREE_REACH = 1e7


class Basis(NamedTuple):
    """Columns of functions of the held-out rows, each with a ridge penalty.

    A term is all columns of one set of predictors. `owners` holds each term's set, and `term`
    each column's term. `is_spline` tells the splines from the forest's own components.
    """

    matrix: Any
    penalty: Floats
    owners: list[frozenset[int]]
    term: NDArray[np.intp]
    is_spline: Mask

    def without(self, candidate: Columns) -> Mask:
        """Mark the columns of the model that lacks a candidate.

        The splines of a larger set span the candidate too. Its purified component does not.
        """
        spans = np.array([own >= set(candidate) for own in self.owners])[self.term]
        same = np.array([own == set(candidate) for own in self.owners])[self.term]
        return ~np.where(self.is_spline, spans, same)

    def relaxed(self, penalty: Floats, coefficients: Floats) -> Floats:
        """Lower the penalty of each set of predictors whose fit is larger than it expects.

        The forest shrinks, and it spreads an effect over correlated predictors. What a null model
        then left of a true term would be credited to its proxy.
        """
        by_term = np.zeros((len(coefficients), len(self.owners)))
        by_term[np.arange(len(coefficients)), self.term] = coefficients
        prior = _FITTED_SLACK * (self.matrix @ by_term).var(axis=0)[self.term]
        lowered: Floats = penalty / (penalty * prior).clip(1, _MOST_RELAXATION)
        return lowered


class _Splines(NamedTuple):
    """For each row, the functions that are not zero there and their values: (rows, few)."""

    numbers: NDArray[np.intp]
    values: Floats


def basis_for(
    x: Floats,
    is_factor: Sequence[bool],
    components: Mapping[Columns, Floats],
    information: float,
    most_variance: float,
) -> Basis:
    """Make the terms for some components of a forest, which was grown on other rows than `x`.

    Each component enters as it is, with a coefficient of its own. Its predictors, and each
    subset of them, also get a tensor product of linear splines, which corrects its shape.

    Parameters
    ----------
    x : ndarray of shape (n, p)
    is_factor : list of bool
    components : dict
        Each component's values at `x`. The key ``()`` holds the sum of all that are not listed.
    information : float
        A row's Fisher information about its score: the inverse of the noise's variance.
    most_variance : float
        A bound on the prior variance of any term.
    """
    from scipy import sparse

    n = len(x)
    variances: dict[Columns, float] = {}
    for columns, values in components.items():
        for order in range(1, len(columns) + 1):
            # Among correlated predictors a component can stand in for any of its subsets.
            for subset in combinations(columns, order):
                variances[subset] = variances.get(subset, 0.0) + float(values.var())
    tensors = [
        _tensor(x, is_factor, c, components.get(c) if len(c) == 1 else None) for c in variances
    ]
    spline_term = np.repeat(np.arange(len(tensors)), [own.shape[1] for own in tensors])
    splines = sparse.csr_array(sparse.hstack([sparse.csr_array((n, 0)), *tensors]))
    prior = np.minimum(_SLACK * np.array(list(variances.values())), most_variance)[spline_term]
    reach = prior * information * splines.power(2).sum(axis=0)
    kept = np.argsort(-reach, kind="stable")[:_MOST_SPLINES]
    kept = np.sort(kept[reach[kept] >= _LEAST_REACH])

    own = np.column_stack([np.ones(n), *(values - values.mean() for values in components.values())])
    size = np.sqrt(np.mean(own**2, axis=0))
    own = np.divide(own, size, out=np.zeros_like(own), where=size > 0)
    free = np.full(own.shape[1], max(n * information / _FREE_REACH, 1 / most_variance))
    places = {columns: i for i, columns in enumerate(dict.fromkeys([(), *components, *variances]))}
    own_term = np.array([0, *map(places.get, components)])
    spline_term = np.array([places[columns] for columns in variances], np.intp)[spline_term]
    return Basis(
        sparse.csr_array(sparse.hstack([sparse.csr_array(own), splines[:, kept]])),
        np.concatenate([free, 1 / prior[kept]]),
        [frozenset(columns) for columns in places],
        np.concatenate([own_term, spline_term[kept]]),
        np.arange(len(free) + len(kept)) >= len(free),
    )


def _tensor(x: Floats, is_factor: Sequence[bool], columns: Columns, shape: Floats | None) -> Any:
    """Return all products of the predictors' splines that are not zero on every row."""
    from scipy import sparse

    n = len(x)
    n_knots = max(2, round(2 * n ** (1 / 3) if len(columns) == 1 else n ** (0.5 / len(columns))))
    numbers, values = np.zeros((n, 1), np.intp), np.ones((n, 1))
    for j in columns:
        own = _splines(x[:, j], n if is_factor[j] else n_knots, shape)
        pairs = numbers[:, :, None] * (own.numbers.max() + 1) + own.numbers[:, None, :]
        numbers = np.unique(pairs.ravel(), return_inverse=True)[1].reshape(n, -1)
        values = (values[:, :, None] * own.values[:, None, :]).reshape(n, -1)
    starts = np.arange(n + 1) * numbers.shape[1]
    return sparse.csr_array((values.ravel(), numbers.ravel(), starts))


def _splines(column: Floats, n_knots: int, shape: Floats | None) -> _Splines:
    """Return hat functions, or an indicator for each value if there are few."""
    distinct, firsts, codes = np.unique(column, return_index=True, return_inverse=True)
    finite = np.isfinite(column)
    if np.isfinite(distinct).sum() <= n_knots:
        return _Splines(codes[:, None], np.ones((len(column), 1)))
    usable = np.isfinite(distinct)
    knots = _knots(distinct[usable], n_knots, None if shape is None else shape[firsts[usable]])
    # Missing and infinite values lie on knots of their own.
    place = (len(knots) + codes).astype(float)
    place[finite] = np.interp(column[finite], knots, np.arange(len(knots)))
    below = place.astype(np.intp)
    share = place - below
    return _Splines(np.column_stack([below, below + 1]), np.column_stack([1 - share, share]))


def _knots(levels: Floats, n_knots: int, shape: Floats | None) -> Floats:
    """Choose knots among ascending values, by their ranks, their distances and an effect's jumps.

    By ranks alone, one straight piece would span a whole long tail, or a step of the effect.
    """
    scaled = levels / np.abs(levels).max()
    spread = np.linspace(0, 2, len(levels)) + (scaled - scaled[0]) / np.ptp(scaled)
    if shape is not None:
        jumps = np.diff(shape) ** 2
        spread[1:] += np.cumsum(jumps) / (jumps.sum() or 1)
    places = np.interp(np.linspace(0, spread[-1], n_knots), spread, np.arange(len(levels)))
    return np.unique(levels[places.round().astype(np.intp)])
