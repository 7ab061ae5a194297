"""The values in a table that `interpretation` returned."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..arrays import Floats
from ..interpretation.inputs import shown_classes
from ..interpretation.scales import names_of


@dataclass(frozen=True, eq=False)
class Values:
    """The chosen columns, their classes if there are several, and what they measure."""

    values: Floats
    classes: list[str]
    unit: str

    @classmethod
    def of(cls, table: pd.DataFrame, class_: Any, stem: str = "value") -> "Values":
        """Read the columns of all classes, or of one."""
        classes = table.attrs["classes"]
        shown = shown_classes(classes, class_)
        names = [names_of(stem, classes)[place] for place in shown]
        if table.empty or not set(names) <= set(table.columns):
            raise ValueError(f"The table needs rows and the columns {names}, as it was returned.")
        unit = table.attrs["unit"] + f" of {class_}" * (class_ is not None)
        return cls(table[names].to_numpy(float), classes if len(shown) > 1 else [], unit)
