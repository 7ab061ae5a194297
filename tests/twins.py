"""Slow and obvious versions of what the core computes quickly."""

import math
from itertools import combinations

import numpy as np

from randplantfor.records.box_sums import OPEN, locate
from twin_losses import Squared


def inside(sums, index, cells):
    """(boxes, rows, axes): whether each row lies within each box's edges."""
    columns, boxes = list(sums.columns[index]), sums.boxes(index)
    lower = sums.lower[boxes, None, : len(columns)]
    upper = OPEN if sums.upper is None else sums.upper[boxes, None, : len(columns)]
    return (lower <= cells[columns].T) & (upper > cells[columns].T)


def box_sum(sums, index, x):
    return inside(sums, index, locate(sums.cuts, x)).all(axis=2).T @ sums.weights[sums.boxes(index)]


def forest_scores(forest, x):
    trees = forest.leaves.trees
    return sum(box_sum(trees, i, x) for i in range(len(trees))) / forest.params.n_families


def partial_dependence(forest, columns, x):
    training = forest.training.x
    mixed = np.tile(training, (len(x), 1))
    mixed[:, list(columns)] = np.repeat(x[:, list(columns)], len(training), axis=0)
    return forest_scores(forest, mixed).reshape(len(x), len(training), -1).mean(axis=1)


def component(forest, columns, x):
    """The definition: an alternating sum of partial dependences."""
    return sum(
        (-1) ** (len(columns) - size) * partial_dependence(forest, subset, x)
        for size in range(len(columns) + 1)
        for subset in combinations(columns, size)
    )


def coarse_component(forest, columns, cuts, x):
    """The component, averaged over the training values in each row's coarse cell."""
    if not cuts:
        return component(forest, columns, x)
    (k, coarse), *others = cuts.items()
    values = forest.training.x[:, k]
    result = []
    for row in x:
        alike = values[
            locate((coarse,), values[:, None])[0] == locate((coarse,), row[None, [k]])[0]
        ]
        varied = np.tile(row, (len(alike), 1))
        varied[:, k] = alike
        result.append(coarse_component(forest, columns, dict(others), varied).mean(axis=0))
    return np.array(result)


class Twister:
    """The 64-bit Mersenne Twister, one word at a time, with R's two draws."""

    def __init__(self, seed):
        self.state, self.place = [int(seed)], 0
        for i in range(1, 312):
            last = self.state[-1]
            self.state.append((6364136223846793005 * (last ^ last >> 62) + i) % 2**64)

    def word(self):
        state, i = self.state, self.place
        self.place = (i + 1) % 312
        x = state[i] >> 31 << 31 | state[self.place] % 2**31
        x = state[i] = state[(i + 156) % 312] ^ x >> 1 ^ (x % 2) * 0xB5026F5AA96619E9
        x ^= x >> 29 & 0x5555555555555555
        x ^= x << 17 & 0x71D67FFFEDA60000
        x ^= x << 37 & 0xFFF7EEE000000000
        return x ^ x >> 43

    def uniform(self):
        return min(self.word() * 2.0**-64, 1 - 2.0**-53)

    def below(self, width):
        while (product := self.word() * width) % 2**64 < 2**64 % width:
            pass
        return product >> 64

    def shuffled(self, items, count):
        for i in range(count):
            j = i + int(self.uniform() * (len(items) - i))
            items[i], items[j] = items[j], items[i]
        return items[:count]


class Fenwick:
    """R's running sums of weights, with every update carried out at once."""

    def __init__(self):
        self.weights, self.nodes, self.n_sets = [], [None], 0

    def append(self, weight):
        self.weights.append(weight)
        i, step = len(self.weights), 1
        while step < i & -i:
            weight, step = weight + self.nodes[i - step], 2 * step
        self.nodes.append(weight)

    def set(self, entry, weight):
        change, self.weights[entry], i = weight - self.weights[entry], weight, entry + 1
        while i < len(self.nodes):
            self.nodes[i] += change
            i += i & -i
        self.n_sets += 1
        if self.n_sets > 4 * len(self.weights) + 1024:
            self.rebuild()

    def rebuild(self):
        self.nodes, self.n_sets = [None, *self.weights], 0
        for i in range(1, len(self.nodes)):
            if i + (i & -i) < len(self.nodes):
                self.nodes[i + (i & -i)] += self.nodes[i]

    def total(self):
        total, i = 0.0, len(self.weights)
        while i:
            total, i = total + self.nodes[i], i - (i & -i)
        return total

    def pick(self, stream):
        if not self.total() > 0:
            self.rebuild()
        for _ in range(2):
            if not self.total() > 0:
                return None
            target, passed, running = (1 - stream.uniform()) * self.total(), 0, 0.0
            for bit in reversed(range(len(self.weights).bit_length())):
                i = passed + 2**bit
                if i < len(self.nodes) and running + self.nodes[i] < target:
                    passed, running = i, running + self.nodes[i]
            if passed < len(self.weights) and self.weights[passed] > 0:
                return passed
            self.rebuild()
        return max((i for i, weight in enumerate(self.weights) if weight > 0), default=None)


