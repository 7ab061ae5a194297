import math

import numpy as np
import pytest

from datasets import mixed
from randplantfor import predict, prune_components, rpf, tune_control
from randplantfor.fitting.former_names import FORMER_STRUCTURES

DATA = mixed(60)
SMALL = {"n_families": 10, "n_splits": 5}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_familes": 5}, "no argument 'n_familes'. Did you mean 'n_families'"),
        ({"n_families": 0}, "n_families must be a whole number from 1"),
        ({"n_families": True}, "n_families must be a whole number"),
        ({"n_splits": 2.5}, "n_splits must be a whole number"),
        ({"n_splits": math.nan}, "n_splits must be a whole number"),
        ({"max_interaction": -1}, "max_interaction must be a whole number from 0"),
        ({"share_candidates": 0}, "share_candidates must be a number above 0"),
        ({"split_decay_rate": math.inf}, "split_decay_rate must be a finite number"),
        ({"split_structure": "leaf "}, "split_structure must be one of 'leaf'"),
        ({"delete_leaves": "no"}, "delete_leaves must be True or False"),
        ({"loss": "logit"}, 'loss must be "L2"'),
        ({"max_panels": 0}, "max_panels"),
        ({"nthreads": -1}, "nthreads must be a whole number from 1"),
        ({"seed": 0.5}, "seed must be a whole number"),
        ({"interaction_constraints": ["x1", "x2"]}, "list of lists"),
        ({"interaction_constraints": [[1, 2]]}, "takes names"),
        ({"interaction_constraints": [["x1"], []]}, "none of them empty"),
        ({"deterministic": True, "prune": True}, "prune_components"),
        ({"deterministic": True, "oob_path": True}, "no oob_path"),
        ({"oob_path": [3, 2]}, "must increase"),
        ({"oob_path": [6]}, "oob_path must be a whole number from 1 to 5"),
        ({"oob_path": [3], "n_splits": None}, "only if n_splits is given"),
        ({"tune": "fast"}, "tune must be"),
        ({"tune": True}, "tune chooses n_splits"),
        ({"tune": True, "n_splits": None, "min_leaf_rows": 1}, "tune chooses min_leaf_rows"),
        ({"tune": True, "n_families": 9}, "at least 10"),
        ({"ntrees": 3}, "Pass only n_families"),
        ({"data": DATA}, "either a formula and data, or x and y"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises((ValueError, TypeError), match=message):
        rpf("y ~ .", DATA, **SMALL | settings)


@pytest.mark.parametrize(
    "settings",
    [
        {"rule": "X"},
        {"tau": [0.1, 0.1]},
        {"tau": 1},
        {"select": "best"},
        {"select_by": "test"},
        {"folds": 61},
        {"fold_id": [1, 2]},
        {"fold_id": [1] * 60},
        {"fold_id": "group"},
        {"fold_id": np.ma.masked_equal([1, 2, 3] * 20, 3)},
    ],
    ids=lambda settings: next(iter(settings)),
)
def test_bad_pruning_settings_are_named(settings):
    with pytest.raises(ValueError, match=f"^{next(iter(settings))} must"):
        prune_components(rpf("y ~ .", DATA, prune=False, **SMALL), **settings)


@pytest.mark.parametrize("settings", [{"search": [0]}, {"min_leaf_rows": []}, {"ladder": DATA}])
def test_bad_tuning_settings_are_named(settings):
    with pytest.raises(ValueError, match=f"^{next(iter(settings))} must"):
        tune_control(**settings)


def test_a_generic_needs_a_model():
    with pytest.raises(TypeError, match="not DataFrame"):
        predict(DATA, DATA)


@pytest.mark.parametrize(("former", "current"), FORMER_STRUCTURES.items())
def test_former_names_work_with_a_warning(former, current):
    shared = {"prune": False, "seed": 1}
    old = {"ntrees": 2, "splits": 9, "split_try": 4, "t_try": 0.3, "split_structure": former}
    with pytest.warns(FutureWarning, match="is now called") as caught:
        found = rpf("y ~ .", DATA, **old, **shared)
    assert [warning.filename for warning in caught] == [__file__] * 5
    new = {"n_families": 2, "n_splits": 9, "n_try_split_points": 4, "share_candidates": 0.3}
    assert found.params == rpf("y ~ .", DATA, split_structure=current, **new, **shared).params


def test_a_fit_without_a_seed_can_be_repeated():
    first = rpf(formula="y ~ .", data=DATA, **SMALL)
    again = rpf("y ~ .", data=DATA, seed=first.params.seed, **SMALL)
    assert again.predict(DATA).equals(first.predict(DATA))
    assert rpf("y ~ .", DATA, **SMALL).params.seed != first.params.seed


@pytest.mark.parametrize("order", [0, 99])
def test_the_order_is_capped_at_the_predictors(order):
    assert rpf("y ~ .", DATA, max_interaction=order, **SMALL).params.max_interaction == 5


def test_deterministic_defaults():
    with pytest.warns(UserWarning, match="all the same"):
        one, other = (rpf("y ~ .", DATA, deterministic=True, seed=seed) for seed in (1, 2))
    assert one.params.n_splits == 30
    assert one.predict(DATA).equals(other.predict(DATA))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"family": "poisson"}, "Use loss="),
        ({"sample_weight": DATA.x1}, "Use weights="),
        ({"monotone_constraints": [1]}, "Use monotone="),
        ({"exposure": "x1"}, "Use offset= with its logarithm"),
        ({"epsilon": 0.1}, "R has dropped it too"),
        ({"verbose": True}, "Use progress="),
        ({"engine": "fast", "exact_draw": True}, "Only R's growth has exact_draw"),
        ({"engine": "r", "groups": "group"}, "R has no groups"),
        ({"groups": "group", "max_candidates": 3}, "has groups, and only R's growth has max_cand"),
        ({"loss": "poisson"}, "outcome is negative in"),
        ({"loss": "gamma"}, "outcome is 0 or negative in"),
        ({"loss": "poisson", "offset": 365 * DATA.x1}, "For an exposure, give its logarithm"),
        ({"tweedie_power": 1.2}, 'goes with loss="tweedie"'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_an_engine_lacks_or_others_call_differently_is_named(settings, message):
    with pytest.raises((ValueError, TypeError), match=message):
        rpf("y ~ .", DATA, **settings)


def test_the_training_rows_are_recognised_with_those_of_weight_zero():
    forest = rpf("y ~ x1 + x2", DATA, weights=DATA.flag, prune=False, seed=1)
    found, expected = (prune_components(forest, data, seed=1) for data in (DATA, None))
    assert found.predict(DATA).equals(expected.predict(DATA))
