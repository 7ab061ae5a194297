"""Permutation importance: out of bag, conditional, and on held-out rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .. import checks
from ..arrays import Floats, Mask
from ..design import Unknown
from ..messages import listing, warn
from ..records.fit import Fit, record_of
from ..records.pruned import forest_of
from ..rng import RRandom, family_seeds, stream_of
from ..running import Run, running
from .background import Background, Labels
from .conditioning import strata
from .inputs import by_size, some_of
from .losses import WORDS, Loss
from .scales import Scale


def permutation_importance(
    model: Any,
    data: Any = None,
    y: Any = None,
    *,
    loss: str | None = None,
    n_perm: int | None = None,
    conditional: bool = False,
    threshold: float = 0.95,
    ties: float = 0.5,
    raw: bool = False,
    seed: int | RRandom | None = None,
    weights: Any = None,
    offset: Any = None,
    unknown: Unknown = "error",
    nthreads: int | None = None,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Return how much the loss rises when a predictor is shuffled.

    Without `data`, each family of the forest is judged on the rows that it left out. With `data`,
    the whole model is judged on those rows, which should be new to it. Neither can tell a main
    effect from an interaction.

    Parameters
    ----------
    model : Forest or PrunedModel
        Out of bag, a pruned model must have kept its forest, and it is the forest that is judged.
    data : data frame or 2-D array, optional
        Held-out rows.
    y : vector, optional
        Their outcome, unless `data` holds that of the formula.
    loss : {"mse", "deviance", "logloss", "brier", "error", "auc"}, optional
        By default the one that judged the fit. "error" is the misclassification rate, which is
        blind to a rare class. "auc", for two classes, is 1 - AUC (Janitza et al., 2013).
    n_perm : int, optional
        The permutations of each predictor: 1 in each family, or 5 of held-out rows.
    conditional : bool, default False
        Out of bag: whether to shuffle only among rows that agree on the associated predictors
        (Strobl et al., 2008; Debeer and Strobl, 2020).
    threshold : float, default 0.95
        Predictors are associated if 1 - p of a chi-squared test exceeds this.
    ties : float, default 0.5
        What a tied pair counts for in the AUC. R's permimp uses 0.
    raw : bool, default False
        Whether to return the single values: a row for each family, or for each permutation of
        held-out rows, and a column for each predictor.
    seed : int or RRandom, optional
        By default a fresh one, which is kept in ``attrs["seed"]``.
    weights, offset : str or vector, optional
        Those of the rows in `data`. By default the columns that the fit named.
    unknown : {"error", "average"}, default "error"
        As in `predict`.
    nthreads : int, optional
        It never changes a result.
    progress : bool, optional
        As in `rpf`.

    Returns
    -------
    pandas.DataFrame
        By falling importance: ``predictor``; ``importance``, the mean rise; and ``sd``, its
        spread over the families or permutations. With `conditional`, ``marginal`` has the plain
        importance beside it.

    Raises
    ------
    ValueError, TypeError
        If there are neither rows left out of bag nor held-out rows, the loss does not suit the
        outcome, or an argument is invalid.
    """
    model = record_of(model)
    names = model.design.names
    conditional, raw = checks.flag("conditional", conditional), checks.flag("raw", raw)
    threshold = checks.number("threshold", threshold, "from 0 to 1", lambda t: 0 <= t <= 1)
    n_perm = (1 if data is None else 5) if n_perm is None else checks.integer("n_perm", n_perm)
    shuffler = _Shuffler(Loss.of(model.objective, loss, ties), n_perm)
    if data is None and not (y is weights is offset is None):
        raise ValueError("y, weights and offset are those of held-out rows. Pass these as data.")
    if data is not None and conditional:
        raise ValueError("Conditional importance is computed out of bag. Leave out data.")
    stream, first_seed = stream_of(seed)
    with running(model.threads(nthreads), progress) as run:
        run.phase("Permuting")
        if data is None:
            values = _out_of_bag(model, shuffler, threshold if conditional else None, stream, run)
        else:
            rows = model.observe(data, y, weights=weights, offset=offset, unknown=unknown)
            if not shuffler.loss.is_defined(rows.y):
                raise ValueError("The AUC needs rows of both classes, and data has only one.")
            rng = np.random.default_rng(family_seeds(stream, 1))
            background = Background(model, rows, run.nthreads)
            values = shuffler.rises(background, _unconditional(background), rng, run)[None]
    label = "family" if data is None else "permutation"
    single = pd.DataFrame(values[-1], pd.RangeIndex(1, values.shape[1] + 1, name=label), names)
    if raw:
        single.attrs["seed"] = first_seed
        return single
    table = pd.DataFrame({"importance": single.mean(), "sd": single.std()})
    if conditional:
        table["marginal"] = np.nanmean(values[0], axis=0)
    table = table.iloc[by_size(table["importance"])].reset_index(names="predictor")
    notes = {"loss": WORDS[shuffler.loss.name], "over": label, "seed": first_seed}
    return Scale(model).labelled(table, "permutation_importance", **notes)


