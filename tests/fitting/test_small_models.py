"""The small models of the fast engine: what they keep, how users steer them, what they claim."""

import math

import numpy as np
import pandas as pd
import pytest

import randplantfor
from randplantfor import prune_components
from randplantfor.fitting.small.evidence import Evidence
from randplantfor.fitting.small.search import Remainder

TRUE = {"x1", "x2", "x1:x3", "x2:x3:x4"}


def rpf(x, y, **settings):
    return randplantfor.rpf(x, y, **{"engine": "fast", "seed": 1, "nthreads": 1} | settings)


def uniform(rng, n_rows, n_columns):
    names = [f"x{k + 1}" for k in range(n_columns)]
    return pd.DataFrame(rng.uniform(-1, 1, (n_rows, n_columns)), columns=names)


def smooth(seed, n_rows):
    rng = np.random.default_rng(seed)
    x = uniform(rng, n_rows, 5)
    x -= x.mean()  # Else the subsets of an interaction are not idle on these rows.
    signal = np.sin(np.pi * x.x1) + x.x2 + 2 * x.x1 * x.x3 + 3 * x.x2 * x.x3 * x.x4
    return x, signal + rng.normal(0, 0.3, n_rows)


def scores(model, x):
    return model.record.score_rows(model.design.encode(x))[:, 0]


def kept(model):
    return set(model.beta.index)


@pytest.fixture(scope="module")
def model():
    return rpf(*smooth(0, 1000), keep_forest=True)


def test_smooth_truth_gives_just_its_components_and_an_honest_error(model):
    x, y = smooth(1, 5000)
    error = np.sqrt(np.mean((scores(model, x) - y) ** 2))
    assert kept(model) == TRUE
    assert error < 0.35
    # Three standard errors of the claim, which rests on 1,000 rows.
    assert math.sqrt(model.estimate.loss) == pytest.approx(error, rel=0.07)
    assert np.sqrt(np.mean((model.oob_scores[:, 0] - smooth(0, 1000)[1]) ** 2)) > 0.3


def test_what_is_grown_is_drawn_as_it_is(model):
    assert not model.display.coarse
    assert 1 < model.display.asis["x2:x3:x4"].cells <= 10


def test_the_size_path_leads_from_the_constant_through_the_model(model):
    path = model.size_path
    (place,) = np.flatnonzero(path.chosen)
    assert path.n_components.iloc[0] == 0
    assert (np.diff(path.n_components) > 0).all()
    assert set(", ".join(path.added[1 : place + 1]).split(", ")) == TRUE
    assert path.error.iloc[0] ** 2 == pytest.approx(model.estimate.constant_loss)
    assert path.error.iloc[place] ** 2 == pytest.approx(model.estimate.loss)
    assert (-np.diff(path.error[: place + 1]) > 0.1).all()
    assert (path.se[:place] > 0).all()


def correlated(seed, rho):
    rng = np.random.default_rng(seed)
    x = np.sqrt(rho) * rng.normal(size=(3000, 1)) + np.sqrt(1 - rho) * rng.normal(size=(3000, 6))
    return x, np.sin(x).sum(axis=1) + rng.normal(0, 0.2, 3000)


@pytest.mark.parametrize("seed", range(2))
def test_an_additive_truth_of_correlated_predictors_gives_its_main_effects(seed):
    assert rpf(*correlated(seed, 0.7)).components.query("kept").order.tolist() == [1] * 6


def test_the_size_path_promises_no_more_than_a_larger_model_gains():
    x, y = correlated(0, 0.92)
    model, larger = rpf(x, y), rpf(x, y, max_components=60)
    # Both errors are estimates from 3,000 rows, with a standard error of nearly 2%.
    assert model.size_path.error.min() > 0.97 * math.sqrt(larger.estimate.loss)


def test_threads_change_nothing_and_the_recipe_repeats_the_model(model):
    x, y = smooth(0, 1000)
    again = rpf(x, y, nthreads=2, n_families=model.params.n_families)
    np.testing.assert_array_equal(scores(again, x), scores(model, x))


