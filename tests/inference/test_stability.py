import joblib
import numpy as np
import pandas as pd
import pytest

from datasets import mixed
from randplantfor import RRandom, prune_components, rpf, stability
from randplantfor.inference import refits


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


@pytest.mark.parametrize(
    ("classes", "settings"),
    [(0, {"prune": False}), (2, {}), (3, {"engine": "fast"}), (3, {"loss": "L2"})],
)
def test_backend_and_threads_change_nothing(classes, settings):
    data = mixed(90, classes=classes, missing=True)
    fitted = rpf("y ~ .", data, n_families=10, n_splits=25, seed=1, **settings), data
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
    with pytest.raises(ValueError, match="'new'"):
        stability(model, data.assign(g="new"))
    weighted = rpf("y ~ .", data, weights=data.x, n_families=10, n_splits=30, prune=False)
    with pytest.raises(ValueError, match="needs weights="):
        stability(weighted, data)
    with pytest.raises(ValueError, match="weights describes the rows in data"):
        stability(weighted, weights=data.x)


@pytest.fixture
def trainings(monkeypatch):
    """The rows that each refit is given."""
    seen, fit = [], refits.fit_scores
    monkeypatch.setattr(
        refits, "fit_scores", lambda rows, *rest: seen.append(rows) or fit(rows, *rest)
    )
    return seen


def test_refits_take_whole_groups_with_their_weights_and_offset(clear, trainings):
    data = clear[1].assign(
        id=np.arange(300) // 5, w=lambda d: 1 + d.x, known=lambda d: 50 * d.noise
    )
    roles = {"groups": "id", "weights": "w", "offset": "known"}
    data["y"] += data.known
    model = rpf("y ~ .", data, n_families=10, n_splits=30, seed=1, **roles)
    result = stability(model, data, n_refits=3, seed=1)
    assert len(trainings) == 3
    for rows in trainings:
        assert np.unique(rows.groups, return_counts=True)[1].tolist() == [5] * 38
        assert rows.mass == pytest.approx((1 + rows.x[:, 0]) / (1 + rows.x[:, 0]).mean())
    assert result.predictors.set_index("predictor").share_upper["noise"] < 0.01


def test_refits_are_pruned_with_the_given_folds(clear, trainings):
    data = clear[1]
    forest = rpf("y ~ .", data, n_families=10, n_splits=30, prune=False, seed=1)
    stability(prune_components(forest, fold_id=data.x > 0.5), data, n_refits=2, seed=1)
    assert len(trainings) == 2
    assert all(np.array_equal(rows.given_folds, rows.x[:, 0] > 0.5) for rows in trainings)
