"""Prints the tables of docs/performance.md. Every ratio is measured within this run."""

import argparse
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

import against_r
import default_fit
import others
import real_data
from randplantfor.options import STRUCTURES
from timing import in_new_process

PEERS = ("ebm", "lightgbm", "xgboost")

# Each measurement is made once, in a process of its own, whichever tables show it.
measured = cache(in_new_process)


def row(*cells):
    text = [figure(cell) if isinstance(cell, float | np.floating) else str(cell) for cell in cells]
    print("|", " | ".join(text), "|", flush=True)


def figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def header(*names):
    print()
    row(*names)
    print("|---" * len(names) + "|")


def label(name):
    return f"{int(name):,} simulated rows" if name.isdigit() else name


def fitted(options, name, split=0, nthreads=1):
    path = options.scratch / name if (split, nthreads) == (0, 1) else None
    return measured(default_fit.ours, options.folder, name, split, nthreads, path)


def peer(options, name, which, split=0):
    return measured(default_fit.peer, options.folder, name, split, which)


def growth(_):
    version = against_r.r_version() or "(not installed)"
    header("Structure", "Rows", "Families", "Splits", "Seconds", f"R {version}", "Times as fast")
    cases = [(1000, 200, 673, "leaf"), (10_000, 20, 1600, "leaf")]
    for *size, structure in cases + [(10_000, 10, 400, name) for name in STRUCTURES[1:]]:
        ours, theirs = against_r.growth(*size, structure)
        versus = ("", "") if theirs is None else (theirs, theirs / ours)
        row(f"`{structure}`", *(f"{count:,}" for count in size), ours, *versus)


def fits(options):
    names = "Splits", "Kept", "Seconds", "Over its growth", "Two threads, times as fast"
    header("Data", *names, "Peak GB, one and two threads")
    for name in options.data:
        one, two = fitted(options, name), fitted(options, name, nthreads=2)
        grown = measured(default_fit.growth_seconds, options.folder, name)
        time, memory = one["seconds"], f"{one['gb']:.2f}, {two['gb']:.2f}"
        size = f"{one['n_splits']:,}", f"{one['n_kept']:,}"
        row(label(name), *size, time, time / grown, time / two["seconds"], memory)


def ebm(options):
    header("Data", "Seconds", "EBM", "Times as fast")
    for name in (name for name in options.data if name not in options.without_ebm):
        ours, theirs = fitted(options, name)["seconds"], peer(options, name, "ebm")["seconds"]
        row(label(name), ours, theirs, theirs / ours)


def prediction(options):
    names = "`predict`, µs a row", "Times as fast as XGBoost", "`predict_components`, likewise"
    header("Data", *names, "One row, ms", "File, MB", "`load`, seconds")
    for name in options.data:
        fitted(options, name)
        ours = measured(default_fit.prediction, options.folder, name, options.scratch / name)
        theirs = peer(options, name, "xgboost")["predict"]
        ratios = theirs / ours["predict"], theirs / ours["components"]
        each = 1e6 * ours["predict"] / default_fit.N_PREDICTED
        row(label(name), each, *ratios, 1e3 * ours["one"], ours["mb"], ours["load"])


def accuracy(options):
    header("Data", "Splits of the data", "randplantfor", "EBM", "LightGBM", "XGBoost")
    for name in options.data:
        splits = range(1 if name in options.one_split else 3)
        errors = [np.mean([fitted(options, name, split)["error"] for split in splits])]
        for which in PEERS:
            skipped = which == "ebm" and name in options.without_ebm
            own = (
                [] if skipped else [peer(options, name, which, split)["error"] for split in splits]
            )
            errors.append(np.mean(own) if own else "")
        row(label(name), len(splits), *errors)


def scaling(_):
    header("Rows", "Seconds", "Peak GB")
    small, large = (measured(others.tall, n_rows) for n_rows in (100_000, 1_000_000))
    row("100,000", *small)
    row("1,000,000", *large)
    row("Ratio", *np.divide(large, small))


def interfaces(_):
    header("Interface", "Rows", "Fit, ms", "Predict all, ms", "Predict one, ms")
    for n_rows in (100, 50_000):
        for name, *times in others.interfaces(n_rows):
            row(name, f"{n_rows:,}", *np.multiply(times, 1e3))


def importing(_):
    header("`import randplantfor`, seconds", "`import pandas`", "Ratio")
    ours, theirs = map(others.import_seconds, ("randplantfor", "pandas"))
    row(ours, theirs, ours / theirs)


def dask(_):
    header("Call", "The same on a local Dask cluster")
    for name, same in others.same_on_dask().items():
        row(name, "yes" if same else "NO")


TABLES = {
    table.__name__: table
    for table in (growth, fits, prediction, scaling, interfaces, importing, dask, ebm, accuracy)
}

if __name__ == "__main__":
    everything = ["1000", "10000", *real_data.OUTCOMES]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="holds NAME.csv.gz for each real data set")
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES)
    parser.add_argument("--data", nargs="+", default=everything, help="names, or numbers of rows")
    parser.add_argument("--one-split", nargs="*", default=[], help="data to split once, not thrice")
    parser.add_argument("--without-ebm", nargs="*", default=[], help="data to spare EBM's time on")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        options.scratch = Path(scratch)
        for name in options.tables:
            TABLES[name](options)
