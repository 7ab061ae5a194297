"""A forest's components on a sample of its rows, which is all that a choice needs."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...arrays import Floats
from ...design import Observations, Training
from ...records.forest import ForestRecord
from ...running import Run
from ..criterion import OutOfBag
from ..parts import PartValues

_FEWEST_ROWS = 200


class Sample(NamedTuple):
    """Some training rows, and their weights if they are not those of the training."""

    rows: NDArray[np.intp]
    weights: Floats | None = None


def even_sample(forest: ForestRecord, n_scores: float) -> Sample:
    """Draw units at random, until a component has about so many scores on their rows."""
    training, share = forest.require_training(), _share(forest, n_scores)
    rows = np.flatnonzero(training.subsample(share, 0)) if share < 1 else np.arange(len(training))
    return Sample(rows)


def telling_sample(forest: ForestRecord, n_scores: float) -> Sample:
    """Draw as many, but more often where the forest errs, and weigh them to make up for that.

    With rare events, or a few huge outcomes, these rows hold nearly all the evidence.
    """
    training, share = forest.require_training(), _share(forest, n_scores)
    if share >= 1 or forest.oob_scores is None:
        return even_sample(forest, n_scores)
    residuals = forest.objective.derivatives(training.y, training.shifted(forest.oob_scores))[0]
    by_row = np.nan_to_num(training.weighted(np.abs(residuals).sum(axis=1)))
    sizes = np.bincount(training.units, by_row + (by_row.mean() or 1))
    chances = np.minimum(share * sizes / sizes.mean(), 1)
    is_drawn = np.random.default_rng(0).random(len(chances)) < chances
    is_drawn[chances.argmax()] = True
    rows = np.flatnonzero(is_drawn[training.units])
    return Sample(rows, training.weighted(1 / chances[training.units])[rows])


def parts_on(forest: ForestRecord, sample: Sample, run: Run) -> PartValues:
    """Purify a forest on a sample of its rows."""
    training, in_bag, scores = forest.require_training(), forest.in_bag, forest.oob_scores
    assert in_bag is not None
    if len(rows := sample.rows) < len(training):
        observed, x = training.take(rows), training.x.T.take(rows, axis=1).T
        if sample.weights is not None:
            observed = replace(observed, weights=sample.weights)
        training = Training(training.design, x, **observed.fields_of(Observations))
        in_bag = in_bag.take(rows, axis=1)
        scores = None if scores is None else scores[rows]
        forest = replace(forest, training=training, in_bag=in_bag, oob_scores=scores)
    return PartValues(forest, run, OutOfBag(forest.objective, training, in_bag, len(in_bag)))


def _share(forest: ForestRecord, n_scores: float) -> float:
    return max(n_scores / forest.objective.width, _FEWEST_ROWS) / len(forest.require_training())
