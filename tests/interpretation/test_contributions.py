import json
import math
import sys
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from randplantfor import (
    effect,
    explain,
    importance,
    interaction_strength,
    partial_dependence,
    prune_components,
    reasons,
    rpf,
    shap_values,
)
from randplantfor.interpretation import terms


def test_shap_values_are_shapley_values(forest, predicted):
    model, data = forest
    names, result = model.design.names, shap_values(model, data)
    for row in (0, int(data.x2.isna().argmax())):
        worth = {
            frozenset(part): predicted(model, data.assign(**data.loc[row, list(part)])).mean()
            for size in range(6)
            for part in combinations(names, size)
        }
        for name in names:
            slow = sum(
                (worth[part | {name}] - worth[part]) / (5 * math.comb(4, len(part)))
                for part in worth
                if name not in part
            )
            assert result.loc[row, name] == pytest.approx(slow, abs=1e-11)


def test_shap_values_add_up_to_the_score(fitted, predicted, monkeypatch):
    model, data = fitted
    monkeypatch.setattr(terms, "BLOCK", 500)
    rows = data.assign(group=data.group.replace("a", "new")).set_axis(data.index + 7)
    result, scores = shap_values(model, rows, unknown="average"), predicted(model, rows)
    assert result.index.equals(rows.index)
    assert_allclose(result.to_numpy().reshape(len(rows), 6, -1).sum(axis=1), scores, atol=1e-11)


@pytest.mark.parametrize("by", ["component", "predictor"])
def test_an_explanation_adds_up_from_any_form_of_row(fitted, predicted, by):
    model, data = fitted
    data = data[data.x2.isna()]
    result = explain(model, data.head(1), by=by)
    assert_allclose(result.filter(like="value").sum(), predicted(model, data)[0], atol=1e-11)
    assert result["at"].str.contains("x2 = missing").any()
    for row in (data.iloc[0], data.iloc[0].to_dict()):
        pd.testing.assert_frame_equal(explain(model, row, by=by), result)
    json.dumps(result.attrs)


def test_importance_measures_the_components(fitted):
    model, data = fitted
    result, parts = importance(model, data), model.predict_components(data).m
    owner = parts.columns.str.split("__class:").str[0]
    whole = model.predict(data, "numeric").var().sum()
    assert_allclose(result.share, parts.var().groupby(owner).sum()[result.component] / whole)
    assert_allclose(result.mean_abs, parts.abs().mean().groupby(owner).mean()[result.component])
    assert result.share.is_monotonic_decreasing
    assert_allclose(importance(model).share, result.share)


def test_importance_by_predictor_and_order(forest):
    model, data = forest
    result, parts = importance(model, by="predictor"), model.predict_components(data).m
    assert_allclose(result.mean_abs, shap_values(model).abs().mean()[result.predictor])
    slow = parts.T.groupby(parts.columns.str.count(":") + 1).sum().abs().mean(axis=1)
    assert_allclose(importance(model, by="order").set_index("order").mean_abs.sort_index(), slow)


def test_an_effect_is_the_component_at_its_labels(fitted):
    model, data = fitted
    for name in importance(model).groupby("order").head(2).component:
        table = effect(model, name.split(":")[::-1], resolution=5)
        rows = data.iloc[[0] * len(table)].reset_index().assign(**table.index.to_frame(index=False))
        parts = model.predict_components(rows).m
        part = parts.loc[:, parts.columns.str.split("__class:").str[0] == name]
        assert_allclose(table, part, atol=1e-12)


def test_a_main_effect_has_every_step_and_the_missing_value(forest):
    model, data = forest
    table, parts = effect(model, "x2"), model.predict_components(data).m
    places = np.where(data.x2.isna(), -1, table.index[:-1].searchsorted(data.x2, "right") - 1)
    assert_allclose(table["value"].iloc[places], parts["x2"], atol=1e-12)
    assert table.attrs["complete"]
    assert not effect(model, "x2", resolution=3).attrs["complete"]
    assert list(effect(model, "group").index[:4]) == ["a", "b", "c", "d"]


def test_a_model_without_components(forest):
    model, data = prune_components(forest[0], tau=0.99, rule="D"), forest[1]
    assert importance(model).empty
    assert importance(model, data).empty
    assert importance(model, data, by="order").empty
    assert interaction_strength(model, data).empty
    assert (interaction_strength(model, data, by="predictor").h2 == 0).all()
    assert explain(model, data.head(1))["value"].tolist() == [model.intercept]
    assert_allclose(shap_values(model, data).sum(axis=1), model.intercept)
    assert_allclose(partial_dependence(model, "x1", data)["value"], model.intercept)
    with pytest.raises(ValueError, match="did not keep the component 'x1'"):
        effect(model, "x1")


