"""A model as the list that R's ``rpf_unmarshal`` restores."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...fitting.former_names import FORMER_ARGUMENTS, FORMER_STRUCTURES
from ...interpretation.boxes import exported_families, root_box
from ...records.fit import Fit
from ...records.forest import ForestRecord
from ...records.pruned import PrunedRecord, forest_of
from .one_family import one_family
from .values import Attributed, texts, with_class
from .write_blueprint import blueprint_of, column_order, labels_of

#: The settings that R and Python both have under one name, and hold as one value.
SHARED_SETTINGS = (
    "loss",
    "max_interaction",
    "max_candidates",
    "split_decay_rate",
    "delete_leaves",
    "deterministic",
    "purify",
    "nthreads",
    "min_leaf_rows",
    "exact_step",
    "exact_draw",
    "level",
)
# R 0.3.0.9000 takes these by position. They do not affect a grown forest.
_RETIRED_SETTINGS = {"cv": False, "delta": 0.001, "epsilon": 0.1}


def marshaled(model: Fit, with_rows: bool, ordered: set[str]) -> Attributed:
    """Return a model in R's layout of a forest, or raise `ValueError` if R cannot hold it."""
    is_pruned = isinstance(model, PrunedRecord)
    if fault := next(_faults(model, with_rows or not is_pruned), None):
        raise ValueError(f"R cannot hold this model: {fault}.")
    forest = one_family(model) if isinstance(model, PrunedRecord) else forest_of(model)
    blueprint, order = blueprint_of(forest.design, ordered), column_order(forest.design)
    lower, upper = root_box(forest)
    state = {
        "version": 1,
        "model": [_family(family, order) for family in exported_families(forest)],
        "bounds": {"lower": lower[order], "upper": upper[order]},
        "dims": {
            "feature_size": len(order),
            "value_size": forest.objective.width,
            "sample_size": max(int(marginal.counts.sum()) for marginal in forest.marginals),
        },
        "purified": False,
        "data": _rows(forest, order) if with_rows else None,
        "had_forest": forest.params.export_forest,
    }
    levels = {
        name: labels_of(name, labels) for name, labels in (forest.factor_levels or {}).items()
    }
    fields = {
        "mode": forest.mode,
        "factor_levels": levels or None,
        "params": _params(forest),
        "level": forest.level,
        "blueprint": blueprint,
        "fit_state": state,
    }
    return with_class(fields, "rpf_marshaled")


def _faults(model: Fit, is_whole: bool) -> Iterator[str]:
    """Give the reasons why R cannot hold the model.

    `is_whole` is false for a pruned model without its rows, which `one_family` can rewrite so that
    R takes its missing values and its splits at infinity.
    """
    if "r" not in model.objective.engines or model.design.offset is not None:
        lacking = "offset" if model.design.offset else f'loss "{model.params.loss}"'
        yield f"R has no {lacking}. Use to_sql() or to_tables()"
    for predictor, cuts in zip(model.design.predictors, model.terms[1].cuts, strict=True):
        name, again = repr(predictor.name), "and fit the model again"
        if predictor.has_missing and is_whole:
            yield f"{name} has missing values. Write a pruned model, without include_data"
        if np.isposinf(cuts).any() and is_whole:
            yield f"it splits {name} at infinity, R's open edge. Replace such values, {again}"
        if predictor.origin:
            yield f"{name} has more digits than R's numbers. Subtract its smallest value, {again}"
        if predictor.term and predictor.kind == "factor":
            yield f"R would make several columns of {name}. Convert the column itself, {again}"


def _family(family: dict[str, list[Any]], order: list[int]) -> dict[str, list[Any]]:
    numbers = np.r_[0, np.argsort(order) + 1].astype(np.int32)
    return {
        "variables": [np.sort(numbers[columns]) for columns in family["variables"]],
        "values": [list(tree) for tree in family["values"]],
        "intervals": [list(tree[:, :, order]) for tree in family["intervals"]],
    }


def _rows(forest: ForestRecord, order: list[int]) -> dict[str, Any]:
    training = forest.require_training()
    y = forest.objective.targets(training.y)
    return {"X": training.x[:, order], "Y": 2 * y - 1 if forest.params.loss == "exponential" else y}


def _params(forest: ForestRecord) -> dict[str, Any]:
    params = forest.params
    structures = {current: former for former, current in FORMER_STRUCTURES.items()}
    groups = [texts(*group) for group in params.interaction_constraints or ()]
    return {
        **{name: getattr(params, name) for name in SHARED_SETTINGS},
        **{former: getattr(params, name) for former, name in FORMER_ARGUMENTS.items()},
        **_RETIRED_SETTINGS,
        # The fast engine has no such settings.
        "split_try": params.n_try_split_points or 3,
        "t_try": params.share_candidates or 0.1,
        "nthreads": params.nthreads or 1,
        "split_structure": structures[params.split_structure],
        "interaction_constraints": groups or None,
        "keep_level_order": texts(*params.keep_level_order),
    }
