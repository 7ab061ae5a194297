"""One column of any library, read into a form that does not depend on where it came from."""

import datetime
import decimal
import math
import numbers
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..messages import listing

Label = str | int | float | bool

_MASKED = (pd.arrays.IntegerArray, pd.arrays.FloatingArray, pd.arrays.BooleanArray)
_ZONE = re.compile(r"(?!dateutil/)[\w+:-]{1,40}(/[\w+-]{1,40}){0,2}", re.ASCII)


@dataclass(frozen=True, slots=True)
class Column:
    """A column's values, which may share memory with the caller's and are never written to.

    Attributes
    ----------
    values : ndarray of shape (n,)
        Numbers or booleans of any type; datetime64 (in UTC if there is a `zone`) or timedelta64;
        or, for text and categories, positions in `labels` with -1 for a missing value.
    missing : ndarray of bool or None
        Marks the missing values of a type that has no NaN.
    labels : tuple
        The distinct values of text, or the categories.
    declared : bool
        Whether `labels` and their order were given, rather than met in the rows.
    ordered : bool
        Whether that order is a ranking, as in an ordered factor.
    zone : str or None
        The time zone of times that have one.
    """

    name: str
    kind: Literal["number", "boolean", "text", "category", "datetime", "duration"]
    values: NDArray[Any]
    missing: NDArray[np.bool_] | None = None
    labels: tuple[Label, ...] = ()
    declared: bool = False
    ordered: bool = False
    zone: str | None = None

    @property
    def is_factor(self) -> bool:
        return self.kind in ("text", "category")

    def is_missing(self) -> NDArray[np.bool_]:
        """Mark the rows without a value."""
        if self.missing is not None:
            return self.missing
        return self.values < 0 if self.is_factor else np.asarray(pd.isna(self.values))


def read_column(name: str, values: Any, as_levels: bool = False) -> Column:
    """Read a list, an array or any library's series.

    `as_levels` takes Python objects of any type as the categories of a factor would be taken.
    """
    if isinstance(values, list | tuple | range):
        values = np.array(values, dtype=object)
    if isinstance(values, pd.Series | pd.Index):
        values = values.values if isinstance(values.dtype, np.dtype) else values.array
    if as_levels and type(values) is np.ndarray and values.dtype == object and values.ndim == 1:
        return _from_levels(name, values)
    if isinstance(values, np.ndarray):
        return _from_numpy(name, values)
    if isinstance(values, pd.api.extensions.ExtensionArray):
        return _from_pandas(name, values)

    import narwhals as nw

    series = nw.from_native(values, series_only=True, pass_through=True)
    if isinstance(series, nw.Series):
        return _from_narwhals(name, series)
    if (pyarrow := nw.dependencies.get_pyarrow()) and isinstance(values, pyarrow.Array):
        return read_column(name, pyarrow.chunked_array([values]))
    array = np.asarray(values)
    if array.ndim == 0:
        raise TypeError(
            f"{name!r} must be a list, an array or a series, not {type(values).__name__}."
        )
    return _from_numpy(name, array)


def is_zone(name: str) -> bool:
    """Tell whether pandas knows a time zone by this name, which must not be a file's path."""
    if not _ZONE.fullmatch(name):
        return False
    try:
        pd.DatetimeTZDtype(tz=name)
    except (KeyError, OSError, TypeError, ValueError):
        return False
    return True


def plain_labels(name: str, values: Iterable[Any]) -> tuple[Label, ...]:
    """Turn distinct values into what JSON can hold; intervals and the like become their text."""
    labels = tuple(value if type(value) is str else _plain_label(value) for value in values)
    if len(set(labels)) < len(labels):
        raise ValueError(f"Column {name!r} has different levels that print alike. Rename them.")
    return labels


def _plain_label(value: Any) -> Label:
    value = value.item() if isinstance(value, np.number | np.bool_) else value
    if type(value) in (bool, int) or (type(value) is float and math.isfinite(value)):
        label: Label = value
        return label
    return str.__str__(value) if isinstance(value, str) else str(value)


