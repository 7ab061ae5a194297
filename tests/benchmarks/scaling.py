"""Times every reading and checking call at ten times the rows and ten times the components.

    python tests/benchmarks/scaling.py

The models have every main effect and pair of simulated rows, with about as many boxes each. A
ratio of 10 is linear, but for `interaction_strength`, whose pairs grow from 15 to 190: 12.7 times.
The calls that fit the model again are left out, as their time is that of the fits.
"""

import io
from math import comb

import numpy as np
import pandas as pd
from matplotlib import pyplot

import randplantfor as rp
import timing

ROWS, PREDICTORS = (10_000, 100_000), (6, 20)


def simulate(n_rows, n_predictors, seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, (n_rows, n_predictors))
    y = x.sum(axis=1) + x.sum(axis=1) ** 2 + rng.normal(size=n_rows)
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


def model_of(n_predictors):
    """Return a model with every main effect and every pair."""
    splits = 8 * (n_predictors + comb(n_predictors, 2))
    settings = {"n_splits": splits, "n_families": 10, "max_interaction": 2, "nthreads": 1}
    forest = rp.rpf("y ~ .", simulate(3000, n_predictors, 0), prune=False, seed=1, **settings)
    return rp.prune_components(forest, tau=0, rule="D")


def drawn(figure):
    figure.savefig(io.BytesIO(), format="raw", dpi=50)
    pyplot.close(figure)


CALLS = {
    "predict": lambda m, d: m.predict(d),
    "predict_components": lambda m, d: m.predict_components(d),
    "importance": lambda m, d: rp.importance(m, d),
    "  by predictor": lambda m, d: rp.importance(m, d, by="predictor"),
    "shap_values": lambda m, d: rp.shap_values(m, d),
    "reasons": lambda m, d: rp.reasons(m, d),
    "explain": lambda m, d: rp.explain(m, d.head(1)),
    "effect": lambda m, d: m.effect("x0:x1"),
    "partial_dependence": lambda m, d: rp.partial_dependence(m, "x0", d),
    "  of a pair": lambda m, d: rp.partial_dependence(m, "x0:x1", d, resolution=20),
    "ice": lambda m, d: rp.ice(m, "x0", d, resolution=10),
    "ale": lambda m, d: rp.ale(m, "x0", d),
    "interaction_strength": lambda m, d: rp.interaction_strength(m, d),
    "  of each predictor": lambda m, d: rp.interaction_strength(m, d, by="predictor"),
    "permutation_importance": lambda m, d: rp.permutation_importance(m, d, n_perm=1, seed=1),
    "diagnose": lambda m, d: rp.diagnose(m, d),
    "plot of all components": lambda m, d: drawn(rp.plot(m, data=d, top=len(m.beta))),
    "summary": lambda m, d: m.summary(),
    "simplify": lambda m, d: m.simplify(20),
    "  with rows": lambda m, d: m.simplify(20, d),
}


def seconds(call, model, data):
    """Return the least processor time of as many runs as fit into half a second, or of one."""
    return timing.seconds(lambda: call(model, data), budget=0.5)[0]


def main():
    small, large = (model_of(p) for p in PREDICTORS)
    few, many = (simulate(n, PREDICTORS[1], 1) for n in ROWS)
    print(f"{ROWS[0]:,} rows and {len(small.beta)} components,", end=" ")
    print(f"against {ROWS[1]:,} rows or {len(large.beta)} components")
    print(f"{'call':<24}{'ms':>8}{'rows':>8}{'components':>12}")
    for name, call in CALLS.items():
        base = seconds(call, small, few)
        taller, wider = seconds(call, small, many), seconds(call, large, few)
        print(f"{name:<24}{1000 * base:8.1f}{taller / base:8.1f}{wider / base:12.1f}", flush=True)


if __name__ == "__main__":
    main()
