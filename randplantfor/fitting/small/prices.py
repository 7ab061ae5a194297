"""What a component must gain: more than luck would, and enough to be worth reading."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Floats, Mask, Offsets
from .evidence import Evidence

# What an idle set can gain by chance, even if it is the only one. Gains are in squared standard
# errors.
_CHANCE = 3.5
# What the first component must gain besides, so that pure noise gives an empty model.
_FIRST = 3.0
# What a main effect that is taken without a test may lose.
_WELCOME = 3.9

# From this share of the variance on, a main effect shows on the page.
_VISIBLE = 0.0006
# A main effect carries an effect of its own if the forest would miss this share without it.
_CARRYING = 0.001

#: A gain, in squared standard errors, that a main effect does not get by luck.
SURE = 12.0

# The reader's effort is taken to grow with the logarithm of the size plus this.
_EASY_SIZE = 10


def doublings(size: int) -> float:
    """Return how often the effort of reading a model has doubled by this size."""
    return math.log2(1 + size / _EASY_SIZE)


@dataclass(frozen=True)
class Terms:
    """How strictly components are judged.

    Attributes
    ----------
    luck : float
        A component must gain this share of what the luckiest idle set of its order would.
    doubling : float
        Besides, a model of twice the size must gain this share of the evidence's stake.
    is_dense : bool
        Whether many main effects are real but faint. Chance would decide which of them pass a
        test, so all that are visible are welcome.
    """

    luck: float
    doubling: float = 0
    is_dense: bool = False

    def for_a_second_look(self) -> "Terms":
        """Return the terms for components that have passed these, and need to show less now."""
        return Terms(0.7 * self.luck, self.doubling / 2, self.is_dense)


@dataclass(frozen=True, eq=False)
class Prices:
    """Some terms, applied to parts of the given `orders` out of so many predictors."""

    terms: Terms
    evidence: Evidence
    orders: Offsets
    n_predictors: int

    def of_size(self, size: int) -> float:
        """Return what a model of this size must gain to be worth reading."""
        return self.terms.doubling * self.evidence.stake * doublings(size)

    def of_next(self, taken: Mask) -> Floats:
        """Return what each part must gain besides, if it is the next."""
        size, dispersions = int(taken.sum()), self.evidence.dispersions
        costs = self.terms.luck * self.luckiest(taken)
        if size == 0:
            return costs + self.terms.luck * _FIRST * dispersions
        welcome = -_WELCOME * dispersions
        if self.terms.is_dense:
            costs = np.where(self.visible, welcome, costs * (self.orders > 1))
        room = self.of_size(size + 1) - self.of_size(size)
        return np.where(self._carrying, welcome - room, costs)

    def luckiest(self, taken: Mask) -> Floats:
        """Return what each part would gain as the best of its order, if all the rest were idle."""
        n_taken = np.bincount(self.orders, taken)
        n_sets = np.array([float(math.comb(self.n_predictors, k)) for k in range(len(n_taken))])
        # The k-th largest of n idle gains is about 2 log(n / k).
        by_order = _CHANCE + 2 * np.log(((n_sets - n_taken) / (n_taken + 1)).clip(1))
        return np.asarray(by_order[self.orders] * self.evidence.dispersions)

    @cached_property
    def visible(self) -> Mask:
        """The main effects that a reader would see."""
        gram = self.evidence.gram
        return np.asarray((self.orders == 1) & (gram.diagonal() > _VISIBLE * gram.sum()))

    @cached_property
    def _carrying(self) -> Mask:
        """The main effects that the forest would clearly miss, if nothing stood in for them.

        They are free. Of two predictors that say much the same either would do, and they would
        otherwise take turns with the seed.
        """
        gram, evidence = self.evidence.gram, self.evidence
        least = np.maximum(_CARRYING * gram.sum(), SURE * evidence.dispersions)
        return np.asarray((self.orders == 1) & (evidence.missed > least))
