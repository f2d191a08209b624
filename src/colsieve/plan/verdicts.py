"""What was decided about each column."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from colsieve.arrays import Array, Integers
from colsieve.notes import Note
from colsieve.rules.base import Drops, Rule


class Role(IntEnum):
    FEATURE = 0
    KEEP = 1
    GROUP = 2
    IGNORE = 3  # this one and the next are no features
    TARGET = 4


ROLES = [role.name.lower() for role in Role]
_KEPT_BECAUSE = {
    Role.FEATURE: "no rule drops it",
    Role.KEEP: "it is listed in keep",
    Role.GROUP: "the rows are grouped by it",
    Role.IGNORE: "it is ignored, so it was not looked at",
    Role.TARGET: "it is the target",
}


@dataclass(frozen=True)
class Verdict:
    """The decision on one column.

    Attributes
    ----------
    name : hashable
        The column's name, or its position in an array.
    dropped : bool
    rule : str or None
        The code of the rule that dropped it, such as "near_zero_variance".
    value, threshold : float or None
        What that rule measured, and the setting that it was compared with. A kept column has
        neither: reading stops as soon as it is certain to stay.
    partner : hashable or None
        The column that makes this one redundant. Following partners ends at a kept column.
    reason : str
        A plain sentence, which holds no cell of the table.
    role : {"feature", "keep", "group", "ignore", "target"}
    """

    name: Hashable
    dropped: bool
    rule: str | None
    value: float | None
    threshold: float | None
    partner: Hashable
    reason: str
    role: str = "feature"


class Rulings:
    """Verdicts as a fit leaves them, in arrays: wording 20,000 takes longer than reaching them."""

    def __init__(self, names: Sequence[Hashable], rows: int, roles: Array) -> None:
        self._names, self._rows, self._roles = names, rows, roles
        self._drops: list[tuple[Rule, Drops]] = []
        self._rescued: dict[int, str] = {}
        self.notes: list[Note] = []
        self.support = np.ones(len(names), np.bool_)

    def record(self, rule: Rule, drops: Drops) -> None:
        self._drops.append((rule, drops))
        self.support[drops.columns] = False
        self.notes += drops.notes

    def lossy_drops(self) -> Integers:
        lossy = [drops.columns for rule, drops in self._drops if not rule.lossless]
        return np.concatenate([np.empty(0, np.int64), *lossy])

    def rescue(self, evidence: dict[int, str]) -> None:
        """Let dropped columns stand again."""
        self._rescued = evidence
        self.support[list(evidence)] = True
        names = {self._names[column] for column in evidence}
        self.notes = [
            note for note in self.notes if note.kind != "units" or note.column not in names
        ]

    def __iter__(self) -> Iterator[Verdict]:
        dropped = {
            position: (rule, fact)
            for rule, drops in self._drops
            for position, fact in zip(drops.columns.tolist(), drops.facts, strict=True)
        }
        for position, (name, role) in enumerate(
            zip(self._names, self._roles.tolist(), strict=True)
        ):
            if self.support[position] and position in self._rescued:
                reason = f"it was rescued, since it predicts the target: {self._rescued[position]}"
                yield Verdict(name, False, None, None, None, None, reason)
            elif position in dropped:
                rule, fact = dropped[position]
                reason, value, threshold, partner = rule.explain(fact, self._rows, self._names)
                yield Verdict(name, True, rule.code, value, threshold, partner, reason)
            else:
                yield Verdict(name, False, None, None, None, None, _KEPT_BECAUSE[role], ROLES[role])
