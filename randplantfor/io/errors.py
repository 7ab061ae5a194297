"""The one error of a file that cannot be opened as a model."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class ModelFileError(ValueError):
    """A file is damaged, too large or too new, or holds something other than a usable model."""


def require(condition: object, fault: str) -> None:
    """Refuse a file, saying what is wrong with it, unless the condition holds."""
    if not condition:
        raise ValueError(fault)


@contextmanager
def reading(path: Path, expected: str) -> Iterator[None]:
    """Turn whatever a file's content provokes into a `ModelFileError` that names the file."""
    try:
        yield
    except ModelFileError as error:
        raise ModelFileError(f"Cannot open {str(path)!r}. {error}") from None
    # The readers of zip, JSON and R's format raise a dozen unrelated types between them.
    except Exception as error:
        cause = (str(error) or type(error).__name__)[:400].rstrip(".")
        raise ModelFileError(
            f"Cannot open {str(path)!r}. It is damaged, or is not {expected}: {cause}."
        ) from error


class Allowance:
    """The memory that a file's content may still claim."""

    def __init__(self, n_bytes: int) -> None:
        self.limit = self.left = n_bytes

    def claim(self, n_bytes: int) -> None:
        """Take some of it, before allocating that much."""
        require(n_bytes >= 0, "a size is negative")
        self.left -= n_bytes
        if self.left < 0:
            raise ModelFileError(
                f"It would unpack to more than {self.limit:,} bytes. "
                "If you trust the file, pass a larger max_bytes."
            )
