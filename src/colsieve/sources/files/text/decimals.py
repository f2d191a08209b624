"""Reads a tile of plain numbers, such as 12 or -3.75, with no branch, so that the loop vectorises.

A cell is held as words of eight bytes, each with its first byte lowest. One that is too long for
that, or is anything else, is left for `numbers.py`.
"""

from typing import Any

import numpy as np

from colsieve.arrays import Array, Floats, Integers
from colsieve.jit import helper, per_cell
from colsieve.memory.bits import lowest_bit

MINUS, PLUS, ZERO, DOT, COMMA, E, SPACE = b"-+0.,e "
# A float holds every whole number of so many digits, and every power of ten up to this one.
EXACT_DIGITS, EXACT_POWERS = 15, 22
# A tile has a column for each cell: its first three words, a word from its last four bytes on, and
# its length.
ENDING, LENGTH = 3, 4
# A cell's shape is one of these bits, or 0 if it must be read some other way.
EMPTY, WHOLE, NEGATIVE_WHOLE, WITH_DOT, WITH_COMMA = (2**bit for bit in range(5))

Window = tuple[Any, Any, Any]
_ZEROS, _SPACES, _SIXES, _LOW_HALVES = (
    np.uint64(n * 0x0101010101010101) for n in (ZERO, SPACE, 6, 15)
)
_DOUBT = 2.0**-90  # of a quotient: far more than its error, and far less than a float's last bit


@per_cell
def _skip(window: Window, count: int) -> Window:
    """Moved on by fewer than eight bytes. Zeros come in at its end."""
    first, second, third = window
    down, up, byte = np.uint64(8 * count), np.uint64(56 - 8 * count), np.uint64(8)
    return first >> down | second << byte << up, second >> down | third << byte << up, third >> down


@per_cell
def _first_byte(window: Window) -> int:
    return int(np.int64(window[0]) & 255)


@per_cell
def _digits(word: Any, most: int) -> tuple[int, float]:
    """How many digits a word begins with, up to `most`, and the number that they make."""
    digits = word ^ _ZEROS  # each is now 0 to 9, and so stays under 16 when 6 is added
    count = max(0, min(lowest_bit(np.int64((digits + _SIXES | digits) & ~_LOW_HALVES)) >> 3, most))
    unused = np.uint64(32 - 4 * count)  # halved, since a shift by 64 is undefined
    ones = digits << unused << unused
    twos = ones * np.uint64(10 << 8 | 1) >> np.uint64(8) & np.uint64(0x00FF00FF00FF00FF)
    fours = twos * np.uint64(100 << 16 | 1) >> np.uint64(16) & np.uint64(0x0000FFFF0000FFFF)
    return count, float(np.int32(fours * np.uint64(10_000 << 32 | 1) >> np.uint64(32)))


@per_cell
def _power_of_ten(power: int) -> float:
    """With no table, since a look-up would not vectorise."""
    low = (10.0 if power & 1 else 1.0) * (100.0 if power & 2 else 1.0)
    high = (1e4 if power & 4 else 1.0) * (1e8 if power & 8 else 1.0)
    return low * high * (1e16 if power & 16 else 1.0)


@per_cell
def _halves(number: float) -> tuple[float, float]:
    spread = number * (2.0**27 + 1)
    high = spread - (spread - number)
    return high, number - high


@per_cell
def _product(one: float, other: float) -> tuple[float, float]:
    """The rounded product, and exactly what the rounding lost (Dekker, 1971)."""
    (high, low), (other_high, other_low), product = _halves(one), _halves(other), one * other
    lost = high * other_high - product + high * other_low + low * other_high + low * other_low
    return product, lost


@per_cell
def _quotient(high: float, shift: float, low: float, divisor: float) -> tuple[float, bool]:
    """`(high * shift + low) / divisor`, and whether that is certain to be the nearest float.

    All four are exact whole numbers, and `low` is less than `shift`.
    """
    product, lost = _product(high, shift)
    total = product + low
    lost += low - (total - product)
    quotient = total / divisor
    back, back_lost = _product(quotient, divisor)
    rest, doubt = (total - back - back_lost + lost) / divisor, quotient * _DOUBT
    return quotient + rest, quotient + (rest - doubt) == quotient + (rest + doubt)


