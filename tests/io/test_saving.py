import errno
import io
import os
import pickle
import re
import stat
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import randplantfor
from datasets import mixed
from documents import has_rows
from randplantfor import PrunedModel, load, prune_components, rpf
from randplantfor.io import archive
from randplantfor.io.archive import Reader
from randplantfor.io.errors import Allowance

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and links")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.rpf"


def test_every_field_survives(fitted, kind, assert_same, path):
    model, _ = fitted(kind)
    model.save(path, include_data=has_rows(model))
    assert_same(load(path), model)


def without_rows(record):
    if record is None:
        return None
    gone = dict.fromkeys({"training", "in_bag", "oob_scores", "row_keys"} & vars(record).keys())
    if hasattr(record, "kept_forest"):
        gone["kept_forest"] = without_rows(record.kept_forest)
    return replace(record, **gone)


def test_nothing_but_the_folds_has_a_value_for_each_row(path):
    rpf("y ~ .", mixed(777), n_families=10, n_splits=9, keep_forest=True, seed=1).save(path)
    with zipfile.ZipFile(path) as file:
        document = file.read("model.json").decode()
    assert set(re.findall(r'"(\w+)":{[^{]*"shape":\[[^]]*777', document)) == {"fold_id"}


def test_only_the_rows_are_left_out_by_default(fitted, kind, assert_same, path):
    model, _ = fitted(kind)
    model.save(path)
    assert_same(load(path), without_rows(model.record), whole_cuts=False)
    assert repr(load(path)) == repr(model)


def test_a_loaded_model_saves_to_the_same_bytes(fitted, kind, path):
    fitted(kind)[0].save(path)
    first = path.read_bytes()
    load(path).save(path)
    assert path.read_bytes() == first


def test_equal_fits_give_the_same_bytes():
    files = [io.BytesIO(), io.BytesIO()]
    for file in files:
        rpf("y ~ x1 + group", mixed(40), n_families=10, tune="quick", seed=1).save(file)
    assert files[0].getvalue() == files[1].getvalue()


def test_open_files_need_not_seek_and_stay_open(fitted, assert_same, path):
    model = fitted("pruned_classes")[0]
    reading, writing = os.pipe()
    with open(writing, "wb") as pipe:
        model.save(pipe)
        assert not pipe.closed
    with open(reading, "rb") as pipe:
        assert_same(load(pipe), without_rows(model.record))
        assert not pipe.closed
    with path.open("w") as text, pytest.raises(TypeError, match="binary mode"):
        model.save(text)
    with pytest.raises(TypeError, match="a path or a file"):
        load(None)
    with pytest.raises(ValueError, match="Cannot open the file. It is damaged"):
        load(io.BytesIO(b"no model"))


def test_a_new_process_predicts_the_same_bits(fitted, kinds, tmp_path):
    jobs, expected = [], []
    for kind in kinds:
        model, data = fitted(kind)
        for rows in {False, has_rows(model)}:
            model.save(tmp_path / f"{kind}{rows}", include_data=rows)
            whole = (
                (rows and model.held_training is not None)
                or isinstance(model, PrunedModel)
                or model.is_purified()
            )
            jobs.append((str(tmp_path / f"{kind}{rows}"), data, whole))
            parts = model.predict_components(data).m.to_numpy().tobytes() if whole else None
            expected.append((model.predict(data).to_numpy().tobytes(), parts))
    code = """
import pickle, sys, randplantfor
results = []
for path, data, whole in pickle.load(sys.stdin.buffer):
    model = randplantfor.load(path)
    parts = model.predict_components(data).m.to_numpy().tobytes() if whole else None
    results.append((model.predict(data).to_numpy().tobytes(), parts))
assert "rdata" not in sys.modules
pickle.dump(results, sys.stdout.buffer)
"""
    run = subprocess.run(
        [sys.executable, "-c", code],
        input=pickle.dumps(jobs),
        stdout=subprocess.PIPE,
        check=True,
        cwd=Path(randplantfor.__file__).parents[1],
    )
    assert pickle.loads(run.stdout) == expected


def test_corners_keep_their_order_near_a_power_of_two(fitted, path):
    model, _ = fitted("tuned")
    weights = model.store.weights / np.abs(model.store.weights).sum()
    PrunedModel(replace(model.record, store=replace(model.store, weights=weights))).save(path)
    assert np.array_equal(load(path).store.weights, weights)


