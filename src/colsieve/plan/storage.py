"""A plan as strict JSON, one line to a column so that a change reads well in a diff."""

import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import fields
from typing import Any, NamedTuple

from colsieve.errors import ColsieveError
from colsieve.names import name_from_json, name_to_json
from colsieve.notes import NOTE_KINDS, Note
from colsieve.plan.verdicts import ROLES, Verdict
from colsieve.rules import RULES, Rule

FORMAT = 1


class Stored(NamedTuple):
    rows: int
    rules: Sequence[Rule]
    verdicts: Sequence[Verdict]
    notes: Sequence[Note]


class _DamageError(Exception):
    pass


def to_json(plan: Stored) -> str:
    return (
        f'{{\n  "format": {FORMAT},\n  "rows": {plan.rows},\n'
        f'  "rules": {_lines(map(_rule_to_json, plan.rules))},\n'
        f'  "notes": {_lines(map(_note_to_json, plan.notes))},\n'
        f'  "columns": {_lines(map(_verdict_to_json, plan.verdicts))}\n}}\n'
    )


def from_json(text: str | bytes, source: str) -> Stored:
    try:
        document = json.loads(text)
        version = _field(document, "format", int)
        if version <= FORMAT:
            return _read(document)
    except (_DamageError, ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
        is_json = not isinstance(error, json.JSONDecodeError | UnicodeError | RecursionError)
        cause = str(error).rstrip(".") if is_json else f"it is not valid JSON ({error})"
        raise ColsieveError(
            f"{source} is damaged, or is not a colsieve plan: {cause}. "
            "Restore it from a copy, or fit and save the plan again."
        ) from None
    raise ColsieveError(
        f"{source} is in plan format {version}, and this colsieve reads formats up to {FORMAT}. "
        "Upgrade colsieve to open it."
    )


def _lines(items: Iterable[Any]) -> str:
    lines = ",\n".join(
        f"    {json.dumps(item, ensure_ascii=False, allow_nan=False)}" for item in items
    )
    # A name may hold a lone surrogate, which UTF-8 cannot but a JSON escape can.
    return f"[\n{lines.encode(errors='backslashreplace').decode()}\n  ]" if lines else "[]"


def _rule_to_json(rule: Rule) -> dict[str, Any]:
    settings = {setting.name: name_to_json(getattr(rule, setting.name)) for setting in fields(rule)}
    return {"rule": rule.code, **settings}


def _verdict_to_json(verdict: Verdict) -> dict[str, Any]:
    names = {"name": name_to_json(verdict.name), "partner": name_to_json(verdict.partner)}
    return vars(verdict) | names


def _note_to_json(note: Note) -> dict[str, Any]:
    column = name_to_json(note.column)
    return {"kind": note.kind, "column": column, "evidence": note.evidence, "text": str(note)}


def _read(document: Any) -> Stored:
    if document["format"] < 1 or _field(document, "rows", int) < 1:
        raise _DamageError('"format" and "rows" must be at least 1')
    rules = [_read_rule(rule) for rule in _field(document, "rules", list)]
    codes = {rule.code for rule in rules}
    verdicts = []
    for position, column in enumerate(_field(document, "columns", list), 1):
        try:
            verdicts.append(_read_verdict(column, codes))
        except _DamageError as error:
            raise _DamageError(f"in column {position}, {error}") from None
    notes = [_read_note(note) for note in _field(document, "notes", list)]
    return Stored(document["rows"], rules, verdicts, notes)


def _read_note(stored: Any) -> Note:
    if (kind := _field(stored, "kind", str)) not in NOTE_KINDS:
        raise _DamageError(f'"kind" cannot be {kind!r}')
    return Note(kind, name_from_json(_field(stored, "column")), _field(stored, "evidence", str))


def _read_rule(stored: Any) -> Rule:
    code = _field(stored, "rule", str)
    if code not in RULES:
        raise _DamageError(f"it uses the rule {code!r}, which only a newer colsieve could know")
    settings: dict[str, Any] = {key: name_from_json(stored[key]) for key in stored if key != "rule"}
    return RULES[code](**settings)


def _read_verdict(stored: Any, codes: set[str]) -> Verdict:
    verdict = Verdict(
        name=name_from_json(_field(stored, "name")),
        dropped=_field(stored, "dropped", bool),
        rule=_field(stored, "rule", str, type(None)),
        value=_field(stored, "value", float, int, type(None)),
        threshold=_field(stored, "threshold", float, int, type(None)),
        partner=name_from_json(_field(stored, "partner")),
        reason=_field(stored, "reason", str),
        role=_field(stored, "role", str),
        numeric=_field(stored, "numeric", bool, type(None)),
    )
    if verdict.role not in ROLES:
        raise _DamageError(f'"role" cannot be {verdict.role!r}')
    if verdict.dropped and verdict.rule not in codes:
        raise _DamageError("the column is dropped by none of the plan's rules")
    return verdict


def _field(record: Any, key: str, *types: type) -> Any:
    if not isinstance(record, dict) or key not in record:
        raise _DamageError(f'"{key}" is absent')
    value = record[key]
    if (types and type(value) not in types) or (type(value) is float and not math.isfinite(value)):
        raise _DamageError(f'"{key}" cannot be {json.dumps(value)[:40]}')
    return value
