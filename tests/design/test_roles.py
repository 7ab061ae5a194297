"""Weights, offset and groups, from the call to the coded rows."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from randplantfor.design import Source, observe, prepare

DATA = pd.DataFrame(
    {
        "y": [1.0, 9.0, 4.0, 4.5, 0.0, 7.0],
        "x": [0.5, 1.5, 2.5, 3.5, 4.5, 5.5],
        "g": list("aabbcc"),
        "w": [1.0, 8.0, 2.0, 2.0, 4.0, 1.0],
        "exposure": [1.0, 2.0, 4.0, 1.0, 2.0, 4.0],
        "id": list("zzmmzk"),
    },
    index=list("pqrstu"),
)
NAMES = {"weights": "w", "offset": "exposure", "groups": "id"}
VECTORS = {role: DATA[name] for role, name in NAMES.items()}


def assert_same_rows(first, second):
    assert first.design.predictors == second.design.predictors
    for field in ("x", "y", "weights", "offset", "groups"):
        assert_array_equal(getattr(first, field), getattr(second, field))


def test_names_and_vectors_give_the_same_rows():
    training = prepare("y ~ .", DATA, **NAMES)
    assert training.design.names == training.design.columns == ("x", "g")
    assert training.weights.tolist() == (DATA.w / 8).tolist()
    assert training.offset.tolist() == DATA.exposure.tolist()
    assert training.groups.tolist() == [0, 0, 1, 1, 0, 2]
    assert training.design.groups == Source("id")
    assert_same_rows(training, prepare(DATA.drop(columns="y"), DATA.y, **NAMES))
    assert_same_rows(training, prepare(DATA[["x", "g"]], DATA.y, **VECTORS))
    assert_same_rows(training, observe(training.design, DATA))


def test_an_offset_in_the_formula_is_read_from_new_rows():
    training = prepare("y ~ . - id + offset(log(exposure)) + offset(w - 1)", DATA)
    design, expected = training.design, np.log(DATA.exposure) + DATA.w - 1
    assert design.columns == ("x", "g", "id")
    np.testing.assert_allclose(training.offset, expected)
    assert_array_equal(design.encode(DATA[::-1], offset=None).offset, training.offset[::-1])
    without = DATA.drop(columns="exposure")
    assert design.encode(without).offset is None
    assert design.encode(without, offset=0).offset.tolist() == [0] * 6
    with pytest.raises(ValueError, match=r"no column 'exposure'.*offset"):
        design.encode(without, offset=None)
    assert prepare("y ~ exposure + offset(exposure)", DATA).design.names == ("exposure",)


def test_a_vector_must_be_given_again_where_it_matters():
    design = prepare("y ~ x", DATA, **VECTORS).design
    with pytest.raises(ValueError, match="vector as its offset"):
        design.encode(DATA, offset=None)
    assert observe(design, DATA, offset="exposure").weights is None
    with pytest.raises(ValueError, match="vector as its groups"):
        observe(design, DATA, offset=0, weights="w", refit=True)
    with pytest.raises(ValueError, match="without an offset"):
        prepare("y ~ x", DATA).design.encode(DATA, offset=DATA.w)


@pytest.mark.parametrize("formula", ["y ~ scale(x) + g", "g ~ log(x) + factor(y)"])
def test_rows_of_weight_zero_change_nothing(formula):
    junk = {"y": [np.nan, 1e99], "x": [-1, np.nan], "g": ["new", None], "exposure": [0, np.nan]}
    padded = pd.concat([pd.DataFrame(junk).assign(w=0.0), DATA])
    formula += " + offset(log(exposure))"
    training = prepare(formula, padded, weights="w", groups="id")
    clean = prepare(formula, DATA, weights="w", groups="id")
    assert training.design == clean.design
    assert_same_rows(training, clean)
    assert_same_rows(observe(clean.design, padded), clean)
    assert training.rows.index.tolist() == [2, 3, 4, 5, 6, 7]


def test_the_scale_of_weights_does_not_matter():
    training = prepare("y ~ g", DATA, weights="w")
    assert_same_rows(training, prepare("y ~ g", DATA, weights=DATA.w * 2.0**1020))
    assert_same_rows(prepare("y ~ g", DATA), prepare("y ~ g", DATA, weights=[3] * 6))


def test_levels_are_ordered_with_the_weights():
    assert prepare("y ~ g", DATA).design.predictors[0].levels == ("c", "b", "a")
    training = prepare("y ~ g", DATA, weights=[9, 1, 1, 1, 1, 9], groups="id")
    assert training.design.predictors[0].levels == ("a", "b", "c")
    part = training.subset([0, 1, 2, 4])
    assert part.design.predictors[0].levels == ("c", "a", "b")
    assert part.groups.tolist() == [0, 0, 1, 0]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"weights": [1, 1, 1, 1, -1, -2]}, "weights are negative in 2 rows"),
        ({"weights": [1, 1, 1, 1, 1, None]}, "weights are missing"),
        ({"weights": [1, 1, 1, 1, 1, np.inf]}, "weights are infinite"),
        ({"weights": [0] * 6}, "all zero"),
        ({"weights": "g"}, "weights 'g' must be numbers"),
        ({"weights": "W"}, "weights must be .* Did you mean 'w'"),
        ({"weights": [1, 2]}, "weights has 2 values"),
        ({"weights": DATA.w[::-1]}, "index of weights"),
        ({"offset": [0, 0, 0, 0, 0, -np.inf]}, "offset is infinite in 1 row"),
        ({"offset": [0, 0, 0, 0, 0, np.nan]}, "offset is missing"),
        ({"groups": [*"aabbc", None]}, "groups are missing in 1 row"),
        ({"groups": [7] * 6}, "single group"),
        ({"groups": "g", "weights": [0, 0, 1, 1, 0, 0]}, "single group"),
    ],
)
def test_bad_values_are_refused(given, message):
    with pytest.raises(ValueError, match=message):
        prepare("y ~ x", DATA, **given)


@pytest.mark.parametrize("term", ["offset()", "offset(w, x)", "offset(x = w)"])
def test_an_offset_has_one_argument(term):
    with pytest.raises(ValueError, match="takes one value"):
        prepare(f"y ~ x + {term}", DATA)


def test_two_ways_to_give_the_offset_do_not_mix():
    with pytest.raises(ValueError, match="Use one"):
        prepare("y ~ x + offset(w)", DATA, offset="w")


@pytest.mark.parametrize("ordered", [False, True])
def test_a_factor_remembers_that_it_was_ordered(ordered):
    data = DATA.assign(g=pd.Categorical(DATA.g, ordered=ordered))
    design = prepare("y ~ g + id + x", data).design
    assert [p.name for p in design.predictors if p.ordered] == ["g"] * ordered
