"""Fits on files, and files pruned to files, against Polars. Linux only, for the peak memory."""

import gzip
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import product
from pathlib import Path

import polars as pl
import polars.selectors as selectors
import pyarrow.parquet as pq

import colsieve as cs
from benchmarks import peers, tables
from benchmarks.measure import median_seconds, medians_in_turns
from benchmarks.results import Grid, figure, milliseconds
from benchmarks.scaling import MOST_GROWTH

ROWS, MOST_MEGABYTES = 1_000_000, 1_000
COUNTING = "`NearZeroVariance`, against Polars' counts"
MISSING = "`Missing`, against Polars' `null_count`"
RULES = {
    "default rules": None,
    "with `Variance`": [cs.Constant(), cs.Variance(0.01), cs.Duplicate()],
    "`NearZeroVariance`": [cs.NearZeroVariance()],
    COUNTING: [cs.NearZeroVariance()],
    MISSING: [cs.Missing(0.5)],
}
# How many times faster than Polars each job should be.
TARGETS = {
    ".csv": {
        "default rules": 4,
        "with `Variance`": 4,
        "`NearZeroVariance`": 1,
        COUNTING: None,
        MISSING: None,
        "to .csv": 2.5,
        "to .parquet": 1,
    },
    ".parquet": {
        "default rules": 6,
        "with `Variance`": None,
        COUNTING: None,
        MISSING: None,
        "to .csv": None,
        "to .parquet": 2,
    },
}
# Reads its own high-water mark: a parent's count would include what the child had before exec.
PEAK = """
import atexit, re, sys
from colsieve.cli import main
peak = lambda: re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
atexit.register(lambda: print(peak(), file=sys.stderr))
main()
"""


def write(frame, path, copies=1):
    """CSV by Polars, or Parquet as PyArrow writes it by default."""
    if path.suffix == ".parquet":
        table = frame.to_arrow(compat_level=pl.CompatLevel.oldest())
        with pq.ParquetWriter(path, table.schema) as writer:
            for _ in range(copies):
                writer.write_table(table)
    elif path.suffix == ".gz":
        path.write_bytes(gzip.compress(frame.write_csv().encode(), 1))
    else:
        with path.open("wb") as file:
            for copy in range(copies):
                frame.write_csv(file, include_header=copy == 0)
    return path


def write_many(make, rows, suffix, folder):
    for number, part in enumerate(make().iter_slices(rows)):
        write(part, folder / f"part{number:04}{suffix}")
    return folder / f"part*{suffix}"


def scan(path, **options):
    return pl.scan_parquet(path) if path.suffix == ".parquet" else pl.scan_csv(path, **options)


def polars_low_variance(path):
    variances = scan(path).select(selectors.numeric().var(ddof=0)).collect()
    return [column.name for column in variances if column[0] <= 0.01]


def polars_near_zero(path):
    frame = scan(path).collect()
    return [frame.columns[place] for place in peers.polars_near_zero(frame)]


def polars_missing(path):
    """As text where it can, which is fastest. It leaves NaN out."""
    shares = scan(path, infer_schema=False).select(pl.all().null_count() / pl.len()).collect()
    return [column.name for column in shares if column[0] > 0.5]


def _afresh(write_to, out):
    out.unlink(missing_ok=True)  # or the time would include freeing the last output
    started = time.perf_counter()
    write_to(out)
    return time.perf_counter() - started


def _time_fit(path, job, faults):
    same_jobs = {COUNTING: polars_near_zero, MISSING: polars_missing}
    rules, peer = RULES[job], same_jobs.get(job, polars_low_variance)
    dropped = list(cs.fit(path, rules if job in same_jobs else [cs.Variance(0.01)]).dropped)
    faults.check(dropped == peer(path), f"{job} on {path.name}", "Polars")
    cs.fit(path, rules)  # compiles
    calls = partial(cs.fit, path, rules), partial(peer, path)
    return *medians_in_turns(*(partial(median_seconds, call, 0.1) for call in calls)), ""


def _time_pruning(path, out, faults):
    plan, theirs = cs.fit(path), out.with_stem("theirs")
    is_text = out.suffix == ".csv"  # where Polars is fastest, and safe, with every column as text
    kept = scan(path, infer_schema=not is_text).select(list(plan.kept))
    times = medians_in_turns(
        partial(_afresh, partial(plan.apply, path), out),
        partial(_afresh, kept.sink_csv if is_text else kept.sink_parquet, theirs),
    )
    expected = scan(theirs).collect()
    agrees = scan(out).collect().cast(expected.schema).equals(expected)
    faults.check(agrees, f"{path.name} to {out.suffix}", "Polars")
    size = out.stat().st_size / theirs.stat().st_size
    most = None if path.suffix == ".parquet" else 1.1  # Parquet keeps the codec that it came in
    return *times, faults.judged(f"{size:.2f}x", size, most, f"size of {out.name}", at_most=True)


