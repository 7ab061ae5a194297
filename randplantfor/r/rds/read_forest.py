"""A forest from R's ``rpf_marshal``."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Columns, Floats, Ints
from ...design import Design, Training
from ...interpretation.boxes import ROOT_MARGIN
from ...io.consistency import check_path
from ...io.errors import ModelFileError, require
from ...io.packing import padded_sets
from ...messages import warn
from ...records.box_sums import OPEN, BoxSums, Cuts, ranked
from ...records.fit import Fit, SplitsOob
from ...records.forest import ForestRecord
from ...records.leaves import Leaves
from ...records.marginals import Marginal, marginals_of
from .parsing import Value
from .read_design import design_of, params_of, with_unused_levels

# The columns of R's tables that hold whole numbers.
_COUNTS = {"order", "n_kept", "n_splits", "heat_maps", "cells", "step", "stopped_at"}
_COUNTS |= {"n_try_split_points", "min_leaf_rows"}


def table_of(frame: Value) -> pd.DataFrame:
    """Read a data frame. Its counts become integers, whichever type R gave them."""
    table = pd.DataFrame({name: column.column() for name, column in frame.items().items()})
    for name in _COUNTS.intersection(table):
        # Over folds, a count is a mean.
        if not (table[name] % 1 > 0).any():
            table[name] = table[name].astype("Int64" if table[name].isna().any() else "int64")
    if frame.attribute("n_rows"):
        table.attrs["n_rows"] = frame.attribute("n_rows").integer()
    return table


def range_only(low: float, high: float) -> Marginal:
    """Return the marginal of a column whose rows are not known."""
    return Marginal(float(low), float(high), np.empty(0), np.empty(0, np.int64), 0)


def fit_from(fit: Value, design: Design) -> Fit:
    """Read what a forest has besides its leaves, rows and marginals."""
    bare = Fit(design=design, params=params_of(fit["params"], design), marginals=())

    def choice(value: Value) -> SplitsOob:
        counts = value["n_splits"].integer(), value["stopped_at"].integer()
        return SplitsOob(*counts, bool(value["capped"].scalar()))

    def with_path(frame: Value) -> Fit:
        path = table_of(frame)
        path.attrs["criterion"] = frame.attribute("criterion").scalar()
        check_path(found := replace(bare, oob_path=path))
        return found

    level = fit["level"].described(lambda value: value.numbers().reshape(bare.objective.width))
    bare = replace(bare, level=level, splits_oob=fit["splits_oob"].described(choice))
    return fit["oob_path"].described(with_path) or bare


def forest_from(fit: Value) -> ForestRecord:
    """Read a list of class ``rpf_marshaled``."""
    state = fit["fit_state"]
    if (version := state["version"].integer()) != 1:
        raise ModelFileError(
            f"It has version {version} of R's layout, and this release of randplantfor reads "
            "version 1. Upgrade randplantfor."
        )
    root = np.stack([state["bounds"][side].numbers() for side in ("lower", "upper")])
    require((root[0] <= root[1]).all(), "the bounds are invalid")
    design = design_of(fit, root.shape[1])
    bare = fit_from(fit, design)
    width = bare.objective.width
    if state["dims"]["value_size"].integer() != width:
        raise ModelFileError(
            "Its scores do not match its classes. In R, drop the outcome's unused levels, and fit "
            "the model again."
        )
    of_columns, cuts = _rows(bare, state) if state["data"] else _ranges(design, root)
    fields = bare.fields_of(Fit) | of_columns
    fields["params"] = replace(bare.params, export_forest=bool(state["had_forest"].scalar()))
    forest = ForestRecord(**fields, grown=_leaves(state["model"], root, cuts, width))
    if state["purified"].scalar() and forest.training is None:
        warn(
            "The forest was purified in R, but saved without its training rows, so only its "
            "predictions are carried over. For components use rpf_marshal(include_data = TRUE)."
        )
    elif state["purified"].scalar():
        order = forest.params.max_interaction
        cap = state["purify_cap"].integer() if state["purify_capped"].scalar() else order
        forest = replace(forest, purified_order=min(cap, order))
    return forest


def _ranges(design: Design, root: Floats) -> tuple[dict[str, Any], Cuts]:
    """Return the forest's fields that follow from the root's box, and no cuts."""
    marginals, seen = [], []
    for predictor, (low, upper) in zip(design.predictors, root.T.tolist(), strict=True):
        high = max(low, upper - ROOT_MARGIN)
        # Subtracting the margin again can leave a rounding error.
        high = min((round(high, 9), high), key=lambda value: value + ROOT_MARGIN != upper)
        marginals.append(range_only(low, high))
        seen.append(range(round(low), round(high) + 1) if predictor.levels else range(0))
    design, cuts = with_unused_levels(design, [*seen]), (np.empty(0),) * len(seen)
    return {"design": design, "marginals": tuple(marginals)}, cuts


def _rows(fit: Fit, state: Value) -> tuple[dict[str, Any], Cuts]:
    """Return the forest's fields that follow from the training rows, and the rows' cuts."""
    design, objective = fit.design, fit.objective
    x = state["data"]["X"].numbers().reshape(len(design.names), -1).T
    y = state["data"]["Y"].numbers().reshape(objective.width, len(x)).T
    require(len(x) and not np.isnan(x).any(), "the training rows are incomplete")
    if objective.n_classes:
        # The columns are the indicators of the last classes.
        classes = np.arange(objective.n_classes)[-objective.width :]
        y = np.where(y > 0, classes, 0.0).max(axis=1, keepdims=True)
    columns = list(zip(design.predictors, x.T, strict=True))
    design = with_unused_levels(design, [set(codes) if p.levels else set() for p, codes in columns])
    cuts, in_bag = ranked(x)[0], None
    if state["inbag"] and not fit.params.deterministic:
        in_bag = state["inbag"].bytes().reshape(fit.params.n_families, len(x))
    training = Training(design, x, y=y[:, 0])
    fields = {"design": design, "marginals": marginals_of(training)}
    return fields | {"training": training, "in_bag": in_bag}, cuts


def _trees(model: Value, root: Floats, width: int) -> dict[Columns, list[Any]]:
    """Gather the leaves by tree: each one's family, its edges on the tree's columns, its value."""
    trees: dict[Columns, list[Any]] = defaultdict(list)
    for index, family in enumerate(model):
        parts = family["variables"], family["intervals"], family["values"]
        for variables, intervals, values in zip(*parts, strict=True):
            columns = [k - 1 for k in variables.integers().tolist() if k != 0]
            require(all(0 <= k < root.shape[1] for k in columns), "a tree names no column")
            for box, value in zip(intervals, values, strict=True):
                edges = box.numbers().reshape(root.shape[1], 2)[columns]
                trees[tuple(columns)].append((index, edges, value.numbers().reshape(width)))
    return {key: trees[key] for key in sorted(trees, key=lambda key: (len(key), key))}


def _leaves(model: Value, root: Floats, known: Cuts, width: int) -> Leaves:
    trees = _trees(model, root, width)
    require(trees, "it has no trees")
    sets = padded_sets(list(trees))
    owners = np.repeat(np.arange(len(trees)), [len(tree) for tree in trees.values()])
    leaves = [leaf for tree in trees.values() for leaf in tree]
    families, edges, values = (list(part) for part in zip(*leaves, strict=True))

    # One row for each predictor of each leaf. An edge equal to the root's is open.
    columns = sets[owners]
    used, flat = columns >= 0, np.concatenate(edges)
    require(not np.isnan(flat).any(), "an edge is not a number")
    flat_columns = columns[used]
    closed = flat != root.T[flat_columns]
    cells: Ints = np.tile(np.array([0, OPEN], np.int32), (len(flat), 1))
    cuts = []
    for k, known_cuts in enumerate(known):
        at_cut = closed & (flat_columns == k)[:, None]
        cuts.append(np.union1d(known_cuts, flat[at_cut]) + 0.0)
        cells[at_cut] = cuts[k].searchsorted(flat[at_cut], side="right")

    lower, upper = np.zeros_like(columns), np.full_like(columns, OPEN)
    lower[used], upper[used] = cells.T
    # A split at a leaf's own edge leaves a half that holds nothing.
    kept = (lower < upper).all(axis=1)
    offsets = owners[kept].searchsorted(np.arange(len(trees) + 1)).astype(np.int64)
    sums = BoxSums(tuple(cuts), sets, offsets, lower[kept], upper[kept], np.array(values)[kept])
    return Leaves(sums, np.array(families, np.int32)[kept])
