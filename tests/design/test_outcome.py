"""Which outcomes are numbers, which are classes, and which are refused."""

import numpy as np
import pandas as pd
import pytest

from randplantfor import rpf
from randplantfor.design import prepare

X = {"x": [1, 2, 3]}


@pytest.mark.parametrize(
    ("y", "classes", "numbers"),
    [
        (["Yes", "no", "Yes"], ("no", "Yes"), [1, 0, 1]),
        ([True, False, True], (False, True), [1, 0, 1]),
        (pd.Categorical([1, 2, 10], categories=[10, 2, 1]), (10, 2, 1), [2, 1, 0]),
        (pd.Categorical([0.5, 2.0, 2.0]), (0.5, 2.0), [0, 1, 1]),
        ([1, 2, 3], None, [1, 2, 3]),
        ([0, 0, 0], None, [0, 0, 0]),
    ],
)
def test_classes_keep_their_order_and_type(y, classes, numbers):
    training = prepare(X, y)
    assert repr(training.design.outcome.classes) == repr(classes)
    assert training.y.tolist() == numbers
    assert training.design.encode_outcome({"x": [0]}, list(y)[1:2]).tolist() == numbers[1:2]


def test_one_row():
    training = prepare({"x": [2], "g": ["a"]}, [5])
    assert (training.x.tolist(), training.y.tolist()) == ([[2, 1]], [5])


def test_a_class_without_rows_is_dropped():
    with pytest.warns(UserWarning, match="no rows of the class 'z'"):
        training = prepare(X, pd.Categorical(list("abc"), categories=list("azbc")))
    assert training.design.outcome.classes == ("a", "b", "c")
    assert training.y.tolist() == [0, 1, 2]


def test_two_whole_numbers_are_regression_with_a_warning():
    with pytest.warns(UserWarning, match="only the values 0 and 1") as caught:
        assert rpf(X, [0, 1, 1], n_families=1, prune=False).mode == "regression"
    assert caught[0].filename == __file__


@pytest.mark.filterwarnings("error")
def test_counts_may_all_be_zero_or_one():
    assert rpf(X, [0, 1, 1], loss="poisson", n_splits=1, prune=False).mode == "regression"


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (["a", "a", "a"], "only one class"),
        (pd.Categorical(["a"] * 3, categories=["a", "b"]), "only one class"),
        ([1, None, np.nan], "missing.* 2 rows"),
        (["a", None, "b"], "missing.* 1 row"),
        ([1, np.inf, -np.inf], "infinite in 2 rows"),
        ([1, 2, -1e160], "Rescale"),
        ([0, 1e-200, 2e-200], "Rescale"),
        (np.ones((3, 2)), "single column"),
        (pd.DataFrame(np.ones((3, 2))), "takes one"),
        (pd.date_range("2020", periods=3), "Convert it to a number"),
        (None, "y is missing"),
    ],
)
def test_refused_outcomes(y, message):
    with pytest.raises(ValueError, match=message):
        prepare(X, y)


def test_too_many_classes():
    with pytest.raises(ValueError, match="101 classes, but the limit is 100"):
        prepare({"x": range(101)}, pd.Categorical(range(101)))


def test_the_outcome_of_other_rows_must_be_there_and_known():
    with pytest.raises(ValueError, match="pass the outcome as y"):
        prepare(X, list("aba")).design.encode_outcome(X)
    design = prepare("y ~ x", X | {"y": list("aba")}).design
    with pytest.raises(ValueError, match="no column 'y'.*pass it as y"):
        design.encode_outcome(X)
    with pytest.raises(ValueError, match="class 'c', which training never saw"):
        design.encode_outcome(X, list("abc"))