def test_a_forest_with_its_rows_prunes_as_before(assert_same, path):
    forest = rpf("y ~ .", mixed(80), n_families=10, n_splits=30, prune=False, seed=1, nthreads=1)
    forest.save(path, include_data=True)
    a, b = (prune_components(one, seed=1, max_panels=2) for one in (forest, load(path)))
    assert_same(a, b)


def test_without_rows_only_a_purified_forest_has_components(fitted, path):
    forest, data = fitted("forest")
    forest.predict_components(data)
    forest.save(path)
    with pytest.raises(ValueError, match="include_data=True"):
        load(path).predict_components(data)
    forest, data = fitted("purified")
    forest.save(path)
    unseen = data.assign(group="new")
    expected = forest.predict(unseen, unknown="average")
    assert load(path).predict(unseen, unknown="average").equals(expected)
    copied = pickle.loads(pickle.dumps(load(path)))
    assert copied.predict_components(data).m.equals(forest.predict_components(data).m)
    assert load(path).purify().purified_order == 3


def numbers_in(path):
    with zipfile.ZipFile(path) as file:
        reader = Reader(file, Allowance(2**30))

        def walk(node):
            if isinstance(node, dict) and node.get("type") == "<f8":
                yield from reader.array(node, float).ravel().tolist()
            elif isinstance(node, dict | list):
                for child in node.values() if isinstance(node, dict) else node:
                    yield from walk(child)
            else:
                yield node

        return set(walk(reader.model()))


@pytest.mark.parametrize(
    "settings", [{"prune": False}, {"prune": False, "purify": True}, {}, {"keep_forest": True}]
)
def test_the_only_training_values_are_used_cuts_and_histograms(settings, path):
    data = mixed(400)
    model = rpf("y ~ x1 + x2", data, n_families=10, n_splits=5, seed=1, nthreads=1, **settings)
    model.save(path)
    found = numbers_in(path)
    forest = getattr(model, "kept_forest", model)
    sums = model.store if forest is None else forest.leaves.trees
    used = set(np.concatenate(sums.compacted().cuts))
    edges = {edge for marginal in model.marginals for edge in marginal.edges}
    assert len(edges) <= 2 * 66
    assert found & {*data.x1, *data.x2, *data.y} == (used | edges) & {*data.x1, *data.x2}


def test_asking_for_rows_that_are_gone_warns(fitted, path):
    fitted("tuned")[0].save(path)
    with pytest.warns(UserWarning, match="keep_forest=True"):
        load(path).save(path, include_data=True)
    with pytest.raises(ValueError, match="Save the pruned model"):
        fitted("tuned")[0].fit.save(path)
    with pytest.raises(TypeError, match="include_data"):
        fitted("forest")[0].save(path, include_data="no")


def test_a_model_that_compresses_like_a_bomb_still_opens(monkeypatch, path):
    x = np.zeros((20_000, 20))
    forest = rpf(x, x[:, 0], n_families=1, deterministic=True, n_splits=1)
    monkeypatch.setattr(archive, "default_allowance", lambda size: 100 * size)
    forest.save(path, include_data=True)
    assert load(path, max_bytes=100 * path.stat().st_size).training.x.shape == x.shape


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_failed_save_leaves_the_old_file(fitted, failure, monkeypatch, path):
    def fail(_):
        raise failure

    path.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(type(failure)):
        fitted("forest")[0].save(path)
    assert list(path.parent.iterdir()) == [path]
    assert path.read_bytes() == b"old"


@posix
def test_permissions_and_links_behave_as_for_a_plain_write(fitted, path):
    model, plain, link = fitted("forest")[0], path.with_name("plain"), path.with_name("link")
    plain.touch()
    model.save(path)
    assert path.stat().st_mode == plain.stat().st_mode
    link.symlink_to(path)
    for mode in (0o600, 0o664):
        path.chmod(mode)
        model.save(link)
        assert link.is_symlink()
        assert stat.S_IMODE(path.stat().st_mode) == mode


def test_errors_name_the_path_that_was_given(fitted, tmp_path):
    model = fitted("forest")[0]
    with pytest.raises(FileNotFoundError, match=r"absent.+model\.rpf'"):
        model.save(tmp_path / "absent" / "model.rpf")
    with pytest.raises(IsADirectoryError):
        model.save(tmp_path)
    with pytest.raises(FileNotFoundError):
        load(tmp_path / "absent")
    model.save(str(tmp_path / ("n" * 250)))
    assert load(str(tmp_path / ("n" * 250))).params == model.params
