"""Plain calls on data where R's growth goes wrong, and on similar data where it does not."""

import numpy as np
import pandas as pd
import pytest

from randplantfor import prune_components, rpf

N_NEW = 5000
QUICK = {"n_families": 2, "n_splits": 2, "prune": False, "seed": 1}


def loss(model, data):
    predicted = model.predict(data)
    if model.mode == "regression":
        return np.mean((predicted[".pred"] - data.y) ** 2)
    columns = predicted.columns.get_indexer(".pred_" + data.y.astype(str))
    return -np.log(predicted.to_numpy()[np.arange(len(data)), columns]).mean()


def numbers(r, n, p=3):
    return pd.DataFrame(r.normal(size=(n, p)), columns=[f"x{k + 1}" for k in range(p)])


def levels(r, n_training, shares):
    """Every level has a training row."""
    drawn = r.choice(len(shares), n_training + N_NEW, p=shares / np.sum(shares))
    drawn[r.choice(n_training, len(shares), replace=False)] = np.arange(len(shares))
    return drawn


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("n", "shares", "rare"),
    [(1200, np.ones(100), True), (1000, np.ones(50), False), (2000, np.r_[900, [1] * 160], False)],
    ids=["rare class", "numbers", "one common level"],
)
def test_an_idle_factor_of_many_levels_does_no_harm(n, shares, rare, seed):
    r = np.random.default_rng(seed)
    data = numbers(r, n + N_NEW).assign(g=pd.Categorical(levels(r, n, shares)))
    noise = r.logistic(size=len(data)) if rare else r.normal(size=len(data))
    data["y"] = data.x1 + noise > 3.4 if rare else 0.5 * data.x1 + noise
    model, without = (rpf(f, data[:n], seed=seed) for f in ("y ~ .", "y ~ . - g"))
    assert (model.params.engine, without.params.engine) == ("fast", "r")
    assert "many levels of 'g'" in model.departures[0]
    assert loss(model, data[n:]) < 1.02 * loss(without, data[n:])
    assert model.estimate.loss > 0.96 * without.estimate.loss


@pytest.mark.parametrize("seed", range(3))
def test_one_row_less_is_no_cliff(seed):
    r = np.random.default_rng(seed)
    g = levels(r, 999, np.ones(100))
    data = numbers(r, len(g)).assign(g=pd.Categorical(g))
    data["y"] = r.normal(0, 2, 100)[g] + r.normal(size=len(g))
    errors = [loss(rpf("y ~ .", data[:n], seed=seed), data[1000:]) ** 0.5 for n in (999, 1000)]
    assert max(errors) < 1.1
    assert errors[0] == pytest.approx(errors[1], rel=0.02)


@pytest.mark.parametrize(("seed", "n_levels"), [(0, 200), (1, 200), (2, 30)])
def test_levels_are_sorted_for_ordered_classes(seed, n_levels):
    r = np.random.default_rng(seed)
    g, effects = levels(r, 3000, np.ones(n_levels)), r.normal(0, 1.5, n_levels)
    data = numbers(r, len(g)).assign(g=pd.Categorical(g))
    data["y"] = pd.cut(effects[g] + r.normal(size=len(g)), [-99, -1, 1, 99], labels=list("abc"))
    ours, theirs = (rpf("y ~ .", data[:3000], engine=e, seed=seed) for e in ("auto", "r"))
    assert ours.params.engine == "fast"
    order = effects[np.array(ours.factor_levels["g"], int)]
    assert abs(np.corrcoef(order, np.arange(n_levels))[0, 1]) > 0.9
    assert loss(ours, data[3000:]) < loss(theirs, data[3000:]) * (1 if n_levels > 100 else 1.02)


@pytest.mark.parametrize(("n", "n_levels", "classes"), [(60, 6, 0), (1000, 24, 0), (1000, 12, 3)])
def test_factors_with_enough_rows_keep_the_growth_of_r(n, n_levels, classes):
    r = np.random.default_rng(0)
    data = numbers(r, n).assign(g=pd.Categorical(np.arange(n) % n_levels))
    y = pd.qcut(data.x1, classes) if classes else data.x1
    forest = rpf(data, y, **QUICK)
    assert (forest.params.engine, forest.departures) == ("r", ())


def test_many_levels_whose_effects_decide_their_order_keep_the_growth_of_r():
    r = np.random.default_rng(0)
    g, noise = np.arange(4000) % 100, r.normal(size=4000)
    x = {"g": pd.Categorical(g)}
    assert rpf(x, noise, **QUICK).params.engine == "fast"
    assert rpf(x, noise + r.normal(size=100)[g], **QUICK).params.engine == "r"


