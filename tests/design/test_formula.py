"""Formulas mean what they mean in R, and run no code."""

import math
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from documents import design_from, document_of
from randplantfor import RRandom, rpf
from randplantfor.design import prepare

DATA = pd.DataFrame(
    {
        "g": list("abab"),
        "y": [1.5, 2.0, 4.0, 3.0],
        "a": [1, 2, 4, 9],
        "Sepal.Length": [4.0, 3.0, 2.0, 1.0],
        "my var": [True, False, True, True],
    }
)


@pytest.mark.parametrize(
    ("formula", "names"),
    [
        ("y ~ .", ["a", "Sepal.Length", "my var", "g"]),
        ("y ~ g + `my var` + a + a + 1", ["my var", "a", "g"]),
        ("y ~ . - a + a", ["Sepal.Length", "my var", "a", "g"]),
        ("y ~ log(a) + . - (a + g)", ["log(a)", "Sepal.Length", "my var"]),
        ("log(Sepal.Length) ~ .", ["y", "a", "my var", "g"]),
        ("y ~ factor(a) + g + C(`my var`) + a", ["a", "factor(a)", "g", "C(`my var`)"]),
        ("y~+log (a)++.-log(a)-g", ["a", "Sepal.Length", "my var"]),
        ("y/a ~ .", ["Sepal.Length", "my var", "g"]),
        ("y ~\n  I(a^2) + I(a ** 2)", ["I(a^2)"]),
    ],
)
def test_terms_and_their_order(formula, names):
    assert list(prepare(formula, DATA).design.names) == names


@pytest.mark.parametrize(
    ("term", "name", "values"),
    [
        ("I(a^2)", "I(a^2)", [1, 4, 16, 81]),
        ("I((a+1)^2)", "I((a + 1)^2)", [4, 9, 25, 100]),
        ("I(-a^2/2)", "I(-a^2/2)", [-0.5, -2, -8, -40.5]),
        ("I(a*2^3^2*2^-1)", "I(a * 2^3^2 * 2^-1)", [256, 512, 1024, 2304]),
        ("I(-a%%3+a%/%2)", "I(-a%%3 + a%/%2)", [2, 2, 4, 4]),
        ("I(2*a%%3%/%1*a)", "I(2 * a%%3%/%1 * a)", [2, 8, 8, 0]),
        ("I((2*a)%%3)", "I((2 * a)%%3)", [2, 1, 2, 0]),
        ("I(((a))*(!a>1))", "I(((a)) * (!a > 1))", [1, 0, 0, 0]),
        ("log(base=2,2^a)", "log(base = 2, 2^a)", [1, 2, 4, 9]),
        ("I(a>1&a<9)", "I(a > 1 & a < 9)", [0, 1, 1, 0]),
        ("I(!a>1|a==9)", "I(!a > 1 | a == 9)", [1, 0, 0, 1]),
        ("I(a*100000*1.50)", "I(a * 1e+05 * 1.5)", [150_000, 300_000, 600_000, 1_350_000]),
        ("I(0*a+.001+0*0.0001)", "I(0 * a + 0.001 + 0 * 1e-04)", [0.001] * 4),
        ("log(2^a,base=2)", "log(2^a, base = 2)", [1, 2, 4, 9]),
        ("np.sqrt(a*a)", "np.sqrt(a * a)", [1, 2, 4, 9]),
        ("pmin(a,Sepal.Length,2.5)", "pmin(a, Sepal.Length, 2.5)", [1, 2, 2, 1]),
        ("as.numeric(`my var`)", "as.numeric(`my var`)", [1, 0, 1, 1]),
        ("scale(a,scale=FALSE)", "scale(a, scale = FALSE)", [-3, -2, 0, 5]),
    ],
)
def test_terms_are_named_and_computed_as_in_r(term, name, values):
    training = prepare(f"y ~ {term}", DATA)
    assert training.design.names == (name,)
    assert training.x[:, 0].tolist() == values
    assert training.design.encode(DATA[2:3]).x[0, 0] == values[2]


