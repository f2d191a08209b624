"""Codes for Arrow's strings, in any of their three layouts."""

from typing import Any

import numpy as np
import pyarrow as pa

from colsieve.arrays import Array, Integers, Records
from colsieve.jit import helper, kernel, per_cell
from colsieve.memory.layouts import View, address_of, arrow_view, numpy_view
from colsieve.memory.pointers import peek
from colsieve.memory.tiles import GOLDEN_MULTIPLIER, bit_at
from colsieve.tuning import tuning

# Our kernel is quicker than Arrow's on a long column of few labels, which is the kind that gets
# read to the end. Arrow encodes any other.
_FEWEST_LABELS, _MOST_LABELS, _SLOT_BITS = 32, 2048, 14
_LABEL = np.dtype([(field, np.int64) for field in ("address", "length", "first", "second")])
_VIEW, _LONGEST_INLINE = 16, 12  # the bytes of a string view, and of a string held inside one
# For each length up to 16, masks that keep so many bytes of two 64-bit words.
_FIRST_MASKS, _SECOND_MASKS = (255 * np.tri(17, 16, -1, np.uint8)).view(np.int64).T.copy()
CODED = pa.dictionary(pa.int32(), pa.string())  # text that a reader has left as codes
_WIDTHS = {pa.string().id: 4, pa.large_string().id: 8, pa.string_view().id: _VIEW}

# The address of the offsets or views, the bytes from one row's to the next, the bytes in one, and
# how far past its offset a string starts.
_Index = tuple[int, int, int, int]


def is_text(arrow_type: pa.DataType) -> bool:
    return arrow_type.id in _WIDTHS


def without_views(cells: pa.Array) -> pa.Array:
    """Few of Arrow's functions take its view types."""
    if pa.types.is_string_view(cells.type):
        return cells.cast(pa.large_string())
    return cells.cast(pa.large_binary()) if pa.types.is_binary_view(cells.type) else cells


def text_codes(cells: pa.Array) -> tuple[View, pa.Array]:
    """A code for each cell, and the distinct strings that the codes index."""
    if len(cells) >= tuning.text_kernel_rows:
        spans = [
            (one.address, one.address + one.size) if one else (0, 0) for one in cells.buffers()
        ]
        (validity, _), (first, _) = spans[:2]
        width = _WIDTHS[cells.type.id]
        mask = 8 * validity + cells.offset if cells.null_count else 0
        index = first + width * cells.offset, width, width, 0
        if found := _few_labels(index, spans[1:], mask, len(cells), _MOST_LABELS):
            return numpy_view(found[0]), found[1]
    coded = cells.dictionary_encode()
    return arrow_view(coded.indices), coded.dictionary


