"""Fits a model again on some of its rows."""

from dataclasses import replace
from typing import Any

from ..arrays import Mask
from ..design import Training, observe
from ..design.recoding import recoded
from ..fitting.chain import fit_scores
from ..fitting.safeguards.copies import grouped
from ..records.fit import Fit
from ..records.forest import ForestRecord
from ..records.pruned import PrunedRecord
from ..records.recipe import Recipe
from ..rng import RRandom
from ..running import Run


def training_of(model: Fit, data: Any, y: Any, **roles: Any) -> Training:
    """Code `data` with its weights, offset and groups, or return the rows that the model holds."""
    if roles["weights"] is not None and model.design.weights is None:
        raise ValueError("The model was fitted without weights. Fit it with them first.")
    if data is not None:
        training = observe(model.design, data, y, refit=True, **roles)
        model.objective.check(training)
        return grouped(training) if model.params.engine == "fast" else training
    if model.held_training is None:
        raise ValueError("This needs rows, and the model does not hold its own. Pass them as data.")
    for name, given in ({"y": y} | roles).items():
        if given is not None:
            raise ValueError(f"{name} describes the rows in data. Pass both, or neither.")
    return model.held_training


def with_given_folds(model: Fit, training: Training) -> Training:
    """Give the rows the folds that the user chose for pruning, if any."""
    if not (isinstance(model, PrunedRecord) and model.params.given_folds):
        return training
    if model.fold_id is None or len(model.fold_id) != len(training):
        raise ValueError("The model was pruned with fold_id, so data must be its training rows.")
    return replace(training, given_folds=model.fold_id - 1)


def refitted(
    training: Training, rows: Mask, recipe: Recipe, seed: int, run: Run
) -> tuple[ForestRecord | PrunedRecord, Training]:
    """Fit a model on some rows. Return it, and all rows as it codes them."""
    model = fit_scores(training.subset(rows), recipe, RRandom(seed), run)
    x = recoded(training.x, range(training.x.shape[1]), training.design, model.design)
    return model, replace(training, design=model.design, x=x)
