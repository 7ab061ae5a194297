"""A value within rounding of a training value predicts as that value."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from randplantfor import load, prune_components, rpf

ROUNDINGS = {
    "float32": lambda d: d.astype(np.float32),
    "json": lambda d: pd.read_json(io.StringIO(d.to_json())),
    "csv": lambda d: pd.read_csv(io.StringIO(d.to_csv(float_format="%.15g", index=False))),
    "last bit": lambda d: np.nextafter(d, -np.inf),
}


def doses(seed=0):
    r = np.random.default_rng(seed)
    x = pd.DataFrame({"dose": r.choice([0.1, 0.3, 0.5, 0.7, 0.9], 300), "z": r.normal(size=300)})
    return x, 10 * x.dose + x.z + r.normal(0, 0.1, 300)


def fitted(x, y, **settings):
    return rpf(x, y, **{"n_families": 10, "n_splits": 40, "seed": 1, "nthreads": 1} | settings)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("prune", [True, False])
@pytest.mark.parametrize("engine", ["auto", "fast"])
def test_rounded_rows_predict_as_the_training_rows(seed, prune, engine):
    x, y = doses(seed)
    model = fitted(x, y, prune=prune, engine=engine)
    for rounded in ROUNDINGS.values():
        assert_array_equal(model.predict(rounded(x)), model.predict(x))
        assert_array_equal(model.predict_components(rounded(x)).m, model.predict_components(x).m)


def test_it_holds_for_every_form_of_a_model(tmp_path):
    x, y = doses()
    model = fitted(x, y, keep_forest=True)
    model.save(tmp_path / "model.rpf")
    copies = load(tmp_path / "model.rpf"), pickle.loads(pickle.dumps(model))
    for form in (*copies, model.fit, model.fit.family(2), prune_components(model, seed=1)):
        assert_array_equal(form.predict(x.astype(np.float32)), form.predict(x))


def test_a_model_of_float32_takes_the_decimals_that_they_stood_for():
    x, y = doses()
    model = fitted(x.astype(np.float32), y)
    assert_array_equal(model.predict(x), model.predict(x.astype(np.float32)))


def test_a_term_of_a_rounded_value_predicts_as_it_did():
    x, y = doses()
    model = fitted("y ~ log(dose) + I(dose - 0.7)", x.assign(y=y))
    assert_array_equal(model.predict(x.astype(np.float32)), model.predict(x))


@pytest.mark.parametrize(
    "values",
    [
        [0.1, 0.3, 0.1 + 0.2, 0.9],
        [float(np.float32(0.7)), 0.7, 5.0, 6.0],
        [1.7e15 + k for k in range(4)],
        [1e6 + 0.01 * k for k in range(4)],
        [1e-300, 2e-300, 3e-300, 1e300],
        [-np.inf, 0.5, np.inf, np.nan],
    ],
)
def test_training_values_stay_apart_however_close(values):
    x, y = {"x": np.tile(values, 25)}, np.tile([0.0, 10.5, 3, 20], 25)
    np.testing.assert_allclose(fitted(x, y, prune=False).predict(x)[".pred"], y, atol=1e-6)


def test_other_values_and_the_cuts_are_those_of_r():
    x, y = doses()
    ours, of_r = fitted(x, y, prune=False), fitted(x, y, prune=False, engine="r")
    new = x - 1e-4
    assert_array_equal(ours.predict(new), of_r.predict(new))
    assert ours.terms[1].cuts[0].tolist() == [0.3, 0.5, 0.7, 0.9]
    low = of_r.predict({"dose": [np.float32(0.7), 0.5], "z": [0, 0]})[".pred"]
    assert low[0] == low[1]
