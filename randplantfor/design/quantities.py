"""Numbers, booleans, dates, times and durations as float64, and back.

The numbers are R's: days since 1970 for dates, seconds for times and durations. Where float64
would merge distinct values they are counted from an *origin* instead, a whole number in the
column's units, or in nanoseconds for times and durations.
"""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..arrays import Floats
from ..messages import listing
from .columns import Column

Kind = Literal["number", "boolean", "factor", "date", "datetime", "duration"]
TIME_KINDS = ("date", "datetime", "duration")

_BILLION = 10**9
_SECONDS_A_DAY = 86_400
_TICKS_A_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": _BILLION}
_WORDS = {
    "number": "numbers",
    "boolean": "booleans",
    "text": "text",
    "category": "categories",
    "date": "dates",
    "datetime": "times",
    "duration": "durations",
}


def kind_of(column: Column) -> Kind:
    """Return the kind of predictor that a training column makes."""
    if column.kind == "text" or column.kind == "category":
        return "factor"
    if column.kind == "datetime" and column.zone is None:
        # pandas has no type for dates, and holds them as midnights.
        seconds, nanoseconds = _split_seconds(column.values[~column.is_missing()])
        if not (nanoseconds.any() or (seconds % _SECONDS_A_DAY).any()):
            return "date"
    return column.kind


def to_numbers(column: Column, kind: Kind, zone: str | None = None, origin: int = 0) -> Floats:
    """Code a column as a predictor of this kind. The result may be the caller's own array."""
    if column.kind == "category" and not any(isinstance(label, str) for label in column.labels):
        values = np.array([*column.labels, 0])[column.values]
        column = Column(column.name, "number", values, column.is_missing())
    # Booleans and numbers can stand in for each other, and a column of dates is one of times.
    accepted = {"number": "boolean", "boolean": "number", "date": "datetime"}.get(kind)
    if column.kind not in (kind, accepted) or (column.zone is None) != (zone is None):
        if column.is_missing().all():
            return np.full(len(column.values), np.nan)
        raise _mismatch(column, kind, zone)
    if kind in TIME_KINDS:
        seconds = _to_seconds(column.values, origin)
        return seconds / _SECONDS_A_DAY if kind == "date" else seconds
    numbers = _to_floats(column, origin)
    if column.missing is not None:
        numbers = np.where(column.missing, np.nan, numbers)
    if kind == "boolean" and column.kind != "boolean":
        odd = numbers[(numbers != 0) & (numbers != 1) & ~np.isnan(numbers)]
        if odd.size:
            raise ValueError(
                f"Column {column.name!r} held booleans in training, but now holds {odd[0]:g}. "
                "Use True and False, or 1 and 0."
            )
    return numbers


def from_numbers(numbers: Floats, kind: Kind, zone: str | None, origin: int) -> "pd.Index[Any]":
    """Undo `to_numbers`."""
    missing = ~np.isfinite(numbers)
    if kind in TIME_KINDS:
        seconds = np.where(missing, 0, numbers) * (_SECONDS_A_DAY if kind == "date" else 1)
        times = _from_seconds(seconds, "m8" if kind == "duration" else "M8", origin)
        times[missing] = None
        if kind == "duration":
            return pd.TimedeltaIndex(times)
        return pd.DatetimeIndex(times, tz="UTC").tz_convert(zone)
    if kind == "boolean":
        truth = numbers >= 0.5
        return pd.Index(pd.arrays.BooleanArray(truth, missing) if missing.any() else truth)
    if origin:
        whole = [origin + round(v) if np.isfinite(v) else None for v in numbers.tolist()]
        return pd.Index(whole, dtype=object if missing.any() else None)
    return pd.Index(numbers, copy=True)


