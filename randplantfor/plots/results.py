"""Reads the tables that `interpretation` returned, which a user may have changed since."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..arrays import Floats
from ..interpretation.inputs import shown_classes
from ..interpretation.scales import names_of


def require(table: pd.DataFrame, *columns: str, may_be_empty: bool = False) -> None:
    """Check that a table still has these columns, and some rows."""
    if absent := [name for name in columns if name not in table]:
        raise ValueError(f"The table needs the columns {absent}, as it was returned.")
    if table.empty and not may_be_empty:
        raise ValueError("The table has no rows to draw.")


def require_names(table: pd.DataFrame, *columns: str) -> None:
    """Check a table whose first column names its rows, of which there may be none."""
    if table.index.names != [None]:
        raise ValueError("The table's names must be its first column. Call reset_index() on it.")
    require(table, *columns, may_be_empty=True)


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
        require(table, *names)
        unit = table.attrs["unit"] + f" of {class_}" * (class_ is not None)
        return cls(table[names].to_numpy(float), classes if len(shown) > 1 else [], unit)
