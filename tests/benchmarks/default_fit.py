"""Measures the default fit of one data set, and its predictions, beside the peers."""

from pathlib import Path

import peers
import real_data
from datasets import make_data
from randplantfor import RRandom, load, rpf
from timing import peak_gb, seconds

N_PREDICTED = 100_000


def train_and_test(folder, name, split=0):
    """Return a split of a real data set, or as many simulated rows as `name` says."""
    if not name.isdigit():
        return real_data.split(*real_data.read(folder, name), split)
    rng = RRandom(3 + split)
    return [
        (own.drop(columns="y"), own.y) for own in (make_data(rng, n) for n in (int(name), 2000))
    ]


def _rows_to_predict(x):
    return x.sample(N_PREDICTED, replace=True, random_state=0)


def ours(folder, name, split, nthreads, path=None):
    """Fit the default model, and save it if there is a `path`."""
    train, (x, y) = train_and_test(folder, name, split)
    time, model = seconds(lambda: rpf(*train, seed=1, nthreads=nthreads))
    found = {"seconds": time, "gb": peak_gb(), "n_splits": model.params.n_splits}
    if path is not None:
        model.save(path)
    error = peers.error(model.predict(x, unknown="average"), y)
    return found | {"n_kept": len(model.beta), "error": error}


def growth_seconds(folder, name):
    """Time the default call without its pruning."""
    train, _ = train_and_test(folder, name)
    return seconds(lambda: rpf(*train, seed=1, nthreads=1, prune=False))[0]


def peer(folder, name, split, which):
    """Fit a peer, and time its prediction of many rows."""
    train, (x, y) = train_and_test(folder, name, split)
    time, model = seconds(lambda: getattr(peers, which)(*train), budget=0)
    found = {"seconds": time, "error": peers.error(peers.predictions(model, x), y)}
    if which == "xgboost" and split == 0:
        rows = _rows_to_predict(train[0])
        found["predict"] = seconds(lambda: peers.predictions(model, rows))[0]
    return found


def prediction(folder, name, path):
    """Time a saved model: loading, and predicting many rows and single ones."""
    (x, _), _ = train_and_test(folder, name)
    loading, model = seconds(lambda: load(path))
    rows = _rows_to_predict(x)
    singles = [rows.iloc[[i]] for i in range(200)]
    # The components of all rows at once can be larger than the memory.
    size = max(1000, 10**8 // (len(model.beta) * max(1, model.objective.n_classes)))

    def components():
        for first in range(0, len(rows), size):
            model.predict_components(rows.iloc[first : first + size], nthreads=1)

    return {
        "mb": Path(path).stat().st_size / 1e6,
        "load": loading,
        "predict": seconds(lambda: model.predict(rows, nthreads=1))[0],
        "components": seconds(components)[0],
        "one": seconds(lambda: [model.predict(row) for row in singles])[0] / len(singles),
    }
