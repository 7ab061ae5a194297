"""Models in files: the package's own durable format, and R's."""

from .errors import ModelFileError
from .rds.calls import read_rds, write_rds
from .saving import load, save

__all__ = ["ModelFileError", "load", "read_rds", "save", "write_rds"]
