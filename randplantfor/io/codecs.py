"""The kinds of value in a saved model. Each is written to JSON, and checked as it is read."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .archive import Reader, Writer
from .errors import ModelFileError, require

# A member of the archive costs about as much as this many numbers in the document.
_LONGEST_LIST = 40


@dataclass(frozen=True)
class Codec:
    """Both directions for one kind of value."""

    write: Callable[[Any, Writer], Any]
    read: Callable[[Any, Reader], Any]


def _typed(value: Any, *kinds: type) -> Any:
    require(type(value) in kinds, f"expected {kinds[0].__name__}, found {type(value).__name__}")
    return value


def _write_number(value: Any, _: object) -> Any:
    if type(value) is int:
        return value
    return float(value) if math.isfinite(value) else str(float(value))


def _read_number(value: Any, _: object) -> Any:
    if type(value) is int and abs(value) < 2**53:
        return value
    return float(value if value in ("nan", "inf", "-inf") else _typed(value, float, int))


TEXT = Codec(lambda value, _: str(value), lambda value, _: _typed(value, str))
FLAG = Codec(lambda value, _: bool(value), lambda value, _: _typed(value, bool))
NUMBER = Codec(_write_number, _read_number)
# Many readers of JSON round large integers, so these are text.
INTEGER = Codec(
    lambda value, _: int(value) if abs(value) < 2**53 else str(int(value)),
    lambda value, _: int(_typed(value, int, str)),
)


def _write_plain(value: Any, writer: Writer) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, Mapping):
        return mapping(PLAIN).write(value, writer)
    if isinstance(value, list | tuple):
        return sequence(PLAIN).write(value, writer)
    if type(value) is float and not math.isfinite(value):
        # JSON has no such numbers, and as plain text they could not be told from a label.
        return {"": str(value)}
    return _typed(value, str, int, float, bool, type(None))


def _read_plain(value: Any, reader: Reader) -> Any:
    if type(value) is dict:
        return (
            _read_number(value[""], reader) if "" in value else mapping(PLAIN).read(value, reader)
        )
    return sequence(PLAIN, list).read(value, reader) if type(value) is list else value


#: Whatever JSON can hold.
PLAIN = Codec(_write_plain, _read_plain)


def checked(codec: Codec, holds: Callable[[Any], bool], wanted: str) -> Codec:
    """Those values of a kind for which a condition holds."""

    def check(value: Any) -> Any:
        require(holds(value), f"expected {wanted}")
        return value

    return converted(codec, lambda value: value, check)


def converted(codec: Codec, to_file: Callable[[Any], Any], back: Callable[[Any], Any]) -> Codec:
    """A value that is stored as another."""
    return Codec(
        lambda value, writer: codec.write(to_file(value), writer),
        lambda value, reader: back(codec.read(value, reader)),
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


def row(*items: Codec) -> Codec:
    """A list with one value of each of these kinds."""
    return Codec(
        lambda values, writer: [c.write(v, writer) for c, v in zip(items, values, strict=True)],
        lambda values, reader: tuple(
            c.read(v, reader) for c, v in zip(items, _typed(values, list), strict=True)
        ),
    )


def mapping(item: Codec) -> Codec:
    """Values of one kind by name, in their order."""
    return Codec(
        lambda values, writer: {_typed(k, str): item.write(v, writer) for k, v in values.items()},
        lambda values, reader: {k: item.read(v, reader) for k, v in _typed(values, dict).items()},
    )


def record(
    build: Callable[..., Any], fields: dict[str, Codec], newer: Collection[str] = ()
) -> Codec:
    """These fields of an object, or items of a dict. Older files may lack the `newer` ones."""

    def write(value: Any, writer: Writer) -> dict[str, Any]:
        return {
            name: codec.write(value[name] if type(value) is dict else getattr(value, name), writer)
            for name, codec in fields.items()
        }

    def read(value: Any, reader: Reader) -> Any:
        if odd := (_typed(value, dict).keys() ^ fields.keys()).difference(newer):
            raise ValueError(f"the field {min(odd)[:40]!r} is missing or unknown")
        values = {}
        for name in value:
            try:
                values[name] = fields[name].read(value[name], reader)
            except ModelFileError:
                raise
            except ValueError as error:
                raise ValueError(f"{name}: {error}") from error
        return build(**values)

    return Codec(write, read)


def one_of(variants: dict[str, Codec], name_of: Callable[[Any], str]) -> Codec:
    """A value of one of several kinds, as ``{kind: value}``."""

    def write(value: Any, writer: Writer) -> dict[str, Any]:
        return {name_of(value): variants[name_of(value)].write(value, writer)}

    def read(value: Any, reader: Reader) -> Any:
        names = list(_typed(value, dict))
        require(len(names) == 1 and names[0] in variants, f"expected {' or '.join(variants)}")
        return variants[names[0]].read(value[names[0]], reader)

    return Codec(write, read)


def array(dtype: DTypeLike, *, differences: bool = False) -> Codec:
    """An array: a member of the archive or, if it is a short vector, a list."""
    item = {"f": NUMBER, "b": FLAG}.get(np.dtype(dtype).kind, INTEGER)
    as_list = sequence(item, lambda values: np.array(values, dtype))

    def write(value: Any, writer: Writer) -> Any:
        value = np.asarray(value, dtype)
        if value.ndim == 1 and len(value) <= _LONGEST_LIST:
            return as_list.write(value.tolist(), writer)
        return writer.add(value, differences)

    def read(value: Any, reader: Reader) -> Any:
        return as_list.read(value, reader) if type(value) is list else reader.array(value, dtype)

    return Codec(write, read)
