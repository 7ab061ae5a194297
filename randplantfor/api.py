"""The two calls that fit: `rpf` and `prune_components`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Literal, overload

import numpy as np

from . import checks
from .design import prepare
from .fitting import arguments
from .fitting.folds import make_folds
from .fitting.grow import grow
from .fitting.prune import method_for
from .fitting.prune import prune as prune_forest
from .fitting.tune import tune as tune_forest
from .interpretation.boxes import exported_families, forest_of
from .messages import warn
from .options import RULES, THRESHOLDS, Params, PruneControl, TuneControl
from .records.forest import Forest
from .records.pruned import PrunedModel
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
    max_interaction: int = 3,
    n_families: int | None = None,
    n_splits: int | None = None,
    split_structure: str = "leaf",
    n_try_split_points: int | None = None,
    share_candidates: float | None = None,
    max_candidates: int = 50,
    split_decay_rate: float = 0.1,
    delete_leaves: bool = True,
    min_leaf_rows: int | None = None,
    interaction_constraints: Iterable[Iterable[str]] | None = None,
    loss: str | None = None,
    exact_step: bool = True,
    prune: bool | None = None,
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
    max_interaction : int, default 3
        The most predictors in a component. 0 means no limit.
    n_families : int, default 200
        The number of tree families, each grown on its own bootstrap sample.
    n_splits : int, optional
        The rounds of growth in a family. By default chosen out of bag; 30 if `deterministic`.
    split_structure : str, default "leaf"
        How candidates are drawn: "leaf", "leaf_binned", "tree_then_leaf", "tree_then_all_leaves"
        or "target_tree_then_leaf".
    n_try_split_points : int, optional
        The thresholds that a candidate tries: 3 for "leaf", else 10.
    share_candidates : float, optional
        The share of the pool that a round draws: 0.1 for "leaf", else 0.4.
    max_candidates : int, default 50
        The most candidates in a round.
    split_decay_rate : float, default 0.1
        How fast a candidate's chance of being drawn falls each time it loses.
    delete_leaves : bool, default True
        Whether a split within a tree replaces the leaf by its halves.
    min_leaf_rows : int, default 1
        The fewest rows of the bootstrap sample in a leaf.
    interaction_constraints : list of list of str, optional
        A component's predictors must lie within one of these sets. One in no set is not used.
    loss : {"logit", "exponential", "L1", "L2"}, optional
        "logit" by default for classification. Regression has "L2" only.
    exact_step : bool, default True
        For "logit": whether a leaf's step minimises the loss, or is one Newton step.
    prune : bool, optional
        Whether to prune, which is the default unless `deterministic`.
    max_panels : int or math.inf, default 10
        Kept components of three or more predictors are coarsened to this many heat maps.
    keep_forest : bool, default False
        Whether the pruned model keeps the forest and its training rows, in ``model.fit``.
    tune : bool, "quick" or TuneControl, default False
        Whether to search for the greediness and leaf size. See `tune_control`.
    purify : bool, default False
        Whether to purify a forest that is not pruned.
    nthreads : int, optional
        By default the available cores. It never changes a result.
    export_forest : bool, default False
        Whether to also store the leaves in R's layout, as ``forest.forest``.
    deterministic : bool, default False
        Grow without bootstrap and random draws.
    keep_level_order : bool or list of str, optional
        The factors whose levels keep their order, instead of being ordered by the outcome. By
        default those of more than 30 levels with fewer than 10 rows each. False is R's default.
    oob_path : bool or list of int, default False
        With `n_splits`: whether, or after which numbers of splits, to take the out-of-bag error.
    exact_draw : bool, default False
        Draw candidates as R did up to version 0.5.0, which is slower.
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
    if (formula is not None and x is not None) or (data is not None and y is not None):
        raise TypeError("Pass either a formula and data, or x and y.")
    x, y = x if formula is None else formula, y if data is None else data
    if data is not None and not isinstance(x, str):
        raise TypeError('data goes with a formula, such as "y ~ .". Otherwise pass x and y.')
    renamed = {
        "n_families": n_families,
        "n_splits": n_splits,
        "n_try_split_points": n_try_split_points,
        "share_candidates": share_candidates,
    }
    given = arguments.with_current_names(rpf, renamed, former) | {"min_leaf_rows": min_leaf_rows}
    split_structure = arguments.current_structure(split_structure)
    deterministic = checks.flag("deterministic", deterministic)
    prune = not deterministic if prune is None else checks.flag("prune", prune)
    if prune and deterministic:
        raise ValueError(
            "prune=True chooses out of bag, which a deterministic forest cannot. Fit it with "
            "prune=False, and cross-validate with prune_components()."
        )
    defaults = {
        "n_families": 200,
        "n_splits": 30 if deterministic else None,
        "n_try_split_points": 3 if split_structure == "leaf" else 10,
        "share_candidates": 0.1 if split_structure == "leaf" else 0.4,
        "min_leaf_rows": 1,
    }
    control = PruneControl(max_panels=max_panels, keep_forest=keep_forest)
    export_forest = checks.flag("export_forest", export_forest)
    stream, first_seed = stream_of(seed)

    training = prepare(x, y, keep_level_order=keep_level_order)
    design = training.design
    n_predictors = len(design.names)
    order = min(checks.integer("max_interaction", max_interaction, 0) or n_predictors, n_predictors)
    settings: dict[str, Any] = {k: defaults[k] if v is None else v for k, v in given.items()}
    params = Params(
        **settings,
        loss=arguments.loss_for(design, loss),
        max_interaction=order,
        split_structure=split_structure,
        max_candidates=max_candidates,
        split_decay_rate=split_decay_rate,
        delete_leaves=delete_leaves,
        interaction_constraints=arguments.constraints_for(design, interaction_constraints, order),
        exact_step=exact_step,
        deterministic=deterministic,
        exact_draw=exact_draw,
        adaptive_tolerance=adaptive_tolerance,
        keep_level_order=design.kept_order,
        purify=purify,
        nthreads=nthreads,
        seed=first_seed,
    )
    checkpoints = arguments.checkpoints_for(params, oob_path)
    del given["n_families"]
    search = arguments.tuning_for(params, tune, prune, given)
    if deterministic and params.n_families > 1:
        warn("The families of a deterministic forest are all the same. Use n_families=1.")

    with running(nthreads, progress) as run:
        if search is None:
            forest, tuning = grow(training, params, stream, run, checkpoints), None
        else:
            forest, tuning = tune_forest(training, params, search, stream, run)
        if forest.splits_oob is not None and forest.splits_oob.capped:
            warn(
                f"The out-of-bag error was still falling at {forest.splits_oob.stopped_at:,} "
                "splits, where the search ends. A larger n_splits may predict better."
            )
        if export_forest and (keep_forest or not prune):
            forest = replace(forest, forest=exported_families(forest))
        if not prune:
            return forest.purify() if params.purify else forest
        folds = make_folds(len(training.y), stream)
        model = prune_forest(forest, control, method_for(forest, None), folds, run)
        return replace(model, tune=tuning)


def prune_components(
    object: Forest | PrunedModel,
    data: Any = None,
    y: Any = None,
    *,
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

    Parameters
    ----------
    object : Forest, or a PrunedModel that kept its forest
    data, y : optional
        The training rows, which R asks for again. If given, they must be the same, in order.
    max_panels : int or math.inf, default 10
        Kept components of three or more predictors are coarsened to this many heat maps, and the
        model is then pruned again.
    rule : "D", "R" or both
        "D" drops the other components. "R" also refits a coefficient for each kept one.
    tau : float or list of float
        The thresholds for a component's share of the variance, each at least 0 and below 1.
    select : {"1se", "min"}, default "1se"
        The sparsest candidate within one standard error of the lowest error, or the lowest.
    select_by : {"oob", "cv"}, optional
        Out of bag by default. Cross-validation grows a forest for each fold, and is the default
        for a deterministic forest and for fewer than 10 families.
    folds : int, default 5
    fold_id : vector, optional
        A fold label for each training row, instead of random folds.
    seed : int or RRandom, optional
        The seed of the folds, or the stream that draws it.
    nthreads : int, optional
        By default as in the fit.
    verbose : bool, optional
        Whether to show a progress bar, like `progress` in `rpf`.
    keep_forest : bool, default False

    Returns
    -------
    PrunedModel
    """
    forest = forest_of(object)
    training = forest.require_training()
    control = PruneControl(
        max_panels=max_panels,
        rule=rule,  # type: ignore[arg-type]
        tau=tau,  # type: ignore[arg-type]
        select=select,
        keep_forest=keep_forest,
    )
    if select_by is not None:
        checks.choice("select_by", select_by, ("oob", "cv"))
    if data is not None:
        design = forest.design
        same = np.array_equal(design.encode(data, "average").x, training.x, equal_nan=True)
        if not (same and np.array_equal(design.encode_outcome(data, y), training.y)):
            raise ValueError(
                "data and y must be the forest's training rows, in the same order. "
                "Leave them out to use the rows that the forest holds."
            )
    method = method_for(forest, select_by)
    parts = make_folds(len(training.y), seed, folds, fold_id) if control.has_choice else None
    shown = None if verbose is None else checks.flag("verbose", verbose)
    with running(forest.threads(nthreads), shown) as run:
        return prune_forest(forest, control, method, parts, run)