@dataclass(frozen=True)
class _Shuffler:
    loss: Loss
    n_perm: int

    def rises(
        self,
        background: Background,
        cells: dict[int, Labels | None],
        rng: np.random.Generator,
        run: Run,
    ) -> Floats:
        """Return the loss's rise when a predictor is shuffled: (permutations, predictors).

        `cells` labels, for each predictor, the rows among which its values may move. With None
        they cannot move, and the rise is 0.
        """
        rises = np.zeros((self.n_perm, len(background.cells)))
        before, marks = self.loss(background.scores, background.rows), background.marks
        for done, (k, labels) in enumerate(cells.items(), 1):
            if labels is None:
                continue
            part = background.total(background.containing[k])
            places = labels.argsort(kind="stable")
            for rise in rises:
                # Sorting a shuffle by the labels shuffles the rows within each cell.
                order, shuffled = np.empty_like(places), rng.permutation(len(places))
                order[places] = shuffled[labels[shuffled].argsort(kind="stable")]
                moved = None if marks is None else marks[k, order][None]
                change = background.part_with([k], background.cells[k, order][None], moved) - part
                rise[k] = self.loss(background.scores + change, background.rows) - before
            run.tick(done / len(cells))
        return rises


def _unconditional(background: Background) -> dict[int, Labels | None]:
    return dict.fromkeys(sorted(background.containing), np.zeros(background.n_rows, np.intp))


def _out_of_bag(
    model: Fit, shuffler: _Shuffler, threshold: float | None, stream: RRandom, run: Run
) -> Floats:
    """Return the marginal rises and, given a threshold, the conditional: (1 or 2, families, p)."""
    training = model.held_training
    if training is None or (in_bag := forest_of(model).in_bag) is None:
        cause = (
            "a deterministic forest leaves none out"
            if model.params.deterministic
            else "this model does not hold them (see keep_forest in rpf(), include_data in save())"
        )
        raise ValueError(
            f"Out-of-bag importance needs the families and the rows that they left out, and {cause}"
            ". Pass held-out rows as data instead."
        )
    forest = forest_of(model)
    names, seeds = forest.design.names, family_seeds(stream, len(in_bag))

    def judge(index: int) -> tuple[Floats, Mask, Mask]:
        """Return a family's rises, and which predictors it uses and which it could not move."""
        rises = np.full((1 if threshold is None else 2, len(names)), np.nan)
        is_used, is_stuck = np.zeros((2, len(names)), bool)
        left_out = np.flatnonzero(in_bag[index] == 0)
        if shuffler.loss.is_defined(training.y[left_out]):
            background = Background(forest.family(index + 1), some_of(training, left_out), 1)
            schemes = [_unconditional(background)]
            if threshold is not None:
                schemes.append(strata(background.sums, background.cells, threshold))
            for rise, cells in zip(rises, schemes, strict=True):
                rng = np.random.default_rng(seeds[index])
                rise[:] = shuffler.rises(background, cells, rng, Run(1)).mean(axis=0)
            is_used[list(schemes[-1])] = True
            is_stuck[[k for k, labels in schemes[-1].items() if labels is None]] = True
        return rises, is_used, is_stuck

    values = []
    n_used, n_stuck = np.zeros((2, len(names)), int)
    for rises, is_used, is_stuck in run.map(judge, range(len(in_bag))):
        values.append(rises)
        n_used, n_stuck = n_used + is_used, n_stuck + is_stuck
        run.tick(len(values) / len(in_bag))
    if np.isnan(values).all():
        raise ValueError("No family left out rows that can be judged. Pass held-out rows as data.")
    if stuck := [names[k] for k in np.flatnonzero(2 * n_stuck > n_used)]:
        warn(
            f"In most families, conditioning leaves no rows between which {listing(stuck)} could "
            "be shuffled, so the conditional importance is too near 0. Raise threshold, or grow "
            "fewer splits."
        )
    return np.stack(values, axis=1)
