"""What each command does and prints."""

import sys
from collections import Counter
from pathlib import Path

from colsieve.api import fit
from colsieve.cli.flags import ReadFlags, RuleFlags
from colsieve.cli.terminal import say, show
from colsieve.errors import ColsieveError
from colsieve.files import check_output, open_file, write_columns
from colsieve.files.access import refuse_overwrite
from colsieve.files.base import FileTable
from colsieve.names import NameIndex
from colsieve.plan.plan import SHOWN_PER_RULE, Plan
from colsieve.rules import RULES
from colsieve.wording import count, quoted, series


def scan(
    file: Path,
    flags: RuleFlags,
    reading: ReadFlags,
    plan_path: Path | None,
    as_json: bool,
    list_all: bool,
) -> None:
    if plan_path:
        refuse_overwrite(plan_path, file)
    table, plan = _fit(file, flags, reading)
    if plan_path:
        plan.save(plan_path)
    if as_json:
        sys.stdout.buffer.write(plan.to_json().encode())
        return
    _report(table, plan, list_all)
    if plan_path:
        print()
        _say_saved(plan_path)


def prune(
    file: Path,
    output: Path,
    flags: RuleFlags,
    reading: ReadFlags,
    plan_path: Path | None,
    list_all: bool,
) -> None:
    check_output(output)
    refuse_overwrite(output, file)
    if plan_path:
        refuse_overwrite(plan_path, file, output)
    table, plan = _fit(file, flags, reading)
    if not plan.kept:
        tally = Counter(RULES[verdict.rule].title for verdict in plan if verdict.rule)
        raise ColsieveError(
            f"Every column would go ({', '.join(f'{n:,} {title}' for title, n in tally.items())}), "
            f"so {output} was not written. Loosen the rules, or protect a column with --keep."
        )
    write_columns(table, plan.columns_of(table.names), output)
    if plan_path:
        plan.save(plan_path)
    _report(table, plan, list_all)
    print()
    say("Wrote", f"{output}: {_shape(table.rows, len(plan.kept))}", "bold green")
    if plan_path:
        _say_saved(plan_path)


def apply(plan_path: Path, file: Path, output: Path, reading: ReadFlags) -> None:
    check_output(output)
    refuse_overwrite(output, file, plan_path)
    plan = Plan.load(plan_path)
    table = open_file(file, reading.options())
    columns = plan.columns_of(table.names)
    write_columns(table, columns, output)
    _say_read(table)
    dropped = len(table.names) - len(columns)
    say(
        "Wrote", f"{output}: {_shape(table.rows, len(columns))} ({dropped:,} dropped)", "bold green"
    )
    if unseen := [quoted(name) for name in table.names if name not in plan]:
        say("Note:", f"passed through {series(unseen)}, which the plan has not seen", "yellow")


def _fit(file: Path, flags: RuleFlags, reading: ReadFlags) -> tuple[FileTable, Plan]:
    rules = flags.rules()
    table = open_file(file, reading.options())
    index = NameIndex(table.names)
    target = [] if flags.target is None else [flags.target]
    named = {"--target": target, "--keep": flags.keep, "--ignore": flags.ignore}
    for flag, names in {**named, "--constant-in-group": flags.constant_in_group}.items():
        index.find(names or [], flag)  # so that the message names the flag
    return table, fit(
        table, rules, target=flags.target, keep=flags.keep, ignore=flags.ignore, rescue=flags.rescue
    )


def _report(table: FileTable, plan: Plan, list_all: bool) -> None:
    _say_read(table)
    print()
    show(plan.summary(None if list_all else SHOWN_PER_RULE, "--all lists them"))


def _say_read(table: FileTable) -> None:
    shape = _shape(table.rows, len(table.names))
    say("Read", f"{table.path}: {shape} ({'; '.join(table.how_read)})")


def _say_saved(plan_path: Path) -> None:
    say("Saved", f"the plan to {plan_path}", "bold green")


def _shape(rows: int, columns: int) -> str:
    return f"{count(rows, 'row')}, {count(columns, 'column')}"
