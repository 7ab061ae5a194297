"""Columns that a file reader turned into text do not pass as factors unnoticed."""

import numpy as np
import pandas as pd
import pytest

from randplantfor.design import prepare

Y = np.arange(40.0)
NUMBERS = [f"{i}.5" for i in range(40)]


@pytest.mark.parametrize(
    ("values", "shown"),
    [
        *(([*NUMBERS[1:], odd], odd) for odd in ("", " ", "n/a", "#DIV/0!", "1,234.5")),
        ([value.replace(".", ",") for value in NUMBERS], "0,5"),
        ([f"1.0{i:02},25" for i in range(40)], "1.000,25"),
        ([f"${value}" for value in NUMBERS], "$0.5"),
        ([f"{value} %" for value in NUMBERS], "0.5 %"),
        (NUMBERS, "0.5"),
    ],
)
def test_numbers_read_as_text_are_refused(values, shown):
    for x, y in (({"price": values}, Y), ({"x": Y}, pd.Series(values, name="price"))):
        with pytest.raises(ValueError, match="'price' looks like numbers") as error:
            prepare(x, y)
        assert repr(shown) in str(error.value)


@pytest.mark.parametrize(
    "pattern",
    ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%y", "%d %b %Y", "%B %d, %Y", "%Y-%m-%dT%H:%M:%SZ"],
)
def test_dates_read_as_text_are_refused(pattern):
    with pytest.raises(ValueError, match="'day' looks like dates"):
        prepare({"day": pd.date_range("2024-01-01", periods=40).strftime(pattern)}, Y)


@pytest.mark.filterwarnings("error")
def test_declared_labels_and_a_few_numbers_are_factors():
    data = {"y": Y, "a": pd.Categorical(NUMBERS), "b": NUMBERS, "c": ["1", "2", "3", "4+"] * 10}
    design = prepare("y ~ a + factor(b) + c", data, keep_level_order=True).design
    assert [len(predictor.levels) for predictor in design.predictors] == [40, 40, 4]


@pytest.mark.filterwarnings("error")
def test_short_codes_may_differ_in_case():
    assert len(prepare({"unit": ["mW", "MW"] * 20}, Y).design.predictors[0].levels) == 2


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["1", "2", "3", "n/a"], "looks like numbers.*'n/a'"),
        (["1,5", "2", "3", "2"], "looks like numbers.*'1,5'"),
        (["a", "b", "a ", "b"], "'a', 'a ', which differ only in spaces"),
        (["Oslo", "Bern", "OSLO", "Bern"], "'Oslo', 'OSLO', which differ only in"),
        (["Oslo", "Bern", "Ｏｓｌｏ", "Bern"], "'Oslo', 'Ｏｓｌｏ', which differ only in"),
    ],
)
def test_doubtful_labels_warn(values, message):
    with pytest.warns(UserWarning, match=message):
        prepare({"g": values * 10}, Y)
