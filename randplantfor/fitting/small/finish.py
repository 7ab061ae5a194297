"""Drops the idle components of the last forest, and makes the model of the others."""

import math
import time
from dataclasses import replace

import numpy as np

from ...records.forest import ForestRecord
from ...records.pruned import PrunedRecord, intercept_of
from ..assembly import displayed, pruned_record, pruning_of
from ..coarsen import coarsen
from ..criterion import estimate_of, on_all_rows
from ..parts import Part, Parts, Shares, shares_of
from .choice import Choice, Field
from .prices import Terms
from .sampling import even_sample, parts_on
from .sets import kept_sets
from .size_path import out_of_bag, size_path

# The values of all components on the rows that judge them. Each takes 24 bytes.
_MOST_VALUES = 6e6


def finished(forest: ForestRecord, before: Choice, terms: Terms, budget: int) -> PrunedRecord:
    """Make the model of a forest that was grown on the sets chosen `before`."""
    recipe, run, training = forest.params, before.field.source.run, forest.require_training()
    sample = even_sample(forest, _MOST_VALUES / (len(before.sets) + 1))
    source = parts_on(forest, sample, run)
    shares, started = _shares(source, list(map(Part, before.sets))), time.perf_counter()
    forms = {}
    if recipe.max_panels < math.inf:
        variances = {part: source.variances[part] for part in shares.parts}
        forms = coarsen(source, variances, int(recipe.max_panels))
        shares = _shares(source, [forms[p][0] if p in forms else p for p in shares.parts])
    seconds = time.perf_counter() - started

    choice = Field.of(source, shares.parts, regrows=False).choose(terms, budget)
    beta = choice.coefficients(choice.step)
    betas = {
        part: factor for part, factor in zip(shares.parts, beta.tolist(), strict=True) if factor
    }
    how = {"rule": "R", "tau": 0.0, "select_by": "oob"} | dict.fromkeys(
        ["oob", "cv", "fold_id", "seed"]
    )
    pruning = pruning_of(source, shares, source.intercept, betas, **how)
    findings: dict[str, object] = {"level": None}
    if recipe.max_panels < math.inf:
        panels = {part: maps for part, (_, maps) in forms.items()}
        pruning, findings["display"] = displayed(source, pruning, pruning, panels, seconds)
    assert source.oob is not None
    if len(source.oob.rows):
        scores, errors = out_of_bag(choice, choice.step)
        findings["estimate"] = estimate_of(forest.objective, source.oob.observed, errors)
        findings["oob_scores"] = on_all_rows(scores, sample.rows[source.oob.rows], len(training))
        findings["size_path"] = size_path(choice, before, source.oob.observed.mean(errors))
    if source.forest is not forest:
        source = Parts(forest, run)
    model = pruned_record(source, pruning, list(betas), **findings)
    scores = training.shifted(model.score_rows(training.rows, run.nthreads))
    alpha = model.intercept + forest.objective.balance(training, scores)
    return replace(model, intercept=intercept_of(alpha))


def _shares(source: Parts, parts: list[Part]) -> Shares:
    """Measure the parts that vary, and those of `keep` even if they do not."""
    found, wanted = shares_of(source, parts, True), kept_sets(source.forest)
    shares = dict(zip(found.parts, found.shares, strict=True))
    parts = [part for part in parts if part in shares or part.columns in wanted]
    variances = np.array([source.variances[part] for part in parts], float)
    return Shares(parts, variances, np.array([shares.get(part, 0.0) for part in parts], float))
