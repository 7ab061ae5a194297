"""Counts how often a plain call goes wrong on small simulated tables.

    python tests/study/small_tables.py final 500 --engines r auto fast

Started again, it goes on where it stopped. Errors are RMSE or log-loss on 10,000 new rows.
"""

import argparse
import json
import warnings
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from randplantfor import rpf
from small_cases import OUTCOMES, simulate


def losses(y, predicted):
    """Return squared errors, or the log-losses of a frame with a column for each class."""
    if y.dtype == float:
        return (y.to_numpy() - np.ravel(predicted)) ** 2
    columns = predicted.columns.get_indexer(".pred_" + y)
    return -np.log(predicted.to_numpy()[np.arange(len(y)), columns])


def constant(train, n_rows):
    if train.y.dtype == float:
        return np.full(n_rows, train.y.mean())
    shares = train.y.value_counts(normalize=True).add_prefix(".pred_")
    return pd.DataFrame(np.tile(shares, (n_rows, 1)), columns=shares.index)


def fold_standard_error(model):
    """Return the standard error in R's table of candidates, which rests on five folds."""
    if model.oob is None:
        return model.estimate.standard_error
    return model.oob[model.oob.one_se].filter(regex="^se_(mse|loss)$").iloc[0, 0]


def measure(cases, number, engine):
    about, train, test = simulate(cases, number)
    fit = partial(rpf, "y ~ .", train, engine=engine, seed=number, nthreads=1)
    with warnings.catch_warnings(action="ignore"):
        model = fit(keep_forest=True)
        # The fast engine keeps the forest that it has grown again on the chosen components.
        forest = model.fit if model.params.engine == "r" else fit(prune=False)
    # The same claim for a constant shows where the sample is simply tamer than its population.
    at_home = pd.Series(losses(train.y, constant(train, len(train))))
    return about | {
        "number": number,
        "engine": engine,
        "power": 0.5 if train.y.dtype == float else 1,
        "model": losses(test.y, model.predict(test)).mean(),
        "forest": losses(test.y, forest.predict(test)).mean(),
        "constant": losses(test.y, constant(train, len(test))).mean(),
        "model_claim": model.estimate.loss,
        "model_se": model.estimate.standard_error,
        "fold_se": fold_standard_error(model),
        "forest_claim": forest.estimate.loss,
        "forest_se": forest.estimate.standard_error,
        "constant_claim": at_home.mean(),
        "constant_se": at_home.sem(),
        "n_kept": len(model.beta),
        "departures": list(model.departures),
    }


def faults(fits):
    def ratio(one, other):
        return (fits[one] / fits[other]) ** fits.power

    def too_low(name, se=None):
        excess = (fits[name] - fits[f"{name}_claim"]) / fits[se or f"{name}_se"]
        return (ratio(f"{name}_claim", name) < 0.9) & (excess > 3)

    return pd.DataFrame(
        {
            "worse than a constant": ratio("model", "constant") > 1.05,
            "worse than its forest": ratio("model", "forest") > 1.1,
            "claim too low": too_low("model"),
            "claim too low, by the folds' se": too_low("model", "fold_se"),
            "forest worse than a constant": ratio("forest", "constant") > 1.05,
            "forest's claim too low": too_low("forest"),
            "a constant's claim too low": too_low("constant"),
            "departs": fits.departures.str.len() > 0,
            "fits": True,
        }
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", choices=OUTCOMES)
    parser.add_argument("count", type=int)
    parser.add_argument("--engines", nargs="+", default=["r", "auto", "fast"])
    parser.add_argument("--folder", type=Path, default=Path("build"))
    arguments = parser.parse_args()
    path = arguments.folder / f"small_tables_{arguments.cases}.jsonl"
    path.parent.mkdir(exist_ok=True)
    with path.open("a+", buffering=1) as results:
        results.seek(0)
        done = {(fit["number"], fit["engine"]): fit for fit in map(json.loads, results)}
        for key in product(range(arguments.count), sorted(arguments.engines)):
            if key not in done:
                number, engine = key
                default = done.get((number, "auto"))
                # Without a departure the default model is R's.
                is_known = engine == "r" and default is not None and not default["departures"]
                fit = default if is_known else measure(arguments.cases, number, engine)
                done[key] = fit | {"engine": engine}
                print(json.dumps(done[key]), file=results)
    fits = pd.read_json(path, lines=True)
    print(faults(fits).groupby(fits.engine).sum().T)
    errors = ((fits.model / fits.constant) ** fits.power).map(np.log)
    print("Error over a constant's, geometric mean:")
    print(np.exp(errors.groupby(fits.engine).mean()).round(4))


if __name__ == "__main__":
    main()
