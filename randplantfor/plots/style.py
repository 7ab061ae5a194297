"""The look that all plots share, set on each artist so that rcParams stay as they are."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps, pyplot
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text

from .. import checks
from ..interpretation.words import number_text
from .text import LARGE, NORMAL, SMALL, shortened, shortened_apart, text_width, wrapped
from .value_ticks import value_ticks

INK, MUTED, RULE, SHADE = "#22303c", "#66727e", "#aeb6be", "#d5dae0"
BLUE, RED = "#2470b3", "#cf3a4e"
WHITE = "#f8f7f5"
DIVERGING = LinearSegmentedColormap.from_list(
    "effect", ["#14467d", "#3787c8", "#a5cdea", WHITE, "#f6b8a6", "#dc5a55", "#96152f"]
)
SEQUENTIAL = LinearSegmentedColormap.from_list(
    "amount", colormaps["viridis"](np.linspace(0.05, 0.9, 32))
)
# After Okabe and Ito: these stay apart under the common kinds of colour blindness.
_DISTINCT = (BLUE, "#e58a1f", "#1a9e77", "#c765a3", "#62b6e8", "#8a6238", "#c9b922")

#: The place of a legend that can cover nothing.
BESIDE: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)}


def colours(count: int, ordered: bool = False) -> list[Any]:
    """Return colours for a few series, in a sequence if the series have an order."""
    if count > len(_DISTINCT) or (ordered and count > 2):
        return list(SEQUENTIAL(np.linspace(0, 1, count)))
    return list(_DISTINCT[:count])


def new_figure(width: float, height: float) -> Figure:
    """Open a figure of this size in inches."""
    figure = pyplot.figure(figsize=(width, height), layout="constrained")
    engine: Any = figure.get_layout_engine()
    engine.set(w_pad=0.07, h_pad=0.07, wspace=0, hspace=0)
    return figure


def panels(
    ax: Axes | None,
    count: int,
    width: float,
    height: float,
    labels: float = 0.7,
    most_across: int = 3,
) -> list[Axes]:
    """Return the user's axes, or `count` new ones of this size in inches.

    Titles are wrapped before the layout is final, so `labels` estimates the inches that tick
    labels and keys will take from the width.
    """
    if ax is not None:
        return [only_panel(ax, count)]
    across = min(count, most_across)
    down = math.ceil(count / across)
    figure = new_figure(width * across, height * down)
    margins = {"left": labels / (width * across), "right": 1 - 0.2 / (width * across)}
    made = figure.subplots(down, across, squeeze=False, gridspec_kw=margins).ravel().tolist()
    for spare in made[count:]:
        spare.remove()
    return [tidy(panel) for panel in made[:count]]


def only_panel(ax: Any, count: int) -> Axes:
    """Check an ``ax`` argument."""
    if not isinstance(ax, Axes):
        raise TypeError(f"ax must be one matplotlib Axes, not {type(ax).__name__}.")
    if count > 1:
        raise ValueError(
            f"This plot has {count} panels, and ax is one. Leave out ax, or if the panels are "
            "classes, choose one with class_."
        )
    return tidy(ax)


def tidy(ax: Axes) -> Axes:
    """Give axes light spines and small ticks."""
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set(color=RULE, linewidth=0.8)
    ax.tick_params(labelsize=SMALL, color=RULE, labelcolor=MUTED, length=3, pad=2.5)
    ax.set_axisbelow(True)
    ax.grid(False)
    return ax


def measure(axis: Axis, label: str = "", ratios: bool = False) -> None:
    """Make an axis one of plain numbers, or of logarithms labelled as ratios, with a faint grid."""
    inches_per_tick = 0.3
    if axis is axis.axes.xaxis:
        widest = text_width(number_text(np.abs(axis.get_view_interval()).max()))
        inches_per_tick = max(0.75, widest)
    count = int(np.clip(length(axis) / inches_per_tick, 3, 8))
    locator, formatter = value_ticks(count, ratios)
    axis.set_major_locator(locator)
    axis.set_major_formatter(formatter)
    axis.grid(True, color=SHADE, linewidth=0.5, alpha=0.6)
    name_axis(axis, label)


def name_axis(axis: Axis, label: str, note: str = "") -> None:
    """Label an axis, in lines that fit along it."""
    text = wrapped(label, 1.05 * length(axis), NORMAL)
    if note:
        fits = text_width(text + note, NORMAL) < 0.8 * length(axis)
        text += f" ({note})" if fits else f"\n({note})"
    axis.set_label_text(text, fontsize=NORMAL)


def length(axis: Axis) -> float:
    """Return an axis's length in inches."""
    box = axis.axes.bbox
    return float(box.width if axis is axis.axes.xaxis else box.height) / axis.axes.figure.dpi


