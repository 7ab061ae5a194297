"""`compare_with_r`: its verdicts, its errors, and its call of a version with `n_families`."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest

from datasets import iris, mixed
from r_cases import frames
from randplantfor import RRandom, rpf, tune_control
from randplantfor.compat import compare_with_r
from randplantfor.r.live import bridge
from randplantfor.r.live.obstacles import obstacles
from randplantfor.r.live.outputs import Outputs, component_differences, largest_difference
from randplantfor.r.live.translation import in_r_spelling

SMALL = {"n_families": 2, "n_splits": 20, "nthreads": 1}
DATA = frames("mixed")[0]
FORMER = bridge.Package("0.3.0.9000", "4.5.3", is_current=False)


@pytest.fixture
def former(r_package):
    if bridge.installed().version != FORMER.version:
        pytest.skip(f"needs randomPlantedForest {FORMER.version}")
    return r_package


def test_report(former):
    found = compare_with_r("y ~ .", pl.from_pandas(DATA), n_families=10, max_interaction=2)
    assert found.agrees
    assert found.r_arguments["splits"] == found.model.splits_oob.n_splits
    assert repr(found).startswith("The models agree. randomPlantedForest 0.3.0.9000 on R ")
    assert f"components   {found.components:.2g} ({found.worst_component})" in repr(found)


@pytest.mark.parametrize(
    ("formula", "data", "settings", "reason"),
    [
        ("y ~ x1 + C(tied)", DATA, {}, "each level of 'factor(tied)'"),
        ("y ~ x1 + I(x2 > 0)", DATA, {}, "each level of 'I(x2 > 0)'"),
        ("y ~ . - group", DATA, {}, "subtracted factor 'group'"),
        ("y ~ .", mixed(), {}, "boolean 'flag'"),
        ("y ~ tied", DATA.assign(tied=DATA.tied * 1e15), {}, "too large"),
        ("y ~ x1", DATA.assign(x1=1), {}, "no split"),
        ("Species ~ .", iris(), {}, "classification"),
        ("y ~ x1", DATA.assign(y=DATA.y > 1), {}, "classification"),
        ("y ~ .", DATA, {"prune": True}, "pruning"),
        ("y ~ .", DATA, {"exact_draw": False}, "fast draw"),
        ("y ~ .", DATA, {"min_leaf_rows": 30}, "min_leaf_rows"),
        ("y ~ .", DATA, {"interaction_constraints": [["x1"]]}, "interaction_constraints"),
        ("y ~ .", DATA, {"keep_level_order": True}, "keep_level_order"),
        ("y ~ .", DATA, {"split_structure": "leaf_binned"}, "leaf_binned"),
        ("y ~ .", DATA, {"split_structure": "tree_then_all_leaves"}, "tree_then_all_leaves"),
    ],
)
def test_each_reason_is_a_real_difference(former, formula, data, settings, reason):
    found = compare_with_r(formula, data, **SMALL, **settings)
    assert not found.agrees
    assert not found.expected
    assert len(found.reasons) == 1
    assert reason in found.reasons[0]
    assert found.reasons[0] in repr(found)


@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
def test_another_model_is_noticed_at_any_scale(r_package, monkeypatch, scale):
    data, settings = DATA.assign(y=DATA.y * scale), SMALL | {"prune": False}
    assert compare_with_r("y ~ .", data, **settings).agrees
    run = bridge.run
    monkeypatch.setattr(bridge, "run", lambda call, *rows: run(replace(call, seed=2), *rows))
    found = compare_with_r("y ~ .", data, **settings)
    assert found.expected
    assert not found.agrees


@pytest.mark.parametrize(
    ("formula", "data", "new_data"),
    [
        ("y ~ .", DATA.to_dict("list"), None),
        ("y ~ .", DATA.rename(columns={"x1": "a`b", "x2": "größe (%)", "tied": 0}), None),
        ("y ~ .", DATA.replace({"group": {"a": "", "b": "NA"}}), DATA[DATA.group == "c"][:1]),
        ("y ~ .", DATA.astype({"tied": "category"}), DATA.astype({"tied": int})),
        ("y ~ . - empty", DATA.assign(empty=np.nan), None),
        ("x3 ~ .", DATA[["x1", "x2", "y"]].to_numpy(), None),
        ("x3 ~ .", DATA[["x1", "x2", "y"]].to_numpy(), DATA[["x2", "x1"]].to_numpy()),
    ],
)
def test_ordinary_variants_of_data(r_package, formula, data, new_data):
    assert compare_with_r(formula, data, new_data=new_data, prune=False, **SMALL).agrees


def test_components_that_would_fill_the_memory_are_left_out(former):
    found = compare_with_r("y ~ .", frames("257 rows")[0], n_families=8, n_splits=600, nthreads=1)
    assert found.agrees
    assert found.components is None
    assert "components   not compared" in repr(found)


def test_a_running_r_is_left_as_it_was(r_package):
    state = "list(.Random.seed, RNGkind(), getOption('randomPlantedForest.exact_draw'), ls())"
    before = r_package.r(f'set.seed(5, "Wichmann-Hill"); {state}')
    try:
        assert compare_with_r("y ~ .", DATA, prune=False, **SMALL).agrees
        assert r_package.r["identical"](before, r_package.r(state))[0]
    finally:
        r_package.r('RNGkind("default")')


def test_what_r_refuses(r_package, monkeypatch):
    run = bridge.run
    monkeypatch.setattr(bridge, "run", lambda c, *rows: run(replace(c, formula="y ~ gone"), *rows))
    with pytest.raises(RuntimeError, match="(?s)R could not fit.*gone"):
        compare_with_r("y ~ x1", DATA, prune=False, **SMALL)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"data": mixed(missing=True)}, ValueError, "missing values of 'x2', 'group'"),
        ({"formula": "y ~ print(x1)"}, ValueError, "cannot call print"),
        ({"formula": DATA}, TypeError, "formula must be text"),
        ({"seed": 2**31}, ValueError, "seed"),
        ({"seed": RRandom(1)}, (TypeError, ValueError), "seed"),
        ({"new_data": DATA[:0]}, ValueError, "no rows"),
    ],
)
def test_bad_input_never_reaches_r(monkeypatch, arguments, error, message):
    monkeypatch.setattr(bridge, "installed", lambda: FORMER)
    monkeypatch.delattr(bridge, "fit_in_r")
    with pytest.raises(error, match=message):
        compare_with_r(**{"formula": "y ~ .", "data": DATA} | arguments, **SMALL)


def test_spelling():
    given = "np.log(y) ~ C (a) + I(b<-1 % 2 %% 3 & True)\n+ `np.log(x) % C(` + C + np.x"
    spelt = "log(y) ~ factor (a) + I(b< -1 %% 2 %% 3 & TRUE) + `np.log(x) % C(` + C + np.x"
    assert in_r_spelling(given) == spelt


def test_other_versions():
    forest = rpf("y ~ .", DATA, prune=False, exact_draw=True, seed=1, **SMALL).record
    assert obstacles(FORMER, forest, DATA) == ()
    assert "only 0.3.0.9000" in obstacles(replace(FORMER, version="0.5.0"), forest, DATA)[0]
    current = replace(FORMER, version="0.6.0", is_current=True)
    assert (
        obstacles(current, rpf("y ~ .", mixed(), n_families=10, seed=1, engine="r").record, mixed())
        == ()
    )
    separable = iris()[:100]
    model = rpf("Species ~ .", separable, n_families=20, seed=1, engine="r", level=False)
    assert "separates the classes" in obstacles(current, model.record, separable)[0]


def test_a_value_that_is_not_a_number_never_agrees():
    assert largest_difference(np.array([1.0, 2.0]), np.array([1.0, np.nan])) == math.inf
    assert largest_difference(np.array([-np.inf, 2.0]), np.array([-np.inf, 2.5])) == 0.5


def test_components_that_one_side_lacks():
    def outputs(remainder=None, **components):
        columns = {name: np.full((2, 1), value) for name, value in components.items()}
        return Outputs({}, None, np.zeros((2, 1)), columns, remainder)

    ours = outputs(a=1.0, b=2.0, c=3.0)
    assert component_differences(ours, outputs(a=1.0, d=0.5)) == {"a": 0, "b": 2, "c": 3, "d": 0.5}
    theirs = outputs(np.full((2, 1), 5.25), a=1.0)
    assert component_differences(ours, theirs) == {"a": 0, "(remainder)": 0.25}


@pytest.fixture
def stand_in(r, monkeypatch):
    """A mock of a version with `n_families`. It notes its call, and predicts constants."""
    package = r.r("""local({
        tune_control <- function(...) list(...)
        rpf <- function(formula, data, n_families, ...) {
            given <<- list(
                n_families = n_families, ..., first = runif(1),
                exact_draw = getOption("randomPlantedForest.exact_draw"),
                tolerance = getOption("randomPlantedForest.adaptive_tolerance")
            )
            fit <- list(factor_levels = list(group = c("a", "b")))
            structure(list(fit = fit), class = c("stand_in", "rpf_pruned"))
        }
        .S3method("predict", "stand_in", function(object, new_data) data.frame(0 * new_data$x1))
        predict_components <- function(object, new_data) {
            list(m = data.frame(x1 = 0 * new_data$x1), intercept = 1)
        }
        given <- NULL
        environment()
    })""")
    monkeypatch.setattr(bridge, "_namespace", lambda: package)
    return package


def test_level_is_used_if_r_has_it(r, stand_in):
    assert not compare_with_r("y ~ .", DATA, n_families=10).model.params.level
    assert "level" not in stand_in["given"].names
    r.r("function(e) formals(e$rpf) <- c(formals(e$rpf), level = TRUE)")(stand_in)
    found = compare_with_r("y ~ .", DATA, n_families=10)
    assert found.model.params.level
    assert not found.model.params.safeguards
    assert found.r_arguments["level"] is True


def test_a_current_version_gets_the_call_as_given(r, stand_in):
    ladder = pd.DataFrame({"n_try_split_points": [3], "share_candidates": [0.1]})
    found = compare_with_r(
        "y ~ .",
        DATA,
        seed=-7,
        n_families=10,
        interaction_constraints=[("x2", "x1"), {"group"}],
        tune=tune_control(ladder=ladder, search=1, min_leaf_rows=[1, 5], neighbours=False),
        max_panels=math.inf,
        adaptive_tolerance=2,
        progress=False,
    )
    wanted = r.r("""list(
        keep_level_order = FALSE, n_families = 10, max_panels = Inf,
        interaction_constraints = list(c("x1", "x2"), "group"),
        tune = list(
            ladder = data.frame(n_try_split_points = 3, share_candidates = 0.1),
            search = 1, min_leaf_rows = c(1, 5), neighbours = FALSE
        ),
        exact_draw = FALSE, tolerance = 2, first = {set.seed(-7); runif(1)}
    )""")
    same = r.r("function(a, b) identical(a[sort(names(a))], b[sort(names(b))])")
    assert same(stand_in["given"], wanted)[0]
    assert r.r("is.null(getOption('randomPlantedForest.exact_draw'))")[0]
    assert found.expected
    assert (found.agrees, found.same_codes, found.leaves) == (False, False, None)
    assert found.predictions == found.model.predict(DATA)[".pred"].abs().max()
