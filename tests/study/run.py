"""Runs the study of interaction detection. Started again, it goes on where it stopped."""

import argparse
import json
from itertools import combinations
from pathlib import Path

from cases import CASES, HARD_CASES, simulate, simulate_hard
from randplantfor import confirm_interactions, interaction_strength, permutation_importance, rpf

RESULTS = Path("build/study.jsonl")
SETTINGS = {"n_families": 50, "nthreads": 1, "progress": False}
WITH_COMBINED = ("N3", "P1")
FIRST_CALIBRATION_SEED = 100_001


def combined_importance(x, y, seed):
    """Add a factor for each pair of binary predictors, and return all columns' importance."""
    pairs = {f"{a}_{b}": x[a].astype(str) + x[b].astype(str) for a, b in combinations(x, 2)}
    forest = rpf(x.assign(**pairs), y, prune=False, seed=seed, **SETTINGS)
    table = permutation_importance(forest, seed=seed)
    return dict(zip(table.predictor.str.replace("_", ":"), table.importance, strict=True))


def rankings(case, forest, x, y, seed):
    """Return the scores of the methods that only rank pairs."""
    strength = interaction_strength(forest).set_index("component")
    scores = {"h": strength.h.to_dict(), "sd": strength.sd.to_dict()}
    return scores | ({"combined": combined_importance(x, y, seed)} if case in WITH_COMBINED else {})


def confirmed(x, y, seed):
    table = confirm_interactions(x, y, seed=seed, **SETTINGS)
    return {"confirmed": list(table.component[table.confirmed])}


def replicate(case, seed):
    x, y = simulate(case, seed)
    model = rpf(x, y, keep_forest=True, seed=seed, **SETTINGS)
    kept = model.components[model.components.kept].set_index("component").share.to_dict()
    return {"kept": kept} | rankings(case, model.fit, x, y, seed) | confirmed(x, y, seed)


def calibration(case, seed):
    x, y = simulate(case, seed, interaction=False)
    return rankings(case, rpf(x, y, prune=False, seed=seed, **SETTINGS), x, y, seed)


def hard(case, seed):
    return confirmed(*simulate_hard(case, seed), seed)


def read_results(path):
    """Return the finished records. An interrupted run can leave a last line without its end."""
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    return [json.loads(line) for line in lines]


def run(path, n_replicates, n_calibrations, cases):
    """Append to `path` a line for each data set that it lacks."""
    done = {(own["kind"], own["case"], own["seed"]) for own in read_results(path)}
    seeds = range(1, n_replicates + 1)
    other_seeds = range(FIRST_CALIBRATION_SEED, FIRST_CALIBRATION_SEED + n_calibrations)
    plan = [(replicate, CASES, seeds), (calibration, CASES, other_seeds), (hard, HARD_CASES, seeds)]
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab", buffering=0) as file:
        file.truncate(path.read_bytes().rfind(b"\n") + 1)
        for task, own_cases, own_seeds in plan:
            for seed in own_seeds:
                for case in own_cases:
                    key = {"kind": task.__name__, "case": case, "seed": seed}
                    if case in cases and tuple(key.values()) not in done:
                        file.write(json.dumps(key | task(case, seed)).encode() + b"\n")


if __name__ == "__main__":
    every = [*CASES, *HARD_CASES]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="?", type=Path, default=RESULTS)
    parser.add_argument("--replicates", type=int, default=60)
    parser.add_argument("--calibrations", type=int, default=200)
    parser.add_argument("--cases", nargs="+", choices=every, default=every)
    given = parser.parse_args()
    run(given.results, given.replicates, given.calibrations, given.cases)
