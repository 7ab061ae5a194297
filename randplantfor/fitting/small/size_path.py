"""The out-of-bag error of the models that a search passes."""

import math

import numpy as np
import pandas as pd

from ...arrays import Floats
from ..candidates import combine
from .choice import Choice

# Each size in the table is at least this many times the one before.
_STRIDE = 1.2


def out_of_bag(choice: Choice, beta: Floats) -> tuple[Floats, Floats]:
    """Return the scores and the errors of the out-of-bag rows under these coefficients."""
    source, oob = choice.source, choice.source.oob
    assert oob is not None
    used = [part for part, factor in zip(choice.parts, beta, strict=True) if factor]
    columns, shape = list(source.out_of_bag(used)), (2, len(oob.rows), source.objective.width)
    mean, gap = combine(beta[None, beta != 0], columns, slice(0, len(oob.rows)), shape)[0]
    mean += source.intercept
    mean += source.objective.balance(oob.observed, oob.observed.shifted(mean))
    return mean, oob.errors(mean, gap)[0]


def size_path(final: Choice, before: Choice) -> pd.DataFrame:
    """Tabulate the error by size, with the standard error of its difference from the chosen one.

    The last forest has little more than the chosen components. What further ones would gain is
    taken from the search `before` it.
    """
    kept = final.coefficients(final.step)
    betas = [0 * kept, *map(final.coefficients, _steps(final, 0, final.step)[:-1]), kept]
    betas = list({np.count_nonzero(beta): beta for beta in betas}.values())
    loss, rows = _rows(final, betas, -1)
    n_within = len(rows)
    further = list(
        map(before.coefficients, _steps(before, before.step, len(before.search.taken) - 1))
    )
    names = rows[-1][0]
    for more, difference, spread in _rows(before, further, 0)[1] if len(further) > 1 else ():
        if len(larger := names | (more - _names(before, further[0]))) > len(rows[-1][0]):
            rows.append((larger, difference, spread))

    sets, differences, spreads = zip(*rows, strict=True)
    losses, error = loss + np.array(differences), final.source.objective.error
    added = [
        ", ".join(sorted(now - earlier)) for now, earlier in zip(sets, [set(), *sets], strict=False)
    ]
    return pd.DataFrame(
        {
            "n_components": np.array(list(map(len, sets)), np.int64),
            "added": pd.Series(added, dtype=str),
            "error": error(losses),
            "se": error(losses + spreads) - error(losses),
            "chosen": np.arange(len(rows)) == n_within - 1,
        }
    )


def _steps(choice: Choice, first: int, last: int) -> list[int]:
    """Return some steps of a search from the first to the last, fewer as the model grows."""
    sizes, steps = choice.search.taken.sum(axis=1), [first]
    for step in range(first + 1, last + 1):
        if step == last or sizes[step] >= math.floor(_STRIDE * sizes[steps[-1]]):
            steps.append(step)
    return steps


def _names(choice: Choice, beta: Floats) -> set[str]:
    name_of = choice.source.forest.design.component_name
    return {name_of(choice.parts[j].columns) for j in np.flatnonzero(beta)}


def _rows(
    choice: Choice, betas: list[Floats], reference: int
) -> tuple[float, list[tuple[set[str], float, float]]]:
    """Return the reference's loss, and each model's components, excess loss and its spread."""
    assert choice.source.oob is not None
    observed, errors = choice.source.oob.observed, out_of_bag(choice, betas[reference])[1]
    differences = (out_of_bag(choice, beta)[1] - errors for beta in betas)
    return observed.mean(errors), [
        (_names(choice, beta), observed.mean(by_row), observed.standard_error(by_row))
        for beta, by_row in zip(betas, differences, strict=True)
    ]
