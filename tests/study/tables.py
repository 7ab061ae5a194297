"""Prints the results of the study of interaction detection as Markdown tables."""

import argparse
from pathlib import Path

import numpy as np
from scipy.stats import binomtest

from cases import CASES, HARD_CASES, without_effect
from run import RESULTS, WITH_COMBINED, read_results


def rate(hits):
    """Write a count, and the Wilson interval of its share in percent."""
    count = sum(map(bool, hits))
    low, high = binomtest(count, len(hits)).proportion_ci(method="wilson")
    return f"{count} ({100 * low:.0f}–{100 * high:.0f})"


def table(title, header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return f"{title}\n\n" + "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def interactions(scores):
    return {name: score for name, score in scores.items() if ":" in name}


def records(results, kind, case):
    return [own for own in results if (own["kind"], own["case"]) == (kind, case)]


def detected(results, case, method):
    """Return the interactions that a method reports in each data set of a case."""
    replicates = records(results, "replicate" if case in CASES else "hard", case)
    if method in ("kept", "confirmed"):
        return [{name for name in own[method] if ":" in name} for own in replicates]
    nulls = [interactions(own[method]) for own in records(results, "calibration", case)]
    cut = np.quantile([max(own.values(), default=0) for own in nulls], 0.95)
    return [{k for k, v in interactions(own[method]).items() if v > cut} for own in replicates]


def errors(results, case, method):
    """Return how often a method reports a false interaction, and how often the true one."""
    truth, found = (CASES | HARD_CASES)[case][1], detected(results, case, method)
    power = rate([truth in own for own in found]) if truth else "–"
    return rate([own - {truth} for own in found]), power


def label(case):
    return f"{case} {(CASES | HARD_CASES)[case][0]}"


def comparison(results, cases, column):
    methods = ("kept", "h", "sd", "confirmed")
    return [[label(c), *(errors(results, c, method)[column] for method in methods)] for c in cases]


def combined(results, case):
    scores = [own["combined"] for own in records(results, "replicate", case)]
    truth = CASES[case][1]
    false = [max(v for k, v in interactions(own).items() if k != truth) for own in scores]
    pairs = list(zip(false, scores, strict=True))
    return [
        label(case),
        rate([top == max(own.values()) for top, own in pairs]),
        rate([top > max(0, -min(own.values())) for top, own in pairs]),
        *errors(results, case, "combined"),
    ]


def pruning(results, case):
    truth = CASES[case][1]
    kept = [own["kept"] for own in records(results, "replicate", case)]
    joint = [interactions(own) for own in kept]
    false = [[share for name, share in own.items() if name != truth] for own in joint]
    idle = without_effect(case)
    return [
        label(case),
        f"{np.mean([len(own) for own in false]):.2f}",
        f"{max(max(own, default=0) for own in false):.3f}",
        rate([own and max(own, key=own.get) == truth for own in joint]) if truth else "–",
        rate([any(idle.intersection(name.split(":")) for name in own) for own in kept]),
    ]


def tables(results):
    """Return all tables for the cases that have results."""
    sizes = {c: len(detected(results, c, "confirmed")) for c in CASES | HARD_CASES}
    cases = [case for case in CASES if sizes[case]]
    methods = ["Case", "Pruning", "H", "H's `sd`", "`confirm_interactions`"]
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
            [combined(results, case) for case in cases if case in WITH_COMBINED],
        ),
        table(
            "Pruning",
            ["Case", "False, mean number", "Largest false share", "True first", "Idle predictor"],
            [pruning(results, case) for case in cases],
        ),
        table(
            "Hard cases",
            ["Case", "Any false interaction", "The true one"],
            [[label(c), *errors(results, c, "confirmed")] for c in HARD_CASES if sizes[c]],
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
