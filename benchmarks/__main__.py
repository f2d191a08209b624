"""Run colsieve and its peers on the same tables, check that they agree, and print the ratios."""

import argparse
import os
import platform
import sys
from functools import partial
from importlib.metadata import version

from benchmarks.jobs import JOBS, Forms
from benchmarks.measure import median_seconds, peak_extra_bytes
from benchmarks.tables import warehouse

LIBRARIES = [
    "colsieve",
    "numba",
    "numpy",
    "polars",
    "pandas",
    "scikit-learn",
    "feature-engine",
    "skrub",
]
HEADINGS = ["Job", "Shape", "colsieve", "Memory", "Peer", "Time", "Memory", "Ratio", "Target"]


def print_row(cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def measure(contender, forms):
    """Its answer, its seconds, and its extra bytes. The first run, which warms it, is not timed."""
    call = partial(contender, forms)
    return [int(position) for position in call()], median_seconds(call), peak_extra_bytes(call)


def shown(seconds, memory):
    time = f"{1000 * seconds:,.{2 if seconds < 0.01 else 1 if seconds < 0.1 else 0}f} ms"
    return [time, "n/a" if memory is None else f"{memory / 1e6:,.0f} MB"]


def run(job, forms, with_peers):
    """Print the job's rows, and return what went wrong."""
    answer, seconds, memory = measure(job.ours, forms)
    shape = "{:,} x {:,}".format(*forms.array.shape)
    ours = [job.name, shape, *shown(seconds, memory)]
    faults = []
    if job.memory and memory and memory > job.memory(forms.array.nbytes):
        faults.append(f"missed: {job.name} at {shape} is over its memory budget")
    if not (with_peers and job.peers):
        print_row(ours + [""] * (len(HEADINGS) - len(ours)))
    for peer in job.peers if with_peers else []:
        their_answer, their_seconds, their_memory = measure(peer.run, forms)
        ratio = their_seconds / seconds
        target = f"{peer.target}x" if peer.target else ""
        print_row([*ours, peer.name, *shown(their_seconds, their_memory), f"{ratio:,.1f}x", target])
        if their_answer != answer:
            faults.append(f"DISAGREES: {job.name} at {shape}, with {peer.name}")
        if peer.target and ratio < peer.target:
            faults.append(f"missed: {job.name} at {shape} is under {target} {peer.name}")
    return faults


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", default="", help="run the jobs whose names hold this text")
    parser.add_argument("--seed", type=int, default=0, help="for other tables of the same mix")
    parser.add_argument("--no-peers", action="store_true", help="time colsieve alone")
    options = parser.parse_args()
    jobs = [job for job in JOBS if options.only.lower() in job.name.lower()]

    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    print(", ".join(f"{library} {version(library)}" for library in LIBRARIES), end="\n\n")
    print_row(HEADINGS)
    print_row(["---"] * len(HEADINGS))
    faults = []
    for shape in dict.fromkeys(shape for job in jobs for shape in job.shapes):
        forms = Forms(warehouse(*shape, options.seed))
        for job in jobs:
            if shape in job.shapes:
                faults += run(job, forms, not options.no_peers)
    if not options.no_peers:
        print("", *faults or ["Every answer agrees, and every target is met."], sep="\n")
    return any(fault.startswith("DISAGREES") for fault in faults)


if __name__ == "__main__":
    sys.exit(main())
