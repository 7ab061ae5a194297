"""Pictures of models and of what `interpretation` returns. Only drawing loads matplotlib."""

from .dispatch import plot
from .html import to_html

__all__ = ["plot", "to_html"]
