"""The rows by which a simpler model is judged: real ones, or else some made up from a sketch."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import Floats
from ...design import Observations, Training
from ...design.frames import read_table
from ...messages import listing
from ...records.box_sums import locate
from ...records.footprints import Footprint
from ...records.pruned import PrunedRecord
from ...records.sketch import Sketch, curvatures_of, sketch_of

# So many rows are made up, or fewer if they would hold more than so many numbers.
_N_ROWS, _MOST_NUMBERS = 2**16, 2**24
# So many pairs have their weights adjusted, so many times each.
_MOST_RAKED, _RAKINGS = 8, 5


@dataclass(frozen=True, eq=False)
class Evidence:
    """Coded rows `x`, with the model's `scores` of them, which lack the offset.

    `curvatures` says for each row how much a change of its scores would add to the loss.
    """

    x: Floats
    observed: Observations
    scores: Floats
    curvatures: Floats
    sketch: Sketch
    have_outcomes: bool

    @property
    def are_real(self) -> bool:
        """Whether the rows were given or held, rather than made up."""
        return isinstance(self.observed, Training)

    def have_keys(self, keys: Any) -> bool:
        """Whether these are the rows with these keys, in their order."""
        return isinstance(self.observed, Training) and np.array_equal(self.observed.keys, keys)


def evidence_for(model: PrunedRecord, data: Any, y: Any, weights: Any, offset: Any) -> Evidence:
    """Return the rows that were given, or that the model holds, or made-up ones."""
    objective, (intercept, store), nthreads = model.objective, model.terms, model.threads(None)
    rows, have_outcomes = _real_rows(model, data, y, weights, offset)
    if rows is not None:
        scores = intercept + store.total(rows.x, nthreads=nthreads)
        sketch = sketch_of(objective, intercept, store, rows, nthreads)
        curvatures = curvatures_of(objective, rows, scores)
        return Evidence(rows.x, rows, scores, curvatures, sketch, have_outcomes)
    sketch = model.sketch or Sketch.guessed(store, model.marginals)
    x = sketch.draw(min(_N_ROWS, _MOST_NUMBERS // len(store.cuts)), len(store.cuts))
    scores, zeros = intercept + store.total(x, nthreads=nthreads), np.zeros(len(x))
    curvatures = curvatures_of(objective, Observations(y=zeros), scores)
    # The rows were drawn in proportion to their curvature, which the weights undo. With an offset
    # the weights are exposures, and cannot be matched to the footprints, which count rows.
    masses = _raked(x, 1 / curvatures, () if model.design.offset else model.footprints)
    return Evidence(
        x, Observations(y=zeros, weights=masses), scores, masses * curvatures, sketch, False
    )


def _real_rows(
    model: PrunedRecord, data: Any, y: Any, weights: Any, offset: Any
) -> tuple[Training | None, bool]:
    """Return the rows that were given or that the model holds, and whether they have outcomes."""
    if data is None:
        if not (y is None and weights is None and offset is None):
            raise TypeError("y, weights and offset describe the rows of data, so pass data too.")
        return model.held_training, model.held_training is not None
    outcome, table = model.design.outcome, read_table(data, model.design.columns)
    named = set(outcome.columns) <= set(table.names)
    has_outcome = y is not None or (named and model.design.formula is not None)
    if not has_outcome:
        # Any valid outcome lets the rows be coded. It is not used.
        y = np.full(table.n_rows, (outcome.classes or [1.0])[0], object)
    rows = model.observe(data, y, weights=weights, offset=offset, unknown="average")
    unseen = [
        k for k in model.used_columns if rows.unknown is not None and rows.unknown[:, k].any()
    ]
    if unseen:
        raise ValueError(
            f"data has values of {listing([model.design.names[k] for k in unseen])} that training "
            "never saw, for which simplify() has no band. Leave those rows out."
        )
    if has_outcome:
        model.objective.check(rows)
    return rows, has_outcome


def _raked(x: Floats, weights: Floats, footprints: tuple[Footprint, ...]) -> Floats:
    """Weigh made-up rows to cover the largest pairs as the real ones did, which a copula cannot."""
    pairs = [footprint for footprint in footprints if len(footprint.columns) == 2][:_MOST_RAKED]
    places = [np.ravel_multi_index(locate(f.cuts, x[:, f.columns]), f.mass.shape) for f in pairs]
    for pair, cells in [*zip(pairs, places, strict=True)] * _RAKINGS:
        found = np.bincount(cells, weights, pair.mass.size) * (pair.mass.sum() / weights.sum())
        # A cell without real rows keeps a twentieth of one.
        weights *= ((pair.mass.ravel() + 0.05) / (found + 0.05))[cells]
    return weights
