"""R's values, read from an .rds file with rdata. Nothing in them is evaluated."""

import bz2
import gzip
import lzma
import struct
from collections.abc import Callable, Iterator
from typing import IO, Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from rdata.parser import DEFAULT_ALTREP_MAP, CharFlags, RObject, RObjectType
from rdata.parser._parser import parse_r_object_info
from rdata.parser._xdr import ParserXDR

from ...arrays import Floats, Offsets
from ...io.errors import Allowance, ModelFileError, require
from ...io.frames import column_of
from ...messages import warn
from .values import MAX_RDS_DEPTH

T = TypeVar("T")

_UNPACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open}
_INTEGER = struct.Struct(">i")
_NUMERIC = ("LGL", "INT", "REAL", "RAW")
_LISTS = {RObjectType[name].value for name in ("VEC", "STR", "EXPR")}
_BYTES_AN_OBJECT = 300


def parse(file: IO[bytes], size: int, allowance: Allowance) -> "Value":
    """Return the value that ``saveRDS`` wrote."""
    unpack = _UNPACKERS.get(file.read(2), lambda plain: plain)
    file.seek(0)
    stream = unpack(file)
    start = stream.read(2)
    if start == b"PK":
        raise ModelFileError("It is a zip archive. Open what model.save() wrote with load().")
    require(start == b"X\n", "write it with saveRDS(), in binary, and with gzip, bzip2 or xz")
    # A first pass only counts the bytes, so that an oversized file never fills the memory.
    while block := stream.read(2**20):
        allowance.claim(len(block))
    stream.seek(2)
    parser = _Parser(stream.read(), allowance, 100_000 + 4 * size)
    root = parser.parse_all()
    parser.check_complete()
    return Value(root.object, root.extra.encoding or "utf-8")


class _Parser(ParserXDR):  # type: ignore[misc]
    """Adds raw vectors, which hold in-bag counts, and limits on depth, count and memory."""

    def __init__(self, data: bytes, allowance: Allowance, max_objects: int) -> None:
        super().__init__(data, expand_altrep=True, altrep_constructor_dict=DEFAULT_ALTREP_MAP)
        self._data, self._allowance, self._max_objects = data, allowance, max_objects
        self._depth = self._n_objects = 0

    def parse_int(self) -> int:
        return int(_INTEGER.unpack(self.file.read(4))[0])

    def parse_R_object(self, references: Any = None, code: Any = None, info_int: Any = None) -> Any:
        start = self.file.tell()
        kind = None if info_int else self._data[start + 3]
        self._count(_INTEGER.unpack_from(self._data, start + 4)[0] if kind in _LISTS else 0)
        self._depth += 1
        if kind == RObjectType.RAW.value:
            info = parse_r_object_info(self.parse_int())
            value = np.frombuffer(self.file.read(self.parse_int()), np.uint8)
            attributes = self.parse_R_object(references) if info.attributes else None
            item = RObject(info, value, attributes, None, None)
        else:
            # Passing on *args would recurse on the C stack, which this depth can overflow.
            item = super().parse_R_object(references, code, info_int)
        self._depth -= 1
        return item

    def _count(self, n_items: int) -> None:
        """Count an object, and see ahead whether its items can stay within the limit."""
        self._n_objects += 1
        self._allowance.claim(_BYTES_AN_OBJECT)
        if self._depth >= MAX_RDS_DEPTH:
            raise ModelFileError(f"Its values are nested more than {MAX_RDS_DEPTH:,} deep.")
        if self._n_objects + n_items > self._max_objects:
            raise ModelFileError(
                f"It has more than {self._max_objects:,} objects, the limit for its size. "
                "If it is a model, save it with compress = FALSE."
            )

    def expand_altrep_to_object(self, info: Any, state: Any) -> Any:
        if state.info.type is RObjectType.REAL:
            self._allowance.claim(8 * int(state.value[0]))
        return super().expand_altrep_to_object(info, state)


