import itertools

import numpy as np
import pandas as pd
import pytest

import twins
from datasets import make_data, mixed, uniform_frame
from randplantfor import RRandom, _core, rpf, rpf_boxes
from randplantfor.fitting import path
from randplantfor.records.box_sums import locate, ranked
from randplantfor.records.recipe import STRUCTURES
from randplantfor.rng import family_seeds

LOSSES = ("logit", "exponential", "L1", "L2")
OUTCOMES = [(0, "L2"), *itertools.product([2, 3], LOSSES)]
GRID = pytest.mark.parametrize(
    ("structure", "classes", "loss"), [(s, *outcome) for s in STRUCTURES for outcome in OUTCOMES]
)


def grown(data, **settings):
    defaults = {"n_families": 4, "n_splits": 30, "prune": False, "seed": 5}
    defaults |= {"engine": "r", "level": False}
    return rpf("y ~ .", data, **defaults | settings)


def wide(p=120):
    x = uniform_frame(RRandom(1), 90, p).round(1)
    return x.assign(y=x.x1 * x.x2 + x.x3)


def with_outlier(data):
    return data.assign(y=data.y.mask(data.index == 3, 1e9))


@pytest.mark.parametrize(
    ("data", "settings"),
    [
        (mixed(), {}),
        (mixed(), {"delete_leaves": False, "n_try_split_points": 7}),
        (mixed(), {"min_leaf_rows": 20, "share_candidates": 1}),
        (mixed(), {"split_decay_rate": 9, "n_splits": 300, "max_interaction": 1}),
        (mixed(12), {"split_decay_rate": 400}),
        (mixed().assign(y=lambda d: d.y + 1e12), {}),
        (mixed().assign(y=lambda d: 0.1 * d.tied), {"n_splits": 300}),
        (with_outlier(mixed()), {}),
        (make_data(RRandom(1), 9000), {"n_splits": 40}),
        (make_data(RRandom(1), 9000).round(3), {"n_splits": 40}),
        (make_data(RRandom(1), 9000).round(4), {"n_splits": 40, "min_leaf_rows": 70}),
        (wide(), {}),
    ],
    ids=[
        "plain",
        "kept",
        "runs out",
        "decays",
        "underflows",
        "far",
        "exact",
        "outlier",
        "tall",
        "tall with many ties",
        "tall with few ties",
        "wide",
    ],
)
def test_shortcuts_give_the_family_of_the_plain_procedure(data, settings):
    forest = grown(data, **{"n_families": 1, "n_splits": 150} | settings)
    history, training = forest.grown, forest.training
    found = [
        (number, slot, k, history.cuts[k][cut - 1], *steps)
        for (number, slot, k, cut), steps in zip(history.splits, history.steps, strict=True)
    ]
    seed = family_seeds(RRandom(5), 1)[0]
    assert found == twins.grow_family(training.x, training.y, forest.params, seed)
    stream, n = twins.Twister(seed), len(data)
    counts = np.bincount([stream.below(n) for _ in range(n)], minlength=n)
    np.testing.assert_array_equal(forest.in_bag[0], counts)


@GRID
def test_components_add_up_and_probabilities_sum_to_one(structure, classes, loss):
    data = mixed(classes=classes, missing=True)
    model = grown(
        data, split_structure=structure, loss=loss, n_families=10, prune=True, keep_forest=True
    )
    for fitted in (model, model.fit):
        parts, scores = fitted.predict_components(data), fitted.predict(data, "numeric").to_numpy()
        by_class = parts.m.to_numpy().reshape(len(data), -1, scores.shape[1])
        np.testing.assert_allclose(
            by_class.sum(axis=1) + np.array(parts.intercept), scores, 0, 1e-12
        )
        if classes:
            np.testing.assert_allclose(fitted.predict(data).sum(axis=1), 1, 0, 1e-14)


@GRID
def test_fewer_splits_are_the_start_of_more_on_any_threads(structure, classes, loss):
    data, settings = mixed(classes=classes), {"split_structure": structure, "loss": loss}
    short = grown(data, n_splits=12, nthreads=1, **settings).grown
    long = grown(data, n_splits=40, nthreads=3, **settings).grown
    early = long.splits[:, 0] < 12
    assert 0 < early.sum() < len(early)
    np.testing.assert_array_equal(short.splits, long.splits[early])
    np.testing.assert_array_equal(short.steps, long.steps[early])


