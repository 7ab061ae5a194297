"""How many rows stand behind each part of a picture."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..records.box_sums import locate
from ..records.footprints import Footprint

# How much the rows of a neighbouring cell of a number count for a cell's support.
_NEIGHBOURS = 0.35


@dataclass(frozen=True, eq=False)
class Support:
    """The rows behind each value of a chart.

    Attributes
    ----------
    mass : ndarray
        The rows at each value. Values in the same cell of the footprint share its rows equally.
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
        """Count the rows at coded `points`, in cells that are no finer than `cuts`.

        Along the `smooth` columns, the rows of a neighbouring cell also count as near.
        """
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
        # With very many cells even a typical row has few others near it, so fewer must do.
        usual = (near * footprint.mass).sum() / (footprint.mass.sum() or 1)
        enough = np.clip(usual / 3, min(2, handful), handful)
        return cls(mass, (near.take(cells) / enough).clip(0, 1), handful)
