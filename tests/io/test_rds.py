"""R's files without R. compat/test_exchange.py has those that a real R wrote and read."""

import sys
from dataclasses import replace
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from datasets import mixed
from randplantfor import load, read_rds, rpf, write_rds
from randplantfor.io import ModelFileError
from randplantfor.r.rds import one_family
from randplantfor.r.rds.unparsing import unparse
from randplantfor.r.rds.values import Attributed, texts, with_class
from randplantfor.r.rds.write_forest import marshaled

SMALL = {"n_families": 2, "n_splits": 30, "prune": False, "seed": 1, "nthreads": 1, "engine": "r"}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.rds"


@pytest.mark.parametrize(
    ("classes", "loss"),
    [(0, "L2"), (2, "logit"), (2, "exponential"), (3, "logit"), (3, "exponential"), (4, "L1")],
)
def test_a_forest_comes_back_with_its_leaves_and_rows(classes, loss, assert_same, path):
    data = mixed(60, classes=classes)
    forest = rpf("y ~ .", data, **SMALL, loss=loss, interaction_constraints=[["x1", "group"]])
    write_rds(forest, path, include_data=True)
    again = read_rds(path)
    assert again.params == replace(forest.params, seed=None)
    assert again.design.predictors == forest.design.predictors
    assert_same(again.leaves, forest.leaves)
    assert_same((again.marginals, again.training.y), (forest.marginals, forest.training.y))
    assert again.predict_components(data).m.equals(forest.predict_components(data).m)


@pytest.mark.parametrize("kind", ["coarsened", "pruned_classes", "no_component"])
def test_a_pruned_model_comes_back_as_one_family(fitted, kind, path):
    model, data = fitted(kind)
    write_rds(model, path)
    again, data = read_rds(path), data.dropna()
    assert again.params.n_families == 1
    np.testing.assert_allclose(again.predict(data), model.predict(data), rtol=0, atol=1e-12)


def test_without_rows_the_ranges_remain(path):
    forest = rpf("y ~ .", mixed(60), **SMALL)
    write_rds(forest, path)
    again = read_rds(path)
    assert again.training is None
    for found, before in zip(again.marginals, forest.marginals, strict=True):
        assert (found.low, found.high) == (before.low, pytest.approx(before.high, abs=1e-15))
    assert again.marginals[2].high == 4


def test_levels_become_the_text_that_r_makes_of_them(path):
    data = mixed(60).assign(group=lambda d: pd.Categorical(d.tied * 5e4 - 0.5 * (d.tied == 0)))
    write_rds(rpf("flag ~ group", data, **SMALL), path)
    design = read_rds(path).design
    assert design.outcome.classes == ("FALSE", "TRUE")
    assert design.predictors[0].given_levels == ("-0.5", "50000", "1e+05", "150000", "2e+05")


@pytest.mark.parametrize(
    ("formula", "change", "message"),
    [
        ("y ~ x1", lambda d: d.assign(x1=d.x1.mask(d.flag)), "'x1' has missing values"),
        ("y ~ group", lambda d: d.assign(group=d.group.mask(d.flag)), "missing values"),
        ("y ~ x1", lambda d: d.assign(x1=np.where(d.flag, np.inf, 0)), "at infinity"),
        ("y ~ x1", lambda d: d.assign(x1=2**60 + d.index), "more digits"),
        ("y ~ factor(tied)", lambda d: d, "Convert the column"),
    ],
)
def test_what_r_cannot_hold_is_refused(formula, change, message, path):
    with pytest.raises(ValueError, match=message):
        write_rds(rpf(formula, change(mixed(60)), **SMALL), path)
    assert not list(path.parent.iterdir())


