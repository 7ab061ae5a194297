"""A design as hardhat's blueprint, by which R reads new data."""

from typing import Any

import numpy as np

from ...design import Design, Predictor
from ...design.expressions import function_of
from ...design.quantities import TIME_KINDS
from ...design.syntax import Expression, deparse, parse
from ...design.terms import Input
from .values import Attributed, Call, Symbol, texts, with_class


def labels_of(name: str, levels: tuple[Any, ...]) -> Any:
    """Return levels or classes as the text that R makes of such values."""
    labels = [_label(level) for level in levels]
    if len(set(labels)) < len(labels) or "\0" in "".join(labels):
        raise ValueError(f"R cannot tell the levels of {name!r} apart as text. Rename them.")
    return texts(*labels)


def column_order(design: Design) -> list[int]:
    """Return the fit's columns in the order that R has them in. A formula puts factors last."""
    order = range(len(design.names))
    if not _needs_formula(design):
        return list(order)
    return sorted(order, key=lambda k: design.predictors[k].kind == "factor")


def blueprint_of(design: Design, ordered: set[str]) -> Attributed:
    """Return a blueprint for ``x, y``, or one for a formula if R must compute a column."""
    raw: dict[str, Any] = {}
    for predictor in design.predictors:
        for one in (
            predictor.term.inputs
            if predictor.term
            else [Input(predictor.name, predictor.kind, predictor.zone)]
        ):
            factor = _factor(predictor.name, predictor.given_levels, predictor.name in ordered)
            raw.setdefault(one.name, factor or _prototype(one))
    outcome = _factor(design.outcome.name, design.outcome.classes or ()) or np.empty(0)
    kind = "formula" if _needs_formula(design) else "xy"
    name = design.outcome.name if kind == "formula" else ".outcome"
    fields = {
        "intercept": False,
        "allow_novel_levels": False,
        "composition": "tibble",
        "ptypes": {"predictors": _tibble(raw), "outcomes": _tibble({name: outcome})},
    }
    if kind == "formula":
        computed = {p.name: _code(p) for p in design.predictors if p.kind != "factor"}
        fields |= {
            "formula": with_class(Call("~", [Symbol(name), _sum(design.names)]), "formula"),
            "indicators": "none",
            "terms": {"predictors": _terms(computed), "outcomes": _terms({name: Symbol(name)})},
            "levels": [],
        }
    return with_class(fields, f"default_{kind}_blueprint", f"{kind}_blueprint", "hardhat_blueprint")


def _label(level: Any) -> str:
    return deparse(parse(repr(level))) if isinstance(level, bool | float) else str(level)


def _needs_formula(design: Design) -> bool:
    return any(p.term or p.kind in TIME_KINDS for p in design.predictors)


def _factor(name: str, levels: tuple[Any, ...], ordered: bool = False) -> Attributed | None:
    if not levels:
        return None
    classes = ["ordered"] * ordered + ["factor"]
    return with_class(np.empty(0, np.int32), *classes, levels=labels_of(name, levels))


def _prototype(column: Input) -> Any:
    none = np.empty(0)
    return {
        "number": none,
        "boolean": np.empty(0, bool),
        "date": with_class(none, "Date"),
        "datetime": with_class(none, "POSIXct", "POSIXt", tzone=column.zone or "UTC"),
        "duration": with_class(none, "difftime", units="secs"),
    }[column.kind]


def _tibble(columns: dict[str, Any]) -> Attributed:
    no_rows = {"row.names": np.empty(0, np.int32)}
    return with_class(columns, "tbl_df", "tbl", "data.frame", **no_rows)


def _sum(names: Any) -> Any:
    total: Any = Symbol(names[0])
    for name in names[1:]:
        total = Call("+", [total, Symbol(name)])
    return total


def _terms(computed: dict[str, Any]) -> Attributed:
    """Make R's terms. It names a column after its variable, but evaluates the `predvars`."""
    names, count = texts(*computed), len(computed)
    shape = {"dim": np.array([count, count]), "dimnames": [names, names]}
    attributes = {
        "variables": Call("list", [Symbol(name) for name in computed]),
        "factors": Attributed(np.eye(count, dtype=np.int32).ravel(), shape),
        "term.labels": names,
        "order": np.ones(count, np.int32),
        "intercept": 0,
        "response": 0,
        "predvars": Call("list", list(computed.values())),
        "dataClasses": Attributed(texts(*["numeric"] * count), {"names": names}),
    }
    return with_class(Call("~", [_sum(names)]), "terms", "formula", **attributes)


def _code(predictor: Predictor) -> Any:
    code: Any = Symbol(predictor.name)
    if predictor.term:
        times = {one.name for one in predictor.term.inputs if one.kind in TIME_KINDS}
        code = _translated(predictor.term.expression, times)
    # R would make two columns of logicals.
    is_number = isinstance(code, Symbol) and predictor.kind != "boolean"
    return code if is_number else Call("as.numeric", [code])


def _translated(node: Expression, times: set[str]) -> Any:
    arguments = [_translated(one, times) for one in node.arguments]
    if node.form == "column":
        return Call("as.numeric", [Symbol(node.text)]) if node.text in times else Symbol(node.text)
    if node.form == "constant":
        return node.value
    if node.form == "keyword":
        return node.text, arguments[0]
    return Call(function_of(node) or node.text, arguments)
