"""Scores that have not seen their row's outcome, for rows that may be training rows."""

import numpy as np

from ..arrays import Floats, Mask, Offsets
from ..design import Training
from ..messages import counted, warn
from ..records.fit import Fit
from ..records.pruned import PrunedRecord
from ..running import Run


def honest_scores(model: Fit, rows: Training, is_alike: bool, run: Run) -> tuple[Floats, Mask, str]:
    """Return the rows' scores, a mark on those that are out of bag, and the rows in words.

    `is_alike` tells whether the rows' histograms are those of the training rows.
    """
    scores, places = model.score_rows(rows.rows, run.nthreads), places_in_training(model, rows)
    count, none_oob = counted(len(rows), "row"), np.zeros(len(rows), bool)
    if places is None:
        # Without their hashes, training rows are known only by their number and their histograms.
        if not (is_alike and abs(len(rows) - model.marginals[0].n_rows) < 0.01 * len(rows)):
            return scores, none_oob, count
    elif not (is_oob := places >= 0).any():
        return scores, none_oob, counted(len(rows), "new row")
    elif model.oob_scores is not None:
        scores[is_oob] = model.oob_scores[places[is_oob]]
        return scores, is_oob, _in_words(is_oob, int(np.isnan(scores[:, 0]).sum()))
    warn(
        "These are training rows, and the model has no out-of-bag predictions of them, so it looks "
        "better than it is. Pass new rows. A file holds those predictions only if it was saved "
        "with include_data=True."
    )
    return scores, none_oob, f"{count} that the model was fitted to, which flatter it"


def _in_words(is_oob: Mask, n_lacking: int) -> str:
    rows = counted(len(is_oob), "training row")
    if not is_oob.all():
        rows = f"{len(is_oob):,} rows, {is_oob.sum():,} of them training rows"
    lacking = f" but for {n_lacking:,} that have no such prediction and are left out"
    return f"{rows}, judged out of bag{lacking if n_lacking else ''}"


def places_in_training(model: Fit, rows: Training) -> Offsets | None:
    """Return each row's position among the training rows or -1; None if the model can't tell."""
    if model.held_training is not None:
        return _places_among(rows.keys, model.held_training.keys)
    if isinstance(model, PrunedRecord) and model.row_keys is not None:
        return _places_among(rows.keys, model.row_keys)
    return None


def _places_among(keys: Offsets, training: Offsets) -> Offsets:
    """Return the position of each of the `keys` among those of the training rows, or -1."""
    order, mine = training.argsort(kind="stable"), keys.argsort(kind="stable")
    ordered, places = training[order], np.full(len(keys), -1)
    if np.array_equal(keys[mine], ordered):
        places[mine] = order
        return places
    # If training rows often equal each other, new rows will equal them by chance too. So a part of
    # the rows is recognised only if such repeats are rare, and the matches far more common.
    repeats = (np.diff(ordered) == 0).mean()
    found = ordered.searchsorted(keys[mine]).clip(max=len(order) - 1)
    is_found = ordered[found] == keys[mine]
    if repeats < 0.1 and is_found.mean() > 3 * repeats:
        places[mine[is_found]] = order[found[is_found]]
    return places