def grow_family(x, y, params, seed, make_loss=Squared):
    """Grow a family of the structure "leaf", sorting and scoring every candidate.

    Returns each split's round, slot, predictor, threshold and two steps.
    """
    stream, (n, p), least = Twister(seed), x.shape, params.min_leaf_rows
    sample = [stream.below(n) for _ in range(n)]
    # Missing values rank lowest, and -inf is the threshold that parts them from all others.
    x, loss = np.where(np.isnan(x), -np.inf, x)[sample], make_loss(y[sample])
    leaves, pool, ages, sums, splits = [], [], [], Fenwick(), []

    def ordered(entry):
        slot, k = pool[entry]
        rows = leaves[slot][1]
        rows = rows[np.argsort(x[rows, k], kind="stable")]
        starts = np.unique(x[rows, k], return_index=True)[1].tolist()
        return rows, [a for a in starts if least <= a <= len(rows) - least]

    def weight(entry):
        blocked = least > 1 and not ordered(entry)[1]
        return 0.0 if blocked else math.exp(-params.split_decay_rate * ages[entry])

    def add_leaf(tree, rows):
        leaves.append((tree, rows))
        for k in (k for k in range(p) if len(tree | {k}) <= params.max_interaction):
            pool.append((len(leaves) - 1, k))
            ages.append(0)
            sums.append(weight(len(pool) - 1))

    def draw():
        count = min(math.ceil(params.share_candidates * len(pool)), params.max_candidates)
        picked = []
        while len(picked) < count and (entry := sums.pick(stream)) is not None:
            picked.append(entry)
            sums.set(entry, 0.0)
        for entry in picked:
            sums.set(entry, weight(entry))
        return picked or stream.shuffled(list(range(len(pool))), count)

    def thresholds(admissible):
        count, chosen = min(params.n_try_split_points, len(admissible)), set()
        if 4 * count >= len(admissible):
            return sorted(stream.shuffled(admissible, count))
        while len(chosen) < count:
            chosen.add(admissible[stream.below(len(admissible))])
        return sorted(chosen)

    add_leaf(frozenset(), np.arange(n))
    for number in range(params.n_splits):
        candidates, best = draw(), (math.inf, None)
        for entry in candidates:
            rows, admissible = ordered(entry)
            values, running = x[rows, pool[entry][1]], np.cumsum(loss.terms[rows], axis=0)
            tried = [(a, values[a]) for a in thresholds(admissible)]
            if (n_missing := np.isneginf(values).sum()) in admissible:
                tried.insert(0, (n_missing, -np.inf))
            for a, threshold in tried:
                sides = (running[a - 1], a), (running[-1] - running[a - 1], len(rows) - a)
                if (score := loss.score(*sides, (running[-1], len(rows)))) < best[0]:
                    best = score, entry, threshold, np.sort(rows[:a]), np.sort(rows[a:]), sides
        for entry in candidates:
            ages[entry] = 0 if entry == best[1] else ages[entry] + 1
            sums.set(entry, weight(entry))
        if best[1] is None:
            continue
        _, entry, threshold, lower, upper, sides = best
        slot, k = pool[entry]
        lower_step, upper_step = loss.step(sides[0], lower), loss.step(sides[1], upper)
        splits.append((number, slot, k, threshold, *lower_step, *upper_step))
        loss.update(lower, lower_step)
        loss.update(upper, upper_step)
        tree = leaves[slot][0]
        if replaced := k in tree and params.delete_leaves:
            leaves[slot] = tree, upper
            for entry in (i for i, (leaf, _) in enumerate(pool) if leaf == slot and least > 1):
                sums.set(entry, weight(entry))
        add_leaf(tree | {k}, lower)
        if not replaced:
            add_leaf(tree | {k}, upper)
    return splits
