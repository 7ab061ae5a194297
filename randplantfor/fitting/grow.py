"""Grows a forest from coded rows and checked settings."""

from collections.abc import Sequence
from dataclasses import replace

from .. import _core
from ..design import Training
from ..options import Params
from ..records.box_sums import ranked
from ..records.forest import Forest
from ..records.leaves import History
from ..records.marginals import marginals_of
from ..records.scores import Scores
from ..rng import RRandom, family_seeds
from ..running import Run
from .path import MAX_CHOSEN_SPLITS, Path, choose_splits, oob_path_checkpoints

_MAX_DRAWS = 4_000_000_000
_MAX_CURVATURES = 1_000_000_000


def grow(
    training: Training, params: Params, stream: RRandom, run: Run, checkpoints: Sequence[int] = ()
) -> Forest:
    """Grow a forest, with its out-of-bag path at `checkpoints` or, without `n_splits`, at all."""
    design, y = training.design, training.y
    scores = Scores(params.loss, len(design.outcome.classes or ()))
    _check_size(len(y), params, scores)
    cuts, cells = ranked(training.x)
    marginals = marginals_of(design, training.x, cuts)
    if params.n_splits is None:
        checkpoints = oob_path_checkpoints(MAX_CHOSEN_SPLITS)
    grower = _core.Grower(
        cells,
        [own.n_missing > 0 for own in marginals],
        y,
        scores.n_classes,
        params,
        [sorted(map(design.position, group)) for group in params.interaction_constraints or ()],
        family_seeds(stream, params.n_families),
        checkpoints,
        params.n_splits or MAX_CHOSEN_SPLITS,
    )

    chosen, table = None, None
    if params.n_splits is None:
        chosen, table = choose_splits(grower, scores, y, params, run)
        n_splits = chosen.n_splits
    else:
        n_splits = params.n_splits
        run.phase(f"Growing {params.n_families} families to {n_splits:,} splits")
        grower.extend(params.n_families, n_splits, run.nthreads, run.tick)
        if checkpoints:
            path = Path(grower, scores, y, params, params.n_families)
            for _ in checkpoints:
                path.advance()
            table = path.table(checkpoints)

    history = History(cuts, *grower.history(n_splits), params.delete_leaves)
    in_bag = None if params.deterministic else grower.in_bag()
    params = replace(params, n_splits=n_splits)
    return Forest(design, params, marginals, history, training, in_bag, table, chosen)


def _check_size(n_rows: int, params: Params, scores: Scores) -> None:
    if n_rows * params.n_families > _MAX_DRAWS:
        raise ValueError(
            f"{n_rows:,} rows times {params.n_families:,} families exceed the limit of "
            f"{_MAX_DRAWS:,}. Lower n_families."
        )
    if params.loss == "logit" and n_rows * scores.n_classes**2 > _MAX_CURVATURES:
        raise ValueError(
            f'The loss "logit" keeps a matrix of the classes for each row, and {n_rows:,} rows '
            f"times {scores.n_classes} classes squared exceed the limit of {_MAX_CURVATURES:,}. "
            'Use loss="exponential", or merge classes.'
        )
