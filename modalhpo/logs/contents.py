"""A file's bytes, within the limits on the size of a log."""

import gzip
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from pathlib import Path

from modalhpo.base.errors import InputError
from modalhpo.base.text import quoted

MOST_ROWS = 10_000_000
MOST_BYTES = 2 * 2**30
MOST_UNPACKED_BYTES = 2**30
LARGE_BYTES = 2**16
"""From this size on, Polars reads a table faster than Python does."""
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
CUT_SHORT = "cut short at the end of the file"
MALFORMED = (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError)
"""What a reader meets when a file has its tool's name or opening, but not its tool's layout."""
_GZIP = b"\x1f\x8b"
_HEAD_BYTES = 4096
_UNMEASURED_BYTES = 2**27


@dataclass(frozen=True, eq=False)
class File:
    path: Path
    sheet: str | None = None
    """The one to read, if it is a workbook."""

    def __str__(self) -> str:
        return str(self.path)

    @cached_property
    def in_place(self) -> bool:
        """Whether a library can open the path itself: it is no pipe, and is not gzipped."""
        with reading(self.path):
            if not self.path.is_file():
                return False
            with self.path.open("rb") as stream:
                return stream.read(2) != _GZIP

    @cached_property
    def head(self) -> bytes:
        """Enough of the start to tell the format."""
        return self.start(_HEAD_BYTES).lstrip()

    def start(self, size: int) -> bytes:
        """At least so many bytes, and up to the end of a line if that is near."""
        with reading(self.path):
            stream = self.path.open("rb") if self.in_place else BytesIO(self.contents)
            with stream:
                return (stream.read(size) + stream.readline(size)).removeprefix(_BYTE_ORDER_MARK)

    def end(self) -> tuple[int, bytes]:
        """The size and the last byte, as they are now."""
        if not self.in_place:
            return len(self.contents), self.contents[-1:]
        with reading(self.path), self.path.open("rb") as stream:
            size = stream.seek(0, os.SEEK_END)
            limit_bytes(self, size, MOST_BYTES)
            stream.seek(max(size - 1, 0))
            return size, stream.read(1)

    @cached_property
    def contents(self) -> bytes:
        return read_bytes(self.path)


def read_bytes(path: str | Path) -> bytes:
    """Unpacked, if the file is gzipped."""
    with reading(path), open(path, "rb", _HEAD_BYTES) as stream:
        size = os.fstat(stream.fileno()).st_size
        limit_bytes(path, size, MOST_BYTES)
        # Stopping at the size seen gives one state of a log that is still growing.
        data = stream.read(size or 1)
        if data and not size:  # a pipe
            data += stream.read(MOST_BYTES)
        limit_bytes(path, len(data), MOST_BYTES)
        if data.startswith(_GZIP):
            # A large file is measured first, so that refusing it takes little memory.
            start = (packed := gzip.GzipFile(fileobj=BytesIO(data))).read(_UNMEASURED_BYTES)
            size = packed.seek(MOST_UNPACKED_BYTES + 1)
            limit_bytes(path, size, MOST_UNPACKED_BYTES, " when unpacked")
            data = start if size == len(start) else gzip.decompress(data)
    return data.removeprefix(_BYTE_ORDER_MARK)


def decoded(contents: bytes, source: object) -> str:
    try:
        return contents.decode()
    except UnicodeDecodeError as error:
        line = contents.count(b"\n", 0, error.start) + 1
        raise unreadable(source, f"line {line} is not UTF-8 text", "save it as UTF-8") from None


@contextmanager
def reading(path: str | Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise InputError("no-file", f"no file or folder {quoted(str(path))}") from None
    except InputError:
        raise
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise unreadable(path, getattr(error, "strerror", None) or str(error)) from None


def unreadable(source: object, why: str, hint: str = "") -> InputError:
    return InputError("unreadable", f"cannot read {source}: {why}", hint=hint)


def first_line(error: BaseException) -> str:
    """A library's complaint, without its advice on options that our users do not have."""
    return str(error).strip().partition("\n")[0][:200] or type(error).__name__


def limit_bytes(source: object, size: int, most: int, when: str = "") -> None:
    if size > most:
        raise InputError("too-large", f"{source} is over the limit of {most / 2**30:g} GiB{when}")


def limit_rows(source: object, rows: int, most: int = MOST_ROWS) -> None:
    if rows > most:
        raise InputError("too-large", f"{source} is over the limit of {most:,} rows")
