"""A model for those who check or run it without Python."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

from ..io.opening import Place, needing, write
from .report import report
from .tables import to_tables

__all__ = ["report", "to_excel", "to_sql", "to_tables"]


def to_sql(
    model: Any,
    table: str | Sequence[str],
    dialect: str = "duckdb",
    *,
    keep: str | Iterable[str] = (),
    offset: str | float | None = None,
    unknown: Literal["null", "average"] = "null",
) -> str:
    """Return one query that predicts each row of a table as ``predict`` does.

    This needs the extra ``sql``.

    Parameters
    ----------
    model : PrunedModel
    table : str, or tuple of str
        Such as ``"policies"`` or ``"main.policies"``. In a tuple, the parts may contain dots. It
        has the columns that the model was fitted on, with NULL for a missing value. Levels that
        are not numbers or booleans must read as in `to_tables` when they are cast to text.
    dialect : str, default "duckdb"
        "duckdb", "postgres" and "sqlite" are tested. Any other of sqlglot's may work.
    keep : list of str, optional
        Columns of the table to return beside the predictions, such as its key.
    offset : str or number, optional
        The column that holds the offset, or one for all rows. By default it is computed as in
        the fit.
    unknown : {"null", "average"}, default "null"
        A value that training never saw makes the row's prediction NULL, or is averaged out as in
        ``predict``.

    Returns
    -------
    str
        The query's columns are `keep`, and then ``.pred``, or ``.pred_<level>`` for each class.

    Raises
    ------
    TypeError
        If the model is a forest that has not been pruned.
    ValueError
        If the model's tables have over 500,000 values. See `PrunedModel.simplify`.
    """
    with needing("sql"):
        from .sql import query_of
    return query_of(model, table, dialect, keep, offset, unknown)


def to_excel(model: Any, path: Place, data: Any = None) -> None:
    """Write a workbook with a model's tables, and a sheet whose formulas price a row from them.

    This needs the extra ``excel``. A value that training never saw gives ``#N/A``.

    Parameters
    ----------
    model : PrunedModel
    path : str, path or binary file
    data : data frame, optional
        Rows to fill the sheet "Price" with. By default it has one made-up row. If the model's
        offset was a vector, it goes in a column "offset", or "offset_" if a predictor is so named.

    Raises
    ------
    TypeError
        If the model is a forest that has not been pruned.
    ValueError
        If the model's tables have over 200,000 values. See `PrunedModel.simplify`.
    """
    with needing("excel"):
        from .excel import workbook_of
    write(path, workbook_of(model, data))