@GRID
@pytest.mark.parametrize("deterministic", [False, True])
def test_leaves_keep_their_size_and_constraints(structure, classes, loss, deterministic):
    groups = [{"x1", "x2"}, {"x2", "flag", "group"}]
    forest = grown(
        mixed(classes=classes, missing=True),
        split_structure=structure,
        loss=loss,
        min_leaf_rows=9,
        interaction_constraints=groups,
        n_families=1,
        deterministic=deterministic,
    )
    trees = forest.leaves.trees
    cells = locate(trees.cuts, forest.training.x)
    counts = np.ones(cells.shape[1]) if deterministic else forest.in_bag[0].astype(int)
    assert len(trees) > 2
    for index, columns in enumerate(trees.columns):
        assert any({forest.design.names[k] for k in columns} <= group for group in groups)
        assert (twins.inside(trees, index, cells).all(axis=2) @ counts >= 9).all()


@GRID
def test_a_binary_predictor_can_be_split(structure, classes, loss):
    data = mixed()[["flag", "tied"]]
    y = 3.0 * data.flag + (data.tied > 3) * (classes != 2) * data.flag
    data["y"] = y.astype(str) if classes else y + data.tied / 100
    forest = grown(data, split_structure=structure, loss=loss)
    assert "flag" in set(rpf_boxes(forest).tree)


@pytest.mark.parametrize("structure", STRUCTURES)
def test_missing_or_not_is_always_tried(structure):
    data = mixed(400, missing=True)[["x2"]]
    data["y"] = 0.5 + 10 * data.x2.isna()
    forest = grown(data, split_structure=structure, n_splits=1, n_try_split_points=1)
    new = {"x2": [np.nan, -np.inf, -5, 0, 5]}
    np.testing.assert_allclose(forest.predict(new)[".pred"], [10.5, 0.5, 0.5, 0.5, 0.5])


@pytest.mark.parametrize(
    "settings",
    [{}, {"min_leaf_rows": 15}, {"split_structure": "tree_then_leaf"}, {"loss": "logit"}],
    ids=str,
)
def test_pausing_does_not_change_the_chosen_forest(settings, monkeypatch):
    data = mixed(classes=3 * ("loss" in settings))
    scouted = grown(data, n_families=40, n_splits=None, **settings)
    monkeypatch.setattr(path, "_SCOUTS", 100)
    monkeypatch.setattr(path, "_LONGEST_STRIDE", 1)
    stepwise = grown(data, n_families=40, n_splits=None, **settings)
    counts = scouted.oob_path.n_splits.tolist()
    direct = grown(data, n_families=40, n_splits=counts[-1], oob_path=counts, **settings)
    assert scouted.splits_oob == stepwise.splits_oob
    assert scouted.oob_path.equals(stepwise.oob_path)
    assert scouted.oob_path.equals(direct.oob_path)
    early = direct.grown.splits[:, 0] < scouted.params.n_splits
    np.testing.assert_array_equal(scouted.grown.steps, direct.grown.steps[early])


def test_a_pool_too_large_to_keep_is_grown_again():
    # Of so many families, each has little room to pause in. Only the first is grown.
    forest = grown(wide(), n_families=1, n_splits=90)
    training, seeds = forest.training, family_seeds(RRandom(5), 20_000)
    arguments = ranked(training.x)[1], [False] * 120, training.y, 0, forest.params, []
    staged, direct = (_core.Grower(*arguments, seeds, [30, 90], 99) for _ in range(2))
    for grower, n_rounds in ((staged, 30), (staged, 90), (direct, 90)):
        grower.extend(1, n_rounds, 1, None)
    for checkpoint in (0, 1):
        np.testing.assert_array_equal(staged.sums(checkpoint), direct.sums(checkpoint))
    np.testing.assert_array_equal(staged.in_bag()[0], forest.in_bag[0])


