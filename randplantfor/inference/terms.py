"""The coarse splines by which a component is corrected, and their purified parts."""

import math
from dataclasses import dataclass
from functools import reduce
from itertools import combinations
from typing import Any

import numpy as np

from ..arrays import Columns, Floats
from ..design import Training
from ..records.binning import quantile_edges
from .splines import Splines, hats


@dataclass(frozen=True, eq=False)
class Term:
    """Products of hat functions on a few predictors.

    `means` has each product's mean over the training rows, with an axis for each predictor.
    """

    columns: Columns
    knots: tuple[Floats, ...]
    means: Floats

    @classmethod
    def of(cls, training: Training, columns: Columns, knots: tuple[Floats, ...]) -> "Term":
        """Make the term that has these knots, with its means over the training rows."""
        matrix = _products(training.x[:, columns], knots).matrix()
        mass = training.weighted(np.ones(len(training)))
        return cls(columns, knots, (mass @ matrix / mass.sum()).reshape([*map(len, knots)]))

    def matrix(self, x: Floats) -> Any:
        """Return the products at coded rows, as a sparse matrix."""
        return _products(x[:, self.columns], self.knots).matrix()

    def highest(self, coefficients: Floats) -> Floats:
        """Remove from coefficients, (products, functions), what fewer predictors can express."""
        table, axes = coefficients.reshape(*self.means.shape, -1), range(len(self.columns))
        for axis in axes:
            shares = self.means.sum(tuple(a for a in axes if a != axis), keepdims=True)
            table = table - (shares[..., None] * table).sum(axis, keepdims=True)
        return table.reshape(coefficients.shape)

    def component(self, coefficients: Floats, columns: Columns, points: Floats) -> Floats:
        """Evaluate at `points` what purifying moves from this term into the component `columns`.

        The term has at most two predictors. `coefficients` is (products, functions), and the result
        (points, functions).
        """
        table = coefficients.reshape(*self.means.shape, -1)
        total = np.tile((-1) ** len(columns) * self.means.ravel() @ coefficients, (len(points), 1))
        # The component is the alternating sum of the partial dependences on its subsets.
        for order in range(1, len(columns) + 1):
            for subset in combinations(range(len(columns)), order):
                axes = [self.columns.index(columns[i]) for i in subset]
                dependence = table
                if order < len(self.columns):
                    dependence = np.tensordot(self.means.sum(axes[0]), table, (0, 1 - axes[0]))
                matrix = _products(points[:, subset], [self.knots[a] for a in axes]).matrix()
                sign = (-1) ** (len(columns) - order)
                total += sign * (matrix @ dependence.reshape(matrix.shape[1], -1))
        return total


def knots_for(training: Training, columns: Columns) -> tuple[Floats, ...]:
    """Give each level a knot, and a number a few more than a smooth effect would need."""
    n, order = len(training), len(columns)
    n_pieces = round(1.8 * n**0.2) if order == 1 else max(1, round(n ** (1 / 3 / order)) - 1)
    return tuple(_knots(training, k, n_pieces) for k in columns)


def size_of(knots: tuple[Floats, ...]) -> int:
    """Return the number of products."""
    return math.prod(map(len, knots))


def _knots(training: Training, column: int, n_pieces: int) -> Floats:
    if levels := training.design.predictors[column].levels:
        return np.arange(1.0, len(levels) + 1)
    values = training.x[:, column]
    distinct = np.unique(values)
    if np.isfinite(distinct).sum() <= n_pieces + 1:
        return distinct
    edges = quantile_edges(values[np.isfinite(values)], n_pieces)[0]
    return np.union1d(edges, distinct[~np.isfinite(distinct)])


def _products(points: Floats, knots: Any) -> Splines:
    return reduce(Splines.times, map(hats, points.T, knots))
