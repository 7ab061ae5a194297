"""The cases against the installed R package, row by row and leaf by leaf."""

import pytest

from r_cases import CURRENT, EXACT, TOLERANCE, frames
from randplantfor.compat import compare_with_r
from randplantfor.r.live.bridge import installed

pytestmark = pytest.mark.usefixtures("r_package")


def compare(case):
    data, new_data = frames(case.data)
    settings = case.settings | {"nthreads": 1}
    return compare_with_r(case.formula, data, seed=case.seed, new_data=new_data, **settings)


def assert_agrees(found, record_property):
    differences = {"predictions": found.predictions, "components": found.components}
    differences |= {} if found.leaves is None else {"leaves": found.leaves}
    record_property("live", (found.package_version, found.r_version, differences))
    assert found.same_codes, found
    assert max(differences.values()) <= TOLERANCE, found


@pytest.mark.parametrize("case", EXACT, ids=str)
def test_forest(case, record_property):
    found = compare(case)
    assert found.expected, found
    assert found.leaves is not None
    assert_agrees(found, record_property)


@pytest.mark.parametrize("case", CURRENT, ids=str)
def test_current_call(case, record_property):
    if not (package := installed()).is_current:
        pytest.skip(f"randomPlantedForest {package.version} has no argument n_families")
    found = compare(case)
    if not (found.expected or found.agrees):
        pytest.xfail(" ".join(found.reasons))
    assert_agrees(found, record_property)
