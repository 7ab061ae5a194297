import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency
from sklearn import metrics

from datasets import mixed, uniform_frame
from randplantfor import RRandom, permutation_importance, rpf
from randplantfor.design import Observations
from randplantfor.interpretation.conditioning import are_associated
from randplantfor.interpretation.losses import Loss
from randplantfor.objectives import objective_for


def rise_over_all_pairs(model, rows, name, cell=None):
    """The expected rise of the squared error under a uniform permutation within each cell."""
    cell = np.zeros(len(rows)) if cell is None else cell.to_numpy()
    part, other = np.nonzero(cell[:, None] == cell)
    pairs = rows.iloc[part].assign(**{name: rows[name].iloc[other].to_numpy()})
    before, after = (
        (model.predict(d, unknown="average")[".pred"] - d.y).to_numpy() ** 2 for d in (rows, pairs)
    )
    return pd.Series(after).groupby(part).mean().mean() - before.mean()


def test_held_out_importance_is_the_mean_over_all_pairs(pruned):
    model, rows = pruned[0], mixed(30, seed=2, missing=True).replace({"group": {"a": "new"}})
    raw = permutation_importance(model, rows, n_perm=300, raw=True, seed=1, unknown="average")
    for name, values in raw.items():
        assert abs(values.mean() - rise_over_all_pairs(model, rows, name)) < 4 * values.sem()


def test_a_family_is_judged_on_the_rows_it_left_out_and_within_cells():
    rng = RRandom(1)
    data = pd.DataFrame({"a": rng.runif(150) < 0.5})
    data["b"] = data.a ^ (rng.runif(150) < 0.15)
    data["y"] = 2.0 * data.a + data.b + rng.rnorm(150, sd=0.1)
    model = rpf("y ~ .", data, n_families=2, n_splits=20, prune=False, seed=1)
    rows = data[model.in_bag[1] == 0]
    for cell in (None, rows.b):
        options = {"n_perm": 1000, "raw": True, "seed": 1, "conditional": cell is not None}
        slow = rise_over_all_pairs(model.family(2), rows, "a", cell)
        # The Monte Carlo error is about 1%.
        assert permutation_importance(model, **options).loc[2, "a"] == pytest.approx(slow, rel=0.04)


def test_threads_change_nothing_and_a_threshold_of_one_is_marginal(fitted):
    model, data = fitted
    rows = data if model.__class__.__name__ == "PrunedModel" else None
    one = permutation_importance(model, rows, nthreads=1)
    two = permutation_importance(model, rows, nthreads=2, seed=one.attrs["seed"])
    pd.testing.assert_frame_equal(one, two, check_exact=True)
    if rows is None:
        both = permutation_importance(model, conditional=True, threshold=1, seed=1)
        assert both.importance.to_numpy() == pytest.approx(both.marginal.to_numpy())


def test_the_single_values_keep_their_fresh_seed(pruned):
    first = permutation_importance(*pruned, raw=True)
    again = permutation_importance(*pruned, raw=True, seed=first.attrs["seed"])
    pd.testing.assert_frame_equal(first, again, check_exact=True)


def test_a_warning_when_conditioning_leaves_single_rows():
    x = uniform_frame(RRandom(1), 100, 5)
    model = rpf(x, x.sum(axis=1), n_families=4, n_splits=200, prune=False, seed=1)
    with pytest.warns(UserWarning, match="conditioning leaves no rows"):
        permutation_importance(model, conditional=True, threshold=0, seed=1)


def test_association_is_pearsons_test():
    rng = np.random.default_rng(1)
    a = rng.integers(0, 4, 80)
    b = np.where(rng.random(80) < 0.2, a, rng.integers(0, 5, 80))
    level = 1 - chi2_contingency(pd.crosstab(a, b), correction=False).pvalue
    assert are_associated(a, b, level - 1e-9)
    assert not are_associated(a, b, level + 1e-9)
    assert not are_associated(a, 0 * b, 0)


def test_losses_are_those_of_scikit_learn():
    rng, scores = np.random.default_rng(1), objective_for("logit", 2)
    values, y = rng.normal(size=(60, 1)).round(1), rng.integers(0, 2, 60).astype(float)
    shares = scores.response(values)

    def loss(name, ties=0.5):
        return Loss.of(scores, name, ties)(values, Observations(y=y))

    assert loss("auc") == pytest.approx(1 - metrics.roc_auc_score(y, values[:, 0]))
    assert loss("auc", 0) == pytest.approx(1 - (values[y == 1] > values[y == 0].T).mean())
    assert loss("logloss") == pytest.approx(metrics.log_loss(y, shares))
    assert loss("error") == pytest.approx(metrics.zero_one_loss(y, values[:, 0] > 0))


def test_auc_skips_families_that_left_out_one_class():
    x = pd.DataFrame({"x": np.arange(30.0)})
    model = rpf(x, x.x > 27, n_families=20, n_splits=3, prune=False, seed=1)
    raw = permutation_importance(model, loss="auc", raw=True, seed=1)
    assert raw.x.isna().tolist() == (model.in_bag[:, 28:] > 0).all(axis=1).tolist()
    assert np.isfinite(permutation_importance(model, loss="auc", seed=1).importance).all()


def test_errors_name_the_cause(pruned):
    model, data = pruned
    with pytest.raises(ValueError, match="keep_forest"):
        permutation_importance(model)
    with pytest.raises(ValueError, match="loss must be one of 'mse'"):
        permutation_importance(model, data, loss="auc")
    with pytest.raises(ValueError, match="computed out of bag"):
        permutation_importance(model, data, conditional=True)
    with pytest.raises(ValueError, match="deterministic"):
        permutation_importance(rpf("y ~ .", data, deterministic=True, n_families=1))


@pytest.mark.parametrize("loss", ["logit", "L2"])
def test_the_default_loss_sees_a_class_that_is_never_predicted(loss):
    rng = np.random.default_rng(1)
    x = pd.DataFrame(rng.uniform(-1, 1, (6000, 2)), columns=["real", "idle"])
    y = rng.random(6000) < 1 / (1 + np.exp(3.4 - 1.5 * x.real))
    model = rpf(x[:3000], y[:3000], loss=loss, n_families=20, n_splits=4, prune=False, seed=1)
    for rows in ((), (x[3000:], y[3000:])):
        rise = permutation_importance(model, *rows, seed=1).set_index("predictor").importance
        assert rise["real"] > 5 * abs(rise["idle"])
