import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from datasets import mixed, penguins
from randplantfor import RRandom, confirm_interactions
from randplantfor.design import Observations
from randplantfor.inference.confirm.basis import basis_for
from randplantfor.inference.confirm.procedure import _holm
from randplantfor.inference.confirm.score import NullModels
from randplantfor.inference.ridge import Ridge
from randplantfor.objectives import objective_for

QUICK = {"n_families": 10, "seed": 1, "nthreads": 1}


def uniform(n=600, seed=0, spread=None):
    """Four predictors. With `spread`, x4 is x1 plus noise of that size."""
    rng = np.random.default_rng(seed)
    d = pd.DataFrame(rng.uniform(-1, 1, (n, 4)), columns=["x1", "x2", "x3", "x4"])
    return rng, d if spread is None else d.assign(x4=d.x1 + spread * d.x4)


def with_pair(n=400):
    rng, d = uniform(n)
    return d.assign(y=d.x3 + 2 * d.x1 * d.x2 + rng.normal(0, 0.5, n))


def confirmed(*data, **settings):
    table = confirm_interactions(*data, **QUICK | settings)
    return set(table.component[table.confirmed])


def test_the_table_has_the_true_pair_first_with_about_its_variance_as_gain():
    table = confirm_interactions("y ~ .", with_pair(2000), **QUICK)
    assert list(table) == ["component", "gain", "p_value", "confirmed"]
    assert list(table.component[table.confirmed]) == ["x1:x2"] == [table.component[0]]
    # The variance of 2 x1 x2 is 4/9. The forest's shape of it is not exact.
    assert 0.7 * 4 / 9 < table.gain[0] < 4 / 9
    assert table.p_value.is_monotonic_increasing
    assert table.p_value.between(0, 1).all()
    assert (table.gain >= 0).all()


def test_the_level_changes_only_the_verdict():
    d = with_pair()
    usual = confirm_interactions("y ~ .", d, **QUICK)
    strict = confirm_interactions("y ~ .", d, usual.p_value[0] / 2, **QUICK)
    pd.testing.assert_frame_equal(strict, usual.assign(confirmed=False))


@pytest.mark.parametrize(
    "outcome",
    [
        lambda d, noise: 2 * np.sin(8 * d.x1) + noise / 2,
        lambda d, noise: 3 * (d.x1 > 0.13) + d.x2,
        lambda d, noise: d.x1 + noise * np.exp(2 * d.x2 * d.x3),
        lambda d, noise: d.x1 + d.x2 > 0,
    ],
    ids=["wiggly", "noiseless step", "unequal noise", "separable"],
)
def test_additive_outcomes_with_a_proxy_rarely_give_an_interaction(outcome):
    false = 0
    for seed in range(8):
        rng, d = uniform(400, seed, spread=0.2)
        false += bool(confirmed(d, outcome(d, rng.normal(size=len(d)))))
    # At a level of 0.05, three or more of eight have a chance of 0.006.
    assert false <= 2


def test_a_proxy_of_a_true_pair_is_a_candidate_but_not_confirmed():
    rng, d = uniform(1000, spread=0.4)
    table = confirm_interactions(d, 3 * d.x1 * d.x2 + rng.normal(0, 0.5, 1000), **QUICK)
    verdicts = table.set_index("component").confirmed
    assert verdicts["x1:x2"]
    assert not verdicts["x2:x4"]


def test_a_pure_triple_is_confirmed_without_its_pairs():
    rng, d = uniform()
    d = np.sign(d)
    assert confirmed(d, d.x4 + d.x1 * d.x2 * d.x3 + rng.normal(size=600)) == {"x1:x2:x3"}


def test_two_binary_predictors_alone_can_interact():
    for seed in range(5):
        rng, d = uniform(200, seed)
        d = np.sign(d[["x1", "x2"]])
        assert confirmed(d, d.x1 + d.x1 * d.x2 + rng.normal(size=200)) == {"x1:x2"}


def test_ordering_thin_levels_by_the_outcome_does_not_leak():
    false = 0
    for seed in range(6):
        rng, d = uniform(400, seed)
        g, h = pd.Categorical(rng.integers(100, size=400)), pd.Categorical(d.x2.round(1))
        false += bool(confirmed(d[["x1"]].assign(g=g, h=h), rng.normal(size=400)))
    assert false <= 1


