"""The choice of a family and of its trees, which the split diagram and the boxes share."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from .. import checks
from ..arrays import Columns, Floats
from ..interpretation.inputs import shown_classes
from ..interpretation.scales import Scale
from ..records.fit import Fit
from ..records.forest import ForestRecord
from ..records.pruned import forest_of


@dataclass(frozen=True, eq=False)
class FamilyView:
    """One family as a forest of its own, the trees to draw, and the class."""

    family: ForestRecord
    title: str
    max_interaction: int
    trees: frozenset[Columns] | None
    score: int

    @classmethod
    def of(
        cls,
        model: Fit,
        family: int,
        max_interaction: int | None,
        trees: str | Iterable[str] | None,
        class_: Any,
    ) -> "FamilyView":
        """Check the arguments of `plot`."""
        forest, classes = forest_of(model).family(family), Scale(model).classes
        design, score, chosen = forest.design, shown_classes(classes, class_)[0], None
        if trees is not None:
            chosen = frozenset(
                checks.distinct("trees", trees, lambda _, t: design.component_columns(t))
            )
            grown = forest.decomposition()[1] if forest.purified_order else forest.leaves.trees
            if absent := chosen.difference(grown.columns):
                name = design.component_name(min(absent))
                raise ValueError(f"Family {family} has no tree {name!r}.")
        if max_interaction is None:
            max_interaction = 2 if chosen is None else max(map(len, chosen))
        title = f"family {family:.0f} of {model.params.n_families:,}"
        title += f", for {classes[score]}" if classes else ""
        return cls(forest, title, checks.integer("max_interaction", max_interaction), chosen, score)

    def shows(self, tree: Columns) -> bool:
        """Whether a tree is drawn."""
        return 0 < len(tree) <= self.max_interaction and (self.trees is None or tree in self.trees)

    def value(self, scores: Floats) -> Any:
        """Return the chosen class's values of internal scores."""
        return self.family.objective.reported(scores)[..., self.score]
