"""The sentences under a title that tell how to read a picture."""

from collections.abc import Sequence, Sized
from typing import Any

import numpy as np
import pandas as pd

from ..inference.bands.tables import Bands
from ..interpretation.words import percent_text
from ..messages import counted
from .charts import Chart

GREY_BARS = "Grey bars show where the data are."


def reading_aid(charts: Sequence[Chart], bands: Any) -> list[str]:
    """Explain the marks that these charts have besides their values."""
    notes = [GREY_BARS] if any(chart.is_shaded for chart in charts) else []
    panels = [(chart, panel) for chart in charts for panel in chart.panels]
    if any(chart.has_dots(panel) for chart, panel in panels):
        notes.append("Fine specks on a map are some of the rows.")
    if any(panel.support is not None and panel.support.min() < 0.5 for _, panel in panels):
        notes.append("Parts with few or no rows are faded, and may run off the scale.")
    if omitted := sum(chart.n_omitted for chart in charts):
        notes.append(f"Left out: {counted(omitted, 'panel')} of only a handful of rows.")
    banded = [(chart, panel.band) for chart, panel in panels if panel.band is not None]
    on_maps = [chart.is_map for chart, _ in banded]
    if banded and isinstance(bands, Bands):
        notes.append(intervals_in_words(bands.level, not all(on_maps), any(on_maps)))
    elif banded:
        middle = f"the middle {percent_text(bands.level)} of {bands.source}"
        notes.append(f"Bands span {middle}: a spread, not a confidence interval.")
    if any(
        not chart.is_map and np.any((band < chart.extent[0]) | (band > chart.extent[1]))
        for chart, band in banded
    ):
        notes.append("A band may run off the scale.")
    return notes


def intervals_in_words(level: float, on_lines: bool, on_maps: bool) -> str:
    """Say how confidence intervals are drawn."""
    notes = [f"Bands are pointwise {percent_text(level)} confidence intervals."] * on_lines
    notes += [f"Dots mark where a {percent_text(level)} interval shows an effect."] * on_maps
    return " ".join(notes)


def shares_caveat(shares: "pd.Series[float]") -> list[str]:
    """Explain shares of variance that do not add up to 100%, if these do not."""
    if shares.max() > 1:
        return ["A share is over 100% where correlated terms partly cancel it."]
    if len(shares) and abs(shares.sum() - 1) > 0.05:
        return ["The shares of correlated terms do not add up to 100%."]
    return []


def left_out(table: Sized, shown: Sized) -> str:
    """Count what is not drawn, in a sentence that starts with a space, or else return ""."""
    count = len(table) - len(shown)
    return f" Not drawn: {counted(count, 'other')}." if count else ""
