"""The text that a model prints."""

import textwrap
from collections.abc import Iterator
from itertools import starmap

import numpy as np

from .. import checks
from ..messages import counted
from .fit import Fit
from .forest import ForestRecord
from .pruned import PrunedRecord, Pruning, Simplification

#: A label and its text.
Field = tuple[str, str]

_MOST_NAMES = 30
_MOST_READABLE = 50
_ROLES = ("weights", "offset", "groups")
_RULES = {"D": "kept as they are", "R": "rescaled by a refit"}


def title_of(model: Fit) -> str:
    """Say what kind of model this is."""
    title = f"Random Planted Forest for {model.mode}"
    return f"Pruned {title}" if isinstance(model, PrunedRecord) else title


def describe(model: Fit, n_show: int = 20, in_full: bool = True) -> str:
    """Describe a model, with up to `n_show` components, and `in_full` how it was chosen."""
    blocks = [[title_of(model), *starmap(_field, facts(model))]]
    if isinstance(model, PrunedRecord):
        blocks.append(_components(model, checks.integer("n_show", n_show, 0)))
    blocks += [[textwrap.fill(remark, 100) for remark in remarks(model)]]
    if in_full:
        blocks.append(list(starmap(_field, choices(model))))
    return "\n\n".join("\n".join(lines) for lines in blocks if lines)


def facts(model: Fit) -> Iterator[Field]:
    """Say what was fitted, what its scores mean, and how well it predicts."""
    design, objective, outcome = model.design, model.objective, model.design.outcome
    yield ("Formula", design.formula) if design.formula else ("Predictors", _names(design.names))
    for role in _ROLES:
        if (source := getattr(design, role)) is not None:
            yield role.capitalize(), source.name or "a vector"
    if model.params.monotone:
        ways = [f"{'rises' if sign > 0 else 'falls'} with {k}" for k, sign in model.params.monotone]
        yield "Monotone", _names(tuple(ways))
    if outcome.classes is not None and len(outcome.classes) == 2:
        first, second = outcome.classes
        yield "Scores", f"{objective.score_name(f'{outcome.name} = {second}')}, against {first}"
    elif outcome.classes is not None:
        yield "Scores", objective.score_name(f"each class: {_names(outcome.classes)}")
    elif objective.is_multiplicative:
        name = objective.score_name(f"the mean of {outcome.name}")
        yield "Scores", f"{name} ({objective.loss} loss)"
    if (estimate := model.estimate) is not None:
        error, constant = objective.error(np.array([estimate.loss, estimate.constant_loss]))
        how = "by cross-validation" if getattr(model, "select_by", "") == "cv" else "out of bag"
        text = f"{objective.metric} {_rounded(error)} on new rows, estimated {how}"
        yield "Error", f"{text}; a constant has {_rounded(constant)}"
    if isinstance(model, PrunedRecord):
        if model.simplification is not None:
            yield "Simplified", _simplification(model, model.simplification)
        values = [f"{value:.6g}" for value in objective.reported(model.terms[0])]
        if len(values) > 1:
            values = [f"{k}: {v}" for k, v in zip(outcome.classes or (), values, strict=True)]
        yield "Intercept", ", ".join(values)


def _simplification(model: Fit, simple: Simplification) -> str:
    lost = ("" if simple.is_measured else "about ") + _percent(simple.variance_lost)
    text = f"to at most {simple.max_bands} bands a predictor, which lost {lost} of the variance"
    if simple.errors is not None:
        rise = simple.errors[1] / (simple.errors[0] or 1) - 1
        text += f" and changed the {model.objective.metric} on its rows by {rise:+.2%}"
    return text if model.estimate is None else f"{text}. The error above is from before"


def remarks(model: Fit) -> Iterator[str]:
    """Say what a reader might otherwise get wrong, or not know to ask for."""
    if isinstance(model, PrunedRecord):
        shares = model.components.loc[model.components["kept"], "model_share"]
        if shares.max() > 1.005 or shares.sum() > 1.1:
            yield "Shares can exceed 100%, alone or in all: correlated components partly cancel."
        if len(shares) > _MOST_READABLE:
            engine = "" if model.params.engine == "fast" else 'engine="fast", and if need be '
            yield f"For a model that fits on a page, fit with {engine}max_components=20."
    if model.departures:
        has_roles = any(getattr(model.design, role) for role in _ROLES)
        r_can_fit = "r" in model.objective.engines and not has_roles
        hint = ', which engine="r" gives' if r_can_fit else ""
        yield f"This model departs from R's{hint}:"
        yield from (f"- {sentence}" for sentence in model.departures)


