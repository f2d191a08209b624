"""Decides when the columns of a text table are converted, and knows their types so far.

Every row is split once, to count and check it. Converting is what costs, so that pass converts
only the columns that are expected to be needed, and others are converted if they are asked for.
Until then a column has the type of the rows read so far; see `Table.preview`.
"""

from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np

from colsieve.arrays import Integers
from colsieve.progress import report
from colsieve.sources.files.text.cells import Cells
from colsieve.sources.files.text.converted import Converted
from colsieve.sources.files.text.pieces import Piece, Pieces
from colsieve.sources.files.text.repeats import Repeats
from colsieve.sources.files.text.traits import are_surely_text, are_text, await_numbers
from colsieve.sources.files.text.typed import Typed, TypedTable
from colsieve.sources.table import RetypedError

_MOST_REVISITS = 6  # splitting a piece costs a sixth as much as converting all of it


class Conversion:
    """It begins by converting the first piece, which for most files is the whole table."""

    def __init__(self, pieces: Pieces, names: Sequence[Hashable]) -> None:
        self.pieces, self.converted = pieces, Converted(len(names))
        self._everything = everything = np.arange(len(names))
        unknown = np.zeros_like(everything)
        [typed] = pieces.each(range(1), lambda one, cells: one.convert(cells, everything, unknown))
        self.first, self.traits = TypedTable(names, typed), typed.traits.copy()
        self.are_settled = np.full(len(names), len(pieces) == 1)
        if len(pieces) > 1:
            self.converted.add(0, everything, typed)
        self.expected: tuple[Integers, Integers] | None = None  # see `Table.expect_repeats`
        self.partners = np.full(len(names), -1)  # of the columns proven to be repeats
        self._visits: Counter[int] = Counter()

    def first_has(self, columns: Integers) -> bool:
        """Whether the first piece holds these columns as text if, and only if, they are."""
        first, traits = self.first.typed.traits[columns], self.traits[columns]
        return np.array_equal(first, traits) or np.array_equal(are_text(first), are_text(traits))

    def settle(self, columns: Integers, keeps: bool) -> None:
        """Find the types that all rows of these columns fit, and perhaps keep their values."""
        known = self.traits.copy()
        # No proof about a column would hold if it then turned from text into numbers.
        awaiting = np.flatnonzero(await_numbers(known) & ~are_surely_text(known))
        columns = np.union1d(columns, awaiting)
        columns = columns[~self.are_settled[columns]]
        if not len(columns) and len(self.pieces.sizes) == len(self.pieces):
            return
        repeats = self._begin_comparing()
        self._convert(columns, range(1, len(self.pieces)), keeps, repeats)
        if repeats:
            proven, partners = repeats.proven()
            self.partners[proven] = partners
        self.are_settled[columns] = True
        if (are_text(self.traits) != are_text(known)).any():
            # A copy of that column, typed from fewer rows, would no longer compare equal to it.
            self.settle(self._everything, keeps)

    def hold(self, columns: Integers, numbers: range) -> None:
        """Split again those of these pieces that lack any of the columns.

        After a few times every column is converted, so that it is the last. A column that has been
        read this far is likely to be read further, so some later pieces keep the threads busy.
        """
        as_text = are_text(self.traits[columns])
        lacking = {number: self.converted.lacks(number, columns, as_text) for number in numbers}
        if not (again := [number for number in numbers if lacking[number].any()]):
            return
        ahead = again[0] + max(2, again[0] // 2)
        numbers = range(again[0], min(max(again[-1] + 1, ahead), len(self.pieces)))
        columns = columns[np.any([*lacking.values()], axis=0)]
        columns = self._everything if self._visits[again[0]] >= _MOST_REVISITS else columns
        known = self.traits[columns]
        self._convert(columns, numbers, keeps=True)
        self._visits.update(numbers)
        if (are_text(self.traits[columns]) != are_text(known)).any():
            raise RetypedError

    def _begin_comparing(self) -> Repeats | None:
        expected, self.expected = self.expected, None

        def begin(piece: Piece, cells: Cells) -> Repeats | None:
            if repeats := expected and Repeats(*expected, cells):
                repeats.compare(cells, piece.positions, is_spelt_alike=True)
            return repeats

        return next(self.pieces.each(range(1), begin)) if expected else None

    def _convert(
        self, columns: Integers, numbers: range, keeps: bool, repeats: Repeats | None = None
    ) -> None:
        known, usual = self.traits[columns], self.pieces.files[0].dialect.spelling

        def convert(piece: Piece, cells: Cells) -> Typed:
            if repeats:
                repeats.compare(cells, piece.positions, piece.file.dialect.spelling == usual)
            return piece.convert(cells, columns, known)

        for number, typed in enumerate(self.pieces.each(numbers, convert), numbers.start):
            if keeps:
                self.converted.add(number, columns, typed)
            self.traits[columns] |= typed.traits
            report("Reading", (number + 1) / len(self.pieces))
