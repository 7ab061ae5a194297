"""Brings the document of an older file into today's layout.

A step only has to rename, reshape, or fill in a field whose default does not suit older models.
"""

from typing import Any


def migrated(model: Any, version: int) -> Any:
    """Return a document's model as the current version would describe it."""
    for step in (_from_version_1,)[version - 1 :]:
        model = step(model)
    return model


def _from_version_1(model: Any) -> Any:
    ((kind, fields),) = _with_typed_indices(model).items()
    if kind == "forest":
        return {"Forest": _forest(fields)}
    if display := fields["display"]:
        _pruning(display["first"])
    return {"PrunedModel": _pruning(fields) | {"fit": _forest(fields["fit"])}}


def _with_typed_indices(node: Any) -> Any:
    if type(node) is not dict:
        return node
    if node.keys() == {"index", "columns", "attrs"} and type(node["attrs"]) is dict:
        return node | {"index": {"int64": node["index"]}}
    return {key: _with_typed_indices(child) for key, child in node.items()}


def _forest(forest: dict[str, Any]) -> dict[str, Any]:
    design = forest["design"]
    design["outcome"]["classes"] = design["outcome"]["classes"] or None
    if grown := forest["grown"]:
        forest["grown"] = {kind.title(): fields for kind, fields in grown.items()}
    if training := forest["training"]:
        training.update(design=design, x=training["x"] | {"order": "F"})
    if components := forest["components"]:
        forest["components"] = [components["intercept"], components["sums"]]
    return forest


def _pruning(pruning: dict[str, Any]) -> dict[str, Any]:
    intercept, beta = pruning["intercept"], pruning["beta"]
    pruning["intercept"] = {"ndarray": intercept} if len(intercept) > 1 else {"float": intercept[0]}
    values = {"float64": [*beta.values()]}
    pruning["beta"] = {"name": "beta", "index": {"text": [*beta]}, "values": values}
    return pruning
