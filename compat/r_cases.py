"""The grid of data sets, formulas and settings that is fitted in both languages."""

import json
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import datasets
from randplantfor import RRandom
from randplantfor.compat import fit_here

RECORDED = Path(__file__).with_name("recorded")
#: The largest absolute difference from R that passes.
TOLERANCE = 1e-10

#: The data sets of R's package `datasets` that no Python package has, and their sources.
R_DATASETS = {
    "airquality": "New York State Department of Conservation and National Weather Service (1973); "
    "Chambers, Cleveland, Kleiner and Tukey (1983), Graphical Methods for Data Analysis",
    "ToothGrowth": "Bliss (1952), The Statistics of Bioassay",
    "warpbreaks": "Tippett (1950), Technological Applications of Statistics",
    "trees": "Meyer (1953), Forest Mensuration; Ryan, Joiner and Ryan (1976), The Minitab Student "
    "Handbook",
    "CO2": "Potvin, Lechowicz and Tardif (1990), Ecology 71",
}


def recorded_dataset(name):
    columns = json.loads((RECORDED / "datasets.json").read_text())["datasets"][name]["columns"]
    return pd.DataFrame(
        {
            label: pd.Categorical.from_codes(np.array(column["values"]) - 1, column["levels"])
            if "levels" in column
            else np.array(column["values"], float)
            for label, column in columns.items()
        }
    )


def _discrete(n_values):
    rng = RRandom(n_values)
    d = np.floor(datasets.uniform_frame(rng, 120, 4, 0, n_values))
    return d.assign(y=(d.x1 * d.x2 + d.x3) / n_values + rng.runif(120))


def _continuous(n):
    rng = RRandom(n)
    d = datasets.uniform_frame(rng, n, 3)
    return d.assign(y=d.x1 + 2 * d.x2 * d.x3 + rng.runif(n))


def _awkward():
    """Names with a space, tied and unused levels, times, a constant and infinite values."""
    rng, n = RRandom(4), 80
    steps = pd.Series(rng.sample(5000, n))
    text = rng.sample(["b", "A", "a", "x10", "x2"], n, replace=True)
    return pd.DataFrame(
        {
            "text": text,
            "my var": rng.runif(n),
            "size": pd.Categorical(rng.sample(["S", "M"], n, replace=True), ["XL", "S", "M"]),
            "day": pd.to_datetime(steps, unit="D"),
            "time": pd.to_datetime(rng.sample(10**6, n), unit="s", utc=True),
            "wait": pd.to_timedelta(rng.sample(900, n), unit="s"),
            "constant": 1.0,
            "low": np.where(rng.runif(n) < 0.2, -np.inf, rng.runif(n)),
            "y": steps // 1000 + rng.runif(n),
            "tied": np.where(text == "b", 0.5, 1.5),
        }
    )


_DATA = {
    "mixed": lambda: datasets.mixed().astype({"flag": float}),
    "boolean": datasets.mixed,
    "example": lambda: datasets.make_data(RRandom(1), 200),
    "awkward": _awkward,
    "binary": lambda: _discrete(2),
    "ten values": lambda: _discrete(10),
    **{f"{n} rows": lambda n=n: _continuous(n) for n in (17, 65, 257)},
    "mtcars": datasets.mtcars,
    "iris": datasets.iris,
    "penguins": lambda: datasets.penguins().dropna(),
    **{name: lambda name=name: recorded_dataset(name).dropna() for name in R_DATASETS},
}


@cache
def frames(name):
    """Return training rows, and these followed by new ones, some beyond the training range."""
    data, rng = _DATA[name]().reset_index(drop=True), RRandom(99)
    new = {}
    for label, column in data.items():
        drawn = column.iloc[rng.sample(len(data), 30, replace=True) - 1].reset_index(drop=True)
        new[label] = drawn * rng.runif(30, 0.5, 1.5) if column.dtype.kind in "fi" else drawn
    return data, pd.concat([data, pd.DataFrame(new)], ignore_index=True)


@dataclass(frozen=True)
class Case:
    data: str
    formula: str
    seed: int
    settings: dict = field(default_factory=dict)

    def __str__(self):
        changed = (f"{k}={v}" for k, v in self.settings.items() if _FOREST.get(k, ()) != v)
        return " | ".join([self.data, self.formula, f"seed={self.seed}", *changed])

    def fit_here(self, package):
        data, new_data = frames(self.data)
        settings = self.settings | {"nthreads": 1}
        return fit_here(package, self.formula, data, self.seed, new_data, settings)


_FOREST = {"n_families": 3, "n_splits": 30, "exact_draw": True, "prune": False}

