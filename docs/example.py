"""Fits a Random Planted Forest to simulated data, and prints the effects that it finds."""

import numpy as np
import pandas as pd

from randplantfor import RRandom, rpf

rng = RRandom(3)
d = pd.DataFrame({f"x{k}": rng.runif(1000, -1, 1) for k in range(1, 6)})
signal = np.sin(np.pi * d.x1) + d.x2 + 2 * d.x1 * d.x3 + 3 * d.x2 * d.x3 * d.x4
d["y"] = signal + rng.rnorm(1000, sd=0.3)

print(rpf("y ~ .", d, seed=10))
