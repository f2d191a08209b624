"""Gives columns of text the types that all of their cells fit."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from colsieve.arrays import (
    Array,
    Floats,
    Integers,
    Mask,
    boolean_array,
    float_array,
    integer_array,
    mask_of,
    text_array,
    with_nulls,
)
from colsieve.memory.bits import PADDING
from colsieve.sources.files.spellings import CURRENCIES, SPACES, number_pattern
from colsieve.sources.files.text.cells import NO_QUOTE, Cells
from colsieve.sources.files.text.numbers import read_numbers
from colsieve.sources.files.text.quoting import begin_with
from colsieve.sources.files.text.traits import (
    NUMBERS,
    Trait,
    are_surely_text,
    arrow_types,
    fit_floats,
)
from colsieve.sources.files.text.typed import Typed, conform, side_by_side
from colsieve.tuning import tuning

_FEW_ROWS = 16
_MARKS = {"%": Trait.PERCENT} | {one: Trait.CURRENCY << n for n, one in enumerate(CURRENCIES)}
_BEYOND_THE_KERNEL = Trait.BOOLEAN | Trait.WIDE | Trait.SPELLED


class Spelling(NamedTuple):
    """How one file writes its values."""

    missing: Sequence[str]
    decimal: str | None = "."  # None where each column must show its own
    has_thousands: bool = True  # whether the other mark is known to separate them


def type_cells(
    cells: Cells, positions: Integers, known: Integers, spelling: Spelling, share: float
) -> Typed:
    """`known` are the columns' traits in other rows, and `share` how much of a file these are."""
    if not len(positions):
        return Typed(known, positions, np.empty((0, cells.rows)), {})
    if cells.rows > 8 * _FEW_ROWS and not known.any():  # which shows most text for what it is
        few = _type_text(cells.first(_FEW_ROWS).text(positions), _FEW_ROWS, known, spelling)
        known = np.where(are_surely_text(few.traits), few.traits, known)
    parts, left = [], np.arange(len(positions))
    is_large = cells.ends.size >= share * tuning.text_direct_cells and cells.rows
    for way in (_type_numbers, _type_labels) if is_large else ():
        done, typed = way(cells, positions[left], known[left], spelling)
        parts.append((left[done], typed))
        if not len(left := np.delete(left, done)):
            return side_by_side(parts)
    rest = _type_text(cells.text(positions[left]), cells.rows, known[left], spelling)
    return side_by_side([*parts, (left, rest)])


def typed_column(text: pa.Array, spelling: Spelling) -> tuple[pa.Array, int]:
    """One column in the type that all of it fits, and its traits."""
    text = text.fill_null(text_array([""])[0])
    typed = _type_text(text, len(text), np.zeros(1, np.int64), spelling)
    return conform(typed.arrays()[0], arrow_types(typed.traits)[0]), int(typed.traits[0])


def _type_numbers(
    cells: Cells, positions: Integers, known: Integers, spelling: Spelling
) -> tuple[Integers, Typed]:
    """Those of the columns that are plain numbers, read from their bytes."""
    tried = np.flatnonzero(~are_surely_text(known) & (known & _BEYOND_THE_KERNEL == 0))

    def text_at(columns: Integers, rows: Integers) -> pa.Array:
        return cells.text_at(rows, positions[tried[columns]])

    quote = cells.syntax.quote
    grid, found = _read(cells.data, cells.ends, 1, positions[tried], quote, spelling, text_at)
    fit = fit_floats(traits := known[tried] | found)
    grid = grid if fit.all() else grid[fit]
    return tried[fit], Typed(traits[fit], np.arange(len(grid)), grid, {})


