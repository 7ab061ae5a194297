"""Searches greediness and leaf size by the out-of-bag error of the pruned model."""

import copy
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from ..design import Training
from ..records.forest import ForestRecord
from ..records.recipe import Recipe
from ..records.tuning import TuneControl, Tuning
from ..rng import RRandom, family_seeds
from ..running import Run
from .criterion import lowest
from .engines import grow
from .prune import Pruner


class Point(NamedTuple):
    """A row of the ladder, from 1, and a leaf size."""

    row: int
    size: int

    def __str__(self) -> str:
        return f"{self.row}_{self.size}"


@dataclass(frozen=True)
class Trial:
    """A forest grown at one point, its score and its row in the table of the search.

    `departs` says whether a safeguard changed its growth or its pruning.
    """

    forest: ForestRecord
    score: float
    record: dict[str, Any]
    departs: bool


def tune(
    training: Training, recipe: Recipe, control: TuneControl, stream: RRandom, run: Run
) -> tuple[ForestRecord, Tuning]:
    """Return the best forest of the search, leaving `stream` as growing just that one would."""
    started = time.perf_counter()
    search = _Search(training, recipe, control, stream, run)
    sizes = control.min_leaf_rows
    best = search.step(1, [Point(row, sizes[0]) for row in control.search], lambda p: p.row)
    if len(sizes) > 1:
        best = search.step(2, [Point(best.row, size) for size in sizes], lambda p: -p.size)
    if control.neighbours:
        rows = {best.row - 1, best.row, best.row + 1} & set(control.ladder.index)
        rows |= {point.row for point in search.trials if point.size == best.size}
        best = search.step(3, [Point(row, best.size) for row in sorted(rows)], lambda p: p.row)
    # The trials drew from copies of the stream. Advance it by what one forest draws.
    family_seeds(stream, recipe.n_families)

    forest = replace(search.trials[best].forest, training=training)
    if any(trial.departs for point, trial in search.trials.items() if point != best):
        departure = "The tuning compared other errors, because safeguards changed some trials."
        forest = replace(forest, departures=(*forest.departures, departure))
    names = ("n_try_split_points", "share_candidates", "min_leaf_rows", "n_splits")
    return forest, Tuning(
        search=search.table(best),
        steps=search.steps,
        settings={name: getattr(forest.params, name) for name in names},
        control=control,
        seconds=time.perf_counter() - started,
    )


class _Search:
    """The trials so far, and what each step compared and chose."""

    def __init__(
        self, training: Training, recipe: Recipe, control: TuneControl, stream: RRandom, run: Run
    ) -> None:
        self._try = partial(_run_trial, training, recipe, control.ladder, stream)
        self._run = run
        self.trials: dict[Point, Trial] = {}
        self.steps: dict[str, dict[str, Any]] = {}

    def step(
        self, number: int, points: Sequence[Point], precedence: Callable[[Point], int]
    ) -> Point:
        """Try the points not yet tried, and return the best. The lowest `precedence` wins a tie."""
        new = [point for point in points if point not in self.trials]
        trials = self._run.fits(f"Tuning, step {number}", self._try, new)
        for point, trial in zip(new, trials, strict=True):
            self.trials[point] = replace(trial, record={"step": number, **trial.record})
        tied = lowest([self.trials[point].score for point in points])
        best = min((points[place] for place in tied), key=precedence)
        self.steps[f"step{number}"] = {"candidates": list(map(str, points)), "chosen": str(best)}
        return best

    def table(self, final: Point) -> pd.DataFrame:
        table = pd.DataFrame([trial.record for trial in self.trials.values()])
        for name in ("step1", "step2", "step3"):
            step = self.steps.get(name, {"candidates": []})
            marks = [
                point == step["chosen"] if point in step["candidates"] else None
                for point in map(str, self.trials)
            ]
            table[f"chosen_{name}"] = pd.Series(marks, dtype="boolean")
        table["final"] = [point == final for point in self.trials]
        return table


def _run_trial(
    training: Training,
    recipe: Recipe,
    ladder: pd.DataFrame,
    stream: RRandom,
    point: Point,
    run: Run,
) -> Trial:
    started, stream = time.perf_counter(), copy.deepcopy(stream)
    settings: dict[str, Any] = {name: ladder[name][point.row].item() for name in ladder.columns}
    settings["min_leaf_rows"] = point.size
    forest = grow(training, replace(recipe, **settings), stream, run)
    choice = Pruner(forest, stream, run).choose(forest.params)
    pruning = choice.pruning
    if pruning.oob is None or forest.splits_oob is None:
        raise ValueError("Tuning needs at least two rows.")
    measure, _ = forest.objective.column_names("oob")
    errors = pruning.oob[measure]
    error = float(errors[pruning.oob["one_se"]].iloc[0])
    record = {
        **settings,
        **vars(forest.splits_oob),
        f"{measure}_forest": float(errors.iloc[0]),
        "rule": pruning.rule,
        "tau": pruning.tau,
        "n_kept": len(pruning.beta),
        measure: error,
        "seconds": time.perf_counter() - started,
    }
    # Copying the history drops its cached leaves, which take many times its memory.
    light = replace(forest, grown=copy.copy(forest.grown), training=None)
    departs = choice.departures != () or forest.departures != recipe.departures
    return Trial(light, error, record, departs)
