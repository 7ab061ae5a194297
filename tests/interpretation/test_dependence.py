import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import inspection
from sklearn.base import BaseEstimator, RegressorMixin

from datasets import make_data
from randplantfor import RRandom, ale, ice, interaction_strength, partial_dependence, rpf
from randplantfor.interpretation import background, interactions, selection


def scales(model):
    return ["link"] if model.mode == "regression" else ["link", "prob"]


def with_unknown(data):
    return data.assign(group=data.group.mask(data.index % 5 == 0, "new"), x1=data.x1.shift())


def set_to(data, names, point):
    point = point if isinstance(point, tuple) else (point,)
    return data.assign(**dict(zip(names, point, strict=True)))


@pytest.mark.parametrize("names", [["x1"], ["group"], ["x2", "group"], ["tied", "x1"]])
def test_partial_dependence_is_the_mean_prediction(fitted, predicted, names):
    model, data = fitted
    for rows in (data, with_unknown(data)):
        for type in scales(model):
            result = partial_dependence(
                model, names, rows, resolution=3, type=type, unknown="average"
            )
            slow = [predicted(model, set_to(rows, names, v), type).mean(0) for v in result.index]
            assert_allclose(result.filter(like="value"), slow, atol=1e-11)


@pytest.mark.parametrize("unused", [32, -32], ids=["in place", "copied"])
def test_ice_is_each_prediction_in_blocks_of_any_size(fitted, predicted, monkeypatch, unused):
    model, data = fitted
    monkeypatch.setattr(background, "BLOCK", 64)
    monkeypatch.setattr(selection, "_MOST_UNUSED", unused)
    rows = with_unknown(data).set_axis(data.index[::-1])
    for type in scales(model):
        result = ice(model, "x2", rows, resolution=4, type=type, by="group", unknown="average")
        grid = result.index.get_level_values("x2")[:5]
        slow = np.stack([predicted(model, rows.assign(x2=v), type) for v in grid], axis=1)
        assert_allclose(result.to_numpy().reshape(slow.shape), slow, atol=1e-11)
    assert np.isnan(grid[-1])
    assert result.index.get_level_values("row")[::5].equals(rows.index)
    centred = ice(model, "x2", rows, resolution=4, type=type, centre=True, unknown="average")
    assert_allclose(centred.to_numpy().reshape(slow.shape), slow - slow[:, :1], atol=1e-11)


class Wrapped(RegressorMixin, BaseEstimator):
    def __init__(self, model):
        self.model = model

    def fit(self):
        self.fitted_ = True
        return self

    def predict(self, x):
        return self.model.predict(x)[".pred"].to_numpy()


@pytest.mark.parametrize("order", [3, 5])
def test_grid_and_values_are_those_of_scikit_learn(order):
    data = make_data(RRandom(1), 150)
    x = data.drop(columns="y")
    model = rpf(x, data.y, n_families=3, n_splits=150, max_interaction=order, prune=False, seed=1)
    theirs = inspection.partial_dependence(Wrapped(model).fit(), x, ["x3"], kind="both")
    ours = partial_dependence(model, "x3")
    assert_allclose(ours.index, theirs["grid_values"][0], atol=1e-14)
    assert_allclose(ours["value"], theirs["average"][0], atol=1e-10)
    assert_allclose(ice(model, "x3")["value"].unstack(), theirs["individual"][0], atol=1e-10)


def test_partial_dependence_of_a_forest_is_its_main_effect(forest):
    model, data = forest
    effect = model.effect("tied")
    result = partial_dependence(model, "tied", grid=effect.index)
    intercept = model.predict_components(data).intercept
    assert_allclose(result["value"], effect["value"] + intercept, atol=1e-12)
    assert result["rows"].tolist() == data.tied.value_counts().sort_index().tolist()


def test_ale_follows_its_definition(fitted, predicted):
    model, data = fitted
    type = scales(model)[-1]
    result = ale(model, "x2", data, bins=6, type=type)
    have, lack = data[data.x2.notna()], data[data.x2.isna()]
    edges = np.unique(np.quantile(have.x2, np.arange(7) / 6, method="inverted_cdf"))
    assert_allclose(result.index, [*edges, np.nan])
    groups = [part for _, part in have.groupby(pd.cut(have.x2, edges, include_lowest=True))]
    steps = [
        (
            predicted(model, part.assign(x2=b), type) - predicted(model, part.assign(x2=a), type)
        ).mean(0)
        for part, a, b in zip(groups, edges, edges[1:], strict=False)
    ]
    sizes = [len(part) for part in groups]

    def mean(at_edges):
        return np.average((at_edges[1:] + at_edges[:-1]) / 2, 0, sizes)

    curve = np.cumsum([0 * steps[0], *steps], axis=0)
    usual = mean(np.array([predicted(model, lack.assign(x2=v), type).mean(0) for v in edges]))
    slow = [*(curve - mean(curve)), predicted(model, lack, type).mean(0) - usual]
    assert_allclose(result.filter(like="value"), slow, atol=1e-11)
    assert result["rows"].tolist() == [0, *sizes, len(lack)]


