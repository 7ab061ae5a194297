"""Catches columns that were misread from a file, such as numbers or dates that became text."""

import re
import unicodedata

from ..messages import listing, warn
from .columns import Column
from .limits import MAX_LEVELS

# A number as spreadsheets write it: with any separators, a currency, a percent sign or brackets.
_NUMBER = re.compile(
    r"'?\(?[-+−–]?[$€£¥]?\s?[-+−]?(\d+([,.'’\s]\d{2,3})*([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?"
    r"\s?[%$€£¥]?[-)]?",
    re.IGNORECASE,
)
_PLAIN_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?")
_DAY = r"([0-2]?\d|3[01])"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(\d{{4}}[-/.]{_DAY}[-/.]{_DAY}|{_DAY}[-/.]{_DAY}[-/.](\d\d){{1,2}}"
    rf"|({_DAY}\.?[- ]{_MONTH}|{_MONTH} {_DAY}),?[- ](\d\d){{1,2}})([T, ]+\d\d?:\d\d.*)?",
    re.IGNORECASE,
)
_MISSING_MARKS = {"", "-", "--", "–", "—", ".", "?", "na", "n/a", "n.a.", "#n/a", "nan", "null"}
# Up to this many distinct numbers or dates may well be meant as labels.
_MOST_LABELS = 30
# In labels up to this long, such as "mW" and "MW", case often carries a meaning.
_LONGEST_CODE = 3


def check_name(name: str) -> None:
    """Refuse a predictor that pandas named because the file did not."""
    if re.match(r"Unnamed: \d+", name):
        raise ValueError(
            f"Column {name!r} had no name in its file. If it is empty, drop it. If it numbers the "
            "rows, read the file with index_col=0. If lines stand above the header, use skiprows=. "
            "Otherwise rename it."
        )


def check_text(column: Column) -> None:
    """Refuse text that is surely numbers or dates, and warn about text that may be misread."""
    if column.kind != "text":
        return
    labels = [str(label) for label in column.labels[:MAX_LEVELS]]
    if _are_mostly(_DATE, labels):
        raise ValueError(
            f"Column {column.name!r} looks like dates but is text, with values such as "
            f"{listing(labels[:3])}. Convert it with pandas.to_datetime and its format=. "
            "If these are labels, make the column a category."
        )
    words = _other_than(_NUMBER, labels)
    causes = words or _other_than(_PLAIN_NUMBER, labels)
    message = (
        f"Column {column.name!r} looks like numbers but is text, with values such as "
        f"{listing((causes or labels)[:3])}. Convert it with pandas.to_numeric, or read the file "
        "with na_values=, decimal= or thousands=. If these are labels, make the column a category."
    )
    if _are_mostly(_NUMBER, labels):
        raise ValueError(message)
    only_marks = all(word.strip().lower() in _MISSING_MARKS for word in words)
    if causes and only_marks and len(labels) - len(words) > 2:
        warn(f"{message} It is used as one now.")
    _warn_of_twins(column.name, labels)


def _are_mostly(pattern: re.Pattern[str], labels: list[str]) -> bool:
    """Tell whether the labels are many, and at least nine in ten of them fit the pattern."""
    return len(labels) > _MOST_LABELS and 10 * len(_other_than(pattern, labels)) <= len(labels)


def _other_than(pattern: re.Pattern[str], labels: list[str]) -> list[str]:
    return [label for label in labels if not pattern.fullmatch(label.strip())]


def _warn_of_twins(name: str, labels: list[str]) -> None:
    """Warn of two labels that are probably one value, typed or stored in two ways."""
    first: dict[str, str] = {}
    for label in labels:
        plain = unicodedata.normalize("NFKC", " ".join(label.split()))
        twin = first.setdefault(plain.casefold() if len(plain) > _LONGEST_CODE else plain, label)
        if twin != label:
            warn(
                f"Column {name!r} has the values {listing([twin, label])}, which differ only in "
                "spaces, case or how their characters are stored. They are separate levels, as in "
                'R. To merge them, use .str.strip(), .str.lower() or .str.normalize("NFKC"). If '
                "they are meant to differ, make the column a category."
            )
            return
