"""R's growth."""

from dataclasses import replace

from .. import _core, checks
from ..design import Training
from ..records.box_sums import ranked
from ..records.fit import objective_of
from ..records.forest import ForestRecord
from ..records.leaves import History
from ..records.marginals import marginals_of
from ..records.recipe import Recipe
from ..rng import RRandom, family_seeds
from ..running import Run
from .path import MAX_CHOSEN_SPLITS, checkpoints_for, follow_path

# The in-bag counts take a byte for each row and family.
_MAX_DRAWS = 4_000_000_000
# Under "logit", each row holds a Hessian of the classes.
_MAX_CURVATURES = 1_000_000_000


def with_defaults(recipe: Recipe, training: Training) -> Recipe:
    """Fill in R's defaults, and refuse what would take too much memory."""
    structure = recipe.split_structure
    recipe = replace(
        recipe,
        n_families=recipe.n_families or 200,
        n_splits=recipe.n_splits or (30 if recipe.deterministic else None),
        n_try_split_points=recipe.n_try_split_points or (3 if structure == "leaf" else 10),
        share_candidates=recipe.share_candidates or (0.1 if structure == "leaf" else 0.4),
    )
    if structure in ("tree_then_leaf", "tree_then_all_leaves"):
        # These two draw thresholds with replacement, so a leaf's size does not limit their number.
        checks.integer("n_try_split_points", recipe.n_try_split_points, 1, 10_000)
    n_rows, n_classes = len(training), objective_of(recipe, training.design).n_classes
    if n_rows * recipe.n_families > _MAX_DRAWS:
        raise ValueError(
            f"{n_rows:,} rows times {recipe.n_families:,} families exceed the limit of "
            f'{_MAX_DRAWS:,}. Lower n_families, or use engine="fast".'
        )
    if recipe.loss == "logit" and n_rows * n_classes**2 > _MAX_CURVATURES:
        raise ValueError(
            f'The loss "logit" keeps a matrix of the classes for each row, and {n_rows:,} rows '
            f"times {n_classes} classes squared exceed the limit of {_MAX_CURVATURES:,}. "
            'Use engine="fast" or loss="exponential", or merge classes.'
        )
    return recipe


def grow(training: Training, recipe: Recipe, stream: RRandom, run: Run) -> ForestRecord:
    """Grow the forest that R grows from this stream."""
    design = training.design
    cuts, cells = ranked(training.x)
    marginals = marginals_of(training, run.nthreads)
    grower = _core.Grower(
        cells,
        [marginal.n_missing > 0 for marginal in marginals],
        training.y,
        objective_of(recipe, design).n_classes,
        recipe,
        [sorted(map(design.position, names)) for names in recipe.interaction_constraints or ()],
        family_seeds(stream, recipe.n_families),
        checkpoints_for(recipe, training),
        recipe.n_splits or MAX_CHOSEN_SPLITS,
    )
    n_splits, findings = follow_path(grower, training, recipe, run)
    history = History(cuts, *grower.history(n_splits), recipe.delete_leaves, findings.get("level"))
    forest = ForestRecord(
        design=design,
        params=replace(recipe, n_splits=n_splits),
        marginals=marginals,
        grown=history,
        training=training,
        in_bag=None if recipe.deterministic else grower.in_bag(),
        **findings,
    )
    if recipe.level and forest.level is None and not forest.objective.is_quadratic:
        # No row is out of bag, so the level comes from the predictions of the training rows.
        level = forest.objective.balance(training, forest.score_rows(training.rows, run.nthreads))
        return replace(forest, grown=replace(history, base=level), level=level)
    return forest
