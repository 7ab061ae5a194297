"""Times partial dependence and ICE against scikit-learn's brute force, on bikeshare.

    python tests/benchmarks/dependence.py DATA_FOLDER

Both sides use the same model, rows and grid, on one thread.
"""

import sys
import time
import timeit
from functools import partial

import numpy as np
import pandas as pd
from sklearn import inspection
from sklearn.base import BaseEstimator, RegressorMixin

import suite
from randplantfor import ice, partial_dependence, rpf

CASES = [
    (partial_dependence, ["temp"]),
    (partial_dependence, ["day"]),
    (partial_dependence, ["hr"]),
    (partial_dependence, ["workingday"]),
    (partial_dependence, ["hr", "workingday"]),
    (ice, ["temp"]),
    (ice, ["day"]),
    (ice, ["hr"]),
    (ice, ["workingday"]),
]


class Fitted(RegressorMixin, BaseEstimator):
    """A fitted model as an estimator."""

    def __init__(self, model):
        self.model = model

    def fit(self):
        self.is_fitted_ = True
        return self

    def predict(self, x):
        return self.model.predict(x)[".pred"].to_numpy()


def seconds(call):
    """Return the shortest processor time of three calls, and the result."""
    return min(timeit.repeat(call, timer=time.process_time, repeat=3, number=1)), call()


def compare(folder, n_families=20, n_splits=1500):
    """Return a row for each case: both times, their ratio and the largest difference."""
    rows = suite.read(folder, "bikeshare")
    x, y = rows.x, rows.y
    x = x.astype(dict.fromkeys(x.select_dtypes("integer"), float))
    model = rpf(x, y, n_families=n_families, n_splits=n_splits, seed=1, nthreads=1)
    estimator, records = Fitted(model).fit(), []
    for function, names in CASES:
        kind = "individual" if function is ice else "average"
        ours, result = seconds(partial(function, model, ":".join(names), x))
        brute_force = partial(
            inspection.partial_dependence,
            estimator,
            x,
            names,
            categorical_features=list(x.select_dtypes("category")),
            method="brute",
            kind=kind,
        )
        theirs, expected = seconds(brute_force)
        difference = np.abs(result["value"].to_numpy() - expected[kind].ravel()).max()
        records.append(
            (function.__name__, ":".join(names), ours, theirs, theirs / ours, difference)
        )
    columns = ["function", "predictors", "seconds", "scikit-learn", "ratio", "difference"]
    return pd.DataFrame(records, columns=columns)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print(compare(sys.argv[1]).to_string(index=False, float_format="{:.3g}".format))
