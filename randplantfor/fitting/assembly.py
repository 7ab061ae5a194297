"""Makes the records of a pruned model from chosen components and their coefficients."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..records.fit import Fit
from ..records.footprints import footprints_of
from ..records.pruned import (
    CoarsePanels,
    Display,
    Panels,
    PrunedRecord,
    Pruning,
    beta_of,
    intercept_of,
)
from ..records.sketch import sketch_of
from .parts import Part, PartValues, Shares


def pruning_of(
    source: PartValues, shares: Shares, alpha: Floats, betas: dict[Part, float], **fields: Any
) -> Pruning:
    """Describe the model that keeps the parts of `betas`. `fields` say how they were chosen."""
    design = source.forest.design
    beta = np.array([betas.get(part, np.nan) for part in shares.parts])
    is_kept = np.array([part in betas for part in shares.parts], bool)
    kept = [part for part in shares.parts if part in betas]
    zeros = np.zeros((len(source.training), source.objective.width))
    total = sum(map(np.multiply, beta[is_kept], source.in_sample(kept)), zeros)
    names = np.array([design.component_name(part.columns) for part in shares.parts], object)
    components = {
        "component": pd.Series(names, dtype=str),
        "order": np.array([len(part.columns) for part in shares.parts], np.int64),
        "share": shares.shares,
        "kept": is_kept,
        "beta": beta,
        "model_share": beta**2 * shares.variances / (source.variances_of(total[None])[0] or 1),
    }
    return Pruning(
        intercept=intercept_of(alpha),
        beta=beta_of(dict(zip(names[is_kept], beta[is_kept], strict=True))),
        sets=tuple(tuple(design.names[k] for k in part.columns) for part in kept),
        components=pd.DataFrame(components),
        select=source.forest.params.select,
        criterion=source.objective.criterion,
        **fields,
    )


def displayed(
    source: PartValues, final: Pruning, first: Pruning, forms: dict[Part, Panels], seconds: float
) -> tuple[Pruning, Display]:
    """Describe how the components are drawn, and note each one's form in the `final` pruning."""
    forest = source.forest
    names = [forest.design.component_name(part.columns) for part in forms]
    panels = {
        name: replace(maps, kept=name in final.beta.index)
        for name, maps in zip(names, forms.values(), strict=True)
    }
    coarse = {name: maps for name, maps in panels.items() if isinstance(maps, CoarsePanels)}
    drawn = panels.values()
    table = pd.DataFrame(
        {
            "component": pd.Series(names, dtype=str),
            "order": np.array([len(maps.S) for maps in drawn], np.int64),
            "form": pd.Series(["coarsened" if k in coarse else "asis" for k in names], dtype=str),
            "forest_panels": np.array([maps.forest_panels for maps in drawn], float),
            "heat_maps": np.array([maps.cells for maps in drawn], np.int64),
            "var_kept": np.array([getattr(maps, "var_kept", 1.0) for maps in drawn], float),
        }
    )
    components = final.components.merge(table[["component", "form", "heat_maps"]], how="left")
    components["form"] = components["form"].fillna("full").where(components["kept"])
    components["heat_maps"] = components["heat_maps"].astype("Int64").where(components["kept"])
    return replace(final, components=components), Display(
        max_panels=int(forest.params.max_panels),
        first=first,
        coarse=coarse,
        asis={name: maps for name, maps in panels.items() if name not in coarse},
        forms=table,
        second=bool(coarse),
        seconds=seconds,
    )


def pruned_record(
    source: PartValues, pruning: Pruning, parts: list[Part], **fields: Any
) -> PrunedRecord:
    """Store the kept `parts`, in the order of `pruning.beta`. `fields` override the forest's."""
    forest, components = source.forest, pruning.components
    source.run.phase("Storing the components")
    source.keep_only([])
    store = source.box_sums(parts).compacted()
    factors = pruning.beta.to_numpy().repeat(np.diff(store.offsets))
    weights = store.weights * factors[:, None]
    if forest.params.engine == "fast" and not forest.params.monotone:
        # Bits below the last one of the weights' total are noise, and a third of a large file.
        unit = np.spacing(np.abs(weights).sum())
        weights = np.rint(weights / unit) * unit + 0.0
    store = replace(store, weights=weights)
    intercept, nthreads = np.atleast_1d(pruning.intercept), source.run.nthreads
    shares = components.loc[components["kept"], "model_share"]
    departures = forest.params.departures + forest.departures + fields.pop("departures", ())
    fields["departures"] = tuple(dict.fromkeys(departures))
    return PrunedRecord(
        **forest.fields_of(Fit) | pruning.fields_of(Pruning) | fields,
        store=store,
        sketch=sketch_of(source.objective, intercept, store, source.training, nthreads),
        footprints=footprints_of(store, source.training, shares),
        row_keys=source.training.keys,
        kept_forest=replace(forest) if forest.params.keep_forest else None,
    )
