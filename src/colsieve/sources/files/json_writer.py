"""Writes JSON Lines."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from colsieve.arrays import Integers, boolean_array, text_array
from colsieve.errors import ColsieveError
from colsieve.memory.text import is_text
from colsieve.sources.files.base import FileTable, in_words
from colsieve.sources.files.json_lines import JsonLinesTable, filled_lines
from colsieve.sources.files.text.quoting import hold_any
from colsieve.sources.files.text.writer import bytes_of, in_short_runs
from colsieve.sources.streams.spooled import even_batches
from colsieve.threads import Threads

_KEY = re.compile(r'\s*[{,](\s*)("(?:[^"\\]|\\.)*")\s*:\s*')
_DECODER = json.JSONDecoder()
_key_in = lru_cache(maxsize=2**16)(json.loads)
_NOT_FINITE = "JSON cannot hold NaN or infinity. Write Parquet or CSV"


def write_json_lines(table: FileTable, columns: Integers, stream: Any) -> None:
    """From JSON Lines, each kept member keeps its text and its place in the line."""
    names = [str(table.names[column]) for column in columns.tolist()]
    if len(kept := set(names)) < len(names):
        raise ColsieveError("an object cannot repeat a key, as these columns do a name. Write CSV")
    if isinstance(table, JsonLinesTable):
        for _, lines in table.chunks():
            for line in filled_lines(lines):
                members = (text for key, text in _members(line.decode()) if key in kept)
                stream.write(f"{{{','.join(members).lstrip()}}}\n".encode())
        return
    keys = [f"{', ' if place else '{'}{_as_json(name)}: " for place, name in enumerate(names)]
    runs = in_short_runs(map(in_words, even_batches(table.batches(columns))))
    stream.writelines(Threads(None).in_order(partial(_lines, text_array([*keys, "}\n"])), runs))


def _members(line: str) -> Iterator[tuple[str, str]]:
    """Each key of an object, with the text of the key and its value."""
    end = 0
    while key := _KEY.match(line, end):
        _, end = _DECODER.raw_decode(line, key.end())
        yield _key_in(key[2]), line[key.start(1) : end]


def _lines(between: pa.Array, columns: list[pa.Array]) -> Any:
    """`between` is the text before each column's value, and then that after the last."""
    parts = (part for n, column in enumerate(columns) for part in (between[n], _values(column)))
    joined = pc.binary_join_element_wise(
        *parts, between[-1], text_array([""])[0], null_handling="replace", null_replacement="null"
    )
    return bytes_of(joined)


def _values(column: pa.Array) -> pa.Array:
    """Each cell as JSON, or null."""
    if pa.types.is_integer(column.type) or pa.types.is_boolean(column.type):
        return column.cast(pa.string())
    if column.type in (pa.float32(), pa.float64()):
        if pc.is_finite(column).false_count:
            raise ColsieveError(_NOT_FINITE)
        text, (point, nothing) = column.cast(pa.float64()).cast(pa.string()), text_array([".0", ""])
        ending = pc.if_else(boolean_array(hold_any(text, b".e")), nothing, point)
        return pc.binary_join_element_wise(text, ending, nothing)  # so that it is read as a float
    if is_text(column.type) or pa.types.is_date(column.type):  # which mostly repeat
        coded = column.dictionary_encode()
        return text_array([*map(_as_json, coded.dictionary.to_pylist())]).take(coded.indices)
    return text_array([*map(_as_json, column.to_pylist())])


def _as_text(value: object) -> str:
    if isinstance(value, bytes):
        raise ColsieveError("JSON cannot hold bytes. Write Parquet instead")
    return str(value)


_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=_as_text)


def _as_json(value: object) -> str:
    try:
        return _ENCODER.encode(value)
    except ColsieveError:
        raise
    except ValueError:
        raise ColsieveError(_NOT_FINITE) from None
