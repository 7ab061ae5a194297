"""Text that is fitted to the room for it."""

import textwrap
from collections.abc import Sequence

SMALL, NORMAL, LARGE = 8.0, 9.0, 11.0


def text_width(text: str, size: float = SMALL) -> float:
    """Estimate the width of a text in inches."""
    return max(map(len, text.split("\n"))) * size * 0.61 / 72


def shortened(text: str, most: int) -> str:
    """Cut the middle from a long text: names tend to differ at their ends."""
    text = " ".join(text.splitlines())
    return text if len(text) <= most else f"{text[: most - most // 3 - 1]}…{text[-(most // 3) :]}"


def shortened_apart(texts: Sequence[str], most: int) -> list[str]:
    """Shorten texts, but not so far that different ones look the same."""
    short = [shortened(text, most) for text in texts]
    is_done = len(set(short)) == len(set(texts)) or most >= max(map(len, texts))
    return short if is_done else shortened_apart(texts, most + 6)


def wrapped(text: str, inches: float, size: float, most_lines: int = 2) -> str:
    """Break a text into a few lines of this width."""
    width = max(8, int(inches / text_width("n", size * 0.88)))
    lines = textwrap.wrap(text, width, break_on_hyphens=False)
    last = [shortened(" ".join(lines[most_lines - 1 :]), width)] * (len(lines) >= most_lines)
    return "\n".join(lines[: most_lines - 1] + last)


def term_text(name: str, most: int) -> str:
    """Shorten a component's name so that each of its predictors still shows."""
    parts = name.split(":")
    longest = max(map(len, parts))
    while longest > 6 and sum(min(len(part), longest) + 1 for part in parts) > most + 1:
        longest -= 1
    return ":".join(shortened(part, longest) for part in parts)
