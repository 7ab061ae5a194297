"""Prints the tables of docs/performance.md. Started again, it goes on where it stopped."""

import argparse
import json
import sys
from itertools import product
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

import against_r
import fits
import others
from suite import SUITE
from timing import at_once, in_new_process

SPLITS = range(3)


class Results:
    """Measures each thing once, and keeps the figures in a file."""

    def __init__(self, folder, path):
        self.folder, self._path = folder, Path(path)
        self._known = json.loads(self._path.read_text()) if self._path.exists() else {}

    def of(self, key, measure, *arguments):
        if key not in self._known:
            self._known[key] = measure(*arguments)
            self._path.write_text(json.dumps(self._known, indent=1))
        return self._known[key]

    def fit(self, learner, name, split=0, alone=False, **settings):
        """A fit that runs `alone` has a process, and so a peak of memory, of its own."""
        key = "/".join([learner, name, str(split), *(f"{k}={v}" for k, v in settings.items())])
        call = fits.fit, self.folder, name, learner, split, settings
        return self.of(key, *[in_new_process] * alone, *call)

    def prediction(self, name):
        return self.of(f"prediction/{name}", fits.prediction, self.folder, name)

    def mean(self, learner, name, splits=SPLITS, **settings):
        """Return the mean error over LightGBM's, the mean seconds and the median components."""
        found = [self.fit(learner, name, split, **settings) for split in splits]
        ratios = [f["error"] / self.fit("lightgbm", name, s)["error"] for s, f in enumerate(found)]
        sizes = [one.get("components") or 0 for one in found]
        return geometric(ratios), np.mean([one["seconds"] for one in found]), np.median(sizes)


def geometric(ratios):
    return np.exp(np.log(ratios).mean())


def row(*cells):
    text = [figure(cell) if isinstance(cell, float | np.floating) else str(cell) for cell in cells]
    print("|", " | ".join(text), "|", flush=True)


def figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def header(*names):
    print()
    row(*names)
    print("|---" * len(names) + "|")


def cell(ratio, seconds, components):
    size = f", {components:.0f}" if components else ""
    return f"{ratio:.3f}, {seconds:.{2 if seconds < 1 else 1}f} s{size}"


def suite(results):
    header("Data", "LightGBM", "Small model", "Forest", "CatBoost")
    table = []
    for name in SUITE:
        table.append([results.mean(k, name) for k in ("lightgbm", "small", "forest", "catboost")])
        row(name, f"{table[-1][0][1]:.2f} s", *(cell(*found) for found in table[-1][1:]))
    columns = [(geometric(e), s.sum(), np.median(c)) for e, s, c in np.transpose(table, (1, 2, 0))]
    row("All", f"{columns[0][1]:.1f} s", *(cell(*found) for found in columns[1:]))


def readable(results):
    learners = ("small", "plain", "ebm", "tboost")
    header("Data", "Small model", "Plain call", "EBM", "t-boost")
    for name in SUITE:
        has_ended = {k: results.fit(k, name, alone=k != "small") for k in learners}
        cells = (
            cell(*results.mean(k, name, [0])) if has_ended[k] else "over 10 minutes"
            for k in learners
        )
        row(name, *cells)


def harder(results):
    header("Data", "LightGBM's error", "Small model", "Forest", "Peak GB: small model, forest")
    names = "flights fremtpl2freq bemtpl97 bemtpl97_severity bemtpl97_premium satellite letter"
    for name in [*names.split(), "2000x1000"]:
        theirs, *ours = (results.fit(k, name, alone=True) for k in ("lightgbm", "small", "forest"))
        constant = f" (constant {theirs['constant']:.4g})" if "constant" in theirs else ""
        row(
            name,
            f"{theirs['error']:.4g}{constant}, {theirs['seconds']:.1f} s",
            *(cell(*results.mean(k, name, [0])) for k in ("small", "forest")),
            ", ".join(f"{found['gb']:.2f}" for found in ours),
        )


def monotone(results):
    header("Data", "LightGBM's error", "Small model", "Forest")
    for name, signs in fits.MONOTONE.items():
        theirs, *ours = (
            results.fit(k, name, monotone=signs) for k in ("lightgbm", "small", "forest")
        )
        cells = [cell(f["error"] / theirs["error"], f["seconds"], f["components"]) for f in ours]
        row(name, f"{theirs['error']:.4g}, {theirs['seconds']:.1f} s", *cells)


