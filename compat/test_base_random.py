"""`RRandom` against R's own stream, bit for bit. These need only base R."""

import numpy as np
import pytest

from randplantfor import RRandom

pytestmark = pytest.mark.parametrize("seed", [0, 1, 42, -1, -12345, 2**31 - 1, -(2**31) + 1])


@pytest.fixture
def draw(r, seed):
    """Evaluate R code after set.seed(seed)."""
    return lambda code: np.array(r.r(f"set.seed({seed}); {code}"))


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        ("runif", (100_000,)),
        ("runif", (1000, -3.5, 7.1)),
        ("runif", (5, 2, 2)),
        ("runif", (0,)),
        ("rnorm", (100_000,)),
        ("rnorm", (1000, 1.5, 0.3)),
        ("rnorm", (5, 1, 0)),
        ("sample", (1,)),
        ("sample", (10,)),
        ("sample", (70_000,)),
        ("sample", (65_536, 100)),
        ("sample", (10**6, 0)),
        ("sample", (10**7 + 1, 20_000)),
        ("sample", (2**31 - 1, 1000)),
        ("sample", (1, 5, True)),
        ("sample", (6, 10_000, True)),
        ("sample", (32_768, 1000, True)),
        ("sample", (32_769, 1000, True)),
        ("sample", (2**31 - 1, 1000, True)),
    ],
    ids=str,
)
def test_draws_and_the_state_after_them(draw, seed, method, arguments):
    rng = RRandom(seed)
    ours = np.r_[getattr(rng, method)(*arguments), rng.runif(1)]
    listed = ", ".join(str(argument).upper() for argument in arguments)
    np.testing.assert_array_equal(ours, draw(f"c({method}({listed}), runif(1))"))


@pytest.mark.parametrize("replace", [False, True])
def test_sample_of_items(draw, seed, replace):
    ours = RRandom(seed).sample(list("abcdefg"), 5, replace)
    assert ours.tolist() == draw(f"sample(letters[1:7], 5, {str(replace).upper()})").tolist()


def test_one_stream_across_calls(draw, seed):
    rng = RRandom(seed)
    ours = [rng.rnorm(3), rng.sample(700), rng.runif(2), rng.sample(9, 4, True), rng.rnorm(1)]
    theirs = draw("c(rnorm(3), sample(700), runif(2), sample(9, 4, TRUE), rnorm(1))")
    np.testing.assert_array_equal(np.concatenate(ours), theirs)
