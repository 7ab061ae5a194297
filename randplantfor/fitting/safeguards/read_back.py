"""A refit that reads each row's outcome back.

The families that left a row out predict a little away from its outcome, since the others had it.
Large coefficients of both signs can cancel all else in the out-of-bag values and turn that trace
into the outcome. The folds share the trace, so they do not expose it. The whole forest has no
such trace, and so does worse on its own training rows than it claims to do on new ones.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from ...arrays import Floats
from ..parts import Part, PartValues
from ..refit import Coefficients

DEPARTURE = (
    "Rule R was passed over where its negative coefficients read each row's outcome back from the "
    "out-of-bag values, which feigns a low error."
)

# Negative coefficients with this share of the variance are suspect enough for a sharper test.
_LARGE_SHARE = 0.1


def reads_back(
    source: PartValues, parts: Sequence[Part], fit: Coefficients, claimed: float
) -> bool:
    """Find whether the refit of these parts owes its `claimed` error to the rows' own outcomes."""
    if source.oob is None or not (fit.beta < 0).any():
        return False

    def total(columns: Iterable[Floats]) -> Floats:
        return np.asarray(sum(map(np.multiply, fit.beta, columns)))

    variances = fit.beta**2 * [source.variances[part] for part in parts]
    if variances[fit.beta < 0].sum() > _LARGE_SHARE * variances.sum():
        # The claim includes the cost of fitting without a fold, which the same fit does not have.
        mean, gap = total(source.out_of_bag(parts))
        errors = source.oob.errors(fit.alpha + mean, gap, borrow=True)[0]
        claimed = min(claimed, source.oob.observed.mean(errors))
    training = source.training
    scores = training.shifted(fit.alpha + total(source.in_sample(parts)))
    return bool(training.mean(source.objective.row_loss(training.y, scores)) > claimed)
