"""What users can expect of a forest of engine="fast"."""

import numpy as np
import pandas as pd
import pytest

from datasets import mixed
from randplantfor import load, rpf

FAST = {"engine": "fast", "prune": False, "seed": 1, "nthreads": 1}


def predicted(model, x, **arguments):
    return model.predict(x, **arguments).to_numpy()[:, -1]


def outcome(loss, scores, rng):
    """Draw outcomes for a loss, or for so many classes."""
    if loss == "L2":
        return scores + rng.normal(size=len(scores))
    if loss == "gamma":
        return rng.gamma(2, np.exp(scores) / 2)
    if loss in ("poisson", "tweedie"):
        counts = rng.poisson(np.exp(scores))
        return counts * 1.0 if loss == "poisson" else rng.gamma(counts)
    edges = np.linspace(-1, 1, loss + 1)[1:-1]
    return pd.Categorical(np.digitize(scores + rng.logistic(size=len(scores)), edges))


def named(loss):
    return loss if isinstance(loss, str) else "logit"


def with_factors(n, rng):
    """Return predictors with a factor of few and one of many thin levels, and true scores."""
    few, many, x = rng.integers(4, size=n), rng.integers(60, size=n), rng.normal(size=n)
    data = pd.DataFrame({"x": x, "few": pd.Categorical(few), "many": pd.Categorical(many)})
    return data, x * (few == 1) + few / 4 + np.sin(many)


@pytest.mark.parametrize("loss", ["L2", 2, 4, "poisson", "gamma", "tweedie"])
def test_no_outcome_reaches_its_own_out_of_bag_score(loss):
    rng = np.random.default_rng(1)
    x, scores = with_factors(600, rng)
    y, groups = outcome(loss, scores, rng), np.arange(600) // 3
    other = y.copy()
    other[:3] = [(k + 1) % loss for k in y[:3]] if isinstance(loss, int) else y[:3] + 50
    settings = FAST | {"loss": named(loss), "groups": groups, "n_splits": 150, "n_families": 10}
    one, two = (rpf(x, values, **settings).record for values in (y, other))
    np.testing.assert_array_equal(one.oob_scores[:3], two.oob_scores[:3])
    assert (one.oob_scores[3:] != two.oob_scores[3:]).mean() > 0.9


@pytest.mark.parametrize("loss", ["L2", 3, "poisson"])
def test_the_leaves_give_the_out_of_bag_scores_and_survive_a_file(loss, tmp_path):
    rng = np.random.default_rng(1)
    x, scores = with_factors(600, rng)
    model = rpf(x, outcome(loss, scores, rng), loss=named(loss), n_families=10, level=False, **FAST)
    forest = model.record
    assert all(len(np.unique(places, axis=0)) > 1 for places in forest.grown.places[1:])
    each = np.array([forest.family(k + 1).score_rows(forest.training.rows) for k in range(10)])
    means = (each * (forest.in_bag == 0)[..., None]).sum(axis=0) / 2
    np.testing.assert_allclose(means, forest.oob_scores, atol=1e-12)
    model.save(tmp_path / "model")
    pd.testing.assert_frame_equal(load(tmp_path / "model").predict(x), model.predict(x))


@pytest.mark.parametrize("loss", ["L2", 2, "poisson"])
@pytest.mark.parametrize("seed", range(3))
def test_every_family_is_monotone_whatever_the_truth(loss, seed):
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(rng.integers(12, size=(1500, 3)) / 6 - 1, columns=["up", "down", "free"])
    grade = rng.integers(5, size=len(x))
    scores = np.sin(3 * x.up) * x.free + x.up - x.down * (1 + 2 * x.up * x.free) + np.cos(grade)
    x = x.assign(up=x.up.mask(rng.random(len(x)) < 0.1), grade=pd.Categorical(grade, ordered=True))
    monotone = {"up": 1, "down": -1, "grade": -1}
    settings = FAST | {"loss": named(loss), "n_splits": 500, "n_families": 2, "monotone": monotone}
    forest = rpf(x, outcome(loss, scores.to_numpy() / 2, rng), **settings)
    axes = [x[name].dropna().sort_values().unique() for name in x]
    grid = pd.MultiIndex.from_product(axes, names=x.columns).to_frame(index=False)
    assert any(len(set(columns) & {0, 1, 3}) > 1 for columns in forest.record.leaves.trees.columns)
    for family in (1, 2):
        record = forest.record.family(family)
        values = record.score_rows(record.design.encode(grid)).reshape(*map(len, axes))
        for axis, name in enumerate(x):
            rises = monotone.get(name, 1) * np.diff(values, axis=axis)
            assert (rises.min() > -1e-12) == (name in monotone)


def test_missing_values_are_outside_the_monotone_order():
    rng = np.random.default_rng(1)
    x = pd.DataFrame({"x": np.where(rng.random(1000) < 0.2, np.nan, rng.random(1000))})
    forest = rpf(x, x.x.fillna(3) + rng.normal(size=1000) / 10, monotone={"x": 1}, **FAST)
    found = predicted(forest, pd.DataFrame({"x": [np.nan, 0.1, 0.9]}))
    np.testing.assert_allclose(found, [3, 0.1, 0.9], atol=0.08)


