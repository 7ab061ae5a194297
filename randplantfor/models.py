"""The models that users hold: thin wrappers around the record of a fit."""

import copy
from collections.abc import Iterable
from dataclasses import fields, replace
from functools import cached_property
from typing import Any, Self

import pandas as pd

from . import checks, io, plots
from .design import Unknown
from .fitting.simplify import simplify
from .interpretation import effect, prediction
from .interpretation.boxes import exported_families
from .io.opening import Place
from .records.fit import Fit
from .records.pruned import Display, PrunedRecord, forest_of
from .records.summary import describe
from .records.tuning import Tuning

_CHANGEABLE = (pd.DataFrame, pd.Series, dict, Display, Tuning)


class Model:
    """The base of `Forest` and `PrunedModel`.

    The fields of a model's record read as its attributes. Its arrays are read-only and its tables
    are copies, so that changing one cannot be mistaken for changing the model.
    """

    def __init__(self, record: Fit) -> None:
        self._record = record

    @property
    def record(self) -> Fit:
        """The plain data of the model."""
        return self._record

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(self.record, name):
            raise AttributeError(f"A {type(self).__name__} has no attribute {name!r}.")
        value = getattr(self.record, name)
        return copy.deepcopy(value) if isinstance(value, _CHANGEABLE) else value

    def __setattr__(self, name: str, value: Any) -> None:
        if not name.startswith("_"):
            raise AttributeError(f"A model cannot be changed, so {name} cannot be set.")
        super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        of_record = [field.name for field in fields(self.record)]
        return [*super().__dir__(), *of_record, "factor_levels", "mode", "recipe"]

    def predict(
        self,
        new_data: Any,
        type: str | None = None,
        *,
        level: float | None = None,
        offset: Any = None,
        unknown: Unknown = "error",
        nthreads: int | None = None,
    ) -> pd.DataFrame:
        """Predict the outcome.

        Parameters
        ----------
        new_data : data frame or 2-D array
            Columns are matched by name; an array's by position.
        type : {"numeric", "prob", "class", "link", "pred_int"}, optional
            By default "numeric", the mean, for regression, and "prob" for classification. "link"
            gives the scores, as does "numeric" for a classifier. "pred_int" gives an interval for
            a new numeric outcome, from a model of the fast engine.
        level : float, default 0.9
            The share of the outcomes that the intervals of "pred_int" hold.
        offset : str, number or vector, optional
            For a model with an offset. By default it is read from `new_data` as in the fit.
        unknown : {"error", "average", "auto"}, default "error"
            What to do with a value that training never saw. With "average", the components that
            contain its predictor count as 0 for that row. "auto" does the same, but is an error if
            most of a column of 20 or more rows is unseen.
        nthreads : int, optional
            By default as in the fit.

        Returns
        -------
        pandas.DataFrame
            With the index of `new_data` and R's columns: ``.pred``, ``.pred_class``,
            ``.pred_<level>`` for each class, or ``.pred_lower`` and ``.pred_upper``.

        Raises
        ------
        ValueError
            If a column that the model uses is absent or holds an unseen value, or if a column has
            changed its type.
        """
        return prediction.predicted(self.record, new_data, type, offset, unknown, nthreads, level)

    def oob_predictions(
        self, data: Any = None, y: Any = None, *, type: str | None = None, offset: Any = None
    ) -> pd.DataFrame:
        """Predict each training row by the families that were grown without it, or its group.

        Parameters
        ----------
        data : data frame or 2-D array, optional
            The training rows, in any order, which give the result their index. Without them it
            is in the order of the fit. A model with an offset or weights needs them.
        y : vector, optional
            Their outcome, unless `data` holds that of the formula.
        type : {"numeric", "prob", "class", "link"}, optional
            As in `predict`.
        offset : str or vector, optional
            As in `predict`.

        Returns
        -------
        pandas.DataFrame
            As from `predict`. A row without such a prediction has NaN. On very tall data, only a
            sample of the rows has one.

        Raises
        ------
        ValueError
            If the model holds no such predictions, or `data` has none of its training rows.
        """
        return prediction.out_of_bag(self.record, data, y, type, offset)

    def predict_components(
        self,
        new_data: Any,
        *,
        max_interaction: int | None = None,
        predictors: str | Iterable[str] | None = None,
        unknown: Unknown = "error",
        nthreads: int | None = None,
    ) -> prediction.Components:
        """Take the prediction apart into an intercept and the components, on the score scale.

        Parameters
        ----------
        new_data : data frame or 2-D array
        max_interaction : int, optional
            The highest order to return. Higher ones go into the remainder.
        predictors : list of str, optional
            Return only the components made of these columns of the fit, so ``"log(x)"`` rather
            than ``"x"``. The others go into the remainder.
        unknown, nthreads
            As in `predict`.

        Returns
        -------
        Components
        """
        return prediction.components(
            self.record, new_data, max_interaction, predictors, unknown, nthreads
        )

    def save(self, path: Place, *, include_data: bool = False) -> None:
        """Write the model to a file that `load` opens, in this and every later version.

        Parameters
        ----------
        path : str, path or binary file
        include_data : bool, default False
            Whether what the model holds of each training row goes into the file: its out-of-bag
            score and, in a forest, the row and its in-bag counts, which purifying and pruning need.
        """
        io.save(self.record, path, include_data=include_data)

    def effect(self, name: str, **options: Any) -> pd.DataFrame:
        """Return a component as a labelled table. See `randplantfor.effect`."""
        return effect(self.record, name, **options)

    def plot(self, *args: Any, **options: Any) -> Any:
        """Draw the model, or one of its components. See `randplantfor.plot`."""
        return plots.plot(self.record, *args, **options)

    def _repr_html_(self) -> str:
        return plots.to_html(self.record)


