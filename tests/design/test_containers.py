"""The same data give the same matrix, whatever holds them."""

import datetime as dt
import decimal
import enum
import subprocess
import sys

import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse

from randplantfor.design import prepare

Y = [3.5, 1.0, 2.0, 8.0, 0.5]
COLUMNS = {
    "my var": [0.5, None, 2.5, -1.0, 4.0],
    "a.count": [1, 2, None, 4, 5],
    "größe": ["b", "a", None, "b", "c"],
    "flag": [True, False, None, True, False],
    "day": [dt.date(1970, 1, 3), None, dt.date(1969, 12, 31), *[dt.date(2020, 1, 1)] * 2],
    "time": [None, *(dt.datetime(1970, 1, 1, h, 0, 0, 250_000) for h in range(4))],
    "zoned": [*(dt.datetime(1970, 1, 1, h, tzinfo=dt.UTC) for h in range(4)), None],
    "wait": [dt.timedelta(seconds=s) for s in (1.5, -2, 0, 86_400)] + [None],
}
NAN = np.nan
EXPECTED = np.array(
    [
        [0.5, NAN, 2.5, -1, 4],
        [1, 2, NAN, 4, 5],
        [4, 2, 3, 4, 1],
        [1, 0, NAN, 1, 0],
        [2, NAN, -1, 18262, 18262],
        [NAN, 0.25, 3600.25, 7200.25, 10800.25],
        [0, 3600, 7200, 10800, NAN],
        [1.5, -2, 0, 86400, NAN],
    ]
).T
CONTAINERS = {
    "dict": dict,
    "records": lambda c: [dict(zip(c, row, strict=True)) for row in zip(*c.values(), strict=True)],
    "pandas": pd.DataFrame,
    "object": lambda c: pd.DataFrame(c, dtype=object),
    "nullable": lambda c: pd.DataFrame(c).convert_dtypes(),
    "category": lambda c: pd.DataFrame(c).astype({"größe": "category"}),
    "repeated index": lambda c: pd.DataFrame(c, index=[7] * 5),
    "arrow dtypes": lambda c: pa.table(c).to_pandas(types_mapper=pd.ArrowDtype),
    "arrow": pa.table,
    "arrow chunks": lambda c: pa.concat_tables([pa.table(c)[:2], pa.table(c)[2:]]),
    "arrow arrays": lambda c: {name: pa.array(values) for name, values in c.items()},
    "arrow dictionary": lambda c: pa.table(c | {"größe": pa.array(c["größe"]).dictionary_encode()}),
    "arrow batch": pa.record_batch,
    "arrow with an index": lambda c: pa.Table.from_pandas(pd.DataFrame(c, index=[4, 2, 9, 0, 1])),
    "polars with an index": lambda c: pl.DataFrame(c | {"__index_level_0__": [4, 2, 9, 0, 1]}),
    "narwhals": lambda c: nw.from_native(pd.DataFrame(c).astype({"größe": "category"})),
    "series": lambda c: [row for _, row in pd.DataFrame(c).iterrows()],
    "polars": pl.DataFrame,
    "polars categorical": lambda c: pl.DataFrame(c).cast({"größe": pl.Categorical}),
    "polars enum": lambda c: pl.DataFrame(c).cast({"größe": pl.Enum(["a", "b", "c"])}),
    "polars to pandas": lambda c: pl.DataFrame(c).to_pandas(),
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_every_container_gives_the_same_bits(container):
    data = CONTAINERS[container](COLUMNS)
    training = prepare(data, Y)
    assert training.x.tobytes() == EXPECTED.tobytes()
    kinds = " ".join(predictor.kind for predictor in training.design.predictors)
    assert kinds == "number number factor boolean date datetime datetime duration"
    np.testing.assert_array_equal(prepare(COLUMNS, Y).design.encode(data).x, EXPECTED)


@pytest.mark.parametrize("container", ["pandas", "object", "arrow dtypes", "arrow", "polars"])
def test_single_rows_and_no_rows_code_as_in_the_batch(container):
    data = CONTAINERS[container](COLUMNS)
    design = prepare(COLUMNS, Y).design
    for i in range(6):
        np.testing.assert_array_equal(design.encode(data[i : i + 1]).x, EXPECTED[i : i + 1])


def test_a_row_of_scalars_needs_no_types():
    design = prepare(COLUMNS, Y).design
    for i in range(5):
        row = {name: values[i] for name, values in reversed(COLUMNS.items())}
        np.testing.assert_array_equal(design.encode(row).x[0], EXPECTED[i])
        np.testing.assert_array_equal(design.encode(pd.DataFrame([row])).x[0], EXPECTED[i])


def test_decoding_gives_the_users_values_back():
    training = prepare(COLUMNS, Y)
    frame = training.design.decode(training.x, pd.Index(list("aabcd")))
    assert list(frame.index) == list("aabcd")
    assert list(frame["größe"].cat.categories) == ["a", "b", "c"]
    assert frame["flag"].dtype == "boolean"
    assert frame["day"].iloc[0] == pd.Timestamp("1970-01-03")
    assert frame["wait"].iloc[0] == pd.Timedelta(seconds=1.5)
    np.testing.assert_array_equal(training.design.encode(frame).x, EXPECTED)
    assert training.design.decode(training.x[:0]).shape == (0, 8)


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f8", "g", "i1", "u8", ">i4", object])
@pytest.mark.parametrize(
    "layout", [np.ascontiguousarray, np.asfortranarray, lambda a: a.repeat(2, 0)[::2], np.ma.array]
)
def test_arrays_of_any_type_and_layout(dtype, layout):
    values = np.arange(15.0).reshape(5, 3)
    training = prepare(layout(values.astype(dtype)), Y)
    assert training.design.names == ("x1", "x2", "x3")
    assert training.x.tobytes() == values.tobytes()


@pytest.mark.parametrize("dtype", [int, float])
def test_masked_values_are_missing(dtype):
    x = np.ma.masked_equal(np.array([[1], [-999], [3], [4], [5]], dtype), -999)
    np.testing.assert_array_equal(prepare(x, Y).x[:, 0], [1, NAN, 3, 4, 5])
    assert x.data[1, 0] == -999


def test_rarer_column_types():
    data = {
        "decimal": pl.Series([decimal.Decimal(i) / 4 for i in range(5)]),
        "sparse": pd.arrays.SparseArray([0.0, 0, 1, 0, 2]),
        "period": pd.period_range("1970-01", periods=5, freq="M"),
        "days": np.arange(5).astype("M8[D]"),
        "cut": pd.cut([1, 2, 8, 9, 1], [0, 5, 10]),
    }
    training = prepare(data, Y)
    assert training.x[4].tolist() == [1, 2, 120, 4, 1]
    assert training.design.predictors[4].levels == ("(0, 5]", "(5, 10]")
    np.testing.assert_array_equal(training.design.encode(data).x, training.x)


@pytest.mark.parametrize(
    "vector",
    [
        tuple,
        np.array,
        lambda y: np.array(y)[:, None],
        pd.Series,
        pd.DataFrame,
        pl.Series,
        pl.DataFrame,
        pa.array,
        lambda y: pa.chunked_array([y]),
    ],
)
def test_outcomes_in_any_container(vector):
    x = {"x": range(5)}
    assert prepare(x, vector(Y)).y.tolist() == Y
    assert prepare(x, vector(list("bAaab"))).y.tolist() == [2, 1, 0, 0, 2]


def test_an_arrow_array_with_nulls_keeps_its_integers():
    x = prepare({"x": pa.array([None, *range(2**62, 2**62 + 4)])}, Y).x
    np.testing.assert_array_equal(x[:, 0], [NAN, 0, 1, 2, 3])


@pytest.mark.parametrize("dtype", [pl.Null, pl.String, pl.Categorical, pl.Int64])
def test_an_empty_column_of_any_type_is_missing(dtype):
    assert np.isnan(prepare({"x": pl.Series([None] * 5, dtype=dtype)}, Y).x).all()


def test_members_of_a_text_enumeration_are_their_values():
    colour = enum.Enum("colour", {"RED": "r", "BLUE": "b"}, type=str)
    design = prepare({"g": [colour.RED, colour.BLUE]}, Y[:2]).design
    assert design.encode({"g": ["r", "b"]}).x[:, 0].tolist() == [2, 1]


def test_the_matrix_is_a_frozen_copy():
    x, y = np.asfortranarray(np.arange(10.0).reshape(5, 2)), np.array(Y)
    training = prepare(x, y)
    for held, given in ((training.x, x), (training.y, y)):
        assert held.flags.f_contiguous
        assert given.flags.writeable
        assert not held.flags.writeable
        assert not np.shares_memory(held, given)


def test_integer_labels_are_names():
    frame = pd.DataFrame(np.arange(15.0).reshape(5, 3) ** 2)
    design = prepare("`2` ~ .", frame).design
    assert design.names == ("0", "1")
    assert design.position(1) == 1
    assert design.encode(frame[[1, 0]]).x[1].tolist() == [9, 16]


@pytest.mark.parametrize("index", [list("abcde"), [1, 1, 2, 2, 3]])
def test_a_reordered_index_is_refused(index):
    x, y = pd.DataFrame({"x": range(5)}, index=index), pd.Series(Y, index=index)
    with pytest.raises(ValueError, match="same labels.*another order"):
        prepare(x, y[::-1])
    with pytest.raises(ValueError, match="same labels.*another order"):
        prepare({"a": x["x"], "b": y[::-1]}, Y)
    assert prepare(x, y.reset_index(drop=True)).y.tolist() == Y


@pytest.mark.parametrize(
    ("x", "error", "message"),
    [
        (np.arange(5), ValueError, "Reshape your data"),
        (np.ones((5, 1), complex), ValueError, "Complex"),
        (scipy.sparse.eye(10**5), ValueError, "cells, but the limit"),
        (pl.LazyFrame({"x": Y}), TypeError, "collect"),
        (pl.DataFrame({"x": [[1]] * 5}), TypeError, "'x' holds values of type"),
        ({"x": [b"a"] * 5}, TypeError, "'x' holds values of type bytes"),
        ({"x": [1, 2, "n/a", 4, 5]}, ValueError, "'x' mixes.*'n/a'"),
        ({"a": Y, "b": Y[1:]}, ValueError, "'a' has 5, 'b' has 4"),
        ({"x": Y[1:]}, ValueError, "y has 5 values.*4 rows"),
        ({"a": Y, "b": Y, "a:b": Y}, ValueError, "taken for an interaction"),
        ({"": Y}, ValueError, "empty name"),
        ({None: Y}, ValueError, "empty name"),
        ({1: Y, "1": Y}, ValueError, "'1' is repeated"),
        (pd.DataFrame(np.ones((5, 2)), columns=["a", "a"]), ValueError, "'a' is repeated"),
        ({"Unnamed: 0": Y}, ValueError, "index_col=0"),
        (np.ones((5, 0)), ValueError, "no predictors"),
        (np.ones((0, 2)), ValueError, "no rows"),
        (np.broadcast_to(0.0, (5, 10_001)), ValueError, "10,001 predictors.*10,000"),
        (np.broadcast_to(0.0, (2**31, 1)), ValueError, "rows, but the limit"),
        (3, TypeError, "not int"),
    ],
)
def test_refused_predictors(x, error, message):
    with pytest.raises(error, match=message):
        prepare(x, Y)


def test_pandas_input_needs_no_other_frame_library():
    script = """
import sys
sys.modules.update(pyarrow=None, polars=None)
import pandas as pd
from randplantfor.design import prepare
data = pd.DataFrame({"y": [1.5, 2, 3], "x": [1, 2, 3], "g": ["a", "b", None]})
print(prepare("y ~ log(x) + g", data).design.encode(data).x[:, 1].tolist())
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout.strip() == "[1.0, 2.0, 3.0]", result.stderr
