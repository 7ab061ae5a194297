"""R's default random stream."""

import secrets
from collections.abc import Iterator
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
            places = list(self._indices(n, size, step=0))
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
        """Shuffle 0, 1, .., `n` - 1. R has no such function, and this one is quick for many."""
        return np.random.RandomState(self._bits.random_raw(2).astype(np.uint32)).permutation(n)

    def _indices(self, bound: int, count: int, step: int) -> Iterator[int]:
        """Yield `count` indices below `bound`, which falls by `step` each time."""
        digits: list[int] = []
        while count:
            bits = (bound - 1).bit_length()
            index = 0
            for _ in range(bits // 16 + 1):
                # Every index still to come takes at least one word, so none is drawn in vain.
                digits = digits or (self._bits.random_raw(count) >> 16)[::-1].tolist()
                index = index << 16 | digits.pop()
            index &= (1 << bits) - 1
            if index < bound:
                yield index
                bound, count = bound - step, count - 1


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
