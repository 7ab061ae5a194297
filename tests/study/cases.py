"""The simulated cases of the study of interaction detection."""

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr, ndtri

N_ROWS, BETA, RHO, N_LEVELS = 1000, 0.5, 0.9, 20

#: Each case's description, and its true interaction.
CASES = {
    "N1": ("pure noise", None),
    "N2": ("main effects", None),
    "N3": ("binary predictors", None),
    "N4": ("correlated predictors", None),
    "N5": ("20-level factors", None),
    "N6": ("two classes", None),
    "P1": ("XOR", "b1:b2"),
    "P2": ("number by binary", "b2:x1"),
    "P3": ("beside main effects", "x1:x2"),
    "P4": ("correlated predictors", "x1:x2"),
    "P5": ("20-level factor", "g:x1"),
    "P6": ("two classes", "x1:x2"),
    "P7": ("order three", "b1:b2:b3"),
    "P8": ("noiseless XOR and a proxy", "b2:b3"),
}

#: Cases that strain the assumptions of `confirm_interactions`, which alone is run on them.
HARD_CASES = {
    "S1": ("a wiggly main effect, rho 0.95", None),
    "S2": ("steps without noise, rho 0.95", None),
    "S3": ("an exponential effect of a normal predictor", None),
    "S4": ("noise that varies with x1 x2", None),
    "S5": ("log-normal noise", None),
    "S6": ("a rare class", None),
    "S7": ("separable classes", None),
    "S8": ("three classes", None),
    "S9": ("100 rows", None),
    "S10": ("a pair with proxies", "x1:x3"),
    "S11": ("a triple with proxies", "x1:x3:x5"),
}

#: Cases with other losses, and with rows that count unequally or not alone.
FURTHER_CASES = {
    "C1": ("counts with exposure", None),
    "C2": ("overdispersed counts, correlated", None),
    "C3": ("weighted Gamma amounts", None),
    "C4": ("Tweedie amounts, mostly 0", None),
    "C5": ("counts with a pair", "x1:x2"),
    "G1": ("100 clusters of 10", None),
    "G2": ("40 clusters of 25 with their own slopes", None),
    "G3": ("two classes in 100 clusters", None),
    "G4": ("clusters with a pair", "x1:x2"),
    "T1": ("pure noise and 250 levels", None),
}
ALL_CASES = CASES | HARD_CASES | FURTHER_CASES


def simulate_any(case, seed):
    """Return the predictors, the outcome and the settings of a case of any kind."""
    if case in FURTHER_CASES:
        return simulate_further(case, seed)
    return *(simulate if case in CASES else simulate_hard)(case, seed), {}


def without_effect(case):
    """Return the predictors on which the outcome of a case does not depend."""
    used = {"N1": "", "N3": "b1 b2", "P1": "b1 b2", "P2": "x1 b2", "P7": "b1 b2 b3 b4"}
    used |= {"P8": "b2 b3", "N5": "x1 x2 x3 g", "P5": "x1 x2 x3 g"}
    return set(simulate(case, 0, n=20)[0]) - set(used.get(case, "x1 x2 x3").split())


def simulate(case, seed, interaction=True, n=N_ROWS):
    """Return the predictors and the outcome. Without `interaction`, beta is 0 or y is shuffled."""
    rng = np.random.default_rng([list(CASES).index(case), seed])
    beta = BETA * interaction
    if case in ("N3", "P1", "P7", "P8"):
        return _binary(case, rng, beta, n)
    x = _uniform(rng, n, RHO if case in ("N4", "P4") else 0)
    eta = _additive(x)
    if case == "N1":
        eta = 0 * eta
    elif case == "P2":
        x = x.assign(x2=np.sign(x.x2)).rename(columns={"x2": "b2"})
        eta = beta * np.sqrt(3) * x.x1 * x.b2
    elif case in ("P3", "P4"):
        eta += 3 * beta * x.x1 * x.x2
    elif case in ("N5", "P5"):
        g, h = (rng.permutation(n) % N_LEVELS + 1 for _ in range(2))
        x = x.drop(columns=["x5", "x6"]).assign(g=pd.Categorical(g), h=pd.Categorical(h))
        eta += (0.5 if case == "N5" else beta * np.sqrt(3) * x.x1) * (-1.0) ** g
    elif case in ("N6", "P6"):
        eta = 1.5 * eta + (case == "P6") * 6 * beta * x.x1 * x.x2
        return x, rng.random(n) < expit(eta.to_numpy())
    return x, eta.to_numpy() + rng.normal(size=n)


