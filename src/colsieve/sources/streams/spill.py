"""Keeps arrays for later rounds: in memory at first, then in a temporary file."""

import tempfile
import threading
import weakref
from collections.abc import Hashable
from io import BufferedRandom
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from colsieve.arrays import Floats, Integers
from colsieve.errors import ColsieveError
from colsieve.tuning import tuning


class ScratchFile:
    """Bytes on disk that leave no trace, even if the process is killed. Safe among threads."""

    def __init__(self) -> None:
        self._file: BufferedRandom | None = None
        self._lock = threading.Lock()
        self.size = 0

    def append(self, data: bytes | memoryview | pa.Buffer) -> int:
        """Returns the offset at which the data begins."""
        with self._lock:
            try:
                if self._file is None:
                    self._file = tempfile.TemporaryFile()  # noqa: SIM115 (closed with this object)
                    weakref.finalize(self, self._file.close)
                offset = self._file.seek(self.size)
                self.size += self._file.write(data)
                self._file.flush()
            except OSError as error:
                raise ColsieveError(
                    f"Cannot write a temporary file: {error.strerror}. Free some space, or set "
                    "TMPDIR to a folder that has more."
                ) from None
        return offset

    def read_into(self, buffer: memoryview, offset: int) -> None:
        """Bytes that were appended."""
        with self._lock:
            assert self._file is not None
            self._file.seek(offset)
            self._file.readinto(buffer)


def byte_size(cells: pa.Array | pa.RecordBatch) -> int:
    try:
        return int(cells.nbytes)
    except pa.ArrowTypeError:  # older Arrow cannot measure a slice of string views
        return int(cells.get_total_buffer_size())


def decoded_size(batch: pa.RecordBatch) -> int:
    """Roughly its bytes with no dictionaries, in which a short code may stand for a long text."""
    kinds = enumerate(batch.schema.types)
    labels = [batch[place].dictionary for place, kind in kinds if pa.types.is_dictionary(kind)]
    return byte_size(batch) + len(batch) * sum(byte_size(one) // (len(one) or 1) for one in labels)


class _GridOnDisk(NamedTuple):
    offset: int
    length: int  # of each of its rows


class Spill:
    def __init__(self, on_disk: bool = False) -> None:
        self._items: dict[Hashable, pa.Array | tuple[int, int]] = {}
        self._grids: dict[Hashable, Floats | _GridOnDisk] = {}
        self._room = 0 if on_disk else tuning.spill_memory
        self._disk = ScratchFile()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._items

    def __setitem__(self, key: Hashable, array: pa.Array) -> None:
        self._room -= byte_size(array)
        if self._room >= 0:
            self._items[key] = array
            return
        sink, batch = pa.BufferOutputStream(), pa.RecordBatch.from_arrays([array], [""])
        with pa.ipc.new_stream(sink, batch.schema) as writer:
            writer.write_batch(batch)
        data = sink.getvalue()
        self._items[key] = self._disk.append(data), data.size

    def __getitem__(self, key: Hashable) -> pa.Array:
        item = self._items[key]
        if isinstance(item, tuple):
            offset, size = item
            self._disk.read_into(memoryview(data := pa.allocate_buffer(size)), offset)
            return pa.ipc.open_stream(data).read_next_batch().column(0)
        return item

    def keep_grid(self, key: Hashable, grid: Floats) -> None:
        """Many columns of floats, one to a row, at the cost of one."""
        self._room -= grid.nbytes
        if self._room >= 0 or not grid.size:
            self._grids[key] = grid
        else:
            self._grids[key] = _GridOnDisk(self._disk.append(grid.ravel().data), grid.shape[1])

    def from_grid(self, key: Hashable, rows: Integers, start: int, stop: int) -> Floats:
        grid = self._grids[key]
        if not isinstance(grid, _GridOnDisk):
            return grid[rows, start:stop]
        found = np.empty((len(rows), stop - start))
        for cells, row in zip(found, rows.tolist(), strict=True):
            self._disk.read_into(cells.data, grid.offset + 8 * (row * grid.length + start))
        return found
