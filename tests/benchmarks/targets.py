"""The speed and memory that randplantfor aims at."""

import operator
from typing import NamedTuple

from figures import label

_MEETS = {"at least": operator.ge, "at most": operator.le, "under": operator.lt}


class Target(NamedTuple):
    what: str
    relation: str
    bound: float
    found: dict  # by case

    def misses(self):
        meets = _MEETS[self.relation]
        return {case: own for case, own in self.found.items() if not meets(own, self.bound)}


def targets(figures, data, without_ebm):
    """Yield each target with its figures, for those of its data sets that are among `data`."""

    def on(names, figure):
        return {label(name): figure(name) for name in data if name in names}

    for size, bound in ((1000, 200, 673), 20), ((10_000, 20, 1600), 40):
        ours, theirs = figures.growth(*size)
        what = f"Growth on {size[0]:,} rows, times as fast as R"
        yield Target(what, "at least", bound, {"": theirs / ours} if theirs else {})
    for what, names, bound in (
        ("1,000 simulated rows", {"1000"}, 8),
        ("bikeshare, california and dative", {"bikeshare", "california", "dative"}, 3),
    ):
        found = on(names.difference(without_ebm), figures.against_ebm)
        yield Target(f"Default fit on {what}, times as fast as EBM", "at least", bound, found)
    found = on({"bikeshare", "california", "diamonds"}, figures.over_growth)
    what = "Default fit on bikeshare, california and diamonds, over its growth"
    yield Target(what, "at most", 1.5, found)
    yield Target("Two threads, times as fast", "at least", 1.8, on(data, figures.on_two_threads))
    for call, key in ("predict", "predict"), ("predict_components", "components"):
        found = on(data, lambda name, key=key: figures.against_xgboost(name, key))
        yield Target(f"`{call}`, times as fast as XGBoost", "at least", 2, found)
    found = on(data, lambda name: 1e3 * figures.prediction(name)["one"])
    yield Target("`predict` of one row, ms", "under", 1, found)
    ratio = operator.truediv(*figures.importing())
    yield Target("`import randplantfor`, over `import pandas`", "at most", 1.3, {"": ratio})
    small, large = figures.tall()
    for what, few, many in zip(("time", "memory"), small, large, strict=True):
        yield Target(f"1,000,000 over 100,000 rows, {what}", "at most", 13, {"": many / few})
    yield Target("1,000,000 rows, peak GB", "under", 6, {"": large[1]})
    found = on({"california"}, lambda name: figures.fit(name)["gb"])
    yield Target("Default fit on california, peak GB", "under", 1, found)
