"""The array types that the package passes around, and the base of records that hold some."""

from dataclasses import dataclass, fields
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int32]
Offsets: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]

#: Positions among the fit's columns, ascending and from 0.
Columns: TypeAlias = tuple[int, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Frozen:
    """A record whose arrays are read-only. So are those of a copy, which has no cached values."""

    def __post_init__(self) -> None:
        for value in vars(self).values():
            for item in value if isinstance(value, tuple) else [value]:
                if isinstance(item, np.ndarray):
                    item.flags.writeable = False

    def fields_of(self, kind: type["Frozen"]) -> dict[str, Any]:
        """Return the fields that the record has from its class `kind`."""
        return {field.name: getattr(self, field.name) for field in fields(kind)}

    def __getstate__(self) -> dict[str, Any]:
        return self.fields_of(type(self))

    def __setstate__(self, state: dict[str, Any]) -> None:
        type(self).__init__(self, **state)
