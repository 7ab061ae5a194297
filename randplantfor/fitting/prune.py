"""Prunes a forest's components, coarsens the kept ones, and prunes again."""

import logging
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..messages import warn
from ..records.fit import Estimate
from ..records.forest import ForestRecord
from ..records.pruned import Display, PrunedRecord, Pruning, intercept_of
from ..records.recipe import MIN_OOB_FAMILIES, Recipe
from ..rng import RRandom
from ..running import Run, serial_blas
from .assembly import displayed, pruned_record, pruning_of
from .candidates import Candidates
from .coarsen import coarsen
from .criterion import OutOfBag, estimate_of, on_all_rows
from .folds import make_folds
from .parts import MAX_REFIT, Part, PartValues, Shares, shares_of
from .refit import Coefficients, Refit
from .safeguards import given_folds, read_back, totals
from .safeguards.review import reviewed
from .scoring import cross_validate, refit_on, score_out_of_bag
from .selection import Scored

_log = logging.getLogger("randplantfor")


def _method_for(forest: ForestRecord) -> str:
    """Return "oob" or "cv": the one asked for, or else the first if the forest allows it."""
    params, select_by = forest.params, forest.params.select_by
    # The out-of-bag error needs each row to be left out by an even and by an odd family. The fast
    # engine ensures that from four families on.
    fewest = 4 if params.engine == "fast" else MIN_OOB_FAMILIES
    few = params.n_families < fewest
    if select_by == "oob" and forest.in_bag is None:
        raise ValueError(
            'select_by="oob" needs the rows that each family left out, which a deterministic '
            'forest, or one without its in-bag counts, does not have. Use select_by="cv".'
        )
    if select_by == "oob" and few:
        warn(f"With fewer than {fewest} families, the out-of-bag choice is unreliable.")
    if select_by is None and (few or forest.in_bag is None):
        _log.info("Too few rows are out of bag, so the pruning is cross-validated.")
        return "cv"
    return select_by or "oob"


@dataclass(frozen=True)
class Choice:
    """A pruning with its kept parts and, if it was chosen among candidates, its held-out error.

    `oob_scores` and `errors` have a value for each training row, or NaN if it was never held out.
    """

    pruning: Pruning
    parts: list[Part]
    estimate: Estimate | None = None
    oob_scores: Floats | None = None
    errors: Floats | None = None
    departures: tuple[str, ...] = ()

    def shifted(self, shift: Floats) -> "Choice":
        """Correct the predicted totals by adding to the intercept."""
        assert self.oob_scores is not None
        return replace(
            self,
            pruning=replace(self.pruning, intercept=intercept_of(self.pruning.intercept + shift)),
            oob_scores=self.oob_scores + shift,
            departures=(*self.departures, totals.DEPARTURE),
        )


class Pruner:
    """Makes the prunings of one forest, with one method and one set of folds."""

    def __init__(self, forest: ForestRecord, seed: int | RRandom | None, run: Run) -> None:
        training, params, oob = forest.require_training(), forest.params, None
        self._select_by = _method_for(forest)
        self._folds = make_folds(training, params, seed) if params.has_choice else None
        if self._select_by == "oob" and forest.in_bag is not None:
            order = None if self._folds is None else np.argsort(self._folds.ids, kind="stable")
            oob = OutOfBag(forest.objective, training, forest.in_bag, params.n_families, order)
        self.source = PartValues(forest, run, oob)

    def choose(self, recipe: Recipe, parts: list[Part] | None = None) -> Choice:
        """Prune all components of the forest, or these."""
        source = self.source
        with serial_blas:
            shares = shares_of(source, source.all() if parts is None else parts, True)
            source.run.phase("Pruning")
            candidates = Candidates(recipe, shares)
            refit = refit_on(source, candidates.parts[: candidates.n_refit], self._folds)
            scored, fit = self._score(recipe, candidates, refit), cache(refit.fit)
            if scored is None:
                return self._apply(shares, fit, recipe.rule[0], recipe.tau[0], None)

            def reads_back(place: int) -> bool:
                kept = candidates.parts[: candidates.n_kept[place]]
                if candidates.rules[place] == "D" or scored.method == "cv":
                    return False
                return read_back.reads_back(source, kept, fit(len(kept)), scored.means[place])

            judged, place, departures = (
                reviewed(scored, recipe.select, reads_back)
                if recipe.safeguards
                else (scored, scored.choice(recipe.select), ())
            )
            rule, tau = str(judged.rules[place]), float(judged.taus[place])
            choice = self._apply(shares, fit, rule, tau, judged.table(recipe.select, place))
            choice = self._with_error(replace(choice, departures=departures), judged, place)
            shift = totals.correction(judged, place) if recipe.safeguards and recipe.level else None
            return choice if shift is None else choice.shifted(shift)

    def _score(self, recipe: Recipe, candidates: Candidates, refit: Refit) -> Scored | None:
        """Score the candidates on held-out rows, unless there is only one, or only one row."""
        if self._folds is None or not recipe.has_choice or len(self._folds.ids) < 2:
            return None
        if self._select_by == "oob":
            scored = score_out_of_bag(self.source, candidates, refit, self._folds)
        else:
            plain = replace(recipe, oob_path=False)
            scored = cross_validate(self.source, plain, candidates, self._folds)
        if np.isnan(scored.means).all() and "D" not in recipe.rule:
            raise ValueError(
                f"Rule R has no fit at any of these thresholds: it would keep over {MAX_REFIT:,} "
                'components, or separate the classes. Add rule "D" or a larger tau.'
            )
        return scored

    def _with_error(self, choice: Choice, scored: Scored, place: int) -> Choice:
        errors, n_rows = scored.errors[0, place], len(self.source.training)
        return replace(
            choice,
            estimate=estimate_of(scored.objective, scored.observed, errors),
            oob_scores=on_all_rows(scored.scores[place], scored.rows, n_rows),
            errors=on_all_rows(errors[:, None], scored.rows, n_rows)[:, 0],
        )

    def _apply(
        self,
        shares: Shares,
        fit: Callable[[int], Coefficients],
        rule: str,
        tau: float,
        table: pd.DataFrame | None,
    ) -> Choice:
        """Prune by one rule and threshold. `fit` refits the given number of largest parts."""
        ranked = shares.ranked(tau)
        alpha, coefficients = self.source.intercept, np.ones(len(ranked))
        if rule == "R":
            if len(ranked) > MAX_REFIT:
                raise ValueError(
                    f"Rule R at tau={tau:g} would refit {len(ranked):,} components, and its limit "
                    f'is {MAX_REFIT:,}. Use a larger tau, or rule "D".'
                )
            alpha, coefficients, separates = fit(len(ranked))
            if separates:
                warn(
                    "The kept components separate the classes, so rule R has no best fit and its "
                    'probabilities are too sure. Rule "D" avoids that.'
                )
        betas = dict(zip(ranked, coefficients.tolist(), strict=True))
        pruning = pruning_of(
            self.source,
            shares,
            alpha,
            betas,
            rule=rule,
            tau=tau,
            oob=table if self._select_by == "oob" else None,
            cv=table if self._select_by == "cv" else None,
            select_by=self._select_by,
            fold_id=None if self._folds is None else self._folds.ids,
            seed=None if self._folds is None else self._folds.seed,
        )
        return Choice(pruning, [part for part in shares.parts if part in betas])


