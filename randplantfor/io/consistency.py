"""Checks that the parts of a model from a file fit each other, before anything computes with it."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
import pandas as pd

from .. import _core
from ..arrays import Floats
from ..design import Training
from ..options import RULES
from ..records.box_sums import BoxSums, Cuts
from ..records.forest import Forest
from ..records.leaves import History
from ..records.marginals import Marginal
from ..records.model import Model
from ..records.pruned import Display, PrunedModel, Pruning
from .errors import Allowance, require
from .frames import type_of

_COMPONENTS = {
    "component": "text",
    "order": "int64",
    "share": "float64",
    "kept": "bool",
    "beta": "float64",
    "model_share": "float64",
}
_FORMS = {"component": "text", "form": "text", "heat_maps": "int64", "var_kept": "float64"}
_CANDIDATES = {"rule": "text", "tau": "float64", "min": "bool", "one_se": "bool"}


def check_forest(forest: Forest) -> Forest:
    """Return a forest, which may lack its leaves, or raise `ValueError`."""
    design, params = forest.design, forest.params
    require(design.outcome.classes or params.loss == "L2", "the loss does not fit the outcome")
    orders = 0 <= forest.purified_order <= params.max_interaction <= len(design.names)
    require(orders, "the order of interactions is out of range")
    named = {name for group in params.interaction_constraints or () for name in group}
    require(named.union(params.keep_level_order) <= set(design.names), "a setting names no column")
    require(len(forest.marginals) == len(design.names), "the histograms do not fit the predictors")
    for marginal in forest.marginals:
        _check_marginal(marginal)
    _check_path(forest)
    if forest.grown is not None:
        _check_grown(forest)
    if forest.training is not None:
        require(forest.grown is not None, "there are training rows, but no forest")
        _check_training(forest.training)
    if forest.in_bag is not None:
        shape = forest.training and (params.n_families, len(forest.training.y))
        require(forest.in_bag.shape == shape, "the in-bag counts do not fit the families and rows")
    return forest


def check_components(model: Model, intercept: Floats, sums: BoxSums) -> None:
    """Check a model's intercept and components."""
    _check_intercept(model, intercept)
    _check_sums(model, sums)
    require(sums.upper is None and all(sums.columns), "a component is not a sum of corners")


def check_pruned(model: PrunedModel) -> PrunedModel:
    """Return a pruned model, whose `fit` has been checked, or raise `ValueError`."""
    check_components(model, *model.terms)
    _check_pruning(model, model)
    stored = tuple(tuple(model.design.names[k] for k in own) for own in model.store.columns)
    require(stored == model.sets, "the stored components are not the kept ones")
    if model.display is not None:
        _check_display(model, model.display)
    return model


def claim_leaves(history: History, allowance: Allowance) -> None:
    """Claim the memory of a history's leaves, each of which is as wide as the widest tree."""
    arrays = history.offsets, history.splits, history.steps, history.roots
    width = _core.lineage(*arrays, history.delete_leaves)[2].max(initial=0)
    allowance.claim(8 * int(width) * (2 * len(history.splits) + len(history.roots)))


def _ascends(values: Floats) -> bool:
    return bool((values[1:] > values[:-1]).all() and not np.isnan(values).any())


def _check_cuts(model: Model, cuts: Cuts) -> None:
    require(len(cuts) == len(model.design.names), "the cuts do not fit the predictors")
    require(all(map(_ascends, cuts)), "the cuts do not ascend")


def _check_sums(model: Model, sums: BoxSums) -> None:
    _check_cuts(model, sums.cuts)
    require(sums.weights.shape[1] == model.scores.width, "the weights do not fit the outcome")
    keys = [(len(own), own) for own in sums.columns]
    require(all(a < b for a, b in pairwise(keys)), "the sets of predictors are out of order")
    require(not keys or keys[-1][0] <= model.params.max_interaction, "an order is too high")
    # Making the evaluator checks every index and weight.
    _ = sums.evaluator


def _check_intercept(model: Model, intercept: Floats) -> None:
    usable = intercept.shape == (model.scores.width,) and np.isfinite(intercept).all()
    require(usable, "the intercept is not a number for each score")


def _check_marginal(own: Marginal) -> None:
    require(
        not own.low > own.high
        and own.n_missing >= 0
        and len(own.edges) - len(own.counts) in (0, 1)
        and np.isfinite(own.edges).all()
        and (own.edges[1:] >= own.edges[:-1]).all()
        and (own.counts >= 0).all(),
        "a histogram is invalid",
    )