@per_cell
def _exponent(ending: Any, length: int) -> tuple[int, bool]:
    """The value of a cell's last `length` bytes, and whether they are such as e-05, or none."""
    word = ending >> np.uint64(8 * (4 - length & 3))  # of which no more than four can be right
    sign = np.int64(word >> np.uint64(8)) & 255
    signed = int((sign == MINUS) | (sign == PLUS))
    count, value = _digits(word >> np.uint64(8 + 8 * signed), length - 1 - signed)
    is_exponent = (np.int64(word) & 255 | 32 == E) & (count > 0) & (1 + signed + count == length)
    power = -int(value) if sign == MINUS else int(value)
    return power * is_exponent, is_exponent | (length == 0)


@per_cell
def _decimal(
    window: Window, ending: Any, length: int, quote: int, in_full: bool
) -> tuple[int, float]:
    """A cell's shape and value: up to seven digits, a decimal mark or none, and up to eight more.

    `in_full`, it may also have spaces before it, further decimals and an exponent.
    """
    quoted = int(_first_byte(window) == quote)
    spaces = min(lowest_bit(np.int64(window[0] ^ _SPACES)) >> 3, 6) if in_full else 0
    negative = int(_first_byte(_skip(window, quoted + spaces)) == MINUS)
    window = _skip(window, quoted + spaces + negative)
    length -= 2 * quoted + spaces + negative
    head, value = _digits(window[0], min(length, 7))
    is_plain = (head == 1) | ((head > 1) & (_first_byte(window) != ZERO))  # 007 is a code

    window = _skip(window, head)
    mark = _first_byte(window)
    is_fraction = (head < length) & ((mark == DOT) | (mark == COMMA))
    window, left = _skip(window, int(is_fraction)), length - head - int(is_fraction)
    tail, digits = _digits(window[0], left)
    value = value * _power_of_ten(tail) + digits
    if in_full:
        more, low = _digits(window[1], left - 8 if (tail == 8) & is_fraction else 0)
        last, digits = _digits(window[2], left - 16 if more == 8 else 0)
        shift, low = _power_of_ten(more + last), low * _power_of_ten(last) + digits
        exponent, has_ended = _exponent(ending, left - tail - more - last)
        places = tail + more + last - exponent if is_fraction else 0
        value, is_nearest = _quotient(value, shift, low, _power_of_ten(places))
        is_plain &= has_ended & is_nearest & (places >= 0) & (places <= EXACT_POWERS)
        is_plain &= (tail + more + last == left) | (is_fraction & (not quoted))
    else:
        value /= _power_of_ten(tail) if is_fraction else 1.0
        is_plain &= tail == left

    shape = NEGATIVE_WHOLE if negative else WHOLE
    shape = (WITH_DOT if mark == DOT else WITH_COMMA) if is_fraction else shape
    opposite = -value if is_fraction else 0.0 - value  # -0 is 0, but -0.0 keeps its sign
    return shape * is_plain, opposite if negative else value


@per_cell
def short_key(word: int, length: int) -> int:
    """One number for all of a cell that is shorter than its first `word`, or else -1."""
    return (word << 63 - 8 * min(length, 7) << 1) | length if length < 8 else -1


@per_cell
def _read_tile(
    tile: Integers, quote: int, gap: int, values: Floats, shapes: Array, in_full: bool
) -> tuple[int, int]:
    union = unread = 0
    for row in range(len(values)):
        window = np.uint64(tile[0, row]), np.uint64(tile[1, row]), np.uint64(tile[2, row])
        ending, length = np.uint64(tile[ENDING, row] & 2**32 - 1), tile[LENGTH, row]
        shape, value = _decimal(window, ending, length, quote, in_full)
        is_empty = (length == 0) | (short_key(tile[0, row], length) == gap)
        shape, value = (EMPTY, np.nan) if is_empty else (shape, value)
        values[row], shapes[row] = value, shape
        union, unread = union | shape, unread + (shape == 0)
    return union, unread


@helper
def read_decimals(
    tile: Integers, quote: int, gap: int, values: Floats, shapes: Array
) -> tuple[int, int]:
    """Fill `values` and `shapes`. Returns the union of the shapes, and how many cells have none.

    `gap` is the `short_key` of a cell that is known to be missing.
    """
    unusual = 0
    for row in range(len(values)):
        unusual += (tile[LENGTH, row] > 10) | (tile[0, row] & 255 == SPACE)
    # Each call is compiled apart, so that usual cells do not pay for the others.
    if unusual:
        return _read_tile(tile, quote, gap, values, shapes, True)
    return _read_tile(tile, quote, gap, values, shapes, False)
