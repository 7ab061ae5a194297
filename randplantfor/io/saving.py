"""Saves and loads models in the package's own, durable format."""

import zipfile
from dataclasses import replace

import numpy as np

from .. import checks
from ..messages import warn
from ..records.fit import Fit
from ..records.forest import ForestRecord
from ..records.leaves import History, Leaves
from ..records.pruned import PrunedRecord
from .archive import Reader, Writer, default_allowance
from .consistency import check_model
from .errors import Allowance, ModelFileError
from .opening import Place, reading, write
from .schema import codec_for

Model = ForestRecord | PrunedRecord

# How gzip and pickle begin.
_OTHER_FORMATS = {
    b"\x1f\x8b": "It is compressed as R's files are. Open those with read_rds().",
    b"\x80": "It looks like a pickle, which load() never runs. It opens what model.save() wrote.",
}


def save(model: Fit, path: Place, *, include_data: bool = False) -> None:
    """Write a model to a file that `load` opens. See `Model.save`."""
    if not isinstance(model, Model):
        raise ValueError("This forest's leaves were not kept. Save the pruned model instead.")
    if not wants_rows(model, include_data, model.oob_scores is not None):
        if isinstance(model, ForestRecord):
            model = _without_rows(model)
        elif model.kept_forest is not None:
            model = replace(model, kept_forest=_without_rows(model.kept_forest))
    # A file that would not open must fail now, rather than when it is needed.
    check_model(model)
    writer = Writer(include_data)
    write(path, writer.archive(codec_for(Model).write(model, writer)))


def load(path: Place, *, max_bytes: int | None = None) -> Model:
    """Open the record of a model. See `randplantfor.load`."""
    limit = None if max_bytes is None else checks.integer("max_bytes", max_bytes, 1, 2**63)
    with reading(path, "a model saved by randplantfor") as (file, size):
        start = file.read(2)
        for magic, advice in _OTHER_FORMATS.items():
            if start.startswith(magic):
                raise ModelFileError(advice)
        with zipfile.ZipFile(file) as archive:
            reader = Reader(archive, Allowance(limit or default_allowance(size)))
            model: Model = codec_for(Model).read(reader.model(), reader)
        check_model(model, reader.allowance)
        return model


def wants_rows(model: Fit, include_data: bool, has_others: bool = False) -> bool:
    """Check ``include_data``, and tell whether training rows go into the file.

    `has_others` says that the file gains something else from it, so that no warning is due.
    """
    if checks.flag("include_data", include_data) and not (model.held_training or has_others):
        warn(
            "The model holds no training rows, so the file has none despite include_data=True. "
            "A pruned model holds them only with keep_forest=True."
        )
    return include_data and model.held_training is not None


def _without_rows(forest: ForestRecord) -> ForestRecord:
    """Drop the rows, and the cuts that no split uses, as those would reveal training values."""
    grown, purified = forest.grown, forest.purified
    if isinstance(grown, History):
        grown = _with_used_cuts(grown)
    else:
        grown = Leaves(grown.trees.compacted(), grown.families)
    # The components cannot be computed again without the rows.
    if forest.purified_order and forest.training is not None:
        purified = forest.decomposition(forest.threads(None))
    return replace(forest, grown=grown, training=None, in_bag=None, purified=purified)


def _with_used_cuts(history: History) -> History:
    starts = np.cumsum([0, *map(len, history.cuts)])
    predictors = history.splits[:, 2]
    named = starts[predictors] + history.splits[:, 3] - 1
    # The families' orders of a factor need all its cells.
    whole = [np.arange(starts[k], starts[k + 1]) for k in history.factors]
    used = np.unique(np.concatenate([named, *whole]))
    places = used.searchsorted(named)
    new_starts = used.searchsorted(starts)
    splits = history.splits.copy()
    splits[:, 3] = places - new_starts[predictors] + 1
    cuts = np.split(np.concatenate(history.cuts)[used], new_starts[1:-1])
    return replace(history, cuts=tuple(cuts), splits=splits)
