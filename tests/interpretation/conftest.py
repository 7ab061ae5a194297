from functools import cache

import pytest

from datasets import mixed
from randplantfor import prune_components, rpf

KINDS = [(0, None), (2, "logit"), (3, "logit"), (3, "L2")]


@cache
def _fit(classes, loss, pruned):
    data = mixed(90, classes=classes, missing=True)
    settings = {"n_families": 10, "n_splits": 25, "seed": 1, "nthreads": 1}
    forest = rpf("y ~ .", data, loss=loss, prune=False, **settings)
    return prune_components(forest, tau=1e-3, rule="D", max_panels=3) if pruned else forest, data


@pytest.fixture(params=[(*kind, pruned) for kind in KINDS for pruned in (False, True)], ids=str)
def fitted(request):
    """Every kind of model with its rows, which have ties, a boolean, a factor and gaps."""
    return _fit(*request.param)


@pytest.fixture
def forest():
    return _fit(0, None, False)


@pytest.fixture
def pruned():
    return _fit(0, None, True)


@pytest.fixture
def predicted():
    """Predict as the results report it: of two probabilities, the second."""

    def predict(model, data, type="link"):
        kind = "numeric" if type == "link" else type
        values = model.predict(data, kind, unknown="average").to_numpy()
        return values[:, 1:] if values.shape[1] == 2 else values

    return predict