def test_h_follows_its_definition(fitted, predicted):
    model, data = fitted
    rows = with_unknown(data).head(15)
    one, other = (rows.iloc[part.ravel()].reset_index(drop=True) for part in np.indices((15, 15)))
    for type in scales(model):

        def dependence(*names, type=type):
            values = predicted(model, other.assign(**one[list(names)]), type)
            values = values.reshape(15, 15, -1).mean(axis=1)
            return values - values.mean(axis=0)

        options = {"type": type, "unknown": "average"}
        pairs = interaction_strength(model, rows, predictors=["x1", "x2", "group"], **options)
        assert len(pairs) == 3
        for name, h2, sd in zip(pairs.component, pairs.h2, pairs.sd, strict=True):
            j, k = name.split(":")
            gap = np.square(dependence(j, k) - dependence(j) - dependence(k)).sum()
            assert h2 == pytest.approx(gap / np.square(dependence(j, k)).sum(), abs=1e-10)
            assert sd == pytest.approx(np.sqrt(gap / 15), abs=1e-10)
        names, each = (
            model.design.names,
            interaction_strength(model, rows, by="predictor", **options),
        )
        for j, h2 in zip(each.predictor, each.h2, strict=True):
            gap = dependence(*names) - dependence(j) - dependence(*set(names) - {j})
            assert h2 == pytest.approx((gap**2).sum() / (dependence(*names) ** 2).sum(), abs=1e-10)


def test_h_of_a_forest_measures_its_component(forest):
    model, data = forest
    result = interaction_strength(model).set_index("component")["sd"]
    assert_allclose(result, model.predict_components(data).m[result.index].std(ddof=0), atol=1e-12)


def test_h_evaluates_a_sum_equally_often_however_many_pairs_there_are(monkeypatch):
    data = make_data(RRandom(1), 100)
    model = rpf("y ~ .", data, n_families=5, n_splits=200, max_interaction=2, prune=False, seed=1)
    calls, average = [], background.Background.average
    monkeypatch.setattr(
        background.Background, "average", lambda *given: calls.append(given) or average(*given)
    )
    # As with very many rows, hardly any evaluation can be remembered.
    monkeypatch.setattr(interactions, "BLOCK", 1)
    n_pairs = len(interaction_strength(model))
    assert n_pairs > 8
    assert len(calls) <= 4 * n_pairs


def test_dates_and_infinite_values_come_back_as_they_went_in(predicted):
    days = pd.date_range("2020-01-01", periods=150, freq="3D")
    x = pd.DataFrame({"day": days, "z": np.r_[-np.inf, np.inf, RRandom(1).runif(148)]})
    model = rpf(
        x, np.arange(150.0) * x.z.clip(0, 1), n_families=3, prune=False, n_splits=30, seed=1
    )
    for name in x:
        result = partial_dependence(model, name)
        slow = [predicted(model, x.assign(**{name: v})).mean() for v in result.index[::20]]
        assert_allclose(result["value"].iloc[::20], slow, atol=1e-10)
        assert np.isfinite(ale(model, name)["value"]).all()
    assert (partial_dependence(model, "day").index.hour == 0).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m, d: partial_dependence(m, "x1"), "Pass them as data"),
        (lambda m, d: partial_dependence(m, "x9", d), "no predictor 'x9'"),
        (lambda m, d: partial_dependence(m, "x1:x2:tied", d), "one or two"),
        (lambda m, d: partial_dependence(m, "x1", d.head(0)), "no rows"),
        (lambda m, d: partial_dependence(m, "x1", d, type="prob"), "for classification"),
        (lambda m, d: partial_dependence(m, "group", d, grid=["z"]), "never saw"),
        (lambda m, d: partial_dependence(m, "x1", d, grid={"x2": [0]}), "not among"),
        (lambda m, d: ice(m, "x1", with_unknown(d)), 'unknown="average"'),
        (lambda m, d: ice(m, "x1", d, by="x1"), "none twice"),
        (lambda m, d: ale(m, "group", d), "is a factor"),
        (lambda m, d: interaction_strength(m, d, class_="u"), "three or more"),
    ],
)
def test_errors_name_the_cause(pruned, call, message):
    with pytest.raises(ValueError, match=message):
        call(*pruned)


@pytest.mark.parametrize("others", [(0, 1), (-1, 1), (-1, 0)], ids=["above", "around", "below"])
def test_a_heavy_tie_hides_nothing_and_is_on_every_grid(others):
    rng = np.random.default_rng(1)
    x = pd.DataFrame({"x": np.where(rng.random(4000) < 0.96, 0, rng.uniform(*others, 4000))})

    def truth(x):
        return 3.0 * ((abs(x) > 0.3) & (abs(x) < 0.7)) + (x == 0)

    model = rpf(x, truth(x.x), n_families=5, n_splits=100, prune=False, seed=1)
    for curve in (ale(model, "x")["value"], partial_dependence(model, "x")["value"]):
        assert np.median(abs(curve - curve[0.0] - truth(curve.index) + 1)) < 0.05
        assert np.ptp(curve) == pytest.approx(3, abs=0.1)
    assert abs(np.interp(x.x, *ale(model, "x")["value"].reset_index().to_numpy().T).mean()) < 0.01
    assert ale(model, "x")["rows"][0.0] == (x.x == 0).sum()
