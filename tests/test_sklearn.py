"""The estimators follow scikit-learn's conventions, and give the models of `rpf`."""

import inspect

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_validate
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils.estimator_checks import check_estimator

from datasets import mixed, penguins
from randplantfor import rpf
from randplantfor.sklearn import RandomPlantedForestClassifier as Classifier
from randplantfor.sklearn import RandomPlantedForestRegressor as Regressor

SMALL = {"n_families": 10, "n_splits": 30}
FAST = SMALL | {"engine": "fast"}
# Folds are drawn over rows, so two copies of a row can be parted where a weight of 2 cannot.
RANDOM_FOLDS = dict.fromkeys(
    (f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")),
    "As in scikit-learn's own forests, a weight is not a repeated row.",
)


def rows(classes=0):
    x = mixed(classes=classes, missing=True)
    return x, x.pop("y")


@pytest.mark.parametrize("kind", [Regressor, Classifier])
@pytest.mark.filterwarnings("ignore:The outcome 'y' has only the values")
def test_check_estimator(kind):
    results = check_estimator(kind(n_jobs=1), expected_failed_checks=RANDOM_FOLDS, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 50


def test_the_settings_and_their_defaults_are_those_of_rpf():
    theirs = {name: one.default for name, one in inspect.signature(rpf).parameters.items()}
    theirs["engine"] = None
    ours = Classifier().get_params() | Regressor().get_params()
    assert ours.keys() - theirs.keys() == {"unknown", "random_state", "n_jobs", "class_weight"}
    assert all(ours[name] == theirs[name] for name in ours.keys() & theirs.keys())
    assert {"loss", "tweedie_power", "learning_rate", "tune"} <= Regressor().get_params().keys()


@pytest.mark.parametrize(
    ("settings", "engine"),
    [({}, "fast"), ({"engine": "r"}, "r"), ({"loss": "L1"}, "r"), ({"max_candidates": 9}, "r")],
)
def test_the_engine_is_ours_unless_a_setting_is_r_s(settings, engine):
    assert Classifier(**SMALL, **settings).fit(*rows(2)).model_.params.engine == engine


@pytest.mark.parametrize("container", [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas])
@pytest.mark.parametrize("prune", [True, False])
def test_the_regressor_is_rpf(container, prune):
    x, y = rows()
    regressor = Regressor(**SMALL, prune=prune, random_state=3, n_jobs=2).fit(container(x), y)
    expected = rpf(x, y, **FAST, prune=prune, seed=3, nthreads=1).predict(x)[".pred"]
    assert regressor.feature_names_in_.tolist() == list(x)
    for new in (container(x), x.iloc[:, ::-1]):
        assert_array_equal(regressor.predict(new), expected)
    assert_array_equal(regressor.predict(x.to_numpy()), expected)


@pytest.mark.parametrize("loss", ["logit", "exponential", "L1", "L2"])
@pytest.mark.parametrize(
    "labels", ["ab", "ba", "aB", "cAb", [7, -1], [True, False], [2.0, 0.0, 1.0]]
)
def test_the_classifier_is_rpf_with_sorted_classes(labels, loss):
    x, y = rows(len(labels))
    y = y.cat.rename_categories(list(labels))
    classifier = Classifier(**SMALL, loss=loss, engine="r", random_state=3, n_jobs=1).fit(x, y)
    model = rpf(x, y, **SMALL, loss=loss, engine="r", seed=3, nthreads=1)
    assert classifier.classes_.tolist() == sorted(labels)
    expected = model.predict(x)[[f".pred_{label}" for label in sorted(labels)]]
    assert_array_equal(classifier.predict_proba(x), expected)
    scores = classifier.decision_function(x)
    chosen = (scores > 0).astype(int) if len(labels) == 2 else scores.argmax(axis=1)
    assert_array_equal(classifier.predict(x), classifier.classes_[chosen])
    if loss == "logit" and len(labels) == 2:
        assert_allclose(1 / (1 + np.exp(-scores)), expected.iloc[:, 1])


@pytest.mark.parametrize("container", [list, np.array, pd.Series, pl.Series, pa.array])
def test_text_labels_give_the_model_of_r_s_level_order(container):
    x, y = rows(3)
    labels = y.map({"u": "b", "v": "C", "w": "a"}).tolist()
    classifier = Classifier(**SMALL, random_state=1, n_jobs=1).fit(x, container(labels))
    assert classifier.model_.design.outcome.classes == ("a", "b", "C")
    assert classifier.classes_.tolist() == ["C", "a", "b"]
    expected = rpf(x, labels, **FAST, seed=1, nthreads=1).predict(x, "class")
    assert classifier.predict(x).tolist() == expected[".pred_class"].tolist()


def test_an_unseen_value_is_averaged_out_by_default():
    x, y = rows()
    regressor = Regressor(**SMALL, random_state=1, n_jobs=1).fit(x, y)
    new = x.assign(group="new", x1=np.nan)
    expected = regressor.model_.predict(new, unknown="average")[".pred"]
    assert_array_equal(regressor.predict(new[:19]), expected[:19])
    with pytest.raises(ValueError, match="'x1' has a missing value"):
        regressor.predict(new[:20])
    assert_array_equal(regressor.set_params(unknown="average").predict(new), expected)
    with pytest.raises(ValueError, match="'x1' has a missing value"):
        regressor.set_params(unknown="error").predict(new[:1])


def policies(n=1500):
    r = np.random.default_rng(0)
    x = pd.DataFrame(r.uniform(-1, 1, (n, 3)), columns=["a", "b", "idle"])
    exposure = r.uniform(0.5, 4, n)
    return x, r.poisson(exposure * np.exp(x.a + 0.5 * x.b)), exposure


def test_weights_groups_and_an_offset_are_those_of_rpf():
    x, y, exposure = policies()
    given = {"groups": np.arange(len(y)) // 3, "offset": np.log(exposure)}
    model = rpf(x, y, loss="poisson", weights=exposure, **given, seed=1)
    expected = model.predict(x, offset=given["offset"])[".pred"]
    regressor = Regressor(loss="poisson", random_state=1).fit(x, y, exposure, **given)
    assert_array_equal(regressor.predict(x, given["offset"]), expected)
    with pytest.raises(ValueError, match="needs offset="):
        regressor.predict(x)
    wide = x.assign(w=exposure, **given)
    regressor.fit(wide, y, "w", groups="groups", offset="offset")
    assert_array_equal(regressor.predict(wide), expected)
    assert_array_equal(regressor.predict(wide.to_numpy()), expected)
    assert regressor.feature_importances_[3:].tolist() == [0, 0, 0]


def test_metadata_are_routed():
    x, y, exposure = policies(400)
    params = {"sample_weight": exposure, "groups": np.arange(len(y)) // 4}
    with config_context(enable_metadata_routing=True):
        regressor = Regressor(random_state=1).set_fit_request(sample_weight=True, groups=True)
        regressor.set_score_request(sample_weight=True)
        found = cross_validate(
            regressor, x, y / exposure, cv=GroupKFold(2), params=params, return_estimator=True
        )
    design = found["estimator"][0].model_.design
    assert design.weights is not None
    assert design.groups is not None
    assert found["test_score"].min() > 0.2


@pytest.mark.parametrize("prune", [True, False])
def test_importances_and_the_score_out_of_bag_are_right(prune):
    r = np.random.default_rng(0)
    x = r.normal(size=(6000, 3))
    y = 2 * x[:, 0] + x[:, 1] + r.normal(size=6000)
    regressor = Regressor(prune=prune, random_state=1).fit(x[:3000], y[:3000])
    assert_allclose(regressor.feature_importances_, [0.8, 0.2, 0], atol=0.03)
    assert regressor.oob_score_ == pytest.approx(regressor.score(x[3000:], y[3000:]), abs=0.02)
    classifier = Classifier(prune=prune, random_state=1).fit(x[:3000], y[:3000] > 0)
    accuracy = classifier.score(x[3000:], y[3000:] > 0)
    assert classifier.oob_score_ == pytest.approx(accuracy, abs=0.025)


def test_class_weights_multiply_the_weights():
    x, y, exposure = policies()
    labels = np.where(y > 5, "rare", "common")
    by_class = Classifier(class_weight={"rare": 4}, random_state=1).fit(x, labels, exposure)
    by_row = Classifier(random_state=1).fit(x, labels, exposure * np.where(y > 5, 4, 1))
    assert_allclose(by_class.predict_proba(x), by_row.predict_proba(x))
    rare = Classifier(class_weight="balanced", random_state=1).fit(x, labels).predict_proba(x)[:, 1]
    assert (rare[y > 5].mean() + rare[y <= 5].mean()) / 2 == pytest.approx(0.5, abs=0.03)
    with pytest.raises(ValueError, match="class_weight has 'Rare'"):
        Classifier(class_weight={"Rare": 4}).fit(x, labels)


@pytest.mark.filterwarnings("ignore:.*has no rows of the class")
def test_a_class_without_weight_is_no_class():
    x, y = rows(3)
    classifier = Classifier(random_state=1).fit(x, y, y != "u")
    without = Classifier(random_state=1).fit(x[y != "u"], y[y != "u"])
    assert classifier.classes_.tolist() == ["v", "w"]
    assert_array_equal(classifier.predict_proba(x), without.predict_proba(x))


def test_an_estimator_of_an_array_takes_a_frame_by_position():
    x, y, _ = policies(200)
    regressor = Regressor(random_state=1).fit(x.to_numpy(), y)
    expected = regressor.predict(x.to_numpy())
    assert_array_equal(regressor.predict(x), expected)
    assert_array_equal(regressor.predict(x.set_axis(["x0", "x1", "x2"], axis=1)), expected)


def test_a_dictionary_of_columns_is_a_frame():
    x, y, _ = policies(200)
    expected = Regressor(**SMALL, random_state=1).fit(x, y).predict(x)
    assert_array_equal(
        Regressor(**SMALL, random_state=1).fit(dict(x), y).predict(dict(x)), expected
    )


@pytest.mark.parametrize("output", ["default", "pandas"])
def test_a_pipeline_may_encode_the_levels_itself(output):
    x = pd.DataFrame({"slot": [f"{hour:02}:00" for hour in range(8)] * 40})
    y = np.tile(np.arange(8.0), 40) + np.random.default_rng(0).normal(0, 0.1, 320)
    encoder = OneHotEncoder(sparse_output=output == "default").set_output(transform=output)
    assert make_pipeline(encoder, Regressor(random_state=1)).fit(x, y).score(x, y) > 0.98


def test_a_numpy_random_state_draws_a_seed_that_repeats_the_fit():
    x, y = rows()
    first, again = (Regressor(**SMALL, random_state=np.random.RandomState(1)) for _ in range(2))
    seed = first.fit(x, y).model_.params.seed
    for other in (again, Regressor(**SMALL, random_state=seed, n_jobs=None)):
        assert_array_equal(other.fit(x, y).predict(x), first.predict(x))


def test_a_boolean_outcome_of_a_regressor_is_numbers():
    x, y = rows()
    with pytest.warns(UserWarning, match="fitted by regression"):
        assert Regressor(**SMALL).fit(x, y > 1).model_.mode == "regression"


@pytest.mark.parametrize(
    ("estimator", "change", "message"),
    [
        (Regressor(), lambda y: y, "must be numbers"),
        (Regressor(), lambda y: y.cat.codes.astype("Int64").shift(), "missing .* in 1 row"),
        (Classifier(), lambda y: y.cat.codes.shift(), "missing .* in 1 row"),
        (Classifier(), lambda y: y.astype(object).shift(), "missing .* in 1 row"),
        (Classifier(), lambda y: y.cat.codes / 3, "continuous"),
        (Classifier(), lambda y: y.sort_values(), "in another order"),
        (Classifier(class_weight={"u": -1}), lambda y: y, r"class_weight\['u'\] must be at least"),
        (Classifier(loss="L1", learning_rate=0.5), lambda y: y, "Leave one of them out"),
        (Classifier(n_jobs=0), lambda y: y, "n_jobs"),
        (Classifier(unknown="ignore"), lambda y: y, "unknown"),
    ],
)
def test_refusals(estimator, change, message):
    x, y = rows(3)
    with pytest.raises(ValueError, match=message):
        estimator.fit(x, change(y))
    assert not hasattr(estimator, "model_")


def test_a_grid_search_over_a_pipeline_on_raw_data():
    x = penguins()
    y = x.pop("species")
    select = make_column_transformer(("drop", ["year"]), remainder="passthrough")
    forest = Classifier(**SMALL, random_state=1, n_jobs=1)
    pipeline = Pipeline([("select", select.set_output(transform="pandas")), ("forest", forest)])
    search = GridSearchCV(
        pipeline,
        {"forest__max_interaction": [1, 2]},
        scoring="roc_auc_ovr",
        cv=KFold(3, shuffle=True, random_state=1),
        error_score="raise",
    )
    assert search.fit(x, y).best_score_ > 0.99
