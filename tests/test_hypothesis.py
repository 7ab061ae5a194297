"""Generated frames, formulas and settings give a right model or a clear error.

The examples are the same in every run. RANDPLANTFOR_EXAMPLES=20 tries twenty times as many.
"""

import math
import os
import pickle
import traceback
import warnings
from contextlib import contextmanager

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from hypothesis import HealthCheck, event, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

from documents import design_from, document_of
from randplantfor import prune_components, rpf
from randplantfor.design import prepare
from randplantfor.records.recipe import STRUCTURES


def examples(count):
    return settings(
        max_examples=count * int(os.environ.get("RANDPLANTFOR_EXAMPLES", "1")),
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )


EXTREMES = [-math.inf, -1.7e308, -1.0, -0.0, 0.0, 5e-324, 1.0, 1 + 2**-52, 1.7e308, math.inf]
PREDICTORS = {
    "continuous": lambda rng, n: rng.normal(size=n),
    "tied": lambda rng, n: pd.array(rng.integers(0, 4, n), "Int64"),
    "extreme": lambda rng, n: rng.choice(EXTREMES, n),
    "constant": lambda rng, n: np.full(n, 2.5),
    "boolean": lambda rng, n: pd.array(rng.random(n) < 0.5, "boolean"),
    "text": lambda rng, n: rng.choice(["a", "B", "é", "<b>", ""], n),
    "category": lambda rng, n: pd.Categorical(rng.choice(list("abc"), n), list("cxab")),
    "time": lambda rng, n: pd.to_datetime(17 * 10**17 + rng.integers(0, 6, n), utc=True),
    "date": lambda rng, n: pd.to_datetime(rng.integers(-9, 9, n), unit="D"),
    "duration": lambda rng, n: pd.to_timedelta(rng.integers(-9, 9, n), unit="ms"),
}
OUTCOMES = {
    "plain": lambda signal: signal,
    "whole": np.round,
    "constant": lambda signal: 0 * signal + 0.1,
    "zero": lambda signal: 0 * signal,
    "huge": lambda signal: 1e55 * signal,
    "tiny": lambda signal: 1e-55 * signal,
    "offset": lambda signal: 1e9 + signal,
    "halves": lambda signal: signal > np.median(signal),
    "rare": lambda signal: signal == signal.max(),
    "three": lambda signal: np.array(list("bAc"))[signal.argsort().argsort() * 3 // len(signal)],
    "five": lambda signal: np.array(list("vwxyz"))[signal.argsort().argsort() % 5],
}
NAMES = ["a", "my var", "Sepal.Length", "größe", "if"]


@st.composite
def frames(draw):
    """A valid table, whose outcome depends on its predictors."""
    n = draw(st.sampled_from([40, 90, 12, 5, 3, 2, 1]))
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    x = pd.DataFrame(index=range(n))
    for name in NAMES[: draw(st.integers(1, 5))]:
        x[name] = PREDICTORS[draw(st.sampled_from(list(PREDICTORS)))](rng, n)
        x[name] = x[name].mask(rng.random(n) < draw(st.sampled_from([0, 0, 0.2, 0.2, 0.9, 1])))
    signs = np.array([pd.factorize(x[name], sort=True)[0] % 2 - 0.5 for name in x])
    signal = signs.sum(axis=0) + 16 * signs[:3].prod(axis=0) + rng.normal(0, 0.1, n)
    kind = draw(st.sampled_from(list(OUTCOMES))) if n > 1 else "plain"
    return x.assign(y=OUTCOMES[kind](signal)).set_axis(np.arange(n) // 2)


GROWTH = st.fixed_dictionaries(
    {
        "n_families": st.sampled_from([10, 13, 1, 2]),
        "n_splits": st.sampled_from([25, None, 60, 1, 3]),
        "split_structure": st.sampled_from(STRUCTURES),
        "max_interaction": st.sampled_from([3, 0, 1, 2]),
        "loss": st.sampled_from(["logit", "exponential", "L1", "L2"]),
        "seed": st.integers(0, 99),
    },
    optional={
        "n_try_split_points": st.sampled_from([1, 40]),
        "share_candidates": st.sampled_from([1e-9, 1.0]),
        "max_candidates": st.sampled_from([1, 500]),
        "split_decay_rate": st.sampled_from([0, 5, 1000]),
        "min_leaf_rows": st.sampled_from([2, 7, 1000]),
        "interaction_constraints": st.just([["a"]]),
        "delete_leaves": st.booleans(),
        "exact_step": st.booleans(),
        "exact_draw": st.booleans(),
        "keep_level_order": st.booleans(),
    },
)
PRUNING = st.fixed_dictionaries(
    {
        "select_by": st.sampled_from(["oob", "cv"]),
        "folds": st.integers(2, 3),
        "seed": st.integers(0, 9),
    },
    optional={
        "max_panels": st.sampled_from([1, 2, math.inf]),
        "rule": st.sampled_from("DR"),
        "tau": st.sampled_from([0, 0.5]),
        "select": st.just("min"),
    },
)


@contextmanager
def no_numpy_warnings():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.simplefilter("ignore", UserWarning)
        yield


def unless_refused(call, *arguments, **options):
    """Return the result, or None after an error that the package raised itself, as a sentence."""
    try:
        return call(*arguments, **options)
    except (ValueError, TypeError) as error:
        last = traceback.extract_tb(error.__traceback__)[-1]
        if "randplantfor" not in last.filename or not last.line.startswith("raise"):
            raise
        assert str(error).endswith((".", "?"))  # noqa: PT017
        event(f"refused in {last.name}")
        return None


def fit(data, growth, **options):
    if data.y.dtype == float:
        growth = growth | {"loss": "L2"}
    return rpf("y ~ .", data, **growth | {"nthreads": 1} | options)


def scores(model, data):
    return model.predict(data, "numeric").to_numpy()


def check_model(model, data):
    found = scores(model, data)
    assert np.isfinite(found).all()
    parts = model.predict_components(data)
    assert parts.m.index.equals(data.index)
    width = found.shape[1]
    values = parts.m.to_numpy().reshape(len(data), parts.m.shape[1] // width, width)
    size = max(
        np.abs(found).max(), np.abs(values).max(initial=0), 0 if data.y.dtype == float else 1
    )
    total = values.sum(axis=1) + np.asarray(parts.intercept)
    assert_allclose(total, found, rtol=0, atol=1e-9 * size)
    if model.mode == "classification":
        probabilities = model.predict(data).to_numpy()
        assert (probabilities >= 0).all()
        assert_allclose(probabilities.sum(axis=1), 1)
    assert_array_equal(scores(model, data[-1:]), found[-1:])
    assert_array_equal(scores(pickle.loads(pickle.dumps(model)), data), found)
    assert repr(model)


@examples(100)
@given(frames(), GROWTH, st.sampled_from([{}, {"prune": False}, {"deterministic": True}]))
def test_a_valid_table_gives_a_right_model(data, growth, options):
    before = data.copy(deep=True)
    with no_numpy_warnings():
        check_model(fit(data, growth, **options), data)
    assert_frame_equal(data, before, check_exact=True)


@examples(60)
@given(frames(), GROWTH, PRUNING)
def test_pruning_gives_a_right_model_and_leaves_the_forest(data, growth, pruning):
    with no_numpy_warnings():
        forest = fit(data, growth, prune=False)
        before = scores(forest, data)
        if (model := unless_refused(prune_components, forest, **pruning)) is not None:
            check_model(model, data)
        assert_array_equal(scores(forest, data), before)


@examples(30)
@given(frames(), GROWTH, st.sampled_from([pl.from_pandas, pa.table, lambda d: d.astype(object)]))
def test_containers_and_threads_change_no_bit(data, growth, container):
    # Only pandas and Arrow carry the order of categories.
    data = data.astype(dict.fromkeys(data.select_dtypes("category"), object))
    data = data.reset_index(drop=True)
    growth = growth | {"loss": "L2"} if data.y.dtype == float else growth
    with no_numpy_warnings():
        other = rpf("y ~ .", container(data), **growth, nthreads=3)
        assert_array_equal(scores(other, container(data)), scores(fit(data, growth), data))


ODD = st.sampled_from([None, True, -1, 0, 1, 2.5, math.nan, math.inf, "", "a", [], [[]], [1], {}])


@examples(100)
@given(st.data(), frames())
def test_an_odd_setting_or_cell_gives_a_right_model_or_a_clear_error(draws, data):
    options = {"n_families": 2, "n_splits": 3, "seed": 1, "nthreads": 1}
    place = draws.draw(st.sampled_from([*rpf.__kwdefaults__, *data, *data]))
    if place in data:
        data[place] = pd.Series([draws.draw(ODD), *data[place][1:]], dtype=object).array
    else:
        options[place] = draws.draw(ODD)
    with no_numpy_warnings():
        if (model := unless_refused(rpf, "y ~ .", data, **options)) is not None:
            check_model(model, data.infer_objects())


NUMBERS = pd.DataFrame(
    {"y": [1.5, 2, 4], "a": [1.0, -2, 5], "my var": [0.5, 3, 7], "if": [2, 9, 4]}
)
# A term as text without brackets, with R's rank of its loosest operator and with its values.
LEAVES = st.sampled_from(
    [(f"`{name}`", 9, NUMBERS[name].to_numpy(float)) for name in NUMBERS.columns[1:]]
    + [("2", 9, 2.0), (".5", 9, 0.5), ("3L", 9, 3.0)]
)
BINARY = {
    "|": (1, np.logical_or),
    "&": (2, np.logical_and),
    "<": (3, np.less),
    "+": (4, np.add),
    "-": (4, np.subtract),
    "*": (5, np.multiply),
    "/": (5, np.divide),
    "%%": (6, np.mod),
    "%/%": (6, np.floor_divide),
    "^": (8, np.power),
}


def bracketed(term, rank):
    return term[0] if term[1] >= rank else f"({term[0]})"


def joined(left, symbol, right):
    rank, operation = BINARY[symbol]
    text = (
        bracketed(left, rank + (symbol in "^<")) + symbol + bracketed(right, rank + (symbol != "^"))
    )
    with np.errstate(all="ignore"):
        values = operation(left[2], right[2]) * 1.0
    return text, rank, np.where(np.isnan(left[2]) | np.isnan(right[2]), np.nan, values)


TERMS = st.recursive(
    LEAVES,
    lambda terms: st.one_of(
        st.builds(joined, terms, st.sampled_from(list(BINARY)), terms),
        terms.map(lambda term: ("-" + bracketed(term, 7), 7, -term[2])),
        terms.map(lambda term: (f"abs({term[0]})", 9, abs(term[2]))),
    ),
    max_leaves=8,
)


@examples(200)
@given(TERMS.filter(lambda term: "`" in term[0] and not np.isnan(term[2]).any()))
def test_a_term_has_r_s_precedences_and_survives_its_name_and_json(term):
    with no_numpy_warnings():
        training = prepare(f"y ~ I({term[0]})", NUMBERS)
        design = training.design
        assert_allclose(training.x[:, 0], term[2])
        assert prepare(f"y ~ {design.names[0]}", NUMBERS).design.predictors == design.predictors
        assert design_from(document_of(design)) == design


PIECES = [
    "a",
    "`my var`",
    "if",
    ".",
    "1",
    "0",
    "log(a)",
    "factor(a)",
    "scale(",
    "I(",
    "round(",
    "%%",
]
PIECES += [*"+++--(()),=~^*:|!<%`'\"{}[]\\#\n\0é"]


@examples(300)
@given(st.sampled_from(["y ~ ", "y ~ a + ", ""]), st.lists(st.sampled_from(PIECES), max_size=7))
def test_any_text_is_a_formula_or_a_clear_error(start, pieces):
    with no_numpy_warnings():
        if (training := unless_refused(prepare, start + "".join(pieces), NUMBERS)) is not None:
            assert_array_equal(training.design.encode(NUMBERS).x, training.x)
