"""The intervals of `uncertainty` and the spreads of `stability`, at the points of a chart."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..design import Predictor
from ..inference.stability import Stability
from ..interpretation.scales import Scale, names_of
from ..interpretation.words import percent_text
from ..records.fit import Fit


def check_bands(bands: Any, reference: Floats | None) -> None:
    """Check a ``bands`` argument."""
    if bands is not None and not isinstance(bands, Stability):
        raise TypeError(
            f"bands must come from uncertainty() or stability(), not be {type(bands).__name__}."
        )
    if isinstance(bands, Stability) and reference is not None:
        raise ValueError("Against a reference, bands must come from uncertainty().")


def bands_in_words(bands: Any, on_lines: bool, on_maps: bool) -> str:
    """Say what the bands mean."""
    level = percent_text(bands.level)
    if isinstance(bands, Stability):
        return (
            f"Bands span the middle {level} of {bands.source}: a spread, not a confidence interval."
            * on_lines
        )
    notes = [f"Bands are pointwise {level} confidence intervals."] * on_lines
    return " ".join(notes + [f"Dots mark where the {level} interval excludes no effect."] * on_maps)


def band_table(
    bands: Any, model: Fit, columns: Sequence[int], reference: Floats | None
) -> pd.DataFrame | None:
    """Return the table of a component's band, if there is one."""
    return None if bands is None else bands.effects.get(model.design.component_name(columns))


def band_cuts(table: pd.DataFrame, predictor: Predictor) -> Floats:
    """Return the coded values at which a band can step."""
    labels = table.index.get_level_values(predictor.name)
    return np.unique(predictor.encode(labels.dropna().unique()))[1:]


def band_at(table: pd.DataFrame, model: Fit, points: dict[int, Floats]) -> Floats:
    """Return a band at coded points, which are given by column: (2, points, reported scores)."""
    places, picks = [], []
    for k, x in points.items():
        predictor = model.design.predictors[k]
        place, labels = table.index.get_level_values(predictor.name).factorize(
            use_na_sentinel=False
        )
        codes = predictor.encode(labels)
        order = codes.argsort()
        places.append(place)
        picks.append(order[(codes[order].searchsorted(x, "right") - 1).clip(0)])
    positions = np.zeros([place.max() + 1 for place in places], np.intp)
    positions[tuple(places)] = np.arange(len(table))
    classes = Scale(model).classes
    ends = np.array([table[names_of(stem, classes)].to_numpy() for stem in ("lower", "upper")])
    return ends[:, positions[tuple(picks)]]
