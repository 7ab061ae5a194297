"""Format version 1 covers every field of a model, and its files open for ever."""

import dataclasses
import importlib
import json
import pkgutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import randplantfor.records
from randplantfor import Components, Forest, PrunedModel, load
from randplantfor.design import Design, Outcome, Predictor, Training
from randplantfor.design.terms import Input, Term
from randplantfor.interpretation.boxes import forest_of
from randplantfor.io import schema
from randplantfor.options import Params, TuneControl
from randplantfor.records import pruned
from randplantfor.records.box_sums import BoxSums
from randplantfor.records.forest import SplitsOob
from randplantfor.records.leaves import History, Leaves
from randplantfor.records.marginals import Marginal
from randplantfor.records.scores import Scores

# These files were written once, by the first release. Never write them again.
VERSION_1 = Path(__file__).with_name("version1")
EXPECTED = json.loads((VERSION_1 / "expected.json").read_text())

SAVED = {
    Params: {*schema.PARAMS.fields},
    Marginal: {*schema.MARGINAL.fields},
    History: {*schema.HISTORY.fields},
    Leaves: {*schema.LEAVES.fields},
    BoxSums: {*schema.BOX_SUMS.fields},
    Training: {*schema.TRAINING.fields, "design"},
    SplitsOob: {*schema.SPLITS_OOB.fields},
    Forest: {*schema.FOREST.fields} - {"components"},
    pruned.Pruning: {*schema.PRUNING.fields},
    pruned.Panels: {*schema.PANELS.fields},
    pruned.CoarsePanels: {*schema.COARSE_PANELS.fields},
    pruned.Display: {*schema.DISPLAY.fields},
    pruned.Tuning: {*schema.TUNING.fields},
    TuneControl: {*schema.TUNE_CONTROL.fields},
    PrunedModel: {*schema.PRUNED.fields},
    Design: {"predictors", "outcome", "formula", "kept_order", "columns"},
    Predictor: {"name", "kind", "levels", "given_levels", "has_missing", "unused_levels"}
    | {"term", "zone", "origin"},
    Outcome: {"name", "classes", "term"},
    Term: {"expression", "inputs"},
    Input: {"name", "kind", "zone"},
}


@pytest.mark.parametrize("part", SAVED, ids=lambda part: part.__name__)
def test_the_format_covers_every_field(part):
    names = {field.name for field in dataclasses.fields(part)}
    assert names == SAVED[part], "A new field needs a new format version that still reads the old."


def test_the_format_covers_every_part_of_a_model():
    parts = {
        value
        for module in pkgutil.iter_modules(randplantfor.records.__path__, "randplantfor.records.")
        for value in vars(importlib.import_module(module.name)).values()
        if dataclasses.is_dataclass(value) and value.__module__ == module.name
    }
    assert parts - SAVED.keys() == {Components, Scores}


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


@pytest.mark.parametrize("name", EXPECTED)
def test_a_version_1_file_opens_whole(name, tmp_path):
    def members(path):
        with zipfile.ZipFile(path) as file:
            return {member: file.read(member) for member in file.namelist()}

    model = load(VERSION_1 / name)
    model.save(tmp_path / name, include_data=forest_of(model).training is not None)
    assert members(tmp_path / name) == members(VERSION_1 / name)
