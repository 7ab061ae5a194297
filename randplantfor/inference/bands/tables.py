"""The result of `uncertainty`, which tabulates the bands."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ... import checks
from ...arrays import Columns, Floats
from ...design import Training
from ...interpretation.effects import reference_of
from ...interpretation.grids import crossed, given_grids, grid_index, step_grid
from ...interpretation.inputs import positions
from ...interpretation.scales import Scale
from ...interpretation.words import percent_text, row_text, value_texts
from ...records.fit import Fit
from .estimator import MOST_PAIRS, Estimator, values_of

_PAIR_RESOLUTION = 25
_QUANTILES = (0.1, 0.25, 0.75, 0.9)
_MOST_LISTED = 6


@dataclass(frozen=True, eq=False, repr=False)
class Bands:
    """Pointwise confidence intervals from `uncertainty`. Pass it to `plot` as ``bands=``.

    Each table has the model's ``value``, the ``estimate`` of the true one that is left after
    shrinkage is undone, and the interval from ``lower`` to ``upper``. With over two classes there
    are such columns for each, as in ``lower_<class>``.

    Attributes
    ----------
    level : float
    n_refits : int
    n_units : int
        The number of groups, or else of rows.
    seed : int or None
    """

    level: float
    n_refits: int
    n_units: int
    seed: int | None
    _estimator: Estimator = field(kw_only=True)
    _listed: dict[int, Floats] = field(kw_only=True)

    def effect(
        self, name: str | Iterable[str], *, grid: Any = None, resolution: int | None = None
    ) -> pd.DataFrame:
        """Tabulate a component with its band, on the scale of the scores.

        Parameters
        ----------
        name : str or list of str
            Any predictor, even one that the model dropped, or a pair that the model has.
        grid : list, or dict of lists by predictor, optional
            The values at which to evaluate it. By default the model's steps, and more between.
        resolution : int, optional
            The most values of a numeric predictor. By default all, and 25 in a pair.

        Returns
        -------
        pandas.DataFrame
            Indexed as by `effect`, with ``value``, ``estimate``, ``lower`` and ``upper``.

        Raises
        ------
        ValueError
            If the component has no band.
        """
        return self._on_grid(name, grid, resolution, None)

    def contrast(
        self,
        name: str | Iterable[str],
        reference: Any = None,
        *,
        grid: Any = None,
        resolution: int | None = None,
    ) -> pd.DataFrame:
        """Compare each value of a predictor with a reference, averaged over the other predictors.

        Parameters
        ----------
        name, grid, resolution
            As in `effect`.
        reference : value, or dict of values by predictor, optional
            By default the most common level, or the median.

        Returns
        -------
        pandas.DataFrame
            As from `effect`, in differences. Under a log link, or for two classes, all columns
            are rate or odds ratios, and the model's is called ``ratio``.
        """
        columns = positions(self._model, "name", name)
        origin = reference_of(self._model, columns, {} if reference is None else reference, False)
        return self._on_grid(name, grid, resolution, origin)

    def table(self, reference: Mapping[str, Any] | None = None) -> pd.DataFrame:
        """List the `contrast` of every predictor, the model's largest effects first.

        A number is listed at its reference and at the quantiles 0.1, 0.25, 0.75 and 0.9, unless it
        has at most six values.

        Parameters
        ----------
        reference : dict of values by predictor, optional

        Returns
        -------
        pandas.DataFrame
            ``predictor``, ``level`` as text, ``is_reference``, ``in_model``, and the columns of
            `contrast`.
        """
        model, tables = self._model, []
        origin = reference_of(model, (), {} if reference is None else reference, False)
        assert origin is not None
        for k, listed in self._listed.items():
            predictor = model.design.predictors[k]
            grid = listed if predictor.levels else np.union1d(listed, origin[[k]])
            table = self._table((k,), [grid], origin)
            labels = {
                "predictor": predictor.name,
                "level": value_texts(table.index),
                "is_reference": np.isclose(grid, origin[k], 0, 0, equal_nan=True),
                "in_model": (k,) in model.decomposition()[1].columns,
            }
            tables.append(pd.DataFrame(labels).join(table.reset_index(drop=True)))
        result = pd.concat(tables, ignore_index=True)
        result.attrs.update(level=self.level, unit=Scale(model).ratio or Scale(model).unit)
        return result

    @cached_property
    def effects(self) -> dict[str, pd.DataFrame]:
        """The `effect` of each of the model's components that has a band."""
        design, present = self._model.design, self._model.decomposition()[1].columns
        return {
            design.component_name(columns): self.effect([design.names[k] for k in columns])
            for columns in self._estimator.components
            if columns in present
        }

    def __repr__(self) -> str:
        table = self.table()
        shown = table[table["in_model"]].drop(columns=["is_reference", "in_model"])
        title = (
            f"Pointwise {percent_text(self.level)} confidence intervals ({table.attrs['unit']}) "
            f"from {self.n_refits} refits. table() adds any dropped predictors."
        )
        listing = shown.to_string(index=False, float_format="{:.4g}".format, max_rows=60)
        return title if shown.empty else f"{title}\n{listing}"

    @property
    def _model(self) -> Fit:
        return self._estimator.model

    def _on_grid(
        self, name: str | Iterable[str], grid: Any, resolution: int | None, origin: Floats | None
    ) -> pd.DataFrame:
        model = self._model
        columns = positions(model, "name", name)
        if tuple(sorted(columns)) not in self._estimator.components:
            raise ValueError(
                f"There is no band for {model.design.component_name(columns)!r}. Main effects have "
                f"one, and the model's {MOST_PAIRS} largest pairs, unless they are huge."
            )
        if resolution is not None:
            resolution = checks.integer("resolution", resolution, 2)
        most = resolution or (_PAIR_RESOLUTION if len(columns) > 1 else None)
        sums, given = model.decomposition()[1], given_grids(model, columns, grid)
        steps = {}
        if (key := tuple(sorted(columns))) in sums.columns:
            steps = dict(zip(key, sums.own_cuts(sums.columns.index(key)), strict=True))
        # A band also changes where the model does not, so the grid spans the whole histogram.
        cuts = {k: np.union1d(steps.get(k, []), model.marginals[k].edges) for k in columns}
        grids = [given.get(k, step_grid(model, k, cuts[k], most)) for k in columns]
        return self._table(columns, grids, origin)

    def _table(self, columns: Columns, grids: list[Floats], origin: Floats | None) -> pd.DataFrame:
        from scipy.special import stdtrit

        model, scale, key = self._model, Scale(self._model), tuple(sorted(columns))
        points = crossed(grids)[:, np.argsort(columns)]
        start = None if origin is None else origin[list(key)]
        estimate, error = self._estimator.at(key, points, start)
        value = values_of(model, key, points)
        value = value if start is None else value - values_of(model, key, start[None])
        # The variance is estimated from the units and the pairs of refits, so the fewer of them
        # give the degrees of freedom.
        reach = stdtrit(min(self.n_units - 1, self.n_refits // 2), (1 + self.level) / 2) * error
        found = {"value": value, "estimate": estimate, "lower": estimate - reach}
        found["upper"] = estimate + reach
        if key in model.decomposition()[1].columns:
            # A band is widened to hold the model's own value.
            found["lower"] = np.minimum(found["lower"], value)
            found["upper"] = np.maximum(found["upper"], value)
        notes: dict[str, Any] = {"level": self.level, "complete": False}
        if origin is not None:
            notes["reference"] = row_text(model.design, origin, columns)
        if origin is not None and scale.ratio:
            found = {"ratio": found.pop("value")} | found
            found, notes["ratio"] = {k: np.exp(v) for k, v in found.items()}, scale.ratio
        table: dict[str, Floats] = {}
        for stem, values in found.items():
            table |= scale.columns(values, stem)
        frame = pd.DataFrame(table, grid_index(model, columns, grids))
        return scale.labelled(frame, "effect", **notes)


def listed_values(model: Fit, column: int, training: Training) -> Floats:
    """Return the coded values of a predictor that `Bands.table` lists."""
    values = training.x[:, column]
    if model.design.predictors[column].levels:
        return step_grid(model, column, np.empty(0), None)
    distinct = np.unique(values)
    if len(distinct) <= _MOST_LISTED:
        return distinct
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    below = training.weighted(np.ones(len(values)))[order].cumsum()
    quantiles = values[order[below.searchsorted(np.multiply(_QUANTILES, below[-1]))]]
    return np.union1d(quantiles, distinct[np.isnan(distinct)])
