"""Compares 90% prediction intervals with conformalised quantiles from LightGBM."""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from randplantfor import rpf

sys.path.append(str(Path(__file__).parents[1] / "benchmarks"))
from suite import read

LEVEL = 0.9
REGRESSIONS = ("bikeshare", "california", "diamonds", "kc_house", "abalone")


def ours(train, test, seed):
    model = rpf(train.x, train.y, engine="fast", seed=seed, nthreads=1, **train.settings)
    offset = {} if test.offset is None else {"offset": test.offset}
    ends = model.predict(test.x, "pred_int", level=LEVEL, **offset).to_numpy()
    return *ends.T, model.predict(test.x, **offset).to_numpy()[:, 0]


def lightgbm(train, test, seed):
    """Fit two quantiles on 70% of the rows, stop them on 10%, and conformalise them on 20%."""
    import lightgbm as lgb

    places = np.arange(len(train.y))
    grown, stopping, held = map(
        train.take, np.split(places, [7 * len(places) // 10, 8 * len(places) // 10])
    )
    settings = {"n_estimators": 2000, "learning_rate": 0.05, "n_jobs": 1, "verbose": -1}
    low, high = (
        lgb.LGBMRegressor(objective="quantile", alpha=alpha, random_state=seed, **settings).fit(
            grown.x,
            grown.y,
            eval_X=stopping.x,
            eval_y=stopping.y,
            callbacks=[lgb.early_stopping(50, verbose=False)],
        )
        for alpha in ((1 - LEVEL) / 2, (1 + LEVEL) / 2)
    )
    misses = np.maximum(low.predict(held.x) - held.y, held.y - high.predict(held.x))
    margin = np.sort(misses)[int(np.ceil(LEVEL * (len(misses) + 1))) - 1]
    ends = np.array([low.predict(test.x) - margin, high.predict(test.x) + margin])
    return *ends.clip(train.y.min(), train.y.max()), ends.mean(axis=0)


def judged(method, rows, seeds):
    """Pool the test rows of several splits. Fifths are those of the method's own predictions."""
    parts = []
    for seed in seeds:
        train, test = rows.split(seed)
        lower, upper, centre = method(train, test, seed)
        covered = (lower <= test.y.to_numpy()) & (test.y.to_numpy() <= upper)
        fifth = 5 * centre.argsort().argsort() // len(centre)
        parts.append(pd.DataFrame({"covered": covered, "width": upper - lower, "fifth": fifth}))
    table = pd.concat(parts)
    worst = table.groupby("fifth").covered.mean().min()
    return f"{100 * table.covered.mean():.1f} | {100 * worst:.1f} | {table.width.mean():.5g}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="the data sets of the benchmarks")
    parser.add_argument("--sets", nargs="+", default=REGRESSIONS)
    parser.add_argument("--splits", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--methods", nargs="+", default=["ours", "lightgbm"])
    given = parser.parse_args()
    print("| Data |" + " Coverage | Worst fifth | Width |" * len(given.methods))
    for name in given.sets:
        rows = read(given.folder, name)
        cells = [judged(globals()[method], rows, given.splits) for method in given.methods]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
