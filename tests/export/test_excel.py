"""The workbook holds text as text, and prices rows as `predict` does."""

import io
import os
import subprocess

import numpy as np
import openpyxl
import pandas as pd
import pytest

from randplantfor import prune_components, rpf, to_excel, to_tables
from randplantfor.export import excel

OFFICE = os.environ.get("TEST_LIBREOFFICE")
needs_office = pytest.mark.skipif(OFFICE is None, reason="run by .ci/exports")


def recalculated(model, data, folder):
    """Return the predictions that LibreOffice computes, with NaN for #N/A."""
    to_excel(model, folder / "model.xlsx", data)
    profile = f"-env:UserInstallation={(folder.parent / 'office').as_uri()}"
    convert = ["--headless", "--convert-to", "xlsx", "--outdir", folder / "out"]
    subprocess.run([OFFICE, profile, *convert, folder / "model.xlsx"], check=True)
    header, *rows = openpyxl.load_workbook(folder / "out/model.xlsx", data_only=True)[
        "Price"
    ].values
    return pd.DataFrame(rows, columns=header).filter(regex=r"^\.pred").replace("#N/A", np.nan)


@needs_office
def test_the_sheet_predicts_the_training_rows(model, data, tmp_path):
    found = recalculated(model, data, tmp_path)
    pd.testing.assert_frame_equal(found.astype(float), model.predict(data), rtol=0, atol=1e-10)


@needs_office
def test_values_on_cuts_and_unknown_values(fitted, data, tmp_path):
    model = fitted("simple_regression")
    cuts = model.store.cuts[model.design.position("x1")]
    data = data[: 2 * len(cuts) + 3].assign(x1=[*cuts, *(cuts - 1e-6), 0, 0, np.nan])
    data.loc[data.index[-3:-1], "group"] = ["A", "?"]
    found = recalculated(model, data, tmp_path)
    np.testing.assert_allclose(found[:-3].astype(float), model.predict(data[:-3]), 0, 1e-10)
    assert found[-3:].isna().all(axis=None)


@needs_office
@pytest.mark.parametrize("kind", ["terms", "simple_poisson"])
def test_the_made_up_row_has_a_price(fitted, kind, tmp_path):
    assert recalculated(fitted(kind), None, tmp_path).astype(float).notna().all(axis=None)


def test_only_the_steps_of_pricing_are_formulas(fitted, data):
    model, file = fitted("simple_regression"), io.BytesIO()
    to_excel(model, file, data[:20])
    book, tables = openpyxl.load_workbook(file), to_tables(model)
    assert len(book.sheetnames) == len(tables) + 2
    first = [cell.value for cell in book["Price"][1]].index(".pred") + 1
    texts = set()
    for sheet in book:
        for cell in (cell for row in sheet for cell in row):
            is_step = sheet.title == "Price" and cell.row > 1 and cell.column >= first
            assert (cell.data_type == "f") == is_step
            texts.add(cell.value)
    assert "=1+1" in texts
    for sheet, table in zip(book.worksheets[1:], tables.values(), strict=False):
        assert [row[-1] for row in sheet.values][1:] == pytest.approx(list(table["value"]), 1e-14)


def test_an_offset_does_not_share_the_cell_of_a_predictor_so_named(data):
    x, file = pd.DataFrame({"offset": data.x1}), io.BytesIO()
    small = {"n_families": 4, "n_splits": 9, "prune": False, "seed": 1}
    forest = rpf(x, data.y, offset=data.exposure.to_numpy(), **small)
    to_excel(prune_components(forest, rule="D", tau=0), file)
    header, row = openpyxl.load_workbook(file)["Price"].values
    assert header[:3] == ("offset", "offset_", ".pred")
    assert row[1] == 0


def test_too_large_a_model_leaves_no_file(fitted, monkeypatch, tmp_path):
    monkeypatch.setattr(excel, "_MOST_VALUES", 100)
    with pytest.raises(ValueError, match="too large for Excel.*simplify"):
        to_excel(fitted("regression"), tmp_path / "model.xlsx")
    assert not list(tmp_path.iterdir())
