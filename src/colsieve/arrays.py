"""The array types that pass between modules, and cheap ways to make Arrow's."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]
Records: TypeAlias = NDArray[Any]  # a structured array
Record: TypeAlias = Any  # one element of a structured array, as a kernel sees it


# `pa.array` imports pandas where it is installed, which would double a short command's time.
def integer_array(integers: Array) -> pa.Array:
    buffer = pa.py_buffer(np.ascontiguousarray(integers, np.int64))
    return pa.Array.from_buffers(pa.int64(), len(integers), [None, buffer])


def float_array(floats: Floats) -> pa.Array:
    return pa.Array.from_buffers(pa.float64(), len(floats), [None, pa.py_buffer(floats)])


def boolean_array(mask: Mask) -> pa.Array:
    bits = pa.py_buffer(np.packbits(mask, bitorder="little"))
    return pa.Array.from_buffers(pa.bool_(), len(mask), [None, bits])


def with_nulls(array: pa.Array, missing: Mask) -> pa.Array:
    """With these cells null. The array has none that are."""
    if not missing.any():
        return array
    present = boolean_array(np.append(np.zeros(array.offset, np.bool_), ~missing))
    buffers = [present.buffers()[1], *array.buffers()[1:]]
    return pa.Array.from_buffers(array.type, len(array), buffers, offset=array.offset)


def mask_of(booleans: pa.Array) -> Mask:
    return np.from_dlpack(booleans.cast(pa.uint8())).view(np.bool_)


def text_array(strings: Sequence[str]) -> pa.Array:
    encoded = [string.encode() for string in strings]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(encoded), buffers)
