"""Writes some of a file's columns to another, in the format that its name asks for."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa
from zlib_ng import gzip_ng

from colsieve.arrays import Integers
from colsieve.errors import ColsieveError
from colsieve.sources.files.access import STANDARD, refuse_overwrite, replacing
from colsieve.sources.files.base import FileTable
from colsieve.sources.files.inputs import UnreadableError
from colsieve.sources.files.ipc import write_ipc
from colsieve.sources.files.json_lines import JsonLinesTable
from colsieve.sources.files.json_writer import write_json_lines
from colsieve.sources.files.text.writer import write_text
from colsieve.sources.table import Table

_COMPRESSIONS = {".gz": "gzip", ".zst": "zstd"}
_GZIP_LEVEL = 6  # that of the gzip command
_TEXT = (".csv", ".tsv", ".txt")
_BINARY = (".parquet", ".pq", ".arrow", ".feather", ".ipc", ".xlsx", ".jsonl", ".ndjson")


def check_output(path: Path) -> tuple[str, str | None]:
    """The format and the compression that a file's name asks for."""
    compression = _COMPRESSIONS.get(path.suffix.lower())
    suffix = (Path(path.stem) if compression else path).suffix.lower()
    if path != STANDARD and suffix not in _TEXT and (compression or suffix not in _BINARY):
        raise ColsieveError(
            f"Cannot tell which format to write from the name {path}. "
            "End it with .csv, .tsv, .csv.gz, .csv.zst, .parquet, .arrow, .jsonl or .xlsx."
        )
    return suffix, compression


def write_columns(table: Table, columns: Integers, out: str | os.PathLike[str]) -> None:
    if not isinstance(table, FileTable):
        raise ColsieveError(
            "Only a table that was read from a path can be written to one. "
            "Leave `out` out, and save the result with its own library."
        )
    path = Path(out)
    suffix, compression = check_output(path)
    if not len(columns):
        raise ColsieveError(f"No column is left, so {path} was not written. Loosen the rules.")
    if path == STANDARD:
        if isinstance(table, JsonLinesTable):
            write_json_lines(table, columns, sys.stdout.buffer)
        else:
            write_text(table, columns, sys.stdout.buffer, table.text_style())
        sys.stdout.buffer.flush()
        return
    refuse_overwrite(path, *table.paths)
    pa.default_memory_pool().release_unused()  # what the fit left, which the writer would not reuse
    with replacing(path) as draft:
        try:
            if suffix in _TEXT:
                _write_text(table, columns, draft, suffix, compression)
            elif suffix in (".jsonl", ".ndjson"):
                with draft.open("wb") as stream:
                    write_json_lines(table, columns, stream)
            elif suffix == ".xlsx":
                from colsieve.sources.files.excel.writer import write_excel

                write_excel(table, columns, draft)
            elif suffix in (".parquet", ".pq"):
                from colsieve.sources.files.parquet.writer import write_parquet

                write_parquet(table, columns, draft)
            else:
                write_ipc(table, columns, draft)
        except UnreadableError:
            raise
        except (ColsieveError, pa.ArrowException, OverflowError) as error:
            raise ColsieveError(f"Cannot write {path}: {str(error).removesuffix('.')}.") from None


def _write_text(
    table: FileTable, columns: Integers, path: Path, suffix: str, compression: str | None
) -> None:
    style = table.text_style()
    if suffix == ".tsv":
        style = replace(style, delimiter="\t")
    elif suffix == ".csv" and (".tsv" in table.paths[0].suffixes or style.delimiter == " "):
        style = replace(style, delimiter=",")
    with path.open("wb") as file, _packing(file, compression) as stream:
        write_text(table, columns, stream, style)


def _packing(file: Any, compression: str | None) -> Any:
    if compression == "gzip":  # Arrow's is many times slower, at a level that cannot be changed
        return gzip_ng.GzipFile("", "wb", _GZIP_LEVEL, file, mtime=0)  # type: ignore[no-untyped-call]
    return pa.output_stream(file, compression)
