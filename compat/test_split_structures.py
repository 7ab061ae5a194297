"""Training errors of the other split structures.

R prints none. These come from an independent implementation that matched R bit for bit.
"""

import numpy as np
import pytest

from datasets import uniform_frame
from randplantfor import RRandom, rpf

SETTINGS = [
    {},
    {"n_try_split_points": 1},
    {"deterministic": True, "n_families": 1},
    {"min_leaf_rows": 8, "interaction_constraints": [["x1", "x2"], ["x2", "x3", "x4"]]},
]
ERRORS = {
    "leaf_binned": ["0.1880527990", "0.1103477056", "0.0438157110", "0.1033613865"],
    "tree_then_leaf": ["0.0711111033", "0.1108669469", "0.0143217204", "0.0943222497"],
    "tree_then_all_leaves": ["0.0613058258", "0.0898730968", "0.0143217204", "0.0975655851"],
    "target_tree_then_leaf": ["0.2858890763", "0.1701854404", "0.0330684329", "0.0826626674"],
}


@pytest.mark.parametrize("case", range(len(SETTINGS)))
@pytest.mark.parametrize("structure", ERRORS)
def test_training_error(structure, case):
    x = uniform_frame(RRandom(1), 100, 5, 0, 1)
    noise = x.pop("x5")
    x = x.assign(x3=np.floor(5 * x.x3), x4=np.floor(2 * x.x4))
    y = (4 * (x.x1 * x.x2) + x.x3 * x.x4) + noise
    settings = {"n_families": 2, "n_splits": 40, "prune": False, "seed": 2} | SETTINGS[case]
    forest = rpf(x, y, split_structure=structure, **settings)
    assert f"{np.mean((forest.predict(x)['.pred'] - y) ** 2):.10f}" == ERRORS[structure][case]
