"""The scored candidates of a pruning, and R's choice among them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..arrays import Floats, Mask
from ..design import Observations
from ..objectives import Objective
from .criterion import TIE, contenders, lowest


@dataclass(frozen=True, eq=False)
class Scored:
    """Each candidate's held-out scores and errors, row by row.

    A candidate is a rule with a threshold, and is named by its *place* in these arrays.

    Attributes
    ----------
    objective : Objective
    method : {"oob", "cv"}
    rules, taus, n_kept : ndarray of shape (candidates,)
    rows : ndarray of int
        The training rows that have scores.
    observed : Observations
        Those rows.
    folds : list of slice or mask
        Each fold's part of those rows.
    scores : ndarray of shape (candidates, rows, scores)
    errors : ndarray of shape (kinds, candidates, rows)
        First the errors that decide. Out of bag these are corrected for the noise of few families,
        and the uncorrected ones follow. NaN if a candidate is passed over.
    """

    objective: Objective
    method: str
    rules: NDArray[np.str_]
    taus: Floats
    n_kept: NDArray[Any]
    rows: NDArray[np.integer]
    observed: Observations
    folds: Sequence[slice | Mask]
    scores: Floats
    errors: Floats

    @cached_property
    def means(self) -> Floats:
        """Each candidate's mean error."""
        return np.asarray(self.observed.mean(self.errors[0]).clip(0))

    @cached_property
    def best(self) -> int:
        """The candidate with the lowest error."""
        return self._simplest(lowest(np.sqrt(self.means)))

    def standard_error(self, errors: Floats) -> float:
        """Return R's standard error of the mean of some errors by row."""
        if np.isnan(errors).all():
            return np.nan
        return self.observed.standard_error_by_folds(errors, self.folds)

    def choice(self, select: str) -> int:
        """Return the best candidate, or for "1se" the sparsest within its standard error."""
        if select == "min":
            return self.best
        bound = self.means[self.best] + self.standard_error(self.errors[0, self.best])
        return self.sparsest(contenders(self.means) & ~(self.means > bound * (1 + TIE)))

    def sparsest(self, among: Mask) -> int:
        """Return the marked candidate with the largest threshold, and of several the best."""
        among = among & (self.taus == self.taus[among].max())
        tied = lowest(np.where(among, np.sqrt(self.means), np.nan))
        return self._simplest([place for place in tied if among[place]])

    def without(self, places: Sequence[int]) -> "Scored":
        """Pass over some candidates."""
        errors = self.errors.copy()
        errors[:, places] = np.nan
        return replace(self, errors=errors)

    def table(self, select: str, chosen: int) -> pd.DataFrame:
        """Tabulate the candidates as R does. The column that `select` names marks `chosen`."""
        error, se = self.objective.column_names(self.method)
        columns: dict[str, Any] = {"rule": self.rules, "tau": self.taus}
        for suffix, errors in zip(("", "_raw"), self.errors, strict=False):
            columns[error + suffix] = self.objective.error(self.observed.mean(errors))
            columns[se + suffix] = list(map(self.standard_error, errors))
        columns["n_kept"] = self.n_kept
        for mark, aim in (("min", "min"), ("one_se", "1se")):
            place = chosen if aim == select else self.choice(aim)
            columns[mark] = np.arange(len(self.taus)) == place
        table = pd.DataFrame(columns)
        if self.method == "oob":
            table.attrs["n_rows"] = len(self.rows)
        return table

    def _simplest(self, places: list[int]) -> int:
        """Break a tie as R does: by the largest threshold, and then for rule D."""
        return max(places, key=lambda place: (self.taus[place], self.rules[place] == "D"))
