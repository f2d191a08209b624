"""The target guard: finds dropped columns that predict the target."""

from collections.abc import Iterator

import numpy as np

from colsieve.arrays import Integers, Mask
from colsieve.blocks.block import Need
from colsieve.blocks.kinds import Kind
from colsieve.stats.association import Outcome, Tally
from colsieve.stats.columns import Column, each_column
from colsieve.stats.evidence import Evidence, Target
from colsieve.wording import count

LEVEL = 0.01  # the chance, for a whole plan, of noting any column that is unrelated to the target
_NOTABLE_SHARE = 0.1


def predictive_columns(evidence: Evidence, target: Target, columns: Integers) -> dict[int, str]:
    """Those of `columns` that predict the target, each with the evidence in words."""
    numeric = target.evidence.kinds(target.column)[0] != Kind.OTHER
    [labels] = each_column(*target, Need.NUMBER if numeric else Need.IDENTITY)
    outcome = Outcome(labels.dense(), numeric)
    if not outcome.varies:
        return {}
    tests, strongest = 0, {}
    numbers = evidence.kinds(columns) != Kind.OTHER
    for some, need in ((columns[numbers], Need.NUMBER), (columns[~numbers], Need.IDENTITY)):
        for position, column in zip(some.tolist(), each_column(evidence, some, need), strict=True):
            links = [
                (*outcome.test(marked, among, LEVEL), subject.format(count(marked.size, "row")))
                for subject, marked, among in _contrasts(column, need is Need.NUMBER, outcome)
                if 0 < marked.size < among.size
            ]
            tests += len(links)
            if links:
                strongest[position] = min(links)
    return {
        position: f"{subject} {clause} ({_p_value(p * tests)})"
        for position, (p, clause, subject) in sorted(strongest.items())
        if p * tests <= LEVEL
    }


def _contrasts(
    column: Column, numeric: bool, outcome: Outcome
) -> Iterator[tuple[str, Tally, Tally]]:
    """Each way in which the column singles out some rows: who they are, and among whom."""
    keys, stored = column.keys, column.row_numbers
    if stored is not None and 2 * len(keys) >= column.rows:  # zero may not be the commonest
        keys, stored = column.dense(), None

    def tally(chosen: Mask) -> Tally:
        return outcome.tally(np.flatnonzero(chosen) if stored is None else stored[chosen])

    absent = np.isnan(keys)
    present = outcome.everyone
    if absent.any():
        present = present.without(tally(absent))
        yield "the {} where it is present", present, outcome.everyone
    values = keys[~absent] if absent.any() else keys
    if not len(values):
        return
    usual = 0 if stored is not None else values[0]
    if stored is None and 2 * np.count_nonzero(values == usual) <= len(values):
        distinct, counts = np.unique(values, return_counts=True)
        if numeric and 2 * counts.max() <= len(values):
            median = distinct[np.searchsorted(np.cumsum(counts), len(values) / 2)]
            upper = keys >= median if median == distinct[-1] else keys > median
            yield "the {} with its higher values", tally(upper), present
        stands_out = np.count_nonzero(2 * counts > counts.max()) == 1
        usual = distinct[counts.argmax()] if stands_out else np.nan
    others = ~absent & (keys != usual)
    if usual == usual:
        yield "the {} without its commonest value", tally(others), present
    # Taken together, values with opposite effects would hide each other.
    distinct, counts = np.unique(keys[others], return_counts=True)
    if len(distinct) > 1:
        for value in distinct[counts >= max(3, counts.sum() * _NOTABLE_SHARE)]:
            yield "the {} with one of its values", tally(keys == value), present
    if numeric and len(distinct) > 2 and distinct[0] < usual < distinct[-1]:
        yield "the {} above its commonest value", tally(keys > usual), present
        yield "the {} below its commonest value", tally(keys < usual), present


def _p_value(p: float) -> str:
    return f"p = {p:.1g}" if p >= 1e-15 else "p < 1e-15"
