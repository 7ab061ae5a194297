"""Reads the public data sets of the benchmarks from a folder of gzipped CSV files."""

from pathlib import Path

import numpy as np
import pandas as pd

OUTCOMES = {
    "mtcars": "mpg",
    "iris": "Species",
    "penguins": "species",
    "dative": "RealizationOfRecipient",
    "bikeshare": "bikers",
    "california": "median_house_value",
    "satellite": "classes",
    "diamonds": "price",
}
DROPPED = {"mtcars": ["model"], "dative": ["Speaker"], "bikeshare": ["casual", "registered"]}
LEVELS = {
    "mnth": [
        "Jan",
        "Feb",
        "March",
        "April",
        "May",
        "June",
        "July",
        "Aug",
        "Sept",
        "Oct",
        "Nov",
        "Dec",
    ],
    "hr": list(range(24)),
    "weathersit": ["clear", "cloudy/misty", "light rain/snow", "heavy rain/snow"],
    "cut": ["Fair", "Good", "Very Good", "Premium", "Ideal"],
    "clarity": ["I1", "SI2", "SI1", "VS2", "VS1", "VVS2", "VVS1", "IF"],
    "classes": [
        "red soil",
        "cotton crop",
        "grey soil",
        "damp grey soil",
        "vegetation stubble",
        "very damp grey soil",
    ],
}


def read(folder, name):
    """Return the complete rows of a data set as predictors and outcome, text as categories."""
    data = pd.read_csv(Path(folder) / f"{name}.csv.gz", float_precision="round_trip")
    data = data.drop(columns=DROPPED.get(name, [])).dropna().reset_index(drop=True)
    for column in data:
        if column in LEVELS or not pd.api.types.is_numeric_dtype(data[column]):
            data[column] = pd.Categorical(data[column], LEVELS.get(column))
    return data.drop(columns=OUTCOMES[name]), data[OUTCOMES[name]]


def split(x, y, seed=0):
    """Return the first 80% of a shuffle for training and the rest for testing, each as (x, y)."""
    order = np.random.default_rng(seed).permutation(len(y))
    return [(x.iloc[rows], y.iloc[rows]) for rows in np.split(order, [int(0.8 * len(y))])]
