import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.special import expit

from datasets import mixed
from randplantfor import rpf, uncertainty
from randplantfor.design import prepare
from randplantfor.inference.bands import correction
from randplantfor.inference.ridge import cross_products
from randplantfor.inference.terms import Term

FIT = {"engine": "fast", "n_families": 10, "seed": 1, "nthreads": 1}
QUICK = {"n_refits": 10, "seed": 1}


def trial(n=1000, seed=0):
    """A treatment that follows a confounder, a number that does nothing, and the noise."""
    rng = np.random.default_rng(seed)
    d = pd.DataFrame(rng.uniform(-1, 1, (n, 2)), columns=["x", "idle"])
    return rng, d.assign(treated=d.x + rng.normal(0, 0.7, n) > 0)


def bands_of(data, roles=None, **settings):
    model = rpf("y ~ .", data, **FIT | settings | (roles or {}))
    return uncertainty(model, data, **QUICK | (roles or {}))


def width(table):
    return table.upper - table.lower


@pytest.fixture(scope="module")
def paired():
    rng, d = trial()
    d["y"] = np.sin(3 * d.x) + d.treated * (0.5 + 2 * d.x) + rng.normal(0, 0.5, 1000)
    model = rpf("y ~ .", d, **FIT)
    return model, uncertainty(model, d, **QUICK), d


@pytest.mark.parametrize("loss", ["L2", "logit", "poisson", "gamma", "tweedie"])
def test_a_contrast_agrees_with_the_right_generalised_linear_model(loss):
    rng, d = trial(3000)
    exposure = rng.uniform(0.2, 2, 3000) if loss in ("poisson", "tweedie") else np.ones(3000)
    eta = 0.8 * d.x + 0.5 * d.treated
    mean = {"L2": eta, "logit": expit(eta)}.get(loss, exposure * np.exp(eta))
    y, curvature = {
        "L2": (mean + rng.normal(size=3000), np.ones(3000)),
        "logit": (rng.random(3000) < mean, mean * (1 - mean)),
        "poisson": (rng.poisson(abs(mean)), mean),
        "gamma": (rng.exponential(abs(mean)), np.ones(3000)),
        "tweedie": (
            rng.gamma(rng.poisson(2 * abs(mean) ** 0.5), abs(mean) ** 0.5 / 2),
            abs(mean) ** 0.5,
        ),
    }[loss]
    slope = mean if loss in ("poisson", "gamma", "tweedie") else curvature
    x = np.column_stack([np.ones(3000), d.x, d.treated])
    inverse = np.linalg.inv(x.T * np.asarray(curvature) @ x)
    terms = (inverse @ x.T)[2] * (y - mean) * curvature / slope
    estimate, error = 0.5 + terms.sum(), np.sqrt(np.square(terms).sum())

    roles = {"offset": np.log(exposure)} if np.ptp(exposure) else {}
    row = (
        bands_of(d.assign(y=y), roles, loss=loss, max_interaction=1)
        .contrast("treated", False)
        .loc[True]
    )
    row = row if loss == "L2" else np.log(row)
    assert abs(row.estimate - estimate) < error / 2
    # Ten refits give a t quantile of 2.02.
    assert (row.upper - row.lower) / 2 == pytest.approx(2.02 * error, rel=0.15)


@pytest.mark.parametrize("engine", ["fast", "r"])
def test_bands_cover_a_curve_and_an_effect_that_is_dropped(engine):
    grid, covered = np.linspace(-0.95, 0.95, 20), []
    for seed in range(6):
        rng, d = trial(400, seed)
        d["y"] = np.sin(3 * d.x) + 0.1 * d.idle + rng.normal(size=400)
        bands = bands_of(d, engine=engine, n_families=None)
        for name, truth in (("x", np.sin(3 * grid)), ("idle", 0.1 * grid)):
            table = bands.effect(name, grid=grid)
            covered.append((table.lower <= truth) & (truth <= table.upper))
            assert width(table).mean() < 0.8
    assert np.mean(covered) > 0.87


def test_the_table_of_an_effect_has_all_of_the_models_steps(paired):
    model, bands, _ = paired
    table, steps = bands.effect("x"), model.effect("x")
    assert list(table) == ["value", "estimate", "lower", "upper"]
    assert np.allclose(table.value[steps.index], steps.value)
    assert ((table.lower <= table.value) & (table.value <= table.upper)).all()
    assert set(bands.effects) == set(model.beta.index)


