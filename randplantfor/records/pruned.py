"""A pruned model, and the records of how it was chosen."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..arrays import Floats
from ..design import Design
from ..options import Params, TuneControl
from .box_sums import BoxSums
from .forest import Forest
from .marginals import Marginal
from .model import Model
from .summary import describe_pruned


def intercept_of(values: Any) -> float | Floats:
    """Return a pruning's intercept: a number, or an array if there are several scores."""
    return float(values[0]) if len(values) == 1 else np.array(values, np.float64)


def beta_of(values: dict[str, float]) -> "pd.Series[float]":
    """Return a pruning's coefficients."""
    return pd.Series([*values.values()], pd.Index([*values], dtype=str), np.float64, "beta")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Pruning:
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
        return int(np.prod([len(own) + 1 for own in self.cuts.values()]))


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


@dataclass(frozen=True, eq=False, kw_only=True)
class Tuning:
    """The search that chose the growth settings.

    Attributes
    ----------
    search : pandas.DataFrame
        A row for each trial, in the order in which they were grown.
    steps : dict
        For "step1" to "step3", if run: the ``candidates`` and the ``chosen`` one, each named
        ``<ladder row>_<leaf size>``.
    settings : dict
        The chosen ``n_try_split_points``, ``share_candidates``, ``min_leaf_rows`` and ``n_splits``.
    control : TuneControl
    seconds : float
    """

    search: pd.DataFrame
    steps: dict[str, dict[str, Any]]
    settings: dict[str, Any]
    control: TuneControl
    seconds: float


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PrunedModel(Pruning, Model):
    """An intercept and a few components: what `rpf` returns by default.

    It has the fields of `Pruning`, for the last pruning, and these.

    Attributes
    ----------
    fit : Forest
        The forest's settings and out-of-bag path. Its leaves and training rows are there only
        with ``keep_forest=True``.
    store : BoxSums
        The kept components, each times its `beta`, in the forms that are drawn.
    display : Display or None
        None if ``max_panels`` was infinite.
    tune : Tuning or None
    """

    fit: Forest
    store: BoxSums
    display: Display | None = None
    tune: Tuning | None = None

    def __repr__(self) -> str:
        return self.summary()

    def summary(self, n_show: int = 20) -> str:
        """Return the text that printing shows, with up to `n_show` components."""
        return describe_pruned(self, n_show)

    @property
    def design(self) -> Design:  # type: ignore[override]
        """The predictors and the outcome."""
        return self.fit.design

    @property
    def params(self) -> Params:  # type: ignore[override]
        """The settings that the forest was grown with."""
        return self.fit.params

    @property
    def marginals(self) -> tuple[Marginal, ...]:  # type: ignore[override]
        """The range and a coarse histogram of each predictor."""
        return self.fit.marginals

    @property
    def terms(self) -> tuple[Floats, BoxSums]:
        """The intercept and the kept components."""
        return np.atleast_1d(self.intercept), self.store

    def decomposition(self, nthreads: int = 1) -> tuple[Floats, BoxSums]:
        """Return the intercept and the kept components."""
        return self.terms
