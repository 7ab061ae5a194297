"""A forest's components on its training rows, a block at a time."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Columns, Floats
from ..records.box_sums import BoxSums
from ..records.forest import ForestRecord
from ..running import Run, Tick
from .criterion import OutOfBag

#: Rule R is not tried with more components, so no more out-of-bag columns are ever held at once.
MAX_REFIT = 1000

# Rounding depends on what shares a block, so its size must not depend on the threads.
_BLOCK_BYTES = 32 << 20
_FEWEST_IN_BLOCK = 4
# For the values that are remembered.
_HELD_BYTES = 256 << 20


class Part(NamedTuple):
    """A component, or a coarse form of it: each coarse predictor with its cuts, as cells."""

    columns: Columns
    form: tuple[tuple[int, tuple[int, ...]], ...] = ()


INTERCEPT = Part(())


class PartValues:
    """Computes the values of components, in sample and out of bag, and remembers what fits.

    Wide or tall data have more component values than memory, so everything is handed out one
    component at a time.
    """

    def __init__(self, forest: ForestRecord, run: Run, oob: OutOfBag | None = None) -> None:
        run.phase("Purifying")
        self.forest, self.run, self.oob = forest, run, oob
        self.purifier = forest.purifier(run.nthreads)
        self.training, self.objective = forest.require_training(), forest.objective
        self._column_bytes = 8 * len(self.training) * self.objective.width
        self._means: dict[Part, Floats] = {}
        self._out_of_bag: dict[Part, Floats] = {}
        self.variances: dict[Part, float] = {}  # of the parts that have been computed
        self.intercept: Floats = next(self.in_sample([INTERCEPT]))[0]

    def all(self) -> list[Part]:
        """Return the components that the forest has, by order and then by predictors."""
        return [Part(tuple(columns)) for columns in self.purifier.sets()]

    def block_size(self, n_columns: int) -> int:
        """Return how many components to compute at once, if each takes `n_columns` of values."""
        return max(_FEWEST_IN_BLOCK, _BLOCK_BYTES // (n_columns * self._column_bytes))

    def in_sample(self, parts: Sequence[Part], with_oob: bool = False) -> Iterator[Floats]:
        """Yield each part on the training rows: (n, scores).

        With `with_oob`, the same pass prepares `out_of_bag`, unless there are too many parts.
        """
        with_oob = with_oob and self.oob is not None and len(parts) <= MAX_REFIT
        for block, tick in self._blocks(parts):
            new = [part for part in block if part not in self._means]
            means, out_of_bag = self._compute(new, with_oob, tick)
            self._out_of_bag.update(out_of_bag)
            yield from (means[part] if part in means else self._means[part] for part in block)

    def out_of_bag(self, parts: Sequence[Part]) -> Iterator[Floats]:
        """Yield each part's out-of-bag mean and gap: (2, rows, scores)."""
        for block, tick in self._blocks(parts):
            fresh = self._compute([p for p in block if p not in self._out_of_bag], True, tick)[1]
            if len(parts) <= MAX_REFIT:
                self._out_of_bag.update(fresh)
            yield from (fresh[part] if part in fresh else self._out_of_bag[part] for part in block)

    def at(self, x: Floats, parts: Sequence[Part]) -> Iterator[Floats]:
        """Yield each part at other coded rows: (rows, scores)."""
        for block, _ in self._blocks(parts):
            yield from self.box_sums(block).each(x, nthreads=self.run.nthreads)

    def variances_of(self, sums: Floats) -> Floats:
        """Return the variance of each of several sums on the training rows."""
        return self.objective.variances(sums, self.training.mass, self.run.nthreads)

    def keep_only(self, parts: Sequence[Part]) -> None:
        """Forget the values of all other parts."""
        wanted = {INTERCEPT, *parts}
        for held in (self._means, self._out_of_bag):
            for part in held.keys() - wanted:
                del held[part]

    def box_sums(self, parts: Sequence[Part]) -> BoxSums:
        """Return the parts in the form that predicts."""
        corners = self.purifier.corners(_request(parts), self.run.nthreads)
        return BoxSums(self.forest.leaves.trees.cuts, *corners)

    def _blocks(self, parts: Sequence[Part]) -> Iterator[tuple[Sequence[Part], Tick]]:
        return self.run.blocks(parts, self.block_size(3))

    def _compute(
        self, parts: list[Part], with_oob: bool, tick: Tick
    ) -> tuple[dict[Part, Floats], dict[Part, Floats]]:
        oob = self.oob.core if with_oob and self.oob is not None else None
        means, left_out = self.purifier.values(_request(parts), oob, self.run.nthreads, tick)
        fresh = dict(zip(parts, means, strict=True))
        if fresh.keys() - self.variances.keys():
            self.variances.update(zip(parts, self.variances_of(means).tolist(), strict=True))
        if (len(self._means) + len(parts)) * self._column_bytes <= _HELD_BYTES:
            self._means.update(fresh)
        return fresh, {} if oob is None else dict(zip(parts, left_out, strict=True))


def _request(parts: Sequence[Part]) -> list[tuple[Columns, dict[int, tuple[int, ...]]]]:
    return [(part.columns, dict(part.form)) for part in parts]


class Shares(NamedTuple):
    """The parts that vary on the training rows, each with its variance and share of the total."""

    parts: list[Part]
    variances: Floats
    shares: Floats

    def ranked(self, tau: float = 0) -> list[Part]:
        """Return the parts with a share of at least `tau`, the largest first."""
        order = np.argsort(-self.shares, kind="stable")
        return [self.parts[i] for i in order[: np.count_nonzero(self.shares >= tau)]]


def shares_of(source: PartValues, parts: Sequence[Part], with_oob: bool = False) -> Shares:
    """Measure each part's variance against that of their sum."""
    total = np.zeros((len(source.training), source.objective.width))
    for values in source.in_sample(parts, with_oob):
        total += values
    variances = np.array([source.variances[part] for part in parts], float)
    # Rounding leaves a trace of variance where there is none, in proportion to the scores.
    trace = (1e-14 * np.abs(source.intercept + total).max()) ** 2
    overall = source.variances_of(total[None])[0]
    varies = (variances > trace) & (overall > trace) & source.training.varies
    kept = [part for part, yes in zip(parts, varies, strict=True) if yes]
    return Shares(kept, variances[varies], variances[varies] / overall)
