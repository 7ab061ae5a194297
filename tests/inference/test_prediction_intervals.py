import io

import numpy as np
import pandas as pd
import pytest

from datasets import mixed
from randplantfor import load, prune_components, rpf

FIT = {"engine": "fast", "seed": 1, "nthreads": 1}


def uniform(n, seed=0):
    rng = np.random.default_rng(seed)
    return rng, pd.DataFrame(rng.uniform(-1, 1, (n, 3)), columns=["x1", "x2", "x3"])


def ends(model, data, **options):
    table = model.predict(data, "pred_int", **options)
    assert list(table) == [".pred_lower", ".pred_upper"]
    assert table.index.equals(data.index)
    return table.to_numpy().T


def covered(model, data, **options):
    lower, upper = ends(model, data, **options)
    return (lower <= data.y) & (data.y <= upper)


@pytest.fixture(scope="module")
def unequal():
    """The noise depends on a factor that has no effect on the mean."""
    rng, d = uniform(12_000)
    d["g"] = rng.choice(["calm", "wild", "mild"], len(d))
    d["y"] = d.x1 + d.g.map({"calm": 0.2, "mild": 0.5, "wild": 1.5}) * rng.normal(size=len(d))
    return rpf("y ~ .", d[:3000], max_components=1, **FIT), d[3000:]


def test_the_width_follows_a_predictor_that_the_mean_lacks(unequal):
    model, new = unequal
    assert list(model.beta.index) == ["x1"]
    lower, upper = ends(model, new)
    widths = pd.Series(upper - lower, new.index).groupby(new.g).mean()
    assert widths.to_dict() == pytest.approx({"calm": 0.66, "mild": 1.64, "wild": 4.93}, rel=0.15)
    assert covered(model, new).groupby(new.g).mean().between(0.87, 0.93).all()


@pytest.mark.parametrize("level", [0.5, 0.8, 0.99])
def test_other_levels(unequal, level):
    assert covered(*unequal, level=level).mean() == pytest.approx(
        level, abs=(1 - level) / 15 + 0.005
    )


def test_unknown_levels_and_no_rows(unequal):
    model, new = unequal
    with pytest.raises(ValueError, match="'other'"):
        ends(model, new.assign(g="other"))
    assert np.isfinite(ends(model, new.assign(g="other"), unknown="average")).all()
    assert ends(model, new[:0]).shape == (2, 0)


def test_intervals_survive_a_file_without_the_rows(unequal):
    model, new = unequal
    model.save(file := io.BytesIO())
    loaded = load(io.BytesIO(file.getvalue()))
    assert loaded.oob_scores is None
    assert np.array_equal(ends(loaded, new), ends(model, new))


@pytest.mark.parametrize("kind", ["small", "forest", "as R prunes"])
def test_small_tables_are_covered(kind):
    shares = []
    for seed in range(10):
        rng, d = uniform(1150, seed)
        d["y"] = d.x1 + rng.exponential(size=len(d))
        model = rpf("y ~ .", d[:150], prune=kind == "small", **FIT)
        model = prune_components(model, rule="R", seed=1) if kind == "as R prunes" else model
        shares.append(covered(model, d[150:]).mean())
    assert np.mean(shares) == pytest.approx(0.9, abs=0.025)


def test_a_floor_and_a_cap_are_reached_and_not_passed():
    rng, d = uniform(6000)
    d["y"] = (d.x1 + rng.normal(0, 0.3, len(d))).clip(-0.5, 0.5)
    model, new = rpf("y ~ .", d[:3000], **FIT), d[3000:]
    lower, upper = ends(model, new)
    assert (lower.min(), upper.max()) == (-0.5, 0.5)
    assert (upper[new.x1 > 0.4] == 0.5).all()
    assert covered(model, new).groupby(pd.qcut(new.x1, 5)).mean().min() > 0.87


def test_counts_get_whole_numbers_that_follow_the_exposure_beyond_those_seen():
    rng, d = uniform(6000)
    d["exposure"] = np.r_[rng.uniform(0.5, 4, 3000), np.full(3000, 50)]
    d["y"] = rng.poisson(d.exposure * np.exp(d.x1) * rng.gamma(4, 1 / 4, len(d)))
    model = rpf("y ~ . + offset(log(exposure))", d[:3000], loss="poisson", **FIT)
    found = ends(model, d)
    assert (found == found.round()).all()
    assert found.min() == 0
    assert covered(model, d[:3000]).mean() > 0.9
    assert covered(model, d[3000:]).mean() == pytest.approx(0.9, abs=0.04)


