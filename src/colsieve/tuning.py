"""Sizes that decide how a table is read. They affect speed and memory, and never a verdict.

Tests shrink them, so that small tables take the paths that large ones do.
"""

from dataclasses import dataclass
from typing import Literal


@dataclass(slots=True)
class Tuning:
    # How kernels run. A step in the interpreter takes about 10 ns.
    kernels: Literal["either", "interpreted", "compiled"] = "either"
    steps_before_loading: int = 30_000_000  # about as long as importing Numba takes
    steps_before_compiling: int = 100_000_000  # a little less than compiling one kernel takes

    # Reading in rounds.
    early_exit: bool = True
    first_rows: int = 256  # of columns that must be copied; most are decided within them
    most_rows: int = 2**24  # in a round: bounds a kernel's memory, and the wait after Ctrl-C
    cells_per_thread: int = 400_000  # starting a thread takes about as long as reading these

    # The sizes from which a specialised kernel repays compiling it, or its fixed cost.
    row_major_cells: int = 2**21  # a smaller block stays in the cache in any order
    text_kernel_rows: int = 4096
    hashed_keys: int = 1000  # fewer are quicker to sort key by key
    hashed_values: int = 4096  # the guard sorts a numeric column that has more
    cache_line_cost: int = 80  # of fetching a lone cell, in bytes read in order

    # Sparse matrices and correlations.
    csr_strip_rows: int = 2**14  # summed apart, which bounds the rounding
    sparse_run_cells: int = 2**18  # NumPy's temporaries for these stay in the cache
    correlation_tile: int = 1024  # columns on each side of a tile of pairs

    # Files and streams.
    batch_cells: int = 2**22
    spill_memory: int = 256 * 2**20  # bytes kept for later rounds, before the disk is used
    spilled_rank_rows: int = 2**15  # in one piece of a column of ranks on disk
    text_chunk_bytes: int = 8 * 2**20
    text_bytes_per_column: int = 1024  # in a chunk of a wide file, where each column has a cost
    text_direct_cells: int = 2**18  # in a file with fewer, each distinct cell is read only once
    row_group_rows: int = 2**17  # smaller Parquet row groups are read together

    # Clusters and batches.
    waiting_bytes: int = 2**28  # of states that may wait to be merged in one step
    state_bytes: int = 2**28  # a pass takes as many columns as keep one task's state within it
    fan_in: int = 8  # states that one task merges
    spark_last_fan_in: int = 32  # more, since each level of merging is a stage
    spark_first_probe: int = 2**19  # cells, which take about as long to read as a job to start
    spark_last_probe_step: int = 8

    # The two limits that the docs state. Past them a verdict is refused, not changed.
    cluster_values: int = 2**25  # of one column: Spark carries no more than 2 GiB in a cell
    profile_values: int = 100_000  # that a profile counts in any column


tuning = Tuning()
