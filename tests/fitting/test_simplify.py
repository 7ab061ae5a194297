"""A simplified model has few round bands, keeps totals and directions, and says what it lost."""

import io
from collections import defaultdict
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest

from datasets import mixed
from randplantfor import PrunedModel, load, prune_components, rpf, to_tables
from randplantfor.design import Predictor
from randplantfor.fitting.simplify.banding import Banding
from randplantfor.fitting.simplify.values import averaged, on_values
from randplantfor.records.round_numbers import roundest_between

SMALL = {"n_families": 10, "seed": 1, "nthreads": 1}


def claims(n=4000, seed=1):
    """Exposure rises with age, and two of the predictors are related."""
    rng = np.random.default_rng(seed)
    age = rng.integers(18, 90, n)
    d = pd.DataFrame({"age": age, "score": rng.normal(size=n) + age / 30})
    d["score"] = d.score.mask(rng.random(n) < 0.05)
    d["area"] = rng.choice([f"a{i}" for i in range(12)], n)
    d["exposure"] = rng.uniform(0.2, 1, n) * age / 20
    link = (
        np.sin(age / 12)
        + d.score.fillna(5) * (0.2 + 0.2 * (age > 50))
        + d.area.str[1:].astype(int) / 9
    )
    return d.assign(y=rng.poisson(d.exposure * np.exp(link - 1)))


@cache
def fitted(kind):
    if kind == "poisson":
        formula, data = "y ~ age + score + area + offset(log(exposure))", claims()
        return rpf(formula, data, loss="poisson", monotone={"score": 1}, seed=1, nthreads=1), data
    data = mixed(1000, classes={"regression": 0, "two": 2, "three": 3}[kind], missing=True)
    return rpf("y ~ .", data, **SMALL), data


@pytest.fixture(params=["regression", "two", "three", "poisson"])
def kind(request):
    return request.param


def reloaded(model):
    model.save(file := io.BytesIO())
    return load(io.BytesIO(file.getvalue()))


@pytest.mark.parametrize("max_bands", [2, 3, 8])
def test_all_components_share_a_few_bands(kind, max_bands):
    model, data = fitted(kind)
    simple = model.simplify(max_bands)
    bands = defaultdict(set)
    for table in to_tables(simple).values():
        for name in table.index.names:
            bands[name].add(table.index.get_level_values(name).nunique())
    assert max(map(max, bands.values())) == max_bands
    pairs = zip(simple.design.predictors, simple.store.cuts, strict=True)
    assert all(len(cuts) < max_bands for predictor, cuts in pairs if not predictor.levels)
    assert simple.sets == model.sets
    assert reloaded(simple).predict(data).equals(simple.predict(data))
    assert reloaded(model).simplify(max_bands).predict(data).equals(simple.predict(data))
    assert f"at most {max_bands} bands" in repr(simple)


def test_totals_are_kept_exactly_with_rows_and_closely_without(kind):
    model, data = fitted(kind)
    totals = model.predict(data).sum()
    for simple, error in [(model.simplify(8, data), 1e-10), (model.simplify(8), 0.01)]:
        np.testing.assert_allclose(simple.predict(data).sum(), totals, error)


def test_totals_are_weighted_and_need_no_outcome():
    model, data = fitted("two")
    weights = np.where(data.x1 > 0, 9.0, 1.0) * (data.index > 5)
    simple = model.simplify(3, data.drop(columns="y"), weights=weights)
    np.testing.assert_allclose(weights @ simple.predict(data), weights @ model.predict(data), 1e-10)
    assert simple.simplification.errors is None


