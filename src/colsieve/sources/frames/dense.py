"""Tables that store every cell, some columns readable in place and others through a copy."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from colsieve.arrays import Array, Integers, Mask, Records
from colsieve.errors import ColsieveError
from colsieve.memory.block import Block, Need, column_records, joined, layout_records, skip_rows
from colsieve.memory.encoding import Encoded, encode_texts, share_codes
from colsieve.memory.kinds import Kind
from colsieve.memory.layouts import LAYOUT, View, Views, numpy_view
from colsieve.memory.values import Values
from colsieve.sources.table import COPY_BUDGET, LocalTable
from colsieve.threads import Threads
from colsieve.tuning import tuning
from colsieve.wording import quoted

_BYTES_PER_COPIED_CELL = 32
_FEWEST_ROWS = 512  # below this, a block of very many columns would be all overhead
_FEW_LABELS, _ROWS_PER_LABEL = 32, 256  # a label takes about 100 bytes to join with the others
_COPY_COST = 16  # in reads of a cell in place


class InPlace(NamedTuple):
    """Plain numbers: the columns of `view` stand at `positions` in the table."""

    positions: Array | int
    view: View


class EachInPlace(NamedTuple):
    """Plain numbers: the column at each of `positions` has a layout of its own."""

    positions: Array
    views: Views


class Copied(NamedTuple):
    """Anything but plain numbers, which kernels see through a copy or a table of its labels."""

    position: int
    kind: Callable[[], Kind]
    encode: Callable[[int, int], Encoded]  # of the rows from start to stop
    missing: Callable[[int, int], Array] | None = None  # where that is cheaper than encoding
    missing_count: Callable[[], int] | None = None  # where that is cheaper still
    has_codes: bool = False  # which `encode` leaves where they lie, so any rows cost the same
    size: Callable[[int, int], int] | None = None  # the bytes in some rows, if cells may be long
    text: Callable[[int, int], Any] | None = None  # some rows as Arrow strings, if it is so held


def coded_part(
    position: int,
    codes: Callable[[int, int], View],
    labels: Callable[[], Values],
    missing_count: Callable[[], int] | None,
) -> Copied:
    """A categorical of few labels. Columns that are given the same `Values` share its cost."""

    def encode(start: int, stop: int) -> Encoded:
        return Encoded(codes(start, stop), labels())

    return Copied(position, lambda: Kind.OTHER, encode, None, missing_count, has_codes=True)


def has_few_labels(labels: int, rows: int) -> bool:
    return labels <= max(_FEW_LABELS, rows // _ROWS_PER_LABEL)


Part = InPlace | EachInPlace | Copied


class _Parts(NamedTuple):
    owners: list[object]
    layouts: Records
    layout_of: Integers  # -1 for a copied column
    index_of: Integers
    copied: dict[int, Copied]
    in_place: Mask


class DenseTable(LocalTable):
    @abstractmethod
    def parts(self) -> Iterable[Part]:
        """How to reach every column."""

    @cached_property
    def _parts(self) -> _Parts:
        layout_of, index_of = np.full(len(self.names), -1), np.zeros(len(self.names), np.int64)
        owners: list[object] = []
        fields: list[int] = []  # flat: a tuple kept for each column sets off the garbage collector
        copied, in_bulk = {}, []
        for part in self.parts():
            if isinstance(part, Copied):
                copied[part.position] = part
            elif isinstance(part, EachInPlace):
                in_bulk.append(part)
            else:
                layout_of[part.positions] = len(owners)
                if not isinstance(part.positions, int):
                    index_of[part.positions] = np.arange(len(part.positions))
                owners.append(part.view.owner)
                fields += part.view.layout
        layouts = np.array(fields, np.int64).view(LAYOUT)
        for positions, views in in_bulk:
            layout_of[positions] = len(layouts) + np.arange(len(positions))
            layouts = joined(layouts, views.layouts)
            owners.append(views.owner)
        in_place = layout_of >= 0
        if copied:
            in_place[list(copied)] = [part.has_codes for part in copied.values()]
        return _Parts(owners, layouts, layout_of, index_of, copied, in_place)

    def kinds(self, columns: Integers) -> Array:
        kinds = np.full(len(columns), Kind.NUMBER.value, np.int8)
        if self._parts.copied:
            copied = self._parts.layout_of[columns] < 0
            kinds[copied] = [self._parts.copied[column].kind() for column in columns[copied]]
        return kinds

    def in_place(self, columns: Integers) -> Mask:
        return self._parts.in_place[columns]

    def missing_counts(self, columns: Integers, enough: int, threads: Threads) -> Integers:
        counts = np.full(len(columns), -1)
        for place in np.flatnonzero(self._parts.layout_of[columns] < 0).tolist():
            if count := self._parts.copied[columns[place]].missing_count:
                counts[place] = count()
        return counts

    def affordable_rows(self, columns: Integers, start: int) -> int:
        copied = [self._parts.copied[column] for column in columns[~self.in_place(columns)]]
        rows = max(_FEWEST_ROWS, COPY_BUDGET // _BYTES_PER_COPIED_CELL // max(1, len(copied)))
        budget = max(COPY_BUDGET, _FEWEST_ROWS * _BYTES_PER_COPIED_CELL * len(copied))
        while (rows := min(rows, self.rows - start)) > 1:
            size = sum(part.size(start, start + rows) for part in copied if part.size)
            if size <= 2 * budget:
                break
            rows = rows * budget // size
        return max(1, rows)

    def read(self, columns: Integers, start: int, stop: int, need: Need, threads: Threads) -> Block:
        parts, rows = self._parts, stop - start
        layout_of = parts.layout_of[columns]
        layouts = skip_rows(parts.layouts, start)
        copied = columns[layout_of < 0]
        views: list[View] = []
        values = None
        if len(copied):
            views, values = share_codes(self._encode_all(copied, start, stop, need, threads))
            layout_of[layout_of < 0] = len(layouts) + np.arange(len(copied))
            layouts = joined(layouts, layout_records([new.layout for new in views]))
        records = column_records(layout_of, parts.index_of[columns], rows)
        return Block(rows, layouts, records, (parts.owners, views), values)

    def _encode_all(
        self, columns: Integers, start: int, stop: int, need: Need, threads: Threads
    ) -> list[Encoded]:
        """Short runs of text are encoded together, since each call costs as much as they do."""
        parts, rows = self._parts, stop - start
        by_type, encoded = defaultdict[Any, dict[int, Any]](dict), dict[int, Encoded]()
        is_short = 0 < rows < tuning.text_kernel_rows and need is not Need.PRESENCE
        for column in columns.tolist() if is_short else ():
            if text := parts.copied[column].text:
                cells = text(start, stop)
                by_type[cells.type.id][column] = cells
        for texts in by_type.values():
            encoded.update(zip(texts, encode_texts([*texts.values()]), strict=True))
        others = [column for column in columns.tolist() if column not in encoded]
        cost = _COPY_COST * rows * int(np.count_nonzero(~parts.in_place[others]))
        found = threads.map(lambda column: self._encode(column, start, stop, need), others, cost)
        encoded.update(zip(others, found, strict=True))
        return [encoded[column] for column in columns.tolist()]

    def _encode(self, column: int, start: int, stop: int, need: Need) -> Encoded:
        part = self._parts.copied[column]
        if need is Need.PRESENCE and part.missing:
            missing = part.missing(start, stop)
            return Encoded(numpy_view(missing, missing))
        try:
            view, values = part.encode(start, stop)
        except ColsieveError as error:
            raise ColsieveError(
                f"Cannot compare {quoted(self.names[column])}: {error}. "
                "Convert it, or list it in `ignore`."
            ) from None
        is_number = need in (Need.NUMBER, Need.TERM)
        return Encoded(view, values.as_numbers() if is_number and values else values)
