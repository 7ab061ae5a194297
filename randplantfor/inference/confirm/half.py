"""Finds candidate interactions on one half of the rows, and tests them on the other."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import Columns, Floats, Mask
from ...design import Observations, Training
from ...fitting.parts import PartValues, shares_of
from ...records.forest import ForestRecord
from ...records.pruned import forest_of
from ...records.recipe import Recipe
from ...running import Run
from ..refits import refitted
from ..ridge import Ridge, serial_algebra
from ..terms import Term, knots_for, size_of
from .basis import basis_for
from .score import Evidence, NullModels

# The out-of-bag choice can stop before a forest meets an interaction that has no main effects.
# Too many splits do little harm here, as the test rescales each component.
_LEAST_SPLITS = 250
_MOST_CANDIDATES = 30
_MOST_MAIN_EFFECTS = 50
# The splines of `_missed` have at most so many coefficients, each with a prior of so many rows.
_MOST_COEFFICIENTS = 600
_PRIOR_ROWS = 10
# Without noise the residuals are errors of approximation, which are no evidence. So the noise
# counts as at least these shares of the forest's held-out error and of the outcome's variance.
_LEAST_SHARE_OF_ERROR = 0.1
_LEAST_SHARE_OF_VARIANCE = 1e-6


class Half(NamedTuple):
    """All rows, the mark of those that find the candidates, and how their forest is grown."""

    training: Training
    finding: Mask
    recipe: Recipe
    seed: int


class Finding(NamedTuple):
    """A candidate's mean gain on the held-out rows, and its p-value before any adjustment."""

    gain: float
    p_value: float


class _Contrast(NamedTuple):
    """A single outcome on some rows, with the `weights` of the reported scores that model it."""

    rows: Mask
    observed: Observations
    weights: Floats


def findings_of(half: Half, run: Run) -> dict[Columns, Finding]:
    """Grow a forest on the finding rows, and test its largest interactions on the others."""
    training, finding, recipe, seed = half
    forest, rows = refitted(training, finding, recipe, seed, run)
    if recipe.n_splits is None and (forest.params.n_splits or 0) < _LEAST_SPLITS:
        longer = replace(recipe, n_splits=_LEAST_SPLITS)
        forest, rows = refitted(training, finding, longer, seed, run)
    forest, x, held_out = forest_of(forest), rows.x[~finding], rows.take(~finding)
    source = PartValues(forest, run)
    ranked = shares_of(source, source.all()).ranked()
    n_candidates = min(_MOST_CANDIDATES, math.ceil(math.sqrt(len(x)) / 2))
    candidates = [part for part in ranked if len(part.columns) > 1][:n_candidates]
    if not candidates or np.ptp(held_out.y) == 0:
        return {}
    parts = [part for part in ranked if len(part.columns) == 1][:_MOST_MAIN_EFFECTS] + candidates
    components = dict(zip([part.columns for part in parts], source.at(x, parts), strict=True))
    # The other components are added up. Subtracting these from the scores would leave rounding
    # errors that can mimic an interaction.
    rest = source.at(x, [part for part in ranked if part.columns not in components])
    components[()] = sum(rest, np.zeros((len(x), forest.objective.width)))
    with serial_algebra():
        for columns, missed in _missed(forest, [part.columns for part in candidates], x):
            components[columns] = components[columns] + missed
        return _tested(forest, x, held_out, components)


def _missed(
    forest: ForestRecord, candidates: list[Columns], x: Floats
) -> Iterator[tuple[Columns, Floats]]:
    """Fit coarse splines of each candidate to the forest's residuals, and evaluate them at `x`.

    Trees are slow to learn a faint smooth interaction, or a slope for each of many levels.
    """
    objective, training = forest.objective, forest.require_training()
    observed = training.take(slice(None))
    scores = observed.shifted(forest.score_rows(training.rows))
    penalty = _PRIOR_ROWS * objective.mean_curvature(observed, scores)
    for columns in candidates:
        knots = knots_for(training, columns)
        if (size := size_of(knots)) * objective.width <= _MOST_COEFFICIENTS:
            term = Term.of(training, columns, knots)
            ridge = Ridge(
                objective, observed, scores, term.matrix(training.x), np.full(size, penalty)
            )
            yield columns, term.matrix(x) @ term.highest(ridge.fit().coefficients)


