"""Times the growth against the R package with equal settings, on one thread."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from datasets import make_data
from randplantfor import RRandom, rpf
from timing import seconds

# Every version of the R package accepts these names.
SCRIPT = """
a <- commandArgs(TRUE); d <- read.csv(a[1]); n <- as.numeric(a[2:5]); set.seed(1)
settings <- list(y ~ ., data = d, max_interaction = 3, ntrees = n[1], splits = n[2],
                 split_try = n[3], t_try = n[4], split_structure = "leaves", nthreads = 1)
library(randomPlantedForest)
if ("prune_components" %in% getNamespaceExports("randomPlantedForest")) settings$prune <- FALSE
cat(system.time(do.call(rpf, settings))[["user.self"]])
"""


def _rscript(*arguments):
    return subprocess.run(["Rscript", "-e", *map(str, arguments)], capture_output=True, text=True)


def r_version():
    """Return the version of the installed R package, or None."""
    if shutil.which("Rscript") is None:
        return None
    return _rscript('cat(format(packageVersion("randomPlantedForest")))').stdout or None


def growth(n_rows, n_families, n_splits):
    """Return our seconds and R's, which are None without the R package."""
    data = make_data(RRandom(1), n_rows)
    settings = {"n_families": n_families, "n_splits": n_splits, "engine": "r"}
    ours, forest = seconds(lambda: rpf("y ~ .", data, prune=False, nthreads=1, seed=1, **settings))
    if r_version() is None:
        return ours, None
    tries = forest.params.n_try_split_points, forest.params.share_candidates
    with tempfile.TemporaryDirectory() as folder:
        data.to_csv(path := Path(folder) / "data.csv", index=False)
        return ours, float(_rscript(SCRIPT, path, n_families, n_splits, *tries).stdout)
