"""From users' data to the numeric matrix that a forest is grown on, and back."""

from .collation import collation_key
from .design import Design, Rows
from .observations import Observations
from .outcome import Outcome
from .predictors import Predictor
from .preparation import prepare
from .training import Training

__all__ = [
    "Design",
    "Observations",
    "Outcome",
    "Predictor",
    "Rows",
    "Training",
    "collation_key",
    "prepare",
]
