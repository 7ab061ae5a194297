"""A model that predicts no better than a constant.

R's thresholds are shares of the forest's own variance, so they keep the largest components even of
a forest that has learnt only noise.
"""

import math
from dataclasses import replace

import numpy as np

from ..criterion import tamed, z_score
from ..selection import Scored

DEPARTURE = "No component was kept, because the chosen ones predicted no better than a constant."

# The best of many candidates beats a constant by a little even on noise, so the bar is above 0. It
# is below 1, the z of a gain in a single row, so that a rare but real effect stays.
_Z = 0.5
# A gain below this share of the constant's error, with its outliers clipped, needs a higher z.
_SLIGHT_GAIN = 0.01
_SURE_Z = 2


def with_constant(scored: Scored) -> Scored:
    """Add a last candidate that keeps nothing: rule R at an infinite threshold."""
    objective, observed = scored.objective, scored.observed
    scores = np.empty(scored.scores.shape[1:])
    for rows in scored.folds:
        others = np.ones(len(observed), bool)
        others[rows] = False
        scores[rows] = objective.base_score(observed.take(others))
    errors = objective.row_loss(observed.y, observed.shifted(scores))
    return replace(
        scored,
        rules=np.append(scored.rules, "R"),
        taus=np.append(scored.taus, math.inf),
        n_kept=np.append(scored.n_kept, 0),
        scores=np.concatenate([scored.scores, scores[None]]),
        errors=np.insert(scored.errors, len(scored.taus), errors, axis=1),
    )


def is_idle(scored: Scored, chosen: int) -> bool:
    """Find whether a candidate has components, and yet does not beat `with_constant`'s."""
    observed, errors = scored.observed, scored.errors[0]
    gains = errors[-1] - errors[chosen]
    is_slight = observed.mean(gains) < _SLIGHT_GAIN * observed.mean(tamed(errors[-1], 0.99))
    return bool(scored.n_kept[chosen]) and z_score(observed, gains) < (_SURE_Z if is_slight else _Z)
