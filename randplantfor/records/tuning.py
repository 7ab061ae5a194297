"""What tuning searches, and what it found."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from .. import checks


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
    columns = {"n_try_split_points": checks.integer, "share_candidates": checks.share}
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


@dataclass(frozen=True, eq=False, kw_only=True)
class Tuning:
    """The search that chose the growth settings.

    Attributes
    ----------
    search : pandas.DataFrame
        A row for each trial, in the order in which they were grown.
    steps : dict
        For "step1" to "step3", if run: the ``candidates`` and the ``chosen`` one, each named
        ``<ladder row>_<leaf size>``.
    settings : dict
        The chosen ``n_try_split_points``, ``share_candidates``, ``min_leaf_rows`` and ``n_splits``.
    control : TuneControl
    seconds : float
    """

    search: pd.DataFrame
    steps: dict[str, dict[str, Any]]
    settings: dict[str, Any]
    control: TuneControl
    seconds: float
