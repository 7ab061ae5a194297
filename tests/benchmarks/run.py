"""Prints the tables of docs/performance.md. Every ratio is measured within this run."""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

import against_r
import default_fit
import others
import real_data
from figures import Figures, label
from randplantfor.records.recipe import STRUCTURES
from targets import targets as all_targets

PEERS = ("ebm", "lightgbm", "xgboost")


def row(*cells):
    text = [figure(cell) if isinstance(cell, float | np.floating) else str(cell) for cell in cells]
    print("|", " | ".join(text), "|", flush=True)


def figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def header(*names):
    print()
    row(*names)
    print("|---" * len(names) + "|")


def targets(options, figures):
    header("What", "Target", "Measured", "Missed on")
    for target in all_targets(figures, options.data, options.without_ebm):
        values = sorted(target.found.values())
        span = " to ".join(dict.fromkeys(map(figure, values[:1] + values[-1:])))
        misses = ", ".join(case or "this" for case in target.misses())
        row(target.what, f"{target.relation} {target.bound}", span or "not run", misses)


def growth(_, figures):
    version = against_r.r_version() or "(not installed)"
    header("Structure", "Rows", "Families", "Splits", "Seconds", f"R {version}", "Times as fast")
    cases = [(1000, 200, 673, "leaf"), (10_000, 20, 1600, "leaf")]
    for *size, structure in cases + [(10_000, 10, 400, name) for name in STRUCTURES[1:]]:
        ours, theirs = figures.growth(*size, structure)
        versus = ("", "") if theirs is None else (theirs, theirs / ours)
        row(f"`{structure}`", *(f"{count:,}" for count in size), ours, *versus)


def fits(options, figures):
    names = "Splits", "Kept", "Seconds", "Over its growth", "Two threads, times as fast"
    header("Data", *names, "Peak GB, one and two threads")
    for name in options.data:
        one, two = figures.fit(name), figures.fit(name, nthreads=2)
        size = f"{one['n_splits']:,}", f"{one['n_kept']:,}"
        ratios = figures.over_growth(name), figures.on_two_threads(name)
        row(label(name), *size, one["seconds"], *ratios, f"{one['gb']:.2f}, {two['gb']:.2f}")


def ebm(options, figures):
    header("Data", "Seconds", "EBM", "Times as fast")
    for name in (name for name in options.data if name not in options.without_ebm):
        ours, theirs = figures.fit(name), figures.peer(name, "ebm")
        row(label(name), ours["seconds"], theirs["seconds"], figures.against_ebm(name))


def prediction(options, figures):
    names = "`predict`, µs a row", "Times as fast as XGBoost", "`predict_components`, likewise"
    header("Data", *names, "One row, ms", "File, MB", "`load`, seconds")
    for name in options.data:
        ours = figures.prediction(name)
        ratios = [figures.against_xgboost(name, call) for call in ("predict", "components")]
        each = 1e6 * ours["predict"] / default_fit.N_PREDICTED
        row(label(name), each, *ratios, 1e3 * ours["one"], ours["mb"], ours["load"])


def accuracy(options, figures):
    header("Data", "Splits of the data", "randplantfor", "EBM", "LightGBM", "XGBoost")
    for name in options.data:
        splits = range(1 if name in options.one_split else 3)
        errors = [np.mean([figures.fit(name, split)["error"] for split in splits])]
        for which in PEERS:
            if which == "ebm" and name in options.without_ebm:
                errors.append("not run")
            else:
                errors.append(np.mean([figures.peer(name, which, s)["error"] for s in splits]))
        row(label(name), len(splits), *errors)


def scaling(_, figures):
    header("Rows", "Seconds", "Peak GB")
    small, large = figures.tall()
    row("100,000", *small)
    row("1,000,000", *large)
    row("Ratio", *np.divide(large, small))


def interfaces(*_):
    header("Interface", "Rows", "Fit, ms", "Predict all, ms", "Predict one, ms")
    for n_rows in (100, 50_000):
        for name, *times in others.interfaces(n_rows):
            row(name, f"{n_rows:,}", *np.multiply(times, 1e3))


def importing(_, figures):
    header("`import randplantfor`, seconds", "`import pandas`", "Ratio")
    ours, theirs = figures.importing()
    row(ours, theirs, ours / theirs)


def dask(*_):
    header("Call", "The same on a local Dask cluster")
    for name, same in others.same_on_dask().items():
        row(name, "yes" if same else "NO")


ALL = targets, growth, fits, ebm, prediction, scaling, interfaces, importing, dask, accuracy
TABLES = {table.__name__: table for table in ALL}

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
        figures = Figures(options.folder, Path(scratch))
        for name in options.tables:
            TABLES[name](options, figures)
