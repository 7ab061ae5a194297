"""The order in which R codes a factor's levels, given the outcome."""

import math

import numpy as np
from numpy.typing import NDArray

from .columns import Floats

Positions = NDArray[np.intp]

# Following R's roundings costs microseconds a row. Beyond this many nearly tied rows the means
# come from exact sums, which R's differ from by a last bit at most now and then.
_MOST_EMULATED_ROWS = 100_000
_GUARD_BITS = 256


def order_levels(given: Positions, n_levels: int, y: Floats, n_classes: int) -> Positions:
    """Return the levels' given positions in the order of their codes, those without rows last.

    `given` holds each row's level by its given position. `n_classes` is 0 for regression.
    """
    counts = np.bincount(given, minlength=n_levels)
    used = np.flatnonzero(counts)
    if len(used) < 2:
        order = np.arange(len(used))
    elif n_classes > 2:
        table = np.bincount(given * n_classes + y.astype(np.intp), minlength=n_levels * n_classes)
        scores = _principal_scores(table.reshape(n_levels, n_classes)[used])
        # R applies the inverse of the sorting permutation, and its forests depend on that.
        order = np.argsort(np.argsort(scores, kind="stable"))
    else:
        order = np.argsort(_means(given, counts, y, n_classes), kind="stable")
    return np.concatenate([used[order], np.flatnonzero(counts == 0)])


def _means(given: Positions, counts: Positions, y: Floats, n_classes: int) -> Floats:
    """Return the mean outcomes of the levels with rows, to R's last bit where that matters."""
    used = np.flatnonzero(counts)
    means: Floats = np.bincount(given, weights=y)[used] / counts[used]
    largest_sum = counts.max() * max(y.max(), -y.min())
    order = np.argsort(means)
    close = np.diff(means[order]) <= 4 * np.finfo(np.float64).eps * largest_sum
    tied = np.union1d(order[:-1][close], order[1:][close])
    tied = tied[counts[used[tied]] > 1]
    if not tied.size:
        return means
    emulate = counts[used[tied]].sum() <= _MOST_EMULATED_ROWS
    # Whole numbers have summed exactly. R averages an integer outcome in one pass too.
    if not (n_classes and emulate) and largest_sum < 2**53 and (y == np.rint(y)).all():
        return means
    rows = np.flatnonzero(np.isin(given, used[tied]))
    grouped = y[rows[np.argsort(given[rows], kind="stable")]].tolist()
    start = 0
    for level, count in zip(tied.tolist(), counts[used[tied]].tolist(), strict=True):
        values = grouped[start : start + count]
        means[level] = extended_mean(values) if emulate else math.fsum(values) / count
        start += count
    return means


def extended_mean(values: list[float]) -> float:
    """Return R's `mean()` on x86: two passes with a 64-bit significand, here in integers."""
    if min(values) == max(values):
        return values[0]
    ratios = [value.as_integer_ratio() for value in values]
    scale = max(denominator for _, denominator in ratios) << _GUARD_BITS
    scaled = [numerator * (scale // denominator) for numerator, denominator in ratios]
    mean = _extended_average(scaled)
    correction = _extended_average([_round_extended(value - mean) for value in scaled])
    return _round_extended(mean + correction) / scale


def _extended_average(values: list[int]) -> int:
    total = 0
    for value in values:
        total = _round_extended(total + value)
    quotient, remainder = divmod(total, len(values))
    # The lowest bit records a remainder, so that an inexact quotient never passes for a tie.
    return _round_extended(quotient | bool(remainder))


def _round_extended(value: int) -> int:
    """Round to 64 significant bits, ties to even."""
    excess = value.bit_length() - 64
    if excess <= 0:
        return value
    return (value + (1 << (excess - 1)) - 1 + ((value >> excess) & 1)) >> excess << excess


def _principal_scores(table: Positions) -> Floats:
    """Score each level's class shares on their first principal component."""
    counts = table.sum(axis=1, keepdims=True)
    shares = table / counts
    weights = counts / counts.sum()
    centred = np.sqrt(weights) * (shares - _column_sums(weights * shares))
    covariance = centred.T @ centred / (1 - _column_sums(weights * weights))
    # The column means are zero but for rounding, which can decide the vector's sign.
    direction = np.linalg.svd(covariance - _column_sums(covariance) / len(covariance))[2][0]
    # Unlike a matrix product, this gives levels with equal shares equal scores.
    scores = np.zeros(len(table))
    for column, weight in zip(shares.T, direction, strict=True):
        scores += column * weight
    return scores


def _column_sums(matrix: Floats) -> Floats:
    return np.array([math.fsum(column.tolist()) for column in matrix.T])
