"""Models in the package's own durable file format."""

from .errors import ModelFileError
from .saving import load, save

__all__ = ["ModelFileError", "load", "save"]
