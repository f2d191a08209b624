"""One schema for files that store a column in different ways. No value may change to fit it."""

import json
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from colsieve.errors import ColsieveError
from colsieve.memory.text import CODED, is_text
from colsieve.wording import quoted

_PLAIN = {
    pa.string_view(): pa.string(),
    pa.large_string(): pa.string(),
    pa.binary_view(): pa.binary(),
    pa.large_binary(): pa.binary(),
}
_LARGE = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}


def common_field(ours: pa.Field, theirs: pa.Field, label: str) -> pa.Field:
    """The field that holds both the earlier files' column and that of the file at `label`."""
    if ours.equals(theirs, check_metadata=True):
        return ours
    typed = [field for field in (ours, theirs) if not pa.types.is_null(field.type)] or [ours]
    # What only one file says, such as the labels of a Polars Enum, is not true of both.
    first, last = typed[0].metadata or {}, typed[-1].metadata or {}
    shared = {key: text for key, text in first.items() if last.get(key) == text}
    try:
        pair = [ours, theirs] if typed[0].type == typed[-1].type else map(_unpacked, (ours, theirs))
        schemas = [pa.schema([field]) for field in pair]
        common = pa.unify_schemas(schemas, promote_options="permissive")[0]
    except pa.ArrowException:
        common = None
    if (
        common is None
        or any(_decimals(field.type) > _decimals(common.type) for field in typed)  # as floats
        or any(key.startswith(b"ARROW:extension") and key not in shared for key in first | last)
    ):
        raise ColsieveError(
            f"{label} holds {quoted(ours.name)} as {_described(theirs)}, but the files before it "
            f"as {_described(ours)}. Convert one of them."
        )
    return common.with_metadata(shared)


def has_narrow_index(kind: pa.DataType) -> bool:
    return bool(pa.types.is_dictionary(kind) and kind.bit_width < 32)


def with_wide_index(field: pa.Field) -> pa.Field:
    """Several files' labels may be more than a narrow index can number."""
    if not has_narrow_index(field.type):
        return field
    return field.with_type(pa.dictionary(pa.int32(), field.type.value_type, field.type.ordered))


def widen(array: pa.Array, field: pa.Field) -> pa.Array:
    """Text that was left as codes stays so."""
    if array.type == field.type or (array.type == CODED and is_text(field.type)):
        return array
    try:
        if pa.types.is_dictionary(array.type) and not pa.types.is_dictionary(field.type):
            return widen(array.dictionary, field).take(array.indices)
        return array.cast(field.type)
    except pa.ArrowException:
        raise ColsieveError(
            f"its column {quoted(field.name)} is {array.type}, with a value that would change as "
            f"{field.type}, which the other files need. Convert them all to one type"
        ) from None


def writable(table: pa.Table) -> pa.Table:
    """Arrow could not write string views to Parquet before version 21."""
    for place, field in enumerate(table.schema if pa.cpp_version_info < (21,) else ()):
        if "_view" in str(field.type):
            plain = _unpacked(field)
            table = table.set_column(place, plain, table[place].cast(plain.type))
    return table


def leaf_types(kind: pa.DataType) -> Iterator[pa.DataType]:
    """The types of the values within a type, whatever their layout in memory."""
    if pa.types.is_dictionary(kind):
        yield from leaf_types(kind.value_type)
    elif not kind.num_fields:
        yield kind if isinstance(kind, pa.BaseExtensionType) else _PLAIN.get(kind, kind)
    for child in range(kind.num_fields):
        yield from leaf_types(kind.field(child).type)


def common_geo(ours: bytes, theirs: bytes, label: str) -> bytes:
    """GeoParquet's record for two files. Their extents and shapes may differ, but no more."""
    records: list[Any] = [json.loads(ours), json.loads(theirs)]
    for record in records:
        for column in record["columns"].values():
            column.pop("bbox", None)
            column["geometry_types"] = []  # any
    if records[0]["columns"] != records[1]["columns"]:
        raise ColsieveError(
            f"{label} has other coordinates or another encoding for its geometry than the files "
            "before it. Convert one of them."
        )
    return json.dumps(records[0]).encode()


def _unpacked(field: pa.Field) -> pa.Field:
    """Without dictionaries or views, which Arrow unifies with nothing else."""

    def unpack(kind: pa.DataType) -> pa.DataType:
        if pa.types.is_dictionary(kind):
            return unpack(kind.value_type)
        if pa.types.is_struct(kind):
            return pa.struct(map(_unpacked, kind))
        if pa.types.is_list(kind) or pa.types.is_large_list(kind):
            make = pa.list_ if pa.types.is_list(kind) else pa.large_list
            return make(_unpacked(kind.value_field))
        return kind if isinstance(kind, pa.BaseExtensionType) else _LARGE.get(kind, kind)

    return field.with_type(unpack(field.type))


def _decimals(kind: pa.DataType) -> int:
    return sum(map(pa.types.is_decimal, leaf_types(kind)))


def _described(field: pa.Field) -> str:
    extension = [text for key, text in (field.metadata or {}).items() if b":extension:" in key]
    return b" ".join(extension).decode(errors="replace") or str(field.type)
