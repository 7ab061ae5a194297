"""Brings the document of an older file into today's layout.

A step only has to rename, reshape, or fill in a field whose default does not suit older models.
"""

from typing import Any

_Fields = dict[str, Any]


def migrated(model: Any, version: int) -> Any:
    """Return a document's model as the current version would describe it."""
    for step in (_from_version_1,)[version - 1 :]:
        model = step(model)
    return model


def _from_version_1(model: Any) -> Any:
    ((kind, fields),) = _with_typed_indices(model).items()
    if kind == "forest":
        return {"ForestRecord": _forest(fields)}
    forest, display = _forest(fields.pop("fit")), fields["display"]
    first = _pruning(display["first"]) if display else fields
    table = first["oob"] or first["cv"]
    forest["params"] |= {
        "prune": True,
        "max_panels": display["max_panels"] if display else "inf",
        "rule": sorted({*table["columns"]["rule"]["text"]}) if table else [first["rule"]],
        "tau": sorted({*table["columns"]["tau"]["float64"]}) if table else [first["tau"]],
        "select": first["select"],
        "select_by": first["select_by"],
        "keep_forest": forest["grown"] is not None,
        "tune": fields["tune"] and fields["tune"]["control"],
    }
    shared = {k: forest[k] for k in ("design", "params", "marginals", "oob_path", "splits_oob")}
    return {"PrunedRecord": _pruning(fields) | shared | {"kept_forest": forest["grown"] and forest}}


def _with_typed_indices(node: Any) -> Any:
    if type(node) is not dict:
        return node
    if node.keys() == {"index", "columns", "attrs"} and type(node["attrs"]) is dict:
        return node | {"index": {"int64": node["index"]}}
    return {key: _with_typed_indices(child) for key, child in node.items()}


def _forest(forest: _Fields) -> _Fields:
    design, components = forest["design"], forest.pop("components")
    design["outcome"]["classes"] = design["outcome"]["classes"] or None
    # Version 1 had only R's procedure, as it was before R had `level`.
    forest["params"] |= {"engine": "r", "safeguards": False, "level": False, "prune": False}
    forest["params"]["export_forest"] = forest.pop("forest")
    forest["purified"] = components and [components["intercept"], components["sums"]]
    if grown := forest["grown"]:
        forest["grown"] = {kind.title(): fields for kind, fields in grown.items()}
    if training := forest["training"]:
        training.update(design=design, x=training["x"] | {"order": "F"})
    return forest


def _pruning(pruning: _Fields) -> _Fields:
    intercept, beta = pruning["intercept"], pruning["beta"]
    pruning["intercept"] = {"ndarray": intercept} if len(intercept) > 1 else {"float": intercept[0]}
    values = {"float64": [*beta.values()]}
    pruning["beta"] = {"name": "beta", "index": {"text": [*beta]}, "values": values}
    return pruning
