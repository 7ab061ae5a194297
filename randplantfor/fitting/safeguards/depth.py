"""Trees of so many predictors that the forest cannot be taken apart into components.

That shows only once it has been grown, so a pilot of a few families is grown first.
"""

import copy
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ... import _core
from ...records.forest import ForestRecord
from ...records.recipe import Recipe
from ...rng import RRandom

# Forests up to this order can always be purified, and need no pilot.
_SAFE_ORDER = 6
_PILOT_FAMILIES = 20
# A leaf of d predictors has up to 4^d terms. On 3,000 rows, 1e9 terms take about half a minute.
_TOO_MANY_TERMS = 5e8
_AFFORDABLE_TERMS = 1e8


def within_reach(
    recipe: Recipe, stream: RRandom, grow: Callable[[Recipe, RRandom], ForestRecord]
) -> Recipe:
    """Lower `max_interaction` if the forest would be too deep. Without safeguards, refuse it."""
    if recipe.max_interaction <= _SAFE_ORDER or not (recipe.prune or recipe.purify):
        return recipe
    n_all = recipe.n_families or _PILOT_FAMILIES
    n_families = min(_PILOT_FAMILIES, n_all)
    pilot = grow(replace(recipe, n_families=n_families, oob_path=False), copy.deepcopy(stream))
    orders = (pilot.leaves.trees.sets >= 0).sum(axis=1)
    n_leaves = np.diff(pilot.leaves.trees.offsets) * (n_all / n_families)

    def n_terms(order: int) -> float:
        return float(n_leaves @ 4.0 ** np.minimum(orders, order))

    # Among all families, some tree will have a few more predictors than in the pilot.
    deepest = min(orders.max() + 2 * (n_families < n_all), recipe.max_interaction)
    if deepest <= _core.MAX_PURIFIED_ORDER and n_terms(deepest) <= _TOO_MANY_TERMS:
        return recipe
    if not recipe.safeguards:
        pilot.purifier()  # raises the user's error if even the pilot is too deep
        return recipe
    order = next((k for k in range(_SAFE_ORDER, 3, -1) if n_terms(k) <= _AFFORDABLE_TERMS), 3)
    departure = (
        f"max_interaction was lowered to {order}, because trees of {orders.max()} and more "
        "predictors are too many to take apart into components."
    )
    return replace(recipe, max_interaction=order, departures=(*recipe.departures, departure))