def choices(model: Fit) -> Iterator[Field]:
    """Say how the forest was grown, and how a pruned model's components were chosen."""
    yield from _growth(model)
    if isinstance(model, PrunedRecord):
        yield from _choice(model) if model.size_path is None else _choice_of_size(model)
        return
    params = model.params
    shown = ["learning_rate"]
    if params.engine != "fast":
        shown = ["split_structure", "n_try_split_points", "share_candidates", "max_candidates"]
        shown += ["split_decay_rate", "delete_leaves"] + ["exact_step"] * (params.loss == "logit")
    shown += ["min_leaf_rows"] * (params.min_leaf_rows > 1)
    shown += [name for name in ("deterministic", "exact_draw") if getattr(params, name)]
    shown += ["loss", "nthreads"] + ["seed"] * (params.seed is not None)
    if not isinstance(model, ForestRecord):
        yield "State", "not kept (see keep_forest)"
    elif model.purified_order:
        yield "State", f"purified up to order {model.purified_order}"
    else:
        yield "State", "not purified"
    yield "Settings", ", ".join(f"{name}={getattr(params, name)!r}" for name in shown)


def _components(model: PrunedRecord, n_show: int) -> list[str]:
    kept = model.components[model.components["kept"]]
    top = kept.sort_values("model_share", ascending=False, kind="stable").head(n_show)
    width = max(map(len, top["component"]), default=0)
    head = ", by share of the model's variance:" if len(kept) else ": it predicts a constant."
    return [
        counted(len(kept), "component") + head,
        *(
            f"  {k:<{width}}  {_percent(v):>7}"
            for k, v in zip(top["component"], top["model_share"], strict=True)
        ),
        *[f"  and {len(kept) - n_show:,} more"] * (len(kept) > n_show),
    ]


def _rounded(value: float, digits: int = 3) -> str:
    return f"{value:,.0f}" if 1000 <= value < 1e12 else f"{value:#.{digits}g}".rstrip(".")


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


def _growth(forest: Fit) -> Iterator[Field]:
    params, chosen, path = forest.params, forest.splits_oob, forest.oob_path
    families = "1 family" if params.n_families == 1 else f"{params.n_families:,} families"
    text = (
        f"{families} of {counted(params.n_splits or 0, 'split')}, "
        f"{counted(len(forest.design.names), 'predictor')}, "
        f"interactions up to order {params.max_interaction}"
    )
    yield "Forest", f'{text}, engine="fast"' if params.engine == "fast" else text
    if chosen is not None and path is not None:
        measure = forest.objective.metric
        error = path[path["n_splits"] == chosen.n_splits].to_numpy()[0, 1]
        end = "reached its limit of" if chosen.capped else "stopped at"
        text = f"chosen out of bag ({measure} {_rounded(error, 4)})"
        text += f"; the search {end} {chosen.stopped_at:,}"
        yield "Splits", text
    if forest.level is not None:
        shifts = ", ".join(f"{shift:+.3g}" for shift in forest.level)
        yield "Level", f"{shifts} added to the forest's scores, so that its totals are the observed"
    if params.interaction_constraints:
        groups = [f"{{{_names(group)}}}" for group in params.interaction_constraints]
        yield "Constraints", _names(tuple(groups))
    if params.keep_level_order:
        yield "Level order", f"as given for {_names(params.keep_level_order)}"


def _pruning(pruning: Pruning, noun: str) -> str:
    table = pruning.components
    if pruning.tau == np.inf:
        return f"none of {counted(len(table), noun)}, as no choice of them beat a constant"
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


def _choice(model: PrunedRecord) -> Iterator[Field]:
    display = model.display
    first = model if display is None else display.first
    yield "Pruning", _pruning(first, "nonzero component")
    table = first.cv if first.oob is None else first.oob
    if table is not None and first.fold_id is not None:
        method = "out of bag" if first.select_by == "oob" else "by cross-validation"
        aim = "the lowest error"
        aim = aim if first.select == "min" else f"the sparsest within one standard error of {aim}"
        folds = f"{first.fold_id.max()} folds (seed {first.seed})"
        yield "Choice", f"{aim}, among {len(table)} candidates {method}, {folds}"
    if display is not None and display.second:
        yield "Re-pruning", _pruning(model, "component") + ", after coarsening"
        coarse = [
            f"{name} cut along "
            + " and ".join(f"{k} into {len(cuts) + 1}" for k, cuts in form.cuts.items())
            + f" (keeps {form.var_kept:.1%} of its variance)"
            for name, form in display.coarse.items()
            if form.kept
        ]
        more = f"; and {len(coarse) - 5:,} more" * (len(coarse) > 5)
        if coarse:
            yield "Coarsened", "; ".join(coarse[:5]) + more
    if model.tune is not None:
        settings = ", ".join(f"{name}={value}" for name, value in model.tune.settings.items())
        yield "Tuned", f"{settings}, the best of {counted(len(model.tune.search), 'trial')}"


def _choice_of_size(model: PrunedRecord) -> Iterator[Field]:
    path, params = model.size_path, model.params
    assert path is not None
    best = path.nsmallest(1, "error").iloc[0]
    text = "the fewest components whose out-of-bag error is close to the lowest"
    if params.max_components is not None:
        text += f", and at most {params.max_components:,}"
    text += f"; the lowest {model.objective.metric} was {_rounded(best['error'], 4)}"
    yield "Choice", f"{text}, with {counted(best['n_components'], 'component')} (see size_path)"
    if params.keep:
        yield "Always kept", _names(params.keep)
