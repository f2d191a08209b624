"""Gives a column of text the type that every one of its cells fits."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from colsieve.arrays import text_array

_GLANCE = 64  # cells that show most columns of text for what they are
_BOOLEAN = r"^(true|True|TRUE|false|False|FALSE)$"
_CODE = r"^[-+]?0[0-9xX]"  # leading zeros, and the hexadecimal that Arrow would accept
_INTEGER = r"^[-+]?[0-9]+$"


def typed(text: pa.ChunkedArray, missing: Sequence[str], decimal: str | None) -> pa.ChunkedArray:
    """As booleans, integers or floats if they all are, and otherwise as text."""
    cells = pc.utf8_trim_whitespace(text)
    absent = pc.is_in(cells, text_array(missing))
    null = pa.nulls(1, pa.string())[0]
    cells = pc.if_else(absent, null, cells)
    if _as_values(cells[:_GLANCE], decimal) is not None:
        values = _as_values(cells, decimal)
        if values is not None:
            return values
    return pc.if_else(absent, null, text)


def _as_values(cells: pa.ChunkedArray, decimal: str | None) -> pa.ChunkedArray | None:
    if cells.null_count == len(cells):
        return cells.cast(pa.float64())
    if _all_match(cells, _BOOLEAN):
        return cells.cast(pa.bool_())
    if _any_match(cells, _CODE):
        return None
    if _all_match(cells, _INTEGER):
        unsigned = pc.utf8_ltrim(cells, "+")
        integers = _cast(unsigned, pa.int64())
        return _cast(unsigned, pa.uint64()) if integers is None else integers
    if decimal == "," or (decimal is None and _any_match(cells, ",")):
        if _any_match(cells, r"\."):
            return None
        cells = pc.replace_substring(cells, ",", ".")
    floats = _cast(cells, pa.float64())
    return None if floats is None or _rounds_an_integer(cells, floats) else floats


def _rounds_an_integer(cells: pa.ChunkedArray, floats: pa.ChunkedArray) -> bool:
    """Whether two ids might have become one float."""
    if not (pc.max(pc.abs(floats)).as_py() or 0) >= 2**53:
        return False
    integers = cells.filter(pc.match_substring_regex(cells, r"^[-+]?[0-9]{16,}$"))
    return any(len(cell) > 300 or int(cell) != float(cell) for cell in integers.to_pylist())


def _all_match(cells: pa.ChunkedArray, pattern: str) -> bool:
    parts = cells[:_GLANCE], cells
    return all(
        pc.all(pc.match_substring_regex(part, pattern), min_count=0).as_py() for part in parts
    )


def _any_match(cells: pa.ChunkedArray, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(cells, pattern)).as_py())


def _cast(cells: pa.ChunkedArray, to: pa.DataType) -> pa.ChunkedArray | None:
    try:
        return cells.cast(to)
    except pa.ArrowInvalid:
        return None
