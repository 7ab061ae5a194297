"""The two ways to score a pruning's candidates: out of bag, and by cross-validation."""

from collections.abc import Sequence
from functools import partial
from itertools import chain, pairwise

import numpy as np
import pandas as pd

from ..arrays import Floats, Mask
from ..design import Training
from ..options import Params, PruneControl
from ..records.forest import Forest
from ..rng import RRandom
from ..running import Run, serial_blas
from .candidates import Candidates, combine
from .criterion import error_columns, mean_of, row_errors, standard_error
from .folds import Folds
from .grow import grow
from .parts import INTERCEPT, Part, Parts, shares_of
from .refit import Refit, refit_for


def fold_ranges(source: Parts, folds: Folds | None) -> list[slice]:
    """Return the ranges of the out-of-bag rows, which are held fold by fold."""
    assert source.oob is not None
    if folds is None:
        return [slice(0, len(source.oob.rows))]
    counts = np.bincount(folds.ids[source.oob.rows])
    return [slice(*ends) for ends in pairwise([0, *np.cumsum(counts[counts > 0]).tolist()])]


def refit_on(source: Parts, parts: Sequence[Part], folds: Folds | None = None) -> Refit:
    """Set up rule R on the out-of-bag values of `parts` if there are any, else in sample."""
    if source.oob is None:
        y = source.forest.require_training().y
        columns, ranges = list(source.in_sample(parts)), [slice(0, len(y))]
    else:
        y = source.oob.y
        columns, ranges = [own[0] for own in source.out_of_bag(parts)], fold_ranges(source, folds)
    scores = source.forest.scores
    return refit_for(scores)(scores, columns, y, ranges, source.intercept, source.run)


def score_out_of_bag(
    source: Parts, candidates: Candidates, refit: Refit, folds: Folds
) -> pd.DataFrame:
    """Score each candidate on the families' out-of-bag values. Only rule R needs the folds."""
    oob, scores = source.oob, source.forest.scores
    assert oob is not None
    ranges = fold_ranges(source, folds)
    intercept = next(source.out_of_bag([INTERCEPT]))
    predicted = candidates.dropping(intercept, source.out_of_bag(candidates.parts))
    if ranges:
        columns = list(source.out_of_bag(candidates.parts[: candidates.n_refit]))
        places, alphas, betas = candidates.refitting(refit, range(len(ranges)))
        for rows, alpha, beta in zip(ranges, alphas, betas, strict=True):
            means_and_gaps = combine(beta, columns, rows, intercept.shape)
            means_and_gaps[:, 0] += alpha[:, None]
            predicted[places, :, rows] = means_and_gaps

    # For the corrected and the raw errors of each candidate: the mean and its standard error.
    summary = np.full((2, 2, len(predicted)), np.nan)
    for place, (mean, gap) in enumerate(predicted):
        if mean.size and not np.isnan(mean[0, 0]):
            for own, errors in zip(summary, oob.errors(mean, gap, borrow=True), strict=True):
                by_fold = np.array([errors[rows].mean() for rows in ranges])
                own[:, place] = mean_of(errors), standard_error(by_fold)
    corrected, raw = summary
    table_columns = error_columns(scores, "oob", corrected[0], corrected[1])
    table_columns |= error_columns(scores, "oob", raw[0], raw[1], "_raw")
    table = candidates.table(table_columns, corrected[0], corrected[1], candidates.n_kept)
    table.attrs["n_rows"] = len(oob.rows)
    return table


def cross_validate(
    forest: Forest, control: PruneControl, candidates: Candidates, folds: Folds, run: Run
) -> pd.DataFrame:
    """Score each candidate by growing and pruning anew without each fold."""
    held_out = [folds.ids == fold for fold in np.unique(folds.ids)]
    score = partial(_score_fold, forest.require_training(), forest.params, control, folds.seed)
    by_fold, n_kept = np.swapaxes(list(run.fits("Cross-validating", score, held_out)), 0, 1)
    means = np.average(by_fold, axis=0, weights=[rows.sum() for rows in held_out])
    errors = np.array([standard_error(own) for own in by_fold.T])
    columns = error_columns(forest.scores, "cv", means, errors)
    return candidates.table(columns, means, errors, n_kept.mean(axis=0))


def _score_fold(
    training: Training, params: Params, control: PruneControl, seed: int, held_out: Mask, run: Run
) -> tuple[Floats, Floats]:
    """Return each candidate's mean error on the held-out rows, and its number of components."""
    rest, x = training.subset(~held_out)
    forest = grow(rest, params, RRandom(seed), run)
    with serial_blas:
        source = Parts(forest, run)
        candidates = Candidates(control, shares_of(source, source.all()))
        x, y = x[held_out], training.y[held_out]
        intercept = np.tile(source.intercept, (len(y), 1))
        refitted = candidates.parts[: candidates.n_refit]
        columns = list(source.at(x, refitted))
        others = source.at(x, candidates.parts[candidates.n_refit :])
        predicted = candidates.dropping(intercept, chain(columns, others))
        places, alphas, betas = candidates.refitting(refit_on(source, refitted), [None])
        sums = combine(betas[0], columns, slice(0, len(y)), intercept.shape)
        predicted[places] = alphas[0][:, None] + sums
    return row_errors(forest.scores, y, predicted).mean(axis=1), candidates.n_kept
