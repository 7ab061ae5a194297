import pickle
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import twins
from datasets import mixed, uniform_frame
from randplantfor import (
    PrunedModel,
    RRandom,
    is_purified,
    predict,
    predict_components,
    purify,
    rpf,
    rpf_boxes,
)


def grown(data, **settings):
    defaults = {"n_families": 3, "n_splits": 40, "prune": False, "seed": 1}
    return rpf("y ~ .", data, **defaults | settings)


@pytest.mark.parametrize(
    ("classes", "settings"),
    [(0, {}), (0, {"max_interaction": 5, "n_splits": 90}), (0, {"delete_leaves": False}), (3, {})],
)
def test_components_follow_their_definition(classes, settings):
    forest = grown(mixed(40, classes=classes, missing=True), **settings)
    x = forest.design.encode(mixed(6, seed=2, missing=True)).x
    intercept, sums = forest.decomposition()
    np.testing.assert_allclose(intercept, twins.component(forest, (), x)[0], 0, 1e-13)
    for columns, values in zip(sums.columns, sums.each(x), strict=True):
        np.testing.assert_allclose(values, twins.component(forest, columns, x), 0, 1e-12)
    np.testing.assert_allclose(forest.terms[1].total(x), twins.forest_scores(forest, x), 0, 1e-13)


def test_components_of_a_forest_that_needs_many_patches():
    forest = grown(mixed(300)[["x1", "x2", "y"]].assign(x3=RRandom(4).runif(300)), n_splits=900)
    x = forest.training.x[:3]
    found = forest.decomposition()[1].each(x)[-1]
    np.testing.assert_allclose(found, twins.component(forest, (0, 1, 2), x), 0, 1e-12)


def test_too_high_an_order_predicts_but_is_not_purified():
    data = pd.DataFrame(np.eye(200, 100)).add_prefix("x").assign(y=RRandom(1).runif(200))
    forest = grown(data, max_interaction=0, n_splits=9000, n_families=1, max_candidates=1)
    assert max(map(len, forest.leaves.trees.columns)) > 12
    expected = twins.forest_scores(forest, forest.training.x)
    np.testing.assert_allclose(forest.predict(data), expected, 0, 1e-13)
    with pytest.raises(ValueError, match="lower max_interaction"):
        forest.purify()


def test_the_remainder_holds_what_was_not_asked_for():
    data = mixed()
    forest = grown(data)
    parts = predict_components(forest, data, max_interaction=2, predictors=["tied", "x1", "x2"])
    assert list(parts.m) == ["x1", "x2", "tied", "x1:x2", "tied:x1", "tied:x2"]
    assert list(parts.x) == ["tied", "x1", "x2"]
    total = parts.intercept + parts.m.sum(axis=1) + parts.remainder
    np.testing.assert_allclose(total, predict(forest, data)[".pred"], 0, 1e-13)
    assert forest.predict_components(data).remainder is None


def test_only_purify_marks_a_forest():
    data = mixed()
    forest = grown(data)
    before, everything = forest.predict(data), forest.predict_components(data).m
    assert not is_purified(forest)
    assert purify(forest, maxp_interaction=1) is forest
    assert is_purified(forest)
    capped = forest.predict_components(data)
    assert capped.m.equals(everything[list(forest.design.names)])
    assert capped.remainder is not None
    assert forest.purify().predict_components(data).m.equals(everything)
    assert forest.predict(data).equals(before)


@pytest.mark.parametrize("prune", [False, True])
def test_an_unknown_value_is_averaged_out(prune):
    data = mixed(400)
    model = grown(data, prune=prune, n_families=10)
    new = data.head(3).assign(group=["a", "z", "a"], x1=[0.5, 0.5, np.nan])
    with pytest.raises(ValueError, match="'z'"):
        model.predict(new)
    known = model.predict_components(new.assign(group="a", x1=0.5))
    expected = known.m.copy()
    for row, name in ((1, "group"), (2, "x1")):
        assert name in expected
        expected.loc[row, [name in column.split(":") for column in expected]] = 0
    found = model.predict_components(new, unknown="average")
    assert found.m.equals(expected)
    assert found.x.isna().sum().sum() == 2
    scores = model.predict(new, unknown="average")[".pred"]
    np.testing.assert_allclose(scores, known.intercept + expected.sum(axis=1), 0, 1e-13)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_no_rows_give_empty_frames(classes):
    data = mixed(classes=classes)
    forest = grown(data)
    assert forest.predict(data.head(0)).shape == (0, classes or 1)
    assert list(forest.predict_components(data.head(0)).m) == list(
        forest.predict_components(data).m
    )


def test_types_of_prediction():
    data = mixed(classes=3).set_axis(range(1000, 1150))
    forest = grown(data)
    probabilities, link = forest.predict(data), forest.predict(data, "link")
    assert list(probabilities) == list(link) == [".pred_u", ".pred_v", ".pred_w"]
    assert probabilities.index.equals(data.index)
    np.testing.assert_allclose(link.sum(axis=1), 0, atol=1e-13)
    np.testing.assert_allclose(np.exp(link).div(np.exp(link).sum(axis=1), axis=0), probabilities)
    labels = forest.predict(data, "class")[".pred_class"]
    assert list(labels) == list(probabilities.idxmax(axis=1).str[-1])
    with pytest.warns(UserWarning, match='no predictions of type "prob"'):
        assert list(grown(mixed()).predict(data, "prob")) == [".pred"]


