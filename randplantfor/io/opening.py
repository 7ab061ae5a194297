"""Reads and writes what the caller names: a path, or an open binary file."""

import errno
import io
import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TypeAlias

from .errors import ModelFileError

Place: TypeAlias = str | os.PathLike[str] | IO[bytes]


@contextmanager
def reading(source: Place, expected: str) -> Iterator[tuple[IO[bytes], int]]:
    """Yield a file and its size. Whatever its content provokes becomes a `ModelFileError`."""
    if isinstance(source, str | os.PathLike):
        file: IO[bytes] = Path(source).expanduser().open("rb")
    else:
        file = io.BytesIO(_binary(source, "read").read())
    name = getattr(source if isinstance(file, io.BytesIO) else file, "name", None)
    start = f"Cannot open {'the file' if name is None else repr(name)}."
    with file:
        try:
            size = file.seek(0, os.SEEK_END)
            file.seek(0)
            yield file, size
        except ModelFileError as error:
            raise ModelFileError(f"{start} {error}") from None
        # The readers of zip, JSON and R's format raise a dozen unrelated types between them.
        except Exception as error:
            cause = (str(error) or type(error).__name__)[:400].rstrip(".")
            raise ModelFileError(
                f"{start} It is damaged, or is not {expected}: {cause}."
            ) from error


def write(path: Place, content: bytes) -> None:
    """Write to an open file, or replace a path once the new file is whole and on the disk.

    As with a plain write, a link is followed and an existing file keeps its permissions.
    """
    if not isinstance(path, str | os.PathLike):
        _binary(path, "write").write(content)
        return
    target = Path(path).expanduser().resolve()
    mode = _mode_of(target)
    temporary = target.with_name(f".{target.name[:40]}.{secrets.token_hex(8)}.tmp")
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if target.exists():
                temporary.chmod(mode)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, target)
    except OSError as error:
        error.filename = os.fspath(path)
        raise
    finally:
        if temporary.exists():
            temporary.unlink()


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Name the extra that brings a format's library, if importing that fails."""
    try:
        yield
    except ModuleNotFoundError as error:
        library = str(error.name).partition(".")[0]
        raise ImportError(f'This needs the extra "{extra}": pip install {library}') from error


def _binary(file: IO[bytes], method: str) -> IO[bytes]:
    if isinstance(file, io.TextIOBase) or not hasattr(file, method):
        raise TypeError(f"Expected a path or a file in binary mode, not {type(file).__name__}.")
    return file


def _mode_of(target: Path) -> int:
    if not target.exists():
        return 0o666
    if not target.is_file():
        code = errno.EISDIR if target.is_dir() else errno.EINVAL
        raise OSError(code, "A model can only be written to a regular file", str(target))
    if not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES), str(target))
    return stat.S_IMODE(target.stat().st_mode)
