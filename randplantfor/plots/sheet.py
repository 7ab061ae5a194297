"""A page, divided into an area for each chart."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..messages import counted
from . import style
from .charts import PAGE_WIDTH, Chart
from .look import Look

# The inches of a chart of one plain panel.
_WIDTH, _HEIGHT = 3.9, 2.9


def new_page(
    charts: Sequence[Chart], title: str, note: str, look: Look
) -> tuple[Figure, list[Any]]:
    """Open a page with an area for each chart. An area goes into the first row with room."""
    sizes = [chart.size(_WIDTH, _HEIGHT) for chart in charts]
    most = max(1, int((look.width or PAGE_WIDTH) / (_WIDTH - 0.5)))
    slot = max((look.width or PAGE_WIDTH) / most, _WIDTH)
    slots = [min(most, int(np.ceil(width / slot - 0.1))) for width, _ in sizes]
    across = min(most, 2 if slots == [1] * 4 else max(sum(slots), 2))
    rows: list[list[int]] = []
    for place, needed in enumerate(slots):
        with_room = [row for row in rows if sum(slots[i] for i in row) + needed <= across]
        if with_room:
            with_room[0].append(place)
        else:
            rows.append([place])
    width = look.width or slot * across
    strip = style.heading_height(note, width)
    heights = np.array([max(sizes[i][1] for i in row) for row in rows])
    if look.height is not None and rows:
        heights *= (look.height - strip) / heights.sum()
        if heights.min() < 1.5:
            raise ValueError(
                f"{counted(len(sizes), 'component')} do not fit in {look.height:g} inches. "
                "Draw fewer with top=, or give only the width as size."
            )
    total = strip + heights.sum()
    figure = style.new_figure(width, total)
    grid: dict[str, Any] = {
        "height_ratios": [strip, *heights],
        "hspace": 0.12 * (len(rows) + 1) / total,
    }
    strips = figure.subfigures(len(rows) + 1, 1, squeeze=False, **grid)[:, 0]
    style.heading(strips[0], title, note, 13)
    areas: dict[int, Any] = {}
    for row, area in zip(rows, strips[1:], strict=True):
        widths = [slots[place] for place in row]
        widths += [across - sum(widths)] * (sum(widths) < across)
        parts = area.subfigures(1, len(widths), squeeze=False, width_ratios=widths)[0]
        areas.update(zip(row, parts, strict=False))
    return figure, [areas[place] for place in range(len(sizes))]