def test_sizes_beyond_the_limits_are_refused_at_once():
    data = pd.DataFrame({"x": np.arange(200_000)})
    with pytest.raises(ValueError, match="Lower n_families"):
        grown(data.assign(y=data.x), n_families=50_000)
    with pytest.raises(ValueError, match='loss="exponential"'):
        grown(data.assign(y=pd.Categorical(data.x % 100)))


@pytest.mark.parametrize("n_rows", [150, 5000])
def test_the_path_follows_from_the_families(n_rows):
    forest = grown(mixed(n_rows), n_families=7, oob_path=[30])
    x, y, left_out = forest.training.x, forest.training.y, forest.in_bag == 0
    scores = np.array([twins.forest_scores(forest.family(b), x)[:, 0] for b in range(1, 8)])
    errors = []
    for i in np.flatnonzero(left_out.any(axis=0)):
        even, odd = (scores[half::2, i][left_out[half::2, i]] for half in (0, 1))
        m = len(even) + len(odd)
        both = len(even) and len(odd)
        noise = (even.mean() - odd.mean()) ** 2 / (1 / len(even) + 1 / len(odd)) if both else 0
        errors.append((y[i] - (even.sum() + odd.sum()) / m) ** 2 - (1 / m - 1 / 7) * noise)
    assert forest.oob_path.oob_rmse[0] == pytest.approx(np.sqrt(np.mean(errors)), rel=1e-12)
    assert forest.oob_path.attrs["n_rows"] == len(errors)


def test_reaching_the_cap_warns(monkeypatch):
    monkeypatch.setattr(path, "MAX_CHOSEN_SPLITS", 25)
    with pytest.warns(UserWarning, match="still falling at 25 splits"):
        forest = grown(make_data(RRandom(1), 2000), n_families=20, n_splits=None)
    assert forest.splits_oob.capped


def test_two_classes_under_l2_are_regression_on_zero_and_one():
    data, settings = mixed(classes=2), {"n_families": 12, "n_splits": None, "prune": True}
    with pytest.warns(UserWarning, match="fitted by regression"):
        numeric = grown(data.assign(y=data.y.cat.codes), **settings)
    classifier = grown(data, loss="L2", **settings)
    assert classifier.oob.equals(numeric.oob)
    assert classifier.predict(data, "link").equals(numeric.predict(data))


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("loss", ["logit", "exponential"])
@pytest.mark.parametrize("min_leaf_rows", [1, 1000], ids=["one split", "none"])
def test_exact_steps_give_each_class_its_count_plus_a_share(classes, loss, min_leaf_rows):
    data = mixed(classes=classes).assign(flag=lambda d: d.x1 > 0)[["flag", "y"]]
    settings = {"deterministic": True, "n_families": 1, "min_leaf_rows": min_leaf_rows}
    forest = grown(data, loss=loss, n_splits=1, **settings)
    side = data[data.flag] if min_leaf_rows == 1 else data
    expected = (side.y.value_counts(sort=False) + 1 / classes) / (len(side) + 1)
    np.testing.assert_allclose(forest.predict({"flag": [True]}).iloc[0], expected, 1e-12)


def test_without_exact_step_a_leaf_takes_one_newton_step():
    data = mixed(classes=2).assign(flag=lambda d: d.x1 > 0)[["flag", "y"]]
    forest = grown(data, deterministic=True, n_families=1, n_splits=1, exact_step=False)
    second = data.y[data.flag] == "v"
    expected = (second - 0.5).sum() / (0.25 * len(second) + 0.25)
    assert forest.predict({"flag": [True]}, "link").iloc[0, 0] == pytest.approx(expected)


def test_l1_takes_the_split_with_the_least_absolute_error():
    data = mixed(40, classes=2)[["x1", "y"]].sort_values("x1")
    settings = {"deterministic": True, "n_families": 1, "n_try_split_points": 99}
    forest = grown(data, loss="L1", n_splits=1, **settings)
    y = data.y.cat.codes.to_numpy()
    errors = [sum(abs(side - side.mean()).sum() for side in (y[:a], y[a:])) for a in range(1, 40)]
    assert forest.grown.splits[0, 3] == 1 + np.argmin(errors)
