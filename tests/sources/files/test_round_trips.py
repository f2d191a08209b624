"""After `prune`, the tool that wrote a file reads back the kept columns, and no others."""

import datetime as dt
import json
import uuid
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import polars.testing
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import colsieve as cs

FIRST, LAST = dt.datetime.min, dt.datetime.max
FLOATS = ["float16", "float32", "float64"]
WRITES_VIEWS = pa.cpp_version_info >= (21,)  # to Parquet
TEXTS = ["string", "large_string", *["string_view"] * WRITES_VIEWS]
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]


def prune(source, out):
    """Drops `flat`, which every table here has, and no other column."""
    plan = cs.fit(source, [cs.Constant()])
    assert plan.dropped == ["flat"]
    plan.apply(source, out)
    return out


def arrow_table():
    cells = {
        **{name: [np.iinfo(name).min, np.iinfo(name).max] for name in INTEGERS},
        **{name: np.array([np.finfo(name).max, -np.inf], name) for name in FLOATS},
        **{name: ["", "é\0😀"] for name in TEXTS},
        **{name: [b"", b"\xff"] for name in ("binary", "large_binary")},
        **{f"duration[{unit}]": [1 - 2**63, 2**63 - 1] for unit in ("s", "ns")},
        **{f"timestamp[{unit}]": [1 - 2**63, 2**63 - 1] for unit in ("ms", "us", "ns")},
        **{name: [FIRST.date(), LAST.date()] for name in ("date32", "date64")},
        **{name: [0, 86_399] for name in ("time32[s]", "time64[ns]")},
        "bool": [True, False],
    }
    typed = [(pa.type_for_alias(name), values) for name, values in cells.items()]
    typed += [
        (pa.timestamp("s", "Asia/Tokyo"), [0, 2**37]),
        (pa.decimal128(38, 2), [Decimal("9" * 36), Decimal("-0.01")]),
        (pa.decimal256(76, 0), [Decimal("9" * 76), 0]),
        (pa.binary(2), [b"ab", b"\0\0"]),
        (pa.uuid(), [bytes(16), b"\xff" * 16]),
        (pa.dictionary(pa.int8(), pa.string(), ordered=True), ["z", "a"]),
        (pa.list_(pa.struct({"a": pa.int8(), "b": pa.list_(pa.string())})), [[], [{"b": [None]}]]),
        (pa.large_list(pa.int64()), [[1], [None]]),
        (pa.map_(pa.string(), pa.date32()), [[], [("k", 1)]]),
        (pa.struct({"flat": pa.int8(), "b.c": pa.string()}), [{"flat": 1}, {"b.c": ""}]),
    ]
    columns = {str(kind): pa.array([*values, None], kind) for kind, values in typed}
    table = pa.table(columns, metadata={"owner": "us"})
    return table.add_column(3, "flat", pa.array([{"a": 1, "b": [2]}] * 3))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"compression": "zstd", "compression_level": 19, "row_group_size": 2},
        {"data_page_version": "1.0", "use_dictionary": False, "write_page_index": True},
        {"store_schema": False, "use_compliant_nested_type": False},
    ],
)
def test_pyarrow(tmp_path, options):
    pq.write_table(arrow_table(), source := tmp_path / "in.parquet", **options)
    out = prune(source, tmp_path / "out.parquet")
    assert pq.read_table(out).equals(pq.read_table(source).drop_columns("flat"), True)
    assert out.stat().st_size < source.stat().st_size


@pytest.mark.parametrize("codec", [None, "lz4", "zstd"])
@pytest.mark.parametrize("new", [pa.ipc.new_file, pa.ipc.new_stream])
def test_pyarrow_ipc(tmp_path, new, codec):
    table, source = pa.concat_tables([arrow_table()] * 300).combine_chunks(), tmp_path / "in.arrow"
    with new(source, table.schema, options=pa.ipc.IpcWriteOptions(compression=codec)) as writer:
        writer.write_table(table)
    out = prune(source, tmp_path / "out.feather")
    assert pa.ipc.open_file(out).read_all().equals(table.drop_columns("flat"), True)
    assert (b"\x28\xb5\x2f\xfd" in out.read_bytes()) == (codec == "zstd")
    assert (b"\x04\x22\x4d\x18" in out.read_bytes()) == (codec == "lz4")
    assert new is pa.ipc.new_stream or out.stat().st_size < source.stat().st_size


def test_pyarrow_ipc_to_parquet(tmp_path):
    table = arrow_table().append_column("view", pa.array(["a" * 20, "", None], pa.string_view()))
    with pa.ipc.new_file(source := tmp_path / "in.arrow", table.schema) as writer:
        writer.write_table(table)
    pq.write_table(arrow_table().drop_columns("flat"), tmp_path / "direct")
    found = pq.read_table(prune(source, tmp_path / "out.parquet"))
    assert found.drop_columns("view").equals(pq.read_table(tmp_path / "direct"), True)
    assert found["view"].to_pylist() == table["view"].to_pylist()


