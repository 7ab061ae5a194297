"""Turns Python's values into the bytes of an .rds file, with rdata."""

import gzip
import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from rdata.conversion.to_r import ConverterFromPythonToR, build_r_char, build_r_list, build_r_object
from rdata.parser import RObjectType
from rdata.unparser._xdr import UnparserXDR

from .values import Attributed, Call, Symbol, texts


def unparse(value: Any) -> bytes:
    """Serialise a value as ``saveRDS`` does. Dicts and lists are lists; arrays are vectors."""
    content = io.BytesIO()
    _Unparser(content).unparse_r_data(_Converter().convert_to_r_data(value))
    return gzip.compress(content.getbuffer(), 6, mtime=0)


class _Unparser(UnparserXDR):  # type: ignore[misc]
    def unparse_int(self, value: int) -> None:
        # rdata makes and checks an array for each, which takes half of the time.
        self.file.write(int(value).to_bytes(4, signed=True))


@dataclass(frozen=True)
class _Items:
    """The items of a list, each converted only when it is written.

    A leaf becomes a dozen objects. With all of them alive at once, Python's garbage collector would
    take longer than converting, and more than in proportion to the leaves.
    """

    values: list[Any]
    convert: Callable[[Any], Any]

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[Any]:
        return map(self.convert, self.values)


class _Converter(ConverterFromPythonToR):  # type: ignore[misc]
    def convert_to_r_sym(self, name: str) -> Any:
        # rdata's references to earlier symbols hold only if values are made in the file's order.
        return build_r_object(RObjectType.SYM, value=build_r_char(name, encoding="utf-8"))

    def convert_to_r_object(self, data: Any) -> Any:
        if isinstance(data, list):
            return build_r_object(RObjectType.VEC, value=_Items(data, self.convert_to_r_object))
        if isinstance(data, Symbol):
            return self.convert_to_r_sym(data.name)
        if isinstance(data, Call):
            arguments = build_r_list([self._argument(one) for one in data.arguments])
            function = self.convert_to_r_sym(data.function)
            return build_r_object(RObjectType.LANG, value=(function, arguments))
        if not isinstance(data, Attributed):
            return super().convert_to_r_object(data)
        names = {"names": texts(*data.value)} if isinstance(data.value, dict) else {}
        plain = self.convert_to_r_object(data.value)
        return build_r_object(
            plain.info.type,
            value=plain.value,
            is_object="class" in data.attributes,
            attributes=self.convert_to_r_attributes(names | data.attributes),
        )

    def _argument(self, argument: Any) -> Any:
        if isinstance(argument, tuple):
            return self.convert_to_r_sym(argument[0]), self.convert_to_r_object(argument[1])
        return self.convert_to_r_object(argument)
