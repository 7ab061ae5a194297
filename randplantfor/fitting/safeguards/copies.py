"""Copied rows, as after a bad join or oversampling.

A row that a family leaves out is not new to it if it has drawn a copy, so R's growth learns the
noise and reports a fraction of its error. Rows of discrete data also coincide by chance, and those
are independent evidence. The two are told apart by *near misses*, rows that differ by a step or
two: chance makes them as well as exact repeats, and copying does not.
"""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...arrays import Floats, Ints, Mask
from ...design import Training

# Copies of a smaller share of the rows than this do little harm.
_HARMFUL_SHARE = 0.1
_FEWEST_REPEATED = 5
# With fewer different rows, the data are taken for a designed experiment with replicates.
_FEWEST_DISTINCT = 30
# In a column of at most this many values, neighbouring values count as one step apart.
_MOST_GRADES = 30
# The most steps in a near miss. In one-hot columns, a change of category takes two.
_NEAR = 2
# The most repeated rows that are searched for a near miss.
_N_PROBES = 100


def grouped(training: Training) -> Training:
    """Make a group of each row and its copies, unless there are few copies or groups already."""
    groups = _copies_in(training) if training.groups is None else None
    return training if groups is None else replace(training, groups=groups)


def _copies_in(training: Training) -> Ints | None:
    """Return a number for each row that its copies share, or None if copies are few."""
    columns = [*training.x.T, *([] if training.offset is None else [training.offset]), training.y]
    distinct = pd.factorize(_digests(columns))[0]
    counts = np.bincount(distinct)
    if len(counts) < _FEWEST_DISTINCT or np.count_nonzero(counts > 1) < _FEWEST_REPEATED:
        return None
    firsts = np.unique(distinct, return_index=True)[1]
    # Oversampling copies one class, so each is judged by itself.
    classes = training.y[firsts] if training.design.outcome.classes else np.zeros(len(firsts))
    # For each distinct row: whether it may have been copied, and how often its whole class was.
    suspects, times = np.zeros(len(counts), bool), np.ones_like(counts)
    for members in (classes == label for label in np.unique(classes)):
        n_repeated = np.count_nonzero(counts[members] > 1)
        if n_repeated >= max(_FEWEST_REPEATED, _HARMFUL_SHARE * members.sum()):
            suspects |= members & (counts > 1)
        if n_repeated >= _FEWEST_DISTINCT:
            times[members] = np.gcd.reduce(counts[members])
    if suspects.any() and not _by_chance([column[firsts] for column in columns], suspects):
        return distinct.astype(np.int32)
    if (times == 1).all():
        return None
    # Rows coincide by chance, but as all counts are multiples of one number, the data were also
    # copied that many times. Deal each row's repeats into groups of that size.
    originals = pd.Series(distinct).groupby(distinct).cumcount().to_numpy() // times[distinct]
    return pd.factorize(originals * len(counts) + distinct)[0].astype(np.int32)


def _by_chance(columns: list[Floats], repeated: Mask) -> bool:
    """Find whether most of the repeated ones among these distinct rows have a near miss."""
    # If the predictors determine the outcome, it differs whenever they do, and would hide the near
    # misses. So it is left out.
    if not pd.Index(_digests(columns[:-1])).has_duplicates:
        columns = columns[:-1]
    probes = np.flatnonzero(repeated)[:: math.ceil(repeated.sum() / _N_PROBES)]
    # The columns with the most steps come first, as they rule out the most rows.
    steps = sorted(map(_in_steps, columns), key=np.max, reverse=True)
    return 2 * sum(_has_near_miss(steps, row) for row in probes) >= len(probes)


def _digests(columns: list[Floats]) -> NDArray[np.uint64]:
    """Hash each row to 64 bits."""
    digests = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        digests += (column + 0.0).view(np.uint64)
        digests ^= digests >> np.uint64(32)
        digests *= np.uint64(0x9E3779B97F4A7C15)
    return digests


def _in_steps(column: Floats) -> Floats:
    """Measure a column in steps of the grid that its values lie on. Missing values come last."""
    values, ranks = np.unique(column, return_inverse=True)
    if len(values) <= _MOST_GRADES:
        return ranks.astype(float)
    gaps = np.nan_to_num(np.diff(values), nan=np.inf)
    # Beyond a near miss the size of a gap does not matter.
    steps = np.rint(np.minimum(gaps, (_NEAR + 1) * gaps.min()) / gaps.min())
    return np.pad(steps.cumsum(), (1, 0))[ranks]


def _has_near_miss(steps: list[Floats], row: int) -> bool:
    distances = np.abs(steps[0] - steps[0][row])
    near = np.flatnonzero(distances <= _NEAR)
    distances = distances[near]
    for column in steps[1:]:
        distances = distances + np.abs(column[near] - column[row])
        near, distances = near[distances <= _NEAR], distances[distances <= _NEAR]
    return len(near) > 1
