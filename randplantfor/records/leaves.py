"""What was grown: the sequence of a forest's splits, and the leaves that follow from it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .. import _core
from ..arrays import Floats, Frozen, Ints, Mask, Offsets
from .box_sums import BoxSums, Cuts, cell_counts


@dataclass(frozen=True, eq=False, repr=False)
class Leaves(Frozen):
    """The leaves of all families.

    Attributes
    ----------
    trees : BoxSums
        A sum for each tree, by size and then by predictors, the root's first. Its boxes are the
        leaves, by family and then by slot, and their weights are the leaves' values.
    families : ndarray of int32, shape (leaves,)
        Each leaf's family, from 0.
    """

    trees: BoxSums
    families: Ints

    def family(self, index: int) -> "Leaves":
        """Return the leaves of one family, counted from 0, and only the trees that it has."""
        trees, leaves = self.trees, np.flatnonzero(self.families == index)
        offsets = leaves.searchsorted(trees.offsets)
        sums = replace(
            trees,
            sets=trees.sets[np.diff(offsets) > 0],
            offsets=np.unique(offsets),
            lower=trees.lower[leaves],
            upper=None if trees.upper is None else trees.upper[leaves],
            weights=trees.weights[leaves],
        )
        return Leaves(sums, np.zeros(len(leaves), np.int32))


@dataclass(frozen=True, eq=False, repr=False)
class History(Frozen):
    """The splits of all families, in the order in which they were made.

    A family's root is in slot 0. A split gives its lower half the next free slot. The upper half
    takes over the slot of the leaf if `delete_leaves` holds and the leaf's tree has the predictor
    already, and both halves then add their steps to the leaf's value. Otherwise it gets the next.

    Attributes
    ----------
    cuts : Cuts
    offsets : ndarray of int64, shape (families + 1,)
        Where each family's splits start.
    splits : ndarray of int32, shape (splits, 4)
        The round (from 0), the slot of the leaf, the predictor and the upper half's first cell.
    steps : ndarray of shape (splits, 2 * scores)
        The lower half's step, then the upper half's.
    roots : ndarray of shape (families, scores)
        The root's value if the family has no split. Otherwise the root is 0.
    delete_leaves : bool
    base : ndarray of shape (scores,), or None
        A constant that every family's root has besides.
    factors : tuple of int
        The predictors whose cells each family has put in an order of its own, ascending. A split
        on one of them names a place in that order instead of a cell.
    places : tuple of ndarray of int32, shape (families, cells)
        For each of those predictors, the place of each cell in each family's order.
    """

    cuts: Cuts
    offsets: Offsets
    splits: Ints
    steps: Floats
    roots: Floats
    delete_leaves: bool
    base: Floats | None = None
    factors: tuple[int, ...] = ()
    places: tuple[Ints, ...] = ()

    @cached_property
    def leaves(self) -> Leaves:
        """The leaves at the end. Making them checks the arrays, and raises `ValueError`."""
        n_cells = cell_counts(self.cuts)
        places = np.hstack([np.empty((len(self.roots), 0), np.int32), *self.places])
        arrays = self.offsets, self.splits, self.steps, self.roots
        trees, families = _core.leaves(*arrays, self.delete_leaves, n_cells, self.factors, places)
        if self.base is not None:
            trees[-1][: len(self.roots)] += self.base
        return Leaves(BoxSums(self.cuts, *trees), families)

    @property
    def lineage(self) -> tuple[Ints, Mask, Ints]:
        """For each split: its node, whether it replaces that leaf, and the order of its halves.

        A family's root is node 0, and its split `s` makes the nodes ``2s + 1`` and ``2s + 2``.
        """
        return _core.lineage(self.offsets, self.splits, self.steps, self.roots, self.delete_leaves)

    def family(self, index: int) -> "History":
        """Return the history of one family, counted from 0."""
        made = slice(self.offsets[index], self.offsets[index + 1])
        return replace(
            self,
            offsets=np.array([0, made.stop - made.start], np.int64),
            splits=self.splits[made],
            steps=self.steps[made],
            roots=self.roots[index : index + 1],
            places=tuple(places[index : index + 1] for places in self.places),
        )
