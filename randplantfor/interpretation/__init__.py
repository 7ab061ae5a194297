"""Effects, explanations and importance, as data frames."""

from .contributions import explain, shap_values
from .dependence import ice, partial_dependence
from .diagnosis import Diagnosis, diagnose
from .effects import effect
from .importance import importance
from .interactions import interaction_strength
from .local_effects import ale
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
