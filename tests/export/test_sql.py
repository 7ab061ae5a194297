"""The query gives what `predict` gives, in real databases."""

import os
import sqlite3
import sys
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pytest

from randplantfor import rpf, to_sql
from randplantfor.export import sql

TABLE = 'the "rows"; --'
TYPES = {"f": "DOUBLE PRECISION", "i": "BIGINT", "b": "BOOLEAN", "M": "TIMESTAMP", "m": "INTERVAL"}


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def connect(dialect):
    if dialect == "postgres":
        import psycopg

        # This cursor takes placeholders that a name cannot be mistaken for.
        return psycopg.connect(os.environ["TEST_POSTGRES"], cursor_factory=psycopg.RawCursor)
    return (
        duckdb.connect(config={"threads": 1})
        if dialect == "duckdb"
        else sqlite3.connect(":memory:")
    )


def stored(value, dialect):
    if value is None or pd.isna(value):
        return None
    if isinstance(value, pd.Timestamp):
        return value.isoformat(" ") if dialect == "sqlite" else value.to_pydatetime()
    if isinstance(value, pd.Timedelta):
        return value.total_seconds() if dialect == "sqlite" else value.to_pytimedelta()
    return value.item() if isinstance(value, np.generic) else value


def run(dialect, query, data):
    """Put the data into a temporary table of their own types, and return the query's result."""
    columns = []
    for name, column in data.items():
        dtype = column.cat.categories.dtype if column.dtype == "category" else column.dtype
        kind = TYPES.get(dtype.kind, "TEXT") + " WITH TIME ZONE" * hasattr(dtype, "tz")
        columns.append(f"{quoted(name)} {kind}")
    rows = [[stored(value, dialect) for value in row] for row in data.astype(object).to_numpy()]
    with closing(connect(dialect)) as database:
        database.execute(f"CREATE TEMPORARY TABLE {quoted(TABLE)} ({', '.join(columns)})")
        if dialect == "duckdb":
            database.register("given", data)
            database.execute(f"INSERT INTO {quoted(TABLE)} SELECT * FROM given")
        else:
            places = [f"${i + 1}" if dialect == "postgres" else "?" for i in range(len(columns))]
            insert = f"INSERT INTO {quoted(TABLE)} VALUES ({', '.join(places)})"
            database.cursor().executemany(insert, rows)
        cursor = database.execute(query)
        return pd.DataFrame(cursor.fetchall(), columns=[one[0] for one in cursor.description])


@pytest.fixture(params=["duckdb", "sqlite"] + ["postgres"] * ("TEST_POSTGRES" in os.environ))
def dialect(request):
    return request.param


def assert_predicts(model, data, dialect, **options):
    found = run(dialect, to_sql(model, TABLE, dialect, **options), data)
    expected = model.predict(data, **options).reset_index(drop=True)
    pd.testing.assert_frame_equal(found.astype(float), expected, rtol=0, atol=1e-10)


def test_the_query_predicts_the_training_rows(model, data, dialect):
    assert_predicts(model, data, dialect)


@pytest.mark.parametrize("kind", ["exact_cuts", "regression", "simple_regression"])
def test_values_on_and_beside_every_cut(fitted, kind, data, dialect):
    model = fitted(kind)
    cuts = model.store.cuts[model.design.position("x1")]
    values = np.r_[cuts, np.nextafter(cuts, -2), cuts.astype(np.float32), np.inf, -np.inf]
    assert_predicts(model, data[: len(values)].assign(x1=values), dialect)


@pytest.mark.parametrize("kind", ["regression", "three_classes"])
def test_unknown_values_give_null_or_are_averaged_out(fitted, kind, data, dialect):
    model, data = fitted(kind), data[:9].copy()
    data.loc[1, "group"], data.loc[2, "group"], data.loc[4, "x1"] = "new", "A", np.nan
    found = run(dialect, to_sql(model, TABLE, dialect), data)
    assert found.isna().all(axis=1).tolist() == [i in (1, 2, 4) for i in range(9)]
    assert_predicts(model, data, dialect, unknown="average")


def test_nan_is_missing(fitted, data):
    with duckdb.connect() as database:
        database.register("given", data)
        database.execute(
            "CREATE TABLE t AS SELECT * REPLACE (COALESCE(x2, 'NaN') AS x2) FROM given"
        )
        found = database.execute(to_sql(fitted("regression"), "main.t")).df()
    np.testing.assert_allclose(found, fitted("regression").predict(data), rtol=0, atol=1e-10)


def test_columns_are_kept_and_the_offset_can_be_given(fitted, data, dialect):
    model = fitted("poisson")
    found = run(dialect, to_sql(model, (TABLE,), dialect, keep=["tied", "exposure"]), data)
    pd.testing.assert_frame_equal(found.iloc[:, :2], data[["tied", "exposure"]])
    assert_predicts(model, data, dialect, offset=0)
    assert_predicts(model, data, dialect, offset="x1")


def test_integers_with_more_digits_than_a_double(dialect):
    data = pd.DataFrame({"big": 2**60 + np.arange(60), "y": np.sin(np.arange(60) / 9)})
    assert_predicts(rpf("y ~ big", data, n_families=10, n_splits=9, seed=1), data, dialect)


def test_an_absent_column_is_an_error_in_sqlite_too(fitted, data):
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        run("sqlite", to_sql(fitted("regression"), TABLE, "sqlite"), data.drop(columns="group"))


def test_bad_calls(fitted, data, monkeypatch):
    model, small = fitted("regression"), {"n_families": 10, "n_splits": 9, "seed": 1}
    with pytest.raises(ValueError, match="dialect"):
        to_sql(model, "t", "postgresq")
    with pytest.raises(ValueError, match="table must be a name"):
        to_sql(model, data)
    with pytest.raises(TypeError, match="keep must be a list"):
        to_sql(model, "t", keep=[0])
    with pytest.raises(ValueError, match="name of a prediction"):
        to_sql(model, "t", keep=[".pred"])
    with pytest.raises(ValueError, match="without an offset"):
        to_sql(model, "t", offset="x1")
    with pytest.raises(ValueError, match="offset="):
        to_sql(rpf("y ~ x1", data, offset=data.tied.to_numpy(), **small), "t")
    with pytest.raises(TypeError, match="prune_components"):
        to_sql(rpf("y ~ x1", data, prune=False, **small), "t")
    with pytest.raises(ValueError, match="cannot be exported exactly"):
        to_sql(rpf("y ~ I(x1 %% 2.1)", data, **small), "t")
    monkeypatch.setattr(sql, "_MOST_VALUES", 100)
    with pytest.raises(ValueError, match=r"more than 100 values.*simplify"):
        to_sql(model, "t")
    monkeypatch.delitem(sys.modules, sql.__name__)
    monkeypatch.setitem(sys.modules, "sqlglot", None)
    with pytest.raises(ImportError, match="pip install sqlglot"):
        to_sql(model, "t")
