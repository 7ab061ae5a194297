"""A damaged file either opens as a working model or raises `ModelFileError`."""

import gzip
import io
import json
import pickle
import random
import struct
import subprocess
import sys
import tracemalloc
import warnings
import zipfile
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from documents import has_rows
from randplantfor import Forest, PrunedModel, load, read_rds, rpf, write_rds
from randplantfor.io import ModelFileError

DAMAGED = ("purified", "classes", "from_r", "coarsened", "tuned", "cross_validated")
ODD_VALUES = (None, True, -1, 0, 1, 3, 2**31, 10**30, 0.5, "nan", "inf", "", "x1", [], {}, [[]])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.rpf"


def saved(model, path):
    model.save(path, include_data=has_rows(model))
    return path.read_bytes()


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as file:
        return {name: file.read(name) for name in file.namelist()}


def zipped(members, method=zipfile.ZIP_STORED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", method) as file:
        for name, member in members.items():
            file.writestr(name, member)
    return content.getvalue()


def edited(content, edit):
    members = unzipped(content)
    document = json.loads(members["model.json"])
    edit(document)
    return zipped(members | {"model.json": json.dumps(document)})


def with_damaged_bytes(content, rng):
    at, noise = rng.randrange(len(content)), rng.randbytes(rng.randint(1, 8))
    flipped = bytes([content[at] ^ 1 << rng.randrange(8)])
    ends = [b"", flipped + content[at + 1 :], flipped + content[at + 1 :]]
    ends += [noise + content[at + len(noise) :], noise + content[at:], content[at + len(noise) :]]
    return content[:at] + rng.choice(ends)


def with_damaged_array(content, rng):
    members = unzipped(content)
    name = rng.choice([name for name, member in members.items() if member and "/" in name])
    member = bytearray(members[name])
    member[rng.randrange(len(member))] = rng.choice([0, 1, 127, 255, rng.randrange(256)])
    return zipped(members | {name: bytes(member)})


def with_damaged_document(content, rng):
    def edit(document):
        parent, key = document, "model"
        while isinstance(node := parent[key], dict | list) and node and rng.random() < 0.93:
            parent, key = (
                node,
                rng.choice(list(node) if isinstance(node, dict) else range(len(node))),
            )
        if rng.random() < 0.2:
            del parent[key]
        else:
            parent[key] = rng.choice(ODD_VALUES)

    return edited(content, edit)


def use(model):
    """Compute on rows in the model's own coding, as its columns may have been renamed."""
    assert "Forest" in repr(model)
    training = model.held_training
    x = [[1.0] * len(model.design.names)] if training is None else training.x
    assert np.isfinite(model.terms[1].total(np.array(x))).all()
    if isinstance(model, PrunedModel) or training is not None:
        assert np.isfinite(model.decomposition()[1].each(np.array(x))).all()


def outcomes(open_file, path, contents, check):
    counts = Counter()
    for content in contents:
        path.write_bytes(content)
        try:
            model = open_file(path)
        except ModelFileError as error:
            counts["refused"] += path.name in str(error)
        else:
            check(model)
            counts["opened"] += 1
    return counts


@pytest.mark.parametrize("kind", DAMAGED)
def test_damaged_bytes_are_noticed_unless_they_change_nothing(
    fitted, kind, assert_same, path, record_property
):
    model, rng = fitted(kind)[0], random.Random(kind)
    content = saved(model, path)
    damaged = (with_damaged_bytes(content, rng) for _ in range(100))
    counts = outcomes(load, path, damaged, lambda found: assert_same(found, model))
    record_property("damage", dict(counts))
    assert counts.total() == 100
    assert counts["refused"] > 50


@pytest.mark.parametrize("damage", [with_damaged_array, with_damaged_document])
@pytest.mark.parametrize("kind", DAMAGED)
def test_edits_with_right_checksums_never_give_a_broken_model(
    fitted, kind, damage, path, record_property
):
    content, rng = saved(fitted(kind)[0], path), random.Random(kind)
    counts = outcomes(load, path, (damage(content, rng) for _ in range(40)), use)
    record_property("damage", dict(counts))
    assert counts.total() == 40
    assert counts["refused"] > 0


@pytest.mark.parametrize("packed", [True, False])
def test_damaged_rds_files(fitted, packed, assert_same, path, record_property):
    write_rds(fitted("forest")[0], path, include_data=True)
    model, rng = read_rds(path), random.Random(1)
    content = path.read_bytes() if packed else gzip.decompress(path.read_bytes())
    damaged = (with_damaged_bytes(content, rng) for _ in range(100))
    with warnings.catch_warnings(action="ignore"):
        counts = outcomes(
            read_rds, path, damaged, (lambda m: assert_same(m, model)) if packed else use
        )
    record_property("damage", dict(counts))
    assert counts.total() == 100
    assert counts["refused"] > 50


def forest_in(document):
    return document["model"]["ForestRecord"]


def history_in(document):
    return forest_in(document)["grown"]["History"]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda d: d.update(version=3), "version 3.*Upgrade"),
        (lambda d: d.update(format="other"), "no header"),
        (lambda d: forest_in(d).update(more=1), "'more' is missing or unknown"),
        (lambda d: forest_in(d).update(grown=None), "grown: expected dict"),
        (lambda d: forest_in(d)["params"].update(n_families=4), "roots do not fit"),
        (lambda d: forest_in(d)["params"].update(loss="L2"), "scores do not fit"),
        (lambda d: forest_in(d)["params"].update(max_interaction=1), "order is too high"),
        (lambda d: forest_in(d)["marginals"].pop(), "histograms do not fit"),
        (lambda d: forest_in(d)["in_bag"]["shape"].reverse(), "in-bag counts"),
        (lambda d: forest_in(d)["training"]["x"]["shape"].reverse(), "rows do not fit"),
        (lambda d: history_in(d)["cuts"]["offsets"].reverse(), "offsets"),
        (lambda d: history_in(d)["steps"].update(type="|O"), "wrong type"),
        (lambda d: history_in(d)["steps"].update(shape=[10**6, 10**6]), "max_bytes"),
        (lambda d: history_in(d)["steps"].update(shape=[1, 1]), "another size"),
    ],
)
def test_each_fault_is_named(fitted, edit, message, path):
    path.write_bytes(edited(saved(fitted("classes")[0], path), edit))
    with pytest.raises(ModelFileError, match=message):
        load(path)