def test_a_pair_is_covered_and_distinguishable_from_zero(paired):
    _, bands, d = paired
    table = bands.effect("treated:x", grid={"x": [-0.8, 0.8]})
    treated, x = (table.index.get_level_values(k).to_numpy(float) for k in ("treated", "x"))
    truth = 2 * ((treated - d.treated.mean()) * (x - d.x.mean()) + d.x.cov(1.0 * d.treated))
    assert np.abs(table.estimate - truth).max() < 0.2
    assert (table.upper[truth < -0.3] < 0).all()
    assert (table.lower[truth > 0.3] > 0).all()


def test_the_table_for_a_paper_holds_the_contrasts(paired):
    _, bands, d = paired
    table = bands.table({"treated": True}).set_index(["predictor", "level"])
    assert table.groupby("predictor").is_reference.sum().tolist() == [1, 1, 1]
    assert not table.in_model["idle"].any()
    assert len(table.loc["x"]) == 5
    assert (table[table.is_reference][["value", "lower", "upper"]] == 0).all(axis=None)
    expected = bands.contrast("treated", reference=True).loc[False]
    assert table.loc[("treated", "False"), expected.index].tolist() == expected.tolist()
    assert expected.lower < -0.5 - 2 * d.x.mean() < expected.upper
    assert "90% confidence intervals" in repr(bands)


@pytest.mark.parametrize("noise", [0, 1])
def test_a_level_of_two_rows_gets_a_wide_interval(noise):
    """That holds even if the two rows happen to agree with the model."""
    rng, d = trial(600)
    d["g"] = np.r_[["rare"] * 2, rng.choice(["a", "b"], 598)]
    d["y"] = (d.g == "a") + np.r_[0.5 + noise * rng.normal(size=2), rng.normal(size=598)]
    widths = width(bands_of(d).effect("g"))
    assert widths["rare"] > 1.2
    assert widths[["a", "b"]].max() < 0.25


def test_a_level_without_an_event_has_a_finite_interval():
    rng, d = trial(600)
    d["g"] = np.r_[["none"] * 8, rng.choice(["a", "b"], 592)]
    d["y"] = rng.poisson(0.5 * np.exp(d.x)) * (d.g != "none")
    row = bands_of(d, loss="poisson").contrast("g", "a").loc["none"]
    assert 0 < row.lower < 0.15 < row.estimate < 0.5 < row.upper < 5


def test_groups_widen_only_what_they_share():
    rng, d = trial(1000)
    groups = np.arange(1000) // 20
    d["treated"] = groups % 2 == 0
    d["idle"] = d.idle > 0
    d["y"] = d.x + d.treated + rng.normal(size=50)[groups] + rng.normal(0, 0.3, 1000)
    bands = bands_of(d, {"groups": groups})
    projection = np.linalg.pinv(x := np.column_stack([d.treated, d.idle, d.x, np.ones(1000)]))
    terms = pd.DataFrame((projection * (d.y - x @ projection @ d.y).to_numpy()).T)
    errors = np.sqrt(np.square(terms.groupby(groups).sum()).sum())
    widths = [width(bands.contrast(name, False))[True] for name in ("treated", "idle")]
    # A width is twice the t quantile of ten refits, 2.02, times an error that they estimate.
    assert widths == pytest.approx(4.04 * errors[:2].to_numpy(), rel=0.15)
    assert widths[0] > 3 * widths[1]


def test_weights_choose_the_rows_that_count_and_their_scale_does_not_matter():
    rng, d = trial()
    weights = np.where(np.arange(1000) % 2, 1, 1e-3)
    d["y"] = np.where(weights == 1, 1, -3) * d.treated + rng.normal(0, 0.3, 1000)
    table = bands_of(d, {"weights": weights}).table()
    assert abs(table.estimate[(table.predictor == "treated") & ~table.is_reference].item()) == (
        pytest.approx(1, abs=0.1)
    )
    pd.testing.assert_frame_equal(table, bands_of(d, {"weights": 1024 * weights}).table())


def test_three_classes_agree_with_the_errors_of_a_table_of_counts():
    rng = np.random.default_rng(0)
    d = pd.DataFrame({"b": rng.random(2000) < 0.5})
    utility = np.outer(d.b, [0, 0.5, -1]) + rng.gumbel(size=(2000, 3))
    d["y"] = np.array(list("uvw"))[utility.argmax(axis=1)]
    counts, centring = pd.crosstab(d.b, d.y).to_numpy(), np.eye(3) - 1 / 3
    row = bands_of(d).contrast("b", False).loc[True]
    assert row.filter(like="estimate").to_numpy() == pytest.approx(
        np.log(counts[1] / counts[0]) @ centring, abs=0.02
    )
    widths = row.filter(like="upper").to_numpy() - row.filter(like="lower").to_numpy()
    assert widths == pytest.approx(4.04 * np.sqrt((1 / counts).sum(axis=0) @ centring**2), rel=0.1)


