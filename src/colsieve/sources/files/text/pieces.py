"""The chunks of one table's text files, in order, which threads split side by side."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple, TypeVar

from colsieve.arrays import Integers
from colsieve.sources.files.text.cells import Cells
from colsieve.sources.files.text.columns import type_cells
from colsieve.sources.files.text.file import Chunk, Found, TextFile, Workspace
from colsieve.sources.files.text.typed import Typed
from colsieve.threads import Threads

Result = TypeVar("Result")


class Piece(NamedTuple):
    file: TextFile
    positions: Integers  # of the table's columns in the file
    chunk: Chunk

    def convert(self, cells: Cells, columns: Integers, known: Integers) -> Typed:
        return type_cells(cells, self.positions[columns], known, self.file.dialect.spelling)


class Pieces:
    def __init__(self, files: list[TextFile], positions: list[Integers]) -> None:
        self.files, self._positions, self.workspace = files, positions, Workspace()
        self.sizes: dict[int, tuple[int, int]] = {}  # each split piece's rows, and blank rows
        self.threads = Threads(None)  # until a fit brings its own

    @cached_property
    def _all(self) -> list[Piece]:
        files = zip(self.files, self._positions, strict=True)
        return [Piece(file, places, chunk) for file, places in files for chunk in file.chunks()]

    def __len__(self) -> int:
        return len(self._all)

    def __getitem__(self, number: int) -> Piece:
        return self._all[number]

    @property
    def size(self) -> int:
        return sum(piece.chunk.size for piece in self._all)

    def each(
        self, numbers: range, work: Callable[[Piece, Cells], Result], keeps_blank: bool = False
    ) -> Iterator[Result]:
        """Split these pieces and work on their cells, on several threads, yielding in order."""

        def attempt(number: int) -> tuple[Found, Result] | None:
            piece = self[number]
            found = piece.file.find(piece.chunk, self.workspace, keeps_blank)
            return (found, work(piece, found.cells)) if found else None

        for number, done in zip(numbers, self.threads.in_order(attempt, numbers), strict=True):
            file, _, chunk = self[number]
            if done is None or done[0].start != chunk.start:  # it was begun at a wrong guess
                done = attempt(number)
            assert done is not None
            found, result = done
            if number + 1 < len(self) and self[number + 1].file is file:
                self[number + 1].chunk.start = found.stop
            if not keeps_blank:
                self.sizes[number] = found.cells.rows, found.blank_rows
            yield result

    def first_words(self, columns: Integers) -> dict[int, str]:
        offsets: dict[int, tuple[TextFile, int]] = {}
        for piece in self._all:
            if not (left := [column for column in columns.tolist() if column not in offsets]):
                break
            offsets |= {
                left[place]: (piece.file, offset)
                for place, offset in piece.file.first_words(piece.chunk, piece.positions[left])
            }
        return {
            column: f"line {file.line_at(offset):,}"
            + f" of {file.source.label}" * (len(self.files) > 1)
            for column, (file, offset) in offsets.items()
        }
