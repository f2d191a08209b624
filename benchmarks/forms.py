"""One table in each container."""

from functools import cached_property

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import scipy.sparse as sp

HEADINGS = {
    "column_major": "Column-major",
    "row_major": "Row-major",
    "pandas": "pandas",
    "pandas_blocks": "pandas, a block a column",
    "polars": "Polars",
    "arrow": "Arrow",
    "arrow_chunks": "Arrow, 8 chunks",
    "csr": "CSR",
    "csc": "CSC",
}


class Forms:
    """`source` is a column-major array, a CSR matrix or a Polars frame."""

    def __init__(self, source):
        self.source, self.shape = source, source.shape
        self.is_array, self.is_sparse = isinstance(source, np.ndarray), sp.issparse(source)
        self.is_frame = isinstance(source, pl.DataFrame)

    @cached_property
    def bytes(self):
        if self.is_frame:
            return self.source.estimated_size()
        return (self.source if self.is_array else self.source.data).nbytes

    @cached_property
    def is_complete_array(self):
        return self.is_array and not np.isnan(self.source).any()

    @property
    def column_major(self):
        return self.source

    @cached_property
    def row_major(self):
        return np.ascontiguousarray(self.source)

    @cached_property
    def polars(self):
        """Named so that feature-engine, which sorts names, walks the columns in order."""
        cells = self.source.get_columns() if self.is_frame else self.source.T
        named = {f"{position:05}": column for position, column in enumerate(cells)}
        return pl.DataFrame(named, nan_to_null=True).rechunk()

    @cached_property
    def pandas(self):
        if self.is_frame:
            return self.polars.to_pandas()
        return pd.DataFrame(self.source, columns=self.polars.columns, copy=False)

    @cached_property
    def pandas_blocks(self):
        """As `read_csv` leaves a frame."""
        return pd.DataFrame({name: cells.copy() for name, cells in self.pandas.items()}, copy=False)

    @cached_property
    def arrow(self):
        return self.polars.to_arrow()

    @cached_property
    def arrow_chunks(self):
        return pa.Table.from_batches(self.arrow.to_batches(-(-self.shape[0] // 8)))

    @property
    def csr(self):
        return self.source

    @cached_property
    def csc(self):
        return self.source.tocsc()
