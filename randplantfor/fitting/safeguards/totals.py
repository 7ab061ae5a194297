"""Predicted totals that pruning has moved away from the observed ones.

The forest's `level` makes them agree. Rule D keeps the forest's intercept, but dropping components
narrows the scores, and that lowers the mean probability of a rare class or the mean of a count.
"""

import numpy as np

from ...arrays import Floats
from ..selection import Scored

DEPARTURE = (
    "The intercept was shifted, because without the dropped components the predicted totals "
    "missed the observed ones."
)

# The share by which a predicted total may miss the observed one.
_MOST_ERROR = 0.04


def correction(scored: Scored, place: int) -> Floats | None:
    """Return what to add to a candidate's intercept, or None if its totals are close enough."""
    objective, observed = scored.objective, scored.observed
    scores = observed.shifted(scored.scores[place])
    if scored.rules[place] != "D" or not np.isfinite(scores).all() or not len(observed):
        return None
    shift = objective.level(observed, scores, np.zeros_like(scores))
    if shift is None:
        return None
    before, after = (observed.mean(objective.response(at).T) for at in (scores, scores + shift))
    return shift if (np.abs(before - after) > _MOST_ERROR * after).any() else None
