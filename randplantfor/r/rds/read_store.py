"""The components of a pruned model from R, turned from its boxes into corners."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Columns, Floats, Ints, Offsets
from ...design import Design
from ...io.errors import Allowance, require
from ...io.packing import padded_sets
from ...records.box_sums import OPEN, BoxSums
from .parsing import Value
from .read_design import position_of


@dataclass(frozen=True)
class _Boxes:
    """Boxes on some of a component's predictors, in the cells of their own cuts."""

    columns: list[int]
    cuts: list[Floats]
    lower: Offsets
    upper: Offsets
    weights: Floats


def columns_of(value: Value, design: Design) -> list[int]:
    """Return the positions of columns that R gives by name, or by number from 1."""
    if value.type == "STR":
        return [position_of(design, name) for name in value.texts()]
    columns: list[int] = (value.integers() - 1).tolist()
    require(all(0 <= k < len(design.names) for k in columns), "a component names no column")
    return columns


def store_of(
    model: Value, design: Design, beta: dict[Columns, float], width: int, allowance: Allowance
) -> BoxSums:
    """Return the kept components, each times its coefficient."""
    store, found = model["store"], {}
    for component in filter(None, store["comps"]):
        listed = columns_of(component["S"], design)
        found[tuple(sorted(listed))] = _full(component, listed, store, width)
    for panels in model["display"]["coarse"]:
        if panels["kept"].scalar():
            forms = list(panels["stored"]) if width > 1 else [panels["stored"]]
            scores = zip(forms, np.eye(width), strict=True)
            by_score = [_coarse(form, score, design) for form, score in scores]
            found[tuple(sorted(by_score[0].columns))] = by_score
    require(beta.keys() <= found.keys(), "a kept component is not stored")

    cuts = [np.empty(0) for _ in design.names]
    for boxes in (boxes for columns in beta for boxes in found[columns]):
        for k, along in zip(boxes.columns, boxes.cuts, strict=True):
            require((along[1:] > along[:-1]).all(), "the cuts do not ascend")
            cuts[k] = np.union1d(cuts[k], along)
    sets = padded_sets(list(beta))
    edges, weights = [np.empty((2, 0, sets.shape[1]), np.int32)], [np.empty((0, width))]
    for columns, coefficient in beta.items():
        placed = [_placed(boxes, columns, cuts, sets.shape[1]) for boxes in found[columns]]
        edges.append(np.concatenate([cells for cells, _ in placed], axis=1))
        weights.append(coefficient * np.concatenate([values for _, values in placed]))
    lower, upper = np.concatenate(edges, axis=1)
    n_corners = (2.0 ** (upper != OPEN).sum(axis=1)).sum()
    allowance.claim(int(n_corners) * (4 * sets.shape[1] + 8 * width))
    offsets = np.cumsum([*map(len, weights)], dtype=np.int64)
    sums = BoxSums(tuple(cuts), sets, offsets, lower, upper, np.concatenate(weights))
    return sums.cornered().compacted()


def _full(component: Value, columns: list[int], store: Value, width: int) -> list[_Boxes]:
    cuts, n_trees = list(store["cuts"]), store["n_trees"].integer()
    nowhere = np.empty((1, 0), np.int64)
    constant = component["constant"].numbers().reshape(1, width)
    groups = [_Boxes([], [], nowhere, nowhere, constant / n_trees)]
    for group in component["groups"]:
        axes = [k for bit, k in enumerate(columns) if group["jmask"].integer() >> bit & 1]
        weights = group["w"].numbers().reshape(width, -1).T / n_trees
        lower, upper = group["box"].integers().reshape(2, len(axes), len(weights))
        groups.append(_Boxes(axes, [cuts[k].numbers() for k in axes], lower.T, upper.T, weights))
    return groups


def _coarse(form: Value, score: Floats, design: Design) -> _Boxes:
    """Make a box of each of the form's boxes and each coarse cell, for one score column."""
    cuts = [along.numbers() for along in (*form["dcuts"], *form["ccuts"])]
    columns = columns_of(form["dfeat"], design) + columns_of(form["cfeat"], design)
    edges = form["box"].integers().reshape(2, 2, -1)
    shape = (edges.shape[2], *(len(along) + 1 for along in cuts[2:]))
    values = form["w"].numbers().reshape(*shape[1:], shape[0])
    *cells, boxes = np.nonzero(values)
    lower = np.stack([*edges[0][:, boxes], *cells], axis=1)
    upper = np.stack([*edges[1][:, boxes], *(cell + 1 for cell in cells)], axis=1)
    weights = np.outer(values[values != 0] / form["n_trees"].integer(), score)
    return _Boxes(columns, cuts, lower, upper, weights)


def _placed(boxes: _Boxes, columns: Columns, cuts: list[Floats], width: int) -> tuple[Ints, Floats]:
    """Return the edges in the common cuts, (2, boxes, width), and weights of the nonempty boxes."""
    inside = (boxes.lower >= 0) & (boxes.lower <= boxes.upper)
    require(inside.all(), "a box lies outside the cells of its predictors")
    edges = np.zeros((2, len(boxes.weights), width), np.int32)
    edges[1] = OPEN
    for axis, (k, along) in enumerate(zip(boxes.columns, boxes.cuts, strict=True)):
        common = np.r_[0, cuts[k].searchsorted(along, side="right"), OPEN]
        sides = [boxes.lower[:, axis], boxes.upper[:, axis]]
        edges[:, :, columns.index(k)] = common.take(sides, mode="clip")
    holds = (edges[0] < edges[1]).all(axis=1)
    return edges[:, holds], boxes.weights[holds]
