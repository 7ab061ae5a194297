"""Format version 1, field by field. docs/files.md describes it.

Files of this version must open in every later release, so nothing here may change its name or
meaning. A new field needs a new version, and a value for the files that lack it.
"""

from typing import Any

import numpy as np
import pandas as pd

from ..design import Design, Training
from ..interpretation.boxes import exported_families
from ..options import Params, tune_control
from ..records.forest import Forest, SplitsOob
from ..records.leaves import History, Leaves
from ..records.marginals import Marginal
from ..records.pruned import (
    CoarsePanels,
    Display,
    Panels,
    PrunedModel,
    Pruning,
    Tuning,
    beta_of,
    intercept_of,
)
from .archive import Reader, Writer
from .codecs import (
    FLAG,
    INTEGER,
    INTEGERS,
    NAMES,
    NUMBER,
    NUMBERS,
    TABLE,
    TEXT,
    Codec,
    array,
    converted,
    mapping,
    one_of,
    optional,
    record,
    sequence,
)
from .consistency import check_components, check_forest, check_pruned, claim_leaves
from .packing import BOX_SUMS, CUTS

DESIGN = Codec(lambda design, _: design.to_json(), lambda value, _: Design.from_json(value))

PARAMS = record(
    Params,
    loss=TEXT,
    n_families=INTEGER,
    max_interaction=INTEGER,
    n_splits=INTEGER,
    split_structure=TEXT,
    n_try_split_points=INTEGER,
    share_candidates=NUMBER,
    max_candidates=INTEGER,
    split_decay_rate=NUMBER,
    delete_leaves=FLAG,
    min_leaf_rows=INTEGER,
    interaction_constraints=optional(sequence(NAMES)),
    exact_step=FLAG,
    deterministic=FLAG,
    exact_draw=FLAG,
    adaptive_tolerance=NUMBER,
    keep_level_order=NAMES,
    purify=FLAG,
    nthreads=optional(INTEGER),
    seed=optional(INTEGER),
)

MARGINAL = record(
    Marginal,
    low=NUMBER,
    high=NUMBER,
    edges=NUMBERS,
    counts=sequence(INTEGER, lambda counts: np.array(counts, np.int64)),
    n_missing=INTEGER,
)

HISTORY = record(
    History,
    cuts=CUTS,
    offsets=array(np.int64, 1),
    splits=array(np.int32, 2),
    steps=array(np.float64, 2),
    roots=array(np.float64, 2),
    delete_leaves=FLAG,
)
LEAVES = record(Leaves, trees=BOX_SUMS, families=array(np.int32, 1))
TRAINING = record(dict, x=array(np.float64, 2, order="F"), y=array(np.float64, 1))
SPLITS_OOB = record(SplitsOob, n_splits=INTEGER, stopped_at=INTEGER, capped=FLAG)

_FOREST_FIELDS = record(
    dict,
    design=DESIGN,
    params=PARAMS,
    marginals=sequence(MARGINAL),
    grown=optional(one_of(history=(History, HISTORY), leaves=(Leaves, LEAVES))),
    training=optional(TRAINING),
    in_bag=optional(array(np.uint8, 2)),
    oob_path=optional(TABLE),
    splits_oob=optional(SPLITS_OOB),
    purified_order=INTEGER,
    forest=FLAG,
    components=optional(record(dict, intercept=NUMBERS, sums=BOX_SUMS)),
)


def _write_forest(forest: Forest, writer: Writer) -> Any:
    components = None
    if forest.training is None and forest.decomposed:
        intercept, sums = forest.decomposition()
        components = {"intercept": intercept, "sums": sums}
    derived = {"forest": forest.forest is not None, "components": components}
    return _FOREST_FIELDS.write(vars(forest) | derived, writer)


def _read_forest(value: Any, reader: Reader) -> Forest:
    fields = _FOREST_FIELDS.read(value, reader)
    exported, components = fields.pop("forest"), fields.pop("components")
    if fields["training"] is not None:
        fields["training"] = Training(fields["design"], **fields["training"])
    forest = Forest(**fields)
    if isinstance(forest.grown, History):
        claim_leaves(forest.grown, reader.allowance)
    check_forest(forest)
    if components is not None:
        check_components(forest, components["intercept"], components["sums"])
        forest.decomposed.append((components["intercept"], components["sums"]))
    if exported:
        reader.allowance.claim(16 * len(forest.leaves.families) * len(forest.design.names))
        object.__setattr__(forest, "forest", exported_families(forest))
    return forest


FOREST = Codec(_write_forest, _read_forest, _FOREST_FIELDS.fields)


PRUNING = record(
    Pruning,
    rule=TEXT,
    tau=NUMBER,
    intercept=converted(NUMBERS, np.atleast_1d, intercept_of),
    beta=converted(mapping(NUMBER), pd.Series.to_dict, beta_of),
    sets=sequence(NAMES),
    components=TABLE,
    oob=optional(TABLE),
    cv=optional(TABLE),
    select=TEXT,
    select_by=TEXT,
    fold_id=optional(array(np.int32, 1)),
    seed=optional(INTEGER),
    criterion=optional(TEXT),
)

PANELS = record(Panels, S=NAMES, C=NAMES, cuts=mapping(NUMBERS), forest_panels=INTEGER, kept=FLAG)
COARSE_PANELS = record(CoarsePanels, **PANELS.fields, q=INTEGERS, var_kept=NUMBER, candidates=TABLE)
DISPLAY = record(
    Display,
    max_panels=INTEGER,
    first=PRUNING,
    coarse=mapping(COARSE_PANELS),
    asis=mapping(PANELS),
    forms=TABLE,
    second=FLAG,
    seconds=NUMBER,
)

TUNE_CONTROL = record(
    tune_control, ladder=TABLE, search=INTEGERS, min_leaf_rows=INTEGERS, neighbours=FLAG
)
TUNING = record(
    Tuning,
    search=TABLE,
    steps=mapping(record(dict, candidates=sequence(TEXT, list), chosen=TEXT)),
    settings=record(
        dict,
        n_try_split_points=INTEGER,
        share_candidates=NUMBER,
        min_leaf_rows=INTEGER,
        n_splits=INTEGER,
    ),
    control=TUNE_CONTROL,
    seconds=NUMBER,
)

PRUNED = record(
    lambda **fields: check_pruned(PrunedModel(**fields)),
    **PRUNING.fields,
    fit=FOREST,
    store=BOX_SUMS,
    display=optional(DISPLAY),
    tune=optional(TUNING),
)

MODEL = one_of(forest=(Forest, FOREST), pruned=(PrunedModel, PRUNED))
