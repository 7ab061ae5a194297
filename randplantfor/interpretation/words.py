"""Values as short text."""

from typing import Any

import numpy as np
import pandas as pd

MISSING = "missing"


def number_text(value: float, digits: int = 3) -> str:
    """Write a number to a few significant digits, without losing any before the point."""
    size = abs(value)
    if np.isinf(value):
        text = "∞"
    elif size != 0 and not 1e-4 <= size < 1e12:
        text = f"{size:.{digits}g}"
    elif size >= 10 ** (digits - 1):
        text = f"{size:,.0f}" if size >= 10_000 else f"{size:.0f}"
    else:
        text = np.format_float_positional(size, digits, fractional=False, trim="-")
    return "−" * bool(value < 0) + text


def value_texts(values: "pd.Index[Any]", digits: int = 3) -> list[str]:
    """Write a predictor's values, with as many digits as it takes to tell them apart."""
    while True:
        texts = [_text(value, digits, values.dtype.kind == "f") for value in values]
        if digits >= 17 or len(set(texts)) >= values.nunique(dropna=False):
            return texts
        digits += 1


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
