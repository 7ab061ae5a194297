"""The chart of one of a model's components, or of several that are read as one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Columns, Floats
from ..design import Training
from ..inference.stability import Stability
from ..interpretation.effects import sum_at
from ..interpretation.grids import MOST_LINES
from ..interpretation.merging import NONE_SET, Merged, are_one_hot
from ..interpretation.scales import Scale
from ..records.fit import Fit
from ..records.footprints import Footprint, counted_on
from ..records.marginals import marginal_of
from .axis_grids import AxisGrid, grid_of_predictor, on_levels
from .bands import band_at, band_cuts, band_table
from .charts import Chart, as_lines, by_class, should_swap
from .facets import facets_along, prepared_facets
from .lattice import Lattice
from .limits import Limits, scale_ends
from .look import Look
from .marks import Panel
from .support import Support

_MOST_FACETS = 3
# This share of the rows may lie beyond each end of a heat map's colours.
_BEYOND_COLOURS = 0.0025
# A band widens in a number's tails, and may leave the scale for this share of the rows.
_BEYOND_BANDS = 0.01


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
        if len(flags) <= 2 and len(plain) + len(flags) <= 2 + _MOST_FACETS:
            name = ":".join(sorted(parts, key=self.merged.key))
            yield self._chart(name, members, plain, flags, most_steps)
            return
        for index in members:
            columns = sums.columns[index]
            yield self._chart(design.component_name(columns), [index], columns, {}, most_steps)

    def _chart(
        self,
        name: str,
        members: list[int],
        plain: Sequence[int],
        flags: dict[str, Columns],
        most_steps: int,
    ) -> Chart:
        """Chart the `plain` columns, and each set of one-hot columns as a single factor."""
        model, scale, cuts = self.model, Scale(self.model), self._cuts(members, plain)
        is_component = len(members) == 1 and not flags
        table = band_table(self.bands, model, plain, self.reference) if is_component else None
        facets = prepared_facets(model, plain) if is_component else None
        if facets is None:
            # The sides of the picture go to merged predictors first, and then to those with the
            # most cuts. The others vary from panel to panel.
            sizes = {k: len(columns) for columns in self.merged.columns.values() for k in columns}
            ranked = sorted(plain, key=lambda k: (-sizes[k], -len(cuts[k])))
            facets = facets_along(model, {k: cuts[k] for k in ranked[2 - len(flags) :]})
        most = most_steps if len(plain) + len(flags) > 1 else None
        sides: dict[Columns, AxisGrid] = {
            (k,): self._grid(k, cuts[k], table, most) for k in plain if k not in facets
        }
        sides |= {columns: self._one_hot_grid(part, columns) for part, columns in flags.items()}
        lattice = self._arranged(members, Lattice(facets, sides))

        grids, values = lattice.grids, self._at(members, lattice)
        is_map = len(grids) == 2 and not as_lines(grids[0], grids[1], self._most_lines)
        band = None
        # On a map a band is drawn as dots that suggest a test, which the spread of refits is not.
        if table is not None and not (is_map and isinstance(self.bands, Stability)):
            band = band_at(table, model, lattice.points)[..., self.shown]
        footprint = None if flags else self._footprint(cuts)
        support = None if footprint is None else lattice.support(footprint)
        panels = self._panels(lattice, values, band, support)
        classes = [scale.classes[k] for k in self.shown] if len(self.shown) > 1 else []
        chart = Chart(
            name,
            "",
            "effect",
            grids,
            panels if len(grids) == 1 else by_class(panels, classes),
            classes if len(grids) == 1 else [],
            limits=_limits(values, band, support, grids, is_map),
            group=len(panels) if facets else 0,
            n_omitted=len(lattice.titles) - len(panels),
            most_lines=self._most_lines,
            look=self.look,
        )
        if self.reference is not None and not facets and not flags:
            [place] = lattice.places(model.design, self.reference[None])
            chart = replace(chart, reference=list(place))
        if self.reference is not None and scale.ratio:
            chart = replace(chart, label=scale.ratio, are_ratios=True)
        return chart

    @property
    def _most_lines(self) -> int:
        """Many long lines tangle, but only lines can show the spread of refits."""
        return MOST_LINES if isinstance(self.bands, Stability) else 4

    def _arranged(self, members: list[int], lattice: Lattice) -> Lattice:
        """Choose what runs across. Sort many levels by effect, or in a pair as the fit did."""
        if len(lattice.grids) == 1:
            return lattice.sorted_by(self._at(members, lattice)[:, 0])
        lattice = lattice.sorted_by(*(grid.source for grid in lattice.grids))
        if should_swap(lattice.grids[0], lattice.grids[1], self._most_lines):
            return replace(lattice, sides=dict(reversed(lattice.sides.items())))
        return lattice

    def _cuts(self, members: list[int], columns: Sequence[int]) -> dict[int, Floats]:
        sums, cuts = self.model.decomposition()[1], {k: np.empty(0) for k in columns}
        for index in members:
            for k, along in zip(sums.columns[index], sums.own_cuts(index), strict=True):
                if k in cuts:
                    cuts[k] = np.union1d(cuts[k], along)
        return cuts

    def _grid(
        self, column: int, cuts: Floats, band: pd.DataFrame | None, most: int | None
    ) -> AxisGrid:
        seen = None if self.rows is None else marginal_of(self.rows, column)
        if band is not None:
            cuts = np.union1d(cuts, band_cuts(band, self.model.design.predictors[column]))
        return grid_of_predictor(self.model, column, cuts, most, seen)

    def _one_hot_grid(self, name: str, columns: Columns) -> AxisGrid:
        """Lay out one-hot columns as levels, whose `source` is the column that is 1, or else -1."""
        marginals = [self.model.marginals[k] for k in columns]
        counts = [float(m.counts[m.edges == 1].sum()) for m in marginals]
        names = [self.model.design.names[k] for k in columns]
        rest = marginals[0].n_rows - sum(counts)
        # Weighted counts are rounded, so each column's may be off by a row.
        if rest > (0 if self.model.design.weights is None else len(columns)):
            names, counts, columns = [*names, NONE_SET], [*counts, rest], (*columns, -1)
        return on_levels(pd.CategoricalIndex(names, name=name), np.array(columns), np.array(counts))

    def _at(self, members: list[int], lattice: Lattice) -> Floats:
        """Evaluate the sum, less its value at any reference: (points, classes)."""
        sums = self.model.decomposition()[1]
        columns = sorted(set().union(*(sums.columns[index] for index in members)))
        x = np.stack([lattice.points[k] for k in columns], axis=1)
        if self.reference is not None:
            x = np.vstack([x, self.reference[columns]])
        values = sum_at(self.model, members, columns, x, self.model.threads(None))[:, self.shown]
        return values if self.reference is None else values[:-1] - values[-1]

    def _footprint(self, cuts: dict[int, Floats]) -> Footprint | None:
        if self.rows is not None:
            return next(counted_on(cuts, self.rows, [cuts]))
        within = [f for f in getattr(self.model, "footprints", ()) if set(f.columns) <= set(cuts)]
        # The histogram of one predictor does not tell which parts of a map are empty.
        best = max(within, key=lambda footprint: len(footprint.columns), default=None)
        return best if best is not None and len(best.columns) >= min(2, len(cuts)) else None

    def _panels(
        self, lattice: Lattice, values: Floats, band: Floats | None, support: Support | None
    ) -> list[Panel]:
        """Cut (points, classes) into panels, without those of a handful of rows."""
        titles, grids = lattice.titles, lattice.grids
        shape = (len(titles), *map(len, grids), len(self.shown))
        parts: dict[str, Any] = {"values": values.reshape(shape)}
        if band is not None:
            parts["band"] = band.reshape(2, *shape).swapaxes(0, 1)
        if self.rows is not None and lattice.is_plain:
            parts["rows"] = lattice.rows_by_panel(self.rows)
        kept: Any = range(len(titles))
        if support is not None:
            is_kept = support.mass.reshape(len(titles), -1).sum(axis=1) >= support.handful
            kept = np.flatnonzero(is_kept) if is_kept.any() else kept
            # A main effect's curve has the data's shading under it, and needs no fading.
            if len(grids) == 2 or grids[0].n_levels:
                parts["support"] = support.level.repeat(len(self.shown)).reshape(shape)
        return [Panel(titles[i], **{key: part[i] for key, part in parts.items()}) for i in kept]


def _limits(
    values: Floats,
    band: Floats | None,
    support: Support | None,
    grids: list[AxisGrid],
    is_map: bool,
) -> Limits:
    """Return the ends of a chart's scale, which a few extreme rows do not stretch."""
    if is_map:
        return scale_ends(values, support, _BEYOND_COLOURS)
    if support is not None and len(grids) == 2:
        # Only the faded part of a line may leave the scale.
        low, high = scale_ends(values[support.level >= 0.5])
    else:
        low, high = scale_ends(values, support)
    if band is None:
        return low, high
    lower, upper = scale_ends(band, support, 0 if grids[0].n_levels else _BEYOND_BANDS)
    return min(low, lower), max(high, upper)
