"""The compact form of cuts and box sums in a file."""

from itertools import pairwise
from typing import Any

import numpy as np

from ..arrays import Floats, Ints, Offsets
from ..records.box_sums import OPEN, BoxSums, Cuts
from .archive import Reader, Writer
from .codecs import INTEGER, Codec, array, converted, optional, record, sequence
from .errors import require


def _split_cuts(offsets: Offsets, values: Floats) -> Cuts:
    _check_offsets(offsets, len(values))
    return tuple(values[start:stop] for start, stop in pairwise(offsets.tolist()))


def _check_offsets(offsets: Offsets, total: int) -> None:
    ends_fit = len(offsets) > 0 and offsets[0] == 0 and offsets[-1] == total
    require(ends_fit and (np.diff(offsets) >= 0).all(), "the offsets do not fit their array")


CUTS = converted(
    record(dict, {"offsets": array(np.int64), "values": array(np.float64)}),
    lambda cuts: {"offsets": np.cumsum([0, *map(len, cuts)]), "values": np.concatenate(cuts)},
    lambda fields: _split_cuts(**fields),
)

_EDGES = array(np.int32, differences=True)
_PACKED = record(
    dict,
    {
        "cuts": CUTS,
        "sets": sequence(sequence(INTEGER)),
        "offsets": array(np.int64),
        "lower": _EDGES,
        "upper": optional(_EDGES),
        "weights": array(np.float64),
    },
)


def _write(sums: BoxSums, writer: Writer) -> Any:
    rows = _sequence_of_boxes(sums)

    def unpadded(edges: Ints) -> Ints:
        ordered = edges[rows]
        runs = [ordered[sums.boxes(i), : len(k)].ravel("F") for i, k in enumerate(sums.columns)]
        return np.concatenate([np.empty(0, np.int32), *runs])

    fields = {
        "cuts": sums.cuts,
        "sets": sums.columns,
        "offsets": sums.offsets,
        "lower": unpadded(sums.lower),
        # An open edge is stored as 0, which no other upper edge is.
        "upper": None if sums.upper is None else unpadded(sums.upper) % OPEN,
        "weights": sums.weights[rows],
    }
    return _PACKED.write(fields, writer)


def _sequence_of_boxes(sums: BoxSums) -> Offsets:
    """Sort each sum's corners, whose differences then compress to a quarter.

    The evaluator adds in fixed point, so the order changes no bit of a prediction. But its scale is
    the binary exponent of the weights' total, which another order could change if that total is
    close to a power of two. The order is then kept.
    """
    rows = np.arange(len(sums.weights))
    if sums.upper is not None:
        return rows
    total = np.abs(sums.weights).sum()
    if np.frexp(total * (1 - 1e-6))[1] != np.frexp(total * (1 + 1e-6))[1]:
        return rows
    for index, columns in enumerate(sums.columns):
        boxes = sums.boxes(index)
        rows[boxes] = boxes.start + np.lexsort(sums.lower[boxes, : len(columns)].T[::-1])
    return rows


def _read(value: Any, reader: Reader) -> BoxSums:
    fields = _PACKED.read(value, reader)
    columns, offsets, weights = fields["sets"], fields["offsets"], fields["weights"]
    _check_offsets(offsets, len(weights))
    require(len(offsets) == len(columns) + 1, "the offsets do not fit the sets of predictors")
    require(all(k >= 0 for one in columns for k in one), "a set of predictors is invalid")
    orders = np.array([len(one) for one in columns], np.int64)
    width, ends = int(orders.max(initial=0)), np.cumsum([0, *(orders * np.diff(offsets))])

    def padded(flat: Ints) -> Ints:
        require(len(flat) == ends[-1], "the edges do not fit the boxes")
        reader.allowance.claim(4 * (len(weights) * width - len(flat)))
        edges = np.zeros((len(weights), width), np.int32)
        for i, order in enumerate(orders):
            block = edges[offsets[i] : offsets[i + 1], :order]
            block[:] = flat[ends[i] : ends[i + 1]].reshape(block.shape, order="F")
        return edges

    reader.allowance.claim(4 * len(columns) * width)
    upper = None if fields["upper"] is None else padded(fields["upper"])
    if upper is not None:
        upper[upper == 0] = OPEN
    return BoxSums(
        fields["cuts"], padded_sets(columns), offsets, padded(fields["lower"]), upper, weights
    )


def padded_sets(columns: Any) -> Ints:
    """Return sets of predictors as the rows of `BoxSums.sets`."""
    sets = np.full((len(columns), max(map(len, columns), default=0)), -1, np.int32)
    for row, predictors in zip(sets, columns, strict=True):
        row[: len(predictors)] = predictors
    return sets


BOX_SUMS = Codec(_write, _read)
