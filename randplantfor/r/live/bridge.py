"""Data and calls carried to an embedded R, and its results carried back.

It uses rpy2's low-level interface, which conversion rules set by the caller do not reach.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Floats
from ...design import Design
from ...design.columns import Column
from ...design.factors import as_factor, in_given_order, look_up
from ...design.frames import read_table
from ...design.quantities import kind_of, to_numbers
from ...io.opening import needing
from .outputs import Outputs, component_key


@dataclass(frozen=True)
class Package:
    """The installed R package, and whether its `rpf` takes ``n_families`` and ``level``."""

    version: str
    r_version: str
    is_current: bool
    has_level: bool = False


@dataclass(frozen=True)
class Call:
    """A fit in R's terms. `components` is "current", "former" or "none"."""

    formula: str
    seed: int
    arguments: dict[str, Any]
    options: dict[str, Any]
    components: str


@cache
def _r() -> Any:
    with needing("r"):
        from rpy2 import rinterface
    rinterface.initr()
    return rinterface


@cache
def _functions() -> dict[str, Any]:
    return _fields(_r().evalr(files(__package__).joinpath("bridge.R").read_text("utf-8")))


def _namespace() -> Any:
    if not _r().evalr('suppressMessages(requireNamespace("randomPlantedForest", quietly=TRUE))')[0]:
        raise RuntimeError(
            "R cannot load the package randomPlantedForest. To install it, see "
            "https://github.com/PlantedML/randomPlantedForest"
        )
    return _r().evalr('asNamespace("randomPlantedForest")')


def installed() -> Package:
    """Start R, and describe its randomPlantedForest."""
    return Package(*(field[0] for field in _functions()["describe"](_namespace())))


def to_r(value: Any) -> Any:
    """Convert an argument: a scalar, a flat list as a vector, or a list, mapping or frame."""
    r = _r()
    if value is None or isinstance(value, r.Sexp):
        return r.NULL if value is None else value
    if isinstance(value, pd.DataFrame):
        return r.baseenv["list2DF"](to_r(value.to_dict("list")))
    if isinstance(value, Mapping):
        items = r.ListSexpVector([to_r(item) for item in value.values()])
        return r.baseenv["structure"](items, names=r.StrSexpVector(list(value)))
    if isinstance(value, list | tuple) and any(isinstance(item, list | tuple) for item in value):
        return r.ListSexpVector([to_r(item) for item in value])
    array = np.atleast_1d(value)
    if array.dtype.kind in "fiu":
        return r.FloatSexpVector.from_memoryview(array.astype(np.float64).data)
    return (r.BoolSexpVector if array.dtype == bool else r.StrSexpVector)(array.tolist())


def data_frame(columns: Iterable[Column], like: Mapping[str, Column]) -> Any:
    """Make an R data frame. A column takes the kind and the levels of its namesake in `like`.

    Text becomes a factor in the order of an English locale, whichever locale R runs in.
    """
    converted = {}
    for column in columns:
        pattern = like.get(column.name, column)
        kind, levels = kind_of(pattern), None
        if kind == "factor":
            labels = in_given_order(pattern).labels
            values = look_up(as_factor(column), {label: i for i, label in enumerate(labels, 1)})
            levels = list(map(str, labels))
        else:
            values = to_numbers(column, kind, pattern.zone)
        arguments = map(to_r, (values, kind, levels, pattern.zone or "UTC"))
        converted[column.name] = _functions()["as_column"](*arguments)
    return _r().baseenv["list2DF"](to_r(converted))


def fit_in_r(call: Call, design: Design, data: Any, new_data: Any) -> Outputs:
    """Send R the columns that the formula names, and return its outputs."""
    table, outcome = read_table(data), design.outcome
    needed = {*design.columns, *outcome.columns}
    columns = {name: table.column(name) for name in table.names if name in needed}
    if outcome.classes and outcome.term is None:
        # R takes no booleans for classes.
        columns[outcome.name] = as_factor(columns[outcome.name])
    frame = new_frame = data_frame(columns.values(), {})
    if new_data is not None:
        new_table = read_table(new_data, design.columns)
        new_frame = data_frame(map(new_table.column, design.columns), columns)
    return run(call, frame, new_frame)


def run(call: Call, data: Any, new_data: Any) -> Outputs:
    """Fit in R on one of its data frames, and evaluate on another."""
    options = {f"randomPlantedForest.{name}": value for name, value in call.options.items()}
    arguments = (call.formula, data, new_data, call.seed, call.arguments, options, call.components)
    try:
        found = _fields(_functions()["run"](_namespace(), *map(to_r, arguments)))
    except _r().embedded.RRuntimeError as error:
        raise RuntimeError(f"R could not fit or evaluate this model. {error}") from None
    components = None
    if "components" in found:
        parts = _fields(found["components"])
        components = {component_key(name): _matrix(part) for name, part in parts.items()}
        components[""] = _matrix(found["intercept"])
    return Outputs(
        levels={name.strip("`"): list(levels) for name, levels in _fields(found["levels"]).items()},
        leaves=_matrix(found["leaves"]) if "leaves" in found else None,
        predictions=_matrix(found["predictions"]),
        components=components,
        remainder=_matrix(found["remainder"]) if "remainder" in found else None,
    )


def _fields(r_list: Any) -> dict[str, Any]:
    """Return the items of a named list that are not NULL."""
    items = zip(r_list.names if len(r_list) else (), r_list, strict=True)
    return {name: item for name, item in items if item.typeof != _r().RTYPES.NILSXP}


def _matrix(numbers: Any) -> Floats:
    """Copy a matrix, or a vector as one column."""
    n_rows = _r().baseenv["NROW"](numbers)[0]
    values = _r().baseenv["as.double"](numbers)
    return np.array(values.memoryview(), np.float64).reshape(n_rows, -1, order="F")
