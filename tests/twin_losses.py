"""R's losses for the slow growth in `twins`: by position, with nothing shared between rows.

Rounding decides ties between splits, so every sum is in R's order.
"""

import math

import numpy as np


def in_turn(terms):
    return np.cumsum(terms, axis=0)[-1]


class Squared:
    def __init__(self, y):
        self.terms = y[:, None].astype(float)

    def score(self, lower, upper, _):
        ((s,), a), ((t,), b) = lower, upper
        return (0 - s * s / a) - t * t / b

    def step(self, searched, _):
        return searched[0] / searched[1]

    def update(self, rows, step):
        self.terms[rows] -= step


def softmax(scores):
    """The probabilities of all classes but the first, and the log of their normaliser."""
    shift = max(0.0, *scores)
    powers = [math.exp(score - shift) for score in scores]
    denominator = in_turn([math.exp(-shift), *powers])
    return np.array(powers) / denominator, shift + math.log(denominator)


def solved(matrix, vector):
    """By Cholesky: `vector` times the solution, and the solution."""
    size = len(vector)
    factor, z = np.zeros((size, size)), np.zeros(size)
    for v in range(size):
        for t in range(v + 1):
            entry = in_turn([matrix[v, t], *(-factor[v, :t] * factor[t, :t])])
            factor[v, t] = math.sqrt(entry) if t == v else entry / factor[t, t]
        z[v] = in_turn([vector[v], *(-factor[v, :v] * z[:v])]) / factor[v, v]
    product = in_turn(z * z)
    for v in reversed(range(size)):
        z[v] = in_turn([z[v], *(-factor[v + 1 :, v] * z[v + 1 :])]) / factor[v, v]
    return product, z


class Logit:
    """A row's terms are its scores, its negative gradient and its Hessian."""

    def __init__(self, y, n_classes, exact_step):
        self.width, self.share, self.exact_step = n_classes - 1, 1 / n_classes, exact_step
        self.is_class = 1.0 * (y[:, None] == np.arange(1, n_classes))
        self.terms = np.zeros((len(y), self.width * (2 + self.width)))
        self.update(range(len(y)), 0)

    def update(self, rows, step):
        for row in rows:
            scores = self.terms[row, : self.width] + step
            p, _ = softmax(scores)
            hessian = -np.outer(p, p)
            np.fill_diagonal(hessian, p * (1 - p))
            self.terms[row] = np.r_[scores, self.is_class[row] - p, hessian.ravel()]

    def assess(self, sums, size):
        """A region's loss after one Newton step, and that step."""
        scores, gradient, hessian = np.split(sums, [self.width, 2 * self.width])
        p, log_normaliser = softmax(scores / size)
        bound = 0.5 * (np.eye(self.width) - self.share)
        gain, step = solved(hessian.reshape(bound.shape) + bound, gradient + (self.share - p))
        return -(gain / 2) + (-self.share * in_turn(scores / size) + log_normaliser), step

    def score(self, lower, upper, leaf):
        score = (self.assess(*lower)[0] + self.assess(*upper)[0]) - self.assess(*leaf)[0]
        return score if score < -1e-12 * leaf[1] else math.inf

    def penalised(self, rows, step):
        """The loss of the rows and of their pseudo-row after `step`, its gradient and Hessian."""
        scores, terms = self.terms[rows, : self.width], []
        for shifted, is_class in zip(scores + step, self.is_class[rows], strict=True):
            p, log_normaliser = softmax(shifted)
            loss = log_normaliser - shifted @ is_class
            terms.append((loss, p - is_class, np.diag(p) - np.outer(p, p)))
        loss, gradient, hessian = map(in_turn, zip(*terms, strict=True))
        mean = in_turn(scores) / len(rows) + step
        p, log_normaliser = softmax(mean)
        loss = loss - self.share * in_turn(mean) + log_normaliser
        return loss, gradient + (p - self.share), hessian + (np.diag(p) - np.outer(p, p))

    def step(self, _, rows):
        if not self.exact_step:
            return self.assess(in_turn(self.terms[rows]), len(rows))[1]
        step = np.zeros(self.width)
        loss = self.penalised(rows, step)[0]
        for _ in range(60):
            _, gradient, hessian = self.penalised(rows, step)
            decrement, direction = solved(hessian, gradient)
            if decrement <= 1e-10 * (1 + abs(loss)):
                step = step - direction
                if abs(direction).max() <= 1e-14 * (1 + abs(step).max()):
                    break
                continue
            for length in 0.5 ** np.arange(60):
                ahead = self.penalised(rows, step - length * direction)[0]
                if ahead <= loss - 0.25 * length * decrement:
                    break
            step, loss = step - length * direction, ahead
        return step
