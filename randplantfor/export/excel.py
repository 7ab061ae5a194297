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
from ..design.quantities import TIME_KINDS, from_numbers, to_numbers
from ..design.roles import Source
from ..design.syntax import Expression
from ..design.terms import Input
from . import formulas
from .rating import INTERCEPT, Axis, Rating, score_names, too_large
from .tables import frames_of

_MOST_VALUES = 200_000
# Excel's limits.
_MOST_COLUMNS, _MOST_ROWS, _LONGEST_FORMULA, _LONGEST_TITLE = 16_384, 1_048_576, 8192, 31
_LARGEST = 9e307
_SERIAL_OF_1970 = 25_569
# A time in a cell is a count of days with 16 digits, and so is off by up to this many seconds.
_CLOCK_ERROR = 5e-6
_SPELLINGS = {"==": "=", "!=": "<>", "ifelse": "IF", "coalesce": "_xlfn.IFNA", "floor": "INT"}
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_BOLD, _PLAIN, _INPUT = Font(bold=True), PatternFill(), PatternFill("solid", fgColor="FFF2CC")


class _Formula(str):
    """Text that a cell computes. Any other text stays text."""


def workbook_of(model: Any, data: Any) -> bytes:
    """Return the file of `to_excel`, which describes the arguments."""
    rating = Rating.of(model, "Excel", _MOST_VALUES)
    frames = frames_of(rating)
    titles = {name: _title(number, name) for number, name in enumerate(frames)}
    sheet = _Pricing(rating, frames, titles)
    rows = [[_example(rating, one) for one in sheet.inputs]] if data is None else _rows(sheet, data)
    book = Workbook(write_only=True)
    lines = (
        [*values, *(_Formula("=" + text.replace("#", str(row))) for _, text in sheet.columns)]
        for row, values in enumerate(rows, 2)
    )
    header = [one.name + " (UTC)" * bool(one.zone) for one in sheet.inputs]
    _add(book, "Price", header + [name for name, _ in sheet.columns], lines, len(header))
    for name, frame in frames.items():
        shown = frame[_numbers_of(rating, frame)]
        labels = frame.index.to_frame(index=False).to_numpy()
        lines = (
            [*words, *values]
            for words, values in zip(labels, shown.to_numpy().tolist(), strict=True)
        )
        _add(book, titles[name], [*(n or INTERCEPT for n in frame.index.names), *shown], lines)
    _add(book, "Bands", ["predictor", "level, or lower limit", "band"], sheet.bands)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


class _Pricing:
    """The sheet that prices rows. In its formulas, # stands for the number of the row.

    Attributes
    ----------
    inputs : list of Input
        The raw columns, which come first.
    columns : list of (str, str)
        The header and the formula of each further column: the predictions, then their steps.
    bands : list of list
        The rows of the sheet "Bands".
    """

    def __init__(
        self, rating: Rating, frames: dict[str, pd.DataFrame], titles: dict[str, str]
    ) -> None:
        design = rating.record.design
        source = design.offset if design.offset is None or design.offset.name else Source("offset")
        shift, inputs = rating.offset(source)
        needed = {one.name: one for axis in rating.axes for one in axis.formula[1]}
        needed = {name: needed[name] for name in design.columns if name in needed}
        self.inputs = list((needed | {i.name: needed.get(i.name, i) for i in inputs}).values())
        self.columns = [(name, "") for name in rating.predictions]
        self.bands: list[list[Any]] = []

        bands = {
            axis: self._add(f"band of {axis.predictor.name}", self._band(axis))
            for axis in rating.axes
        }
        offset = [self._add("offset", self._term(shift, inputs))] if source else []
        scores = []
        for score, suffix in enumerate(score_names(rating.record, "")):
            cells = []
            for table in [None, *rating.tables]:
                name = INTERCEPT if table is None else table.name
                steps = zip(table.axes, table.strides, strict=True) if table else ()
                place = "+".join(["1", *(f"({bands[axis]}-1)*{stride}" for axis, stride in steps)])
                letter = get_column_letter(frames[name].index.nlevels + score + 1)
                values = f"'{titles[name]}'!${letter}$2:${letter}${len(frames[name]) + 1}"
                cells.append(self._add(name + suffix, f"INDEX({values},{place})"))
            scores.append(
                self._add("score" + suffix, "+".join([f"SUM({cells[0]}:{cells[-1]})", *offset]))
            )
        parts, results = formulas.responses(rating.record.objective, scores)
        by_name = {score: score for score in scores}
        by_name |= {
            f"part_{i}": self._add("link", _written(p, by_name)) for i, p in enumerate(parts)
        }
        for i, result in enumerate(results):
            self.columns[i] = self.columns[i][0], _written(result, by_name)
        if len(self.inputs) + len(self.columns) > _MOST_COLUMNS:
            raise too_large("Excel", f"a row would need more than {_MOST_COLUMNS:,} cells")

    def _add(self, header: str, formula: str) -> str:
        """Add a column, and return the reference to its cell."""
        if len(formula) + 6 * formula.count("#") >= _LONGEST_FORMULA:
            raise ValueError(
                f"The {header} needs too long a formula. Add it to the data as a column."
            )
        self.columns.append((header, formula))
        return f"{get_column_letter(min(len(self.inputs) + len(self.columns), _MOST_COLUMNS))}#"

    def _cell(self, name: str) -> str:
        return f"{get_column_letter([one.name for one in self.inputs].index(name) + 1)}#"

    def _term(self, formula: Expression, inputs: Iterable[Input]) -> str:
        """Compute a number in the model's coding, or #N/A if it is missing."""
        coded = {}
        for one in inputs:
            cell = self._cell(one.name)
            days = f"({cell}-{_SERIAL_OF_1970})"
            number = {"date": days, "datetime": f"{days}*86400", "duration": f"{cell}*86400"}
            coded[one.name] = f'IF({cell}="",NA(),{number.get(one.kind, f"{cell}*1")})'
        return _written(formula, coded)

    def _band(self, axis: Axis) -> str:
        """Find a value's band, from 1. One that training never saw gives #N/A."""
        predictor, (formula, inputs) = axis.predictor, axis.formula
        if predictor.origin:
            raise ValueError(
                f"{predictor.name!r} has more digits than a cell. Round or rescale it."
            )
        if axis.levels:
            entries = [(v, band) for band, levels in enumerate(axis.levels, 1) for v in levels]
        else:
            margin = {"date": _CLOCK_ERROR / 86_400}.get(predictor.kind, _CLOCK_ERROR)
            limits = axis.thresholds - margin * (predictor.kind in TIME_KINDS)
            limits = np.r_[-np.inf, limits].clip(-_LARGEST, _LARGEST)
            entries = [(limit, band) for band, limit in enumerate(limits.tolist(), 1)]
            entries = entries[int(np.isneginf(axis.cuts).sum()) :]
        missing = next((band for value, band in entries if value is None), 1)
        entries = [(value, band) for value, band in entries if value is not None] or [("", 0)]
        first = len(self.bands) + 2
        self.bands += [[predictor.name, *entry] for entry in entries]
        keys, bands = (f"Bands!${c}${first}:${c}${len(self.bands) + 1}" for c in "BC")

        if axis.levels and formula.form == "column":
            value = self._cell(formula.text)
            is_missing = f"ISBLANK({value})"
        else:
            value = self._add(predictor.name, self._term(formula, inputs))
            is_missing = f"ISNA({value})"
        search = f"LOOKUP({value},{keys},{bands})"
        if axis.levels:
            # Unlike a lookup, this tells capitals apart and knows no wildcards.
            is_text = any(isinstance(level, str) for level in predictor.levels)
            matches = f"EXACT({keys},{value})" if is_text else f"({keys}*1={value}*1)"
            search = f"IF(SUMPRODUCT({matches}*{bands})=0,NA(),SUMPRODUCT({matches}*{bands}))"
        return f"IF({is_missing},{missing if predictor.has_missing else 'NA()'},{search})"


