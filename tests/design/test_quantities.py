"""Times, durations and large numbers keep their identity."""

import numpy as np
import pandas as pd
import pytest

from randplantfor.design import prepare

Y = [1.0, 2.0, 3.0, 4.0, 5.0]
STAMP = pd.Timestamp("2024-03-01 12:00:00.999999998")


@pytest.mark.parametrize(
    "values",
    [
        STAMP + pd.to_timedelta(range(5), unit="ns"),
        (STAMP + pd.to_timedelta(range(5), unit="ns")).tz_localize("Asia/Tokyo"),
        pd.to_timedelta(np.arange(5) + 10**18, unit="ns"),
        pd.to_timedelta(np.arange(5) - 2, unit="ns"),
        np.arange(5) + 2**60,
        np.arange(5) - (2**63 - 1),
        np.arange(5, dtype=np.uint64) + np.uint64(2**64 - 5),
        pd.array([None, *range(2**62, 2**62 + 4)], dtype="Int64"),
    ],
)
def test_adjacent_values_stay_distinct(values):
    training = prepare({"t": values}, Y)
    coded = training.x[:, 0]
    assert (np.diff(coded[~np.isnan(coded)]) > 0).all()
    predictor = training.design.predictors[0]
    decoded = predictor.decode(coded)
    assert decoded.dropna().tolist() == pd.Index(values).dropna().tolist()
    np.testing.assert_array_equal(predictor.encode(decoded), coded)
    assert training.design.encode({"t": values[3:4]}).x[0, 0] == coded[3]


@pytest.mark.parametrize(
    "values",
    [
        [0, 1, 2, 2**62, 2**62 + 1],
        [0, 1, 2, 10**30, 10**30 + 1],
        pd.to_datetime([0, 1, 2, 10**18, 10**18 + 1]),
    ],
)
def test_values_that_cannot_stay_distinct_are_refused(values):
    with pytest.raises(ValueError, match="'t' spans too wide a range"):
        prepare({"t": values}, Y)


def test_a_term_does_not_merge_values_silently():
    with pytest.raises(ValueError, match="would merge distinct values of 't'"):
        prepare("y ~ as.numeric(t)", {"y": Y, "t": np.arange(5) + 2**60})


@pytest.mark.parametrize("unit", ["ms", "us", "ns"])
@pytest.mark.parametrize("zone", ["UTC", "America/New_York", "+05:30"])
def test_an_instant_codes_the_same_in_any_unit_and_zone(unit, zone):
    times = pd.date_range("2024-03-10 05:00:00.123", periods=5, freq="h", tz="UTC")
    other = times.as_unit(unit).tz_convert(zone)
    seconds = [1710046800.123 + 3600 * i for i in range(5)]
    training = prepare({"t": other}, Y)
    assert training.x[:, 0].tolist() == seconds
    assert training.design.encode({"t": times}).x[:, 0].tolist() == seconds
    assert list(map(str, training.design.decode(training.x)["t"])) == list(map(str, other))


def test_times_with_and_without_a_zone_do_not_mix():
    naive = pd.date_range("2024-01-01", periods=5, freq="h")
    for first, second in ((naive, naive.tz_localize("UTC")), (naive.tz_localize("UTC"), naive)):
        with pytest.raises(ValueError, match="time zone in training"):
            prepare({"t": first}, Y).design.encode({"t": second})


def test_the_training_kind_decides_between_days_and_seconds():
    days = prepare({"t": pd.date_range("1970-01-01", periods=5)}, Y).design
    assert days.encode({"t": [pd.Timestamp("1970-01-02 12:00")]}).x[0, 0] == 1.5
    hours = prepare({"t": pd.date_range("1970-01-01", periods=5, freq="h")}, Y).design
    assert hours.encode({"t": [pd.Timestamp("1970-01-02")]}).x[0, 0] == 86_400


def test_a_difference_of_times_has_one_unit():
    start = pd.date_range("2024-01-01", periods=5)
    data = {"y": Y, "a": start, "b": start + pd.Timedelta(days=2), "c": start + pd.Timedelta("1h")}
    assert prepare("y ~ I(b - a) + I(c - a)", data).x[0].tolist() == [2, 3600]


def test_infinite_and_constant_predictors_pass_unchanged():
    values = [-np.inf, 0, 1, 1e308, np.inf]
    training = prepare({"x": values, "c": [7] * 5}, Y)
    assert training.x.T.tolist() == [values, [7] * 5]
