"""Variance(0.01) on Parquet, against each engine's own way, on the same local cluster."""

import sys
import tempfile
from functools import partial
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import colsieve as cs
from benchmarks.clusters import dask_client, spark_session
from benchmarks.measure import median_seconds
from benchmarks.tables import warehouse

ROWS, COLUMNS, TARGET = 2_000_000, 100, 2
FILE_COUNTS = (8, 32)


def write_folder(table, folder, files):
    folder.mkdir()
    for number in range(files):
        pq.write_table(
            table.slice(number * ROWS // files, ROWS // files), folder / f"{number:02}.parquet"
        )
    return str(folder)


def ours(read, folder):
    return np.flatnonzero(cs.fit(read(folder), [cs.Variance(0.01)]).support).tolist()


def dask_variance(read, folder):
    return np.flatnonzero(read(folder).var(ddof=0).compute().to_numpy() > 0.01).tolist()


def spark_selector(read, folder):
    from pyspark.ml.feature import VarianceThresholdSelector, VectorAssembler

    frame = read(folder)
    vectors = VectorAssembler(inputCols=frame.columns, outputCol="features").transform(frame)
    return VarianceThresholdSelector(varianceThreshold=0.01).fit(vectors).selectedFeatures


def compare(engine, read, peer_name, peer, folders):
    """Print a row for each folder, and return whether every answer agreed."""
    agreed = True
    for files, folder in folders.items():
        calls = partial(ours, read, folder), partial(peer, read, folder)
        for _ in range(2):  # workers import, and the JVM compiles
            agreed &= calls[0]() == calls[1]()
        our_time, their_time = (median_seconds(call, budget=8) for call in calls)
        print(
            f"| {engine} | {files} | {our_time:.2f} s | {peer_name} | {their_time:.2f} s "
            f"| {their_time / our_time:.1f}x | {TARGET}x |",
            flush=True,
        )
    return agreed


def main():
    import dask.dataframe as dd

    print(", ".join(f"{library} {version(library)}" for library in ("dask", "pyspark")))
    print("\n| Engine | Files | colsieve | Peer | Time | Ratio | Target |\n" + "| --- " * 7 + "|")
    with tempfile.TemporaryDirectory() as root:
        table = pa.table({f"c{n}": cells for n, cells in enumerate(warehouse(ROWS, COLUMNS).T)})
        folders = {n: write_folder(table, Path(root, str(n)), n) for n in FILE_COUNTS}
        del table
        with dask_client():
            agreed = compare("Dask", dd.read_parquet, "var().compute()", dask_variance, folders)
        peer = "VectorAssembler and VarianceThresholdSelector"
        agreed &= compare("Spark", spark_session().read.parquet, peer, spark_selector, folders)
    print("\nEvery answer agrees." if agreed else "\nAn answer DISAGREES.")
    return not agreed


if __name__ == "__main__":
    sys.exit(main())
