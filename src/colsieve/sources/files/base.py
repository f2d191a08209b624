"""What a table that came from files adds to any other."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from colsieve.arrays import Integers
from colsieve.errors import ColsieveError
from colsieve.names import locate_loosely, respelt, warn_of_respelt
from colsieve.sources.files.options import ReadOptions
from colsieve.sources.streams.base import StreamedTable
from colsieve.sources.streams.spooled import even_batches
from colsieve.wording import quoted, series


@dataclass(frozen=True)
class TextStyle:
    """How to write a table as delimited text."""

    delimiter: str = ","
    newline: str = "\n"


class FileTable(StreamedTable):
    paths: Sequence[Path] = ()  # every file that it reads
    given: Sequence[Path] = ()  # as the user named them, folders too
    options = ReadOptions()
    codec: str | None = None  # of its Parquet or Arrow files, which typed output keeps

    def opened_with(self, given: Sequence[Path], options: ReadOptions, from_text: bool) -> None:
        self.given, self.options, self.from_text = given, options, from_text
        self.na, self.default_na = options.markers, options.default_na

    @abstractmethod
    def how_read(self) -> list[str]:
        """Facts for the summary."""

    def text_style(self) -> TextStyle:
        return TextStyle()

    def copied_text(self, columns: Integers, style: TextStyle) -> Iterator[Any] | None:
        """The bytes of a text file with these columns, if they can be copied from the input."""
        return None

    def quick_batches(self, columns: Integers) -> tuple[pa.Schema, Iterator[pa.RecordBatch]]:
        """As `output_schema` and `batches`, for a writer that takes codes and can start again.

        Text may come as dictionary arrays. The types may rest on the first rows, and then the
        batches raise `RetypedError` if later ones do not fit.
        """
        return self.output_schema(columns), self.batches(columns)

    def as_written(self, columns: Integers) -> tuple[list[str], Iterator[list[pa.Array]]]:
        """The names and cells for a text file, with their own text if they have one."""
        names = [str(self.names[column]) for column in columns]
        return names, map(in_words, even_batches(self.batches(columns)))


def in_words(batch: pa.RecordBatch) -> list[pa.Array]:
    """For text or a worksheet, where a type's bare storage would read as some other value."""
    arrays: list[pa.Array] = batch.columns
    for place, field in enumerate(batch.schema):
        extension = (field.metadata or {}).get(b"ARROW:extension:name", b"").decode()
        extension = getattr(field.type, "extension_name", extension)
        if extension.startswith("pandas."):
            raise ColsieveError(
                f"column {quoted(field.name)} holds {extension} values, which only Parquet and "
                "Arrow can. Write one of those"
            )
        if pa.types.is_dictionary(field.type) and pa.types.is_temporal(field.type.value_type):
            arrays[place] = arrays[place].dictionary_decode()
        if extension == "arrow.uuid":
            arrays[place] = pa.array(
                [cell and str(cell) for cell in arrays[place].to_pylist()], pa.string()
            )
        elif pa.types.is_duration(kind := arrays[place].type):
            ticks = arrays[place].cast(pa.int64()).cast(pa.string())
            arrays[place] = pc.binary_join_element_wise(ticks, kind.unit, "")
    return arrays


def match_columns(
    names: Sequence[str], first: str, other_names: Sequence[str], other: str
) -> Integers:
    """Where each of the first file's columns stands in another file of the same table."""
    places = locate_loosely(names, other_names)
    absent = [quoted(name) for name, place in zip(names, places, strict=True) if place < 0]
    used = set(places.tolist())
    extra = [quoted(name) for place, name in enumerate(other_names) if place not in used]
    if absent or extra:
        differences = [
            f"{verb} {series(some)}" for verb, some in [("lacks", absent), ("adds", extra)] if some
        ]
        raise ColsieveError(
            f"{other} does not have the columns of {first}: it {' and '.join(differences)}. "
            "Files that are read together must be parts of one table."
        )
    warn_of_respelt(respelt(names, other_names, places), other)
    return places
