"""A pruned model as bands and tables of values: what every export writes down."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats
from ..design import Predictor
from ..design.roles import Source
from ..design.syntax import Expression
from ..design.terms import Input
from ..interpretation.effects import component_at
from ..interpretation.grids import crossed
from ..interpretation.merging import INTERCEPT
from ..interpretation.scales import Scale, names_of
from ..records.fit import record_of
from ..records.pruned import PrunedRecord
from . import formulas


@dataclass(frozen=True, eq=False)
class Axis:
    """The bands of one predictor, numbered from 0.

    Attributes
    ----------
    predictor : Predictor
    cuts : ndarray
        Where each band of a number starts, but the first. Missing values are in the first.
    thresholds : ndarray
        The cuts as new values are compared with them: lower by what rounding may take away.
    levels : list of list
        The levels in each band of a factor, where None is the missing one. Empty for a number.
    points : ndarray
        A coded value in each band.
    """

    predictor: Predictor
    cuts: Floats
    thresholds: Floats
    levels: list[list[Any]]
    points: Floats

    def __len__(self) -> int:
        return len(self.points)

    @property
    def formula(self) -> tuple[Expression, tuple[Input, ...]]:
        """How the predictor's value follows from raw columns, and those columns."""
        name, term = self.predictor.name, self.predictor.term
        if term is None:
            return formulas.column(name), (Input(name, self.predictor.kind, self.predictor.zone),)
        return formulas.portable(term.expression), term.inputs


@dataclass(frozen=True, eq=False)
class Table:
    """A component's reported scores, (cells, scores), with the last axis running fastest."""

    name: str
    axes: tuple[Axis, ...]
    values: Floats

    @property
    def strides(self) -> list[int]:
        """How many cells further each axis's next band is."""
        return [math.prod(map(len, self.axes[i + 1 :])) for i in range(len(self.axes))]


@dataclass(frozen=True, eq=False)
class Rating:
    """A model's tables, and their distinct axes."""

    record: PrunedRecord
    axes: list[Axis]
    tables: list[Table]

    @classmethod
    def of(cls, model: Any, form: str, most: int) -> "Rating":
        """Tabulate a model, unless it has more values than the `most` that a `form` can take."""
        record = record_of(model)
        if not isinstance(record, PrunedRecord):
            raise TypeError(
                "Only a pruned model has tables. Use prune_components() on this forest."
            )
        design, store = record.design, record.store
        # Components with the same cuts of a predictor share an axis.
        axes: dict[tuple[int, bytes], Axis] = {}
        layouts, size = {}, 0
        for index, columns in enumerate(store.columns):
            name = design.component_name(columns)
            cuts = dict(zip(columns, store.own_cuts(index), strict=True))
            keys = [(k, cuts[k].tobytes()) for k in design.positions(name)]
            axes |= {key: _axis(record, key[0], cuts[key[0]]) for key in keys if key not in axes}
            layouts[name] = keys
            size += math.prod(len(axes[key]) for key in keys) * Scale(record).width
            if size > most:
                raise too_large(form, f"its tables have more than {most:,} values")
        tables = []
        for name, keys in layouts.items():
            points = crossed([axes[key].points for key in keys])
            values = component_at(record, [k for k, _ in keys], points, record.threads(None))
            tables.append(Table(name, tuple(axes[key] for key in keys), values))
        return cls(record, list(axes.values()), tables)

    @property
    def intercept(self) -> Floats:
        """The reported score, or scores, before any component."""
        return self.record.objective.reported(self.record.terms[0])

    @property
    def with_intercept(self) -> list[Table]:
        """The tables, after one of a single cell that holds the intercept."""
        return [Table(INTERCEPT, (), self.intercept[None]), *self.tables]

    @property
    def predictions(self) -> list[str]:
        """The names of the columns of ``predict``."""
        return [f".pred_{label}" for label in self.record.design.outcome.classes or ()] or [".pred"]

    def offset(self, source: Source | None) -> tuple[Expression, tuple[Input, ...]]:
        """Return how an offset follows from raw columns, and those columns."""
        if source is None or source.name is None:
            return formulas.constant(0), ()
        if source.term is None:
            return formulas.column(source.name), (Input(source.name, "number"),)
        return formulas.portable(source.term.expression), source.term.inputs


def score_names(record: PrunedRecord, stem: str) -> list[str]:
    """Name a column for each reported score."""
    return names_of(stem, Scale(record).classes)


def too_large(form: str, cause: str) -> ValueError:
    """Return the error for a model that a format cannot take."""
    return ValueError(
        f"The model is too large for {form}: {cause}. Export model.simplify() instead, with fewer "
        "max_bands if need be, or fit fewer components."
    )


def _axis(record: PrunedRecord, k: int, cuts: Floats) -> Axis:
    """Return the bands that these cuts make of the predictor in column `k`."""
    predictor = record.design.predictors[k]
    if predictor.kind == "factor":
        codes = {level: code for code, level in enumerate(predictor.levels, 1)}
        groups = {} if record.simplification is None else record.simplification.groups
        cells = groups.get(predictor.name) or cuts.searchsorted([*codes.values()], "right").tolist()
        unused = set(predictor.unused_levels)
        bands: dict[int, list[Any]] = {}
        for level in predictor.given_levels:
            if level not in unused:
                bands.setdefault(cells[codes[level] - 1], []).append(level)
        points = np.array([codes[levels[0]] for levels in bands.values()], float)
        return Axis(predictor, cuts, cuts, list(bands.values()), points)
    thresholds = cuts if record.rounding is None else record.rounding.thresholds(k, cuts)
    if predictor.term and formulas.is_rounded(predictor.term.expression):
        # Another program may compute the term a few last digits lower than a cut that it equals.
        margins = 1e-14 * np.abs(np.where(np.isfinite(cuts), cuts, 0))
        thresholds = np.minimum(thresholds, cuts - margins - 2e-16 * (cuts != 0))
    return Axis(predictor, cuts, thresholds, [], np.r_[np.nan, cuts])