KEYS = {
    "yes": [True, False, True],
    "rate": [0.1, 1.0, -2.5e-20],
    "day": [dt.date(2024, 2, 29), dt.date(9999, 12, 31), None],
    "at": [dt.datetime(2024, 1, 1, 10, 30), dt.datetime(2024, 1, 1, 0, 0, 0, 5), None],
    "n": [-1, 2**63 - 1, None],
    "code": ["007", "a/b=c", None],
}


def test_pyarrow_partitions(tmp_path):
    table = pa.table({"x": [1, 2, 3], "flat": [0] * 3, **KEYS})
    pq.write_to_dataset(table, tmp_path / "in", list(KEYS))
    out = prune(tmp_path / "in", tmp_path / "out.parquet")
    assert pq.read_table(out).sort_by("x").equals(table.drop_columns("flat"))


def pandas_frame():
    frame = pd.DataFrame(
        {
            "nullable": pd.array([2**63 - 1, None, 0], "Int64"),
            "flat": pd.Categorical(["a"] * 3),
            "boolean": pd.array([True, None, False], "boolean"),
            "float": np.array([np.nan, -0.0, np.inf], np.float32),
            "text": pd.array(["", None, "é"], "string"),
            "category": pd.Categorical(["b", None, "a"], ["b", "unused", "a"], ordered=True),
            "time": [pd.Timestamp.min, pd.NaT, pd.Timestamp.max],
            "zoned": pd.date_range("2024-03-30", periods=3, tz="Europe/Paris"),
            "span": [pd.Timedelta.min, pd.NaT, pd.Timedelta.max],
            "period": pd.period_range("2020-01", periods=3, freq="M"),
            "interval": pd.interval_range(0, 3),
            "objects": [Decimal("1.10"), None, Decimal("-2.00")],
            "lists": [[1], [], None],
        }
    )
    frame.attrs = {"unit": "m"}
    return frame


@pytest.mark.parametrize("suffix", ["parquet", "feather"])
@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(5, 11, 2, name="row"),
        pd.Index([9, 9, 9]),
        pd.MultiIndex.from_arrays([[*"aab"], [1, 2, 1]], names=["a", None]),
    ],
)
def test_pandas(tmp_path, index, suffix):
    read, source = getattr(pd, f"read_{suffix}"), tmp_path / f"in.{suffix}"
    getattr(pandas_frame().set_index(index), f"to_{suffix}")(source)
    out = prune(source, tmp_path / f"out.{suffix}")
    pd.testing.assert_frame_equal(read(out), read(source).drop(columns="flat"))
    assert read(out).attrs == read(source).attrs
    assert b"flat" not in out.read_bytes()


