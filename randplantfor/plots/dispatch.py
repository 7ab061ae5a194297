"""The one call that draws."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from .. import checks
from ..inference.stability import Stability
from ..interpretation import Diagnosis
from ..messages import suggestion
from ..records.fit import Fit, record_of
from ..records.pruned import PrunedRecord

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NEITHER = (
    "plot() draws a model made by rpf(), or a table as importance(), partial_dependence() and the "
    "like return it, and this {} is neither."
)


def plot(
    x: Any,
    name: str | list[str] | None = None,
    *,
    type: str | None = None,
    **options: Any,
) -> "Figure":
    """Draw a model, one of its components, or a result such as that of `partial_dependence`.

    Parameters
    ----------
    x : PrunedModel, Forest, Diagnosis, Stability or data frame
        A data frame must come from `effect`, `importance`, `explain`, `shap_values`,
        `partial_dependence`, `ice`, `ale`, `interaction_strength`, `permutation_importance` or
        `diagnose`.
    name : str or list of str, optional
        A component, such as ``"x1"`` or ``"x1:x3"``. Of two numbers, the first runs across.
    type : str, optional
        For a model: "effects", the components on one page, which is a pruned model's default;
        "tree", one family's splits, which is a forest's; "boxes", that family's leaves, or after
        `purify` its components; "importance"; "size"; "oob_path"; "pruning"; or "tuning". For the
        result of `explain`: "waterfall", the default; "force"; or "decomposition".

    Other Parameters
    ----------------
    ax : matplotlib.axes.Axes
        Where to draw a picture of one panel.
    data : data frame
        For components, rows to show as a rug or as dots; by default the training rows, if the
        model holds them. For "importance", the rows to measure on. For SHAP values, the rows that
        they came from, which colour the dots.
    weights, unknown
        With `data`, as in `importance`.
    merge : dict
        For components and "importance": predictors to read as one, as in `explain`.
    reference, ratios
        For components: draw them against a reference, as in `effect`.
    bands : Bands or Stability
        For components: the intervals of `uncertainty`, or the spread of the refits.
    size : float, or pair of floats
        For components and their tables: the width, or the width and the height, in inches.
    colours : str, or list of colours
        For components and their tables: a colour map's name, or the colours of what lowers and
        what raises the score. A list also colours the lines of a few levels or classes.
    class_ : str
        One of three or more classes. By default all, or the first for "tree" and "boxes".
    top : int or math.inf
        How many components, bars or curves to draw. The rest are counted in a note.
    common_scale : bool
        For "effects": whether the main effects all share one vertical scale, or each has its own.
        By default they share one, and those that would look flat on it a finer one.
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

    Raises
    ------
    TypeError
        If `x` is none of these, or the plot does not take an option.
    ValueError
        If the model lacks the component or the record that `type` draws, if a table lacks its
        rows or columns, or if `ax` is given for a picture of several panels.
    """
    x = x if isinstance(x, pd.DataFrame | Stability | Diagnosis) else _record(x)
    draw = _drawer(x, name, type)
    arguments = [x] if name is None else [x, name]
    known = [key for key in inspect.signature(draw).parameters if key != "name"][1:]
    for option in options:
        if option not in known:
            raise TypeError(f"This plot does not take {option}. {suggestion(option, known)}")
    figure = draw(*arguments, **options)
    # IPython calls this method when it shows the figure.
    vars(figure)["_repr_mimebundle_"] = partial(_leave_pyplot, figure)
    return figure


def _leave_pyplot(figure: "Figure", **_: Any) -> None:
    """Keep a notebook that shows a figure as a cell's result from showing it again at the end."""
    from matplotlib import pyplot

    # Any other backend has a window or a widget, which must stay open.
    if pyplot.get_backend().endswith("inline"):
        pyplot.close(figure)


def _record(x: Any) -> Fit:
    try:
        return record_of(x)
    except TypeError:
        raise TypeError(_NEITHER.format(type(x).__name__)) from None


def _drawer(x: Any, name: Any, kind: str | None) -> "Callable[..., Figure]":
    """Return the function that draws this `kind` of plot of `x`."""
    # These load matplotlib, which is slow and is needed only now.
    from . import (
        boxes,
        checking,
        choices,
        dependence,
        diagram,
        explanations,
        pages,
        rankings,
        swarm,
    )

    # For each kind of thing, its types of plot. The first is the default.
    drawers: dict[Any, dict[str, Callable[..., Figure]]] = {
        "model": {
            "effects": pages.effects,
            "tree": diagram.split_diagram,
            "boxes": boxes.boxes,
            "importance": rankings.model_importance,
            "oob_path": choices.oob_path,
            "pruning": choices.pruning,
            "size": choices.size,
            "tuning": choices.tuning,
        },
        "explanation": {
            "waterfall": explanations.waterfall,
            "force": explanations.force,
            "decomposition": explanations.decomposition,
        },
        "effect": {"effect": dependence.on_grid},
        "partial_dependence": {"effect": dependence.on_grid},
        "ale": {"effect": dependence.on_grid},
        "ice": {"curves": dependence.ice},
        "shap": {"swarm": swarm.swarm},
        "importance": {"bars": rankings.importance},
        "interaction_strength": {"bars": rankings.interaction_strength},
        "permutation_importance": {"bars": rankings.permutation_importance},
        "calibration": {"points": checking.calibration},
        "lift": {"curve": checking.lift},
        "by_predictor": {"points": checking.by_predictor},
        "residuals": {"bars": checking.residuals},
        "drift": {"bars": checking.drift},
        Diagnosis: {"overview": checking.overview},
        Stability: {"bars": rankings.stability},
    }
    key = "model" if isinstance(x, Fit) else getattr(x, "attrs", {}).get("kind", type(x))
    if key not in drawers:
        raise TypeError(_NEITHER.format(type(x).__name__))
    if isinstance(x, Diagnosis) and kind in drawers and hasattr(x, str(kind)):
        raise TypeError(f"Draw that table itself, with plot(diagnosis.{kind}).")
    if name is not None:
        if key != "model":
            raise TypeError("name is for a model. A result is drawn by plot(result).")
        if kind not in (None, "effects"):
            raise ValueError("Pass either a component's name or a type.")
        if isinstance(name, int):
            raise TypeError(f"name must be a component. For a family, write family={name}.")
    elif kind is None and key == "model" and not isinstance(x, PrunedRecord):
        kind = "tree"
    types = drawers[key]
    return types[next(iter(types)) if kind is None else checks.choice("type", kind, types)]
