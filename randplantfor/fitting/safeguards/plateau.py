"""A stop on the plateau before the first real interaction is found.

R stops once a doubling of the splits has gained little. An interaction whose predictors have no
effect alone gains nothing until the families have stumbled on it, which takes longer the more
predictors there are.
"""

from ...arrays import Floats
from ...design import Observations
from ..criterion import z_score

_SPLITS_PER_PREDICTOR = 10
_FARTHEST = 800
# A forest shrinks such an interaction strongly, so a small gain can be large after the refit.
_LEAST_GAIN = 0.03
_Z = 2.5


def horizon(n_predictors: int) -> int:
    """Return the number of splits up to which to look, after a stop at under half as many."""
    return min(_SPLITS_PER_PREDICTOR * n_predictors, _FARTHEST)


def falls(observed: Observations, before: Floats, after: Floats, surely: bool) -> bool:
    """Find whether the rows' errors fall by enough to matter.

    Without `surely` the test is lenient, for the noisy errors of a few families. It then only
    decides whether to grow all families and test again.
    """
    gains, least = before - after, _LEAST_GAIN * abs(observed.mean(before))
    if not surely:
        return bool(observed.mean(gains) > least / 3)
    return bool(observed.mean(gains) > least) and z_score(observed, gains) > _Z


def departure(stopped_at: int) -> str:
    """Say that growth went on."""
    return (
        f"Growth went on beyond {stopped_at:,} splits, where the error seemed to have stopped "
        "falling, because it fell clearly later."
    )
