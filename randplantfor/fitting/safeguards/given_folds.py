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

_MOST_RATIO = 1.05


def belies(given: Estimate | None, other: Estimate | None) -> bool:
    """Find whether the error over the given folds is well above one that ignores them."""
    return given is not None and other is not None and given.loss > _MOST_RATIO * other.loss
