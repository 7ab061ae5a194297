"""New rows, component names and the saved form of a design."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from documents import design_from, document_of
from randplantfor.design import Design, Outcome, Predictor, prepare

DATA = pd.DataFrame(
    {
        "y": pd.Categorical([1, 2, 2, 1]),
        "wt": [1.0, 2.0, 3.0, 5.0],
        "Temp": [True, False, True, True],
        "hp": pd.Categorical(["1", "b", "b", "1"], categories=["b", "1", "z"]),
        "cyl": [4, 6, None, 4],
        "t": pd.to_datetime(np.arange(4) + 10**18, utc=True).tz_convert("Europe/Berlin"),
    },
    index=list("pqrs"),
)
TRAINING = prepare("y ~ . + factor(cyl) + scale(-wt/3) + factor(Temp) + factor(wt/2)", DATA)
PLAIN = prepare("y ~ wt + Temp + hp", DATA).design


def test_the_order_of_columns_and_levels_does_not_matter():
    other = DATA.iloc[:, ::-1].assign(hp=DATA["hp"].cat.set_categories(["1", "new", "b"]), e=1)
    rows = TRAINING.design.encode(other)
    np.testing.assert_array_equal(rows.x, TRAINING.x)
    assert rows.x.flags.f_contiguous
    assert rows.unknown is None
    assert rows.index.equals(DATA.index)


def test_an_array_is_matched_by_position():
    rows = PLAIN.encode([[2.5, 1, "b"]])
    assert rows.x.tolist() == [[2.5, 1, 2]]
    assert isinstance(rows.index, pd.RangeIndex)
    with pytest.raises(ValueError, match="2 columns, but the model needs 3"):
        PLAIN.encode(np.ones((1, 2)))


def test_no_rows_of_any_type():
    assert PLAIN.encode(pd.DataFrame(columns=DATA.columns)).x.shape == (0, 3)
    assert TRAINING.design.encode({name: [] for name in DATA}).x.shape == (0, 9)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("hp", "new", "'hp' has the level 'new'"),
        ("hp", "z", "'hp' has the level 'z'"),
        ("hp", None, "'hp' has a missing value"),
        ("wt", np.nan, "'wt' has a missing value"),
        ("Temp", None, "'Temp' has a missing value"),
    ],
)
def test_unseen_values(name, value, message):
    data = {"wt": [1, 1], "Temp": [True, True], "hp": ["b", "b"]}
    data[name][1] = value
    with pytest.raises(ValueError, match=message):
        PLAIN.encode(data)
    with pytest.raises(ValueError, match=message):
        PLAIN.predictors[PLAIN.position(name)].encode([value])
    rows = PLAIN.encode(data, unknown="average")
    assert np.argwhere(rows.unknown).tolist() == [[1, PLAIN.position(name)]]
    assert np.isfinite(rows.x).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"hp": 1}, "'hp' is a factor.*another type, such as 1"),
        ({"wt": ["1", "n/a", "2", "3"]}, "'wt' held numbers.*'n/a'"),
        ({"wt": pd.Timestamp("2020")}, "'wt' held numbers.*times"),
        ({"Temp": 2}, "'Temp' held booleans"),
    ],
)
def test_a_changed_type_is_never_averaged_out(change, message):
    with pytest.raises(ValueError, match=message):
        PLAIN.encode(DATA.assign(**change), unknown="average")


def test_misspelt_columns_and_settings():
    with pytest.raises(ValueError, match="no column 'wt'. Did you mean 'WT '"):
        PLAIN.encode(DATA.rename(columns={"wt": "WT "}))
    with pytest.raises(ValueError, match="'mean'"):
        PLAIN.encode(DATA, unknown="mean")


def test_component_names():
    assert PLAIN.component_name([0, 1, 2]) == "hp:Temp:wt"
    assert PLAIN.component_columns("hp:wt") == PLAIN.component_columns("wt:hp") == (0, 2)
    with pytest.raises(ValueError, match="no predictor 'Tmp'. Did you mean 'Temp'"):
        PLAIN.component_columns("wt:Tmp")
    with pytest.raises(ValueError, match="twice"):
        PLAIN.component_columns("wt:wt")


def test_a_design_can_be_built_without_data():
    predictors = (Predictor("x", "number"), Predictor("g", "factor", ("b", "a"), ("a", "b")))
    design = Design(predictors, Outcome("y"))
    assert design.encode({"g": ["a"], "x": [3]}).x.tolist() == [[3, 2]]


def test_json_and_pickle_restore_everything():
    record = document_of(TRAINING.design)
    unpickled = pickle.loads(pickle.dumps(TRAINING))
    assert not unpickled.x.flags.writeable
    for design in (design_from(record), unpickled.design):
        assert repr(design) == repr(TRAINING.design)
        np.testing.assert_array_equal(design.encode(DATA).x, TRAINING.x)


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


def replaced(record, path, value):
    if not path:
        return value
    record = copy.copy(record)
    record[path[0]] = replaced(record[path[0]], path[1:], value)
    return record


def test_a_damaged_record_works_or_is_a_value_error():
    record = document_of(TRAINING.design)
    refused = 0
    for path in places(record):
        for junk in (None, True, 7, np.nan, "", "factor", "date", "9" * 40, [], [[]], {}):
            try:
                design = design_from(replaced(record, path, junk))
                design.decode(design.encode(DATA[:1], unknown="average").x)
            except ValueError:
                refused += 1
    assert refused > 1000


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ((4, "term", "expression"), "__import__(wt)"),
        ((4, "term", "expression"), "scale(wt)"),
        ((4, "term", "expression"), "log(other)"),
        ((3, "zone"), "dateutil/UTC"),
        ((3, "zone"), "../zone"),
        ((5, "levels"), ["b", "b", "z"]),
        ((5, "has_missing"), True),
        ((1, "name"), "wt"),
    ],
)
def test_an_inconsistent_record_is_refused(path, value):
    with pytest.raises(ValueError, match="^predictors: |is repeated"):
        design_from(replaced(document_of(TRAINING.design), ("predictors", *path), value))


CELLS = st.sampled_from(
    [
        st.floats(),
        st.integers(-(2**52), 2**52),
        st.booleans(),
        st.text("abAé _", max_size=2),
        st.dates(),
    ]
)
COLUMNS = CELLS.flatmap(lambda cell: st.lists(cell | st.none(), min_size=4, max_size=4))


@pytest.mark.filterwarnings("ignore:.*only in spaces")
@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(st.lists(COLUMNS, min_size=1))
def test_any_columns_survive_saving_decoding_and_encoding(columns):
    training = prepare(dict(enumerate(columns)), [0.5, 3, 1, 2])
    design = design_from(document_of(training.design))
    np.testing.assert_array_equal(design.encode(design.decode(training.x)).x, training.x)


TOKENS = [*"()+-*/^&|!<,.:~=`", "wt", "cyl", "hp", "Temp", "2", "0", "TRUE", "I(", "log(", "C("]


@pytest.mark.filterwarnings("error")
@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.sampled_from(["", "I(", "scale(wt", "round(wt", "C("]), st.lists(st.sampled_from(TOKENS)))
def test_any_formula_works_or_is_a_value_error(start, tokens):
    try:
        training = prepare(f"y ~ {start} {' '.join(tokens[:5])} {')' * bool(start)}", DATA)
    except ValueError:
        return
    design = design_from(document_of(training.design))
    np.testing.assert_array_equal(design.encode(DATA).x, training.x)


@pytest.mark.parametrize("n_rows", [0, 1, 20])
@pytest.mark.parametrize("other", [np.nan, "text"])
@pytest.mark.parametrize("labels", [list("abcdef"), [3, "b", 2.5, 0, ("e", 1), "f"]])
def test_numbers_that_are_read_together_are_coded_as_one_by_one(n_rows, other, labels):
    values = np.arange(40) * 1.1
    types = (np.float64, np.float32, np.float16, np.int8, np.uint64, np.int64)
    x = pd.DataFrame(dict(zip(labels, map(values.astype, types), strict=True)))
    design = prepare(x, values).design
    x = x.assign(f=x.f > 3, other=other).iloc[:n_rows, ::-1]
    np.testing.assert_array_equal(design.encode(x).x, design.encode(dict(x)).x)
    with pytest.raises(ValueError, match="'f' is repeated"):
        design.encode(x.rename(columns={"other": "f"}))


@pytest.mark.parametrize("n_rows", [5, 2500])
@pytest.mark.parametrize("formula", ["y ~ .", "y ~ exp(x3) + . - x5 + factor(x5 > 0)"])
@pytest.mark.parametrize("container", [pd.DataFrame, np.array])
def test_unseen_values_are_found_among_numbers_that_are_read_together(n_rows, formula, container):
    x = pd.DataFrame(np.random.default_rng(0).normal(size=(2500, 14))).add_prefix("x")
    x.loc[0, "x1"] = np.nan
    design = prepare(formula, x.assign(y=x.x0)).design
    x = x[:n_rows].copy()
    x.loc[n_rows - 1, "x2"] = np.nan
    rows = design.encode(data := container(x), "average")
    assert np.argwhere(rows.unknown).tolist() == [[n_rows - 1, design.position("x2")]]
    np.testing.assert_array_equal(rows.x, design.encode(dict(x), "average").x)
    assert np.isnan(np.asarray(data)[-1, 2])
    with pytest.raises(ValueError, match="'x2' has a missing value in 1 row"):
        design.encode(data)


def test_predictors_that_are_not_stored_are_still_checked():
    rows = PLAIN.encode(DATA.assign(hp="new").drop(columns="Temp"), used=[0], only_used=True)
    assert rows.x[:, 0].tolist() == DATA.wt.tolist()
    with pytest.raises(ValueError, match="'Temp' held booleans"):
        PLAIN.encode(DATA.assign(Temp=2), used=[0], only_used=True)


def test_decoding_copies_unless_told_otherwise():
    training = prepare("y ~ wt + cyl", DATA)
    assert not np.shares_memory(training.design.decode(training.x).wt.to_numpy(), training.x)
