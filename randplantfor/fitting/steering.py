"""The settings by which a user steers a small model: `monotone`, `keep` and `max_components`."""

import math
from dataclasses import replace

from ..arrays import Columns
from ..design import Design
from ..messages import listing
from ..records.fit import objective_of
from ..records.recipe import Recipe
from .small.sets import with_subsets

# A kept set is grown with all its subsets, whose number doubles with each predictor.
_HIGHEST_KEPT = 6


def steered(recipe: Recipe, design: Design) -> Recipe:
    """Check these settings against the predictors, and spell the names as the model will."""
    try:
        signs = sorted((design.position(name), sign) for name, sign in recipe.monotone)
        kept = list(dict.fromkeys(map(design.component_columns, recipe.keep)))
    except ValueError as error:
        raise ValueError(f"monotone and keep take names. {error}") from None
    if signs and objective_of(recipe, design).width > 1:
        raise ValueError("monotone needs one score a row, so at most two classes.")
    for predictor in (design.predictors[k] for k, _ in signs):
        if predictor.kind == "factor" and not predictor.ordered:
            raise ValueError(
                f"monotone names {predictor.name!r}, whose levels have no order. Make it an "
                "ordered categorical, or a number."
            )
    keep = tuple(map(design.component_name, kept))
    _check_kept(recipe, design, kept, {k for k, _ in signs})
    if not recipe.prune and (keep or recipe.max_components is not None):
        raise ValueError("keep and max_components choose components, so they need prune=True.")
    return replace(recipe, monotone=tuple((design.names[k], s) for k, s in signs), keep=keep)


def _check_kept(recipe: Recipe, design: Design, kept: list[Columns], monotone: set[int]) -> None:
    allowed = recipe.interaction_constraints or [design.names]
    for columns in kept:
        name, names = design.component_name(columns), {design.names[k] for k in columns}
        if len(names) > recipe.max_interaction or not any(map(names.issubset, allowed)):
            raise ValueError(
                f"keep names {name!r}, which max_interaction or interaction_constraints rules out."
            )
        if len(names) > _HIGHEST_KEPT:
            raise ValueError(f"keep takes at most {_HIGHEST_KEPT} predictors, unlike {name!r}.")
        if len(names) > 3 and monotone.intersection(columns) and recipe.max_panels < math.inf:
            raise ValueError(
                f"keep names {name!r}, which would not stay monotone if it were coarsened. "
                "Set max_panels=math.inf."
            )
    # A kept set also needs those of its subsets that have a monotone predictor.
    needed = [each for each in with_subsets(kept) if each in kept or monotone.intersection(each)]
    if recipe.max_components is not None and len(needed) > recipe.max_components:
        raise ValueError(
            f"keep needs the components {listing(list(map(design.component_name, needed)))}, "
            f"more than max_components={recipe.max_components}."
        )


def check_pruning(recipe: Recipe) -> None:
    """Refuse these settings where R's pruning will run, which cannot honour them."""
    used = [
        name for name in recipe.needing("fast") if name in ("monotone", "keep", "max_components")
    ]
    if used and not recipe.regrows:
        raise ValueError(
            f'R\'s pruning cannot honour {used[0]}. That needs a forest of engine="fast", and the '
            "defaults of rule, tau, select and select_by."
        )
