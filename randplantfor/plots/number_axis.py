"""An axis of numbers or times: where values lie on it, and its ticks."""

import math
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.axis import Axis
from matplotlib.colors import FuncNorm
from matplotlib.ticker import Formatter, Locator, MaxNLocator, NullLocator

from ..arrays import Floats
from ..interpretation.words import MISSING, number_text, number_texts
from .style import length, name_axis
from .text import text_width

# This module of matplotlib has no types.
_DATES: Any = dates
_UNITS = {"days": 86_400.0, "hours": 3600.0, "minutes": 60.0, "seconds": 1.0}
# Tails are compressed if the central 80% of the values take less than this share of the range.
_CROWDED = 0.25
# A value that is not finite gets a cell beyond the axis's end. These are the gap before the cell
# and its width, as shares of the axis.
_GAP, _CELL = 0.06, 0.09


@dataclass(frozen=True, eq=False)
class NumberAxis:
    """An axis of numbers or times, with a cell beyond its ends for each value that is not finite.

    Attributes
    ----------
    name : str
    low, high : float
        The ends, as positions: the numbers themselves, or matplotlib's dates.
    apart : tuple of float
        Those of -inf, inf and NaN that get a cell.
    centre, width : float
        With a width, the scale is ``asinh((position - centre) / width)``.
    origin : optional
        What is taken off the values, if floats could not tell them apart.
    unit : str or None
        The unit of durations.
    zone : optional
        The time zone of dates, which is UTC if they have none; None for anything else.
    is_whole : bool
        Whether ticks are whole numbers.
    first : float or None
        The smallest value, if the axis starts below it. There are no ticks before it.
    """

    name: str
    low: float = 0.0
    high: float = 1.0
    apart: tuple[float, ...] = ()
    centre: float = 0.0
    width: float = 0.0
    origin: Any = None
    unit: str | None = None
    zone: Any = None
    is_whole: bool = False
    first: float | None = None

    @classmethod
    def over(cls, values: "pd.Index[Any]", bulk: "pd.Index[Any] | None" = None) -> "NumberAxis":
        """Span these values. `bulk`, the data's 10%, 50% and 90% quantiles, tells their skew."""
        line, kind, present = cls(str(values.name)), values.dtype.kind, values.dropna()
        if kind in "Mm":
            seconds = (present.max() - present.min()).total_seconds()
            unit = next((name for name, size in _UNITS.items() if seconds >= 3 * size), "seconds")
            if kind == "M" and seconds >= 10:
                line = replace(line, zone=present[0].tzinfo or dates.UTC)
            else:
                line = replace(line, unit=unit, origin=present.min() if kind == "M" else None)
        elif kind != "f":
            line = replace(line, origin=present.min())
        numbers = line.numbers(values)
        finite = numbers[np.isfinite(numbers)]
        low, high = (finite.min(), finite.max()) if len(finite) else (0.0, 0.0)
        pad = 0 if low < high else abs(low) / 2 or 0.5
        apart = tuple(np.unique(numbers[~np.isfinite(numbers)]).tolist())
        is_whole = high - low >= 3 and not (finite % 1).any()
        line = replace(line, low=low - pad, high=high + pad, apart=apart, is_whole=is_whole)
        if bulk is not None and line.zone is None:
            lower, middle, upper = line.numbers(bulk)
            if 0 < (spread := upper - lower) < _CROWDED * (high - low):
                # With only one long tail, the scale is like a logarithm's from the other end.
                end = low if middle - low < high - middle else high
                centre = end if abs(middle - end) < 2 * spread else middle
                return replace(line, centre=centre, width=max(abs(middle - centre) / 2, spread / 6))
        return line

    def numbers(self, values: Any) -> Floats:
        """Convert values to floats."""
        if self.unit is not None:
            values = values if self.origin is None else values - self.origin
            values = values / pd.Timedelta(seconds=_UNITS[self.unit])
        elif self.origin is not None:
            values = values.map(lambda value: value - self.origin, "ignore")
        if self.zone is not None:
            times = values if values.tz is None else values.tz_convert(None)
            return np.asarray(_DATES.date2num(times.to_numpy()), float)
        return np.array(values.to_numpy(float, na_value=np.nan))

    def place(self, values: "pd.Index[Any]") -> Floats:
        """Return the positions of values; NaN for those that the axis lacks."""
        numbers = self.numbers(values)
        places = np.where((numbers >= self.low) & (numbers <= self.high), numbers, np.nan)
        for value in self.apart:
            places[np.isnan(numbers) if np.isnan(value) else numbers == value] = self.cell(value)[1]
        return places

    def cell(self, value: float) -> Floats:
        """Return the start, middle and end of the cell of a value that is not finite."""
        shares = _GAP + _CELL * np.array([0, 0.5, 1])
        if value < 0:
            return self.at(-shares[::-1])
        return self.at(1 + shares + (2 * _GAP + _CELL) * (np.isnan(value) and np.inf in self.apart))

    def share(self, places: Any) -> Floats:
        """Return how far along the axis positions are drawn: 0 at `low`, and 1 at `high`."""
        low, high = self._forward(np.array([self.low, self.high]))
        return np.asarray((self._forward(np.asarray(places, float)) - low) / (high - low))

    def at(self, shares: Any) -> Floats:
        """Undo `share`."""
        low, high = self._forward(np.array([self.low, self.high]))
        return self._inverse(low + (high - low) * np.asarray(shares, float))

    def limits(self, margin: float = 0) -> tuple[float, float]:
        """Return the ends of the axis, with a share of it left free at the start."""
        shares = np.r_[0, 1, *(self.share(self.cell(value)) for value in self.apart)]
        low, high = self.at([shares.min() - margin * np.ptp(shares), shares.max()])
        return low, high

    def norm(self) -> FuncNorm:
        """Return the scale as one of colours."""
        return FuncNorm((self._forward, self._inverse), self.low, self.high)

    def apply(self, axis: Axis, margin: float = 0) -> None:
        """Set the scale, limits, ticks and label."""
        if self.width:
            scale = axis.axes.set_xscale if axis is axis.axes.xaxis else axis.axes.set_yscale
            scale("function", functions=(self._forward, self._inverse))
        axis.set_major_locator(_Ticks(self))
        axis.set_major_formatter(_Labels(self))
        axis.set_minor_locator(NullLocator())
        (axis.axes.set_xlim if axis is axis.axes.xaxis else axis.axes.set_ylim)(self.limits(margin))
        notes = [self.unit or "", f"from {self.origin}" * (self.origin is not None)]
        note = " ".join(filter(None, [*notes, self._period, "tail compressed" * bool(self.width)]))
        name_axis(axis, self.name, note)

    @property
    def _period(self) -> str:
        """The day, month or year that holds all dates, and that their ticks leave out."""
        if self.zone is None:
            return ""
        first, last = _DATES.num2date([self.low, self.high], self.zone)
        forms = ("%Y-%m-%d", "%B %Y", "%Y")
        return next(
            (f"{first:{form}}" for form in forms if f"{first:{form}}" == f"{last:{form}}"), ""
        )

    def _forward(self, places: Floats) -> Floats:
        return np.arcsinh((places - self.centre) / self.width) if self.width else places

    def _inverse(self, scaled: Floats) -> Floats:
        return self.centre + self.width * np.sinh(scaled.clip(-700, 700)) if self.width else scaled