class Value:
    """One of R's values. An item or attribute that is absent is NULL, which is false."""

    def __init__(self, item: Any, encoding: str, label: str = "the object") -> None:
        self._item = item.referenced_object or item if item else None
        self._encoding, self._label = encoding, label
        self.type: str = self._item.info.type.name if self._item else "NILVALUE"

    def __bool__(self) -> bool:
        return self.type != "NILVALUE"

    def __iter__(self) -> Iterator["Value"]:
        """Yield a list's items."""
        self._expect("a list", "VEC", "NILVALUE")
        return (self._child(item, self._label) for item in (self._raw if self else ()))

    def __getitem__(self, name: str) -> "Value":
        self._expect("a list", "VEC", "NILVALUE")
        names = self.attribute("names").texts()
        return self._child(self._raw[names.index(name)] if name in names else None, name)

    def items(self) -> dict[str, "Value"]:
        """Return a named list's items."""
        return dict(zip(self.attribute("names").texts(), self, strict=True))

    def attribute(self, name: str) -> "Value":
        """Return an attribute."""
        pairs = self._child(self._item and self._item.attributes, name).pairs()
        return next((value for tag, value in pairs if tag == name), self._child(None, name))

    @property
    def classes(self) -> list[str]:
        """The classes that it inherits from."""
        return self.attribute("class").texts()

    def pairs(self) -> Iterator[tuple[str | None, "Value"]]:
        """Yield the names and the values of a pair list, or of a call's function and arguments."""
        node = self
        while node.type in ("LIST", "LANG"):
            assert node._item is not None
            tag = self._child(node._item.tag, "a name")
            yield tag.symbol if tag else None, self._child(node._raw[0], self._label)
            node = self._child(node._raw[1], self._label)

    @property
    def symbol(self) -> str:
        """A symbol's name."""
        self._expect("a name", "SYM")
        return self._decoded(self._raw) or ""

    def texts(self) -> list[str]:
        """Return a character vector without missing values."""
        self._expect("text", "STR", "NILVALUE")
        texts = [self._decoded(item) for item in (self._raw if self else ())]
        require(None not in texts, f"{self._label} has a missing value")
        return [text or "" for text in texts]

    def numbers(self) -> Floats:
        """Return a vector of numbers or logicals, with NaN for missing ones."""
        self._expect("numbers", *_NUMERIC, "NILVALUE")
        if self.type == "REAL":
            return np.asarray(self._raw)
        return np.asarray(np.ma.filled(self._raw.astype(float), np.nan) if self else [], float)

    def integers(self) -> Offsets:
        """Return a vector of whole numbers."""
        values = self.numbers()
        whole = (np.abs(values) < 2**53).all() and (values == np.floor(values)).all()
        require(whole, f"{self._label} does not hold whole numbers")
        return values.astype(np.int64)

    def bytes(self) -> NDArray[np.uint8]:
        """Return a raw vector."""
        self._expect("raw", "RAW")
        return np.array(self._raw)

    def scalar(self, default: Any = None) -> Any:
        """Return the text, flag or number of a vector of length 1, or `default` for NULL."""
        if not self:
            return default
        values = self.texts() if self.type == "STR" else self.numbers().tolist()
        require(len(values) == 1, f"{self._label} is not a single value")
        return bool(values[0]) if self.type == "LGL" else values[0]

    def integer(self) -> int:
        """Return a whole number."""
        values = self.integers()
        require(len(values) == 1, f"{self._label} is not a single number")
        return int(values[0])

    def column(self) -> "pd.Series[Any]":
        """Return a data frame's column of text, logicals or numbers."""
        if self.type == "STR":
            return column_of([self._decoded(item) for item in self._raw], "text")
        values = pd.Series(self.numbers())
        if self.type != "LGL":
            return values
        return values.astype("boolean") if values.isna().any() else values.astype(bool)

    def described(self, read: Callable[["Value"], T]) -> T | None:
        """Read a part that predictions do not need: None if NULL or, with a warning, unreadable."""
        try:
            return read(self) if self else None
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            warn(f"R's record of {self._label} is left out, as it could not be read: {error}")
            return None

    @property
    def _raw(self) -> Any:
        assert self._item is not None
        return self._item.value

    def _child(self, item: Any, label: str) -> "Value":
        return Value(item, self._encoding, label)

    def _expect(self, words: str, *types: str) -> None:
        if self.type not in types:
            raise ValueError(f"{self._label} is not {words}")

    def _decoded(self, item: Any) -> str | None:
        if item.value is None:
            return None
        marked = {CharFlags.LATIN1: "cp1252", CharFlags.UTF8: "utf-8"}
        encoding = next((name for flag, name in marked.items() if item.info.gp & flag), None)
        # An R in the C locale calls its text ASCII, and passes UTF-8 through.
        native = (
            "utf-8" if "ANSI" in self._encoding or "ASCII" in self._encoding else self._encoding
        )
        return str(item.value.decode(encoding or native))
