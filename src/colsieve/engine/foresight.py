"""Tells a table that is costly to read which columns a fit will read to the end.

They are guessed from its first rows. A wrong guess costs time only.
"""

import numpy as np

from colsieve.arrays import Array, Mask
from colsieve.engine.rulings import Rulings
from colsieve.engine.scope import Scopes, apply_rule
from colsieve.engine.verdict import Role
from colsieve.rules.rule import SELECTORS, Rule
from colsieve.sources.base import Source
from colsieve.sources.local import Local


def prepare_table(source: Source, scopes: Scopes, roles: Array) -> None:
    needed, everything = roles != Role.IGNORE, np.arange(len(roles))
    if first_rows := source.table.preview():
        preview = Local(first_rows, source.threads)
        strict = [rule for rule, _ in scopes if _needs_settled_types(rule)]
        wanted = preview.are_numeric(everything) & bool(strict)
        if not all(rule.numeric_only for rule in strict):
            wanted |= first_rows.in_place(everything)  # few labels, which are cheap to code now
        lenient = [(rule, scope) for rule, scope in scopes if not _needs_settled_types(rule)]
        needed = (needed & wanted) | _expect_the_same_drops(source, preview, lenient, roles)
    source.table.prepare(np.flatnonzero(needed), source.threads)


def _needs_settled_types(rule: Rule) -> bool:
    """Whether a word in a later row could change its verdict on a column that it keeps."""
    return not rule.keeps_text_too or rule.columns in SELECTORS


def _expect_the_same_drops(source: Source, preview: Local, scopes: Scopes, roles: Array) -> Mask:
    """Which columns must be read, if the table loses those that its first rows do."""
    guess = Rulings(preview.names, preview.rows, roles)
    for rule, scope in scopes:
        apply_rule(rule, scope, preview, guess)
    # A column of numbers that varies after all would be read again for any lossy rule.
    may_need = preview.are_numeric(np.arange(len(roles))) & any(not r.lossless for r, _ in scopes)
    needed: Mask = roles == Role.TARGET
    expected = {}
    for rule, drops in guess.drops:
        for column, fact in zip(drops.columns.tolist(), drops.facts, strict=True):
            partners = rule.partners(fact)
            if rule.lossless:
                expected[column] = partners[0] if partners else column
            if not rule.lossless or (may_need[column] and not partners):
                needed[[column, *partners]] = True
    source.table.expect_repeats(*np.array([[*expected], [*expected.values()]], np.int64))
    return needed
