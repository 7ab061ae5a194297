"""What forests and pruned models both do: predict, as a whole and by component."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from .. import checks
from ..arrays import Floats
from ..design import Design, Rows
from ..messages import warn
from ..options import Params
from ..running import thread_count
from .box_sums import BoxSums, Cached
from .marginals import Marginal
from .scores import Scores

Unknown: TypeAlias = Literal["error", "average"]


@dataclass(frozen=True, eq=False)
class Components:
    """A prediction, taken apart. The intercept, `m` and the remainder add up to the scores.

    Attributes
    ----------
    m : pandas.DataFrame
        A column for each component, by order and then by predictors. With over two classes, one
        for each component and class, named ``<component>__class:<level>``.
    intercept : float, or pandas.Series by class
    x : pandas.DataFrame
        The predictors.
    remainder : pandas.Series, pandas.DataFrame by class, or None
        The sum of the components that were not asked for, if there are any.
    target_levels : tuple or None
        The classes, if there are more than two.
    """

    m: pd.DataFrame
    intercept: "float | pd.Series[float]"
    x: pd.DataFrame
    remainder: "pd.Series[float] | pd.DataFrame | None"
    target_levels: tuple[Any, ...] | None


class Model(Cached, ABC):
    """The base of `Forest` and `PrunedModel`.

    Attributes
    ----------
    design : Design
        The predictors and the outcome, and how data are coded.
    params : Params
    marginals : tuple of Marginal
    """

    design: Design
    params: Params
    marginals: tuple[Marginal, ...]

    @property
    @abstractmethod
    def terms(self) -> tuple[Floats, BoxSums]:
        """A constant and box sums that add up to the internal scores, in the cheapest form."""

    @abstractmethod
    def decomposition(self, nthreads: int = 1) -> tuple[Floats, BoxSums]:
        """Return the intercept and the components, which add up to the internal scores."""

    @cached_property
    def scores(self) -> Scores:
        """What the internal score columns mean."""
        return Scores(self.params.loss, len(self.design.outcome.classes or ()))

    @property
    def mode(self) -> str:
        """Either "regression" or "classification"."""
        return "regression" if self.design.outcome.classes is None else "classification"

    @property
    def factor_levels(self) -> dict[str, tuple[Any, ...]] | None:
        """Each factor's levels in the order of their codes, or None without factors."""
        return {p.name: p.levels for p in self.design.predictors if p.kind == "factor"} or None

    def threads(self, nthreads: int | None) -> int:
        """Check an ``nthreads`` argument, whose default is that of the fit."""
        return thread_count(self.params.nthreads if nthreads is None else nthreads)

    def score_rows(self, rows: Rows, nthreads: int = 1) -> Floats:
        """Return the internal scores of coded rows: (rows, scores)."""
        constant, sums = self.terms
        scores = constant + sums.total(rows.x, nthreads=nthreads)
        if rows.unknown is not None:
            constant, sums = self.decomposition(nthreads)
            some = rows.unknown.any(axis=1)
            scores[some] = constant + sums.total(rows.x[some], None, nthreads, rows.unknown[some])
        return scores

    def predict(
        self,
        new_data: Any,
        type: str | None = None,
        *,
        unknown: Unknown = "error",
        nthreads: int | None = None,
    ) -> pd.DataFrame:
        """Predict the outcome.

        Parameters
        ----------
        new_data : data frame or 2-D array
            Columns are matched by name; an array's by position.
        type : {"numeric", "prob", "class", "link"}, optional
            By default "numeric" for regression and "prob" for classification. "link", or
            "numeric", gives a classifier's scores.
        unknown : {"error", "average"}, default "error"
            What to do with a value that training never saw. With "average", the components that
            contain its predictor count as 0 for that row.
        nthreads : int, optional
            By default as in the fit.

        Returns
        -------
        pandas.DataFrame
            With the index of `new_data` and R's columns: ``.pred``, ``.pred_class``, or
            ``.pred_<level>`` for each class.
        """
        classes = self.design.outcome.classes
        default = "numeric" if classes is None else "prob"
        kinds = ("numeric", "prob", "class", "link")
        kind = default if type is None else checks.choice("type", type, kinds)
        if classes is None and kind != default:
            warn(f'A regression model has no predictions of type "{kind}"; these are "numeric".')
        rows = self.design.encode(new_data, unknown)
        scores = self.score_rows(rows, self.threads(nthreads))
        if classes is None or kind in ("numeric", "link"):
            values = self.scores.reported(scores)
        else:
            values = self.scores.probabilities(scores)
            if kind == "class":
                labels = pd.Categorical.from_codes(values.argmax(axis=1), dtype=self._class_type)
                return pd.DataFrame({".pred_class": labels}, index=rows.index)
        names = self._predicted_columns[values.shape[1] > 1].copy(deep=True)
        return pd.DataFrame(values, index=rows.index, columns=names, copy=False)

    def predict_components(
        self,
        new_data: Any,
        *,
        max_interaction: int | None = None,
        predictors: str | Iterable[str] | None = None,
        unknown: Unknown = "error",
        nthreads: int | None = None,
    ) -> Components:
        """Take the prediction apart into an intercept and the components, on the score scale.

        Parameters
        ----------
        new_data : data frame or 2-D array
        max_interaction : int, optional
            The highest order to return. Higher ones go into the remainder.
        predictors : list of str, optional
            Return only the components made of these columns of the fit, so ``"log(x)"`` rather
            than ``"x"``. The others go into the remainder.
        unknown : {"error", "average"}, default "error"
            As in `predict`.
        nthreads : int, optional

        Returns
        -------
        Components
        """
        design, nthreads = self.design, self.threads(nthreads)
        order = self._highest_order
        if max_interaction is not None:
            limit = self.params.max_interaction
            order = min(order, checks.integer("max_interaction", max_interaction, 1, limit))
        wanted = checks.distinct(
            "predictors",
            design.names if predictors is None else predictors,
            lambda _, name: design.position(name),
        )
        rows = design.encode(new_data, unknown)
        intercept, sums = self.decomposition(nthreads)
        allowed = set(wanted)
        is_shown = [len(own) <= order and allowed.issuperset(own) for own in sums.columns]
        shown = [i for i, yes in enumerate(is_shown) if yes]
        rest = [i for i, yes in enumerate(is_shown) if not yes]

        values = sums.each(rows.x, shown, nthreads, self.scores.n_centred)
        x = design.decode(rows.x, rows.index, copy=False)
        if rows.unknown is not None:
            for own, i in zip(values, shown, strict=True):
                own[rows.unknown[:, sums.columns[i]].any(axis=1)] = 0
            for k in np.flatnonzero(rows.unknown.any(axis=0)):
                x[design.names[k]] = x[design.names[k]].mask(rows.unknown[:, k])
        intercept, remainder = self.scores.reported(intercept), None
        if rest:
            remainder = self.scores.reported(sums.total(rows.x, rest, nthreads, rows.unknown))
        names = [design.component_name(sums.columns[i]) for i in shown]
        x = x if predictors is None else x.iloc[:, list(wanted)]

        classes = design.outcome.classes
        if classes is None or len(classes) == 2:
            m = pd.DataFrame(values[..., 0].T, index=rows.index, columns=names, copy=False)
            left = (
                None
                if remainder is None
                else pd.Series(remainder[:, 0], rows.index, name="remainder")
            )
            return Components(m, float(intercept[0]), x, left, None)
        names = [f"{name}__class:{label}" for name in names for label in classes]
        wide = values.transpose(0, 2, 1).reshape(len(names), len(rows.index)).T
        m = pd.DataFrame(wide, index=rows.index, columns=names, copy=False)
        by_class = None if remainder is None else pd.DataFrame(remainder, rows.index, list(classes))
        intercepts = pd.Series(intercept, index=list(classes))
        return Components(m, intercepts, x, by_class, classes)

    @cached_property
    def _class_type(self) -> pd.CategoricalDtype:
        return pd.CategoricalDtype(list(self.design.outcome.classes or ()))

    @cached_property
    def _predicted_columns(self) -> "tuple[pd.Index[str], pd.Index[str]]":
        by_class = [f".pred_{label}" for label in self.design.outcome.classes or ()]
        return pd.Index([".pred"]), pd.Index(by_class)

    @property
    def _highest_order(self) -> int:
        return self.params.max_interaction

    def save(self, path: str | os.PathLike[str], *, include_data: bool = False) -> None:
        """Write the model to a file that `load` opens, in this and every later version.

        Parameters
        ----------
        path : str or path
        include_data : bool, default False
            Whether a forest's training rows and in-bag counts go into the file. Purifying and
            pruning need them.
        """
        from ..io import save

        save(self, path, include_data=include_data)

    def effect(self, name: str, **options: Any) -> pd.DataFrame:
        """Return a component as a labelled table. See `randplantfor.effect`."""
        from ..interpretation import effect

        return effect(self, name, **options)

    def plot(self, *args: Any, **options: Any) -> Any:
        """Draw the model, or one of its components. See `randplantfor.plot`."""
        from ..plots import plot

        return plot(self, *args, **options)

    def _repr_html_(self) -> str:
        from ..plots import to_html

        return to_html(self)
