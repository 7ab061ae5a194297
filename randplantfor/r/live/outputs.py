"""What is compared of a model, in one form for both languages."""

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import Floats
from ...design import collation_key
from ...interpretation import prediction
from ...interpretation.boxes import exported_families
from ...records.fit import Fit
from ...records.forest import ForestRecord

_CLASS = "__class:"


@dataclass(frozen=True, eq=False)
class Outputs:
    """A model, and its values on some rows.

    Attributes
    ----------
    levels : dict of list of str
        Each factor's levels in the order of their codes.
    leaves : ndarray or None
        A row for each leaf of a forest: its family and its tree there, from 1, its values, and a
        lower and an upper edge for each predictor.
    predictions : ndarray of shape (rows, 1 or classes)
    components : dict of ndarray, or None
        One column for each `component_key`, and the intercepts under "".
    remainder : ndarray of shape (rows, 1 or classes), or None
        The sum of the components that R did not list.
    """

    levels: dict[str, list[str]]
    leaves: Floats | None
    predictions: Floats
    components: dict[str, Floats] | None
    remainder: Floats | None = None


def component_key(name: str) -> str:
    """Rid a component's name of what depends on R's locale, and of backticks and escapes."""
    predictors, mark, level = name.partition(_CLASS)
    names = sorted(re.sub(r"[`\\]", "", predictors).split(":"), key=collation_key)
    return ":".join(names) + mark + level


def outputs_of(model: Fit, data: Any, with_components: bool) -> Outputs:
    """Evaluate one of our models."""
    components = None
    if with_components:
        parts = prediction.components(model, data, None, None, "error", None)
        components = {component_key(name): parts.m[[name]].to_numpy() for name in parts.m.columns}
        components[""] = np.array(parts.intercept, np.float64).reshape(-1, 1)
    return Outputs(
        levels={
            name: list(map(str, levels)) for name, levels in (model.factor_levels or {}).items()
        },
        leaves=_leaf_matrix(model) if isinstance(model, ForestRecord) else None,
        predictions=prediction.predicted(model, data, None, None, "error", None).to_numpy(),
        components=components,
    )


def largest_difference(ours: Floats, theirs: Floats) -> float:
    """Return the largest absolute difference: infinite for other shapes, or where one is NaN."""
    if ours.shape != theirs.shape:
        return math.inf
    unequal = ours != theirs
    gaps = np.abs(ours[unequal] - theirs[unequal])
    return math.inf if np.isnan(gaps).any() else float(gaps.max(initial=0))


def component_differences(ours: Outputs, theirs: Outputs) -> dict[str, float]:
    """Return each component's largest difference. One that a side lacks is 0 there."""
    if ours.components is None or theirs.components is None:
        return {}
    left, right = dict(ours.components), dict(theirs.components)
    if theirs.remainder is not None:
        # R's pruned models count the components of transformed terms as their remainder.
        unlisted = [left.pop(key) for key in ours.components if key not in right]
        n_rows, width = theirs.remainder.shape
        by_class = np.reshape(unlisted, (-1, width, n_rows))
        left["(remainder)"], right["(remainder)"] = by_class.sum(axis=0).T, theirs.remainder
    zeros = np.zeros((len(ours.predictions), 1))
    return {
        key or "(Intercept)": largest_difference(left.get(key, zeros), right.get(key, zeros))
        for key in left | right
    }


def _leaf_matrix(forest: ForestRecord) -> Floats:
    blocks = []
    for i, family in enumerate(exported_families(forest), 1):
        trees = zip(family["values"], family["intervals"], strict=True)
        for j, (values, intervals) in enumerate(trees, 1):
            edges = intervals.swapaxes(1, 2).reshape(len(values), -1)
            blocks.append(np.hstack([np.tile([i, j], (len(values), 1)), values, edges]))
    return np.concatenate(blocks)