@pytest.mark.parametrize("name", ["log", "log2", "log10", "log1p", "exp", "sin", "cos", "floor"])
def test_functions_have_the_bits_of_the_c_library(name):
    a = np.linspace(0.1, 40, 5000)
    x = prepare(f"y ~ {name}(abs(-a/2)) + I(a^1.7)", {"y": a, "a": a}).x
    assert x.tolist() == [[getattr(math, name)(v / 2), math.pow(v, 1.7)] for v in a.tolist()]


def test_functions_at_the_ends_of_their_range():
    data = {"y": [1, 2, 3, 4], "a": [0, 1000, np.inf, None]}
    x = prepare("y ~ log10(a) + exp(a) + I(a^-400) + exp(-a)", data).x
    expected = [[-np.inf, 1, np.inf, 1], [3, np.inf, 0, 0], [np.inf, np.inf, 0, 0], [np.nan] * 4]
    np.testing.assert_array_equal(x, expected)


def test_rounding_is_rs():
    data = {"y": range(5), "a": [0.15, 0.25, 0.35, -0.15, 1234.5]}
    x = prepare("y ~ round(a, 1) + round(a) + round(a, -2)", data).x
    assert x[:, 0].tolist() == [0.1, 0.2, 0.3, -0.1, 1234.5]
    assert x[4].tolist() == [1234.5, 1234, 1200]


def test_scale_uses_the_training_rows():
    design = prepare("y ~ scale(a)", DATA).design
    assert design.encode({"a": [9]}).x[0, 0] == float.fromhex("0x1.67a621b1f6244p+0")


def test_scale_has_the_bits_of_r():
    a = RRandom(1).rnorm(500)
    centre, spread = map(float.fromhex, ("0x1.73003117f1ee9p-6", "0x1.030dbc0171e3fp+0"))
    x = prepare("y ~ scale(a)", {"y": a, "a": a}).x
    np.testing.assert_array_equal(x[:, 0], (a - centre) / spread)


def test_factor_makes_one_predictor_with_numeric_levels():
    design = prepare("y ~ factor(a) + as.factor(a > 2)", DATA).design
    assert [p.levels for p in design.predictors] == [(1, 2, 9, 4), (False, True)]
    assert design.encode({"a": [4.0]}).x.tolist() == [[4, 2]]
    with pytest.raises(ValueError, match="level 3"):
        design.encode({"a": [3]})


def test_missing_values_pass_through_terms():
    data = {"y": [1, 2, 3], "a": [1, None, 3], "b": [0, 0, 1]}
    x = prepare("y ~ sqrt(a) + I(a > 2) + pmax(a, 2) + I(a > 2 & b)", data).x
    np.testing.assert_array_equal(x[1], [np.nan, np.nan, np.nan, 0])


def test_a_transformed_outcome():
    training = prepare("log2(Sepal.Length) ~ a", DATA)
    assert training.design.outcome.name == "log2(Sepal.Length)"
    assert training.design.encode_outcome({"Sepal.Length": [8]}).tolist() == [3]
    assert prepare("factor(a) ~ y", DATA).design.outcome.classes == (1, 2, 4, 9)
    assert prepare("I(a > 2) ~ y", DATA).design.outcome.classes == (False, True)


def test_a_subtracted_column_is_required_but_not_read():
    design = prepare("y ~ . - id", DATA.assign(id=[{}] * 4)).design
    assert design.columns == ("g", "a", "Sepal.Length", "my var", "id")
    with pytest.raises(ValueError, match="no column 'id'"):
        design.encode(DATA)


@pytest.mark.parametrize("width", [1000, 10_000])
def test_the_most_terms_written_out_and_by_a_dot(width):
    data = {f"x{j}": np.array([1.0, 2.0]) for j in range(width)}
    right = " + ".join(data) if width == 1000 else "."
    assert prepare(f"y ~ {right}", data | {"y": [1.5, 2]}).design.names == tuple(data)


