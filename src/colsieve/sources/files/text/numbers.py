"""Reads cells as numbers, and notes the `Trait`s of each column."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from colsieve.arrays import Array, Floats, Integers
from colsieve.errors import ColsieveError
from colsieve.jit import helper, kernel, per_cell
from colsieve.memory.bits import word_at
from colsieve.memory.tiles import uncounted_bytes
from colsieve.sources.files.spellings import PLACEHOLDERS
from colsieve.sources.files.text import decimals
from colsieve.sources.files.text.cells import SPACE, TAB
from colsieve.sources.files.text.decimals import (
    COMMA,
    DOT,
    ENDING,
    EXACT_DIGITS,
    EXACT_POWERS,
    LENGTH,
    MINUS,
    PLUS,
    ZERO,
    E,
    read_decimals,
    short_key,
)
from colsieve.sources.files.text.traits import Trait

# Kernels can use a global number, but not a class's.
_TEXT, _INTEGER, _FRACTION, _LONG = Trait.TEXT, Trait.INTEGER, Trait.FRACTION, Trait.LONG
_POINT, _COMMA, _NEGATIVE = Trait.POINT, Trait.COMMA, Trait.NEGATIVE
_WIDE, _UNSIGNED = Trait.WIDE, Trait.UNSIGNED
_SHAPES = (
    (decimals.WHOLE, _INTEGER),
    (decimals.NEGATIVE_WHOLE, _INTEGER | _NEGATIVE),
    (decimals.WITH_DOT, _FRACTION | _POINT),
    (decimals.WITH_COMMA, _FRACTION | _COMMA),
)
_TILE_ROWS, _FEWEST_ROWS = 128, 8
# One multiplication or division by these rounds correctly.
_POWERS_OF_TEN = np.array([float(10**power) for power in range(EXACT_POWERS + 1)])
_LOW_59_BITS = 2**59 - 1  # ten times which does not overflow
_LAST_WORD = 255  # in place of a length
_WORDS = {
    **dict.fromkeys(["true", "True", "TRUE"], (Trait.BOOLEAN, 1.0)),
    **dict.fromkeys(["false", "False", "FALSE"], (Trait.BOOLEAN, 0.0)),
    **{
        sign + word: (Trait.FRACTION, float(f"{sign}inf"))
        for sign in ("", "+", "-")
        for word in ("inf", "Inf", "INF", "Infinity")
    },
    **dict.fromkeys(PLACEHOLDERS, (Trait.PLACEHOLDER, np.nan)),
}


class Words(NamedTuple):
    """Cells that are no numerals but have a value, or are missing."""

    letters: Array  # each word's length, then its bytes
    traits: Integers
    values: Floats
    has_numerals: bool  # as -999 is, so that words must be looked for first


@cache
def known_words(missing: tuple[str, ...]) -> Words:
    if any(len(word.encode()) >= _LAST_WORD for word in missing):
        raise ColsieveError(
            f"A marker for missing cells may have {_LAST_WORD - 1} bytes. Shorten it."
        )
    words = dict.fromkeys(missing, (0, np.nan)) | {
        w: v for w, v in _WORDS.items() if w not in missing
    }
    letters = [byte for word in map(str.encode, words) for byte in (len(word), *word)]
    traits, values = map(np.array, zip(*words.values(), strict=True))
    has_numerals = any(any(map(str.isdigit, word)) for word in missing)
    return Words(np.array([*letters, _LAST_WORD], np.uint8), traits, values, has_numerals)


def read_numbers(
    data: Array, ends: Array, gap: int, positions: Integers, quote: int, missing: Sequence[str]
) -> tuple[Floats, Integers]:
    """Columns by rows of numbers, and each column's traits. Reading stops at a column's first text.

    A cell starts `gap` bytes after the end of the one before, and 24 bytes must follow the last.
    A `WIDE` number is read as 0, and a `LONG` one as infinity.
    """
    grid, traits = np.empty((len(positions), len(ends))), np.zeros(len(positions), np.int64)
    if grid.size:
        _read(data, ends, gap, positions, quote, known_words(tuple(missing)), grid, traits)
    return grid, traits


@helper
def _whole_number_traits(data: Any, start: int, stop: int, negative: bool) -> tuple[int, float]:
    """For one of more digits than a float is sure to hold."""
    high = low = 0  # in halves, so that neither overflows
    for at in range(start, stop if stop - start <= 20 else start):
        low = 10 * low + int(data[at]) - ZERO
        high, low = 10 * high + (low >> 32), low & 2**32 - 1
    if stop - start > 20 or high >= 2**32:
        return _TEXT, 0.0
    if high < 2**21 or (high == 2**21 and low == 0):
        return _INTEGER, float(high << 32 | low)
    fits_int64 = high < 2**31 or (negative and high == 2**31 and low == 0)
    return _INTEGER | _WIDE | (0 if fits_int64 else _UNSIGNED), 0.0


@per_cell
def _digits(data: Any, at: int, stop: int, number: int) -> tuple[int, int]:
    """Where the digits end, and `number` with them appended. Past 17 digits it means nothing."""
    for place in range(at, stop):
        digit = data[place] - ZERO
        if not 0 <= digit <= 9:
            return place, number
        number = (10 * number + digit) & _LOW_59_BITS
    return stop, number


@per_cell
def _numeral(data: Any, start: int, stop: int) -> tuple[int, float]:
    """A cell's traits and value."""
    if start == stop:
        return 0, np.nan
    sign = data[start]
    negative = sign == MINUS
    start += 1 if negative or sign == PLUS else 0
    at, mantissa = _digits(data, start, stop, 0)
    digits, power, traits = at - start, 0, _FRACTION
    if digits > 1 and data[start] == ZERO:  # a code, such as 007
        return _TEXT, 0.0
    if digits and at == stop:
        traits, value = _INTEGER, float(mantissa)
        if digits > EXACT_DIGITS:
            traits, value = _whole_number_traits(data, start, stop, negative)
        return traits | _NEGATIVE * negative, value * (1 - 2 * negative) + 0.0

    if at < stop and (data[at] == DOT or data[at] == COMMA):
        traits, mark = traits | (_POINT if data[at] == DOT else _COMMA), at
        at, mantissa = _digits(data, at + 1, stop, mantissa)
        digits, power = digits + at - mark - 1, mark + 1 - at
    if at + 1 < stop and data[at] | 32 == E:
        is_small = data[at + 1] == MINUS
        first = at + 1 + int(is_small or data[at + 1] == PLUS)
        after, exponent = _digits(data, first, stop, 0)
        exponent = exponent if after - first <= 4 else 9999
        at, power = (
            after if after > first else at,
            power + (-exponent if is_small else exponent),
        )
    if at < stop or not digits:
        return _TEXT, 0.0
    if digits > EXACT_DIGITS or abs(power) > EXACT_POWERS:
        return traits | _LONG, np.inf
    scale = _POWERS_OF_TEN[np.uint64(abs(power))]
    value = mantissa / scale if power < 0 else mantissa * scale
    return traits, value * (1 - 2 * negative)


