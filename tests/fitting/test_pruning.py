import math

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import twins
from datasets import make_data, mixed, uniform_frame
from randplantfor import RRandom, prune_components, rpf, rpf_boxes, tune_control
from randplantfor.fitting import candidates, parts, refit
from randplantfor.fitting.coarsen import interval_counts


def grown(data, **settings):
    defaults = {"n_families": 12, "n_splits": 40, "prune": False, "seed": 1}
    return rpf("y ~ .", data, **defaults | settings)


def out_of_bag_columns(forest, names):
    """Each component's mean over the families that left a row out, and the rows that have one."""
    total, left_out = 0, forest.in_bag == 0
    for b, rows in enumerate(left_out):
        family = forest.family(b + 1)
        sums = family.decomposition()[1]
        values = dict(zip(sums.columns, sums.each(forest.training.x), strict=True))
        zeros = np.zeros((len(rows), forest.objective.width))
        columns = [values.get(forest.design.component_columns(name), zeros) for name in names]
        total = total + np.array(columns) * rows[:, None]
    used = left_out.any(axis=0)
    return total[:, used] / left_out.sum(axis=0)[used, None], used


@pytest.mark.parametrize("classes", [0, 3])
def test_rule_r_is_least_squares_on_the_out_of_bag_components(classes):
    forest = grown(mixed(classes=classes), loss="L2")
    model = prune_components(forest, rule="R", tau=0.005, max_panels=math.inf)
    columns, used = out_of_bag_columns(forest, model.beta.index)
    targets = forest.objective.targets(forest.training.y[used])
    constants = np.tile(np.eye(targets.shape[1]), len(targets))
    x = np.vstack([constants, columns.reshape(len(columns), -1)]).T
    expected = np.linalg.lstsq(x, targets.ravel(), rcond=None)[0]
    np.testing.assert_allclose(np.r_[model.intercept, model.beta], expected, 1e-9)
    assert (model.oob, model.fold_id, model.seed, model.display) == (None,) * 4


def test_rule_r_is_logistic_regression_for_two_classes():
    forest = grown(mixed(400, classes=2))
    model = prune_components(forest, rule="R", tau=0.02, max_panels=math.inf)
    columns, used = out_of_bag_columns(forest, model.beta.index)
    peer = LogisticRegression(C=1e30, tol=1e-12, solver="newton-cholesky")
    peer.fit(columns[..., 0].T, forest.training.y[used])
    expected = np.r_[peer.intercept_, peer.coef_[0]]
    np.testing.assert_allclose(np.r_[model.intercept, model.beta], expected, 1e-7)


@pytest.mark.parametrize(("order", "max_panels"), [(3, 4), (4, 6)])
def test_a_coarse_form_is_the_component_averaged_within_its_cells(order, max_panels):
    data = uniform_frame(RRandom(1), 24, order).assign(y=lambda d: d.prod(axis=1))
    data["x1"] = data.x1.mask(data.index % 6 == 0)
    forest = grown(data, max_interaction=order, n_families=2, n_splits=80)
    model = prune_components(forest, rule="D", tau=0, max_panels=max_panels)
    name, x = model.beta.index[-1], forest.training.x
    form = model.display.coarse[name]
    assert len(form.S) == order
    assert form.cells <= max_panels < form.forest_panels
    cuts = {forest.design.position(k): edges for k, edges in form.cuts.items()}
    expected = twins.coarse_component(forest, tuple(range(order)), cuts, x[:3])
    found = model.predict_components(data).m[name]
    np.testing.assert_allclose(found[:3], expected[:, 0], 0, 1e-13)
    fine = forest.predict_components(data).m[name]
    assert form.var_kept == pytest.approx(found.var() / fine.var())
    assert form.var_kept == pytest.approx(form.candidates.var_kept.max())


def test_missing_values_have_a_panel_of_their_own():
    data = uniform_frame(RRandom(1), 300, 3).assign(y=lambda d: d.prod(axis=1))
    data = data.mask(np.equal.outer(np.arange(300) % 9, [0, 1, 2, -1]))
    model = prune_components(grown(data, n_splits=200), rule="D", tau=0)
    (cuts,) = model.display.coarse["x1:x2:x3"].cuts.values()
    assert (cuts[0], len(cuts)) == (-np.inf, 9)


def test_interval_counts():
    assert list(interval_counts(1, 10)) == [(10,)]
    assert list(interval_counts(2, 10)) == [(1, 10), (2, 5), (3, 3), (5, 2), (10, 1)]


def test_few_values_need_no_coarsening():
    data = mixed(300)[["x1", "x2", "flag", "y"]]
    forest = grown(data)
    model = prune_components(forest, rule="D", tau=0)
    assert model.display.asis["flag:x1:x2"].C == ("flag",)
    assert not model.display.second
    assert model.components.form.tolist() == ["full"] * 6 + ["asis"]
    np.testing.assert_allclose(model.predict(data), forest.predict(data), 0, 1e-13)


@pytest.mark.parametrize("select_by", ["oob", "cv"])
@pytest.mark.parametrize("classes", [0, 3])
def test_threads_change_no_bit(classes, select_by):
    data = mixed(300, classes=classes)
    forest = grown(data)
    one, many = (prune_components(forest, seed=1, select_by=select_by, nthreads=k) for k in (1, 5))
    assert getattr(one, select_by).equals(getattr(many, select_by))
    assert one.components.equals(many.components)
    assert one.predict(data, nthreads=1).equals(many.predict(data, nthreads=5))


