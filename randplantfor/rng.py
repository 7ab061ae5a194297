"""R's default random stream."""

import secrets
from functools import reduce
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import checks
from .arrays import Floats


class RRandom:
    """The random numbers that R gives after ``set.seed(seed)``.

    Pass one as ``seed=`` to several calls to continue a single stream, as an R script does.

    Parameters
    ----------
    seed : int

    Examples
    --------
    >>> RRandom(1).runif(2).round(7).tolist()
    [0.2655087, 0.3721239]
    """

    def __init__(self, seed: int) -> None:
        word = checks.integer("seed", seed, -checks.MAX_INT, 2**32 - 1)
        # R fills the state from a congruential generator, after 50 rounds and a word that it drops.
        key = [word := (69069 * word + 1) % 2**32 for _ in range(51 + 624)][51:]
        self._bits = np.random.MT19937(0)
        self._bits.state = {
            "bit_generator": "MT19937",
            "state": {"key": np.array(key, np.uint32), "pos": 624},
        }

    def runif(self, n: int, min: float = 0.0, max: float = 1.0) -> Floats:
        """Draw `n` uniform numbers between `min` and `max`."""
        low = checks.number("min", min, "a finite number", lambda _: True)
        high = checks.number("max", max, "a finite number of at least min", lambda x: x >= low)
        n = checks.integer("n", n, 0)
        if low == high:
            return np.full(n, low)
        # As in R, a word of 0 counts as 0.5, so that no share is 0.
        shares: Floats = np.maximum(self._bits.random_raw(n), 0.5) * 2.0**-32
        return low + (high - low) * shares

    def rnorm(self, n: int, mean: float = 0.0, sd: float = 1.0) -> Floats:
        """Draw `n` normal numbers."""
        mean = checks.number("mean", mean, "a finite number", lambda _: True)
        sd = checks.number("sd", sd, "a finite number of at least 0", lambda x: x >= 0)
        n = checks.integer("n", n, 0)
        if sd == 0:
            return np.full(n, mean)
        uniform = self.runif(2 * n)
        # R inverts the distribution function, at a point that takes its bits from two draws.
        shares = (np.floor(2**27 * uniform[::2]) + uniform[1::2]) / 2**27
        standard = np.fromiter(map(NormalDist().inv_cdf, shares.tolist()), np.float64, n)
        return np.asarray(mean + sd * standard)

    def sample(
        self, x: int | ArrayLike, size: int | None = None, replace: bool = False
    ) -> NDArray[Any]:
        """Draw from `x`, or from 1, 2, .., `x` if it is a number.

        Parameters
        ----------
        x : int or vector
        size : int, optional
            By default as many as there are, which without replacement is a shuffle.
        replace : bool, default False
        """
        items = None if np.ndim(x) == 0 else np.asarray(x)
        n = checks.integer("x", x) if items is None else len(items)
        replace = checks.flag("replace", replace)
        most = checks.MAX_INT if replace and n else n
        size = n if size is None else checks.integer("size", size, 0, most)
        if replace:
            places = self._indices(n, size, step=0)
        elif n > 10**7 and size <= n / 2:
            # From so many, R draws with replacement and passes over repeats.
            found: dict[int, None] = {}
            while len(found) < size:
                found.update(dict.fromkeys(self._indices(n, size - len(found), step=0)))
            places = list(found)
        else:
            left, places = list(range(n)), []
            for j in self._indices(n, size, step=1):
                places.append(left[j])
                left[j] = left[-1]
                left.pop()
        chosen = np.array(places, np.int64)
        return chosen + 1 if items is None else items[chosen]

    def permutation(self, n: int) -> NDArray[np.intp]:
        """Shuffle 0, 1, .., `n` - 1. This is quicker than `sample`, but is not R's shuffle."""
        return np.random.RandomState(self._bits.random_raw(2).astype(np.uint32)).permutation(n)

    def _indices(self, bound: int, count: int, step: int) -> list[int]:
        """Return `count` indices below `bound`, which falls by `step` after each.

        R draws as many bits as the bound has, and tries again if the number is too large.
        """
        indices: list[int] = []
        while wanted := count - len(indices):
            bits = (bound - 1).bit_length()
            # A batch of tries ends before the bound can lose a bit, and draws no word in vain.
            n_tries = min(wanted, bound - (1 << bits) // 2) if step else wanted
            digits = (self._bits.random_raw((n_tries, bits // 16 + 1)) >> 16).astype(np.int64)
            tries = reduce(lambda high, low: high << 16 | low, digits.T) & ((1 << bits) - 1)
            # A try's bound depends on which earlier ones passed. Each round settles more of them.
            guess, passed = np.zeros(n_tries, bool), tries < bound
            while step and (guess != passed).any():
                guess, passed = passed, tries < bound - (passed.cumsum() - passed)
            indices += tries[passed].tolist()
            bound -= step * int(passed.sum())
        return indices


def fresh_seed() -> int:
    """Return a seed that R would accept too, from the system's randomness."""
    return 1 + secrets.randbelow(checks.MAX_INT)


def stream_of(seed: int | RRandom | None) -> tuple[RRandom, int | None]:
    """Return the stream for a ``seed=`` argument, and the number that starts it, if one does."""
    if isinstance(seed, RRandom):
        return seed, None
    seed = fresh_seed() if seed is None else seed
    return RRandom(seed), int(seed)


def family_seeds(stream: RRandom, n_families: int) -> NDArray[np.uint64]:
    """Draw the seeds of the families' own streams."""
    words = (stream.runif(2 * n_families) * 2**32).astype(np.uint64)
    return (words[::2] << np.uint64(32)) ^ words[1::2] ^ np.arange(n_families, dtype=np.uint64)
