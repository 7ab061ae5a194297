"""Checks that the parts of a model from a file fit each other, before anything computes with it."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..design import Training
from ..records.box_sums import BoxSums, Cuts
from ..records.fit import Fit
from ..records.footprints import Footprint
from ..records.forest import ForestRecord
from ..records.leaves import History
from ..records.marginals import Marginal
from ..records.pruned import Display, PrunedRecord, Pruning
from ..records.recipe import Recipe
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


def check_model(model: ForestRecord | PrunedRecord, allowance: Allowance | None = None) -> None:
    """Raise `ValueError` for a model that cannot be used, or that would exceed the allowance."""
    _check_fit(model)
    if isinstance(model, ForestRecord):
        if allowance is not None:
            _claim_leaves(model, allowance)
        _check_forest(model)
        return
    _check_components(model, *model.terms)
    _check_pruning(model, model)
    stored = tuple(tuple(model.design.names[k] for k in columns) for columns in model.store.columns)
    require(stored == model.sets, "the stored components are not the kept ones")
    histograms = () if model.sketch is None else model.sketch.histograms
    for footprint in (*model.footprints, *histograms):
        _check_footprint(model, footprint)
    cuts = {histogram.columns: histogram.cuts[0] for histogram in histograms}
    for k in model.used_columns if model.sketch else ():
        require(np.isin(model.store.cuts[k], cuts[k,]).all(), "the sketch lacks a cut")
    for name, bands in model.simplification.groups.items() if model.simplification else ():
        require(len(bands) == len((model.factor_levels or {})[name]), "a level has no band")
    if model.display is not None:
        check_display(model, model.display)
    if model.kept_forest is not None:
        require(model.kept_forest.design == model.design, "the kept forest has other predictors")
        check_model(model.kept_forest, allowance)


def _check_fit(fit: Fit) -> None:
    design, params = fit.design, Recipe().changed(**vars(fit.params))
    is_settled = params.engine != "auto" and params.n_splits is not None
    require(is_settled and 1 <= params.max_interaction <= len(design.names), "a setting is open")
    named = {name for group in params.interaction_constraints or () for name in group}
    require(named.union(params.keep_level_order) <= set(design.names), "a setting names no column")
    require(len(fit.marginals) == len(design.names), "the histograms do not fit the predictors")
    for marginal in fit.marginals:
        _check_marginal(marginal)
    check_path(fit)
    if fit.rounding is not None:
        _check_cuts(fit, fit.rounding.sharp)
    if fit.spread is not None:
        sums = fit.spread.log_size
        require(len(sums.cuts) == len(design.names) + 1, "the spread has other predictors")
        require(all(map(_ascends, sums.cuts)), "the cuts do not ascend")
        _ = sums.evaluator
    if fit.oob_scores is not None:
        require(fit.oob_scores.shape[1:] == (fit.objective.width,), "the scores do not fit")


def _check_forest(forest: ForestRecord) -> None:
    params, training = forest.params, forest.training
    require(0 <= forest.purified_order <= params.max_interaction, "the order is out of range")
    _check_grown(forest)
    if forest.purified is not None:
        _check_components(forest, *forest.purified)
    if training is not None:
        require(training.design == forest.design, "the rows have other predictors")
        _check_training(training)
    if forest.in_bag is not None:
        shape = training and (params.n_families, len(training))
        require(forest.in_bag.shape == shape, "the in-bag counts do not fit the families and rows")


def _check_components(model: Fit, intercept: Floats, sums: BoxSums) -> None:
    _check_intercept(model, intercept)
    _check_sums(model, sums)
    require(sums.upper is None and all(sums.columns), "a component is not a sum of corners")


def _claim_leaves(forest: ForestRecord, allowance: Allowance) -> None:
    """Claim the memory of the leaves, each as wide as the widest tree, and of their export."""
    grown, n_columns = forest.grown, len(forest.design.names) * forest.params.export_forest
    if isinstance(grown, History):
        width = int(grown.lineage[2].max(initial=0))
        allowance.claim(8 * (width + 2 * n_columns) * (2 * len(grown.splits) + len(grown.roots)))
    else:
        allowance.claim(16 * n_columns * len(grown.families))


def _ascends(values: Floats) -> bool:
    return bool((values[1:] > values[:-1]).all() and not np.isnan(values).any())


def _check_cuts(model: Fit, cuts: Cuts) -> None:
    require(len(cuts) == len(model.design.names), "the cuts do not fit the predictors")
    require(all(map(_ascends, cuts)), "the cuts do not ascend")


def _check_sums(model: Fit, sums: BoxSums) -> None:
    _check_cuts(model, sums.cuts)
    require(sums.weights.shape[1] == model.objective.width, "the weights do not fit the outcome")
    keys = [(len(columns), columns) for columns in sums.columns]
    require(all(a < b for a, b in pairwise(keys)), "the sets of predictors are out of order")
    require(not keys or keys[-1][0] <= model.params.max_interaction, "an order is too high")
    # Making the evaluator checks every index and weight.
    _ = sums.evaluator


def _check_intercept(model: Fit, intercept: Floats) -> None:
    usable = intercept.shape == (model.objective.width,) and np.isfinite(intercept).all()
    require(usable, "the intercept is not a number for each score")


def _check_marginal(marginal: Marginal) -> None:
    require(
        not marginal.low > marginal.high
        and marginal.n_missing >= 0
        and len(marginal.edges) - len(marginal.counts) in (0, 1)
        and np.isfinite(marginal.edges).all()
        and (marginal.edges[1:] >= marginal.edges[:-1]).all()
        and (marginal.counts >= 0).all(),
        "a histogram is invalid",
    )


def _check_footprint(model: Fit, footprint: Footprint) -> None:
    require(
        all(0 <= k < len(model.design.names) for k in footprint.columns)
        and all(map(_ascends, footprint.cuts))
        and np.isfinite(footprint.mass).all()
        and (footprint.mass >= 0).all(),
        "a footprint is invalid",
    )


def _check_columns(table: pd.DataFrame, types: dict[str, str]) -> None:
    for name, kind in types.items():
        require(name in table and type_of(table[name]) == kind, f"a table lacks its column {name}")


def check_path(fit: Fit) -> None:
    """Check the out-of-bag path, and the choice on it."""
    path, chosen = fit.oob_path, fit.splits_oob
    if path is not None:
        measure = fit.objective.column_names("oob")[0]
        _check_columns(path, {"n_splits": "int64", measure: "float64"})
        require({"n_rows", "criterion"} <= path.attrs.keys(), "the out-of-bag path is incomplete")
        on_path = chosen is None or chosen.n_splits in path["n_splits"].tolist()
        require(on_path, "the chosen number of splits is not on the out-of-bag path")


def _check_grown(forest: ForestRecord) -> None:
    params, grown = forest.params, forest.grown
    if isinstance(grown, History):
        _check_cuts(forest, grown.cuts)
        shape = (params.n_families, forest.objective.width)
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
    for values, lowest in (
        (training.weights, 0),
        (training.offset, -np.inf),
        (training.groups, -1),
    ):
        if values is not None:
            valid = values.shape == y.shape and ((values > lowest) & (values < np.inf)).all()
            require(valid, "the weights, the offset or the groups are invalid")
    for predictor, column in zip(design.predictors, x.T, strict=True):
        if predictor.kind == "factor":
            valid = _is_code(column, range(1, len(predictor.levels) + 1))
        else:
            valid = predictor.has_missing or not np.isnan(column).any()
        require(valid, f"the rows have an invalid value of {predictor.name!r}")


def _name_of(model: Fit, names: tuple[str, ...]) -> str:
    return model.design.component_name([model.design.position(name) for name in names])


def checked_components(table: pd.DataFrame, kept: list[str]) -> pd.DataFrame:
    """Return a table of components, in which these must be the kept ones."""
    _check_columns(table, _COMPONENTS)
    fits = sorted(kept) == sorted(table["component"][table["kept"]])
    require(fits and table["component"].notna().all(), "the components are not the kept ones")
    return table


def checked_candidates(table: pd.DataFrame) -> pd.DataFrame:
    """Return a table of the candidates of a pruning."""
    _check_columns(table, _CANDIDATES)
    return table


def _check_pruning(model: Fit, pruning: Pruning) -> None:
    Recipe().changed(rule=pruning.rule, select=pruning.select, select_by=pruning.select_by)
    _check_intercept(model, np.atleast_1d(pruning.intercept))
    names = [_name_of(model, predictors) for predictors in pruning.sets]
    require(names == list(pruning.beta.index), "the coefficients do not fit the components")
    checked_components(pruning.components, names)
    for candidates in (pruning.oob, pruning.cv):
        if candidates is not None:
            checked_candidates(candidates)
    folds = pruning.fold_id
    require(folds is None or (len(folds) and folds.min() >= 1), "the folds are invalid")


def check_display(model: Fit, display: Display) -> None:
    """Check how a model's components are drawn."""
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
