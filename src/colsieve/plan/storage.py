"""A plan as JSON."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any, NamedTuple

from colsieve.documents import DamageError, field, read_columns, read_document, write_document
from colsieve.engine.verdicts import ROLES, Verdict
from colsieve.names import name_from_json, name_to_json
from colsieve.notes import NOTE_KINDS, Note
from colsieve.rules import RULES, Rule

FORMAT = 1


class Stored(NamedTuple):
    rows: int
    rules: Sequence[Rule]
    verdicts: Sequence[Verdict]
    notes: Sequence[Note]


def to_json(plan: Stored) -> str:
    return write_document(
        format=FORMAT,
        rows=plan.rows,
        rules=map(rule_to_json, plan.rules),
        notes=map(_note_to_json, plan.notes),
        columns=map(_verdict_to_json, plan.verdicts),
    )


def from_json(text: str | bytes, source: str) -> Stored:
    return read_document(text, source, "plan", FORMAT, _read)


def rule_to_json(rule: Rule) -> dict[str, Any]:
    settings = {setting.name: name_to_json(getattr(rule, setting.name)) for setting in fields(rule)}
    return {"rule": rule.code, **settings}


def _verdict_to_json(verdict: Verdict) -> dict[str, Any]:
    names = {"name": name_to_json(verdict.name), "partner": name_to_json(verdict.partner)}
    return vars(verdict) | names


def _note_to_json(note: Note) -> dict[str, Any]:
    column = name_to_json(note.column)
    return {"kind": note.kind, "column": column, "evidence": note.evidence, "text": str(note)}


def _read(document: Any) -> Stored:
    rules = [rule_from_json(rule) for rule in field(document, "rules", list)]
    codes = {rule.code for rule in rules}
    verdicts = read_columns(document, lambda stored: _read_verdict(stored, codes))
    notes = [_read_note(note) for note in field(document, "notes", list)]
    return Stored(document["rows"], rules, verdicts, notes)


def _read_note(stored: Any) -> Note:
    if (kind := field(stored, "kind", str)) not in NOTE_KINDS:
        raise DamageError(f'"kind" cannot be {kind!r}')
    return Note(kind, name_from_json(field(stored, "column")), field(stored, "evidence", str))


def rule_from_json(stored: Any) -> Rule:
    code = field(stored, "rule", str)
    if code not in RULES:
        raise DamageError(f"it uses the rule {code!r}, which only a newer colsieve could know")
    settings: dict[str, Any] = {key: name_from_json(stored[key]) for key in stored if key != "rule"}
    return RULES[code](**settings)


def _read_verdict(stored: Any, codes: set[str]) -> Verdict:
    verdict = Verdict(
        name=name_from_json(field(stored, "name")),
        dropped=field(stored, "dropped", bool),
        rule=field(stored, "rule", str, type(None)),
        value=field(stored, "value", float, int, type(None)),
        threshold=field(stored, "threshold", float, int, type(None)),
        partner=name_from_json(field(stored, "partner")),
        reason=field(stored, "reason", str),
        role=field(stored, "role", str),
        numeric=field(stored, "numeric", bool, type(None)),
    )
    if verdict.role not in ROLES:
        raise DamageError(f'"role" cannot be {verdict.role!r}')
    if verdict.dropped and verdict.rule not in codes:
        raise DamageError("the column is dropped by none of the plan's rules")
    return verdict
