"""The functions that make models, and R's generic functions on them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, cast, overload

import numpy as np
import pandas as pd

from . import checks, io
from .design import Training, observe
from .fitting.arguments import read_call
from .fitting.chain import fit
from .fitting.folds import numbered_folds
from .fitting.prune import prune as prune_forest
from .fitting.spread import with_spread
from .fitting.steering import check_pruning, steered
from .interpretation.prediction import Components
from .io.opening import Place
from .messages import warn
from .models import Forest, Model, PrunedModel, model_of
from .r.rds import exchange
from .records.fit import record_of
from .records.pruned import PrunedRecord, forest_of
from .records.recipe import RULES, THRESHOLDS
from .records.tuning import TuneControl
from .rng import RRandom, stream_of
from .running import running


@overload
def rpf(x: Any = ..., y: Any = ..., *, prune: Literal[False], **settings: Any) -> Forest: ...
@overload
def rpf(x: Any = ..., y: Any = ..., *, deterministic: Literal[True], **settings: Any) -> Forest: ...
@overload
def rpf(x: Any = ..., y: Any = ..., **settings: Any) -> PrunedModel: ...
def rpf(
    x: Any = None,
    y: Any = None,
    *,
    formula: str | None = None,
    data: Any = None,
    engine: str = "auto",
    weights: Any = None,
    offset: Any = None,
    groups: Any = None,
    max_interaction: int = 3,
    n_families: int | None = None,
    n_splits: int | None = None,
    learning_rate: float | None = None,
    split_structure: str = "leaf",
    n_try_split_points: int | None = None,
    share_candidates: float | None = None,
    max_candidates: int = 50,
    split_decay_rate: float = 0.1,
    delete_leaves: bool = True,
    min_leaf_rows: int | None = None,
    interaction_constraints: Iterable[Iterable[str]] | None = None,
    monotone: Mapping[str, int] | None = None,
    loss: str | None = None,
    tweedie_power: float = 1.5,
    exact_step: bool = True,
    level: bool = True,
    prune: bool | None = None,
    max_components: int | None = None,
    keep: str | Iterable[str] | None = None,
    max_panels: float = 10,
    keep_forest: bool = False,
    tune: bool | str | TuneControl = False,
    purify: bool = False,
    nthreads: int | None = None,
    export_forest: bool = False,
    deterministic: bool = False,
    keep_level_order: bool | Iterable[str] | None = None,
    oob_path: bool | Sequence[int] = False,
    exact_draw: bool = False,
    adaptive_tolerance: float = 1.0,
    seed: int | RRandom | None = None,
    progress: bool | None = None,
    **former: Any,
) -> Forest | PrunedModel:
    """Fit a Random Planted Forest, and prune it to the components that matter.

    Call it as ``rpf(formula, data)`` or as ``rpf(x, y)``. An outcome of text, booleans or
    categories means classification.

    Parameters
    ----------
    x : str, data frame or 2-D array
        A formula such as ``"y ~ ."``, or the predictors. An array's columns are named x1, x2, ...
    y : data frame or vector
        The formula's data, or the outcome.
    formula, data
        R's names for these two.
    engine : {"auto", "r", "fast"}, default "auto"
        "r" always gives R's model. "fast" is this package's own procedure, which gives a small
        model in about boosting's time. "auto" gives R's model unless a safeguard finds it unsound
        (see ``model.departures``) or the call has something that R lacks. Settings marked (R)
        belong to R's growth alone, and those marked (fast) to the fast engine.
    weights : str or vector, optional
        (fast) How much each row counts. Their scale does not matter, and a row of weight 0
        changes nothing. Like `offset` and `groups`, a column's name or a value for each row.
    offset : str or vector, optional
        (fast) A known part of each row's score, such as the logarithm of its exposure. A formula
        can hold it too: ``offset(log(exposure))``. A vector must be given to `predict` again.
    groups : str or vector, optional
        (fast) Labels of rows that belong together. No fold divides a group.
    max_interaction : int, default 3
        The most predictors in a component. 0 means no limit.
    n_families : int, optional
        The number of tree families, each grown on its own sample: 200 for R's growth. The fast
        engine takes more families for small data than for large.
    n_splits : int, optional
        The rounds of growth in a family. By default chosen out of bag; 30 if `deterministic`.
    learning_rate : float, optional
        (fast) The share of its best step that a leaf takes.
    split_structure : str, default "leaf"
        (R) How candidates are drawn: "leaf", "leaf_binned", "tree_then_leaf",
        "tree_then_all_leaves" or "target_tree_then_leaf".
    n_try_split_points : int, optional
        (R) The thresholds that a candidate tries: 3 for "leaf", else 10.
    share_candidates : float, optional
        (R) The share of the pool that a round draws: 0.1 for "leaf", else 0.4.
    max_candidates : int, default 50
        (R) The most candidates in a round.
    split_decay_rate : float, default 0.1
        (R) How fast a candidate's chance of being drawn falls each time it loses.
    delete_leaves : bool, default True
        (R) Whether a split within a tree replaces the leaf by its halves.
    min_leaf_rows : int, default 1
        The fewest rows of a family's sample in a leaf.
    interaction_constraints : list of list of str, optional
        A component's predictors must lie within one of these sets. A predictor that is in no
        set is not used.
    monotone : dict, optional
        (fast) For numbers and ordered factors by name: 1 if the prediction must never fall as
        they rise, and -1 if it must never rise. With two classes, the prediction is the
        probability of the second.
    loss : str, optional
        For numbers "L2" (the default), or with a log link (fast) "poisson", "gamma" or "tweedie".
        For classes "logit" (the default), or (R) "exponential", "L1" or "L2".
    tweedie_power : float, default 1.5
        (fast) For "tweedie": the power of the mean that the variance follows, between 1 and 2.
    exact_step : bool, default True
        (R) For "logit": whether a leaf's step minimises the loss, or is one Newton step.
    level : bool, default True
        Whether to shift the scores so that the predicted totals of the classes, or under a log
        link of the outcome, are the observed ones.
    prune : bool, optional
        Whether to prune, which is the default unless `deterministic`.
    max_components : int, optional
        (fast) The most components to keep. By default at most 100.
    keep : str or list of str, optional
        (fast) Components that stay whatever their size, such as ``["dose", "age:dose"]``.
    max_panels : int or math.inf, default 10
        Kept components of three or more predictors are coarsened to this many heat maps.
    keep_forest : bool, default False
        Whether the pruned model keeps the forest and its training rows, in ``model.fit``.
    tune : bool, "quick" or TuneControl, default False
        (R) Whether to search for the greediness and leaf size. See `tune_control`.
    purify : bool, default False
        Whether to purify a forest that is not pruned.
    nthreads : int, optional
        By default the available cores. It never changes a result.
    export_forest : bool, default False
        Whether to also store the leaves in R's layout, as ``forest.forest``.
    deterministic : bool, default False
        (R) Grow without bootstrap and random draws.
    keep_level_order : bool or list of str, optional
        The factors whose levels keep their order, instead of being ordered by the outcome.
    oob_path : bool or list of int, default False
        With `n_splits`: whether, or after which numbers of splits, to take the out-of-bag error.
    exact_draw : bool, default False
        (R) Draw candidates as R did up to version 0.5.0, which is slower.
    adaptive_tolerance : float, default 1
        Choosing `n_splits` stops once doubling them gains at most this many standard errors.
        With 0 it stops only when the error no longer falls.
    seed : int or RRandom, optional
        An integer gives R's model after ``set.seed(seed)``. An `RRandom` is continued. By default
        a fresh seed is drawn and kept in ``params.seed``.
    progress : bool, optional
        Whether to show a progress bar. By default on a terminal or in a notebook, after 2 seconds.
    **former
        R's former names ``ntrees``, ``splits``, ``split_try`` and ``t_try``, with a warning.

    Returns
    -------
    PrunedModel, or Forest if it is not pruned

    Raises
    ------
    ValueError, TypeError
        If the data or an argument cannot be used. The message names the cause.

    Examples
    --------
    >>> rng = RRandom(1)
    >>> x = rng.runif(1500, -1, 1).reshape(500, 3)
    >>> y = x[:, 0] + 2 * x[:, 1] * x[:, 2] + rng.rnorm(500, sd=0.3)
    >>> list(rpf(x, y, n_families=20, seed=1).beta.index)
    ['x1', 'x2:x3']
    """
    arguments = dict(locals())
    for name in ("x", "y", "formula", "data", "former"):
        del arguments[name]
    return fit_model(x, y, formula, data, arguments | former, usual_engine="r")


def fit_model(
    x: Any, y: Any, formula: str | None, data: Any, arguments: dict[str, Any], usual_engine: str
) -> Forest | PrunedModel:
    """Do the work of `rpf`, given its other `arguments` by name.

    Under ``engine="auto"``, the `usual_engine` runs if nothing in the call or the data decides.
    """
    arguments = dict(arguments)
    progress = arguments.pop("progress")
    stream, arguments["seed"] = stream_of(arguments["seed"])
    training, recipe = read_call(x, y, formula, data, arguments, usual_engine)
    with running(recipe.nthreads, progress) as run:
        record = fit(training, recipe, stream, run)
    if record.splits_oob is not None and record.splits_oob.capped:
        warn(
            f"The out-of-bag error was still falling at {record.splits_oob.stopped_at:,} "
            "splits, where the search ends. A larger n_splits may predict better."
        )
    return model_of(record)


def prune_components(
    object: Forest | PrunedModel,
    data: Any = None,
    y: Any = None,
    *,
    max_components: int | None = None,
    keep: str | Iterable[str] | None = None,
    max_panels: float = 10,
    rule: str | Sequence[str] = RULES,
    tau: float | Sequence[float] = THRESHOLDS,
    select: str = "1se",
    select_by: str | None = None,
    folds: int | None = None,
    fold_id: Any = None,
    seed: int | RRandom | None = None,
    nthreads: int | None = None,
    verbose: bool | None = None,
    keep_forest: bool = False,
) -> PrunedModel:
    """Keep the components of a forest that matter. The forest is left as it was.

    For a forest of ``engine="fast"`` the result is the small model that `rpf` grows on its rows
    with its settings, unless `rule`, `tau`, `select` or `select_by` asks for R's pruning.

    Parameters
    ----------
    object : Forest, or a PrunedModel that kept its forest
    data, y : optional
        The training rows, which R asks for again. If given, they must be the same, in order.
    max_components, keep : optional
        As in `rpf`.
    max_panels : int or math.inf, default 10
        Kept components of three or more predictors are coarsened to this many heat maps, and the
        model is then pruned again.
    rule : "D", "R" or both
        "D" drops the other components. "R" also refits a coefficient for each kept one.
    tau : float or list of float
        The thresholds for a component's share of the variance, each at least 0 and below 1.
        ``math.inf`` keeps no component.
    select : {"1se", "min"}, default "1se"
        The sparsest candidate within one standard error of the lowest error, or the lowest.
    select_by : {"oob", "cv"}, optional
        Out of bag by default. Cross-validation grows a forest for each fold, and is the default
        for a deterministic forest and for fewer than 10 families.
    folds : int, default 5
        The number of folds for cross-validation.
    fold_id : vector, optional
        A fold label for each training row, instead of random folds.
    seed : int or RRandom, optional
        The seed of the folds, or the stream that draws it.
    nthreads : int, optional
        By default as in the fit.
    verbose : bool, optional
        Whether to show a progress bar, like `progress` in `rpf`.
    keep_forest : bool, default False
        As in `rpf`.

    Returns
    -------
    PrunedModel

    Raises
    ------
    ValueError, TypeError
        If the forest or its training rows were not kept, or an argument cannot be used.
    """
    forest = forest_of(object)
    training = forest.require_training()
    recipe = forest.params.changed(
        prune=True,
        max_components=max_components,
        keep=keep,
        max_panels=max_panels,
        rule=rule,
        tau=tau,
        select=select,
        select_by=select_by,
        folds=None if folds is None else checks.integer("folds", folds, 2, training.n_units),
        given_folds=fold_id is not None,
        keep_forest=keep_forest,
    )
    recipe = steered(recipe, forest.design)
    check_pruning(recipe)
    if data is not None:
        _check_same_rows(training, data, y)
    ids = None if fold_id is None else numbered_folds(training, fold_id)
    forest = replace(forest, params=recipe, training=replace(training, given_folds=ids))
    shown = None if verbose is None else checks.flag("verbose", verbose)
    with running(forest.threads(nthreads), shown) as run:
        if not recipe.regrows:
            pruned = prune_forest(forest, seed, run)
            return PrunedModel(with_spread(pruned, training, RRandom(pruned.seed or 0), run))
        stream, number = stream_of(seed)
        record = fit(forest.require_training(), replace(forest.recipe, seed=number), stream, run)
        return PrunedModel(cast(PrunedRecord, record))


def _check_same_rows(training: Training, data: Any, y: Any) -> None:
    # Only predictors and outcomes are compared. As weights, `kept` hides the rows of weight 0.
    offset = 0 if training.design.offset else None
    given = observe(
        training.design, data, y, weights=training.kept, offset=offset, unknown="average"
    )
    same_x = np.array_equal(given.x, training.x, equal_nan=True)
    if not (same_x and np.array_equal(given.y, training.y)):
        raise ValueError(
            "data and y must be the forest's training rows, in the same order. "
            "Leave them out to use the rows that the forest holds."
        )


def load(path: Place, *, max_bytes: int | None = None) -> Forest | PrunedModel:
    """Open a model that ``model.save()`` wrote, in this or any earlier release.

    No code from the file is run, and all of it is checked before it is used.

    Parameters
    ----------
    path : str, path or binary file
    max_bytes : int, optional
        Refuse a file that unpacks to more. By default 256 MiB plus 100 times the file's size.

    Returns
    -------
    Forest or PrunedModel

    Raises
    ------
    randplantfor.io.ModelFileError
        A `ValueError`, if the file is truncated, altered, oversized, too new or not a model.
    OSError
        If there is no such file, or it may not be read.
    """
    return model_of(io.load(path, max_bytes=max_bytes))


def read_rds(path: Place, *, max_bytes: int = 2**31) -> Forest | PrunedModel:
    """Open a model that R saved with ``saveRDS(rpf_marshal(fit), path)``.

    This needs the extra ``rds``, but not R. No code from the file is run.

    Parameters
    ----------
    path : str, path or binary file
    max_bytes : int, default 2 GiB
        Refuse a file that unpacks to more.

    Returns
    -------
    Forest or PrunedModel
        A forest has components only if R was given ``include_data = TRUE``.

    Raises
    ------
    randplantfor.io.ModelFileError
        A `ValueError`, if the file is damaged or oversized, holds no model, or holds one that
        needs R to predict, such as one with a recipe.
    OSError
        If there is no such file, or it may not be read.
    """
    return model_of(exchange.read_rds(path, max_bytes=max_bytes))


def predict(object: Model, new_data: Any, type: str | None = None, **options: Any) -> pd.DataFrame:
    """Predict the outcome. See `Model.predict` for the arguments."""
    return _model(object).predict(new_data, type, **options)


def predict_components(object: Model, new_data: Any, **options: Any) -> Components:
    """Take the prediction apart. See `Model.predict_components` for the arguments."""
    return _model(object).predict_components(new_data, **options)


def purify(x: Model, **options: Any) -> Forest:
    """Purify a forest, or the one that a pruned model kept, in place. See `Forest.purify`."""
    model = _model(x)
    return (model.fit if isinstance(model, PrunedModel) else model).purify(**options)


def is_purified(x: Model) -> bool:
    """Return whether a model consists of components: a purified forest, or a pruned model."""
    model = _model(x)
    return isinstance(model, PrunedModel) or model.is_purified()


def _model(model: Any) -> Forest | PrunedModel:
    """Return a model, or that of a fitted estimator."""
    model = getattr(model, "model_", model)
    return model if isinstance(model, Forest | PrunedModel) else model_of(record_of(model))