def _from_numpy(name: str, values: NDArray[Any]) -> Column:
    if values.ndim == 2 and values.shape[1] == 1:
        values = (np.asarray(values) if isinstance(values, np.matrix) else values)[:, 0]
    if values.ndim != 1:
        raise ValueError(f"{name!r} must be a single column, but has the shape {values.shape}.")
    if isinstance(values, np.ma.MaskedArray):
        return _from_masked(name, values.data, np.ma.getmaskarray(values))
    kind = values.dtype.kind
    if kind in "fiu":
        return Column(name, "number", values)
    if kind == "b":
        return Column(name, "boolean", values)
    if kind in "Mm":
        if np.datetime_data(values.dtype) not in (("s", 1), ("ms", 1), ("us", 1), ("ns", 1)):
            fine = np.datetime_data(values.dtype)[0] in ("ms", "us", "ns", "ps", "fs", "as")
            values = values.astype(f"{kind}8[{'ns' if fine else 's'}]")
        native = values.astype(values.dtype.newbyteorder("="), copy=False)
        return Column(name, "datetime" if kind == "M" else "duration", native)
    if kind in "OUT":
        return _from_objects(name, values.astype(object, copy=False))
    if kind == "c":
        raise ValueError(f"Complex data not supported: give the real part of {name!r}.")
    raise _unsupported(name, str(values.dtype))


def _from_masked(name: str, values: NDArray[Any], masked: NDArray[np.bool_]) -> Column:
    if values.dtype.kind in "iub":
        return replace(_from_numpy(name, values), missing=masked)
    values = values.copy() if values.dtype.kind in "fMm" else values.astype(object)
    values[masked] = None
    return _from_numpy(name, values)


def _from_pandas(name: str, array: Any) -> Column:
    dtype = array.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        labels = plain_labels(name, dtype.categories.to_numpy(object).tolist())
        return Column(name, "category", array.codes, None, labels, True, bool(dtype.ordered))
    if isinstance(dtype, pd.StringDtype) or (
        isinstance(dtype, pd.ArrowDtype) and dtype.type is str
    ):
        return _from_text(name, array)
    if isinstance(array, _MASKED):
        return _from_masked(name, array.to_numpy(dtype.numpy_dtype, na_value=0), array.isna())
    if isinstance(dtype, pd.DatetimeTZDtype):
        return _zoned(name, array.tz_convert(None).to_numpy(), dtype.tz)
    if isinstance(dtype, pd.ArrowDtype):
        return read_column(name, array.__arrow_array__())
    if isinstance(dtype, pd.PeriodDtype):
        array = array.to_timestamp()
    return _from_numpy(name, np.asarray(array))


def _from_narwhals(name: str, series: Any) -> Column:
    import narwhals as nw

    dtype = series.dtype
    if series.implementation.is_pandas():
        return read_column(name, series.to_native())
    # Arrow holds pandas' periods and intervals as types of its own.
    if dtype in (nw.Categorical, nw.Unknown) and series.implementation.is_pyarrow():
        return read_column(name, series.to_native().to_pandas())
    if dtype == nw.Enum:
        codes = series.to_native().to_physical().cast(int).fill_null(-1).to_numpy()
        return Column(name, "category", codes, None, tuple(dtype.categories), True, True)
    if dtype == nw.Categorical:
        # polars shares these categories between columns and gives them no order.
        text = _from_text(name, series.to_numpy())
        return replace(text, kind="category") if text.labels else text
    if dtype.is_nested():
        raise _unsupported(name, str(dtype))
    if dtype in (nw.Int128, nw.UInt128, nw.Time):
        return read_column(name, series.to_list())
    if (dtype.is_integer() or dtype == nw.Boolean) and series.null_count():
        filled = series.fill_null(False if dtype == nw.Boolean else 0)
        return _from_masked(name, filled.to_numpy(), series.is_null().to_numpy())
    if dtype == nw.Datetime and dtype.time_zone:
        return _zoned(name, series.to_numpy(), dtype.time_zone)
    return _from_numpy(name, series.to_numpy())


def _zoned(name: str, utc: NDArray[Any], zone: object) -> Column:
    """The zone only serves to show times, so UTC can stand in for one without a usable name."""
    return Column(name, "datetime", utc, zone=str(zone) if is_zone(str(zone)) else "UTC")


