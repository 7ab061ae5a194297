"""The text that a model prints."""

import textwrap
from collections.abc import Iterator

import numpy as np

from .. import checks
from ..messages import counted
from .fit import Fit
from .forest import ForestRecord
from .pruned import PrunedRecord, Pruning

_MOST_NAMES = 30
_RULES = {"D": "kept as they are", "R": "rescaled by a refit"}


def describe_forest(forest: Fit) -> str:
    """Describe a forest's task, size and settings."""
    params = forest.params
    shown = ["split_structure", "n_try_split_points", "share_candidates", "max_candidates"]
    shown += ["split_decay_rate", "delete_leaves"]
    shown += ["min_leaf_rows"] * (params.min_leaf_rows > 1)
    shown += ["exact_step"] * (params.loss == "logit")
    shown += [name for name in ("deterministic", "exact_draw") if getattr(params, name)]
    shown += ["nthreads"] + ["seed"] * (params.seed is not None)
    if not isinstance(forest, ForestRecord):
        state = "not kept (see keep_forest)"
    elif forest.purified_order:
        state = f"purified up to order {forest.purified_order}"
    else:
        state = "not purified"
    lines = [
        *_heading(forest, "Random Planted Forest"),
        *_growth(forest),
        _field("State", state),
        _field("Settings", ", ".join(f"{name}={getattr(params, name)!r}" for name in shown)),
    ]
    return "\n".join(lines)


def describe_pruned(model: PrunedRecord, n_show: int) -> str:
    """Describe a pruned model's components, and how they were chosen."""
    n_show = checks.integer("n_show", n_show, 0)
    kept = model.components[model.components["kept"]]
    kept = kept.sort_values("model_share", ascending=False, kind="stable")
    values = [f"{value:.6g}" for value in model.objective.reported(model.terms[0])]
    if len(values) > 1:
        classes = model.design.outcome.classes or ()
        values = [f"{label}: {value}" for label, value in zip(classes, values, strict=True)]
    lines = [
        *_heading(model, "Pruned Random Planted Forest"),
        _field("Intercept", ", ".join(values)),
        "",
        counted(len(kept), "component") + ", by share of the model's variance:" * (len(kept) > 0),
    ]
    top = kept.head(n_show)
    width = max(map(len, top["component"]), default=0)
    for name, share in zip(top["component"], top["model_share"], strict=True):
        lines.append(f"  {name:<{width}}  {_percent(share):>7}")
    if len(kept) > n_show:
        lines.append(f"  and {len(kept) - n_show:,} more")
    return "\n".join([*lines, "", *_growth(model), *_choice(model)])


def _field(label: str, text: str) -> str:
    head = f"{label + ':':<13}"
    return textwrap.fill(
        text, 100, initial_indent=head, subsequent_indent=" " * len(head), break_on_hyphens=False
    )


def _percent(share: float) -> str:
    return f"{np.format_float_positional(100 * share, 2, fractional=False, trim='-')}%"


def _names(names: tuple[object, ...]) -> str:
    more = f" and {len(names) - _MOST_NAMES:,} more" * (len(names) > _MOST_NAMES)
    return ", ".join(map(str, names[:_MOST_NAMES])) + more


def _heading(model: Fit, title: str) -> Iterator[str]:
    design = model.design
    yield f"{title} for {model.mode}"
    if design.formula is not None:
        yield _field("Formula", design.formula)
    else:
        yield _field("Predictors", _names(design.names))
    if design.outcome.classes is not None:
        yield _field("Classes", f"{_names(design.outcome.classes)} ({model.params.loss} loss)")


def _growth(forest: Fit) -> Iterator[str]:
    params, chosen, path = forest.params, forest.splits_oob, forest.oob_path
    families = "1 family" if params.n_families == 1 else f"{params.n_families:,} families"
    yield _field(
        "Forest",
        f"{families} of {counted(params.n_splits or 0, 'split')}, "
        f"{counted(len(forest.design.names), 'predictor')}, "
        f"interactions up to order {params.max_interaction}",
    )
    if chosen is not None and path is not None:
        measure = forest.objective.metric
        error = path[path["n_splits"] == chosen.n_splits].to_numpy()[0, 1]
        end = "reached its limit of" if chosen.capped else "stopped at"
        text = f"chosen out of bag ({measure} {error:.4g}); the search {end} {chosen.stopped_at:,}"
        yield _field("Splits", text)
    if params.interaction_constraints:
        groups = [f"{{{_names(group)}}}" for group in params.interaction_constraints]
        yield _field("Constraints", _names(tuple(groups)))
    if params.keep_level_order:
        yield _field("Level order", f"as given for {_names(params.keep_level_order)}")


def _pruning(pruning: Pruning, noun: str) -> str:
    table = pruning.components
    text = (
        f"{len(pruning.beta):,} of {counted(len(table), noun)} with a share of at least "
        f"{pruning.tau:g}, {_RULES[pruning.rule]} (rule {pruning.rule})"
    )
    dropped = table[~table["kept"]].set_index("component")["share"]
    if len(dropped):
        text += (
            f"; the other {len(dropped):,} hold {_percent(dropped.sum())} of the variance, the "
            f"largest being {dropped.idxmax()} with {_percent(dropped.max())}"
        )
    return text


def _choice(model: PrunedRecord) -> Iterator[str]:
    display = model.display
    first = model if display is None else display.first
    yield _field("Pruning", _pruning(first, "nonzero component"))
    table = first.cv if first.oob is None else first.oob
    if table is not None and first.fold_id is not None:
        method = "out of bag" if first.select_by == "oob" else "by cross-validation"
        aim = "the lowest error"
        aim = aim if first.select == "min" else f"the sparsest within one standard error of {aim}"
        folds = f"{first.fold_id.max()} folds (seed {first.seed})"
        yield _field("Choice", f"{aim}, among {len(table)} candidates {method}, {folds}")
    if display is not None and display.second:
        yield _field("Re-pruning", _pruning(model, "component") + ", after coarsening")
        coarse = [
            f"{name} cut along "
            + " and ".join(f"{k} into {len(cuts) + 1}" for k, cuts in form.cuts.items())
            + f" (keeps {form.var_kept:.1%} of its variance)"
            for name, form in display.coarse.items()
            if form.kept
        ]
        more = f"; and {len(coarse) - 5:,} more" * (len(coarse) > 5)
        if coarse:
            yield _field("Coarsened", "; ".join(coarse[:5]) + more)
    if model.tune is not None:
        settings = ", ".join(f"{name}={value}" for name, value in model.tune.settings.items())
        yield _field("Tuned", f"{settings}, the best of {counted(len(model.tune.search), 'trial')}")
