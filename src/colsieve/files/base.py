"""A table that came from a file."""

from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from colsieve.arrays import Integers
from colsieve.tables.arrow import ArrowTable


@dataclass(frozen=True)
class TextStyle:
    """How to write a table as delimited text."""

    delimiter: str = ","
    newline: str = "\n"
    encoding: str = "utf-8"
    header: bool = True


class FileTable(ArrowTable):
    style = TextStyle()

    def __init__(self, path: Path, table: pa.Table, how_read: list[str]) -> None:
        super().__init__(table)
        self.path, self.how_read = path, how_read

    def as_written(self, columns: Integers) -> pa.Table:
        """These columns for a text file, with each cell's own text if it has one."""
        return self.select(columns)
