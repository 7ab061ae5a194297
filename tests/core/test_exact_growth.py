import os
import subprocess
import sys
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

import twins
from randplantfor import _core
from randplantfor.records.box_sums import cell_counts, ranked
from twin_losses import Logit, Squared

SEED = 7
SETTINGS = {
    "max_interaction": 3,
    "split_structure": "leaf",
    "n_try_split_points": 3,
    "share_candidates": 0.4,
    "max_candidates": 8,
    "split_decay_rate": 0.1,
    "delete_leaves": True,
    "min_leaf_rows": 1,
    "loss": "L2",
    "exact_step": True,
    "deterministic": False,
    "exact_draw": False,
    "n_splits": 80,
}


def rows(n, share_missing=0.0, n_classes=0):
    rng = np.random.default_rng(0)
    x = np.c_[rng.random((n, 2)), rng.integers(0, 5, n), rng.integers(0, 2, n)]
    y = x[:, 0] + 2 * x[:, 1] * x[:, 3] + x[:, 2] / 3 + rng.normal(size=n)
    x[:, 1:][rng.random((n, 3)) < share_missing] = np.nan
    y += np.isnan(x[:, 1])
    return x, 1.0 * (y.argsort().argsort() * n_classes // n) if n_classes else y


def grown(x, y, params, n_classes=0, n_families=1):
    cuts, cells = ranked(x)
    seeds, has_missing = SEED + np.arange(n_families, dtype=np.uint64), np.isnan(x).any(axis=0)
    grower = _core.Grower(cells, has_missing.tolist(), y, n_classes, params, [], seeds, [], 999)
    grower.extend(n_families, params.n_splits, 1, None)
    return cuts, grower.history(params.n_splits)


def assert_same_as_twin(x, y, settings, n_classes=0, make_loss=Squared):
    params = SimpleNamespace(**SETTINGS | settings)
    cuts, (_, splits, steps, _) = grown(x, y, params, n_classes)
    found = [
        (number, slot, k, cuts[k][cut - 1], *step)
        for (number, slot, k, cut), step in zip(splits, steps, strict=True)
    ]
    assert len(found) > params.n_splits / 3
    assert found == twins.grow_family(x, y, params, SEED, make_loss)
    return found


@pytest.mark.parametrize(
    ("n_rows", "share_missing", "settings"),
    [
        (150, 0.2, {}),
        (150, 0.8, {"delete_leaves": False, "n_try_split_points": 1}),
        (300, 0.1, {"min_leaf_rows": 12}),
        (5000, 0.2, {"n_splits": 40}),
    ],
)
def test_missing_values_give_the_family_of_the_plain_procedure(n_rows, share_missing, settings):
    splits = assert_same_as_twin(*rows(n_rows, share_missing), settings)
    assert any(threshold == -np.inf for _, _, _, threshold, *_ in splits)


@pytest.mark.parametrize("exact_step", [True, False])
@pytest.mark.parametrize(("n_classes", "share_missing"), [(2, 0), (2, 0.2), (3, 0), (8, 0.1)])
def test_logit_gives_the_family_of_the_plain_procedure(n_classes, share_missing, exact_step):
    settings = {"loss": "logit", "exact_step": exact_step, "n_splits": 60 // n_classes}
    make_loss = partial(Logit, n_classes=n_classes, exact_step=exact_step)
    assert_same_as_twin(*rows(100, share_missing, n_classes), settings, n_classes, make_loss)


@pytest.mark.parametrize("delete_leaves", [True, False])
def test_the_lineage_leads_to_the_leaves(delete_leaves):
    params = SimpleNamespace(**SETTINGS | {"delete_leaves": delete_leaves})
    cuts, history = grown(*rows(150), params, n_families=2)
    offsets, splits = history[:2]
    parents, replaces, orders = _core.lineage(*history, delete_leaves)
    (sets, starts, *_), families = _core.leaves(
        *history, delete_leaves, cell_counts(cuts), [], np.empty((2, 0), np.int32)
    )
    for family in range(2):
        trees, replaced = [frozenset()], set()
        for i in range(offsets[family], offsets[family + 1]):
            assert parents[i] not in replaced
            trees += [trees[parents[i]] | {splits[i, 2]}] * 2
            assert orders[i] == len(trees[-1])
            replaced.update([parents[i]] * int(replaces[i]))
        expected = [sorted(tree) for node, tree in enumerate(trees) if node not in replaced]
        found = sets.repeat(np.diff(starts), axis=0)[families == family]
        assert sorted(tree[tree >= 0].tolist() for tree in found) == sorted(expected)
    assert replaces.any() == delete_leaves


def test_the_path_without_avx2_can_be_forced():
    code = "from randplantfor import _core; assert not _core.USES_AVX2"
    subprocess.run(
        [sys.executable, "-c", code], env=os.environ | {"RANDPLANTFOR_NO_AVX2": "1"}, check=True
    )
