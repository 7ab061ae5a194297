"""Random Planted Forests as scikit-learn estimators. They need the extra ``sklearn``."""

from collections.abc import Iterable
from dataclasses import dataclass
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
from .options import TuneControl
from .records.model import Model, Unknown
from .running import thread_count

__all__ = ["RandomPlantedForestClassifier", "RandomPlantedForestRegressor"]


@dataclass(eq=False, repr=False, kw_only=True)
class _Estimator(BaseEstimator):  # type: ignore[misc]
    max_interaction: int = 3
    n_families: int = 200
    n_splits: int | None = None
    split_structure: str = "leaf"
    n_try_split_points: int | None = None
    share_candidates: float | None = None
    max_candidates: int = 50
    split_decay_rate: float = 0.1
    delete_leaves: bool = True
    min_leaf_rows: int | None = None
    interaction_constraints: Iterable[Iterable[str]] | None = None
    prune: bool | None = None
    max_panels: float = 10
    keep_forest: bool = False
    tune: bool | str | TuneControl = False
    deterministic: bool = False
    keep_level_order: bool | Iterable[str] | None = None
    exact_draw: bool = False
    adaptive_tolerance: float = 1.0
    progress: bool | None = None
    unknown: Unknown = "average"
    random_state: int | np.random.RandomState | None = None
    n_jobs: int | None = -1

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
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
        checks.choice("unknown", settings.pop("unknown"), ("error", "average"))
        seed = settings.pop("random_state")
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(checks.MAX_INT)
        del settings["n_jobs"]
        self.model_: Model = rpf(
            X, {name: outcome}, seed=seed, nthreads=self._threads(), **settings
        )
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
        return self.model_.score_rows(self.model_.design.encode(X, self.unknown), self._threads())


class RandomPlantedForestRegressor(RegressorMixin, _Estimator):  # type: ignore[misc]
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


@dataclass(eq=False, repr=False, kw_only=True)
class RandomPlantedForestClassifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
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

    loss: str = "logit"
    exact_step: bool = True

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
        return self.model_.scores.probabilities(scores).take(self._model_columns, axis=1)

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
            return self.model_.scores.reported(scores).take(self._model_columns, axis=1)
        margin = scores[:, 0] - (0 if self.model_.scores.are_log_odds else 0.5)
        return margin if self._model_columns[1] == 1 else -margin
