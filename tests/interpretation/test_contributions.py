import json
import math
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
    rpf,
    shap_values,
)
from randplantfor.interpretation import terms


def test_shap_values_are_shapley_values(forest, predicted):
    model, data = forest
    names, result = model.design.names, shap_values(model, data)
    for row in (0, int(data.x2.isna().argmax())):
        worth = {
            frozenset(own): predicted(model, data.assign(**data.loc[row, list(own)])).mean()
            for size in range(6)
            for own in combinations(names, size)
        }
        for name in names:
            slow = sum(
                (worth[own | {name}] - worth[own]) / (5 * math.comb(4, len(own)))
                for own in worth
                if name not in own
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
        own = parts.loc[:, parts.columns.str.split("__class:").str[0] == name]
        assert_allclose(table, own, atol=1e-12)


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


def test_a_row_of_an_array():
    x = np.arange(60.0).reshape(30, 2)
    model = rpf(x, x[:, 0], n_families=2, n_splits=5, prune=False, seed=1)
    assert explain(model, x[3])["value"].sum() == pytest.approx(model.predict(x).iloc[3, 0])
    with pytest.raises(ValueError, match="one row, not 30"):
        explain(model, x)
    with pytest.raises(TypeError, match="made by rpf"):
        shap_values(x, model)
