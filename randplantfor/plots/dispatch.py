"""The one call that draws."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from .. import checks
from ..inference.stability import Stability
from ..messages import suggestion
from ..records.forest import Forest
from ..records.model import Model

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot(
    x: Model | pd.DataFrame | Stability,
    name: str | list[str] | None = None,
    *,
    type: str | None = None,
    **options: Any,
) -> "Figure":
    """Draw a model, one of its components, or a result such as that of `partial_dependence`.

    Parameters
    ----------
    x : PrunedModel, Forest, Stability or data frame
        A data frame must come from `effect`, `importance`, `explain`, `shap_values`,
        `partial_dependence`, `ice`, `ale`, `interaction_strength` or `permutation_importance`.
    name : str or list of str, optional
        A component, such as ``"x1"`` or ``"x1:x3"``. Of two numbers, the first runs across.
    type : str, optional
        For a model: "effects", the components on one page, which is a pruned model's default;
        "tree", one family's splits, which is a forest's; "boxes", that family's leaves, or after
        `purify` its components; "importance"; "oob_path"; "pruning"; or "tuning".

    Other Parameters
    ----------------
    ax : matplotlib.axes.Axes
        Where to draw a picture of one panel.
    data : data frame
        For components, rows to show as a rug or as dots; by default the training rows, if the
        model holds them. For "importance", the rows to measure on. For SHAP values, the rows that
        they came from, which colour the dots.
    unknown : {"error", "average"}
        With `data`, as in `predict`.
    class_ : str
        One of three or more classes. By default all, or the first for "tree" and "boxes".
    bands : Stability
        Adds the spread of the refits to the components that are drawn as lines or bars.
    top : int or math.inf
        How many components, bars or curves to draw. The rest are counted in a note.
    common_scale : bool
        For "effects": whether the main effects share their vertical scale, as they do by default.
    by : str
        For "importance", as in `importance`. For a `Stability`, "component" or "predictor".
    family : int
        For "tree" and "boxes": the family, from 1.
    max_interaction : int
        For "tree" and "boxes": the most predictors of a tree that is drawn, by default 2.
    trees : list of str
        For "tree" and "boxes": the trees to draw, named like components.
    factor_levels : bool
        For "tree" and "boxes": whether to write levels, as by default, or their codes.

    Returns
    -------
    matplotlib.figure.Figure
        It is not shown. Call its ``savefig``, or ``matplotlib.pyplot.show``.
    """
    draw = _drawer(x, name, type)
    arguments = [x] if name is None else [x, name]
    known = list(inspect.signature(draw).parameters)[len(arguments) :]
    for option in (option for option in options if option not in known):
        raise TypeError(f"This plot does not take {option}. {suggestion(option, known)}")
    figure = draw(*arguments, **options)
    vars(figure)["_repr_mimebundle_"] = partial(_leave_pyplot, figure)
    return figure


def _leave_pyplot(figure: "Figure", **_: Any) -> None:
    """Keep a notebook that shows a figure as a cell's result from showing it again at the end."""
    from matplotlib import pyplot

    # Any other backend has a window or a widget, which must stay open.
    if pyplot.get_backend().endswith("inline"):
        pyplot.close(figure)


def _drawer(x: Any, name: Any, kind: str | None) -> "Callable[..., Figure]":
    from . import boxes, choices, dependence, diagram, explanations, pages, rankings

    of_models: dict[str, Callable[..., Figure]] = {
        "effects": pages.overview,
        "tree": diagram.split_diagram,
        "boxes": boxes.boxes,
        "importance": rankings.model_importance,
        "oob_path": choices.oob_path,
        "pruning": choices.pruning,
        "tuning": choices.tuning,
    }
    of_tables: dict[Any, Callable[..., Figure]] = {
        "effect": dependence.on_grid,
        "partial_dependence": dependence.on_grid,
        "ale": dependence.on_grid,
        "ice": dependence.ice,
        "explanation": explanations.waterfall,
        "shap": explanations.swarm,
        "importance": rankings.importance,
        "interaction_strength": rankings.interaction_strength,
        "permutation_importance": rankings.permutation_importance,
    }
    if isinstance(x, Model):
        if name is None:
            default = "tree" if isinstance(x, Forest) else "effects"
            return of_models[default if kind is None else checks.choice("type", kind, of_models)]
        if kind not in (None, "effects"):
            raise ValueError("Pass either a component's name or a type.")
        if isinstance(name, int):
            raise TypeError(f"name must be a component. For a family, write family={name}.")
        return pages.one_component
    if name is not None or kind is not None:
        raise TypeError("name and type are for a model. A result is drawn by plot(result).")
    if isinstance(x, Stability):
        return rankings.stability
    if isinstance(x, pd.DataFrame) and x.attrs.get("kind") in of_tables:
        return of_tables[x.attrs["kind"]]
    raise TypeError(
        "plot() draws a model made by rpf(), or a table as importance(), partial_dependence() and "
        f"the like return it, and this {x.__class__.__name__} is neither."
    )
