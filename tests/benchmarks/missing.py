"""Test RMSE against LightGBM with a fifth of two predictors missing.

Run as: python tests/benchmarks/missing.py DATA_FOLDER
"""

import sys
from pathlib import Path

import numpy as np

import rivals
import suite
from randplantfor import RRandom, rpf

sys.path.insert(0, str(Path(__file__).parents[1]))
from datasets import make_data


def with_missing(x, y, columns, by_outcome):
    """Blank a fifth of each column: evenly, or from none to 40% with the outcome's rank."""
    rng = np.random.default_rng(1)
    chance = 0.4 * y.rank(pct=True).to_numpy() if by_outcome else 0.2
    return x.assign(**{name: x[name].mask(rng.random(len(x)) < chance) for name in columns})


def compare(name, x, y, columns, **settings):
    for by_outcome in (False, True):
        train, test = suite.Rows(with_missing(x, y, columns, by_outcome), y).split()
        ours = test.error(rpf(train.x, train.y, seed=1, **settings).predict(test.x))
        theirs = test.error(rivals.lightgbm(train)(test))
        how = "by outcome" if by_outcome else "at random"
        print(f"| {name} | {how} | {ours:.5g} | {theirs:.5g} | {ours / theirs:.3f} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    california = suite.read(sys.argv[1], "california")
    complete = california.take(np.flatnonzero(california.x.notna().all(axis=1)))
    simulated = make_data(RRandom(1), 5000)
    print("| Data | Missing | randplantfor | LightGBM | Ratio |\n|---|---|---|---|---|")
    compare("make_data", simulated.drop(columns="y"), simulated.y, ["x1", "x2"])
    compare("california", complete.x, complete.y, ["median_income", "latitude"], n_families=50)
