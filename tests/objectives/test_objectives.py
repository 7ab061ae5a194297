import numpy as np
import pytest
from sklearn.metrics import log_loss, mean_tweedie_deviance

from randplantfor.design import Observations
from randplantfor.fitting.refit import refit_for
from randplantfor.objectives import objective_for
from randplantfor.running import Run

CASES = [
    ("L2", 0),
    ("poisson", 0),
    ("gamma", 0),
    ("tweedie", 0),
    ("logit", 2),
    ("logit", 4),
    ("exponential", 3),
    ("L2", 3),
]
EVERY_LOSS = pytest.mark.parametrize(("loss", "n_classes"), CASES)


def simulated(loss, n_classes, n=300):
    rng, objective = np.random.default_rng(1), objective_for(loss, n_classes)
    y = rng.integers(n_classes or 5, size=n) + (loss == "gamma") / 2
    return objective, y, rng.normal(0, 0.5, (n, objective.width)), rng.integers(1, 4, n)


@pytest.mark.parametrize("loss", ["poisson", "gamma", "tweedie"])
def test_deviances_are_scikit_learns(loss):
    objective, y, scores, _ = simulated(loss, 0)
    expected = mean_tweedie_deviance(y, np.exp(scores[:, 0]), power=objective.power)
    assert objective.row_loss(y, scores).mean() == pytest.approx(expected, 1e-12)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_log_loss_is_scikit_learns(n_classes):
    objective, y, scores, _ = simulated("logit", n_classes)
    expected = log_loss(y, objective.response(scores))
    assert objective.row_loss(y, scores).mean() == pytest.approx(expected, 1e-12)


@EVERY_LOSS
def test_the_gradient_is_that_of_the_row_loss(loss, n_classes):
    objective, y, scores, _ = simulated(loss, n_classes)
    for column, step in enumerate(1e-6 * np.eye(objective.width)):
        slope = (objective.row_loss(y, scores + step) - objective.row_loss(y, scores - step)) / 2e-6
        gradient = objective.derivatives(y, scores)[0][:, column]
        np.testing.assert_allclose(-objective.loss_scale * gradient, slope, 0, 1e-7)


@pytest.mark.parametrize(("loss", "n_classes"), CASES[:-1])
def test_balanced_scores_give_the_observed_totals(loss, n_classes):
    objective, y, scores, weights = simulated(loss, n_classes)
    shift = objective.balance(Observations(y=y, weights=weights * 1e-9), scores)
    observed = np.equal.outer(y, range(n_classes)) if n_classes else y[:, None]
    np.testing.assert_allclose(weights @ objective.response(scores + shift), weights @ observed)


@EVERY_LOSS
def test_in_a_refit_a_weight_counts_as_repeats_and_an_offset_as_a_known_score(loss, n_classes):
    objective, y, scores, weights = simulated(loss, n_classes)

    def refitted(observed, column):
        start, folds = np.zeros(objective.width), [slice(0, 100), slice(100, len(observed))]
        found = refit_for(objective)(objective, [column], observed, folds, start, Run(1)).fit(1)
        return np.r_[found.alpha, found.beta]

    weighted = refitted(Observations(y=y, weights=weights / 7), scores)
    repeated = refitted(Observations(y=y.repeat(weights)), scores.repeat(weights, axis=0))
    np.testing.assert_allclose(weighted, repeated, 0, 1e-9)
    if objective.width == 1:
        shifted = refitted(Observations(y=y, weights=weights / 7, offset=scores[:, 0] + 1), scores)
        np.testing.assert_allclose(shifted, weighted - 1, 0, 1e-5)


@EVERY_LOSS
def test_the_slope_is_that_of_the_response(loss, n_classes):
    objective, y, scores, _ = simulated(loss, n_classes)
    objective, scores = objective.of_one_score, 0.5 + scores[:, :1] / 10
    rise = (objective.response(scores + 1e-6) - objective.response(scores - 1e-6)) / 2e-6
    slope, _ = objective.slope_and_variance(y, scores)
    np.testing.assert_allclose(slope[:, -1], rise[:, -1], 1e-8)


@EVERY_LOSS
def test_the_response_formulas_give_the_response(loss, n_classes):
    objective, _, scores, _ = simulated(loss, n_classes)
    to_parts, to_response = objective.response_formulas

    def value(formula, a, b=None):
        return eval(formula, {"a": a, "b": b, "exp": np.exp, "ifelse": np.where}) + 0 * a

    parts = [value(formula, a) for a in objective.reported(scores).T for formula in to_parts]
    with np.errstate(invalid="ignore"):
        found = [value(to_response, part, sum(parts)) for part in parts]
    np.testing.assert_allclose(np.transpose(found), objective.response(scores), 1e-12)


@EVERY_LOSS
def test_the_error_to_its_power_is_the_mean_loss(loss, n_classes):
    objective = objective_for(loss, n_classes)
    assert objective.error(0.25) ** objective.error_power == 0.25


def test_standard_errors_count_groups():
    values = np.random.default_rng(1).normal(size=50)
    copies = Observations(y=np.zeros(200), groups=np.arange(50, dtype=np.int32).repeat(4))
    expected = values.std(ddof=1) / np.sqrt(50)
    assert copies.standard_error(values.repeat(4)) == pytest.approx(expected)
    assert Observations(y=values).standard_error(values) == pytest.approx(expected)