@pytest.mark.parametrize("loss", ["gamma", "tweedie", "poisson"])
def test_amounts_are_never_negative(loss):
    rng, d = uniform(6000)
    mean = np.exp(1.5 * d.x1)
    d["y"] = rng.gamma(2, mean) * (loss == "gamma" or rng.random(len(d)) < 0.4)
    model, new = rpf("y ~ .", d[:3000], loss=loss, **FIT), d[3000:]
    lower, _ = ends(model, new)
    assert (lower > 0).all() if loss == "gamma" else (lower == 0).all()
    # Zeros fill the lower tail, so only the upper one is left out.
    assert covered(model, new).mean() == pytest.approx(0.9 if loss == "gamma" else 0.95, abs=0.02)


def test_an_offset_moves_the_interval_and_weights_choose_the_noise():
    rng, d = uniform(3000)
    weights = np.where(np.arange(3000) % 2, 1, 1e-4)
    d["y"] = d.x1 + rng.normal(0, np.where(weights == 1, 0.5, 5))
    model = rpf("y ~ .", d, weights=weights, offset=np.zeros(3000), **FIT)
    lower, upper = ends(model, d, offset=1000)
    assert np.mean(upper - lower) == pytest.approx(1.64, rel=0.15)
    assert np.mean(upper + lower) / 2 == pytest.approx(1000, abs=0.2)


def test_the_noise_of_a_new_group_counts():
    rng, d = uniform(4000)
    d["id"] = np.arange(4000) // 10
    d["x2"] = d.x2.to_numpy()[10 * d.id]
    d["y"] = d.x1 + rng.normal(size=400)[d.id] + rng.normal(0, 0.2, 4000)
    assert covered(rpf("y ~ .", d[:2000], groups="id", **FIT), d[2000:]).mean() > 0.85


@pytest.mark.parametrize("n", [2, 5, 30])
def test_tiny_and_constant_tables_give_their_range(n):
    d = mixed(n, missing=True)
    lower, upper = ends(rpf("y ~ .", d, **FIT), d, level=0.99)
    assert (lower == d.y.min()).all()
    assert (upper == d.y.max()).all()
    assert (ends(rpf("y ~ .", d.assign(y=2.5), **FIT), d) == 2.5).all()


def test_errors_name_the_cause(unequal):
    model, new = unequal
    classes, numbers = mixed(40, classes=2), mixed(40)
    for call, message in [
        (lambda: model.predict(new, "pred_int", level=90), "level must be"),
        (lambda: model.predict(new, level=0.9), "level goes with"),
        (lambda: rpf("y ~ .", classes, **FIT).predict(classes, "pred_int"), "numeric outcomes"),
        (lambda: rpf("y ~ .", numbers, engine="r").predict(numbers, "pred_int"), 'engine="fast"'),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


@pytest.mark.parametrize("settings", [{}, {"prune": False}, {"engine": "r"}])
def test_out_of_bag_predictions_do_not_know_their_rows(settings):
    rng, d = uniform(400)
    d = d.assign(y=d.x1 + rng.normal(size=400)).set_axis(range(1000, 1400))
    model = rpf("y ~ .", d, **FIT | settings)
    found, shuffled = model.oob_predictions(), d.sample(frac=1, random_state=1)
    pd.testing.assert_frame_equal(
        model.oob_predictions(shuffled), found.set_axis(d.index).loc[shuffled.index]
    )
    errors = [np.mean((p[".pred"].to_numpy() - d.y) ** 2) for p in (found, model.predict(d))]
    assert errors[1] < errors[0] == pytest.approx(model.estimate.loss, rel=0.02)
    pd.testing.assert_frame_equal(model.oob_predictions(d.to_dict("list")), found)
    with pytest.raises(ValueError, match="None of these rows"):
        model.oob_predictions(d.assign(y=-d.y))


def test_out_of_bag_predictions_with_an_offset_weights_of_zero_and_classes():
    rng, d = uniform(300)
    d = d.assign(y=rng.random(300) < 0.5, known=3 * d.x3, w=np.arange(300) % 10)
    model = rpf("y ~ x1 + x2", d, weights="w", offset="known", **FIT)
    with pytest.raises(ValueError, match="needs the training rows"):
        model.oob_predictions()
    assert model.oob_predictions(d, type="class")[".pred_class"].isna().equals(d.w == 0)
    scores = model.oob_predictions(d, type="link")[".pred"]
    assert np.allclose((scores - d.known).dropna(), model.oob_scores[:, 0])
