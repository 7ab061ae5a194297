"""A pruned model from R: its records of the choice, and the components that it predicts with."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Columns, Floats
from ...design import Design, Predictor
from ...io.consistency import check_forest, check_pruned
from ...io.errors import Allowance, require
from ...options import tune_control
from ...records.marginals import Marginal
from ...records.pruned import (
    CoarsePanels,
    Display,
    Panels,
    PrunedModel,
    Pruning,
    Tuning,
    beta_of,
    intercept_of,
)
from .parsing import Value
from .read_design import design_of, position_of
from .read_forest import bare_forest, forest_from, range_only, table_of
from .read_store import columns_of, store_of


def pruned_from(model: Value, allowance: Allowance) -> PrunedModel:
    """Read a list of class ``rpf_pruned`` or ``rpf_pruned_marshaled``."""
    fit = model["fit"]
    if fit["fit_state"]:
        forest = forest_from(fit, allowance)
    else:
        forest = bare_forest(fit, design_of(fit, model["store"]["p"].integer()), ())
    design = forest.design
    beta = _coefficients(model, design)
    store = store_of(model, design, beta, forest.scores.width, allowance)
    if forest.grown is None:
        marginals = tuple(map(_range_of_cuts, design.predictors, store.cuts))
        forest = check_forest(replace(forest, marginals=marginals))
    display = _display(model["display"], design) if model["display"] else None
    tune = _tuning(model["tune"]) if model["tune"] else None
    fields = _pruning_fields(model, design)
    return check_pruned(PrunedModel(**fields, fit=forest, store=store, display=display, tune=tune))


def _range_of_cuts(predictor: Predictor, cuts: Floats) -> Marginal:
    """Without its forest, the file has no training range. This one shows every cell."""
    if predictor.kind in ("factor", "boolean"):
        return range_only(1, len(predictor.levels)) if predictor.levels else range_only(0, 1)
    finite = cuts[np.isfinite(cuts)]
    if not len(finite):
        return range_only(0, 0)
    step = (finite[-1] - finite[0]) / len(finite) or abs(finite[0]) or 1
    return range_only(finite[0] - step, finite[-1])


def _coefficients(pruning: Value, design: Design) -> dict[Columns, float]:
    sets = [tuple(sorted(columns_of(own, design))) for own in pruning["sets"]]
    beta = dict(zip(sets, pruning["beta"].numbers().tolist(), strict=True))
    require(len(beta) == len(sets), "a component is kept twice")
    return {own: beta[own] for own in sorted(beta, key=lambda own: (len(own), own))}


def _renamed(name: str, design: Design) -> str:
    """R's name of a component depends on its locale."""
    return design.component_name([position_of(design, part) for part in name.split(":")])


def _component_table(frame: Value, design: Design) -> pd.DataFrame:
    table = table_of(frame)
    names = [_renamed(name, design) for name in table["component"]]
    table["component"] = pd.Series(names, dtype=str)
    # A column of nothing but NA is logical in R.
    return table.astype({name: float for name in ("beta", "model_share") if name in table})


def _pruning_fields(pruning: Value, design: Design) -> dict[str, Any]:
    beta = _coefficients(pruning, design)
    components = _component_table(pruning["components"], design)
    if "heat_maps" in components:
        components["heat_maps"] = components["heat_maps"].astype("Int64")
    return {
        **{name: pruning[name].scalar() for name in ("rule", "select", "select_by", "criterion")},
        **{name: table_of(pruning[name]) if pruning[name] else None for name in ("oob", "cv")},
        "tau": float(pruning["tau"].scalar()),
        "intercept": intercept_of(pruning["intercept"].numbers()),
        "beta": beta_of({design.component_name(own): value for own, value in beta.items()}),
        "sets": tuple(tuple(design.names[k] for k in own) for own in beta),
        "components": components,
        "fold_id": _folds(pruning["fold_id"]),
        "seed": pruning["seed"].integer() if pruning["seed"] else None,
    }


def _folds(labels: Value) -> Any:
    return pd.factorize(labels.column(), sort=True)[0].astype(np.int32) + 1 if labels else None


def _panel_fields(panels: Value, design: Design) -> dict[str, Any]:
    coarse = tuple(design.names[k] for k in columns_of(panels["C"], design))
    return {
        "S": tuple(design.names[k] for k in sorted(columns_of(panels["S"], design))),
        "C": coarse,
        "cuts": {name: cuts.numbers() for name, cuts in zip(coarse, panels["cuts"], strict=True)},
        "forest_panels": int(panels["forest_panels"].scalar()),
        "kept": bool(panels["kept"].scalar()),
    }


def _display(display: Value, design: Design) -> Display:
    coarse = {
        _renamed(name, design): CoarsePanels(
            **_panel_fields(own, design),
            q=tuple(own["q"].integers().tolist()),
            var_kept=float(own["var_kept"].scalar()),
            candidates=table_of(own["candidates"]),
        )
        for name, own in display["coarse"].items().items()
    }
    asis = {
        _renamed(name, design): Panels(**_panel_fields(own, design))
        for name, own in display["asis"].items().items()
    }
    return Display(
        max_panels=display["max_panels"].integer(),
        first=Pruning(**_pruning_fields(display["first"], design)),
        coarse=coarse,
        asis=asis,
        forms=_component_table(display["forms"], design),
        second=bool(display["second"].scalar()),
        seconds=float(display["seconds"].numbers().sum()),
    )


def _tuning(tune: Value) -> Tuning:
    control, settings = tune["control"], tune["settings"]
    steps = {
        f"step{number}": {"candidates": own["candidates"].texts(), "chosen": own["chosen"].scalar()}
        for number, own in _numbered(tune["steps"])
        if own
    }
    return Tuning(
        search=table_of(tune["search"]),
        steps=steps,
        settings={
            name: settings[name].scalar()
            if name == "share_candidates"
            else settings[name].integer()
            for name in ("n_try_split_points", "share_candidates", "min_leaf_rows", "n_splits")
        },
        control=tune_control(
            ladder=table_of(control["ladder"]),
            search=control["search"].integers(),
            min_leaf_rows=control["min_leaf_rows"].integers(),
            neighbours=control["neighbours"].scalar(),
        ),
        seconds=float(tune["seconds"].numbers().sum()),
    )


def _numbered(steps: Value) -> list[tuple[Any, Value]]:
    names = steps.attribute("names").texts()
    numbers = [name.removeprefix("step") for name in names] or range(1, 4)
    return list(zip(numbers, steps, strict=False))
