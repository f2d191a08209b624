"""A text table as typed batches. Each piece is converted afresh, which beats keeping it on disk."""

from collections.abc import Iterator

import pyarrow as pa

from colsieve.arrays import Integers
from colsieve.errors import ColsieveError
from colsieve.memory.text import CODED
from colsieve.progress import report
from colsieve.sources.files.text.cells import Cells
from colsieve.sources.files.text.conversion import Conversion
from colsieve.sources.files.text.pieces import Piece
from colsieve.sources.files.text.traits import arrow_types
from colsieve.sources.files.text.typed import conform
from colsieve.sources.table import RetypedError

_MOST_THREADS = 3  # which keep up with any writer; more would only hold memory


def schema_so_far(conversion: Conversion, columns: Integers) -> pa.Schema:
    names = [conversion.first.names[column] for column in columns.tolist()]
    return pa.schema(zip(names, arrow_types(conversion.traits[columns]), strict=True))


def with_codes(schema: pa.Schema, conversion: Conversion, columns: Integers) -> pa.Schema:
    """With a dictionary type for each column of text that has few labels in the first piece."""
    coded = {n for n, cells in conversion.first.typed.others.items() if cells.type == CODED}
    return pa.schema(
        field.with_type(CODED) if column in coded and field.type == pa.string() else field
        for column, field in zip(columns.tolist(), schema, strict=True)
    )


def typed_batches(
    conversion: Conversion, columns: Integers, schema: pa.Schema
) -> Iterator[pa.RecordBatch]:
    """If a row does not fit the types so far, this settles them and raises `RetypedError`."""
    known, seen, pieces = conversion.traits[columns], conversion.traits[columns], conversion.pieces
    types, has_first = arrow_types(known), conversion.first_has(columns)
    conversion.converted.clear()  # what a fit kept, whose memory a writer can use

    def batch_of(arrays: list[pa.Array]) -> pa.RecordBatch:
        return pa.RecordBatch.from_arrays([*map(conform, arrays, schema.types)], schema=schema)

    def convert(piece: Piece, cells: Cells) -> tuple[Integers, pa.RecordBatch | None]:
        typed = piece.convert(cells, columns, known)
        fits = arrow_types(typed.traits) == types
        return typed.traits, batch_of(typed.arrays()) if fits else None

    if has_first and conversion.first.rows:
        yield batch_of(conversion.first.select(columns))
    numbers = range(has_first, len(pieces))
    converted = pieces.each(numbers, convert, most=_MOST_THREADS)
    for done, (traits, batch) in enumerate(converted, numbers.start + 1):
        seen |= traits
        if batch is None or arrow_types(seen) != types:
            if conversion.are_settled[columns].all():
                raise ColsieveError("The table changed while it was being read. Try again.")
            conversion.settle(columns, keeps=False)
            raise RetypedError
        if len(batch):
            yield batch
        report("Writing", done / len(pieces))
    conversion.traits[columns] |= seen  # for the summary
