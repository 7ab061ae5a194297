"""Measures the exports. Times are CPU seconds on one thread.

    python hand_over.py                             # how their cost grows
    python hand_over.py DATA_FOLDER [CACHE_FOLDER]  # what they cost, and what `simplify` loses

The first compares simulated models at ten times the rows and ten times the components, so a ratio
of 10 is linear. The second takes the models of ``engine="fast"`` on the suite's first split.
"""

import io
import sys
import tempfile
import time
from math import comb
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

import suite
from randplantfor import load, prune_components, report, rpf, to_excel, to_sql, to_tables, write_rds
from scaling import PREDICTORS, ROWS, seconds, simulate

BANDS = {
    **dict.fromkeys(["german", "adult", "fremtpl2freq"], (20,)),
    **dict.fromkeys(["california", "diamonds"], (10, 20, 50, 100)),
}


EXPORTS = {
    "to_tables": lambda model, data: to_tables(model),
    "to_sql": lambda model, data: to_sql(model, "t"),
    "to_sql, sqlite": lambda model, data: to_sql(model, "t", "sqlite"),
    "to_excel": lambda model, data: to_excel(model, io.BytesIO()),
    "to_excel, 1 row in 20": lambda model, data: to_excel(model, io.BytesIO(), data[::20]),
    "write_rds": lambda model, data: write_rds(model, io.BytesIO()),
    "report": lambda model, data: report(model, io.BytesIO(), data, top=len(model.beta)),
}


def banded_model(n_rows, n_predictors):
    """Return a model of every main effect and pair in ten bands, and as many new rows."""
    splits = 8 * (n_predictors + comb(n_predictors, 2))
    settings = {"n_splits": splits, "n_families": 10, "max_interaction": 2, "nthreads": 1}
    training = simulate(n_rows, n_predictors, 0)
    forest = rpf("y ~ .", training, engine="fast", prune=False, seed=1, **settings)
    model = prune_components(forest, tau=0, rule="D", nthreads=1).simplify(10)
    return model, simulate(n_rows, n_predictors, 1)


def growth():
    """Print each export's time, and its ratios at ten times the rows and the components."""
    (few, many), (narrow, wide) = ROWS, PREDICTORS
    cases = [banded_model(few, narrow), banded_model(many, narrow), banded_model(few, wide)]
    for model, data in cases:
        n_values = sum(map(len, to_tables(model).values()))
        print(f"{len(data):,} rows, {len(model.beta)} components, {n_values:,} values")
    print(f"{'call':<24}{'ms':>8}{'rows':>8}{'components':>12}")
    for name, call in EXPORTS.items():
        # The first call imports the libraries.
        call(*cases[0])
        base, taller, wider = (seconds(call, *case) for case in cases)
        print(f"{name:<24}{1000 * base:8.1f}{taller / base:8.1f}{wider / base:12.1f}", flush=True)


def timed(call, *arguments, **options):
    start = time.process_time()
    return call(*arguments, **options), time.process_time() - start


def predicted(model, rows):
    return model.predict(rows.x, offset=rows.offset, unknown="average").to_numpy()


def losses(model, train, test, max_bands):
    """The rise of the test error and the change of the training total, in percent."""
    error, total = test.error(predicted(model, test)), predicted(model, train)[:, -1].sum()
    row = {}
    for name, given in {"alone": {}, "data": {"data": train.x, "offset": train.offset}}.items():
        simple, row[f"seconds, {name}"] = timed(model.simplify, max_bands, **given)
        row[f"error, {name}"] = 100 * (test.error(predicted(simple, test)) / error - 1)
        row[f"total, {name}"] = 100 * (predicted(simple, train)[:, -1].sum() / total - 1)
    return row


def costs(simple, train):
    """The seconds of each export, and of a million rows in `predict` and in DuckDB."""
    offset = None if train.offset is None else 0
    rows = train.x.iloc[np.random.default_rng(0).integers(len(train.x), size=1_000_000)]
    tables, row = to_tables(simple), {"to_tables": timed(to_tables, simple)[1]}
    query, row["to_sql"] = timed(to_sql, simple, "t", offset=offset)
    row["to_excel"] = timed(to_excel, simple, io.BytesIO())[1]
    expected, row["predict"] = timed(simple.predict, rows, offset=offset)
    with duckdb.connect(config={"threads": 1}) as database:
        database.register("given", rows)
        database.execute("CREATE TABLE t AS SELECT * FROM given")
        found, row["DuckDB"] = timed(lambda: database.execute(query).df())
    difference = np.abs(found.to_numpy() - expected.to_numpy()).max()
    return row | {"values": sum(map(len, tables.values())), "difference": f"{difference:.0e}"}


def main(folder, cache):
    lost, spent = {}, {}
    for name, counts in BANDS.items():
        (train, test), path = suite.read(folder, name).split(), Path(cache) / f"{name}.rpf"
        if not path.exists():
            rpf(train.x, train.y, engine="fast", seed=1, nthreads=1, **train.settings).save(path)
        model = load(path)
        lost |= {(name, count): losses(model, train, test, count) for count in counts}
        size = {"components": len(model.sets), "MB": path.stat().st_size / 1e6}
        spent[name] = size | costs(model.simplify(20), train)
    for table in (lost, spent):
        print(pd.DataFrame.from_dict(table, "index").round(3).to_string(), end="\n\n")


if __name__ == "__main__":
    if len(sys.argv) == 1:
        growth()
    else:
        with tempfile.TemporaryDirectory() as temporary:
            main(sys.argv[1], [*sys.argv[2:], temporary][0])
