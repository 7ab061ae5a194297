"""Saves and loads models in the package's own, durable format."""

import zipfile
from dataclasses import replace

import numpy as np

from .. import checks
from ..interpretation.boxes import forest_of
from ..messages import warn
from ..records.forest import Forest
from ..records.leaves import History, Leaves
from ..records.model import Model
from ..records.pruned import PrunedModel
from .archive import Reader, Writer, default_allowance
from .consistency import check_forest, check_pruned
from .errors import Allowance, ModelFileError, require
from .opening import Place, reading, write
from .schema import MODEL

# How gzip and pickle begin.
_OTHER_FORMATS = {
    b"\x1f\x8b": "It is compressed as R's files are. Open those with read_rds().",
    b"\x80": "It looks like a pickle, which load() never runs. It opens what model.save() wrote.",
}


def save(model: Model, path: Place, *, include_data: bool = False) -> None:
    """Write a model to a file that `load` opens. See `Model.save`."""
    forest = forest_of(model)
    if not wants_rows(forest, include_data):
        forest = _without_rows(forest)
    # A model whose tables were edited in place must fail now, rather than when it is needed.
    saved: Model = check_forest(forest)
    if isinstance(model, PrunedModel):
        saved = check_pruned(replace(model, fit=forest))
    elif forest.grown is None:
        raise ValueError("This forest's leaves were not kept. Save the pruned model instead.")
    writer = Writer(include_data)
    write(path, writer.archive(MODEL.write(saved, writer)))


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
    limit = None if max_bytes is None else checks.integer("max_bytes", max_bytes, 1, 2**63)
    with reading(path, "a model saved by randplantfor") as (file, size):
        allowance = Allowance(limit or default_allowance(size))
        start = file.read(2)
        for magic, advice in _OTHER_FORMATS.items():
            if start.startswith(magic):
                raise ModelFileError(advice)
        with zipfile.ZipFile(file) as archive:
            reader = Reader(archive, allowance)
            model: Forest | PrunedModel = MODEL.read(reader.model(), reader)
        require(isinstance(model, PrunedModel) or model.grown is not None, "it has no leaves")
        return model


def wants_rows(forest: Forest, include_data: bool) -> bool:
    """Check ``include_data``, and tell whether training rows go into the file."""
    if checks.flag("include_data", include_data) and forest.training is None:
        warn(
            "The model holds no training rows, so the file has none despite include_data=True. "
            "A pruned model holds them only with keep_forest=True."
        )
    return include_data and forest.training is not None


def _without_rows(forest: Forest) -> Forest:
    """Drop the rows and the unused cuts, which are the other training values."""
    grown = forest.grown
    if isinstance(grown, History):
        grown = _with_used_cuts(grown)
    elif grown is not None:
        grown = Leaves(grown.trees.compacted(), grown.families)
    bare = replace(forest, grown=grown, training=None, in_bag=None)
    # The components cannot be computed again without the rows.
    if forest.is_purified() and (forest.training is not None or forest.decomposed):
        intercept, sums = forest.decomposition(forest.threads(None))
        bare.decomposed.append((intercept, sums.compacted()))
    return bare


def _with_used_cuts(history: History) -> History:
    starts = np.cumsum([0, *map(len, history.cuts)])
    predictors = history.splits[:, 2]
    used, places = np.unique(starts[predictors] + history.splits[:, 3] - 1, return_inverse=True)
    new_starts = used.searchsorted(starts)
    splits = history.splits.copy()
    splits[:, 3] = places - new_starts[predictors] + 1
    cuts = np.split(np.concatenate(history.cuts)[used], new_starts[1:-1])
    return replace(history, cuts=tuple(cuts), splits=splits)
