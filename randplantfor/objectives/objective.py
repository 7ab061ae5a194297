"""What every loss has to say, and what follows from it."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from .. import _core
from ..arrays import Floats
from ..design import Observations

# The least variance of a class's indicator. A class that was ruled out can still occur.
_LEAST_CLASS_VARIANCE = 1e-6
# Between rows this far apart, a rate or the odds differ by a factor of 1e26.
_WIDEST_OFFSET = 60


@dataclass(frozen=True)
class Objective(ABC):
    """A loss. Arrays of scores end in the axes (rows, `width`), and include any offset.

    Other code asks the members of this class, and does not test which loss it has.

    Attributes
    ----------
    loss : str
        The value of the argument ``loss``.
    n_classes : int
        0 for a numeric outcome.
    """

    loss: str
    n_classes: int = 0

    #: The name of the link, for messages.
    link: ClassVar[str] = "identity"
    #: The name of the `error`.
    metric: ClassVar[str]
    #: R's name for the row loss, which it does not give to that of a regression.
    criterion: ClassVar[str | None] = None
    #: What the exponential of a difference of scores is called, if it means anything.
    ratio: ClassVar[str | None] = None
    #: The engines that can grow a forest for this loss.
    engines: ClassVar[tuple[str, ...]] = ("r", "fast")
    #: The ``type`` of `predict` that gives the `response` rather than the scores.
    response_type: ClassVar[str] = "prob"

    #: Whether the loss is quadratic in the scores. Then its curvature is the same everywhere, one
    #: Newton step minimises it, and an average of balanced models is balanced.
    is_quadratic: ClassVar[bool] = False
    #: Whether effects multiply the mean, so that an offset is the logarithm of an exposure.
    is_multiplicative: ClassVar[bool] = False
    #: Whether the outcome is meant to be a whole number.
    is_for_counts: ClassVar[bool] = False

    #: The row loss over the negative log-likelihood, whose `derivatives` are taken.
    loss_scale: ClassVar[float] = 2
    #: A summed row loss below this proves that no finite best fit exists.
    separated_below: ClassVar[float] = -math.inf
    #: The largest prior variance of a term of the scores. With it a ridge regression has a finite
    #: fit even for classes that can be separated, or for a level without any event.
    most_variance: ClassVar[float] = 25.0
    #: The least share of a constant's loss against which the growth measures its gains. Without
    #: it, a loss that tends to 0 would seem to improve for ever.
    least_loss_share: ClassVar[float] = 0.02
    #: Below this share of a constant's loss, a lower loss is no better model, only a surer one.
    perfect_share: ClassVar[float] = 0
    #: No numeric outcome lies below this.
    lowest_outcome: ClassVar[float] = -math.inf
    #: Of two classes, the second is predicted where the score is above this.
    boundary: ClassVar[float] = 0

    @property
    def mode(self) -> str:
        """Either "regression" or "classification"."""
        return "classification" if self.n_classes else "regression"

    @property
    def width(self) -> int:
        """The number of internal score columns."""
        return 1

    @property
    def n_centred(self) -> int:
        """The number of classes if their scores are reported with a mean of 0, and else 0."""
        return 0

    @property
    def n_redundant(self) -> int:
        """1 if every class has a score, so that one of their intercepts is arbitrary, else 0."""
        return int(self.width == self.n_classes)

    @property
    def error_power(self) -> int:
        """The power to which the `error` is raised to give the mean row loss."""
        return 1

    @property
    def loss_names(self) -> tuple[str, ...]:
        """The losses by which predictions can be judged, starting with that of the fit."""
        names = [self.criterion or "mse", *(["logloss", "error"] if self.n_classes else ["mse"])]
        return tuple(dict.fromkeys(names + ["auc"] * (self.n_classes == 2)))

    @property
    @abstractmethod
    def core_loss(self) -> dict[str, Any]:
        """The fields ``loss``, ``n_classes`` and ``power`` of the fast engine's settings."""

    @property
    @abstractmethod
    def response_formulas(self) -> tuple[tuple[str, ...], str]:
        """The `response` as formulas, for the exports.

        First come the formulas that turn one reported score `a` into parts. Then comes the one
        that turns a part `a` and the sum `b` of all parts into a column of the response.
        """

    @abstractmethod
    def response(self, scores: Floats) -> Floats:
        """Return the outcome's mean in one column, or every class's probability."""

    @abstractmethod
    def row_loss(self, y: Floats, scores: Floats) -> Floats:
        """Return each row's squared error, log-loss or deviance: (.., rows)."""

    @abstractmethod
    def derivatives(self, y: Floats, scores: Floats) -> tuple[Floats, Floats]:
        """Return the log-likelihood's gradient, and the diagonal of its expected curvature."""

    @abstractmethod
    def balance(self, observed: Observations, scores: Floats) -> Floats:
        """Return what to add to the scores so that the predicted totals are the observed ones."""

    def level(self, observed: Observations, scores: Floats, noise: Floats) -> Floats | None:
        """Return the `balance` of what the scores would be without `noise` of this size.

        Under a quadratic loss an average of families is balanced already, and this is None.
        """
        return None

    def check(self, observed: Observations) -> None:
        """Raise a `ValueError` if the loss cannot be fitted to these rows."""
        if observed.offset is None:
            return
        if self.width > 1:
            raise ValueError("An offset is one number a row, so it needs at most two classes.")
        if self.ratio and (span := np.ptp(observed.offset)) > _WIDEST_OFFSET:
            raise ValueError(
                f"The offset spans {span:.4g}, but on the {self.link} scale at most "
                f"{_WIDEST_OFFSET} can be meant. For an exposure, give its logarithm."
            )

    def warn_if_unsuited(self, name: str, y: Floats) -> None:
        """Warn if the outcome `name` looks as if another loss was meant."""
        return

    def targets(self, y: Floats) -> Floats:
        """Return the outcome, or the indicators of the classes that have a column."""
        if self.n_classes <= 2:
            return y[:, None]
        return np.equal.outer(y, np.arange(self.n_classes)[-self.width :]).astype(float)

    @property
    def of_one_score(self) -> "Objective":
        """The objective of one of the scores alone, or of the difference of two centred ones."""
        return self if self.width == 1 else replace(self, n_classes=2)

    def strata(self, y: Floats) -> Floats:
        """Label the kinds of rows of which a fit needs some of each."""
        return y if self.n_classes else ((y > 0) & self.is_multiplicative).astype(float)

    def dispersion(self, observed: Observations, scores: Floats, freedom: float = 0) -> float:
        """Return the gradient's variance over the curvature, in a row of average weight.

        If the scores were fitted to these rows, `freedom` is how many rows' worth of noise is left.
        """
        gradient, curvature = self.derivatives(observed.y, scores)
        ratio = observed.mean(np.square(gradient).T).sum() / observed.mean(curvature.T).sum()
        return float(ratio * len(observed) / (freedom or len(observed)))

    def variance(self, mean: Floats) -> Floats:
        """Return the variance of an outcome or an indicator with this mean, over the dispersion."""
        if self.n_classes:
            return (mean * (1 - mean)).clip(_LEAST_CLASS_VARIANCE)
        return np.ones_like(mean)

    @abstractmethod
    def slope_and_variance(self, y: Floats, scores: Floats) -> tuple[Floats, Floats | None]:
        """Return the slope of the response in its score, and the outcome's variance about it.

        Both have the shape of the `response`. The variance is known up to the dispersion, and is
        None if the loss says nothing about it.
        """

    def curvatures(self, y: Floats, scores: Floats) -> Floats:
        """Return each row's whole expected curvature: (rows, width, width)."""
        return self.derivatives(y, scores)[1][:, :, None] * np.eye(self.width)

    def base_score(self, observed: Observations) -> Floats:
        """Return the constant that, added to the offset, matches the observed totals."""
        return self.balance(observed, observed.shifted(np.zeros((len(observed), self.width))))

    def noise(self, y: Floats, scores: Floats, gap: Floats) -> Floats:
        """Return the loss that each row can expect from noise of the size `gap` in its scores."""
        curvature = self.derivatives(y, scores)[1]
        return np.asarray(self.loss_scale / 2 * (curvature * np.square(gap)).sum(axis=1))

    def typical_noise(self, y: Floats, scores: Floats, gaps: Floats) -> Floats:
        """Return the same for rows whose noise is like the `gaps` of other rows."""
        return self.noise(y, scores, np.sqrt(np.square(gaps).mean(axis=0)))

    def newton_system(self, observed: Observations, scores: Floats, x: Floats) -> Floats:
        """Return the Hessian, with the gradient below it, of a model `alpha + beta @ x`.

        `x` is (columns, rows, width), and the intercepts come first.
        """
        residuals, curvature = map(observed.weighted, self.derivatives(observed.y, scores))
        regressors = np.concatenate([np.ones((1, len(scores))), x[..., 0]])
        gradient = -np.r_[residuals.sum(axis=0), np.tensordot(x, residuals, 2)]
        regressors *= np.sqrt(curvature[:, 0])
        return np.vstack([regressors @ regressors.T, gradient])

    def reported(self, scores: Floats) -> Floats:
        """Return the scores that users see: with over two classes, a column for every class."""
        if not self.n_centred:
            return scores
        sums = scores.reshape(math.prod(scores.shape[:-2]), *np.atleast_2d(scores).shape[-2:])
        # In memory a class's rows stay together, as a data frame wants them.
        columns = _core.reported(sums, self.n_classes)
        return columns.swapaxes(1, 2).reshape(*scores.shape[:-1], self.n_classes)

    def variances(self, sums: Floats, mass: Floats | None, nthreads: int = 1) -> Floats:
        """Return the variance of the `reported` scores, summed over the classes, of each sum."""
        return _core.variances(sums, self.n_centred, nthreads, mass)

    def error(self, mean_loss: Any) -> Any:
        """Turn a mean row loss into the `metric`."""
        loss = np.maximum(mean_loss, 0)
        return np.sqrt(loss) if self.error_power == 2 else loss

    def column_names(self, method: str) -> tuple[str, str]:
        """Return R's names for an `error` found by `method`, and for the loss's standard error."""
        if self.error_power == 2:
            return f"{method}_rmse", "se_mse"
        return f"{method}_loss", "se_loss"

    def mean_curvature(self, observed: Observations, scores: Floats) -> float:
        """Return the mean of the expected curvature, over the rows and the scores."""
        return float(observed.mean(self.derivatives(observed.y, scores)[1].T).mean())

    def score_name(self, subject: str) -> str:
        """Say what a score measures, if the outcome or class is called `subject`."""
        return subject
