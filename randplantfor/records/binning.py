"""Bins of a number that follow its rows, in which a heavy tie hides nothing."""

import numpy as np

from ..arrays import Floats

_FEWEST_ROWS = 5


def quantile_edges(values: Floats, count: int, mass: Floats | None = None) -> tuple[Floats, Floats]:
    """Return the edges of about `count` bins of equal mass, and the heavy ties among them.

    The edges are values, from the smallest to the largest. A tie is heavy if it would fill a bin.
    It gets an edge, as do its two neighbours, and the other values share the remaining bins.
    """
    distinct, places, rows = np.unique(values, return_inverse=True, return_counts=True)
    shares = rows if mass is None else np.bincount(places, mass)
    is_tie = (shares * count >= shares.sum()) & (rows > 1)
    is_edge = is_tie | np.r_[is_tie[1:], False] | np.r_[False, is_tie[:-1]]
    if is_tie.any():
        count = max(1, min(count - is_tie.sum(), rows[~is_tie].sum() // _FEWEST_ROWS))
    below = np.where(is_tie, 0, shares).cumsum()
    # Rounding must not move a quantile that a value reaches exactly.
    is_edge[below.searchsorted(np.linspace(0, below[-1] * (1 - 1e-12), count + 1))] = True
    return distinct[is_edge], distinct[is_tie]
