"""A family's leaves, or the cells of its components, in terms that users read."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from .. import checks
from ..arrays import Columns, Floats
from ..records.box_sums import BoxSums
from ..records.fit import Fit
from ..records.forest import ForestRecord
from ..records.pruned import forest_of
from .merging import INTERCEPT
from .scales import Scale, names_of

# R's root box ends this far above the largest training value.
ROOT_MARGIN = 0.02
_MAX_TABLE_ENTRIES = 200_000_000

# A tree's predictors, its boxes' lower and upper edges on them, and the boxes' internal scores.
_Tree = tuple[Columns, Floats, Floats, Floats]


def root_box(model: Fit) -> tuple[Floats, Floats]:
    """Return the lower and upper edges that stand for open ones, for each of the fit's columns.

    The lower edge is NaN for a number with missing values, which lie below all others.
    """
    low = np.array([np.nan if marginal.n_missing else marginal.low for marginal in model.marginals])
    high = np.array([marginal.high for marginal in model.marginals])
    return low, np.maximum(high + ROOT_MARGIN, np.nextafter(high, np.inf))


def rpf_boxes(x: Any, family: int = 1, *, max_interaction: int | None = None) -> pd.DataFrame:
    """List the leaves of one family. After `purify`, list the cells of its components.

    Parameters
    ----------
    x : Forest, or a PrunedModel that kept its forest
    family : int, default 1
        Families are numbered from 1.
    max_interaction : int, optional
        Leave out trees of more predictors.

    Returns
    -------
    pandas.DataFrame
        ``tree``, ``order``, ``box``, ``value`` (``value_<level>`` with over two classes), and
        ``<predictor>_lower`` and ``<predictor>_upper``, NaN where the tree lacks the predictor. A
        box holds ``lower <= x < upper``, and is open at the ends of the training range. Factors
        appear as codes. A box that holds a number's missing values has the lower edge NaN, and
        the upper edge -inf if it holds nothing else.

    Raises
    ------
    ValueError
        If the forest was not kept, it has no such family, or the cells are too many to list.
    """
    forest = forest_of(x).family(family)
    order = forest.purified_order or forest.params.max_interaction
    if max_interaction is not None:
        order = min(order, checks.integer("max_interaction", max_interaction))
    trees = list(_cells(forest, order) if forest.purified_order else _leaves(forest, order))

    design = forest.design
    sizes = [len(values) for *_, values in trees]
    edges = np.full((sum(sizes), len(design.names), 2), np.nan)
    for (columns, lower, upper, _), end in zip(trees, np.cumsum(sizes), strict=True):
        edges[end - len(lower) : end, list(columns)] = np.stack([lower, upper], axis=-1)
    values = forest.objective.reported(np.concatenate([values for *_, values in trees]))
    value_names = names_of("value", Scale(forest).classes)
    edge_names = [f"{name}_{side}" for name in design.names for side in ("lower", "upper")]
    names = [design.component_name(columns) or INTERCEPT for columns, *_ in trees]
    labels = {
        "tree": np.repeat(np.array(names, object), sizes),
        "order": np.repeat([len(columns) for columns, *_ in trees], sizes),
        "box": np.concatenate([np.arange(1, size + 1) for size in sizes]),
    }
    numbers = np.hstack([values, edges.reshape(len(edges), -1)])
    table = pd.DataFrame(numbers, columns=value_names + edge_names)
    return pd.concat([pd.DataFrame(labels), table], axis=1)


def exported_families(forest: ForestRecord) -> list[dict[str, list[Any]]]:
    """Return the leaves as R lays them out.

    For each family and tree: ``variables``, the columns from 1 (0 for the root); ``values``,
    (leaves, scores); and ``intervals``, (leaves, 2, columns), the lower and upper edges.
    """
    root, families = np.stack(root_box(forest)), []
    for number in range(1, forest.params.n_families + 1):
        family: dict[str, list[Any]] = {"variables": [], "values": [], "intervals": []}
        for columns, lower, upper, values in _leaves(forest.family(number), root.shape[1]):
            intervals = np.tile(root, (len(values), 1, 1))
            intervals[:, :, list(columns)] = np.stack([lower, upper], axis=1)
            family["variables"].append([k + 1 for k in columns] or [0])
            family["values"].append(values)
            family["intervals"].append(intervals)
        families.append(family)
    return families


def _limits(forest: ForestRecord, trees: BoxSums) -> list[Floats]:
    """For each column, the lower edge of each cell, and then the last one's upper edge."""
    low, high = root_box(forest)
    return [np.r_[low[k], cuts, high[k]] for k, cuts in enumerate(trees.cuts)]


def _leaves(family: ForestRecord, order: int) -> Iterator[_Tree]:
    trees = family.leaves.trees
    assert trees.upper is not None
    limits = _limits(family, trees)
    for index, columns in enumerate(trees.columns):
        if len(columns) <= order:
            boxes = trees.boxes(index)
            cells = np.stack([trees.lower[boxes], trees.upper[boxes]])
            edges = np.empty((2, cells.shape[1], len(columns)))
            for axis, k in enumerate(columns):
                edges[..., axis] = limits[k].take(cells[..., axis], mode="clip")
            yield columns, edges[0], edges[1], trees.weights[boxes]


def _cells(family: ForestRecord, order: int) -> Iterator[_Tree]:
    limits = _limits(family, family.leaves.trees.compacted())
    intercept, sums = family.decomposition()
    shapes = {
        index: [len(limits[k]) - 1 for k in columns]
        for index, columns in enumerate(sums.columns)
        if len(columns) <= order
    }
    n_cells = sum(map(math.prod, shapes.values()))
    if n_cells * 2 * len(limits) > _MAX_TABLE_ENTRIES:
        raise ValueError(
            f"The components of this family have {n_cells:,} cells, too many to list. "
            "Ask for fewer with max_interaction, or use predict_components()."
        )
    yield (), np.empty((1, 0)), np.empty((1, 0)), intercept[None]
    for index, shape in shapes.items():
        columns = sums.columns[index]
        cells = np.unravel_index(np.arange(math.prod(shape)), shape, order="F")
        edges = [limits[k][[cell, cell + 1]] for k, cell in zip(columns, cells, strict=True)]
        lower, upper = np.stack(edges, axis=-1)
        points = np.zeros((len(lower), len(limits)), order="F")
        points[:, list(columns)] = lower
        yield columns, lower, upper, sums.each(points, [index])[0]
