"""Data conversion, formulas and the alphabet against R's own. These need only base R."""

import itertools

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import datasets
from r_cases import R_DATASETS, recorded_dataset
from randplantfor import RRandom
from randplantfor.design import collation_key, prepare
from randplantfor.design.frames import read_table
from randplantfor.r.live.bridge import data_frame, to_r
from randplantfor.r.live.translation import in_r_spelling


def in_r(data):
    table = read_table(data)
    return data_frame(map(table.column, table.names), {})


def assert_identical(r, value, code):
    assert r.r(f"function(x) identical(x, {code})")(value)[0], r.r["deparse"](value)


@pytest.mark.parametrize(
    ("values", "code"),
    [
        ([0.1, -np.inf, None], "c(0.1, -Inf, NA)"),
        (pd.array([1, None, 3], "Int8"), "c(1, NA, 3)"),
        (np.array([0.5, 0.25], np.float32), "c(0.5, 0.25)"),
        (np.arange(6.0)[::-2], "c(5, 3, 1)"),
        (pd.array([True, None, False]), "c(TRUE, NA, FALSE)"),
        (["B", "a", None, "NA"], 'factor(c("B", "a", NA, "NA"), c("a", "B", "NA"))'),
        (["z", "é"], r'factor(c("z", "\u00e9"), c("\u00e9", "z"))'),
        (pd.Categorical(["a", "c"], ["c", "b", "a"]), 'factor(c("a", "c"), c("c", "b", "a"))'),
        (pd.Categorical([8, 4]), "factor(c(8, 4))"),
        (pd.to_datetime(["1969-12-31", None]), 'as.Date(c("1969-12-31", NA))'),
        (
            pd.to_datetime(["2024-07-01 12:30:00.5"]).tz_localize("Europe/Berlin"),
            'as.POSIXct("2024-07-01 12:30:00.5", "Europe/Berlin")',
        ),
        (pd.to_timedelta([90], unit="min"), 'as.difftime(5400, units = "secs")'),
    ],
)
def test_column(r, values, code):
    assert_identical(r, in_r({"my x": values}), f"list2DF(list(`my x` = {code}))")


@pytest.mark.parametrize("library", [pl.from_pandas, pa.Table.from_pandas])
def test_every_library_gives_the_same_frame(r, library):
    data = datasets.mixed(missing=True)
    assert r.r["identical"](in_r(library(data)), in_r(data))[0]


@pytest.mark.parametrize(
    ("value", "code"),
    [
        (None, "NULL"),
        (True, "TRUE"),
        (np.int32(3), "3"),
        (np.inf, "Inf"),
        ("leaf", '"leaf"'),
        ((1, 5), "c(1, 5)"),
        ([["a", "b"], ["c"]], 'list(c("a", "b"), "c")'),
        ({"a": 1, "b": None}, "list(a = 1, b = NULL)"),
        (pd.DataFrame({"a": [1, 2]}), "data.frame(a = c(1, 2))"),
    ],
)
def test_argument(r, value, code):
    assert_identical(r, to_r(value), code)


@pytest.mark.parametrize("name", ["mtcars", "iris", *R_DATASETS])
def test_the_data_sets_are_those_of_r(r, name):
    data = recorded_dataset(name) if name in R_DATASETS else getattr(datasets, name)()
    same = r.r("""function(a, b) identical(lapply(a, as.double), lapply(b, as.double)) &&
        identical(lapply(a, levels), lapply(b, levels))""")
    assert same(in_r(data), r.r(f"datasets::{name}"))[0]


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ .",
        "y ~ . - a + I(a*b)",
        "y ~ b + a + b + I(a/b-1e5) + I(-a^2) + I((a+b)**2) + I(a%%0.3) + I(a %/% 0.3) + I(a % 2)",
        "y ~ sqrt(b) + abs(a) + round(a,2) + floor(a) + pmin(a,b) + np.maximum(a,0)",
        "y ~ I(a>0&b<1) + I(!(a>0)|b>=2) + I(a<-1) + as.numeric(a>b) +\n Sepal.Length",
        "y ~ log(b) + np.log2(b) + log10(b) + log1p(b) + log(b,base=3) + exp(a) + I(b^a)",
        "y ~ sin(a) + cos(a) + scale(a)",
    ],
)
def test_terms_have_the_names_and_bits_of_r(r, formula):
    rng, formula = RRandom(1), in_r_spelling(formula)
    data = {"a": rng.rnorm(500), "y": rng.runif(500), "b": rng.runif(500, 0, 4)}
    data["Sepal.Length"] = rng.runif(500)
    theirs = r.r("""function(formula, data) {
        labels <- attr(terms(as.formula(formula), data = data), "term.labels")
        sapply(labels, function(term) as.double(eval(str2lang(term), data)), simplify = FALSE)
    }""")(formula, in_r(data))
    training = prepare(formula, data)
    # R has put spaces around %% and %/% in some versions, and none in others.
    assert [name.replace(" %", "%").replace("% ", "%") for name in theirs.names] == list(
        training.design.names
    )
    for name, ours, values in zip(training.design.names, training.x.T, theirs, strict=True):
        np.testing.assert_array_equal(ours, np.array(values), name)


def test_levels_are_ordered_by_the_mean_of_r(r):
    """Means of tenths are often equal but for their rounding."""
    ranked = r.r("function(d) levels(d$g)[order(tapply(d$y, d$g, mean))]")
    for seed in range(100):
        rng = RRandom(seed)
        data = {"g": rng.sample(list("abcdefgh") * 5), "y": rng.sample(3, 40, True) / 10}
        assert prepare("y ~ g", data).design.predictors[0].levels == tuple(ranked(in_r(data)))


def test_the_alphabet_is_that_of_an_english_locale(r):
    letters = "aAbBzZ019 _-.,(%+<$éÉèäÄñøßçαЖ"
    words = ["".join(pair) for pair in itertools.product(["", "x", "X1"], letters, ["", *letters])]
    words += ["hp", "Temp", "I(x^2)", "log(x1)", "x10", "x2", "Sepal.Length"]
    words = RRandom(1).sample(sorted(set(words))).tolist()
    # R sorts by bytes in the C locale, whatever the collator. Setting the locale resets that.
    order = r.r("""function(words) {
        former <- Sys.getlocale("LC_COLLATE")
        on.exit(Sys.setlocale("LC_COLLATE", former))
        icuSetCollate(locale = "en_US")
        order(words, method = "shell")
    }""")(to_r(words))
    assert sorted(words, key=collation_key) == [words[i - 1] for i in order]
