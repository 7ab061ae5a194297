"""The panels of a term of more than two predictors."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Mask
from ..interpretation.effects import panels_of
from ..interpretation.grids import level_codes
from ..interpretation.words import value_texts
from ..records.box_sums import locate
from ..records.fit import Fit
from .axis_grids import grid_of_predictor
from .conditions import condition
from .text import shortened

_MOST_PANELS = 10


@dataclass(frozen=True, eq=False)
class Facet:
    """A predictor along which panels differ.

    Attributes
    ----------
    codes : ndarray
        The coded value at which each panel is evaluated.
    words : list of str
    cuts : ndarray
        A panel's rows are those in the same cell of these as its code.
    """

    codes: Floats
    words: list[str]
    cuts: Floats

    def holds(self, x: Floats) -> Mask:
        """Mark the coded values that belong to each panel: (panels, values)."""
        panels, cells = (locate((self.cuts,), values[:, None]) for values in (self.codes, x))
        return np.asarray(cells == panels.T)


def prepared_facets(model: Fit, columns: Sequence[int]) -> dict[int, Facet] | None:
    """Return the panels with which a pruned model predicts, if it has such for a component."""
    if (prepared := panels_of(model, columns)) is None:
        return None
    cuts = {model.design.position(name): prepared.cuts[name] for name in prepared.C}
    return {k: _cells(model, k, along) for k, along in cuts.items()}


def facets_along(model: Fit, cuts: Mapping[int, Floats]) -> dict[int, Facet]:
    """Return a panel for every cell of these cuts by column, or for a few slices of many."""
    if math.prod(len(along) + 1 for along in cuts.values()) <= _MOST_PANELS:
        return {k: _cells(model, k, along) for k, along in cuts.items()}
    # About four panels in all. The extra 0.01 keeps a root from being rounded down.
    count = max(2, int(4.01 ** (1 / len(cuts))))
    return {k: _slices(model, k, along, count) for k, along in cuts.items()}


def _cells(model: Fit, column: int, cuts: Floats) -> Facet:
    """Return a panel for each cell between the cuts."""
    predictor, edges = model.design.predictors[column], np.r_[np.nan, cuts, np.nan]
    # Cells come in the order of the levels, and that of the missing values comes last.
    codes = level_codes(predictor) if predictor.levels else np.r_[-np.inf, cuts, np.nan]
    cells = locate((cuts,), codes[:, None])[0]
    first = np.sort(np.unique(cells, return_index=True)[1])
    words = [condition(model, column, *edges[cell : cell + 2]) for cell in cells[first]]
    return Facet(codes[first], words, cuts)


def _slices(model: Fit, column: int, cuts: Floats, count: int) -> Facet:
    """Return panels at about `count` values: the commonest levels, or numbers across the data."""
    predictor, grid = model.design.predictors[column], grid_of_predictor(model, column, cuts)
    if grid.n_levels:
        commonest = np.argsort(-grid.shade[:, 2], kind="stable")[: count + 1]
        codes, edges = grid.source[np.sort(commonest)], np.sort(grid.source[~np.isnan(grid.source)])
    else:
        # Cuts are training values, so even steps among them follow the rows.
        places = np.arange(1, 2 * count) / (2 * count) * grid.n_joined
        middles, edges = (np.unique(grid.source[places[i::2].astype(int)]) for i in (0, 1))
        codes = np.r_[middles, grid.source[grid.n_joined :]]
    texts = value_texts(predictor.decode(codes))
    edges = np.union1d(edges, [-np.inf] * bool(np.isnan(codes).any()))
    return Facet(codes, [f"at {shortened(predictor.name, 24)} = {text}" for text in texts], edges)
