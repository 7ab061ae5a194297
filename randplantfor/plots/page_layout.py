"""A page, divided into an area for each chart."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import pyplot
from matplotlib.figure import Figure
from matplotlib.layout_engine import LayoutEngine

from ..messages import counted
from . import style
from .charts import PAGE_WIDTH, Chart
from .look import Look

# The inches of a chart of one plain panel.
_WIDTH, _HEIGHT = 3.9, 2.9
# In inches: the space around a panel's labels, an area's title, and a colour bar.
_PAD, _TITLE, _BAR = 0.07, 0.3, 0.12


class _AreaByArea(LayoutEngine):
    """Fits each area's panels between their labels.

    matplotlib's constrained layout solves for all areas at once, in cubic time.
    """

    _adjust_compatible = _colorbar_gridspec = False

    def execute(self, fig: Figure) -> None:
        for area in dict.fromkeys(ax.figure for ax in fig.axes):
            _fit(area)


def _fit(area: Any) -> None:
    """Make an area's panels equally large, and as large as their labels allow."""
    panels = [ax for ax in area.axes if ax.get_label() != "<colorbar>"]
    bars = [ax for ax in area.axes if ax not in panels]
    (width, height), specs = area.bbox.size / area.dpi, [ax.get_subplotspec() for ax in panels]
    down, across = specs[0].get_geometry()[:2]
    rows, columns = np.divmod([spec.num1 for spec in specs], across)
    # How far the labels reach beyond each column's sides, and beyond each row's.
    left, right, below, above = np.zeros(across), np.zeros(across), np.zeros(down), np.zeros(down)
    reaches = np.transpose([_reach(ax) for ax in panels])
    for side, of, reach in zip(
        (left, below, right, above), (columns, rows) * 2, reaches, strict=True
    ):
        np.maximum.at(side, of, reach + _PAD)
    beside = sum(_BAR + _reach(bar)[2] + _PAD for bar in bars)
    free = height - 2 * _PAD - _TITLE * bool(area.get_suptitle()) - below.sum() - above.sum()
    wide = max(0.2, (width - beside - left.sum() - right.sum()) / across)
    high = max(0.2, free / down)
    x = (left + wide + right).cumsum() - right - wide
    y = 2 * _PAD + (below + high + above)[::-1].cumsum()[::-1] - above - high
    boxes = [(x[j], y[i], wide, high) for i, j in zip(rows, columns, strict=True)]
    boxes += [(width - beside, y[-1], _BAR, y[0] + high - y[-1])] * len(bars)
    for ax, box in zip([*panels, *bars], boxes, strict=True):
        ax.set_position(np.divide(box, [width, height] * 2))
        ax.set_in_layout(True)


def _reach(ax: Any) -> Any:
    """Return the inches that labels take to the left of, below, to the right of and above axes."""
    outer = ax.get_tightbbox(for_layout_only=True).extents
    return ((outer - ax.bbox.extents) * [-1, -1, 1, 1] / ax.figure.dpi).clip(0)


def new_page(
    charts: Sequence[Chart], title: str, note: str, look: Look, foot: float = 0
) -> tuple[Figure, list[Any]]:
    """Open a page with an area for each chart, and leave its last `foot` inches free."""
    sizes = [chart.size(_WIDTH, _HEIGHT) for chart in charts]
    most = max(1, int((look.width or PAGE_WIDTH) / (_WIDTH - 0.5)))
    slot = max((look.width or PAGE_WIDTH) / most, _WIDTH)
    slots = [min(most, int(np.ceil(width / slot - 0.1))) for width, _ in sizes]
    # Four plain charts look better as a square than as a row of three and one left over.
    across = min(most, 2 if slots == [1] * 4 else max(sum(slots), 2))
    rows = _packed(slots, across)
    width = look.width or slot * across
    strip = style.heading_height(note, width) + _PAD
    heights = np.array([max(sizes[i][1] for i in row) for row in rows])
    if look.height is not None and rows:
        heights *= (look.height - strip - foot) / heights.sum()
        if heights.min() < 1.5:
            raise ValueError(
                f"{counted(len(sizes), 'component')} do not fit in {look.height:g} inches. "
                "Draw fewer with top=, or give only the width as size."
            )
    total = strip + heights.sum() + foot
    figure = pyplot.figure(figsize=(width, total), layout=_AreaByArea())
    ratios = [strip, *heights, *[foot] * bool(foot)]
    strips = figure.subfigures(len(ratios), 1, squeeze=False, height_ratios=ratios)[:, 0]
    style.heading(strips[0], title, note, 13)
    areas: dict[int, Any] = {}
    for row, area in zip(rows, strips[1:], strict=False):
        widths = [slots[place] for place in row]
        widths += [across - sum(widths)] * (sum(widths) < across)
        parts = area.subfigures(1, len(widths), squeeze=False, width_ratios=widths)[0]
        areas.update(zip(row, parts, strict=False))
    return figure, [areas[place] for place in range(len(sizes))]


def _packed(slots: Sequence[int], across: int) -> list[list[int]]:
    """Put each chart, which needs so many slots, into the first row that has them free."""
    rows: list[list[int]] = []
    free: dict[int, int] = {}
    for place, needed in enumerate(slots):
        row = next((row for row, count in free.items() if count >= needed), len(rows))
        if row == len(rows):
            rows.append([])
            free[row] = across
        rows[row].append(place)
        free[row] -= needed
        if not free[row]:
            del free[row]
    return rows
