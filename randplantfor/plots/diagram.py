"""A family's splits as a tree, replayed in the order in which they were made."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch

from .. import checks
from ..arrays import Columns, Floats
from ..interpretation.words import number_text
from ..messages import counted
from ..records.fit import Fit
from ..records.leaves import History
from . import style
from .conditions import condition
from .families import FamilyView
from .marks import ink_on
from .text import term_text, text_width

# In inches: a line of the diagram, a box's height, and the room for a fork between two boxes.
_LINE, _BOX, _FORK = 0.25, 0.195, 0.46
_TEXT = 7.5


@dataclass(eq=False)
class Node:
    """A leaf, or what was one until a split replaced it.

    Attributes
    ----------
    box : dict
        The coded lower and upper edge on each predictor of its tree; NaN if open.
    value : ndarray
    column : int
        The predictor whose split made it; -1 for the root.
    is_leaf : bool
    forks : list
        The number and the two halves of each split that it has had.
    """

    box: dict[int, tuple[float, float]]
    value: Floats
    column: int = -1
    is_leaf: bool = True
    forks: "list[tuple[int, Node, Node]]" = field(default_factory=list)

    @property
    def tree(self) -> Columns:
        """The predictors."""
        return tuple(sorted(self.box))


def replay(history: History, root: Node) -> Iterator[Node]:
    """Grow one family from its root, and yield the lower half after each split."""
    nodes, (parents, replaced, _) = [root], history.lineage
    for number, ((*_, k, cell), steps, parent, replaces) in enumerate(
        zip(history.splits.tolist(), history.steps, parents, replaced, strict=True), 1
    ):
        leaf, cut = nodes[parent], history.cuts[k][cell - 1]
        low, high = leaf.box.get(k, (np.nan, np.nan))
        lower, upper = (
            Node(leaf.box | {k: edges}, step + replaces * leaf.value, k)
            for edges, step in zip([(low, cut), (cut, high)], steps.reshape(2, -1), strict=True)
        )
        leaf.forks.append((number, lower, upper))
        leaf.is_leaf = not replaces
        nodes += [lower, upper]
        yield lower


def split_diagram(
    model: Fit,
    ax: Axes | None = None,
    family: int = 1,
    max_interaction: int | None = None,
    trees: Iterable[str] | None = None,
    class_: Any = None,
    factor_levels: bool = True,
    top: float = 30,
) -> Figure:
    """Draw a family as it stood after the first `top` splits of the chosen trees."""
    view = FamilyView.of(model, family, max_interaction, trees, class_)
    history, levels = view.family.grown, checks.flag("factor_levels", factor_levels)
    if not isinstance(history, History):
        raise ValueError(
            "A forest from R has its leaves, but not the history of their splits. "
            'Draw the leaves with type="boxes".'
        )
    n_splits = len(history.splits)
    base = 0 if history.base is None else history.base
    root = Node({}, history.roots[0] * (n_splits == 0) + base)
    most, n_done, n_shown = style.how_many(top, n_splits), 0, 0
    for half in replay(history, root):
        n_done, n_shown = n_done + 1, n_shown + view.shows(half.tree)
        if n_shown == most:
            break
    levelled = _tree_with_level(view, root)
    layout = _Layout(view, root, levels, _recoded(view, history))
    note = (
        "A prediction adds up the coloured leaves whose conditions, and those on the way to them, "
        "hold. Circles number the splits. A dashed line starts a tree, and the leaf that it comes "
        "from stays."
    )
    if levelled is not None and view.shows(levelled):
        note += " Both sides of split 1 include the overall level of the predictions."
    if n_done < n_splits:
        note += f" Shown as it stood after {n_done:,} of {n_splits:,} splits (see top=)."
    if hidden := n_done - layout.n_forks:
        note += f" Not drawn: {counted(hidden, 'split')} of other trees (see max_interaction=)."
    width, height = max(layout.width, 6.5), layout.height
    [ax] = style.panels(ax, 1, width + 0.15, height + 1.0, 0)
    ax.set_axis_off()
    ax.set(xlim=(-0.02, width), ylim=(height, 0))
    layout.draw(ax, levelled)
    return style.titled([ax], f"The splits of {view.title}", note)


def _tree_with_level(view: FamilyView, root: Node) -> Columns | None:
    """Return the first split's tree if both halves have one sign, and so stand for an intercept."""
    if not root.forks:
        return None
    _, lower, upper = root.forks[0]
    return lower.tree if view.value(lower.value) * view.value(upper.value) > 0 else None


def _recoded(view: FamilyView, history: History) -> dict[int, Floats]:
    """For each factor that the family ordered for itself, code the levels as its cuts see them."""
    recoded = {}
    for k, places in zip(history.factors, history.places, strict=True):
        codes = np.arange(1.0, len(view.family.design.predictors[k].levels) + 1)
        cells = history.cuts[k].searchsorted(codes, "right")
        recoded[k] = np.r_[-np.inf, history.cuts[k]][places[0, cells]]
    return recoded


def _has_names(node: Node) -> bool:
    """Whether a node plants a tree. All its forks then have their tree's name above them."""
    return any(lower.tree != node.tree for _, lower, _ in node.forks)


