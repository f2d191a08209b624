"""Files, which the engine sees as tables."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from colsieve.arrays import Integers
from colsieve.errors import ColsieveError
from colsieve.files.access import explaining, refuse_overwrite, replacing
from colsieve.files.base import FileTable
from colsieve.files.options import ReadOptions
from colsieve.tables import as_table
from colsieve.tables.base import Table

_PARQUET_SUFFIXES = (".parquet", ".pq")
_TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
_COMPRESSIONS = {".gz": "gzip", ".zst": "zstd"}


def open_table(data: Any) -> Table:
    """The table in a container or at a path."""
    return open_file(Path(data)) if isinstance(data, str | os.PathLike) else as_table(data)


def open_file(path: Path, options: ReadOptions | None = None) -> FileTable:
    with explaining("read", path):
        with path.open("rb") as file:
            is_parquet = file.read(4) == b"PAR1" and path.suffix.lower() not in _TEXT_SUFFIXES
        try:
            if is_parquet or path.suffix.lower() in _PARQUET_SUFFIXES:
                from colsieve.files.parquet import ParquetTable

                return ParquetTable(path)
            from colsieve.files.csv_reader import CsvTable

            return CsvTable(path, options or ReadOptions())
        except (ColsieveError, pa.ArrowException) as error:
            raise ColsieveError(f"Cannot read {path}: {str(error).removesuffix('.')}.") from None


def check_output(path: Path) -> tuple[str, str | None]:
    """The format and the compression that a file's name asks for."""
    compression = _COMPRESSIONS.get(path.suffix.lower())
    suffix = (Path(path.stem) if compression else path).suffix.lower()
    if suffix not in _TEXT_SUFFIXES and (compression or suffix not in _PARQUET_SUFFIXES):
        raise ColsieveError(
            f"Cannot tell which format to write from the name {path}. "
            "End it with .csv, .tsv, .csv.gz or .parquet."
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
    refuse_overwrite(path, table.path)
    if not len(columns):
        raise ColsieveError(f"No column is left, so {path} was not written. Loosen the rules.")
    with replacing(path) as draft:
        if suffix in _PARQUET_SUFFIXES:
            from colsieve.files.parquet import write_parquet

            write_parquet(table.select(columns), draft)
            return
        from colsieve.files.csv_writer import write_csv

        style = table.style
        if suffix == ".tsv":
            style = replace(style, delimiter="\t")
        elif suffix == ".csv" and ".tsv" in table.path.suffixes:
            style = replace(style, delimiter=",")
        with pa.output_stream(draft, compression) as stream:
            write_csv(table.as_written(columns), stream, style)
