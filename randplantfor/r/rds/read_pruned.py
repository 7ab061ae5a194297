"""A pruned model from R: its records of the choice, and the components that it predicts with."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Columns, Floats
from ...design import Design, Predictor
from ...io import consistency
from ...io.errors import Allowance, require
from ...records.fit import Fit
from ...records.marginals import Marginal
from ...records.pruned import (
    CoarsePanels,
    Display,
    Panels,
    PrunedRecord,
    Pruning,
    beta_of,
    intercept_of,
)
from ...records.recipe import Recipe
from ...records.tuning import Tuning, tune_control
from .parsing import Value
from .read_design import design_of, position_of, setting_of
from .read_forest import fit_from, forest_from, range_only, table_of
from .read_store import columns_of, store_of

_CHOSEN_COUNTS = ("n_try_split_points", "min_leaf_rows", "n_splits")


def pruned_from(model: Value, allowance: Allowance) -> PrunedRecord:
    """Read a list of class ``rpf_pruned`` or ``rpf_pruned_marshaled``."""
    kept = forest_from(model["fit"]) if model["fit"]["fit_state"] else None
    fit = kept or fit_from(model["fit"], design_of(model["fit"], model["store"]["p"].integer()))
    design = fit.design
    store = store_of(model, design, _coefficients(model, design), fit.objective.width, allowance)
    pruning = _pruning(model, fit)
    display = model["display"].described(partial(_display, fit=fit))
    first = pruning if display is None else display.first
    table = first.cv if first.oob is None else first.oob
    params = fit.params.changed(
        prune=True,
        max_panels=math.inf if display is None else display.max_panels,
        rule=first.rule if table is None else set(table["rule"]),
        tau=first.tau if table is None else set(table["tau"]),
        select=first.select,
        keep_forest=kept is not None,
    )
    marginals = fit.marginals or tuple(map(_range_of_cuts, design.predictors, store.cuts))
    return PrunedRecord(
        **pruning.fields_of(Pruning),
        **replace(fit, params=params, marginals=marginals).fields_of(Fit),
        store=store,
        display=display,
        tune=model["tune"].described(_tuning),
        kept_forest=kept and replace(kept, params=params),
    )


def _range_of_cuts(predictor: Predictor, cuts: Floats) -> Marginal:
    """Make up a range that shows every cell, as a file without the forest has no training range."""
    if predictor.kind in ("factor", "boolean"):
        return range_only(1, len(predictor.levels)) if predictor.levels else range_only(0, 1)
    finite = cuts[np.isfinite(cuts)]
    if not len(finite):
        return range_only(0, 0)
    step = (finite[-1] - finite[0]) / len(finite) or abs(finite[0]) or 1
    return range_only(finite[0] - step, finite[-1])


def _coefficients(pruning: Value, design: Design) -> dict[Columns, float]:
    sets = [tuple(sorted(columns_of(numbers, design))) for numbers in pruning["sets"]]
    beta = dict(zip(sets, pruning["beta"].numbers().tolist(), strict=True))
    require(len(beta) == len(sets), "a component is kept twice")
    return {key: beta[key] for key in sorted(beta, key=lambda columns: (len(columns), columns))}


def _renamed(name: str, design: Design) -> str:
    """Return our name for a component, as the order of the predictors in R's depends on locale."""
    return design.component_name([position_of(design, part) for part in name.split(":")])


def _by_component(frame: Value, design: Design) -> pd.DataFrame:
    table = table_of(frame)
    names = [_renamed(name, design) for name in table["component"]]
    return table.assign(component=pd.Series(names, dtype=str))


def _components(frame: Value, design: Design, kept: list[str]) -> pd.DataFrame:
    table = _by_component(frame, design)
    # A column of nothing but NA is logical in R, and a first pruning has no model_share.
    table = table.assign(**{k: table.get(k, np.nan) * 1.0 for k in ("beta", "model_share")})
    table = table.astype({"heat_maps": "Int64"} if "heat_maps" in table else {})
    return consistency.checked_components(table, kept)


