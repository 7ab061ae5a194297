"""The estimate of a component around which its band is laid, and its standard error."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ... import checks
from ...arrays import Columns, Floats, Mask
from ...design import Training
from ...design.recoding import recoded
from ...fitting.parts import Part, PartValues
from ...interpretation.effects import component_at
from ...interpretation.importance import sizes
from ...records.fit import Fit
from ...records.pruned import PrunedRecord, forest_of
from ...records.recipe import Recipe
from ...rng import RRandom
from ...running import Run, serial_blas
from ..refits import refitted
from ..ridge import serial_algebra
from ..terms import Term, knots_for, size_of
from .correction import Correction, corrected

MOST_PAIRS = 20
# A refit has so many times fewer families than the model, since the refits are averaged too.
_FEWER_FAMILIES = 5
_MOST_PAIR_CELLS = 10_000
# Points are evaluated so many at a time, as each has a value for every draw.
_BLOCK = 512


@dataclass(frozen=True, eq=False)
class Estimator:
    """Refits on halves of the rows, each followed by that on the other half, with a correction."""

    model: Fit
    refits: list[Fit]
    correction: Correction

    @classmethod
    def of(
        cls, model: Fit, training: Training, n_refits: int, stream: RRandom, run: Run
    ) -> "Estimator":
        """Refit a model on halves of its rows."""
        terms = _terms(model, training, run)
        strata = model.objective.strata(training.y)
        halves = [training.half(strata, stream) for _ in range(n_refits // 2)]
        halves = [half for first in halves for half in (first, ~first)]
        seed, *seeds = stream.sample(checks.MAX_INT, n_refits + 1).tolist()
        refitter = _Refitter(training, _recipe(model), [term.columns for term in terms])
        results = list(run.fits("Refitting", refitter, list(zip(halves, seeds, strict=True))))
        scores = np.array([result.scores for result in results])
        # Every row is left out of exactly half of the refits.
        left_out = 2 * np.mean(scores * ~np.array(halves)[..., None], axis=0)
        run.phase("Correcting the refits")
        with serial_algebra():
            correction = corrected(model.objective, training, terms, scores, left_out, seed)
        return cls(model, [result.model for result in results], correction)

    @property
    def components(self) -> list[Columns]:
        """The components that have a band, the model's largest first."""
        return [term.columns for term in self.correction.terms]

    def at(self, columns: Columns, points: Floats, origin: Floats | None) -> tuple[Floats, Floats]:
        """Return the estimate and its standard error on the reported scale: (points, scores).

        With an `origin`, they are those of the difference from that point.
        """
        n_refits, results = len(self.refits), []
        for block in np.array_split(points, math.ceil(len(points) / _BLOCK)):
            if origin is None:
                functions = self._functions(columns, block)
            else:
                functions = self._functions(columns, np.r_[block, [origin]])
                functions = functions[:-1] - functions[-1]
            refits, draws = functions[:, :n_refits], functions[:, n_refits:]
            # Halves vary about their mean as an estimate from all rows does about the truth.
            variance = refits.var(axis=1) + np.square(draws).sum(axis=1)
            results.append([refits.mean(axis=1), np.sqrt(variance)])
        estimate, error = np.concatenate(results, axis=1)
        return estimate, error

    def _functions(self, columns: Columns, points: Floats) -> Floats:
        """Evaluate the corrected refits, then the draws of error: (points, functions, scores)."""
        with serial_blas:
            functions = self.model.objective.reported(self.correction.at(columns, points))
        for i, refit in enumerate(self.refits):
            codes = recoded(points, columns, self.model.design, refit.design)
            functions[:, i] += values_of(refit, columns, codes)
        return functions


def values_of(model: Fit, columns: Columns, points: Floats) -> Floats:
    """Evaluate a component on the reported scale. It is 0 if the model lacks it."""
    if columns in model.decomposition()[1].columns:
        return component_at(model, columns, points, 1)
    return model.objective.reported(np.zeros((len(points), model.objective.width)))


class _Refit(NamedTuple):
    model: Fit
    scores: Floats


@dataclass(frozen=True, eq=False)
class _Refitter:
    """Grows a forest on one half, and keeps only its scores and the `wanted` components."""

    training: Training
    recipe: Recipe
    wanted: list[Columns]

    def __call__(self, job: tuple[Mask, int], run: Run) -> _Refit:
        model, rows = refitted(self.training, job[0], self.recipe, job[1], run)
        forest = forest_of(model)
        source = PartValues(forest, run)
        parts = sorted({*source.all()} & {*map(Part, self.wanted)})
        purified = source.intercept, source.box_sums(parts).compacted()
        kept = replace(forest, purified=purified, training=None, in_bag=None, oob_scores=None)
        return _Refit(kept, forest.score_rows(rows.rows, run.nthreads))


def _recipe(model: Fit) -> Recipe:
    """Return the model's settings, limited to its interactions but open to every main effect."""
    params, constraints = model.params, model.params.interaction_constraints
    if isinstance(model, PrunedRecord):
        singles = [(name,) for name in model.design.names if _is_allowed(name, params)]
        constraints = (*model.sets, *singles)
    return replace(
        model.recipe,
        n_splits=params.n_splits,
        n_families=math.ceil(params.n_families / _FEWER_FAMILIES),
        interaction_constraints=constraints,
        prune=False,
        level=False,
        safeguards=False,
    )


def _is_allowed(name: str, params: Recipe) -> bool:
    return any(name in names for names in params.interaction_constraints or [(name,)])


def _terms(model: Fit, training: Training, run: Run) -> list[Term]:
    """Return the model's main effects and largest pairs, and then the other main effects."""
    present = model.decomposition(run.nthreads)[1].columns
    shares = sizes(model, training, "component", run)["share"].to_numpy()
    ranked = [present[i] for i in np.argsort(-shares, kind="stable")]
    singles = [c for c in ranked if len(c) == 1]
    pairs = [c for c in ranked if len(c) == 2][:MOST_PAIRS]
    names = model.design.names
    others = [(k,) for k, name in enumerate(names) if _is_allowed(name, model.params)]
    knots = {c: knots_for(training, c) for c in dict.fromkeys(singles + pairs + others)}
    return [
        Term.of(training, columns, on_axes)
        for columns, on_axes in knots.items()
        if len(columns) == 1 or size_of(on_axes) <= _MOST_PAIR_CELLS
    ]
