"""Parquet files, which keep their types and metadata."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from colsieve.errors import ColsieveError
from colsieve.files.base import FileTable
from colsieve.wording import quoted


class ParquetTable(FileTable):
    def __init__(self, path: Path) -> None:
        with pq.ParquetFile(path) as file:
            super().__init__(path, file.read(), ["Parquet"])


def write_parquet(table: pa.Table, path: Path) -> None:
    names = table.column_names
    if len(set(names)) < len(names):
        repeated = next(name for name in names if names.count(name) > 1)
        raise ColsieveError(
            f"Several columns are called {quoted(repeated)}, which most Parquet readers refuse. "
            "Rename them, or write CSV."
        )
    pq.write_table(table, path)
