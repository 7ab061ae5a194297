"""Chooses the engine of a fit, and grows a forest with it."""

from dataclasses import replace
from typing import Protocol

from ..design import Training
from ..records.fit import objective_of
from ..records.forest import ForestRecord
from ..records.recipe import Recipe
from ..rng import RRandom
from ..running import Run
from . import exact, fast
from .safeguards.growth import sound_growth


class _Engine(Protocol):
    def with_defaults(self, recipe: Recipe, training: Training) -> Recipe: ...

    def grow(
        self, training: Training, recipe: Recipe, stream: RRandom, run: Run
    ) -> ForestRecord: ...


_ENGINES: dict[str, _Engine] = {"r": exact, "fast": fast}


def settled(recipe: Recipe, training: Training, usual: str) -> tuple[Training, Recipe]:
    """Choose the engine that will run, and return the rows and the recipe as it takes them.

    The `usual` engine runs if nothing in the call or the data decides.
    """
    needs_r, needs_ours = recipe.needing("r"), recipe.needing("fast")
    needs_ours += [
        k for k in ("weights", "offset", "groups") if getattr(training.design, k) is not None
    ]
    loss = f'loss="{recipe.loss}"'
    objective = objective_of(recipe, training.design)
    if "r" not in objective.engines:
        needs_ours.append(loss)
    if "fast" not in objective.engines:
        needs_r.append(loss)
    if needs_r and recipe.engine == "fast":
        raise ValueError(f'Only R\'s growth has {needs_r[0]}. Leave it out, or use engine="r".')
    if needs_r and needs_ours and recipe.engine == "auto":
        raise ValueError(
            f'Only engine="fast" has {needs_ours[0]}, and only R\'s growth has {needs_r[0]}. '
            "Leave one of them out."
        )
    if needs_ours and recipe.engine == "r":
        raise ValueError(f'R has no {needs_ours[0]}. Leave it out, or use engine="fast".')
    engine = recipe.engine
    if engine == "auto":
        engine = "r" if needs_r else "fast" if needs_ours else usual
    if recipe.safeguards:
        training, engine, departures = sound_growth(training, engine, needs_r)
        recipe = replace(recipe, departures=departures)
    return training, _ENGINES[engine].with_defaults(replace(recipe, engine=engine), training)


def grow(training: Training, recipe: Recipe, stream: RRandom, run: Run) -> ForestRecord:
    """Grow a forest by a recipe that `settled` returned."""
    forest = _ENGINES[recipe.engine].grow(training, recipe, stream, run)
    return replace(forest, departures=recipe.departures + forest.departures)
