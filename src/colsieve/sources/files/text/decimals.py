"""Reads a tile of plain numbers, such as 12 or -3.75, with no branch, so that the loop vectorises.

A cell is held as three words of eight bytes, each with its first byte lowest. One that is longer,
or that is anything else, is left for `numbers.py`.
"""

from typing import Any

import numpy as np

from colsieve.arrays import Array, Floats, Integers
from colsieve.jit import helper, per_cell
from colsieve.memory.bits import lowest_bit

MINUS, ZERO, DOT, COMMA = b"-0.,"
EXACT_DIGITS = 15  # a float holds every whole number that has no more
# A cell's shape is one of these bits, or 0 if it must be read some other way.
EMPTY, WHOLE, NEGATIVE_WHOLE, WITH_DOT, WITH_COMMA = (2**bit for bit in range(5))

Window = tuple[Any, Any, Any]
_ZEROS, _SIXES, _LOW_HALVES = (np.uint64(byte * 0x0101010101010101) for byte in (ZERO, 6, 15))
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
    """Up to the 15th."""
    low = (10.0 if power & 1 else 1.0) * (100.0 if power & 2 else 1.0)
    return low * (1e4 if power & 4 else 1.0) * (1e8 if power & 8 else 1.0)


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
def _decimal(window: Window, length: int, quote: int, may_be_long: bool) -> tuple[int, float]:
    """A cell's shape and value: up to seven digits, a decimal mark or none, and more digits."""
    quoted = int(_first_byte(window) == quote)
    negative = int(_first_byte(_skip(window, quoted)) == MINUS)
    window, length = _skip(window, quoted + negative), length - 2 * quoted - negative
    head, value = _digits(window[0], min(length, 7))
    is_plain = (head == 1) | ((head > 1) & (_first_byte(window) != ZERO))  # 007 is a code

    window = _skip(window, head)
    mark = _first_byte(window)
    is_fraction = (head < length) & ((mark == DOT) | (mark == COMMA))
    window, left = _skip(window, int(is_fraction)), length - head - int(is_fraction)
    tail, digits = _digits(window[0], left)
    scale = _power_of_ten(tail)
    value = value * scale + digits
    if may_be_long:
        more, low = _digits(window[1], left - 8 if (tail == 8) & is_fraction else 0)
        last, digits = _digits(window[2], left - 16 if more == 8 else 0)
        shift, low = _power_of_ten(more + last), low * _power_of_ten(last) + digits
        value, is_nearest = _quotient(value, shift, low, scale * shift if is_fraction else 1.0)
        tail, is_plain = tail + more + last, is_plain & is_nearest
    else:
        value /= scale if is_fraction else 1.0

    shape = NEGATIVE_WHOLE if negative else WHOLE
    shape = (WITH_DOT if mark == DOT else WITH_COMMA) if is_fraction else shape
    opposite = -value if is_fraction else 0.0 - value  # -0 is 0, but -0.0 keeps its sign
    return shape * (is_plain & (tail == left)), opposite if negative else value


@per_cell
def _read_tile(
    words: Integers, lengths: Integers, quote: int, values: Floats, shapes: Array, may_be_long: bool
) -> tuple[int, int]:
    union = unread = 0
    for row in range(len(values)):
        window = np.uint64(words[0, row]), np.uint64(words[1, row]), np.uint64(words[2, row])
        shape, value = _decimal(window, lengths[row], quote, may_be_long)
        shape, value = (EMPTY, np.nan) if lengths[row] == 0 else (shape, value)
        values[row], shapes[row] = value, shape
        union, unread = union | shape, unread + (shape == 0)
    return union, unread


@helper
def read_decimals(
    words: Integers, lengths: Integers, quote: int, values: Floats, shapes: Array
) -> tuple[int, int]:
    """Fill `values` and `shapes`. Returns the union of the shapes, and how many cells have none."""
    longest = 0
    for row in range(len(values)):
        longest = max(longest, lengths[row])
    # Each call is compiled apart, so short cells do not pay for the long division.
    if longest <= 10:
        return _read_tile(words, lengths, quote, values, shapes, False)
    return _read_tile(words, lengths, quote, values, shapes, True)