def test_bad_calls(fitted, monkeypatch, path):
    with pytest.raises(ValueError, match='no loss "poisson"'):
        write_rds(rpf("tied ~ x1", mixed(60), loss="poisson", prune=False), path)
    with pytest.raises(ValueError, match="no offset"):
        write_rds(rpf("y ~ x1 + offset(x2)", mixed(60), prune=False), path)
    monkeypatch.setattr(one_family, "_MOST_LEAVES", 5)
    with pytest.raises(ValueError, match="too large for R.*simplify"):
        write_rds(fitted("tuned")[0], path)
    with pytest.raises(ValueError, match="keep_forest=True"):
        write_rds(fitted("tuned")[0].fit, path)
    with pytest.raises(TypeError, match="made by rpf"):
        write_rds(path, fitted("forest")[0])
    with pytest.raises(ValueError, match="ordered must name factors.*'x1'"):
        write_rds(fitted("forest")[0], path, ordered=["group", "x1"])
    with pytest.raises(TypeError, match="ordered must be a list of the names"):
        write_rds(fitted("forest")[0], path, ordered=True)
    monkeypatch.delitem(sys.modules, "randplantfor.r.rds.parsing", raising=False)
    monkeypatch.setitem(sys.modules, "rdata.parser", None)
    with pytest.raises(ImportError, match="pip install rdata"):
        read_rds(path)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda b: b["fit_state"].update(version=2), "version 2"),
        (lambda b: b.update(blueprint=with_class({"a": 1}, "recipe_blueprint")), "recipe"),
        (lambda b: b["fit_state"]["model"].pop(), "one root each"),
        (lambda b: b["factor_levels"].update(group=texts("a", None)), "NA as a level"),
    ],
)
def test_what_cannot_be_carried_over_is_refused(fitted, edit, message, path):
    blob = marshaled(fitted("forest")[0].record, False, set())
    edit(blob.value)
    path.write_bytes(unparse(blob))
    with pytest.raises(ModelFileError, match=message):
        read_rds(path)


# A pruned model in R's layout, with random boxes. Its columns are z, Y, x and w.
CUTS = [np.array(along) for along in ([-0.5, 0, 0.5], [-0.2, 0.3], [0.1], [-0.7, 0.7])]
COARSE_CUTS = [np.array([0.25]), np.array([-0.4, 0.4])]
NAMES = texts("z", "Y:x", "Y:w:x:z")
BETA = np.array([0.9, 1.1, 1.3])
N_TREES = 7


def frame(attributes=None, **columns):
    return with_class(columns, "data.frame", **attributes or {})


def random_boxes(rng, cuts):
    edges = [
        np.sort([rng.choice(len(along) + 2, 2, replace=False) for _ in range(5)]) for along in cuts
    ]
    return np.hstack([np.stack(edges, axis=1)[..., side] for side in (0, 1)])


def holds(box, cuts, values):
    cells = np.array([(along <= value).sum() for along, value in zip(cuts, values, strict=True)])
    return ((box[:, : len(cuts)] <= cells) & (cells < box[:, len(cuts) :])).all(axis=1)


def selected(columns, mask):
    return [k - 1 for bit, k in enumerate(columns) if mask >> bit & 1]


def full_form(rng, columns, width):
    groups = [
        {
            "jmask": mask,
            "box": random_boxes(rng, [CUTS[k] for k in selected(columns, mask)]),
            "w": rng.normal(size=(5, width)),
        }
        for mask in range(1, 2 ** len(columns))
    ]
    return {"S": np.array(columns), "constant": rng.normal(size=width), "groups": groups}


def full_value(form, row):
    total = form["constant"].copy()
    for group in form["groups"]:
        axes = selected(form["S"], group["jmask"])
        total += holds(group["box"], [CUTS[k] for k in axes], row[axes]) @ group["w"]
    return total / N_TREES


def coarse_form(rng):
    fine = [CUTS[1][:1], CUTS[3]]
    form = {"S": np.arange(1, 5), "cfeat": np.array([1, 3]), "ccuts": COARSE_CUTS}
    form |= {"dfeat": np.array([2, 4]), "dcuts": fine, "box": random_boxes(rng, fine)}
    return form | {"w": rng.normal(size=(5, 6)), "n_trees": N_TREES}


