"""A tolerance so wide that real components are pruned away.

R takes the sparsest candidate within one standard error of the lowest error. That standard error
is of the error itself, so an outlier, a skewed outcome or much noise inflate it, although they
burden all candidates alike. The differences between two candidates, row by row, are free of that.
"""

import numpy as np

from ...arrays import Floats
from ..criterion import contenders, z_score
from ..selection import Scored

DEPARTURE = (
    "More components were kept than the one-standard-error rule would, because outliers or noise "
    "made its tolerance too wide, and row by row the larger model is clearly better."
)

# The tolerance is too wide beyond this share of what the best candidate explains, or if the most
# extreme rows make it this many times as wide.
_WIDE_SHARE = 0.1
_INFLATION = 3
# A loss matters beyond these shares of what is explained, or of the error of ordinary rows.
_OF_EXPLAINED = 0.03
_OF_ERROR = 0.1
_Z = 2


def tightened(scored: Scored, chosen: int, constant: Floats) -> int:
    """Return the chosen candidate, or if it is clearly worse than the best one a better one."""
    observed, errors, means, best = scored.observed, scored.errors[0], scored.means, scored.best
    if chosen == best:
        return chosen
    explained, ordinary = observed.mean(constant) - means[best], _tamed(errors[best], 0.99)
    widest = min(_WIDE_SHARE * explained, _INFLATION * observed.standard_error(ordinary))
    if explained <= 0 or scored.standard_error(errors[best]) <= widest:
        return chosen
    bearable = min(_OF_EXPLAINED * explained, _OF_ERROR * abs(observed.mean(ordinary)))

    def is_worse(place: int) -> bool:
        if not means[place] - means[best] > bearable:
            return False
        # A few huge differences would hide that the other rows agree with them.
        losses = errors[place] - errors[best]
        return max(z_score(observed, losses), z_score(observed, _tamed(losses, 0.95))) > _Z

    if not is_worse(chosen):
        return chosen
    worse = np.array([is_worse(place) for place in range(len(means))])
    return scored.sparsest(contenders(means) & (means < means[chosen]) & ~worse)


def _tamed(values: Floats, share: float) -> Floats:
    """Limit the values to the size that this share of them does not exceed."""
    limit = np.quantile(np.abs(values), share)
    return values.clip(-limit, limit)
