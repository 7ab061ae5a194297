"""Files of every format version open for ever."""

import json
import zipfile
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
import pytest
from numpy.typing import NDArray

from documents import has_rows
from randplantfor import load
from randplantfor.arrays import Floats, Ints, Mask
from randplantfor.io.archive import Reader, Writer
from randplantfor.io.errors import Allowance
from randplantfor.io.schema import codec_for

# These files were written once, by the first release. Never write them again.
VERSION_1 = Path(__file__).with_name("version1")
EXPECTED = json.loads((VERSION_1 / "expected.json").read_text())


@dataclass(frozen=True)
class Everything:
    choice: Literal["a", "b"]
    pair: tuple[int, float]
    labels: tuple[str | int | float | bool | None, ...]
    either: tuple[float | Floats, ...]
    free: dict[str, Any]
    signed: Ints
    marks: Mask
    narrow: NDArray[np.float32]
    series: "pd.Series[float]"
    rows: Floats | None = field(default=None, metadata={"per_row": True})


@pytest.mark.parametrize("rows", [True, False])
def test_a_record_is_saved_by_its_type_hints(rows, assert_same):
    value = Everything(
        "b",
        (-(2**70), -np.inf),
        ("1", 1, 1.0, True, None, "nan"),
        (0.5, np.ones(2)),
        {"a": [1, np.nan, {"b": "inf"}]},
        np.arange(-300, 300, dtype=np.int32).reshape(2, -1, order="F"),
        np.arange(99) % 2 == 0,
        np.linspace(0, 1, 99, dtype=np.float32),
        pd.Series([0.1, np.nan], ["x", "y"], name="name"),
        np.ones(3),
    )
    writer = Writer(rows)
    with zipfile.ZipFile(
        BytesIO(writer.archive(codec_for(Everything).write(value, writer)))
    ) as file:
        reader = Reader(file, Allowance(2**20))
        found = codec_for(Everything).read(reader.model(), reader)
    assert_same(found, Everything(**vars(value) | ({} if rows else {"rows": None})))
    assert found.signed.flags.f_contiguous


@pytest.mark.parametrize("name", EXPECTED)
def test_a_version_1_file_predicts_as_it_did(name):
    model, expected = load(VERSION_1 / name), EXPECTED[name]
    data = pd.DataFrame(expected["data"]).astype(expected["types"])
    scores = model.predict(data, "numeric")
    np.testing.assert_allclose(scores, expected["scores"], rtol=0, atol=1e-12)
    if "components" in expected:
        found = model.predict_components(data).m
        assert list(found) == list(expected["components"])
        np.testing.assert_allclose(
            found, pd.DataFrame(expected["components"], found.index), rtol=0, atol=1e-12
        )


def values_in(path):
    """Every number and text of a file, whatever its layout, but for the timings."""
    with zipfile.ZipFile(path) as file:
        reader = Reader(file, Allowance(2**30))

        def walk(node):
            if isinstance(node, dict) and "member" in node:
                dtype = float if node["type"] == "<f8" else np.int64
                yield from walk(reader.array(node, dtype).ravel().tolist())
            elif isinstance(node, dict):
                yield from walk([child for key, child in node.items() if key != "seconds"])
            elif isinstance(node, list):
                for child in node:
                    yield from walk(child)
            else:
                yield str(node)

        return set(walk(json.loads(file.read("model.json"))["model"]))


@pytest.mark.parametrize("name", EXPECTED)
def test_a_version_1_file_opens_whole(name, tmp_path):
    model = load(VERSION_1 / name)
    model.save(tmp_path / name, include_data=has_rows(model))
    assert values_in(VERSION_1 / name) <= values_in(tmp_path / name)
    assert repr(load(tmp_path / name)) == repr(model)