class _Labels(Formatter):
    def __init__(self, line: NumberAxis) -> None:
        self._line = line

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self.format_ticks([x])[0]

    def format_ticks(self, values: list[float]) -> list[str]:
        line = self._line
        apart = {line.cell(v)[1]: MISSING if np.isnan(v) else number_text(v) for v in line.apart}
        inner = [value for value in values if value not in apart]
        if line.zone is None or not inner:
            texts = iter(number_texts(inner))
        else:
            writer = _DATES.ConciseDateFormatter(NullLocator(), line.zone, usetex=False)
            texts = iter(writer.format_ticks(inner))
        return [apart.get(value) or next(texts) for value in values]


class _Ticks(Locator):
    """As many round ticks as have room when the axis is drawn, and one for each cell apart."""

    def __init__(self, line: NumberAxis) -> None:
        self._line = line
        self._found: dict[tuple[float, ...], list[float]] = {}

    def __call__(self) -> list[float]:
        axis: Any = self.axis
        start, end = sorted(axis.get_view_interval())
        key = start, end, round(length(axis), 1)
        if key not in self._found:
            self._found[key] = self._find(*key, axis is axis.axes.xaxis)
        return self._found[key]

    def _find(self, start: float, end: float, inches: float, is_across: bool) -> list[float]:
        line = self._line
        cells = [float(line.cell(value)[1]) for value in line.apart]
        low, high = max(start, line.low if line.first is None else line.first), min(end, line.high)
        per_share = inches / np.ptp(line.share([start, end]))

        def are_apart(ticks: list[float]) -> Any:
            labels = _Labels(line).format_ticks(ticks)
            sizes = np.array([text_width(text) + 0.07 if is_across else 0.17 for text in labels])
            places = line.share(ticks) * per_share
            clear = np.abs(places[:, None] - places) >= (sizes[:, None] + sizes) / 2
            return clear | np.eye(len(ticks), dtype=bool)

        ticks: list[float] = []
        most = int(np.clip(inches / (0.36 if is_across else 0.3), 3, 9))
        for count in range(most, 0, -1) if low < high else ():
            ticks = [tick for tick in self._round(low, high, count) if low <= tick <= high]
            if are_apart(ticks).all():
                break
        clear = are_apart(ticks + cells)[: len(ticks), len(ticks) :].all(axis=1)
        return sorted([tick for tick, fits in zip(ticks, clear, strict=True) if fits] + cells)

    def _round(self, low: float, high: float, count: int) -> list[float]:
        line = self._line
        if line.zone is not None:
            locator = _DATES.AutoDateLocator(line.zone, 3 if count > 3 else 2, max(count, 3) + 3)
            ticks = locator.tick_values(*_DATES.num2date([low, high], line.zone))
            return list(ticks[:: 1 if count > 2 else 2])
        if not line.width:
            even = MaxNLocator(count, steps=[1, 2, 5, 10], integer=line.is_whole)
            return list(even.tick_values(low, high))
        # Each of some even stretches of the axis gets the roundest number near its middle.
        first, last = line.share([low, high])
        shares, reach = np.linspace(first, last, count + 1, retstep=True)
        stretches = line.at(shares[:, None] + reach * np.array([-0.42, 0, 0.42]))
        stretches[0, 0], stretches[-1, 2] = low, high
        ticks = [_roundest(*stretch) for stretch in stretches.tolist()]
        return sorted(set(map(round, ticks) if line.is_whole else ticks))


def _roundest(low: float, near: float, high: float) -> float:
    """Return the roundest number from `low` to `high`, and of equally round ones that `near`."""
    if low <= 0 <= high:
        return 0.0
    top = math.floor(math.log10(max(abs(low), abs(high))))
    for first, power in product((1, 5, 2, 3), (top, top - 1)):
        if low <= (tick := math.copysign(first * 10.0**power, near)) <= high:
            return float(tick)
    for step in (10.0**power * part for power in range(top, top - 16, -1) for part in (5, 1)):
        for tick in (round(near / step), math.ceil(low / step), math.floor(high / step)):
            if low <= tick * step <= high:
                return tick * step
    return near
