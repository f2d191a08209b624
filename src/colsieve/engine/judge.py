"""Takes a table through the rules in order. A column that one drops, the rest never see."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from colsieve.arrays import Array, Integers
from colsieve.blocks.kinds import Kind
from colsieve.engine.scanner import Scanner
from colsieve.errors import ColsieveError
from colsieve.names import NameIndex, as_names
from colsieve.plan import Plan
from colsieve.plan.verdicts import Role, Rulings
from colsieve.rules import Rule
from colsieve.wording import count


def judge(
    scanner: Scanner,
    rules: Sequence[Rule],
    *,
    target: Any = None,
    keep: Any = None,
    ignore: Any = None,
) -> Plan:
    table = scanner.table
    index = NameIndex(table.names)
    roles = np.full(len(table.names), Role.FEATURE, np.int8)
    roles[index.find(as_names(keep), "keep")] = Role.KEEP
    roles[index.find([*as_names(ignore), *table.row_labels], "ignore")] = Role.IGNORE
    roles[index.find(_target_names(target, table.rows), "target")] = Role.TARGET
    scopes = [_named_scope(rule, index, roles) for rule in rules]
    if table.rows == 0:
        raise ColsieveError(
            "The table has no rows, so there is nothing to judge its columns by. "
            "Check the file, filter or query that it came from."
        )

    rulings = Rulings(table.names, table.rows, roles)
    for rule, scope in zip(rules, scopes, strict=True):
        standing = _of_kind(rule, scanner, np.flatnonzero(scope & rulings.support))
        protected = roles[standing] == Role.KEEP
        if not protected.all():
            rulings.record(rule, rule.judge(scanner, standing[~protected], standing[protected]))
    return Plan(table.rows, rules, table.names, rulings.support, rulings)


def _target_names(target: Any, rows: int) -> list[Hashable]:
    """The target's name, or none if it is a vector or absent."""
    if target is None:
        return []
    if isinstance(target, str | bytes | tuple) or not hasattr(target, "__len__"):
        return [target]
    if len(target) != rows:
        raise ColsieveError(
            f"target has {count(len(target), 'value')}, but the table has {count(rows, 'row')}. "
            "Give one column's name, or a vector with a value for each row."
        )
    return []


def _named_scope(rule: Rule, index: NameIndex, roles: Array) -> Array:
    scope = roles <= Role.KEEP
    if rule.columns is not None and not isinstance(rule.columns, str):
        listed = np.zeros(len(roles), np.bool_)
        listed[index.find(rule.columns, f"{type(rule).__name__}'s columns")] = True
        scope &= listed
    return scope


def _of_kind(rule: Rule, scanner: Scanner, columns: Integers) -> Integers:
    if rule.numeric_only or rule.columns == "numeric":
        columns = columns[scanner.kinds(columns) != Kind.OTHER]
    if rule.columns == "non-numeric":
        columns = columns[scanner.kinds(columns) == Kind.OTHER]
    return columns
