"""Run colsieve and its peers on the same tables, check that they agree, and print the ratios."""

import argparse
import os
import platform
import sys
from importlib.metadata import version

from benchmarks import commands, scaling
from benchmarks.cells import compare
from benchmarks.forms import HEADINGS, Forms
from benchmarks.matrix import SECTIONS
from benchmarks.results import Faults, Grid

LIBRARIES = "colsieve numba numpy scipy pyarrow polars pandas scikit-learn feature-engine skrub"
LEGEND = (
    "A cell is colsieve's best time, and how many times faster that is than the fastest peer. "
    "Bold is under a target. Peers get the table in the container that suits them, built "
    "beforehand. Those that take the place of our call (scikit-learn's selector, SciPy, a "
    "container's own selection) get the cell's container, and their best time is the one listed."
)


def run_section(section, wanted, options, faults):
    grid = Grid(section.title, ["Table", "Job", "Peers", *map(HEADINGS.get, section.forms)])
    for case in section.cases:
        chosen = [job for job in case.jobs if wanted(section.title, case.name, job.name)]
        if not chosen:
            continue
        if (source := case.make(options.seed)) is None:
            grid.add(case.name, "skipped: set `COLSIEVE_DATA`", *[""] * (1 + len(section.forms)))
            continue
        forms = Forms(source)
        for job in chosen:
            cells = compare(job, case, forms, section.forms, faults, not options.no_peers)
            grid.add(case.name if job is chosen[0] else "", job.name, *cells)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "--only",
        action="append",
        metavar="WORDS",
        help="run the rows whose section, table and job hold all of these words; may be repeated",
    )
    parser.add_argument("--seed", type=int, default=0, help="for other tables of the same mix")
    parser.add_argument("--no-peers", action="store_true", help="time colsieve alone")
    options = parser.parse_args()

    def wanted(*labels):
        text = " ".join(labels).lower()
        return any(all(w in text for w in words.lower().split()) for words in options.only or [""])

    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}.")
    print(", ".join(f"{library} {version(library)}" for library in LIBRARIES.split()) + ".\n")
    print(LEGEND)
    faults = Faults()
    for section in SECTIONS:
        run_section(section, wanted, options, faults)
    scaling.run(wanted, options.seed, faults)
    commands.run(wanted, options.seed, faults)
    if not options.no_peers:
        faults.print()
    return bool(faults.disagreements)


if __name__ == "__main__":
    sys.exit(main())
