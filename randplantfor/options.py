"""TEMPORARY: former names, until every folder has been ported."""

from .fitting.former_names import FORMER_ARGUMENTS, FORMER_STRUCTURES  # noqa
from .objectives import LOSSES  # noqa
from .records.recipe import RULES, STRUCTURES  # noqa
from .records.recipe import Recipe as Params  # noqa
from .records.recipe import Recipe as PruneControl  # noqa
from .records.tuning import TuneControl, tune_control  # noqa
