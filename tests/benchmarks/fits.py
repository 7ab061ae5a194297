"""Measures one learner on one data set. Times are CPU seconds, unless they are called wall."""

import io
import time
from functools import partial

import numpy as np
import pandas as pd

import rivals
import suite
from randplantfor import load, rpf
from timing import peak_gb, seconds

#: The numbers of rows that are predicted at once.
BATCHES = (1, 1000, 100_000)

OURS = {
    "forest": {"engine": "fast", "prune": False},
    "small": {"engine": "fast"},
    "plain": {},
}

MONOTONE = {
    "adult": {"age": 1, "education_num": 1, "capital_gain": 1, "hours_per_week": 1},
    "fremtpl2freq": {"BonusMalus": 1, "Density": 1, "VehAge": -1},
}


def simulated(n_rows, n_predictors, seed):
    """Return uniform predictors, of which four matter, with interactions up to order 3."""
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(rng.uniform(-1, 1, (n_predictors, n_rows)).T, copy=False).add_prefix("x")
    y = np.sin(np.pi * x.x0) + x.x1 + 2 * x.x0 * x.x2 + 3 * x.x1 * x.x2 * x.x3
    return suite.Rows(x, y + 0.3 * rng.normal(size=n_rows))


def train_and_test(folder, name, split):
    """Return a split of a real data set, or simulated rows for a name such as "2000x1000"."""
    if not name[0].isdigit():
        return suite.read(folder, name).split(split)
    n_rows, n_predictors = map(int, name.split("x"))
    return simulated(n_rows, n_predictors, 2 * split), simulated(5000, n_predictors, 2 * split + 1)


def _ours(rows, nthreads=1, **settings):
    model = rpf(rows.x, rows.y, nthreads=nthreads, **rows.settings, **settings)

    def predict(new):
        return model.predict(new.x, offset=new.offset, unknown="average", nthreads=1)

    predict.model, predict.components = model, len(model.beta) if model.params.prune else None
    return predict


def _learn(learner, rows, split, settings):
    if learner in OURS:
        return _ours(rows, seed=split + 1, **OURS[learner], **settings)
    return getattr(rivals, learner)(rows, **settings)


def fit(folder, name, learner, split, settings):
    """Return the time, the test error, the size and the memory of a fit."""
    train, test = train_and_test(folder, name, split)
    if learner in ("forest", "small", "lightgbm"):
        # The first fit of a process pays for imports.
        _learn(learner, simulated(50, 4, 0), 0, {})
    wall, cpu = time.perf_counter(), time.process_time()
    predict = _learn(learner, train, split, settings)
    found = {"seconds": time.process_time() - cpu, "wall": time.perf_counter() - wall}
    found |= {"gb": peak_gb(), "error": test.error(predict(test))}
    if learner in OURS:
        record = predict.model.record
        found["claimed"] = record.estimate and float(record.objective.error(record.estimate.loss))
    if train.loss:
        exposures = [np.exp(0 * r.y if r.offset is None else r.offset) for r in (train, test)]
        total, exposure = (np.average(v, weights=train.weights) for v in (train.y, exposures[0]))
        found["constant"] = test.error(exposures[1] * total / exposure)
    return found | {"components": getattr(predict, "components", None)}


def prediction(folder, name):
    """Time the predictions of a small model that was loaded from its file, and XGBoost's."""
    train, _ = train_and_test(folder, name, 0)
    batches = _batches(train)
    _learn("small", train, 0, {}).model.save(file := io.BytesIO())
    loading, model = seconds(lambda: load(io.BytesIO(file.getvalue())))
    theirs = rivals.xgboost(train)
    return {
        "mb": len(file.getvalue()) / 1e6,
        "load": loading,
        "ours": [seconds(partial(model.predict, rows.x, nthreads=1))[0] for rows in batches],
        "xgboost": [seconds(partial(theirs, rows))[0] for rows in batches],
    }


def simplified(folder, name):
    """Return how many times as fast as EBM a simplified model predicts each batch."""
    train, _ = train_and_test(folder, name, 0)
    model, theirs = _learn("small", train, 0, {}).model.simplify(), rivals.ebm(train)
    return [
        seconds(partial(theirs, rows))[0] / seconds(partial(model.predict, rows.x, nthreads=1))[0]
        for rows in _batches(train)
    ]


def _batches(rows):
    rng = np.random.default_rng(0)
    return [rows.take(rng.integers(len(rows.y), size=size)) for size in BATCHES]
