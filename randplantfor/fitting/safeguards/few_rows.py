"""A refit that rests on a few extreme rows.

Two extreme outcomes close together predict each other out of bag. Large coefficients then seem to
remove much of the error, in every fold, and overshoot everywhere else.
"""

import numpy as np

from ..criterion import z_score
from ..selection import Scored

DEPARTURE = "Rule R was skipped where its coefficients rest on a few extreme rows."

# If many rows make a gain of this share of the error, its z is high. A gain in a single row has a z
# of 1, and one in two rows 1.4.
_LARGE_GAIN = 0.3
_Z = 1.5


def rests_on_few(scored: Scored, place: int) -> bool:
    """Find whether a candidate gains much over rule D at its threshold, but with a low z."""
    for plain in np.flatnonzero((scored.rules == "D") & (scored.taus == scored.taus[place])):
        if scored.means[place] < (1 - _LARGE_GAIN) * scored.means[plain]:
            return z_score(scored.observed, scored.errors[0, plain] - scored.errors[0, place]) < _Z
    return False
