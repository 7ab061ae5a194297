"""The size and the colours that a user chose."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import Colormap, LinearSegmentedColormap, is_color_like, to_hex

from .. import checks
from . import style


@dataclass(frozen=True, eq=False)
class Look:
    """The arguments ``size`` and ``colours`` of `plot`, checked.

    Attributes
    ----------
    width, height : float or None
        In inches; None if the plot may choose.
    low, high : str
        The colours of what lowers the score, and of what raises it.
    diverging : Colormap or None
        The colours of heat maps, if not the default ones.
    chosen : tuple of str
        The colours that were given as a list.
    """

    width: float | None = None
    height: float | None = None
    low: str = style.BLUE
    high: str = style.RED
    diverging: Colormap | None = None
    chosen: tuple[str, ...] = ()

    @classmethod
    def of(cls, size: Any, colours: Any) -> "Look":
        """Check the arguments ``size`` and ``colours``."""
        sides = list(size) if np.ndim(size) == 1 and len(size) == 2 else [size, None]
        wanted = "a width, or a width and a height, from 2 to 100 inches"
        width, height = (
            None if side is None else checks.number("size", side, wanted, lambda x: 2 <= x <= 100)
            for side in sides
        )
        if colours is None:
            return cls(width, height)
        if isinstance(colours, Colormap) or (isinstance(colours, str) and colours in colormaps):
            scale = colormaps.get_cmap(colours)
            return cls(width, height, to_hex(scale(0.1)), to_hex(scale(0.9)), scale)
        if not isinstance(colours, list | tuple) or not all(map(is_color_like, colours)):
            colours = ()
        if len(colours) < 2:
            raise ValueError(
                "colours must be a colour map's name, or a list of at least two colours, such as "
                '["teal", "darkorange"].'
            )
        chosen = tuple(map(to_hex, colours))
        scale = LinearSegmentedColormap.from_list("effect", [chosen[0], style.WHITE, chosen[1]])
        return cls(width, height, chosen[0], chosen[1], scale, chosen)

    def series(self, count: int, ordered: bool = False) -> list[Any]:
        """Return colours for a few series."""
        if count == 1 or count <= len(self.chosen):
            return [self.low, *self.chosen[1:count]]
        return style.colours(count, ordered)
