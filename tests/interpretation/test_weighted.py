"""Weights, offsets and log links in every table."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics

import randplantfor as rp
from randplantfor.design import Observations
from randplantfor.interpretation.losses import Loss
from randplantfor.objectives import objective_for


@pytest.fixture(scope="module")
def counts():
    rng = np.random.default_rng(1)
    data = pd.DataFrame({"x": rng.uniform(-1, 1, 3000), "z": rng.integers(0, 8, 3000) / 4})
    data = data.assign(g=rng.choice(list("abc"), 3000), w=rng.integers(0, 4, 3000))
    data["time"] = rng.uniform(0.1, 2, 3000)
    rates = np.exp(1 + data.x * data.z + np.log(2) * (data.g == "b"))
    data["n"] = rng.poisson(data.time * rates)
    formula = "n ~ x + z + g + offset(log(time))"
    return rp.rpf(formula, data, loss="poisson", weights="w", seed=1, nthreads=1), data


TABLES = {
    "importance": lambda m, d: rp.importance(m, d),
    "by predictor": lambda m, d: rp.importance(m, d, by="predictor"),
    "dependence": lambda m, d: rp.partial_dependence(m, "z", d)[["value"]],
    "of the mean": lambda m, d: rp.partial_dependence(m, "z:g", d, type="numeric")[["value"]],
    "ale": lambda m, d: rp.ale(m, "x", d, bins=5)[["value"]],
    "h": lambda m, d: rp.interaction_strength(m, d),
    "h of the mean": lambda m, d: rp.interaction_strength(m, d, by="predictor", type="numeric"),
}


@pytest.mark.parametrize("kind", TABLES)
def test_a_weight_counts_as_so_many_copies_whatever_its_scale(counts, kind):
    model, data = counts[0], counts[1].head(200)
    copies = data.loc[data.index.repeat(data.w)].drop(columns="w")
    weighted = data.assign(w=data.w * 1e-3, g=data.g.where(data.w > 0, "never seen"))
    pd.testing.assert_frame_equal(TABLES[kind](model, weighted), TABLES[kind](model, copies))


def test_shares_are_weighted_with_and_without_the_rows(counts):
    model, data = counts
    assert_allclose(rp.importance(model, data).share, rp.importance(model).share, rtol=1e-6)


def test_explanations_add_up_with_the_offset(counts):
    model, data = counts
    scores = model.predict(data, "link")[".pred"]
    shap, steps = rp.shap_values(model, data), rp.explain(model, data.iloc[5])
    assert_allclose(shap.sum(axis=1), scores, atol=1e-12)
    assert_allclose(shap["(Offset)"], np.log(data.time))
    assert steps["value"].sum() == pytest.approx(scores[5])
    assert steps.attrs["mean"] == pytest.approx(model.predict(data)[".pred"][5])
    with pytest.raises(ValueError, match="no column 'time'"):
        rp.explain(model, data.iloc[5].drop("time"))


@pytest.mark.parametrize("offset", [None, 0])
def test_dependence_is_the_weighted_mean_prediction(counts, offset):
    model, data = counts
    each = [model.predict(data.assign(g=g), offset=offset)[".pred"] for g in "abc"]
    options = {"type": "numeric", "offset": offset}
    assert_allclose(
        rp.partial_dependence(model, "g", data, **options).value, np.average(each, 1, data.w)
    )
    curves = rp.ice(model, "g", data, **options)
    assert_allclose(curves["value"].unstack().T, each)
    assert_allclose(curves["weight"].iloc[::3], data.w / 3)


def test_ratios_are_those_of_the_predictions_and_near_the_truth(counts):
    model, data = counts
    ratios = model.effect("g", reference="a")["ratio"]
    assert_allclose(ratios, [1, 2, 1], rtol=0.08)
    assert ratios["a"] == 1
    assert model.effect("g", ratios=True)["ratio"][data.groupby("g").w.sum().idxmax()] == 1
    reference, row = {"x": 0.2, "z": 1.0, "g": "a"}, data.iloc[[7]]
    product = model.predict(pd.DataFrame([reference]), offset=0).iloc[0, 0]
    for name in model.beta.index:
        grid = {part: row[part].tolist() for part in name.split(":")}
        product *= model.effect(name, grid=grid, reference=reference)["ratio"].item()
    assert product == pytest.approx(model.predict(row, offset=0).iloc[0, 0])


def test_other_links_have_differences_but_no_ratios(pruned):
    plain, against = (pruned[0].effect("group", reference=level) for level in (None, "b"))
    assert_allclose(against, plain - plain.loc["b"])
    with pytest.raises(ValueError, match="Ratios need a log link"):
        pruned[0].effect("group", ratios=True)


def test_permutation_importance_is_of_the_weighted_deviance(counts):
    model, data = counts
    result = rp.permutation_importance(model, data, seed=1)
    assert result.attrs["loss"] == "mean deviance"
    pd.testing.assert_frame_equal(
        result, rp.permutation_importance(model, data[data.w > 0], seed=1)
    )
    assert result.predictor[0] == "x"


def test_weighted_losses_are_those_of_scikit_learn():
    rng = np.random.default_rng(1)
    scores, y, w = rng.normal(size=(60, 1)).round(1), rng.integers(0, 2, 60) * 1.0, rng.random(60)
    rows = Observations(y=y, weights=w)
    auc = 1 - Loss.of(objective_for("logit", 2), "auc")(scores, rows)
    assert auc == pytest.approx(metrics.roc_auc_score(y, scores[:, 0], sample_weight=w))
    deviance = metrics.mean_poisson_deviance(y, np.exp(scores[:, 0]), sample_weight=w)
    assert Loss.of(objective_for("poisson"), None)(scores, rows) == pytest.approx(deviance)