def simulate_hard(case, seed, n=N_ROWS):
    """Return the predictors and the outcome of a hard case. The predictors are correlated."""
    rng = np.random.default_rng([len(CASES) + list(HARD_CASES).index(case), seed])
    n = 100 if case == "S9" else n
    x = _uniform(rng, n, 0.95 if case in ("S1", "S2") else RHO)
    a, noise = _additive(x), rng.normal(size=n)
    if case == "S3":
        x = ndtri((x + 1) / 2)
    utilities = np.column_stack([0 * a, 2 * a, 3 * x.x1 - 2 * x.x3]) + rng.gumbel(size=(n, 3))
    outcomes = {
        "S1": 2 * np.sin(12 * x.x1) + x.x2 + noise / 2,
        "S2": 3 * (x.x1 > 0.13) - 2 * (x.x2 > -0.4) + x.x3,
        "S3": np.exp(x.x1) + x.x2**2 + noise / 2,
        "S4": a + noise * np.exp(2 * x.x1 * x.x2),
        "S5": a + np.exp(noise),
        "S6": rng.random(n) < expit(1.5 * a - 4),
        "S7": x.x1 + x.x3 > 0,
        "S8": utilities.argmax(axis=1).astype(str),
        "S9": a + noise / 2,
        "S10": a + 3 * x.x1 * x.x3 + noise / 2,
        "S11": 4 * x.x1 * x.x3 * x.x5 + noise / 2,
    }
    return x, np.asarray(outcomes[case])


def simulate_further(case, seed, n=N_ROWS):
    """Return the predictors, the outcome and the settings of a further case."""
    rng = np.random.default_rng([len(CASES | HARD_CASES) + list(FURTHER_CASES).index(case), seed])
    x, noise = _uniform(rng, n, RHO if case == "C2" else 0), rng.normal(size=n)
    if case == "T1":
        return x.assign(x6=pd.Categorical(rng.integers(250, size=n))), noise, {}
    size = 25 if case == "G2" else 10
    groups = np.arange(n) // size
    if case.startswith("G"):
        # Four of the predictors describe the cluster.
        x.iloc[:, 2:] = x.iloc[size * groups, 2:].to_numpy()
    eta = (_additive(x) + (case in ("C5", "G4")) * 3 * BETA * x.x1 * x.x2).to_numpy()
    if case.startswith("G"):
        level, slope = rng.normal(size=(2, n))[:, groups]
        eta = eta + level + (case == "G2") * slope * x.x1.to_numpy()
        y = rng.random(n) < expit(eta) if case == "G3" else eta + noise
        return x, y, {"groups": groups}
    exposure, claims = rng.uniform(0.1, 2, n), 1.0 + rng.poisson(1, n)
    mean = np.exp(eta / 2) * (1 if case == "C3" else exposure)
    if case == "C3":
        return x, rng.gamma(claims, mean / claims), {"loss": "gamma", "weights": claims}
    if case == "C4":
        y = rng.gamma(rng.poisson(0.3 * np.sqrt(mean)), np.sqrt(mean) / 0.3)
        return x, y, {"loss": "tweedie", "offset": np.log(exposure)}
    y = rng.poisson(mean * (rng.exponential(size=n) if case == "C2" else 1))
    return x, y, {"loss": "poisson", "offset": np.log(exposure)}


def _uniform(rng, n, rho):
    z = rng.normal(size=(6, n))
    z[[0, 1, 3]] = np.sqrt(rho) * rng.normal(size=n) + np.sqrt(1 - rho) * z[[0, 1, 3]]
    return pd.DataFrame({f"x{k}": 2 * ndtr(row) - 1 for k, row in enumerate(z, 1)})


def _additive(x):
    return np.sin(np.pi * x.x1) + 2 * (x.x2**2 - 1 / 3) + x.x3


def _binary(case, rng, beta, n):
    x = pd.DataFrame({f"b{k}": rng.choice([-1.0, 1.0], n) for k in range(1, 7)})
    if case == "P8":
        x["b1"] = x.b2 * x.b3 * np.where(rng.random(n) < 0.3, -1, 1)
        y = (x.b2 == x.b3).to_numpy()
        return x, y if beta else rng.permutation(y)
    eta = {
        "N3": x.b1 + 0.5 * x.b2,
        "P1": beta * x.b1 * x.b2,
        "P7": x.b4 + beta * x.b1 * x.b2 * x.b3,
    }[case]
    return x, eta.to_numpy() + rng.normal(size=n)
