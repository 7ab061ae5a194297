"""Undoes the shrinkage of refits by a regression of their residuals on coarse splines.

A forest shrinks its effects, and most of all where it has few rows. So its refits agree with each
other better than with the truth. The regression takes that bias away from the broad shape of a
component, and sandwich errors are right for it. Only the finer detail is left to the refits.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import Columns, Floats
from ...design import Training
from ...objectives import Objective
from ..ridge import Ridge, Solution, cross_products
from ..terms import Term

_N_DRAWS = 1000
_ROWS_AT_ONCE = 4096
# The size of one regression. It needs so many rows for each column, unless its columns are few.
_MOST_COEFFICIENTS = 2400
_FEW_COLUMNS = 60
_ROWS_PER_COLUMN = 4


@dataclass(frozen=True, eq=False)
class Correction:
    """Splines that correct the refits, and that describe the error of this correction.

    Attributes
    ----------
    terms : list of Term
    coefficients : list of ndarray of shape (products, functions, scores)
        For each term. The functions are a correction for each refit, and then the draws of the
        regression's error.
    is_joint : list of bool
        Which terms were fitted together, in the main regression. Only among those does purifying
        move a part of a pair into a main effect.
    """

    terms: Sequence[Term]
    coefficients: Sequence[Floats]
    is_joint: Sequence[bool]

    def at(self, columns: Columns, points: Floats) -> Floats:
        """Evaluate every function's purified component: (points, functions, scores)."""
        place = [term.columns for term in self.terms].index(columns)
        total = sum(
            term.component(table.reshape(len(table), -1), columns, points)
            for term, table, joint in zip(self.terms, self.coefficients, self.is_joint, strict=True)
            if term.columns == columns
            or (joint and self.is_joint[place] and {*columns} < {*term.columns})
        )
        return np.reshape(total, (len(points), *self.coefficients[place].shape[1:]))


def corrected(
    objective: Objective,
    training: Training,
    terms: Sequence[Term],
    scores: Floats,
    left_out: Floats,
    seed: int,
) -> Correction:
    """Fit the terms, which come in the order of their importance.

    `scores` are those of each refit, (refits, rows, scores), and `left_out` each row's mean from
    the refits that lack it. Neither has the offset.
    """
    from scipy import sparse

    rng, observed = np.random.default_rng(seed), training.take(slice(None))
    base, left_out = observed.shifted(scores.mean(axis=0)), observed.shifted(left_out)
    dispersion = objective.dispersion(observed, left_out)
    # The penalty is worth one average row, so it matters only for coefficients with hardly any.
    curvature = objective.mean_curvature(observed, left_out)
    penalty = max(curvature, dispersion / objective.most_variance)

    matrix = sparse.hstack([term.matrix(training.x) for term in terms], format="csc")
    sizes = [term.means.size for term in terms]
    room = max(_FEW_COLUMNS, len(training) // _ROWS_PER_COLUMN)
    blocks = list(_blocks(sizes, max(2, min(room, _MOST_COEFFICIENTS // objective.width))))
    coefficients = np.zeros((sum(sizes), len(scores) + _N_DRAWS, objective.width))
    for number, block in enumerate(blocks):
        columns = sparse.csr_array(matrix[:, block])
        columns.eliminate_zeros()
        # A block of a large factor's levels concerns few rows. Row 0 ensures that there is one.
        rows = np.union1d(np.flatnonzero(np.diff(columns.indptr)), [0])
        ridge = Ridge(
            objective, observed.take(rows), base[rows], columns[rows], np.full(len(block), penalty)
        )
        fit = ridge.fit()
        coefficients[block, : len(scores)] = _by_refit(ridge, fit, scores[:, rows])
        coefficients[block, len(scores) :] = _draws(ridge, fit, left_out[rows], dispersion, rng)
        if number == 0:
            # The later regressions explain what the main one has left.
            base = base + columns @ fit.coefficients
    ends = np.cumsum(sizes)
    return Correction(
        terms, np.split(coefficients, ends[:-1]), np.isin(ends - 1, blocks[0]).tolist()
    )


def _blocks(sizes: Sequence[int], room: int) -> Iterator[Any]:
    """Yield the columns of each regression. A term is divided only if it fits into none."""
    left = np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])
    large = [columns for columns in left if len(columns) > room]
    left = [columns for columns in left if len(columns) <= room]
    while left:
        block, others = np.empty(0, np.intp), []
        for columns in left:
            if len(block) + len(columns) <= room:
                block = np.r_[block, columns]
            else:
                others.append(columns)
        yield block
        left = others
    for columns in large:
        yield from np.array_split(columns, -(-len(columns) // _FEW_COLUMNS))


def _by_refit(ridge: Ridge, fit: Solution, scores: Floats) -> Floats:
    """Return the coefficients that would correct each refit: (columns, refits, scores).

    `fit` corrects the refits' mean, and one Newton step carries it over to each of them.
    """
    gaps = (scores.mean(axis=0) - scores).swapaxes(0, 1)
    pulls = np.empty(gaps.shape)
    for first in range(0, len(gaps), _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        curvatures = ridge.objective.curvatures(ridge.observed.y[rows], fit.scores[rows])
        pulls[rows] = gaps[rows] @ curvatures
    sums = ridge.matrix.T @ ridge.observed.weighted(pulls).swapaxes(1, 2).reshape(len(gaps), -1)
    shifts = fit.solve(sums).reshape(*fit.coefficients.shape, -1)
    return fit.coefficients[:, None] + shifts.swapaxes(1, 2)


def _draws(
    ridge: Ridge, fit: Solution, left_out: Floats, dispersion: float, rng: np.random.Generator
) -> Floats:
    """Draw errors of the coefficients: (columns, draws, scores).

    The sum of their outer products estimates the sandwich covariance, to which the prior adds.
    """
    from scipy import sparse

    observed, (n_columns, width) = ridge.observed, fit.coefficients.shape
    gradients = observed.weighted(ridge.objective.derivatives(observed.y, left_out)[0])
    by_unit = [observed.by_unit(ridge.matrix.multiply(g[:, None])) for g in gradients.T]
    scatter = dispersion * np.diag(np.tile(ridge.penalty, width))
    scatter += cross_products(sparse.hstack(by_unit, format="csr"))
    variances, directions = np.linalg.eigh(scatter)
    normal = rng.standard_normal((len(scatter), _N_DRAWS)) / np.sqrt(_N_DRAWS)
    draws = (directions * np.sqrt(variances.clip(0))) @ (directions.T @ normal)
    draws = draws.reshape(width, n_columns, -1).swapaxes(0, 1)
    return fit.solve(draws).swapaxes(1, 2)
