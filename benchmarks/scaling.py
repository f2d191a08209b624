"""How the time grows with ten times the rows, or the columns."""

from functools import partial

from benchmarks import jobs
from benchmarks.measure import answer_and_seconds
from benchmarks.results import Grid, marked, milliseconds
from benchmarks.tables import warehouse

MOST_GROWTH = 12
_COLUMN_RULES = [jobs.CONSTANT, jobs.MISSING, jobs.VARIANCE, jobs.QUASI_CONSTANT, jobs.NEAR_ZERO]
_OTHERS = [jobs.DUPLICATE, jobs.IN_GROUP, jobs.CORRELATED, jobs.LINEAR]
# The smaller tables are past the size of a cache, so that the growth is the algorithm's.
_STEPS = [
    ("rows", (200_000, 100), (2_000_000, 100), _COLUMN_RULES + _OTHERS),
    ("columns", (5_000, 4_000), (5_000, 40_000), _COLUMN_RULES),
]


def run(wanted, seed, faults):
    grid = Grid("Scaling", ["Job", "Ten times the", "From", "Before", "After", "Growth"])
    for what, small, large, all_jobs in _STEPS:
        chosen = [job for job in all_jobs if wanted("Scaling", what, job.name)]
        pair = [warehouse(*shape, seed) for shape in (small, large) if chosen]
        for job in chosen:
            job.ours(pair[0])  # compiles
            before, after = (answer_and_seconds(partial(job.ours, table))[1] for table in pair)
            growth = after / before
            if missed := growth > MOST_GROWTH:
                faults.missed.append(
                    f"{job.name}, ten times the {what}, target {MOST_GROWTH}x: {growth:.1f}x"
                )
            times = milliseconds(before), milliseconds(after), marked(f"{growth:.1f}x", missed)
            grid.add(job.name, what, "{:,} x {:,}".format(*small), *times)
