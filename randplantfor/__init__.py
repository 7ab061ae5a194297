"""Random Planted Forests: a tree ensemble that is a sum of a few readable effects."""

import pkgutil

# In a checkout this folder hides the installed package, which has the compiled core.
__path__ = pkgutil.extend_path(__path__, __name__)

from .api import (
    is_purified,
    load,
    predict,
    predict_components,
    prune_components,
    purify,
    read_rds,
    rpf,
)
from .export import report, to_excel, to_sql, to_tables
from .fitting.path import oob_path_checkpoints
from .inference.bands.tables import Bands
from .inference.confirm.procedure import confirm_interactions
from .inference.stability import Stability, stability
from .inference.uncertainty import uncertainty
from .interpretation import (
    Diagnosis,
    ale,
    diagnose,
    effect,
    explain,
    ice,
    importance,
    interaction_strength,
    partial_dependence,
    permutation_importance,
    reasons,
    shap_values,
)
from .interpretation.boxes import rpf_boxes
from .interpretation.prediction import Components
from .io import ModelFileError
from .models import Forest, PrunedModel
from .plots import plot
from .r.rds.exchange import write_rds
from .records.tuning import greediness_ladder, tune_control
from .rng import RRandom

__all__ = [
    "Bands",
    "Components",
    "Diagnosis",
    "Forest",
    "ModelFileError",
    "PrunedModel",
    "RRandom",
    "Stability",
    "ale",
    "confirm_interactions",
    "diagnose",
    "effect",
    "explain",
    "greediness_ladder",
    "ice",
    "importance",
    "interaction_strength",
    "is_purified",
    "load",
    "oob_path_checkpoints",
    "partial_dependence",
    "permutation_importance",
    "plot",
    "predict",
    "predict_components",
    "prune_components",
    "purify",
    "read_rds",
    "reasons",
    "report",
    "rpf",
    "rpf_boxes",
    "shap_values",
    "stability",
    "to_excel",
    "to_sql",
    "to_tables",
    "tune_control",
    "uncertainty",
    "write_rds",
]
