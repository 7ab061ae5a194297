import joblib
import numpy as np
import pandas as pd
import pytest

from randplantfor import RRandom, rpf, stability


@pytest.fixture(scope="module")
def clear():
    """Two levels have the same effect, so that refits order them differently."""
    rng = RRandom(1)
    data = pd.DataFrame({"x": rng.runif(300), "noise": rng.runif(300)})
    data["g"] = rng.sample(list("abcd"), 300, replace=True)
    data["y"] = 3 * data.x + data.g.map({"a": 2, "b": 0, "c": -2, "d": 0}) + rng.rnorm(300, sd=0.3)
    return rpf("y ~ .", data, n_families=10, n_splits=30, seed=1, nthreads=1), data


def test_clear_effects_are_always_kept(clear):
    result = stability(*clear, n_refits=6, seed=1)
    table = result.components.set_index("component")
    assert (table.kept[["g", "x"]] == 1).all()
    assert set(table.index[table.in_model]) == set(clear[0].beta.index)
    assert result.predictors.set_index("predictor").kept["noise"] < 0.5
    assert len(result.pairs) == 15
    assert result.pairs.concordance.between(0.95, 1, "neither").all()
    assert (result.effects["g"].lower < result.effects["g"].upper).all()
    assert "6 refits on subsamples" in repr(result)


def test_bands_follow_the_levels_and_not_their_codes(clear):
    model, data = clear
    flipped = stability(model, data.assign(y=-data.y), n_refits=3, seed=1)
    assert np.allclose(flipped.effects["g"]["median"], -model.effect("g")["value"], atol=0.4)


def test_a_rare_level_is_judged_by_the_refits_that_saw_it(clear):
    data = clear[1].copy()
    data.loc[0, ["g", "y"]] = "rare", -4.0
    model = rpf("y ~ .", data, n_families=10, n_splits=30, seed=1)
    assert stability(model, data, n_refits=10, level=1, seed=1).effects["g"].upper["rare"] < 0


def test_backend_and_threads_change_nothing(fitted):
    plain = stability(*fitted, n_refits=2, method="seeds", nthreads=1)
    with joblib.parallel_config("threading", n_jobs=2):
        other = stability(*fitted, n_refits=2, method="seeds", nthreads=4, seed=plain.seed)
    for a, b in zip(
        [plain.components, plain.pairs, *plain.effects.values()],
        [other.components, other.pairs, *other.effects.values()],
        strict=True,
    ):
        pd.testing.assert_frame_equal(a, b, check_exact=True)
    assert plain.pairs.notna().all(axis=None)


def test_errors_name_the_cause(clear):
    model, data = clear
    with pytest.raises(ValueError, match="Pass them as data"):
        stability(model)
    with pytest.raises(ValueError, match="Pass the training rows"):
        stability(model, data.assign(g="new"), unknown="average")