@pytest.mark.parametrize("purified", [False, True])
def test_the_listed_boxes_add_up_to_the_family(purified):
    data = uniform_frame(RRandom(1), 60, 3).assign(y=lambda d: d.x1 * d.x2 + d.x3)
    forest = grown(data, n_splits=15, purify=purified)
    boxes, total = rpf_boxes(forest, family=2), 0
    assert boxes.tree[0] == "(Intercept)"
    assert boxes.x1_upper.max() == data.x1.max() + 0.02
    for box in boxes.to_dict("records"):
        names = box["tree"].split(":") if box["order"] else []
        holds = [data[k].between(box[f"{k}_lower"], box[f"{k}_upper"], "left") for k in names]
        total = total + box["value"] * np.all(holds, axis=0)
    np.testing.assert_allclose(total, forest.family(2).predict(data)[".pred"], 0, 1e-13)
    with pytest.raises(ValueError, match="family must be a whole number from 1 to 3"):
        rpf_boxes(forest, 0)


def test_exported_leaves_are_the_listed_ones():
    forest = grown(mixed(), export_forest=True)
    family, boxes = forest.forest[1], rpf_boxes(forest, 2)
    assert family["variables"][0] == [0]
    np.testing.assert_array_equal(np.concatenate(family["values"])[:, 0], boxes.value)
    lower = np.concatenate(family["intervals"])[:, 0, 0]
    np.testing.assert_array_equal(lower, boxes.x1_lower.fillna(forest.training.x[:, 0].min()))


@pytest.mark.parametrize("classes", [0, 3])
@pytest.mark.parametrize("prune", [False, True])
def test_pickles_predict_and_print_the_same(prune, classes):
    data = mixed(classes=classes, missing=True)
    model = grown(data, prune=prune, n_families=10)
    expected = model.predict_components(data).m
    copy = pickle.loads(pickle.dumps(model))
    assert copy.predict(data).equals(model.predict(data))
    assert copy.predict_components(data).m.equals(expected)
    assert repr(copy) == repr(model)


def test_summaries_state_the_fit():
    settings = {"min_leaf_rows": 2, "interaction_constraints": [["x2", "x1", "flag"], ["tied"]]}
    model = grown(mixed(500), n_families=20, n_splits=None, prune=True, **settings)
    text, chosen = " ".join(model.summary().split()), model.fit.splits_oob
    assert f"Intercept: {model.intercept:.6g}" in text
    assert f"20 families of {chosen.n_splits} splits" in text
    assert f"stopped at {chosen.stopped_at}" in text
    assert f"seed {model.seed}" in text
    assert "{x1, x2, flag}, {tied}" in text
    assert all(name in text for name in model.beta.index)
    assert f"and {len(model.beta) - 1} more" in model.summary(n_show=1)
    assert "min_leaf_rows=2" in repr(model.fit)
    assert "not kept" in repr(model.fit)
    error, constant = np.sqrt([model.estimate.loss, model.estimate.constant_loss])
    assert f"RMSE {error:#.3g} on new rows" in repr(model)
    assert f"a constant has {constant:#.3g}" in repr(model)
    assert "families" not in repr(model)


def test_printing_says_what_a_reader_could_get_wrong():
    record = grown(mixed(200, classes=2), n_families=10, prune=True, engine="r").record
    first, second = record.design.outcome.classes
    assert f"log-odds of y = {second}, against {first}" in repr(PrunedModel(record))
    many = pd.concat([record.components] * 60).assign(model_share=1.013)
    text = repr(PrunedModel(replace(record, components=many, departures=("It differs.",))))
    for words in ("partly cancel", "max_components=20", 'engine="r" gives', "- It differs."):
        assert words in text


def test_renaming_a_prediction_in_place_leaves_the_next_alone():
    data = mixed()
    forest = rpf("y ~ .", data, n_families=2, n_splits=5, prune=False, seed=1)
    predicted = forest.predict(data)
    with suppress(ValueError):  # pandas 3 refuses
        predicted.columns.values[0] = "mine"
    assert forest.predict(data).columns.tolist() == [".pred"]


def test_a_models_tables_cannot_mislead():
    model = grown(mixed(300), prune=True, n_families=10, n_splits=None)
    before = model.summary()
    beta, components, first = model.beta, model.components, model.display.first.beta
    beta.iloc[0] = first.iloc[0] = components.loc[0, "share"] = 0
    assert 0 not in (
        model.beta.iloc[0],
        model.display.first.beta.iloc[0],
        model.components.share[0],
    )
    for copy in (model, pickle.loads(pickle.dumps(model))):
        for array in (copy.store.weights, copy.fold_id, copy.oob_scores, copy.store.cuts[0]):
            with pytest.raises(ValueError, match="read-only"):
                array[0] = 0
    with pytest.raises(AttributeError, match="cannot be changed"):
        model.tau = 0.5
    assert model.summary() == before


def test_a_predictor_that_is_not_used_may_be_anything():
    data = mixed(400).assign(y=lambda d: d.x1)
    model = grown(data, prune=True, n_families=10)
    assert model.sets == (("x1",),)
    for new in (data.assign(group="new", x2=np.nan), data[["x1"]]):
        assert model.predict(new).equals(model.predict(data))
        assert model.predict_components(new).m.equals(model.predict_components(data).m)
