"""The chart of one of a model's components."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from ..arrays import Floats, Mask
from ..design import Rows
from ..inference.stability import Stability
from ..interpretation.effects import component_at, component_index, panels_of
from ..interpretation.grids import crossed, level_codes
from ..interpretation.inputs import seen_values
from ..interpretation.scales import Scale, names_of
from ..interpretation.words import value_texts
from ..records.box_sums import locate
from ..records.model import Model
from .axis_grids import AxisGrid, grid_of_predictor, grid_on
from .charts import Chart, Panel, by_class, should_swap
from .conditions import condition
from .marks import Band, some
from .number_axis import NumberAxis
from .style import shortened

_MOST_PANELS = 10
_MOST_ROWS = 200_000
# Colours end where this share of the values does, so that a few cells cannot pale the others.
_WITHIN_COLOURS = 0.995


@dataclass(frozen=True, eq=False)
class _Cell:
    """A stretch of a predictor that panels stand for: a value in it, and its rows."""

    words: str
    code: float
    rows: Mask


class ComponentCharts:
    """Turns a model's components into charts, for chosen classes and with chosen rows."""

    def __init__(
        self, model: Model, rows: Rows | None, shown: list[int], bands: Stability | None = None
    ) -> None:
        if bands is not None and not isinstance(bands, Stability):
            raise TypeError(f"bands must come from stability(), not be {type(bands).__name__}.")
        self._model, self._rows, self._shown, self._bands = model, rows, shown, bands
        self._scale, self._nthreads = Scale(model), model.threads(None)
        self._classes = [self._scale.classes[k] for k in shown] if len(shown) > 1 else []
        self._x = np.empty((0, len(model.design.names)))
        if rows is not None:
            known = rows.x if rows.unknown is None else rows.x[~rows.unknown.any(axis=1)]
            self._x = some(known, _MOST_ROWS)

    def chart(self, columns: Sequence[int], most_steps: int) -> Chart:
        """Evaluate a component on at most about `most_steps` steps of each side of a heat map."""
        model, sums = self._model, self._model.decomposition(self._nthreads)[1]
        index = component_index(model, columns)
        cuts = dict(zip(sums.columns[index], sums.own_cuts(index), strict=True))
        cells = self._panel_cells(columns, cuts)
        drawn = [k for k in columns if k not in cells]
        grids = [self._grid(k, cuts[k], most_steps if len(drawn) > 1 else None) for k in drawn]
        if len(drawn) == 2:
            grids = [grid.reordered(grid.order_by(grid.source)) for grid in grids]
            if should_swap(*grids):
                grids, drawn = grids[::-1], drawn[::-1]
        panel_codes = [np.array([cell.code for cell in stretches]) for stretches in cells.values()]
        points = crossed(panel_codes + [grid.source for grid in grids])
        values = self._at([*cells, *drawn], points).reshape(-1, *map(len, grids), len(self._shown))
        if len(drawn) == 1:
            order = grids[0].order_by(values[0, :, 0])
            grids, values = [grids[0].reordered(order)], values[:, order]

        name, decoders = model.design.component_name(columns), model.design.predictors
        places = np.stack(
            [
                t.axis.place(decoders[k].decode(self._x[:, k]))
                for k, t in zip(drawn, grids, strict=True)
            ],
            axis=1,
        )
        panels = []
        for of_panel, where in zip(values, product(*cells.values()), strict=True):
            title = "\n".join(cell.words for cell in where)
            inside = np.logical_and.reduce([np.ones(len(places), bool), *(c.rows for c in where)])
            made = (
                [Panel(title, of_panel)]
                if len(drawn) == 1
                else by_class(title, of_panel, self._classes)
            )
            bands = self._bands_of(name, drawn, grids) if not cells else [None] * len(made)
            rows = places[inside] if len(places) else None
            panels.append(
                [replace(p, rows=rows, band=b) for p, b in zip(made, bands, strict=False)]
            )
        chart = Chart(
            name,
            "",
            "effect",
            grids,
            [panel for of_class in zip(*panels, strict=True) for panel in of_class],
            self._classes if len(drawn) == 1 else [],
            group=len(panels) if cells else 0,
        )
        if not chart.is_map or all(grid.n_levels for grid in grids):
            return chart
        usual = self._at(columns, self._x[:, columns]) if len(self._x) else values
        reach = float(np.quantile(np.abs(usual), _WITHIN_COLOURS))
        return replace(chart, reach=reach if 1.2 * reach < np.abs(values).max() else None)

    def _at(self, columns: Sequence[int], points: Floats) -> Floats:
        return component_at(self._model, columns, points, self._nthreads)[:, self._shown]

    def _grid(self, column: int, cuts: Floats, most: int | None) -> AxisGrid:
        seen = None if self._rows is None else seen_values(self._rows, column)
        return grid_of_predictor(self._model, column, cuts, most, seen)

    def _panel_cells(
        self, columns: Sequence[int], cuts: dict[int, Floats]
    ) -> dict[int, list[_Cell]]:
        """Return the cells of the predictors beyond two: the model's own, or else slices."""
        design, prepared = self._model.design, panels_of(self._model, columns)
        if prepared is not None:
            by_column = {design.position(name): prepared.cuts[name] for name in prepared.C}
        else:
            by_column = {k: cuts[k] for k in sorted(columns, key=lambda k: -len(cuts[k]))[2:]}
            if math.prod(len(edges) + 1 for edges in by_column.values()) > _MOST_PANELS:
                count = max(2, int(5.01 ** (1 / len(by_column))))
                return {k: list(self._slices(k, edges, count)) for k, edges in by_column.items()}
        return {k: list(self._cells(k, edges)) for k, edges in by_column.items()}

    def _cells(self, column: int, cuts: Floats) -> Iterator[_Cell]:
        predictor = self._model.design.predictors[column]
        edges, of_rows = np.r_[np.nan, cuts, np.nan], locate((cuts,), self._x[:, [column]])[0]
        # Cells come in the order of the levels, and that of the missing values comes last.
        codes = level_codes(predictor) if predictor.levels else np.r_[-np.inf, cuts, np.nan]
        found: dict[int, float] = {}
        for cell, code in zip(locate((cuts,), codes[:, None])[0].tolist(), codes, strict=True):
            found.setdefault(cell, code)
        for cell, code in found.items():
            yield _Cell(
                condition(self._model, column, *edges[cell : cell + 2]), code, of_rows == cell
            )

    def _slices(self, column: int, cuts: Floats, count: int) -> Iterator[_Cell]:
        predictor, grid = self._model.design.predictors[column], self._grid(column, cuts, None)
        places = np.unique(((np.arange(count) + 0.5) / count * grid.n_joined).astype(int))
        places = np.arange(len(grid)) if 0 < grid.n_levels <= count + 1 else places
        codes = np.r_[grid.source[places], grid.source[grid.n_joined :]]
        x = self._x[:, column]
        finite = codes[np.isfinite(codes)]
        nearest = finite[np.abs(np.nan_to_num(x)[:, None] - finite).argmin(axis=1)]
        nearest = np.where(np.isfinite(x) & (not grid.n_levels), nearest, x)
        for code, text in zip(codes, value_texts(predictor.decode(codes)), strict=True):
            words = f"at {shortened(predictor.name, 24)} = {text}"
            yield _Cell(words, code, np.isnan(x) if np.isnan(code) else nearest == code)

    def _bands_of(self, name: str, drawn: list[int], grids: list[AxisGrid]) -> list[Band | None]:
        """Return the spread for each panel of a component that has no others than classes."""
        table = None if self._bands is None else self._bands.effects.get(name)
        if table is None:
            return [None] * len(self._shown)
        band_grids, picks = [], []
        for k, grid in zip(drawn, grids, strict=True):
            labels = table.index.get_level_values(self._model.design.names[k])
            places = grid.axis.place(labels)
            if isinstance(grid.axis, NumberAxis):
                grid = grid_on(grid.axis, labels.unique(), np.arange(labels.nunique(False)), True)
            band_grids.append(grid)
            order = grid.places.argsort()
            picks.append(order[grid.places[order].searchsorted(places).clip(0, len(order) - 1)])
        ends: Any = np.full((2, *map(len, band_grids), len(self._shown)), np.nan)
        for end, stem in zip(ends, ("lower", "upper"), strict=True):
            end[tuple(picks)] = table[names_of(stem, self._scale.classes)].to_numpy()[
                :, self._shown
            ]
        if len(drawn) == 1:
            return [Band(band_grids[0], *ends)]
        return [Band(band_grids[0], *ends[..., place]) for place in range(len(self._shown))]
