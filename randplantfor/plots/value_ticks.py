"""The ticks of an axis of values: plain numbers, or logarithms that are labelled as ratios."""

import math
from typing import Any

import numpy as np
from matplotlib.ticker import Formatter, FuncFormatter, Locator, MaxNLocator

from ..interpretation.words import number_text, number_texts

# Ever sparser round ratios: their first digits, and the step between their powers of ten.
_RATIOS = (((1, 1.5, 2, 3, 5, 7), 1), ((1, 2, 5), 1), ((1, 3), 1), ((1,), 1), ((1,), 2), ((1,), 4))


def value_ticks(count: int, ratios: bool) -> tuple[Locator, Formatter]:
    """Return what places and what writes the ticks of up to `count` intervals."""
    if ratios:
        return _RoundRatios(count), FuncFormatter(lambda x, _: number_text(math.exp(x), 4))
    return MaxNLocator(count, steps=[1, 2, 5, 10]), _Numbers()


class _Numbers(Formatter):
    """Writes ticks in full, without an offset or a power of ten."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return number_text(x, 5)

    def format_ticks(self, values: list[float]) -> list[str]:
        """Write all ticks with the digits that they need."""
        return number_texts(values)


class _RoundRatios(MaxNLocator):
    """Places ticks at the logarithms of round numbers."""

    def __init__(self, count: int) -> None:
        super().__init__(count, steps=[1, 2, 5, 10])
        self._count = count

    def tick_values(self, vmin: float, vmax: float) -> Any:
        low, high = np.clip([vmin, vmax], -25, 25)
        # Within about a factor of 2, evenly spaced ratios serve.
        if high - low < 0.8:
            ticks = np.asarray(super().tick_values(np.exp(low), np.exp(high)))
            return np.log(ticks[ticks > 0])
        for firsts, every in _RATIOS:
            ticks = np.log(np.outer(10.0 ** np.arange(-12, 13, every), firsts)).ravel()
            if ((ticks >= low) & (ticks <= high)).sum() <= self._count + 1:
                break
        return ticks[(ticks >= low) & (ticks <= high)]
