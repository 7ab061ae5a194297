"""The components of a pruned model from R, turned from its boxes into corners."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Columns, Floats, Ints, Offsets
from ...design import Design
from ...io.errors import Allowance, require
from ...io.packing import padded_sets
from ...records.box_sums import BoxSums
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
        columns = columns_of(component["S"], design)
        found[tuple(sorted(columns))] = _full(component, columns, store, width)
    for panels in model["display"]["coarse"]:
        if panels["kept"].scalar():
            forms = list(panels["stored"]) if width > 1 else [panels["stored"]]
            scores = zip(forms, np.eye(width), strict=True)
            boxes = [_coarse(form, score, design) for form, score in scores]
            found[tuple(sorted(boxes[0].columns))] = boxes
    require(beta.keys() <= found.keys(), "a kept component is not stored")

    cuts = [np.empty(0) for _ in design.names]
    for boxes_of_one in (boxes for own in beta for boxes in found[own]):
        for k, own in zip(boxes_of_one.columns, boxes_of_one.cuts, strict=True):
            require((own[1:] > own[:-1]).all(), "the cuts do not ascend")
            cuts[k] = np.union1d(cuts[k], own)
    sets = padded_sets(list(beta))
    lower, weights = [np.empty((0, sets.shape[1]), np.int32)], [np.empty((0, width))]
    for own_columns, coefficient in beta.items():
        corners = [_corners(boxes, own_columns, cuts, allowance) for boxes in found[own_columns]]
        cells, values = map(np.concatenate, zip(*corners, strict=True))
        cells, places = np.unique(cells, axis=0, return_inverse=True)
        totals = np.zeros((len(cells), width))
        np.add.at(totals, places.ravel(), values)
        lower.append(np.pad(cells, [(0, 0), (0, sets.shape[1] - len(own_columns))]))
        weights.append(totals * coefficient)
    offsets = np.cumsum([len(own) for own in lower], dtype=np.int64)
    stacked = np.concatenate(lower), None, np.concatenate(weights)
    return BoxSums(tuple(cuts), sets, offsets, *stacked).compacted()


def _full(component: Value, columns: list[int], store: Value, width: int) -> list[_Boxes]:
    cuts, n_trees = list(store["cuts"]), store["n_trees"].integer()
    nowhere = np.empty((1, 0), np.int64)
    constant = component["constant"].numbers().reshape(1, width)
    groups = [_Boxes([], [], nowhere, nowhere, constant / n_trees)]
    for group in component["groups"]:
        own = [k for bit, k in enumerate(columns) if group["jmask"].integer() >> bit & 1]
        weights = group["w"].numbers().reshape(width, -1).T / n_trees
        lower, upper = group["box"].integers().reshape(2, len(own), len(weights))
        groups.append(_Boxes(own, [cuts[k].numbers() for k in own], lower.T, upper.T, weights))
    return groups


def _coarse(form: Value, score: Floats, design: Design) -> _Boxes:
    """Make a box of each of the form's boxes and each coarse cell, for one score column."""
    cuts = [own.numbers() for own in (*form["dcuts"], *form["ccuts"])]
    columns = columns_of(form["dfeat"], design) + columns_of(form["cfeat"], design)
    edges = form["box"].integers().reshape(2, 2, -1)
    shape = (edges.shape[2], *(len(own) + 1 for own in cuts[2:]))
    values = form["w"].numbers().reshape(*shape[1:], shape[0])
    *cells, boxes = np.nonzero(values)
    lower = np.stack([*edges[0][:, boxes], *cells], axis=1)
    upper = np.stack([*edges[1][:, boxes], *(own + 1 for own in cells)], axis=1)
    weights = np.outer(values[values != 0] / form["n_trees"].integer(), score)
    return _Boxes(columns, cuts, lower, upper, weights)


def _corners(
    boxes: _Boxes, columns: Columns, cuts: list[Floats], allowance: Allowance
) -> tuple[Ints, Floats]:
    """On each axis a box is a step up at its lower edge, and one down at a closed upper edge."""
    ends = np.array([len(own) + 1 for own in boxes.cuts], np.int64)
    inside = (boxes.lower >= 0) & (boxes.lower <= boxes.upper)
    require(inside.all(), "a box lies outside the cells of its predictors")
    source = np.flatnonzero((boxes.lower < np.minimum(boxes.upper, ends)).all(axis=1))
    cells, signs = np.zeros((len(source), len(columns)), np.int32), np.ones(len(source))
    for axis, (k, own) in enumerate(zip(boxes.columns, boxes.cuts, strict=True)):
        common = np.r_[0, cuts[k].searchsorted(own, side="right")]
        closed = boxes.upper[source, axis] < ends[axis]
        allowance.claim(int(closed.sum()) * (4 * len(columns) + 8 * boxes.weights.shape[1]))
        down = cells[closed]
        down[:, columns.index(k)] = common[boxes.upper[source[closed], axis]]
        cells[:, columns.index(k)] = common[boxes.lower[source, axis]]
        cells = np.concatenate([cells, down])
        source, signs = np.r_[source, source[closed]], np.r_[signs, -signs[closed]]
    return cells, boxes.weights[source] * signs[:, None]
