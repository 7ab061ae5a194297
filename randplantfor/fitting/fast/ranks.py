"""The training rows as the growth reads them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ...arrays import Columns, Floats, Ints
from ...design import Design, Training
from ...design.predictors import given_places, recode
from ...records.box_sums import Cuts, locate, ranked
from ...records.recipe import Recipe
from ...rng import RRandom, family_seeds
from ...running import ROWS_FOR_THREADS, Run
from .settings import Settings

_INNER_FOLDS = 5

# The core compares cells as 16-bit numbers.
_MOST_CELLS = 32_767


@dataclass(frozen=True, eq=False)
class Ranked:
    """Training rows that are ready for any number of growths.

    Attributes
    ----------
    training : Training
        The rows in the coding of the forests. Ordered factors and those of `keep_level_order` are
        in their given order, and the others in the order that a family of all rows would choose.
    cuts : Cuts
        Between all of a predictor's values, or if they are very many, at quantiles.
    factors : tuple of int
        Those other factors. Each family orders their levels by its own rows.
    cells : ndarray of int32, shape (columns, rows)
        The cells of the training rows, but for `factors`, whose levels are numbered in their given
        order. So they tell nothing of the outcome.
    given_cells : tuple of ndarray
        For each of `factors`, that number for each of its cells.
    inner_folds : ndarray of int32, shape (rows,)
        By which a family places the rows of thin levels.
    """

    training: Training
    cuts: Cuts
    factors: Columns
    cells: Ints
    given_cells: tuple[NDArray[np.intp], ...]
    inner_folds: Ints

    @classmethod
    def of(cls, training: Training, recipe: Recipe, stream: RRandom, run: Run) -> "Ranked":
        """Rank the predictors, and code the factors for this engine."""
        in_given_order, factors = _in_given_order(training), _free_factors(training.design)
        cuts = tuple(run.map(_cuts_of, list(in_given_order.x.T), len(training) >= ROWS_FOR_THREADS))
        cells = locate(cuts, in_given_order.x, run.nthreads)
        inner_folds = training.folds(_INNER_FOLDS, stream) % _INNER_FOLDS
        given_cells = tuple(np.arange(len(cuts[k]) + 1) for k in factors)
        data = cls(in_given_order, cuts, factors, cells, given_cells, inner_folds)
        return data._in_order_of_all_rows(recipe, stream) if factors else data

    def grower(
        self,
        settings: Settings,
        in_bag: NDArray[np.bool_],
        stream: RRandom,
        checkpoints: Sequence[int],
        max_rounds: int,
    ) -> _core.Grower:
        """Plant a family on each row of `in_bag`."""
        rows, seeds = self.training, family_seeds(stream, len(in_bag))
        vectors = rows.y, rows.weights, rows.offset, self.inner_folds
        return _core.fast_grower(
            self.cells, *vectors, settings, seeds, in_bag.view(np.uint8), checkpoints, max_rounds
        )

    def places(self, grower: _core.Grower) -> tuple[Ints, ...]:
        """Return the `places` of the history of a grower's families."""
        ends = np.cumsum([len(given) for given in self.given_cells], dtype=np.intp)
        pairs = zip(np.split(grower.places(), ends, axis=1), self.given_cells, strict=False)
        return tuple(places.take(given, axis=1) for places, given in pairs)

    def _in_order_of_all_rows(self, recipe: Recipe, stream: RRandom) -> "Ranked":
        """Code `factors` as a family of all rows would, so that the leaves have few runs."""
        settings = Settings.of(recipe, self.training.design, self.factors)
        grower = self.grower(settings, np.ones((1, len(self.training)), bool), stream, [], 1)
        grower.extend(1, 1, 1, None)
        given_cells = tuple(np.argsort(places[0]) for places in self.places(grower))
        cuts, orders = list(self.cuts), {}
        for k, given in zip(self.factors, given_cells, strict=True):
            predictor = self.training.design.predictors[k]
            used = np.r_[self.training.x[:, k].min(), cuts[k]].astype(np.intp)[given]
            unused = np.setdiff1d(np.arange(len(predictor.levels)) + 1, used)
            orders[k] = given_places(predictor)[np.r_[used, unused]]
            cuts[k] = np.arange(2.0, len(used) + 1)
        training = _recoded(self.training, orders)
        return replace(self, training=training, cuts=tuple(cuts), given_cells=given_cells)


def _free_factors(design: Design) -> Columns:
    return tuple(
        k
        for k, predictor in enumerate(design.predictors)
        if 0 < len(predictor.levels) <= _MOST_CELLS
        and not (predictor.ordered or predictor.name in design.kept_order)
    )


def _in_given_order(training: Training) -> Training:
    """Code each factor in its given order, but the missing level first, as a missing number is."""
    orders = {
        k: np.roll(np.arange(len(predictor.levels)), predictor.has_missing)
        for k, predictor in enumerate(training.design.predictors)
        if predictor.levels
    }
    return _recoded(training, orders) if orders else training


def _recoded(training: Training, orders: dict[int, NDArray[np.intp]]) -> Training:
    x, predictors = training.x.copy(order="F"), list(training.design.predictors)
    for k, order in orders.items():
        predictors[k] = recode(x[:, k], predictors[k], order)
    return replace(training, design=replace(training.design, predictors=tuple(predictors)), x=x)


def _cuts_of(column: Floats) -> Floats:
    values = np.unique(ordered := np.sort(column))
    if len(values) > _MOST_CELLS:
        places = values.searchsorted(ordered[:: len(column) // (_MOST_CELLS // 2 - 1) + 1])
        # A value that is met twice is a heavy tie, and gets a cell of its own. NaN is the last.
        above_ties = places[1:][np.diff(places) == 0] + 1
        values = values[np.r_[places, above_ties, -1].clip(max=len(values) - 1)]
    return ranked(values[:, None])[0][0]
