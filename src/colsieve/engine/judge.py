"""Turns the arguments of a fit into a role for each column, and runs the rules."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from colsieve.arrays import Array, Integers
from colsieve.engine.foresight import prepare_table
from colsieve.engine.listed import Listed, listed_columns, without_listed
from colsieve.engine.notes import find_notes
from colsieve.engine.notes.names import name_notes
from colsieve.engine.notes.outcome import Outcome
from colsieve.engine.notes.spelling import respellings_for
from colsieve.engine.rulings import Rulings
from colsieve.engine.run import run_rules
from colsieve.engine.scope import Scopes, named_scope
from colsieve.engine.verdict import Role
from colsieve.errors import ColsieveError
from colsieve.names import NameIndex, as_names
from colsieve.rules.rule import BuiltInRule, Rule
from colsieve.sources.base import Source, Target
from colsieve.sources.target import is_name
from colsieve.wording import quoted

NO_ROWS = (
    "The table has no rows, so there is nothing to judge its columns by. "
    "Check the file, filter or query that it came from."
)
_NEVER_DROPPED = {Role.KEEP: "keep", Role.GROUP: "a rule's `by`", Role.TARGET: "target"}


def judge(
    source: Source,
    rules: Sequence[Rule],
    *,
    target: Any = None,
    keep: Any = None,
    ignore: Any = None,
    rescue: bool = False,
    also_named: Iterable[Hashable] = (),
) -> Rulings:
    """`also_named` are names from other arguments, for the note on those matched loosely."""
    keep, ignore = as_names(keep), as_names(ignore)
    for rule in rules:
        check_source(rule, source)
    index = NameIndex(source.names)
    roles = assign_roles(source, rules, keep, ignore)
    target_column = np.zeros(1, np.int64)  # of a vector
    if target is None:
        _refuse_without_target(rules, rescue)
    elif is_name(target):
        named = index.find([target], "target")
        if len({source.names[column] for column in named.tolist()}) > 1:
            raise ColsieveError(f"target matches {len(named):,} columns. Name one.")
        roles[named], target_column = Role.TARGET, named[:1]
    listed = listed_columns(rules, index)
    _refuse_to_drop(source, listed, roles)
    scopes = [(rule, named_scope(rule, index)) for rule in without_listed(rules)]
    prepare_table(source, scopes, roles)
    if target is not None and (holder := source.for_target(None if is_name(target) else target)):
        source.target = Target(holder, target_column)
    if source.rows == 0:
        raise ColsieveError(NO_ROWS)
    rulings = source.retyping(lambda: _run(source, scopes, roles, rescue))
    if len(listed):
        rulings.record(Listed(), Listed().judge(source, listed, listed[:0]))
    given = [target, *keep, *ignore, *also_named, *_names_in(rules)]
    rulings.notes += name_notes(index, given)
    return rulings


def _run(source: Source, scopes: Scopes, roles: Array, rescue: bool) -> Rulings:
    if scopes and (respellings := respellings_for(scopes[0][0])):
        source.expect(respellings)
    rulings = run_rules(source, scopes, roles, rescue)
    rulings.notes += find_notes(Outcome(source, scopes, rulings))
    return rulings


def _names_in(rules: Sequence[Rule]) -> list[Hashable]:
    names = []
    for rule in rules:
        lists = rule.settings.values() if isinstance(rule, BuiltInRule) else [rule.columns]
        names += [*rule.protects, *(name for one in lists if type(one) is tuple for name in one)]
    return names


def check_source(rule: Rule, source: Source) -> None:
    if why := rule.needs_all_rows:
        source.local(why, repr(rule))


def assign_roles(source: Source, rules: Sequence[Rule], keep: Any, ignore: Any) -> Array:
    index, roles = NameIndex(source.names), np.full(len(source.names), Role.FEATURE, np.int8)
    for rule in rules:
        roles[index.find(rule.protects, type(rule).__name__)] = Role.GROUP
    roles[index.find(as_names(keep), "keep")] = Role.KEEP
    listed = listed_columns(rules, index)
    _refuse_to_drop(source, listed, roles)
    roles[index.find(as_names(ignore), "ignore")] = roles[listed] = Role.IGNORE
    if labels := source.table.row_labels:
        roles[NameIndex(source.table.names).find(labels, "ignore")] = Role.IGNORE
    return roles


def _refuse_to_drop(source: Source, listed: Integers, roles: Array) -> None:
    for column in listed.tolist():
        if argument := _NEVER_DROPPED.get(roles[column]):
            raise ColsieveError(
                f"Both drop and {argument} name {quoted(source.names[column])}. "
                "Take it out of one of them."
            )


def _refuse_without_target(rules: Sequence[Rule], rescue: bool) -> None:
    if needy := ["rescue"] * bool(rescue) + [repr(rule) for rule in rules if rule.needs_target]:
        raise ColsieveError(f"{needy[0]} needs a target. Give one: a column's name, or a vector.")
