"""Text files as one table.

Every row is split once, to count and check it. Converting is what costs, so that pass converts
only the columns that are expected to be needed, and others are converted if they are asked for.
Until then a column has the type of the rows read so far; see `Table.preview`.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from colsieve.arrays import Array, Integers, Mask
from colsieve.errors import ColsieveError
from colsieve.memory.block import Block, Need
from colsieve.memory.kinds import Kind
from colsieve.progress import report
from colsieve.sources.files.base import FileTable, TextStyle, match_columns
from colsieve.sources.files.footer import describe_footer
from colsieve.sources.files.inputs import Input
from colsieve.sources.files.options import ReadOptions
from colsieve.sources.files.text.cells import Cells
from colsieve.sources.files.text.converted import Converted
from colsieve.sources.files.text.copier import copied_text
from colsieve.sources.files.text.dialect import ROW_NAMES, SPACES, describe
from colsieve.sources.files.text.file import TextFile
from colsieve.sources.files.text.pieces import Piece, Pieces
from colsieve.sources.files.text.repeats import Repeats
from colsieve.sources.files.text.traits import (
    are_surely_text,
    are_text,
    arrow_types,
    await_numbers,
    describe_traits,
    fit_floats,
)
from colsieve.sources.files.text.typed import Typed, TypedTable, conform
from colsieve.sources.table import COPY_BUDGET, LocalTable, RetypedError
from colsieve.threads import Threads
from colsieve.tuning import tuning

_MOST_REVISITS = 3  # splitting a piece costs a third as much as converting all of it
_CODED = pa.dictionary(pa.int32(), pa.string())
_ENCODINGS = {"utf-8": "UTF-8", "cp1252": "Windows-1252", "latin-1": "Latin-1"}
_ENCODINGS |= dict.fromkeys(["utf-16", "utf-16le", "utf-16be"], "UTF-16")


class TextTable(FileTable):
    def __init__(self, sources: Sequence[Input], options: ReadOptions) -> None:
        first = TextFile(sources[0], options)
        self._files = [first, *(TextFile(source, options, first) for source in sources[1:])]
        self.paths = [source.path for source in sources]
        spellings = [[name.strip() for name in file.dialect.header.names] for file in self._files]
        self.names, self.row_labels = spellings[0], [ROW_NAMES] * first.dialect.has_row_names
        positions = [
            match_columns(spellings[0], sources[0].label, names, source.label)
            for names, source in zip(spellings, sources, strict=True)
        ]
        self._everything = np.arange(len(self.names))
        self._fully_typed = np.zeros(len(self.names), np.bool_)
        self._pieces, self._converted = Pieces(self._files, positions), Converted(len(self.names))
        self._visits: Counter[int] = Counter()
        self._expected: tuple[Integers, Integers] | None = None  # see `expect_repeats`
        self._partners = np.full(len(self.names), -1)  # of the columns proven to be repeats

    @property
    def _is_resident(self) -> bool:
        return len(self._pieces) == 1

    @cached_property
    def _first(self) -> TypedTable:
        """The first piece, held in memory. For most files it is the whole table."""
        columns, unknown = self._everything, np.zeros_like(self._everything)
        [typed] = self._pieces.each(
            range(1), lambda one, cells: one.convert(cells, columns, unknown)
        )
        self._fully_typed[:] = self._is_resident
        if not self._is_resident:
            self._converted.add(0, columns, typed)
        return TypedTable(self.names, typed)

    @cached_property
    def _traits(self) -> Integers:
        return self._first.typed.traits.copy()

    def preview(self) -> LocalTable | None:
        first = self._first
        is_small = self._pieces.size <= tuning.text_chunk_bytes
        return None if self._fully_typed.all() or is_small or not first.rows else first

    def may_prove_text(self, columns: Integers) -> Mask:
        return ~are_text(self._traits[columns]) & ~self._fully_typed[columns]

    def expect_repeats(self, columns: Integers, partners: Integers) -> None:
        self._expected = (columns, partners) if len(columns) else None

    def known_values(self, columns: Integers) -> tuple[Integers, Integers] | None:
        if not (constant := self._partners[columns] == columns).any():
            return None
        missing = self._first.typed.missing_in_first_row()[columns]
        return np.where(constant, ~missing, -1), missing * self.rows

    def known_copies(self, columns: Integers) -> tuple[Integers, Mask] | None:
        partners = self._partners[columns]
        originals = np.where(np.isin(partners, columns), partners, columns)
        return originals, np.zeros(len(columns), np.bool_)

    def prepare(self, columns: Integers, threads: Threads) -> None:
        self._pieces.threads = threads
        self._settle(columns, keeps=True)

    def _settle(self, columns: Integers, keeps: bool) -> None:
        """Find the types that all rows of these columns fit."""
        known = self._traits.copy()
        # No proof about a column would hold if it then turned from text into numbers.
        columns = np.union1d(
            columns, np.flatnonzero(await_numbers(known) & ~are_surely_text(known))
        )
        columns = columns[~self._fully_typed[columns]]
        if not len(columns) and len(self._pieces.sizes) == len(self._pieces):
            return
        repeats = self._begin_comparing()
        self._convert_all(columns, range(1, len(self._pieces)), keeps, repeats)
        if repeats:
            proven, partners = repeats.proven()
            self._partners[proven] = partners
        self._fully_typed[columns] = True
        if (are_text(self._traits) != are_text(known)).any():
            # A copy of that column, typed from fewer rows, would no longer compare equal to it.
            self._settle(self._everything, keeps)

    @cached_property
    def piece_rows(self) -> list[int]:
        self._settle(self._everything[:0], keeps=True)
        return [self._pieces.sizes[piece][0] for piece in range(len(self._pieces))]

    def kinds(self, columns: Integers) -> Array:
        return np.where(are_text(self._traits[columns]), Kind.OTHER, Kind.NUMBER)

    def type_names(self) -> list[str]:
        return [str(kind) for kind in arrow_types(self._traits)]

    def in_place(self, columns: Integers) -> Mask:
        return self._first.in_place(columns) if self._is_resident else super().in_place(columns)

    def affordable_rows(self, columns: Integers, start: int) -> int:
        """The rest of a piece, and some after it that are converted, since a block has a cost."""
        piece, _, stop = self._piece_at(start)
        as_text, size = are_text(self._traits[columns]), 0
        for later in range(piece + 1, len(self._pieces)):
            rows, size = self.piece_rows[later], size + self._pieces[later].size
            is_full = (
                8 * len(columns) * (stop + rows - start) > COPY_BUDGET or size > 2 * COPY_BUDGET
            )
            if is_full or self._converted.lacks(later, columns, as_text).any():
                break
            stop += rows
        return stop - start

    def read(self, columns: Integers, start: int, stop: int, need: Need, threads: Threads) -> Block:
        if stop <= self._first.rows and self._first_has(columns):
            return self._first.read(columns, start, stop, need, threads)
        spans = list(self.spans(start, stop))
        self._hold(columns, range(spans[0][0], spans[-1][0] + 1))
        fit = fit_floats(traits := self._traits[columns])
        grid, done = np.empty((np.count_nonzero(fit), stop - start)), 0
        for piece, first, last in spans:
            self._converted.fill(piece, columns[fit], first, grid[:, done : done + last - first])
            done += last - first
        apart = np.flatnonzero(~fit).tolist()
        arrays = self.cells(columns[apart].tolist(), start, stop) if apart else []
        typed = Typed(traits, np.flatnonzero(fit), grid, dict(zip(apart, arrays, strict=True)))
        report("Judging columns", stop / self.rows)
        window = TypedTable(range(len(columns)), typed)
        return window.read(np.arange(len(columns)), 0, stop - start, need, threads)

    def fetch(self, piece: int, columns: list[int], start: int, stop: int) -> list[pa.Array]:
        as_text = zip(columns, are_text(self._traits[columns]).tolist(), strict=True)
        return [self._converted.array(piece, *column, start, stop) for column in as_text]

    def _first_has(self, columns: Integers) -> bool:
        """Whether the first chunk holds these columns as text if, and only if, they are."""
        first, traits = self._first.typed.traits[columns], self._traits[columns]
        return np.array_equal(first, traits) or np.array_equal(are_text(first), are_text(traits))

    def join(self, column: int, arrays: list[pa.Array]) -> pa.Array | pa.ChunkedArray:
        if all(array.type == _CODED for array in arrays):
            return pa.concat_arrays(arrays) if len(arrays) > 1 else arrays[0]
        if len({array.type for array in arrays}) > 1:
            [kind] = arrow_types(self._traits[[column]])
            arrays = [conform(array, kind) for array in arrays]
        return super().join(column, arrays)

    def output_schema(self, columns: Integers) -> pa.Schema:
        self._settle(columns, keeps=False)
        return self._schema_so_far(columns)

    def batches(self, columns: Integers) -> Iterator[pa.RecordBatch]:
        return self._batches(columns, self.output_schema(columns)) if len(columns) else iter(())

    def quick_batches(self, columns: Integers) -> tuple[pa.Schema, Iterator[pa.RecordBatch]]:
        schema, first = self._schema_so_far(columns), self._first.typed.others
        coded = [
            field.with_type(_CODED) if column in first and first[column].type == _CODED else field
            for column, field in zip(columns.tolist(), schema, strict=True)
        ]
        is_as_first = self._first_has(columns)
        return schema, self._batches(columns, pa.schema(coded) if is_as_first else schema)

    def _schema_so_far(self, columns: Integers) -> pa.Schema:
        names = [self.names[column] for column in columns.tolist()]
        return pa.schema(zip(names, arrow_types(self._traits[columns]), strict=True))

    def _batches(self, columns: Integers, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        """Converts each piece afresh, which is quicker than keeping it on disk."""
        known, seen = self._traits[columns], self._traits[columns]
        types, has_first = arrow_types(known), self._first_has(columns)

        def batch_of(arrays: list[pa.Array]) -> pa.RecordBatch:
            return pa.RecordBatch.from_arrays([*map(conform, arrays, schema.types)], schema=schema)

        def convert(piece: Piece, cells: Cells) -> tuple[Integers, pa.RecordBatch | None]:
            typed = piece.convert(cells, columns, known)
            fits = arrow_types(typed.traits) == types
            return typed.traits, batch_of(typed.arrays()) if fits else None

        if has_first and self._first.rows:
            yield batch_of(self._first.select(columns))
        numbers = range(has_first, len(self._pieces))
        for number, (traits, batch) in zip(
            numbers, self._pieces.each(numbers, convert), strict=True
        ):
            seen |= traits
            if batch is None or arrow_types(seen) != types:
                if self._fully_typed[columns].all():
                    raise ColsieveError("the input changed while it was being read. Try again")
                self._settle(columns, keeps=False)
                raise RetypedError
            yield from [batch] if len(batch) else []
            report("Writing", (number + 1) / len(self._pieces))
        self._traits[columns] |= seen

    def text_style(self) -> TextStyle:
        dialect = self._files[0].dialect
        return TextStyle(" " if dialect.delimiter == SPACES else dialect.delimiter, dialect.newline)

    def copied_text(self, columns: Integers, style: TextStyle) -> Iterator[Any]:
        return copied_text(self._pieces, columns, style)

    def first_words(self, columns: Integers) -> dict[int, str]:
        return self._pieces.first_words(columns)

    def how_read(self) -> list[str]:
        first, blank_rows = self._files[0], sum(blank for _, blank in self._pieces.sizes.values())
        facts = describe(first.dialect, _ENCODINGS.get(first.encoding, first.encoding), blank_rows)
        footer_rows = sum(
            bool(line.strip(b" \t\r\n,;|")) for file in self._files for line in file.footer
        )
        return facts + describe_footer(footer_rows) + describe_traits(self._traits)

    def _hold(self, columns: Integers, pieces: range) -> None:
        """Split again those of the pieces that lack any of these columns.

        After a few times every column is converted, so that it is the last. The next piece is
        likely to be wanted too, and a second thread does it for nothing.
        """
        as_text = are_text(self._traits[columns])
        lacking = {piece: self._converted.lacks(piece, columns, as_text) for piece in pieces}
        if not (again := [piece for piece in pieces if lacking[piece].any()]):
            return
        pieces = range(again[0], min(max(again[-1] + 1, again[0] + 2), len(self._pieces)))
        columns = columns[np.any([*lacking.values()], axis=0)]
        columns = self._everything if self._visits[again[0]] >= _MOST_REVISITS else columns
        known = self._traits[columns]
        self._convert_all(columns, pieces, keeps=True)
        self._visits.update(pieces)
        if (are_text(self._traits[columns]) != are_text(known)).any():
            raise RetypedError

    def _begin_comparing(self) -> Repeats | None:
        expected, self._expected = self._expected, None

        def begin(piece: Piece, cells: Cells) -> Repeats | None:
            if repeats := expected and Repeats(*expected, cells):
                repeats.compare(cells, piece.positions, is_spelt_alike=True)
            return repeats

        return next(self._pieces.each(range(1), begin)) if expected else None

    def _convert_all(
        self, columns: Integers, pieces: range, keeps: bool, repeats: Repeats | None = None
    ) -> None:
        known, usual = self._traits[columns], self._files[0].dialect.spelling

        def convert(piece: Piece, cells: Cells) -> Typed:
            if repeats:
                repeats.compare(cells, piece.positions, piece.file.dialect.spelling == usual)
            return piece.convert(cells, columns, known)

        for piece, typed in zip(pieces, self._pieces.each(pieces, convert), strict=True):
            if keeps:
                self._converted.add(piece, columns, typed)
            self._traits[columns] |= typed.traits
            report("Reading", (piece + 1) / len(self._pieces))
