"""Random Planted Forests as scikit-learn estimators. They need the extra ``sklearn``."""

import inspect
from collections.abc import Mapping
from dataclasses import field, make_dataclass
from numbers import Integral
from typing import Any, Self, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from . import checks
from .api import fit_model, rpf
from .arrays import Floats
from .design import Observations, Unknown
from .design.columns import Column
from .design.factors import as_factor, in_given_order, without_unused
from .design.frames import Table, read_table, read_vector
from .design.roles import read_offset, read_weights, weighted_rows
from .interpretation import importance
from .messages import listing
from .running import thread_count

__all__ = ["RandomPlantedForestClassifier", "RandomPlantedForestRegressor"]

# The arguments of `rpf` that `fit` takes, that have another name here, or that have no use here.
_NOT_SETTINGS = "formula data weights offset groups seed nthreads purify export_forest oob_path"


def _settings(without: str, **added: Any) -> Any:
    """Make a base class whose constructor takes the settings of `rpf` but `without`, and more."""
    defaults = {
        name: argument.default
        for name, argument in inspect.signature(rpf).parameters.items()
        if argument.kind is argument.KEYWORD_ONLY and name not in [without, *_NOT_SETTINGS.split()]
    }
    defaults |= {"engine": None, "unknown": "auto", "random_state": None, "n_jobs": -1, **added}
    settings = [(name, Any, field(default=value)) for name, value in defaults.items()]
    return make_dataclass("Settings", settings, eq=False, repr=False, kw_only=True)


_OfRegressor: Any = _settings("exact_step")
_OfClassifier: Any = _settings("tweedie_power", class_weight=None)


class _Estimator(BaseEstimator):  # type: ignore[misc]
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    @property
    def feature_importances_(self) -> Floats:
        """Each column's part of the components' variance, with a sum of 1 unless there are none.

        An interaction's variance is divided equally among its predictors.
        """
        check_is_fitted(self)
        design, table = self.model_.design, importance(self.model_, nthreads=self._threads())
        parts = dict.fromkeys(self._columns, 0.0)
        for name, share in zip(table["component"], table["share"].fillna(0), strict=True):
            for k in (columns := design.component_columns(name)):
                parts[design.names[k]] += share / len(columns)
        return np.asarray(np.divide([*parts.values()], sum(parts.values()) or 1))

    def _read(self, X: Any, y: Any) -> tuple[Table, Column, NDArray[Any]]:
        """Check the training data, and return the outcome as we and as scikit-learn read it."""
        # scikit-learn would take a dictionary of columns for a list of rows.
        X = pd.DataFrame(X) if type(X) is dict else X
        validate_data(self, X, y, skip_check_array=True)
        if isinstance(X, np.ndarray) and X.size == 0:
            check_array(X)
        table = read_table(X)
        return table, read_vector(y, table), column_or_1d(y, warn=True)

    def _fit(self, table: Table, outcome: dict[str, Any], **of_rows: Any) -> None:
        settings = self.get_params(deep=False)
        checks.choice("unknown", self.unknown, get_args(Unknown))
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(checks.MAX_INT)
        for name in ("unknown", "random_state", "n_jobs", "class_weight"):
            settings.pop(name, None)
        engine, usual_engine = ("auto", "fast") if self.engine is None else (self.engine, "r")
        settings |= {"engine": engine, "seed": seed, "nthreads": self._threads()}
        model = fit_model(table, outcome, None, None, settings | of_rows, usual_engine)
        self.model_, self._columns, self.n_features_in_ = model, table.names, len(table.names)
        self.__dict__.pop("oob_score_", None)

    def _threads(self) -> int:
        if self.n_jobs is None:
            return 1
        if (n_jobs := checks.integer("n_jobs", self.n_jobs, -4096, 4096)) == 0:
            raise ValueError("n_jobs cannot be 0. Give a number of threads, or -1 for all cores.")
        return n_jobs if n_jobs > 0 else max(1, thread_count(None) + 1 + n_jobs)

    def _scores(self, X: Any, offset: Any) -> Floats:
        # scikit-learn's own checks are slower than predicting a row, so they run only to raise.
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        record, names = self.model_.record, self._columns
        if isinstance(X, np.ndarray) and X.ndim == 2 and X.shape[1] != len(names):
            validate_data(self, X, reset=False, skip_check_array=True)
        table = read_table(X, names)
        # After a fit on an array, a frame is matched by position, unless it has the model's names.
        if self._was_array() and len(table.names) == len(names) and set(names) != set(table.names):
            table = table.renamed(names)
        scores: Floats = record.score(table, self.unknown, offset, self._threads())[0]
        return scores

    def _was_array(self) -> bool:
        """Tell whether the columns of the fit had no names, and were called x1, x2, ..."""
        return self._columns[0] == "x1" and not hasattr(self, "feature_names_in_")


