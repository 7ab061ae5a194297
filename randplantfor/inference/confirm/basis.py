"""The flexible terms from which the null models of `confirm_interactions` are made."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...arrays import Columns, Floats, Mask
from ..splines import Splines, hats

# A spline's coefficients may vary this many times as much as the forest's components suggest.
# Smoothing too little costs a little power; smoothing too much would cost the level.
_SLACK = 4.0
# They may also vary this many times as much as the term does once fitted to the held-out rows.
_FITTED_SLACK = 16.0
# One update divides a penalty by at most this.
_MOST_RELAXATION = 30.0
# A column's reach is the variance that it may add to the fit, summed over the rows, in units of
# the noise. The coefficient of a column below this reach would be shrunk to almost nothing.
_LEAST_REACH = 0.05
_MOST_SPLINES = 1500
# Beyond this ratio of its variance to the noise's, a main effect gets no further knots.
_MOST_STRENGTH = 16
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

    def above(self, candidate: Columns) -> Mask:
        """Mark the columns of the sets that hold a candidate and more."""
        return np.array([owner > set(candidate) for owner in self.owners])[self.term]

    def without(self, candidate: Columns) -> Mask:
        """Mark the columns of the model that lacks a candidate.

        The splines of a larger set span the candidate too. Its purified component does not.
        """
        same = np.array([owner == set(candidate) for owner in self.owners])[self.term]
        return np.asarray(~(same | (self.is_spline & self.above(candidate))))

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
        _tensor(x, is_factor, c, components.get(c) if len(c) == 1 else None, variance * information)
        for c, variance in variances.items()
    ]
    spline_term = np.repeat(np.arange(len(tensors)), [tensor.shape[1] for tensor in tensors])
    splines = sparse.csr_array(sparse.hstack([sparse.csr_array((n, 0)), *tensors]))
    prior = np.minimum(_SLACK * np.array(list(variances.values())), most_variance)[spline_term]
    reach = prior * information * splines.power(2).sum(axis=0)
    kept = np.argsort(-reach, kind="stable")[:_MOST_SPLINES]
    kept = np.sort(kept[reach[kept] >= _LEAST_REACH])

    # A constant and the components come first, scaled alike and nearly without a penalty.
    given = np.column_stack([np.ones(n), *(v - v.mean() for v in components.values())])
    size = np.sqrt(np.mean(given**2, axis=0))
    given = np.divide(given, size, out=np.zeros_like(given), where=size > 0)
    free = np.full(given.shape[1], max(n * information / _FREE_REACH, 1 / most_variance))
    places = {columns: i for i, columns in enumerate(dict.fromkeys([(), *components, *variances]))}
    given_term = np.array([0, *map(places.get, components)])
    spline_term = np.array([places[columns] for columns in variances], np.intp)[spline_term]
    return Basis(
        sparse.csr_array(sparse.hstack([sparse.csr_array(given), splines[:, kept]])),
        np.concatenate([free, 1 / prior[kept]]),
        [frozenset(columns) for columns in places],
        np.concatenate([given_term, spline_term[kept]]),
        np.arange(len(free) + len(kept)) >= len(free),
    )


def _tensor(
    x: Floats, is_factor: Sequence[bool], columns: Columns, shape: Floats | None, strength: float
) -> Any:
    """Return all products of the predictors' splines that are not zero on every row.

    A main effect whose `strength`, its variance over the noise's, is high gets more knots, since
    even a small share of it that they miss would stand out.
    """
    n = len(x)
    worth = n * np.clip(strength, 1, _MOST_STRENGTH)
    wanted = 2 * worth ** (1 / 3) if len(columns) == 1 else n ** (0.5 / len(columns))
    n_knots = max(2, round(wanted))
    product = Splines(np.zeros((n, 1), np.intp), np.ones((n, 1)), 1)
    for j in columns:
        knots = _knots(x[:, j], n if is_factor[j] else n_knots, shape)
        product = product.times(hats(x[:, j], knots)).compacted()
    return product.matrix()


def _knots(column: Floats, n_knots: int, shape: Floats | None) -> Floats:
    """Choose knots among the values, by their ranks, their distances and an effect's jumps.

    By ranks alone, one straight piece would span a whole long tail, or a step of the effect.
    """
    distinct, firsts = np.unique(column, return_index=True)
    is_finite = np.isfinite(distinct)
    if len(values := distinct[is_finite]) <= n_knots:
        return distinct
    scaled = values / np.abs(values).max()
    spread = np.linspace(0, 2, len(values)) + (scaled - scaled[0]) / np.ptp(scaled)
    if shape is not None:
        jumps = np.diff(shape[firsts[is_finite]]) ** 2
        spread[1:] += np.cumsum(jumps) / (jumps.sum() or 1)
    places = np.interp(np.linspace(0, spread[-1], n_knots), spread, np.arange(len(values)))
    return np.union1d(values[places.round().astype(np.intp)], distinct[~is_finite])