def test_pandas_partitions(tmp_path):
    keys = {"zip": ["10", "20", "20"], "small": np.int8([1, 2, 3]), "yes": [True, False, False]}
    frame = pandas_frame().drop(columns="category").assign(**keys).set_axis([3, 4, 9])
    frame.to_parquet(tmp_path / "in", partition_cols=list(keys))
    out = prune(tmp_path / "in", tmp_path / "out.parquet")
    frame.drop(columns="flat").to_parquet(tmp_path / "whole.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(out), pd.read_parquet(tmp_path / "whole.parquet"))


def polars_frame():
    table = arrow_table()
    lacked = [name for name in table.column_names if "decimal256" in name or "uuid" in name]
    return pl.from_arrow(table.drop_columns([*lacked, "duration[s]"])).with_columns(
        enum=pl.Series(["b", None, "a"], dtype=pl.Enum(["b", "unused", "a"])),
        array=pl.Series([[1, 2], [3, None], [5, 6]], dtype=pl.Array(pl.Int8, 2)),
        labels=pl.Series([["a"], [], None], dtype=pl.List(pl.Categorical)),
        **{name: pl.Series(values) for name, values in KEYS.items()},
    )


@pytest.mark.parametrize("partition_by", [None, list(KEYS)])
def test_polars(tmp_path, partition_by):
    polars_frame().write_parquet(source := tmp_path / "in", partition_by=partition_by)
    out = prune(source, tmp_path / "out.parquet")
    pl.testing.assert_frame_equal(
        pl.read_parquet(out).sort("rate"), polars_frame().drop("flat").sort("rate")
    )


def test_polars_ipc(tmp_path):
    frame = pl.concat([polars_frame()] * 300, rechunk=True)
    frame.write_ipc(source := tmp_path / "in.arrow", compression="zstd")
    out = prune(source, tmp_path / "out.arrow")
    pl.testing.assert_frame_equal(pl.read_ipc(out), frame.drop("flat"))
    assert out.stat().st_size < frame.estimated_size() / 4


DUCKDB_CELLS = {
    "BIGINT": (-(2**63), 2**63 - 1),
    "UBIGINT": (0, 2**64 - 1),
    "TINYINT": (-128, 127),
    "HUGEINT": (-(2**127), 1),
    "FLOAT": ("nan", "-inf"),
    "DECIMAL(4, 1)": (-999.9, 0),
    "DECIMAL(38, 0)": (10**38 - 1, 0),
    "DATE": ("infinity", "9999-12-31"),
    "TIME": ("00:00:00", "23:59:59.999999"),
    "TIMETZ": ("12:00:00+02", "23:59:59+00"),
    "TIMESTAMP": ("-infinity", "294247-01-10"),
    "TIMESTAMP_NS": ("2262-04-11 01:02:03.123456789", "1700-01-01"),
    "TIMESTAMPTZ": ("9999-12-31 00:00:00+00", "infinity"),
    "INTERVAL": ("14 months 3 days 4.005 seconds", "0 days"),
    "UUID": (uuid.UUID(int=0), uuid.UUID(int=2**128 - 1)),
    "JSON": ("{}", "[1]"),
    "BLOB": (r"\xFF", ""),
    "ENUM('b', 'a')": ("a", "b"),
    "INTERVAL[]": ("[1 day, NULL]", "[]"),
    "MAP(TEXT, INT[])": ("{a=[1]}", "{}"),
    "STRUCT(a TIMETZ, b TEXT)": ("{a: NULL, b: x}", "{a: NULL, b: y}"),
}


@pytest.mark.parametrize("options", ["", ", PARQUET_VERSION v2", ", PARTITION_BY (day, n, code)"])
def test_duckdb(tmp_path, options):
    database, source = duckdb.connect(), tmp_path / "in"
    cells = [
        f"unnest(['{low}', '{high}', NULL])::{kind} AS c{place}"
        for place, (kind, (low, high)) in enumerate(DUCKDB_CELLS.items())
    ]
    keys = "unnest($day) AS day, unnest($n) AS n, unnest($code) AS code"
    database.execute(
        f"CREATE TABLE t AS SELECT 0 AS flat, {', '.join(cells)}, {keys}",
        {name: KEYS[name] for name in ("day", "n", "code")},
    )
    database.execute(f"COPY t TO '{source}' (FORMAT parquet, COMPRESSION zstd{options})")
    if source.is_dir() and any(source.rglob("code=NULL")):
        pytest.skip("this DuckDB names the folder of missing text as it would the word NULL")
    database.execute(f"COPY t TO '{tmp_path / 'whole.parquet'}'")
    found = database.read_parquet(str(prune(source, tmp_path / "out.parquet")))
    expected = database.read_parquet(str(tmp_path / "whole.parquet")).select("* EXCLUDE flat")
    assert (found.columns, found.types) == (expected.columns, expected.types)
    rows = [table.order("c0").select("COLUMNS(*)::TEXT").fetchall() for table in (found, expected)]
    assert rows[0] == rows[1]


@pytest.mark.parametrize(("key", "expected"), [("7", [7, None]), ("ES", ["ES", "NULL"])])
def test_a_folder_called_null_is_missing_unless_the_keys_are_text(tmp_path, key, expected):
    for folder in (tmp_path / f"key={key}", tmp_path / "key=NULL"):
        folder.mkdir()
        pq.write_table(pa.table({"x": [1]}), folder / "part.parquet")
    assert cs.prune(tmp_path, [])["key"].to_pylist() == expected


def test_json_lines_hold_what_python_would_write(tmp_path, tune):
    tune(text_chunk_bytes=100, text_bytes_per_column=0)
    columns = {
        'a "key"': [1, None, -(2**63), 7],
        "flag": [True, False, None, True],
        "float": [1.0, -0.0, 1e-7, 1e22],
        "single": pa.array([0.1, None, 3, 1e30], pa.float32()),
        "text": ['say "é"\\', "a\nb\0", None, ""],
        "date": [dt.date(2024, 1, 5), None, dt.date(2024, 1, 5), dt.date(1, 2, 3)],
        "list": [[1.5], [], None, [None]],
    }
    pq.write_table(table := pa.table(columns), tmp_path / "in.parquet")
    cs.fit(table, []).apply(tmp_path / "in.parquet", tmp_path / "out.jsonl")
    lines = (tmp_path / "out.jsonl").read_bytes().splitlines()
    expected = [json.dumps(row, default=str) for row in table.to_pylist()]
    assert [json.dumps(json.loads(line)) for line in lines] == expected


@pytest.mark.parametrize("kind", TEXTS)
def test_text_is_the_same_in_files_with_and_without_dictionaries(kind, tmp_path):
    rare = ["a"] * 99 + ["b", None]
    parts = [
        pa.table(dict.fromkeys(["rare", "copy"], pa.array(cells, kind)) | {"n": range(101)})
        for cells in (rare, rare[::-1], ["c", *rare[1:]])
    ]
    (folder := tmp_path / "parts").mkdir()
    for number, part in enumerate(parts):
        coded = [["rare", "copy"], ["copy"], ["rare"]][number]
        pq.write_table(part, folder / f"{number}.parquet", use_dictionary=coded)
    whole = pa.concat_tables(parts)
    for rule in cs.NearZeroVariance(), cs.Duplicate():
        assert cs.fit(folder, [rule]).verdicts == cs.fit(whole, [rule]).verdicts
        assert "copy" in cs.fit(folder, [rule]).dropped
    assert cs.prune(folder, []).equals(whole)