@pytest.mark.parametrize("loss", ["poisson", "gamma", "tweedie"])
def test_effects_that_multiply_do_not_interact_under_a_log_link(loss):
    rng, d = uniform(1000)
    # The exposure holds a product that the offset explains.
    d["exposure"] = np.exp(d.x3 * d.x4)
    d["y"] = rng.poisson(30 * d.exposure * np.exp(d.x1 + d.x2 + d.x2 * d.x3)).clip(1)
    assert confirmed("y ~ . + offset(log(exposure))", d, loss=loss) == {"x2:x3"}


def test_noise_that_groups_share_is_no_interaction():
    groups, false, naive = np.arange(800) // 10, 0, 0
    for seed in range(6):
        rng, d = uniform(800, seed)
        d.iloc[:, 2:] = d.iloc[10 * groups, 2:].to_numpy()
        y = 2 * d.x1 * d.x2 + rng.normal(size=80)[groups] + rng.normal(0, 0.5, 800)
        found = confirmed(d, y, groups=groups)
        assert "x1:x2" in found
        false, naive = false + (len(found) > 1), naive + ("x3:x4" in confirmed(d, y))
    assert false <= 1
    assert naive >= 5


def test_rows_of_little_weight_have_little_say():
    rng, d = uniform(1000)
    counts = np.arange(1000) % 2 == 0
    y = 2 * np.where(counts, d.x1 * d.x2, d.x3 * d.x4) + rng.normal(0, 0.5, 1000)
    assert confirmed(d, y, weights=np.where(counts, 1, 1e-4)) == {"x1:x2"}


def test_missing_values_can_interact():
    rng, d = uniform()
    y = 2 * d.x2 * (d.x3 > 0.3) + rng.normal(0, 0.5, 600)
    assert confirmed(d.assign(x1=d.x1.mask(d.x3 > 0.3)).drop(columns="x3"), y) == {"x1:x2"}


def test_classes_are_tested_on_the_scale_of_the_loss():
    rng, d = uniform(2000)
    d = np.sign(d[["x1", "x2"]])
    y = rng.random(2000) < expit(1.5 * d.x1 + 1.5 * d.x2 - 2)
    assert confirmed(d, y) == confirmed(d, y, loss="exponential") == set()
    assert confirmed(d, y, loss="L2") == {"x1:x2"}


@pytest.mark.parametrize("loss", ["logit", "exponential"])
def test_an_interaction_in_one_of_three_classes(loss):
    rng, d = uniform(1000)
    utility = np.column_stack([0 * d.x1, 2 * d.x3, 6 * d.x1 * d.x2]) + rng.gumbel(size=(1000, 3))
    assert confirmed(d, utility.argmax(axis=1).astype(str), loss=loss) == {"x1:x2"}


def test_threads_backends_and_forms_of_the_call_change_nothing():
    d = mixed(200, classes=3, missing=True)
    expected = confirm_interactions("y ~ .", d, **QUICK)
    others = [
        confirm_interactions(formula="y ~ .", data=d, **QUICK | {"nthreads": 2}),
        confirm_interactions(d.drop(columns="y"), d.y, **QUICK | {"seed": RRandom(1)}),
    ]
    with joblib.parallel_config("loky", n_jobs=2):
        others.append(confirm_interactions("y ~ .", d, **QUICK))
    for other in others:
        pd.testing.assert_frame_equal(other, expected, check_exact=True)


def test_a_fresh_seed_is_kept():
    d = with_pair(100)
    first = confirm_interactions("y ~ .", d, **QUICK | {"seed": None})
    again = confirm_interactions("y ~ .", d, **QUICK | {"seed": first.attrs["seed"]})
    pd.testing.assert_frame_equal(first, again, check_exact=True)


@pytest.mark.parametrize("scale", [2.0**-150, 2.0**150])
def test_units_change_only_the_gain(scale):
    d = with_pair()
    expected = confirm_interactions("y ~ .", d, **QUICK)
    found = confirm_interactions("y ~ .", d.assign(y=d.y * scale, x1=d.x1 * scale**5), **QUICK)
    pd.testing.assert_frame_equal(found.assign(gain=found.gain / scale**2), expected)


