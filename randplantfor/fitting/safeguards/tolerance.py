"""A tolerance so wide that real components are pruned away.

R takes the sparsest candidate within one standard error of the lowest error. That standard error
is of the error itself, so an outlier, a skewed outcome or much noise inflate it, although they
burden all candidates alike. The differences between two candidates, row by row, are free of that.
"""

import numpy as np

from ...arrays import Floats
from ..criterion import contenders, lowest, tamed, z_score
from ..selection import Scored

DEPARTURE = (
    "More components were kept than the one-standard-error rule would, because outliers or noise "
    "made its tolerance too wide, and row by row the larger model is clearly better."
)

# What a candidate *explains* is the constant's error less its own. The tolerance is too wide if it
# exceeds this share of what the best one explains, or if the top 1% of the rows widen it this much.
_WIDE_SHARE = 0.1
_INFLATION = 3
# A rise in the error matters beyond this share of what is explained, and then needs a high z.
_OF_EXPLAINED = 0.03
_SLIGHT_Z = 3
# It matters more beyond this share of the error, with the top 1% of the rows clipped.
_OF_ERROR = 0.1
_Z = 2
# If it is also this share of what is explained, the z need only exceed that of a single row.
_GRAVE_SHARE = 0.15
_GRAVE_Z = 1.2
# Each component has a price: this many of them cost as much as the smallest rise that matters.
_COMPONENTS_PER_GAIN = 30


def tightened(scored: Scored, chosen: int, constant: Floats) -> list[int]:
    """Return the candidate to take, followed by any rivals that showed `chosen` to be worse.

    `constant` holds each row's error under the best constant.
    """
    observed, errors, means, best = scored.observed, scored.errors[0], scored.means, scored.best
    if chosen == best:
        return [chosen]
    explained, ordinary = observed.mean(constant) - means[best], tamed(errors[best], 0.99)
    widest = min(_WIDE_SHARE * explained, _INFLATION * observed.standard_error(ordinary))
    if explained <= 0 or scored.standard_error(errors[best]) <= widest:
        return [chosen]
    slight = _OF_ERROR * abs(observed.mean(ordinary))
    bearable = min(_OF_EXPLAINED * explained, slight)
    priced = means + scored.n_kept * bearable / _COMPONENTS_PER_GAIN
    priced[~contenders(means)] = np.nan
    # Rule R's errors are noisy, so a rise can be significant against rule D's best candidate alone.
    # Each rule therefore gives a rival.
    by_rule = (np.where(scored.rules == rule, priced, np.nan) for rule in np.unique(scored.rules))
    rivals = [lowest(values)[0] for values in by_rule if not np.isnan(values).all()]

    def is_worse(place: int) -> bool:
        return any(priced[rival] < priced[place] and loses(place, rival) for rival in rivals)

    def loses(place: int, rival: int) -> bool:
        loss, by_row = means[place] - means[rival], errors[place] - errors[rival]
        if not loss > slight:
            return loss > bearable and z_score(observed, by_row) > _SLIGHT_Z
        if z_score(observed, by_row) > (_GRAVE_Z if loss > _GRAVE_SHARE * explained else _Z):
            return True
        # A few huge differences would hide that the other rows agree with them.
        return z_score(observed, tamed(by_row, 0.95)) > _Z

    if not is_worse(chosen):
        return [chosen]
    worse = np.array([is_worse(place) for place in range(len(means))])
    return [scored.sparsest((priced < priced[chosen]) & (means < means[chosen]) & ~worse), *rivals]
