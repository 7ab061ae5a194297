"""A component as a table."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .. import checks
from ..arrays import Floats
from ..design import Rows
from ..messages import suggestion
from ..records.box_sums import locate
from ..records.fit import Fit, record_of
from ..records.pruned import Panels, PrunedRecord
from .background import BLOCK
from .grids import crossed, given_grids, grid_index, step_grid
from .inputs import positions
from .scales import Scale
from .selection import Selection
from .words import row_text

# An interaction's table has at most so many values of a predictor by default, and so many rows.
_RESOLUTION = 50
_DEFAULT_ROWS = 200_000


def effect(
    model: Any,
    name: str | Iterable[str],
    *,
    grid: Any = None,
    resolution: int | None = None,
    reference: Any = None,
    ratios: bool = False,
    nthreads: int | None = None,
) -> pd.DataFrame:
    """Tabulate a component: what it adds to the score at each value of its predictors.

    A component is a step function. By default a row stands where a step starts, so its value
    holds up to the next row. Missing values have a row of their own, labelled NaN.

    Parameters
    ----------
    model : PrunedModel or Forest
    name : str or list of str
        The component, such as ``"x1"`` or ``"x1:x3"``, with its predictors in any order.
    grid : list, or dict of lists by predictor, optional
        The values at which to evaluate it.
    resolution : int, optional
        The most values of a numeric predictor, chosen evenly among its steps. By default all
        for a main effect, and otherwise 50. The step of a heavy tie is always kept.
    reference : value, or dict of values by predictor, optional
        Where the component counts as 0. A predictor that is not named is at its most common level
        or its median. Under a log or logit link, this adds the column ``ratio``.
    ratios : bool, default False
        Whether to give rate or odds ratios even without a `reference`.
    nthreads : int, optional

    Returns
    -------
    pandas.DataFrame
        Indexed by the predictors, with the column ``value``, or ``value_<class>`` with over two
        classes. ``attrs["complete"]`` tells whether every step has a row, and
        ``attrs["reference"]`` has the reference in words.

    Raises
    ------
    ValueError
        If the model has no such component.
    """
    model = record_of(model)
    nthreads = model.threads(nthreads)
    columns = positions(model, "name", name)
    sums = model.decomposition(nthreads)[1]
    index = component_index(model, columns)
    cuts = dict(zip(sums.columns[index], sums.own_cuts(index), strict=True))
    if resolution is not None:
        resolution = checks.integer("resolution", resolution, 2)
    elif len(columns) > 1:
        resolution = int(np.clip(_DEFAULT_ROWS ** (1 / len(columns)), 2, _RESOLUTION))
    panels, given = panels_of(model, columns), given_grids(model, columns, grid)
    grids, complete = [], not given
    for k in columns:
        steps = step_grid(model, k, cuts[k], None)
        is_panel = panels is not None and model.design.names[k] in panels.C
        grids.append(given.get(k, steps if is_panel else step_grid(model, k, cuts[k], resolution)))
        complete &= len(grids[-1]) == len(steps)
    scale, origin = Scale(model), reference_of(model, columns, reference, ratios)
    values, notes = component_at(model, columns, crossed(grids), nthreads), {}
    if origin is not None:
        values -= component_at(model, columns, origin[None, columns], nthreads)
        notes["reference"] = row_text(model.design, origin, columns)
    table = pd.DataFrame(scale.columns(values), index=grid_index(model, columns, grids))
    if origin is not None and scale.ratio:
        table["ratio"], notes["ratio"] = np.exp(values[:, 0]), scale.ratio
    return scale.labelled(table, "effect", complete=complete, **notes)


def reference_of(model: Fit, columns: Sequence[int], given: Any, ratios: bool) -> Floats | None:
    """Check the arguments ``reference`` and ``ratios``, and return the reference as a coded row."""
    if checks.flag("ratios", ratios) and not Scale(model).ratio:
        raise ValueError(
            "Ratios need a log link, or the log-odds of two classes. For this model, reference= "
            "gives differences."
        )
    if given is None and not ratios:
        return None
    if given is not None and not isinstance(given, Mapping):
        if len(columns) != 1:
            raise TypeError(f"reference must be a dict of values by predictor, not {given!r}.")
        given = {model.design.names[columns[0]]: given}
    row = np.array([marginal.usual for marginal in model.marginals])
    for name, value in (given or {}).items():
        k = model.design.position(name)
        [row[k]] = model.design.predictors[k].encode([value])
    return row


def score_at(model: Fit, row: Floats) -> Floats:
    """Return the reported scores of one coded row, without any offset."""
    return Scale(model)(model.score_rows(Rows(row[None], None, pd.RangeIndex(1)))[0])


def component_index(model: Fit, columns: Sequence[int], nthreads: int = 1) -> int:
    """Return the number of the component of these predictors, or raise a `ValueError`."""
    present, wanted = model.decomposition(nthreads)[1].columns, tuple(sorted(columns))
    if wanted not in present:
        name_of = model.design.component_name
        cause = "did not keep" if isinstance(model, PrunedRecord) else "never grew"
        raise ValueError(
            f"The model {cause} the component {name_of(wanted)!r}, so it counts as 0. "
            + suggestion(name_of(wanted), map(name_of, present))
        )
    return present.index(wanted)


def component_at(model: Fit, columns: Sequence[int], points: Floats, nthreads: int) -> Floats:
    """Evaluate a component at coded points, (points, predictors), on the reported scale."""
    return sum_at(model, [component_index(model, columns, nthreads)], columns, points, nthreads)


def sum_at(
    model: Fit, members: Sequence[int], columns: Sequence[int], points: Floats, nthreads: int
) -> Floats:
    """Evaluate the sum of some components, as `component_at` does. They span `columns`."""
    sums = model.decomposition(nthreads)[1]
    chosen = Selection(sums, members, nthreads)
    cuts, size = tuple(sums.cuts[k] for k in chosen.columns), 8 * BLOCK // chosen.n_cells
    parts = [
        chosen.total(locate(cuts, points[start : start + size, np.argsort(columns)]))
        for start in range(0, len(points), size)
    ]
    return model.objective.reported(np.concatenate(parts))


def panels_of(model: Fit, columns: Sequence[int]) -> Panels | None:
    """Return the panels that a pruned model prepared for a component, if it did."""
    if not isinstance(model, PrunedRecord) or model.display is None:
        return None
    name = model.design.component_name(columns)
    return model.display.coarse.get(name) or model.display.asis.get(name)
