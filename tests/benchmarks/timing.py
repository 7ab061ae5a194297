"""Measures time and memory."""

import multiprocessing
import resource
import sys
import time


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
    """Call a function in a process of its own, so that `peak_gb` is its own too.

    Return None if it takes more than ten minutes.
    """
    with multiprocessing.get_context("forkserver").Pool(1) as process:
        call = process.apply_async(function, arguments)
        call.wait(600)
        return call.get() if call.ready() else None


def at_once(count, function, *arguments):
    """Make the same call in several processes at the same time."""
    with multiprocessing.get_context("forkserver").Pool(count) as processes:
        return processes.starmap(function, [arguments] * count, 1)
