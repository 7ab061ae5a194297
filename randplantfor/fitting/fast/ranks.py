"""The training rows as the growth reads them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ...arrays import Columns, Floats, Ints
from ...design import Design, Training
from ...design.predictors import Predictor, given_places, recode
from ...records.box_sums import Cuts, locate, ranked
from ...records.marginals import Marginal, marginals_of
from ...records.recipe import Recipe
from ...rng import RRandom, family_seeds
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
    marginals : tuple of Marginal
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
    marginals: tuple[Marginal, ...]
    factors: Columns
    cells: Ints
    given_cells: tuple[NDArray[np.intp], ...]
    inner_folds: Ints

    @classmethod
    def of(cls, training: Training, recipe: Recipe, stream: RRandom, nthreads: int = 1) -> "Ranked":
        """Rank the predictors, and code the factors for this engine."""
        design, predictors = training.design, list(training.design.predictors)
        all_factors = [k for k, predictor in enumerate(predictors) if predictor.kind == "factor"]
        factors = tuple(k for k in all_factors if not _keeps_order(predictors[k], design))
        x = training.x.copy(order="F") if all_factors else training.x
        for k in all_factors:
            order = np.arange(len(predictors[k].levels))
            # The missing level is the last given. It goes where a missing number is.
            predictors[k] = recode(
                x[:, k], predictors[k], np.roll(order, predictors[k].has_missing)
            )
        cuts = tuple(map(_cuts_of, x.T))
        cells = locate(cuts, x, nthreads)
        inner_folds = training.folds(_INNER_FOLDS, stream) % _INNER_FOLDS
        data = cls(training, cuts, (), factors, cells, (), inner_folds)
        given_cells = data._common_orders(recipe, stream) if factors else ()
        all_cuts = list(cuts)
        for k, order in zip(factors, given_cells, strict=True):
            codes = np.r_[x[:, k].min(), cuts[k]].astype(np.intp)[order]
            unused = np.setdiff1d(np.arange(len(predictors[k].levels)) + 1, codes)
            given = given_places(predictors[k])[np.r_[codes, unused]]
            predictors[k] = recode(x[:, k], predictors[k], given)
            all_cuts[k] = np.arange(2.0, len(codes) + 1)
        training = replace(training, design=replace(design, predictors=tuple(predictors)), x=x)
        return replace(
            data,
            training=training,
            cuts=tuple(all_cuts),
            marginals=marginals_of(training),
            given_cells=given_cells,
        )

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
        pairs = zip(self._given_places(grower), self.given_cells, strict=True)
        return tuple(places.take(given, axis=1) for places, given in pairs)

    def _given_places(self, grower: _core.Grower) -> list[Ints]:
        ends = np.cumsum([len(self.cuts[k]) + 1 for k in self.factors], dtype=np.intp)
        return np.split(grower.places(), ends, axis=1)[:-1]

    def _common_orders(self, recipe: Recipe, stream: RRandom) -> tuple[NDArray[np.intp], ...]:
        settings = Settings.of(recipe, self.training.design, self.factors)
        grower = self.grower(settings, np.ones((1, len(self.training)), bool), stream, [], 1)
        grower.extend(1, 1, 1, None)
        return tuple(np.argsort(places[0]) for places in self._given_places(grower))


def _keeps_order(predictor: Predictor, design: Design) -> bool:
    has_too_many = len(predictor.levels) > _MOST_CELLS
    return predictor.ordered or predictor.name in design.kept_order or has_too_many


def _cuts_of(column: Floats) -> Floats:
    values = np.unique(ordered := np.sort(column))
    if len(values) > _MOST_CELLS:
        places = values.searchsorted(ordered[:: len(column) // (_MOST_CELLS // 2 - 1) + 1])
        # A value that is met twice is a heavy tie, and gets a cell of its own. NaN is the last.
        above_ties = places[1:][np.diff(places) == 0] + 1
        values = values[np.r_[places, above_ties, -1].clip(max=len(values) - 1)]
    return ranked(values[:, None])[0][0]