@pytest.mark.parametrize("kind", ["numbers", "classes", "groups"])
def test_noise_gives_no_component(kind):
    sizes = []
    for seed in range(10):
        rng, groups = np.random.default_rng(seed), np.arange(300) // 6
        x, y = rng.normal(size=(300, 6)), rng.normal(size=300)
        if kind == "groups":
            x[:, :3], y = x[groups, :3], y[groups] + rng.normal(0, 0.5, 300)
        y = y > 0.5 if kind == "classes" else y
        sizes.append(len(rpf(x, y, groups=groups if kind == "groups" else None).beta))
    assert sizes.count(0) >= 9


def test_many_effects_of_which_none_stands_out_beat_a_constant():
    rng = np.random.default_rng(0)
    x = rng.choice([-1.0, 1.0], (5000, 150))
    y = 0.06 * x.sum(axis=1) + rng.normal(size=5000)
    predicted = rpf(x[:1500], y[:1500]).predict(x[1500:]).iloc[:, 0]
    assert np.mean((predicted - y[1500:]) ** 2) < 0.95 * y[1500:].var()


def test_rare_counts_keep_their_faint_effects_and_totals_but_no_idle_factor():
    rng = np.random.default_rng(0)
    x, exposure = uniform(rng, 40_000, 4), rng.uniform(0.5, 1.5, 40_000)
    y = rng.poisson(0.1 * exposure * np.exp(x @ [0.7, 0.4, 0.2, 0.2]))
    x["idle"] = pd.Categorical(rng.integers(100, size=len(x)))
    fitted = rpf(x, y, loss="poisson", offset=np.log(exposure), n_families=10)
    assert kept(fitted) == {"x1", "x2", "x3", "x4"}
    assert (np.exp(scores(fitted, x)) * exposure).sum() == pytest.approx(y.sum())


def test_weighted_totals_of_the_classes_match():
    rng = np.random.default_rng(0)
    x, weights = uniform(rng, 600, 3), rng.exponential(size=600)
    y = pd.cut(2 * x.x1 + rng.normal(size=600), [-9, 0, 2, 9], labels=["a", "b", "c"])
    fitted = rpf(x, y, weights=weights)
    assert kept(fitted) == {"x1"}
    totals = weights @ fitted.predict(x, "prob").to_numpy()
    np.testing.assert_allclose(totals, weights @ pd.get_dummies(y).to_numpy(float))


def test_correlated_main_effects_are_not_taken_for_a_pair_but_a_real_pair_stays():
    n_false = 0
    for seed in range(12):
        rng = np.random.default_rng(seed)
        x = uniform(rng, 1000, 4)
        x["x2"] = 0.75 * x.x1 + 0.25 * x.x2
        y = np.sin(np.pi * x.x1) + 3 * x.x2**2 + x.x3 + rng.normal(size=1000)
        n_false += any(":" in name for name in kept(rpf(x, y)))
    # The pair does predict a little better here, and clearly so in about one table of six.
    assert n_false <= 4
    assert "x1:x2" in kept(rpf(x, y + 10 * x.x1 * (x.x1 - x.x2)))


@pytest.mark.parametrize("seed", range(3))
def test_a_sharp_boundary_between_classes_brings_no_idle_predictors(seed):
    x = uniform(np.random.default_rng(seed), 1500, 8)
    assert kept(rpf(x, x.x1**2 + x.x2**2 > 0.5)) <= {"x1", "x2", "x1:x2"}


def test_separated_classes_get_no_components_that_only_make_the_model_surer():
    x = np.sign(uniform(np.random.default_rng(0), 1000, 6))
    assert kept(rpf(x, x.x1 == x.x2)) <= {"x1", "x2", "x1:x2"}


@pytest.mark.parametrize("seed", range(5))
def test_dropping_components_does_not_spoil_a_sharp_boundary(seed):
    x = uniform(np.random.default_rng(seed), 5000, 8)
    y = (x.x1 > 0) & (x.x2 > 0) & (x.x3 > -0.5)
    model = rpf(x[:1500], y[:1500], seed=seed)
    assert ((scores(model, x[1500:]) > 0) == y[1500:]).mean() > 0.99


