"""How much a model changes when it is fitted again."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from .. import checks
from ..arrays import Columns, Floats, Mask
from ..design import Rows, Training, Unknown
from ..fitting.chain import fit
from ..interpretation.background import Labels
from ..interpretation.contributions import sizes
from ..interpretation.effects import component_at
from ..interpretation.grids import crossed, grid_index, step_grid
from ..interpretation.inputs import required_rows
from ..interpretation.scales import Scale
from ..records.fit import Fit, record_of
from ..records.forest import ForestRecord
from ..records.pruned import PrunedRecord
from ..records.recipe import Recipe
from ..rng import RRandom, stream_of
from ..running import Run, running

_SUBSAMPLE = 0.632
_MOST_COMPARED_ROWS = 10_000
_BAND_POINTS = 200
#: A pair is drawn as lines, and so gets bands, if one predictor has at most this many values.
MOST_LINES = 6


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
        return f"{self.n_refits} refits " + (
            "with new seeds" if self.method == "seeds" else "on subsamples"
        )

    def __repr__(self) -> str:
        means = ", ".join(
            f"{name} {own.mean():.3g}" for name, own in self.pairs.iloc[:, 2:].items()
        )
        return f"Stability over {self.source} (mean {means})\n{self.components.round(3)}"


def stability(
    model: Any,
    data: Any = None,
    y: Any = None,
    *,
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
    method : {"subsamples", "seeds"}, default "subsamples"
        Refit on 63.2% of the rows, drawn without replacement, or on all rows with new seeds,
        which shows whether there are enough families.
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
    """
    model = record_of(model)
    training = _training(model, data, y, unknown)
    checks.choice("method", method, ("subsamples", "seeds"))
    n_refits = checks.integer("n_refits", n_refits, 2, 10_000)
    level = checks.number("level", level, "above 0 and at most 1", lambda x: 0 < x <= 1)
    if method == "seeds" and model.params.deterministic:
        raise ValueError('A deterministic forest ignores seeds. Use method="subsamples".')
    stream, first_seed = stream_of(seed)
    compared_seed, *seeds = stream.sample(checks.MAX_INT, n_refits + 1).tolist()
    n_rows = len(training.y)
    compared = np.random.default_rng(compared_seed).permutation(n_rows)[:_MOST_COMPARED_ROWS]
    with running(model.threads(nthreads), progress) as run:
        own = model.decomposition(run.nthreads)[1].columns
        share = 1 if method == "seeds" else _SUBSAMPLE
        refitter = _Refitter(training, model.recipe, share, compared, _band_grids(model))
        refits = list(run.fits("Refitting", refitter, seeds))

    levels, scale = [(1 - level) / 2, 0.5, (1 + level) / 2], Scale(model)
    effects = {}
    for columns, grids in refitter.grids.items():
        draws = pd.DataFrame(np.array([refit.effects[columns].ravel() for refit in refits]))
        spread = draws.quantile(levels).to_numpy()
        table: dict[str, Floats] = {}
        for stem, values in zip(("lower", "median", "upper"), spread, strict=True):
            table |= scale.columns(values, stem)
        index = grid_index(model, columns, grids)
        effects[model.design.component_name(columns)] = pd.DataFrame(table, index=index)
    components, predictors = _frequencies(model, own, refits, levels)
    pairs = _agreement(refits, model.mode, method == "seeds")
    return Stability(components, predictors, pairs, effects, method, n_refits, level, first_seed)


@dataclass(frozen=True, eq=False)
class _Refit:
    """What is kept of a refit, whose model may be far too large to keep."""

    shares: dict[Columns, float]
    effects: dict[Columns, Floats]
    predictions: Floats
    is_new: Mask


@dataclass(frozen=True, eq=False)
class _Refitter:
    training: Training
    recipe: Recipe
    share: float
    compared: Labels
    grids: dict[Columns, list[Floats]]

    def __call__(self, seed: int, run: Run) -> _Refit:
        is_used = self.training.subsample(self.share, seed)
        training, x = self.training.subset(is_used)
        model = fit(training, self.recipe, RRandom(seed), run)
        own = model.decomposition(run.nthreads)[1].columns
        shares = sizes(model, training, "component", run)
        effects = {}
        for columns, grids in self.grids.items():
            points = crossed(
                [self._recoded(model, *pair) for pair in zip(columns, grids, strict=True)]
            )
            effects[columns] = np.zeros((len(points), Scale(model).width))
            if columns in own:
                effects[columns] = component_at(model, columns, points, run.nthreads)
            for k, codes in zip(columns, points.T, strict=True):
                # A refit says nothing about a level that its rows lack.
                if training.design.predictors[k].levels:
                    effects[columns][~np.isin(codes, training.x[:, k])] = np.nan
        scores = model.score_rows(Rows(x[self.compared], None, pd.Index([])), run.nthreads)
        return _Refit(
            dict(zip(own, shares["share"], strict=True)),
            effects,
            model.objective.response(scores),
            ~is_used[self.compared],
        )

    def _recoded(self, model: Fit, column: int, grid: Floats) -> Floats:
        """Give a factor's levels the codes that they have in a refit."""
        before = self.training.design.predictors[column].levels
        codes = {own: code for code, own in enumerate(model.design.predictors[column].levels, 1)}
        return np.array([codes[before[int(code) - 1]] for code in grid], float) if before else grid


