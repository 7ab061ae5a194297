"""The names of R's versions up to 0.5.0, and today's."""

from typing import Any

from ..messages import warn

FORMER_ARGUMENTS = {
    "ntrees": "n_families",
    "splits": "n_splits",
    "split_try": "n_try_split_points",
    "t_try": "share_candidates",
}
DROPPED_ARGUMENTS = ("delta", "epsilon", "cv")
FORMER_STRUCTURES = {
    "leaves": "leaf",
    "hist": "leaf_binned",
    "cur_trees_1": "tree_then_leaf",
    "cur_trees_2": "tree_then_all_leaves",
    "res_trees": "target_tree_then_leaf",
}


def with_current_names(settings: dict[str, Any]) -> dict[str, Any]:
    """Translate former names, with a warning for each."""
    current = dict(settings)
    for old, new in FORMER_ARGUMENTS.items():
        if old in current:
            if current.get(new) is not None:
                raise TypeError(f"{old} is the former name of {new}. Pass only {new}.")
            warn(f"The argument {old} is now called {new}.", FutureWarning)
            current[new] = current.pop(old)
    if isinstance(name := current.get("split_structure"), str) and name in FORMER_STRUCTURES:
        current["split_structure"] = new = FORMER_STRUCTURES[name]
        warn(f'split_structure="{name}" is now called "{new}".', FutureWarning)
    return current