_FORMULAS = [
    ("mixed", "y ~ ."),
    ("mixed", "y ~ group + x2 + x1"),
    ("mixed", "y ~ I(x1 * x2) + abs(x1) + pmax(x1, x2) + round(x2, 1) + I(tied %% 2)"),
    ("example", "y ~ ."),
    ("example", "y ~ . - x5"),
    ("awkward", "y ~ text + `my var` + size + constant + low"),
    ("awkward", "y ~ day + time + wait"),
    ("awkward", "tied ~ text + `my var`"),
    ("mtcars", "mpg ~ cyl + disp + hp + wt + am + gear"),
    ("mtcars", "mpg ~ . - drat - qsec - vs - carb"),
    ("mtcars", "log(mpg) ~ log(wt) + I(hp^2) + scale(disp) + cyl"),
    ("mtcars", "I(mpg + 0.1) ~ np.sqrt(hp) + I(wt ** 3) + wt + wt"),
    ("iris", "Sepal.Length ~ ."),
    ("iris", "sqrt(Petal.Width) ~ Species + log10(Sepal.Length) + Sepal.Width"),
    ("penguins", "bill_length_mm ~ species + sex + body_mass_g + island + year"),
    ("airquality", "Ozone ~ ."),
    ("airquality", "log1p(Ozone) ~ . - Day"),
    ("ToothGrowth", "len ~ supp + dose"),
    ("warpbreaks", "breaks ~ ."),
    ("trees", "Volume ~ I(Girth^2 * Height) + Height"),
    ("CO2", "uptake ~ Plant + Type + Treatment + log2(conc)"),
]
_ON_EVERY_FORMULA = [
    {},
    {"max_interaction": 1, "n_try_split_points": 10, "share_candidates": 0.4},
    {"max_interaction": 2, "n_splits": 80, "delete_leaves": False},
    {"deterministic": True, "n_families": 1},
]
_ON_THREE_FORMULAS = [
    {"max_interaction": 0},
    {"n_splits": 1},
    {"n_splits": 300, "max_interaction": 2},
    {"n_families": 20, "max_interaction": 2},
    {"n_try_split_points": 1, "share_candidates": 0.00625},
    {"n_try_split_points": 40, "share_candidates": 1},
    {"max_candidates": 2, "share_candidates": 1},
    {"split_decay_rate": 0},
    {"split_decay_rate": 400, "share_candidates": 1},
    {"deterministic": True, "n_families": 1, "max_candidates": 5, "delete_leaves": False},
]
_THREE = [("mixed", "y ~ ."), ("iris", "Sepal.Length ~ ."), ("airquality", "Ozone ~ .")]

# Where version 0.3.0.9000 tries the same thresholds as today's other structures.
_FIXED = {"deterministic": True, "n_families": 1}
_ALL_DRAWN = {"share_candidates": 1, "max_candidates": 1000}
_OTHER_STRUCTURES = [
    *((f"{n} rows", "leaf_binned", more) for n in (17, 65, 257) for more in ({}, _FIXED)),
    ("binary", "tree_then_leaf", _FIXED),
    ("binary", "tree_then_all_leaves", _ALL_DRAWN),
    ("binary", "tree_then_all_leaves", _FIXED),
    ("ten values", "tree_then_all_leaves", _FIXED),
]


def _numbered(calls):
    """Give each call its own seed, every other one negative."""
    return [
        Case(data, formula, (-1) ** i * i, given) for i, (data, formula, given) in enumerate(calls)
    ]


#: What every version from 0.3.0.9000 on must reproduce.
EXACT = _numbered(
    [(*fit, _FOREST | more) for fit in _FORMULAS for more in _ON_EVERY_FORMULA]
    + [(*fit, _FOREST | more) for fit in _THREE for more in _ON_THREE_FORMULAS]
    + [
        (data, "y ~ .", _FOREST | needed | {"split_structure": structure} | more)
        for data, structure, needed in _OTHER_STRUCTURES
        for more in ({}, {"max_interaction": 2, "delete_leaves": False})
    ]
    # Enough families that the last bit of an outcome breaks a tie somewhere.
    + [
        ("mtcars", f"{outcome} ~ wt + hp + disp", _FOREST | {"n_families": 40, "n_splits": 60})
        for outcome in ("log10(mpg)", "log1p(mpg)", "exp(drat)")
    ]
)

_CLASSIFIERS = [("iris", "Species ~ ."), ("penguins", "sex ~ ."), ("CO2", "Type ~ conc + uptake")]
_NEWER_SETTINGS = [
    {"prune": False},
    {"min_leaf_rows": 5},
    {"interaction_constraints": [["x1", "x2"], ["x2", "flag", "group"]]},
    {"keep_level_order": True},
    {"max_panels": np.inf},
    {"adaptive_tolerance": 0},
    {"tune": "quick"},
    {"split_structure": "leaf_binned"},
    {"split_structure": "tree_then_leaf"},
    {"split_structure": "tree_then_all_leaves"},
    {"split_structure": "target_tree_then_leaf"},
]

#: What a version with the argument `n_families` must reproduce too.
CURRENT = _numbered(
    [(*fit, {}) for fit in [*_FORMULAS, ("boolean", "y ~ ."), *_CLASSIFIERS]]
    + [("mixed", "y ~ .", {"n_families": 20} | more) for more in _NEWER_SETTINGS]
    + [
        (*fit, {"n_families": 20, "loss": loss})
        for fit in _CLASSIFIERS
        for loss in ("exponential", "L1", "L2")
    ]
)


def cases_for(package):
    return EXACT + CURRENT if package.is_current else EXACT


def condensed(outputs):
    """Reduce each column to one randomly weighted sum, which a change in any row moves."""

    def sums(table):
        weights = RRandom(len(table)).runif(len(table), 0.5, 1)
        # An infinite edge counts as a finite one that no data set has.
        return (weights @ np.nan_to_num(table, nan=np.nan, posinf=777, neginf=-777)).tolist()

    def on_rows(table):
        return sums(table) if len(table) == len(outputs.predictions) else table.ravel().tolist()

    return {
        "levels": outputs.levels,
        "predictions": sums(outputs.predictions),
        "components": {k: on_rows(part) for k, part in outputs.components.items() if part.any()},
        "leaves": [] if outputs.leaves is None else sums(outputs.leaves),
    }
