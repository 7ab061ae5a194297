"""From users' data to the numeric matrix that a forest is grown on, and back."""

from .collation import collation_key
from .design import Design, Rows
from .encoder import Unknown
from .observations import Observations
from .outcome import Outcome
from .predictors import Predictor
from .preparation import observe, prepare
from .roles import Source
from .training import Training

__all__ = [
    "Design",
    "Observations",
    "Outcome",
    "Predictor",
    "Rows",
    "Source",
    "Training",
    "Unknown",
    "collation_key",
    "observe",
    "prepare",
]
