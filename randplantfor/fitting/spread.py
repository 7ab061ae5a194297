"""Learns from the out-of-bag residuals how wide a prediction interval must be.

A small forest predicts the size of a residual. The residuals, each divided by its size, then give
quantiles in the manner of conformal prediction. Their shape can change with the mean, so they are
taken in bins of it.
"""

import math
from dataclasses import replace
from typing import TypeVar

import numpy as np

from .. import checks
from ..arrays import Floats
from ..design import Design, Observations, Predictor, Training
from ..design.outcome import Outcome
from ..design.recoding import recoded
from ..objectives import Objective
from ..records.box_sums import BoxSums
from ..records.fit import Fit
from ..records.recipe import Recipe
from ..records.spread import TAILS, Spread
from ..rng import RRandom
from ..running import Run
from . import fast

_MOST_ROWS = 8000
_ROWS_PER_BIN = 400
_MOST_BINS = 10
# So many rows at an end of the outcome's range show that it is a floor or a cap.
_LEAST_AT_LIMIT = 0.01
# Added to each residual's size, as a share of their mean, since a Gamma outcome cannot be 0.
_LEAST_SIZE = 0.01
_LEAST_OVERDISPERSION = 1e-6
_SIZE_RECIPE = Recipe(engine="fast", loss="gamma", max_interaction=2, n_families=10, level=False)

F = TypeVar("F", bound=Fit)


def with_spread(model: F, training: Training, stream: RRandom, run: Run) -> F:
    """Give a model of the fast engine its `spread`, if its outcome is numeric."""
    if model.params.engine != "fast" or model.objective.n_classes or model.oob_scores is None:
        return model
    return replace(model, spread=_spread(model, training, model.oob_scores, stream, run))


