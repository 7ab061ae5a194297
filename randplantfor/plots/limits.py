"""Where the scale of a picture's values ends."""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np

from ..arrays import Floats
from .support import Support

Limits: TypeAlias = tuple[float, float]

#: A curve that takes less than this share of a common scale could not be read on it.
FLAT = 0.25
# A scale is cut short only if that makes it this many times shorter.
_WORTH_CUTTING = 1.2


def scale_ends(values: Floats, support: Support | None = None, share: float = 0) -> Limits:
    """Return the range of 0 and of values, whose last axes are (points, classes).

    With `support`, each end leaves out a handful of rows, or `share` of them if that is more.
    """
    lowest = np.fmin.reduce(values, None, initial=0)
    highest = np.fmax.reduce(values, None, initial=0)
    if support is None:
        return lowest, highest
    ends, left_out = [], max(support.handful, share * support.mass.sum())
    for sign in (-1, 1):
        sizes = np.fmax.reduce(sign * values.reshape(-1, *values.shape[-2:]), (0, 2), initial=0)
        order = np.argsort(-sizes)
        reached = support.mass[order].cumsum().searchsorted(left_out * (1 - 1e-9))
        ends.append(sign * sizes[order[min(reached, len(order) - 1)]])
    span = ends[1] - ends[0]
    return (lowest, highest) if not 0 < _WORTH_CUTTING * span < highest - lowest else tuple(ends)


def shared_limits(extents: Mapping[int, Limits], flat: float) -> dict[int, tuple[Limits, str]]:
    """Give numbered panels one scale, and those that take under `flat` of it a finer one.

    Return each panel's limits, and the words to add to the label of its axis.
    """
    span = np.ptp(list(extents.values())) if extents else 0
    words = {
        place: " (finer scale)" if high - low < flat * span else ""
        for place, (low, high) in extents.items()
    }
    limits = {}
    for scale in set(words.values()):
        ends = np.array([extents[place] for place in extents if words[place] == scale])
        limits[scale] = ends.min(), ends.max()
    return {place: (limits[scale], scale) for place, scale in words.items()}
