"""Confidence intervals for a model's effects."""

from typing import Any

from .. import checks
from ..messages import counted
from ..records.fit import record_of
from ..rng import RRandom, stream_of
from ..running import running
from .bands.estimator import Estimator
from .bands.tables import Bands, listed_values
from .refits import training_of

_LEAST_UNITS = 10


def uncertainty(
    model: Any,
    data: Any = None,
    y: Any = None,
    *,
    weights: Any = None,
    offset: Any = None,
    groups: Any = None,
    level: float = 0.9,
    n_refits: int = 40,
    seed: int | RRandom | None = None,
    nthreads: int | None = None,
    progress: bool | None = None,
) -> Bands:
    """Put confidence intervals on a model's main effects and pairs.

    An interval is for the true purified component at one point, if the truth has no interactions
    but those of the model. It allows for shrinkage, unequal noise, weights and groups. It does not
    allow for the choice of the interactions on the same rows: `confirm_interactions` tests those.

    Parameters
    ----------
    model : PrunedModel or Forest
    data : data frame or 2-D array, optional
        The training rows, unless the model holds them.
    y : vector, optional
        Their outcome, unless `data` holds that of the formula.
    weights, offset, groups : str or vector, optional
        Needed only if the fit was given a vector. `groups` can also be new here.
    level : float, default 0.9
        The confidence of each interval.
    n_refits : int, default 40
        An even number of small forests, on halves of the rows or groups. They are fitted on the
        active joblib backend.
    seed : int or RRandom, optional
        By default a fresh one, which is kept in the result.
    nthreads : int, optional
        Neither it nor the backend changes a result.
    progress : bool, optional
        As in `rpf`.

    Returns
    -------
    Bands

    Raises
    ------
    ValueError, TypeError
        If there are fewer than 10 rows or groups, `data` holds a value that training never saw, or
        an argument is invalid.

    Examples
    --------
    >>> import pandas as pd
    >>> from randplantfor import rpf
    >>> rng = RRandom(1)
    >>> data = pd.DataFrame({"age": rng.runif(400), "treated": rng.runif(400) < 0.5})
    >>> data["y"] = data.age + 2 * data.treated + rng.rnorm(400)
    >>> bands = uncertainty(rpf("y ~ .", data, engine="fast", seed=1), data, seed=1)
    >>> row = bands.contrast("treated", reference=False).loc[True]
    >>> bool(1.5 < row.lower < row.upper < 2.5)
    True
    """
    model = record_of(model)
    level = checks.number("level", level, "a number above 0 and below 1", lambda p: 0 < p < 1)
    if (n_refits := checks.integer("n_refits", n_refits, 4, 1000)) % 2:
        raise ValueError(f"n_refits must be even, as each half has its other half, not {n_refits}.")
    training = training_of(model, data, y, weights=weights, offset=offset, groups=groups)
    if training.n_units < _LEAST_UNITS:
        units = counted(training.n_units, "row" if training.groups is None else "group")
        raise ValueError(f"The data have {units}. Intervals need at least {_LEAST_UNITS}.")
    stream, first_seed = stream_of(seed)
    with running(model.threads(nthreads), progress) as run:
        estimator = Estimator.of(model, training, n_refits, stream, run)
    singles = [columns[0] for columns in estimator.components if len(columns) == 1]
    listed = {k: listed_values(model, k, training) for k in singles}
    return Bands(
        level, n_refits, training.n_units, first_seed, _estimator=estimator, _listed=listed
    )
