"""The largest contributions to each of many predictions."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from .. import checks
from ..arrays import Floats, Offsets
from ..design import Unknown
from ..records.fit import record_of
from ..running import Run, running
from .background import BLOCK
from .inputs import required_rows, shown_classes
from .merging import Merge, Merged
from .scales import Scale
from .terms import terms_by

_STRENGTHS = {"both": np.abs, "up": np.positive, "down": np.negative}
# Terms are ranked among the best so far in batches of this many.
_TERMS_AT_ONCE = 64


def reasons(
    model: Any,
    data: Any = None,
    top: int = 4,
    *,
    by: str = "component",
    direction: str = "both",
    merge: Merge = None,
    class_: Any = None,
    unknown: Unknown = "error",
    nthreads: int | None = None,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Return each row's largest contributions: the first lines of `explain`, for a whole batch.

    Parameters
    ----------
    model : PrunedModel or Forest
    data : data frame or 2-D array, optional
        By default the training rows, if the model holds them.
    top : int, default 4
        The most reasons for a row.
    by : {"component", "predictor"}, default "component"
        Whether a reason is a component, or a predictor with its SHAP value.
    direction : {"both", "up", "down"}, default "both"
        Whether to list all contributions, or only those that raise or that lower the score.
    merge : dict, optional
        As in `explain`.
    class_ : optional
        Of three or more classes, the one to explain. By default each row's most probable one.
    unknown : {"error", "average"}, default "error"
        As in `predict`.
    nthreads : int, optional
    progress : bool, optional
        As in `rpf`.

    Returns
    -------
    pandas.DataFrame
        With the index of `data`: ``reason_1`` and ``value_1``, what it adds to the score, then
        ``reason_2`` and so on. They are missing where a row has no more reasons. With over two
        classes, the first column is the ``class``.

    Raises
    ------
    ValueError, TypeError
        If there are no rows, `data` does not suit the model, or an argument is invalid.
    """
    model = record_of(model)
    rows, scale = required_rows(model, data, unknown), Scale(model)
    top, merged = checks.integer("top", top, 1, 1000), Merged(model.design, merge)
    checks.choice("by", by, ("component", "predictor"))
    checks.choice("direction", direction, _STRENGTHS)
    columns = np.full(len(rows.x), shown_classes(scale.classes, class_)[0])
    table: dict[str, Any] = {}
    with running(model.threads(nthreads), progress) as run:
        run.phase("Finding the reasons")
        if scale.classes:
            if class_ is None:
                columns = scale(model.score_rows(rows, run.nthreads)).argmax(axis=1)
            table["class"] = pd.Categorical.from_codes(columns, pd.Index(scale.classes))
        size, blocks = BLOCK // (_TERMS_AT_ONCE + top), []
        for start in range(0, len(rows.x), size):
            some = slice(start, start + size)
            marks = None if rows.unknown is None else rows.unknown[some]
            block = replace(rows, x=rows.x[some], unknown=marks)
            terms, parts = terms_by(by, model, block, merged, Run(run.nthreads))
            chosen = (part[np.arange(len(part)), columns[some]] for part in parts)
            blocks.append(_strongest(chosen, len(block.x), top, _STRENGTHS[direction]))
            run.tick(min(1, some.stop / len(rows.x)))
    codes, values = (np.concatenate(pieces) for pieces in zip(*blocks, strict=True))
    names = pd.Index([":".join(term) for term in terms], dtype=str)
    for rank in range(top):
        table[f"reason_{rank + 1}"] = pd.Categorical.from_codes(codes[:, rank], names)
        table[f"value_{rank + 1}"] = np.where(codes[:, rank] < 0, np.nan, values[:, rank])
    return scale.labelled(pd.DataFrame(table, rows.index), "reasons")


def _strongest(
    parts: Iterator[Floats], n_rows: int, top: int, strength: np.ufunc
) -> tuple[Offsets, Floats]:
    """Return the numbers and values of each row's strongest terms, with -1 where none is left."""
    codes, values, first = np.full((n_rows, top), -1), np.zeros((n_rows, top)), 0
    while batch := list(islice(parts, _TERMS_AT_ONCE)):
        values = np.hstack([values, np.transpose(batch)])
        strengths, order = strength(values), np.empty((n_rows, top), np.intp)
        # For so few places, picking the largest again and again is faster than sorting.
        for place in order.T:
            place[:] = strengths.argmax(axis=1)
            strengths[np.arange(n_rows), place] = -np.inf
        earlier = np.take_along_axis(codes, order.clip(max=top - 1), axis=1)
        codes = np.where(order < top, earlier, first + order - top)
        values, first = np.take_along_axis(values, order, axis=1), first + len(batch)
    return codes, values
