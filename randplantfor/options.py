"""The checked, frozen settings of growing, pruning and tuning, under R's names."""

import math
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from . import checks
from .running import thread_count

STRUCTURES = (
    "leaf",
    "leaf_binned",
    "tree_then_leaf",
    "tree_then_all_leaves",
    "target_tree_then_leaf",
)
LOSSES = ("logit", "exponential", "L1", "L2")

#: The names of R's versions up to 0.5.0, and today's.
FORMER_ARGUMENTS = {
    "ntrees": "n_families",
    "splits": "n_splits",
    "split_try": "n_try_split_points",
    "t_try": "share_candidates",
}
FORMER_STRUCTURES = {
    "leaves": "leaf",
    "hist": "leaf_binned",
    "cur_trees_1": "tree_then_leaf",
    "cur_trees_2": "tree_then_all_leaves",
    "res_trees": "target_tree_then_leaf",
}

RULES = ("D", "R")
THRESHOLDS = (0.0, 1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1)

#: With fewer families, too few rows are out of bag often enough to choose by.
MIN_OOB_FAMILIES = 10
MAX_FAMILIES = 100_000
MAX_SPLITS = 10_000_000


def _share(name: str, value: Any) -> float:
    return checks.number(name, value, "a number above 0 and at most 1", lambda x: 0 < x <= 1)


def _not_negative(name: str, value: Any) -> float:
    return checks.number(name, value, "a finite number of at least 0", lambda x: x >= 0)


def _threshold(name: str, value: Any) -> float:
    return checks.number(name, value, "a number of at least 0 and below 1", lambda x: 0 <= x < 1)


def _settle(record: object, **values: object) -> None:
    for name, value in values.items():
        object.__setattr__(record, name, value)


@dataclass(frozen=True, kw_only=True)
class Params:
    """The settings that a forest was grown with. See `rpf` for their meaning.

    `max_interaction` is capped at the number of predictors, and `n_splits` is the number that
    was chosen. `seed` repeats the fit; it is None if the fit continued an `RRandom`.
    """

    loss: str
    n_families: int
    max_interaction: int
    n_splits: int | None
    split_structure: str
    n_try_split_points: int
    share_candidates: float
    max_candidates: int
    split_decay_rate: float
    delete_leaves: bool
    min_leaf_rows: int = 1
    interaction_constraints: tuple[tuple[str, ...], ...] | None = None
    exact_step: bool = True
    deterministic: bool = False
    exact_draw: bool = False
    adaptive_tolerance: float = 1.0
    keep_level_order: tuple[str, ...] = ()
    purify: bool = False
    nthreads: int | None = None
    seed: int | None = None

    def __post_init__(self) -> None:
        checks.choice("loss", self.loss, LOSSES)
        checks.choice("split_structure", self.split_structure, STRUCTURES)
        counts = ("max_interaction", "n_try_split_points", "max_candidates", "min_leaf_rows")
        flags = ("delete_leaves", "exact_step", "deterministic", "exact_draw", "purify")
        _settle(
            self,
            **{name: checks.integer(name, getattr(self, name)) for name in counts},
            **{name: checks.flag(name, getattr(self, name)) for name in flags},
            n_families=checks.integer("n_families", self.n_families, 1, MAX_FAMILIES),
            share_candidates=_share("share_candidates", self.share_candidates),
            split_decay_rate=_not_negative("split_decay_rate", self.split_decay_rate),
            adaptive_tolerance=_not_negative("adaptive_tolerance", self.adaptive_tolerance),
            nthreads=None if self.nthreads is None else thread_count(self.nthreads),
        )
        if self.n_splits is not None:
            _settle(self, n_splits=checks.integer("n_splits", self.n_splits, 1, MAX_SPLITS))
        if self.split_structure == "tree_then_leaf" or "all" in self.split_structure:
            # These two draw with replacement, so the data set no limit of their own.
            checks.integer("n_try_split_points", self.n_try_split_points, 1, 10_000)


@dataclass(frozen=True, kw_only=True)
class PruneControl:
    """The settings of a pruning. See `prune_components` for their meaning."""

    max_panels: float = 10
    rule: tuple[str, ...] = RULES
    tau: tuple[float, ...] = THRESHOLDS
    select: str = "1se"
    keep_forest: bool = False

    def __post_init__(self) -> None:
        rules = checks.distinct("rule", self.rule, lambda name, x: checks.choice(name, x, RULES))
        _settle(
            self,
            rule=tuple(sorted(rules)),
            tau=tuple(sorted(checks.distinct("tau", self.tau, _threshold))),
            select=checks.choice("select", self.select, ("1se", "min")),
            keep_forest=checks.flag("keep_forest", self.keep_forest),
        )
        if self.max_panels != math.inf:
            name = "max_panels, unless it is math.inf,"
            _settle(self, max_panels=checks.integer(name, self.max_panels, 1, 10_000))

    @property
    def has_choice(self) -> bool:
        """Whether there is more than one candidate."""
        return len(self.rule) * len(self.tau) > 1


def greediness_ladder() -> pd.DataFrame:
    """Return the settings that tuning searches, from the greediest to the most random.

    Returns
    -------
    pandas.DataFrame
        The columns ``n_try_split_points`` and ``share_candidates``, with rows numbered from 1.
    """
    return pd.DataFrame(
        {
            "n_try_split_points": [40, 20, 10, 5, 3, 2, 1, 1, 1, 1],
            "share_candidates": [1, 0.8, 0.4, 0.2, 0.1, 0.05, 0.025, 0.0125, 0.00625, 0.003125],
        },
        index=pd.RangeIndex(1, 11),
    )


@dataclass(frozen=True, eq=False)
class TuneControl:
    """What tuning searches. Made by `tune_control`, which describes the fields."""

    ladder: pd.DataFrame = field(repr=False)
    search: tuple[int, ...]
    min_leaf_rows: tuple[int, ...]
    neighbours: bool


def tune_control(
    *,
    ladder: pd.DataFrame | None = None,
    search: Any = range(3, 9),
    min_leaf_rows: Any = (1, 5, 20, 100),
    neighbours: bool = True,
) -> TuneControl:
    """Describe a search over greediness and leaf size, for ``rpf(tune=...)``.

    Parameters
    ----------
    ladder : pandas.DataFrame, optional
        The columns of `greediness_ladder`, which is the default. Rows count from 1.
    search : list of int, default 3 to 8
        The rows of the ladder that the first step tries, at the first leaf size.
    min_leaf_rows : list of int, default (1, 5, 20, 100)
        The leaf sizes that the second step tries, at the best row.
    neighbours : bool, default True
        Whether a third step tries the rows next to the best one, at the best leaf size.

    Returns
    -------
    TuneControl
    """
    ladder = greediness_ladder() if ladder is None else ladder
    columns = {"n_try_split_points": checks.integer, "share_candidates": _share}
    if not isinstance(ladder, pd.DataFrame) or ladder.empty or columns.keys() - set(ladder):
        raise ValueError(
            "ladder must be a data frame with rows and the columns n_try_split_points and "
            "share_candidates, like greediness_ladder()."
        )
    steps = pd.DataFrame(
        {name: [check(name, x) for x in ladder[name]] for name, check in columns.items()},
        index=pd.RangeIndex(1, len(ladder) + 1),
    )
    rows = checks.distinct("search", search, lambda name, x: checks.integer(name, x, 1, len(steps)))
    sizes = checks.distinct("min_leaf_rows", min_leaf_rows, checks.integer)
    return TuneControl(steps, tuple(sorted(rows)), sizes, checks.flag("neighbours", neighbours))
