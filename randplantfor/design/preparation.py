"""Checks the training data and codes them."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ..messages import listing, suggestion, warn
from .columns import Column
from .design import Design
from .formula import read_formula
from .frames import Table, read_table, read_vector
from .limits import MAX_PREDICTORS, check_limit
from .outcome import learn_outcome
from .predictors import Predictor, learn_predictor
from .terms import Term, learn_term
from .training import Training, order_factors

# A factor is thin if it has more levels than this, with fewer rows each on average than this.
_THIN_LEVELS = 30
_THIN_ROWS = 10


def prepare(
    x: Any, y: Any = None, *, keep_level_order: bool | str | Iterable[str] | None = None
) -> Training:
    """Check the training data and code them as R does.

    Parameters
    ----------
    x : str, data frame, dict of columns or 2-D array
        A formula, or the predictors. An array's columns are named x1, x2, ...
    y : data frame or vector
        The formula's data, or the outcome. Text, booleans and categories are classes.
    keep_level_order : bool, str or list of str, optional
        The factors whose codes follow their given order rather than the outcome: all, none or
        those named. By default, with a warning, the factors that have more than 30 levels and
        fewer than 10 rows a level.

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
    columns: list[tuple[Term | None, Column]]
    if isinstance(x, str):
        table = read_table(y)
        formula = read_formula(x, table)
        _check_size(table, len(formula.terms))
        outcome_term, outcome_column = learn_term(formula.outcome, table)
        columns = [learn_term(term, table) for term in formula.terms]
        columns.sort(key=lambda pair: pair[1].is_factor)
        text, raw = str(x), formula.columns
    else:
        table = read_table(x)
        _check_size(table, len(table.names))
        table.require(table.names)
        outcome_term, outcome_column = None, read_vector(y, table)
        columns = [(None, table.column(name)) for name in table.names]
        text, raw = None, tuple(table.names)
    outcome, target = learn_outcome(outcome_column, outcome_term)
    matrix = np.empty((table.n_rows, len(columns)), order="F")
    predictors = tuple(
        learn_predictor(column, term, matrix[:, j]) for j, (term, column) in enumerate(columns)
    )
    kept = _kept_order(keep_level_order, predictors, table.n_rows)
    design = Design(predictors, outcome, text, kept, raw)
    return Training(order_factors(design, matrix, target, slice(None)), matrix, y=target)


def _check_size(table: Table, n_predictors: int) -> None:
    if table.n_rows == 0:
        raise ValueError("The data have no rows. A fit needs at least one.")
    if n_predictors == 0:
        raise ValueError("There are no predictors. A fit needs at least one.")
    check_limit(n_predictors, MAX_PREDICTORS, "The model", "predictors", "Select fewer columns.")


def _kept_order(setting: Any, predictors: tuple[Predictor, ...], n_rows: int) -> tuple[str, ...]:
    factors = {p.name: len(p.levels) - len(p.unused_levels) for p in predictors if p.levels}
    if setting is None:
        thin = [name for name, k in factors.items() if k > _THIN_LEVELS and n_rows < _THIN_ROWS * k]
        if thin:
            warn(
                f"The levels of {listing(thin)} keep their given order: with more than "
                f"{_THIN_LEVELS} levels of fewer than {_THIN_ROWS} rows on average, ordering them "
                "by the outcome would leak it. Drop a column that only identifies rows. Set "
                "keep_level_order to these names to confirm, or to False to order them as R does."
            )
        return tuple(thin)
    if isinstance(setting, bool | np.bool_):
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
