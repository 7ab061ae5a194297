"""Files of every format version open for ever, and the layout cannot change unnoticed.

A version's folder is written once, and never again. After raising the version, make the new one:
PYTHONPATH=tests python tests/io/test_schema.py
"""

import dataclasses
import json
import tempfile
import zipfile
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
import pytest
from numpy.typing import NDArray

from documents import has_rows
from randplantfor import load
from randplantfor.arrays import Floats, Ints, Mask
from randplantfor.io.archive import VERSION, Reader, Writer
from randplantfor.io.errors import Allowance
from randplantfor.io.saving import Model
from randplantfor.io.schema import codec_for, hints_of, taken_apart

HERE = Path(__file__).parent
CURRENT = HERE / f"version{VERSION}"
EXPECTED = {
    f"{listing.parent.name}/{name}": expected
    for listing in sorted(HERE.glob("version*/expected.json"))
    for name, expected in json.loads(listing.read_text()).items()
}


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


def layout():
    """Every saved record's fields, each with its type, any default, and whether it is by row."""
    records = {}

    def described(hint):
        if dataclasses.is_dataclass(hint) and hint.__name__ not in records:
            records[hint.__name__] = {}
            for name, kind in hints_of(hint).items():
                field = hint.__dataclass_fields__[name]
                default = f" = {field.default!r}" * (field.default is not dataclasses.MISSING)
                by_row = ", by row" * bool(field.metadata.get("per_row"))
                records[hint.__name__][name] = described(kind) + default + by_row
        kind, parts = taken_apart(hint)
        if kind is np.ndarray:
            return f"array of {np.dtype(get_args(parts[1])[0])}"
        name = getattr(kind, "__name__", repr(kind)).strip("_").removesuffix("Type")
        if name == "Union":
            return " | ".join(sorted(map(described, parts)))
        return name.replace("Ellipsis", "...") + f"[{', '.join(map(described, parts))}]" * bool(
            parts
        )

    described(Model)
    return records


def test_the_layout_is_that_of_the_current_version():
    pinned = json.loads((CURRENT / "layout.json").read_text())
    assert layout() == pinned, "A changed record needs a new format version. See io/schema.py."


@pytest.mark.parametrize("name", EXPECTED)
def test_an_old_file_predicts_as_it_did(name):
    model, expected = load(HERE / name), EXPECTED[name]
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
def test_an_old_file_opens_whole(name, tmp_path):
    model = load(HERE / name)
    model.save(tmp_path / "again.rpf", include_data=has_rows(model))
    assert values_in(HERE / name) <= values_in(tmp_path / "again.rpf")
    assert repr(load(tmp_path / "again.rpf")) == repr(model)


def record():
    from conftest import KINDS, fit_kind

    CURRENT.mkdir()
    listing = {}
    for kind in KINDS:
        with tempfile.TemporaryDirectory() as folder:
            model, data = fit_kind(kind, Path(folder))
        with_rows = has_rows(model) and kind not in ("purified", "fast_forest", "tuned")
        model.save(CURRENT / f"{kind}.rpf", include_data=with_rows)
        model, data = load(CURRENT / f"{kind}.rpf"), data[:8].drop(columns="y")
        times = {name: str(dtype) for name, dtype in data.dtypes.items() if dtype.kind in "Mm"}
        expected = {
            "data": data.astype(dict.fromkeys(times, str)).to_dict("list"),
            "types": times,
            "scores": model.predict(data, "numeric").to_numpy().tolist(),
        }
        if kind != "fast_forest":
            expected["components"] = model.predict_components(data).m.to_dict("list")
        listing[f"{kind}.rpf"] = expected
    (CURRENT / "expected.json").write_text(json.dumps(listing) + "\n")
    (CURRENT / "layout.json").write_text(json.dumps(layout(), indent=1) + "\n")


if __name__ == "__main__":
    record()
