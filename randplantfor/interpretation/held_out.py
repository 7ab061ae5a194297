"""Scores that have not seen their row's outcome, for rows that may be training rows."""

from typing import Any

import numpy as np

from ..arrays import Floats, Mask
from ..design import Training
from ..messages import counted, warn
from ..records.fit import Fit
from ..running import Run


def honest_scores(model: Fit, rows: Training, is_alike: bool, run: Run) -> tuple[Floats, Mask, str]:
    """Return the rows' scores, a mark on those that are out of bag, and the rows in words.

    `is_alike` tells whether the rows' histograms are those of the training rows.
    """
    scores, places = model.score_rows(rows.rows, run.nthreads), places_in_training(model, rows)
    count, is_oob = counted(len(rows), "row"), np.zeros(len(rows), bool)
    if places is None:
        # All that is left to know them by is their number and their histograms.
        is_seen = abs(len(rows) - model.marginals[0].n_rows) < 0.01 * len(rows) and is_alike
    else:
        is_seen = bool((places >= 0).any())
        if is_seen and model.oob_scores is not None:
            is_oob = places >= 0
            scores[is_oob] = model.oob_scores[places[is_oob]]
            count = f"{len(rows):,} training rows"
            if not is_oob.all():
                count = f"{len(rows):,} rows, {is_oob.sum():,} of them training rows"
            source = f"{count}, judged out of bag"
            if n_lacking := int(np.isnan(scores[:, 0]).sum()):
                source += f" but for {n_lacking:,} that have no such prediction and are left out"
            return scores, is_oob, source
    if not is_seen:
        return scores, is_oob, count if places is None else f"{len(rows):,} new rows"
    warn(
        "These are training rows, and the model has no out-of-bag predictions of them, so it looks "
        "better than it is. Pass new rows. A file holds those predictions only if it was saved "
        "with include_data=True."
    )
    return scores, is_oob, f"{count} that the model was fitted to, which flatter it"


def places_in_training(model: Fit, rows: Training) -> Any:
    """Return each row's position among the training rows or -1; None if the model can't tell."""
    held = model.held_training
    keys = getattr(model, "row_keys", None) if held is None else held.keys
    return None if keys is None else _places_among(rows.keys, keys)


def _places_among(keys: Any, training: Any) -> Any:
    """Return each row's position among the training rows, or -1."""
    order = training.argsort(kind="stable")
    ordered, places = training[order], np.full(len(keys), -1)
    mine = keys.argsort(kind="stable")
    if np.array_equal(keys[mine], ordered):
        places[mine] = order
    # Where training rows often coincide, so do new ones, and only the whole set tells.
    elif (np.diff(ordered) == 0).mean() < 0.1:
        found = ordered.searchsorted(keys[mine]).clip(max=len(order) - 1)
        is_found = ordered[found] == keys[mine]
        if is_found.mean() > 3 * (np.diff(ordered) == 0).mean():
            places[mine[is_found]] = order[found[is_found]]
    return places
