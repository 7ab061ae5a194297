"""The predictors, the outcome and the settings of a forest from R."""

from contextlib import suppress
from dataclasses import replace

from ...design import Design, Outcome, Predictor, collation_key
from ...design.syntax import Expression, deparse
from ...design.terms import raw_columns
from ...io.errors import ModelFileError, require
from ...options import FORMER_ARGUMENTS, FORMER_STRUCTURES, Params
from .parsing import Value
from .read_terms import computed_column, formula_columns, input_of
from .write_forest import SHARED_SETTINGS

_OF_EARLIER_VERSIONS = {"min_leaf_rows": 1, "exact_step": True, "exact_draw": True}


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
    used = {name for own in predictors for name in raw_columns(own.name, own.term)}
    kept = fit["params"]["keep_level_order"].texts()
    columns = tuple(name for name in raw if name in used)
    return Design(tuple(predictors), outcome, formula, tuple(kept), columns)


def with_unused_levels(design: Design, seen: list[set[float] | range]) -> Design:
    """Mark the levels whose codes are not among those that training saw in each column."""
    predictors = [
        replace(own, unused_levels=_unused(own, codes)) if own.levels else own
        for own, codes in zip(design.predictors, seen, strict=True)
    ]
    return replace(design, predictors=tuple(predictors))


def position_of(design: Design, name: str) -> int:
    """Find a column by R's name for it, which may have backticks or end in TRUE."""
    bare = name.removesuffix("TRUE")
    spellings = [name, name.strip("`"), bare, bare.strip("`")]
    return design.position(next((own for own in spellings if own in design.names), name))


def params_of(params: Value, design: Design) -> Params:
    """Translate R's record of the settings."""
    settings = {
        name: params[name].scalar(_OF_EARLIER_VERSIONS.get(name)) for name in SHARED_SETTINGS
    }
    settings |= {name: params[former].scalar() for former, name in FORMER_ARGUMENTS.items()}
    require(settings["n_splits"] is not None, "the number of splits is missing")
    structure = params["split_structure"].scalar()
    groups = tuple(
        tuple(design.names[position_of(design, name)] for name in group.texts())
        for group in params["interaction_constraints"]
    )
    return Params(
        **settings,
        split_structure=FORMER_STRUCTURES.get(structure, structure),
        interaction_constraints=groups or None,
        keep_level_order=design.kept_order,
    )


def _factor(name: str, levels: Value, prototype: Value) -> Predictor:
    if levels.column().isna().any():
        raise ModelFileError(f"Its factor {name!r} has NA as a level. In R, give that a name.")
    coded = levels.texts()
    given = prototype.attribute("levels").texts() or sorted(coded, key=collation_key)
    return Predictor(name, "factor", tuple(coded), tuple(own for own in given if own in coded))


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