def _shapes(seed):
    """Each file's label, how to write it in a folder, and its jobs with their targets."""
    numbers = partial(tables.rounded, ROWS, 100, seed)
    orders = partial(tables.orders, ROWS, seed)
    untuned = {"default rules": None, "to .csv": None}
    typed = dict.fromkeys(["default rules", "with `Variance`", "`NearZeroVariance`", "to .parquet"])
    for label, make, name, jobs in [
        ("Numbers, CSV", numbers, "numbers.csv", TARGETS[".csv"]),
        ("Orders, CSV", orders, "orders.csv", TARGETS[".csv"]),
        ("Numbers, Parquet", numbers, "numbers.parquet", TARGETS[".parquet"]),
        ("Orders, Parquet", orders, "orders.parquet", TARGETS[".parquet"]),
        ("17 digits, CSV", partial(tables.precise, 300_000, 100, seed), "precise.csv", typed),
        ("200 x 50,000, CSV", partial(tables.rounded, 200, 50_000, seed), "wide.csv", untuned),
        ("Long text, CSV", partial(tables.reviews, 200_000, seed), "reviews.csv", untuned),
        ("Orders, gzip", partial(tables.orders, 300_000, seed), "orders.csv.gz", untuned),
    ]:
        yield label, lambda folder, make=make, name=name: write(make(), folder / name), jobs
    small = partial(tables.orders, 200_000, seed)
    yield "Orders, 1,000 CSVs", partial(write_many, small, 200, ".csv"), untuned
    copied = {"default rules": None, "with `Variance`": None, "to .parquet": None}
    yield "Orders, 200 Parquet files", partial(write_many, orders, 5_000, ".parquet"), copied


def run(wanted, seed, faults):
    grid = Grid("Files", ["File", "Job", "colsieve", "Polars", "Lead", "Size"])
    for label, make, jobs in _shapes(seed):
        if not (chosen := [job for job in jobs if wanted(grid.title, label, job)]):
            continue
        with tempfile.TemporaryDirectory() as name:
            path = make(folder := Path(name))
            os.sync()  # or the disk would be written while the first job is timed
            size = sum(file.stat().st_size for file in path.parent.glob(path.name))
            for job in chosen:
                if job in RULES:
                    ours, theirs, output = _time_fit(path, job, faults)
                else:
                    out = folder / f"ours{job.removeprefix('to ')}"
                    ours, theirs, output = _time_pruning(path, out, faults)
                lead = theirs / ours
                shown = faults.judged(f"{figure(lead)}x", lead, jobs[job], f"{label}, {job}")
                heading = f"{label}, {size / 1e6:,.0f} MB" if job == chosen[0] else ""
                grid.add(heading, job, milliseconds(ours), milliseconds(theirs), shown, output)


def run_large(seed, faults):
    """The whole command, from start-up, at a million rows and at ten million."""
    grid = Grid("Ten times the rows", ["`prune --variance 0.01`", "1,000,000", "10,000,000"])
    frames = {"Orders": tables.orders(ROWS, seed), "Numbers": tables.rounded(ROWS, 100, seed)}
    formats = (".csv", ".csv"), (".csv", ".parquet"), (".parquet", ".parquet")
    for (name, frame), (source, result) in product(frames.items(), formats):
        label = f"{name}, {source} to {result}"
        (before, least), (after, most) = (_prune(frame, n, source, result) for n in (1, 10))
        seconds = faults.judged(f"{after:.1f} s", after / before, MOST_GROWTH, label, at_most=True)
        memory = faults.judged(f"{most:,.0f} MB", most, MOST_MEGABYTES, label, at_most=True)
        grid.add(label, f"{before:.1f} s, {least:,.0f} MB", f"{seconds}, {memory}")


def _prune(frame, copies, source, result):
    """The command's seconds, and its peak resident megabytes."""
    with tempfile.TemporaryDirectory() as name:
        path = write(frame, Path(name, f"orders{source}"), copies)
        arguments = "prune", path, "--variance", "0.01", "-o", Path(name, f"out{result}")
        started = time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-c", PEAK, *arguments], capture_output=True, check=True
        )
        return time.perf_counter() - started, int(done.stderr.split()[-1]) * 1024 / 1e6
