"""Chooses among a forest's components, on a sample of its rows."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ...arrays import Columns, Floats, Mask
from ...design import Training
from ...records.forest import ForestRecord
from ...running import Run
from ..criterion import OutOfBag
from ..parts import Part, Parts, shares_of
from .evidence import Evidence
from .search import Prices, Search, search
from .sets import kept_sets, monotone_marks, subset_marks, ties, with_subsets

_SCREENING_ROWS = 1000
_FEWEST_ROWS = 200
_IDLE = 4.0


def sample_of(forest: ForestRecord, n_values: float) -> NDArray[np.intp]:
    """Return the rows of a sample on which a component has about `n_values` scores."""
    training = forest.require_training()
    share = max(n_values / forest.objective.width, _FEWEST_ROWS) / len(training)
    return np.flatnonzero(training.subsample(share, 0)) if share < 1 else np.arange(len(training))


def parts_on(forest: ForestRecord, rows: NDArray[np.intp], n_families: int, run: Run) -> Parts:
    """Purify a forest on some of its rows, with the errors to expect of `n_families`."""
    training, in_bag, scores = forest.require_training(), forest.in_bag, forest.oob_scores
    assert in_bag is not None and scores is not None
    if len(rows) < len(training):
        x, in_bag = training.x.T.take(rows, axis=1).T, in_bag.take(rows, axis=1)
        training = Training(training.design, x, **training.take(rows).__getstate__())
        forest = replace(forest, training=training, in_bag=in_bag, oob_scores=scores[rows])
    return Parts(forest, run, OutOfBag(forest.objective, training, in_bag, n_families))


def largest_sets(forest: ForestRecord, count: int, run: Run) -> list[Columns]:
    """Return about so many sets: those of the largest components and of `keep`, with subsets."""
    source = parts_on(forest, sample_of(forest, _SCREENING_ROWS), 1, run)
    ranked = [part.columns for part in shares_of(source, source.all()).ranked()]
    # Beyond three predictors a component must be coarsened, which would not keep it monotone.
    must_be_low = monotone_marks(forest, ranked).any(axis=1) & (forest.params.max_panels < math.inf)
    found = set(with_subsets(kept_sets(forest)))
    for columns, is_bound in zip(ranked, must_be_low, strict=True):
        if len(found) + 2 ** len(columns) <= count and (len(columns) <= 3 or not is_bound):
            found.update(with_subsets([columns]))
    return with_subsets(found)


@dataclass(frozen=True, eq=False)
class Choice:
    """A search among some parts of a forest, and the step at which it is best to stop."""

    source: Parts
    parts: list[Part]
    evidence: Evidence
    search: Search
    step: int
    tied: Mask
    fixed: Mask

    @classmethod
    def of(
        cls, source: Parts, parts: list[Part], prices: Prices, budget: int, regrows: bool
    ) -> "Choice":
        """Choose at most `budget` parts, or those that `keep` needs.

        If a forest `regrows` on them, it will have their subsets too, so those count. Otherwise
        the parts are the model, and those of a monotone predictor go together.
        """
        forest, sets = source.forest, [part.columns for part in parts]
        evidence, tied, wanted = Evidence.of(source, parts), ties(forest, sets), kept_sets(forest)
        fixed, brings = np.array([columns in wanted for columns in sets], bool), tied
        if regrows:
            # A subset that is nearly 0 takes no place, as it will be dropped in the end.
            counts = (
                evidence.gram.diagonal() > _IDLE * evidence.dispersions + 0.002 * evidence.stake
            )
            counts |= monotone_marks(forest, sets).any(axis=1)
            brings = subset_marks(sets) & (counts | np.eye(len(sets), dtype=bool))
        start, n_predictors = brings[fixed].any(axis=0), len(forest.design.names)
        found = search(evidence, sets, brings, start, n_predictors, prices, budget)
        return cls(source, parts, evidence, found, found.best(budget), tied, fixed)

    @property
    def sets(self) -> list[Columns]:
        """The chosen sets and their subsets."""
        taken = np.flatnonzero(self.search.taken[self.step])
        return with_subsets(self.parts[j].columns for j in taken)

    def coefficients(self, step: int) -> Floats:
        """Return each part's coefficient after a step of the search."""
        return self.evidence.coefficients(self.search.taken[step], self.tied, self.fixed)
