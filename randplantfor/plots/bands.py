"""The intervals of `uncertainty` and the spreads of `stability`, at the points of a chart."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..design import Predictor
from ..inference.bands.tables import Bands
from ..inference.stability import Stability
from ..interpretation.grids import distinct_labels
from ..interpretation.scales import Scale, names_of
from ..records.fit import Fit


def check_bands(bands: Any, reference: Floats | None) -> None:
    """Check a ``bands`` argument."""
    if bands is not None and not isinstance(bands, Bands | Stability):
        raise TypeError(
            f"bands must come from uncertainty() or stability(), not be {type(bands).__name__}."
        )
    if isinstance(bands, Stability) and reference is not None:
        raise ValueError("Against a reference, bands must come from uncertainty().")


def band_table(
    bands: Any, model: Fit, columns: Sequence[int], reference: Floats | None
) -> pd.DataFrame | None:
    """Return a component's band on the scale of the scores, if it has one."""
    design = model.design
    table = None if bands is None else bands.effects.get(design.component_name(columns))
    if table is None or reference is None:
        return table
    values = {design.names[k]: design.predictors[k].decode(reference[[k]])[0] for k in columns}
    table = bands.contrast(list(values), values)
    return pd.DataFrame(np.log(table)) if Scale(model).ratio else pd.DataFrame(table)


def band_cuts(table: pd.DataFrame, predictor: Predictor) -> Floats:
    """Return the coded values at which a band can step."""
    labels = table.index.get_level_values(predictor.name)
    return np.unique(predictor.encode(labels.dropna().unique()))[1:]


def band_at(table: pd.DataFrame, model: Fit, points: dict[int, Floats]) -> Floats:
    """Return a band at coded points, which are given by column: (2, points, reported scores)."""
    places, picks = [], []
    for k, x in points.items():
        predictor = model.design.predictors[k]
        place, labels = distinct_labels(table.index, predictor.name)
        codes = predictor.encode(labels)
        order = codes.argsort()
        places.append(place)
        picks.append(order[(codes[order].searchsorted(x, "right") - 1).clip(0)])
    positions = np.zeros([place.max() + 1 for place in places], np.intp)
    positions[tuple(places)] = np.arange(len(table))
    classes = Scale(model).classes
    ends = np.array([table[names_of(stem, classes)].to_numpy() for stem in ("lower", "upper")])
    return ends[:, positions[tuple(picks)]]
