"""The two ways to score a pruning's candidates: out of bag, and by cross-validation."""

from collections.abc import Sequence
from functools import partial
from itertools import chain, pairwise

import numpy as np

from ..arrays import Floats, Mask
from ..design import Observations, Training
from ..design.recoding import recoded
from ..records.recipe import Recipe
from ..rng import RRandom
from ..running import Run, serial_blas
from .candidates import Candidates, combine
from .engines import grow
from .folds import Folds
from .parts import INTERCEPT, Part, PartValues, shares_of
from .refit import Refit, refit_for
from .selection import Scored


def _fold_ranges(source: PartValues, folds: Folds | None) -> list[slice]:
    """Return each fold's range among the out-of-bag rows, which are sorted by fold."""
    assert source.oob is not None
    if folds is None:
        return [slice(0, len(source.oob.rows))]
    counts = np.bincount(folds.ids[source.oob.rows])
    return [slice(*ends) for ends in pairwise([0, *np.cumsum(counts[counts > 0]).tolist()])]


def refit_on(source: PartValues, parts: Sequence[Part], folds: Folds | None = None) -> Refit:
    """Set up rule R's regression on the parts' out-of-bag values, or else on those in sample."""
    observed: Observations = source.training
    if source.oob is None:
        columns, ranges = list(source.in_sample(parts)), [slice(0, len(observed))]
    else:
        observed, ranges = source.oob.observed, _fold_ranges(source, folds)
        columns = [mean for mean, _ in source.out_of_bag(parts)]
    objective = source.objective
    return refit_for(objective)(objective, columns, observed, ranges, source.intercept, source.run)


def score_out_of_bag(
    source: PartValues, candidates: Candidates, refit: Refit, folds: Folds
) -> Scored:
    """Score each candidate on the families' out-of-bag values. Only rule R needs the folds."""
    oob = source.oob
    assert oob is not None
    ranges = _fold_ranges(source, folds)
    intercept = next(source.out_of_bag([INTERCEPT]))
    predicted = candidates.dropping(intercept, source.out_of_bag(candidates.parts))
    if ranges:
        columns = list(source.out_of_bag(candidates.parts[: candidates.n_refit]))
        places, alphas, betas = candidates.refitting(refit, range(len(ranges)))
        for rows, alpha, beta in zip(ranges, alphas, betas, strict=True):
            means_and_gaps = combine(beta, columns, rows, intercept.shape)
            means_and_gaps[:, 0] += alpha[:, None]
            predicted[places, :, rows] = means_and_gaps

    errors = np.full((2, len(predicted), len(oob.rows)), np.nan)
    for place, (mean, gap) in enumerate(predicted):
        if mean.size and not np.isnan(mean[0, 0]):
            errors[:, place] = oob.errors(mean, gap, borrow=True)
    labels = source.objective, "oob", candidates.rules, candidates.taus, candidates.n_kept
    return Scored(*labels, oob.rows, oob.observed, ranges, predicted[:, 0], errors)


def cross_validate(
    source: PartValues, recipe: Recipe, candidates: Candidates, folds: Folds
) -> Scored:
    """Score each candidate by growing and pruning anew without each fold."""
    training = source.training
    held_out = [folds.ids == fold for fold in np.unique(folds.ids)]
    scores = np.empty((len(candidates.rules), len(training), source.objective.width))
    n_kept = np.zeros(len(scores))
    predict = partial(_predict_fold, training, recipe, folds.seed)
    results = source.run.fits("Cross-validating", predict, held_out)
    for rows, (fold_scores, fold_n_kept) in zip(held_out, results, strict=True):
        scores[:, rows] = fold_scores
        n_kept += fold_n_kept
    errors = source.objective.row_loss(training.y, training.shifted(scores))
    labels = source.objective, "cv", candidates.rules, candidates.taus, n_kept / len(held_out)
    return Scored(*labels, np.arange(len(training)), training, held_out, scores, errors[None])


def _predict_fold(
    training: Training, recipe: Recipe, seed: int, held_out: Mask, run: Run
) -> tuple[Floats, Floats]:
    """Return each candidate's scores on the held-out rows, and its number of components."""
    forest = grow(training.subset(~held_out), recipe, RRandom(seed), run)
    x = recoded(training.x[held_out], range(training.x.shape[1]), training.design, forest.design)
    with serial_blas:
        source = PartValues(forest, run)
        candidates = Candidates(recipe, shares_of(source, source.all()))
        intercept = np.tile(source.intercept, (len(x), 1))
        refitted = candidates.parts[: candidates.n_refit]
        columns = list(source.at(x, refitted))
        others = source.at(x, candidates.parts[candidates.n_refit :])
        predicted = candidates.dropping(intercept, chain(columns, others))
        places, alphas, betas = candidates.refitting(refit_on(source, refitted), [None])
        sums = combine(betas[0], columns, slice(0, len(x)), intercept.shape)
        predicted[places] = alphas[0][:, None] + sums
    return predicted, candidates.n_kept
