"""JSON Lines: an object on each line, whose keys are the columns."""

import codecs
import json
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from colsieve.arrays import float_array
from colsieve.errors import ColsieveError
from colsieve.memory.tiles import EXACT_INTEGERS
from colsieve.sources.files.base import FileTable
from colsieve.sources.files.inputs import Input
from colsieve.sources.files.limits import MAX_LINE, check_width, long_line_error
from colsieve.sources.streams.sequential import SequentialTable
from colsieve.sources.streams.spooled import spooled
from colsieve.threads import Threads
from colsieve.tuning import tuning

Result = TypeVar("Result")


class JsonLinesTable(SequentialTable, FileTable):
    """Read twice, since any line may add a key or widen a type."""

    def __init__(self, sources: Sequence[Input]) -> None:
        self._sources, self.paths = sources, [source.path for source in sources]
        schema = pa.schema([])
        for source, found in self._each(_schema_of):
            with source.reading():
                schema = pa.unify_schemas([schema, found], promote_options="permissive")
                check_width(len(schema))
        super().__init__(schema, spooled(self._batches))

    def how_read(self) -> list[str]:
        return ["JSON Lines"]

    def chunks(self) -> Iterator[tuple[Input, bytes]]:
        """Whole lines, some megabytes at a time."""
        for source in self._sources:
            offset, lines, rest = 0, 0, b""
            with source.reading():
                while data := source.read(offset, tuning.text_chunk_bytes):
                    offset += len(data)
                    whole, _, rest = (rest + data).removeprefix(codecs.BOM_UTF8).rpartition(b"\n")
                    lines += data.count(b"\n")
                    if len(rest) > MAX_LINE:
                        raise long_line_error(lines + 1)
                    yield from [(source, whole)] * bool(whole.strip())
            yield from [(source, rest)] * bool(rest.strip())

    def _each(self, work: Callable[[bytes], Result]) -> Iterator[tuple[Input, Result]]:
        def on_chunk(chunk: tuple[Input, bytes]) -> tuple[Input, Result]:
            source, lines = chunk
            with source.reading():
                return source, work(lines)

        return Threads(None).in_order(on_chunk, self.chunks())

    def _batches(self) -> Iterator[pa.RecordBatch]:
        def parse(lines: bytes) -> pa.Table:
            _refuse_rounded_integers(table := _parse(lines, self.schema), lines)
            return table

        return (batch for _, table in self._each(parse) for batch in table.to_batches())


def _schema_of(lines: bytes) -> pa.Schema:
    table = _parse(lines, None)
    if len(table) != len(filled_lines(lines)):
        raise ColsieveError("its objects are not one to a line. Rewrite it so, as `jq -c .` does")
    return pa.schema(_without_times(pa.struct(table.schema)))


def filled_lines(lines: bytes) -> list[bytes]:
    return list(filter(bytes.strip, lines.splitlines()))


def _refuse_rounded_integers(table: pa.Table, lines: bytes) -> None:
    """Arrow reads an integer as a float if it is past int64, or shares a key with a fraction."""
    large = {number for column in table.columns for number in _large_floats(column)}

    def check(digits: str) -> None:
        if float(digits) in large and float(digits) != int(digits):
            raise ColsieveError(
                f"the integer {digits} would be rounded to a float. Put such numbers in quotes, "
                "or save the table as Parquet"
            )

    for line in filled_lines(lines) if large else ():
        json.loads(line, parse_int=check)


def _large_floats(column: pa.ChunkedArray) -> Iterator[float]:
    """Those, at any depth, that several integers round to."""
    if pa.types.is_struct(column.type):
        for field in column.flatten():
            yield from _large_floats(field)
    elif pa.types.is_list(column.type):
        yield from _large_floats(pc.list_flatten(column))
    elif pa.types.is_floating(column.type):
        is_large = pc.greater_equal(
            pc.abs(column), float_array(np.array([EXACT_INTEGERS], float))[0]
        )
        yield from column.filter(is_large).to_pylist()


def _parse(lines: bytes, schema: pa.Schema | None) -> pa.Table:
    reading = pa.json.ReadOptions(block_size=len(lines) + 1)
    try:
        return pa.json.read_json(pa.BufferReader(lines), reading, pa.json.ParseOptions(schema))
    except pa.ArrowInvalid as error:
        raise ColsieveError(
            f"{str(error).removesuffix('.')}. Each line must be an object, and each key hold one "
            "type throughout; or load it with pandas, and pass the frame"
        ) from None


def _without_times(kind: pa.DataType) -> pa.DataType:
    """Arrow takes text that looks like a time for one, which loses its spelling and its zone."""
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_without_times(field.type)) for field in kind])
    if pa.types.is_list(kind):
        return pa.list_(_without_times(kind.value_type))
    return pa.string() if pa.types.is_timestamp(kind) else kind