def _from_text(name: str, values: Any) -> Column:
    codes, distinct = values.factorize() if hasattr(values, "factorize") else pd.factorize(values)
    if not len(distinct):
        # Not every container knows the type of a column without values, so all give numbers.
        return Column(name, "number", np.full(len(codes), np.nan))
    # Unlike str(), this gives the value of an enumeration's member.
    labels = tuple(map(str.__str__, distinct.tolist()))
    return Column(name, "text", codes.astype(np.int32), labels=labels)


def _from_levels(name: str, values: NDArray[Any], sort: bool = False) -> Column:
    try:
        codes, distinct = pd.factorize(values, sort=sort)
    except TypeError:
        raise _unsupported(name, "list, set or dictionary") from None
    return Column(name, "category", codes, labels=plain_labels(name, distinct), declared=sort)


def _from_objects(name: str, values: NDArray[Any]) -> Column:
    if pd.api.types.infer_dtype(values, skipna=True) == "string":
        return _from_text(name, values)
    missing = pd.isna(values)
    present = values[~missing]
    types = set(map(type, present))
    kinds = set(map(_object_kind, types))
    if None in kinds:
        odd = next(value for value in present if _object_kind(type(value)) is None)
        raise _unsupported(name, f"{type(odd).__name__}, such as {listing([odd])}")
    if kinds == {"text"}:
        return _from_text(name, values)
    if types == {datetime.date}:
        # pandas 2 would convert to nanoseconds, which end in the year 2262.
        times = np.full(len(values), np.datetime64("NaT", "s"))
        times[~missing] = present
        return Column(name, "datetime", times)
    if kinds == {"datetime"}:
        return _from_datetimes(name, values, present)
    if kinds == {"duration"}:
        return _from_numpy(name, pd.TimedeltaIndex(values).to_numpy())
    if kinds == {"time"}:
        clock = [
            None if gap else v.replace(tzinfo=None).isoformat()
            for v, gap in zip(values, missing, strict=True)
        ]
        return _from_numpy(name, pd.TimedeltaIndex(clock).to_numpy())
    if kinds == {"period"}:
        return _from_pandas(name, pd.PeriodIndex(pd.Series(values).where(~missing, pd.NaT)).array)
    if kinds == {"interval"}:
        return _from_levels(name, values, sort=True)
    if kinds == {"boolean"}:
        return Column(name, "boolean", np.where(missing, False, values).astype(bool), missing)
    if kinds <= {"number", "boolean"}:
        if all(issubclass(one, float | np.float32) for one in types):
            return Column(name, "number", np.where(missing, np.nan, values).astype(np.float64))
        filled = np.where(missing, 0, values)
        whole = all(issubclass(one, numbers.Integral) for one in types)
        fits = whole and filled.min() >= -(2**63) and filled.max() < 2**63
        return Column(name, "number", filled.astype(np.int64) if fits else filled, missing)
    examples = {_object_kind(type(value)): value for value in present[::-1]}
    raise ValueError(
        f"Column {name!r} mixes values of different types, such as "
        f"{listing(list(examples.values()))}. Give it one type, with None for a missing value."
    )


def _object_kind(cls: type) -> str | None:
    for kind, bases in (
        ("text", str),
        ("boolean", bool | np.bool_),
        ("duration", datetime.timedelta | np.timedelta64),
        ("number", numbers.Real | decimal.Decimal),
        ("datetime", datetime.date | np.datetime64),
        ("time", datetime.time),
        ("period", pd.Period),
        ("interval", pd.Interval),
    ):
        if issubclass(cls, bases):
            return kind
    return None


def _from_datetimes(name: str, values: NDArray[Any], present: NDArray[Any]) -> Column:
    zones = [getattr(value, "tzinfo", None) for value in present]
    if 0 < zones.count(None) < len(zones):
        raise ValueError(
            f"Column {name!r} mixes times with and without a time zone. Give all of them one."
        )
    utc = pd.to_datetime(values, utc=True).tz_convert(None).to_numpy()
    return _from_numpy(name, utc) if zones[0] is None else _zoned(name, utc, zones[0])


def _unsupported(name: str, what: str) -> TypeError:
    return TypeError(
        f"Column {name!r} holds values of type {what}. Each value of this argument must be a "
        "string, a number, a boolean, a date, a time, a duration or a category."
    )
