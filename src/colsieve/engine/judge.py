"""Takes a table through the rules in order. A column that one drops, the rest never see."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from colsieve.arrays import Array, Integers
from colsieve.blocks.kinds import Kind
from colsieve.engine.leaks import leaking_columns
from colsieve.engine.scanner import Scanner
from colsieve.engine.target import is_name, vector_table
from colsieve.errors import ColsieveError
from colsieve.names import NameIndex, as_names
from colsieve.notes import Note
from colsieve.plan import Plan
from colsieve.plan.verdicts import Role, Rulings
from colsieve.rules import Rule
from colsieve.stats.evidence import Target


def judge(
    scanner: Scanner,
    rules: Sequence[Rule],
    *,
    target: Any = None,
    keep: Any = None,
    ignore: Any = None,
    rescue: bool = False,
) -> Plan:
    table = scanner.table
    index = NameIndex(table.names)
    roles = np.full(len(table.names), Role.FEATURE, np.int8)
    for rule in rules:
        roles[index.find(rule.protects, type(rule).__name__)] = Role.GROUP
    roles[index.find(as_names(keep), "keep")] = Role.KEEP
    roles[index.find([*as_names(ignore), *table.row_labels], "ignore")] = Role.IGNORE
    if target is None:
        _refuse_without_target(rules, rescue)
    elif is_name(target):
        named = index.find([target], "target")
        roles[named] = Role.TARGET
        scanner = replace(scanner, target=Target(scanner, named[:1]))
    else:
        vector = scanner.over(vector_table(target, table.rows))
        scanner = replace(scanner, target=Target(vector, np.zeros(1, np.int64)))
    scopes = [(rule, _named_scope(rule, index, roles)) for rule in rules]
    if table.rows == 0:
        raise ColsieveError(
            "The table has no rows, so there is nothing to judge its columns by. "
            "Check the file, filter or query that it came from."
        )

    rulings = Rulings(table.names, table.rows, roles)

    def run(judging_alone: bool) -> None:
        for rule, scope in scopes:
            if rule.judges_alone == judging_alone:
                standing = _of_kind(rule, scanner, np.flatnonzero(scope & rulings.support))
                protected = roles[standing] != Role.FEATURE
                if not protected.all():
                    rulings.record(
                        rule, rule.judge(scanner, standing[~protected], standing[protected])
                    )

    run(judging_alone=True)
    if scanner.target:
        _guard(scanner, scanner.target, rulings, np.flatnonzero(roles < Role.IGNORE), rescue)
    run(judging_alone=False)
    return Plan(table.rows, rules, table.names, rulings.support, rulings, rulings.notes)


def _refuse_without_target(rules: Sequence[Rule], rescue: bool) -> None:
    for needy in ["rescue"] * bool(rescue) + [repr(rule) for rule in rules if rule.needs_target]:
        raise ColsieveError(f"{needy} needs a target. Give one: a column's name, or a vector.")


def _guard(
    scanner: Scanner, target: Target, rulings: Rulings, features: Integers, rescue: bool
) -> None:
    names = scanner.names
    for column in leaking_columns(scanner, target, features).tolist():
        rulings.notes.append(Note("leak", names[column], "equals the target in every row"))
    if len(suspects := rulings.lossy_drops()):
        from colsieve.engine.guard import predictive_columns  # SciPy is slow to import

        found = predictive_columns(scanner, target, suspects)
        kind = "rescued" if rescue else "predicts"
        rulings.notes += [Note(kind, names[column], found[column]) for column in found]
        if rescue:
            rulings.rescue(found)


def _named_scope(rule: Rule, index: NameIndex, roles: Array) -> Array:
    scope = roles < Role.IGNORE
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
