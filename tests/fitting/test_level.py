"""R's `level`: the shift that makes the predicted class frequencies the observed ones."""

import numpy as np
import pytest
from scipy.optimize import fsolve
from scipy.special import softmax

from datasets import mixed
from randplantfor import prune_components, rpf, tune_control


def all_scores(scores, n_classes):
    return np.pad(scores, ((0, 0),) * (scores.ndim - 1) + ((n_classes - scores.shape[-1], 0),))


def by_family(forest):
    record = forest.record
    families = range(1, forest.params.n_families + 1)
    return np.array([record.family(k).score_rows(record.training.rows) for k in families])


def slow_level(forest, n_classes):
    """Solve the defining equation row by row, from the families of a forest without a level."""
    scores, y = all_scores(by_family(forest), n_classes), forest.record.training.y
    is_even = np.arange(len(scores)) % 2 == 0

    def surplus(shift):
        total = np.zeros(n_classes)
        for row, left_out in enumerate((forest.in_bag == 0).T):
            if not left_out.any():
                continue
            p = softmax(scores[left_out, row].mean(axis=0) + np.r_[0, shift])
            even, odd = scores[left_out & is_even, row], scores[left_out & ~is_even, row]
            total += p - (np.arange(n_classes) == y[row])
            if len(even) and len(odd):
                d, h = even.mean(axis=0) - odd.mean(axis=0), 1 / (1 / len(even) + 1 / len(odd))
                excess = 1 / left_out.sum() - 1 / len(scores)
                total -= excess * h * p * ((d - p @ d) ** 2 - (p @ d**2 - (p @ d) ** 2)) / 2
        return total[1:]

    return fsolve(surplus, np.zeros(n_classes - 1), xtol=1e-12)


@pytest.mark.parametrize("loss", ["logit", "exponential"])
@pytest.mark.parametrize("classes", [2, 3])
def test_the_level_solves_its_equation_and_is_added_to_every_family(loss, classes):
    settings = {"loss": loss, "n_families": 12, "n_splits": 20, "prune": False, "engine": "r"}
    data = mixed(classes=classes)
    plain, levelled = (rpf("y ~ .", data, **settings, level=on, seed=1) for on in (False, True))
    expected = slow_level(plain, classes)
    if len(levelled.level) == classes:
        expected = np.r_[0, expected] - expected.sum() / classes
    assert plain.level is None
    assert levelled.oob_path is None
    assert np.abs(expected).max() > 1e-3
    np.testing.assert_allclose(levelled.level, expected, atol=1e-8)
    np.testing.assert_allclose(by_family(levelled), by_family(plain) + expected, atol=1e-8)


@pytest.mark.parametrize("engine", ["auto", "r"])
@pytest.mark.parametrize("seed", range(4))
def test_a_rare_class_is_predicted_as_often_as_it_occurs(engine, seed):
    r = np.random.default_rng(seed)
    x = r.normal(size=(1500, 5))
    y = r.logistic(size=1500) < -4.5 + x[:, 0] + 0.7 * x[:, 1]
    model = rpf(x, y, engine=engine, keep_forest=True, seed=seed)
    # The level balances the out-of-bag predictions, and pruning may miss the total by 4%.
    assert model.fit.predict(x)[".pred_True"].mean() == pytest.approx(y.mean(), rel=0.05)
    if engine == "auto":
        assert model.predict(x)[".pred_True"].mean() == pytest.approx(y.mean(), rel=0.05)


def test_each_checkpoint_is_scored_at_its_own_level():
    data, settings = mixed(classes=3), {"n_families": 20, "prune": False, "seed": 1}
    path = rpf("y ~ .", data, n_splits=40, oob_path=[5, 15], **settings).oob_path
    assert list(path.n_splits) == [5, 15]
    for n_splits, loss in zip(path.n_splits, path.oob_loss, strict=True):
        assert rpf("y ~ .", data, n_splits=n_splits, **settings).estimate.loss == loss
    plain = rpf("y ~ .", data, n_splits=40, oob_path=[5, 15], level=False, **settings).oob_path
    assert (plain.oob_loss != path.oob_loss).all()


def test_a_forest_without_rows_out_of_bag_balances_its_own_predictions():
    data = mixed(classes=3).iloc[np.r_[:150, :20]]
    forest = rpf("y ~ .", data, deterministic=True, n_families=1, n_splits=4, engine="r")
    rates = data.y.value_counts(normalize=True, sort=False)
    np.testing.assert_allclose(forest.predict(data).mean(), rates, atol=1e-9)


@pytest.mark.parametrize(("classes", "loss"), [(0, None), (2, "L2"), (3, "L1")])
def test_scores_that_are_not_log_odds_have_no_level(classes, loss):
    assert rpf("y ~ .", mixed(classes=classes), loss=loss, n_families=10, seed=1).level is None


def test_pruning_cross_validation_and_tuning_follow_the_level():
    data, settings = mixed(classes=2), {"n_families": 10, "engine": "r", "seed": 1}
    plain, levelled = (
        rpf("y ~ .", data, **settings, n_splits=20, level=on, prune=False) for on in (False, True)
    )
    intercepts = [prune_components(f, rule="D", tau=0.01).intercept for f in (plain, levelled)]
    assert intercepts[1] - intercepts[0] == pytest.approx(levelled.level[0])
    tables = [prune_components(f, select_by="cv", seed=1).cv for f in (plain, levelled)]
    # Rule R fits an intercept of its own.
    without, with_level = (table.dropna().set_index("rule").cv_loss for table in tables)
    assert (without["D"] != with_level["D"]).all()
    np.testing.assert_allclose(without["R"], with_level["R"], rtol=1e-5)
    control = tune_control(search=[5], min_leaf_rows=1, neighbours=False)
    tuned, direct = rpf("y ~ .", data, **settings, tune=control), rpf("y ~ .", data, **settings)
    assert tuned.level == direct.level != 0
    assert tuned.predict(data).equals(direct.predict(data))
