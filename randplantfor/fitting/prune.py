"""Prunes a forest's components, coarsens the kept ones, and prunes again."""

import logging
import math
import time
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from ..messages import warn
from ..options import MIN_OOB_FAMILIES, PruneControl
from ..records.forest import Forest
from ..records.pruned import (
    CoarsePanels,
    Display,
    Panels,
    PrunedModel,
    Pruning,
    beta_of,
    intercept_of,
)
from ..running import Run, serial_blas
from .candidates import Candidates
from .coarsen import coarsen
from .criterion import OutOfBag, criterion_of
from .folds import Folds
from .parts import MAX_REFIT, Part, Parts, Shares, shares_of
from .refit import Refit
from .scoring import cross_validate, refit_on, score_out_of_bag

_log = logging.getLogger("randplantfor")


def method_for(forest: Forest, select_by: str | None) -> str:
    """Return "oob" or "cv": the one asked for, or else the first if the forest allows it."""
    few = forest.params.n_families < MIN_OOB_FAMILIES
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
    """A pruning, with the parts that it keeps and their variances, in its order."""

    pruning: Pruning
    variances: dict[Part, float]


class Pruner:
    """Makes the prunings of one forest, with one method and one set of folds."""

    def __init__(self, forest: Forest, select_by: str, folds: Folds | None, run: Run) -> None:
        oob = None
        if select_by == "oob" and forest.in_bag is not None:
            order = None if folds is None else np.argsort(folds.ids, kind="stable")
            y, n_families = forest.require_training().y, forest.params.n_families
            oob = OutOfBag(forest.scores, y, forest.in_bag, n_families, order)
        self.source = Parts(forest, run, oob)
        self._forest, self._select_by, self._folds, self._run = forest, select_by, folds, run

    def choose(self, control: PruneControl, parts: list[Part] | None = None) -> Choice:
        """Prune all components of the forest, or these."""
        with serial_blas:
            shares = shares_of(self.source, self.source.all() if parts is None else parts, True)
            self._run.phase("Pruning")
            candidates = Candidates(control, shares)
            refit = refit_on(self.source, candidates.parts[: candidates.n_refit], self._folds)
            rule, tau = control.rule[0], control.tau[0]
            table = self._score(control, candidates, refit)
            if table is not None:
                chosen = table[table["one_se" if control.select == "1se" else "min"]].iloc[0]
                rule, tau = str(chosen["rule"]), float(chosen["tau"])
            return self._apply(control, shares, refit, rule, tau, table)

    def _score(
        self, control: PruneControl, candidates: Candidates, refit: Refit
    ) -> pd.DataFrame | None:
        if self._folds is None or not control.has_choice or len(self._folds.ids) < 2:
            return None
        if self._select_by == "oob":
            return score_out_of_bag(self.source, candidates, refit, self._folds)
        return cross_validate(self._forest, control, candidates, self._folds, self._run)

    def _apply(
        self,
        control: PruneControl,
        shares: Shares,
        refit: Refit,
        rule: str,
        tau: float,
        table: pd.DataFrame | None,
    ) -> Choice:
        design, scores = self._forest.design, self._forest.scores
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
        total = sum((own * values for own, values in columns), np.zeros((1, scores.width)))
        names = np.array([design.component_name(part.columns) for part in shares.parts], object)
        components = {
            "component": pd.Series(names, dtype=str),
            "order": np.array([len(part.columns) for part in shares.parts], np.int64),
            "share": shares.shares,
            "kept": is_kept,
            "beta": beta,
            "model_share": beta**2 * shares.variances / (scores.variance(total) or 1),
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
            select=control.select,
            select_by=self._select_by,
            fold_id=None if self._folds is None else self._folds.ids,
            seed=None if self._folds is None else self._folds.seed,
            criterion=criterion_of(scores),
        )
        return Choice(pruning, dict(zip(kept, shares.variances[is_kept].tolist(), strict=True)))


def prune(
    forest: Forest, control: PruneControl, select_by: str, folds: Folds | None, run: Run
) -> PrunedModel:
    """Make the pruned model of a forest."""
    pruner = Pruner(forest, select_by, folds, run)
    choice, display = pruner.choose(control), None
    if control.max_panels != math.inf:
        choice, display = _with_display(pruner, control, choice)
    run.phase("Storing the components")
    pruner.source.keep_only([])
    store = pruner.source.box_sums(list(choice.variances)).compacted()
    for index, beta in enumerate(choice.pruning.beta):
        store.weights[store.boxes(index)] *= beta
    fit = replace(forest)
    if not control.keep_forest:
        fit = replace(forest, grown=None, training=None, in_bag=None, forest=None)
    return PrunedModel(**_fields_of(choice.pruning), fit=fit, store=store, display=display)


def _fields_of(pruning: Pruning) -> dict[str, Any]:
    return {field.name: getattr(pruning, field.name) for field in fields(Pruning)}


def _with_display(pruner: Pruner, control: PruneControl, choice: Choice) -> tuple[Choice, Display]:
    started, first = time.perf_counter(), choice.pruning
    pruner.source.keep_only(list(choice.variances))
    forms = coarsen(pruner.source, choice.variances, int(control.max_panels))
    parts = [forms[part][0] if part in forms else part for part in choice.variances]
    second = any(part.form for part in parts)
    if second:
        if first.oob is None:
            control = replace(control, rule=(first.rule,), tau=(first.tau,))
        pruner.source.keep_only(parts)
        choice = pruner.choose(control, parts)

    name_of, final = pruner.source.forest.design.component_name, choice.pruning
    panels = {
        name_of(part.columns): replace(own, kept=form in choice.variances)
        for part, (form, own) in forms.items()
    }
    table = _forms_table(panels)
    components = final.components.merge(table[["component", "form", "heat_maps"]], how="left")
    components["form"] = components["form"].fillna("full").where(components["kept"])
    components["heat_maps"] = components["heat_maps"].astype("Int64").where(components["kept"])
    display = Display(
        max_panels=int(control.max_panels),
        first=first,
        coarse={name: own for name, own in panels.items() if isinstance(own, CoarsePanels)},
        asis={name: own for name, own in panels.items() if not isinstance(own, CoarsePanels)},
        forms=table,
        second=second,
        seconds=time.perf_counter() - started,
    )
    return replace(choice, pruning=replace(final, components=components, cv=first.cv)), display


def _forms_table(panels: dict[str, Panels]) -> pd.DataFrame:
    all_panels = panels.values()
    kinds = ["coarsened" if isinstance(own, CoarsePanels) else "asis" for own in all_panels]
    return pd.DataFrame(
        {
            "component": pd.Series(list(panels), dtype=str),
            "order": np.array([len(own.S) for own in all_panels], np.int64),
            "form": pd.Series(kinds, dtype=str),
            "forest_panels": np.array([own.forest_panels for own in all_panels], float),
            "heat_maps": np.array([own.cells for own in all_panels], np.int64),
            "var_kept": np.array([getattr(own, "var_kept", 1.0) for own in all_panels], float),
        }
    )
