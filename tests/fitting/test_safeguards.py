"""Plain calls on data where R's stop or R's pruning goes wrong, and on data where they do not."""

import math

import numpy as np
import pytest

from datasets import make_data, mixed
from randplantfor import RRandom, load, prune_components, rpf, tune_control

N_NEW = 5000


def running_example(r, n):
    x = r.uniform(-1, 1, (n, 5))
    x1, x2, x3, x4, _ = x.T
    return x, np.sin(np.pi * x1) + x2 + 2 * x1 * x3 + 3 * x2 * x3 * x4 + r.normal(0, 0.3, n)


def rmse(model, x, y):
    return math.sqrt(np.mean((model.predict(x)[".pred"] - y) ** 2))


def chosen(model):
    table = model.cv if model.oob is None else model.oob
    (row,) = table[table.one_se].itertuples()
    assert (row.rule, row.tau) == (model.rule, model.tau)
    return row


def says(model, words):
    return any(words in sentence for sentence in model.departures)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_on_ordinary_data_the_model_is_that_of_r(classes, seed):
    data = mixed(500, seed, classes) if classes else make_data(RRandom(seed), 500)
    ours, theirs = (rpf("y ~ .", data, engine=engine, seed=seed) for engine in ("auto", "r"))
    assert ours.departures == theirs.departures == ()
    assert ours.predict(data).equals(theirs.predict(data))
    assert ours.oob.equals(theirs.oob)
    assert ours.oob_path.equals(theirs.oob_path)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("effect", [1, 30])
def test_binary_predictors_do_not_read_the_outcome_back(effect, seed):
    r = np.random.default_rng(seed)
    x = r.integers(0, 2, (1000, 10))
    model = rpf(x, effect * x[:, 0] + r.normal(size=1000), seed=seed)
    assert list(model.beta.index) == ["x1"]
    assert rmse(model, x, effect * x[:, 0]) < 0.1
    assert chosen(model).oob_rmse == pytest.approx(1, abs=0.06)


def test_r_keeps_its_fault_and_pruning_follows_the_forest():
    r = np.random.default_rng(0)
    x = r.integers(0, 2, (1000, 10))
    y = x[:, 0] + r.normal(size=1000)
    ours, theirs = (
        prune_components(rpf(x, y, engine=engine, prune=False, seed=0), seed=1)
        for engine in ("auto", "r")
    )
    assert len(theirs.beta) > 100
    assert theirs.departures == ()
    assert len(ours.beta) == 1
    assert says(ours, "read each row's outcome back")
    assert 'engine="r"' in repr(ours)
    assert "negative" in repr(ours)


@pytest.mark.parametrize("seed", range(10))
def test_binary_predictors_of_few_rows_do_not_read_the_class_back(seed):
    r = np.random.default_rng(seed)
    x = r.integers(0, 2, (200 + N_NEW, 10))
    y = r.logistic(size=len(x)) < 2 * x[:, 0] - 1
    model = rpf(x[:200], y[:200], seed=seed)
    p = model.predict(x[200:])[".pred_True"]
    # The true probabilities have 0.582, and a constant has 0.693.
    assert -np.log(np.where(y[200:], p, 1 - p)).mean() < 0.63
    assert "x1" in model.beta
    assert len(model.beta) <= 3


@pytest.mark.parametrize("seed", range(6))
def test_noise_is_not_learnt(seed):
    r = np.random.default_rng(seed)
    x = r.integers(0, 2, (1000, 10))
    model = rpf(x, r.normal(size=1000), seed=seed)
    assert len(model.beta) < 5
    assert rmse(model, x, 0) < 0.15
    assert chosen(model).oob_rmse == pytest.approx(1, abs=0.06)


@pytest.mark.parametrize("classes", [False, True])
@pytest.mark.filterwarnings("ignore:The outcome 'y' has only")
def test_a_model_that_is_no_better_than_a_constant_is_one(classes, tmp_path):
    r = np.random.default_rng(0)
    x, y = r.normal(size=(80, 4)), r.random(80) < 0.3
    rpf(x, y if classes else 1.0 * y, seed=1).save(tmp_path / "model.rpf")
    model = load(tmp_path / "model.rpf")
    assert says(model, "constant")
    assert (len(model.beta), chosen(model).n_kept) == (0, 0)
    np.testing.assert_allclose(model.predict(x).iloc[:, -1], y.mean())


@pytest.mark.parametrize(("seed", "outlier"), [(0, 40), (1, 40), (2, 15)])
def test_an_outlier_prunes_nothing_real_away(seed, outlier):
    x, y = running_example(np.random.default_rng(seed), 2000 + N_NEW)
    y[0] = outlier
    model = rpf(x[:2000], y[:2000], seed=seed)
    assert list(model.beta.index) == ["x1", "x2", "x1:x3", "x2:x3:x4"]
    assert rmse(model, x[2000:], y[2000:]) < 0.36


@pytest.mark.parametrize("seed", range(3))
def test_weak_effects_on_rare_counts_are_kept(seed):
    r = np.random.default_rng(seed)
    x = r.uniform(-1, 1, (40_000, 4))
    model = rpf(x, r.poisson(0.1 * np.exp(x @ [0.7, 0.4, 0.2, 0.2])), seed=seed)
    assert {"x1", "x2", "x3", "x4"} <= set(model.beta.index)
    assert says(model, "More components")