def _spread(
    model: Fit, training: Training, scores: Floats, stream: RRandom, run: Run
) -> Spread | None:
    objective = model.objective
    rows = np.flatnonzero(~np.isnan(scores[:, 0]))
    if not len(rows):
        return None
    rng = np.random.default_rng(stream.sample(checks.MAX_INT, 1))
    inflation = _inflation(model, training.take(rows), scores[rows])
    rows = np.sort(rng.permutation(rows)[:_MOST_ROWS])
    observed = replace(training.take(rows), given_folds=None)
    scores = observed.shifted(scores[rows])
    mean = objective.response(scores + objective.balance(observed, scores))[:, 0]
    is_whole = bool((training.y == training.y.round()).all())
    residuals, overdispersion = _residuals(objective, observed, mean, is_whole, rng)

    run.phase("Sizing the prediction intervals")
    x = recoded(training.x[rows], range(training.x.shape[1]), training.design, model.design)
    log_size, sizes = _sized(observed, np.column_stack([x, mean]), residuals, stream, run.nthreads)
    limits = _limits(objective, training)
    standard = residuals / (inflation * sizes)
    # An outcome at a limit might have gone any distance beyond it.
    for limit, beyond in zip(limits, (-np.inf, np.inf), strict=True):
        is_held = observed.y == limit
        if overdispersion is None and is_held.sum() > max(1, _LEAST_AT_LIMIT * len(rows)):
            standard[is_held] = beyond
    n_bins = min(_MOST_BINS, len(rows) // _ROWS_PER_BIN)
    edges = np.unique(np.quantile(mean, np.arange(1, n_bins) / n_bins, method="lower"))
    edges = edges[edges < mean.max()]
    bins = [edges.searchsorted(mean) == number for number in range(len(edges) + 1)]
    return Spread(
        log_size=log_size,
        edges=edges,
        quantiles=np.array([_quantiles(observed.take(b), standard[b]) for b in bins]),
        limits=limits,
        is_whole=is_whole,
        overdispersion=overdispersion,
    )


def _inflation(model: Fit, observed: Observations, scores: Floats) -> float:
    """Return how much larger these residuals are for coming from only a few of the families."""
    assert model.estimate is not None
    raw = observed.mean(model.objective.row_loss(observed.y, observed.shifted(scores)))
    return float(np.sqrt(raw / model.estimate.loss)) if 0 < model.estimate.loss < raw else 1.0


def _residuals(
    objective: Objective,
    observed: Observations,
    mean: Floats,
    is_whole: bool,
    rng: np.random.Generator,
) -> tuple[Floats, float | None]:
    """Return the residuals, and for counts their overdispersion."""
    y = observed.y
    if not (objective.is_for_counts and is_whole):
        return (y - mean) / np.sqrt(objective.variance(mean)), None
    from scipy.special import betainc, ndtri

    excess = observed.mean(np.square(y - mean) - y) / observed.mean(np.square(mean))
    shape = 1 / max(excess, _LEAST_OVERDISPERSION)
    up_to, below = betainc(shape, [y + 1, np.maximum(y, 1)], shape / (shape + mean))
    # A random place within the step of a count makes the shares uniform.
    shares = rng.uniform(below * (y > 0), np.maximum(up_to, below))
    return ndtri(shares.clip(1e-12, 1 - 1e-12)), 1 / shape


def _sized(
    observed: Observations, x: Floats, residuals: Floats, stream: RRandom, nthreads: int
) -> tuple[BoxSums, Floats]:
    """Grow the forest of the residuals' sizes, and return it with its size for each row."""
    sizes = np.abs(residuals) / (observed.mean(np.abs(residuals)) or 1) + _LEAST_SIZE
    # Levels count as numbers, so that they keep the model's codes.
    predictors = tuple(
        Predictor(f"x{k}", "number", has_missing=bool(np.isnan(column).any()))
        for k, column in enumerate(x.T)
    )
    training = Training(
        Design(predictors, Outcome("size")),
        np.asfortranarray(x),
        y=sizes,
        weights=observed.weights,
        groups=observed.groups,
    )
    # Choosing the splits out of bag would cost three times as much, and narrows nothing.
    recipe = replace(_SIZE_RECIPE, n_splits=math.isqrt(len(x)))
    run = Run(nthreads)
    forest = fast.grow_ranked(fast.Ranked.of(training, recipe, stream, run), recipe, stream, run)
    assert forest.oob_scores is not None
    trees = forest.leaves.trees
    halfway = tuple(map(_halfway, trees.cuts, x.T))
    log_size = replace(trees, cuts=halfway, weights=trees.weights / _SIZE_RECIPE.n_families)
    # Out of bag the sizes are noisier than those of new rows, and in sample they fit too well.
    on_rows = (forest.oob_scores + log_size.total(x, nthreads=nthreads))[:, 0] / 2
    return log_size.compacted(), np.exp(np.nan_to_num(on_rows))


def _halfway(cuts: Floats, column: Floats) -> Floats:
    """Move each cut between its two values, so that rounding a row does not change its side."""
    lower = np.r_[np.fmin.reduce(column), cuts][:-1]
    with np.errstate(invalid="ignore"):
        middle = lower / 2 + cuts / 2
    return np.where((lower < middle) & (middle < cuts), middle, cuts)


def _limits(objective: Objective, training: Training) -> tuple[float, float]:
    """Return the outcome's range. An offset can take it beyond what has been seen."""
    if training.offset is None:
        return float(training.y.min()), float(training.y.max())
    return objective.lowest_outcome, np.inf


def _quantiles(observed: Observations, values: Floats) -> Floats:
    """Return the lower and upper quantiles, as if a further row lay beyond the furthest."""
    order = values.argsort()
    mass, ends = observed.weighted(np.ones(len(values)))[order], []
    for side in (1, -1):
        passed = mass[::side].cumsum().searchsorted(TAILS * (mass.sum() + mass.mean()), "right")
        ends.append(np.r_[-side * np.inf, values[order][::side]][passed])
    return np.array(ends)