def choose_origin(column: Column, kind: Kind) -> int:
    """Return an origin that keeps a training column's values distinct: 0 if R's numbers do."""
    values = column.values
    if kind in ("boolean", "date") or (values.dtype.kind == "f" and values.itemsize <= 8):
        return 0
    if values.dtype.kind in "iu" and values.min() >= -(2**53) and values.max() <= 2**53:
        return 0
    distinct = replace(column, values=np.unique(values[~column.is_missing()]), missing=None)
    if len(distinct.values) < 2:
        return 0
    origins = [0]
    if kind in TIME_KINDS:
        seconds, nanoseconds = _split_seconds(distinct.values[:1])
        origins.append(int(seconds[0]) * _BILLION + int(nanoseconds[0]))
    elif values.dtype.kind in "iu":
        origins.append(int(distinct.values[0]))
    for origin in origins:
        numbers = to_numbers(distinct, kind, column.zone, origin)
        merged = np.flatnonzero(numbers[1:] <= numbers[:-1])
        if not merged.size:
            return origin
    low, high = distinct.values[merged[0] : merged[0] + 2]
    advice = 'Round it, as with .dt.round("us").' if kind in TIME_KINDS else "Convert it to float."
    raise ValueError(
        f"Column {column.name!r} spans too wide a range for float64 to tell {low} from {high}. "
        + advice
    )


def _to_floats(column: Column, origin: int) -> Floats:
    values = column.values
    if origin and values.dtype.kind in "iu":
        # Subtracting the origin could overflow, so the high and low 32 bits are taken apart.
        high, low = np.divmod(values if values.itemsize == 8 else values.astype(np.int64), 2**32)
        return np.asarray((high - float(origin >> 32)) * 2.0**32 + (low - float(origin % 2**32)))
    try:
        if origin:
            return np.asarray(values.astype(object) - origin, dtype=np.float64)
        return values.astype(np.float64, copy=False)
    except OverflowError:
        raise ValueError(
            f"Column {column.name!r} holds a number too large for float64. Rescale it."
        ) from None


def _split_seconds(times: NDArray[Any]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    ticks = _TICKS_A_SECOND[np.datetime_data(times.dtype)[0]]
    seconds, rest = np.divmod(times.view(np.int64), ticks)
    return seconds, rest * (_BILLION // ticks)


def _to_seconds(times: NDArray[Any], origin: int) -> Floats:
    """Add whole seconds and their fraction, which gives the same bits from any unit."""
    seconds, nanoseconds = _split_seconds(times)
    if origin:
        carry, nanoseconds = np.divmod(nanoseconds - origin % _BILLION, _BILLION)
        seconds = seconds + carry - origin // _BILLION
    # Mirroring negative values keeps a tiny one from cancelling against a whole second.
    mirrored = (seconds < 0) & (nanoseconds > 0)
    numbers = (seconds + mirrored) + (nanoseconds - mirrored * _BILLION) / _BILLION
    return np.where(np.isnat(times), np.nan, numbers)


def _from_seconds(numbers: Floats, code: str, origin: int) -> NDArray[Any]:
    """Use microseconds, unless only nanoseconds code as the same numbers again."""
    whole = np.trunc(numbers)
    seconds = whole.astype(np.int64) + origin // _BILLION
    nanoseconds = np.rint((numbers - whole) * _BILLION).astype(np.int64) + origin % _BILLION
    coarse = (seconds * 10**6 + (nanoseconds + 500) // 1000).view(f"{code}[us]")
    beyond_nanoseconds = (np.abs(seconds) >= 2**63 // _BILLION - 2).any()
    if beyond_nanoseconds or np.array_equal(_to_seconds(coarse, origin), numbers):
        return coarse
    return (seconds * _BILLION + nanoseconds).view(f"{code}[ns]")


def _mismatch(column: Column, kind: Kind, zone: str | None) -> ValueError:
    if column.kind == "datetime" and kind in ("date", "datetime"):
        had, fix = ("a", f"tz_localize({zone!r})") if zone else ("no", "tz_localize(None)")
        return ValueError(
            f"Column {column.name!r} had {had} time zone in training, and must have {had} time "
            f"zone now. Use .dt.{fix} if its clock times are the ones you mean."
        )
    return ValueError(
        f"Column {column.name!r} held {_WORDS[kind]} in training, but now holds "
        f"{described(column)}. Convert it to {_WORDS[kind]}."
    )


def described(column: Column) -> str:
    """Say what a column holds. For labels, quote one that is no number, if there is any."""
    if not column.labels:
        return _WORDS[column.kind]
    unreadable = np.isnan(pd.to_numeric(list(column.labels), errors="coerce"))
    return f"{_WORDS[column.kind]}, such as {listing([column.labels[int(unreadable.argmax())]])}"
