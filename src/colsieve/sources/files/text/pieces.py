"""The chunks of one table's text files, in order, which threads split side by side."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from colsieve.arrays import Integers
from colsieve.sources.files.text.cells import Cells, stacked
from colsieve.sources.files.text.file import Chunk, Found, TextFile, Workspace
from colsieve.sources.files.text.typed import Typed
from colsieve.threads import MOST_IN_FLIGHT, Threads
from colsieve.tuning import tuning

Result = TypeVar("Result")


class Piece(NamedTuple):
    """One chunk of a file, or else several small files that are laid out alike."""

    file: TextFile
    positions: Integers  # of the table's columns in the file
    chunk: Chunk
    others: list[tuple[TextFile, Chunk]]  # the small files after the first

    @property
    def parts(self) -> list[tuple[TextFile, Chunk]]:
        return [(self.file, self.chunk), *self.others]

    @property
    def size(self) -> int:
        return sum(chunk.size for _, chunk in self.parts)

    def find(self, workspace: Workspace, keeps_blank: bool) -> Found | None:
        """As `TextFile.find`. Each file is split alone, so that no row can run on into the next."""
        if not self.others:
            return self.file.find(self.chunk, workspace, keeps_blank)
        cells, blank_rows = [], 0
        for file, chunk in self.parts:
            found = file.find(chunk, workspace, keeps_blank)
            assert found is not None  # since a whole file's start is known
            cells.append(found.cells.copy())
            blank_rows += found.blank_rows
        return Found(stacked(cells), self.chunk.offset, self.chunk.limit, blank_rows)

    def convert(self, cells: Cells, columns: Integers, known: Integers) -> Typed:
        return self.file.convert(self.chunk, cells, self.positions[columns], known)


class Pieces:
    def __init__(self, files: list[TextFile], positions: list[Integers]) -> None:
        self.files, self._positions, self.workspace = files, positions, Workspace()
        self.sizes: dict[int, tuple[int, int]] = {}  # each split piece's rows, and blank rows
        self.threads = Threads(None)  # until a fit brings its own

    @cached_property
    def _all(self) -> list[Piece]:
        """Small files are joined, since converting a piece has a cost however few its rows are."""
        pieces: list[Piece] = []
        room = 0  # in the last piece
        for file, places in zip(self.files, self._positions, strict=True):
            chunks = file.chunks()
            if len(chunks) == 1 and chunks[0].size < room and _are_alike(pieces[-1], file, places):
                pieces[-1].others.append((file, chunks[0]))
            else:
                pieces += [Piece(file, places, chunk, []) for chunk in chunks]
                room = tuning.text_chunk_bytes // 2 if len(chunks) == 1 else 0
            room -= chunks[-1].size
        return pieces

    def __len__(self) -> int:
        return len(self._all)

    def __getitem__(self, number: int) -> Piece:
        return self._all[number]

    @property
    def size(self) -> int:
        return sum(piece.size for piece in self._all)

    def each(
        self,
        numbers: range,
        work: Callable[[Piece, Cells], Result],
        keeps_blank: bool = False,
        most: int = MOST_IN_FLIGHT,
    ) -> Iterator[Result]:
        """Split these pieces and work on their cells, on several threads, yielding in order."""

        def attempt(number: int) -> tuple[Found, Result] | None:
            piece = self[number]
            found = piece.find(self.workspace, keeps_blank)
            return (found, work(piece, found.cells)) if found else None

        for number, done in enumerate(self.threads.in_order(attempt, numbers, most), numbers.start):
            file, _, chunk, _ = self[number]
            if done is None or done[0].start != chunk.start:  # it was begun at a wrong guess
                done = attempt(number)
            assert done is not None
            found, result = done
            if number + 1 < len(self) and self[number + 1].file is file:
                self[number + 1].chunk.start = found.stop
            if not (keeps_blank and found.blank_rows):
                self.sizes[number] = found.cells.rows, found.blank_rows
            yield result

    def first_words(self, columns: Integers) -> dict[int, str]:
        offsets: dict[int, tuple[TextFile, int]] = {}
        parts = ((*part, piece.positions) for piece in self._all for part in piece.parts)
        for file, chunk, positions in parts:
            if not (left := [column for column in columns.tolist() if column not in offsets]):
                break
            offsets |= {
                left[place]: (file, offset)
                for place, offset in file.first_words(chunk, positions[left])
            }
        return {
            column: f"line {file.line_at(offset):,}"
            + f" of {file.source.label}" * (len(self.files) > 1)
            for column, (file, offset) in offsets.items()
        }


def _are_alike(piece: Piece, file: TextFile, positions: Integers) -> bool:
    ours, theirs = ((one.syntax, one.dialect.spelling) for one in (piece.file, file))
    return ours == theirs and np.array_equal(piece.positions, positions)
