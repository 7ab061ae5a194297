"""The chart of one of a model's components, or of several that are read as one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Columns, Floats
from ..design import Training
from ..interpretation.effects import sum_at
from ..interpretation.grids import crossed
from ..interpretation.merging import NONE_SET, Merged, are_one_hot
from ..interpretation.scales import Scale
from ..records.fit import Fit
from ..records.footprints import Footprint, counted_on
from ..records.marginals import marginal_of
from .axis_grids import AxisGrid, grid_of_predictor, on_levels
from .bands import band_at, band_cuts
from .charts import Chart, as_lines, by_class, should_swap
from .facets import Facet, facets_along, prepared_facets
from .look import Look
from .marks import Panel, some
from .support import Support, scale_ends

_MOST_ROWS = 20_000
_MOST_FACETS = 3
# The colours of a map end where all but this share of the rows do.
_BEYOND_COLOURS = 0.0025


@dataclass(frozen=True, eq=False)
class ComponentCharts:
    """Turns a model's components into charts.

    Attributes
    ----------
    model : Fit
    rows : Training or None
        The rows to show, if not the model's own summary of its training rows.
    shown : list of int
        The reported scores to draw.
    merged : Merged
    bands : Bands, Stability or None
    reference : ndarray or None
        The coded row at which every component counts as 0.
    look : Look
    """

    model: Fit
    rows: Training | None
    shown: list[int]
    merged: Merged
    bands: Any
    reference: Floats | None
    look: Look

    def charts(self, parts: Sequence[str], members: list[int], most_steps: int) -> Iterator[Chart]:
        """Yield the chart of a sum of components, or one of each if no picture holds them all.

        `parts` are the sum's predictors after merging, the first of which runs across if it can.
        """
        design, sums = self.model.design, self.model.decomposition()[1]
        used = set().union(*(sums.columns[index] for index in members))
        groups = {name: self.merged.columns[name] for name in parts}
        flags = {name: ks for name, ks in groups.items() if are_one_hot(self.model, ks)}
        plain = [k for name in parts if name not in flags for k in groups[name] if k in used]
        if len(members) > 1 and (len(flags) > 2 or len(plain) + len(flags) > 2 + _MOST_FACETS):
            for index in members:
                columns = sums.columns[index]
                yield self._chart(design.component_name(columns), [index], columns, {}, most_steps)
        else:
            yield self._chart(
                ":".join(sorted(parts, key=self.merged.key)), members, plain, flags, most_steps
            )

    def _chart(
        self,
        name: str,
        members: list[int],
        plain: Sequence[int],
        flags: dict[str, Columns],
        most_steps: int,
    ) -> Chart:
        """Chart the `plain` columns, and each set of one-hot columns as a single factor."""
        model, cuts = self.model, self._cuts(members, plain)
        facets = prepared_facets(model, plain) if len(members) == 1 and not flags else None
        if facets is None:
            # Merged predictors stay together on the map. Otherwise the finest two do.
            sizes = {k: len(ks) for ks in self.merged.columns.values() for k in ks}
            ranked = sorted(plain, key=lambda k: (-sizes[k], -len(cuts[k])))
            facets = facets_along(model, {k: cuts[k] for k in ranked[max(0, 2 - len(flags)) :]})
        drawn = [k for k in plain if k not in facets]
        most = most_steps if len(drawn) + len(flags) > 1 else None
        sides = {(k,): self._grid(k, cuts[k], name, most) for k in drawn}
        sides |= {columns: self._one_hot_grid(part, columns) for part, columns in flags.items()}
        if len(sides) == 2 and should_swap(*sides.values()):
            sides = dict(reversed(sides.items()))
        points = _points(facets, sides)
        values = self._at(members, points)
        # Many levels are sorted: alone by their effect, and otherwise as the fit ordered them.
        sides = {
            columns: grid.reordered(
                grid.order_by(values[: len(grid), 0] if len(sides) == 1 else grid.source)
            )
            for columns, grid in sides.items()
        }
        if any(getattr(grid.axis, "is_rearranged", False) for grid in sides.values()):
            points = _points(facets, sides)
            values = self._at(members, points)
        grids, scale = list(sides.values()), Scale(model)
        is_map = len(grids) == 2 and not as_lines(*grids)
        band = band_at(self.bands, model, name, points, self.reference, is_map)
        band = None if band is None else band[..., self.shown]
        support = None if flags else self._support(cuts, facets, sides, points)
        scaled = values if band is None or is_map else np.concatenate([band, values[None]])
        classes = [scale.classes[k] for k in self.shown] if len(self.shown) > 1 else []
        panels, n_omitted = self._panels(facets, sides, values, band, support)
        if len(grids) == 2:
            split = [by_class(panel, classes) for panel in panels]
            panels = [panel for of_class in zip(*split, strict=True) for panel in of_class]
        is_ratio = self.reference is not None and scale.ratio is not None
        is_marked = self.reference is not None and not facets and not flags
        return Chart(
            name,
            "",
            str(scale.ratio) if is_ratio else "effect",
            grids,
            panels,
            classes if len(grids) == 1 else [],
            limits=scale_ends(scaled, support, _BEYOND_COLOURS * is_map),
            group=len(panels) // (len(classes) or 1) if facets else 0,
            reference=self._places(sides, np.atleast_2d(self.reference))[0].tolist()
            if is_marked
            else [],
            are_ratios=is_ratio,
            n_omitted=n_omitted,
            look=self.look,
        )

    def _cuts(self, members: list[int], columns: Sequence[int]) -> dict[int, Floats]:
        sums, cuts = self.model.decomposition()[1], {k: np.empty(0) for k in columns}
        for index in members:
            for k, along in zip(sums.columns[index], sums.own_cuts(index), strict=True):
                if k in cuts:
                    cuts[k] = np.union1d(cuts[k], along)
        return cuts

    def _grid(self, column: int, cuts: Floats, name: str, most: int | None) -> AxisGrid:
        seen = None if self.rows is None else marginal_of(self.rows, column)
        cuts = np.union1d(cuts, band_cuts(self.bands, self.model, name, column))
        return grid_of_predictor(self.model, column, cuts, most, seen)

    def _one_hot_grid(self, name: str, columns: Columns) -> AxisGrid:
        """Lay out one-hot columns as levels, whose `source` is the column that is 1, or else -1."""
        marginals = [self.model.marginals[k] for k in columns]
        counts = [float(m.counts[m.edges == 1].sum()) for m in marginals]
        names = [self.model.design.names[k] for k in columns]
        if (rest := marginals[0].n_rows - sum(counts)) > len(columns) * (
            self.model.design.weights is not None
        ):
            names, counts, columns = [*names, NONE_SET], [*counts, rest], (*columns, -1)
        return on_levels(pd.CategoricalIndex(names, name=name), np.array(columns), np.array(counts))

    def _at(self, members: list[int], points: dict[int, Floats]) -> Floats:
        sums = self.model.decomposition()[1]
        columns = sorted(set().union(*(sums.columns[index] for index in members)))
        x = np.stack([points[k] for k in columns], axis=1)
        if self.reference is not None:
            x = np.vstack([x, self.reference[columns]])
        values = sum_at(self.model, members, columns, x, self.model.threads(None))[:, self.shown]
        return values if self.reference is None else values[:-1] - values[-1]

    def _footprint(self, cuts: dict[int, Floats]) -> Footprint | None:
        if self.rows is not None:
            return next(counted_on(cuts, self.rows, [cuts]))
        within = [f for f in getattr(self.model, "footprints", ()) if set(f.columns) <= set(cuts)]
        # One predictor's rows tell nothing about a map.
        best = max(within, key=lambda footprint: len(footprint.columns), default=None)
        return best if best is not None and len(best.columns) >= min(2, len(cuts)) else None

    def _support(
        self,
        cuts: dict[int, Floats],
        facets: dict[int, Facet],
        sides: dict[Columns, AxisGrid],
        points: dict[int, Floats],
    ) -> Support | None:
        if (footprint := self._footprint(cuts)) is None:
            return None
        cells = {k: facet.cuts for k, facet in facets.items()}
        for (k,), grid in sides.items():
            starts = np.sort(grid.source[~np.isnan(grid.source)])[1:]
            cells[k] = np.r_[[-np.inf] * bool(np.isnan(grid.source).any()), starts]
        smooth = [k for (k,), grid in sides.items() if not grid.n_levels]
        return Support.of(footprint, cells, points, smooth)

    def _places(self, sides: dict[Columns, AxisGrid], x: Floats) -> Floats:
        """Return where coded rows lie along the sides: (rows, sides)."""
        predictors = self.model.design.predictors
        places = [grid.axis.place(predictors[k].decode(x[:, k])) for (k,), grid in sides.items()]
        return np.stack(places, axis=1)

    def _panels(
        self,
        facets: dict[int, Facet],
        sides: dict[Columns, AxisGrid],
        values: Floats,
        band: Floats | None,
        support: Support | None,
    ) -> tuple[list[Panel], int]:
        """Cut (points, classes) into panels, and count those left out for their few rows."""
        shape = (-1, *map(len, sides.values()), len(self.shown))
        values, x = values.reshape(shape), None
        if self.rows is not None and all(len(columns) == 1 for columns in sides):
            chosen = some(np.arange(len(self.rows)), _MOST_ROWS)
            if self.rows.unknown is not None:
                chosen = chosen[
                    ~self.rows.unknown[chosen][:, [*facets, *sum(sides, ())]].any(axis=1)
                ]
            x = self.rows.x[chosen]
        is_kept, level = np.ones(len(values), bool), None
        if support is not None:
            is_kept = support.mass.reshape(len(values), -1).sum(axis=1) >= support.handful
            is_kept |= not is_kept.any()
            # A main effect's curve has the data's shading under it, and needs no fading.
            if facets or len(sides) == 2 or next(iter(sides.values())).n_levels:
                level = support.level.repeat(len(self.shown)).reshape(shape)
        panels, places = [], None if x is None else self._places(sides, x)
        for i, where in enumerate(np.ndindex(*(len(facet.codes) for facet in facets.values()))):
            if is_kept[i]:
                pairs = list(zip(facets.items(), where, strict=True))
                panel = Panel("\n".join(facet.words[j] for (_, facet), j in pairs), values[i])
                if x is not None and places is not None:
                    inside = [facet.holds(j, x[:, k]) for (k, facet), j in pairs]
                    panel = replace(
                        panel, rows=places[reduce(np.logical_and, inside, np.ones(len(x), bool))]
                    )
                band_of = None if band is None else band.reshape(2, *values.shape)[:, i]
                panels.append(
                    replace(panel, band=band_of, support=None if level is None else level[i])
                )
        return panels, int((~is_kept).sum())


def _points(facets: dict[int, Facet], sides: dict[Columns, AxisGrid]) -> dict[int, Floats]:
    """Cross the panels and the sides, and return each column's coded values at all points."""
    grids = [facet.codes for facet in facets.values()] + [grid.source for grid in sides.values()]
    points = {}
    for columns, codes in zip([*zip(facets), *sides], crossed(grids).T, strict=True):
        points |= {k: codes if len(columns) == 1 else (codes == k) * 1.0 for k in columns}
    return points