def coarse_value(form, row):
    cell = 3 * (COARSE_CUTS[0] <= row[0]).sum() + (COARSE_CUTS[1] <= row[2]).sum()
    return holds(form["box"], form["dcuts"], row[[1, 3]]) @ form["w"][:, cell] / N_TREES


def pruning(width):
    flags, ones = np.array([True, False]), np.ones(2)
    return {
        "rule": "R",
        "tau": 0.01,
        "intercept": np.arange(1.0, width + 1),
        "beta": Attributed(BETA, {"names": NAMES}),
        "sets": [1, np.array([2, 3]), np.arange(1, 5)],
        "components": frame(
            component=texts(*NAMES, "w"),
            order=np.array([1, 2, 4, 1]),
            share=np.array([0.5, 0.3, 0.199, 0.001]),
            kept=np.array([True, True, True, False]),
            beta=np.r_[BETA, np.nan],
            model_share=np.array([0.5, 0.3, 0.2, np.nan]),
            form=texts("full", "full", "coarsened", None),
            heat_maps=np.array([np.nan, np.nan, 6, np.nan]),
        ),
        "oob": frame({"n_rows": 4}, rule=texts("D", "R"), tau=ones / 100, min=flags, one_se=~flags),
        "select": "1se",
        "select_by": "oob",
        "fold_id": np.array([2, 1, 1, 2]),
        "seed": 5,
    }


def pruned_in_r(fit, full, coarse):
    width, six = len(coarse), np.array([6.0])
    panels = {
        "S": np.arange(1, 5),
        "C": texts("z", "x"),
        "q": np.array([2, 3]),
        "cuts": COARSE_CUTS,
        "var_kept": 0.9,
        "forest_panels": 50.0,
        "candidates": frame(combo=texts("z, x"), q=texts("2 x 3"), cells=six, var_kept=six / 7),
        "stored": coarse if width > 1 else coarse[0],
        "kept": True,
    }
    forms = frame(component=NAMES[2:], form=texts("coarsened"), heat_maps=six, var_kept=six / 7)
    display = {"max_panels": 6.0, "first": pruning(width), "coarse": {NAMES[2]: panels}}
    display |= {"asis": [], "forms": forms, "second": True, "seconds": 0.1}
    settings = {"n_try_split_points": 3, "share_candidates": 0.1, "min_leaf_rows": 1}
    ladder = frame(n_try_split_points=np.array([3.0]), share_candidates=np.array([0.1]))
    tune = {
        "search": frame(step=1, final=True),
        "steps": {"step1": {"candidates": "1_1", "chosen": "1_1"}},
        "settings": settings | {"n_splits": 30},
        "control": {"ladder": ladder, "search": 1, "min_leaf_rows": 1.0, "neighbours": False},
        "seconds": 1.0,
    }
    store = {"p": 4, "value_size": width, "n_trees": N_TREES, "cuts": CUTS, "comps": full}
    return pruning(width) | {"fit": fit, "store": store, "display": display, "tune": tune}


