"""How each record is saved, which follows from the type hints of its fields.

Files must open in every later release. Whoever changes a record's fields therefore raises
`archive.VERSION`, and adds a step to `migrations` unless a new field's default suits older files.
A field with ``metadata={"per_row": True}`` is saved only with the training rows.
"""

import math
from collections.abc import Mapping
from dataclasses import MISSING, Field, fields, is_dataclass
from functools import cache
from types import NoneType, SimpleNamespace, UnionType
from typing import Any, Generic, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np
import pandas as pd

from ..design.syntax import Expression, deparse, parse
from ..records.box_sums import BoxSums
from ..records.leaves import History
from . import codecs
from .codecs import FLAG, INTEGER, NUMBER, PLAIN, TEXT, Codec
from .frames import SERIES, TABLE, TIMING
from .packing import BOX_SUMS, CUTS

_Item = TypeVar("_Item")


class _Series(Generic[_Item]):
    """Stands in for ``pd.Series`` in a hint, as only its stubs take the items' type."""


_PANDAS = SimpleNamespace(Series=_Series, DataFrame=pd.DataFrame)
_SCALARS = {str: TEXT, int: INTEGER, float: NUMBER, bool: FLAG}
_BY_TYPE: dict[Any, Codec] = {
    **_SCALARS,
    Any: PLAIN,
    pd.DataFrame: TABLE,
    _Series: SERIES,
    BoxSums: BOX_SUMS,
    Expression: codecs.converted(TEXT, lambda node: deparse(node, exact=True), parse),
}
_BY_FIELD: dict[tuple[type, str], Codec] = {(History, "cuts"): CUTS}


@cache
def codec_for(hint: Any) -> Codec:
    """Return the codec of the values that a type hint describes."""
    kind, parts = taken_apart(hint)
    if kind in _BY_TYPE:
        return _BY_TYPE[kind]
    if is_dataclass(kind):
        return _record(hint)
    if kind in (Union, UnionType):
        codec = _union([part for part in parts if part is not NoneType])
        return codecs.optional(codec) if NoneType in parts else codec
    if kind is Literal:
        return codecs.checked(PLAIN, parts.__contains__, " or ".join(map(repr, parts)))
    if kind is np.ndarray:
        return codecs.array(get_args(parts[1])[0])
    if kind is tuple and parts[-1] is not ...:
        return codecs.row(*map(codec_for, parts))
    if kind in (tuple, list):
        return codecs.sequence(codec_for(parts[0]), kind)
    if kind in (dict, Mapping) and parts[0] is str:
        return codecs.mapping(codec_for(parts[1]))
    raise TypeError(f"A field of the type {hint} cannot be saved.")


def taken_apart(hint: Any) -> tuple[Any, tuple[Any, ...]]:
    """Return a hint's class and its arguments."""
    kind, parts = get_origin(hint) or hint, get_args(hint)
    # An alias made by a `type` statement, as NumPy's NDArray may be, stands for its value.
    if hasattr(kind, "__value__"):
        return taken_apart(kind.__value__[parts] if parts else kind.__value__)
    return kind, parts


def hints_of(record: Any) -> dict[str, Any]:
    """Return the type of each saved field of a dataclass."""
    hints = get_type_hints(record, localns={"pd": _PANDAS})
    return {field.name: hints[field.name] for field in fields(record) if field.init}


def _record(record: Any) -> Codec:
    hints = hints_of(record)
    saved = [field for field in fields(record) if field.name in hints]
    newer = [f.name for f in saved if (f.default, f.default_factory) != (MISSING, MISSING)]
    items = {f.name: _field(record, f, hints[f.name]) for f in saved}
    return codecs.record(record, items, newer)


def _field(record: type, field: Field[Any], hint: Any) -> Codec:
    codec = _BY_FIELD.get((record, field.name)) or codec_for(hint)
    if field.name == TIMING:
        return Codec(lambda _, writer: codec.write(math.nan, writer), codec.read)
    if field.metadata.get("per_row"):
        return Codec(lambda v, writer: codec.write(v, writer) if writer.rows else None, codec.read)
    return codec


def _union(hints: list[Any]) -> Codec:
    if len(hints) == 1:
        return codec_for(hints[0])
    if _SCALARS.keys() >= set(hints):
        wanted = " or ".join(hint.__name__ for hint in hints)
        return codecs.checked(PLAIN, lambda value: type(value) in hints, wanted)
    kinds = [taken_apart(hint)[0] for hint in hints]

    def name_of(value: Any) -> str:
        return next(kind.__name__ for kind in type(value).__mro__ if kind in kinds)

    variants = {kind.__name__: codec_for(hint) for kind, hint in zip(kinds, hints, strict=True)}
    return codecs.one_of(variants, name_of)
