"""Effects, explanations, importance and stability, as data frames."""

from .confirm.call import confirm_interactions
from .contributions import explain, importance, shap_values
from .dependence import ale, ice, partial_dependence
from .effects import effect
from .interactions import interaction_strength
from .permutation import permutation_importance
from .refits import Stability, stability

__all__ = [
    "Stability",
    "ale",
    "confirm_interactions",
    "effect",
    "explain",
    "ice",
    "importance",
    "interaction_strength",
    "partial_dependence",
    "permutation_importance",
    "shap_values",
    "stability",
]
