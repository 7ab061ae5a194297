"""Models in files: the package's own durable format, and R's."""

from .errors import ModelFileError as ModelFileError
from .rds.calls import read_rds, write_rds
from .saving import load
from .saving import save as save

__all__ = ["load", "read_rds", "write_rds"]
