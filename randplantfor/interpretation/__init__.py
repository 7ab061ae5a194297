"""interpretation."""

__all__: list[str] = []
