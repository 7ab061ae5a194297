"""A pruned model as a workbook: its tables, and formulas that price a row from them."""

import io
import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import DEFAULT_FONT, Font, PatternFill
from openpyxl.utils import get_column_letter

from ..design.factors import as_factor
from ..design.frames import read_table
from ..design.quantities import from_numbers, to_numbers
from ..design.terms import Input
from ..interpretation.merging import INTERCEPT
from . import formulas
from .excel_pricing import LARGEST, Pricing
from .rating import Rating
from .tables import frames_of, value_columns

_MOST_VALUES = 200_000
# Excel's limits.
_MOST_ROWS, _LONGEST_TITLE = 1_048_576, 31
# A workbook writes these characters as _xHHHH_, and so also the _ of text that looks like that.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_BOLD, _PLAIN, _INPUT = Font(bold=True), PatternFill(), PatternFill("solid", fgColor="FFF2CC")


class _Formula(str):
    """Text that a cell computes. Any other text stays text."""


def workbook_of(model: Any, data: Any) -> bytes:
    """Return the file of `to_excel`, which describes the arguments."""
    rating = Rating.of(model, "Excel", _MOST_VALUES)
    frames = frames_of(rating)
    titles = {name: _title(number, name) for number, name in enumerate(frames)}
    sheet = Pricing(rating, frames, titles)
    if data is None:
        rows: Iterable[Any] = [[_example(rating, sheet, one) for one in sheet.inputs]]
    else:
        rows = _rows(sheet, data)
    book = Workbook(write_only=True)
    lines = (
        [*values, *(_Formula("=" + text.replace("#", str(row))) for _, text in sheet.columns)]
        for row, values in enumerate(rows, 2)
    )
    header = [one.name + " (UTC)" * bool(one.zone) for one in sheet.inputs]
    _add(book, "Price", header + [name for name, _ in sheet.columns], lines, len(header))
    for name, frame in frames.items():
        shown = frame[value_columns(rating)]
        labels = frame.index.to_frame(index=False).to_numpy()
        lines = (
            [*words, *values]
            for words, values in zip(labels, shown.to_numpy().tolist(), strict=True)
        )
        _add(book, titles[name], [*(str(n or INTERCEPT) for n in frame.index.names), *shown], lines)
    _add(book, "Bands", ["predictor", "level, or lower limit", "band"], sheet.bands)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def _example(rating: Rating, sheet: Pricing, column: Input) -> Any:
    """Make up a value that the model can price."""
    axes = [axis for axis in rating.axes if axis.formula[0] == formulas.column(column.name)]
    if axes and axes[0].levels:
        return axes[0].levels[0][0]
    cuts = [cut for axis in axes for cut in axis.cuts[np.isfinite(axis.cuts)]]
    # Without cuts, this is an offset, which is neutral at 0, or an exposure, which is so at 1.
    value = np.sort(cuts)[len(cuts) // 2] if cuts else float(column.name != sheet.offset_column)
    return _cell_values(np.array([value]), column)[0]


def _rows(sheet: Pricing, data: Any) -> Iterable[tuple[Any, ...]]:
    table = read_table(data)
    table.require([one.name for one in sheet.inputs])
    if table.n_rows >= _MOST_ROWS:
        raise ValueError(f"A sheet has {_MOST_ROWS:,} rows, too few for the data. Use to_sql().")
    columns = []
    for one in sheet.inputs:
        column = table.column(one.name)
        if one.kind == "factor":
            factor = as_factor(column)
            columns.append(np.array([*factor.labels, None], object)[factor.values].tolist())
        else:
            columns.append(_cell_values(to_numbers(column, one.kind, one.zone), one))
    return zip(*columns, strict=True) if columns else [()] * table.n_rows


def _cell_values(numbers: Any, column: Input) -> list[Any]:
    values = from_numbers(numbers.clip(-LARGEST, LARGEST), column.kind, None, 0)
    return [None if pd.isna(value) else value for value in values.astype(object)]


def _title(number: int, name: str) -> str:
    """Name a table's sheet, in the few characters that Excel allows."""
    return re.sub(r"[^\w .()-]", " ", f"{number} {name}")[:_LONGEST_TITLE].strip()


def _add(book: Any, title: str, header: list[str], rows: Iterable[Any], n_inputs: int = 0) -> None:
    """Add a sheet, whose first `n_inputs` columns are coloured as the ones to fill in."""
    sheet = book.create_sheet(title)
    sheet.freeze_panes = "A2"
    for place, text in enumerate(header, 1):
        sheet.column_dimensions[get_column_letter(place)].width = min(max(len(text) + 3, 14), 40)

    def cell(value: Any, font: Any = DEFAULT_FONT, fill: Any = _PLAIN) -> Any:
        is_text = isinstance(value, str) and not isinstance(value, _Formula)
        if not is_text and fill is _PLAIN:
            return value
        if is_text:
            value = _UNWRITABLE.sub(lambda match: f"_x{ord(match[0]):04X}_", value)
        made = WriteOnlyCell(sheet, value)
        if is_text:
            made.data_type, made.quotePrefix = "s", value.startswith(("=", "+", "-", "@"))
            # A level such as "01" must stay text when it is typed over.
            made.number_format = "@"
        made.font, made.fill = font, fill
        return made

    sheet.append([cell(text, _BOLD) for text in header])
    for row in rows:
        sheet.append(
            [cell(value, fill=_INPUT if i < n_inputs else _PLAIN) for i, value in enumerate(row)]
        )
