"""The candidates of a pruning: their coefficients and their predictions."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..arrays import Floats
from ..records.recipe import Recipe
from .parts import MAX_REFIT, Shares
from .refit import Refit, chunks


class Candidates:
    """Every rule at every threshold. Each keeps the first few of the ranked components.

    Attributes
    ----------
    parts : list of Part
        The components that some candidate keeps, the largest first.
    n_refit : int
        How many of them rule R may need.
    """

    def __init__(self, recipe: Recipe, shares: Shares) -> None:
        self.rules = np.repeat(recipe.rule, len(recipe.tau))
        self.taus = np.tile(recipe.tau, len(recipe.rule))
        self.n_kept = (shares.shares >= self.taus[:, None]).sum(axis=1)
        self.parts = shares.ranked(recipe.tau[0])
        refitted = self.n_kept[(self.rules == "R") & (self.n_kept <= MAX_REFIT)]
        self._refit_sizes: list[int] = np.unique(refitted).tolist()
        self.n_refit = max(self._refit_sizes, default=0)

    def dropping(self, intercept: Floats, columns: Iterable[Floats]) -> Floats:
        """Return rule D's prediction for each candidate, and NaN for those of rule R."""
        predicted = np.full((len(self.rules), *intercept.shape), np.nan)
        sizes = np.where(self.rules == "D", self.n_kept, -1)
        total, ends = intercept.copy(), set(sizes.tolist())
        predicted[sizes == 0] = total
        for count, column in zip(range(1, max(ends) + 1), columns, strict=False):
            total += column
            if count in ends:
                predicted[sizes == count] = total
        return predicted

    def refitting(
        self, refit: Refit, folds: Sequence[int | None]
    ) -> tuple[list[int], Floats, Floats]:
        """Fit rule R without each of `folds`.

        Returns the candidates that could be fitted, their intercepts (folds, candidates, scores)
        and their coefficients (folds, candidates, `n_refit`). One that separates the classes in
        some fold has no finite fit, and neither has any that keeps more.
        """
        places, alphas, betas = [], [], []
        for size in self._refit_sizes:
            fits = []
            for fit in refit.fits(size, folds):
                fits.append(fit)
                if fit.separates:
                    break
            if fits[-1].separates:
                break
            for place in np.flatnonzero((self.rules == "R") & (self.n_kept == size)):
                places.append(int(place))
                alphas.append([fit.alpha for fit in fits])
                betas.append([np.pad(fit.beta, (0, self.n_refit - size)) for fit in fits])
        if not places:
            return [], np.empty((len(folds), 0, 1)), np.empty((len(folds), 0, self.n_refit))
        return places, np.swapaxes(alphas, 0, 1), np.swapaxes(betas, 0, 1)


def combine(beta: Floats, columns: Sequence[Floats], rows: slice, shape: tuple[int, ...]) -> Floats:
    """Return the columns' sums under each row of `beta`, on some of their rows.

    The columns have the shape `shape`, whose last two axes are the rows and the scores.
    """
    result = np.zeros((len(beta), *shape[:-2], rows.stop - rows.start, shape[-1]))
    for chunk in chunks(rows, len(columns) * shape[-1]) if columns else ():
        stacked = np.array([column[..., chunk, :] for column in columns])
        place = slice(chunk.start - rows.start, chunk.stop - rows.start)
        result[..., place, :] = np.tensordot(beta, stacked, 1)
    return result
