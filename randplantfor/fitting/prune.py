"""Prunes a forest's components, coarsens the kept ones, and prunes again."""

import logging
import math
import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..messages import warn
from ..records.fit import Fit
from ..records.footprints import footprints_of
from ..records.forest import ForestRecord
from ..records.pruned import (
    CoarsePanels,
    Display,
    Panels,
    PrunedRecord,
    Pruning,
    beta_of,
    intercept_of,
)
from ..records.recipe import MIN_OOB_FAMILIES, Recipe
from ..rng import RRandom
from ..running import Run, serial_blas
from .candidates import Candidates
from .coarsen import coarsen
from .criterion import OutOfBag, estimate_of, on_all_rows
from .folds import make_folds
from .parts import MAX_REFIT, Part, Parts, Shares, shares_of
from .refit import Refit
from .scoring import Scored, cross_validate, refit_on, score_out_of_bag

_log = logging.getLogger("randplantfor")


def _method_for(forest: ForestRecord) -> str:
    """Return "oob" or "cv": the one asked for, or else the first if the forest allows it."""
    select_by, few = forest.params.select_by, forest.params.n_families < MIN_OOB_FAMILIES
    if select_by == "oob" and forest.in_bag is None:
        raise ValueError(
            'select_by="oob" needs the rows that each family left out, which a deterministic '
            'forest, or one without its in-bag counts, does not have. Use select_by="cv".'
        )
    if select_by == "oob" and few:
        warn(f"With fewer than {MIN_OOB_FAMILIES} families, the out-of-bag choice is unreliable.")
    if select_by is None and (few or forest.in_bag is None):
        _log.info("Too few rows are out of bag, so the pruning is cross-validated.")
        return "cv"
    return select_by or "oob"


@dataclass(frozen=True)
class Choice:
    """A pruning, its kept parts with their variances, and the record's fields on its error."""

    pruning: Pruning
    variances: dict[Part, float]
    findings: dict[str, Any]


class Pruner:
    """Makes the prunings of one forest, with one method and one set of folds."""

    def __init__(self, forest: ForestRecord, seed: int | RRandom | None, run: Run) -> None:
        training, params, oob = forest.require_training(), forest.params, None
        self._select_by = _method_for(forest)
        self._folds = make_folds(training, params, seed) if params.has_choice else None
        if self._select_by == "oob" and forest.in_bag is not None:
            order = None if self._folds is None else np.argsort(self._folds.ids, kind="stable")
            oob = OutOfBag(forest.objective, training, forest.in_bag, params.n_families, order)
        self.source = Parts(forest, run, oob)

    def choose(self, recipe: Recipe, parts: list[Part] | None = None) -> Choice:
        """Prune all components of the forest, or these."""
        source = self.source
        findings: dict[str, Any] = {"estimate": None, "oob_scores": None}
        with serial_blas:
            shares = shares_of(source, source.all() if parts is None else parts, True)
            source.run.phase("Pruning")
            candidates = Candidates(recipe, shares)
            refit = refit_on(source, candidates.parts[: candidates.n_refit], self._folds)
            place, scored = 0, self._score(recipe, candidates, refit)
            if scored is not None:
                place = int(scored.table["one_se" if recipe.select == "1se" else "min"].argmax())
                findings = self._findings(scored, place)
            rule, tau = str(candidates.rules[place]), float(candidates.taus[place])
            table = None if scored is None else scored.table
            return Choice(*self._apply(shares, refit, rule, tau, table), findings)

    def _score(self, recipe: Recipe, candidates: Candidates, refit: Refit) -> Scored | None:
        if self._folds is None or not recipe.has_choice or len(self._folds.ids) < 2:
            return None
        if self._select_by == "oob":
            return score_out_of_bag(self.source, candidates, refit, self._folds)
        return cross_validate(self.source, replace(recipe, oob_path=False), candidates, self._folds)

    def _findings(self, scored: Scored, place: int) -> dict[str, Any]:
        return {
            "estimate": estimate_of(self.source.objective, scored.observed, scored.errors[place]),
            "oob_scores": on_all_rows(scored.scores[place], scored.rows, len(self.source.training)),
        }

    def _apply(
        self, shares: Shares, refit: Refit, rule: str, tau: float, table: pd.DataFrame | None
    ) -> tuple[Pruning, dict[Part, float]]:
        forest = self.source.forest
        design, objective = forest.design, forest.objective
        ranked = shares.ranked(tau)
        alpha, coefficients = self.source.intercept, np.ones(len(ranked))
        if rule == "R":
            if len(ranked) > MAX_REFIT:
                raise ValueError(
                    f"Rule R at tau={tau:g} would refit {len(ranked):,} components, and its limit "
                    f'is {MAX_REFIT:,}. Use a larger tau, or rule "D".'
                )
            alpha, coefficients, separates = refit.fit(len(ranked))
            if separates:
                warn(
                    "The kept components separate the classes, so rule R has no best fit and its "
                    'probabilities are too sure. Rule "D" avoids that.'
                )
        by_part = dict(zip(ranked, coefficients.tolist(), strict=True))
        beta = np.array([by_part.get(part, np.nan) for part in shares.parts])
        is_kept = shares.shares >= tau
        kept = [part for part in shares.parts if part in by_part]

        columns = zip(beta[is_kept], self.source.in_sample(kept), strict=True)
        zeros = np.zeros((len(self.source.training), objective.width))
        total = sum((factor * values for factor, values in columns), zeros)
        names = np.array([design.component_name(part.columns) for part in shares.parts], object)
        components = {
            "component": pd.Series(names, dtype=str),
            "order": np.array([len(part.columns) for part in shares.parts], np.int64),
            "share": shares.shares,
            "kept": is_kept,
            "beta": beta,
            "model_share": beta**2
            * shares.variances
            / (self.source.variances_of(total[None])[0] or 1),
        }
        pruning = Pruning(
            rule=rule,
            tau=tau,
            intercept=intercept_of(alpha),
            beta=beta_of(dict(zip(names[is_kept], beta[is_kept], strict=True))),
            sets=tuple(tuple(design.names[k] for k in part.columns) for part in kept),
            components=pd.DataFrame(components),
            oob=table if self._select_by == "oob" else None,
            cv=table if self._select_by == "cv" else None,
            select=forest.params.select,
            select_by=self._select_by,
            fold_id=None if self._folds is None else self._folds.ids,
            seed=None if self._folds is None else self._folds.seed,
            criterion=objective.criterion,
        )
        return pruning, dict(zip(kept, shares.variances[is_kept].tolist(), strict=True))


