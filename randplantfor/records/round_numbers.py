"""The values of a predictor that people would choose as limits."""

import math
from collections.abc import Iterator

import numpy as np

from ..arrays import Floats
from ..design import Predictor

_SECONDS_A_DAY = 86_400
_CLOCK_STEPS = (_SECONDS_A_DAY, 6 * 3600, 3600, 900, 60, 1)
# Larger powers of ten are not exact, and nor then are their multiples.
_LARGEST_EXPONENT = 22


def floors(predictor: Predictor, values: Floats) -> Iterator[Floats]:
    """Round finite coded values down to ever finer steps, and at last not at all."""
    if predictor.kind in ("date", "datetime") and not predictor.origin:
        day = 1 if predictor.kind == "date" else _SECONDS_A_DAY
        days = np.floor(values / day).astype("M8[D]")
        for unit in ("10Y", "Y", "3M", "M", "D"):
            yield days.astype(f"M8[{unit}]").astype("M8[D]").astype(float) * day
    if predictor.kind in ("datetime", "duration"):
        yield from (np.floor(values / step) * step for step in _CLOCK_STEPS)
    if (largest := np.abs(values).max(initial=0)) and predictor.kind != "factor":
        first = min(math.ceil(math.log10(largest)), _LARGEST_EXPONENT)
        for exponent in range(first, max(first - 20, -_LARGEST_EXPONENT), -1):
            yield from (_floor(values, step, exponent - 1) for step in (10, 5))
    yield values


def roundest_between(predictor: Predictor, lower: Floats, upper: Floats) -> Floats:
    """Return the roundest value above each `lower`, and at most its `upper`."""
    found = np.full(len(upper), np.nan)
    for rounded in floors(predictor, upper):
        found = np.where(np.isnan(found) & (rounded > lower), rounded, found)
        if not np.isnan(found).any():
            break
    return np.asarray(found + 0.0)


def _floor(values: Floats, step: int, exponent: int) -> Floats:
    """Round down to the number that one gets by typing a multiple of ``step * 10**exponent``."""
    up, down = 10.0 ** max(exponent, 0), 10.0 ** max(-exponent, 0)
    nearest = np.rint(values * down / up / step) * step
    return np.asarray((nearest - step * (nearest * up / down > values)) * up / down)
