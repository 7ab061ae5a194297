"""Given folds that the out-of-bag error does not honour.

Users give folds to keep related rows together. R applies them only to rule R's coefficients, while
the families have drawn their rows from all folds.
"""

from ...records.fit import Estimate

DEPARTURE = (
    "The pruning was cross-validated over the given folds, because related rows made the "
    "out-of-bag error too low. To keep them together in the growth too, pass groups= to rpf()."
)
WARNING = (
    "The out-of-bag error is well below that of cross-validation over fold_id, so the rows of a "
    'fold seem to be related, and select_by="oob" overfits. Leave select_by out.'
)

# Cross-validation grows on fewer rows, which costs up to about this much on unrelated rows.
_MOST_RATIO = 1.1


def are_ignored(out_of_bag: Estimate | None, cross_validated: Estimate | None) -> bool:
    """Find whether the error over the folds belies the out-of-bag one."""
    if out_of_bag is None or cross_validated is None:
        return False
    return cross_validated.loss > _MOST_RATIO * out_of_bag.loss