def groups(results):
    header("Model", "Claimed deviance", "On new persons", "Splits of the data")
    for learner in ("small", "forest"):
        found = [results.fit(learner, "rwm5yr", split) for split in range(20)]
        row(
            learner, *(np.mean([one[k] for one in found]) for k in ("claimed", "error")), len(found)
        )


def rows(results):
    header("Rows", "Small model, seconds", "Peak GB", "Forest, seconds", "Peak GB")
    for n_rows in (100_000, 1_000_000, 10_000_000):
        settings = {"alone": True, "n_splits": 400, "n_families": 6}
        found = [results.fit(k, f"{n_rows}x10", **settings) for k in ("small", "forest")]
        row(f"{n_rows:,}", *(one[k] for one in found for k in ("seconds", "gb")))
    usual = results.fit("small", "10000000x10", alone=True)
    row("10,000,000, with the defaults", usual["seconds"], usual["gb"], "", "")


def threads(results):
    header("Data", "Small model", "Forest", "Two separate small models")
    for name in ("bikeshare", "california", "diamonds", "letter", "flights", "fremtpl2freq"):
        walls = results.of(f"threads/{name}", _walls, results.folder, name)
        gains = (walls[f"{k}/1"] / walls[f"{k}/2"] for k in ("small", "forest"))
        row(name, *(f"{gain:.2f}" for gain in (*gains, 2 * walls["small/1"] / walls["both"])))


def _walls(folder, name):
    """Return the shortest of three wall times on one and two threads, and of two fits at once."""
    walls = {}
    for _ in range(3):
        for learner, n in product(("small", "forest"), (1, 2)):
            found = in_new_process(fits.fit, folder, name, learner, 0, {"nthreads": n})
            walls.setdefault(f"{learner}/{n}", []).append(found["wall"])
        both = at_once(2, fits.fit, folder, name, "small", 0, {})
        walls.setdefault("both", []).append(np.mean([found["wall"] for found in both]))
    return {key: min(times) for key, times in walls.items()}


def prediction(results):
    names = "µs a row", *(f"Times as fast: {size:,}" for size in fits.BATCHES), "One row, ms"
    header("Data", *names, "File, MB", "`load`, ms")
    for name in SUITE:
        found = results.prediction(name)
        gains = [f"{gain:.0f}" for gain in np.divide(found["xgboost"], found["ours"])]
        speed = 1e6 * found["ours"][-1] / fits.BATCHES[-1], *gains, 1e3 * found["ours"][0]
        row(name, *speed, found["mb"], 1e3 * found["load"])


def simplified(results):
    header("Data", *(f"Times as fast as EBM: {size:,}" for size in fits.BATCHES))
    for name in ("abalone", "dative", "german"):
        row(name, *results.of(f"simplified/{name}", fits.simplified, results.folder, name))


def growth(results):
    version = against_r.r_version() or "(not installed)"
    header("Rows", "Families", "Splits", "Seconds", f"R {version}", "Times as fast")
    for size in (1000, 200, 673), (10_000, 20, 1600):
        ours, theirs = results.of(f"growth/{size[0]}", against_r.growth, *size)
        versus = ("", "") if theirs is None else (theirs, theirs / ours)
        row(*(f"{count:,}" for count in size), ours, *versus)


def interfaces(_):
    header("Interface", "Rows", "Fit, ms", "Predict all, ms", "Predict one, ms")
    for n_rows in (100, 50_000):
        for name, *times in others.interfaces(n_rows):
            row(name, f"{n_rows:,}", *np.multiply(times, 1e3))


def importing(_):
    header("`import randplantfor`, seconds", "`import pandas`")
    row(*map(others.import_seconds, ("randplantfor", "pandas")))


def dask(_):
    header("Call", "The same on a local Dask cluster")
    for name, same in others.same_on_dask().items():
        row(name, "yes" if same else "NO")


_FITTING = suite, readable, harder, monotone, groups, rows, threads, growth
_USING = prediction, simplified, interfaces, importing, dask
TABLES = {table.__name__: table for table in (*_FITTING, *_USING)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="holds NAME.csv.gz for each real data set")
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES)
    parser.add_argument("--results", default="benchmarks.json", help="keeps what was measured")
    options = parser.parse_args()
    kept = Results(options.folder, options.results)
    for table in options.tables:
        TABLES[table](kept)