class RandomPlantedForestRegressor(RegressorMixin, _OfRegressor, _Estimator):  # type: ignore[misc]
    """A Random Planted Forest for a numeric outcome.

    Parameters
    ----------
    engine : {"fast", "auto", "r"}, optional
        By default "fast", unless a setting is given that only R's growth has.
    loss : {"L2", "poisson", "gamma", "tweedie"}, default "L2"
    unknown : {"auto", "average", "error"}, default "auto"
        What to do with a value that training never saw. By default its predictor is averaged out
        for that row, so that a rare level cannot break a cross-validation, but it is an error if
        most of a column of 20 or more rows is unseen.
    random_state : int or numpy.random.RandomState, optional
        An integer gives the model of ``rpf(seed=random_state)`` for the same engine.
    n_jobs : int or None, default -1
        The number of threads: -1 for all cores, -2 for all but one, None for one. It never
        changes a result.
    **settings
        The settings of `randplantfor.rpf` for growing, pruning and tuning, and ``progress``.

    Attributes
    ----------
    model_ : PrunedModel, or Forest if it is not pruned
    feature_importances_ : ndarray of shape (p,)
    oob_score_ : float
        The R² to expect on new rows, or under another loss the share of the deviance explained.
        It is absent if the model has no estimate of its error.
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Only if `X` was a data frame whose column names are all strings.

    Examples
    --------
    >>> X = np.random.default_rng(1).uniform(-1, 1, (500, 3))
    >>> regressor = RandomPlantedForestRegressor(random_state=1)
    >>> regressor.fit(X, X[:, 0] + 2 * X[:, 1] * X[:, 2]).predict(X[:2]).shape
    (2,)
    """

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None, offset: Any = None
    ) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : data frame or array of shape (n, p)
            Text, categories, dates and missing values need no preparation.
        y : vector of n numbers
        sample_weight, groups, offset : vector of length n, or the name of a column, optional
            As `weights`, `groups` and `offset` of `randplantfor.rpf`.

        Returns
        -------
        self
        """
        table, column, values = self._read(X, y)
        if column.kind not in ("number", "boolean"):
            raise ValueError(
                f"The outcome {column.name!r} must be numbers, but is of the kind {column.kind}. "
                "Convert it, or use RandomPlantedForestClassifier for classes."
            )
        numbers = np.where(column.is_missing(), np.nan, values).astype(np.float64)
        self._fit(
            table, {column.name: numbers}, weights=sample_weight, groups=groups, offset=offset
        )
        if (estimate := self.model_.estimate) is not None and estimate.constant_loss > 0:
            self.oob_score_ = 1 - estimate.loss / estimate.constant_loss
        return self

    def predict(self, X: Any, offset: Any = None) -> Floats:
        """Predict the outcome's mean.

        Parameters
        ----------
        X : data frame or array of shape (n, p)
            A frame's columns are matched by name, and an array's by position.
        offset : vector, number or the name of a column, optional
            Needed if `fit` was given a vector as its offset.

        Returns
        -------
        ndarray of shape (n,)
        """
        scores = self._scores(X, offset)
        return np.asarray(self.model_.objective.response(scores)[:, 0])


class RandomPlantedForestClassifier(ClassifierMixin, _OfClassifier, _Estimator):  # type: ignore[misc]
    """A Random Planted Forest for two or more classes.

    Parameters
    ----------
    loss : {"logit", "exponential", "L1", "L2"}, default "logit"
        All but "logit" belong to R's growth.
    class_weight : dict or "balanced", optional
        A weight for each label, or equal total weights for all. It multiplies `sample_weight`,
        and the probabilities are then those of the reweighted classes.
    **settings
        Those of `RandomPlantedForestRegressor`.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted as scikit-learn sorts them. `model_` has them in R's order.
    model_ : PrunedModel, or Forest if it is not pruned
    feature_importances_ : ndarray of shape (p,)
    oob_score_ : float
        The accuracy out of bag. It is absent if no row was out of bag.
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Only if `X` was a data frame whose column names are all strings.
    """

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None, offset: Any = None
    ) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : data frame or array of shape (n, p)
            Text, categories, dates and missing values need no preparation.
        y : vector of n labels
            Text, categories, booleans or whole numbers.
        sample_weight, groups, offset : vector of length n, or the name of a column, optional
            As `weights`, `groups` and `offset` of `randplantfor.rpf`.

        Returns
        -------
        self
        """
        table, column, labels = self._read(X, y)
        if column.kind == "number" and not column.is_missing().any():
            check_classification_targets(column.values)
        factor = in_given_order(without_unused(as_factor(column)))
        levels: pd.Index[Any] = pd.Index(factor.labels)
        outcome = {column.name: pd.Categorical.from_codes(factor.values, levels)}
        if self.class_weight is not None:
            sample_weight = self._weighted_by_class(table, factor, sample_weight)
        self._fit(table, outcome, weights=sample_weight, groups=groups, offset=offset)
        weights, table = weighted_rows(sample_weight, table)
        # The model numbers only the classes that have weight.
        places, codes = np.unique(table.shown(factor).values, return_inverse=True)
        # A row of each class gives its label in the type that the caller used.
        labels = labels[[np.argmax(factor.values == place) for place in places]]
        self._model_columns = np.argsort(labels)
        self.classes_ = labels[self._model_columns]
        offset = read_offset(offset, table)
        self._score_out_of_bag(Observations(y=codes.astype(float), weights=weights, offset=offset))
        return self

    def _score_out_of_bag(self, rows: Observations) -> None:
        scores = self.model_.oob_scores
        if scores is None or np.isnan(scores).all():
            return
        seen = ~np.isnan(scores[:, 0])
        chosen = self.model_.objective.response(rows.shifted(scores)[seen]).argmax(axis=1)
        self.oob_score_ = float(rows.take(seen).mean(chosen == rows.y[seen]))

    def _weighted_by_class(self, table: Table, factor: Column, sample_weight: Any) -> Floats:
        if isinstance(sample_weight, str):
            raise TypeError("With class_weight, sample_weight must be a vector and not a name.")
        weights = read_weights(sample_weight, table)
        # A missing label, coded -1, takes the last place and is refused by the fit.
        codes = factor.values % (len(factor.labels) + 1)
        if isinstance(self.class_weight, Mapping):
            # As in scikit-learn, a fold may lack a class, so only a likely misspelling is refused.
            strangers = [label for label in self.class_weight if label not in factor.labels]
            if strangers and any(label not in self.class_weight for label in factor.labels):
                raise ValueError(
                    f"class_weight has {listing(strangers)}, but the classes are "
                    f"{listing(factor.labels, 10)}."
                )
            for label, weight in self.class_weight.items():
                checks.number(f"class_weight[{label!r}]", weight, "at least 0", lambda w: w >= 0)
            by_class = np.array([*(self.class_weight.get(k, 1) for k in factor.labels), 1], float)
        else:
            checks.choice("class_weight, unless it is a dict,", self.class_weight, ["balanced"])
            totals = np.bincount(codes, weights)
            by_class = 1 / np.where(totals > 0, totals, 1)
        return np.asarray(by_class[codes] * (1 if weights is None else weights))

    def predict(self, X: Any, offset: Any = None) -> NDArray[Any]:
        """Return the most probable label for each row of `X`: shape (n,)."""
        chosen = self.predict_proba(X, offset).argmax(axis=1)
        return np.asarray(self.classes_[chosen])

    def predict_proba(self, X: Any, offset: Any = None) -> Floats:
        """Return the probabilities of `classes_` for each row of `X`: shape (n, classes)."""
        scores = self._scores(X, offset)
        return np.asarray(self.model_.objective.response(scores).take(self._model_columns, axis=1))

    def decision_function(self, X: Any, offset: Any = None) -> Floats:
        """Return the scores of `classes_` for each row of `X`.

        Returns
        -------
        ndarray of shape (n, classes), or (n,) for two classes
            For two classes it is positive where ``classes_[1]`` is predicted: the log-odds, or
            under the losses "L1" and "L2" the score minus 0.5.
        """
        scores = self._scores(X, offset)
        if len(self.classes_) > 2:
            return np.asarray(self.model_.objective.reported(scores)[:, self._model_columns])
        margin: Floats = scores[:, 0] - self.model_.objective.boundary
        return margin if self._model_columns[1] == 1 else -margin
