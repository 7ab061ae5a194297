"""Runs the study of interaction detection. Started again, it goes on where it stopped."""

import argparse
from itertools import combinations
from pathlib import Path

from cases import ALL_CASES, CASES, simulate, simulate_any
from journal import complete
from randplantfor import confirm_interactions, interaction_strength, permutation_importance, rpf

RESULTS = Path("build/study.jsonl")
SETTINGS = {"engine": "r", "level": False, "n_families": 50, "nthreads": 1}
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


def tested(case, seed):
    x, y, settings = simulate_any(case, seed)
    table = confirm_interactions(x, y, seed=seed, nthreads=1, **settings)
    return {"confirmed": list(table.component[table.confirmed])}


def small(case, seed):
    return {
        "small": list(rpf(*simulate(case, seed), engine="fast", seed=seed, nthreads=1).beta.index)
    }


def replicate(case, seed):
    x, y = simulate(case, seed)
    model = rpf(x, y, keep_forest=True, seed=seed, **SETTINGS)
    kept = model.components[model.components.kept].set_index("component").share.to_dict()
    return {"kept": kept} | rankings(case, model.fit, x, y, seed)


def calibration(case, seed):
    x, y = simulate(case, seed, interaction=False)
    return rankings(case, rpf(x, y, prune=False, seed=seed, **SETTINGS), x, y, seed)


if __name__ == "__main__":
    tasks = {tested: ALL_CASES, small: CASES, replicate: CASES, calibration: CASES}
    names = [task.__name__ for task in tasks]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="?", type=Path, default=RESULTS)
    parser.add_argument("--replicates", type=int, default=60)
    parser.add_argument("--calibrations", type=int, default=200)
    parser.add_argument("--cases", nargs="+", choices=ALL_CASES, default=ALL_CASES)
    parser.add_argument("--tasks", nargs="+", choices=names, default=names)
    given = parser.parse_args()
    seeds = range(1, given.replicates + 1)
    other_seeds = range(FIRST_CALIBRATION_SEED, FIRST_CALIBRATION_SEED + given.calibrations)
    jobs = [
        (task, case, seed)
        for task, cases in tasks.items()
        for seed in (other_seeds if task is calibration else seeds)
        for case in cases
        if case in given.cases and task.__name__ in given.tasks
    ]
    complete(given.results, jobs)
