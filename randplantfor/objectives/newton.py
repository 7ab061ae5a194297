"""Newton's method with step halving."""

from collections.abc import Callable

import numpy as np

from ..arrays import Floats

_MOST_STEPS = 50
_MOST_HALVINGS = 30


def descend(
    start: Floats,
    loss: Callable[[Floats], float],
    direction: Callable[[Floats], Floats],
    floor: float = -np.inf,
    tolerance: float = 1e-10,
) -> tuple[Floats, float]:
    """Step against `direction`, and return the last point with its loss.

    It ends once the loss is below `floor`, or falls by less than the share `tolerance`.
    """
    point, current = start, loss(start)
    for _ in range(_MOST_STEPS):
        if current < floor:
            break
        step = direction(point)
        trials = (point - 0.5**halvings * step for halvings in range(_MOST_HALVINGS))
        better = next(((t, value) for t in trials if (value := loss(t)) <= current), None)
        if better is None:
            break
        previous, (point, current) = current, better
        if previous - current <= tolerance * previous:
            break
    return point, current


def solve(matrix: Floats, vector: Floats) -> Floats:
    """Solve a positive semi-definite system, with the minimum norm if it is singular."""
    try:
        pivots = np.linalg.cholesky(matrix).diagonal() ** 2
    except np.linalg.LinAlgError:
        pivots = np.zeros(len(matrix))
    if (pivots > 1e-11 * matrix.diagonal()).all():
        return np.asarray(np.linalg.solve(matrix, vector), float)
    values, vectors = np.linalg.eigh(matrix)
    large = values > len(matrix) * np.finfo(float).eps * values[-1]
    return np.asarray(vectors[:, large] @ (vector @ vectors[:, large] / values[large]))
