"""A plan for people to read: in a terminal, as plain text and in a notebook."""

import html
from collections.abc import Hashable, Sequence
from textwrap import shorten
from typing import NamedTuple

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from colsieve.notes import NOTE_KINDS, Note
from colsieve.plan.verdicts import Verdict
from colsieve.rules import RULES
from colsieve.wording import count, plain_text, printable, quoted, series

_LONGEST_REASON = 300


class Section(NamedTuple):
    title: str
    total: int
    lines: list[tuple[str, str]]  # a name and its reason
    advice: str = ""
    style: str = "bold yellow"


class Summary:
    """The headline, then each rule's columns with their reasons, at most `limit` to a rule."""

    def __init__(
        self,
        verdicts: Sequence[Verdict],
        notes: Sequence[Note],
        rows: int,
        limit: int | None,
        see_all: str,
    ) -> None:
        dropped = [verdict for verdict in verdicts if verdict.dropped]
        columns = count(len(verdicts), "column")
        self.headline = (
            f"{len(dropped):,} of {columns} dropped, {len(verdicts) - len(dropped):,} kept"
            if dropped
            else f"Nothing to drop among {columns}"
        )
        self.basis = f"judged on {count(rows, 'row')}"
        self.sections: list[Section] = []
        self._see_all = see_all
        for code, rule in RULES.items():
            lines = [(verdict.name, verdict.reason) for verdict in dropped if verdict.rule == code]
            self._add(rule.title.capitalize(), lines, limit)
        for kind, (title, _, advice) in NOTE_KINDS.items():
            lines = [(note.column, note.evidence) for note in notes if note.kind == kind]
            self._add(f"Note: {title}", lines, limit, advice, "bold magenta")
        self.footnotes = []
        for role, label in [("target", "Target"), ("ignore", "Ignored"), ("keep", "Always kept")]:
            if names := [quoted(verdict.name) for verdict in verdicts if verdict.role == role]:
                self.footnotes.append(f"{label}: {series(names)}")

    def _add(
        self, title: str, found: list[tuple[Hashable, str]], limit: int | None, *looks: str
    ) -> None:
        lines = [(printable(name), printable(text)) for name, text in found[:limit]]
        if limit is not None:
            lines = [(name, shorten(text, _LONGEST_REASON)) for name, text in lines]
        if len(found) > len(lines):
            lines.append(("...", f"and {len(found) - len(lines):,} more: {self._see_all}"))
        if found:
            self.sections.append(Section(title, len(found), lines, *looks))

    def __rich__(self) -> RenderableType:
        parts: list[RenderableType] = [
            Text.assemble((self.headline, "bold"), (f" ({self.basis})", "dim"))
        ]
        names = [Text(name).cell_len for section in self.sections for name, _ in section.lines]
        for section in self.sections:
            grid = Table.grid(padding=(0, 2))
            grid.add_column(style="cyan", width=min(max(names), 40), overflow="fold")
            grid.add_column(overflow="fold")
            for name, reason in section.lines:
                grid.add_row(Text(name), Text(reason))
            title = Text.assemble((section.title, section.style), (f" ({section.total:,})", "dim"))
            parts += [Text(), title, Padding(grid, (0, 0, 0, 2), expand=False)]
            if section.advice:
                parts.append(Padding(Text(section.advice, "italic"), (0, 0, 0, 2), expand=False))
        if self.footnotes:
            parts += [Text(), *(Text(footnote, "dim") for footnote in self.footnotes)]
        return Group(*parts)

    def __str__(self) -> str:
        return plain_text(self)

    def html(self) -> str:
        def cell(text: str, tag: str = "td", span: int = 1) -> str:
            return f'<{tag} colspan="{span}" style="text-align: left">{html.escape(text)}</{tag}>'

        rows = []
        for section in self.sections:
            rows.append(cell(f"{section.title} ({section.total:,})", "th", 2))
            rows += [cell(name) + cell(reason) for name, reason in section.lines]
            rows += [cell(section.advice, span=2)] if section.advice else []
        return (
            # The classes stop notebooks from typesetting a name such as $x_1$.
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<p><strong>{self.headline}</strong> ({self.basis})</p>"
            f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"
            f"{''.join(f'<p>{html.escape(footnote)}</p>' for footnote in self.footnotes)}</div>"
        )
