from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from colsieve.arrays import Integers, Record
from colsieve.rules.base import Drops, Finding, Rule
from colsieve.stats.base import Evidence
from colsieve.stats.equality import Equality
from colsieve.wording import quoted


@dataclass(frozen=True, repr=False)
class Duplicate(Rule):
    """Drop a column that equals an earlier one, or one in `keep`, in every row.

    Values compare exactly across types: 1 equals 1.0 and True, and missing equals missing.

    Examples
    --------
    >>> import colsieve as cs, pyarrow as pa
    >>> table = pa.table({"units": [1, 2, None], "quantity": [1.0, 2.0, float("nan")]})
    >>> cs.fit(table, rules=[cs.Duplicate()])["quantity"].reason
    "it equals 'units' in every row"
    """

    code = "duplicate"
    title = "duplicate"

    def judge(self, evidence: Evidence, columns: Integers, protected: Integers) -> Drops:
        preferred = np.concatenate([protected, columns])
        groups = evidence.gather(Equality(), preferred)["group"]
        _, first, group_of = np.unique(groups, return_index=True, return_inverse=True)
        partners = preferred[first[group_of]][len(protected) :]
        drop = partners != columns
        return Drops(columns[drop], partners[drop])

    def explain(self, fact: Record, rows: int, names: Sequence[Hashable]) -> Finding:
        partner = names[fact]
        return Finding(f"it equals {quoted(partner)} in every row", partner=partner)
