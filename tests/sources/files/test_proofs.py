"""What footers, dictionaries and identical chunks prove gives the plan of the table in memory."""

import datetime as dt
from decimal import Decimal

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import colsieve as cs
from tests.sources.files.test_parquet import rewrite_footer, write

pytestmark = pytest.mark.usefixtures("run")  # for its empty folder

NAN, LONG, GROUP = float("nan"), "x" * 5000, 2048  # DuckDB has no smaller row groups
WRITERS = {
    "pyarrow": lambda table, name: pq.write_table(table, name, GROUP),
    "pyarrow, plain": lambda table, name: pq.write_table(table, name, GROUP, use_dictionary=False),
    "pyarrow, with dictionaries that fill": lambda table, name: pq.write_table(
        table, name, GROUP, dictionary_pagesize_limit=1, write_batch_size=9, data_page_version="2.0"
    ),
    "polars": lambda table, name: pl.from_arrow(table).write_parquet(name, row_group_size=GROUP),
    "duckdb": lambda table, name: duckdb.from_arrow(table).write_parquet(
        name, row_group_size=GROUP
    ),
}
# For each type, values that a footer could confuse, or that equal those of another type.
VALUES = [
    (pa.float64(), [1.0, NAN, 0.0, -0.0, float("inf"), 2.0**53]),
    (pa.float32(), [1.0, NAN, 0.0, 0.1, float("-inf")]),
    (pa.int64(), [1, 0, 2**53, 2**53 + 1, -1]),
    (pa.int32(), [1, 0, -1]),
    (pa.uint8(), [1, 0, 255]),
    (pa.uint64(), [1, 0, 2**64 - 1]),
    (pa.bool_(), [True, False]),
    (pa.string(), [LONG, LONG + "y", "", "1"]),
    (pa.dictionary(pa.int32(), pa.string()), [LONG, "1", ""]),
    (pa.date32(), [dt.date(1970, 1, 2), dt.date(1970, 1, 1)]),
    (pa.timestamp("ms"), [1, 0, 86_400_000]),
    (pa.timestamp("us"), [1, 0, 1000]),
    (pa.decimal128(9, 0), [Decimal(1), Decimal(0)]),
    (pa.list_(pa.int8()), [[1], [], [None]]),
]


def nearly_constant(random, rows, kinds):
    """Columns that depart from one value at the same rows, so that many are alike."""
    patterns = np.zeros((5, rows), int)
    patterns[1, -1], patterns[2, GROUP:], patterns[3, 1::2], patterns[4, 700] = 1, 1, 1, 1
    columns = {}
    for number in range(40):
        kind, values = kinds[random.integers(len(kinds))]
        choices = [*values, *values[:2], None]
        pair = [choices[place] for place in random.integers(len(choices), size=2)]
        columns[f"c{number}"] = pa.array(pair, kind).take(patterns[random.integers(5)])
    return pa.table({**columns, "again": columns["c0"]})


def assert_same_plan(source, table):
    missing = ([cs.Missing(share)] for share in (0, 0.4, 0.9))
    for rules in (None, [cs.Duplicate()], [cs.Constant(ignore_missing=True)], *missing):
        found, expected = cs.fit(source, rules), cs.fit(table, rules)
        assert [verdict.reason for verdict in found] == [verdict.reason for verdict in expected]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("writer", WRITERS)
def test_the_plan_is_that_of_the_table_in_memory(writer, seed):
    # A column of numbers with no bounds stops others being told apart by theirs, so some lack any.
    kinds = VALUES if seed % 2 else VALUES[:5]
    table = nearly_constant(np.random.default_rng(seed), 2 * GROUP + 5, kinds)
    WRITERS[writer](table, "whole")
    assert_same_plan("whole", table)
    WRITERS[writer](table[:GROUP], "a")
    WRITERS[writer](table[:0], "b")
    WRITERS["pyarrow"](table[GROUP:].select(table.column_names[::-1]), "c")
    assert_same_plan(["b", "a", "c"], table)


@pytest.mark.parametrize("writer", ["pyarrow", "polars", "duckdb"])
def test_what_is_proved_is_not_decoded(writer, monkeypatch):
    x = np.arange(3 * GROUP)
    columns = {
        "x": x,
        "half": x / 2,
        "copy": x / 2,
        "flat": x * 0,
        "empty": pa.nulls(len(x), pa.int32()),
    }
    WRITERS[writer](pa.table({**columns, "text": [LONG, None] * (len(x) // 2)}), "in")
    if pq.read_metadata("in").created_by == "Polars":
        pytest.skip("this Polars does not record its version, so its bounds are not trusted")
    monkeypatch.delattr(pq.ParquetFile, "iter_batches")
    plan = cs.fit("in", [cs.Constant(ignore_missing=True), cs.Duplicate()])
    assert plan.dropped == ["copy", "flat", "empty", "text"]
    plan = cs.fit("in", [cs.Missing(0.4)], ignore=["half", "copy"])
    assert plan.dropped == ["empty", "text"]


def test_the_same_bytes_are_no_copy_in_another_type():
    types = [pa.int64(), pa.uint64(), pa.duration("s"), pa.duration("ms"), pa.timestamp("us")]
    cells = pa.array([-1, 5])
    write("in", {str(kind): cells.view(kind) for kind in types}, write_statistics=False)
    assert cs.fit("in").dropped == []


def test_a_label_that_no_row_has_proves_nothing():
    labels = pl.Series(["a"] * 9, dtype=pl.Enum(["z", "a", "b"]))
    pl.DataFrame({"x": labels}).write_parquet("a")
    write("b", {"x": pa.DictionaryArray.from_arrays([1] * 9, [7, 8, 9])})
    assert cs.fit("a").dropped == cs.fit("b").dropped == ["x"]


def test_the_bounds_of_an_unknown_writer_may_be_loose():
    def loosen(metadata):
        metadata.created_by = b"another version 1.0.0"
        metadata.row_groups[0].columns[0].meta_data.statistics.field_6 = bytes(8)

    rewrite_footer(write("in", {"x": [5, 5]}), loosen)
    assert pq.read_metadata("in").row_group(0).column(0).statistics.min == 0
    assert cs.fit("in").dropped == ["x"]


def test_infinities_are_constant_though_older_arrow_bounded_them_by_the_largest_float():
    def as_older_arrow(metadata):
        statistics = metadata.row_groups[0].columns[0].meta_data.statistics
        statistics.field_6 = np.finfo(np.float64).max.tobytes()

    rewrite_footer(write("in", {"x": [float("inf")] * 2}), as_older_arrow)
    assert cs.fit("in").dropped == ["x"]


def test_a_column_may_equal_a_partitions_key():
    table = pa.table({"x": [1, 1, 2], "y": [1, 2, 3], "key": [1, 1, 2]})
    pq.write_to_dataset(table, "in", ["key"])
    assert_same_plan("in", table)


def test_the_least_time_is_read_as_it_is_in_memory():
    table = pa.table({"t": pa.array([-(2**63), 5], pa.timestamp("ns"))})
    assert_same_plan(write("in", table), table)
