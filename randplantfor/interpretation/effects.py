"""A component as a table."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .. import checks
from ..arrays import Floats
from ..messages import suggestion
from ..records.box_sums import locate
from ..records.model import Model
from ..records.pruned import Panels, PrunedModel
from .background import BLOCK
from .boxes import forest_of
from .grids import crossed, given_grids, grid_index, step_grid
from .inputs import positions
from .scales import Scale
from .selection import Selection

_RESOLUTION = 50
_DEFAULT_ROWS = 200_000


def effect(
    model: Model,
    name: str | Iterable[str],
    *,
    grid: Any = None,
    resolution: int | None = None,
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
        for a main effect, and otherwise 50.
    nthreads : int, optional

    Returns
    -------
    pandas.DataFrame
        Indexed by the predictors, with the column ``value``, or ``value_<class>`` with over two
        classes. ``attrs["complete"]`` tells whether every step has a row.

    Raises
    ------
    ValueError
        If the model has no such component.
    """
    nthreads = forest_of(model).threads(nthreads)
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
    scale = Scale(model)
    values = scale.columns(component_at(model, columns, crossed(grids), nthreads))
    table = pd.DataFrame(values, index=grid_index(model, columns, grids))
    return scale.labelled(table, "effect", complete=complete)


def component_index(model: Model, columns: Sequence[int]) -> int:
    """Find a component among the model's, or say that it has none of these predictors."""
    present, wanted = model.decomposition()[1].columns, tuple(sorted(columns))
    if wanted not in present:
        name_of = model.design.component_name
        cause = "did not keep" if isinstance(model, PrunedModel) else "never grew"
        raise ValueError(
            f"The model {cause} the component {name_of(wanted)!r}, so it counts as 0. "
            + suggestion(name_of(wanted), map(name_of, present))
        )
    return present.index(wanted)


def component_at(model: Model, columns: Sequence[int], points: Floats, nthreads: int) -> Floats:
    """Evaluate a component at coded points, (points, predictors), on the reported scale."""
    sums, index = model.decomposition(nthreads)[1], component_index(model, columns)
    chosen = Selection(sums, [index], nthreads)
    cuts, size = tuple(sums.cuts[k] for k in chosen.columns), 8 * BLOCK // chosen.n_cells
    parts = [
        chosen.total(locate(cuts, points[start : start + size, np.argsort(columns)]))
        for start in range(0, len(points), size)
    ]
    return model.scores.reported(np.concatenate(parts))


def panels_of(model: Model, columns: Sequence[int]) -> Panels | None:
    """Return the panels that a pruned model prepared for a component, if it did."""
    if not isinstance(model, PrunedModel) or model.display is None:
        return None
    name = model.design.component_name(columns)
    return model.display.coarse.get(name) or model.display.asis.get(name)
