"""The parts that errors and warnings about data share."""

import difflib
import inspect
import unicodedata
import warnings
from collections.abc import Iterable, Sequence

_PACKAGE = __name__.partition(".")[0]


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Give a warning that points at the first calling line outside the package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == _PACKAGE:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def shorten(text: str) -> str:
    """Cut a text to a length that suits a message."""
    return text if len(text) <= 80 else text[:77] + "..."


def listing(values: Sequence[object], most: int = 5) -> str:
    """Quote the first few values and count the rest."""
    shown = ", ".join(shorten(repr(value)) for value in values[:most])
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def counted(count: int, noun: str) -> str:
    """Write "1 row" or "2 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def suggestion(name: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the known names closest to `name`, or else lists some."""
    names = list(known)
    plain = _plain(name)
    if same := [other for other in names if _plain(other) == plain]:
        return f"Did you mean {listing(same)}? It differs only in spaces, case or accents."
    if close := difflib.get_close_matches(shorten(name), names):
        return f"Did you mean {' or '.join(map(repr, close))}?"
    return f"Available: {listing(names, 10) or 'none'}."


def _plain(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name).casefold()
    return "".join(c for c in letters if unicodedata.category(c) not in ("Zs", "Cc", "Cf", "Mn"))
