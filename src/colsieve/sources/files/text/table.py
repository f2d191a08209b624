"""Text files as one table."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from colsieve.arrays import Array, Integers, Mask
from colsieve.memory.block import Block, Need
from colsieve.memory.kinds import Kind
from colsieve.progress import report
from colsieve.sources.files.base import FileTable, TextStyle, match_columns
from colsieve.sources.files.footer import describe_footer
from colsieve.sources.files.inputs import Input
from colsieve.sources.files.options import ReadOptions
from colsieve.sources.files.text.batches import schema_so_far, typed_batches, with_codes
from colsieve.sources.files.text.conversion import Conversion
from colsieve.sources.files.text.copier import copied_text
from colsieve.sources.files.text.dialect import ROW_NAMES, SPACES, describe
from colsieve.sources.files.text.file import TextFile
from colsieve.sources.files.text.pieces import Pieces
from colsieve.sources.files.text.presence import surely_present
from colsieve.sources.files.text.traits import (
    are_text,
    arrow_types,
    describe_traits,
    fit_floats,
)
from colsieve.sources.files.text.typed import Typed, TypedTable, conform
from colsieve.sources.table import COPY_BUDGET, LocalTable, RetypedError
from colsieve.threads import Threads
from colsieve.tuning import tuning

_ENCODINGS = {"utf-8": "UTF-8", "cp1252": "Windows-1252", "latin-1": "Latin-1"}
_ENCODINGS |= dict.fromkeys(["utf-16", "utf-16le", "utf-16be"], "UTF-16")


class TextTable(FileTable):
    def __init__(self, sources: Sequence[Input], options: ReadOptions) -> None:
        first = TextFile(sources[0], options)
        self._files = [first]
        for source in sources[1:]:
            self._files.append(TextFile(source, options, like=self._files[-1]))
        self.paths = [source.path for source in sources]
        spellings = [[name.strip() for name in file.dialect.header.names] for file in self._files]
        self.names, self.row_labels = spellings[0], [ROW_NAMES] * first.dialect.has_row_names
        positions = [
            match_columns(spellings[0], sources[0].label, names, source.label)
            for names, source in zip(spellings, sources, strict=True)
        ]
        self._pieces = Pieces(self._files, positions)

    @cached_property
    def _conversion(self) -> Conversion:
        return Conversion(self._pieces, self.names)

    @property
    def _traits(self) -> Integers:
        return self._conversion.traits

    def preview(self) -> LocalTable | None:
        first, is_settled = self._conversion.first, self._conversion.are_settled.all()
        is_small = self._pieces.size <= tuning.text_chunk_bytes
        return None if is_settled or is_small or not first.rows else first

    def may_prove_text(self, columns: Integers) -> Mask:
        return np.asarray(~are_text(self._traits[columns]) & ~self._conversion.are_settled[columns])

    def expect_repeats(self, columns: Integers, partners: Integers) -> None:
        self._conversion.expected = (columns, partners) if len(columns) else None

    def known_values(self, columns: Integers) -> tuple[Integers, Integers] | None:
        if not (constant := self._conversion.partners[columns] == columns).any():
            return None
        missing = self._conversion.first.typed.missing_in_first_row()[columns]
        return np.where(constant, ~missing, -1), missing * self.rows

    def known_copies(self, columns: Integers) -> tuple[Integers, Mask] | None:
        partners = self._conversion.partners[columns]
        originals = np.where(np.isin(partners, columns), partners, columns)
        return originals, np.zeros(len(columns), np.bool_)

    def missing_counts(self, columns: Integers, enough: int, threads: Threads) -> Integers:
        counts, conversion = np.full(len(columns), -1), self._conversion
        unconverted = np.flatnonzero(~conversion.are_settled[columns])
        if len(unconverted) and conversion.first.rows < enough <= self.rows:
            present = surely_present(self._pieces, columns[unconverted], enough, self.rows)
            counts[unconverted] = np.where(present >= enough, self.rows - present, -1)
        return counts

    def prepare(self, columns: Integers, threads: Threads) -> None:
        self._pieces.threads = threads
        self._conversion.settle(columns, keeps=True)

    @cached_property
    def piece_rows(self) -> list[int]:
        self._conversion.settle(np.arange(0), keeps=True)
        return [self._pieces.sizes[piece][0] for piece in range(len(self._pieces))]

    def kinds(self, columns: Integers) -> Array:
        return np.where(are_text(self._traits[columns]), Kind.OTHER, Kind.NUMBER)

    def type_names(self) -> list[str]:
        return [str(kind) for kind in arrow_types(self._traits)]

    def in_place(self, columns: Integers) -> Mask:
        is_whole = len(self._pieces) == 1
        return self._conversion.first.in_place(columns) if is_whole else super().in_place(columns)

    def affordable_rows(self, columns: Integers, start: int) -> int:
        """The rest of a piece, and some after it that are converted, since a block has a cost."""
        piece, _, stop = self._piece_at(start)
        as_text, size = are_text(self._traits[columns]), 0
        for later in range(piece + 1, len(self._pieces)):
            rows, size = self.piece_rows[later], size + self._pieces[later].size
            is_full = max(8 * len(columns) * (stop + rows - start), size // 2) > COPY_BUDGET
            if is_full or self._conversion.converted.lacks(later, columns, as_text).any():
                break
            stop += rows
        return stop - start

    def read(self, columns: Integers, start: int, stop: int, need: Need, threads: Threads) -> Block:
        conversion = self._conversion
        if stop <= conversion.first.rows and conversion.first_has(columns):
            return conversion.first.read(columns, start, stop, need, threads)
        spans = list(self.spans(start, stop))
        conversion.hold(columns, range(spans[0][0], spans[-1][0] + 1))
        fit = fit_floats(traits := self._traits[columns])
        grid, done = np.empty((np.count_nonzero(fit), stop - start)), 0
        for piece, first, last in spans:
            conversion.converted.fill(
                piece, columns[fit], first, grid[:, done : done + last - first]
            )
            done += last - first
        apart = np.flatnonzero(~fit).tolist()
        arrays = self.cells(columns[apart].tolist(), start, stop) if apart else []
        typed = Typed(traits, np.flatnonzero(fit), grid, dict(zip(apart, arrays, strict=True)))
        report("Judging columns", stop / self.rows)
        window = TypedTable(range(len(columns)), typed)
        return window.read(np.arange(len(columns)), 0, stop - start, need, threads)

    def fetch(self, piece: int, columns: list[int], start: int, stop: int) -> list[pa.Array]:
        as_text = zip(columns, are_text(self._traits[columns]).tolist(), strict=True)
        return [self._conversion.converted.array(piece, *column, start, stop) for column in as_text]

    def as_declared(self, column: int, array: pa.Array) -> pa.Array:
        return conform(array, arrow_types(self._traits[[column]])[0])

    def output_schema(self, columns: Integers) -> pa.Schema:
        self._conversion.settle(columns, keeps=False)
        return schema_so_far(self._conversion, columns)

    def batches(self, columns: Integers) -> Iterator[pa.RecordBatch]:
        if len(columns):
            yield from typed_batches(self._conversion, columns, self.output_schema(columns))

    def select(self, columns: Integers) -> Any:
        schema = schema_so_far(self._conversion, columns)
        with suppress(RetypedError):  # which is rare, and so spares a pass to settle the types
            if len(columns):
                return pa.Table.from_batches(
                    typed_batches(self._conversion, columns, schema), schema
                )
        return super().select(columns)

    def quick_batches(self, columns: Integers) -> tuple[pa.Schema, Iterator[pa.RecordBatch]]:
        schema = schema_so_far(conversion := self._conversion, columns)
        return schema, typed_batches(conversion, columns, with_codes(schema, conversion, columns))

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
