"""A model takes the values that it was trained on, however they are handed over."""

import collections
import datetime as dt
import decimal
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal

from randplantfor.design import prepare

Y = [3.5, 1.0, 2.0, 8.0]
MONTHS = pd.period_range("2020-01", periods=4, freq="M")
AWKWARD = pd.DataFrame(
    {
        "band": pd.cut([1, 15, 25, 5], [0, 10, 20, 30]),
        "span": pd.interval_range(0, 4),
        "month": MONTHS,
        "month level": pd.Categorical(MONTHS),
        "day level": pd.Categorical(MONTHS.to_timestamp()),
        "wait level": pd.Categorical(pd.to_timedelta([1, 2, 2, 3], "h")),
        "stata": pd.Categorical(["yes", 3, "no", 8], ["yes", "no", 3, 8]),
        "price level": pd.Categorical([decimal.Decimal(k) / 2 for k in range(4)]),
        "opens": [dt.time(8), dt.time(9, 30), None, dt.time(23, 59, 59, 500_000)],
    }
)
TRAINING = prepare(AWKWARD, Y)


@pytest.mark.parametrize(
    "container",
    [
        lambda d: d.to_dict("records"),
        lambda d: d.to_dict("list"),
        lambda d: d.astype(object),
        lambda d: d.to_numpy(),
        lambda d: d.assign(band=pd.cut([1, 15, 25, 5], [0.0, 10.0, 20.0, 30.0])),
        lambda d: d.assign(**{"month level": MONTHS, "day level": MONTHS.to_timestamp()}),
        lambda d: d.assign(**{"wait level": d["wait level"].astype("timedelta64[s]")}),
        lambda d: dict(d) | {k: pa.array(d[k]) for k in ("span", "month", "opens")},
        lambda d: dict(d) | {"opens": pl.Series(d.opens.tolist())},
    ],
)
def test_awkward_values_are_known_again(container):
    assert_array_equal(TRAINING.design.encode(container(AWKWARD)).x, TRAINING.x)


def test_a_time_of_day_counts_from_midnight():
    assert_array_equal(TRAINING.x[:, -1], [28_800, 34_200, np.nan, 86_399.5])


def test_a_series_is_a_row_or_the_only_column():
    rows = TRAINING.design.encode(AWKWARD.iloc[3][::-1])
    assert_array_equal(rows.x, TRAINING.x[3:])
    assert rows.index.tolist() == [3]
    data = pd.DataFrame({"x": [4.0, 5, 6, 7], "y": Y})
    design = prepare(data.x, Y).design
    assert design.encode(data.x).x.ravel().tolist() == [4, 5, 6, 7]
    assert design.encode(data.iloc[1]).x.tolist() == [[5]]
    with pytest.raises(ValueError, match="no column 'x'"):
        design.encode(data.y)


def test_whatever_has_column_names_is_matched_by_them():
    class Sheet(collections.UserList):
        column_names = ("b", "a")

        def __getitem__(self, name):
            return [{"a": 1, "b": 2}[name]]

    design = prepare({"a": Y, "b": Y}, Y).design
    frame = pd.DataFrame({"b": [2], "a": [1]})
    with closing(sqlite3.connect(":memory:")) as database:
        database.row_factory = sqlite3.Row
        fetched = database.execute("select 2 as b, 1 as a").fetchall()
    tuples = list(frame.itertuples())
    for data in (pa.record_batch(frame), tuples, tuples[0], fetched, fetched[0], Sheet()):
        assert design.encode(data).x.tolist() == [[1, 2]]


def test_a_named_index_stored_by_arrow_stays_an_index():
    frame = pd.DataFrame({"x": Y, "y": Y}, pd.Index([3, 1, 2, 0], name="id"))
    design = prepare("y ~ .", pa.Table.from_pandas(frame)).design
    assert design.names == ("x",)
    assert design.encode(pa.Table.from_pandas(frame)).index.equals(frame.index)


def test_levels_of_column_labels_are_joined():
    frame = pd.DataFrame({("price", "mean"): Y, ("price", "max"): Y, ("n", ""): Y})
    training = prepare(frame, Y)
    assert training.design.names == ("price_mean", "price_max", "n")
    assert_array_equal(training.design.encode(frame).x, training.x)


@pytest.mark.parametrize("kind", ["csr_matrix", "coo_array", "dok_array"])
def test_sparse_data_are_their_dense_form(kind):
    assert_array_equal(prepare(getattr(scipy.sparse, kind)(np.eye(4)), Y).x, np.eye(4))


def test_names_may_hold_colons():
    design = prepare(dict.fromkeys(["slot_08:00", "slot_08:00:30", "x", "x:ray"], Y), Y).design
    for columns in [(0,), (1,), (0, 1), (1, 2), (0, 2, 3)]:
        assert design.component_columns(design.component_name(columns)) == columns
    assert design.positions("x:slot_08:00") == (2, 0)


def test_only_used_predictors_must_be_known():
    design = prepare({"a": Y, "g": list("uvuv"), "b": Y}, Y).design
    new = {"a": [1, 2], "g": ["u", "new"]}
    marks = design.encode(new, used=[0]).unknown
    assert marks.tolist() == [[False, False, True], [False, True, True]]
    with pytest.raises(ValueError, match="level 'new'"):
        design.encode(new, used=[0, 1])
    with pytest.raises(ValueError, match="no column 'b'"):
        design.encode(new, used=[2])


@pytest.mark.parametrize("unseen", ["U", None])
def test_a_mostly_unseen_column_is_averaged_only_on_request(unseen):
    design = prepare({"g": list("uvuv")}, Y).design
    for values in ([unseen] * 19, [unseen] * 10 + ["u"] * 10):
        assert design.encode({"g": values}, "auto").unknown.sum() == values.count(unseen)
    batch = {"g": [unseen] * 11 + ["u"] * 9}
    with pytest.raises(ValueError, match="'g' has .* in 11 rows"):
        design.encode(batch, "auto")
    assert design.encode(batch, "average").unknown.sum() == 11
    assert design.encode(batch, "auto", used=[]).unknown.sum() == 11
