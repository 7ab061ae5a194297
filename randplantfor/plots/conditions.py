"""A stretch of a predictor, in words."""

import numpy as np

from ..arrays import Floats
from ..interpretation.grids import MOST_LINES, level_codes, with_missing
from ..interpretation.words import MISSING, value_texts
from ..records.fit import Fit
from .text import shortened

_MOST_CHARACTERS = 30


def condition(
    model: Fit,
    column: int,
    lower: float,
    upper: float,
    levels: bool = True,
    recoded: Floats | None = None,
) -> str:
    """Describe ``lower <= x < upper`` for coded edges, of which an open one is NaN.

    Missing numbers lie below all others, so a stretch that is open below holds them. `levels`
    tells whether to write a factor's levels or their codes. If a family has put those levels in an
    order of its own, `recoded` has the value that each is compared with the edges as.
    """
    predictor, marginal = model.design.predictors[column], model.marginals[column]
    name = shortened(predictor.name, 24)
    is_few = marginal.lists_values and len(marginal.edges) <= MOST_LINES
    if predictor.levels or (is_few and np.isfinite([marginal.low, marginal.high]).all()):
        codes = (
            level_codes(predictor) if predictor.levels else with_missing(predictor, marginal.edges)
        )
        keys = codes if recoded is None else recoded[codes.astype(int) - 1]
        inside = np.where(np.isnan(keys), np.isnan(lower), ~((keys < lower) | (keys >= upper)))
        texts = np.array(value_texts(predictor.decode(codes)), object)[inside].tolist()
        if predictor.levels and not levels:
            texts = [f"{code:.0f}" for code in np.sort(codes[inside])]
        return _among(name, [shortened(text, 20) for text in texts])
    if upper == -np.inf:
        return f"{name} {MISSING}"
    # Values far from 0, such as longitudes, need more digits to place a cut within their range.
    ends = np.array([marginal.low, marginal.high])
    offset = np.abs(ends).max() / np.ptp(ends) if np.isfinite(ends).all() and np.ptp(ends) else 1
    low, high = value_texts(predictor.decode([lower, upper]), 3 + int(np.log10(max(1, 3 * offset))))
    if lower > -np.inf:
        return f"{name} ≥ {low}" if np.isnan(upper) else f"{low} ≤ {name} < {high}"
    if np.isnan(upper):
        return f"any {name}" if np.isnan(lower) else f"{name} not {MISSING}"
    return f"{name} < {high}" + f" or {MISSING}" * bool(predictor.has_missing and np.isnan(lower))


def _among(name: str, texts: list[str]) -> str:
    if len(texts) == 1:
        return f"{name} {MISSING}" if texts == [MISSING] else f"{name} = {texts[0]}"
    count = max(1, int((np.cumsum([len(text) + 2 for text in texts]) <= _MOST_CHARACTERS).sum()))
    more = [f"{len(texts) - count} more"] * (count < len(texts))
    return f"{name} ∈ {{{', '.join(texts[:count] + more)}}}"