def prune(forest: ForestRecord, seed: int | RRandom | None, run: Run) -> PrunedRecord:
    """Prune a forest as its `params` say. `seed` is that of the folds, or the stream to draw it."""
    pruner, recipe = Pruner(forest, seed, run), forest.params
    choice, display = pruner.choose(recipe), None
    if recipe.max_panels != math.inf:
        choice, display = _with_display(pruner, recipe, choice)
    run.phase("Storing the components")
    pruner.source.keep_only([])
    store = pruner.source.box_sums(list(choice.variances)).compacted()
    factors = choice.pruning.beta.to_numpy().repeat(np.diff(store.offsets))
    training, shares = forest.require_training(), choice.pruning.components
    return PrunedRecord(
        **forest.fields_of(Fit) | choice.findings | choice.pruning.fields_of(Pruning),
        store=replace(store, weights=store.weights * factors[:, None]),
        display=display,
        footprints=footprints_of(store, training, shares.loc[shares["kept"], "model_share"]),
        row_keys=training.keys,
        kept_forest=replace(forest) if recipe.keep_forest else None,
    )


def _with_display(pruner: Pruner, recipe: Recipe, choice: Choice) -> tuple[Choice, Display]:
    started, first = time.perf_counter(), choice.pruning
    pruner.source.keep_only(list(choice.variances))
    forms = coarsen(pruner.source, choice.variances, int(recipe.max_panels))
    parts = [forms[part][0] if part in forms else part for part in choice.variances]
    second = any(part.form for part in parts)
    if second:
        pruner.source.keep_only(parts)
        if first.oob is None:
            given = replace(recipe, rule=(first.rule,), tau=(first.tau,))
            choice = replace(pruner.choose(given, parts), findings=choice.findings)
        else:
            choice = pruner.choose(recipe, parts)

    name_of, final = pruner.source.forest.design.component_name, choice.pruning
    panels = {
        name_of(part.columns): replace(maps, kept=form in choice.variances)
        for part, (form, maps) in forms.items()
    }
    table = _forms_table(panels)
    components = final.components.merge(table[["component", "form", "heat_maps"]], how="left")
    components["form"] = components["form"].fillna("full").where(components["kept"])
    components["heat_maps"] = components["heat_maps"].astype("Int64").where(components["kept"])
    display = Display(
        max_panels=int(recipe.max_panels),
        first=first,
        coarse={name: maps for name, maps in panels.items() if isinstance(maps, CoarsePanels)},
        asis={name: maps for name, maps in panels.items() if not isinstance(maps, CoarsePanels)},
        forms=table,
        second=second,
        seconds=time.perf_counter() - started,
    )
    return replace(choice, pruning=replace(final, components=components, cv=first.cv)), display


def _forms_table(panels: dict[str, Panels]) -> pd.DataFrame:
    all_panels = panels.values()
    kinds = ["coarsened" if isinstance(maps, CoarsePanels) else "asis" for maps in all_panels]
    return pd.DataFrame(
        {
            "component": pd.Series(list(panels), dtype=str),
            "order": np.array([len(maps.S) for maps in all_panels], np.int64),
            "form": pd.Series(kinds, dtype=str),
            "forest_panels": np.array([maps.forest_panels for maps in all_panels], float),
            "heat_maps": np.array([maps.cells for maps in all_panels], np.int64),
            "var_kept": np.array([getattr(maps, "var_kept", 1.0) for maps in all_panels], float),
        }
    )
