"""Random Planted Forests as scikit-learn estimators. They need the extra ``sklearn``."""

import inspect
from dataclasses import field, make_dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from . import checks
from .api import rpf
from .arrays import Floats
from .design.columns import Column
from .design.factors import as_factor, in_given_order, without_unused
from .design.frames import read_table, read_vector
from .running import thread_count

__all__ = ["RandomPlantedForestClassifier", "RandomPlantedForestRegressor"]

_NOT_SETTINGS = "formula data weights offset groups seed nthreads purify export_forest oob_path"


def _settings(without: str, **added: Any) -> Any:
    """Make a base class whose constructor takes the settings of `rpf`, and the `added` ones."""
    defaults = {
        name: argument.default
        for name, argument in inspect.signature(rpf).parameters.items()
        if argument.kind is argument.KEYWORD_ONLY and name not in [without, *_NOT_SETTINGS.split()]
    }
    defaults |= {"unknown": "auto", "random_state": None, "n_jobs": -1, **added}
    settings = [(name, Any, field(default=value)) for name, value in defaults.items()]
    return make_dataclass("Settings", settings, eq=False, repr=False, kw_only=True)


class _Estimator(BaseEstimator):  # type: ignore[misc]
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _read(self, X: Any, y: Any) -> tuple[Column, NDArray[Any]]:
        """Check the training data, and return the outcome as we and as scikit-learn read it."""
        validate_data(self, X, y, skip_check_array=True)
        if isinstance(X, np.ndarray) and X.size == 0:
            check_array(X)
        return read_vector(y, read_table(X)), column_or_1d(y, warn=True)

    def _fit(self, X: Any, name: str, outcome: Any) -> None:
        settings = self.get_params(deep=False)
        checks.choice("unknown", settings.pop("unknown"), ("auto", "error", "average"))
        seed = settings.pop("random_state")
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(checks.MAX_INT)
        del settings["n_jobs"]
        self.model_ = rpf(X, {name: outcome}, seed=seed, nthreads=self._threads(), **settings)
        self.n_features_in_ = len(self.model_.design.columns)

    def _threads(self) -> int:
        if self.n_jobs is None:
            return 1
        if (n_jobs := checks.integer("n_jobs", self.n_jobs, -4096, 4096)) == 0:
            raise ValueError("n_jobs cannot be 0. Give a number of threads, or -1 for all cores.")
        return n_jobs if n_jobs > 0 else max(1, thread_count(None) + 1 + n_jobs)

    def _scores(self, X: Any) -> Floats:
        # scikit-learn's own checks take longer than predicting a row, so they only raise errors.
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        if isinstance(X, np.ndarray) and X.ndim == 2 and X.shape[1] != self.n_features_in_:
            validate_data(self, X, reset=False, skip_check_array=True)
        record = self.model_.record
        return record.score_rows(record.encode(X, self.unknown), self._threads())


class RandomPlantedForestRegressor(RegressorMixin, _settings("exact_step"), _Estimator):  # type: ignore[misc]
    """A Random Planted Forest for a numeric outcome.

    Parameters
    ----------
    unknown : {"average", "error"}, default "average"
        What to do with a value that training never saw. By default its predictor is averaged out
        for that row, so that a rare level cannot break a cross-validation.
    random_state : int or numpy.random.RandomState, optional
        An integer gives the model of ``rpf(seed=random_state)``, which is R's for that seed.
    n_jobs : int or None, default -1
        The number of threads: -1 for all cores, -2 for all but one, None for one. It never
        changes a result.
    **settings
        The settings of `randplantfor.rpf` for growing, pruning and tuning, and ``progress``.

    Attributes
    ----------
    model_ : PrunedModel, or Forest if it is not pruned
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Only if `X` was a data frame whose column names are all strings.

    Examples
    --------
    >>> X = np.random.default_rng(1).uniform(-1, 1, (500, 3))
    >>> regressor = RandomPlantedForestRegressor(n_families=20, random_state=1)
    >>> regressor.fit(X, X[:, 0] + 2 * X[:, 1] * X[:, 2]).predict(X[:2]).shape
    (2,)
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : data frame or array of shape (n, p)
            Text, categories, dates and missing values need no preparation.
        y : vector of n numbers

        Returns
        -------
        self
        """
        column, values = self._read(X, y)
        if column.kind not in ("number", "boolean"):
            raise ValueError(
                f"The outcome {column.name!r} must be numbers, but is of the kind {column.kind}. "
                "Convert it, or use RandomPlantedForestClassifier for classes."
            )
        numbers = np.where(column.is_missing(), np.nan, values).astype(np.float64)
        self._fit(X, column.name, numbers)
        return self

    def predict(self, X: Any) -> Floats:
        """Predict the outcome.

        Parameters
        ----------
        X : data frame or array of shape (n, p)
            A frame's columns are matched by name, and an array's by position.

        Returns
        -------
        ndarray of shape (n,)
        """
        return self._scores(X)[:, 0]


class RandomPlantedForestClassifier(ClassifierMixin, _settings("tweedie_power"), _Estimator):  # type: ignore[misc]
    """A Random Planted Forest for two or more classes.

    Parameters
    ----------
    loss : {"logit", "exponential", "L1", "L2"}, default "logit"
    exact_step : bool, default True
        For "logit": whether a leaf's step minimises the loss, or is one Newton step.
    **settings
        Those of `RandomPlantedForestRegressor`.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted as scikit-learn sorts them. `model_` has them in R's order.
    model_ : PrunedModel, or Forest if it is not pruned
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Only if `X` was a data frame whose column names are all strings.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : data frame or array of shape (n, p)
            Text, categories, dates and missing values need no preparation.
        y : vector of n labels
            Text, categories, booleans or whole numbers.

        Returns
        -------
        self
        """
        column, labels = self._read(X, y)
        if column.kind == "number" and not column.is_missing().any():
            check_classification_targets(column.values)
        factor = in_given_order(without_unused(as_factor(column)))
        levels: pd.Index[Any] = pd.Index(factor.labels)
        self._fit(X, column.name, pd.Categorical.from_codes(factor.values, levels))
        self.classes_, first_rows = np.unique(labels, return_index=True)
        self._model_columns = factor.values[first_rows]
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the most probable label for each row of `X`: shape (n,)."""
        chosen = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[chosen])

    def predict_proba(self, X: Any) -> Floats:
        """Return the probabilities of `classes_` for each row of `X`: shape (n, classes)."""
        scores = self._scores(X)
        return self.model_.objective.response(scores).take(self._model_columns, axis=1)

    def decision_function(self, X: Any) -> Floats:
        """Return the scores of `classes_` for each row of `X`.

        Returns
        -------
        ndarray of shape (n, classes), or (n,) for two classes
            For two classes it is positive where ``classes_[1]`` is predicted: the log-odds, or
            under the losses "L1" and "L2" the score minus 0.5.
        """
        scores = self._scores(X)
        if len(self.classes_) > 2:
            return self.model_.objective.reported(scores).take(self._model_columns, axis=1)
        margin = scores[:, 0] - (0 if self.model_.objective.link == "logit" else 0.5)
        return margin if self._model_columns[1] == 1 else -margin
