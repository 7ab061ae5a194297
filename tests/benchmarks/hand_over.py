"""What `simplify` loses, and what the exports cost: python hand_over.py DATA_FOLDER [CACHE_FOLDER]

Models are those of ``engine="fast"`` on the first split. Times are CPU seconds on one thread.
"""

import io
import sys
import tempfile
import time
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

import suite
from randplantfor import load, rpf, to_excel, to_sql, to_tables

BANDS = {
    **dict.fromkeys(["german", "adult", "fremtpl2freq"], (20,)),
    **dict.fromkeys(["california", "diamonds"], (10, 20, 50, 100)),
}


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
    with tempfile.TemporaryDirectory() as temporary:
        main(sys.argv[1], [*sys.argv[2:], temporary][0])
