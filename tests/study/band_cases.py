"""The simulated cases of the study of confidence bands, with their true components."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

STEP_AT, PAIR, PAIR_SIZE = 0.2, ("smooth", "line"), 1.5
#: Each has a mean of 0 over its predictor, which is uniform on (-1, 1).
EFFECTS = {
    "smooth": lambda x: np.sin(np.pi * x),
    "stepped": lambda x: (x > STEP_AT) - (1 - STEP_AT) / 2,
    "line": lambda x: 0.8 * x,
    "faint": lambda x: 0.15 * x,
    "idle": lambda x: 0 * x,
}
CONTRASTS = {"b1": 0.5, "b2": 0.15, "b3": 0.0}
GRID = np.linspace(-0.975, 0.975, 40)
PAIR_GRID = np.linspace(-0.9, 0.9, 10)


@dataclass(frozen=True)
class Case:
    n: int
    rho: float = 0
    kind: str = "normal"
    has_pair: bool = False

    @property
    def loss(self):
        return {"counts": "poisson", "amounts": "gamma", "classes": "logit"}.get(self.kind, "L2")

    @property
    def scale(self):
        """Effects on a log scale are halved, which still makes rates differ twentyfold."""
        return 0.5 if self.loss in ("poisson", "gamma") else 1.0

    def truth(self, name):
        """Return a purified component on its grid, or a binary predictor's contrast."""
        # Purifying moves the mean of the product from the main effects' sum into the pair.
        moved = self.has_pair * PAIR_SIZE * 2 / np.pi * np.arcsin(self.rho / 2)
        if name in CONTRASTS:
            return self.scale * np.array([CONTRASTS[name]])
        if name in EFFECTS:
            return self.scale * (EFFECTS[name](GRID) - moved * (name in PAIR))
        return self.scale * (PAIR_SIZE * np.outer(PAIR_GRID, PAIR_GRID).ravel() + moved)


CASES = {
    "500 rows": Case(500),
    "5,000 rows": Case(5000),
    "500 rows, correlated": Case(500, 0.7),
    "5,000 rows, correlated": Case(5000, 0.7),
    "a pair, 500 rows": Case(500, has_pair=True),
    "a pair, 5,000 rows, correlated": Case(5000, 0.7, has_pair=True),
    "unequal noise, 500 rows": Case(500, kind="unequal"),
    "two classes, 500 rows": Case(500, kind="classes"),
    "two classes, 5,000 rows, correlated": Case(5000, 0.7, "classes"),
    "counts with exposure, 5,000 rows": Case(5000, kind="counts"),
    "weighted Gamma amounts, 500 rows, correlated": Case(500, 0.7, "amounts"),
    "100 clusters of 5": Case(500, kind="clusters"),
    "250 clusters of 20, correlated": Case(5000, 0.7, "clusters"),
}


def simulate(name, seed):
    """Return the predictors, the outcome, and any weights, offset or groups."""
    case, rng = CASES[name], np.random.default_rng([list(CASES).index(name), seed])
    n, names, more = case.n, [*EFFECTS, *CONTRASTS], {}
    common, z = rng.normal(size=n), rng.normal(size=(len(names), n))
    if case.kind == "clusters":
        size = 5 if n <= 500 else 20
        more["groups"] = np.arange(n) // size
        # Three predictors describe the cluster, as does what the predictors have in common.
        firsts, shared = size * more["groups"], [names.index(k) for k in ("stepped", "faint", "b1")]
        common, z[shared] = common[firsts], z[shared][:, firsts]
    z = np.sqrt(case.rho) * common + np.sqrt(1 - case.rho) * z
    x = pd.DataFrame(2 * ndtr(z.T) - 1, columns=names)
    x[list(CONTRASTS)] = (x[list(CONTRASTS)] > 0).astype(float)
    eta = sum(effect(x[k].to_numpy()) for k, effect in EFFECTS.items())
    eta += (x[list(CONTRASTS)].to_numpy() - 0.5) @ list(CONTRASTS.values())
    eta = case.scale * (eta + case.has_pair * PAIR_SIZE * x[list(PAIR)].prod(axis=1).to_numpy())
    noise = rng.normal(size=n)
    match case.kind:
        case "unequal":
            noise *= 0.75 * np.exp(x.line.to_numpy() + 0.5 * (x.b1.to_numpy() - 0.5))
        case "clusters":
            noise = np.sqrt(0.5) * (noise + rng.normal(size=n)[more["groups"]])
        case "classes":
            return x, rng.random(n) < expit(eta), more
        case "counts":
            offset = np.log(rng.uniform(0.05, 1, n))
            return x, rng.poisson(np.exp(eta + offset - 0.5)), {"offset": offset}
        case "amounts":
            claims = 1.0 + rng.poisson(1, n)
            return x, rng.gamma(claims, np.exp(eta) / claims), {"weights": claims}
    return x, eta + noise, more
