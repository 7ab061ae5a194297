"""The out-of-bag error of the models that a search passes."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ...arrays import Floats
from ...running import ROWS_FOR_THREADS
from ..candidates import combine
from .choice import Choice

# Each size in the table is about this many times the one before, or more.
_STRIDE = 1.2


class _Row(NamedTuple):
    """A model's components, and its excess loss over another's with the standard error of that."""

    names: frozenset[str]
    excess: float
    spread: float


def out_of_bag(choice: Choice, step: int | None) -> tuple[Floats, Floats]:
    """Return the out-of-bag rows' scores and errors after a step, or for None under a constant.

    These rows have chosen the components, so the errors include what luck has gained on them.
    """
    source, oob = choice.field.source, choice.field.oob
    beta = np.zeros(len(choice.field.parts)) if step is None else choice.coefficients(step)
    columns = list(source.out_of_bag([choice.field.parts[j] for j in np.flatnonzero(beta)]))
    shape = (2, len(oob.rows), source.objective.width)
    mean, gap = combine(beta[None, beta != 0], columns, slice(0, len(oob.rows)), shape)[0]
    mean += source.intercept
    mean += source.objective.balance(oob.observed, oob.observed.shifted(mean))
    return mean, oob.errors(mean, gap)[0] + (0 if step is None else choice.luck[step])


def size_path(final: Choice, before: Choice, loss: float, room: float) -> pd.DataFrame:
    """Tabulate the error by size, around the `loss` of the final choice.

    The last forest has little more than the chosen components, so what further ones would gain
    comes from the choice `before` it. That overstates their gains, since the forest there had come
    to rely on them. So the gains are scaled down to the `room` that growing anew has shown.
    """
    smaller = _rows(final, [None, *_steps(final, 0, final.step)])
    rows = [row for row in smaller if row.names < smaller[-1].names] + smaller[-1:]
    rows = list({len(row.names): row for row in rows}.values())
    chosen = rows[-1].names
    start, *larger = _rows(before, _steps(before, before.step, len(before.taken) - 1))
    best = max((-row.excess for row in larger), default=0)
    scale = room / best if best > room else 1
    for row in larger:
        if len(names := rows[-1].names | (row.names - start.names)) > len(rows[-1].names):
            rows.append(_Row(names, max(row.excess, scale * row.excess), row.spread))

    sets, excesses, spreads = zip(*rows, strict=True)
    losses, error = loss + np.array(excesses), final.field.source.objective.error
    added = map(frozenset.difference, sets, [frozenset[str](), *sets])
    return pd.DataFrame(
        {
            "n_components": np.array(list(map(len, sets)), np.int64),
            "added": pd.Series([", ".join(sorted(names)) for names in added], dtype=str),
            "error": error(losses),
            "se": error(losses + spreads) - error(losses),
            "chosen": [names == chosen for names in sets],
        }
    )


def _steps(choice: Choice, first: int, last: int) -> list[int | None]:
    """Return some steps of a search from the first to the last, fewer as the model grows."""
    sizes, steps = choice.taken.sum(axis=1), [first]
    for step in range(first + 1, last + 1):
        if step == last or sizes[step] >= int(_STRIDE * sizes[steps[-1]]):
            steps.append(step)
    return [*steps]


def _rows(choice: Choice, steps: list[int | None]) -> list[_Row]:
    """Compare the models after these steps with the chosen one."""
    field, errors = choice.field, out_of_bag(choice, choice.step)[1]
    observed, name_of = field.oob.observed, field.source.forest.design.component_name

    def row_of(step: int | None) -> _Row:
        used = () if step is None else np.flatnonzero(choice.coefficients(step))
        names = frozenset(name_of(field.parts[j].columns) for j in used)
        excess = out_of_bag(choice, step)[1] - errors
        return _Row(names, observed.mean(excess), observed.standard_error(excess))

    return list(field.source.run.map(row_of, steps, len(errors) >= ROWS_FOR_THREADS))
