"""Where the training rows lay, for models that do not keep them."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Columns, Floats
from ..design import Training
from .box_sums import BoxSums, Cuts, cell_counts, locate

_MOST_INTERACTIONS = 100
_MOST_CELLS = 4096
# The cells along one predictor: at most, and the number up to which none are merged by choice.
_MOST_ALONG, _FEW_ALONG = 40, 12


@dataclass(frozen=True, eq=False)
class Footprint:
    """A histogram of rows over some predictors.

    Attributes
    ----------
    columns : tuple of int
        Ascending.
    cuts : Cuts
        For each of these columns.
    mass : ndarray, with an axis for each column
        The rows in each cell, counted by weights that have a mean of 1.
    """

    columns: Columns
    cuts: Cuts
    mass: Floats

    def __post_init__(self) -> None:
        shape = tuple(cell_counts(self.cuts))
        if len(self.columns) != len(shape) or self.mass.shape != shape:
            raise ValueError("A footprint needs one number for each of its cells.")

    def regrouped(self, cuts: Mapping[int, Floats]) -> "Footprint":
        """Merge cells, so that only the cuts at or just above these, by column, are left."""
        mass, kept = self.mass, []
        for axis, (k, present) in enumerate(zip(self.columns, self.cuts, strict=True)):
            places = np.unique(present.searchsorted(cuts[k]))
            places = places[places < len(present)]
            mass = np.add.reduceat(mass, np.r_[0, places + 1], axis)
            kept.append(present[places])
        return Footprint(self.columns, tuple(kept), mass)


def footprints_of(store: BoxSums, training: Training, shares: ArrayLike) -> tuple[Footprint, ...]:
    """Count the rows by each used predictor's cuts, and coarsely over the largest interactions."""
    largest = [i for i in np.argsort(-np.asarray(shares)) if len(store.columns[i]) > 1]
    used = sorted(set().union(*store.columns))
    wanted = [{k: store.cuts[k]} for k in used]
    for index in largest[:_MOST_INTERACTIONS]:
        wanted.append(dict(zip(store.columns[index], store.own_cuts(index), strict=True)))
    return tuple(counted_on({k: store.cuts[k] for k in used}, training, wanted))


def counted_on(
    all_cuts: Mapping[int, Floats], rows: Training, wanted: Iterable[Mapping[int, Floats]]
) -> Iterator[Footprint]:
    """Yield a footprint for each set of cuts by column, which must be among `all_cuts`.

    A factor is cut between all its levels instead.
    """
    sizes = [len(predictor.levels) for predictor in rows.design.predictors]
    fine = {k: np.arange(2.0, sizes[k] + 1) if sizes[k] else cuts for k, cuts in all_cuts.items()}
    cells = {k: locate((cuts,), rows.x[:, k : k + 1])[0] for k, cuts in fine.items()}
    mass = rows.mass
    if rows.unknown is not None:
        mass = rows.counts * ~rows.unknown[:, list(fine)].any(axis=1)
    below = {k: np.bincount(cells[k], mass, len(fine[k]) + 1).cumsum() / len(rows) for k in fine}
    for by_column in wanted:
        columns = tuple(sorted(by_column))
        cuts = [fine[k] if sizes[k] else by_column[k] for k in columns]
        if len(columns) > 1:
            limits = _limits([len(c) + 1 for c in cuts], [sizes[k] > 0 for k in columns], len(rows))
            cuts = [
                _thinned(along, below[k][fine[k].searchsorted(along)], most)
                for k, along, most in zip(columns, cuts, limits, strict=True)
            ]
        shape, flat = cell_counts(tuple(cuts)), np.zeros(len(rows), np.intp)
        for k, along, size in zip(columns, cuts, shape, strict=True):
            flat *= size
            flat += np.r_[0, along.searchsorted(fine[k], "right")].take(cells[k])
        counts = np.bincount(flat, mass, shape.prod()).astype(float)
        yield Footprint(columns, tuple(cuts), counts.reshape(shape))


def _limits(sizes: list[int], are_factors: list[bool], n_rows: int) -> list[int]:
    """Return how many cells each predictor gets: a number's should hold a few rows each."""
    most = int(np.clip(math.sqrt(n_rows / 5), 4, _MOST_ALONG))
    limits = [
        size if is_factor or size <= _FEW_ALONG else min(size, most)
        for size, is_factor in zip(sizes, are_factors, strict=True)
    ]
    while math.prod(limits) > _MOST_CELLS:
        limits[limits.index(max(limits))] = int(0.95 * max(limits))
    return limits


def _thinned(cuts: Floats, below: Floats, most: int) -> Floats:
    """Choose cuts for about `most` cells, half by the rows `below` each and half by distance."""
    if len(cuts) < most:
        return cuts
    halves = cuts[np.isfinite(cuts)] / 2
    distance = np.interp(cuts / 2, halves[[0, -1]], [0, 1]) if len(halves) else below
    places = (below + distance) / 2
    is_kept = ~np.isfinite(cuts)
    is_kept[places.searchsorted(np.arange(1, most) / most).clip(max=len(cuts) - 1)] = True
    # A heavy tie lies between two cuts that are far apart, and gets that cell to itself.
    is_kept[:-1] |= np.diff(below) > 4 / most
    return cuts[is_kept]