@pytest.mark.parametrize(
    ("formula", "settings"),
    [
        ("y ~ x1", {}),
        ("y ~ .", {"max_interaction": 1}),
        ("y ~ .", {"interaction_constraints": [["x1"], ["x2"]]}),
        ("I(0 * y + 2.5) ~ .", {}),
    ],
)
def test_no_candidates_give_an_empty_table_of_the_same_types(formula, settings):
    d = with_pair(60)
    table = confirm_interactions(formula, d, **QUICK, **settings)
    pd.testing.assert_frame_equal(table, confirm_interactions("y ~ .", d, **QUICK)[:0])


def test_awkward_data_give_p_values():
    d = mixed(120, missing=True)
    lonely = np.r_[["a", "b"], np.where(d.y[2:] > 1, "c", "d")]
    odd = d.assign(copy=d.tied, same=1, none=np.nan, x1=d.x1.mask(d.x1 > 0.8, np.inf))
    for data in (d[:20], d.assign(y=lonely), odd, penguins().rename(columns={"species": "y"})):
        table = confirm_interactions("y ~ .", data, **QUICK)
        assert len(table) > 0
        assert table.p_value.between(0, 1).all()
        assert np.isfinite(table.gain).all()


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"level": 5}, ValueError, "level must be a number above 0 and below 1"),
        ({"tune": True}, TypeError, "tune does not apply"),
        ({"n_families": 0}, ValueError, "n_families must be"),
        ({"max_interactions": 2}, TypeError, "Did you mean 'max_interaction'"),
        ({"groups": np.arange(40) // 4}, ValueError, "10 groups.*at least 20"),
        ({"data": with_pair(19)}, ValueError, "19 rows.*at least 20"),
    ],
)
def test_bad_arguments(settings, error, message):
    with pytest.raises(error, match=message):
        confirm_interactions("y ~ .", **{"data": with_pair(40)} | settings)


def test_holm():
    assert _holm(np.array([0.04, 0.01, 0.03, 0.005])) == pytest.approx([0.06, 0.03, 0.06, 0.02])


def test_the_score_test_equals_its_definition_by_the_hat_matrix():
    rng, d = uniform(80)
    x, y = d.to_numpy(), rng.normal(size=80)
    components = {(0,): x[:, 0], (0, 1): x[:, 0] * x[:, 1], (0, 1, 2): x[:, :3].prod(axis=1)}
    basis = basis_for(x, [False] * 4, components, 1.0, np.inf)
    full = Ridge(
        objective_for("L2"), Observations(y=y), np.zeros((80, 1)), basis.matrix, basis.penalty
    )
    models = NullModels(basis, full, 1.0, full.base)
    used = basis.without((0, 1))
    matrix = basis.matrix.toarray()[:, used]
    gram = matrix.T @ matrix + np.diag(models._full.penalty[used])
    leaves = np.eye(80) - matrix @ np.linalg.solve(gram, matrix.T)
    direction, kept = components[0, 1], (leaves @ leaves).diagonal()
    evidence = models.test((0, 1), direction, 0)
    assert evidence.score == pytest.approx(direction @ leaves @ leaves @ y)
    assert evidence.freedom == pytest.approx(kept.sum())
    triple = matrix @ (np.linalg.solve(gram, matrix.T @ y) * basis.above((0, 1))[used])
    noise = leaves @ y / kept**0.5 + triple
    assert evidence.terms == pytest.approx((leaves @ leaves @ direction) * noise)


def test_the_study_resumes_after_a_torn_line_and_prints_its_tables(tmp_path):
    def command(name, *arguments):
        script = Path(__file__).parents[1] / "study" / name
        call = [sys.executable, "-X", "utf8", script, results, *arguments]
        return subprocess.run(call, check=True, capture_output=True, encoding="utf-8").stdout

    results = tmp_path / "study.jsonl"
    finished = '{"kind": "tested", "case": "S9", "seed": 1, "confirmed": ["x1:x2"]}\n'
    results.write_text(finished + '{"kind": "repl')
    command("run.py", "--replicates", "1", "--calibrations", "1", "--cases", "P1", "S9")
    assert len(results.read_text().splitlines()) == 5
    printed = command("tables.py")
    assert "| S9 100 rows | 1 (21–100) | – |" in printed
    assert "| P1 XOR |" + " 1 (21–100) |" * 5 in printed
