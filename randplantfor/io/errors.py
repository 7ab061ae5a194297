"""How a file is refused, for being damaged or for needing too much memory."""


class ModelFileError(ValueError):
    """A file is damaged, too large or too new, or holds something other than a usable model."""


def require(condition: object, fault: str) -> None:
    """Raise a `ValueError` unless the condition holds.

    `opening.reading` turns it into a `ModelFileError`, whose message ends with the `fault`.
    """
    if not condition:
        raise ValueError(fault)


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