def test_unsorted_cuts_are_refused(fitted, path):
    members = unzipped(saved(fitted("forest")[0], path))
    name = history_in(json.loads(members["model.json"]))["cuts"]["values"]["member"]
    planes = np.frombuffer(members[name], np.uint8).reshape(8, -1)
    path.write_bytes(zipped(members | {name: planes[:, ::-1].tobytes()}))
    with pytest.raises(ModelFileError, match="cuts do not ascend"):
        load(path)


def understated(content):
    """Make the directory claim that the only member has 100 bytes."""
    at = content.rindex(b"PK\x01\x02") + 24
    return content[:at] + (100).to_bytes(4, "little") + content[at + 4 :]


@pytest.mark.parametrize(
    ("open_file", "pack", "message"),
    [
        (load, lambda b: zipped({"model.json": b}, zipfile.ZIP_DEFLATED), "max_bytes"),
        (load, lambda b: understated(zipped({"model.json": b}, zipfile.ZIP_DEFLATED)), "CRC"),
        (load, lambda b: understated(zipped({"model.json": b}, zipfile.ZIP_BZIP2)), "packing"),
        (lambda path: read_rds(path, max_bytes=2**24), gzip.compress, "max_bytes"),
    ],
)
def test_a_bomb_is_not_unpacked(open_file, pack, message, path):
    # This first call does the imports, whose memory must not count.
    with pytest.raises(ModelFileError):
        open_file(__file__)
    path.write_bytes(pack(b"X\n" + bytes(2**25)))
    tracemalloc.start()
    try:
        with pytest.raises(ModelFileError, match=message):
            open_file(path)
        assert tracemalloc.get_traced_memory()[1] < 2**23
    finally:
        tracemalloc.stop()


RDS_HEADER = b"X\n" + struct.pack(">3i", 2, 0x40202, 0x20300)
NULL = struct.pack(">i", 254)


def r_list(length):
    return struct.pack(">2i", 19, length)


@pytest.mark.skipif(sys.platform != "linux", reason="needs ulimit")
@pytest.mark.parametrize(
    ("depth", "message"), [(20_000, "no marshalled model"), (40_000, "more than 21,000 deep")]
)
def test_deep_nesting_does_not_overflow_a_small_stack(depth, message, path):
    path.write_bytes(gzip.compress(RDS_HEADER + r_list(1) * depth + NULL))
    code = "import sys, randplantfor; randplantfor.read_rds(sys.argv[1])"
    limited = ["sh", "-c", 'ulimit -s 1024; exec "$@"', "sh", sys.executable, "-c", code, path]
    run = subprocess.run(limited, capture_output=True, text=True)
    assert run.returncode == 1
    assert message in run.stderr


def test_millions_of_objects_in_a_small_file_are_refused(path):
    path.write_bytes(gzip.compress(RDS_HEADER + r_list(5_000_000) + NULL * 5_000_000))
    with pytest.raises(ModelFileError, match="more than 1\\d\\d,\\d+ objects"):
        read_rds(path)


def test_splits_that_expand_to_huge_leaves_are_refused(path):
    p, rng = 300, np.random.default_rng(1)
    x, y = rng.normal(size=(9, p)), rng.normal(size=9)
    settings = {"n_families": 1, "n_splits": p, "prune": False, "seed": 1, "nthreads": 1}
    forest = rpf(x, y, max_interaction=0, **settings)
    # Each split adds a predictor to the last leaf.
    k = np.arange(p, dtype=np.int32)
    chain = np.stack([k, 2 * k, k, np.ones_like(k)], axis=1)
    history = replace(forest.grown, offsets=np.array([0, p]), splits=chain, steps=np.ones((p, 2)))
    forest.save(path)
    limit = 2_000_000
    assert load(path, max_bytes=limit).params == forest.params
    Forest(replace(forest.record, grown=history)).save(path)
    with pytest.raises(ModelFileError, match="max_bytes"):
        load(path, max_bytes=limit)


def test_other_files_are_told_apart(fitted, path):
    forest = fitted("forest")[0]
    for content, message in [
        (b"", "not a model saved"),
        (zipped({"model.json": "[" * 100_000}), "not a model saved"),
        (pickle.dumps(forest), "pickle"),
        (gzip.compress(b"X\n"), "read_rds"),
    ]:
        path.write_bytes(content)
        with pytest.raises(ModelFileError, match=message):
            load(path)
    forest.save(path)
    with pytest.raises(ModelFileError, match=r"with load\(\)"):
        read_rds(path)
