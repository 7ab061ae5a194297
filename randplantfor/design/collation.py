"""R's alphabetical order in an English locale, which is ICU's root collation.

Texts are compared by their letters, then by their accents, then by their case.
"""

import unicodedata
from functools import lru_cache

_SPACES = "\t\n\v\f\r\x85\u2028\u2029 "
_PUNCTUATION = "_-‐‒–—―,、;:!¡?¿.。·'‹›\"«»()[]{}§¶@*/\\&#%‰†‡•′"
_SYMBOLS = "`´^¯¨¸°©®←→↑↓+±÷×<=>¬|¦~−⁄√∞≈≤≥"
_CURRENCIES = "¤¢$£¥₩€₹₽"
_LATIN = "abɓcdɗeǝəɛfƒghiıjkƙlmnŋoɔpqĸrstŧuvwxyzʒþ"
_GREEK = "αβγδεζηθικλμνξοπρστυφχψω"
_CYRILLIC = "аәбвгґғдђеєжзѕиійјкқлљмнңњоөпрстћуүұфхһцчџшщъыьэюя"

# Each group is followed by the unlisted characters of these Unicode categories, by code point.
_GROUPS = (
    (_SPACES + _PUNCTUATION, ("P", "Z")),
    (_SYMBOLS, ("Sk", "Sm", "So")),
    (_CURRENCIES, ("Sc",)),
    ("0123456789", ("N",)),
    (_LATIN + _GREEK + _CYRILLIC, ("",)),
)
_LISTED = {
    character: chr(2 * group) + chr(place)
    for group, (characters, _) in enumerate(_GROUPS)
    for place, character in enumerate(characters)
}

# Accents in their order. The last, a private character, marks ligatures and other variants.
_ACCENTS = (
    "\u0332\u0313\u0314\u0301\u0300\u0306\u0302\u030c\u030a\u0342\u0308\u030b\u0303\u0307"
    "\u0338\u0327\u0328\u0304\u0335\u0305\u0309\u030f\u0310\u0311\u031b\u0321\u0322\u0323"
    "\u0324\u0325\u0326\u032d\u032e\u0330\u0331\ue000"
)
# Characters that sort as accented ones, though Unicode does not decompose them.
_EXPANSIONS = {
    "æ": "a\ue000e",
    "œ": "o\ue000e",
    "ß": "s\ue000s",
    "ð": "d\ue000",
    "ø": "o\u0338",
    "đ": "d\u0335",
    "ħ": "h\u0335",
    "ł": "l\u0335",
    **{quote: "'" + "\ue000" * rank for rank, quote in enumerate("‘’‚‛", 1)},
    **{quote: '"' + "\ue000" * rank for rank, quote in enumerate("“”„‟", 1)},
}


def collation_key(text: str) -> tuple[str, str, str, str]:
    """Return the key that sorts texts as R does in an English locale.

    Parameters
    ----------
    text : str
        A level or a predictor's name.

    Returns
    -------
    tuple of str
        A sort key that does not depend on the machine's locale.

    Examples
    --------
    >>> sorted(["Temp", "hp", "x10", "x2", "x_1"], key=collation_key)
    ['hp', 'Temp', 'x_1', 'x10', 'x2']
    """
    weights = map(_weights, unicodedata.normalize("NFC", text))
    letters, accents, cases = map("".join, zip(("", "", ""), *weights, strict=True))
    return letters, accents, cases, text


@lru_cache(maxsize=4096)
def _weights(character: str) -> tuple[str, str, str]:
    """Return what one character adds to the comparisons of letters, accents and case."""
    if character not in _LISTED and unicodedata.category(character) in ("Cc", "Cf"):
        return "", "", ""
    lower = character.lower()
    if lower in _LISTED:
        parts = lower
    else:
        decomposed = unicodedata.normalize("NFKD", character).lower()
        parts = "".join(_EXPANSIONS.get(part) or part.casefold() for part in decomposed)
    form = unicodedata.decomposition(character)
    # Lower case comes first, then its variants, then upper case, then superscripts and fractions.
    case = 4 * form.startswith(("<su", "<fraction")) + 2 * (lower != character) + ("<" in form)
    letters = accents = ""
    for part in parts:
        if part in _ACCENTS:
            accents += chr(1 + _ACCENTS.index(part))
        elif unicodedata.combining(part):
            accents += part
        else:
            letters += _letter_weight(part)
            accents += "\0"
    return letters, accents, chr(case) * len(parts)


def _letter_weight(character: str) -> str:
    character = str(unicodedata.decimal(character, character))
    if character in _LISTED:
        return _LISTED[character]
    category = unicodedata.category(character)
    group = next(i for i, (_, starts) in enumerate(_GROUPS) if category.startswith(starts))
    return chr(2 * group + 1) + character