def test_the_loss_is_reported():
    model, data = fitted("regression")
    simple = model.simplify(4, data)
    before, after = (one.predict(data)[".pred"] for one in (model, simple))
    lost = simple.simplification
    assert lost.errors == pytest.approx(
        [np.sqrt(((data.y - p) ** 2).mean()) for p in (before, after)]
    )
    assert lost.variance_lost == pytest.approx((after - before).var() / before.var())
    change = simple.oob_scores - model.oob_scores
    np.testing.assert_allclose(change[~np.isnan(change)], (after - before)[~np.isnan(change[:, 0])])
    assert model.simplify(4, data[::2]).oob_scores is None
    simple = model.simplify(4)
    true = (simple.predict(data)[".pred"] - before).var() / before.var()
    # Without data, the loss and the shares are estimated on made-up rows.
    assert simple.simplification.variance_lost == pytest.approx(true, rel=0.2)
    assert not simple.simplification.is_measured
    shares = simple.predict_components(data).m.var() / simple.predict(data)[".pred"].var()
    found = simple.components.set_index("component")["model_share"][shares.index]
    np.testing.assert_allclose(found, shares, atol=0.03)


@pytest.mark.parametrize("has_rows", [False, True])
def test_a_monotone_effect_stays_so(has_rows):
    model, data = fitted("poisson")
    simple = model.simplify(5, data if has_rows else None)
    grid = pd.DataFrame(
        product(range(18, 90, 3), data.area.unique(), np.linspace(-3, 7, 101)),
        columns=["age", "area", "score"],
    )
    scores = simple.predict(grid, "link", offset=0).to_numpy().reshape(-1, 101)
    assert np.diff(scores).min() > -1e-12
    assert (scores[:, -1] > scores[:, 0] + 0.5).all()


def test_twenty_bands_lose_little_on_new_rows():
    model, new = fitted("poisson")[0], claims(20_000, 2)
    errors = [
        model.objective.row_loss(new.y.to_numpy(), one.predict(new, "link").to_numpy()).mean()
        for one in (model, model.simplify())
    ]
    assert errors[1] < 1.01 * errors[0]


def test_prediction_intervals_last_only_if_little_is_lost():
    rng = np.random.default_rng(1)
    x = pd.DataFrame({"a": rng.uniform(size=4000)})
    y = 10 * x.a + rng.normal(size=4000)
    model = rpf(x[:2000], y[:2000], engine="fast", seed=1, nthreads=1)
    ends = model.simplify(40).predict(x[2000:], "pred_int", level=0.9)
    covered = y[2000:].between(ends[".pred_lower"], ends[".pred_upper"])
    # With 2,000 rows to calibrate and 2,000 to test, the coverage has a standard error of 0.01.
    assert covered.mean() == pytest.approx(0.9, abs=0.025)
    with pytest.raises(ValueError, match="interval"):
        model.simplify(3).predict(x, "pred_int")


def test_cuts_are_round_and_where_the_steps_are():
    rng = np.random.default_rng(1)
    day = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 700, 3000), "D")
    x = pd.DataFrame({"a": rng.uniform(0, 1e5, 3000), "day": day})
    x["mostly_zero"] = np.where(rng.random(3000) < 0.9, 0, rng.uniform(size=3000))
    y = (
        3.0 * (x.a >= 25_000)
        - 2 * (x.a >= 70_000)
        + 3 * (day >= "2021-04-01")
        + 4 * (x.mostly_zero > 0)
    )
    model = rpf(x, y + rng.normal(0, 0.1, 3000), max_interaction=1, **SMALL)
    assert model.simplify(3).store.cuts[0].tolist() == [25_000, 70_000]
    _, days, positive = model.simplify(2).store.cuts
    assert model.design.predictors[1].decode(days).tolist() == [pd.Timestamp("2021-04-01")]
    assert 0 < positive[0] <= x.mostly_zero[x.mostly_zero > 0].min()


@pytest.mark.parametrize("has_rows", [False, True])
def test_levels_are_grouped_by_their_effects_and_not_by_their_mean_outcomes(has_rows):
    rng = np.random.default_rng(1)
    shop = rng.integers(0, 30, 6000)
    x = pd.DataFrame(
        {"shop": shop.astype(str), "size": rng.normal(shop / 10, 1).round().clip(0, 2)}
    )
    y = 20 * x["size"] + 2 * (shop % 3) + rng.normal(0, 0.3, 6000)
    model = rpf(x, y, engine="fast", max_interaction=1, seed=1, nthreads=1)
    simple = model.simplify(3, x if has_rows else None)
    found = {frozenset(map(int, levels)) for levels in to_tables(simple)["shop"]["shop_levels"]}
    assert found == {frozenset(range(rest, 30, 3)) for rest in range(3)}
    assert (simple.predict(x)[".pred"] - y).std() < 0.33


