"""Some rows of some columns of a text file, once they have been converted."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from colsieve.arrays import Floats, Integers, Mask, float_array, with_nulls
from colsieve.memory.text import CODED
from colsieve.sources.files.text.traits import arrow_types
from colsieve.sources.frames.arrow import arrow_part, dictionary_part
from colsieve.sources.frames.dense import Copied, DenseTable, InPlace
from colsieve.sources.frames.numpy import array_parts


class Typed(NamedTuple):
    """Numbers that floats hold exactly are the rows of `grid`. Text of few labels may be coded."""

    traits: Integers
    in_grid: Integers
    grid: Floats
    others: dict[int, pa.Array]

    def arrays(self) -> list[pa.Array]:
        rows, flat = self.grid.shape[1], float_array(self.grid.reshape(-1))
        places = enumerate(self.in_grid.tolist())
        found = self.others | {column: flat.slice(place * rows, rows) for place, column in places}
        return [found[column] for column in range(len(found))]

    def missing_in_first_row(self) -> Mask:
        missing = np.empty(len(self.traits), np.bool_)
        missing[self.in_grid] = np.isnan(self.grid[:, 0])
        missing[list(self.others)] = [not one[0].is_valid for one in self.others.values()]
        return missing


def side_by_side(parts: Sequence[tuple[Integers, Typed]]) -> Typed:
    """Each part comes with the places that its columns take."""
    traits = np.empty(sum(len(places) for places, _ in parts), np.int64)
    others: dict[int, pa.Array] = {}
    for places, part in parts:
        traits[places] = part.traits
        others |= {int(places[column]): cells for column, cells in part.others.items()}
    in_grid = np.concatenate([places[part.in_grid] for places, part in parts])
    grids = [part.grid for _, part in parts if len(part.grid)] or [parts[0][1].grid]
    return Typed(traits, in_grid, grids[0] if len(grids) == 1 else np.concatenate(grids), others)


def conform(array: pa.Array, to: pa.DataType) -> pa.Array:
    """One of `Typed.arrays`, as the type that its whole column proved to have, or as codes."""
    if to == CODED:
        return array.dictionary_encode()
    if pa.types.is_floating(array.type):
        array = with_nulls(array, np.isnan(np.from_dlpack(array)))
    return array.cast(to, safe=False)  # every value fits, and checking so is slow


class TypedTable(DenseTable):
    def __init__(self, names: Sequence[Hashable], typed: Typed) -> None:
        self.names, self.rows, self.typed = names, typed.grid.shape[1], typed

    def parts(self) -> Iterator[InPlace | Copied]:
        yield from array_parts(self.typed.in_grid, self.typed.grid.T)
        for column, cells in self.typed.others.items():
            is_coded = isinstance(cells, pa.DictionaryArray)
            yield (dictionary_part if is_coded else arrow_part)(column, cells)

    def type_names(self) -> list[str]:
        return [str(kind) for kind in arrow_types(self.typed.traits)]

    def select(self, columns: Integers) -> list[pa.Array]:
        arrays = self.typed.arrays()
        return [arrays[column] for column in columns.tolist()]