def _check_columns(table: pd.DataFrame, types: dict[str, str]) -> None:
    for name, kind in types.items():
        require(name in table and type_of(table[name]) == kind, f"a table lacks its column {name}")


def _check_path(forest: Forest) -> None:
    path, chosen = forest.oob_path, forest.splits_oob
    if path is not None:
        measure = "oob_rmse" if "oob_rmse" in path else "oob_loss"
        _check_columns(path, {"n_splits": "int64", measure: "float64"})
        require({"n_rows", "criterion"} <= path.attrs.keys(), "the out-of-bag path is incomplete")
        on_path = chosen is None or chosen.n_splits in path["n_splits"].tolist()
        require(on_path, "the chosen number of splits is not on the out-of-bag path")


def _check_grown(forest: Forest) -> None:
    params, grown = forest.params, forest.grown
    if isinstance(grown, History):
        _check_cuts(forest, grown.cuts)
        shape = (params.n_families, forest.scores.width)
        require(grown.roots.shape == shape, "the roots do not fit the families and the outcome")
        require(grown.delete_leaves == params.delete_leaves, "the splits do not fit the settings")
        last = grown.splits[:, :1].max(initial=0)
        require(last < (params.n_splits or 0), "a split is beyond the last round")
    # Making the leaves checks the splits.
    trees, families = forest.leaves.trees, forest.leaves.families
    _check_sums(forest, trees)
    require(trees.upper is not None and len(families) == len(trees.weights), "leaves are missing")
    has_roots = trees.columns[:1] == ((),) and np.array_equal(
        families[trees.boxes(0)], np.arange(params.n_families)
    )
    require(has_roots, "the families do not have one root each")
    falls = np.flatnonzero(families[1:] < families[:-1]) + 1
    in_order = families.max() < params.n_families and np.isin(falls, trees.offsets).all()
    require(in_order, "the leaves are not in the order of their families")


def _is_code(values: Floats, codes: Iterable[int]) -> bool:
    return bool(np.isin(values, list(codes)).all())


def _check_training(training: Training) -> None:
    design, x, y = training.design, training.x, training.y
    require(len(y) and x.shape == (len(y), len(design.names)), "the rows do not fit the predictors")
    classes = design.outcome.classes
    valid = np.isfinite(y).all() if classes is None else _is_code(y, range(len(classes)))
    require(valid, "the outcome has an invalid value")
    for predictor, column in zip(design.predictors, x.T, strict=True):
        if predictor.kind == "factor":
            valid = _is_code(column, range(1, len(predictor.levels) + 1))
        else:
            valid = predictor.has_missing or not np.isnan(column).any()
        require(valid, f"the rows have an invalid value of {predictor.name!r}")


def _name_of(model: Model, names: tuple[str, ...]) -> str:
    return model.design.component_name([model.design.position(name) for name in names])


def _check_pruning(model: Model, pruning: Pruning) -> None:
    require(
        pruning.rule in RULES
        and 0 <= pruning.tau < 1
        and pruning.select in ("1se", "min")
        and pruning.select_by in ("oob", "cv")
        and pruning.criterion in (None, "logloss", "brier"),
        "a setting of the pruning is invalid",
    )
    _check_intercept(model, np.atleast_1d(pruning.intercept))
    table = pruning.components
    _check_columns(table, _COMPONENTS)
    names = [_name_of(model, own) for own in pruning.sets]
    require(
        names == list(pruning.beta.index)
        and sorted(names) == sorted(table["component"][table["kept"]])
        and table["component"].notna().all()
        and np.isfinite(table["share"]).all(),
        "the table of components does not fit the kept ones",
    )
    for candidates in (pruning.oob, pruning.cv):
        if candidates is not None:
            _check_columns(candidates, _CANDIDATES)
    folds = pruning.fold_id
    require(folds is None or (len(folds) and folds.min() >= 1), "the folds are invalid")


def _check_display(model: Model, display: Display) -> None:
    _check_pruning(model, display.first)
    _check_columns(display.forms, _FORMS)
    for name, panels in (display.coarse | display.asis).items():
        require(
            _name_of(model, panels.S) == name
            and tuple(panels.cuts) == panels.C
            and len(set(panels.S) - set(panels.C)) == len(panels.S) - len(panels.C) == 2
            and all(map(_ascends, panels.cuts.values())),
            "the panels of a component are invalid",
        )