def test_like_predictors_share_their_effect_under_every_seed():
    rng = np.random.default_rng(0)
    x = uniform(rng, 1500, 3)
    x["twin"] = x.x1 + rng.normal(0, 0.01, len(x))
    y = x.x1 + x.twin + x.x2 + 2 * x.x1 * x.x3 + rng.normal(size=len(x))
    for seed in range(3):
        shares = rpf(x, y, seed=seed).components.set_index("component").model_share
        assert 0.25 < shares["x1"] / shares["twin"] < 4


@pytest.mark.parametrize(("budget", "best"), [(0, set()), (1, {"x1"}), (4, TRUE)])
def test_a_budget_goes_to_the_best_components(budget, best):
    assert kept(rpf(*smooth(0, 1000), max_components=budget, n_families=10)) == best


def test_a_large_budget_is_not_filled_with_noise():
    found = kept(rpf(*smooth(0, 1000), max_components=30, n_families=10))
    # A place costs nothing here, and the subsets of an interaction are never exactly 0.
    assert TRUE <= found <= TRUE | {"x3", "x4", "x2:x3", "x2:x4", "x3:x4"}


def test_a_tight_budget_does_without_a_predictor_that_another_can_replace():
    rng = np.random.default_rng(0)
    x = uniform(rng, 2000, 3)
    y = 2 * x.x1 * (1 + x.x2 + x.x3) + rng.normal(0, 0.3, len(x))
    x["twin"] = x.x1 + rng.normal(0, 0.01, len(x))
    fitted = rpf(x, y, max_components=3, n_families=10)
    assert {name.replace("twin", "x1") for name in kept(fitted)} == {"x1", "x1:x2", "x1:x3"}
    assert fitted.estimate.loss < 0.11


def test_a_kept_treatment_is_estimated_as_in_a_regression():
    for seed, effect in enumerate([0.1, -0.1, 0]):
        rng = np.random.default_rng(seed)
        x = uniform(rng, 1000, 3).assign(treated=lambda x: 1.0 * (x.x1 + x.x3 > 0))  # confounded
        y = x.x1 + x.x2 + effect * x.treated + rng.normal(size=1000)
        fitted = rpf(x.drop(columns="x3"), y, keep=["treated", "x2:x1"])
        found = scores(fitted, x.assign(treated=1.0)) - scores(fitted, x.assign(treated=0.0))
        regression = np.linalg.lstsq(np.c_[x.treated, x.x1, x.x2, np.ones(1000)], y, rcond=None)[0]
        assert {"treated", "x1:x2"} <= kept(fitted)
        # The regression's own standard error is 0.08.
        assert found.mean() == pytest.approx(regression[0], abs=0.05)


@pytest.mark.parametrize(
    ("seed", "settings"),
    [
        (0, {}),
        (1, {"max_panels": 3}),
        (2, {"max_components": 7}),
        (3, {"max_interaction": 4}),
        (4, {"loss": "poisson", "keep": "x1:x2:town"}),
        (5, {"loss": "logit", "max_panels": math.inf}),
    ],
)
def test_the_whole_prediction_is_monotone_though_the_truth_is_not(seed, settings):
    rng, grades = np.random.default_rng(seed), list("edcba")

    def table(n_rows):
        grade = pd.Categorical.from_codes(rng.integers(5, size=n_rows), grades, ordered=True)
        town = pd.Categorical.from_codes(rng.integers(14, size=n_rows), range(14))
        return uniform(rng, n_rows, 4).assign(grade=grade, town=town)

    x = table(1500)
    x["x2"] = (x.x1 + x.x2) / 2
    rank, town = x.grade.cat.codes / 2, np.sin(x.town.cat.codes)
    y = x.x1 * (1 + 2 * x.x2 * x.x3 + town + x.x3 * x.x4 * town) + np.sin(6 * x.x1) / 2
    y += -rank * (1 + 2 * x.x3) + (rank == 1) + rng.normal(0, 0.3, len(x))
    y = {"poisson": rng.poisson(np.exp(y / 2)), "logit": y > y.median()}.get(
        settings.get("loss"), y
    )
    x.loc[::20, "x1"] = np.nan
    fitted = rpf(x, y, monotone={"x1": 1, "grade": -1}, n_families=10, **settings)
    assert any("x1" in name and ":" in name for name in kept(fitted))
    assert len(kept(fitted)) <= settings.get("max_components", 100)
    assert (
        fitted.display is None or (fitted.display.forms.heat_maps <= fitted.params.max_panels).all()
    )

    rows = table(150)
    for name, values, sign in [("x1", np.sort(x.x1.dropna()), 1), ("grade", grades, -1)]:
        grid = rows.loc[rows.index.repeat(len(values))].assign(**{name: np.tile(values, 150)})
        steps = sign * np.diff(scores(fitted, grid).reshape(150, -1))
        assert steps.min() > -1e-12
        assert steps.max() > 0.01


