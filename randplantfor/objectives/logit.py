"""Log-loss for classes."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from ..arrays import Floats
from ..design import Observations
from .newton import descend, solve
from .objective import Objective


class Logit(Objective):
    """Scores are the log-odds of each other class against the first."""

    link = "logit"
    metric = "log-loss"
    criterion = "logloss"
    ratio = "odds ratio"
    loss_scale = 1
    # Below this total, every row's own class has a probability above one half.
    separated_below = math.log(2)
    least_loss_share = 0.5
    perfect_share = 0.01

    @property
    def width(self) -> int:
        return self.n_classes - 1

    @property
    def n_centred(self) -> int:
        return self.n_classes if self.n_classes > 2 else 0

    @property
    def core_loss(self) -> dict[str, Any]:
        return {"loss": "logit", "n_classes": self.n_classes, "power": 1}

    @property
    def response_formulas(self) -> tuple[tuple[str, ...], str]:
        # Some databases refuse an exponential that overflows or underflows.
        odds = "exp(ifelse(a < -300, -300, ifelse(a > 300, 300, a)))"
        return ("1", odds) if self.n_classes == 2 else (odds,), "a / b"

    def response(self, scores: Floats) -> Floats:
        return np.exp(self._log_probabilities(scores))

    def row_loss(self, y: Floats, scores: Floats) -> Floats:
        return -self._log_probabilities(scores)[..., np.arange(len(y)), y.astype(np.intp)]

    def derivatives(self, y: Floats, scores: Floats) -> tuple[Floats, Floats]:
        p = self._probabilities(scores)
        return self.targets(y) - p, p * (1 - p)

    def dispersion(self, observed: Observations, scores: Floats, freedom: float = 0) -> float:
        return 1.0

    def slope_and_variance(self, y: Floats, scores: Floats) -> tuple[Floats, Floats | None]:
        variance = self.variance(self.response(scores))
        return variance, variance

    def curvatures(self, y: Floats, scores: Floats) -> Floats:
        p = self._probabilities(scores)
        return p[:, :, None] * (np.eye(self.width) - p[:, None, :])

    def noise(self, y: Floats, scores: Floats, gap: Floats) -> Floats:
        p = self._probabilities(scores)
        return np.asarray(0.5 * ((p * gap**2).sum(axis=1) - (p * gap).sum(axis=1) ** 2))

    def typical_noise(self, y: Floats, scores: Floats, gaps: Floats) -> Floats:
        p, spread = self._probabilities(scores), gaps.T @ gaps / len(gaps)
        return np.asarray(0.5 * (p @ spread.diagonal() - (p @ spread * p).sum(axis=1)))

    def balance(self, observed: Observations, scores: Floats, gap: Floats | None = None) -> Floats:
        """Return the shift that matches the totals, after taking out noise of the size `gap`.

        If a class has no row, no finite shift matches its total, and the result is 0.
        """
        rates = observed.mean(np.equal.outer(np.arange(self.n_classes), observed.y))
        if not (rates > 0).all():
            return np.zeros(self.width)

        # With the classes first, the sums over them run along contiguous rows.
        unshifted = self._for_every_class(scores).T.copy()
        noise = None if gap is None else self._for_every_class(gap).T.copy()

        @lru_cache(1)
        def probabilities_and_surplus(*shift: float) -> tuple[Floats, Floats]:
            shifted = unshifted + self._for_every_class(np.array(shift))[:, None]
            p = np.exp(shifted - shifted.max(axis=0))
            p /= p.sum(axis=0)
            totals = observed.mean(p)
            if noise is not None:
                squares = np.square(noise - (p * noise).sum(axis=0))
                totals -= observed.mean(p * (squares - (p * squares).sum(axis=0))) / 2
            return p[1:], (totals - rates)[1:]

        def imbalance(shift: Floats) -> float:
            return float(np.square(probabilities_and_surplus(*shift)[1]).sum())

        def direction(shift: Floats) -> Floats:
            p, surplus = probabilities_and_surplus(*shift)
            weighted = (p if observed.mass is None else p * observed.mass) / len(observed)
            step = solve(np.diag(weighted.sum(axis=1)) - weighted @ p.T, surplus)
            return np.concatenate([np.zeros(self.width - len(step)), step])

        shift, _ = descend(np.zeros(self.width), imbalance, direction, 1e-20)
        return shift - shift.mean() if self.n_redundant else shift

    def level(self, observed: Observations, scores: Floats, noise: Floats) -> Floats:
        return self.balance(observed, scores, noise)

    def newton_system(self, observed: Observations, scores: Floats, x: Floats) -> Floats:
        if self.width == 1:
            return super().newton_system(observed, scores, x)
        p = self._probabilities(scores)
        residuals = observed.weighted(p - self.targets(observed.y))
        gradient = np.r_[residuals.sum(axis=0), np.tensordot(x, residuals, 2)]
        constants = np.broadcast_to(np.eye(self.width)[:, None], (self.width, *p.shape))
        regressors = np.concatenate([constants, x])
        expected = np.einsum("knv,nv->kn", regressors, p)
        expected *= np.sqrt(observed.weighted(np.ones(len(p))))
        regressors *= np.sqrt(observed.weighted(p))
        flat = regressors.reshape(len(regressors), -1)
        return np.vstack([flat @ flat.T - expected @ expected.T, gradient])

    def score_name(self, subject: str) -> str:
        return f"{'centred ' * bool(self.n_centred)}log-odds of {subject}"

    def _probabilities(self, scores: Floats) -> Floats:
        """Return the probabilities of the classes that have a column."""
        return self.response(scores)[..., -self.width :]

    def _log_probabilities(self, scores: Floats) -> Floats:
        full = self._for_every_class(scores)
        # Reducing over so short an axis is several times slower than this loop.
        top = np.maximum.reduce(list(np.moveaxis(full, -1, 0)))
        shifted = full - top[..., None]
        total: Floats = np.add.reduce(list(np.moveaxis(np.exp(shifted), -1, 0)))
        return np.asarray(shifted - np.log(total)[..., None])

    def _for_every_class(self, scores: Floats) -> Floats:
        if self.n_redundant:
            return scores
        return np.concatenate([np.zeros_like(scores[..., :1]), scores], axis=-1)
