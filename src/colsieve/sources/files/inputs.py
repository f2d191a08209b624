"""The bytes of a file, a pipe or standard input, uncompressed and readable at any offset."""

import io
import lzma
import math
import re
import sys
import threading
import zipfile
import zlib
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from zlib_ng import gzip_ng, zlib_ng

from colsieve.arrays import Array
from colsieve.errors import ColsieveError
from colsieve.sources.files.access import STANDARD, explaining, label_of
from colsieve.sources.files.limits import check_unpacked
from colsieve.sources.streams.spill import ScratchFile
from colsieve.wording import count

_GULP = 2**18
_READING_ERRORS: Any = (
    ColsieveError,
    pa.ArrowException,
    EOFError,
    NotImplementedError,
    lzma.LZMAError,
    zipfile.BadZipFile,
    gzip_ng.BadGzipFile,
    zlib.error,
    zlib_ng.error,
)
_WORKBOOK_MEMBERS = {"[Content_Types].xml", "mimetype"}  # of xlsx, and of ods


class UnreadableError(ColsieveError):
    """An error that already names its file."""


class Input:
    """A plain file is read where it is. A stream is copied to disk as far as it has been read."""

    def __init__(self, path: Path, scratch: ScratchFile, stream: Any = None) -> None:
        self.path = path
        self.label = label_of(path)
        self._stream, self._scratch, self._lock = stream, scratch, threading.Lock()
        # Where each read ends in the stream, and begins in the scratch file that inputs share.
        self._ends: list[int] = [0]
        self._places: list[int] = []
        self._packed: _View | None = None  # what this is unpacked from

    def read(self, offset: int, size: int) -> bytes:
        self._unpack_to(offset + size)
        known = self.length if self._stream is None else self._ends[-1]
        buffer = np.empty(max(0, min(size, known - offset)), np.uint8)
        return buffer[: self.read_into(buffer, offset)].tobytes()

    def read_into(self, buffer: Array, offset: int) -> int:
        """As `read`, into memory that is already in use. Returns how many bytes there were."""
        if self._stream is None:
            with self.path.open("rb", buffering=0) as file:
                file.seek(offset)
                return int(file.readinto(buffer.data))
        self._unpack_to(offset + len(buffer))
        at, stop, ends = offset, min(offset + len(buffer), self._ends[-1]), self._ends
        while at < stop:
            gulp = bisect_right(ends, at) - 1
            part = buffer[at - offset : min(stop, ends[gulp + 1]) - offset]
            self._scratch.read_into(part.data, self._places[gulp] + at - ends[gulp])
            at += len(part)
        return at - offset

    @cached_property
    def length(self) -> int:
        """Which unpacks all of a stream."""
        self._unpack_to(math.inf)
        return self.path.stat().st_size if self._stream is None else self._ends[-1]

    def _unpack_to(self, stop: float) -> None:
        with self._lock:
            while self._stream and self._ends[-1] < stop and (data := self._stream.read(_GULP)):
                self._places.append(self._scratch.append(data))
                self._ends.append(self._ends[-1] + len(data))
                if self._packed:
                    check_unpacked(self._ends[-1], self._packed.position)

    def as_file(self) -> Any:
        """For libraries that seek on their own."""
        return (
            pa.OSFile(str(self.path)) if self._stream is None else pa.PythonFile(_View(self), "r")
        )

    def through(self, wrap: Callable[[Any], Any]) -> "Input":
        """What a wrapper of streams makes of these bytes. It holds no file open."""
        packed = _View(self)
        unpacked = Input(self.path, self._scratch, wrap(packed))
        unpacked._packed = packed
        return unpacked

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Puts the file's name on whatever goes wrong."""
        try:
            with explaining("read", self.label):
                yield
        except UnreadableError:
            raise
        except UnicodeError as error:
            raise UnreadableError(
                f"Cannot read {self.label}: it is not all {getattr(error, 'encoding', 'valid')} "
                "text. Pass --encoding, or save it as UTF-8."
            ) from None
        except _READING_ERRORS as error:
            cause = str(error).removesuffix(".")
            named = cause.startswith("Cannot ")
            raise UnreadableError(
                f"{cause}." if named else f"Cannot read {self.label}: {cause}."
            ) from None


def open_input(path: Path, scratch: ScratchFile) -> Input:
    source = Input(path, scratch)
    with source.reading():
        if path == STANDARD:
            source = Input(path, scratch, sys.stdin.buffer)
        elif not path.is_file():  # a named pipe, or a fault that opening it will name
            source = Input(path, scratch, path.open("rb"))
        start = source.read(0, 10)
        for magic, unpack in _UNPACKERS.items():
            if re.match(magic, start, re.DOTALL):
                return source.through(unpack)
        if start.startswith(b"PK\x03\x04") and zipfile.is_zipfile(view := _View(source)):
            is_workbook = _WORKBOOK_MEMBERS & set(zipfile.ZipFile(view).namelist())
            return source if is_workbook else source.through(_only_member)
    return source


def _only_member(file: Any) -> Any:
    archive = zipfile.ZipFile(file)
    names = [name for name in archive.namelist() if not re.search(r"/$|(^|/)(\.|__MACOSX)", name)]
    if len(names) != 1 or archive.getinfo(names[0]).flag_bits & 1:
        holding = "a file that is locked" if len(names) == 1 else count(len(names), "file")
        raise ColsieveError(f"it is a zip archive of {holding}. Unpack it, and name the table")
    return archive.open(names[0])


def _by_arrow(codec: str) -> Callable[[Any], Any]:
    return lambda file: pa.CompressedInputStream(pa.PythonFile(file, "r"), codec)


_UNPACKERS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": lambda file: gzip_ng.GzipFile(fileobj=file, mode="rb"),  # type: ignore[no-untyped-call]
    rb"\x28\xb5\x2f\xfd": _by_arrow("zstd"),
    rb"BZh\d1AY&SY": _by_arrow("bz2"),
    rb"\xfd7zXZ": lzma.LZMAFile,
}


class _View(io.RawIOBase):
    def __init__(self, source: Input) -> None:
        self._source, self.position = source, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        data = self._source.read(self.position, size if size >= 0 else self._source.length)
        self.position += len(data)
        return data

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origin = (
            self._source.length
            if whence == io.SEEK_END
            else self.position * (whence == io.SEEK_CUR)
        )
        self.position = origin + offset
        return self.position
