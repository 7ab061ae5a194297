"""A small model of every kind, and a comparison of all that two models hold."""

import dataclasses
import math
from functools import cache, partial

import numpy as np
import pandas as pd
import pytest

from datasets import mixed
from randplantfor import prune_components, read_rds, rpf, tune_control, write_rds
from randplantfor.models import Model
from randplantfor.records.box_sums import BoxSums
from randplantfor.records.leaves import History

SMALL = {"n_families": 10, "n_splits": 12, "seed": 1, "nthreads": 1}
FAST = {"engine": "fast", "seed": 1, "nthreads": 1}
FOREST = SMALL | {"n_families": 3, "prune": False}


def odd_columns(n=60):
    d = mixed(n)
    return d.assign(
        day=pd.Timestamp("2020-01-01") + pd.to_timedelta(d.tied, unit="D"),
        time=pd.Timestamp("2020-01-01", tz="Europe/Berlin") + pd.to_timedelta(d.x2.rank(), "min"),
        wait=pd.to_timedelta(d.x1.rank(), "s"),
        big=2**60 + d.y.rank().astype(int),
        endless=d.y.mask(d.y > d.y.quantile(0.7), np.inf).mask(d.y < d.y.quantile(0.2), -np.inf),
        größe=pd.Categorical(d.tied.astype(int), [9, 4, 3, 2, 1, 0]),
    )


def three_way():
    d = mixed(100, missing=True)
    return d.assign(y=d.y + 5 * d.x1 * d.x2.fillna(0) * (d.tied - 2 + 4 * d.flag - 2))


def rates(n=240):
    d = mixed(n, missing=True).assign(shop=[f"s{i * 7 % 12}" for i in range(n)], years=0.5)
    d["y"] += (d.shop < "s3") - d.x1
    return d.assign(count=np.exp(d.y / 2 + d.x1).round(), person=d.index // 2, w=1 + d.index % 3)


def _counts(d):
    formula = "count ~ x1 + x2 + shop + offset(log(years))"
    more = {"weights": "w", "groups": "person", "monotone": {"x1": 1}, "keep": ["shop:x1"]}
    return rpf(formula, d, loss="tweedie", **FAST, **more, keep_forest=True)


def _tuned(d):
    control = tune_control(search=[5, 6], min_leaf_rows=[1, 20], neighbours=False)
    return rpf("y ~ x1 + group", d, **SMALL | {"n_splits": None}, tune=control)


def _coarsened(d):
    forest = rpf("y ~ .", d, **SMALL | {"n_splits": 60}, prune=False)
    return prune_components(forest, rule="D", tau=[0, 0.001], select="min", max_panels=2, seed=1)


def _cross_validated(d):
    forest = rpf("y ~ .", d, **FOREST, loss="L2", export_forest=True).purify()
    return prune_components(forest, seed=1, folds=2, max_panels=math.inf, keep_forest=True)


def _from_r(d, folder):
    write_rds(rpf("y ~ .", d, **FOREST), folder / "forest.rds", include_data=True)
    return read_rds(folder / "forest.rds")


ODD = "y ~ day + time + wait + big + endless + größe + scale(x1) + I(x2 > 0) + factor(tied)"
CONSTRAINED = {"interaction_constraints": [["x1", "x2"], ["group"]], "keep_level_order": True}
KINDS = {
    "forest": (mixed(60), lambda d: rpf("y ~ .", d, **FOREST, oob_path=True, **CONSTRAINED)),
    "purified": (
        mixed(60, missing=True),
        lambda d: rpf("y ~ .", d, **FOREST, export_forest=True).purify(maxp_interaction=2),
    ),
    "classes": (mixed(60, classes=3, missing=True), lambda d: rpf("y ~ .", d, **FOREST)),
    "odd_columns": (odd_columns(), lambda d: rpf(ODD, d, **FOREST | {"n_splits": 40})),
    "no_split": (mixed(60), lambda d: rpf("y ~ .", d, **FOREST, min_leaf_rows=100)),
    "deterministic": (
        mixed(60),
        lambda d: rpf("y ~ .", d, n_families=1, deterministic=True, delete_leaves=False),
    ),
    "from_r": (mixed(60), _from_r),
    "coarsened": (three_way(), _coarsened),
    "tuned": (mixed(40), _tuned),
    "pruned_classes": (mixed(60, classes=3), lambda d: rpf("y ~ .", d, **SMALL)),
    "cross_validated": (mixed(60, classes=2), _cross_validated),
    "fast_forest": (rates(), lambda d: rpf("y ~ x1 + shop", d, **FAST, n_splits=12, prune=False)),
    "counts": (rates(), _counts),
    "simplified": (rates(), lambda d: _counts(d).simplify(3, d)),
    "noise": (mixed(60), lambda d: rpf("y ~ x2", d.assign(y=np.arange(60) % 7), **SMALL)),
    "no_component": (mixed(60), lambda d: rpf("y ~ .", d, **SMALL, min_leaf_rows=100)),
}


def fit_kind(kind, folder):
    data, fit = KINDS[kind]
    return fit(data, folder) if fit is _from_r else fit(data), data


@pytest.fixture(scope="session")
def fitted(tmp_path_factory):
    """Look up a kind's model and its data."""
    return cache(partial(fit_kind, folder=tmp_path_factory.mktemp("r")))


@pytest.fixture(params=KINDS)
def kind(request):
    return request.param


@pytest.fixture
def kinds():
    return list(KINDS)


def _boxes_of(sums):
    """The boxes of each sum by their edges' values, whatever their order and the unused cuts."""
    sums, result = sums.compacted(), []
    for i, columns in enumerate(sums.columns):
        edges = [side for side in (sums.lower, sums.upper) if side is not None]
        rows = np.hstack([side[:, : len(columns)] for side in edges] + [sums.weights])
        result.append((columns, sorted(rows[sums.boxes(i)].tolist())))
    return sums.cuts, result


def _assert_same(a, b, whole_cuts=True):
    a, b = (model.record if isinstance(model, Model) else model for model in (a, b))
    assert type(a) is type(b)
    if isinstance(a, BoxSums):
        _assert_same(_boxes_of(a), _boxes_of(b))
        if whole_cuts:
            _assert_same(a.cuts, b.cuts)
    elif isinstance(a, History) and not whole_cuts:
        _assert_same(
            (a.leaves, a.splits[:, :3], a.steps), (b.leaves, b.splits[:, :3], b.steps), False
        )
    elif dataclasses.is_dataclass(a):
        for name in {field.name for field in dataclasses.fields(a)} - {"seconds"}:
            _assert_same(getattr(a, name), getattr(b, name), whole_cuts)
    elif isinstance(a, pd.DataFrame):
        a, b = (table.drop(columns="seconds", errors="ignore") for table in (a, b))
        pd.testing.assert_frame_equal(a, b, check_exact=True, check_index_type=True)
        assert a.attrs == b.attrs
    elif isinstance(a, pd.Series):
        pd.testing.assert_series_equal(a, b, check_exact=True)
    elif isinstance(a, dict):
        _assert_same(list(a.items()), list(b.items()), whole_cuts)
    elif isinstance(a, list | tuple):
        for one, other in zip(a, b, strict=True):
            _assert_same(one, other, whole_cuts)
    else:
        np.testing.assert_array_equal(a, b, strict=True)


@pytest.fixture
def assert_same():
    return _assert_same