@pytest.mark.parametrize(
    ("classes", "settings"),
    [
        (0, {"prune": False}),
        (0, {"engine": "r", "deterministic": True, "n_families": 1}),
        (0, {"monotone": {"x1": 1}, "interaction_constraints": [["x1", "tied"]]}),
        (2, {"engine": "r", "loss": "L1"}),
        (3, {"engine": "r", "loss": "exponential"}),
        (3, {"engine": "r", "loss": "L2"}),
    ],
)
def test_every_kind_of_model_has_bands_that_no_backend_changes(classes, settings):
    data = mixed(90, classes=classes, missing=True)
    model = rpf("y ~ .", data, n_splits=20, **FIT | settings)
    bands = uncertainty(model, data, n_refits=4)
    with joblib.parallel_config("threading", n_jobs=2):
        other = uncertainty(model, data, n_refits=4, seed=bands.seed, nthreads=4)
    pd.testing.assert_frame_equal(
        bands.table(), pickle.loads(pickle.dumps(other)).table(), check_exact=True
    )
    for table in bands.effects.values():
        assert (table.filter(like="lower").to_numpy() < table.filter(like="upper").to_numpy()).all()


def test_a_factor_too_large_for_one_regression_is_corrected_in_parts(monkeypatch):
    rng, d = trial(1500)
    levels, effects = rng.integers(100, size=1500), rng.normal(size=100)
    d = d.assign(g=pd.Categorical(levels), y=d.x + effects[levels] + rng.normal(size=1500))
    whole = bands_of(d).effect("g")
    monkeypatch.setattr(correction, "_MOST_COEFFICIENTS", 60)
    parts = bands_of(d).effect("g")
    assert np.abs(parts.estimate - whole.estimate).mean() < 0.05
    assert width(parts).mean() == pytest.approx(width(whole).mean(), rel=0.05)
    assert (abs(parts.estimate - effects + effects[levels].mean()) < width(parts) / 2).mean() > 0.85


def test_a_constant_outcome_has_bands_of_no_width():
    assert bands_of(trial(50)[1].assign(y=2.5)).effect("x").abs().max(axis=None) < 1e-12


def test_a_term_is_purified_by_its_partial_dependences():
    rng, d = trial(50)
    training = prepare(d.assign(idle=d.idle + d.x), d.x, weights=rng.random(50))
    term = Term.of(training, (0, 1), (np.array([-1.0, 0, 1]), np.array([-2.0, 2])))
    coefficients, x = rng.normal(size=(6, 1)), training.x

    def dependence(columns, point):
        rows = x.copy()
        rows[:, columns] = point[columns]
        return training.mean((term.matrix(rows) @ coefficients).T)

    for point in x[:3]:
        none, first, second, both = (dependence(c, point) for c in ([], [0], [1], [0, 1]))
        expected = {(0,): first - none, (1,): second - none, (0, 1): both - first - second + none}
        for columns, value in expected.items():
            assert term.component(coefficients, columns, point[None, columns])[0] == pytest.approx(
                value
            )


@pytest.mark.parametrize("density", [0.02, 0.5], ids=["sparse", "dense"])
def test_cross_products_are_those_of_the_dense_matrix(density):
    rng = np.random.default_rng(1)
    matrix = rng.normal(size=(20_000, 20)) * (rng.random((20_000, 20)) < density)
    np.testing.assert_allclose(cross_products(csr_array(matrix)), matrix.T @ matrix, 0, 1e-9)


def test_errors_name_the_cause(paired):
    model, bands, d = paired
    for call, message in [
        (lambda: uncertainty(model), "Pass them as data"),
        (lambda: uncertainty(model, d, level=90), "level must be"),
        (lambda: uncertainty(model, d, n_refits=5), "must be even"),
        (lambda: uncertainty(model, d, weights=d.x**2), "without weights"),
        (lambda: uncertainty(model, d, groups=d.treated), "2 groups.*at least 10"),
        (lambda: bands.effect("x:idle"), "no band for"),
        (lambda: bands.contrast("treat"), "Did you mean 'treated'"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