def _candidates(frame: Value) -> pd.DataFrame:
    table = consistency.checked_candidates(table_of(frame))
    Recipe().changed(rule=set(table["rule"]), tau=set(table["tau"]))
    return table


def _pruning(pruning: Value, fit: Fit) -> Pruning:
    design = fit.design
    coefficients = _coefficients(pruning, design)
    beta = beta_of({design.component_name(key): value for key, value in coefficients.items()})
    components = pruning["components"].described(
        partial(_components, design=design, kept=[*beta.index])
    )
    if components is None:
        orders = np.array([*map(len, coefficients)], np.int64)
        known = {"component": beta.index, "order": orders, "share": np.nan, "kept": True}
        components = pd.DataFrame(known | {"beta": beta.to_numpy(), "model_share": np.nan})
    tables = {name: pruning[name].described(_candidates) for name in ("oob", "cv")}
    return Pruning(
        rule=(setting_of(pruning["rule"], "rule") or ["R" if (beta != 1).any() else "D"])[0],
        tau=(setting_of(pruning["tau"], "tau") or [0.0])[0],
        intercept=intercept_of(pruning["intercept"].numbers()),
        beta=beta,
        sets=tuple(tuple(design.names[k] for k in columns) for columns in coefficients),
        components=components,
        **tables,
        select=setting_of(pruning["select"], "select") or Recipe.select,
        select_by=setting_of(pruning["select_by"], "select_by") or "oob",
        fold_id=pruning["fold_id"].described(_folds),
        seed=setting_of(pruning["seed"], "seed"),
        criterion=fit.objective.criterion,
    )


def _folds(labels: Value) -> Any:
    folds = pd.factorize(labels.column(), sort=True)[0].astype(np.int32) + 1
    require(folds.min() >= 1, "a fold is missing")
    return folds


def _panel_fields(panels: Value, design: Design) -> dict[str, Any]:
    coarse = tuple(design.names[k] for k in columns_of(panels["C"], design))
    return {
        "S": tuple(design.names[k] for k in sorted(columns_of(panels["S"], design))),
        "C": coarse,
        "cuts": {name: cuts.numbers() for name, cuts in zip(coarse, panels["cuts"], strict=True)},
        "forest_panels": int(panels["forest_panels"].scalar()),
        "kept": bool(panels["kept"].scalar()),
    }


def _display(display: Value, fit: Fit) -> Display:
    design = fit.design
    coarse = {
        _renamed(name, design): CoarsePanels(
            **_panel_fields(form, design),
            q=tuple(form["q"].integers().tolist()),
            var_kept=float(form["var_kept"].scalar()),
            candidates=table_of(form["candidates"]),
        )
        for name, form in display["coarse"].items().items()
    }
    asis = {
        _renamed(name, design): Panels(**_panel_fields(panels, design))
        for name, panels in display["asis"].items().items()
    }
    found = Display(
        max_panels=int(Recipe().changed(max_panels=display["max_panels"].scalar()).max_panels),
        first=_pruning(display["first"], fit),
        coarse=coarse,
        asis=asis,
        forms=_by_component(display["forms"], design),
        second=bool(display["second"].scalar()),
        seconds=math.nan,
    )
    consistency.check_display(fit, found)
    return found


def _tuning(tune: Value) -> Tuning:
    control, settings = tune["control"], tune["settings"]
    names = tune["steps"].attribute("names").texts()
    numbers: Any = [name.removeprefix("step") for name in names] or range(1, 4)
    return Tuning(
        search=table_of(tune["search"]),
        steps={
            f"step{number}": {
                "candidates": step["candidates"].texts(),
                "chosen": step["chosen"].scalar(),
            }
            for number, step in zip(numbers, tune["steps"], strict=False)
            if step
        },
        settings={name: settings[name].integer() for name in _CHOSEN_COUNTS}
        | {"share_candidates": settings["share_candidates"].scalar()},
        control=tune_control(
            ladder=table_of(control["ladder"]),
            search=control["search"].integers(),
            min_leaf_rows=control["min_leaf_rows"].integers(),
            neighbours=control["neighbours"].scalar(),
        ),
        seconds=math.nan,
    )
