"""What the refits of `stability` have in common."""

from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Columns, Floats, Mask
from ..design import Design, Observations


class Refit(NamedTuple):
    """What is kept of a refit, whose model may be far too large to keep.

    `predictions` are for the rows on which refits are compared, and `is_new` marks those of them
    that the refit has not seen.
    """

    shares: dict[Columns, float]
    effects: dict[Columns, Floats]
    predictions: Floats
    is_new: Mask


def frequencies(
    design: Design, original: tuple[Columns, ...], refits: list[Refit], levels: list[float]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Tabulate how often each component and each predictor is kept, and how large it is."""
    present = set(original)
    found = sorted(present.union(*(refit.shares for refit in refits)), key=lambda c: (len(c), c))
    shares = np.array([[refit.shares.get(c, np.nan) for c in found] for refit in refits])
    kept, shares = ~np.isnan(shares), np.nan_to_num(shares)
    any_kept = np.zeros((len(refits), len(design.names)), bool)
    divided = np.zeros(any_kept.shape)
    for place, columns in enumerate(found):
        any_kept[:, columns] |= kept[:, [place]]
        divided[:, columns] += shares[:, [place]] / len(columns)

    def table(labels: dict[str, Any], in_model: Any, kept: Mask, shares: Floats) -> pd.DataFrame:
        names = ("share_lower", "share_median", "share_upper")
        spread = dict(zip(names, np.quantile(shares, levels, axis=0), strict=True))
        counts = {"in_model": np.array(in_model, bool), "kept": kept.mean(axis=0)}
        result = pd.DataFrame(labels | counts | spread)
        return result.sort_values(["kept", "share_median"], ascending=False, ignore_index=True)

    names = pd.Series([design.component_name(columns) for columns in found], dtype=str)
    labels = {"component": names, "order": np.array([len(c) for c in found], np.int64)}
    used = {design.names[k] for columns in present for k in columns}
    return (
        table(labels, [columns in present for columns in found], kept, shares),
        table({"predictor": design.names}, [k in used for k in design.names], any_kept, divided),
    )


def agreement(refits: list[Refit], compared: Observations, on_all_rows: bool) -> pd.DataFrame:
    """Compare the components of each two refits, and their means or probabilities."""
    are_means, records = refits[0].predictions.shape[1] == 1, []
    for (i, a), (j, b) in combinations(enumerate(refits, 1), 2):
        either = len(a.shares.keys() | b.shares.keys())
        jaccard = len(a.shares.keys() & b.shares.keys()) / either if either else 1.0
        rows = (a.is_new & b.is_new) | on_all_rows
        mean, p, q = compared.take(rows).mean, a.predictions[rows].T, b.predictions[rows].T
        if are_means:
            # This is Lin's concordance correlation coefficient.
            scatter = mean(np.square(p - mean(p)) + np.square(q - mean(q))) + mean(p - q) ** 2
            value = 1 - (mean(np.square(p - q)) / (scatter if scatter else 1)).item()
        else:
            value = mean(np.abs(p - q)).sum() / 2
        records.append((i, j, jaccard, value))
    measure = "concordance" if are_means else "distance"
    return pd.DataFrame(records, columns=["first", "second", "jaccard", measure])
