"""How far rows lie from those that a model was trained on."""

import numpy as np
import pandas as pd

from ..design import Training
from ..records.fit import Fit
from ..records.marginals import Marginal
from .bins import merged_into
from .inputs import known

#: The usual limit of the population stability index.
LARGE_DRIFT = 0.1
_BINS = 10


def has_drifted(table: pd.DataFrame) -> "pd.Series[bool]":
    """Mark the predictors whose index is large even after allowing for chance."""
    return table["psi"] - 3 * table["chance"] > LARGE_DRIFT


def drift_table(model: Fit, rows: Training) -> pd.DataFrame:
    """Compare each predictor's values with the model's histogram of its training values."""
    measures = [_drift(marginal, rows, k) for k, marginal in enumerate(model.marginals)]
    table = pd.DataFrame(measures, columns=["psi", "chance", "outside"])
    table.insert(0, "predictor", model.design.names)
    table["in_model"] = np.isin(np.arange(len(table)), model.used_columns)
    return table.sort_values("psi", ascending=False, kind="stable", ignore_index=True)


def _drift(marginal: Marginal, rows: Training, column: int) -> tuple[float, float, float]:
    """Return a predictor's ``psi``, ``chance`` and ``outside``, as `Diagnosis` describes them."""
    x, is_new, n_bins = rows.x[:, column], ~known(rows, column), len(marginal.counts)
    if not n_bins:
        return np.nan, np.nan, float(rows.mean(is_new))
    outside = rows.mean(is_new | (x < marginal.low) | (x > marginal.high))
    groups = merged_into(np.arange(n_bins), _BINS, marginal.counts)
    labels = groups[(marginal.edges.searchsorted(x, "right") - 1).clip(0, n_bins - 1)]
    last = groups[-1]
    labels[np.isnan(x)], labels[is_new] = last + 1, last + 2
    # The histogram leaves out infinite values.
    now = np.bincount(labels, rows.counts * ~np.isinf(x), last + 3)
    before = np.r_[np.bincount(groups, marginal.counts), marginal.n_missing, 0]
    has_rows = now + before > 0
    # Half a row keeps an empty bin's logarithm finite.
    p, q = (np.maximum(counts[has_rows], 0.5) / max(counts.sum(), 1) for counts in (now, before))
    # Unequal weights add to the noise by their mean square.
    inflation = rows.mean(rows.counts)
    chance = (len(p) - 1) * inflation * (1 / len(x) + 1 / marginal.n_rows)
    return float((p - q) @ np.log(p / q)), float(chance), float(outside)
