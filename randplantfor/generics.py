"""R's generic functions, which forward to the methods of a model."""

from typing import Any

import pandas as pd

from .interpretation.boxes import forest_of
from .records.forest import Forest
from .records.model import Components
from .records.pruned import PrunedModel


def predict(
    object: Forest | PrunedModel, new_data: Any, type: str | None = None, **options: Any
) -> pd.DataFrame:
    """Predict the outcome. See `Model.predict` for the arguments."""
    forest_of(object)
    return object.predict(new_data, type, **options)


def predict_components(object: Forest | PrunedModel, new_data: Any, **options: Any) -> Components:
    """Take the prediction apart. See `Model.predict_components` for the arguments."""
    forest_of(object)
    return object.predict_components(new_data, **options)


def purify(x: Forest | PrunedModel, **options: Any) -> Forest:
    """Purify a forest, or the one that a pruned model kept, in place. See `Forest.purify`."""
    return forest_of(x).purify(**options)


def is_purified(x: Forest | PrunedModel) -> bool:
    """Return whether a model consists of components: a purified forest, or a pruned model."""
    return isinstance(x, PrunedModel) or forest_of(x).is_purified()
