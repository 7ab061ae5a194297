"""The core of engine="fast": its slow twin, its limits, and what must change no bit."""

import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import twin_fast
from datasets import mixed
from randplantfor import RRandom, rpf
from randplantfor.fitting.arguments import read_call
from randplantfor.fitting.fast import Ranked, grow_ranked
from randplantfor.fitting.fast.grow import samples
from randplantfor.fitting.fast.settings import Settings
from randplantfor.records.box_sums import OPEN
from randplantfor.rng import family_seeds
from randplantfor.running import Run

FAST = {"engine": "fast", "prune": False, "seed": 1}
LOSSES = ["L2", 2, 3, 6, "poisson", "tweedie", "gamma"]


def call_for(loss, n=300, plain=False):
    """Return the arguments of a fit with this loss, or with so many classes."""
    rng = np.random.default_rng(1)
    data = mixed(n, classes=loss if isinstance(loss, int) else 0, missing=True)
    x, y = data.drop(columns="y"), data.y
    if loss in ("poisson", "tweedie", "gamma"):
        y = rng.gamma(2, np.exp(y / 2)) if loss == "gamma" else rng.poisson(np.exp(y / 2)) * 1.0
    call = {"x": x, "y": y, "loss": loss if isinstance(loss, str) else "logit"}
    if not plain:
        call["weights"] = rng.uniform(0.2, 3, n)
        call["offset"] = rng.normal(size=n) / 2 if isinstance(loss, str) else None
    return call


def ranked(x, y, **settings):
    training, recipe = read_call(x, y, None, None, {"engine": "fast", "prune": False} | settings)
    return Ranked.of(training, recipe, RRandom(1), Run(1)), recipe


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(("order", "least"), [(3, 1), (2, 7)])
def test_the_growth_is_that_of_its_slow_twin(loss, order, least):
    settings = {"n_families": 1, "n_splits": 120, "max_interaction": order, "min_leaf_rows": least}
    data, recipe = ranked(**call_for(loss, plain=least > 1), keep_level_order=True, **settings)
    (in_bag,) = samples(data.training, 1, RRandom(2))
    grown = grow_ranked(data, recipe, RRandom(3), Run(1), in_bag=in_bag[None]).grown

    rows, ones = data.training.take(in_bag), np.ones(in_bag.sum())
    weights = ones if rows.weights is None else rows.weights
    loss = twin_fast.Loss(
        recipe.loss, rows.y, weights, 0 * ones if rows.offset is None else rows.offset
    )
    n_cells, seed = data.cells.max(axis=1) + 1, family_seeds(RRandom(3), 1)[0]
    twin = twin_fast.Family(data.cells[:, in_bag], n_cells, loss, seed, recipe)
    by_round = {number: tuple(split) for number, *split in grown.splits.tolist()}
    for number in range(recipe.n_splits):
        twin.play(by_round.get(number))
    assert twin.splits == list(by_round.values())
    assert len(twin.splits) > 100
    # The core keeps gradients in single precision.
    np.testing.assert_allclose(grown.steps, twin.steps, atol=1e-5)


def fingerprint(nthreads):
    forests = [rpf(**call_for(k, 700), **FAST, n_families=10, nthreads=nthreads) for k in LOSSES]
    return [hash(tuple(forest.record.grown.steps.ravel().tolist())) for forest in forests]


def test_neither_threads_nor_vector_instructions_change_a_bit():
    code = "import test_fast_growth as t; print(t.fingerprint(3))"
    paths = [str(Path(__file__).parent), *sys.path]
    plain = os.environ | {"RANDPLANTFOR_NO_AVX2": "1", "PYTHONPATH": os.pathsep.join(paths)}
    printed = subprocess.check_output([sys.executable, "-c", code], env=plain, text=True)
    assert printed.strip() == str(fingerprint(1))


def test_growing_ahead_of_a_slow_judge_changes_nothing_and_its_error_comes_through():
    data, recipe = ranked(**call_for("L2"), n_families=6)
    settings = Settings.of(recipe, data.training.design, data.factors)
    in_bag, checkpoints = samples(data.training, 6, RRandom(1)), [10, 200, 400]
    plain, eager = (data.grower(settings, in_bag, RRandom(2), checkpoints, 400) for _ in range(2))
    for index, n_splits in enumerate(checkpoints[:2]):
        plain.extend(6, n_splits, 1, None)
        eager.extend(6, n_splits, 3, None, lambda: time.sleep(0.05))
        np.testing.assert_array_equal(eager.sums(index), plain.sums(index))
        for ours, theirs in zip(eager.history(n_splits), plain.history(n_splits), strict=True):
            np.testing.assert_array_equal(ours, theirs)
    with pytest.raises(ZeroDivisionError):
        eager.extend(6, 400, 3, None, lambda: 1 / 0)


