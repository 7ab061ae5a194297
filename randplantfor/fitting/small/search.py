"""Takes components one after the other, by what each gains over its price."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Mask
from .evidence import Evidence
from .prices import Prices

# How hard each coefficient is drawn towards 1, so that a faint component cannot be blown up.
_PULL = 4.0
# What fitting one coefficient gains by luck.
_FITTED = 1.0
# If an idle set could have gained as much, this share of a chosen part's gain is put down to luck.
_DOUBTFUL = 0.7


class Step(NamedTuple):
    """The parts that have been taken, their gain less their prices, and the gain owed to luck."""

    taken: Mask
    worth: float
    luck: float


class Remainder:
    """What the parts can still gain, when those `taken` are refitted along with them."""

    def __init__(self, evidence: Evidence) -> None:
        self._pull = _PULL * evidence.dispersions
        self._gram, self._slopes = evidence.gram + np.diag(self._pull), evidence.slopes + self._pull
        self.taken = np.zeros(len(self._pull), bool)

    def take(self, parts: Mask) -> float:
        """Add these parts to the model, and return their gain."""
        gram, slopes, gain = self._gram, self._slopes, 0.0
        for j in np.flatnonzero(parts):
            gain += max(slopes[j], 0) ** 2 / gram[j, j] - self._pull[j]
            column = gram[j] / gram[j, j]
            slopes -= column * slopes[j]
            gram -= np.outer(column, gram[j])
        self.taken = self.taken | parts
        return gain

    def gains(self, bundles: Mask) -> Floats:
        """Return what each row's parts would gain under one coefficient."""
        # Bundles are small, so their parts are listed, in rows that are padded with the first part.
        counts = bundles.sum(axis=1)
        is_real = np.arange(counts.max()) < counts[:, None]
        members = np.zeros(is_real.shape, np.intp)
        members[is_real] = np.flatnonzero(bundles) % len(self.taken)
        products = self._gram[members[:, :, None], members[:, None]]
        sizes = np.einsum("ij,ijk,ik->i", is_real, products, is_real)
        slopes, pull = (np.array([self._slopes, self._pull])[:, members] * is_real).sum(axis=2)
        return np.asarray(slopes.clip(0) ** 2 / sizes - pull)

    def lone_gains(self, parts: Mask) -> Floats:
        """Return what each of these parts would gain by itself."""
        slopes, sizes = self._slopes[parts].clip(0), self._gram.diagonal()[parts]
        return np.asarray(slopes**2 / sizes - self._pull[parts])


def search(
    evidence: Evidence, brings: Mask, start: Mask, prices: Prices, budget: int
) -> Iterator[Step]:
    """Take `start`, and then always the part with the highest net gain for each that it brings.

    `brings` marks in each part's row the parts that must come with it, itself among them.
    """
    left = Remainder(evidence)
    total, luck = left.take(start), 0.0
    while True:
        yield Step(left.taken, total - prices.of_size(int(left.taken.sum())), luck)
        bundles = brings & ~left.taken
        counts = bundles.sum(axis=1)
        fits = ~left.taken & (counts <= budget - left.taken.sum())
        if not fits.any():
            return
        bundles, costs = bundles[fits], prices.of_next(left.taken)[fits]
        gains = np.maximum(left.gains(bundles), left.lone_gains(fits)) - costs
        place = np.argmax(np.where(gains > 0, gains / counts[fits], gains * counts[fits]))
        luckiest = prices.luckiest(left.taken)[fits][place]
        gain = left.take(bundles[place])
        total += gain - costs[place]
        # The further a gain is beyond the reach of luck, the less it owes to having been chosen.
        luck += _FITTED + _DOUBTFUL * (max(gain, 0) if gain <= luckiest else luckiest**2 / gain)
