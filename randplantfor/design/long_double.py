"""R's sums and means, to the last bit.

On x86, R adds in long doubles, which have a 64-bit significand. Python's integers repeat those
roundings here, so that every machine gives the same result.
"""

# Following R's roundings costs microseconds a row. Beyond this many rows exact sums take their
# place, and now and then differ from R's in the last bit.
MOST_EMULATED_ROWS = 100_000
# The integers are scaled by this many further bits, so that a quotient has enough of them to round.
_GUARD_BITS = 256


def extended_sum(values: list[float], divisor: int = 1) -> float:
    """Return R's `sum()`, or with the number of values as the divisor its `colMeans()`."""
    scaled, scale = _as_integers(values)
    return _divided_sum(scaled, divisor) / scale


def extended_mean(values: list[float]) -> float:
    """Return R's `mean()`, which takes two passes."""
    if min(values) == max(values):
        return values[0]
    scaled, scale = _as_integers(values)
    mean = _divided_sum(scaled, len(values))
    correction = _divided_sum([_round_extended(value - mean) for value in scaled], len(values))
    return _round_extended(mean + correction) / scale


def _as_integers(values: list[float]) -> tuple[list[int], int]:
    ratios = [value.as_integer_ratio() for value in values]
    scale = max(denominator for _, denominator in ratios) << _GUARD_BITS
    return [numerator * (scale // denominator) for numerator, denominator in ratios], scale


def _divided_sum(values: list[int], divisor: int) -> int:
    total = 0
    for value in values:
        total = _round_extended(total + value)
    quotient, remainder = divmod(total, divisor)
    # The lowest bit records a remainder, so that an inexact quotient never passes for a tie.
    return _round_extended(quotient | bool(remainder))


def _round_extended(value: int) -> int:
    """Round to 64 significant bits, ties to even."""
    excess = value.bit_length() - 64
    if excess <= 0:
        return value
    return (value + (1 << (excess - 1)) - 1 + ((value >> excess) & 1)) >> excess << excess
