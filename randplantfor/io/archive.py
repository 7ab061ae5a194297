"""The container of a saved model: a zip archive of one JSON document and raw arrays."""

import io
import json
import math
import zipfile
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .errors import Allowance, ModelFileError, require
from .migrations import migrated

FORMAT = "randplantfor"
VERSION = 2

_DOCUMENT = "model.json"
_TYPES = ("<u1", "<u2", "<u4", "<u8", "<i1", "<i2", "<i4", "<i8", "<f8")
# Parsed JSON takes about this many times the memory of its text.
_JSON_GROWTH = 10


def default_allowance(file_size: int) -> int:
    """Return the bytes that a file of this size may unpack to."""
    return 2**28 + 100 * file_size


class Writer:
    """Collects arrays, and then writes them with the document that refers to them.

    `rows` says whether the fields with a value for each training row are written.
    """

    def __init__(self, rows: bool = False) -> None:
        self.rows = rows
        self._members: dict[str, bytes] = {}
        self._unpacked = 0

    def add(self, array: NDArray[Any], differences: bool = False) -> dict[str, Any]:
        """Take an array of numbers, and return its entry in the document.

        With `differences`, the steps between its integers are stored, which compress better.
        """
        kind = "<f8" if array.dtype.kind == "f" else f"<i{array.itemsize}"
        if kind != "<f8" and array.min(initial=0) >= 0:
            kind = f"<u{np.min_scalar_type(int(array.max(initial=0))).itemsize}"
        flat = array.ravel("F").astype(kind, copy=False)
        if differences:
            flat = np.diff(flat, prepend=np.zeros(1, kind)).astype(kind, copy=False)
        name = f"arrays/{len(self._members)}"
        # Bytes of equal significance are alike, and so compress better side by side.
        self._members[name] = flat.view(np.uint8).reshape(-1, flat.itemsize).tobytes("F")
        self._unpacked += array.nbytes
        entry = {"member": name, "type": kind, "shape": [*array.shape], "differences": differences}
        return entry | ({"order": "F"} if np.isfortran(array) else {})

    def archive(self, model: Any) -> bytes:
        """Return the archive, uncompressed if it would otherwise pass for a decompression bomb."""
        document = {"format": FORMAT, "version": VERSION, "model": model}
        text = json.dumps(document, allow_nan=False, separators=(",", ":")).encode()
        unpacked = self._unpacked + _JSON_GROWTH * len(text)
        for method in (zipfile.ZIP_DEFLATED, zipfile.ZIP_STORED):
            file = io.BytesIO()
            with zipfile.ZipFile(file, "w") as archive:
                for name, content in {_DOCUMENT: text, **self._members}.items():
                    archive.writestr(zipfile.ZipInfo(name), content, method, compresslevel=4)
            # The other half is for what loading derives from the arrays.
            if unpacked <= default_allowance(file.tell()) // 2:
                break
        return file.getvalue()


class Reader:
    """Reads an archive that need not be trusted, within an allowance of memory."""

    def __init__(self, archive: zipfile.ZipFile, allowance: Allowance) -> None:
        self._archive, self.allowance = archive, allowance

    def model(self) -> Any:
        """Return the document's description of the model, in the layout of `VERSION`."""
        size = self._archive.getinfo(_DOCUMENT).file_size
        self.allowance.claim(_JSON_GROWTH * size)
        document = json.loads(self._read(_DOCUMENT, size))
        require(type(document) is dict and document.get("format") == FORMAT, "it has no header")
        version = document.get("version")
        require(type(version) is int and version >= 1, "it has no valid version")
        if version > VERSION:
            raise ModelFileError(
                f"It has format version {version}, and this release of randplantfor reads up to "
                f"version {VERSION}. Upgrade randplantfor."
            )
        return migrated(document.get("model"), version)

    def array(self, entry: Any, dtype: DTypeLike) -> NDArray[Any]:
        """Return the array of an entry."""
        keys = {"member", "type", "shape", "differences"}
        require(type(entry) is dict and entry.keys() - {"order"} == keys, "expected an array")
        shape, wanted = entry["shape"], np.dtype(dtype)
        require(
            entry["type"] in _TYPES
            and (entry["type"] == "<f8") == (wanted.kind == "f")
            and np.dtype(entry["type"]).itemsize <= max(wanted.itemsize, 8 * (wanted.kind == "f"))
            and type(entry["differences"]) is bool
            and not (entry["differences"] and wanted.kind == "f")
            and type(shape) is list
            and all(type(length) is int and length >= 0 for length in shape),
            "an array has the wrong type or shape",
        )
        count, stored = math.prod(shape), np.dtype(entry["type"])
        self.allowance.claim(count * wanted.itemsize)
        planes = np.frombuffer(self._read(entry["member"], count * stored.itemsize), np.uint8)
        flat = np.stack(list(planes.reshape(stored.itemsize, count)), axis=1).view(stored).ravel()
        if entry["differences"]:
            flat = flat.cumsum(dtype=stored)
        values = np.asarray(flat.reshape(shape, order="F"), wanted, entry.get("order", "C"))
        require(wanted.kind == "f" or (values.ravel("F") == flat).all(), "an integer is too large")
        return values

    def _read(self, name: str, size: int) -> bytes:
        info = self._archive.getinfo(name)
        # With the other methods, zipfile cannot stop at a limit.
        known = info.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        require(known and info.file_size == size, f"{name} has another size or packing than stated")
        with self._archive.open(info) as member:
            # Asking for more reaches the member's end, where its checksum is compared.
            content = member.read(size + 1)
        require(len(content) == size, f"{name} is incomplete")
        return content
