"""Checks the training data and codes them."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ..messages import suggestion
from .design import Design
from .encoder import Unknown
from .formula import read_formula
from .frames import read_table, read_vector
from .limits import MAX_PREDICTORS, check_limit
from .observations import Observations
from .outcome import learn_outcome
from .predictors import Predictor, learn_predictor
from .roles import Source, again, read_groups, read_offset, source_of, weighted_rows
from .terms import learn_term
from .training import Training, order_factors


def prepare(
    x: Any,
    y: Any = None,
    *,
    weights: Any = None,
    offset: Any = None,
    groups: Any = None,
    keep_level_order: bool | str | Iterable[str] | None = None,
) -> Training:
    """Check the training data and code them as R does.

    Parameters
    ----------
    x : str, data frame, dict of columns or 2-D array
        A formula, or the predictors. An array's columns are named x1, x2, ...
    y : data frame or vector
        The formula's data, or the outcome. Text, booleans and categories are classes.
    weights, offset, groups : str or vector, optional
        A column so named is no predictor, unless the formula names it too. Rows of weight 0 are
        left out before anything else is read.
    keep_level_order : bool, str or list of str, optional
        The factors whose codes follow their given order rather than the outcome: all, none or
        those named. By default none.

    Returns
    -------
    Training

    Raises
    ------
    ValueError, TypeError
        If the data or the formula cannot be used. The message names the cause.

    Examples
    --------
    >>> data = {"y": [3.0, 1.0, 2.5], "g": ["a", "b", "a"], "x": [1, 2, 4]}
    >>> training = prepare("y ~ g + log2(x)", data)
    >>> training.design.names
    ('log2(x)', 'g')
    >>> training.x.tolist()
    [[0.0, 2.0], [1.0, 1.0], [2.0, 2.0]]
    """
    if y is None:
        needed = "A formula needs data." if isinstance(x, str) else "The outcome y is missing."
        raise ValueError(f"{needed} Pass a formula and a data frame, or predictors and an outcome.")
    table = read_table(y if isinstance(x, str) else x)
    if table.n_rows == 0:
        raise ValueError("The data have no rows. A fit needs at least one.")
    reserved = {given for given in (weights, offset, groups) if isinstance(given, str)}
    masses, table = weighted_rows(weights, table)
    offset_source = source_of(offset)
    if isinstance(x, str):
        formula = read_formula(x, table, reserved)
        _check_width(len(formula.terms))
        outcome_term, outcome_column = learn_term(formula.outcome, table)
        columns = [learn_term(term, table) for term in formula.terms]
        # As in R, a formula puts the factors after the other terms.
        columns.sort(key=lambda pair: pair[1].is_factor)
        text, raw = str(x), formula.columns
        if formula.offset is not None:
            if offset is not None:
                raise ValueError("The formula has an offset(), and offset= is given too. Use one.")
            term, offset = learn_term(formula.offset, table)
            offset_source = Source(offset.name, term)
    else:
        text, raw = None, tuple(name for name in table.names if name not in reserved)
        _check_width(len(raw))
        table.require(raw)
        outcome_term, outcome_column = None, read_vector(y, table)
        columns = [(None, table.column(name)) for name in raw]
    outcome, target = learn_outcome(outcome_column, outcome_term)
    rows = Observations(
        y=target,
        weights=masses,
        offset=read_offset(offset, table),
        groups=read_groups(groups, table),
    )
    _check_groups(rows)
    matrix = np.empty((table.n_rows, len(columns)), order="F")
    predictors = tuple(
        learn_predictor(column, term, matrix[:, j]) for j, (term, column) in enumerate(columns)
    )
    kept = _kept_order(keep_level_order, predictors)
    sources = source_of(weights), offset_source, source_of(groups)
    design = order_factors(Design(predictors, outcome, text, kept, raw, *sources), matrix, rows)
    return Training(design, matrix, table.kept, **rows.fields_of(Observations))


def observe(
    design: Design,
    data: Any,
    y: Any = None,
    *,
    weights: Any = None,
    offset: Any = None,
    groups: Any = None,
    unknown: Unknown = "error",
    used: Iterable[int] | None = None,
    refit: bool = False,
) -> Training:
    """Code other rows, with their outcomes, as a model's training rows were coded.

    Parameters
    ----------
    design : Design
    data, y
        As in `Design.encode_outcome`.
    weights, offset, groups : str or vector, optional
        By default the columns that the fit named.
    unknown, used
        As in `Design.encode`.
    refit : bool, default False
        Whether the rows must have weights and groups if the fit had. They always need its offset.

    Returns
    -------
    Training
    """
    table = read_table(data, design.columns)
    if table.n_rows == 0:
        raise ValueError("data has no rows. This needs at least one.")
    masses, table = weighted_rows(again("weights", weights, design.weights, table, refit), table)
    rows = design.encode(table, unknown, offset=offset, used=used)
    observed = Training(
        design,
        rows.x,
        table.kept,
        rows.unknown,
        y=design.encode_outcome(table, y),
        weights=masses,
        offset=rows.offset,
        groups=read_groups(again("groups", groups, design.groups, table, refit), table),
    )
    if refit:
        _check_groups(observed)
    return observed


def _check_width(n_predictors: int) -> None:
    if n_predictors == 0:
        raise ValueError("There are no predictors. A fit needs at least one.")
    check_limit(n_predictors, MAX_PREDICTORS, "The model", "predictors", "Select fewer columns.")


def _check_groups(rows: Observations) -> None:
    if rows.groups is not None and rows.n_units < 2:
        raise ValueError(
            "All rows are in a single group, so none can be held out. Give at least two groups."
        )


def _kept_order(setting: Any, predictors: tuple[Predictor, ...]) -> tuple[str, ...]:
    factors = [p.name for p in predictors if p.levels]
    if setting is None or isinstance(setting, bool | np.bool_):
        return tuple(factors) if setting else ()
    if not isinstance(setting, Iterable):
        raise TypeError(
            f"keep_level_order must be None, True, False or names of factors, not {setting!r}."
        )
    names = [setting] if isinstance(setting, str) else [str(name) for name in setting]
    for name in names:
        if name not in factors:
            raise ValueError(
                f"keep_level_order names {name!r}, which is not a factor among the predictors. "
                + suggestion(name, factors)
            )
    return tuple(name for name in factors if name in names)
