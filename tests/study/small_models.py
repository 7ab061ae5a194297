"""Measures the small models of engine="fast": python tests/study/small_models.py PART [FOLDER].

`budgets` is the error by `max_components`, `seeds` the spread over seeds, and `simulated` the
components and claims on tables whose truth is known.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from randplantfor import rpf

sys.path.insert(0, str(Path(__file__).parents[1] / "benchmarks"))
import rivals
import suite


def fit(rows, seed=1, **settings):
    return rpf(rows.x, rows.y, engine="fast", seed=seed, nthreads=1, **rows.settings, **settings)


def predict(model, rows):
    kind = "prob" if rows.is_class else None
    return model.predict(rows.x, kind, offset=rows.offset, unknown="average").to_numpy()


def budgets(folder, splits, sizes):
    results = []
    for name in suite.SUITE:
        for split in splits:
            train, test = suite.read(folder, name).split(split)
            rival = test.error(rivals.lightgbm(train)(test))
            for size in sizes:
                model = fit(train, split + 1, max_components=size)
                error = test.error(predict(model, test)) / rival
                results.append((name, size, error, len(model.beta)))
    table = pd.DataFrame(results, columns=["data", "budget", "error", "components"])
    print(table.pivot_table(index="data", columns="budget", sort=False).round(3).to_string())
    print(table.groupby("budget").error.median().round(3).to_string())


def seeds(folder):
    for name in ("german", "adult", "nhanes"):
        train, test = suite.read(folder, name).split(0)
        models = [fit(train, seed) for seed in range(10)]
        predicted = np.array([predict(model, test)[:, 1] for model in models])
        noise = np.sqrt(predicted.var(axis=0, ddof=1).mean()) / predicted.std(axis=1).mean()
        tables = [model.components.query("order == 1").set_index("component") for model in models]
        shares = pd.DataFrame([table.model_share for table in tables]).fillna(0)
        coming_and_going = shares.loc[:, (shares == 0).any()].to_numpy().max(initial=0)
        print(f"{name}: {noise:.3f} of the spread. Main effects that some seed lacks have a share")
        print(f"  of at most {coming_and_going:.1%}.")


def _table(kind, n_rows, rng):
    """Return `n_rows` for training, followed by 4,000 for testing."""
    n, n_columns = n_rows + 4000, {"wide": 70, "many faint": 20}.get(kind, 10)
    x, groups = pd.DataFrame(rng.uniform(-1, 1, (n, n_columns))).add_prefix("x"), None
    y = rng.normal(size=n)
    if kind == "groups":
        groups = np.arange(n) // 8
        x.iloc[:, 1:4], y = x.to_numpy()[groups, 1:4], y[groups] + rng.normal(0, 0.5, n)
    if kind == "many faint":
        y += x @ np.linspace(0.5, 0, n_columns)
    elif kind != "noise":
        y += x.x0 + np.sin(3 * x.x1) + 1.5 * x.x0 * x.x2
    if kind == "wide":
        y += x.iloc[:, 3:25] @ np.linspace(0.6, 0, 22)
        for place, name in enumerate(x.columns[35:]):
            codes = rng.integers(2 + place % 12, size=n)
            x[name], effects = pd.Categorical(codes), rng.normal(0, 0.4 * (place < 20), 14)
            y += effects[codes] * (1 + x.x3 * (place % 5 == 0))
    return suite.Rows(x, pd.Series(y, name="y"), groups=groups)


def simulated():
    cases = [("noise", 400, 40), ("few", 80, 40), ("few", 1000, 20), ("many faint", 400, 20)]
    for kind, n_rows, repeats in [*cases, ("groups", 1200, 20), ("wide", 5000, 2)]:
        results = []
        for seed in range(repeats):
            rows = _table(kind, n_rows, np.random.default_rng(seed))
            train, test = map(rows.take, np.split(np.arange(len(rows.y)), [n_rows]))
            model, free = fit(train, seed), fit(train, seed, prune=False)
            errors = [test.error(predict(fitted, test)) for fitted in (model, free)]
            results.append(
                [len(model.beta), not len(model.beta), model.estimate.loss**0.5, *errors]
            )
        size, empty, claim, error, of_free = np.mean(results, axis=0)
        print(
            f"{kind}, {n_rows} rows: {size:.1f} components, none in {empty:.0%}. "
            f"RMSE {error:.3f}, claimed {claim:.3f}, of the free forest {of_free:.3f}."
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["budgets", "seeds", "simulated"])
    parser.add_argument("folder", nargs="?")
    parser.add_argument("--splits", type=int, nargs="+", default=[0])
    parser.add_argument("--sizes", type=int, nargs="+", default=[5, 10, 20, 40, 80])
    given = parser.parse_args()
    match given.part:
        case "budgets":
            budgets(given.folder, given.splits, given.sizes)
        case "seeds":
            seeds(given.folder)
        case "simulated":
            simulated()
