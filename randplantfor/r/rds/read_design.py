"""The predictors, the outcome and the settings of a forest from R."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ...design import Design, Outcome, Predictor, collation_key
from ...design.syntax import Expression, deparse
from ...fitting.former_names import FORMER_ARGUMENTS, FORMER_STRUCTURES
from ...io.errors import ModelFileError, require
from ...records.recipe import Recipe
from .parsing import Value
from .read_terms import computed_column, formula_columns, input_of
from .write_forest import SHARED_SETTINGS

# What to assume for a setting that the file lacks, as those of older versions of R do.
_IF_ABSENT = {"exact_draw": True, "level": False, "n_families": 200, "n_splits": 30}


def design_of(fit: Value, n_columns: int) -> Design:
    """Work out the fit's columns, which the file lists nowhere, from hardhat's blueprint."""
    blueprint = fit["blueprint"]
    if "recipe_blueprint" in blueprint.classes:
        raise ModelFileError(
            "It was fitted with a recipe, which is R code. In R, bake the data, and fit the model "
            "on the result."
        )
    raw = blueprint["ptypes"]["predictors"].items()
    factors = {
        name: _factor(name, levels, raw[name])
        for name, levels in fit["factor_levels"].items().items()
    }
    outcome, formula = _outcome(fit), None
    if "formula_blueprint" in blueprint.classes:
        terms = blueprint["terms"]["predictors"]
        predictors = [*formula_columns(terms, raw, n_columns - len(factors)), *factors.values()]
        labels = terms.attribute("term.labels").texts()
        labels += [deparse(Expression("column", name)) for name in factors]
        formula = f"{outcome.name} ~ {' + '.join(labels)}"
    else:
        predictors = [factors.get(k) or Predictor(k, input_of(k, v).kind) for k, v in raw.items()]
    require(len(predictors) == n_columns, "the blueprint does not give the forest's columns")
    used = {name for predictor in predictors for name in predictor.columns}
    kept = fit["params"]["keep_level_order"].described(Value.texts) or ()
    columns = tuple(name for name in raw if name in used)
    return Design(
        tuple(predictors), outcome, formula, tuple(k for k in kept if k in factors), columns
    )


def with_unused_levels(design: Design, seen: list[set[float] | range]) -> Design:
    """Mark the levels whose codes are not among those that training saw in each column."""
    predictors = [
        replace(predictor, unused_levels=_unused(predictor, codes))
        if predictor.levels
        else predictor
        for predictor, codes in zip(design.predictors, seen, strict=True)
    ]
    return replace(design, predictors=tuple(predictors))


def position_of(design: Design, name: str) -> int:
    """Find a column by R's name for it, which may have backticks or end in TRUE."""
    bare = name.removesuffix("TRUE")
    spellings = [name, name.strip("`"), bare, bare.strip("`")]
    return design.position(next((one for one in spellings if one in design.names), name))


def setting_of(value: Value, name: str) -> Any:
    """Return one of our settings, or None if R's value is NULL or invalid."""

    def read(value: Value) -> Any:
        given = FORMER_STRUCTURES.get(value.scalar(), value.scalar())
        return getattr(Recipe().changed(**{name: given}), name)

    return value.described(read)


def params_of(params: Value, design: Design) -> Recipe:
    """Translate R's record of the settings. Only the loss is needed to predict."""

    def constraints(groups: Value) -> Any:
        return [[design.names[position_of(design, k)] for k in group.texts()] for group in groups]

    names = {name: name for name in (*SHARED_SETTINGS, "split_structure")} | FORMER_ARGUMENTS
    found = {ours: setting_of(params[theirs], ours) for theirs, ours in names.items()}
    require(found["loss"], "the loss is missing")
    known = {name: value for name, value in found.items() if value is not None}
    settings = _IF_ABSENT | known
    settings["max_interaction"] = min(found["max_interaction"] or math.inf, len(design.names))
    return Recipe(engine="r", safeguards=False, prune=False).changed(
        **settings,
        interaction_constraints=params["interaction_constraints"].described(constraints) or None,
        keep_level_order=design.kept_order,
    )


def _factor(name: str, levels: Value, prototype: Value) -> Predictor:
    if levels.column().isna().any():
        raise ModelFileError(f"Its factor {name!r} has NA as a level. In R, give that a name.")
    coded = levels.texts()
    given = prototype.attribute("levels").texts() or sorted(coded, key=collation_key)
    return Predictor(
        name, "factor", tuple(coded), tuple(level for level in given if level in coded)
    )


def _unused(predictor: Predictor, seen: set[float] | range) -> tuple[str, ...]:
    unused = {level for code, level in enumerate(predictor.levels, 1) if code not in seen}
    return tuple(str(level) for level in predictor.given_levels if level in unused)


def _outcome(fit: Value) -> Outcome:
    raw = fit["blueprint"]["ptypes"]["outcomes"].items()
    require(raw, "the outcome is missing")
    name, prototype = next(iter(raw.items()))
    if fit["mode"].scalar() == "classification":
        classes = tuple(prototype.attribute("levels").texts())
        if not classes:
            raise ModelFileError(
                "It does not record its classes. In R, make the outcome a factor in the data "
                "rather than in the formula, and fit the model again."
            )
        return Outcome("y" if name == ".outcome" else name, classes)
    terms = fit["blueprint"]["terms"]["outcomes"]
    if not terms:
        return Outcome("y" if name == ".outcome" else name)
    (_, _), (_, code) = terms.attribute("variables").pairs()
    name = code.symbol if code.type == "SYM" else terms.attribute("term.labels").scalar()
    # Predictions do not need the outcome's term. Without it, the outcome is passed as y.
    with suppress(ModelFileError):
        return Outcome(name, term=computed_column(name, code, raw).term)
    return Outcome(name)
