"""Measures the coverage of 90% bands, and prints it. Started again, it goes on where it stopped."""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd

import band_rivals
from band_cases import CASES, CONTRASTS, EFFECTS, GRID, PAIR, PAIR_GRID, simulate
from journal import complete, read_results
from randplantfor import rpf, uncertainty


def judged(case, found):
    """Return the share of each component's points that are covered, and the mean width."""
    truths = {name: CASES[case].truth(name) for name in found}
    return {
        name: [np.mean((lower <= truths[name]) & (truths[name] <= upper)), np.mean(upper - lower)]
        for name, (lower, upper) in found.items()
    }


def ours(case, seed, engine="fast"):
    (x, y, more), started = simulate(case, seed), time.process_time()
    model = rpf(x, y, loss=CASES[case].loss, engine=engine, seed=seed, nthreads=1, **more)
    fitted = time.process_time()
    bands = uncertainty(model, x, y, seed=seed, **more)
    seconds = {"fit": fitted - started, "bands": time.process_time() - fitted}
    tables = {name: bands.effect(name, grid=GRID) for name in EFFECTS}
    for name in CONTRASTS:
        table = bands.contrast(name, reference=0, grid=[1])
        tables[name] = np.log(table) if "ratio" in table else table
    if CASES[case].has_pair and PAIR in model.sets:
        tables[":".join(PAIR)] = bands.effect(PAIR, grid=dict.fromkeys(PAIR, PAIR_GRID))
    found = judged(
        case, {name: (t.lower.to_numpy(), t.upper.to_numpy()) for name, t in tables.items()}
    )
    # A true pair that the model has dropped counts as not covered anywhere.
    dropped = {":".join(PAIR): [0, 0]} if CASES[case].has_pair else {}
    return {"found": dropped | found} | seconds


def r_engine(case, seed):
    return ours(case, seed, "r")


def spline(case, seed):
    return {"found": judged(case, band_rivals.spline(CASES[case], *simulate(case, seed), seed))}


def ebm(case, seed):
    return {"found": judged(case, band_rivals.ebm(CASES[case], *simulate(case, seed), seed))}


def markdown(table):
    lines = [["Case", *table], ["---"] * (1 + table.shape[1]), *table.fillna("–").itertuples()]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def report(results):
    """Print each cell as the coverage in percent, with the mean width in brackets."""
    rows = pd.DataFrame(
        [(r["kind"], r["case"], name, *v) for r in results for name, v in r["found"].items()],
        columns=["kind", "case", "name", "covered", "width"],
    )
    parts = dict.fromkeys(EFFECTS, "main") | dict.fromkeys(CONTRASTS, "contrast")
    rows["part"] = rows["name"].map(parts).fillna("pair")

    def cells(some, by):
        means = some.groupby(["case", by], sort=False)[["covered", "width"]].mean()
        texts = means.apply(lambda m: f"{100 * m.covered:.0f} ({m.width:.2f})", axis=1)
        return markdown(texts.unstack(sort=False).reindex([c for c in CASES if c in texts]))

    for part, some in rows.groupby("part", sort=False):
        print(f"{part}\n\n{cells(some, 'kind')}")
    print(cells(rows[(rows.kind == "ours") & (rows.part == "main")], "name"))
    records = pd.DataFrame(results).groupby(["kind", "case"], sort=False)
    print("Data sets a case:", records.size().groupby("kind").min().to_dict())
    seconds = records[["fit", "bands"]].sum()
    ratios = (seconds.bands / seconds.fit).dropna().groupby("kind")
    print("The time of the bands over that of the fit:", ratios.agg(["min", "max"]), sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="?", type=Path, default=Path("build/bands.jsonl"))
    for task, count in ((ours, 100), (spline, 100), (r_engine, 25), (ebm, 4)):
        parser.add_argument(f"--{task.__name__}", type=int, default=count, help="data sets a case")
    given = parser.parse_args()
    plain = [
        name for name, case in CASES.items() if case.n == 500 and case.kind in ("normal", "classes")
    ]
    jobs = [
        (task, case, seed)
        for task, cases in ((ours, CASES), (spline, CASES), (r_engine, plain), (ebm, CASES))
        for seed in range(1, getattr(given, task.__name__) + 1)
        for case in cases
    ]
    complete(given.results, jobs)
    report(read_results(given.results))
