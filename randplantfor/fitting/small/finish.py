"""Drops the idle components of the last forest, and makes the model of the others."""

import math
import time
from dataclasses import replace
from typing import Any

import numpy as np

from ...records.forest import ForestRecord
from ...records.pruned import PrunedRecord, intercept_of
from ..assembly import displayed, pruned_record, pruning_of
from ..coarsen import coarsen
from ..criterion import estimate_of, on_all_rows
from ..parts import Part, PartValues, Shares, shares_of
from .choice import Choice, Field
from .sampling import Sample, even_sample, parts_on
from .sets import kept_sets, ties
from .size_path import out_of_bag, size_path

# The values of all components on the rows that judge them. Each takes 24 bytes.
_MOST_VALUES = 6e6

# The share by which dropping idle components may raise the loss.
_MOST_LOST = 0.1

# In R's words: the kept components have coefficients, and no threshold or folds chose them.
_HOW = {"rule": "R", "tau": 0.0, "select_by": "oob"}
_ABSENT = dict.fromkeys(["oob", "cv", "fold_id", "seed"])


def finished(forest: ForestRecord, before: Choice, budget: int, room: float) -> PrunedRecord:
    """Make the model of a forest that was grown on the sets chosen `before`.

    `room` is the most that further sets would take off the loss.
    """
    run, max_panels = before.field.source.run, forest.params.max_panels
    sample = even_sample(forest, _MOST_VALUES / (len(before.sets) + 1))
    source = parts_on(forest, sample, run)
    shares, started = _shares(source, list(map(Part, before.sets))), time.perf_counter()
    variances = dict(zip(shares.parts, shares.variances.tolist(), strict=True))
    forms = coarsen(source, variances, int(max_panels)) if max_panels < math.inf else {}
    shares = _shares(source, [forms[part][0] if part in forms else part for part in shares.parts])
    seconds = time.perf_counter() - started

    field = Field.of(source, shares.parts, regrows=False)
    choice = field.choose(before.prices.terms.for_a_second_look(), budget)
    choice = _checked(choice)
    beta = choice.coefficients(choice.step)
    betas = {shares.parts[j]: float(beta[j]) for j in np.flatnonzero(beta)}
    pruning = pruning_of(source, shares, source.intercept, betas, **_HOW, **_ABSENT)
    findings = _findings(choice, before, room, sample, len(forest.require_training()))
    if max_panels < math.inf:
        panels = {part: maps for part, (_, maps) in forms.items()}
        pruning, findings["display"] = displayed(source, pruning, pruning, panels, seconds)
    on_all = source if source.forest is forest else PartValues(forest, run)
    model = pruned_record(on_all, pruning, list(betas), level=None, **findings)

    training = on_all.training
    scores = training.shifted(model.score_rows(training.rows, run.nthreads))
    alpha = model.intercept + forest.objective.balance(training, scores)
    return replace(model, intercept=intercept_of(alpha))


def _checked(choice: Choice) -> Choice:
    """Take further parts for as long as the real loss is clearly lower with all of them.

    The search knows the loss only near the forest's scores. There a row whose class is all but
    certain costs nothing, though it costs much once a large part is dropped.
    """
    field, last = choice.field, len(choice.taken) - 1
    if field.source.objective.is_quadratic or choice.step == last or not len(field.oob.rows):
        return choice

    def loss_at(step: int) -> float:
        return float(field.oob.observed.mean(out_of_bag(choice, step)[1]))

    most = (1 + _MOST_LOST) * loss_at(last)
    steps = (step for step in range(choice.step, last) if loss_at(step) <= most)
    return replace(choice, step=next(steps, last))


def _shares(source: PartValues, parts: list[Part]) -> Shares:
    """Measure the parts that vary on the rows, those tied to them, and those of `keep`."""
    found, sets = shares_of(source, parts, True), [part.columns for part in parts]
    shares, wanted = dict(zip(found.parts, found.shares, strict=True)), kept_sets(source.forest)
    counts = np.array([part in shares or part.columns in wanted for part in parts], bool)
    parts = [parts[j] for j in np.flatnonzero(ties(source.forest, sets)[counts].any(axis=0))]
    variances = np.array([source.variances[part] for part in parts], float)
    return Shares(parts, variances, np.array([shares.get(part, 0.0) for part in parts], float))


def _findings(
    choice: Choice, before: Choice, room: float, sample: Sample, n_rows: int
) -> dict[str, Any]:
    """Return the record's fields on the model's error."""
    oob = choice.field.oob
    if not len(oob.rows):
        return {}
    scores, errors = out_of_bag(choice, choice.step)
    return {
        "estimate": estimate_of(oob.objective, oob.observed, errors),
        "oob_scores": on_all_rows(scores, sample.rows[oob.rows], n_rows),
        "size_path": size_path(choice, before, oob.observed.mean(errors), room),
    }
