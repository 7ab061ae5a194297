"""Given folds that the out-of-bag error does not honour.

Users give folds to keep related rows together. R applies them only to rule R's coefficients, while
the families have drawn their rows from all folds.
"""

import numpy as np

from ...arrays import Floats
from ...design import Observations
from ..criterion import z_score

DEPARTURE = (
    "The pruning was cross-validated over the given folds, because related rows made the "
    "out-of-bag error too low. To keep them together in the growth too, pass groups= to rpf()."
)
WARNING = (
    "The out-of-bag error is well below that of cross-validation over fold_id, so the rows of a "
    'fold seem to be related, and select_by="oob" overfits. Leave select_by out.'
)

_LEAST_RISE = 0.05
# With a few hundred unrelated rows, chance alone often raises the error by that much.
_Z = 2.5


def is_higher(training: Observations, given: Floats | None, other: Floats | None) -> bool:
    """Find whether the rows' errors over the given folds are clearly above some `other` errors.

    Rows without one of the `other` errors, which are NaN there, do not count.
    """
    if given is None or other is None:
        return False
    rows = ~np.isnan(other)
    observed, rise = training.take(rows), (given - other)[rows]
    is_large = observed.mean(rise) > _LEAST_RISE * observed.mean(other[rows])
    return bool(is_large) and z_score(observed, rise) > _Z
