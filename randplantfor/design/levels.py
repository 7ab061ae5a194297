"""The order in which R codes a factor's levels, given the outcome."""

import math

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats
from .long_double import MOST_EMULATED_ROWS, extended_mean
from .observations import Observations

Positions = NDArray[np.intp]


def order_levels(given: Positions, n_levels: int, rows: Observations, n_classes: int) -> Positions:
    """Return the levels' given positions in the order of their codes, those without rows last.

    `given` holds each row's level by its given position. `n_classes` is 0 for regression. R has
    no weights, so its roundings and its order for many classes are followed only without them.
    """
    y, mass = rows.y, rows.mass
    counts = np.bincount(given, mass, n_levels)
    used = np.flatnonzero(counts)
    if len(used) < 2:
        order = np.arange(len(used))
    elif n_classes > 2:
        table = np.bincount(given * n_classes + y.astype(np.intp), mass, n_levels * n_classes)
        order = np.argsort(_principal_scores(table.reshape(-1, n_classes)[used]), kind="stable")
        if mass is None:
            # R applies the inverse of the sorting permutation, and its forests depend on that.
            order = np.argsort(order)
    elif mass is None:
        order = np.argsort(_means(given, counts, y, n_classes), kind="stable")
    else:
        sums = np.bincount(given, y * mass)
        order = np.argsort(sums[used] / counts[used], kind="stable")
    return np.concatenate([used[order], np.flatnonzero(counts == 0)])


def _means(given: Positions, counts: Positions, y: Floats, n_classes: int) -> Floats:
    """Return the mean outcomes of the levels with rows, to R's last bit where that matters."""
    used = np.flatnonzero(counts)
    means: Floats = np.bincount(given, weights=y)[used] / counts[used]
    largest_sum = counts.max() * max(y.max(), -y.min())
    # Only levels whose means are within rounding of another's can change places.
    order = np.argsort(means)
    close = np.diff(means[order]) <= 4 * np.finfo(np.float64).eps * largest_sum
    tied = np.union1d(order[:-1][close], order[1:][close])
    tied = tied[counts[used[tied]] > 1]
    if not tied.size:
        return means
    emulate = counts[used[tied]].sum() <= MOST_EMULATED_ROWS
    # Sums of whole numbers are exact, and R's mean of integers is their sum over their count. For
    # classes R takes the two passes that `extended_mean` follows.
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


def _principal_scores(table: Positions) -> Floats:
    """Score each level's class shares on their first principal component."""
    counts = table.sum(axis=1, keepdims=True)
    shares = table / counts
    weights = counts / counts.sum()
    centred = np.sqrt(weights) * (shares - _column_sums(weights * shares))
    covariance = centred.T @ centred / (1 - _column_sums(weights * weights)[0] or 1)
    # The column means are zero but for rounding, which can decide the vector's sign.
    direction = np.linalg.svd(covariance - _column_sums(covariance) / len(covariance))[2][0]
    # Unlike a matrix product, this gives levels with equal shares equal scores.
    scores = np.zeros(len(table))
    for column, weight in zip(shares.T, direction, strict=True):
        scores += column * weight
    return scores


def _column_sums(matrix: Floats) -> Floats:
    return np.array([math.fsum(column.tolist()) for column in matrix.T])
