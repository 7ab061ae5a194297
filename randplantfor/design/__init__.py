"""From users' data to the numeric matrix that a forest is grown on, and back."""

from .collation import collation_key
from .design import Design, Rows
from .outcome import Outcome
from .predictors import Predictor
from .training import Training, prepare

__all__ = ["Design", "Outcome", "Predictor", "Rows", "Training", "collation_key", "prepare"]
