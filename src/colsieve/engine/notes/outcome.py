"""A finished fit, as the notes ask about it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from colsieve.arrays import Integers
from colsieve.engine.rulings import Rulings
from colsieve.engine.scope import Scopes
from colsieve.engine.verdict import Role
from colsieve.notes import Note
from colsieve.rules.rule import Rule
from colsieve.sources.base import Source


@dataclass
class Outcome:
    source: Source
    scopes: Scopes
    rulings: Rulings

    def features(self, scope: Integers | None = None) -> Integers:
        """The columns that a rule with this scope may drop, whatever their types."""
        columns = np.flatnonzero(self.rulings.roles == Role.FEATURE)
        return columns if scope is None else np.intersect1d(columns, scope)

    def kept(self, scope: Integers | None = None) -> Integers:
        columns = self.features(scope)
        return columns[self.rulings.support[columns]]

    def text(self, columns: Integers) -> Integers:
        """Those that are not numeric."""
        return columns[~self.rulings.numeric[columns]]

    @cached_property
    def losses(self) -> list[tuple[Rule, Integers]]:
        """Each rule but the default two that dropped columns, with those that stay dropped."""
        lost = ((rule, self._gone(drops.columns)) for rule, drops in self.rulings.drops)
        return [(rule, columns) for rule, columns in lost if len(columns) and not rule.is_default]

    @cached_property
    def partners(self) -> list[tuple[Rule, int]]:
        """For each column that a lossy rule dropped for others: that rule, with each of them."""
        support, are_features = self.rulings.support.tolist(), self.rulings.roles < Role.IGNORE
        return [
            (rule, partner)
            for rule, drops in self.rulings.drops
            if not (rule.is_default or rule.judges_alone)
            for column, fact in zip(drops.columns.tolist(), drops.facts, strict=True)
            for partner in rule.partners(fact)
            if not support[column] and are_features[partner]
        ]

    def notes(self, kind: str, evidence: dict[int, str]) -> list[Note]:
        return [Note(kind, self.source.names[one], evidence[one]) for one in sorted(evidence)]

    def _gone(self, columns: Integers) -> Integers:
        return columns[~self.rulings.support[columns]]
