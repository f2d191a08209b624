"""A column of Spark's vectors, as a table with a column for each feature."""

from collections.abc import Hashable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp
from pyspark.ml.feature import VectorSlicer
from pyspark.ml.functions import array_to_vector
from pyspark.ml.linalg import VectorUDT
from pyspark.sql import functions

from colsieve.arrays import Integers
from colsieve.blocks.kinds import Kind
from colsieve.engine.judge import NO_ROWS
from colsieve.errors import ColsieveError
from colsieve.names import NameIndex
from colsieve.tables.partitioned import Beside, Piece
from colsieve.tables.spark import FrameTable, Opener, alias


class VectorTable(FrameTable):
    """The features, then the label if there is one."""

    def __init__(self, frame: Any, features: str, label: str | None) -> None:
        super().__init__(frame)
        self._vector = vector_position(frame, features)
        self._label = NameIndex(self.names).find([label] if label else [], "labelCol")[:1]
        self._attributes = frame.schema.fields[self._vector].metadata.get("ml_attr", {})
        label_kinds = self.known_kinds[self._label]
        self.known_kinds = np.append(np.full(self._width, Kind.NUMBER, np.int8), label_kinds)
        self.names = [*self._feature_names(), label] if label else self._feature_names()

    @cached_property
    def _width(self) -> int:
        if "num_attrs" in self._attributes:
            return int(self._attributes["num_attrs"])
        cells = self.cells(self._vector)
        size = functions.coalesce(cells["size"], functions.size(cells["values"]))
        if (first := self.frame.where(cells.isNotNull()).select(size).first()) is None:
            raise ColsieveError(NO_ROWS)
        return int(first[0])

    def _feature_names(self) -> Sequence[Hashable]:
        """Those that a VectorAssembler recorded, or else positions."""
        groups = self._attributes.get("attrs", {}).values()
        named = {one["idx"]: one["name"] for group in groups for one in group if "name" in one}
        positions = range(self._width)
        return [named[place] for place in positions] if len(named) == self._width else positions

    def source(self, columns: Integers, target: Beside | None) -> tuple[Any, Opener]:
        if (columns == self._width).any():  # the label is only ever read alone, or as the target
            return super().source(self._label, None)
        frame, _ = super().source(np.append(self._vector, self._label), None)
        return frame, partial(_open, self._width, columns, target is not None)


def vector_position(frame: Any, name: str) -> int:
    position = int(NameIndex(frame.columns).find([name], "featuresCol")[0])
    if not isinstance(kind := frame.schema.fields[position].dataType, VectorUDT):
        raise ColsieveError(
            f"featuresCol is {name!r}, which holds {kind.simpleString()} and not vectors. "
            "For plain columns, give `inputCols`."
        )
    return position


def with_slice(frame: Any, features: str, output: str, kept: list[int], width: int) -> Any:
    """The frame, and in a last column the `kept` features of its vectors."""
    position, table = vector_position(frame, features), FrameTable(frame)
    found = frame.schema.fields[position].metadata.get("ml_attr", {}).get("num_attrs", width)
    if found != width:
        raise _width_error(width, found)
    if output in table.names:
        raise ColsieveError(f"outputCol is {output!r}, which this table already has. Rename one.")
    if not kept:  # which a VectorSlicer refuses
        nothing = array_to_vector(functions.array().cast("array<double>"))
        return table.frame.withColumn("kept", nothing).toDF(*table.names, output)
    slicer = VectorSlicer(inputCol=alias(position), outputCol="kept", indices=kept)
    return slicer.transform(table.frame).toDF(*table.names, output)


def _open(width: int, columns: Integers, with_target: bool, table: pa.Table) -> Piece:
    vectors = table.column(0).combine_chunks()
    if vectors.null_count:
        raise ColsieveError("A row has no vector. Drop such rows, or fill them in.")
    is_dense, sizes, indices, values = vectors.flatten()
    dense, lengths = is_dense.to_numpy() == 1, pc.list_value_length(values).to_numpy()
    widths = np.where(dense, lengths, sizes.fill_null(0).to_numpy())
    if (widths != width).any():
        raise _width_error(width, int(widths[widths != width][0]))
    cells = values.flatten().to_numpy()
    if dense.all():
        matrix = cells.reshape(-1, width)
    else:
        in_dense, numbers = dense.repeat(lengths), np.empty(len(cells), np.int32)
        numbers[in_dense] = np.tile(np.arange(width), np.count_nonzero(dense))
        numbers[~in_dense] = indices.flatten().to_numpy()
        starts = np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
        matrix = sp.csr_array((cells, numbers, starts), (len(vectors), width))
    chosen = matrix if np.array_equal(columns, np.arange(width)) else matrix[:, columns]
    return Piece(chosen, table.select([1]) if with_target else None)


def _width_error(expected: int, found: int) -> ColsieveError:
    return ColsieveError(
        f"A vector has {found:,} features where {expected:,} were expected. "
        "Assemble every row from the same columns."
    )
