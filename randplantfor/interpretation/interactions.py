"""Friedman's H."""

from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from .. import checks
from ..arrays import Columns, Floats, Ints, Mask
from ..design import Unknown
from ..records.fit import record_of
from ..running import Run, running
from .background import BLOCK, Background, Labels, distinct_rows
from .dependence import mean_at
from .inputs import by_size, positions, shown_classes, variance, weighted_rows
from .scales import Scale


def interaction_strength(
    model: Any,
    data: Any = None,
    *,
    by: str = "pair",
    predictors: Iterable[str] | None = None,
    type: str = "link",
    class_: Any = None,
    weights: Any = None,
    unknown: Unknown = "error",
    nthreads: int | None = None,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Return Friedman's H: how much of a joint effect is not the sum of the separate ones.

    It is exact over all rows. H describes the model, and is no test: see `confirm_interactions`.

    Parameters
    ----------
    model : PrunedModel or Forest
    data : data frame or 2-D array, optional
        By default the training rows, if the model holds them.
    by : {"pair", "predictor"}, default "pair"
        Whether to measure pairs, or each predictor against all the others.
    predictors : list of str, optional
        Measure these, or all pairs of these. By default all predictors, or the pairs that share
        a component: on the link scale the others have an H of 0.
    type : {"link", "prob", "numeric"}, default "link"
        As in `partial_dependence`, with any offset at 0. For probabilities and means, the time
        grows with the square of the rows, and effects that add up in the scores can interact.
    class_ : optional
        One of three or more classes. By default the sums of squares are added over the classes.
    weights : str or vector, optional
        Those of the rows in `data`. By default the column that the fit named.
    unknown : {"error", "average"}, default "error"
        As in `predict`.
    nthreads : int, optional
    progress : bool, optional
        As in `rpf`.

    Returns
    -------
    pandas.DataFrame
        ``component`` (or ``predictor``); ``h2``, the statistic H²; ``h``, its root; and ``sd``,
        the standard deviation of the part that is not additive. The rows are by falling ``sd``,
        as H can be large for two predictors that hardly matter.

    Raises
    ------
    ValueError, TypeError
        If there are no rows, `data` does not suit the model, or an argument is invalid.
    """
    model = record_of(model)
    rows, scale = weighted_rows(model, data, unknown, weights), Scale.of(model, type)
    checks.choice("by", by, ("pair", "predictor"))
    shown = shown_classes(scale.classes, class_)
    chosen = sorted(
        positions(model, "predictors", model.design.names if predictors is None else predictors)
    )
    with running(model.threads(nthreads), progress) as run:
        run.phase("Interaction strength")
        background = Background(model, rows, run.nthreads)
        gaps = (_OfResponses if scale.is_response else _OfScores)(background, scale)
        groups = background.sums.columns if predictors is None else [tuple(chosen)]
        terms: list[Columns] = [(k,) for k in chosen]
        if by == "pair":
            terms = sorted({pair for group in groups for pair in combinations(group, 2)})
        squares = np.empty((len(terms), 2))
        for done, term in enumerate(terms):
            parts = gaps.pair(*term) if by == "pair" else gaps.overall(*term)
            squares[done] = [variance(rows, part[:, shown]) for part in parts]
            run.tick((done + 1) / len(terms))
    gap, whole = squares.T
    h2 = np.divide(gap, whole, out=np.zeros(len(terms)), where=whole > 0)
    names = pd.Series([model.design.component_name(term) for term in terms], dtype=str)
    label = "component" if by == "pair" else by
    table = pd.DataFrame({label: names, "h2": h2, "h": np.sqrt(h2), "sd": np.sqrt(gap)})
    return scale.labelled(table.iloc[by_size(gap)].reset_index(drop=True), "interaction_strength")


class _OfScores:
    """The two functions whose variances H² divides, at each row and up to constants.

    `pair` and `overall` return the part of a joint effect that is not additive, and the whole
    effect. Only sums that hold predictors of both sides add to the first, so no other is evaluated.
    """

    def __init__(self, background: Background, scale: Scale) -> None:
        self._background, self._scale = background, scale
        self._zero = np.zeros(background.base.shape)
        self._average = lru_cache(max(4, 2 * BLOCK // self._zero.size))(self._find_average)
        # Every pair needs two of these, and each takes all sums of a predictor. If they were
        # forgotten, the time would grow faster than the number of pairs.
        self._alone = cache(self._find_alone)

    def pair(self, j: int, k: int) -> tuple[Floats, Floats]:
        gap, containing = self._zero.copy(), self._background.containing
        for index in sorted(set(containing[j]) & set(containing[k])):
            gap += self._gap(index, (j,), (k,))
        return self._scale(gap), self._scale(gap + self._alone(j) + self._alone(k))

    def overall(self, j: int) -> tuple[Floats, Floats]:
        gap = self._zero.copy()
        for index in self._background.containing[j]:
            if others := tuple(k for k in self._background.sums.columns[index] if k != j):
                gap += self._gap(index, (j,), others)
        return self._scale(gap), self._scale(self._background.scores)

    def _gap(self, index: int, one: Columns, other: Columns) -> Floats:
        both = self._average(index, tuple(sorted(one + other)))
        return both - self._average(index, one) - self._average(index, other)

    def _find_alone(self, j: int) -> Floats:
        return sum((self._average(i, (j,)) for i in self._background.containing[j]), self._zero)

    def _find_average(self, index: int, columns: Columns) -> Floats:
        background = self._background
        if columns == background.sums.columns[index]:
            return background.total([index])
        marks = None if background.marks is None else background.marks[list(columns)]
        return background.average(index, columns, background.cells[list(columns)], marks)


class _OfResponses:
    """What `_OfScores` gives, for means or probabilities. These are no sums, so nothing cancels."""

    def __init__(self, background: Background, scale: Scale) -> None:
        self._background, self._scale = background, scale
        self._dependence = cache(self._find_dependence)

    def pair(self, j: int, k: int) -> tuple[Floats, Floats]:
        both = self._find_dependence((j, k))
        return both - self._dependence((j,)) - self._dependence((k,)), both

    def overall(self, j: int) -> tuple[Floats, Floats]:
        points, marks, labels = self._distinct((j,))
        whole = self._scale(self._background.scores)
        gap, mass = whole - self._dependence((j,)), np.bincount(labels, self._background.rows.mass)
        for some, scores in self._background.curves([j], points, marks):
            gap[some] -= np.average(self._scale(scores), 1, mass)
        return gap, whole

    def _find_dependence(self, columns: Columns) -> Floats:
        points, marks, labels = self._distinct(columns)
        return mean_at(self._background, self._scale, columns, points, marks, Run(1))[labels]

    def _distinct(self, columns: Columns) -> tuple[Ints, Mask, Labels]:
        cells, marks = self._background.cells[list(columns)], self._background.marks
        marks = np.zeros(cells.shape, bool) if marks is None else marks[list(columns)]
        first, labels = distinct_rows(np.where(marks, 0, cells + 1))
        return cells[:, first], marks[:, first], labels
