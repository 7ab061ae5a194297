"""The figures that the R package's documentation prints, each to its last digit.

They hold under the default engine. R printed them before it had the argument `level`.
"""

import json
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from datasets import iris, make_data, mtcars, penguins, sim, uniform_frame
from randplantfor import RRandom, prune_components, rpf, rpf_boxes, tune_control

# Decimals keep the number of digits that R printed.
CASES = json.loads(Path(__file__).with_name("published.json").read_text(), parse_float=Decimal)[
    "cases"
]


def assert_printed(found, printed):
    printed = printed if isinstance(printed, list) else [printed]
    for value, figure in zip(np.ravel(found).tolist(), printed, strict=True):
        if isinstance(figure, Decimal):
            assert Decimal(value).quantize(figure) == figure
        else:
            assert value == figure


def assert_columns(table, case, *names):
    for name in names:
        assert_printed(table[name], case[name])


def assert_splits(model, case):
    assert model.fit.splits_oob.n_splits == case["n_splits"]
    assert model.fit.splits_oob.stopped_at == case["stopped_at"]


def rmse(model, data):
    return np.sqrt(np.mean((model.predict(data)[".pred"] - data["y"]) ** 2))


def train_and_test():
    rng = RRandom(3)
    return make_data(rng, 1000), make_data(rng, 2000), rng


def product_example(n):
    rng = RRandom(1)
    x = uniform_frame(rng, n, 4)
    return x, x.x1 + 2 * x.x2 * x.x3 + rng.rnorm(n, sd=0.3), rng


def test_orders_then_constraints():
    train, test, rng = train_and_test()
    models = [rpf("y ~ .", train, max_interaction=k, n_families=50, seed=rng) for k in (1, 2, 3)]
    assert_printed([rmse(model, test) for model in models], CASES["growing/orders"]["test_rmse"])
    groups = [["x1", "x2"], ["x3", "x4"]]
    model = rpf("y ~ .", sim(), interaction_constraints=groups, n_families=50, seed=rng)
    assert_columns(model.components, CASES["growing/constraints"], "component", "share", "kept")


def test_oob_path():
    train = train_and_test()[0]
    forest = rpf("y ~ .", train, n_families=50, n_splits=1600, oob_path=True, prune=False, seed=10)
    assert_columns(forest.oob_path.head(6), CASES["splits/oob_path"], *forest.oob_path.columns)


def test_default_pruning():
    case, (train, test, _) = CASES["pruning/default"], train_and_test()
    model = rpf("y ~ .", train, seed=10, keep_forest=True)
    assert_splits(model, case)
    assert_printed(rmse(model.fit, test), case["forest_test_rmse"])
    assert_printed(rmse(model, test), case["pruned_test_rmse"])
    first = model.display.first
    assert len(first.components) == case["nonzero_components"]
    assert list(model.beta.index) == case["kept"]
    assert_columns(first.oob, case["first_oob"], "rule", "oob_rmse", "se_mse", "n_kept")
    for mark in ("min", "one_se"):
        assert_printed(first.oob.loc[first.oob[mark], ["rule", "tau"]], case["first_oob"][mark])
    assert_columns(model.display.forms, case["forms"], *case["forms"])


def test_cross_validated_pruning():
    train = train_and_test()[0]
    forest = rpf("y ~ .", train, n_families=50, prune=False, seed=10)
    table = prune_components(forest, train, select_by="cv", seed=1).cv
    assert_columns(table[table.one_se], CASES["pruning/cv"], "rule", "tau", "cv_rmse", "n_kept")


def test_reading():
    case, rng = CASES["reading/default"], RRandom(2)
    data = make_data(rng, 2000)
    model = rpf("y ~ .", data, seed=rng)
    assert_splits(model, case)
    assert model.seed == case["fold_seed"]
    assert_printed(model.intercept, case["intercept"])
    assert_columns(model.components, case, "component", "share", "beta", "model_share")
    assert_printed(model.predict_components(data).m.iloc[0], case["components_row_1"])
    coarse = model.display.coarse["x2:x3:x4"]
    assert list(coarse.C) == case["coarse"]["C"]
    assert_printed(coarse.cuts["x3"], case["coarse"]["cuts"])
    assert_printed(coarse.var_kept, case["coarse"]["var_kept"])


