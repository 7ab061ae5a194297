"""Finds candidate interactions on one half of the rows, and tests them on the other."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import Columns, Floats, Mask
from ...design import Training
from ...fitting.engines import grow
from ...fitting.parts import Parts, shares_of
from ...records.forest import ForestRecord
from ...records.recipe import Recipe
from ...rng import RRandom
from ...running import Run, serial_blas
from .basis import basis_for
from .score import Evidence, NullModels

# The out-of-bag choice can stop before a forest meets an interaction that has no main effects.
# Too many splits do little harm here, as the test rescales each component.
_LEAST_SPLITS = 150
_MOST_CANDIDATES = 30
_MOST_MAIN_EFFECTS = 50
# Without noise the residuals are errors of approximation, which are no evidence. So the noise
# counts as at least these shares of the forest's held-out error and of the outcome's variance.
_LEAST_SHARE_OF_ERROR = 0.1
_LEAST_SHARE_OF_VARIANCE = 1e-6
# The prior variance of a term of the log-odds is at most this, so separable classes have a fit.
_MOST_LOG_ODDS_VARIANCE = 25.0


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
    """One number to explain on some rows, and the weights of the reported scores that model it."""

    rows: Mask
    y: Floats
    weights: Floats


def findings_of(half: Half, run: Run) -> dict[Columns, Finding]:
    """Grow a forest on the finding rows, and test its largest interactions on the others."""
    training, x = half.training.subset(half.finding)
    x, y = x[~half.finding], half.training.y[~half.finding]
    forest = grow(training, half.recipe, RRandom(half.seed), run)
    if half.recipe.n_splits is None and (forest.params.n_splits or 0) < _LEAST_SPLITS:
        forest = grow(
            training, replace(half.recipe, n_splits=_LEAST_SPLITS), RRandom(half.seed), run
        )
    source = Parts(forest, run)
    ranked = shares_of(source, source.all()).ranked()
    n_candidates = min(_MOST_CANDIDATES, math.ceil(math.sqrt(len(y)) / 2))
    candidates = [part for part in ranked if len(part.columns) > 1][:n_candidates]
    if not candidates or np.ptp(y) == 0:
        return {}
    parts = [part for part in ranked if len(part.columns) == 1][:_MOST_MAIN_EFFECTS] + candidates
    components = {p.columns: own for p, own in zip(parts, source.at(x, parts), strict=True)}
    # Taken as a difference, an empty rest would be rounding errors that mimic any interaction.
    rest = source.at(x, [part for part in ranked if part.columns not in components])
    components[()] = sum(rest, np.zeros((len(y), forest.objective.width)))
    # Only a BLAS that is loaded can be held to one thread.
    import scipy.linalg  # noqa: F401

    with serial_blas:
        return _tested(forest, x, y, components)


def _tested(
    forest: ForestRecord, x: Floats, y: Floats, components: dict[Columns, Floats]
) -> dict[Columns, Finding]:
    scores = forest.objective
    logistic = scores.link == "logit"
    is_factor = [predictor.kind == "factor" for predictor in forest.design.predictors]
    # The unit keeps the squares of huge and tiny outcomes in range.
    unit = 1.0 if scores.n_classes else float(np.ptp(y))
    found: dict[Columns, list[tuple[Mask, Evidence]]] = {c: [] for c in components if len(c) > 1}
    for rows, target, weights in _contrasts(forest, x, y):
        own = {
            c: scores.reported(values[rows]) @ weights / unit for c, values in components.items()
        }
        if logistic:
            noise, information, most = 1.0, float(target.var()), _MOST_LOG_ODDS_VARIANCE
        else:
            target = (target - target.mean()) / unit
            error = np.var(target - np.sum(list(own.values()), axis=0))
            noise = math.sqrt(max(error, _LEAST_SHARE_OF_VARIANCE * target.var()))
            own = {columns: values / noise for columns, values in own.items()}
            target, information, most = target / noise, 1.0, math.inf
        models = NullModels(basis_for(x[rows], is_factor, own, information, most), target, logistic)
        for columns, items in found.items():
            evidence = models.test(columns, own[columns], _LEAST_SHARE_OF_ERROR)
            items.append((rows, evidence._replace(saved=evidence.saved * (noise * unit) ** 2)))
    return {columns: _pooled(items, len(y)) for columns, items in found.items()}


def _contrasts(forest: ForestRecord, x: Floats, y: Floats) -> Iterator[_Contrast]:
    """Take the outcome apart into single numbers that vary.

    Among the rows of two classes, the log-odds are the difference of their scores. So a chain of
    pairs that joins all classes tests all scores. It joins those that the forest confuses most.
    """
    from scipy.sparse.csgraph import minimum_spanning_tree

    scores = forest.objective
    if not scores.n_centred:
        for target, weights in zip(scores.targets(y).T, np.eye(scores.width), strict=True):
            if np.ptp(target) > 0:
                yield _Contrast(np.ones(len(y), bool), target, weights)
        return
    present = np.unique(y).astype(np.intp)
    probabilities = scores.response(forest.terms[1].total(x))[:, present]
    tree = minimum_spanning_tree(1 + len(y) - probabilities.T @ probabilities)
    each = np.eye(scores.n_classes)
    for first, second in present[np.transpose(tree.nonzero())]:
        rows = (y == first) | (y == second)
        yield _Contrast(rows, (y[rows] == second).astype(float), each[second] - each[first])


def _pooled(items: list[tuple[Mask, Evidence]], n_rows: int) -> Finding:
    """Add up the contrasts' scores, and judge the sum by the larger of its two variances."""
    from scipy.special import stdtr

    terms = np.zeros(n_rows)
    for rows, evidence in items:
        terms[rows] += evidence.terms
    score, variance, freedom, saved = np.sum(
        [(own.score, own.variance, own.freedom, own.saved) for _, own in items], axis=0
    )
    variance = max(variance, terms @ terms)
    # What is left of a direction that the null model spans is rounding and shrinkage.
    if variance < 1e-12:
        return Finding(0.0, 1.0)
    return Finding(saved / n_rows, float(stdtr(freedom, -score / math.sqrt(variance))))
