"""The public data sets of the benchmarks, read from a folder of gzipped CSV files."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

#: The sets whose errors are averaged.
SUITE = (
    *("bikeshare", "california", "diamonds", "kc_house", "abalone", "dative"),
    *("adult", "spambase", "magic", "german", "bank"),
)

_CLAIMS = ["expo", "nclaims", "amount", "average"]
_SURVEY = ["WTINT2YR", "WTMEC2YR", "SDMVPSU", "SDMVSTRA"]

# The file, the outcome, and the columns that are no predictors.
_SETS = {
    "mtcars": ("mtcars", "mpg", ["model"]),
    "iris": ("iris", "Species", []),
    "penguins": ("penguins", "species", []),
    "bikeshare": ("bikeshare", "bikers", ["casual", "registered"]),
    "california": ("california", "median_house_value", []),
    "diamonds": ("diamonds", "price", []),
    "kc_house": ("kc_house", "price", ["date"]),
    "abalone": ("abalone", "Rings", []),
    "dative": ("dative", "RealizationOfRecipient", ["Speaker"]),
    "adult": ("adult", "income", []),
    "spambase": ("spambase", "type", []),
    "magic": ("magic", "class", []),
    "german": ("german", "Credit_risk", []),
    "bank": ("bank", "subscribed", []),
    "satellite": ("satellite", "classes", []),
    "letter": ("letter", "lettr", []),
    "flights": ("flights", "arr_delay", ["dep_delay"]),
    "fremtpl2freq": ("fremtpl2freq", "ClaimNb", ["Exposure", "ClaimAmount"]),
    "bemtpl97": ("bemtpl97", "nclaims", _CLAIMS),
    "bemtpl97_severity": ("bemtpl97", "average", _CLAIMS),
    "bemtpl97_premium": ("bemtpl97", "amount", _CLAIMS),
    "nhanes": ("nhanes", "Diabetes", _SURVEY),
    "nhanes_pressure": ("nhanes", "BPSysAve", _SURVEY),
    "rwm5yr": ("rwm5yr", "docvis", ["id", "hospvis"]),
}

_MONTHS = "Jan Feb March April May June July Aug Sept Oct Nov Dec"
_LEVELS = {
    "mnth": _MONTHS.split(),
    "hr": list(range(24)),
    "weathersit": ["clear", "cloudy/misty", "light rain/snow", "heavy rain/snow"],
    "cut": ["Fair", "Good", "Very Good", "Premium", "Ideal"],
    "clarity": ["I1", "SI2", "SI1", "VS2", "VS1", "VVS2", "VVS1", "IF"],
}


@dataclass(frozen=True)
class Rows:
    """Predictors and outcome, text as categories, with what else a fit is told."""

    x: pd.DataFrame
    y: pd.Series
    loss: str | None = None
    weights: np.ndarray | None = None
    offset: np.ndarray | None = None
    groups: np.ndarray | None = None

    @property
    def is_class(self):
        return isinstance(self.y.dtype, pd.CategoricalDtype)

    @property
    def settings(self):
        """The further arguments of `rpf`."""
        found = {name: getattr(self, name) for name in ("loss", "weights", "offset", "groups")}
        return {name: value for name, value in found.items() if value is not None}

    def take(self, rows):
        vectors = {name: value[rows] for name, value in self.settings.items() if name != "loss"}
        return replace(self, x=self.x.iloc[rows], y=self.y.iloc[rows], **vectors)

    def split(self, seed=0):
        """Return the first 80% of a shuffle of the rows, or of the groups, and the rest."""
        if self.groups is None:
            order = np.random.default_rng(seed).permutation(len(self.y))
            return [self.take(rows) for rows in np.split(order, [int(0.8 * len(order))])]
        names, units = np.unique(self.groups, return_inverse=True)
        trains = np.random.default_rng(seed).permutation(len(names))[units] < 0.8 * len(names)
        return [self.take(np.flatnonzero(rows)) for rows in (trains, ~trains)]

    def error(self, predicted):
        """Return the RMSE, the log-loss or the deviance of predicted means or probabilities."""
        mean = np.asarray(predicted, float)
        if self.is_class:
            chosen = mean[np.arange(len(mean)), self.y.cat.codes]
            return np.average(-np.log(chosen), weights=self.weights)
        y, mean = self.y.to_numpy(float), mean.ravel()
        if self.loss == "poisson":
            errors = 2 * (y * np.log(np.where(y > 0, y / mean, 1)) - y + mean)
        elif self.loss == "gamma":
            errors = 2 * (np.log(mean / y) + y / mean - 1)
        elif self.loss == "tweedie":
            errors = 4 * (np.sqrt(y) - np.sqrt(mean)) ** 2 / np.sqrt(mean)
        else:
            return np.sqrt(np.average((y - mean) ** 2, weights=self.weights))
        return np.average(errors, weights=self.weights)


def read(folder, name):
    """Return the rows of a data set that have an outcome."""
    file, outcome, dropped = _SETS[name]
    data = pd.read_csv(Path(folder) / f"{file}.csv.gz", keep_default_na=False, na_values=["NA", ""])
    data = data.dropna(subset=outcome).reset_index(drop=True)
    for column in data:
        if column in _LEVELS or not pd.api.types.is_numeric_dtype(data[column]):
            data[column] = pd.Categorical(data[column], _LEVELS.get(column))
    rows = Rows(data.drop(columns=[outcome, *dropped]), data[outcome])
    match name:
        case "fremtpl2freq":
            return replace(rows, loss="poisson", offset=np.log(data.Exposure.to_numpy()))
        case "bemtpl97":
            return replace(rows, loss="poisson", offset=np.log(data.expo.to_numpy()))
        case "bemtpl97_severity":
            return replace(rows, loss="gamma", weights=data.nclaims.to_numpy(float))
        case "bemtpl97_premium":
            return replace(rows, loss="tweedie", offset=np.log(data.expo.to_numpy()))
        case "nhanes" | "nhanes_pressure":
            weights = data.WTMEC2YR.to_numpy()
            return replace(rows, weights=weights).take(np.flatnonzero(weights))
        case "rwm5yr":
            return replace(rows, loss="poisson", groups=data.id.to_numpy())
    return rows
