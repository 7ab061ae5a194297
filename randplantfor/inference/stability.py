"""How much a model changes when it is fitted again."""

from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
import pandas as pd

from .. import checks
from ..arrays import Columns, Floats, Offsets
from ..design import Training, Unknown
from ..design.recoding import recoded
from ..interpretation.effects import component_at
from ..interpretation.grids import MOST_LINES, crossed, grid_index, step_grid
from ..interpretation.importance import sizes
from ..interpretation.inputs import some_of
from ..interpretation.scales import Scale
from ..records.fit import Fit, record_of
from ..records.forest import ForestRecord
from ..records.recipe import Recipe
from ..rng import RRandom, stream_of
from ..running import Run, running
from .refits import refitted, training_of, with_given_folds
from .tallies import Refit, agreement, frequencies

# The share of distinct rows in a bootstrap sample.
_SUBSAMPLE = 0.632
_MOST_COMPARED_ROWS = 10_000
_BAND_POINTS = 200


@dataclass(frozen=True, eq=False, repr=False)
class Stability:
    """What `stability` found. Pass it to `plot`, alone or as ``bands=``.

    Attributes
    ----------
    components : pandas.DataFrame
        ``component``, ``order``, ``in_model`` (whether the original has it), ``kept`` (the share
        of refits that do), and ``share_lower``, ``share_median`` and ``share_upper``, quantiles of
        its share of the variance, which is 0 where it is dropped.
    predictors : pandas.DataFrame
        The same by ``predictor``, with each component's share divided among its predictors.
    pairs : pandas.DataFrame
        For each two refits, ``first`` and ``second``: the ``jaccard`` index of their components,
        and the ``concordance`` of their predictions or the total variation ``distance`` of their
        probabilities. Subsamples are compared on rows outside both.
    effects : dict of pandas.DataFrame
        ``lower``, ``median`` and ``upper`` of the original's components that are drawn as lines
        or bars, indexed as by `effect`. They are a spread, and no confidence band. A refit
        counts as 0 if it drops the component, and not at all for a level that its rows lack.
    method : {"subsamples", "seeds"}
    n_refits : int
    level : float
    seed : int or None
    """

    components: pd.DataFrame
    predictors: pd.DataFrame
    pairs: pd.DataFrame
    effects: dict[str, pd.DataFrame]
    method: str
    n_refits: int
    level: float
    seed: int | None

    @property
    def source(self) -> str:
        """The refits, in words."""
        how = "with new seeds" if self.method == "seeds" else "on subsamples"
        return f"{self.n_refits} refits {how}"

    def __repr__(self) -> str:
        means = ", ".join(f"{k} {mean:.3g}" for k, mean in self.pairs.iloc[:, 2:].mean().items())
        return f"Stability over {self.source} (mean {means})\n{self.components.round(3)}"


