"""Joins what each file of a table proves about its columns into what holds for the whole table."""

from collections import Counter
from collections.abc import Container, Hashable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from colsieve.arrays import Integers, Mask
from colsieve.memory.text import is_text


class Summary(NamedTuple):
    """What is certain of some rows of one column. None is unknown."""

    missing: int | None = None
    bounds: tuple[Any, Any] | None = None  # the least and the greatest of its values
    lone_value: Hashable | None = None  # stands for its only value: if two are equal, so are those
    is_empty: bool = False


class Proofs:
    """What one file proves, which by default is nothing. All but `present` need it `opened`."""

    def opened(self) -> AbstractContextManager[object]:
        return nullcontext()

    def summaries(self, column: int) -> Iterator[Summary]:
        """One for each run of rows, in order."""
        yield Summary()

    def present(self, column: int) -> int | None:
        """How many of its cells are not missing."""
        return None

    def sample(self, column: int) -> Hashable:
        """Cheap to find, and equal for columns that are identical."""
        return column

    def are_identical(self, column: int, other: int) -> bool:
        """Whether two columns are the same bytes, with the same meaning."""
        return False


@dataclass
class _Tally:
    """Adds up a column's summaries, for as long as they can tell whether it is constant."""

    missing: int = 0
    lone_values: set[Hashable] = field(default_factory=set)
    bounds: set[Any] = field(default_factory=set)

    def add(self, summaries: Iterator[Summary]) -> None:
        for summary in summaries:
            self.bounds.update(summary.bounds or ())
            self.missing += summary.missing or 0
            if not summary.is_empty:
                self.lone_values.add(summary.lone_value)
            if self.is_decided:
                return

    @property
    def is_decided(self) -> bool:
        """It varies, or else it cannot be proved constant and has no bounds to show that."""
        return len(self.bounds) > 1 or (not self.bounds and self.distinct < 0)

    @property
    def distinct(self) -> int:
        """0, 1, 2 for more than one value, or -1 if unknown."""
        if len(self.bounds) > 1:
            return 2
        return (
            -1 if None in self.lone_values or len(self.lone_values) > 1 else len(self.lone_values)
        )


def count_values(files: Iterable[Proofs], columns: list[int]) -> tuple[Integers, Integers]:
    """As `LocalTable.known_values`."""
    tallies = [_Tally() for _ in columns]
    undecided = list(zip(columns, tallies, strict=True))
    for file in files:
        with file.opened():
            for column, tally in undecided:
                tally.add(file.summaries(column))
        if not (
            undecided := [(column, tally) for column, tally in undecided if not tally.is_decided]
        ):
            break
    distinct, missing = np.array([(tally.distinct, tally.missing) for tally in tallies]).T
    return distinct, missing


def count_present(files: Iterable[Proofs], columns: list[int], enough: int) -> Integers:
    """Each column's present cells, counted until they are `enough`, or -1 if a file cannot tell."""
    present = np.zeros(len(columns), np.int64)
    for file in files:
        if not (places := np.flatnonzero((present >= 0) & (present < enough)).tolist()):
            break
        for place in places:
            more = file.present(columns[place])
            present[place] = -1 if more is None else present[place] + more
    return present


def find_copies(
    files: Iterator[Proofs], columns: list[int], types: list[pa.DataType], flat: Container[int]
) -> tuple[Integers, Mask]:
    """As `LocalTable.known_copies`. Those that are `flat` have one value in each file."""
    first = next(files, Proofs())
    with first.opened():
        seen: dict[Hashable, int] = {}
        candidates = {column: seen.setdefault(first.sample(column), column) for column in columns}
        numbers = [column for column in columns if _may_be_number(types[column])]
        heads = {column: next(first.summaries(column)) for column in numbers if column not in flat}
    copies = {column: original for column, original in candidates.items() if column != original}
    for file in chain([first], files):
        with file.opened():
            copies = dict(pair for pair in copies.items() if file.are_identical(*pair))
        if not copies:
            break
    unlike = _with_own_bounds({column: heads[column] for column in heads.keys() - copies.keys()})
    return np.array([copies.get(column, column) for column in columns]), np.isin(columns, unlike)


def _with_own_bounds(heads: dict[int, Summary]) -> list[int]:
    """The columns that vary between bounds that no other has, over the same rows."""
    if not all(head.bounds or head.is_empty for head in heads.values()):
        return []  # as a column without bounds could equal any
    times = Counter(head.bounds for head in heads.values())
    alone = {column: head.bounds for column, head in heads.items() if times[head.bounds] == 1}
    return [column for column, bounds in alone.items() if bounds and bounds[0] < bounds[1]]


def _may_be_number(kind: pa.DataType) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    is_nested = pa.types.is_nested(kind) and not pa.types.is_union(kind)
    return not (is_text(kind) or pa.types.is_temporal(kind) or pa.types.is_null(kind) or is_nested)