@helper
def _bare(data: Any, start: int, stop: int, quote: int) -> tuple[int, int]:
    """A cell's bounds, less the spaces and the one pair of quotes around it."""
    for turn in range(2):
        while start < stop and (data[start] == SPACE or data[start] == TAB):
            start += 1
        while start < stop and (data[stop - 1] == SPACE or data[stop - 1] == TAB):
            stop -= 1
        if stop - start < 2 or data[start] != quote or data[stop - 1] != quote:
            break
        start, stop = start + 1 - turn, stop - 1 + turn  # only the outer pair
    return start, stop


@helper
def _word(data: Any, start: int, stop: int, letters: Any) -> int:
    """Which of the words a cell is, or -1."""
    word = first = 0
    while letters[first] != _LAST_WORD:
        length = letters[first] + 0
        if length == stop - start:
            at = 0
            while at < length and data[start + at] == letters[first + 1 + at]:
                at += 1
            if at == length:
                return word
        word, first = word + 1, first + 1 + length
    return -1


@helper
def _any_cell(data: Any, start: int, stop: int, quote: int, words: Words) -> tuple[int, float]:
    """The traits and value of a cell that may have spaces or quotes around it, or be a word."""
    first, last = _bare(data, start, stop, quote)
    word = _word(data, first, last, uncounted_bytes(words.letters))
    return (words.traits[word], words.values[word]) if word >= 0 else _numeral(data, first, last)


@kernel
def _read(
    text: Array,
    ends: Array,
    gap: int,
    positions: Integers,
    quote: int,
    words: Words,
    grid: Floats,
    traits: Integers,
) -> None:
    data, shapes = uncounted_bytes(text), np.zeros(_TILE_ROWS, np.uint8)
    tile, words_first = np.empty((LENGTH + 1, _TILE_ROWS), np.int64), words.has_numerals
    by_tiles = len(ends) >= _FEWEST_ROWS and not words_first
    last_word, last_trait, last_value = 0, 0, np.nan  # a short one, such as NA, is likely to recur
    blank = 0  # the last short one that meant missing
    for top in range(0, len(ends), _TILE_ROWS):
        rows = min(_TILE_ROWS, len(ends) - top)
        for column in range(len(positions)):
            found, position, unread = traits[column], positions[column], rows
            if by_tiles and not found & _TEXT:
                for row in range(rows):
                    start = ends[np.uint64(top + row), np.uint64(position)] + gap
                    stop = ends[np.uint64(top + row), np.uint64(position + 1)] + 0
                    for word in range(ENDING):
                        tile[word, row] = word_at(data, start + 8 * word)
                    tile[ENDING, row] = word_at(data, max(start, stop - 4))
                    tile[LENGTH, row] = stop - start
                values = grid[column, top : top + rows]
                union, unread = read_decimals(tile, quote, blank, values, shapes)
                for shape, trait in _SHAPES:
                    found |= trait if union & shape else 0
            for row in range(top, top + rows if unread else top):
                if found & _TEXT or (by_tiles and shapes[row - top]):
                    continue
                start, stop = ends[row, position] + gap, ends[row, position + 1] + 0
                trait, value = _numeral(data, start, stop)
                if trait == _TEXT or words_first:
                    cell = short_key(word_at(data, start), stop - start)
                    if cell == -1 or cell != last_word:
                        last_trait, last_value = _any_cell(data, start, stop, quote, words)
                        last_word, blank = cell, cell if cell != -1 and not last_trait else blank
                    trait, value = last_trait, last_value
                found, grid[column, row] = found | trait, value
            traits[column] = found
