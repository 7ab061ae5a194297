"""Prints the results of the study of interaction detection as Markdown tables."""

import argparse
from pathlib import Path

import numpy as np
from scipy.stats import binomtest

from cases import ALL_CASES, CASES, without_effect
from journal import read_results
from run import RESULTS, WITH_COMBINED


def rate(hits):
    """Write a count, and the Wilson interval of its share in percent."""
    if not hits:
        return "–"
    count = sum(map(bool, hits))
    low, high = binomtest(count, len(hits)).proportion_ci(method="wilson")
    return f"{count} ({100 * low:.0f}–{100 * high:.0f})"


def table(title, header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return f"{title}\n\n" + "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def interactions(scores):
    return {name: score for name, score in scores.items() if ":" in name}


def records(results, kind, case):
    return [one for one in results if (one["kind"], one["case"]) == (kind, case)]


def detected(results, case, method):
    """Return the interactions that a method reports in each data set of a case."""
    replicates = records(
        results, {"confirmed": "tested", "small": "small"}.get(method, "replicate"), case
    )
    if method in ("kept", "small", "confirmed") or not replicates:
        return [{name for name in one[method] if ":" in name} for one in replicates]
    nulls = [interactions(one[method]) for one in records(results, "calibration", case)]
    cut = np.quantile([max(one.values(), default=0) for one in nulls], 0.95)
    return [{k for k, v in interactions(one[method]).items() if v > cut} for one in replicates]


def errors(results, case, method):
    """Return how often a method reports a false interaction, and how often the true one."""
    truth, found = ALL_CASES[case][1], detected(results, case, method)
    power = rate([truth in one for one in found]) if truth else "–"
    return rate([one - {truth} for one in found]), power


def label(case):
    return f"{case} {ALL_CASES[case][0]}"


def comparison(results, cases, column):
    methods = ("kept", "small", "h", "sd", "confirmed")
    return [[label(c), *(errors(results, c, method)[column] for method in methods)] for c in cases]


def combined(results, case):
    scores = [one["combined"] for one in records(results, "replicate", case)]
    truth = CASES[case][1]
    false = [max(v for k, v in interactions(one).items() if k != truth) for one in scores]
    pairs = list(zip(false, scores, strict=True))
    return [
        label(case),
        rate([top == max(one.values()) for top, one in pairs]),
        rate([top > max(0, -min(one.values())) for top, one in pairs]),
        *errors(results, case, "combined"),
    ]


def pruning(results, case):
    truth = CASES[case][1]
    kept = [one["kept"] for one in records(results, "replicate", case)]
    joint = [interactions(one) for one in kept]
    false = [[share for name, share in one.items() if name != truth] for one in joint]
    idle = without_effect(case)
    return [
        label(case),
        f"{np.mean([len(one) for one in false]):.2f}",
        f"{max(max(one, default=0) for one in false):.3f}",
        rate([one and max(one, key=one.get) == truth for one in joint]) if truth else "–",
        rate([any(idle.intersection(name.split(":")) for name in one) for one in kept]),
    ]


def tables(results):
    """Return all tables for the cases that have results."""
    sizes = {c: len(detected(results, c, "confirmed")) for c in ALL_CASES}
    cases = [case for case in CASES if sizes[case]]
    pruned = [case for case in cases if records(results, "replicate", case)]
    others = [case for case in ALL_CASES if sizes[case] and case not in CASES]
    methods = ["Case", "R's pruning", "Small model", "H", "H's `sd`", "`confirm_interactions`"]
    parts = [
        f"Data sets in a case: {sorted(set(sizes.values()) - {0})}\n",
        table("Any false interaction", methods, comparison(results, cases, 0)),
        table("The true one", methods, comparison(results, [c for c in cases if CASES[c][1]], 1)),
        table(
            "Combined predictors",
            [
                "Case",
                "False first",
                "False above the noise",
                "False above the cut",
                "True above it",
            ],
            [combined(results, case) for case in pruned if case in WITH_COMBINED],
        ),
        table(
            "Pruning",
            ["Case", "False, mean number", "Largest false share", "True first", "Idle predictor"],
            [pruning(results, case) for case in pruned],
        ),
        table(
            "Other cases",
            ["Case", "Any false interaction", "The true one"],
            [[label(c), *errors(results, c, "confirmed")] for c in others],
        ),
    ]
    return "\n".join(parts)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="?", type=Path, default=RESULTS)
    path = parser.parse_args().results
    if not path.exists():
        parser.error(f"{path} does not exist. Run tests/study/run.py first.")
    print(tables(read_results(path)))