def stability(
    model: Any,
    data: Any = None,
    y: Any = None,
    *,
    weights: Any = None,
    offset: Any = None,
    groups: Any = None,
    method: str = "subsamples",
    n_refits: int = 50,
    level: float = 0.9,
    seed: int | RRandom | None = None,
    unknown: Unknown = "error",
    nthreads: int | None = None,
    progress: bool | None = None,
) -> Stability:
    """Fit the model again and again, and count how often each component is kept.

    Each refit orders the levels, chooses the number of splits and prunes anew, as the original
    did. Settings found by tuning are kept. The refits run on the active joblib backend.

    Parameters
    ----------
    model : PrunedModel or Forest
    data : data frame or 2-D array, optional
        The training rows, unless the model holds them.
    y : vector, optional
        Their outcome, unless `data` holds that of the formula.
    weights, offset, groups : str or vector, optional
        Needed only if the fit was given a vector.
    method : {"subsamples", "seeds"}, default "subsamples"
        Refit on 63.2% of the rows, or of the groups, drawn without replacement; or on all rows
        with new seeds, which shows whether there are enough families.
    n_refits : int, default 50
    level : float, default 0.9
        The share of the refits between the lower and upper quantiles.
    seed : int or RRandom, optional
        By default a fresh one, which is kept in the result.
    unknown : {"error", "average"}, default "error"
        Accepted as elsewhere, but a fit cannot average out a value that training never saw.
    nthreads : int, optional
        Neither it nor the backend changes a result.
    progress : bool, optional
        As in `rpf`.

    Returns
    -------
    Stability

    Raises
    ------
    ValueError, TypeError
        If there are no rows, `data` holds a value that training never saw, or an argument is
        invalid.
    """
    model = record_of(model)
    training = training_of(model, data, y, weights=weights, offset=offset, groups=groups)
    training = with_given_folds(model, training)
    checks.choice("unknown", unknown, get_args(Unknown))
    checks.choice("method", method, ("subsamples", "seeds"))
    n_refits = checks.integer("n_refits", n_refits, 2, 10_000)
    level = checks.share("level", level)
    if method == "seeds" and model.params.deterministic:
        raise ValueError('A deterministic forest ignores seeds. Use method="subsamples".')
    stream, first_seed = stream_of(seed)
    compared_seed, *seeds = stream.sample(checks.MAX_INT, n_refits + 1).tolist()
    compared = np.random.default_rng(compared_seed).permutation(len(training))[:_MOST_COMPARED_ROWS]
    with running(model.threads(nthreads), progress) as run:
        present = model.decomposition(run.nthreads)[1].columns
        share = 1 if method == "seeds" else _SUBSAMPLE
        refitter = _Refitter(training, model.recipe, share, compared, _line_grids(model))
        refits = list(run.fits("Refitting", refitter, seeds))

    levels, scale, effects = [(1 - level) / 2, 0.5, (1 + level) / 2], Scale(model), {}
    for columns, grids in refitter.grids.items():
        spread = pd.DataFrame([refit.effects[columns].ravel() for refit in refits]).quantile(levels)
        table: dict[str, Floats] = {}
        for stem, values in zip(("lower", "median", "upper"), spread.to_numpy(), strict=True):
            table |= scale.columns(values, stem)
        index = grid_index(model, columns, grids)
        effects[model.design.component_name(columns)] = pd.DataFrame(table, index=index)
    components, predictors = frequencies(model.design, present, refits, levels)
    pairs = agreement(refits, training.take(compared), method == "seeds")
    return Stability(components, predictors, pairs, effects, method, n_refits, level, first_seed)


@dataclass(frozen=True, eq=False)
class _Refitter:
    """Fits on a `share` of the rows, and evaluates on the `compared` rows and on the `grids`."""

    training: Training
    recipe: Recipe
    share: float
    compared: Offsets
    grids: dict[Columns, list[Floats]]

    def __call__(self, seed: int, run: Run) -> Refit:
        is_used = self.training.subsample(self.share, seed)
        model, rows = refitted(self.training, is_used, self.recipe, seed, run)
        training = some_of(rows, is_used)
        present, effects = model.decomposition(run.nthreads)[1].columns, {}
        for columns, grids in self.grids.items():
            points = recoded(crossed(grids), columns, self.training.design, model.design)
            effects[columns] = np.zeros((len(points), Scale(model).width))
            if columns in present:
                effects[columns] = component_at(model, columns, points, run.nthreads)
            for k, codes in zip(columns, points.T, strict=True):
                # A refit says nothing about a level that its rows lack.
                if training.design.predictors[k].levels:
                    effects[columns][~np.isin(codes, training.x[:, k])] = np.nan
        compared = some_of(rows, self.compared)
        scores = compared.shifted(model.score_rows(compared.rows, run.nthreads))
        shares = dict(zip(present, sizes(model, training, "component", run)["share"], strict=True))
        return Refit(shares, effects, model.objective.response(scores), ~is_used[self.compared])


def _line_grids(model: Fit) -> dict[Columns, list[Floats]]:
    """Return a grid for each component that is drawn as lines or bars."""
    sums = model.decomposition()[1]
    cuts = model.leaves.trees.cuts if isinstance(model, ForestRecord) else sums.cuts
    # A refit can step where the original does not.
    grids = {
        k: step_grid(model, k, np.union1d(cuts[k], model.marginals[k].edges), _BAND_POINTS)
        for k in model.used_columns
    }
    return {
        columns: [grids[k] for k in columns]
        for columns in sums.columns
        if len(columns) == 1
        or (len(columns) == 2 and min(len(grids[k]) for k in columns) <= MOST_LINES)
    }