def test_prune_components_example():
    case, (x, y, rng) = CASES["prune_components/example"], product_example(600)
    forest = rpf(x, y, max_interaction=2, n_families=20, n_splits=50, prune=False, seed=rng)
    model = prune_components(forest, x, y, seed=1)
    assert_printed(model.intercept, case["intercept"])
    assert_columns(model.oob, case, "oob_rmse")
    table = prune_components(forest, x, y, seed=1, select_by="cv").cv
    assert_columns(table, case, "cv_rmse")
    assert_printed(table.n_kept, case["cv_n_kept"])


def test_sizes():
    fits = [rpf("y ~ .", make_data(RRandom(1), n), seed=2, prune=False) for n in (250, 500, 1000)]
    assert [forest.params.n_splits for forest in fits] == CASES["speed/sizes"]["n_splits"]


def test_mtcars():
    case, data = CASES["rpf/mtcars"], mtcars()
    model = rpf("mpg ~ .", data, seed=1)
    first = model.display.first
    assert_splits(model, case)
    assert len(first.components) == case["nonzero_components"]
    assert_printed([first.tau, len(model.beta)], [case["tau"], case["n_kept"]])
    assert first.rule == case["rule"]
    assert_printed(model.intercept, case["intercept"])
    assert_printed(model.predict(data.head(3)), case["pred_first_rows"])


def test_tuning():
    case, train = CASES["splits/tune"], train_and_test()[0]
    control = tune_control(search=[3, 5, 7], min_leaf_rows=[1, 20], neighbours=False)
    names = [name for name in case if name != "steps"]
    assert_columns(rpf("y ~ .", train, tune=control, seed=10).tune.search, case, *names)
    quick = rpf("y ~ .", train, tune="quick", seed=10).tune.search
    assert_columns(quick, {name: case[name][1:3] for name in names}, *names)


def test_tune_control_example():
    case, (x, y, rng) = CASES["tune_control/example"], product_example(400)
    control = tune_control(search=[3, 5], min_leaf_rows=[1, 20], neighbours=False)
    search = rpf(x, y, max_interaction=2, n_families=10, tune=control, seed=rng).tune.search
    assert_columns(search, case, *(name for name in case if name != "steps"))


@pytest.mark.parametrize("loss", ["exponential", "logit"])
def test_pure_leaf(loss):
    case = CASES["classification/pure_leaf"]
    x = uniform_frame(RRandom(1), 200, 2, 0, 1)
    data = x.assign(y=np.where(x.x1 > 0.5, "b", "a"))
    forests = [
        rpf(
            "y ~ .",
            data,
            loss=loss,
            n_families=1,
            n_splits=rounds,
            prune=False,
            level=False,
            seed=3,
        )
        for rounds in case["rounds"]
    ]
    point = pd.DataFrame({"x1": [0.9], "x2": [0.5]})
    assert_printed([forest.predict(point, "link") for forest in forests], case[f"{loss}_score"])
    assert [len(rpf_boxes(forest)) - 1 for forest in forests] == case[f"{loss}_leaves"]


def test_penguins_sex():
    case, data = CASES["classification/sex"], penguins().dropna()
    model = rpf("sex ~ .", data, level=False, seed=1)
    assert_splits(model, case)
    assert (model.seed, model.rule) == (case["fold_seed"], case["rule"])
    assert_printed([model.tau, model.intercept], [case["tau"], case["intercept"]])
    assert len(model.display.first.components) == case["nonzero_components"]
    row = model.predict_components(data).m.iloc[0]
    assert list(row.index) == case["component"]
    assert_printed(row, case["components_row_1"])
    assert_printed(model.predict(data.head(6))[".pred_male"], case["prob_male_first_rows"])


def test_penguins_species():
    case, data = CASES["classification/species"], penguins().dropna()
    model = rpf("species ~ .", data, level=False, seed=1, keep_forest=True)
    first = model.display.first
    assert_splits(model, case)
    assert len(first.components) == case["nonzero_components"]
    assert first.rule == case["default"]["rule"]
    assert_printed(first.tau, case["default"]["tau"])
    given = prune_components(model.fit, data, rule="R", tau=0.1)
    assert list(given.beta.index) == case["given"]["component"]
    for pruned, name in ((model, "default"), (given, "given")):
        printed = case[name]["intercept"]
        assert_columns(pruned.predict_components(data).intercept, printed, *printed)


def test_iris():
    case, data = CASES["rpf/iris"], iris()
    found = rpf("Species ~ .", data, n_families=50, level=False, seed=1).predict(
        data.iloc[[0, 50, 100]]
    )
    for species in ("setosa", "versicolor", "virginica"):
        assert_printed(found[f".pred_{species}"], case[species])