def codes_between(data: Array, marks: Array) -> tuple[Array, pa.Array] | None:
    """As `text_codes`, for the bytes of `data` between each row's two int32 `marks`.

    None unless the labels are few, and repeat enough to repay being held apart.
    """
    spans = [(0, 0), (address_of(data), address_of(data) + len(data))]
    most = min(max(_FEWEST_LABELS, len(marks) // 4), _MOST_LABELS)
    return _few_labels((address_of(marks), marks.strides[0], 4, 1), spans, 0, len(marks), most)


def _few_labels(
    index: _Index, spans: list[tuple[int, int]], mask: int, rows: int, most: int
) -> tuple[Array, pa.Array] | None:
    codes, labels = np.empty(rows, np.int32), np.empty(most, _LABEL)
    slots = np.full(2**_SLOT_BITS, -1, np.int16)
    if (size := _encode(index, np.array([*spans, (0, 0)]), mask, slots, labels, codes)) < 0:
        return None
    offsets = np.zeros(size + 1, np.int64)
    np.cumsum(labels["length"][:size], out=offsets[1:])
    text = np.empty(offsets[-1], np.uint8)
    _copy_labels(labels, offsets, text)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(text)]
    return codes, pa.Array.from_buffers(pa.large_binary(), size, buffers)


@per_cell
def _locate_string(index: _Index, spans: int, row: int) -> tuple[int, int, int]:
    """A string's address and length, and the end of its buffer.

    `spans` is the address of a table of start and end addresses: first of the buffer of offsets or
    views, then of each data buffer.
    """
    first, step, width, gap = index
    at, span = first + row * step, spans + 16
    if width == _VIEW:  # below, `+ 0` widens an int32, so that each branch gives the same type
        length = peek(at, 0, np.int32) + 0
        if length <= _LONGEST_INLINE:
            return at + 4, length, peek(spans, 8, np.int64)
        span, start = span + 16 * peek(at, 8, np.int32), peek(at, 12, np.int32) + 0
    elif width == 4:
        start = peek(at, 0, np.int32) + gap
        length = peek(at, 4, np.int32) - start
    else:
        start = peek(at, 0, np.int64)
        length = peek(at, 8, np.int64) - start
    return peek(span, 0, np.int64) + start, length, peek(span, 8, np.int64)


@per_cell
def _head(address: int, length: int, end: int) -> tuple[int, int]:
    """A string's first 16 bytes as two words, padded with zeros. Reads nothing from `end` on."""
    if address + 16 <= end:
        first, second = peek(address, 0, np.int64), peek(address, 8, np.int64)
        kept = np.uint64(length if length < 16 else 16)
        return first & _FIRST_MASKS[kept], second & _SECOND_MASKS[kept]
    first = second = 0
    for place in range(length if length < 16 else 16):
        byte = np.int64(peek(address, place, np.uint8)) << 8 * (place & 7)
        first, second = (first | byte, second) if place < 8 else (first, second | byte)
    return first, second


@per_cell
def _tail_word(address: int, length: int, place: int) -> int:
    """The word at `place`, or the string's last eight bytes if that word would pass its end."""
    word: int = peek(address, place if place + 8 < length else length - 8, np.int64)
    return word


@per_cell
def _mix(digest: Any, word: int) -> Any:
    """Fold a word into a hash, of which the high bits are the best mixed."""
    return ((digest >> np.uint64(32)) + digest + np.uint64(word)) * GOLDEN_MULTIPLIER


@helper
def _tail_digest(digest: Any, address: int, length: int) -> Any:
    for place in range(16, length, 8):
        digest = _mix(digest, _tail_word(address, length, place))
    return digest


@helper
def _same_tails(address: int, other: int, length: int) -> bool:
    for place in range(16, length, 8):
        if _tail_word(address, length, place) != _tail_word(other, length, place):
            return False
    return True


@kernel
def _encode(
    index: _Index, spans: Integers, mask: int, slots: Array, labels: Records, codes: Array
) -> int:
    """Fill `labels` and `codes`, and return the number of labels, or -1 if there are too many."""
    size = 0
    buffers: Any = np.int64(spans.ctypes.data)
    for row in range(len(codes)):
        if mask != 0 and not bit_at(mask + row):
            codes[row] = -1
            continue
        address, length, end = _locate_string(index, buffers, row)
        first, second = _head(address, length, end)
        digest = _mix(_mix(np.uint64(length), first), second)
        if length > 16:
            digest = _tail_digest(digest, address, length)
        slot = digest >> np.uint64(64 - _SLOT_BITS)
        while slots[slot] >= 0:
            label = labels[np.uint64(slots[slot])]
            unlike = label.length ^ length | label.first ^ first | label.second ^ second
            if not unlike and (length <= 16 or _same_tails(address, label.address, length)):
                break
            slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
        if slots[slot] < 0:
            if size == len(labels):
                return -1
            label = labels[size]
            label.address, label.length, label.first, label.second = address, length, first, second
            slots[slot] = size
            size += 1
        codes[row] = slots[slot]
    return size


@kernel
def _copy_labels(labels: Records, offsets: Integers, text: Array) -> None:
    for code in range(len(offsets) - 1):
        for place in range(labels[code].length):
            text[offsets[code] + place] = peek(labels[code].address, place, np.uint8)