def test_importance_without_rows_does_not_pass_over_arguments(pruned):
    model, data = pruned
    with pytest.raises(ValueError, match="weights are for the rows in data"):
        importance(model, weights=data.tied)
    with pytest.raises(ValueError, match="unknown must be one of"):
        importance(model, unknown="skip")


def test_a_row_of_an_array():
    x = np.arange(60.0).reshape(30, 2)
    model = rpf(x, x[:, 0], n_families=2, n_splits=5, prune=False, seed=1)
    assert explain(model, x[3])["value"].sum() == pytest.approx(model.predict(x).iloc[3, 0])
    with pytest.raises(ValueError, match="one row, not 30"):
        explain(model, x)
    with pytest.raises(TypeError, match="made by rpf"):
        shap_values(x, model)


def test_merged_predictors_are_one_player(forest, predicted):
    model, data = forest
    players = {"x": ["x1", "x2"], "others": ["tied", "flag", "group"]}
    row = data.iloc[0]
    result = shap_values(model, data, merge=players)
    assert list(result) == ["x", "others", "(Intercept)"]
    assert_allclose(result.sum(axis=1), predicted(model, data)[:, 0])
    steps = explain(model, row, merge=players).set_index("component")["value"]
    assert set(steps.index) == {"(Intercept)", "x", "others", "others:x"}
    assert result.x[0] == pytest.approx(steps["x"] + steps["others:x"] / 2)
    parts = model.predict_components(data).m
    together = parts[[name for name in parts if set(name.split(":")) <= {"x1", "x2"}]].sum(axis=1)
    assert steps["x"] == pytest.approx(together[0])
    shares = importance(model, merge=players).set_index("component").share
    assert shares["x"] == pytest.approx(together.var() / predicted(model, data).var(ddof=1))


@pytest.mark.parametrize(
    ("merge", "message"),
    [
        ({"a": ["x1"], "b": ["x1", "x2"]}, "in two lists"),
        ({"x1": ["x2", "tied"]}, "name of the predictor 'x1'"),
        ({"a": ["x9"]}, "no predictor 'x9'"),
        ({"x1:x2": ["tied"]}, "names another term"),
        ({"(Intercept)": ["tied"]}, "names another term"),
        (["x1", "x2"], "must be a dict"),
    ],
)
def test_a_bad_merge_names_the_cause(forest, merge, message):
    with pytest.raises((ValueError, TypeError), match=message):
        shap_values(forest[0], merge=merge)


@pytest.mark.parametrize("by", ["component", "predictor"])
def test_reasons_are_the_first_lines_of_each_explanation(fitted, by, monkeypatch):
    model, data = fitted
    monkeypatch.setattr(sys.modules[reasons.__module__], "_TERMS_AT_ONCE", 3)
    monkeypatch.setattr(sys.modules[reasons.__module__], "BLOCK", 100)
    rows = data.set_axis(data.index + 7)
    for direction, strength in (("both", abs), ("down", np.negative)):
        result = reasons(model, rows, by=by, direction=direction)
        for label in (7, 60):
            found, steps = result.loc[label], explain(model, rows.loc[label], by=by).set_index(by)
            values = steps[f"value_{found['class']}" if "class" in found else "value"].iloc[1:]
            best = strength(values).nlargest(4).loc[lambda sizes: sizes > 0].index
            assert found.filter(like="reason").dropna().tolist() == list(best)
            assert_allclose(found.filter(like="value").dropna().astype(float), values[best])
    if "class" in result:
        assert (result["class"] == model.predict(rows, "class")[".pred_class"].astype(str)).all()


def test_a_thinned_effect_and_the_histograms_keep_a_heavy_tie_apart():
    rng = np.random.default_rng(1)
    x = pd.DataFrame({"a": np.where(rng.random(3000) < 0.5, 0, rng.normal(size=3000))})
    x["b"] = rng.random(3000)
    y = (5 * (x.a == 0) + np.sin(3 * x.a)) * x.b
    forest = rpf(x, y, n_families=10, n_splits=400, prune=False, engine="r", seed=1)
    model, n_tied = prune_components(forest, tau=0, rule="D"), (x.a == 0).sum()
    table = effect(model, "a", resolution=4)["value"]
    assert table[0.0] == effect(model, "a", grid=[0])["value"].item()
    assert table.index[table.index > 0][0] < 0.05
    assert model.marginals[0].counts.max() == n_tied
    [pair] = [footprint for footprint in model.footprints if len(footprint.columns) == 2]
    assert pair.mass.sum() == len(x)
    assert pair.mass.sum(axis=1).max() == pytest.approx(n_tied, rel=0.02)
