"""Rule R: one coefficient for each kept component, and an intercept for each score column."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..records.scores import Scores
from ..running import Run
from .criterion import row_errors

_CHUNK_VALUES = 1 << 20
_HEAVY = 1e8


class Coefficients(NamedTuple):
    """The result of a refit. If it `separates` the classes, no finite best fit exists."""

    alpha: Floats
    beta: Floats
    separates: bool = False


def chunks(rows: slice, values_per_row: int) -> list[slice]:
    """Cut a range of rows into pieces that stay small when all their columns are stacked."""
    size = max(256, _CHUNK_VALUES // max(values_per_row, 1))
    return [slice(i, min(i + size, rows.stop)) for i in range(rows.start, rows.stop, size)]


def solve(matrix: Floats, vector: Floats) -> Floats:
    """Solve a positive semi-definite system, with the minimum norm if it is singular."""
    try:
        pivots = np.linalg.cholesky(matrix).diagonal() ** 2
    except np.linalg.LinAlgError:
        pivots = np.zeros(len(matrix))
    if (pivots > 1e-11 * matrix.diagonal()).all():
        return np.asarray(np.linalg.solve(matrix, vector), float)
    values, vectors = np.linalg.eigh(matrix)
    large = values > len(matrix) * np.finfo(float).eps * values[-1]
    return np.asarray(vectors[:, large] @ (vector @ vectors[:, large] / values[large]))


class Refit(ABC):
    """Fits the first few of some columns, on all rows or without one fold.

    Parameters
    ----------
    scores : Scores
    columns : list of ndarray of shape (rows, scores)
    y : ndarray of shape (rows,)
    folds : list of slice
        They cover the rows.
    intercept : ndarray of shape (scores,)
        The forest's, as a starting point.
    run : Run
    """

    def __init__(
        self,
        scores: Scores,
        columns: Sequence[Floats],
        y: Floats,
        folds: Sequence[slice],
        intercept: Floats,
        run: Run,
    ) -> None:
        self._scores, self._columns, self._y, self._folds = scores, columns, y, folds
        self._intercept, self._run = intercept, run

    @abstractmethod
    def fit(self, n_columns: int, without: int | None = None) -> Coefficients:
        """Fit the first `n_columns` on the rows outside the fold `without`."""

    def fits(self, n_columns: int, folds: Sequence[int | None]) -> Iterator[Coefficients]:
        """Yield the fit without each of `folds`."""
        return (self.fit(n_columns, fold) for fold in folds)

    def _stacked(self, n_columns: int, rows: slice) -> Floats:
        shape = (n_columns, rows.stop - rows.start, self._scores.width)
        return np.array([column[rows] for column in self._columns[:n_columns]]).reshape(shape)


class LeastSquares(Refit):
    """For squared error. The folds' cross-products serve every fit."""

    @cached_property
    def _products(self) -> Floats:
        """For each fold, the cross-products of the constants, the outcome and the columns."""
        width, n_columns = self._scores.width, len(self._columns)
        targets = self._scores.targets(self._y) - self._intercept

        def product(rows: slice) -> Floats:
            constants = np.tile(np.eye(width), rows.stop - rows.start)
            columns = self._stacked(n_columns, rows).reshape(n_columns, constants.shape[1])
            regressors = np.vstack([constants, targets[rows].ravel(), columns])
            return np.asarray(regressors @ regressors.T)

        size = width + 1 + n_columns
        products = np.zeros((len(self._folds), size, size))
        for total, fold in zip(products, self._folds, strict=True):
            pieces = chunks(fold, n_columns * width)
            for own in self._run.map(product, pieces):
                total += own
        return products

    def fit(self, n_columns: int, without: int | None = None) -> Coefficients:
        width = self._scores.width
        size = width + 1 + n_columns
        used = np.arange(len(self._folds)) != without
        products = self._products[used, :size, :size].sum(axis=0)
        # With the intercepts taken out first, the result does not depend on the outcome's unit.
        means = products[:width, width:] / max(products[0, 0], 1)
        centred = products[width:, width:] - products[width:, :width] @ means
        beta = solve(centred[1:, 1:], centred[0, 1:])
        return Coefficients(self._intercept + means[:, 0] - means[:, 1:] @ beta, beta)


class Logistic(Refit):
    """For log-loss, by Newton's method with step halving."""

    def fits(self, n_columns: int, folds: Sequence[int | None]) -> Iterator[Coefficients]:
        n_values = len(self._y) * self._scores.width * n_columns
        # Heavy fits have threads of their own, and light ones would only wait for the interpreter.
        together = n_values > 30_000 and n_values * n_columns <= _HEAVY
        return self._run.map(partial(self.fit, n_columns), folds, together)

    def fit(self, n_columns: int, without: int | None = None) -> Coefficients:
        scores, width = self._scores, self._scores.width
        # If every class has a column, the first intercept is redundant and stays 0.
        fixed = int(width == scores.n_classes)
        pieces = [
            (self._stacked(n_columns, rows), self._y[rows])
            for number, fold in enumerate(self._folds)
            if number != without
            for rows in chunks(fold, n_columns * width)
        ]
        heavy = sum(x.size for x, _ in pieces) * n_columns > _HEAVY
        if pieces and not heavy:
            pieces = [(np.hstack([x for x, _ in pieces]), np.hstack([y for _, y in pieces]))]

        def predicted(x: Floats, theta: Floats) -> Floats:
            return theta[:width] + np.tensordot(theta[width:], x, 1)

        def loss(theta: Floats) -> float:
            return float(sum(row_errors(scores, y, predicted(x, theta)).sum() for x, y in pieces))

        def derivatives(piece: tuple[Floats, Floats]) -> Floats:
            return self._derivatives(*piece, predicted(piece[0], theta))

        theta = np.r_[self._intercept - fixed * self._intercept[0], np.ones(n_columns)]
        current = loss(theta)
        # A total loss below log 2 puts every row on the right side, which proves separation.
        for _ in range(50):
            if current < math.log(2):
                break
            system = sum(self._run.map(derivatives, pieces, heavy), np.zeros(()))[fixed:, fixed:]
            direction = np.r_[np.zeros(fixed), solve(system[:-1], system[-1])]
            trials = (theta - 0.5**halvings * direction for halvings in range(30))
            better = next(((t, value) for t in trials if (value := loss(t)) <= current), None)
            if better is None:
                break
            previous, (theta, current) = current, better
            if previous - current < 1e-10 * previous:
                break
        return Coefficients(theta[:width], theta[width:], current < math.log(2))

    def _derivatives(self, x: Floats, y: Floats, predicted: Floats) -> Floats:
        """Return the Hessian by the intercepts and coefficients, with the gradient below it."""
        width = self._scores.width
        p = self._scores.probabilities(predicted)[:, -width:]
        residuals = p - self._scores.targets(y)
        gradient = np.r_[residuals.sum(axis=0), np.tensordot(x, residuals, 2)]
        constants = np.broadcast_to(np.eye(width)[:, None], (width, *p.shape))
        regressors = np.concatenate([constants, x])
        if width == 1:
            regressors *= np.sqrt(p * (1 - p))
            return np.vstack([regressors[..., 0] @ regressors[..., 0].T, gradient])
        expected = np.einsum("knv,nv->kn", regressors, p)
        regressors *= np.sqrt(p)
        weighted = regressors.reshape(len(regressors), -1)
        return np.vstack([weighted @ weighted.T - expected @ expected.T, gradient])


def refit_for(scores: Scores) -> type[Refit]:
    """Return the kind of refit that minimises the criterion of these scores."""
    return Logistic if scores.are_log_odds else LeastSquares
