"""The known reasons for which a version of the R package gives another model than ours."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...arrays import Floats
from ...design.frames import Table, read_table
from ...interpretation.boxes import ROOT_MARGIN
from ...messages import listing
from ...records.fit import Fit
from ...records.forest import ForestRecord
from ...records.pruned import PrunedRecord
from ...records.recipe import Recipe
from .bridge import Package

_CHECKED_VERSION = "0.3.0.9000"


def obstacles(package: Package, model: Fit, data: Any) -> tuple[str, ...]:
    """Return a sentence for each reason, given the model and its training data."""
    of_version = _in_pruning(model) if package.is_current else _in_former(package, model, data)
    reasons = [*_in_columns(model, read_table(data)), *of_version]
    if package.is_current and model.level is not None and not package.has_level:
        reasons.append("This version lacks level. Compare with level=False.")
    return (*reasons, *(f'{text} Compare with engine="r".' for text in model.departures))


def _in_columns(model: Fit, table: Table) -> Iterator[str]:
    design = model.design
    if names := [p.name for p in design.predictors if p.term and p.kind in ("factor", "boolean")]:
        yield f"R makes a column of each level of {listing(names)}. Add it to the data instead."
    used = {raw for p in design.predictors for raw in p.columns}
    if names := [n for n in design.columns if n not in used and table.column(n).is_factor]:
        yield f"R still fits the subtracted factor {listing(names)}. Drop it from the data."
    pairs = zip(design.predictors, model.marginals, strict=True)
    if names := [p.name for p, span in pairs if p.origin or span.high + ROOT_MARGIN == span.high]:
        yield f"The values of {listing(names)} are too large for R's boxes. Rescale them."


def _in_pruning(model: Fit) -> Iterator[str]:
    if isinstance(model, PrunedRecord):
        prunings = [model, *([model.display.first] if model.display else [])]
        tables = [pruning.cv if pruning.oob is None else pruning.oob for pruning in prunings]
        if any(table is not None and table.iloc[:, 2].isna().any() for table in tables):
            yield (
                "We passed over a candidate of rule R that keeps over 1,000 components or "
                "separates the classes. R may choose it."
            )


def _in_former(package: Package, model: Fit, data: Any) -> Iterator[str]:
    params, design = model.params, model.design
    if package.version != _CHECKED_VERSION:
        yield f"Of the versions without n_families, only {_CHECKED_VERSION} is known to agree."
    is_drawn = params.split_structure == "leaf" and not params.deterministic
    lacking = {
        "today's classification": model.objective.n_classes > 0,
        "pruning": isinstance(model, PrunedRecord),
        "the fast draw (exact_draw=False)": is_drawn and not params.exact_draw,
        "min_leaf_rows": params.min_leaf_rows > 1,
        "interaction_constraints": params.interaction_constraints is not None,
        "keep_level_order": bool(design.kept_order),
    }
    yield from (f"This version lacks {name}." for name, is_used in lacking.items() if is_used)
    if names := [p.name for p in design.predictors if p.kind == "boolean" and not p.term]:
        yield f"This version makes two columns of the boolean {listing(names)}. Use 0 and 1."
    if not _has_exact_structure(params, design.encode(data).x):
        yield f'This version searches "{params.split_structure}" in another way on these data.'
    if isinstance(model, ForestRecord) and np.bincount(model.leaves.families).min() == 1:
        yield "A family has no split. It predicts 0 in this version, and its mean outcome here."


def _has_exact_structure(params: Recipe, x: Floats) -> bool:
    """Recognise the cases in which the former versions' other thresholds are ours too."""
    structure = params.split_structure
    if structure in ("leaf", "target_tree_then_leaf"):
        return structure == "leaf"
    distinct = np.array([len(np.unique(column)) for column in x.T])
    if structure == "leaf_binned":
        n_bins = max(2, min(64, math.isqrt(len(x))))
        return n_bins.bit_count() == 1 and not ((distinct - 1) % n_bins).any()
    if params.deterministic and structure == "tree_then_all_leaves" and distinct.max() > 2:
        return bool(distinct.max() <= 10) and (params.n_try_split_points or 0) >= 9
    orders = range(1, params.max_interaction + 1)
    pool_size = sum(k * math.comb(len(distinct), k) for k in orders)
    draws_all = params.share_candidates == 1 and params.max_candidates >= pool_size
    searches_alike = params.deterministic or (structure == "tree_then_all_leaves" and draws_all)
    return bool(distinct.max() <= 2) and searches_alike
