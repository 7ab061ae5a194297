"""Rule R: one coefficient for each kept component, and an intercept for each score column."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..design import Observations
from ..objectives import Objective
from ..objectives.newton import descend, solve
from ..running import Run

# So many values are stacked at once.
_CHUNK_VALUES = 1 << 20
# From so many multiplications on, one Newton step is worth threads.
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


@dataclass(frozen=True, eq=False)
class Refit(ABC):
    """Fits the first few of some columns, on all rows or without one fold.

    Attributes
    ----------
    objective : Objective
    columns : list of ndarray of shape (rows, scores)
    observed : Observations
    folds : list of slice
        They cover the rows.
    intercept : ndarray of shape (scores,)
        The forest's, as a starting point.
    run : Run
    """

    objective: Objective
    columns: Sequence[Floats]
    observed: Observations
    folds: Sequence[slice]
    intercept: Floats
    run: Run

    @abstractmethod
    def fit(self, n_columns: int, without: int | None = None) -> Coefficients:
        """Fit the first `n_columns` on the rows outside the fold `without`."""

    def fits(self, n_columns: int, folds: Sequence[int | None]) -> Iterator[Coefficients]:
        """Yield the fit without each of `folds`."""
        return (self.fit(n_columns, fold) for fold in folds)

    def _stacked(self, n_columns: int, rows: slice) -> Floats:
        shape = (n_columns, rows.stop - rows.start, self.objective.width)
        return np.array([column[rows] for column in self.columns[:n_columns]]).reshape(shape)


class LeastSquares(Refit):
    """For a quadratic loss. The folds' cross-products serve every fit."""

    @cached_property
    def _products(self) -> Floats:
        """For each fold, the cross-products of the constants, the outcome and the columns."""
        width, n_columns, observed = self.objective.width, len(self.columns), self.observed
        targets = self.objective.targets(observed.y) - observed.shifted(self.intercept)

        def product(rows: slice) -> Floats:
            constants = np.tile(np.eye(width), rows.stop - rows.start)
            columns = self._stacked(n_columns, rows).reshape(n_columns, constants.shape[1])
            regressors = np.vstack([constants, targets[rows].ravel(), columns])
            if observed.mass is not None:
                regressors *= np.sqrt(observed.mass[rows]).repeat(width)
            return np.asarray(regressors @ regressors.T)

        size = width + 1 + n_columns
        products = np.zeros((len(self.folds), size, size))
        for total, fold in zip(products, self.folds, strict=True):
            for term in self.run.map(product, chunks(fold, n_columns * width)):
                total += term
        return products

    def fit(self, n_columns: int, without: int | None = None) -> Coefficients:
        width = self.objective.width
        size = width + 1 + n_columns
        used = np.arange(len(self.folds)) != without
        products = self._products[used, :size, :size].sum(axis=0)
        # With the intercepts taken out first, the result does not depend on the outcome's unit.
        means = products[:width, width:] / (products[0, 0] or 1)
        centred = products[width:, width:] - products[width:, :width] @ means
        beta = solve(centred[1:, 1:], centred[0, 1:])
        return Coefficients(self.intercept + means[:, 0] - means[:, 1:] @ beta, beta)


class Newton(Refit):
    """For every other loss."""

    def fits(self, n_columns: int, folds: Sequence[int | None]) -> Iterator[Coefficients]:
        n_values = len(self.observed) * self.objective.width * n_columns
        # Heavy fits have threads of their own, and light ones would only wait for the interpreter.
        together = n_values > 30_000 and n_values * n_columns <= _HEAVY
        return self.run.map(partial(self.fit, n_columns), folds, together)

    def fit(self, n_columns: int, without: int | None = None) -> Coefficients:
        objective, width = self.objective, self.objective.width
        # If every class has a column, the first intercept is redundant and stays 0.
        fixed = objective.n_redundant
        used = [fold for number, fold in enumerate(self.folds) if number != without]
        blocks = [
            (self._stacked(n_columns, rows), np.arange(rows.start, rows.stop))
            for fold in used
            for rows in chunks(fold, n_columns * width)
        ]
        heavy = sum(x.size for x, _ in blocks) * n_columns > _HEAVY
        if blocks and not heavy:
            blocks = [(np.hstack([x for x, _ in blocks]), np.hstack([rows for _, rows in blocks]))]
        pieces = [(x, self.observed.take(rows)) for x, rows in blocks]

        def scores(x: Floats, observed: Observations, theta: Floats) -> Floats:
            return observed.shifted(theta[:width] + np.tensordot(theta[width:], x, 1))

        def loss(theta: Floats) -> float:
            losses = (o.weighted(objective.row_loss(o.y, scores(x, o, theta))) for x, o in pieces)
            return float(sum(values.sum() for values in losses))

        def direction(theta: Floats) -> Floats:
            def system_of(piece: tuple[Floats, Observations]) -> Floats:
                return objective.newton_system(piece[1], scores(*piece, theta), piece[0])

            system = sum(self.run.map(system_of, pieces, heavy), np.zeros(()))[fixed:, fixed:]
            return np.pad(solve(system[:-1], system[-1]), (fixed, 0))

        theta = np.r_[self.intercept - fixed * self.intercept[0], np.ones(n_columns)]
        if not pieces:
            return Coefficients(theta[:width], theta[width:], True)
        theta, least = descend(theta, loss, direction, objective.separated_below)
        return Coefficients(theta[:width], theta[width:], least < objective.separated_below)


def refit_for(objective: Objective) -> type[Refit]:
    """Return the kind of refit that minimises this objective."""
    return LeastSquares if objective.is_quadratic else Newton