def test_leaves_that_are_retired_for_room_keep_their_values():
    rng = np.random.default_rng(0)
    x = rng.uniform(size=(100_000, 4))
    y = np.sin(9 * x.prod(axis=1)) + rng.normal(size=len(x))
    # These leaves would list several times the rows that a family has room for.
    forest = rpf(x, y, **FAST, n_families=1, n_splits=3000)
    is_out = ~np.isnan(forest.record.oob_scores[:, 0])
    np.testing.assert_allclose(
        forest.predict(x[is_out]).to_numpy(), forest.record.oob_scores[is_out], atol=1e-9
    )


def test_a_forest_is_the_start_of_a_longer_one():
    chosen = rpf(**call_for("L2"), **FAST)
    fixed = rpf(**call_for("L2"), **FAST, n_splits=chosen.params.n_splits)
    assert chosen.splits_oob.stopped_at > 50
    np.testing.assert_array_equal(fixed.record.grown.steps, chosen.record.grown.steps)


@pytest.mark.parametrize("n_families", [4, 6, 10, 20])
def test_each_half_leaves_out_every_group_equally_often(n_families):
    groups = np.arange(300) // 7
    data, _ = ranked(**call_for("L2"), groups=groups)
    in_bag = samples(data.training, n_families, RRandom(1))
    for half in (in_bag[::2], in_bag[1::2]):
        assert ((~half).sum(axis=0) == max(1, n_families // 10)).all()
    assert (in_bag == in_bag[:, 7 * groups]).all()


def pure_interaction(n, seed):
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(rng.uniform(-1, 1, (n, 6))).add_prefix("x")
    return x, 5 * x.x0 * x.x1 * x.x2 + 0.3 * rng.normal(size=n)


def test_trees_keep_to_their_sets_and_allowed_cuts():
    data, recipe = ranked(*pure_interaction(1000, 1), n_families=4, n_splits=300)
    sets, cuts = [(0, 1, 2), (4,)], [250, 500, 750]
    limits = {"sets": sets, "planted": sets, "allowed_cuts": {(0, 1, 2): {1: cuts}}}
    forest = grow_ranked(data, recipe, RRandom(1), Run(1), **limits)
    trees = forest.leaves.trees
    assert set(trees.columns) <= {(), (0,), (1,), (2,), (4,), (0, 1), (0, 2), (1, 2), (0, 1, 2)}
    assert (4,) in trees.columns
    boxes = trees.boxes(trees.columns.index((0, 1, 2)))
    assert {*trees.lower[boxes, 1], *trees.upper[boxes, 1]} == {0, *cuts, OPEN}
    assert forest.estimate.loss < 0.35 * forest.estimate.constant_loss


def test_a_heavy_tie_and_missing_values_keep_their_cuts_among_very_many_values():
    rng = np.random.default_rng(1)
    x = rng.choice([np.nan, 0, 1], 60_000, p=[0.02, 0.3, 0.68]) * rng.normal(size=60_000)
    y = np.where(np.isnan(x), 2, x == 0)
    forest = rpf(x[:, None], y, **FAST, n_families=4, n_splits=200)
    assert np.mean(np.abs(np.ravel(forest.predict(x[:, None])) - y) < 0.1) > 0.998


def test_a_factor_with_more_levels_than_cells_keeps_its_given_order():
    x = pd.DataFrame({"g": pd.Categorical(np.arange(33_000))})
    y = np.digitize(np.arange(len(x)), [10_000, 20_000]) * 1.0
    forest = rpf(x, y, **FAST, n_families=4, n_splits=50, keep_level_order=False)
    assert np.mean(np.abs(np.ravel(forest.predict(x)) - y) < 0.1) > 0.99


def test_leaves_on_several_large_factors_make_few_boxes():
    rng = np.random.default_rng(1)
    codes = rng.integers(300, size=(6000, 3))
    y = rng.normal(size=300)[codes].prod(axis=1) + rng.normal(size=300)[codes].sum(axis=1)
    x = pd.DataFrame(codes).add_prefix("g").astype("category")
    forest = rpf(x, y, **FAST, n_families=4, n_splits=500, keep_level_order=False).record
    assert len(forest.leaves.families) < 50 * len(forest.grown.splits)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"inner_folds": np.full(300, 5, np.int32)}, "fold is out of range"),
        ({"inner_folds": np.zeros(3, np.int32)}, "does not fit the rows"),
        ({"factors": (9,)}, "predictor"),
    ],
)
def test_the_core_checks_its_arrays(change, message):
    data, recipe = ranked(**call_for("L2"))
    with pytest.raises(ValueError, match=message):
        grow_ranked(replace(data, **change), recipe, RRandom(1), Run(1))
