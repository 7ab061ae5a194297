"""Every setting of a fit, under R's names where R has it."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from .. import checks
from ..objectives import LOSSES
from .tuning import TuneControl, tune_control

STRUCTURES = (
    "leaf",
    "leaf_binned",
    "tree_then_leaf",
    "tree_then_all_leaves",
    "target_tree_then_leaf",
)
RULES = ("D", "R")
THRESHOLDS = (0.0, 1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1)

#: With fewer families, too few rows are out of bag often enough to choose by.
MIN_OOB_FAMILIES = 10

_Check = Callable[[str, Any], Any]


def _setting(default: Any, check: _Check, only: str | None = None) -> Any:
    """Declare a setting. `only` names the engine that has it, if the other lacks it."""
    return field(default=default, metadata={"check": check, "only": only})


def _one_of(*options: str) -> _Check:
    return partial(checks.choice, options=options)


def _whole(low: int, high: int = checks.MAX_INT) -> _Check:
    return partial(checks.integer, low=low, high=high)


def _number(wanted: str, holds: Callable[[float], bool]) -> _Check:
    return partial(checks.number, wanted=wanted, holds=holds)


def _ascending(check: _Check) -> _Check:
    return lambda name, values: tuple(sorted(checks.distinct(name, values, check)))


def _panels(name: str, value: Any) -> float:
    if value == math.inf:
        return math.inf
    return checks.integer(f"{name}, unless it is math.inf,", value, 1, 10_000)


def _threshold(name: str, value: Any) -> float:
    """Check a share, or the infinite one that keeps no component."""
    if value == math.inf:
        return math.inf
    return checks.number(name, value, "a number of at least 0 and below 1", lambda x: 0 <= x < 1)


def _checkpoints(name: str, value: Any) -> bool | tuple[int, ...]:
    if isinstance(value, bool | np.bool_):
        return bool(value)
    counts = checks.distinct(name, value, checks.integer)
    if list(counts) != sorted(counts):
        raise ValueError(f"The checkpoints in {name} must increase, unlike {value!r}.")
    return counts


def _search(name: str, value: Any) -> TuneControl | None:
    if isinstance(value, bool | np.bool_):
        return tune_control() if value else None
    if isinstance(value, str) and value == "quick":
        return tune_control(search=(5, 7), min_leaf_rows=1, neighbours=False)
    if not isinstance(value, TuneControl):
        raise ValueError(f'{name} must be True, False, "quick" or a tune_control(), not {value!r}.')
    return value


def _sets_of_names(name: str, value: Any) -> tuple[tuple[str, ...], ...]:
    def members(items: Any) -> tuple[Any, ...]:
        several = isinstance(items, Iterable) and not isinstance(items, str)
        if not (found := tuple(items) if several else ()):
            raise ValueError(
                f"{name} must be a list of lists of predictor names, none of them empty, such as "
                f'[["x1", "x2"], ["x3"]], not {value!r}.'
            )
        return found

    return tuple(map(members, members(value)))


def _names(name: str, value: Any) -> tuple[str, ...]:
    several = isinstance(value, Iterable) and not isinstance(value, str)
    return tuple(map(str, value if several else [value]))


def _directions(name: str, value: Any) -> tuple[tuple[str, int], ...]:
    are_pairs = isinstance(value, tuple) and all(np.shape(item) == (2,) for item in value)
    signs = dict(value) if are_pairs or isinstance(value, Mapping | pd.Series) else None
    if signs is None or not all(np.ndim(s) == 0 and s in (-1, 0, 1) for s in signs.values()):
        raise ValueError(
            f"{name} must give predictors' names 1 for rising or -1 for falling, such as "
            f'{{"income": 1, "debt": -1}}, not {value!r}.'
        )
    return tuple((str(predictor), int(sign)) for predictor, sign in signs.items() if sign)


_NOT_NEGATIVE = _number("a finite number of at least 0", lambda x: x >= 0)


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The settings of growing, pruning and tuning. See `rpf` and `prune_components`.

    In a model's ``params`` nothing is left open: `engine` is the one that ran, `n_splits` the
    number that was chosen, and `max_interaction` at most the number of predictors. `safeguards` is
    false if ``engine="r"`` was asked for, and `departures` say why they changed a setting. `seed`
    repeats the fit; it is None if the fit continued an `RRandom`.
    """

    engine: str = _setting("auto", _one_of("auto", "r", "fast"))
    safeguards: bool = _setting(True, checks.flag)
    departures: tuple[str, ...] = _setting((), lambda _, sentences: tuple(sentences))
    loss: str = _setting("", _one_of(*LOSSES))
    tweedie_power: float = _setting(1.5, _number("between 1 and 2", lambda p: 1 < p < 2), "fast")
    max_interaction: int = _setting(3, _whole(0))
    n_families: int = _setting(0, _whole(1, 100_000))
    n_splits: int | None = _setting(None, _whole(1, 10_000_000))
    learning_rate: float | None = _setting(None, checks.share, "fast")
    split_structure: str = _setting("leaf", _one_of(*STRUCTURES), "r")
    n_try_split_points: int | None = _setting(None, checks.integer, "r")
    share_candidates: float | None = _setting(None, checks.share, "r")
    max_candidates: int = _setting(50, checks.integer, "r")
    split_decay_rate: float = _setting(0.1, _NOT_NEGATIVE, "r")
    delete_leaves: bool = _setting(True, checks.flag, "r")
    min_leaf_rows: int = _setting(1, checks.integer)
    interaction_constraints: tuple[tuple[str, ...], ...] | None = _setting(None, _sets_of_names)
    monotone: tuple[tuple[str, int], ...] = _setting((), _directions, "fast")
    exact_step: bool = _setting(True, checks.flag, "r")
    level: bool = _setting(True, checks.flag)
    deterministic: bool = _setting(False, checks.flag, "r")
    exact_draw: bool = _setting(False, checks.flag, "r")
    adaptive_tolerance: float = _setting(1.0, _NOT_NEGATIVE)
    keep_level_order: tuple[str, ...] = _setting((), lambda _, names: tuple(names))
    oob_path: bool | tuple[int, ...] = _setting(False, _checkpoints)
    tune: TuneControl | None = _setting(None, _search, "r")  # noqa: RUF009
    prune: bool = _setting(True, checks.flag)
    max_components: int | None = _setting(None, _whole(0, 1000), "fast")
    keep: tuple[str, ...] = _setting((), _names, "fast")
    max_panels: float = _setting(10, _panels)
    rule: tuple[str, ...] = _setting(RULES, _ascending(_one_of(*RULES)))
    tau: tuple[float, ...] = _setting(THRESHOLDS, _ascending(_threshold))
    select: str = _setting("1se", _one_of("1se", "min"))
    select_by: str | None = _setting(None, _one_of("oob", "cv"))
    folds: int = _setting(5, _whole(2))
    given_folds: bool = _setting(False, checks.flag)
    keep_forest: bool = _setting(False, checks.flag)
    purify: bool = _setting(False, checks.flag)
    export_forest: bool = _setting(False, checks.flag)
    nthreads: int | None = _setting(None, _whole(1, 4096))
    seed: int | None = _setting(None, _whole(-checks.MAX_INT, 2**32 - 1))

    def changed(self, **given: Any) -> "Recipe":
        """Return the recipe with these settings, which are checked. None stands for the default."""
        settings = vars(self).copy()
        for name, value in given.items():
            setting = self.__dataclass_fields__[name]
            is_default = value is None
            settings[name] = (
                setting.default if is_default else setting.metadata["check"](name, value)
            )
        return Recipe(**settings)

    def needing(self, engine: str) -> list[str]:
        """Return the names of the settings that are in use and that only this engine has."""
        return [
            setting.name
            for setting in fields(self)
            if setting.metadata["only"] == engine and getattr(self, setting.name) != setting.default
        ]

    @property
    def regrows(self) -> bool:
        """Whether pruning is by growing a small model, which R's settings of a pruning rule out."""
        of_r = (self.rule, self.tau, self.select, self.select_by)
        return self.engine == "fast" and self.prune and of_r == (RULES, THRESHOLDS, "1se", None)

    @property
    def has_choice(self) -> bool:
        """Whether R's pruning has more than one candidate."""
        return len(self.rule) * len(self.tau) > 1
