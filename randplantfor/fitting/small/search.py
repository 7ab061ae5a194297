"""Takes components one after the other, and finds where they stop being worth their place."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...arrays import Columns, Floats, Mask
from .evidence import Evidence

# How hard each coefficient is drawn towards 1, so that a faint component cannot be blown up.
_PULL = 4.0
# The reader's effort is taken to grow with the logarithm of the size plus this.
_EASY_SIZE = 10
_FLOOR = 0.0


class Prices(NamedTuple):
    """What components must gain.

    Attributes
    ----------
    luck : float
        The share of what the luckiest of the idle sets of their order would gain.
    doubling : float
        Besides, the share of the evidence's stake for which a model may have twice the size.
    """

    luck: float
    doubling: float


@dataclass(frozen=True, eq=False)
class Search:
    """The steps of a search, starting with what had to be taken.

    Attributes
    ----------
    taken : ndarray of bool, shape (steps, sets)
    worth : ndarray of shape (steps,)
        The gain so far, less the prices.
    """

    taken: Mask
    worth: Floats

    def best(self, budget: int) -> int:
        """Return the step of the highest worth within the budget, or else the first."""
        return int(np.where(self.taken.sum(axis=1) <= budget, self.worth, -np.inf).argmax())


def search(
    evidence: Evidence,
    sets: Sequence[Columns],
    brings: Mask,
    start: Mask,
    n_predictors: int,
    prices: Prices,
    budget: int,
) -> Search:
    """Take the set with the highest net gain for each component that it brings, again and again.

    `brings` marks in each set's row the sets that must come with it, itself among them. All
    coefficients are refitted at each step, so a set gains only what the others cannot make up for.
    """
    pull = _PULL * evidence.dispersions
    gram, slopes = evidence.gram + np.diag(pull), evidence.slopes + pull
    orders = np.array([len(columns) for columns in sets], int)
    n_possible = np.array([math.comb(n_predictors, order) for order in orders], float)
    taken, n_of_order = np.zeros(len(sets), bool), np.zeros(len(sets))
    steps, totals, total, new = [], [], 0.0, start
    while True:
        for j in np.flatnonzero(new):
            total += max(slopes[j], 0) ** 2 / gram[j, j] - pull[j]
            column = gram[j] / gram[j, j]
            slopes = slopes - column * slopes[j]
            gram -= np.outer(column, gram[j])
            taken[j] = True
            n_of_order += orders == orders[j]
        steps.append(taken.copy())
        totals.append(total)

        bundles = brings & ~taken
        counts = bundles.sum(axis=1)
        fits = ~taken & (counts <= budget - taken.sum())
        if not fits.any():
            effort = np.log2(1 + np.sum(steps, axis=1) / _EASY_SIZE)
            return Search(np.array(steps), totals - prices.doubling * evidence.stake * effort)
        # The k-th largest of n idle gains is about 2 log(n / k).
        odds = ((n_possible - n_of_order) / (n_of_order + 1))[fits].clip(1)
        luck = prices.luck * evidence.dispersions[fits] * (_FLOOR + 2 * np.log(odds))
        members = bundles[fits].astype(float)
        together = (members @ slopes).clip(0) ** 2 / (members @ gram * members).sum(axis=1)
        alone = slopes[fits].clip(0) ** 2 / gram.diagonal()[fits]
        gains = np.maximum(together - members @ pull, alone - pull[fits]) - luck
        place = np.argmax(gains / counts[fits])
        new, total = bundles[fits][place], total - luck[place]
