"""The figures of one run. Each is measured once, in a process of its own, whoever asks for it."""

from functools import cache

import against_r
import default_fit
import others
from timing import in_new_process

_measured = cache(in_new_process)


def label(name):
    return f"{int(name):,} simulated rows" if name.isdigit() else name


class Figures:
    def __init__(self, folder, scratch):
        self._folder, self._scratch = folder, scratch

    def growth(self, n_rows, n_families, n_splits, structure="leaf"):
        """Return our seconds and R's, which are None without the R package."""
        return _measured(against_r.growth, n_rows, n_families, n_splits, structure)

    def fit(self, name, split=0, nthreads=1):
        path = self._scratch / name if (split, nthreads) == (0, 1) else None
        return _measured(default_fit.ours, self._folder, name, split, nthreads, path)

    def peer(self, name, which, split=0):
        return _measured(default_fit.peer, self._folder, name, split, which)

    def over_growth(self, name):
        return self.fit(name)["seconds"] / _measured(default_fit.growth_seconds, self._folder, name)

    def on_two_threads(self, name):
        return self.fit(name)["seconds"] / self.fit(name, nthreads=2)["seconds"]

    def against_ebm(self, name):
        return self.peer(name, "ebm")["seconds"] / self.fit(name)["seconds"]

    def prediction(self, name):
        self.fit(name)
        return _measured(default_fit.prediction, self._folder, name, self._scratch / name)

    def against_xgboost(self, name, call):
        return self.peer(name, "xgboost")["predict"] / self.prediction(name)[call]

    def tall(self):
        """Return the seconds and the peak memory for 100,000 and for 1,000,000 rows."""
        return [_measured(others.tall, n_rows) for n_rows in (100_000, 1_000_000)]

    def importing(self):
        """Return our seconds and those of pandas."""
        return [_measured(others.import_seconds, name) for name in ("randplantfor", "pandas")]