def test_rates_are_recovered_from_unequal_exposures():
    rng = np.random.default_rng(1)
    x = pd.DataFrame({"young": rng.random(40_000) < 0.3, "zone": rng.choice([*"abc"], 40_000)})
    rates = 0.5 * np.where(x.young, 2, 1) * x.zone.map({"a": 1, "b": 0.7, "c": 1.5}).to_numpy()
    # The young are insured for less long, which hides their risk from a model without the offset.
    exposure = 0.01 ** (rng.random(len(x)) ** np.where(x.young, 1, 3))
    forest = rpf(x, rng.poisson(rates * exposure), loss="poisson", offset=np.log(exposure), **FAST)
    np.testing.assert_allclose(predicted(forest, x, offset=np.zeros(len(x))), rates, rtol=0.08)


@pytest.mark.parametrize("loss", ["L2", 2, "poisson", "gamma", "tweedie"])
def test_predicted_totals_are_the_observed_ones(loss):
    rng = np.random.default_rng(1)
    x, scores = with_factors(3000, rng)
    y, weights = outcome(loss, scores - 2, rng), rng.uniform(0.5, 2, len(x))
    forest = rpf(x, y, loss=named(loss), weights=weights, **FAST)
    # Classes are balanced out of bag.
    tolerance = {"L2": 0.003, 2: 0.02}.get(loss, 1e-9)
    assert weights @ predicted(forest, x) == pytest.approx(weights @ np.asarray(y), rel=tolerance)


@pytest.mark.parametrize("loss", ["L2", "poisson", "gamma", "tweedie"])
@pytest.mark.parametrize("scale", [2.0**-150, 2.0**150])
def test_the_scales_of_outcome_and_weights_do_not_matter(loss, scale):
    rng = np.random.default_rng(1)
    x, scores = with_factors(400, rng)
    y, weights = outcome(loss, scores, rng), rng.uniform(0.5, 2, len(x))
    plain = rpf(x, y, loss=loss, weights=weights, **FAST)
    scaled = rpf(x, y * scale, loss=loss, weights=weights / scale, **FAST)
    np.testing.assert_allclose(predicted(scaled, x) / scale, predicted(plain, x), rtol=1e-9)


def test_with_groups_the_claimed_error_is_that_on_new_groups():
    rng = np.random.default_rng(1)

    def clusters(count):
        x = pd.DataFrame(rng.normal(size=(count, 3)).repeat(6, axis=0)).add_prefix("x")
        x["x3"] = rng.normal(size=len(x))
        return x, x.x0 + x.x3 + rng.normal(size=count).repeat(6) / 2 + rng.normal(size=len(x)) / 2

    (x, y), (new_x, new_y) = clusters(1500), clusters(5000)
    forest = rpf(x, y, groups=np.arange(len(x)) // 6, **FAST)
    error = np.sqrt(np.mean((predicted(forest, new_x) - new_y) ** 2))
    assert np.sqrt(forest.estimate.loss) == pytest.approx(error, rel=0.03)


def test_a_pure_interaction_is_found_among_idle_predictors():
    rng = np.random.default_rng(1)
    x = rng.uniform(-1, 1, (2000, 20))
    forest = rpf(x, 5 * x[:, :3].prod(axis=1) + 0.3 * rng.normal(size=2000), **FAST)
    assert forest.estimate.loss < 0.4 * forest.estimate.constant_loss


def test_a_loss_that_tends_to_zero_ends_the_search():
    x = np.random.default_rng(1).normal(size=(3000, 2))
    for y in (x[:, 0] > 0, x[:, 0]):
        search = rpf(x, y, n_families=10, **FAST).splits_oob
        assert not search.capped
        assert search.stopped_at < 2 * len(x)


@pytest.mark.parametrize("n", [1, 2, 3, 7])
@pytest.mark.parametrize("loss", ["L2", "gamma"])
def test_tiny_tables_predict_within_their_outcomes(n, loss):
    data = mixed(n)
    y = np.exp(data.pop("y"))
    found = predicted(rpf(data, y, loss=loss, **FAST), data)
    assert ((found > y.min() * (1 - 1e-6)) & (found < y.max() * (1 + 1e-6))).all()


def test_every_leaf_has_its_least_number_of_rows():
    forest = rpf("y ~ x1 + x2", mixed(400), min_leaf_rows=30, n_splits=100, **FAST).record
    trees, x = forest.leaves.trees, forest.training.x
    cells = np.array([np.searchsorted(cuts, x[:, k], "right") for k, cuts in enumerate(trees.cuts)])
    boxes = trees.boxes(trees.columns.index((0, 1)))
    inside = ((trees.lower[boxes, :, None] <= cells) & (cells < trees.upper[boxes, :, None])).all(1)
    assert (inside * forest.in_bag[forest.leaves.families[boxes]]).sum(axis=1).min() == 30


def test_trees_keep_to_the_interaction_constraints():
    allowed = [["x1", "x2", "flag"], ["tied", "x1"]]
    forest = rpf("y ~ .", mixed(400), interaction_constraints=allowed, n_splits=200, **FAST).record
    grown = [{forest.design.names[k] for k in columns} for columns in forest.leaves.trees.columns]
    assert all(any(names <= set(within) for within in allowed) for names in grown)
    assert all(set(names) in grown for names in allowed)


def test_more_families_than_the_memory_could_hold_are_refused_at_once():
    with pytest.raises(ValueError, match="Lower n_families, or give n_splits"):
        rpf("y ~ .", mixed(2001), n_families=100_000, **FAST)