def _written(node: Expression, columns: dict[str, str]) -> str:
    if node.form == "column":
        return columns[node.text]
    if node.form == "constant":
        text = repr(float(np.clip(node.value, -_LARGEST, _LARGEST))).removesuffix(".0").upper()
        return f"({text})" if node.value < 0 else text
    name, parts = (
        _SPELLINGS.get(node.text, node.text.upper()),
        [_written(a, columns) for a in node.arguments],
    )
    if node.form == "call":
        return f"{name}({','.join(parts)})"
    return f"({name.join(parts)})" if len(parts) > 1 else f"(0-{parts[0]})"


def _numbers_of(rating: Rating, frame: pd.DataFrame) -> list[str]:
    names = score_names(rating.record, "value") + score_names(rating.record, "ratio")
    return [name for name in names if name in frame]


def _example(rating: Rating, column: Input) -> Any:
    """Make up a value that the model can price."""
    axes = [axis for axis in rating.axes if axis.formula[0] == formulas.column(column.name)]
    if axes and axes[0].levels:
        return axes[0].levels[0][0]
    cuts = [cut for axis in axes for cut in axis.cuts[np.isfinite(axis.cuts)]]
    value = np.sort(cuts)[len(cuts) // 2] if cuts else float(column.name != "offset")
    return _cell_values(np.array([value]), column)[0]


def _rows(sheet: _Pricing, data: Any) -> Iterable[tuple[Any, ...]]:
    table = read_table(data)
    table.require([one.name for one in sheet.inputs])
    if table.n_rows >= _MOST_ROWS:
        raise ValueError(f"A sheet has {_MOST_ROWS:,} rows, too few for the data. Use to_sql().")
    columns = []
    for one in sheet.inputs:
        column = table.column(one.name)
        if one.kind == "factor":
            factor = as_factor(column)
            columns.append([(*factor.labels, None)[code] for code in factor.values])
        else:
            columns.append(_cell_values(to_numbers(column, one.kind, one.zone), one))
    return zip(*columns, strict=True) if columns else [()] * table.n_rows


def _cell_values(numbers: Any, column: Input) -> list[Any]:
    values = from_numbers(numbers.clip(-_LARGEST, _LARGEST), column.kind, None, 0)
    return [None if pd.isna(value) else value for value in values.astype(object)]


def _title(number: int, name: str) -> str:
    """Name a table's sheet, in the few characters that Excel allows."""
    return re.sub(r"[^\w .()-]", " ", f"{number} {name}")[:_LONGEST_TITLE].strip()


def _add(book: Any, title: str, header: list[str], rows: Iterable[Any], n_inputs: int = 0) -> None:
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
        made.font, made.fill = font, fill
        return made

    sheet.append([cell(text, _BOLD) for text in header])
    for row in rows:
        sheet.append(
            [cell(value, fill=_INPUT if i < n_inputs else _PLAIN) for i, value in enumerate(row)]
        )
