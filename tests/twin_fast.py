"""A slow and obvious version of a family of `engine="fast"`, with the same random draws.

It works in double precision, and takes every gradient afresh from the scores. It does not order
factors, and knows no constraints.
"""

import math
from dataclasses import dataclass

import numpy as np

from twins import Twister

TRIES = 8


class Loss:
    """A loss by its textbook derivatives, with the constant and the penalty of a sample."""

    def __init__(self, name, y, weights, offset):
        self.name, self.y, self.offset = name, y[:, None], offset[:, None]
        self.weights = w = weights[:, None] / weights.mean()
        self.largest_step, self.scale = (math.inf if name == "L2" else 2), 1
        self.power = {"poisson": 1, "tweedie": 1.5, "gamma": 2}.get(name)
        if name == "L2":
            self.constant, self.penalty = (w * (self.y - self.offset)).mean(axis=0), 15
        elif name == "logit":
            self.y = np.equal.outer(y, np.arange(y.max() + 1))
            self.constant, self.penalty = np.log((w * self.y).sum(axis=0) + 0.5), 1
            if y.max() == 1:
                self.y, self.constant, self.penalty = self.y[:, 1:], np.diff(self.constant), 3
        else:
            means = np.exp(self.offset)
            observed = (w * self.y * means ** (1 - self.power)).sum(axis=0)
            self.constant = np.log(observed / (w * means ** (2 - self.power)).sum())
            gradients, hessians = self.derivatives(self.constant)
            self.scale = 1 / hessians.mean()
            self.penalty = 15 * max(1, np.square(gradients * self.scale).mean())

    def derivatives(self, scores):
        y, w, q, scores = self.y, self.weights * self.scale, self.power, scores + self.offset
        if self.name == "L2":
            return w * (y - scores), w
        mean = np.exp(scores)
        if self.name == "logit":
            p = mean / (mean.sum(axis=1, keepdims=True) + (y.shape[1] == 1))
            return w * (y - p), w * p * (1 - p)
        falling, rising = w * y * mean ** (1 - q), w * mean ** (2 - q)
        return falling - rising, (q - 1) * falling + (2 - q) * rising


@dataclass(eq=False)
class Leaf:
    box: dict
    rows: np.ndarray
    slot: int
    promise: float


@dataclass
class Trial:
    gain: float
    leaf: Leaf
    predictor: int
    cut: int
    steps: np.ndarray


