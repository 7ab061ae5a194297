"""What each loss means: the only code that knows which task a model has."""

from .exponential import Exponential
from .gamma import Gamma
from .indicators import Indicators
from .logit import Logit
from .objective import Objective
from .poisson import Poisson
from .squared import Squared
from .tweedie import Tweedie

__all__ = ["LOSSES", "Objective", "Tweedie", "objective_for"]

# The first of each is the default.
_FOR_NUMBERS = {"L2": Squared, "poisson": Poisson, "gamma": Gamma, "tweedie": Tweedie}
_FOR_CLASSES = {"logit": Logit, "exponential": Exponential, "L1": Indicators, "L2": Indicators}
LOSSES = tuple(_FOR_CLASSES | _FOR_NUMBERS)


def objective_for(loss: str, n_classes: int = 0, tweedie_power: float = 1.5) -> Objective:
    """Return the objective of a loss, or for "" the default. Numbers have 0 classes."""
    kinds = _FOR_CLASSES if n_classes else _FOR_NUMBERS
    loss = loss or next(iter(kinds))
    if loss not in kinds:
        has, other = ("categorical", "numeric") if n_classes else ("numeric", "categorical")
        allowed = " or ".join(f'"{name}"' for name in kinds)
        raise ValueError(
            f"The outcome is {has}, so loss must be {allowed}, not {loss!r}. "
            f"For that loss, make the outcome {other}."
        )
    return Tweedie(loss, power=tweedie_power) if loss == "tweedie" else kinds[loss](loss, n_classes)