def test_a_model_with_few_values_stays_as_it_is():
    data = mixed(400).assign(x1=lambda d: d.x1.round(1) + 0.013).drop(columns="x2")
    model = rpf("y ~ .", data, **SMALL)
    simple = model.simplify(50, data)
    assert simple.simplification.variance_lost < 1e-5
    np.testing.assert_allclose(simple.predict(data), model.predict(data), atol=0.02)


def test_averaging_equals_its_slow_twin():
    forest = rpf("y ~ x1 + x2 + flag", mixed(80, missing=True), n_splits=30, prune=False, **SMALL)
    model = prune_components(forest, rule="D", tau=0)
    histograms = sorted(model.sketch.histograms, key=lambda histogram: histogram.columns)
    cuts = tuple(histogram.cuts[0][:: 1 + len(histogram.mass) // 3] for histogram in histograms)
    axes = [np.r_[np.nan, histogram.cuts[0]] for histogram in histograms]
    x = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 3)
    mass = np.einsum("i,j,k", *(histogram.mass for histogram in histograms)).ravel()
    bands = [
        (along <= column[:, None]).sum(axis=1) for along, column in zip(cuts, x.T, strict=True)
    ]
    cells = np.ravel_multi_index(bands, (9, 9, 9))[mass > 0]
    x, mass = x[mass > 0], mass[mass > 0]
    means = (
        np.bincount(cells, mass * model.store.total(x)[:, 0])[cells]
        / np.bincount(cells, mass)[cells]
    )
    bandings = {
        k: Banding(histogram, np.r_[0, along.searchsorted(histogram.cuts[0], "right")])
        for k, (histogram, along) in enumerate(zip(histograms, cuts, strict=True))
    }
    found = on_values(averaged(model.store, bandings), bandings).total(x)[:, 0]
    np.testing.assert_allclose(found, means, rtol=0, atol=1e-10)


def test_the_panels_are_those_that_predict():
    data = mixed(600).assign(y=lambda d: 5 * d.x1 * d.x2 * (d.tied - 2))
    simple = rpf("y ~ x1 + x2 + tied", data, max_panels=3, **SMALL).simplify(3)
    panels = (simple.display.coarse | simple.display.asis)["tied:x1:x2"]
    (name,) = panels.C
    assert set(panels.cuts[name]) <= set(simple.store.cuts[simple.design.position(name)])
    assert len(simple.plot("tied:x1:x2").axes) >= panels.cells


def test_models_without_a_sketch_or_a_component():
    model, data = fitted("regression")
    older = PrunedModel(replace(model.record, sketch=None, footprints=()))
    lost = (older.simplify(10).predict(data) - model.predict(data)).var() / model.predict(
        data
    ).var()
    assert lost.item() < 0.03
    constant = rpf("y ~ x1", data, min_leaf_rows=1000, **SMALL)
    for simple in (constant.simplify(), constant.simplify(5, data)):
        assert simple.predict(data).equals(constant.predict(data))


def test_bad_calls():
    model, data = fitted("regression")
    with pytest.raises(ValueError, match="max_bands must be a whole number from 2"):
        model.simplify(1)
    with pytest.raises(TypeError, match="pass data too"):
        model.simplify(y=data.y)
    with pytest.raises(ValueError, match="no rows"):
        model.simplify(5, data[:0])
    with pytest.raises(ValueError, match=r"'group' that training never saw.*Leave those rows out"):
        model.simplify(5, data.assign(group="new"))


@pytest.mark.parametrize(
    ("lower", "upper", "expected"),
    [
        (0.137, 0.862, 0.5),
        (18, 25, 20),
        (0.29, 0.3, 0.3),
        (-3, 8, 0),
        (0, 1, 1),
        (-7.31, -7.26, -7.3),
    ],
)
def test_the_roundest_number(lower, upper, expected):
    found = roundest_between(Predictor("x", "number"), np.array([lower]), np.array([upper], float))
    assert found.tolist() == [expected]