class Family:
    """`cells` is (predictors, rows of the sample), and there are at most 8 predictors."""

    def __init__(self, cells, n_cells, loss, seed, recipe):
        self.cells, self.n_cells, self.loss, self.recipe = cells, n_cells, loss, recipe
        self.stream, self.scores = Twister(seed), np.tile(loss.constant, (cells.shape[1], 1))
        self.splits, self.steps, self.seedlings = [], [], []
        self.turns, self.now, self.usual, self.n_contests, self.n_slots = {}, 0.0, 0.0, 0, 1
        self.root = Leaf({}, np.arange(cells.shape[1]), 0, 1.0)
        self.offer(self.root)

    def is_splittable(self, leaf):
        return len(leaf.rows) >= 2 * self.recipe.min_leaf_rows

    def offer(self, leaf):
        if self.is_splittable(leaf):
            wait = math.sqrt(len(leaf.rows) + 30) / (leaf.promise + 0.1)
            self.turns[leaf] = self.now + self.stream.uniform() * wait

    def draw_cuts(self, leaf, predictors):
        flip = self.stream.below(2)
        rows = [leaf.rows[self.stream.below(len(leaf.rows))] for _ in range(3)]
        share = self.stream.below(2**16)
        for k in predictors:
            lower, upper = leaf.box.get(k, (0, self.n_cells[k]))
            at_rows = [self.cells[k, row] + (t + flip) % 2 for t, row in enumerate(rows)]
            yield k, [*at_rows, lower + 1 + (upper - lower - 1) * share // 2**16]

    def trials(self, leaf, cuts, discount):
        derivatives = np.array(self.loss.derivatives(self.scores))

        def gain_and_step(rows):
            gradient, hessian = derivatives[:, rows].sum(axis=1)
            step = gradient / (hessian + self.loss.penalty)
            most = self.loss.largest_step
            return gradient @ step, (self.recipe.learning_rate * step).clip(-most, most)

        common = discount * gain_and_step(leaf.rows)[0]
        for k, some in cuts:
            for cut in some:
                halves = self.halves(leaf, k, cut)
                gains, steps = zip(*map(gain_and_step, halves), strict=True)
                if min(map(len, halves)) >= self.recipe.min_leaf_rows and sum(gains) > common:
                    yield Trial(sum(gains) - common, leaf, k, cut, np.array(steps))

    def halves(self, leaf, k, cut):
        is_below = self.cells[k, leaf.rows] < cut
        return leaf.rows[is_below], leaf.rows[~is_below]

    def play(self, hint):
        """Play a round. Of trials that differ only by rounding, `hint` names the one to take."""
        (self.plant if self.seedlings else self.compete)(hint)

    @staticmethod
    def best_of(trials, hint):
        best = max(trials, key=lambda trial: trial.gain)
        close = [trial for trial in trials if trial.gain > best.gain * (1 - 1e-4)]
        return next((t for t in close if (t.leaf.slot, t.predictor, t.cut) == hint), best)

    def compete(self, hint):
        best = None
        for _ in range(TRIES if self.scores.shape[1] == 1 else TRIES // 2):
            if not self.turns:
                break
            leaf = min(self.turns, key=self.turns.get)
            self.now = self.turns.pop(leaf)
            is_full = len(leaf.box) == self.recipe.max_interaction
            cuts = list(
                self.draw_cuts(leaf, sorted(leaf.box) if is_full else range(len(self.cells)))
            )
            trials = list(self.trials(leaf, cuts, 0.8))
            if self.usual > 0:
                gain = max((trial.gain for trial in trials), default=0)
                leaf.promise += 0.3 * (min(gain / self.usual, 2) - leaf.promise)
            if trials and (better := self.best_of([best] * bool(best) + trials, hint)) is not best:
                leaf, best = best and best.leaf, better
            if leaf:
                self.offer(leaf)
        if best is None:
            return
        stays = best.predictor not in best.leaf.box
        if stays and best.leaf.box and self.n_contests > 10 and best.gain > 1.8 * self.usual:
            self.sow(sorted([*best.leaf.box, best.predictor]))
        self.n_contests += 1
        self.usual += max(0.05, 1 / self.n_contests) * (best.gain - self.usual)
        for leaf in self.split(best) + [best.leaf] * stays:
            self.offer(leaf)

    def sow(self, predictors):
        for n in range(len(predictors), 1, -1):
            j = self.stream.below(n)
            predictors[n - 1], predictors[j] = predictors[j], predictors[n - 1]
        self.seedlings.append((self.root, predictors))

    def plant(self, hint):
        leaf, (*lacking, k) = self.seedlings.pop()
        for _ in range(TRIES):
            ((_, cuts),) = self.draw_cuts(leaf, [k])
            if lacking:
                median = sorted(cuts[:3])[1]
                cuts = [median, median - 1, median + 1]
            if trials := list(self.trials(leaf, [(k, cuts)], 0)):
                for half in self.split(self.best_of(trials, hint)):
                    if lacking and self.is_splittable(half):
                        self.seedlings.append((half, lacking))
                    else:
                        self.offer(half)
                break
        if leaf is not self.root:
            self.offer(leaf)

    def split(self, trial):
        leaf, k, cut = trial.leaf, trial.predictor, trial.cut
        steps = trial.steps + (0 if self.splits else self.loss.constant)
        self.steps.append((steps if steps.shape[1] == 1 else steps[:, 1:] - steps[:, :1]).ravel())
        self.splits.append((leaf.slot, k, cut))
        lower, upper = leaf.box.get(k, (0, self.n_cells[k]))
        slots = self.n_slots, leaf.slot if k in leaf.box else self.n_slots + 1
        self.n_slots = max(slots) + 1
        halves = []
        for side, rows in enumerate(self.halves(leaf, k, cut)):
            self.scores[rows] += trial.steps[side]
            box = leaf.box | {k: (cut, upper) if side else (lower, cut)}
            halves.append(Leaf(box, rows, slots[side], leaf.promise))
        return halves
