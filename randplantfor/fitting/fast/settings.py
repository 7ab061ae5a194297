"""The defaults of the growth, and its settings as the core reads them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ...arrays import Columns
from ...design import Design, Training
from ...records.fit import objective_of
from ...records.recipe import Recipe

#: For some trees, the only cuts that they may have on some of their predictors, as cells.
AllowedCuts = Mapping[Columns, Mapping[int, Sequence[int]]]

_LEARNING_RATE = 0.5

# From so many rows on, so many families. They average away noise that more rows make smaller.
_FAMILIES = ((200_000, 6), (8000, 10), (2000, 20), (0, 40))

# Rows times families. Each takes some 80 bytes while it grows.
_MOST_HELD = 200_000_000


def with_defaults(recipe: Recipe, training: Training) -> Recipe:
    """Fill in this engine's defaults, and refuse what would take too much memory."""
    if recipe.n_splits is None and len(training) * recipe.n_families > _MOST_HELD:
        raise ValueError(
            f"To choose n_splits, all families are held at once, and {len(training):,} rows times "
            f"{recipe.n_families:,} families exceed the limit of {_MOST_HELD:,}. Lower n_families, "
            "or give n_splits."
        )
    n_families = next(count for least, count in _FAMILIES if len(training) >= least)
    return replace(
        recipe,
        # A small model chooses its own number, once it knows what a family costs.
        n_families=recipe.n_families or (0 if recipe.regrows else n_families),
        learning_rate=recipe.learning_rate or _LEARNING_RATE,
    )


@dataclass(frozen=True)
class Settings:
    """The fields of `Settings` in src/grow/fast/problem.hpp."""

    loss: str
    n_classes: int
    power: float
    learning_rate: float
    max_interaction: int
    min_leaf_rows: int
    interaction_constraints: Sequence[Sequence[int]]
    monotone: Sequence[int]
    has_missing: Sequence[bool]
    factors: Columns
    planted: Sequence[Columns] = ()
    allowed_cuts: AllowedCuts = field(default_factory=dict)

    @classmethod
    def of(cls, recipe: Recipe, design: Design, factors: Columns) -> "Settings":
        """Translate a settled recipe. Each family orders the levels of `factors` for itself."""
        objective, directions = objective_of(recipe, design), dict(recipe.monotone)
        constraints = recipe.interaction_constraints or ()
        return cls(
            **objective.core_loss,
            learning_rate=recipe.learning_rate or _LEARNING_RATE,
            max_interaction=recipe.max_interaction,
            min_leaf_rows=recipe.min_leaf_rows,
            interaction_constraints=[sorted(map(design.position, names)) for names in constraints],
            monotone=[directions.get(name, 0) for name in design.names],
            has_missing=[predictor.has_missing for predictor in design.predictors],
            factors=factors,
        )
