"""The cases against R's recorded outputs, which record.py writes. These need no R."""

import json

import pytest

from r_cases import RECORDED, TOLERANCE, cases_for, condensed
from randplantfor.r.live.bridge import Package

RECORD = json.loads((RECORDED / "outputs.json").read_text())
PACKAGE = Package(**RECORD["randomPlantedForest"])


def test_every_case_is_recorded_once():
    assert list(RECORD["cases"]) == [str(case) for case in cases_for(PACKAGE)]


@pytest.mark.parametrize("case", cases_for(PACKAGE), ids=str)
def test_case(case):
    ours, theirs = condensed(case.fit_here(PACKAGE)[2]), RECORD["cases"][str(case)]
    assert ours["levels"] == theirs["levels"]
    # The edges of times reach 1e6, so the sums over leaves are also allowed their rounding.
    assert ours["leaves"] == pytest.approx(theirs["leaves"], abs=TOLERANCE, rel=1e-14)
    assert ours["predictions"] == pytest.approx(theirs["predictions"], abs=TOLERANCE, rel=0)
    for name in ours["components"] | theirs["components"]:
        found, recorded = (side["components"].get(name, [0]) for side in (ours, theirs))
        assert found == pytest.approx(recorded, abs=TOLERANCE, rel=0), name
