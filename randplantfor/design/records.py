"""A design's parts as JSON data. Types are checked here, and consistency by the constructors."""

import math
from dataclasses import fields, is_dataclass
from types import NoneType
from typing import Any, get_args

from .columns import is_zone
from .outcome import Outcome
from .predictors import Predictor
from .quantities import Kind
from .roles import Source
from .syntax import Expression, deparse, parse
from .terms import Input, Term

_LABEL = (str, int, float, bool)
# For each field, its allowed types; a list holds the allowed types of a list's items.
_ZONE = (str, NoneType)
_INPUT = {"name": (str,), "kind": (str,), "zone": _ZONE}
_TERM = {"expression": (str,), "inputs": [dict]}
_OUTCOME = {"name": (str,), "classes": [*_LABEL], "term": (dict, NoneType)}
_PREDICTOR = {
    "name": (str,),
    "kind": (str,),
    "levels": [*_LABEL, NoneType],
    "given_levels": [*_LABEL, NoneType],
    "has_missing": (bool,),
    "unused_levels": [*_LABEL],
    "term": (dict, NoneType),
    "zone": _ZONE,
    "origin": (str,),
    "ordered": (bool,),
}
_ROLES = ("weights", "offset", "groups")
_SOURCE = {"name": (str, NoneType), "term": (dict, NoneType)}
_DESIGN = {
    "predictors": [dict],
    "outcome": (dict,),
    "formula": (str, NoneType),
    "kept_order": [str],
    "columns": [str],
} | dict.fromkeys(_ROLES, (dict, NoneType))
# The nanoseconds in the seconds that an int64 can count.
_LARGEST_ORIGIN = 2**63 * 10**9


def to_record(part: Any) -> Any:
    """Write a design, or a part of one."""
    if isinstance(part, Expression):
        return deparse(part, exact=True)
    if isinstance(part, tuple):
        return [to_record(item) for item in part]
    if not is_dataclass(part):
        return part
    record = {field.name: to_record(getattr(part, field.name)) for field in fields(part)}
    if isinstance(part, Outcome):
        record["classes"] = record["classes"] or []
    if isinstance(part, Predictor):
        # As text, because many readers of JSON round large integers.
        record["origin"] = str(part.origin)
    return record


def design_fields(record: Any) -> dict[str, Any]:
    """Read the fields of a design."""
    design = _checked(record, _DESIGN, dict.fromkeys(_ROLES))
    for role in _ROLES:
        if design[role] is not None:
            source = _checked(design[role], _SOURCE)
            design[role] = Source(source["name"], _term(source["term"]))
    outcome = _checked(design["outcome"], _OUTCOME)
    return design | {
        "predictors": tuple(map(_predictor, design["predictors"])),
        "outcome": Outcome(outcome["name"], outcome["classes"] or None, _term(outcome["term"])),
    }


def _predictor(record: Any) -> Predictor:
    given = _checked(record, _PREDICTOR, {"ordered": False})
    origin = int(given["origin"])
    if abs(origin) >= _LARGEST_ORIGIN:
        raise ValueError("An origin is out of range.")
    given.update(term=_term(given["term"]), origin=origin)
    return Predictor(**given)


def _term(record: Any) -> Term | None:
    if record is None:
        return None
    given = _checked(record, _TERM)
    inputs = tuple(Input(**_checked(one, _INPUT)) for one in given["inputs"])
    return Term(parse(given["expression"]), inputs)


def _checked(record: Any, schema: dict[str, Any], defaults: Any = None) -> dict[str, Any]:
    """Return a record's fields, with lists as tuples, if they are exactly those of the schema."""
    if defaults and type(record) is dict:
        record = defaults | record
    if type(record) is not dict or record.keys() != schema.keys():
        raise ValueError(f"Expected a record with the fields {', '.join(schema)}.")
    for field, types in schema.items():
        value = record[field]
        if isinstance(types, list):
            valid = type(value) is list and all(_is_plain(item, types) for item in value)
        else:
            valid = _is_plain(value, types)
        if valid and field == "kind":
            valid = value in get_args(Kind)
        if valid and field == "zone" and value is not None:
            valid = is_zone(value)
        if not valid:
            raise ValueError(f"The field {field!r} has an invalid value.")
    return {field: tuple(v) if type(v) is list else v for field, v in record.items()}


def _is_plain(value: Any, types: Any) -> bool:
    return type(value) in types and (type(value) is not float or math.isfinite(value))
