"""The call that tests both halves of the rows, and adjusts their p-values."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ... import checks
from ...arrays import Columns, Floats
from ...fitting.arguments import read_call
from ...messages import counted
from ...records.fit import objective_of
from ...rng import RRandom, stream_of
from ...running import running
from .half import Half, findings_of

_LEAST_UNITS = 20
# The p-values are approximate, so they are raised by this factor as a margin of safety.
_MARGIN = 1.25
_N_FAMILIES = {"fast": 20, "r": 50}
_NOT_FOR_GROWING = (
    "prune",
    "max_panels",
    "max_components",
    "keep",
    "keep_forest",
    "tune",
    "purify",
    "export_forest",
    "oob_path",
    "deterministic",
)


def confirm_interactions(
    x: Any = None,
    y: Any = None,
    level: float = 0.05,
    *,
    formula: str | None = None,
    data: Any = None,
    n_families: int | None = None,
    n_splits: int | None = None,
    seed: int | RRandom | None = None,
    nthreads: int | None = None,
    progress: bool | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Find candidate interactions on half of the rows, and test them on the other half.

    Call it as ``confirm_interactions(formula, data)`` or as ``confirm_interactions(x, y)``. A
    candidate is confirmed if it explains held-out outcomes beyond the main effects and the other
    candidates, all of which are refitted there. The halves then swap. Classes, counts and amounts
    are tested on the link scale. Rows that depend on each other need ``groups``.

    Parameters
    ----------
    x, y, formula, data
        As in `rpf`.
    level : float, default 0.05
        The accepted chance of confirming any false interaction.
    n_families : int, optional
        The families of each half's forest: by default 20, or 50 with R's growth.
    n_splits : int, optional
        By default chosen out of bag in each half, and at least 250.
    seed : int or RRandom, optional
        Decides the halves and the forests. By default a fresh one, kept in ``attrs["seed"]``.
    nthreads : int, optional
        By default the available cores. Neither it nor the joblib backend changes a result.
    progress : bool, optional
        As in `rpf`.
    **settings
        Other arguments of `rpf` that say how a forest grows, such as ``max_interaction``,
        ``loss``, ``weights``, ``offset`` and ``groups``. The fast engine runs unless a setting
        needs R's.

    Returns
    -------
    pandas.DataFrame
        A row for each candidate, the strongest evidence first; no rows if there is none.

        ``component``
            Its name, such as ``"x1:x2"``.
        ``gain``
            By how much it lowers the held-out mean squared error, log-loss or deviance.
        ``p_value``
            Adjusted for all candidates of both halves.
        ``confirmed``
            Whether ``p_value`` is at most `level`.

    Raises
    ------
    ValueError, TypeError
        If there are fewer than 20 rows or groups, or the data or an argument cannot be used.

    Examples
    --------
    >>> rng = RRandom(1)
    >>> x = rng.runif(1500, -1, 1).reshape(500, 3)
    >>> y = x[:, 0] + 2 * x[:, 1] * x[:, 2] + rng.rnorm(500)
    >>> found = confirm_interactions(x, y, seed=1)
    >>> list(found.component[found.confirmed])
    ['x2:x3']
    """
    level = checks.number("level", level, "a number above 0 and below 1", lambda p: 0 < p < 1)
    for name in _NOT_FOR_GROWING:
        if name in settings:
            raise TypeError(
                f"confirm_interactions() grows random forests and does not prune, tune or return "
                f"them, so {name} does not apply. Leave it out."
            )
    stream, first_seed = stream_of(seed)
    settings |= {"n_families": n_families, "n_splits": n_splits, "prune": False}
    training, recipe = read_call(x, y, formula, data, settings, usual="fast")
    if n_families is None:
        recipe = replace(recipe, n_families=_N_FAMILIES[recipe.engine])
    if training.n_units < _LEAST_UNITS:
        units = counted(training.n_units, "row" if training.groups is None else "group")
        raise ValueError(
            f"The data have {units}. Finding interactions on one half and testing them on the "
            f"other needs at least {_LEAST_UNITS}."
        )

    first = training.half(objective_of(recipe, training.design).strata(training.y), stream)
    seeds = stream.sample(checks.MAX_INT, 2, replace=True).tolist()
    halves = [Half(training, first, recipe, seeds[0]), Half(training, ~first, recipe, seeds[1])]
    gains: dict[Columns, list[float]] = {}
    p_values: dict[Columns, float] = {}
    with running(nthreads, progress) as run:
        for findings in run.fits("Testing on each half", findings_of, halves):
            adjusted = _holm(np.array([finding.p_value for finding in findings.values()]))
            for (columns, finding), p_value in zip(findings.items(), adjusted, strict=True):
                gains.setdefault(columns, []).append(finding.gain)
                # The halves' tests depend on each other, so each gets half of the level.
                p_values[columns] = min(p_values.get(columns, 1.0), _MARGIN * 2 * p_value)

    table = pd.DataFrame(
        {
            "component": pd.Series(map(training.design.component_name, gains), dtype=str),
            "gain": np.array(list(map(np.mean, gains.values())), float),
            "p_value": np.array(list(p_values.values()), float),
        }
    )
    table["confirmed"] = table["p_value"] <= level
    table = table.sort_values(["p_value", "gain"], ascending=[True, False], ignore_index=True)
    table.attrs["seed"] = first_seed
    return table


def _holm(p_values: Floats) -> Floats:
    """Adjust p-values by Holm's method, which holds under any dependence."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return adjusted
