"""The estimators follow scikit-learn's conventions, and give the models of `rpf`."""

import inspect

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import Pipeline
from sklearn.utils.estimator_checks import check_estimator

from datasets import mixed, penguins
from randplantfor import rpf
from randplantfor.sklearn import RandomPlantedForestClassifier as Classifier
from randplantfor.sklearn import RandomPlantedForestRegressor as Regressor

SMALL = {"n_families": 10, "n_splits": 30}


def rows(classes=0):
    x = mixed(classes=classes, missing=True)
    return x, x.pop("y")


@pytest.mark.parametrize("kind", [Regressor, Classifier])
@pytest.mark.filterwarnings("ignore:The outcome 'y' has only the values")
def test_check_estimator(kind):
    results = check_estimator(kind(**SMALL, n_jobs=1), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_the_settings_and_their_defaults_are_those_of_rpf():
    theirs = {name: one.default for name, one in inspect.signature(rpf).parameters.items()}
    theirs |= {"n_families": 200, "loss": "logit"}
    ours = Classifier().get_params()
    assert ours.keys() - theirs.keys() == {"unknown", "random_state", "n_jobs"}
    left_out = "x y formula data seed nthreads purify export_forest oob_path former"
    assert theirs.keys() - ours.keys() == set(left_out.split())
    assert all(ours[name] == theirs[name] for name in ours.keys() & theirs.keys())


@pytest.mark.parametrize("container", [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas])
@pytest.mark.parametrize("prune", [True, False])
def test_the_regressor_is_rpf(container, prune):
    x, y = rows()
    regressor = Regressor(**SMALL, prune=prune, random_state=3, n_jobs=2).fit(container(x), y)
    expected = rpf(x, y, **SMALL, prune=prune, seed=3, nthreads=1).predict(x)[".pred"]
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
    classifier = Classifier(**SMALL, loss=loss, random_state=3, n_jobs=1).fit(x, y)
    model = rpf(x, y, **SMALL, loss=loss, seed=3, nthreads=1)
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
    expected = rpf(x, labels, **SMALL, seed=1, nthreads=1).predict(x, "class")
    assert classifier.predict(x).tolist() == expected[".pred_class"].tolist()


def test_an_unseen_value_is_averaged_out_by_default():
    x, y = rows()
    regressor = Regressor(**SMALL, random_state=1, n_jobs=1).fit(x, y)
    new = x.assign(group="new", x1=np.nan)
    expected = regressor.model_.predict(new, unknown="average")[".pred"]
    assert_array_equal(regressor.predict(new), expected)
    with pytest.raises(ValueError, match="'group' has the level 'new'"):
        regressor.set_params(unknown="error").predict(new)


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
