"""A pruned model, and the records of how it was chosen."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..arrays import Floats, Frozen
from ..design import Training
from .box_sums import BoxSums
from .fit import NOT_KEPT, Fit, record_of
from .footprints import Footprint
from .forest import ForestRecord
from .sketch import Sketch
from .tuning import Tuning


def intercept_of(values: Any) -> float | Floats:
    """Return a pruning's intercept: a number, or an array if there are several scores."""
    return float(values[0]) if len(values) == 1 else np.array(values, np.float64)


def beta_of(values: dict[str, float]) -> "pd.Series[float]":
    """Return a pruning's coefficients."""
    return pd.Series([*values.values()], pd.Index([*values], dtype=str), np.float64, "beta")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Pruning(Frozen):
    """One choice of components.

    Attributes
    ----------
    rule : {"D", "R"}
        "D" drops components; "R" also refits a coefficient for each of the others.
    tau : float
        The smallest share of variance that a kept component has.
    intercept : float, or ndarray with an entry for each internal score column
    beta : pandas.Series
        The kept components' coefficients.
    sets : tuple of tuple of str
        The kept components' predictors, in the order of the fit's columns.
    components : pandas.DataFrame
        ``component``, ``order``, ``share``, ``kept``, ``beta`` and ``model_share``; in a model with
        a display also ``form`` and ``heat_maps``.
    oob, cv : pandas.DataFrame or None
        The error of each candidate, out of bag or cross-validated.
    select, select_by : str
    fold_id : ndarray or None
        Each training row's fold, from 1. None if there was no choice to make.
    seed : int or None
        The seed of the folds.
    criterion : {"logloss", "brier", None}
    """

    rule: str
    tau: float
    intercept: float | Floats
    beta: "pd.Series[float]"
    sets: tuple[tuple[str, ...], ...]
    components: pd.DataFrame
    oob: pd.DataFrame | None
    cv: pd.DataFrame | None
    select: str
    select_by: str
    fold_id: NDArray[np.int32] | None
    seed: int | None
    criterion: str | None


@dataclass(frozen=True, eq=False, kw_only=True)
class Panels:
    """How a component of three or more predictors is drawn: as heat maps, one for each cell.

    Attributes
    ----------
    S : tuple of str
        The component's predictors.
    C : tuple of str
        Those that are cut into cells. The other two span the heat maps.
    cuts : dict of ndarray
        The cuts of each of `C`, as coded values. A value equal to a cut is in the upper cell. A
        first cut at -inf sets the missing values apart.
    forest_panels : int
        How many heat maps the component needs as the forest has it.
    kept : bool
        Whether the final model has the component.
    """

    S: tuple[str, ...]
    C: tuple[str, ...]
    cuts: dict[str, Floats]
    forest_panels: int
    kept: bool

    @property
    def cells(self) -> int:
        """The number of heat maps."""
        return int(np.prod([len(along) + 1 for along in self.cuts.values()]))


@dataclass(frozen=True, eq=False, kw_only=True)
class CoarsePanels(Panels):
    """The panels of a component that was coarsened to have few enough.

    Attributes
    ----------
    q : tuple of int
        The numbers of intervals that were asked of `C`. Ties can leave fewer.
    var_kept : float
        The coarse form's variance over the component's.
    candidates : pandas.DataFrame
        ``combo``, ``q``, ``cells`` and ``var_kept`` of each form that was tried.
    """

    q: tuple[int, ...]
    var_kept: float
    candidates: pd.DataFrame


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Display:
    """What was done so that every kept component can be drawn.

    Attributes
    ----------
    max_panels : int
    first : Pruning
        The pruning before anything was coarsened.
    coarse : dict of CoarsePanels
    asis : dict of Panels
        The components of three or more predictors that needed no coarsening.
    forms : pandas.DataFrame
        ``component``, ``order``, ``form``, ``forest_panels``, ``heat_maps`` and ``var_kept`` of
        the components in `coarse` and `asis`.
    second : bool
        Whether there was a second pruning.
    seconds : float
    """

    max_panels: int
    first: Pruning
    coarse: dict[str, CoarsePanels]
    asis: dict[str, Panels]
    forms: pd.DataFrame
    second: bool
    seconds: float


@dataclass(frozen=True, kw_only=True)
class Simplification:
    """What ``simplify`` lost.

    Attributes
    ----------
    max_bands : int
    variance_lost : float
        The variance of the change in the scores, over that of the scores.
    errors : tuple of two floats, or None
        The RMSE, log-loss or deviance before and after, on rows whose outcomes were given or held.
    is_measured : bool
        Whether there were real rows. Otherwise `variance_lost` is an estimate, and the totals are
        kept only closely.
    groups : dict of tuple of int
        For each factor whose bands are not stretches of its codes, the band of each code.
    """

    max_bands: int
    variance_lost: float
    errors: tuple[float, float] | None
    is_measured: bool
    groups: dict[str, tuple[int, ...]] = field(repr=False)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PrunedRecord(Pruning, Fit):
    """An intercept and a few components. It has the fields of the last `Pruning`, and these.

    Attributes
    ----------
    store : BoxSums
        The kept components, each times its `beta`, in the forms that are drawn.
    display : Display or None
        None if ``max_panels`` was infinite.
    size_path : pandas.DataFrame or None
        For ``engine="fast"``, the out-of-bag error by size: ``n_components``, the components
        ``added`` since the row before, ``error``, the ``se`` of its difference from the model's
        error, and whether the size was ``chosen``.
    tune : Tuning or None
    kept_forest : ForestRecord or None
        The forest and its training rows, with ``keep_forest=True``.
    footprints : tuple of Footprint
        Where the training rows lay, along each used predictor and over the largest interactions.
    sketch : Sketch or None
        What ``simplify`` needs to know of the training rows.
    simplification : Simplification or None
        What was lost, if the model came from ``simplify``.
    row_keys : ndarray of shape (rows,), or None
        The training rows' `keys`, by which the `oob_scores` find them again.
    """

    store: BoxSums
    display: Display | None = None
    size_path: pd.DataFrame | None = None
    tune: Tuning | None = None
    kept_forest: ForestRecord | None = None
    footprints: tuple[Footprint, ...] = ()
    sketch: Sketch | None = None
    simplification: Simplification | None = None
    row_keys: NDArray[np.int64] | None = field(default=None, metadata={"per_row": True})

    @property
    def held_training(self) -> Training | None:
        return None if self.kept_forest is None else self.kept_forest.training

    def decomposition(self, nthreads: int = 1) -> tuple[Floats, BoxSums]:
        return np.atleast_1d(self.intercept), self.store


def forest_of(model: Any) -> ForestRecord:
    """Return the record of a forest, or of the one that a pruned model kept."""
    record = record_of(model)
    forest = record.kept_forest if isinstance(record, PrunedRecord) else record
    if not isinstance(forest, ForestRecord):
        raise ValueError(NOT_KEPT)
    return forest