def _tested(
    forest: ForestRecord, x: Floats, held_out: Observations, components: dict[Columns, Floats]
) -> dict[Columns, Finding]:
    """Test each interaction among the `components`, which hold their values at the rows `x`."""
    objective = forest.objective.of_one_score
    is_factor = [predictor.kind == "factor" for predictor in forest.design.predictors]
    found: dict[Columns, list[tuple[Mask, Evidence]]] = {c: [] for c in components if len(c) > 1}
    for rows, observed, weights in _contrasts(forest, x, held_out):
        terms = {c: forest.objective.reported(v[rows]) @ weights for c, v in components.items()}
        base = observed.shifted(np.tile(objective.base_score(observed), (len(observed), 1)))
        scores = base + np.sum(list(terms.values()), axis=0)[:, None]
        scores += objective.balance(observed, scores)
        dispersion = max(
            objective.dispersion(observed, scores),
            _LEAST_SHARE_OF_VARIANCE * objective.dispersion(observed, base),
        )
        information = observed.mean(objective.derivatives(observed.y, base)[1][:, 0]) / dispersion
        basis = basis_for(x[rows], is_factor, terms, information, objective.most_variance)
        ridge = Ridge(objective, observed, base, basis.matrix, dispersion * basis.penalty)
        models = NullModels(basis, ridge, dispersion, scores)
        for columns, items in found.items():
            items.append((rows, models.test(columns, terms[columns], _LEAST_SHARE_OF_ERROR)))
    return {columns: _pooled(items, held_out) for columns, items in found.items()}


def _contrasts(forest: ForestRecord, x: Floats, held_out: Observations) -> Iterator[_Contrast]:
    """Yield the single outcomes on which a candidate is tested, but none that is constant.

    Among the rows of two classes, the log-odds are the difference of their scores. So a chain of
    pairs that joins all classes tests all scores. It joins those that the forest confuses most.
    """
    from scipy.sparse.csgraph import minimum_spanning_tree

    objective, y = forest.objective, held_out.y
    if not objective.n_centred:
        for target, weights in zip(objective.targets(y).T, np.eye(objective.width), strict=True):
            if np.ptp(target) > 0:
                yield _Contrast(np.ones(len(y), bool), replace(held_out, y=target), weights)
        return
    present = np.unique(y).astype(np.intp)
    probabilities = objective.response(forest.terms[1].total(x))[:, present]
    tree = minimum_spanning_tree(1 + len(y) - probabilities.T @ probabilities)
    each = np.eye(objective.n_classes)
    for first, second in present[np.transpose(tree.nonzero())]:
        rows = (y == first) | (y == second)
        observed = replace(held_out, y=(y == second).astype(float)).take(rows)
        yield _Contrast(rows, observed, each[second] - each[first])


def _pooled(items: list[tuple[Mask, Evidence]], held_out: Observations) -> Finding:
    """Add up the contrasts' scores, and judge the sum by the larger of its two variances."""
    from scipy.special import stdtr

    terms = np.zeros(len(held_out))
    for rows, evidence in items:
        terms[rows] += evidence.terms
    score, variance, freedom, saved = np.sum(
        [(e.score, e.variance, e.freedom, e.saved) for _, e in items], axis=0
    )
    variance = max(variance, np.square(held_out.by_unit(terms)).sum())
    # The null model can express this candidate, so only rounding errors are left to test.
    if variance < 1e-12:
        return Finding(0.0, 1.0)
    freedom = min(freedom, held_out.n_units - 1)
    return Finding(saved / len(held_out), float(stdtr(freedom, -score / math.sqrt(variance))))
