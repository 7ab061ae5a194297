"""The checks of `rpf`'s arguments that involve several of them, or the data."""

import inspect
import logging
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from .. import checks
from ..design import Design
from ..messages import suggestion, warn
from ..options import (
    FORMER_ARGUMENTS,
    FORMER_STRUCTURES,
    MIN_OOB_FAMILIES,
    Params,
    TuneControl,
    tune_control,
)
from .path import oob_path_checkpoints

_log = logging.getLogger("randplantfor")


def with_current_names(
    function: Callable[..., Any], given: dict[str, Any], others: dict[str, Any]
) -> dict[str, Any]:
    """Return the `given` arguments, None where absent, with those under former names moved in."""
    current = dict(given)
    for name, value in others.items():
        if name not in FORMER_ARGUMENTS:
            known = list(inspect.signature(function).parameters)[:-1]
            raise TypeError(f"rpf() has no argument {name!r}. {suggestion(name, known)}")
        new = FORMER_ARGUMENTS[name]
        if current[new] is not None:
            raise TypeError(f"{name} is the former name of {new}. Pass only {new}.")
        warn(f"The argument {name} is now called {new}.", FutureWarning)
        current[new] = value
    return current


def current_structure(name: Any) -> Any:
    """Translate the former name of a split structure."""
    if not isinstance(name, str) or name not in FORMER_STRUCTURES:
        return name
    warn(f'split_structure="{name}" is now called "{FORMER_STRUCTURES[name]}".', FutureWarning)
    return FORMER_STRUCTURES[name]


def loss_for(design: Design, loss: Any) -> Any:
    """Return the loss, or the default for this outcome."""
    if design.outcome.classes is not None:
        return "logit" if loss is None else loss
    if loss not in (None, "L2"):
        raise ValueError(
            f'The outcome {design.outcome.name!r} is numeric, so loss must be "L2", not {loss!r}. '
            "For classification, make the outcome categorical."
        )
    return "L2"


def constraints_for(
    design: Design, constraints: Any, max_interaction: int
) -> tuple[tuple[str, ...], ...] | None:
    """Return each set of predictors by name, in the order of the fit's columns."""
    if constraints is None:
        return None

    def members(value: Any) -> list[Any]:
        several = isinstance(value, Iterable) and not isinstance(value, str)
        if not (items := list(value) if several else []):
            raise ValueError(
                "interaction_constraints must be a list of lists of predictor names, none of "
                f'them empty, such as [["x1", "x2"], ["x3"]], not {constraints!r}.'
            )
        return items

    groups = [members(group) for group in members(constraints)]
    try:
        places = [sorted(set(map(design.position, group))) for group in groups]
    except ValueError as error:
        raise ValueError(f"interaction_constraints takes names. {error}") from None
    if any(len(own) > max_interaction for own in places):
        _log.info("A constraint allows more predictors than max_interaction, which still holds.")
    return tuple(tuple(design.names[k] for k in own) for own in places)


def checkpoints_for(params: Params, oob_path: Any) -> list[int]:
    """Return the numbers of splits at which a forest of a given size takes its error."""
    is_flag = isinstance(oob_path, bool | np.bool_)
    if is_flag and not oob_path:
        return []
    if params.deterministic:
        raise ValueError("A deterministic forest leaves no row out of bag, so it has no oob_path.")
    if params.n_splits is None:
        if not is_flag:
            raise ValueError("oob_path can list checkpoints only if n_splits is given.")
        return []
    if is_flag:
        return oob_path_checkpoints(params.n_splits)
    most = params.n_splits
    counts = checks.distinct("oob_path", oob_path, lambda name, x: checks.integer(name, x, 1, most))
    if list(counts) != sorted(counts):
        raise ValueError(f"The checkpoints in oob_path must increase, unlike {oob_path!r}.")
    return list(counts)


def tuning_for(params: Params, tune: Any, prune: bool, given: dict[str, Any]) -> TuneControl | None:
    """Return what to search, if anything. `given` holds the settings that tuning would choose."""
    if isinstance(tune, bool | np.bool_):
        if not tune:
            return None
        tune = tune_control()
    elif isinstance(tune, str) and tune == "quick":
        tune = tune_control(search=(5, 7), min_leaf_rows=1, neighbours=False)
    if not isinstance(tune, TuneControl):
        raise ValueError(f'tune must be True, False, "quick" or a tune_control(), not {tune!r}.')
    if params.deterministic or not prune or params.n_families < MIN_OOB_FAMILIES:
        raise ValueError(
            "tune compares pruned models out of bag, so it needs prune=True, "
            f"deterministic=False and n_families of at least {MIN_OOB_FAMILIES}."
        )
    for name, value in given.items():
        if value is not None:
            raise ValueError(f"tune chooses {name}, so leave it out. See tune_control().")
    return tune
