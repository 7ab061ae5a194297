"""The kinds of value in a saved model. Each is written to JSON, and checked as it is read."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import DTypeLike

from .archive import Reader, Writer
from .errors import ModelFileError, require


@dataclass(frozen=True)
class Codec:
    """Both directions for one kind of value. `fields` are those of a record."""

    write: Callable[[Any, Writer], Any]
    read: Callable[[Any, Reader], Any]
    fields: dict[str, "Codec"] = field(default_factory=dict)


def _typed(value: Any, *kinds: type) -> Any:
    require(type(value) in kinds, f"expected {kinds[0].__name__}, found {type(value).__name__}")
    return value


def _plain(kind: type) -> Codec:
    return Codec(lambda value, _: kind(value), lambda value, _: _typed(value, kind))


def _write_number(value: float, _: Writer) -> float | str:
    return float(value) if math.isfinite(value) else str(float(value))


def _read_number(value: Any, _: Reader) -> float:
    return float(value if value in ("nan", "inf", "-inf") else _typed(value, float, int))


def _scalar(value: Any, _: object) -> Any:
    plain = value.item() if isinstance(value, np.generic) else value
    return _typed(plain, str, int, float, bool, type(None))


TEXT, INTEGER, FLAG = _plain(str), _plain(int), _plain(bool)
NUMBER = Codec(_write_number, _read_number)
SCALAR = Codec(_scalar, _scalar)


def converted(codec: Codec, to_file: Callable[[Any], Any], back: Callable[[Any], Any]) -> Codec:
    """A value that is stored as another."""
    return Codec(
        lambda value, writer: codec.write(to_file(value), writer),
        lambda value, reader: back(codec.read(value, reader)),
        codec.fields,
    )


def optional(codec: Codec) -> Codec:
    """A value or null."""
    return Codec(
        lambda value, writer: None if value is None else codec.write(value, writer),
        lambda value, reader: None if value is None else codec.read(value, reader),
    )


def sequence(item: Codec, build: Callable[[list[Any]], Any] = tuple) -> Codec:
    """A list of values of one kind."""
    return Codec(
        lambda values, writer: [item.write(value, writer) for value in values],
        lambda values, reader: build([item.read(value, reader) for value in _typed(values, list)]),
    )


def mapping(item: Codec) -> Codec:
    """Values of one kind by name, in their order."""
    return Codec(
        lambda values, writer: {key: item.write(value, writer) for key, value in values.items()},
        lambda values, reader: {k: item.read(v, reader) for k, v in _typed(values, dict).items()},
    )


def record(build: Callable[..., Any], /, **fields: Codec) -> Codec:
    """Exactly these fields: an object's attributes, or a dict's items."""

    def write(value: Any, writer: Writer) -> dict[str, Any]:
        return {
            name: codec.write(value[name] if type(value) is dict else getattr(value, name), writer)
            for name, codec in fields.items()
        }

    def read(value: Any, reader: Reader) -> Any:
        if odd := _typed(value, dict).keys() ^ fields.keys():
            raise ValueError(f"the field {min(odd)[:40]!r} is missing or unknown")
        values = {}
        for name, codec in fields.items():
            try:
                values[name] = codec.read(value[name], reader)
            except ModelFileError:
                raise
            except ValueError as error:
                raise ValueError(f"{name}: {error}") from error
        return build(**values)

    return Codec(write, read, fields)


def one_of(**variants: tuple[type, Codec]) -> Codec:
    """A value of one of several classes, as ``{variant: value}``."""

    def write(value: Any, writer: Writer) -> dict[str, Any]:
        name = next(name for name, (kind, _) in variants.items() if isinstance(value, kind))
        return {name: variants[name][1].write(value, writer)}

    def read(value: Any, reader: Reader) -> Any:
        names = list(_typed(value, dict))
        require(len(names) == 1 and names[0] in variants, f"expected {' or '.join(variants)}")
        return variants[names[0]][1].read(value[names[0]], reader)

    return Codec(write, read)


def array(dtype: DTypeLike, ndim: int, *, order: Any = "C", differences: bool = False) -> Codec:
    """An array that is a member of the archive."""
    return Codec(
        lambda value, writer: writer.add(np.asarray(value, dtype), differences),
        lambda entry, reader: np.asarray(reader.array(entry, dtype, ndim), order=order),
    )


NAMES = sequence(TEXT)
INTEGERS = sequence(INTEGER)
NUMBERS = sequence(NUMBER, lambda values: np.array(values, np.float64))

_COLUMNS = {
    "float64": NUMBER,
    "int64": INTEGER,
    "bool": FLAG,
    "Int64": optional(INTEGER),
    "boolean": optional(FLAG),
    "text": optional(TEXT),
}


def type_of(column: "pd.Series[Any]") -> str:
    """Name a column's type. Text has one name, though its dtype depends on pandas' version."""
    return "text" if pd.api.types.is_string_dtype(column.dtype) else str(column.dtype)


def column_of(values: list[Any], kind: str) -> "pd.Series[Any]":
    """Make a column of a type that `type_of` names. None is a missing value."""
    if kind == "text":
        return pd.Series([np.nan if value is None else value for value in values], dtype=str)
    return pd.Series(values, dtype=kind)


def _write_column(column: "pd.Series[Any]", writer: Writer) -> dict[str, Any]:
    kind = type_of(column)
    if kind not in _COLUMNS:
        raise TypeError(f"The column {column.name!r} of type {kind} cannot be saved. Remove it.")
    values = [None if kind != "float64" and pd.isna(value) else value for value in column]
    return {kind: sequence(_COLUMNS[kind]).write(values, writer)}


def _read_column(value: Any, reader: Reader) -> "pd.Series[Any]":
    kinds = list(_typed(value, dict))
    require(len(kinds) == 1 and kinds[0] in _COLUMNS, "a column has an unknown type")
    return column_of(sequence(_COLUMNS[kinds[0]], list).read(value[kinds[0]], reader), kinds[0])


def _table(index: tuple[int, ...], columns: dict[str, Any], attrs: Any) -> pd.DataFrame:
    require(all(len(own) == len(index) for own in columns.values()), "a table is ragged")
    run = range(index[0], index[0] + len(index)) if index else range(0)
    table = pd.DataFrame(columns).set_axis(run if tuple(run) == index else list(index))
    table.attrs = attrs
    return table


TABLE = converted(
    record(
        _table,
        index=INTEGERS,
        columns=mapping(Codec(_write_column, _read_column)),
        attrs=mapping(SCALAR),
    ),
    lambda table: {"index": table.index, "columns": dict(table.items()), "attrs": table.attrs},
    lambda table: table,
)
