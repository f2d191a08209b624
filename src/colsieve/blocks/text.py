"""Codes for Arrow's strings, in any of their three layouts."""

from typing import Any

import numpy as np
import pyarrow as pa

from colsieve.arrays import Array, Integers
from colsieve.blocks.sources import Source, arrow_source, numpy_source
from colsieve.jit import kernel, peek, per_cell

# The kernel is for what columns are read far down: long ones of few labels. Arrow takes the rest,
# so a small table never waits for it to compile.
FEWEST_CELLS = 4096
_MOST_LABELS, _SLOT_BITS = 2048, 14
_PAGE = 4096
_VIEW, _LONGEST_INLINE = 16, 12
_WIDTHS = {pa.string().id: 4, pa.large_string().id: 8, pa.string_view().id: _VIEW}


def is_text(arrow_type: pa.DataType) -> bool:
    return arrow_type.id in _WIDTHS


def without_views(cells: pa.Array) -> pa.Array:
    """Few of Arrow's functions take its view types."""
    if pa.types.is_string_view(cells.type):
        return cells.cast(pa.large_string())
    return cells.cast(pa.large_binary()) if pa.types.is_binary_view(cells.type) else cells


def text_codes(cells: pa.Array) -> tuple[Source, pa.Array]:
    """A code for each cell, and the distinct strings that the codes index."""
    if len(cells) >= FEWEST_CELLS and (found := _few_labels(cells)):
        return found
    coded = without_views(cells).dictionary_encode()
    return arrow_source(coded.indices), coded.dictionary


def _few_labels(cells: pa.Array) -> tuple[Source, pa.Array] | None:
    validity, index, *data = (buffer.address if buffer else 0 for buffer in cells.buffers())
    width = _WIDTHS[cells.type.id]
    mask = 8 * validity + cells.offset if cells.null_count else 0
    codes, labels = np.empty(len(cells), np.int16), np.empty((_MOST_LABELS, 4), np.int64)
    slots = np.full(2**_SLOT_BITS, -1, np.int16)
    index += width * cells.offset
    size = _encode(index, width, np.array([*data, 0]), mask, slots, labels, codes)
    if size < 0:
        return None
    offsets = np.zeros(size + 1, np.int64)
    np.cumsum(labels[:size, 1], out=offsets[1:])
    text = np.empty(offsets[-1], np.uint8)
    _copy_labels(labels, offsets, text)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(text)]
    return numpy_source(codes), pa.Array.from_buffers(pa.large_binary(), size, buffers)


@per_cell
def _find(index: int, width: int, buffers: int, row: int) -> tuple[int, int]:
    """A string's address and length. `buffers` is where the data buffers' addresses lie."""
    at, data = index + row * width, peek(buffers, 0, np.int64)
    if width == _VIEW:
        length = peek(at, 0, np.int32) + 0
        if length <= _LONGEST_INLINE:
            return at + 4, length
        return peek(buffers, 8 * peek(at, 8, np.int32), np.int64) + peek(at, 12, np.int32), length
    if width == 4:
        return data + peek(at, 0, np.int32), peek(at, 4, np.int32) - peek(at, 0, np.int32)
    return data + peek(at, 0, np.int64), peek(at, 8, np.int64) - peek(at, 0, np.int64)


@per_cell
def _low_bytes(count: int) -> int:
    bits = 4 * (0 if count < 0 else 8 if count > 8 else count)
    return ~((-1 << bits) << bits)  # in two steps, since a shift by 64 is undefined


@per_cell
def _head(address: int, length: int) -> tuple[int, int]:
    """The first 16 bytes, padded with zeros."""
    if length > 0 and address & (_PAGE - 1) <= _PAGE - 16:  # reading on within a page is safe
        first, second = peek(address, 0, np.int64), peek(address, 8, np.int64)
        return first & _low_bytes(length), second & _low_bytes(length - 8)
    first = second = 0
    for place in range(length if length < 16 else 16):
        byte = np.int64(peek(address, place, np.uint8)) << 8 * (place & 7)
        first, second = (first | byte, second) if place < 8 else (first, second | byte)
    return first, second


@per_cell
def _tail_word(address: int, length: int, place: int) -> int:
    """Words from `place` 16 on cover the rest of a string; the last overlaps the one before."""
    word: int = peek(address, place if place + 8 < length else length - 8, np.int64)
    return word


@per_cell
def _mix(digest: Any, word: int) -> Any:
    digest = (digest ^ np.uint64(word)) * np.uint64(0x9E3779B97F4A7C15)
    return digest ^ (digest >> np.uint64(32))


@kernel
def _encode(
    index: int, width: int, data: Integers, mask: int, slots: Array, labels: Integers, codes: Array
) -> int:
    """Note each label's address, length and head, and return their number, or -1 if too many."""
    size = 0
    buffers: Any = np.int64(data.ctypes.data)
    for row in range(len(codes)):
        if mask != 0 and not (peek((mask + row) >> 3, 0, np.uint8) >> ((mask + row) & 7)) & 1:
            codes[row] = -1
            continue
        address, length = _find(index, width, buffers, row)
        first, second = _head(address, length)
        digest = _mix(_mix(np.uint64(length), first), second)
        for place in range(16, length, 8):
            digest = _mix(digest, _tail_word(address, length, place))
        slot = digest >> np.uint64(64 - _SLOT_BITS)
        while slots[slot] >= 0:
            code = np.uint64(slots[slot])
            unlike = labels[code, 1] ^ length | labels[code, 2] ^ first | labels[code, 3] ^ second
            for place in range(16, 0 if unlike else length, 8):
                known = _tail_word(labels[code, 0], length, place)
                unlike |= known ^ _tail_word(address, length, place)
            if not unlike:
                break
            slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
        if slots[slot] < 0:
            if size == len(labels):
                return -1
            labels[size, 0], labels[size, 1] = address, length
            labels[size, 2], labels[size, 3] = first, second
            slots[slot] = size
            size += 1
        codes[row] = slots[slot]
    return size


@kernel
def _copy_labels(labels: Integers, offsets: Integers, text: Array) -> None:
    for code in range(len(offsets) - 1):
        for place in range(labels[code, 1]):
            text[offsets[code] + place] = peek(labels[code, 0], place, np.uint8)