@pytest.mark.parametrize("select_by", ["oob", "cv"])
@pytest.mark.parametrize("classes", [0, 3])
def test_what_does_not_fit_in_memory_is_computed_again(classes, select_by, monkeypatch):
    forest = grown(mixed(1500, classes=classes))
    expected = getattr(
        prune_components(forest, seed=1, select_by=select_by).display.first, select_by
    )
    for module, name, value in [
        (parts, "_BLOCK_BYTES", 1),
        (parts, "_HELD_BYTES", 0),
        (parts, "MAX_REFIT", 8),
        (candidates, "MAX_REFIT", 8),
        (refit, "_CHUNK_VALUES", 1),
    ]:
        monkeypatch.setattr(module, name, value)
    found = getattr(prune_components(forest, seed=1, select_by=select_by).display.first, select_by)
    untried = found.iloc[:, 2].isna()
    assert untried.any()
    assert (found.rule[untried] == "R").all()
    assert untried[(found.rule == "R") & (found.n_kept > 8)].all()
    np.testing.assert_allclose(found.iloc[:, 2][~untried], expected.iloc[:, 2][~untried], 1e-9)


@pytest.mark.parametrize("unit", [2.0**-150, 2.0**150])
def test_the_outcome_may_have_any_unit(unit):
    data = mixed(25)
    plain, scaled = (grown(data.assign(y=data.y * scale), prune=True) for scale in (1, unit))
    np.testing.assert_allclose(scaled.oob.oob_rmse / unit, plain.oob.oob_rmse, 1e-6)
    np.testing.assert_allclose(scaled.predict(data) / unit, plain.predict(data), 1e-9)


def test_separation_is_passed_over_or_warned_of():
    data = mixed().assign(y=lambda d: d.flag)
    model = grown(data, prune=True, keep_forest=True)
    assert model.rule == "D"
    assert model.oob.oob_loss.isna().tolist() == (model.oob.rule == "R").tolist()
    with pytest.warns(UserWarning, match="separate the classes"):
        prune_components(model, rule="R", tau=0.1)


def test_pruning_later_gives_the_default_call():
    data, rng = make_data(RRandom(1), 200), RRandom(1)
    forest = grown(data, seed=rng)
    later = prune_components(forest, data, seed=rng)
    assert later.predict(data).equals(grown(data, prune=True).predict(data))
    assert not forest.is_purified()
    with pytest.raises(ValueError, match="keep_forest"):
        rpf_boxes(later)
    with pytest.raises(ValueError, match="training rows, in the same order"):
        prune_components(forest, data[::-1])


def test_select_min_and_given_folds():
    model = prune_components(grown(mixed()), select="min", fold_id=["b", "a", "c"] * 50, seed=1)
    assert model.fold_id[:3].tolist() == [2, 1, 3]
    assert model.oob[model.oob["min"]][["rule", "tau"]].values.tolist() == [[model.rule, model.tau]]


@pytest.mark.parametrize("engine", ["r", "fast"])
def test_cross_validation_codes_the_held_out_levels_as_each_refit_does(engine):
    r = np.random.default_rng(0)
    g = r.integers(6, size=600)
    y = np.array([3, -2, 0, 5, -4, 1])[g] + r.normal(size=600)
    data = pd.DataFrame({"g": pd.Categorical(g, ordered=True), "y": y})
    model = prune_components(grown(data, engine=engine), select_by="cv", seed=1)
    assert model.estimate.loss == pytest.approx(1, abs=0.15)


def test_few_families_are_cross_validated():
    forest = grown(mixed(), n_families=3)
    assert prune_components(forest, seed=1).select_by == "cv"
    with pytest.warns(UserWarning, match="fewer than 10 families"):
        assert prune_components(forest, seed=1, select_by="oob").cv is None
    fixed = grown(mixed(), n_families=1, deterministic=True)
    assert prune_components(fixed, seed=1).cv is not None
    with pytest.raises(ValueError, match='Use select_by="cv"'):
        prune_components(fixed, select_by="oob")


@pytest.mark.parametrize("classes", [0, 2])
def test_tuning_ends_as_a_plain_call_at_its_settings(classes):
    data, tuned_rng, plain_rng = mixed(classes=classes), RRandom(1), RRandom(1)
    control = tune_control(search=[4, 6], min_leaf_rows=[1, 5])
    tuned = rpf("y ~ .", data, n_families=10, tune=control, seed=tuned_rng)
    settings = tuned.tune.settings | {"n_splits": None}
    plain = rpf("y ~ .", data, n_families=10, seed=plain_rng, **settings)
    assert tuned.predict(data).equals(plain.predict(data))
    assert tuned_rng.runif(1) == plain_rng.runif(1)
    search = tuned.tune.search
    assert search.step.tolist() == [1, 1, 2, 3, 3]
    last = search[search.chosen_step3.notna()]
    assert last["oob_loss" if classes else "oob_rmse"].idxmin() == search.final.idxmax()


def test_a_joblib_backend_changes_no_bit():
    data = mixed()

    def fits():
        tuned = rpf("y ~ .", data, n_families=10, tune="quick", seed=1, keep_forest=True)
        return tuned.predict(data), prune_components(tuned, select_by="cv", seed=1).cv

    expected = fits()
    with joblib.parallel_config("loky", n_jobs=2):
        assert all(a.equals(b) for a, b in zip(fits(), expected, strict=True))
