"""Value counts that also say what the commonest value is."""

from dataclasses import dataclass

import numpy as np

from colsieve.arrays import Records
from colsieve.blocks.objects import decode
from colsieve.blocks.values import Values
from colsieve.stats.counts import COUNTS, Tally, ValueCounts


@dataclass(frozen=True)
class Commonest(ValueCounts):
    """`commonest` is None where two values tie, or where the column was not counted to the end."""

    summary_type = np.dtype(
        [*((name, COUNTS[name]) for name in COUNTS.names or ()), ("commonest", "O")]
    )

    def summarise(self, state: Tally) -> Records:
        counts = state.summaries
        summaries = np.empty(len(counts), self.summary_type)
        for field in COUNTS.names or ():
            summaries[field] = counts[field]
        known = (
            (counts["seen"] == self.rows)
            & ~counts["settled"]
            & (counts["first"] > counts["second"])
        )
        pairs = np.column_stack([counts["value"][known], counts["residue"][known]])
        values = Values.coded_as(state.labels, pairs)
        summaries["commonest"][known] = np.fromiter(decode(values), object, len(pairs))
        return summaries

    def exhaustive(self) -> "Commonest":
        return self
