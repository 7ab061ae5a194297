"""Effects, explanations and importance, as data frames."""

from .contributions import explain, importance, shap_values
from .dependence import ale, ice, partial_dependence
from .diagnosis import Diagnosis, diagnose
from .effects import effect
from .interactions import interaction_strength
from .permutation import permutation_importance
from .reasons import reasons

__all__ = [
    "Diagnosis",
    "ale",
    "diagnose",
    "effect",
    "explain",
    "ice",
    "importance",
    "interaction_strength",
    "partial_dependence",
    "permutation_importance",
    "reasons",
    "shap_values",
]
