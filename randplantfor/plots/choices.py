"""How a fit made its choices: the number of splits, the pruning and the tuning."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from ..interpretation.words import number_text
from ..messages import counted
from ..records.fit import Fit
from ..records.pruned import PrunedRecord
from . import style

_RULES = {"D": "D: drop the others", "R": "R: also refit coefficients"}


def oob_path(model: Fit, ax: Axes | None = None) -> Figure:
    """Draw the out-of-bag error against the number of splits."""
    path, chosen = model.oob_path, model.splits_oob
    if path is None:
        raise ValueError(
            "The model has no out-of-bag path. Fit it with oob_path=True, or without n_splits."
        )
    [ax] = style.panels(ax, 1, 6.4, 4.0)
    error, lower, upper = _with_errors(model, path, "oob")
    splits = path["n_splits"].to_numpy()
    _draw_path(ax, splits, error, lower, upper)
    note = "The band is a standard error on either side."
    if chosen is not None:
        _ring(ax, chosen.n_splits, error[splits == chosen.n_splits][0])
        end = "reached its limit of" if chosen.capped else "stopped at"
        note = (
            f"Ringed: the choice, {counted(chosen.n_splits, 'split')}. "
            f"The search {end} {chosen.stopped_at:,}. {note}"
        )
    ax.set_xscale("log")
    style.measure(ax.xaxis, "splits in a family")
    is_long = splits[-1] > 300 * splits[0]
    ax.xaxis.set_major_locator(LogLocator(subs=(1,) if is_long else (1, 2, 5)))
    ax.xaxis.set_minor_locator(NullLocator())
    style.measure(ax.yaxis, f"out-of-bag {model.objective.metric}")
    return style.titled([ax], "Error by number of splits", note)


def pruning(model: Fit, ax: Axes | None = None) -> Figure:
    """Draw the error of each candidate of the first pruning, which chooses among all components."""
    if not isinstance(model, PrunedRecord):
        raise ValueError("A forest has not been pruned. Call prune_components() first.")
    if model.size_path is not None:
        raise ValueError('This model chose its size, and no threshold. Draw type="size".')
    first = model if model.display is None else model.display.first
    table, method = (first.cv, "cv") if first.oob is None else (first.oob, "oob")
    if table is None:
        raise ValueError("The pruning had one rule and one threshold, so it made no choice.")
    [ax] = style.panels(ax, 1, 6.8, 4.4)
    error, lower, upper = _with_errors(model, table, method)
    thresholds, places = np.unique(table["tau"], return_inverse=True)
    numbers, rules = table["rule"].factorize()
    across, handles = places + 0.12 * (numbers - (len(rules) - 1) / 2), []
    for number, tint in enumerate(style.colours(len(rules))):
        tried = numbers == number
        ax.vlines(across[tried], lower[tried], upper[tried], tint, lw=1, alpha=0.7)
        handles += ax.plot(across[tried], error[tried], "o-", color=tint, lw=1.5, ms=4)
    labels = [_RULES[rule] for rule in rules]
    if first.select == "1se":
        limit = upper[table["min"].to_numpy(bool)][0]
        handles.append(ax.axhline(limit, color=style.MUTED, lw=0.9, linestyle=(0, (4, 3))))
        labels.append("lowest error + one standard error")
    chosen = ((table["rule"] == first.rule) & (table["tau"] == first.tau)).to_numpy()
    _ring(ax, across[chosen][0], error[chosen][0])
    kept = zip(thresholds, table.groupby("tau")["n_kept"].max(), strict=True)
    ticks = [f"{number_text(100 * tau)}{'%' * bool(tau < np.inf)}\n{n:,.0f}" for tau, n in kept]
    every = math.ceil(len(ticks) / 10)
    ax.set_xticks(np.arange(len(thresholds))[::every], ticks[::every])
    style.name_axis(ax.xaxis, "smallest share that is kept, and components kept")
    source = "out-of-bag" if method == "oob" else "cross-validated"
    style.measure(ax.yaxis, f"{source} {model.objective.metric}")
    style.legend(ax, handles, labels, loc="best")
    note = f"Ringed: the choice, rule {first.rule} with {counted(len(first.beta), 'component')}."
    if model.display is not None and model.display.second:
        note += f" After coarsening, a second pruning kept {len(model.beta):,}."
    return style.titled([ax], "Error by pruning threshold", note)


def size(model: Fit, ax: Axes | None = None) -> Figure:
    """Draw the out-of-bag error against the number of components."""
    if (path := getattr(model, "size_path", None)) is None:
        raise ValueError(
            'Only a pruned model of engine="fast" has a size path. For R\'s pruning, draw '
            'type="pruning".'
        )
    [ax] = style.panels(ax, 1, 6.8, 4.4)
    sizes, error, spread = (path[name].to_numpy() for name in ("n_components", "error", "se"))
    _draw_path(ax, sizes, error, error - spread, error + spread)
    chosen = int(path["chosen"].to_numpy().argmax())
    _ring(ax, sizes[chosen], error[chosen])
    note = (
        f"Ringed: the choice, {counted(sizes[chosen], 'component')}. The band is a standard error "
        "of the difference from it."
    )
    lowest = error.min()
    # The first components gain so much that the choice among the later ones would look flat.
    top = lowest + 1.3 * max(error[max(1, chosen // 4) :].max(initial=0) - lowest, 0)
    if chosen >= 8 and lowest < top < error.max():
        ax.set_ylim(lowest - 0.08 * (top - lowest), top)
        note += f" A constant has {number_text(error[0])}."
    style.measure(ax.xaxis, "components")
    ax.xaxis.set_major_locator(MaxNLocator(8, steps=[1, 2, 5, 10], integer=True))
    style.measure(ax.yaxis, f"out-of-bag {model.objective.metric}")
    return style.titled([ax], "Error by size of the model", note)


def tuning(model: Fit, ax: Axes | None = None) -> Figure:
    """Draw each trial's error by greediness, with a line for each leaf size."""
    if not isinstance(model, PrunedRecord) or model.tune is None:
        raise ValueError("The model was not tuned. Fit it with tune=True.")
    [ax] = style.panels(ax, 1, 6.8, 4.4)
    search, names = model.tune.search, ["n_try_split_points", "share_candidates"]
    pairs = list(search[names].itertuples(index=False, name=None))
    rungs = sorted(set(pairs), reverse=True)
    places = np.array([rungs.index(pair) for pair in pairs])
    error = search[model.objective.column_names("oob")[0]].to_numpy()
    sizes, handles = sorted(search["min_leaf_rows"].unique()), []
    for size, tint in zip(sizes, style.colours(len(sizes)), strict=True):
        trials = np.flatnonzero(search["min_leaf_rows"] == size)
        trials = trials[places[trials].argsort()]
        handles += ax.plot(places[trials], error[trials], "o-", color=tint, lw=1.5, ms=5)
    final = search["final"].to_numpy(bool)
    _ring(ax, places[final][0], error[final][0])
    ax.set_xticks(range(len(rungs)), [f"{tries}\n{share:g}" for tries, share in rungs])
    ax.set_xlim(-0.4, len(rungs) - 0.6)
    style.name_axis(ax.xaxis, f"{names[0]} and {names[1]}, from greedy to random")
    style.measure(ax.yaxis, f"out-of-bag {model.objective.metric}, pruned")
    style.legend(ax, handles, [str(size) for size in sizes], "min_leaf_rows", **style.BESIDE)
    note = f"Ringed: the best of {counted(len(search), 'trial')}."
    return style.titled([ax], "Error by growth settings", note)


def _with_errors(model: Fit, table: pd.DataFrame, method: str) -> Any:
    """Return the errors, and those a standard error below and above."""
    error, spread = (table[name].to_numpy() for name in model.objective.column_names(method))
    # The standard error is that of the mean loss, of which an RMSE is the root.
    loss = error**model.objective.error_power
    return model.objective.error(loss + np.array([[0], [-1], [1]]) * np.nan_to_num(spread))


def _draw_path(ax: Axes, x: Any, error: Any, lower: Any, upper: Any) -> None:
    ax.fill_between(x, lower, upper, color=style.BLUE, alpha=0.18, linewidth=0)
    ax.plot(x, error, "o-", color=style.BLUE, lw=1.6, ms=3)


def _ring(ax: Axes, x: float, y: float) -> None:
    ax.scatter([x], [y], 150, facecolors="none", edgecolors=style.RED, linewidths=1.6, zorder=4)
