"""Data and use as they come, through the public interface, for regression and classification."""

import math
import multiprocessing
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

from datasets import iris, make_data, mixed, mtcars, uniform_frame
from randplantfor import RRandom, rpf

pytestmark = pytest.mark.filterwarnings("error")
fit = partial(rpf, n_families=10, n_splits=40, seed=1, nthreads=1)
outcomes = pytest.mark.parametrize("classes", [0, 2, 3])
stages = pytest.mark.parametrize("prune", [True, False])


def scores(model, data, **options):
    return model.predict(data, "numeric", **options).to_numpy()


def component_sum(model, data):
    parts = model.predict_components(data)
    width = np.size(parts.intercept)
    values = parts.m.to_numpy().reshape(len(parts.m), parts.m.shape[1] // width, width)
    return values.sum(axis=1) + np.asarray(parts.intercept)


def every_kind(classes):
    data = mixed(classes=classes, missing=True)
    steps = np.floor(data.x1 * 10)
    data = data.assign(
        day=pd.Timestamp("2020-01-01") + pd.to_timedelta(steps, "D"),
        time=pd.Timestamp("2021-03-28", tz="Europe/Berlin") + pd.to_timedelta(data.tied, "h"),
        wait=pd.to_timedelta(data.x2.round(2) * 100, "s").dt.round("s"),
    )
    names = {"x1": "my var", "x2": "Sepal.Length", "group": "größe"}
    return data.rename(columns=names).astype({"y": str if classes else float})


CONTAINERS = {
    "object": lambda d: d.astype(object),
    "nullable": lambda d: d.convert_dtypes(),
    "arrow dtypes": lambda d: pa.table(d).to_pandas(types_mapper=pd.ArrowDtype),
    "category": lambda d: d.astype({"größe": "category"}),
    "repeated index": lambda d: d.set_axis([0, 1] * (len(d) // 2)),
    "another zone": lambda d: d.assign(time=d.time.dt.tz_convert("Asia/Tokyo").dt.as_unit("s")),
    "polars": pl.from_pandas,
    "pyarrow": pa.table,
    "dict": lambda d: d.to_dict("list"),
}


@outcomes
def test_the_same_frame_gives_the_same_model_in_any_container(classes):
    data = every_kind(classes)
    model = fit("y ~ .", data)
    expected = model.predict_components(data).m
    assert expected.shape[1] > 2
    for name, container in CONTAINERS.items():
        other = container(data)
        for m in (fit("y ~ .", other).predict_components(data), model.predict_components(other)):
            assert_frame_equal(m.m.reset_index(drop=True), expected, check_exact=True, obj=name)


@outcomes
def test_the_same_array_gives_the_same_model_in_any_layout_and_type(classes):
    data = mixed(classes=classes)
    x = np.floor(data[["x1", "x2", "tied"]].to_numpy() * 10 + 10)
    expected = scores(fit(x, data.y), x)
    layouts = [np.ascontiguousarray(x), np.asfortranarray(x), x.repeat(2, axis=1)[:, ::2]]
    types = [x.astype(dtype) for dtype in ("f2", "f4", ">f8", "g", "u1", "i8", object)]
    for other in (*layouts, *types, x[::-1].copy()[::-1], x.tolist(), pd.DataFrame(x)):
        assert_array_equal(scores(fit(other, data.y), other), expected)


@outcomes
@pytest.mark.parametrize("stray", ["", " ", "n/a", "1,5"])
def test_numbers_read_as_text_are_refused(classes, stray):
    data = mixed(classes=classes)
    text = data.assign(x1=data.x1.round(4).astype(str).mask(data.index == 7, stray))
    with pytest.raises(ValueError, match=f"'x1'.*'{stray}'"):
        fit("y ~ .", text)
    with pytest.raises(ValueError, match=f"'x1'.*'{stray}'"):
        fit("y ~ .", data).predict(text)
    assert "x1" in fit("y ~ .", text.astype({"x1": "category"})).factor_levels


@pytest.mark.parametrize("column", ["x1 ", " x1", "X1"])
def test_a_name_that_nearly_matches_is_refused(column):
    data = mixed().rename(columns={"x1": column})
    with pytest.raises(ValueError, match=f"no column 'x1'. Did you mean '{column}'"):
        fit("y ~ x1 + x2", data)
    with pytest.raises(ValueError, match=f"no column 'x1'. Did you mean '{column}'"):
        fit("y ~ x1 + x2", mixed()).predict(data)


@outcomes
@stages
def test_a_row_alone_or_rearranged_is_predicted_as_in_the_batch(classes, prune):
    data = mixed(classes=classes, missing=True)
    model = fit("y ~ . + scale(x1) + factor(tied)", data, prune=prune)
    batch = model.predict(data)
    alone = pd.concat(model.predict(data.iloc[[i]]) for i in range(30))
    assert_frame_equal(alone, batch[:30], check_exact=True)
    turned = data.assign(group=pd.Categorical(data.group, list("edcba"))).iloc[::-1, ::-1]
    assert_frame_equal(model.predict(turned), batch[::-1], check_exact=True)


@outcomes
def test_an_id_column_costs_under_five_percent(classes):
    data = make_data(RRandom(1), 5000).assign(id=[f"id{i * 7919 % 5000}" for i in range(5000)])
    if classes:
        data["y"] = pd.qcut(data.y, classes, labels=list("abc"[:classes]))
    train, test = data[:1000], data[1000:]
    truth = pd.get_dummies(test.y).to_numpy() if classes else test[["y"]].to_numpy()

    def rmse(formula):
        model = rpf(formula, train, n_families=50, seed=1, nthreads=1)
        return np.sqrt(np.mean((model.predict(test, unknown="average").to_numpy() - truth) ** 2))

    assert rmse("y ~ .") < 1.05 * rmse("y ~ . - id")


@pytest.mark.parametrize("step", [1, 10**15])
@pytest.mark.parametrize("form", ["int64", "M8[ns]", "m8[ns]"])
@pytest.mark.parametrize("outcome", [[3.0, -1.0, 4.0, 1.5, 9.0], list("ababa"), list("abcab")])
def test_each_of_five_nanosecond_times_predicts_its_own_outcome(step, form, outcome):
    times = (1_700_000_000_123_456_789 + step * np.arange(5)).view(form)
    data = pd.DataFrame({"t": times.repeat(20), "y": np.repeat(outcome, 20)})
    forest = fit("y ~ t", data, n_splits=200, prune=False)
    for model in (forest, fit("y ~ t", data, n_splits=200)):
        if model.mode == "regression":
            assert_allclose(scores(model, {"t": times})[:, 0], outcome, atol=1e-6)
        else:
            assert model.predict({"t": times}, "class")[".pred_class"].tolist() == outcome
    before = scores(forest, data)
    assert_array_equal(scores(forest.purify(), data), before)
    assert_allclose(component_sum(forest, data), before, atol=1e-9)


@outcomes
@pytest.mark.parametrize("place", [0, 2, 4])
def test_a_declared_level_without_rows_changes_nothing(classes, place):
    data = mixed(classes=classes)
    levels = [*"abcd"[:place], "none", *"abcd"[place:]]
    model = fit("y ~ .", data.assign(group=pd.Categorical(data.group, levels)))
    assert_array_equal(scores(model, data), scores(fit("y ~ .", data), data))
    with pytest.raises(ValueError, match="'group' has the level 'none'"):
        model.predict(data.assign(group="none"))


@pytest.mark.parametrize("classes", [2, 3, 4])
@pytest.mark.parametrize("place", [0, 1, 4])
def test_a_declared_class_without_rows_changes_nothing(classes, place):
    data = mixed(classes=classes)
    labels = list(data.y.cat.categories)
    declared = data.y.cat.set_categories([*labels[:place], "none", *labels[place:]])
    with pytest.warns(UserWarning, match="no rows of the class 'none'"):
        model = fit("y ~ .", data.assign(y=declared))
    assert_frame_equal(model.predict(data), fit("y ~ .", data).predict(data), check_exact=True)


@stages
@pytest.mark.parametrize("n_splits", [None, 40])
@pytest.mark.parametrize("data", [mixed()[:1].assign(y=2.5), mixed(missing=True).assign(y=2.5)])
def test_one_row_or_a_constant_outcome_gives_only_an_intercept(data, n_splits, prune):
    parts = fit("y ~ .", data, n_splits=n_splits, prune=prune).predict_components(data)
    assert parts.intercept == pytest.approx(2.5)
    assert parts.m.shape == (len(data), 0)


@outcomes
@stages
def test_constant_predictors_give_only_an_intercept(classes, prune):
    y = mixed(classes=classes).y
    y = y.mask(y.index < 60, "u") if classes else y
    x = pd.DataFrame({"a": 1.0, "b": "same", "c": np.nan}, y.index)
    model = rpf(x, y, prune=prune, seed=1, nthreads=1)
    assert model.predict_components(x).m.shape == (len(x), 0)
    expected = y.value_counts(normalize=True, sort=False) if classes else y.mean()
    # The intercept averages 200 bootstrap samples, with a standard error of about 0.005.
    assert_allclose(model.predict(x).iloc[0], expected, atol=0.02)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: fit("y ~ .", d.assign(y="a")), "only one class, 'a'"),
        (lambda d: fit("y ~ .", d.assign(y=pd.Categorical(d.y > 99, [False, True]))), "one class"),
        (lambda d: fit("y ~ .", d.assign(y=d.y.mask(d.index < 2, -np.inf))), "infinite in 2 rows"),
        (lambda d: fit("y ~ .", d.assign(y=d.y.shift(3))), "missing .* in 3 rows"),
        (lambda d: fit("y ~ .", d.assign(y=d.y * 1e160)), "Rescale the outcome"),
        (lambda d: fit("y ~ .", d.assign(y=d.y * 1e-200)), "Rescale the outcome"),
        (lambda d: fit("y ~ .", d[:0]), "no rows"),
        (lambda d: fit("group ~ .", d[:0]), "no rows"),
        (lambda d: fit("y ~ .", d, max_interactions=2), "Did you mean 'max_interaction'"),
        (lambda d: fit("y ~ .", d, split_structure="leef"), "split_structure .* not 'leef'"),
        (lambda d: fit("y ~ .", d, interaction_constraints=[["grup"]]), "Did you mean 'group'"),
        (lambda d: fit("y ~ grup", d), "Did you mean 'group'"),
        (lambda d: fit("grup ~ .", d), "Did you mean 'group'"),
        (lambda d: fit("y ~ . - grup", d), "Did you mean 'group'"),
    ],
)
def test_an_error_names_its_cause(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(mixed())


@outcomes
@stages
@pytest.mark.parametrize("missing", [False, True])
def test_an_infinite_predictor_value_acts_as_the_most_extreme(classes, prune, missing):
    data = mixed(classes=classes, missing=missing)
    finite = data.assign(x2=data.x2.clip(-0.7, 0.7))
    infinite = finite.assign(x2=finite.x2.replace({-0.7: -np.inf, 0.7: np.inf}))
    expected, found = (scores(fit("y ~ .", d, prune=prune), d) for d in (finite, infinite))
    assert_allclose(found, expected, atol=1e-12)


@stages
@pytest.mark.parametrize("scale", [2.0**-190, 2.0**-30, 2.0**190])
def test_the_model_scales_with_the_outcome(scale, prune):
    data = mixed()
    expected = scores(fit("y ~ .", data, n_splits=None, prune=prune), data)
    model = fit("y ~ .", data.assign(y=data.y * scale), n_splits=None, prune=prune)
    assert_allclose(scores(model, data) / scale, expected, atol=1e-12)


@outcomes
@stages
def test_200_predictors_at_order_3(classes, prune):
    x = uniform_frame(RRandom(1), 200, 200)
    y = 3 * x.x1 + x.x2 * x.x3
    y = pd.qcut(y, classes, labels=list("abc"[:classes])) if classes else y
    model = fit(x, y, n_splits=60, prune=prune)
    m = model.predict_components(x).m
    assert m.std().idxmax().partition("__")[0] == "x1"
    assert m.shape[1] < 3 * 10 * 60 * np.size(model.predict_components(x[:1]).intercept)
    assert_allclose(component_sum(model, x), scores(model, x), atol=1e-9)


@pytest.mark.parametrize("outcome", ["mpg", "factor(am)", "factor(gear)"])
def test_a_term_gives_the_model_of_the_same_column(outcome):
    cars = mtcars()
    columns = cars.assign(**{"I(wt^2)": cars.wt**2, "factor(cyl)": cars.cyl.astype("category")})
    found = fit(f"{outcome} ~ factor(cyl) + I(wt^2)", cars).predict_components(cars).m
    expected = fit(f"{outcome} ~ `I(wt^2)` + `factor(cyl)`", columns).predict_components(columns).m
    assert found.shape[1]
    assert_frame_equal(found, expected, check_exact=True)


def test_a_dot_leaves_out_the_column_of_a_transformed_outcome():
    flowers = iris()
    x = flowers.drop(columns="Sepal.Length")
    expected = fit(x, flowers["Sepal.Length"].map(math.log)).predict(x)
    assert_frame_equal(fit("log(Sepal.Length) ~ .", flowers).predict(x), expected, check_exact=True)


@pytest.mark.parametrize("formula", ["y ~ x1 + {}", "{} ~ x1", "y ~ I(x1 + {})", "y ~ {{{}}}"])
def test_a_formula_runs_nothing(formula, tmp_path):
    code = f"__import__('pathlib').Path({str(tmp_path / 'ran')!r}).touch()"
    with pytest.raises(ValueError, match="add a column"):
        fit(formula.format(code), mixed())
    assert not list(tmp_path.iterdir())


def small_fit(classes, nthreads):
    data = mixed(20, classes=classes)
    return scores(fit("y ~ .", data, n_splits=None, nthreads=nthreads), data)


@outcomes
def test_more_threads_than_rows_and_fits_side_by_side(classes):
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(partial(small_fit, classes), [64, 2, 1, 64], timeout=120):
            assert_array_equal(found, small_fit(classes, 1))


@outcomes
@stages
def test_one_fresh_model_in_several_threads(classes, prune):
    data = mixed(classes=classes, missing=True)
    new = data.assign(group=data.group.mask(data.index < 9, "new"))

    def use(model):
        return scores(model, new, unknown="average", nthreads=2), component_sum(model, data)

    shared, alone = (fit("y ~ .", data, prune=prune) for _ in range(2))
    with ThreadPoolExecutor(8) as pool:
        for found in pool.map(use, [shared] * 16, timeout=120):
            assert_array_equal(found, use(alone))


@outcomes
@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux forks safely.")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_fit_in_a_forked_worker(classes):
    expected = small_fit(classes, 2)
    results = multiprocessing.get_context("fork").SimpleQueue()
    worker = multiprocessing.get_context("fork").Process(
        target=lambda: results.put(small_fit(classes, 2)), daemon=True
    )
    worker.start()
    worker.join(60)
    assert worker.exitcode == 0
    assert_array_equal(results.get(), expected)


@pytest.mark.skipif(sys.platform != "linux", reason="Reads the memory in use from /proc.")
def test_500_fits_leave_the_memory_flat():
    script = """
import gc, pathlib, resource
import numpy as np
from randplantfor import rpf
x = np.random.default_rng(1).uniform(size=(200, 3))
outcomes = x.sum(axis=1), x[:, 0] > x[:, 1]
for i in range(600):
    model = rpf(x, outcomes[i % 2], n_families=10, n_splits=10, prune=i % 5 == 0, seed=i)
    model.predict_components(x)
    if i in (99, 599):
        gc.collect()
        pages = pathlib.Path("/proc/self/statm").read_text().split()[1]
        print(int(pages) * resource.getpagesize())
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert not result.stderr
    warm, last = map(int, result.stdout.split())
    assert last - warm < 3e6
