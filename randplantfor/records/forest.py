"""A grown forest."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .. import _core, checks
from ..arrays import Floats
from ..design import Training
from .box_sums import BoxSums, cell_counts, locate
from .fit import Fit
from .leaves import History, Leaves

# A leaf of d predictors has up to 4^d terms in the components. Beyond this many in all, purifying
# would take hours, or more memory than there is.
_MAX_TERMS = 2e10


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ForestRecord(Fit):
    """A Random Planted Forest as it was grown. It has the fields of `Fit`, and these.

    Attributes
    ----------
    grown : History or Leaves
        The splits; just the leaves, if the forest came from R.
    training : Training or None
        The coded training rows, which purifying and pruning need.
    in_bag : ndarray of uint8, shape (families, rows), or None
        How often each family drew each row.
    purified_order : int
        The highest order of the components that ``purify`` has marked; 0 before.
    purified : tuple of ndarray and BoxSums, or None
        The intercept and the components, after ``purify``. They outlast the training rows.
    """

    grown: History | Leaves
    training: Training | None = field(default=None, metadata={"per_row": True})
    in_bag: NDArray[np.uint8] | None = field(default=None, metadata={"per_row": True})
    purified_order: int = 0
    purified: tuple[Floats, BoxSums] | None = None

    @property
    def leaves(self) -> Leaves:
        """The leaves of all families."""
        return self.grown.leaves if isinstance(self.grown, History) else self.grown

    @cached_property
    def terms(self) -> tuple[Floats, BoxSums]:
        """Zero and the trees, averaged over the families."""
        trees = self.leaves.trees
        means = replace(trees.compacted(), weights=trees.weights / self.params.n_families)
        return np.zeros(self.objective.width), means

    @property
    def held_training(self) -> Training | None:
        return self.training

    @property
    def highest_order(self) -> int:
        return self.purified_order or self.params.max_interaction

    def family(self, family: int) -> "ForestRecord":
        """Return one family, numbered from 1, as a forest of its own."""
        index = checks.integer("family", family, 1, self.params.n_families) - 1
        return ForestRecord(
            design=self.design,
            params=replace(self.params, n_families=1),
            marginals=self.marginals,
            rounding=self.rounding,
            grown=self.grown.family(index),
            training=self.training,
            in_bag=None if self.in_bag is None else self.in_bag[index : index + 1],
            purified_order=self.purified_order,
        )

    def require_training(self) -> Training:
        """Return the training rows, or raise an error that says how to get them."""
        if self.training is None:
            raise ValueError(
                "This needs the forest's training rows, which its file did not hold. "
                "Save the forest with include_data=True."
            )
        return self.training

    def purifier(self, nthreads: int = 1) -> _core.Purifier:
        """Weigh the training rows in the leaves, from which the components follow."""
        training, leaves = self.require_training(), self.leaves
        trees = leaves.trees
        orders = (trees.sets >= 0).sum(axis=1)
        n_terms = (np.diff(trees.offsets) * 4.0 ** np.minimum(orders, 99)).sum()
        if orders.max() > _core.MAX_PURIFIED_ORDER or n_terms > _MAX_TERMS:
            raise ValueError(
                f"The forest has trees of up to {orders.max()} predictors, too many to take it "
                "apart into components. Fit it with a lower max_interaction, or with prune=False "
                "if predictions are all you need."
            )
        cells, n_cells = locate(trees.cuts, training.x, nthreads), cell_counts(trees.cuts)
        return _core.Purifier(
            trees, leaves.families, self.params.n_families, cells, n_cells, nthreads, training.mass
        )

    def decomposition(self, nthreads: int = 1) -> tuple[Floats, BoxSums]:
        """Return the intercept and all components that the forest has."""
        if self.purified is None and not self._decomposition_cache:
            purifier = self.purifier(nthreads)
            intercept = purifier.corners([((), {})], 1)[-1].sum(axis=0)
            sets = purifier.sets() if self.require_training().varies else []
            corners = purifier.corners([(columns, {}) for columns in sets], nthreads)
            sums = BoxSums(self.leaves.trees.cuts, *corners).compacted()
            self._decomposition_cache.append((intercept, sums))
        return self.purified or self._decomposition_cache[0]

    def purified_to(self, order: int, nthreads: int) -> "ForestRecord":
        """Return the forest with its components, of which those up to `order` are shown."""
        order = max(min(order, self.params.max_interaction), self.purified_order)
        return replace(self, purified_order=order, purified=self.decomposition(nthreads))

    @cached_property
    def _decomposition_cache(self) -> list[tuple[Floats, BoxSums]]:
        return []
