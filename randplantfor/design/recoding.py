"""Carries coded rows from one fit to another, which may order the levels differently."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats
from .design import Design


def recoded(points: Floats, columns: Sequence[int], old: Design, new: Design) -> Floats:
    """Give the levels in `points`, (points, columns), the codes that they have in a refit."""
    points = points.copy(order="F")
    for values, k in zip(points.T, columns, strict=True):
        if levels := old.predictors[k].levels:
            codes = {level: code for code, level in enumerate(new.predictors[k].levels, 1)}
            values[:] = np.array([codes[level] for level in levels])[values.astype(np.intp) - 1]
    return points
