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

# The tolerance is too wide beyond this share of what the best candidate explains, or if the most
# extreme rows make it this many times as wide.
_WIDE_SHARE = 0.1
_INFLATION = 3
# A loss matters beyond these shares of what is explained, or of the error of ordinary rows.
_OF_EXPLAINED = 0.03
_OF_ERROR = 0.1
_Z = 2
# Below the second share, leaving R's model takes more evidence.
_SLIGHT_Z = 3
# A loss of this share of what is explained needs less evidence: only more than a single row gives.
_GRAVE_SHARE = 0.15
_GRAVE_Z = 1.2
# To be worth reading, so many more components must together gain as much as matters.
_COMPONENTS_PER_GAIN = 30


def tightened(scored: Scored, chosen: int, constant: Floats) -> list[int]:
    """Return the chosen candidate or, if it is clearly worse, a better one and its yardsticks."""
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
    # A refit's errors are erratic, so the best candidate of the other rule can be the surer one.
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