def test_prune_components_grows_a_small_model_unless_asked_for_rs_rule(model):
    forest = rpf(*smooth(0, 1000), prune=False, n_families=10)
    assert kept(prune_components(forest, seed=1)) == TRUE
    assert kept(prune_components(model, max_components=2, keep="x5", seed=1)) == {"x1", "x5"}
    by_r = prune_components(forest, rule="D", tau=0.05)
    assert by_r.size_path is None
    assert (by_r.beta == 1).all()
    with pytest.raises(ValueError, match="cannot honour keep"):
        prune_components(forest, rule="D", keep="x5")


@pytest.mark.parametrize("n_rows", [1, 2, 3, 7])
def test_a_handful_of_rows_give_a_model_with_their_mean(n_rows):
    x, y = smooth(0, n_rows)
    assert scores(rpf(x, y, keep="x1"), x).mean() == pytest.approx(y.mean())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"monotone": [1, 0]}, "1 for rising"),
        ({"monotone": {"x1": 2}}, "1 for rising"),
        ({"monotone": {"x9": 1}}, "no predictor 'x9'"),
        ({"monotone": {"town": 1}}, "levels have no order"),
        ({"keep": "x1:x1"}, "twice"),
        ({"keep": "x1:x2", "max_interaction": 1}, "rules out"),
        ({"keep": "x1:x2", "monotone": {"x1": 1}, "max_components": 1}, "more than max_comp"),
        ({"keep": "x1:x2:x3:x4", "monotone": {"x1": 1}, "max_interaction": 4}, "stay monotone"),
        ({"max_components": 5, "prune": False}, "need prune=True"),
        ({"max_components": -1}, "max_components"),
        ({"max_components": 5, "engine": "r"}, "R has no max_components"),
    ],
)
def test_steering_that_cannot_be_followed_is_refused(settings, message):
    x, y = smooth(0, 30)
    with pytest.raises(ValueError, match=message):
        rpf(x.assign(town=["a", "b"] * 15), y, **settings)


def test_the_searchs_gains_are_those_of_penalised_least_squares():
    rng = np.random.default_rng(0)
    columns = rng.normal(size=(50, 5)) + rng.normal(size=(50, 1))
    y = columns.sum(axis=1) + rng.normal(size=50)
    left = Remainder(
        Evidence(columns.T @ columns, y @ columns, np.ones(5), 0, 1, np.zeros(5, bool))
    )

    def gain(*bundles):
        members = np.array([np.isin(range(5), bundle) for bundle in bundles]).T
        pull = 2.0 * members[members.any(axis=1)]
        targets = np.r_[y, np.full(len(pull), 2)]
        return y @ y - np.linalg.lstsq(np.r_[columns @ members, pull], targets, rcond=None)[1][0]

    assert left.take(np.arange(5) < 2) == pytest.approx(gain(0, 1))
    expected = np.array([gain(0, 1, [2, 4]), gain(0, 1, 3)]) - gain(0, 1)
    bundles = np.array([[0, 0, 1, 0, 1], [0, 0, 0, 1, 0]], bool)
    np.testing.assert_allclose(left.gains(bundles), expected)
