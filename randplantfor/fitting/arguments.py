"""Turns the arguments of a call into coded rows and a recipe that suits them."""

import logging
from dataclasses import fields, replace
from typing import Any

from .. import checks
from ..design import Design, Training, prepare
from ..messages import suggestion, warn
from ..records.fit import objective_of
from ..records.recipe import MIN_OOB_FAMILIES, Recipe
from .engines import settled
from .former_names import DROPPED_ARGUMENTS, with_current_names
from .steering import steered

_log = logging.getLogger("randplantfor")

_OF_DATA = ("weights", "offset", "groups", "keep_level_order")
_OF_PRUNE_COMPONENTS = ("rule", "tau", "select", "select_by", "folds")
_NOT_ARGUMENTS = ("safeguards", "departures", "given_folds", *_OF_PRUNE_COMPONENTS)
_CHOSEN_BY_TUNING = ("n_splits", "n_try_split_points", "share_candidates", "min_leaf_rows")

# What other packages call our arguments.
_OURS_FOR_THEIRS = {
    "loss": "family objective distribution criterion",
    "weights": "sample_weight sample_weights weight case_weights var_weights freq_weights",
    "offset": "init_score base_margin offsets",
    "groups": "group cluster clusters",
    "monotone": "monotone_constraints monotonic_cst monotonic",
    "seed": "random_state random_seed",
    "nthreads": "n_jobs num_threads nthread",
    "progress": "verbose",
    "n_families": "n_estimators n_trees num_trees",
    "learning_rate": "eta shrinkage",
    "tweedie_power": "power var_power tweedie_variance_power",
    "max_interaction": "max_depth interactions",
}


def read_call(
    x: Any, y: Any, formula: str | None, data: Any, arguments: dict[str, Any], usual: str = "r"
) -> tuple[Training, Recipe]:
    """Check the data and the settings of a call, and choose its engine.

    `arguments` holds the keyword arguments of `rpf`, without `progress` and with `seed` as a number
    or None. The `usual` engine runs if nothing in the call or the data decides.
    """
    if (formula is not None and x is not None) or (data is not None and y is not None):
        raise TypeError("Pass either a formula and data, or x and y.")
    x, y = x if formula is None else formula, y if data is None else data
    if data is not None and not isinstance(x, str):
        raise TypeError('data goes with a formula, such as "y ~ .". Otherwise pass x and y.')
    settings = with_current_names(arguments)
    of_data = {name: settings.pop(name) for name in _OF_DATA if name in settings}
    recipe = _recipe_from(settings)
    training = prepare(x, y, **{k: v for k, v in of_data.items() if v is not None})
    design, n_predictors = training.design, len(training.design.names)
    objective = objective_of(recipe, design)
    objective.check(training)
    objective.warn_if_unsuited(design.outcome.name, training.y)
    recipe = replace(
        recipe,
        safeguards=recipe.engine != "r",
        loss=objective.loss,
        max_interaction=min(recipe.max_interaction or n_predictors, n_predictors),
        interaction_constraints=_constraints_for(design, recipe),
        keep_level_order=design.kept_order,
    )
    training, recipe = settled(steered(recipe, design), training, usual)
    _check_together(recipe, settings)
    return training, recipe


def _recipe_from(settings: dict[str, Any]) -> Recipe:
    known = [setting.name for setting in fields(Recipe) if setting.name not in _NOT_ARGUMENTS]
    for name in settings:
        if name not in known:
            raise TypeError(f"rpf() has no argument {name!r}. {_advice_on(name, known)}")
    recipe = Recipe().changed(**settings)
    if recipe.tweedie_power != Recipe.tweedie_power and recipe.loss != "tweedie":
        raise ValueError('tweedie_power goes with loss="tweedie".')
    if recipe.deterministic and settings.get("prune") is None:
        return replace(recipe, prune=False)
    return recipe


def _advice_on(name: str, known: list[str]) -> str:
    """Say what to pass in place of an unknown argument."""
    if name in _OF_PRUNE_COMPONENTS:
        return "Pass it to prune_components()."
    if name in DROPPED_ARGUMENTS:
        return "R has dropped it too. Leave it out."
    if name == "exposure":
        return "Use offset= with its logarithm, or offset(log(exposure)) in the formula."
    for ours, theirs in _OURS_FOR_THEIRS.items():
        if name in theirs.split():
            return f"Use {ours}=."
    return suggestion(name, [*known, *_OF_DATA])


def _constraints_for(design: Design, recipe: Recipe) -> tuple[tuple[str, ...], ...] | None:
    """Return each set of predictors in the order of the fit's columns."""
    if recipe.interaction_constraints is None:
        return None
    try:
        sets = [
            sorted(set(map(design.position, names))) for names in recipe.interaction_constraints
        ]
    except ValueError as error:
        raise ValueError(f"interaction_constraints takes names. {error}") from None
    if 0 < recipe.max_interaction < max(map(len, sets)):
        _log.info("A constraint allows more predictors than max_interaction, which still holds.")
    return tuple(tuple(design.names[k] for k in columns) for columns in sets)


def _check_together(recipe: Recipe, given: dict[str, Any]) -> None:
    """Refuse settings that are valid alone but contradict each other."""
    if recipe.deterministic and recipe.prune:
        raise ValueError(
            "prune=True chooses out of bag, which a deterministic forest cannot. Fit it with "
            "prune=False, and cross-validate with prune_components()."
        )
    if recipe.deterministic and recipe.oob_path:
        raise ValueError("A deterministic forest leaves no row out of bag, so it has no oob_path.")
    if isinstance(recipe.oob_path, tuple):
        if recipe.n_splits is None:
            raise ValueError("oob_path can list checkpoints only if n_splits is given.")
        checks.integer("oob_path", recipe.oob_path[-1], 1, recipe.n_splits)
    if recipe.tune is not None:
        if not recipe.prune or recipe.n_families < MIN_OOB_FAMILIES:
            raise ValueError(
                "tune compares pruned models out of bag, so it needs prune=True, "
                f"deterministic=False and n_families of at least {MIN_OOB_FAMILIES}."
            )
        for name in _CHOSEN_BY_TUNING:
            if given.get(name) is not None:
                raise ValueError(f"tune chooses {name}, so leave it out. See tune_control().")
    if recipe.deterministic and recipe.n_families > 1:
        warn("The families of a deterministic forest are all the same. Use n_families=1.")
