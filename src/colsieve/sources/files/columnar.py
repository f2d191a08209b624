"""Files with typed columns as one table: alone, together or in a partitioned folder."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from pathlib import Path

import numpy as np
import pyarrow as pa

from colsieve.arrays import Integers, Mask
from colsieve.sources.files.base import FileTable, match_columns
from colsieve.sources.files.inputs import Input
from colsieve.sources.files.partitions import partition_keys
from colsieve.sources.files.proofs import Proofs, count_present, count_values, find_copies
from colsieve.sources.files.widening import common_field, common_geo, widen, with_wide_index
from colsieve.sources.frames.arrow import pandas_index
from colsieve.sources.schema_metadata import restated
from colsieve.sources.streams.sequential import RowGroup, SequentialTable
from colsieve.threads import Threads
from colsieve.wording import quoted


@dataclass
class Part:
    """One file."""

    source: Input
    schema: pa.Schema
    pieces: list[RowGroup]
    facts: Sequence[str]
    codec: str | None = None  # as PyArrow's writers name it
    calendar = (False, False)  # whether its dates, and its INT96 times, are in the Julian calendar

    def proofs(self, place_of: Callable[[int], int | None]) -> Proofs:
        """`place_of` finds a column of the table in this file, if its bytes can speak for it."""
        return Proofs()

    def refuse_early_dates(self, places: Iterable[int], is_mixed: bool = False) -> None:
        """Those on which calendars disagree: the Julian ones, or all if calendars are mixed."""


class ColumnarTable(SequentialTable, FileTable):
    def __init__(self, parts: Sequence[Part], folders: Sequence[Path] = ()) -> None:
        self.parts, self.paths = parts, [part.source.path for part in parts]
        self.codec = parts[0].codec
        # For each file, where it stores each of the table's columns, if it does.
        stored, self.places = _common_schema(parts)
        self._keys = partition_keys(self.paths, folders, parts[0].schema)
        if self._keys:
            keys = [pa.field(name, values.type) for name, values in self._keys.items()]
            stored = restated([*stored, *keys], stored.metadata)
        if len({part.calendar for part in parts}) > 1:
            for part in parts:
                part.refuse_early_dates(range(len(part.schema)), is_mixed=True)
        pieces = []
        for file, part in enumerate(parts):
            starts = accumulate((piece.rows for piece in part.pieces), initial=0)
            for piece, start in zip(part.pieces, starts, strict=False):
                pieces.append(RowGroup(piece.rows, partial(self._open, file, piece, start)))
        super().__init__(stored, pieces)

    def how_read(self) -> list[str]:
        keys = ", ".join(map(quoted, self._keys))
        return [*self.parts[0].facts, *([f"partitioned by {keys}"] if keys else [])]

    def batches(self, columns: Integers) -> Iterator[pa.RecordBatch]:
        for part, places in zip(self.parts, self.places, strict=True):
            part.refuse_early_dates(places[column] for column in columns if column in places)
        return super().batches(columns)

    def known_values(self, columns: Integers) -> tuple[Integers, Integers]:
        return count_values(self._proofs(), columns.tolist())

    def known_copies(self, columns: Integers) -> tuple[Integers, Mask]:
        # A partition's key has one value in a file, so it can equal no column that varies there.
        keys = {self.schema.get_field_index(name) for name in self._keys}
        return find_copies(self._proofs(), columns.tolist(), self.schema.types, keys)

    def missing_counts(self, columns: Integers, enough: int, threads: Threads) -> Integers:
        present = count_present(self._proofs(), columns.tolist(), enough)
        return np.where(present < 0, -1, self.rows - present)

    def _proofs(self) -> Iterator[Proofs]:
        """For each file with rows, of the columns that it stores as the table has them."""
        for part, places in zip(self.parts, self.places, strict=True):
            if any(piece.rows for piece in part.pieces):
                yield part.proofs(partial(self._plain_place, part, places))

    def _plain_place(self, part: Part, places: dict[int, int], column: int) -> int | None:
        if column not in places or column in self._extensions:
            return None
        is_widened = part.schema.field(places[column]).type != self.schema.field(column).type
        return None if is_widened else places[column]

    def _open(
        self, file: int, piece: RowGroup, start: int, columns: list[int], rows: int
    ) -> Iterator[list[pa.Array]]:
        places, fields = self.places[file], [self.schema.field(column) for column in columns]
        wanted = [places[column] for column in columns if column in places] or [0]
        with self.parts[file].source.reading():
            for arrays in piece.open(wanted, rows):
                found, stop = iter(arrays), start + len(arrays[0])
                yield [
                    widen(next(found), field)
                    if column in places
                    else self._implied(file, field, start, stop)
                    for column, field in zip(columns, fields, strict=True)
                ]
                start = stop

    def _implied(self, file: int, field: pa.Field, start: int, stop: int) -> pa.Array:
        """Cells that a file does not store: a partition's key, or an index that others have."""
        if field.name in self._keys:
            return pa.repeat(self._keys[field.name][file], stop - start)
        index = (self.parts[file].schema.pandas_metadata or {}).get("index_columns")
        if index and isinstance(counted := index[0], dict) and field.type == pa.int64():
            return pa.array(counted["start"] + counted["step"] * np.arange(start, stop))
        return pa.nulls(stop - start, field.type)


def _common_schema(parts: Sequence[Part]) -> tuple[pa.Schema, list[dict[int, int]]]:
    # pandas stores an index as a column only if it is no plain range, so only some files may.
    model = max(parts, key=lambda part: len(pandas_index(part.schema)))
    names, fields, index = model.schema.names, list(model.schema), set(pandas_index(model.schema))
    if len(parts) == 1:
        return model.schema, [dict(enumerate(range(len(names))))]
    metadata, places = model.schema.metadata or {}, []
    for part in parts:
        label, absent = part.source.label, index.difference(part.schema.names)
        columns = [column for column, name in enumerate(names) if name not in absent]
        expected = [names[column] for column in columns]
        found = match_columns(expected, model.source.label, part.schema.names, label)
        places.append(dict(zip(columns, found.tolist(), strict=True)))
        for column, place in places[-1].items():
            fields[column] = common_field(fields[column], part.schema.field(place), label)
        geo = (part.schema.metadata or {}).get(b"geo")
        if geo and geo != metadata.setdefault(b"geo", geo):
            metadata[b"geo"] = common_geo(metadata[b"geo"], geo, label)
    retyped = {
        new.name for new, old in zip(fields, model.schema, strict=True) if new.type != old.type
    }
    return restated(list(map(with_wide_index, fields)), metadata, retyped), places
