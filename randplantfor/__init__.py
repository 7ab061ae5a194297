"""Random Planted Forests: a tree ensemble that is a sum of a few readable effects."""

import pkgutil

# In a checkout this folder hides the installed package, which has the compiled core.
__path__ = pkgutil.extend_path(__path__, __name__)

from .fitting.calls import prune_components, rpf
from .fitting.path import oob_path_checkpoints
from .generics import is_purified, predict, predict_components, purify
from .interpretation import *
from .io import *
from .plots import *
from .models.boxes import rpf_boxes
from .models.forest import Forest
from .models.model import Components
from .models.pruned import PrunedModel
from .options import greediness_ladder, tune_control
from .rng import RRandom

__all__ = [
    "Components",
    "Forest",
    "PrunedModel",
    "RRandom",
    "greediness_ladder",
    "is_purified",
    "oob_path_checkpoints",
    "predict",
    "predict_components",
    "prune_components",
    "purify",
    "rpf",
    "rpf_boxes",
    "tune_control",
]
