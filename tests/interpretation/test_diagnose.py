"""A diagnosis finds what was put into simulated rows, and nothing else."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics

import randplantfor as rp


def simulate(seed, n=4000, more=lambda d: 0, **columns):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.uniform(-1, 1, (n, 3)), columns=["a", "b", "c"])
    data = data.assign(g=rng.choice(list("pqr"), n)).assign(**columns)
    return data.assign(y=2 * data.a + (data.g == "q") + more(data) + rng.normal(size=n))


@pytest.fixture(scope="module")
def model():
    return rp.rpf("y ~ .", simulate(0, 8000), n_families=30, seed=1, nthreads=1)


def found(result):
    return result.residuals.term[result.residuals.p_value < 0.05].tolist()


def test_a_right_model_has_its_error_and_no_findings(model):
    new = simulate(1, 1500)
    result, predicted = rp.diagnose(model, new), model.predict(new)[".pred"]
    assert result.source == "1,500 new rows"
    assert result.errors.model[0] == pytest.approx(
        metrics.root_mean_squared_error(new.y, predicted)
    )
    assert result.errors.constant[0] == pytest.approx(new.y.std(ddof=0))
    by_level = result.by_predictor.query("predictor == 'g'").set_index("bin")
    assert_allclose(by_level.actual, new.groupby("g").y.mean())
    assert_allclose(by_level.expected, predicted.groupby(new.g).mean())
    # The diagnosis does not centre the residuals within a bin, and sem() does.
    assert_allclose(by_level.se, (new.y - predicted).groupby(new.g).sem(), rtol=0.02)
    assert found(result) == []
    assert (result.drift.psi < 3 * result.drift.chance + 0.005).all()
    assert "within chance" in repr(result)


@pytest.mark.parametrize(
    ("term", "more", "size"),
    [("c", lambda d: 0.5 * d.c, 0.29), ("b:c", lambda d: 0.4 * np.sign(d.b * d.c), 0.4)],
)
def test_the_residuals_show_what_the_model_lacks(model, term, more, size):
    result = rp.diagnose(model, simulate(2, more=more))
    assert found(result) == [term]
    # The true size is estimated from a few bins of noisy rows.
    assert result.residuals["size"][0] == pytest.approx(size, rel=0.2)


def test_drift_is_found_where_it_is(model):
    shifted = simulate(3, b=lambda d: d.b + 0.5, g=lambda d: d.g.mask(d.index < 400, "new"))
    result = rp.diagnose(model, shifted)
    drift = result.drift.set_index("predictor")
    assert (drift.psi > 0.1).to_dict() == {"a": False, "b": True, "c": False, "g": True}
    assert_allclose(drift.outside[["b", "g"]], [0.25, 0.1], atol=0.02)
    assert result.by_predictor.query("bin == '(unseen)'").rows.tolist() == [400]


def test_training_rows_are_recognised_in_any_order_and_among_others(model, tmp_path):
    train = simulate(0, 8000)
    shuffled = train.sample(frac=1, random_state=1)
    result = rp.diagnose(model, shuffled)
    assert "training rows, judged out of bag" in result.source
    assert_allclose(result.predictions[".pred"], model.oob_scores[shuffled.index, 0])
    mixed = rp.diagnose(model, pd.concat([simulate(1, 300), train.head(500)]))
    assert mixed.predictions.out_of_bag.tolist() == [False] * 300 + [True] * 500
    model.save(tmp_path / "m.rpf")
    with pytest.warns(UserWarning, match="These are training rows"):
        assert "flatter" in rp.diagnose(rp.load(tmp_path / "m.rpf"), train).source
    assert rp.diagnose(rp.load(tmp_path / "m.rpf"), simulate(1, 8000)).source == "8,000 rows"


def test_the_findings_call_the_outcome_by_its_name():
    data = simulate(0, 200).rename(columns={"y": "probability"})
    model = rp.rpf("probability ~ a", data, n_families=20, n_splits=5, prune=False, seed=1)
    new = simulate(1, 200).rename(columns={"y": "probability"})
    assert "The mean probability is" in repr(rp.diagnose(model, new))
    model = rp.rpf(data[["a"]], data.probability > 0, n_splits=5, prune=False, seed=1)
    assert "The mean rate of probability = True is" in repr(
        rp.diagnose(model, new, new.probability > 0)
    )


def test_discrete_rows_that_coincide_by_chance_are_new():
    rng = np.random.default_rng(1)
    train, new = (pd.DataFrame(rng.integers(0, 3, (400, 3)), columns=list("aby")) for _ in "12")
    forest = rp.rpf("y ~ .", train, n_families=20, prune=False, seed=1)
    assert rp.diagnose(forest, new).source == "400 new rows"
    assert rp.diagnose(forest, train).predictions.out_of_bag.all()


def test_counts_are_judged_per_exposure_and_groups_widen_the_errors():
    def policies(seed, factor=1):
        rng = np.random.default_rng(seed)
        data = pd.DataFrame({"x": rng.uniform(-1, 1, 6000), "time": rng.uniform(0.05, 1, 6000)})
        return data.assign(n=rng.poisson(factor * data.time * np.exp(data.x)))

    model = rp.rpf("n ~ x + offset(log(time))", policies(0), loss="poisson", seed=1, nthreads=1)
    new = policies(1, 1.3)
    result = rp.diagnose(model, new)
    bins = result.calibration
    assert bins.actual @ bins.share == pytest.approx(new.n.sum() / new.time.sum())
    assert (bins.actual @ bins.share) / (bins.expected @ bins.share) == pytest.approx(1.3, rel=0.05)
    assert "more than chance" in repr(result)
    assert result.lift.lift[0] == pytest.approx(np.exp(0.9) / np.sinh(1), rel=0.12)
    assert result.lift.captured.iloc[-1] == pytest.approx(1)
    once = rp.diagnose(model, policies(1))
    twice = rp.diagnose(model, pd.concat([policies(1)] * 4), groups=np.tile(np.arange(6000), 4))
    assert twice.errors.se[0] == pytest.approx(once.errors.se[0])
    # The floor under a bin's variance ignores the groups, so it binds only without the copies.
    assert_allclose(twice.by_predictor.se, once.by_predictor.se, rtol=0.1)


@pytest.mark.filterwarnings("ignore:These are training rows")
def test_every_kind_of_model_has_tables_that_add_up(fitted):
    model, data = fitted
    result = rp.diagnose(model, data)
    totals = result.by_predictor.groupby("predictor").rows.sum()
    assert (totals == result.calibration.rows.sum()).all()
    assert result.residuals.p_value.between(0, 1).all()
    assert_allclose(result.drift.psi, 0, atol=1e-12)
