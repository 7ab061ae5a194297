"""The formulas by which a spreadsheet prices a row."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from openpyxl.utils import get_column_letter

from ..design.quantities import TIME_KINDS
from ..design.roles import Source
from ..design.syntax import Expression
from ..design.terms import Input
from . import formulas
from .rating import Axis, Rating, score_names, too_large

#: A cell cannot be infinite, nor can a formula name a larger number.
LARGEST = 9e307

# Excel's limits.
_MOST_COLUMNS, _LONGEST_FORMULA = 16_384, 8192
_SERIAL_OF_1970 = 25_569
# A time in a cell is a count of days with 16 digits, and so is off by up to this many seconds.
_CLOCK_ERROR = 5e-6
_SPELLINGS = {"==": "=", "!=": "<>", "ifelse": "IF", "coalesce": "_xlfn.IFNA", "floor": "INT"}


class Pricing:
    """The sheet that prices rows. In its formulas, # stands for the number of the row.

    Attributes
    ----------
    inputs : list of Input
        The raw columns, which come first.
    columns : list of (str, str)
        The header and the formula of each further column: the predictions, then their steps.
    offset_column : str or None
        The input that is the offset itself, if there is one.
    bands : list of list
        The rows of the sheet "Bands".
    """

    def __init__(
        self, rating: Rating, frames: dict[str, pd.DataFrame], titles: dict[str, str]
    ) -> None:
        design = rating.record.design
        source = design.offset
        if source is not None and source.name is None:
            # The offset was a vector, so it gets a column, whose name no predictor may have.
            name = "offset"
            while name in design.columns:
                name += "_"
            source = Source(name)
        self.offset_column = None if source is None or source.term else source.name
        shift, inputs = rating.offset(source)
        needed = {one.name: one for axis in rating.axes for one in axis.formula[1]}
        needed = {name: needed[name] for name in design.columns if name in needed}
        self.inputs = list((needed | {i.name: needed.get(i.name, i) for i in inputs}).values())
        # The predictions come first, but their formulas are known only at the end.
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
            for table in rating.with_intercept:
                values = _column_of(frames[table.name], titles[table.name], score)
                steps = zip(table.axes, table.strides, strict=True)
                place = "+".join(["1", *(f"({bands[axis]}-1)*{stride}" for axis, stride in steps)])
                cells.append(self._add(table.name + suffix, f"INDEX({values},{place})"))
            total = "+".join([f"SUM({cells[0]}:{cells[-1]})", *offset])
            scores.append(self._add("score" + suffix, total))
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
        # A row's number has up to seven digits.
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
            limits = np.r_[-np.inf, limits].clip(-LARGEST, LARGEST)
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


def _column_of(frame: pd.DataFrame, title: str, score: int) -> str:
    """Refer to one score's values on the sheet of a table, where they follow the labels."""
    letter = get_column_letter(frame.index.nlevels + score + 1)
    return f"'{title}'!${letter}$2:${letter}${len(frame) + 1}"


def _written(node: Expression, columns: dict[str, str]) -> str:
    """Write a portable formula as a spreadsheet does, with these texts for its columns."""
    if node.form == "column":
        return columns[node.text]
    if node.form == "constant":
        text = repr(float(np.clip(node.value, -LARGEST, LARGEST))).removesuffix(".0").upper()
        return f"({text})" if node.value < 0 else text
    name = _SPELLINGS.get(node.text, node.text.upper())
    parts = [_written(argument, columns) for argument in node.arguments]
    if node.form == "call":
        return f"{name}({','.join(parts)})"
    return f"({name.join(parts)})" if len(parts) > 1 else f"(0-{parts[0]})"
