import pickle
from dataclasses import replace

import numpy as np
import pytest

import twins
from randplantfor.records.box_sums import OPEN, BoxSums, locate, ranked


def random_sums(n_cuts, n_boxes, n_scores=1, corners=False):
    rng = np.random.default_rng(0)
    edges = np.sort(rng.integers(0, np.array(n_cuts) + 1, (2, n_boxes, len(n_cuts))), axis=0)
    lower = np.where(rng.random(edges[0].shape) < 0.4, 0, edges[0]).astype(np.int32)
    upper = np.where(edges[1] == edges[0], OPEN, edges[1]).astype(np.int32)
    return BoxSums(
        cuts=tuple(np.sort(rng.random(count)) for count in n_cuts),
        sets=np.arange(len(n_cuts), dtype=np.int32)[None],
        offsets=np.array([0, n_boxes]),
        lower=lower,
        upper=None if corners else upper,
        weights=rng.normal(size=(n_boxes, n_scores)),
    )


SHAPES = {
    "line": (500,),
    "table": (4, 3, 5),
    "narrow sweep": (900, 200),
    "sweep": (3000, 2000),
    "panels": (600, 9, 700),
    "panels of two": (2, 600, 4, 700),
    "patches": (300, 200, 400),
    "patches of four": (60, 50, 40, 70),
    "scan": (9, 8, 7, 30, 5, 40),
}


@pytest.mark.parametrize("n_scores", [1, 3])
@pytest.mark.parametrize("corners", [False, True])
@pytest.mark.parametrize("shape", SHAPES)
def test_every_index_agrees_with_a_scan_and_with_itself(shape, corners, n_scores):
    sums = random_sums(SHAPES[shape], 1500, n_scores, corners)
    x = np.random.default_rng(1).uniform(-0.1, 1.1, (400, len(sums.cuts)))
    x[0], x[1], x[2] = np.nan, np.inf, [cuts[1] for cuts in sums.cuts]
    values = sums.each(x)[0]
    np.testing.assert_allclose(values, twins.box_sum(sums, 0, x), 0, 1e-11)
    for rows in (slice(0, 1), slice(5, 6), slice(0, 9), slice(100, 160)):
        np.testing.assert_array_equal(sums.each(x[rows])[0], values[rows])
    np.testing.assert_array_equal(sums.compacted().each(x)[0], values)


@pytest.mark.parametrize("n_scores", [1, 2, 4, 5, 8, 11])
def test_many_tables_together_are_the_sum_of_each(n_scores):
    # From a single box to too many cuts to compare each with the rows.
    offsets = np.r_[0, np.cumsum(np.arange(91) % 30 + 1)]
    one = random_sums((12, 9, 11), offsets[-1], n_scores)
    sums = replace(one, sets=one.sets.repeat(91, axis=0), offsets=offsets)
    x = np.random.default_rng(1).uniform(-0.1, 1.1, (400, 3))
    values = sums.total(x)
    np.testing.assert_allclose(values, twins.box_sum(one, 0, x), 0, 1e-11)
    np.testing.assert_allclose(values, sums.each(x).sum(axis=0), 0, 1e-11)
    for rows in (slice(0, 1), slice(1, 5), slice(0, 5), slice(100, 170)):
        np.testing.assert_array_equal(sums.total(x[rows], nthreads=3), values[rows])


@pytest.mark.parametrize("n_cuts", [20_000, 200_000])
def test_deep_sweeps(n_cuts):
    sums = random_sums((n_cuts, n_cuts), n_cuts, corners=True)
    x = np.random.default_rng(1).random((60, 2))
    values = sums.total(x)
    np.testing.assert_allclose(values[:9], twins.box_sum(sums, 0, x[:9]), 0, 1e-9)
    np.testing.assert_array_equal(sums.total(x[:10]), values[:10])


@pytest.mark.parametrize(
    "change",
    [
        lambda s: {"lower": s.lower + 20},
        lambda s: {"lower": s.lower - 1},
        lambda s: {"upper": s.lower},
        lambda s: {"sets": s.sets + 1},
        lambda s: {"sets": s.sets[:, ::-1].copy()},
        lambda s: {"offsets": s.offsets * 2},
        lambda s: {"weights": s.weights[1:]},
        lambda s: {"weights": s.weights * np.inf},
    ],
)
def test_inconsistent_arrays_are_refused(change):
    sums = random_sums((9, 9), 30)
    with pytest.raises(ValueError, match="box|set|offsets|weight"):
        replace(sums, **change(sums)).total(np.zeros((1, 2)))


def test_missing_values_rank_below_all_others():
    x = np.array([[2, np.nan, -np.inf, 2, np.inf], [np.nan] * 5, [0.0, -0.0, 1, 1, 1]]).T
    cuts, cells = ranked(x)
    assert cells.tolist() == [[2, 0, 1, 2, 3], [0] * 5, [0, 0, 1, 1, 1]]
    np.testing.assert_array_equal(locate(cuts, x), cells)


def test_indices_are_not_pickled():
    sums = random_sums((9, 9), 30)
    before = pickle.dumps(sums)
    sums.total(np.zeros((1, 2)))
    assert pickle.dumps(sums) == before
