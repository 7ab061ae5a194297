"""Measures time and memory."""

import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor


def seconds(call, budget=5.0):
    """Return the shortest CPU time of a call, and its result. A quick call is repeated."""
    times = []
    while not times or (sum(times) + times[0] < budget and len(times) < 5):
        started = time.process_time()
        result = call()
        times.append(time.process_time() - started)
    return min(times), result


def peak_gb():
    """Return the most memory that this process has held."""
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def in_new_process(function, *arguments):
    """Call a function in a process of its own, so that `peak_gb` is its own too."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as process:
        return process.submit(function, *arguments).result()
