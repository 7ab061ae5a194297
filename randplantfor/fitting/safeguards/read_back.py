"""A refit that reads each row's outcome back.

The families that left a row out predict a little away from its outcome, because their samples lack
it. Large coefficients of both signs can cancel all else in the out-of-bag values, and turn that
slight bias into the outcome. Every fold has the bias, so cross-validation does not expose it. The
whole forest does not have it, so the model does worse on its training rows than out of bag.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from ...arrays import Floats
from ..parts import Part, PartValues
from ..refit import Coefficients

DEPARTURE = (
    "Rule R was skipped where its negative coefficients read each row's outcome back from the "
    "out-of-bag values, which made its error look too low."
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
        # `claimed` comes from coefficients fitted without each fold. The out-of-bag error of the
        # final coefficients can be lower, and is the fairer match for their error in sample.
        mean, gap = total(source.out_of_bag(parts))
        errors = source.oob.errors(fit.alpha + mean, gap, borrow=True)[0]
        claimed = min(claimed, source.oob.observed.mean(errors))
    training = source.training
    scores = training.shifted(fit.alpha + total(source.in_sample(parts)))
    return bool(training.mean(source.objective.row_loss(training.y, scores)) > claimed)
