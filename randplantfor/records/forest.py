"""A grown forest."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .. import _core, checks
from ..arrays import Floats
from ..design import Design, Training
from ..options import Params
from .box_sums import BoxSums, cell_counts, locate
from .leaves import History, Leaves
from .marginals import Marginal
from .model import Model
from .summary import describe_forest

# A leaf of d predictors has up to 4^d terms in the components. Beyond this many in all, purifying
# would take hours, or more memory than there is.
_MAX_TERMS = 2e10


@dataclass(frozen=True)
class SplitsOob:
    """How the number of splits was chosen out of bag.

    Attributes
    ----------
    n_splits : int
        The number with the lowest error.
    stopped_at : int
        The number at which the search ended.
    capped : bool
        Whether it ended only because it reached its limit.
    """

    n_splits: int
    stopped_at: int
    capped: bool


@dataclass(frozen=True, eq=False, repr=False)
class Forest(Model):
    """A Random Planted Forest as it was grown, from ``rpf(..., prune=False)``.

    Attributes
    ----------
    design : Design
    params : Params
    marginals : tuple of Marginal
    grown : History, Leaves or None
        The splits; just the leaves, if the forest came from R; None inside a pruned model that
        did not keep its forest.
    training : Training or None
        The coded training rows, which purifying and pruning need.
    in_bag : ndarray of uint8, shape (families, rows), or None
        How often each family drew each row.
    oob_path : pandas.DataFrame or None
        The out-of-bag error by number of splits. ``attrs`` has ``n_rows`` and ``criterion``.
    splits_oob : SplitsOob or None
    purified_order : int
        The highest order of the components that `purify` has marked; 0 before.
    forest : list or None
        With ``export_forest=True``, the leaves in R's layout: for each family a dict of
        ``variables``, ``values`` and ``intervals``, each with an item a tree.
    """

    design: Design
    params: Params
    marginals: tuple[Marginal, ...]
    grown: History | Leaves | None
    training: Training | None = None
    in_bag: NDArray[np.uint8] | None = None
    oob_path: pd.DataFrame | None = None
    splits_oob: SplitsOob | None = None
    purified_order: int = 0
    forest: list[dict[str, list[Any]]] | None = field(default=None, kw_only=True)

    def __repr__(self) -> str:
        return describe_forest(self)

    def __getstate__(self) -> dict[str, Any]:
        # Without the training rows, the components cannot be computed again.
        kept = {"decomposed": self.decomposed} if self.training is None else {}
        return super().__getstate__() | kept

    @property
    def leaves(self) -> Leaves:
        """The leaves of all families."""
        grown = self._require_grown()
        return grown.leaves if isinstance(grown, History) else grown

    @cached_property
    def terms(self) -> tuple[Floats, BoxSums]:
        """Zero and the trees, averaged over the families."""
        trees = self.leaves.trees
        means = replace(trees.compacted(), weights=trees.weights / self.params.n_families)
        return np.zeros(self.scores.width), means

    def family(self, family: int) -> "Forest":
        """Return one family, numbered from 1, as a forest of its own."""
        index = checks.integer("family", family, 1, self.params.n_families) - 1
        return Forest(
            self.design,
            replace(self.params, n_families=1),
            self.marginals,
            self._require_grown().family(index),
            self.training,
            None if self.in_bag is None else self.in_bag[index : index + 1],
            purified_order=self.purified_order,
        )

    def require_training(self) -> Training:
        """Return the training rows, or raise an error that says how to get them."""
        self._require_grown()
        if self.training is None:
            raise ValueError(
                "This needs the forest's training rows, which its file did not hold. "
                "Save the forest with include_data=True."
            )
        return self.training

    def purifier(self, nthreads: int = 1) -> _core.Purifier:
        """Count the training rows in the leaves, from which the components follow."""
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
        n_families = self.params.n_families
        return _core.Purifier(trees, leaves.families, n_families, cells, n_cells, nthreads)

    def decomposition(self, nthreads: int = 1) -> tuple[Floats, BoxSums]:
        """Return the intercept and all components that the forest has."""
        if not self.decomposed:
            purifier = self.purifier(nthreads)
            intercept = purifier.corners([((), {})], 1)[-1].sum(axis=0)
            # The splits on a constant outcome differ only by rounding.
            sets = purifier.sets() if np.ptp(self.require_training().y) else []
            corners = purifier.corners([(own, {}) for own in sets], nthreads)
            sums = BoxSums(self.leaves.trees.cuts, *corners).compacted()
            self.decomposed.append((intercept, sums))
        return self.decomposed[0]

    def purify(
        self, *, maxp_interaction: int | None = None, mode: int = 2, nthreads: int | None = None
    ) -> Self:
        """Take the forest apart into components, and mark it as purified, in place.

        `rpf_boxes` and the box plot then show components instead of leaves. Predictions and the
        split diagram stay as they are.

        Parameters
        ----------
        maxp_interaction : int, optional
            The highest order to show. `predict_components` counts higher ones in its remainder.
            A later call can only raise it.
        mode : {1, 2}, default 2
            R's choice of method. It makes no difference here.
        nthreads : int, optional

        Returns
        -------
        Forest
            This forest.
        """
        checks.integer("mode", mode, 1, 2)
        order = self.params.max_interaction
        if maxp_interaction is not None:
            order = min(order, checks.integer("maxp_interaction", maxp_interaction))
        self.decomposition(self.threads(nthreads))
        object.__setattr__(self, "purified_order", max(order, self.purified_order))
        return self

    def is_purified(self) -> bool:
        """Return whether `purify` has been called."""
        return self.purified_order > 0

    @property
    def _highest_order(self) -> int:
        return self.purified_order or self.params.max_interaction

    @cached_property
    def decomposed(self) -> list[tuple[Floats, BoxSums]]:
        """Holds the result of `decomposition` once it has been computed, or read from a file."""
        return []

    def _require_grown(self) -> History | Leaves:
        if self.grown is None:
            raise ValueError(
                "This needs the forest, which the pruned model did not keep. "
                "Fit it with keep_forest=True, or with prune=False."
            )
        return self.grown
