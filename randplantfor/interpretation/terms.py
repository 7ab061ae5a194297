"""The values of a model's terms at given rows, holding only a few at a time."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import reduce
from itertools import chain, islice

import numpy as np

from ..arrays import Floats
from ..design import Rows
from ..records.box_sums import locate
from ..records.fit import Fit
from ..running import Run
from .background import BLOCK
from .merging import Merged, TermParts
from .scales import Scale


def terms_by(
    by: str, model: Fit, rows: Rows, merged: Merged, run: Run
) -> tuple[list[TermParts], Iterable[Floats]]:
    """Return the components, or the predictors, and their values as (rows, reported scores)."""
    if by == "predictor":
        return [(name,) for name in merged.columns], shap_array(model, rows, merged, run)
    terms = merged.terms(model.decomposition(run.nthreads)[1].columns)
    return list(terms), sums_at(model, rows, terms.values(), run)


def shap_array(model: Fit, rows: Rows, merged: Merged, run: Run) -> Floats:
    """Return the SHAP values as (predictors, rows, reported scores)."""
    shap = np.zeros((len(merged.columns), len(rows.x), Scale(model).width))
    targets = dict(zip(merged.columns, shap, strict=True))
    for term, values in zip(*terms_by("component", model, rows, merged, run), strict=True):
        part = values / len(term)
        for name in term:
            targets[name] += part
    return shap


def sums_at(model: Fit, rows: Rows, terms: Collection[Sequence[int]], run: Run) -> Iterator[Floats]:
    """Yield the sum of each list of components, given by their numbers."""
    values = _each(model, rows, list(chain(*terms)), run)
    for members in terms:
        yield reduce(np.add, islice(values, len(members)))


def _each(model: Fit, rows: Rows, indices: list[int], run: Run) -> Iterator[Floats]:
    run.phase("Evaluating the components")
    sums, objective = model.decomposition(run.nthreads)[1], model.objective
    cells = locate(sums.cuts, rows.x, run.nthreads)
    size = max(run.nthreads, BLOCK // (len(rows.x) * objective.width))
    for start in range(0, len(indices), size):
        which = np.array(indices[start : start + size], np.int32)
        block = sums.evaluator.each(cells, which, objective.n_centred, run.nthreads)
        for index, values in zip(which, block.swapaxes(1, 2), strict=True):
            if rows.unknown is not None:
                values[rows.unknown[:, sums.columns[index]].any(axis=1)] = 0
            yield values
        run.tick((start + len(which)) / len(indices))
