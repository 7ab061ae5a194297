"""The points at which a chart is evaluated: its panels, crossed with its one or two sides."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from ..arrays import Columns, Floats
from ..design import Design, Training
from ..interpretation.grids import crossed
from ..records.footprints import Footprint
from .axis_grids import AxisGrid
from .facets import Facet
from .marks import some
from .support import Support

_MOST_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Lattice:
    """Points in the order of the panels, then across, then up.

    Attributes
    ----------
    facets : dict
        The predictors that vary from panel to panel, by column.
    sides : dict
        The axes within a panel. A key is one column, or several one-hot columns that are drawn as
        one factor. The `source` of such a factor's level is the column that is 1.
    """

    facets: dict[int, Facet]
    sides: dict[Columns, AxisGrid]

    @property
    def grids(self) -> list[AxisGrid]:
        """What runs across, and then what runs up."""
        return list(self.sides.values())

    @property
    def titles(self) -> list[str]:
        """Each panel's conditions."""
        return ["\n".join(words) for words in product(*(f.words for f in self.facets.values()))]

    @property
    def is_plain(self) -> bool:
        """Whether each side is a single column, so that rows have a place on it."""
        return all(len(columns) == 1 for columns in self.sides)

    @cached_property
    def points(self) -> dict[int, Floats]:
        """Each column's coded values at all points."""
        codes = [facet.codes for facet in self.facets.values()] + [g.source for g in self.grids]
        owners = [(k,) for k in self.facets] + list(self.sides)
        return {
            k: values if len(columns) == 1 else (values == k) * 1.0
            for columns, values in zip(owners, crossed(codes).T, strict=True)
            for k in columns
        }

    def sorted_by(self, *sizes: Floats) -> "Lattice":
        """Sort each side by these sizes, if it has many levels in no order of their own."""
        pairs = zip(self.sides.items(), sizes, strict=True)
        return replace(self, sides={k: g.sorted_by(by) for (k, g), by in pairs})

    def places(self, design: Design, x: Floats) -> Floats:
        """Return where coded rows lie along the sides: (rows, sides)."""
        values = [design.predictors[k].decode(x[:, k]) for (k,) in self.sides]
        return np.stack([g.axis.place(v) for g, v in zip(self.grids, values, strict=True)], axis=1)

    def rows_by_panel(self, rows: Training) -> list[Floats]:
        """Return the `places` of some of each panel's rows."""
        chosen = some(np.arange(len(rows)), _MOST_ROWS)
        if rows.unknown is not None:
            chosen = chosen[~rows.unknown[chosen][:, list(self.points)].any(axis=1)]
        x = rows.x[chosen]
        places, everywhere = self.places(rows.design, x), np.ones(len(x), bool)
        inside = [facet.holds(x[:, k]) for k, facet in self.facets.items()]
        return [places[np.all([everywhere, *marks], axis=0)] for marks in product(*inside)]

    def support(self, footprint: Footprint) -> Support:
        """Look up the rows behind each point."""
        cuts = {k: facet.cuts for k, facet in self.facets.items()}
        for (k,), grid in self.sides.items():
            is_missing = np.isnan(grid.source)
            cuts[k] = np.r_[
                [-np.inf] * bool(is_missing.any()), np.sort(grid.source[~is_missing])[1:]
            ]
        numbers = [k for (k,), grid in self.sides.items() if not grid.n_levels]
        return Support.of(footprint, cuts, self.points, numbers)