class Forest(Model):
    """A Random Planted Forest as it was grown, from ``rpf(..., prune=False)``.

    It has the fields of `Fit` and `ForestRecord`.
    """

    def __repr__(self) -> str:
        return describe(self.record)

    @cached_property
    def forest(self) -> list[dict[str, list[Any]]] | None:
        """With ``export_forest=True``, the leaves in R's layout, and else None.

        Each family is a dict of ``variables``, ``values`` and ``intervals``, with an item a tree.
        """
        is_wanted = self.record.params.export_forest and hasattr(self.record, "grown")
        return exported_families(forest_of(self)) if is_wanted else None

    def family(self, family: int) -> "Forest":
        """Return one family, numbered from 1, as a forest of its own."""
        return Forest(forest_of(self).family(family))

    def purify(
        self, *, maxp_interaction: int | None = None, mode: int = 2, nthreads: int | None = None
    ) -> Self:
        """Take the forest apart into components, and mark it as purified, in place.

        `rpf_boxes` and the box plot then show components instead of leaves. Predictions and the
        split diagram stay as they are.

        Parameters
        ----------
        maxp_interaction : int, optional
            The highest order to show. `predict_components` counts higher ones in its remainder.
            A later call can only raise it.
        mode : {1, 2}, default 2
            R's choice of method. It makes no difference here.
        nthreads : int, optional
            By default as in the fit.

        Returns
        -------
        Forest
            This forest.
        """
        checks.integer("mode", mode, 1, 2)
        order = checks.MAX_INT if maxp_interaction is None else maxp_interaction
        order = checks.integer("maxp_interaction", order)
        self._record = forest_of(self).purified_to(order, self.record.threads(nthreads))
        return self

    def is_purified(self) -> bool:
        """Return whether `purify` has been called."""
        return getattr(self.record, "purified_order", 0) > 0


class PrunedModel(Model):
    """An intercept and a few components: what `rpf` returns by default.

    It has the fields of `Fit`, `Pruning` and `PrunedRecord`.
    """

    _record: PrunedRecord

    def __init__(self, record: PrunedRecord) -> None:
        super().__init__(record)
        not_kept: dict[str, Any] = record.fields_of(Fit) | {"estimate": None, "oob_scores": None}
        self._fit = Forest(record.kept_forest or Fit(**not_kept))

    @property
    def record(self) -> PrunedRecord:
        """The plain data of the model."""
        # `fit.purify()` replaces the record of the kept forest, and this one must follow it.
        if self._record.kept_forest not in (None, self._fit.record):
            self._record = replace(self._record, kept_forest=forest_of(self._fit))
        return self._record

    @property
    def fit(self) -> Forest:
        """The forest's settings and out-of-bag path; with ``keep_forest=True`` all of it."""
        return self._fit

    def __repr__(self) -> str:
        return describe(self.record, in_full=False)

    def summary(self, n_show: int = 20) -> str:
        """Return what printing shows, with up to `n_show` components, and how they were chosen."""
        return describe(self.record, n_show)

    def simplify(
        self,
        max_bands: int = 20,
        data: Any = None,
        y: Any = None,
        *,
        weights: Any = None,
        offset: Any = None,
    ) -> "PrunedModel":
        """Return a new model in which each predictor has a few bands, with round limits.

        All components share the bands, and are averaged within them. A monotone effect stays
        monotone, and the predicted total, or each class's, stays as it was.

        Parameters
        ----------
        max_bands : int, default 20
            The most bands of a predictor. Missing values may take one. A factor's levels are
            grouped.
        data : data frame or 2-D array, optional
            The rows to keep the totals on exactly, and to measure the loss on: usually those of
            the fit. Without them, the model's summary of its training rows keeps totals closely.
        y, weights, offset : optional
            Those of `data`. By default the columns that the fit named. Only the errors before and
            after need the outcome.

        Returns
        -------
        PrunedModel
            Its summary and its ``simplification`` say what was lost.
        """
        return PrunedModel(simplify(self.record, max_bands, data, y, weights, offset))


def model_of(record: Fit) -> Forest | PrunedModel:
    """Wrap a record in the class that users hold."""
    return PrunedModel(record) if isinstance(record, PrunedRecord) else Forest(record)