def test_levels_that_keep_their_order_leak_nothing():
    data = numbers(np.random.default_rng(0), 200).assign(g=pd.Categorical(np.arange(200) % 100))
    assert rpf("x1 ~ .", data, **QUICK).params.engine == "fast"
    assert rpf("x1 ~ .", data, keep_level_order=["g"], **QUICK).params.engine == "r"


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("engine", ["auto", "fast"])
def test_copies_of_rows_change_little(engine, seed):
    r = np.random.default_rng(seed)
    data = pd.DataFrame(r.uniform(-1, 1, (2000 + N_NEW, 5))).rename(columns=lambda k: f"x{k + 1}")
    data["y"] = data.x1 + np.sin(3 * data.x2) + r.normal(size=len(data))
    once = rpf("y ~ .", data[:2000], engine=engine, seed=seed)
    twice = rpf("y ~ .", data.iloc[r.permutation(4000) % 2000], engine=engine, seed=seed)
    assert "2,000 of the 4,000 rows are copies" in twice.departures[0]
    assert list(twice.beta.index) == ["x1", "x2"]
    assert loss(twice, data[2000:]) < 1.02 * loss(once, data[2000:])
    assert twice.estimate.loss == pytest.approx(once.estimate.loss, rel=0.02)


def test_an_oversampled_class_is_not_learnt_by_heart():
    r = np.random.default_rng(0)
    data = numbers(r, 1000).assign(y=np.arange(1000) < 50)
    model = rpf("y ~ .", data.iloc[np.r_[:1000, r.integers(50, size=900)]], seed=0)
    assert "copies" in model.departures[0]
    assert model.estimate.loss > 0.95 * np.log(2)


DISCRETE = {
    "flags": lambda r: r.integers(0, 2, (2000, 10)),
    "sparse": lambda r: r.random((2000, 40)) < 0.04,
    "rounded": lambda r: r.normal(size=(2000, 2)).round(1),
    "dummies": lambda r: np.hstack([np.eye(4)[r.integers(4, size=2000)] for _ in range(5)]),
    "many zeros": lambda r: r.exponential(size=(2000, 3)) * (r.random((2000, 3)) < 0.3),
}
OUTCOMES = {
    "noisy": lambda r, f: f + r.normal(size=len(f)),
    "whole": lambda r, f: np.rint(5 * f + r.normal(size=len(f))),
    "exact": lambda r, f: f,
    "classes": lambda r, f: f > r.logistic(size=len(f)),
}


@pytest.mark.parametrize("outcome", OUTCOMES)
@pytest.mark.parametrize("predictors", DISCRETE)
def test_rows_that_coincide_by_chance_are_not_copies(predictors, outcome):
    r = np.random.default_rng(0)
    x = DISCRETE[predictors](r).astype(float)
    y = OUTCOMES[outcome](r, x[:, 0] - 2 * x[:, 1])
    assert rpf(x, y, **QUICK).departures == ()
    assert "copies" in rpf(np.r_[x, x], np.r_[y, y], **QUICK).departures[0]


def test_given_folds_may_divide_copies():
    data = numbers(np.random.default_rng(0), 101).eval("y = x1 + x2").iloc[np.r_[:101, :101]]
    forest = rpf("y ~ x1 + x3", data, prune=False, seed=1)
    folds = prune_components(forest, rule="D", fold_id=np.arange(202) % 5).fold_id
    assert list(folds) == 2 * list(np.arange(101) % 5 + 1)


@pytest.mark.parametrize("setting", [{"max_candidates": 20}, {"loss": "exponential"}])
@pytest.mark.parametrize("fault", ["copies", "many levels"])
def test_a_setting_of_r_keeps_its_growth_with_a_warning(fault, setting):
    data = numbers(np.random.default_rng(0), 100).eval("y = x1 > 0")
    data = (
        pd.concat([data, data]) if fault == "copies" else data.assign(g=pd.Categorical(data.index))
    )
    with pytest.warns(UserWarning, match=f"unsound.*{fault}.*{next(iter(setting))}"):
        forest = rpf("y ~ .", data, **setting, **QUICK)
    assert (forest.params.engine, forest.departures) == ("r", ())
    with pytest.raises(ValueError, match="Only R's growth has"):
        rpf("y ~ .", data, engine="fast", **setting, **QUICK)


@pytest.mark.filterwarnings("error")
def test_under_r_the_data_are_taken_as_they_are():
    data = numbers(np.random.default_rng(0), 100).assign(g=pd.Categorical(range(100)))
    forest = rpf("x1 ~ .", pd.concat([data, data]), engine="r", **QUICK)
    assert (forest.params.engine, forest.departures) == ("r", ())
    assert forest.factor_levels["g"] == tuple(data.sort_values("x1").g)
