"""Looks at 62 bytes at a time, as a mask with one bit for each. A mask is never negative."""

from functools import cache
from typing import Any

import numpy as np

from colsieve.arrays import Array
from colsieve.jit import operation

SPAN = 62
EVERY_BYTE = (1 << SPAN) - 1
PADDING = 64  # the bytes that `bytes_equal` loads, and the items that `list_bits` may overwrite
_UNROLLED = 12


@cache
def _binary_digits(byte: int) -> bytes:
    """A table that translates `byte` to 1, and any other to 0."""
    return bytes(b"01"[other == byte] for other in range(256))


@operation
def bytes_equal(data: Array, at: int, byte: int) -> int:
    """Which of the bytes from `data[at]` equal `byte`. `PADDING` of them must exist."""
    loaded = data[at : at + PADDING].tobytes()
    assert len(loaded) == PADDING
    return int(loaded[SPAN - 1 :: -1].translate(_binary_digits(byte)), 2) if byte in loaded else 0


@bytes_equal.compiled
def _bytes_equal(_: Any, data: Any, at: Any, byte: Any) -> Any:
    from llvmlite import ir
    from numba import types

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector, word = ir.VectorType(ir.IntType(8), PADDING), ir.IntType(PADDING)
        start = context.make_array(signature.args[0])(context, builder, args[0]).data
        place = builder.bitcast(builder.gep(start, [args[1]]), vector.as_pointer())
        wanted = _in_every_lane(builder, args[2], vector)
        equal = builder.icmp_unsigned("==", builder.load(place, align=1), wanted)
        return builder.and_(builder.bitcast(equal, word), word(EVERY_BYTE))

    return types.int64(data, types.int64, types.int64), emit


@operation
def word_at(data: Any, at: int) -> int:
    """The eight bytes from `data[at]`, the first of them lowest. `data` is `uncounted_bytes`."""
    return int(np.frombuffer(data, np.int64, 1, at)[0])


@word_at.compiled
def _word_at(_: Any, data: Any, at: Any) -> Any:
    from llvmlite import ir
    from numba import types

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        place = builder.bitcast(builder.gep(args[0], [args[1]]), ir.IntType(64).as_pointer())
        return builder.load(place, align=1)

    return types.int64(data, types.int64), emit


@operation
def copy_bytes(target: Any, at: int, source: Any, start: int, count: int) -> None:
    """Between two `uncounted_bytes` that do not overlap."""
    target[at : at + count] = np.frombuffer(source, np.uint8, count, start)


@copy_bytes.compiled
def _copy_bytes(_: Any, target: Any, at: Any, source: Any, start: Any, count: Any) -> Any:
    from numba import types
    from numba.core import cgutils

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        to, origin = builder.gep(args[0], [args[1]]), builder.gep(args[2], [args[3]])
        cgutils.raw_memcpy(builder, to, origin, args[4], 1)
        return context.get_dummy_value()

    return types.void(target, types.int64, source, types.int64, types.int64), emit


@operation
def lowest_bit(mask: int) -> int:
    """Its place, or 64 if there is none."""
    return (mask & -mask).bit_length() - 1 if mask else 64


@lowest_bit.compiled
def _lowest_bit(_: Any, mask: Any) -> Any:
    from llvmlite import ir
    from numba import types

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(False))

    return types.int64(types.int64), emit


@operation
def list_bits(mask: int, at: int, places: Array, used: int) -> int:
    """Write `at` plus the place of each bit after the `used` int32s. Returns their new number."""
    while mask:
        lowest = mask & -mask
        places[used], used, mask = at + lowest.bit_length() - 1, used + 1, mask ^ lowest
    return used


@list_bits.compiled
def _list_bits(_: Any, mask: Any, at: Any, places: Any, used: Any) -> Any:
    from numba import types

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        items = context.make_array(places)(context, builder, args[2]).data
        _, _, cpu_features = context.codegen().magic_tuple()
        write = _write_packed if "+avx512vbmi2" in cpu_features else _write_singly
        count = builder.ctpop(args[0])
        write(builder, args[0], count, args[1], builder.gep(items, [args[3]]))
        return builder.add(args[3], count)

    return types.int64(types.int64, types.int64, places, types.int64), emit


def _write_singly(builder: Any, mask: Any, count: Any, at: Any, items: Any) -> None:
    """A fixed number to a turn, since a loop's end at an uneven count is mispredicted."""
    from llvmlite import ir
    from numba.core import cgutils  # which Numba's guide to extensions uses

    word, left = ir.IntType(64), cgutils.alloca_once_value(builder, mask)
    with cgutils.for_range_slice(builder, word(0), count, word(_UNROLLED)) as (first, _):
        for step in range(_UNROLLED):
            bits = builder.load(left)
            place = builder.add(at, builder.cttz(bits, ir.IntType(1)(False)))
            item = builder.gep(items, [builder.add(first, word(step))])
            builder.store(builder.trunc(place, ir.IntType(32)), item)
            builder.store(builder.and_(bits, builder.sub(bits, word(1))), left)


def _write_packed(builder: Any, mask: Any, count: Any, at: Any, items: Any) -> None:
    """With AVX-512, one instruction lists every bit. That saves 40% of splitting a text file."""
    from llvmlite import ir
    from numba.core import cgutils

    lanes, flags, half = (
        ir.VectorType(ir.IntType(bits), length) for bits, length in [(8, 64), (1, 64), (32, 32)]
    )
    compress = cgutils.get_or_insert_function(
        builder.module,
        ir.FunctionType(lanes, [lanes, lanes, flags]),
        "llvm.x86.avx512.mask.compress.v64i8",
    )
    packed = builder.call(
        compress, [lanes([*range(64)]), lanes(None), builder.bitcast(mask, flags)]
    )

    def write_half(first: int) -> None:
        some = builder.shuffle_vector(packed, packed, half([*range(first, first + 32)]))
        places = builder.add(builder.zext(some, half), _in_every_lane(builder, at, half))
        target = builder.gep(items, [count.type(first)])
        builder.store(places, builder.bitcast(target, half.as_pointer()), align=4)

    write_half(0)
    with builder.if_then(builder.icmp_signed(">", count, count.type(32))):
        write_half(32)


def _in_every_lane(builder: Any, number: Any, vector: Any) -> Any:
    from llvmlite import ir

    item, lane = builder.trunc(number, vector.element), ir.IntType(32)
    first = builder.insert_element(vector(None), item, lane(0))
    return builder.shuffle_vector(first, first, ir.VectorType(lane, vector.count)(None))
