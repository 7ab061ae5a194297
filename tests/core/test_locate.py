import numpy as np
import pytest

from randplantfor import _core

RNG = np.random.default_rng(0)
CUTS = {
    "none": np.empty(0),
    "few": np.array([-np.inf, 0, 1]),
    "whole": np.arange(24.0),
    "skewed": np.sort(RNG.lognormal(0, 3, 300)),
    "missing": np.r_[-np.inf, np.sort(RNG.normal(size=50))],
    "infinite": np.r_[-np.inf, np.arange(9.0), np.inf],
    "huge": np.array([-1.7e308, -1, 0, 1, 1.7e308]),
    "tiny": np.arange(9) * 5e-324,
    "neighbours": 1 + np.arange(40) * 2.0**-52,
}


@pytest.mark.parametrize("n_values", [1, 13, 5003])
@pytest.mark.parametrize("kind", CUTS)
def test_a_cell_counts_the_cuts_at_or_below_its_value(kind, n_values):
    cuts = CUTS[kind]
    near = [np.nextafter(cuts, end) for end in (-np.inf, np.inf)]
    choices = np.concatenate([cuts, *near, [np.nan, -np.inf, np.inf, -0.0, -1e308, 1e308]])
    values = np.random.default_rng(1).choice(choices, n_values)
    expected = (cuts <= values[:, None]).sum(axis=1)
    np.testing.assert_array_equal(_core.locate([cuts], values[None], 1)[0], expected)