def _type_labels(
    cells: Cells, positions: Integers, known: Integers, spelling: Spelling
) -> tuple[Integers, Typed]:
    """Those of the columns that have few labels, which are read in place of their cells."""
    coded = {n: found for n, at in enumerate(positions.tolist()) if (found := cells.coded(at))}
    done, raw = np.array([*coded], np.int64), [labels for _, labels in coded.values()]
    joined = pa.concat_arrays(raw).cast(pa.binary()) if raw else text_array([])
    starts = np.cumsum([0, *map(len, raw)])
    text = cells.said(joined.view(pa.string()))
    traits, values, apart = _type_runs(text, starts, known[done], spelling)

    in_grid = np.flatnonzero(fit_floats(traits))
    codes, grid = [codes for codes, _ in coded.values()], np.empty((len(in_grid), cells.rows))
    for column, row in zip(in_grid.tolist(), grid, strict=True):
        values[starts[column] :].take(codes[column], out=row, mode="clip")
    others = {column: _at_codes(labels, codes[column]) for column, labels in apart.items()}
    return done, Typed(traits, in_grid, grid, others)


def _at_codes(labels: pa.Array, codes: Array) -> pa.Array:
    places = pa.Array.from_buffers(pa.int32(), len(codes), [None, pa.py_buffer(codes)])
    if not pa.types.is_string(labels.type):
        return labels.take(places)
    if labels.null_count:  # which Arrow can neither write nor join, among labels
        places = with_nulls(places, mask_of(labels.is_null()).take(codes))
        buffers = [None, *labels.buffers()[1:]]
        labels = pa.Array.from_buffers(labels.type, len(labels), buffers, offset=labels.offset)
    return pa.DictionaryArray.from_arrays(places, labels, safe=False)


def _type_text(text: pa.Array, rows: int, known: Integers, spelling: Spelling) -> Typed:
    """For columns of `rows` cells, one after another."""
    traits, values, others = _type_runs(text, rows * np.arange(len(known) + 1), known, spelling)
    in_grid = np.flatnonzero(fit_floats(traits))
    return Typed(traits, in_grid, values.reshape(len(known), rows)[in_grid], others)


def _type_runs(
    text: pa.Array, starts: Integers, known: Integers, spelling: Spelling
) -> tuple[Integers, Floats, dict[int, pa.Array]]:
    """For columns that begin at `starts` in the text. Each distinct cell is read once.

    Returns their traits, each cell's value where floats fit, and the other columns as arrays.
    """
    traits, values, lengths = known.copy(), np.empty(len(text)), np.diff(starts)
    if (in_doubt := ~are_surely_text(known) & (lengths > 0)).any():
        chosen = in_doubt.repeat(lengths)
        coded = text.filter(boolean_array(chosen)).dictionary_encode()
        codes: Array = np.from_dlpack(coded.indices)
        label_values, label_traits = _read_labels(coded.dictionary, spelling)
        values[chosen], firsts = label_values[codes], np.cumsum(lengths * in_doubt) - lengths
        traits[in_doubt] |= np.bitwise_or.reduceat(label_traits[codes], firsts[in_doubt])

    apart, others = np.flatnonzero(~fit_floats(traits)), {}
    kinds = arrow_types(traits[apart]) if len(apart) else []
    words = with_nulls(text, _are_missing(text, spelling)) if pa.string() in kinds else text
    for column, kind in zip(apart.tolist(), kinds, strict=True):
        run = slice(starts[column], starts[column + 1])
        if pa.types.is_string(kind):
            others[column] = words[run]
        elif pa.types.is_boolean(kind):
            others[column] = conform(float_array(values[run]), kind)
        else:
            others[column] = _by_arrow(with_nulls(text[run], np.isnan(values[run])), kind)
    return traits, values, others


def first_word(text: pa.Array, spelling: Spelling) -> int | None:
    """The place of the first cell that is neither a number nor missing."""
    coded = text.dictionary_encode()
    is_word = _read_labels(coded.dictionary, spelling)[1] & (Trait.TEXT | Trait.BOOLEAN) != 0
    return next(iter(np.flatnonzero(is_word[np.from_dlpack(coded.indices)]).tolist()), None)


