"""A fit of ours, translated into the call that the installed R package understands."""

import math
import re
from collections.abc import Mapping
from typing import Any

from ...design.expressions import function_of
from ...design.syntax import Expression
from ...fitting.former_names import FORMER_ARGUMENTS, FORMER_STRUCTURES
from ...records.fit import Fit
from ...records.forest import ForestRecord
from ...records.tuning import TuneControl
from .bridge import Call, Package

# The former versions purify on dense grids, at about 100 bytes a cell.
_MAX_GRID_CELLS = 5_000_000

_WORD = re.compile(r"`(?:[^`\\]|\\.)*`|(?P<call>[\w.]+)(?=\s*\()|[\w.]+|%/?%|%|<-|\s", re.DOTALL)
_R_WORDS = {"%": "%%", "<-": "< -", "True": "TRUE", "False": "FALSE"}
_SAME_NAMES = ("loss", "max_interaction", "max_candidates", "split_decay_rate", "delete_leaves")


def in_r_spelling(formula: str) -> str:
    """Rewrite what only we understand, such as ``np.log``, so that both read the same formula."""

    def respell(match: re.Match[str]) -> str:
        if match["call"]:
            function = str(function_of(Expression("call", match["call"])))
            return "factor" if function == "C" else function
        return " " if match[0].isspace() else _R_WORDS.get(match[0], match[0])

    return _WORD.sub(respell, formula)


def settings_for(package: Package, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Fill in the settings with which we come closest to this version of the R package."""
    former = {"exact_draw": True, "prune": bool(settings.get("tune"))}
    always = {"engine": "r", "level": package.has_level, "keep_level_order": False}
    return always | ({} if package.is_current else former) | dict(settings)


def call_for(package: Package, model: Fit, settings: Mapping[str, Any]) -> Call:
    """Return R's call for a model that was fitted with a formula, a seed and these settings."""
    formula, params = model.design.formula, model.params
    assert formula is not None
    assert params.seed is not None
    if package.is_current:
        options = {name: getattr(params, name) for name in ("exact_draw", "adaptive_tolerance")}
        ours_only = ("engine", "progress", *options, *["level"] * (not package.has_level))
        arguments = {name: value for name, value in settings.items() if name not in ours_only}
        arguments = {name: value for name, value in arguments.items() if value is not None}
        arguments["keep_level_order"] = params.keep_level_order or False
        if params.interaction_constraints:
            arguments["interaction_constraints"] = params.interaction_constraints
        if isinstance(control := arguments.get("tune"), TuneControl):
            arguments["tune"] = vars(control)
        if isinstance(model, ForestRecord):
            arguments["export_forest"] = True
        return Call(formula, params.seed, arguments, options, "current")

    # The former versions have other defaults, so every setting is spelled out, even n_splits.
    arguments = {name: getattr(params, name) for name in (*_SAME_NAMES, "deterministic")}
    arguments |= {former: getattr(params, name) for former, name in FORMER_ARGUMENTS.items()}
    structure = params.split_structure
    if structure == "tree_then_leaf" and params.deterministic:
        # There, this structure would search just one candidate. The other tries our thresholds.
        structure = "tree_then_all_leaves"
    arguments["split_structure"] = {new: old for old, new in FORMER_STRUCTURES.items()}[structure]
    arguments |= {"nthreads": model.threads(None), "export_forest": True}
    fits = isinstance(model, ForestRecord) and _grid_cells(model) <= _MAX_GRID_CELLS
    components = "former" if fits and not model.objective.n_classes else "none"
    return Call(formula, params.seed, arguments, {}, components)


def _grid_cells(forest: ForestRecord) -> int:
    total = 0
    for number in range(1, forest.params.n_families + 1):
        trees = forest.family(number).leaves.trees.compacted()
        total += sum(
            math.prod(len(trees.cuts[k]) + 2 for k in columns) for columns in trees.columns
        )
    return total