@pytest.mark.parametrize(
    "name", ["if", "lambda", "None", "1", ".", "a`b", "a ~ (b)", "ﬁ", "e\u0301"]
)
def test_names_that_python_or_formulaic_would_misread(name):
    data = {"y": [1.5, 2.0], name: [1.0, 4.0], "fi": [0, 1]}
    quoted = "`" + name.replace("`", "\\`") + "`"
    for written in {quoted, name if name.isidentifier() else quoted}:
        training = prepare(f"y ~ {written} + sqrt({written})", data)
        assert training.x.tolist() == [[1, 1], [4, 2]]
        assert design_from(document_of(training.design)) == training.design
        assert prepare(f"y ~ . - {written}", data).design.names == ("fi",)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        *(
            (f"y ~ {term}", "max_interaction")
            for term in ("a:g", "a * g", "(a + g)^2", ".^99", "a/g", "a %in% g")
        ),
        *((f"y ~ {term}", "always has an intercept") for term in ("a - 1", "0 + a", "-1 + a")),
        *((f"y ~ {term}", "Add a column") for term in ("poly(a, 2)", "cut(a, 3)", "I(offset(a))")),
        ("y ~ log(g)", "function of the factor 'g'"),
        ("y ~ as.numeric(factor(a))", "function of a factor"),
        ("y ~ sepal.length", "Did you mean 'Sepal.Length'"),
        ("y ~ . - typo", "no column 'typo'"),
        ("Y ~ a", "Did you mean 'y'"),
        ("y ~ `my var `", "Did you mean 'my var'"),
        ("y ~ my var", "backticks"),
        *((f"y ~ {term}", "cannot be read") for term in ("I(1 < a < 3)", "I(a", "(a", "a %%")),
        ("y ~ {a}", "cannot be read"),
        ("y ~ a | g", "cannot have '|'"),
        ("y ~ a +", "ends too early"),
        ("y ~ a > 1", "I(x > 0)"),
        ("~ a", "needs an outcome"),
        ("y + a ~ g", "several outcomes"),
        ("cbind(y, a) ~ g", "several outcomes"),
        ("y ~ y + a", "also a predictor"),
        ("y ~ 1", "no predictors"),
        ("y ~ I(2)", "uses no column"),
        ("y ~ log(.)", "cannot use '.'"),
        ("y ~ sqrt(a, 2)", "wrong arguments"),
        ("y ~ log(a, bse = 2)", "wrong arguments"),
        ("y ~ round(a, a)", "plain number"),
        ("y ~ scale(0 * a)", "spread of 0"),
        ("y ~ scale(a, 1e308)", "below 1e140"),
        ("y ~ log(a - 2)", "not a number in 1 row, as for a = 1"),
        ("log(a - 1) ~ y", "infinite in 1 row"),
        pytest.param("y ~ I" + "(" * 150 + "a" + ")" * 150, "nested deeper", id="brackets"),
        pytest.param("y ~ I(" + "a + " * 5000 + "a)", "nested deeper", id="long sum"),
        pytest.param("y ~ " + "a:" * 5000 + "a", "max_interaction", id="long interaction"),
        pytest.param("y ~ I(" + "-" * 50_000 + "a)", "nested deeper", id="signs"),
        pytest.param("y ~ " + "a + " * 1000 + "a", "the limit is 1,000", id="terms"),
        pytest.param("y ~ " + "a + " * 100_000 + "a", "the limit is 250,000", id="length"),
    ],
)
def test_refused_formulas(formula, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        prepare(formula, DATA)


@pytest.mark.parametrize(
    "term", ["__import__('pathlib').Path({!r}).touch()", "I(open({!r}, 'w'))", "np.save({!r}, a)"]
)
def test_a_formula_runs_nothing(term, tmp_path):
    with pytest.raises(ValueError, match="add a column"):
        prepare("y ~ a + " + term.format(str(tmp_path / "ran")), DATA)
    assert not list(tmp_path.iterdir())


def test_only_fitting_a_formula_imports_formulaic(tmp_path):
    script = """
import sys
sys.modules.update(formulaic=None, narwhals=None)
import pandas as pd
from randplantfor import load
from randplantfor.design import prepare
data = pd.DataFrame({"a": [3], "g": ["b"]})
prepare(data, [1.5])
print(load(sys.argv[1]).design.encode(data).x.tolist())
"""
    path = tmp_path / "model.rpf"
    rpf("y ~ I(a^2) + g", DATA, n_families=1, n_splits=1, prune=False).save(path)
    result = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)
    assert result.stdout.strip() == "[[9.0, 1.0]]", result.stderr