def _drawn_depths(view: FamilyView, root: Node) -> dict[Node, int]:
    """Remove the forks that lead to no chosen tree, and return the depths of the nodes left."""
    nodes, depths = [root], {root: 0}
    for node in nodes:
        halves = [half for _, *pair in node.forks for half in pair]
        nodes += halves
        depths.update(dict.fromkeys(halves, depths[node] + 1))
    wanted = {root}
    for node in reversed(nodes):
        node.forks = [fork for fork in node.forks if wanted.intersection(fork[1:])]
        wanted.update(half for _, *pair in node.forks for half in pair)
        if node.forks or view.shows(node.tree):
            wanted.add(node)
    return {node: depth for node, depth in depths.items() if node in wanted}


class _Layout:
    """Places the nodes in inches: a column for each depth, and a line for each end of a branch."""

    def __init__(
        self, view: FamilyView, root: Node, levels: bool, recoded: dict[int, Floats]
    ) -> None:
        self._view = view
        depths = _drawn_depths(view, root)
        self._nodes = list(depths)
        self.n_forks = len(self._nodes) // 2

        self._texts, widths = {}, np.zeros(max(depths.values()) + 1)
        for node in self._nodes:
            words = "root"
            if node is not root:
                k = node.column
                words = condition(view.family, k, *node.box[k], levels, recoded.get(k))
            has_value = node.is_leaf and (node is not root or node.value.any())
            value = number_text(float(view.value(node.value))) if has_value else ""
            self._texts[node] = words, value
            needed = text_width(words + value, _TEXT) + 0.12 + 0.14 * bool(value)
            widths[depths[node]] = max(widths[depths[node]], needed)
        starts = np.r_[0, np.cumsum(widths + _FORK)]
        self._across = {n: (starts[depths[n]], widths[depths[n]]) for n in self._nodes}
        self._down: dict[Node, float] = {}
        self.width, self.height = starts[-1] - _FORK + 0.3, 0.0
        self._place(root)

    def _place(self, node: Node) -> None:
        for _, *halves in node.forks:
            self.height += 0.7 * _LINE * _has_names(node)
            for half in halves:
                self._place(half)
        if node.forks:
            self._down[node] = (self._down[node.forks[0][1]] + self._down[node.forks[-1][2]]) / 2
        else:
            self._down[node], self.height = self.height + _LINE / 2, self.height + _LINE

    def draw(self, ax: Axes, levelled: Columns | None) -> None:
        """Draw the nodes. The `levelled` tree sets no colour scale: all others would look white."""
        values = {n: float(self._view.value(n.value)) for n in self._nodes if self._texts[n][1]}
        others = [value for node, value in values.items() if node.tree != levelled]
        reach = max(map(abs, others), default=0) or max(map(abs, values.values()), default=0) or 1
        scale: Any = ScalarMappable(Normalize(-reach, reach), style.DIVERGING)
        look: dict[str, Any] = {"fontsize": _TEXT, "va": "center_baseline", "zorder": 4}
        for node in self._nodes:
            (x, width), y, (words, value) = self._across[node], self._down[node], self._texts[node]
            fill = scale.to_rgba(values[node]) if value else "white"
            ink = ink_on(fill) if value else style.MUTED
            edge = style.MUTED if value else style.SHADE
            shape = "round,pad=0,rounding_size=0.04"
            ax.add_artist(
                FancyBboxPatch(
                    (x, y - _BOX / 2), width, _BOX, shape, fc=fill, ec=edge, lw=0.6, zorder=3
                )
            )
            ax.text(x + 0.06, y, words, color=ink, **look)
            ax.text(x + width - 0.06, y, value, color=ink, ha="right", fontweight="bold", **look)
            self._draw_forks(ax, node)

    def _draw_forks(self, ax: Axes, node: Node) -> None:
        start, y = sum(self._across[node]), self._down[node]
        trunk, joint, end = start + 0.1, start + 0.29, start + _FORK
        for number, lower, upper in node.forks:
            top, bottom = self._down[lower], self._down[upper]
            middle = (top + bottom) / 2
            stem = [(start, y), (trunk, y), (trunk, middle), (joint, middle)]
            bracket = [(end, top), (joint, top), (joint, bottom), (end, bottom)]
            dashes: Any = [(0, (3, 2)) if node.is_leaf or lower.tree != node.tree else "-", "-"]
            ax.add_collection(
                LineCollection([stem, bracket], colors=style.MUTED, lw=0.7, ls=dashes)
            )
            ax.scatter([joint], [middle], 125, "white", edgecolors=style.RULE, lw=0.6, zorder=3)
            look: dict[str, Any] = {"ha": "center", "va": "center_baseline", "color": style.INK}
            ax.text(
                joint, middle, str(number), fontsize=6 if number < 100 else 4.5, zorder=4, **look
            )
            if _has_names(node):
                name = self._view.family.design.component_name(lower.tree)
                room = int((self._across[lower][1] + 0.25) / text_width("n", 1.1 * _TEXT))
                text = term_text(name, room)
                ax.text(end, top - 0.7 * _BOX, text, fontsize=_TEXT, fontweight="bold")
