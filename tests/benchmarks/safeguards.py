"""Shows where the safeguards fire on the suite, what that changes, and what they cost.

python tests/benchmarks/safeguards.py FOLDER [SET ...]

Without a departure the default model is R's, so most sets are fitted once, with a clock on the
safeguards. The look beyond an early stop has no clock of its own: there both engines run.
"""

import sys
import time
from contextlib import ExitStack
from unittest.mock import patch

from randplantfor import rpf
from randplantfor.fitting import chain, engines, prune
from randplantfor.fitting.safeguards import plateau, totals
from suite import SUITE, read

SAFEGUARDS = [
    (engines, "sound_growth"),
    (prune, "reviewed"),
    (totals, "correction"),
    (chain, "grown_further"),
    (chain, "_tolerant"),
]


def clocked(function, seconds):
    def call(*arguments, **settings):
        started = time.process_time()
        result = function(*arguments, **settings)
        seconds.append(time.process_time() - started)
        return result

    return call


def measure(folder, name):
    train, test = read(folder, name).split()
    whole, guarding = [], []
    fit = clocked(lambda engine: rpf(train.x, train.y, engine=engine, seed=1, nthreads=1), whole)
    with ExitStack() as patches:
        for module, key in SAFEGUARDS:
            patches.enter_context(patch.object(module, key, clocked(vars(module)[key], guarding)))
        ours = fit("auto")
    stop = ours.splits_oob.stopped_at if ours.splits_oob else 0
    looked_ahead = 2 * stop < plateau.horizon(test.x.shape[1])
    theirs = fit("r") if ours.departures or looked_ahead else ours
    print(f"{name}: {whole[0]:.2f} s, {sum(guarding):.2f} s in safeguards; R {whole[-1]:.2f} s")
    for model in (ours, theirs):
        error = test.error(model.predict(test.x, unknown="average"))
        print(f"  error {error:.5g}, {len(model.beta)} components", *model.departures, flush=True)


if __name__ == "__main__":
    for name in sys.argv[2:] or SUITE:
        measure(sys.argv[1], name)
