"""Tables that store every cell, some columns readable in place and others through a copy."""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from colsieve.arrays import Array, Integers, Mask, Records
from colsieve.blocks.block import Block, column_records, layout_records, skip_rows
from colsieve.blocks.encoding import Encoded, share_codes
from colsieve.blocks.kinds import Kind
from colsieve.blocks.sources import Source
from colsieve.errors import ColsieveError
from colsieve.tables.base import COPY_BUDGET, Table
from colsieve.threads import Threads
from colsieve.wording import quoted

_BYTES_PER_COPIED_CELL = 32
_FEWEST_ROWS = 512  # below this, a block of very many columns would be all overhead
_COPY_COST = 16  # in reads of a cell in place


class InPlace(NamedTuple):
    """Plain numbers: the columns of `source` stand at `positions` in the table."""

    positions: Array | int
    source: Source


class Copied(NamedTuple):
    position: int
    kind: Callable[[], Kind]
    encode: Callable[[int, int], Encoded]  # of the rows from start to stop


class _Parts(NamedTuple):
    sources: list[Source]
    layouts: Records
    layout_of: Integers  # -1 for a copied column
    index_of: Integers
    copied: dict[int, Copied]


class DenseTable(Table):
    @abstractmethod
    def parts(self) -> Iterable[InPlace | Copied]:
        """How to reach every column."""

    @cached_property
    def _parts(self) -> _Parts:
        layout_of, index_of = np.full(len(self.names), -1), np.zeros(len(self.names), np.int64)
        sources: list[Source] = []
        copied = {}
        for part in self.parts():
            if isinstance(part, Copied):
                copied[part.position] = part
                continue
            layout_of[part.positions] = len(sources)
            if not isinstance(part.positions, int):
                index_of[part.positions] = np.arange(len(part.positions))
            sources.append(part.source)
        layouts = layout_records([source.layout for source in sources])
        return _Parts(sources, layouts, layout_of, index_of, copied)

    def kinds(self, columns: Integers) -> Array:
        kinds = np.full(len(columns), Kind.NUMBER, np.int8)
        copied = ~self.in_place(columns)
        kinds[copied] = [self._parts.copied[column].kind() for column in columns[copied]]
        return kinds

    def in_place(self, columns: Integers) -> Mask:
        return self._parts.layout_of[columns] >= 0

    def read(
        self, columns: Integers, start: int, limit: int, arithmetic: bool, threads: Threads
    ) -> Block:
        parts = self._parts
        layout_of = parts.layout_of[columns]
        layouts = skip_rows(parts.layouts, start)
        copied = columns[layout_of < 0]
        rows = min(limit, self.rows - start)
        sources: list[Source] = []
        values = None
        if len(copied):
            rows = min(
                rows, max(_FEWEST_ROWS, COPY_BUDGET // _BYTES_PER_COPIED_CELL // len(copied))
            )
            encoded = threads.map(
                lambda column: self._encode(column, start, start + rows, arithmetic),
                copied.tolist(),
                _COPY_COST * rows * len(copied),
            )
            sources, values = share_codes(encoded)
            layout_of[layout_of < 0] = len(layouts) + np.arange(len(copied))
            layouts = np.concatenate([layouts, layout_records([new.layout for new in sources])])
        records = column_records(layout_of, parts.index_of[columns], rows)
        return Block(rows, layouts, records, (parts.sources, sources), values)

    def _encode(self, column: int, start: int, stop: int, arithmetic: bool) -> Encoded:
        try:
            source, values = self._parts.copied[column].encode(start, stop)
        except ColsieveError as error:
            raise ColsieveError(
                f"Column {quoted(self.names[column])} cannot be compared: {error}. "
                "Convert it, or list it in `ignore`."
            ) from None
        return Encoded(source, values.as_numbers() if arithmetic and values else values)
