"""Gives each component of three or more predictors a form that a few heat maps can show."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd

from ..arrays import Columns, Floats
from ..records.box_sums import locate
from ..records.pruned import CoarsePanels, Panels
from .parts import Part, PartValues

# The core holds the corners of all components of a block.
_MOST_AT_ONCE = 16


def interval_counts(n_predictors: int, max_panels: int) -> Iterator[tuple[int, ...]]:
    """Yield the counts whose product is at most `max_panels`, and of which none could grow."""

    def filling(n_left: int, room: int) -> Iterator[tuple[int, ...]]:
        for first in range(1, room + 1) if n_left > 1 else [room]:
            for rest in filling(n_left - 1, room // first) if n_left > 1 else [()]:
                yield (first, *rest)

    for counts in filling(n_predictors, max_panels):
        if all(math.prod(counts) // q * (q + 1) > max_panels for q in counts):
            yield counts


def coarsen(
    source: PartValues, variances: dict[Part, float], max_panels: int
) -> dict[Part, tuple[Part, Panels]]:
    """Return the form and the panels of each of these components that needs panels."""
    source.run.phase("Coarsening")
    forms = _Forms(source, max_panels)
    result, too_fine = {}, {}
    for part in (part for part in variances if len(part.columns) > 2):
        panels = forms.as_it_is(part)
        result[part] = part, panels
        if panels.forest_panels > max_panels:
            too_fine[part] = forms.candidates(part)

    size = min(_MOST_AT_ONCE, source.block_size(max(map(len, too_fine.values()), default=1)))
    for block, tick in source.run.blocks(list(too_fine), size):
        values = source.purifier.form_values(
            [part.columns for part in block],
            [[dict(form.form) for _, form in too_fine[part]] for part in block],
            source.run.nthreads,
            tick,
        )
        kept = iter(source.variances_of(values))
        for part in block:
            shares = np.array([next(kept) for _ in too_fine[part]]) / variances[part]
            result[part] = forms.best(too_fine[part], shares, result[part][1])
    return result


def best_cuts(
    source: PartValues, columns: Columns, among: Sequence[int], max_panels: int
) -> dict[int, tuple[int, ...]]:
    """Return the coarse form, on some of the predictors `among`, that keeps the most variance."""
    forms = [dict(part.form) for _, part in _Forms(source, max_panels).candidates(Part(columns))]
    forms = [form for form in forms if form.keys() <= set(among)]
    values = source.purifier.form_values([columns], [forms], source.run.nthreads, None)
    return forms[source.variances_of(values).argmax()]


class _Forms:
    def __init__(self, source: PartValues, max_panels: int) -> None:
        self._source, self._max_panels = source, max_panels
        self._names, self._cuts = source.forest.design.names, source.forest.leaves.trees.cuts
        self._quantile_cuts = cache(self._find_quantile_cuts)

    def as_it_is(self, part: Part) -> Panels:
        edges = dict(zip(part.columns, self._source.purifier.own_cuts(part.columns), strict=True))
        fewest = sorted(sorted(edges, key=lambda k: len(edges[k]))[:-2])
        return Panels(
            S=tuple(self._names[k] for k in part.columns),
            C=tuple(self._names[k] for k in fewest),
            cuts={self._names[k]: self._cuts[k][edges[k] - 1] for k in fewest},
            forest_panels=math.prod(len(edges[k]) + 1 for k in fewest),
            kept=True,
        )

    def candidates(self, part: Part) -> list[tuple[tuple[int, ...], Part]]:
        n_coarse = len(part.columns) - 2
        return [
            (counts, Part(part.columns, tuple(map(self._quantile_cuts, coarse, counts))))
            for coarse in combinations(part.columns, n_coarse)
            for counts in interval_counts(n_coarse, self._max_panels)
        ]

    def best(
        self, candidates: Sequence[tuple[tuple[int, ...], Part]], var_kept: Floats, fine: Panels
    ) -> tuple[Part, CoarsePanels]:
        best = 0
        for place, share in enumerate(var_kept):
            if share > var_kept[best] + 1e-15:
                best = place
        forms = [part.form for _, part in candidates]
        table = {
            "combo": [", ".join(self._names[k] for k, _ in form) for form in forms],
            "q": [" x ".join(map(str, counts)) for counts, _ in candidates],
            "cells": [math.prod(len(cuts) + 1 for _, cuts in form) for form in forms],
            "var_kept": var_kept,
        }
        counts, part = candidates[best]
        cuts = {self._names[k]: self._cuts[k][np.array(cells, int) - 1] for k, cells in part.form}
        return part, CoarsePanels(
            S=fine.S,
            C=tuple(cuts),
            cuts=cuts,
            forest_panels=fine.forest_panels,
            kept=True,
            q=counts,
            var_kept=float(var_kept[best]),
            candidates=pd.DataFrame(table),
        )

    def _find_quantile_cuts(self, k: int, count: int) -> tuple[int, tuple[int, ...]]:
        """Cut a predictor into cells of equal mass. Missing values get one to themselves."""
        training = self._source.training
        column, mass = training.x[:, k], training.weighted(np.ones(len(training)))
        cells = locate((self._cuts[k],), column[:, None])[0]
        apart = int(cells.min() == 0 and np.isnan(column).any() and count > 1 and cells.max() > 0)
        order = np.argsort(cells)[np.count_nonzero(cells < apart) :]
        below, count = np.r_[0, mass[order].cumsum()], count - apart
        places = below.searchsorted(np.arange(1, count) * below[-1] / count).clip(0, len(order) - 1)
        return k, tuple(sorted({apart, *cells[order[places]].tolist()} - {0}))
