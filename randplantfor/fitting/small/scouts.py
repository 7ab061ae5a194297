"""Rough forests, which are just good enough to choose by."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import Columns, Floats
from ...design import Training
from ...records.forest import ForestRecord
from ...records.recipe import Recipe
from ...rng import RRandom
from ...running import Run
from ..fast import Ranked, grow_ranked
from ..fast.grow import samples
from ..parts import Part, shares_of
from .choice import Field
from .evidence import stake_of
from .sampling import even_sample, parts_on, telling_sample
from .sets import kept_sets, monotone_marks, with_subsets
from .stand_ins import competing

# With so many rows, four families on halves of them are enough to choose by.
_TALL = 12_000
_MOST_SCOUTS = 30
# A rough forest stops at this many times the recipe's `adaptive_tolerance`.
_TOLERANCE = 3.0
# The work that is spent on families beyond the fewest, which is about half a second.
_WORK = 2e7

# The candidates are found on so many rows, among so many of the heaviest trees for each candidate.
_SCREENING_ROWS, _TREES_A_SET = 1000, 5
# How many values of components a choice rests on: for each row, but at least and at most so many.
_VALUES_A_ROW, _FEWEST_VALUES, _MOST_VALUES = 20, 1.2e6, 5e6


def cheap_families(training: Training, forest: ForestRecord, share: float = 1) -> int:
    """Return how many families like those of this forest cost little on these rows, in tens."""
    n_scores = len(training) * forest.objective.width
    n_splits = forest.params.n_splits or 1
    # A model of a family's time: the rows of its leaves, and a fixed cost for each split.
    work = (n_scores + 3000) * math.sqrt(n_splits) + 300 * n_splits
    return int(share * _WORK / work) // 10 * 10


class _Trial(NamedTuple):
    """What is remembered of a rough forest: its out-of-bag loss and scores."""

    loss: float
    scores: Floats


class Scouts:
    """Grows rough forests, all on the same samples so that their errors compare row by row.

    Attributes
    ----------
    free : ForestRecord
        The one that may use any set. Nothing was chosen for it, so its error is honest.
    candidates : Field
        Its largest components.
    """

    def __init__(
        self, data: Ranked, recipe: Recipe, stream: RRandom, run: Run, n_sets: int
    ) -> None:
        self._data, self._stream, self._run, training = data, stream, run, data.training
        self._trials: dict[tuple[Columns, ...] | None, _Trial] = {}
        self._in_bag = samples(training, 4 if len(training) >= _TALL else 10, stream)
        tolerance = recipe.adaptive_tolerance * _TOLERANCE
        self._recipe = replace(recipe, adaptive_tolerance=tolerance, oob_path=False, level=False)
        self.free = self.grow(None)
        # Few splits mean faint effects, and with few families the seed would decide among those.
        if (n_families := min(cheap_families(training, self.free, 0.3), _MOST_SCOUTS)) > 10:
            self._in_bag = samples(training, n_families, stream)
            self.free = self.grow(None)
        self.candidates = self.field(self.free, self._largest_sets(n_sets))
        self._competing = competing(self.candidates)

    def openings(self, sets: Sequence[Columns]) -> list[Columns]:
        """Return the main effects among these sets that each family must plant first.

        Of two like predictors, the one that is split first takes most of their effect. Left to
        the other planted sets, which one that is would change with the seed.
        """
        return [columns for columns in self._competing if columns in sets]

    def grow(self, sets: Sequence[Columns] | None) -> ForestRecord:
        """Grow a rough forest on these sets, or on any."""
        planted = [*self.openings(sets), *(of for of in sets if len(of) > 2)] if sets else []
        recipe = replace(self._recipe, n_families=len(self._in_bag))
        forest = grow_ranked(
            self._data, recipe, self._stream, self._run, sets, None, self._in_bag, planted
        )
        if forest.estimate is not None and forest.oob_scores is not None:
            self._trials[_key(sets)] = _Trial(forest.estimate.loss, forest.oob_scores)
        return forest

    def _largest_sets(self, count: int) -> list[Columns]:
        """Return the sets of `keep` and of the free forest's largest components, with subsets."""
        forest = self.free
        source = parts_on(forest, even_sample(forest, _SCREENING_ROWS), self._run)
        # A wide table's forest has a great many trees, nearly all of them of a leaf or two.
        trees = forest.leaves.trees
        sizes = np.add.reduceat(np.abs(trees.weights).sum(axis=1), trees.offsets[:-1])
        heaviest = np.argsort(-sizes, kind="stable")[: _TREES_A_SET * count]
        parts = list(map(Part, with_subsets(trees.columns[j] for j in heaviest)))
        ranked = [part.columns for part in shares_of(source, parts).ranked()]
        if forest.params.max_panels < math.inf:
            # Beyond three predictors a component is coarsened, which would not keep it monotone.
            pairs = zip(ranked, monotone_marks(forest, ranked), strict=True)
            ranked = [columns for columns, marks in pairs if len(columns) <= 3 or not marks.any()]
        found = set(with_subsets(kept_sets(forest)))
        for columns in ranked:
            if len(found) + 2 ** len(columns) <= count:
                found.update(with_subsets([columns]))
        return with_subsets(found)

    def field(self, forest: ForestRecord, sets: Sequence[Columns]) -> Field:
        """Let these sets of a rough forest compete for the next growth."""
        n_values = np.clip(_VALUES_A_ROW * len(self._data.training), _FEWEST_VALUES, _MOST_VALUES)
        source = parts_on(forest, telling_sample(forest, n_values / (len(sets) + 1)), self._run)
        return Field.of(source, list(map(Part, sets)), regrows=True)

    def shortfall(
        self, sets: Sequence[Columns], more: Sequence[Columns] | None = None
    ) -> tuple[float, float]:
        """Return what growing on these sets loses, and the standard error of that.

        The loss is against growing on `more`, or by default on any sets. Both numbers are shares of
        the free forest's stake.
        """
        objective, estimate = self.free.objective, self.free.estimate
        if estimate is None or not (stake := stake_of(self.free)):
            return 0, 0
        bound, other = self._trial(sets), self._trial(more)
        if bound.loss < objective.perfect_share * estimate.constant_loss:
            return 0, 0
        is_out = np.asarray(~self._in_bag.all(axis=0))
        observed = self._data.training.take(is_out)
        scores = np.array([bound.scores, other.scores])[:, is_out]
        errors = objective.row_loss(observed.y, observed.shifted(scores))
        spread = observed.standard_error(errors[0] - errors[1])
        return (bound.loss - other.loss) / stake, spread / stake

    def room_beyond(self, sets: Sequence[Columns]) -> float:
        """Return by how much any rough forest beat the one on these sets, or inf without that."""
        if (trial := self._trials.get(_key(sets))) is None:
            return math.inf
        return trial.loss - min(other.loss for other in self._trials.values())

    def _trial(self, sets: Sequence[Columns] | None) -> _Trial:
        if _key(sets) not in self._trials:
            self.grow(sets)
        return self._trials[_key(sets)]


def _key(sets: Sequence[Columns] | None) -> tuple[Columns, ...] | None:
    return None if sets is None else tuple(sets)
