"""Values as short text."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..design import Design

MISSING = "missing"


def number_text(value: float, digits: int = 3) -> str:
    """Write a number to a few significant digits, without losing any before the point."""
    size = abs(value)
    if np.isinf(value):
        text = "∞"
    elif size != 0 and not 1e-4 <= size < 1e12:
        text = f"{size:.{digits}g}"
    else:
        digits = max(digits, len(f"{size:.0f}"))
        text = np.format_float_positional(size, digits, fractional=False, trim="-")
        whole, point, rest = text.partition(".")
        text = f"{int(whole):,}{point}{rest}" if len(whole) > 4 else text
    return "−" * bool(value < 0) + text


def value_texts(values: "pd.Index[Any]", digits: int = 3) -> list[str]:
    """Write a predictor's values, with as many digits as it takes to tell them apart."""
    while True:
        texts = [_text(value, digits, values.dtype.kind == "f") for value in values]
        if digits >= 17 or len(set(texts)) >= values.nunique(dropna=False):
            return texts
        digits += 1


def row_text(design: Design, row: Floats, columns: Iterable[int]) -> str:
    """Write what a coded row holds in some columns."""
    texts = {
        design.names[k]: value_texts(design.predictors[k].decode(row[[k]]), 5) for k in columns
    }
    return ", ".join(f"{name} = {text}" for name, [text] in texts.items())


def _text(value: Any, digits: int, is_number: bool) -> str:
    if pd.isna(value):
        return MISSING
    if isinstance(value, pd.Timestamp):
        clock = value.tz_localize(None)
        text = str(clock if digits > 4 else clock.floor("s"))
        return text.removesuffix(" 00:00:00")
    if isinstance(value, pd.Timedelta):
        text = str(value if digits > 4 or abs(value.total_seconds()) < 1 else value.round("s"))
        return text.removesuffix(" 00:00:00").removeprefix("0 days ")
    return number_text(value, digits) if is_number else str(value)


def number_texts(ticks: Any) -> list[str]:
    """Write round numbers, such as ticks, with all the digits that they have."""
    values = np.asarray(ticks, float)
    # The least gap between the numbers tells which digits are rounding errors.
    gap = np.diff(np.unique(values)).min(initial=np.abs(values).max(initial=0))
    values = np.where(np.abs(values) < 1e-6 * gap, 0, values)
    sizes = np.abs(values) / (gap or 1)
    digits = np.minimum(15, 3 + np.ceil(np.log10(np.maximum(sizes, 1)))).astype(int)
    texts = [number_text(*pair) for pair in zip(values.tolist(), digits.tolist(), strict=True)]
    # Four digits get a comma only in the company of longer numbers.
    if any("," in text for text in texts):
        return [f"{t[:-3]},{t[-3:]}" if re.fullmatch(r"−?\d{4}", t) else t for t in texts]
    return texts


def percent_text(share: float) -> str:
    """Write a share in percent, to two significant digits."""
    return "<0.001%" if 0 < share < 1e-5 else f"{number_text(100 * share, 2)}%"