@pytest.mark.parametrize("keep_forest", [False, True])
@pytest.mark.parametrize("classes", [0, 3])
def test_a_pruned_model_in_the_newest_layout(classes, keep_forest, assert_same, path):
    rng, width = np.random.default_rng(1), classes or 1
    x = pd.DataFrame(rng.integers(-20, 20, (200, 4)) / 20, columns=["z", "Y", "x", "w"])
    forest = rpf(x, mixed(200, classes=classes).y, **SMALL, loss="L2", max_interaction=4)
    fit = marshaled(forest.record, True, set())
    if not keep_forest:
        fit = with_class(fit.value | {"fit_state": None}, "rpf")
    full = [full_form(rng, [1], width), full_form(rng, [2, 3], width)]
    coarse = [coarse_form(rng) for _ in range(width)]
    name = "rpf_pruned_marshaled" if keep_forest else "rpf_pruned"
    path.write_bytes(unparse(with_class(pruned_in_r(fit, full, coarse), name)))

    model = read_rds(path)
    expected = [
        [*(full_value(form, row) for form in full), [coarse_value(form, row) for form in coarse]]
        for row in x.to_numpy()
    ]
    expected = np.array(expected) * BETA[:, None]
    found = model.predict_components(x).m.to_numpy().reshape(expected.shape)
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-12)
    scores = expected.sum(axis=1) + np.arange(1, width + 1)
    np.testing.assert_allclose(model.predict(x, "numeric"), scores, rtol=0, atol=1e-12)
    assert list(model.beta.index) == ["z", "x:Y", "w:x:Y:z"]
    assert model.display.coarse["w:x:Y:z"].cells == 6
    assert "n_splits=30" in model.summary()
    assert (model.kept_forest is not None) == keep_forest
    model.save(path, include_data=keep_forest)
    assert_same(load(path), model)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["default", "cross_validated", "given_rule"])
def test_pruned_models_that_were_assembled_in_r(name, assert_same, path):
    model = read_rds(Path(__file__).with_name("pruned_in_r") / f"{name}.rds")
    data = pd.DataFrame({"x1": [0.1, 0.9], "x2": 0.5, "x3": 0.5})
    assert model.predict(data)[".pred"].tolist() == pytest.approx([-0.05, 1.05], abs=1e-15)
    assert (model.display is not None) == (name == "default")
    if name == "cross_validated":
        assert model.cv["n_kept"].tolist() == [9.8, 3.8]
    assert "x1" in repr(model)
    model.save(path)
    assert_same(load(path), model)


DESCRIPTIVE = ["components", "oob", "cv", "rule", "tau", "select", "select_by", "fold_id", "seed"]
DESCRIPTIVE += ["tune", "display/first", "display/forms", "display/seconds", "display/max_panels"]
DESCRIPTIVE += ["fit/oob_path", "fit/splits_oob", "fit/level", "fit/params/t_try"]
DESCRIPTIVE += ["fit/params/splits", "fit/params/interaction_constraints"]


@pytest.mark.filterwarnings("ignore:R's record of")
@pytest.mark.parametrize("field", DESCRIPTIVE)
def test_a_field_that_only_describes_never_makes_a_model_unreadable(field, path):
    rng = np.random.default_rng(1)
    x = pd.DataFrame(rng.normal(size=(30, 4)), columns=["z", "Y", "x", "w"])
    fit = marshaled(rpf(x, x.z, **SMALL, max_interaction=4).record, False, set()).value
    forms = [full_form(rng, [1], 1), full_form(rng, [2, 3], 1)], [coarse_form(rng)]
    model = pruned_in_r(fit | {"fit_state": None}, *forms)
    path.write_bytes(unparse(with_class(model, "rpf_pruned")))
    expected = read_rds(path).predict(x)
    *parents, name = field.split("/")
    for junk in (None, "odd", np.array([-1.5, np.nan]), {"a": {"b": 1}}):
        reduce(getitem, parents, model)[name] = junk
        path.write_bytes(unparse(with_class(model, "rpf_pruned")))
        read_rds(path).save(path)
        assert load(path).predict(x).equals(expected)
        assert "3 components" in repr(load(path))


def test_r_s_level_is_read(path):
    forest = rpf("y ~ .", mixed(60, classes=2), **SMALL, level=False)
    blob = marshaled(forest.record, False, set())
    blob.value["params"]["level"], blob.value["level"] = True, 0.25
    path.write_bytes(unparse(blob))
    assert read_rds(path).params.level
    assert read_rds(path).level.tolist() == [0.25]
    del blob.value["params"]["level"], blob.value["level"]
    path.write_bytes(unparse(blob))
    assert not read_rds(path).params.level