def titled(axes: Sequence[Axes], title: str, note: str) -> Figure:
    """Finish a plot with a title over its panel or panels, and under that a note in small type."""
    ax = axes[0]
    figure: Any = ax.figure
    if len(axes) == 1:
        note = wrapped(note, length(ax.xaxis), SMALL, 8)
        pad = 7 + 1.25 * SMALL * len(note.splitlines())
        title = wrapped(title, length(ax.xaxis), 1.12 * LARGE)
        ax.set_title(title, loc="left", fontsize=LARGE, fontweight="bold", pad=pad)
        look: dict[str, Any] = {"fontsize": SMALL, "color": MUTED, "va": "bottom"}
        ax.annotate(note, (0, 1), (0, 4), "axes fraction", "offset points", **look)
    else:
        width, height = figure.get_size_inches()
        strip = heading_height(note, width)
        figure.set_size_inches(width, height + strip)
        figure.get_layout_engine().set(rect=(0, 0, 1, height / (height + strip)))
        heading(figure, title, note, LARGE)
    return finished(axes)


def _note_lines(note: str, width: float) -> str:
    # At a low resolution, hinting makes small type wider.
    return wrapped(note, 0.93 * width - 0.2, SMALL, 10)


def heading_height(note: str, width: float) -> float:
    """Return the inches that `heading` takes."""
    return 0.4 + 0.16 * len(_note_lines(note, width).splitlines())


def heading(area: Any, title: str, note: str, size: float) -> None:
    """Write a title and a note at the top of a figure, or of a part of one."""
    width, height = area.bbox.size / area.dpi
    title, note = wrapped(title, width, 1.15 * size, 1), _note_lines(note, width)
    place = {"x": 0.12 / width, "va": "top", "parse_math": False, "usetex": False}
    area.text(y=1 - 0.1 / height, s=title, fontsize=size, fontweight="bold", **place)
    below = 1 - (0.17 + size / 72) / height
    area.text(y=below, s=note, fontsize=SMALL, color=MUTED, linespacing=1.4, **place)


def legend(
    owner: Any, handles: Sequence[Any], labels: Sequence[str], title: str = "", **place: Any
) -> None:
    """Add a legend to axes or a figure."""
    made = owner.legend(
        handles,
        # matplotlib would leave out a label that starts with an underscore.
        ["x"] * len(labels),
        title=shortened(title, 24) or None,
        fontsize=SMALL,
        title_fontsize=SMALL,
        alignment="left",
        handlelength=1.3,
        handletextpad=0.5,
        columnspacing=1.1,
        labelspacing=0.3,
        **{"frameon": False, **place},
    )
    for text, label in zip(made.get_texts(), labels, strict=True):
        text.set_text(label)


def key(owner: Any, names: Sequence[str], colours: Sequence[Any], title: str, **place: Any) -> None:
    """Add a legend of coloured lines, by default beside a panel."""
    handles = [Line2D([], [], color=colour, lw=2.5) for colour in colours]
    beside = BESIDE | {"ncols": math.ceil(len(names) / 18)}
    legend(owner, handles, shortened_apart(names, 20), title, **place or beside)


def colour_bar(
    mappable: Any, axes: Sequence[Axes], label: str, ratios: bool = False, **options: Any
) -> Any:
    """Add a slim colour bar beside some axes."""
    figure: Any = axes[0].figure
    width, height = figure.bbox.size / figure.dpi
    place = {"pad": 0.08 / width, "fraction": 0.12 / width, "aspect": 9 * min(height, 3.4)}
    bar = figure.colorbar(mappable, ax=list(axes), **place, **options)
    bar.outline.set_visible(False)
    bar.ax.tick_params(labelsize=SMALL, labelcolor=MUTED, length=0)
    bar.locator, bar.formatter = value_ticks(5, ratios)
    bar.set_label(wrapped(label, 0.7 * min(height, 3.4), SMALL), fontsize=SMALL)
    as_written(bar.ax)
    return bar


def as_written(artist: Any) -> None:
    """Keep all text in an artist from being read as mathtext or TeX."""
    for text in artist.findobj(Text):
        text.set(parse_math=False, usetex=False)


def finished(axes: Sequence[Axes]) -> Figure:
    """Return the figure of axes that have been drawn on."""
    for ax in axes:
        as_written(ax)
    figure: Figure = axes[0].figure.figure
    return figure


def how_many(top: float, available: int) -> int:
    """Check a ``top`` argument, and return how many to draw."""
    return available if top == math.inf else min(available, checks.integer("top", top))
