"""A forest from R's ``rpf_marshal``."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Columns, Floats, Ints
from ...design import Design, Training
from ...interpretation.boxes import ROOT_MARGIN, exported_families
from ...io.consistency import check_forest
from ...io.errors import Allowance, ModelFileError, require
from ...io.packing import padded_sets
from ...messages import warn
from ...records.box_sums import OPEN, BoxSums, Cuts, ranked
from ...records.forest import Forest, SplitsOob
from ...records.leaves import Leaves
from ...records.marginals import Marginal, marginals_of
from .parsing import Value
from .read_design import design_of, params_of, with_unused_levels

_COUNTS = {"order", "n_kept", "n_splits", "heat_maps", "cells", "step", "stopped_at"}
_COUNTS |= {"n_try_split_points", "min_leaf_rows"}


def table_of(frame: Value) -> pd.DataFrame:
    """Read a data frame. Its counts become integers, whichever type R gave them."""
    table = pd.DataFrame({name: column.column() for name, column in frame.items().items()})
    for name in _COUNTS.intersection(table):
        table[name] = table[name].astype("Int64" if table[name].isna().any() else "int64")
    if frame.attribute("n_rows"):
        table.attrs["n_rows"] = frame.attribute("n_rows").integer()
    return table


def range_only(low: float, high: float) -> Marginal:
    """Return the marginal of a column whose rows are not known."""
    return Marginal(float(low), float(high), np.empty(0), np.empty(0, np.int64), 0)


def bare_forest(fit: Value, design: Design, marginals: tuple[Marginal, ...]) -> Forest:
    """Read what a forest has besides its leaves and rows."""
    path, chosen = None, None
    if fit["oob_path"]:
        path = table_of(fit["oob_path"])
        path.attrs["criterion"] = fit["oob_path"].attribute("criterion").scalar()
    if choice := fit["splits_oob"]:
        counts = choice["n_splits"].integer(), choice["stopped_at"].integer()
        chosen = SplitsOob(*counts, bool(choice["capped"].scalar()))
    params = params_of(fit["params"], design)
    return Forest(design, params, marginals, None, oob_path=path, splits_oob=chosen)


def forest_from(fit: Value, allowance: Allowance) -> Forest:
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
    forest = bare_forest(fit, design, ())
    if state["dims"]["value_size"].integer() != forest.scores.width:
        raise ModelFileError(
            "Its scores do not match its classes. In R, drop the outcome's unused levels, and fit "
            "the model again."
        )
    if state["data"]:
        forest, cuts = _with_rows(forest, state)
    else:
        forest, cuts = _with_ranges(forest, root), tuple(np.empty(0) for _ in design.names)
    forest = replace(forest, grown=_leaves(state["model"], root, cuts, forest.scores.width))
    if state["purified"].scalar() and forest.training is None:
        warn(
            "The forest was purified in R, but saved without its training rows, so only its "
            "predictions are carried over. For components use rpf_marshal(include_data = TRUE)."
        )
    elif state["purified"].scalar():
        order = forest.params.max_interaction
        cap = state["purify_cap"].integer() if state["purify_capped"].scalar() else order
        forest = replace(forest, purified_order=min(cap, order))
    check_forest(forest)
    if state["had_forest"].scalar():
        allowance.claim(root.nbytes * len(forest.leaves.families))
        forest = replace(forest, forest=exported_families(forest))
    return forest


def _with_ranges(forest: Forest, root: Floats) -> Forest:
    marginals, seen = [], []
    for predictor, (low, upper) in zip(forest.design.predictors, root.T.tolist(), strict=True):
        high = max(low, upper - ROOT_MARGIN)
        # Subtracting the margin again can leave a rounding error.
        high = min((round(high, 9), high), key=lambda own: own + ROOT_MARGIN != upper)
        marginals.append(range_only(low, high))
        seen.append(range(round(low), round(high) + 1) if predictor.levels else range(0))
    design = with_unused_levels(forest.design, [*seen])
    return replace(forest, design=design, marginals=tuple(marginals))


def _with_rows(forest: Forest, state: Value) -> tuple[Forest, Cuts]:
    design = forest.design
    x = state["data"]["X"].numbers().reshape(len(design.names), -1).T
    y = state["data"]["Y"].numbers().reshape(forest.scores.width, len(x)).T
    require(len(x) and not np.isnan(x).any(), "the training rows are incomplete")
    if design.outcome.classes is not None:
        # The columns are the indicators of the last classes.
        first = len(design.outcome.classes) - y.shape[1]
        y = np.where(y > 0, first + np.arange(y.shape[1]), 0.0).max(axis=1, keepdims=True)
    columns = list(zip(design.predictors, x.T, strict=True))
    design = with_unused_levels(design, [set(own) if p.levels else set() for p, own in columns])
    cuts, in_bag = ranked(x)[0], None
    marginals = marginals_of(design, x, cuts)
    if state["inbag"] and not forest.params.deterministic:
        in_bag = state["inbag"].bytes().reshape(forest.params.n_families, len(x))
    training = Training(design, x, y=y[:, 0])
    fields: dict[str, Any] = {"design": design, "marginals": marginals, "training": training}
    return replace(forest, **fields, in_bag=in_bag), cuts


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
    return {own: trees[own] for own in sorted(trees, key=lambda own: (len(own), own))}


def _leaves(model: Value, root: Floats, known: Cuts, width: int) -> Leaves:
    trees = _trees(model, root, width)
    require(trees, "it has no trees")
    sets = padded_sets(list(trees))
    owners = np.repeat(np.arange(len(trees)), [len(own) for own in trees.values()])
    leaves = [leaf for own in trees.values() for leaf in own]
    families, edges, values = (list(part) for part in zip(*leaves, strict=True))

    # One row for each predictor of each leaf. An edge equal to the root's is open.
    columns = sets[owners]
    used, flat = columns >= 0, np.concatenate(edges)
    require(not np.isnan(flat).any(), "an edge is not a number")
    flat_columns = columns[used]
    closed = flat != root.T[flat_columns]
    cells: Ints = np.tile(np.array([0, OPEN], np.int32), (len(flat), 1))
    cuts = []
    for k, own in enumerate(known):
        at_cut = closed & (flat_columns == k)[:, None]
        cuts.append(np.union1d(own, flat[at_cut]) + 0.0)
        cells[at_cut] = cuts[k].searchsorted(flat[at_cut], side="right")

    lower, upper = np.zeros_like(columns), np.full_like(columns, OPEN)
    lower[used], upper[used] = cells.T
    # A split at a leaf's own edge leaves a half that holds nothing.
    kept = (lower < upper).all(axis=1)
    offsets = owners[kept].searchsorted(np.arange(len(trees) + 1)).astype(np.int64)
    sums = BoxSums(tuple(cuts), sets, offsets, lower[kept], upper[kept], np.array(values)[kept])
    return Leaves(sums, np.array(families, np.int32)[kept])
