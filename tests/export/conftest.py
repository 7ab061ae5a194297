"""Small models with awkward data, and the programs that run what is exported.

PostgreSQL and LibreOffice are used only if `.ci/exports` names them.
"""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from datasets import mixed
from randplantfor import prune_components, rpf

QUOTED = 'it\'s "a" <b>\n=1;--'
LEVELS = ["=1+1", "a'b", "A'B\"", "x\\y\r\nz", "*", "01", "_x0041_", "é ", "ß"]


def awkward(n=300):
    d, rng = mixed(n, missing=True), np.random.default_rng(1)
    start = pd.Timestamp("2020-01-01")
    d = d.assign(
        day=(start + pd.to_timedelta(rng.integers(0, 900, n), "D")).where(rng.random(n) < 0.9),
        time=start.tz_localize("Europe/Berlin") + pd.to_timedelta(rng.integers(0, 1e9, n), "ms"),
        wait=pd.to_timedelta(rng.integers(0, 1e5, n), "s"),
        maybe=pd.array(d.flag, "boolean").take(
            np.where(rng.random(n) < 0.8, d.index, -1), allow_fill=True
        ),
        code=pd.Categorical(rng.choice([10, 2, -3], n)),
        exposure=rng.uniform(0.1, 2, n),
        **{QUOTED: rng.choice(LEVELS, n)},
    )
    times = d[["day", "time", "wait"]].rank(pct=True).fillna(2).sum(axis=1)
    more = d[QUOTED].map(LEVELS.index) / 3 + (d.code == 2) + d.maybe.isna() + d.x2.isna()
    d["y"] += times + more
    return d.assign(
        count=rng.poisson(d.exposure * np.exp(d.y / 3)),
        two=np.where(d.y > d.y.median(), "<yes>", "n'o"),
        three=pd.qcut(d.y, 3, labels=["=low", 'mi"d', "high"]),
    )


ALL = f"x1 + x2 + tied + flag + group + day + time + wait + maybe + code + `{QUOTED}`"
TERMS = (
    "log(tied) + I(x1^2) + sqrt(abs(x2)) + round(x1, 1) + I(tied %% 2) + factor(tied %/% 2) + "
    "pmin(x1, x2, 0.5) + I(x2 > 0 | flag) + I(!(x2 < 0.3) & x1 >= -0.5) + scale(x1) + "
    "I(1 / tied) + log1p(exposure) + log2(exposure) + log10(exposure) + exp(sin(x1) - cos(x2)) + "
    "I(day / 7) + I(exposure^1.5 - -2) + factor(flag)"
)
CALLS = {
    "regression": (f"y ~ {ALL}", {}),
    "exact_cuts": (f"y ~ {ALL}", {"engine": "r"}),
    "terms": (f"y ~ {TERMS}", {"engine": "r", "max_interaction": 1, "n_splits": 80}),
    "three_way": ("y ~ x1 + flag + group + tied", {"max_interaction": 3}),
    "two_classes": (f"two ~ {ALL}", {}),
    "three_classes": ("three ~ x1 + x2 + group + day", {}),
    "indicators": ("three ~ x1 + x2 + group", {"loss": "L2"}),
    "two_indicators": ("two ~ x1 + x2 + group", {"loss": "L1"}),
    "poisson": (f"count ~ {ALL} + offset(log(exposure))", {"loss": "poisson"}),
    "constant": ("y ~ x1", {"min_leaf_rows": 1000}),
}


@pytest.fixture(scope="session")
def data():
    return awkward()


@pytest.fixture(scope="session")
def fitted(data):
    """Look up a model that keeps every component. Its cuts are values of the rows."""

    @cache
    def look_up(kind):
        name = kind.removeprefix("simple_")
        if name != kind:
            return look_up(name).simplify(5)
        formula, settings = CALLS[name]
        small = {"n_families": 4, "n_splits": 25, "max_interaction": 2, "seed": 1, "nthreads": 1}
        forest = rpf(formula, data, prune=False, **small | settings)
        return prune_components(forest, rule="D", tau=0)

    return look_up


@pytest.fixture(params=[*CALLS, "simple_regression", "simple_three_way", "simple_poisson"])
def model(request, fitted):
    return fitted(request.param)
