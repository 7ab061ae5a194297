"""How many rows stand behind each part of a picture."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..records.box_sums import locate
from ..records.footprints import Footprint

# How much the rows of a neighbouring cell of a number count for a cell's support.
_NEIGHBOURS = 0.35
# A scale is cut short only if that makes it this much shorter.
_WORTH_CUTTING = 1.2


@dataclass(frozen=True, eq=False)
class Support:
    """The rows behind each value of a chart.

    Attributes
    ----------
    mass : ndarray
        Each value's part of the rows of its cell.
    level : ndarray
        From 0, where no rows are near, to 1, where enough are.
    handful : float
        Fewer rows than this set no scale, and get no panel.
    """

    mass: Floats
    level: Floats
    handful: float

    @classmethod
    def of(
        cls,
        footprint: Footprint,
        cuts: Mapping[int, Floats],
        points: Mapping[int, Floats],
        smooth: Sequence[int],
    ) -> "Support":
        """Look up coded points in cells no finer than `cuts`, blurred along `smooth` columns."""
        handful = float(np.clip(footprint.mass.sum() / 50, 1, 10))
        footprint = footprint.regrouped(cuts)
        near = footprint.mass
        for axis in (footprint.columns.index(k) for k in smooth if k in footprint.columns):
            near = near.copy()
            # The cell of the missing values has no neighbour.
            along = near.swapaxes(0, axis)[int(np.isinf(footprint.cuts[axis][:1]).sum()) :]
            spill = _NEIGHBOURS * along
            along[1:] += spill[:-1]
            along[:-1] += spill[1:]
        x = np.stack([points[k] for k in footprint.columns], axis=1)
        cells = np.ravel_multi_index(tuple(locate(footprint.cuts, x)), near.shape)
        mass = footprint.mass.take(cells) / np.bincount(cells)[cells]
        # Among very many cells, even the usual one has only a few rows.
        usual = (near * footprint.mass).sum() / (footprint.mass.sum() or 1)
        enough = np.clip(usual / 3, min(2, handful), handful)
        return cls(mass, (near.take(cells) / enough).clip(0, 1), handful)


def scale_ends(values: Floats, support: Support | None, share: float) -> tuple[float, float]:
    """Return the range of (.., points, classes) and 0, without a handful or `share` of the rows."""
    lowest, highest = (
        np.fmin.reduce(values, None, initial=0),
        np.fmax.reduce(values, None, initial=0),
    )
    if support is None:
        return lowest, highest
    ends, left_out = [], max(support.handful, share * support.mass.sum())
    for sign in (-1, 1):
        sizes = np.fmax.reduce(sign * values.reshape(-1, *values.shape[-2:]), (0, 2), initial=0)
        order = np.argsort(-sizes)
        reached = support.mass[order].cumsum().searchsorted(left_out * (1 - 1e-9))
        ends.append(sign * sizes[order[min(reached, len(order) - 1)]])
    span = ends[1] - ends[0]
    return (lowest, highest) if not 0 < _WORTH_CUTTING * span < highest - lowest else tuple(ends)
