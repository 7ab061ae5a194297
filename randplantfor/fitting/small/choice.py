"""Chooses among the components of one forest."""

from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Columns, Floats, Mask
from ..criterion import OutOfBag
from ..parts import Part, PartValues
from .evidence import Evidence
from .prices import SURE, Prices, Terms
from .search import Remainder, search
from .sets import kept_sets, monotone_marks, subset_marks, switches, ties, with_subsets

# A component is nearly 0 below so many squared standard errors, plus this share of the stake.
_IDLE, _IDLE_SHARE = 4.0, 0.001

# What the faint main effects must gain together to count as real. A smaller share of the
# predictors than this could be just the lucky ones.
_CROWD, _CROWD_SHARE = 4.0, 0.1


@dataclass(frozen=True, eq=False)
class Field:
    """The parts of a forest that compete.

    Attributes
    ----------
    source : PartValues
    parts : list of Part
    evidence : Evidence
    brings : ndarray of bool, shape (parts, parts)
        In each part's row, those that come with it.
    tied : ndarray of bool, shape (parts, parts)
        In each part's row, those that must have the same coefficient.
    fixed : ndarray of bool, shape (parts,)
        Those that `keep` names.
    """

    source: PartValues
    parts: list[Part]
    evidence: Evidence
    brings: Mask
    tied: Mask
    fixed: Mask

    @classmethod
    def of(cls, source: PartValues, parts: list[Part], regrows: bool) -> "Field":
        """Weigh the parts. If a forest `regrows` on the chosen ones, it has their subsets too."""
        source.run.phase("Choosing components")
        forest, sets = source.forest, [part.columns for part in parts]
        brings = tied = ties(forest, sets)
        fixed = np.array([columns in kept_sets(forest) for columns in sets], bool)
        evidence = Evidence.of(source, parts, fixed & switches(forest, sets))
        if regrows:
            # A subset that is nearly 0 takes no place, as it will be dropped in the end.
            least = _IDLE * evidence.dispersions + _IDLE_SHARE * evidence.stake
            counts = evidence.gram.diagonal() > least
            if forest.params.max_components is not None:
                # Where places are scarce, neither does one that is large only by noise.
                counts &= evidence.missed > least
            counts |= monotone_marks(forest, sets).any(axis=1)
            brings = subset_marks(sets) & (counts | np.eye(len(sets), dtype=bool))
        return cls(source, parts, evidence, brings, tied, fixed)

    @property
    def oob(self) -> OutOfBag:
        """The rows that judge the parts."""
        assert self.source.oob is not None
        return self.source.oob

    def choose(self, terms: Terms, budget: int) -> "Choice":
        """Choose at most `budget` parts, or those that `keep` needs."""
        orders = np.array([len(part.columns) for part in self.parts], np.int64)
        prices = Prices(terms, self.evidence, orders, len(self.source.forest.design.names))
        start = np.asarray(self.brings[self.fixed].any(axis=0))
        taken, worths, luck = zip(
            *search(self.evidence, self.brings, start, prices, budget), strict=True
        )
        best = int(np.argmax(worths))
        return Choice(self, prices, np.array(taken), np.array(luck) * self.evidence.unit, best)


@dataclass(frozen=True, eq=False)
class Choice:
    """A search, and the `step` at which it is stopped.

    For each step it has the parts `taken`, and by how much `luck` has lowered their mean loss on
    the rows by which they were chosen.
    """

    field: Field
    prices: Prices
    taken: Mask
    luck: Floats
    step: int

    @property
    def size(self) -> int:
        """The number of chosen parts."""
        return int(self.taken[self.step].sum())

    @property
    def sets(self) -> list[Columns]:
        """The chosen sets and their subsets."""
        chosen = np.flatnonzero(self.taken[self.step])
        return with_subsets(self.field.parts[j].columns for j in chosen)

    def of_size(self, size: int) -> "Choice":
        """Choose the last step within this size instead, or else the first."""
        n_within = int(np.count_nonzero(self.taken.sum(axis=1) <= size))
        return replace(self, step=max(n_within - 1, 0))

    def has_a_crowd(self) -> bool:
        """Find whether the visible main effects are real as a whole, but for those that are sure.

        The best of the unsure ones is set aside too, so that it cannot carry the idle ones in.
        """
        left, dispersions = Remainder(self.field.evidence), self.field.evidence.dispersions
        # Along a sharp boundary between classes, large parts gain only together, so the loop below
        # would leave them in the crowd. Those near the bar are left to it.
        sure = self.field.evidence.missed > 2 * SURE * dispersions
        left.take(sure)
        crowd, gain = self.prices.visible & ~sure, np.inf
        while crowd.any() and gain > SURE:
            gains = left.lone_gains(crowd) / dispersions[crowd]
            best, gain = np.flatnonzero(crowd)[gains.argmax()], gains.max()
            left.take(np.arange(len(crowd)) == best)
            crowd[best] = False
        if self.size == 0 or crowd.sum() < max(2, _CROWD_SHARE * self.prices.n_predictors):
            return False
        return bool(left.gains(crowd[None])[0] > _CROWD * dispersions[crowd].mean())

    def coefficients(self, step: int) -> Floats:
        """Return each part's coefficient after a step of the search."""
        field = self.field
        return field.evidence.coefficients(self.taken[step], field.tied, field.fixed)