def prune(forest: ForestRecord, seed: int | RRandom | None, run: Run) -> PrunedRecord:
    """Prune a forest as its `params` say. `seed` is that of the folds, or the stream to draw it."""
    pruner, recipe = Pruner(forest, seed, run), forest.params
    choice, display = pruner.choose(recipe), None
    if recipe.safeguards and recipe.given_folds and choice.pruning.oob is not None:
        pruner, choice = _honouring_folds(pruner, choice)
    if recipe.max_panels != math.inf:
        choice, display = _with_display(pruner, recipe, choice)
    return pruned_record(
        pruner.source,
        choice.pruning,
        choice.parts,
        estimate=choice.estimate,
        oob_scores=choice.oob_scores,
        display=display,
        departures=choice.departures,
    )


def _honouring_folds(pruner: Pruner, choice: Choice) -> tuple[Pruner, Choice]:
    """Cross-validate over the given folds, and take that pruning if they hold related rows."""
    forest, run, seed = pruner.source.forest, pruner.source.run, choice.pruning.seed
    training, recipe = pruner.source.training, replace(forest.params, select_by="cv")
    crossing = Pruner(replace(forest, params=recipe), seed, run)
    crossed = crossing.choose(recipe)
    if not given_folds.is_higher(training, crossed.errors, choice.errors):
        return pruner, choice
    # Cross-validation grows on fewer rows, which alone raises the error. Random folds measure that.
    mixed = replace(training, given_folds=None)
    n_folds = len(np.unique(np.asarray(choice.pruning.fold_id)))
    at_random = replace(recipe, folds=n_folds)
    control = Pruner(replace(forest, params=at_random, training=mixed), seed, run).choose(at_random)
    if not given_folds.is_higher(training, crossed.errors, control.errors):
        return pruner, choice
    if forest.params.select_by == "oob":
        warn(given_folds.WARNING)
        return pruner, choice
    return crossing, replace(crossed, departures=(given_folds.DEPARTURE, *crossed.departures))


def _with_display(pruner: Pruner, recipe: Recipe, first: Choice) -> tuple[Choice, Display]:
    """Coarsen the components that need too many heat maps, and then prune again."""
    started, source, final = time.perf_counter(), pruner.source, first
    source.keep_only(first.parts)
    variances = {part: source.variances[part] for part in first.parts}
    forms = coarsen(source, variances, int(recipe.max_panels))
    parts = [forms[part][0] if part in forms else part for part in first.parts]
    if any(part.form for part in parts):
        source.keep_only(parts)
        if first.pruning.oob is None:
            # Only an out-of-bag choice is made again. Here the rule, threshold and error stand.
            given = replace(recipe, rule=(first.pruning.rule,), tau=(first.pruning.tau,))
            final = pruner.choose(given, parts)
            final = replace(final, estimate=first.estimate, oob_scores=first.oob_scores)
            if first.pruning.rule == "D":
                # Coarsening changes no mean, so keep the first intercept, which may be shifted.
                kept = replace(final.pruning, intercept=first.pruning.intercept)
                final = replace(final, pruning=kept)
        else:
            final = pruner.choose(recipe, parts)
    pruning, seconds = replace(final.pruning, cv=first.pruning.cv), time.perf_counter() - started
    pruning, display = displayed(source, pruning, first.pruning, dict(forms.values()), seconds)
    departures = tuple(dict.fromkeys(first.departures + final.departures))
    return replace(final, pruning=pruning, departures=departures), display
