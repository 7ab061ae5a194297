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
from ..ridge import MOST_VARIANCE, Ridge, Solution, dense_blocks
from ..terms import Term

_N_DRAWS = 1000
# One regression has at most so many coefficients, and beyond a few this many rows for each column.
_MOST_COEFFICIENTS = 2400
_FEW_COLUMNS = 60
_ROWS_PER_COLUMN = 4


@dataclass(frozen=True, eq=False)
class Correction:
    """Terms, each with coefficients of the shape (products, functions, scores).

    The functions are a correction for each refit, and then draws of the regression's error.
    `is_joint` marks the terms of the main regression, which adjust each other.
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
    # A coefficient's prior is worth one row. That decides only what the rows leave open.
    curvature = observed.mean(objective.derivatives(observed.y, left_out)[1].T).mean()
    penalty = max(curvature, dispersion / MOST_VARIANCE[objective.link])

    matrix = sparse.hstack([term.matrix(training.x) for term in terms], format="csc")
    sizes = [term.means.size for term in terms]
    room = max(_FEW_COLUMNS, len(training) // _ROWS_PER_COLUMN)
    blocks = list(_blocks(sizes, max(2, min(room, _MOST_COEFFICIENTS // objective.width))))
    coefficients = np.zeros((sum(sizes), len(scores) + _N_DRAWS, objective.width))
    for number, block in enumerate(blocks):
        columns = sparse.csr_array(matrix[:, block])
        columns.eliminate_zeros()
        # Some levels of a large factor have only a few of the rows.
        rows = np.union1d(np.flatnonzero(np.diff(columns.indptr)), [0])
        ridge = Ridge(
            objective, observed.take(rows), base[rows], columns[rows], np.full(len(block), penalty)
        )
        fit = ridge.fit()
        coefficients[block, : len(scores)] = _by_refit(ridge, fit, scores[:, rows])
        coefficients[block, len(scores) :] = _draws(ridge, fit, left_out[rows], dispersion, rng)
        if number == 0:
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
    """Return, to first order, the coefficients with each refit in the place of their mean."""
    gaps = (scores.mean(axis=0) - scores).swapaxes(0, 1)
    pulls = np.empty(gaps.shape)
    for first in range(0, len(gaps), 4096):
        rows = slice(first, first + 4096)
        pulls[rows] = gaps[rows] @ ridge.objective.curvatures(
            ridge.observed.y[rows], fit.scores[rows]
        )
    sums = ridge.matrix.T @ ridge.observed.weighted(pulls).swapaxes(1, 2).reshape(len(gaps), -1)
    shifts = fit.solve(sums).reshape(*fit.coefficients.shape, -1)
    return fit.coefficients[:, None] + shifts.swapaxes(1, 2)


def _draws(
    ridge: Ridge, fit: Solution, left_out: Floats, dispersion: float, rng: np.random.Generator
) -> Floats:
    """Draw errors whose outer products add up to the sandwich covariance, with the prior's."""
    from scipy import sparse

    observed, (n_columns, width) = ridge.observed, fit.coefficients.shape
    gradients = observed.weighted(ridge.objective.derivatives(observed.y, left_out)[0])
    by_unit = [observed.by_unit(ridge.matrix.multiply(g[:, None])) for g in gradients.T]
    scatter = dispersion * np.diag(np.tile(ridge.penalty, width))
    for _, block in dense_blocks(sparse.hstack(by_unit, format="csr")):
        scatter += block.T @ block
    variances, directions = np.linalg.eigh(scatter)
    normal = rng.standard_normal((len(scatter), _N_DRAWS)) / np.sqrt(_N_DRAWS)
    draws = (directions * np.sqrt(variances.clip(0))) @ directions.T @ normal
    draws = draws.reshape(width, n_columns, -1).swapaxes(0, 1)
    return fit.solve(draws).swapaxes(1, 2)
