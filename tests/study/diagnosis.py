"""Counts how often `diagnose` reports a fault, with and without one, in simulated rows.

    python tests/study/diagnosis.py

Each model is fitted to 100,000 rows, so that it is nearly right, and checked on 100 sets of 2,000
new rows. The fault is an interaction of 0.3 on the scale of the scores that training lacked.
"""

import numpy as np
import pandas as pd

import randplantfor as rp

CASES = ["normal", "unequal noise", "heavy tails", "clusters", "rare class", "3 classes", "counts"]
N_SETS = 100


def simulate(case, n, seed, fault=0.0):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.uniform(-1, 1, (n, 3)), columns=["a", "b", "c"])
    data["g"] = rng.choice(list("pqrst"), n, p=[0.6, 0.2, 0.1, 0.09, 0.01])
    if case == "clusters":
        data["id"] = np.arange(n) // 10
        data["c"] = data.groupby("id").c.transform("first")
    score = (data.a + 0.5 * (data.g == "q") + fault * np.sign(data.b * data.c)).to_numpy()
    if case == "rare class":
        return data.assign(y=rng.logistic(size=n) < score - 3.2)
    if case == "3 classes":
        utilities = np.outer(score, [-1, 0, 1]) + rng.gumbel(size=(n, 3))
        return data.assign(y=np.array(list("uvw"))[utilities.argmax(axis=1)])
    if case == "counts":
        exposure = rng.uniform(0.01, 1, n)
        return data.assign(log_time=np.log(exposure), y=rng.poisson(exposure * np.exp(score)))
    noise = rng.standard_t(3, n) if case == "heavy tails" else rng.normal(size=n)
    if case == "unequal noise":
        noise *= np.exp(data.b)
    if case == "clusters":
        noise += rng.normal(size=n // 10).repeat(10)
    return data.assign(y=score + noise)


def main():
    print(f"{'case':<16}{'calibration':>12}{'residuals':>10}{'drift':>7}{'fault found':>13}")
    for case in CASES:
        roles = {"clusters": {"groups": "id"}, "counts": {"offset": "log_time", "loss": "poisson"}}
        settings = {"engine": "fast", "seed": 1, "nthreads": 1, "progress": False}
        model = rp.rpf("y ~ .", simulate(case, 100_000, 0), **settings, **roles.get(case, {}))
        counts = np.zeros(4)
        for seed in range(1, N_SETS + 1):
            right, wrong = (rp.diagnose(model, simulate(case, 2000, seed, f)) for f in (0, 0.3))
            counts += [
                "more than chance" in repr(right),
                (right.residuals.p_value < 0.05).any(),
                "have drifted" in repr(right),
                wrong.residuals.set_index("term").p_value["b:c"] < 0.05,
            ]
        print(
            f"{case:<16}" + "{:12.0%}{:10.0%}{:7.0%}{:13.0%}".format(*counts / N_SETS), flush=True
        )


if __name__ == "__main__":
    main()