def _training(model: Fit, data: Any, y: Any, unknown: Unknown) -> Training:
    rows, held = required_rows(model, data, unknown), model.held_training
    if rows.unknown is not None:
        raise ValueError("data has values that training never saw. Pass the training rows.")
    if data is None and held is not None:
        if y is not None:
            raise ValueError("y is the outcome of the rows in data. Pass both, or neither.")
        return held
    training = Training(model.design, rows.x, y=model.design.encode_outcome(data, y))
    if isinstance(model, PrunedRecord) and model.params.given_folds and model.fold_id is not None:
        if len(model.fold_id) != len(training):
            raise ValueError(
                "The model was pruned with fold_id, so data must be its training rows."
            )
        return replace(training, given_folds=model.fold_id - 1)
    return training


def _band_grids(model: Fit) -> dict[Columns, list[Floats]]:
    sums, result = model.decomposition()[1], {}
    all_cuts = model.leaves.trees.cuts if isinstance(model, ForestRecord) else sums.cuts
    for columns in (own for own in sums.columns if len(own) <= 2):
        grids = []
        for k in columns:
            # A refit can step where the original does not.
            cuts = np.union1d(all_cuts[k], model.marginals[k].edges)
            grids.append(step_grid(model, k, cuts, _BAND_POINTS))
        if len(columns) == 1 or min(map(len, grids)) <= MOST_LINES:
            result[columns] = grids
    return result


def _frequencies(
    model: Fit, own: tuple[Columns, ...], refits: list[_Refit], levels: list[float]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    design = model.design
    found = sorted({*own}.union(*(refit.shares for refit in refits)), key=lambda c: (len(c), c))
    shares = np.array([[refit.shares.get(c, np.nan) for c in found] for refit in refits])
    kept, shares = ~np.isnan(shares), np.nan_to_num(shares)
    any_kept = np.zeros((len(refits), len(design.names)), bool)
    divided = np.zeros(any_kept.shape)
    for place, columns in enumerate(found):
        any_kept[:, columns] |= kept[:, [place]]
        divided[:, columns] += shares[:, [place]] / len(columns)

    def table(labels: dict[str, Any], in_model: Any, kept: Mask, shares: Floats) -> pd.DataFrame:
        names = ("share_lower", "share_median", "share_upper")
        spread = dict(zip(names, np.quantile(shares, levels, axis=0), strict=True))
        counts = {"in_model": np.array(in_model, bool), "kept": kept.mean(axis=0)}
        result = pd.DataFrame(labels | counts | spread)
        return result.sort_values(["kept", "share_median"], ascending=False, ignore_index=True)

    names = pd.Series([design.component_name(columns) for columns in found], dtype=str)
    labels = {"component": names, "order": np.array([len(c) for c in found], np.int64)}
    present, used = set(own), {design.names[k] for columns in own for k in columns}
    return (
        table(labels, [columns in present for columns in found], kept, shares),
        table({"predictor": design.names}, [k in used for k in design.names], any_kept, divided),
    )


def _agreement(refits: list[_Refit], mode: str, on_all_rows: bool) -> pd.DataFrame:
    records = []
    for (i, a), (j, b) in combinations(enumerate(refits, 1), 2):
        either = len(a.shares.keys() | b.shares.keys())
        jaccard = len(a.shares.keys() & b.shares.keys()) / either if either else 1.0
        rows = (a.is_new & b.is_new) | on_all_rows
        p, q = a.predictions[rows], b.predictions[rows]
        if not rows.any():
            value = np.nan
        elif mode == "regression":
            scatter = p.var() + q.var() + (p.mean() - q.mean()) ** 2
            value = 1 - np.square(p - q).mean() / scatter if scatter else 1.0
        else:
            value = np.abs(p - q).sum(axis=1).mean() / 2
        records.append((i, j, jaccard, value))
    measure = "concordance" if mode == "regression" else "distance"
    return pd.DataFrame(records, columns=["first", "second", "jaccard", measure])
