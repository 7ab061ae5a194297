"""A file of results, a line each, from which an interrupted study goes on."""

import json


def read_results(path):
    """Return the finished records. An interrupted run can leave a last line without its end."""
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    return [json.loads(line) for line in lines]


def complete(path, jobs):
    """Append ``task(case, seed)`` for each of the `jobs` that the file lacks."""
    done = {(record["kind"], record["case"], record["seed"]) for record in read_results(path)}
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab", buffering=0) as file:
        file.truncate(path.read_bytes().rfind(b"\n") + 1)
        for task, case, seed in jobs:
            key = {"kind": task.__name__, "case": case, "seed": seed}
            if tuple(key.values()) not in done:
                file.write(json.dumps(key | task(case, seed)).encode() + b"\n")
