"""Measures importing, the interfaces and a Dask cluster."""

import subprocess
import sys

import joblib
import numpy as np

from datasets import make_data
from randplantfor import RRandom, confirm_interactions, prune_components, rpf, stability
from timing import seconds


def import_seconds(package):
    """Return the shortest time that a new interpreter takes to import a package."""
    code = f"import time; t = time.process_time(); import {package}; print(time.process_time() - t)"
    return min(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(5))


def interfaces(n_rows):
    """Yield each interface with its seconds to fit, to predict all rows and to predict one."""
    from randplantfor.sklearn import RandomPlantedForestRegressor

    data = make_data(RRandom(1), n_rows)
    x, y = data.drop(columns="y"), data.y
    estimator = RandomPlantedForestRegressor(random_state=1, n_jobs=1)
    settings = {"engine": "fast", "seed": 1, "nthreads": 1}
    for name, fit, rows in [
        ("formula", lambda: rpf("y ~ .", data, **settings), data),
        ("`x, y`, a frame", lambda: rpf(x, y, **settings), x),
        ("`x, y`, an array", lambda: rpf(np.asarray(x), np.asarray(y), **settings), np.asarray(x)),
        ("scikit-learn", lambda: estimator.fit(x, y), x),
    ]:
        time, model = seconds(fit)
        yield (
            name,
            time,
            _seconds_to_predict(model, rows, 1),
            _seconds_to_predict(model, rows[:1], 200),
        )


def _seconds_to_predict(model, rows, repeats):
    return seconds(lambda: [model.predict(rows) for _ in range(repeats)])[0] / repeats


def same_on_dask():
    """Return, for each call with independent fits, whether a local cluster changes no bit."""
    from distributed import Client

    data, settings = make_data(RRandom(1), 400), {"n_families": 20, "seed": 1}
    model = rpf("y ~ .", data, keep_forest=True, **settings)
    calls = {
        "tune": lambda: rpf("y ~ .", data, tune="quick", **settings).predict(data),
        "cross-validation": lambda: prune_components(model, select_by="cv", seed=1).cv,
        "stability": lambda: stability(model, data, n_refits=4, seed=1).components,
        "confirm_interactions": lambda: confirm_interactions("y ~ .", data, seed=1),
    }
    plain = {name: call() for name, call in calls.items()}
    cluster = Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, joblib.parallel_config("dask"):
        return {name: call().equals(plain[name]) for name, call in calls.items()}
