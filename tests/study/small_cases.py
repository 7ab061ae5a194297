"""Seeded small tables, each a random mix of predictors, a signal and a kind of outcome.

The safeguards were designed on the set "design". The set "final" has other seeds and mostly other
ingredients, and is for counting.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

N_TEST = 10_000

# A set is counted once. After a change that its faults have prompted, it takes a new stream.
_STREAMS = {"design": 0, "final": 3}


def _shared(r, n, p, correlation):
    common = r.normal(size=(n, 1))
    return np.sqrt(correlation) * common + np.sqrt(1 - correlation) * r.normal(size=(n, p))


def _chain(r, n, p, correlation):
    lags = np.abs(np.subtract.outer(range(p), range(p)))
    return r.normal(size=(n, p)) @ np.linalg.cholesky(correlation**lags).T


def _mixed(r, n, p):
    draws = [r.normal(size=n), r.random(n) < 0.3, r.exponential(size=n), r.poisson(2, n)]
    return np.column_stack([r.permutation(draws[k % 4]) for k in range(p)])


PREDICTORS = {
    "design": {
        "uniform": lambda r, n, p: r.uniform(-1, 1, (n, p)),
        "binary": lambda r, n, p: r.random((n, p + 2)) < 0.5,
        "lognormal": lambda r, n, p: r.lognormal(0, 0.7, (n, p)),
        "correlated": lambda r, n, p: _shared(r, n, p, 0.7),
        "counts": lambda r, n, p: r.poisson(1, (n, p)),
    },
    "final": {
        "normal": lambda r, n, p: r.normal(size=(n, p)),
        "uneven flags": lambda r, n, p: r.random((n, p + 2)) < r.uniform(0.1, 0.5, p + 2),
        "related flags": lambda r, n, p: _shared(r, n, p + 2, 0.4) > 0,
        "ratings": lambda r, n, p: np.rint(_shared(r, n, p, 0.3)).clip(-2, 2),
        "chain": lambda r, n, p: _chain(r, n, p, 0.9),
        "gamma": lambda r, n, p: r.gamma(1.5, size=(n, p)),
        "student": lambda r, n, p: r.standard_t(5, (n, p)),
        "mixed": _mixed,
    },
}

# Of the first three predictors, standardised. The others are idle.
SIGNALS = {
    "design": {
        "none": lambda a, b, c: 0 * a,
        "one": lambda a, b, c: a,
        "smooth": lambda a, b, c: np.sin(2 * a) + 0.5 * b + 0.25 * c,
        "pair": lambda a, b, c: a + b * c,
        "triple": lambda a, b, c: np.tanh(a) * np.tanh(b) * np.tanh(c),
    },
    "final": {
        "none": lambda a, b, c: 0 * a,
        "fading": lambda a, b, c: a - 0.5 * b + 0.2 * c,
        "steps": lambda a, b, c: (a > 0.3) + 0.6 * (b > -0.3) * (c > 0),
        "bends": lambda a, b, c: np.abs(a - 0.3) + np.maximum(b, 0) + 0.3 * c,
        "largest": lambda a, b, c: np.maximum(a, np.maximum(b, c)),
        "exclusive": lambda a, b, c: ((a > 0) ^ (b > 0)) + 0.2 * c,
        "modulated": lambda a, b, c: np.tanh(a) * (1 + (b > 0) + np.cos(c)),
    },
}


def _classes(r, *log_odds):
    scores = np.column_stack([np.zeros_like(log_odds[0]), *log_odds])
    return np.array(list("abcd"))[(scores + r.gumbel(size=scores.shape)).argmax(axis=1)]


def _with_outlier(r, f):
    y = f + r.normal(size=len(f))
    y[0] += 25 * y.std()
    return y


def _bounded(f):
    return 2 * np.tanh(f / 3)


# The first row is always a training row, so an error put there is not among the test rows.
OUTCOMES = {
    "design": {
        "normal": lambda r, f: f + r.normal(size=len(f)),
        "t3": lambda r, f: f + r.standard_t(3, len(f)) / 1.7,
        "outlier": _with_outlier,
        "lognormal": lambda r, f: np.exp(_bounded(f) + 0.6 * r.normal(size=len(f))),
        "poisson": lambda r, f: r.poisson(0.3 * np.exp(_bounded(f))).astype(float),
        "two classes": lambda r, f: _classes(r, f),
        "rare class": lambda r, f: _classes(r, _bounded(f) - 3.3),
        "three classes": lambda r, f: _classes(r, f, -f),
    },
    "final": {
        "normal": lambda r, f: f + r.normal(size=len(f)),
        "uneven noise": lambda r, f: f + r.normal(size=len(f)) * np.exp(_bounded(f) / 3),
        "t4": lambda r, f: f + r.standard_t(4, len(f)) / 1.4,
        "contaminated": lambda r, f: f + r.normal(0, np.where(r.random(len(f)) < 0.05, 4, 0.7)),
        "slipped digit": lambda r, f: (5 + f + r.normal(size=len(f))) * np.r_[10, [1] * len(f[1:])],
        "gamma": lambda r, f: r.gamma(2, np.exp(_bounded(f))),
        "many zeros": lambda r, f: np.maximum(f + r.normal(size=len(f)) - 0.7, 0),
        "probit": lambda r, f: np.where(f + r.normal(size=len(f)) > 0.3, "b", "a"),
        "rare event": lambda r, f: _classes(r, 1.5 * _bounded(f) - 3.5),
        "rare third": lambda r, f: _classes(r, f, _bounded(-f) - 2.5),
    },
}


class Table(NamedTuple):
    about: dict
    train: pd.DataFrame
    test: pd.DataFrame


def _pick(r, choices):
    return list(choices.items())[r.integers(len(choices))]


def simulate(cases, number):
    """Return a table of 50 to 5,000 rows, and test rows. A class has at least three rows."""
    r = np.random.default_rng([_STREAMS[cases], number])
    n, p = round(50 * 100 ** r.random()), int(r.integers(3, 8))
    (x_name, draw), (f_name, signal), (y_name, outcome) = (
        _pick(r, choices[cases]) for choices in (PREDICTORS, SIGNALS, OUTCOMES)
    )
    strength, n_levels = 0.3 * 10 ** r.random(), r.choice([0, 0, 0, 0, 0, 0, 3, 5, 8, 25])
    level_effects = r.normal(0, r.choice([0, 0.5]), n_levels)
    while True:
        x = draw(r, n + N_TEST, p).astype(float)
        f = signal(*((x - x.mean(axis=0)) / x.std(axis=0)).T[:3])
        f = strength * (f - f.mean()) / (f.std() or 1)
        data = pd.DataFrame(x).rename(columns=lambda k: f"x{k + 1}")
        if n_levels:
            levels = r.integers(n_levels, size=len(f))
            data["g"], f = np.char.add("g", levels.astype(str)), f + level_effects[levels]
        data["y"] = outcome(r, f)
        train, test = data[:n], data[n:]
        counts = train.y.value_counts().reindex(data.y.unique(), fill_value=0)
        if data.y.dtype == float or counts.min() >= 3:
            break
    if n_levels:
        test = test[test.g.isin(train.g)]
    about = {"n": n, "x": x_name, "signal": f_name, "y": y_name, "levels": int(n_levels)}
    return Table(about | {"strength": round(strength, 2)}, train, test)
