"""What every fit leaves behind, whether it is a forest or a pruned model."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Columns, Floats, Frozen
from ..design import Design, Rows, Training, Unknown, observe
from ..objectives import Objective, objective_for
from ..running import thread_count
from .box_sums import BoxSums, Cuts
from .marginals import Marginal
from .recipe import Recipe
from .rounding import Lift, Rounding
from .spread import Spread


@dataclass(frozen=True)
class SplitsOob:
    """How the number of splits was chosen out of bag.

    Attributes
    ----------
    n_splits : int
        The number with the lowest error.
    stopped_at : int
        The number at which the search ended.
    capped : bool
        Whether it ended only because it reached its limit.
    """

    n_splits: int
    stopped_at: int
    capped: bool


@dataclass(frozen=True)
class Estimate:
    """The mean loss to expect on new rows: the squared error, log-loss or deviance.

    Attributes
    ----------
    loss : float
        The model's, out of bag or cross-validated.
    standard_error : float
    constant_loss : float
        That of the best constant, with any offset.
    """

    loss: float
    standard_error: float
    constant_loss: float


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fit(Frozen):
    """The fields of every model. On its own it describes a forest that was not kept.

    Attributes
    ----------
    design : Design
        The predictors and the outcome, and how data are coded.
    params : Recipe
    marginals : tuple of Marginal
        The range and a coarse histogram of each predictor.
    oob_path : pandas.DataFrame or None
        The out-of-bag error by number of splits. ``attrs`` has ``n_rows`` and ``criterion``.
    splits_oob : SplitsOob or None
    level : ndarray of shape (scores,), or None
        What was added to the forest's scores so that its predicted totals are the observed ones.
    departures : tuple of str
        A sentence for each safeguard that made the model differ from R's.
    estimate : Estimate or None
    rounding : Rounding or None
        None if cuts are exact, as they are in R.
    spread : Spread or None
        For the prediction intervals of the fast engine's numeric outcomes.
    oob_scores : ndarray of shape (rows, scores), or None
        The scores behind the `estimate`, without the offset. NaN for a row that has none.
    """

    design: Design
    params: Recipe
    marginals: tuple[Marginal, ...]
    oob_path: pd.DataFrame | None = None
    splits_oob: SplitsOob | None = None
    level: Floats | None = None
    departures: tuple[str, ...] = ()
    estimate: Estimate | None = None
    rounding: Rounding | None = None
    spread: Spread | None = None
    oob_scores: Floats | None = field(default=None, metadata={"per_row": True})

    @cached_property
    def objective(self) -> Objective:
        """What the scores mean."""
        return objective_of(self.params, self.design)

    @property
    def recipe(self) -> Recipe:
        """The settings that fit such a model anew, but for tuning, whose result is kept."""
        n_splits = self.params.n_splits if self.splits_oob is None else None
        return replace(self.params, n_splits=n_splits, tune=None, oob_path=False, purify=False)

    @property
    def mode(self) -> str:
        """Either "regression" or "classification"."""
        return self.objective.mode

    @property
    def factor_levels(self) -> dict[str, tuple[Any, ...]] | None:
        """Each factor's levels in the order of their codes, or None without factors."""
        return {p.name: p.levels for p in self.design.predictors if p.kind == "factor"} or None

    @property
    def held_training(self) -> Training | None:
        """The coded training rows, if the model holds them."""
        return None

    @property
    def highest_order(self) -> int:
        """The most predictors in a component that is shown."""
        return self.params.max_interaction

    def threads(self, nthreads: int | None) -> int:
        """Check an ``nthreads`` argument, whose default is that of the fit."""
        return thread_count(self.params.nthreads if nthreads is None else nthreads)

    def decomposition(self, nthreads: int = 1) -> tuple[Floats, BoxSums]:
        """Return the intercept and the components, which add up to the internal scores."""
        raise ValueError(NOT_KEPT)

    @property
    def terms(self) -> tuple[Floats, BoxSums]:
        """A constant and box sums that add up to the internal scores, in the cheapest form."""
        return self.decomposition()

    @cached_property
    def used_columns(self) -> Columns:
        """The positions of the predictors on which the prediction depends."""
        sets = self.terms[1].sets
        return tuple(np.unique(sets[sets >= 0]).tolist())

    def encode(self, data: Any, unknown: Unknown = "error", offset: Any = False) -> Rows:
        """Code new rows for this model, which needs only its used columns. See `Design.encode`."""
        rows = self.design.encode(data, unknown, offset=offset, used=self.used_columns)
        return Rows(self._lift(rows.x), rows.unknown, rows.index, rows.offset)

    def observe(self, data: Any, y: Any = None, **options: Any) -> Training:
        """Code other rows with their outcomes, to judge this model on. See `design.observe`."""
        observed = observe(self.design, data, y, used=self.used_columns, **options)
        return replace(observed, x=self._lift(observed.x))

    @cached_property
    def _lift(self) -> Callable[[Floats], Floats]:
        return np.asarray if self.rounding is None else Lift(self.rounding, self.terms[1].cuts)

    @cached_property
    def _thresholds(self) -> Cuts:
        cuts = self.terms[1].cuts
        if self.rounding is None:
            return cuts
        return tuple(map(self.rounding.thresholds, range(len(cuts)), cuts))

    def score(
        self, data: Any, unknown: Unknown, offset: Any, nthreads: int
    ) -> tuple[Floats, "pd.Index[Any]"]:
        """Return the internal scores of new rows, with their offset, and the rows' labels."""
        # The thresholds give the cells of the lifted rows, without the cost of lifting them.
        used = self.used_columns
        rows = self.design.encode(data, unknown, offset=offset, used=used, only_used=True)
        scores = self.score_rows(rows, nthreads)
        return scores if rows.offset is None else scores + rows.offset[:, None], rows.index

    def score_rows(self, rows: Rows, nthreads: int = 1) -> Floats:
        """Return the internal scores of coded rows, without any offset: (rows, scores)."""
        constant, sums = self.terms
        scores = constant + sums.total(rows.x, nthreads=nthreads, thresholds=self._thresholds)
        if rows.unknown is not None and (some := rows.unknown[:, self.used_columns].any(1)).any():
            constant, sums = self.decomposition(nthreads)
            x = self._lift(rows.x[some])
            scores[some] = constant + sums.total(x, None, nthreads, rows.unknown[some])
        return scores


NOT_KEPT = (
    "This needs the forest, which the pruned model did not keep. "
    "Fit it with keep_forest=True, or with prune=False."
)


def objective_of(params: Recipe, design: Design) -> Objective:
    """Return the objective of these settings for this outcome."""
    return objective_for(params.loss, len(design.outcome.classes or ()), params.tweedie_power)


def record_of(model: Any) -> Fit:
    """Return the record of a model or of a fitted scikit-learn estimator, or a record itself."""
    model = getattr(model, "model_", model)
    record = getattr(model, "record", model)
    if not isinstance(record, Fit):
        raise TypeError(
            f"Expected a model made by rpf(), or a fitted estimator, not {type(model).__name__}."
        )
    return record
