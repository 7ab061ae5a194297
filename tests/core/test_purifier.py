from itertools import combinations

import numpy as np
import pytest

import twins
from randplantfor import _core
from randplantfor.records.box_sums import OPEN, BoxSums, cell_counts

N_CUTS, N_FAMILIES, N_ROWS, N_LEAVES = np.array([40, 30, 4, 50]), 4, 60, 48
SETS = np.array([[1, -1, -1], [0, 3, -1], [0, 1, 2], [0, 1, 3]], np.int32)
REQUEST = [([], {}), ([1], {}), ([0, 3], {}), ([0, 1, 3], {}), ([0, 1, 3], {3: [9, 30]})]


def random_trees():
    rng = np.random.default_rng(0)
    ends = N_CUTS[SETS].repeat(N_LEAVES, axis=0) + 1
    lower, upper = np.sort(rng.integers(0, ends, (2, *ends.shape)), axis=0).astype(np.int32)
    upper[upper == lower] = OPEN
    lower[rng.random(ends.shape) < 0.4] = 0
    cuts, offsets = tuple(np.arange(n, dtype=float) for n in N_CUTS), N_LEAVES * np.arange(5)
    return BoxSums(cuts, SETS, offsets, lower, upper, rng.normal(size=(len(ends), 2)))


TREES = random_trees()
FAMILIES = np.tile(np.arange(N_LEAVES, dtype=np.int32) * N_FAMILIES // N_LEAVES, len(SETS))
CELLS = np.random.default_rng(1).integers(0, N_CUTS[:, None] + 1, (4, N_ROWS), np.int32)
WEIGHTS = np.random.default_rng(2).lognormal(size=N_ROWS)


def purifier(cells, weights, nthreads=1):
    cells, n_cells = np.ascontiguousarray(cells), cell_counts(TREES.cuts)
    return _core.Purifier(TREES, FAMILIES, N_FAMILIES, cells, n_cells, nthreads, weights)


def dependence(columns, point, weights):
    cells = CELLS.copy()
    cells[list(columns)] = point[list(columns), None]
    scores = sum(twins.box_sum(TREES, i, cells.T - 0.5) for i in range(len(TREES)))
    return np.average(scores, axis=0, weights=weights) / N_FAMILIES


def component(columns, form, point, weights):
    if form:
        ((k, cuts),) = form.items()
        alike = np.digitize(CELLS[k], cuts) == np.digitize(point[k], cuts)
        points = np.where(np.arange(4) == k, CELLS[k, alike, None], point)
        values = [component(columns, {}, varied, weights) for varied in points]
        return np.average(values, axis=0, weights=weights[alike])
    return sum(
        (-1) ** (len(columns) - size) * dependence(subset, point, weights)
        for size in range(len(columns) + 1)
        for subset in combinations(columns, size)
    )


def test_weighted_components_follow_their_definition():
    weighted = purifier(CELLS, WEIGHTS)
    values = weighted.values(REQUEST, None, 1, None)[0]
    expected = [[component(*part, point, WEIGHTS) for point in CELLS.T[:4]] for part in REQUEST]
    np.testing.assert_allclose(values[:, :4], expected, 0, 1e-12)
    corners = BoxSums(TREES.cuts, *weighted.corners(REQUEST, 1))
    np.testing.assert_allclose(corners.each(CELLS.T - 0.5), values, 0, 1e-12)
    forms = weighted.form_values([[0, 1, 3]], [[{}, {3: [9, 30]}]], 1, None)
    np.testing.assert_allclose(forms, values[3:], 0, 1e-12)


def test_a_whole_weight_repeats_its_row():
    counts = np.arange(N_ROWS) % 4
    weights = counts / counts.mean()
    weighted = purifier(CELLS, weights).values(REQUEST, None, 1, None)[0]
    repeated = purifier(CELLS.repeat(counts, axis=1), None).values(REQUEST, None, 1, None)[0]
    np.testing.assert_allclose(weighted.repeat(counts, axis=1), repeated, 0, 1e-12)
    for n_classes in (0, 3):
        found = _core.variances(weighted, n_classes, 1, weights)
        np.testing.assert_allclose(found, _core.variances(repeated, n_classes, 1), 0, 1e-12)
    np.testing.assert_allclose(_core.variances(repeated, 0, 1), repeated.var(1).sum(1), 0, 1e-12)


def test_threads_change_no_bit_of_weighted_components():
    one, three = (purifier(CELLS, WEIGHTS, n).values(REQUEST, None, n, None)[0] for n in (1, 3))
    np.testing.assert_array_equal(one, three)


@pytest.mark.parametrize("weights", [WEIGHTS[1:], WEIGHTS - 1, 0 * WEIGHTS, np.nan * WEIGHTS])
def test_weights_that_are_no_mass_are_refused(weights):
    with pytest.raises(ValueError, match="weight"):
        purifier(CELLS, weights)
    with pytest.raises(ValueError, match="weight"):
        _core.variances(np.zeros((1, N_ROWS, 1)), 0, 1, weights)


def test_corners_are_the_same_sums_as_their_boxes():
    corners = BoxSums(TREES.cuts, *_core.corners(TREES, cell_counts(TREES.cuts)))
    assert corners.upper is None
    for i in range(len(TREES)):
        found, expected = (twins.box_sum(sums, i, CELLS.T - 0.5) for sums in (corners, TREES))
        np.testing.assert_allclose(found, expected, 0, 1e-12)