def _read(
    data: Array,
    ends: Array,
    gap: int,
    positions: Integers,
    quote: int,
    spelling: Spelling,
    text_at: Callable[[Integers, Integers], pa.Array],
) -> tuple[Floats, Integers]:
    """As `read_numbers`, in a file's spelling. `text_at` gives the cells at columns and rows."""
    grid, traits = read_numbers(data, ends, gap, positions, quote, spelling.missing)
    if spelling.decimal:
        other_mark = Trait.COMMA if spelling.decimal == "." else Trait.POINT
        traits[traits & other_mark != 0] |= Trait.TEXT
        traits &= ~(Trait.POINT | Trait.COMMA)  # so that files with either can be one table
    are_long = traits & (Trait.LONG | Trait.TEXT | Trait.BOOLEAN) == Trait.LONG
    if are_long.any():
        columns, rows = np.nonzero(np.isposinf(grid) & are_long[:, None])
        text = pc.replace_substring(text_at(columns, rows), ",", ".")
        grid[columns, rows] = np.from_dlpack(_by_arrow(text, pa.float64()))
    traits[traits & NUMBERS != 0] |= Trait.NO_PERCENT
    return grid, traits


def _read_plain(labels: pa.Array, spelling: Spelling) -> tuple[Floats, Integers]:
    """Each label's value and traits, as if it were a column of its own."""
    _, offsets, data = labels.buffers()
    ends = np.frombuffer(offsets, np.int32, len(labels) + 1).reshape(1, -1).copy()
    padded = np.frombuffer(bytearray(data or b"") + bytes(PADDING), np.uint8)

    def text_at(columns: Integers, _: Integers) -> pa.Array:
        return labels.take(integer_array(columns))

    values, traits = _read(padded, ends, 0, np.arange(len(labels)), NO_QUOTE, spelling, text_at)
    return values[:, 0], traits


def _read_labels(labels: pa.Array, spelling: Spelling) -> tuple[Floats, Integers]:
    """Each label's value and traits. One such as $1,200 is read again without its marks."""
    if not len(labels):
        return np.empty(0), np.empty(0, np.int64)
    labels = pc.utf8_trim(labels, f"{SPACES}\t")
    values, traits = _read_plain(labels, spelling)
    groups = {".": ",", ",": "."}.get(spelling.decimal or "", "") * spelling.has_thousands
    failed = np.flatnonzero(traits & Trait.TEXT)
    pattern = number_pattern(spelling.decimal, groups)
    again = failed[mask_of(pc.match_substring_regex(labels.take(integer_array(failed)), pattern))]
    if len(again):
        spelled = labels.take(integer_array(again))
        plain = pc.replace_substring_regex(spelled, "[(\u2212]", "-")
        plain = pc.replace_substring_regex(plain, f"[^-0-9%{spelling.decimal or '.,'}]", "")
        plain = pc.replace_substring(plain, "%", "e-2")
        values[again], traits[again] = _read_plain(plain, spelling)
        traits[again] |= Trait.SPELLED
        for mark, trait in (_MARKS | ({".": Trait.DOT_GROUPED} if groups == "." else {})).items():
            traits[again[mask_of(pc.match_substring(spelled, mark))]] |= trait
        traits[traits & Trait.PERCENT != 0] &= ~Trait.NO_PERCENT
    return values, traits


def _by_arrow(text: pa.Array, kind: pa.DataType) -> pa.Array:
    """For numbers with more digits than the kernel reads."""
    return pc.utf8_trim(text, f"{SPACES}\t+").cast(kind)


def _are_missing(text: pa.Array, spelling: Spelling) -> Mask:
    """Only the cells that begin as a marker or a space does are looked up, since that is slow."""
    openings = np.zeros(256, np.bool_)
    openings[[word.encode()[0] for word in [*spelling.missing, *SPACES, "\t"] if word]] = True
    suspects = begin_with(text, openings)
    trimmed = pc.utf8_trim(text.take(integer_array(suspects)), f"{SPACES}\t")
    missing = np.zeros(len(text), np.bool_)
    missing[suspects] = mask_of(pc.is_in(trimmed, text_array(spelling.missing)))
    return missing