@pytest.mark.parametrize("seed", range(5))
def test_a_skewed_outcome_keeps_what_its_forest_has_learnt(seed):
    x, y = running_example(np.random.default_rng(seed), 2000 + 4 * N_NEW)
    model = rpf(x[:2000], np.exp(y[:2000]), keep_forest=True, seed=seed)
    new = x[2000:], np.exp(y[2000:])
    assert rmse(model, *new) < 1.1 * rmse(model.fit, *new)


@pytest.mark.parametrize("seed", [10, 11, 13])
def test_growth_crosses_the_plateau_before_a_pure_interaction(seed):
    r = np.random.default_rng(seed)
    x = r.uniform(-1, 1, (2000 + N_NEW, 20))
    y = 5 * x[:, :3].prod(axis=1) + r.normal(0, 0.3, len(x))
    model = rpf(x[:2000], y[:2000], seed=seed)
    assert rmse(model, x[2000:], y[2000:]) < 0.4
    assert says(model, "Growth went on") or says(model, "pruned model gained")
    assert rpf(x[:2000], y[:2000], engine="r", prune=False, seed=seed).params.n_splits < 30


def test_growth_goes_on_for_a_gain_that_only_pruning_shows():
    r = np.random.default_rng(1)
    x = r.uniform(-1, 1, (6000, 20))
    y = 2 * x[:, 5] + 5 * x[:, 0] * x[:, 1] * x[:, 2] + r.normal(0, 0.3, len(x))
    model = rpf(x[:2000], y[:2000], seed=1)
    assert says(model, "pruned model gained")
    assert rmse(model, x[2000:], y[2000:]) < 0.4


def test_tuning_does_not_reward_a_feigned_error():
    r = np.random.default_rng(0)
    x = r.integers(0, 2, (1000, 10))
    control = tune_control(search=[3, 5], min_leaf_rows=1, neighbours=False)
    model = rpf(x, x[:, 0] + r.normal(size=1000), tune=control, seed=0)
    assert model.tune.search.oob_rmse.min() > 0.97
    assert says(model, "tuning")


def clustered(seed):
    """Thirty groups that the predictors tell apart, and nothing to learn for a new group."""
    r = np.random.default_rng(seed)
    group = np.arange(600) % 30
    x = r.normal(size=(30, 3))[group] + r.normal(0, 0.01, (600, 3))
    return x, r.normal(size=30)[group] + r.normal(0, 0.2, 600), group


@pytest.mark.parametrize("seed", range(3))
def test_given_folds_are_honoured(seed):
    x, y, group = clustered(seed)
    model = prune_components(rpf(x, y, prune=False, seed=seed), fold_id=group % 5)
    assert model.select_by == "cv"
    assert says(model, "given folds")
    assert chosen(model).cv_rmse > 0.8 * y.std()
    assert model.estimate.loss == pytest.approx(chosen(model).cv_rmse ** 2)


def test_asking_for_the_out_of_bag_error_despite_the_folds_warns():
    x, y, group = clustered(0)
    forest = rpf(x, y, n_families=20, prune=False, seed=0)
    with pytest.warns(UserWarning, match="cross-validation over fold_id"):
        assert prune_components(forest, fold_id=group % 5, select_by="oob").select_by == "oob"


@pytest.mark.parametrize(("n_rows", "seed"), [(600, 0), *((150, seed) for seed in range(6))])
def test_given_folds_of_unrelated_rows_change_nothing(n_rows, seed):
    data = mixed(n_rows, seed)
    settings = {"n_families": 30, "prune": False, "seed": seed}
    forests = (rpf("y ~ .", data, engine=engine, **settings) for engine in ("auto", "r"))
    ours, theirs = (prune_components(f, fold_id=data.index % 5, seed=seed) for f in forests)
    assert ours.departures == ()
    assert ours.oob.equals(theirs.oob)


def test_a_forest_too_deep_to_take_apart_is_grown_less_deep():
    r = np.random.default_rng(0)
    x, y = running_example(r, 3000 + N_NEW)
    x = np.column_stack([x, r.uniform(-1, 1, (len(x), 20))])
    model = rpf(x[:3000], y[:3000], max_interaction=0, seed=0)
    assert says(model, f"max_interaction was lowered to {model.params.max_interaction}")
    assert rmse(model, x[3000:], y[3000:]) < 0.36


def test_under_r_such_a_forest_is_refused_before_it_is_grown():
    r = np.random.default_rng(0)
    x = r.uniform(-1, 1, (3000, 25))
    # To grow so many families would take minutes.
    with pytest.raises(ValueError, match="too many to take it apart"):
        rpf(x, r.normal(size=3000), max_interaction=0, n_splits=3000, n_families=9999, engine="r")


def test_a_shallow_forest_without_a_limit_is_that_of_r():
    data = mixed(200).assign(**{f"z{k}": RRandom(k).runif(200) for k in range(3)})
    ours, theirs = (rpf("y ~ .", data, max_interaction=0, engine=e, seed=1) for e in ("auto", "r"))
    assert ours.params.max_interaction == 8
    assert ours.predict(data).equals(theirs.predict(data))
