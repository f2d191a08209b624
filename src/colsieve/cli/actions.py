"""What each command does and prints."""

import sys
from collections import Counter
from pathlib import Path
from typing import TextIO

import colsieve as cs
from colsieve.cli.arguments import Arguments
from colsieve.cli.flags import ReadFlags, SaveFlags
from colsieve.cli.terminal import say, show, showing_progress
from colsieve.errors import ColsieveError
from colsieve.names import locate_loosely
from colsieve.plan import Check, Plan
from colsieve.profiling import Profile
from colsieve.rules import titles
from colsieve.sources.files.access import STANDARD, label_of, refuse_overwrite
from colsieve.sources.files.base import FileTable
from colsieve.sources.files.output import check_output, write_columns
from colsieve.wording import count, quoted, series


def scan(
    files: list[Path], arguments: Arguments, saving: SaveFlags, as_json: bool, list_all: bool
) -> None:
    table, plan = _fit(files, arguments, saving.paths)
    _save(table, plan, saving)
    if as_json:
        sys.stdout.buffer.write(plan.to_json().encode())
        return
    _report(table, plan, list_all, sys.stdout)
    if saving.paths:
        print()
        _say_saved(saving, sys.stdout)


def prune(
    files: list[Path], output: Path, arguments: Arguments, saving: SaveFlags, list_all: bool
) -> None:
    check_output(output)
    table, plan = _fit(files, arguments, [output, *saving.paths])
    if not plan.kept:
        tally = Counter(titles(plan.rules)[verdict.rule] for verdict in plan if verdict.rule)
        raise ColsieveError(
            f"Every column would go ({', '.join(f'{n:,} {title}' for title, n in tally.items())}), "
            f"so {output} was not written. Loosen the rules, or protect a column with --keep."
        )
    with showing_progress():
        write_columns(table, plan.columns_of(table.names), output)
    _save(table, plan, saving)
    stream = _beside(output)
    _report(table, plan, list_all, stream)
    print(file=stream)
    _say_wrote(output, _shape(table.rows, len(plan.kept)))
    _say_saved(saving, stream)


def apply(
    plan_path: Path, files: list[Path], output: Path, reading: ReadFlags, features_only: bool
) -> None:
    check_output(output)
    refuse_overwrite(output, plan_path)
    plan = Plan.load(plan_path)
    with showing_progress():
        table = reading.open(files, plan.reading)
        columns = plan.columns_of(table.names, features_only=features_only)
        if output == STANDARD:  # which cannot be taken back, so every row is checked first
            table.rows  # noqa: B018
        write_columns(table, columns, output)
        shape = _shape(table.rows, len(columns))
    _say_read(table, _beside(output))
    fate = "left out" if features_only else "dropped"  # as the target is, though it is kept
    _say_wrote(output, f"{shape} ({len(table.names) - len(columns):,} {fate})")
    seen = set(locate_loosely(plan.names, table.names).tolist())
    if unseen := [quoted(name) for place, name in enumerate(table.names) if place not in seen]:
        done = "left out" if features_only else "passed through"
        note = f"{done} {series(unseen)}, which the plan has not seen"
        say("Note:", note, "yellow", _beside(output))


def check(
    plan_path: Path,
    files: list[Path],
    reading: ReadFlags,
    level: float,
    fail_on: list[str] | None,
    as_json: bool,
    list_all: bool,
) -> bool:
    plan = Plan.load(plan_path)
    with showing_progress():
        table = reading.open(files, plan.reading)
        kinds = fail_on and [kind.strip() for given in fail_on for kind in given.split(",")]
        found = plan.check(table, level, kinds)
    if as_json:
        print(found.to_json())
    else:
        _report(table, found, list_all, sys.stdout)
    return found.holds


def profile(
    files: list[Path], arguments: Arguments, image: Path | None, as_json: bool, list_all: bool
) -> None:
    if image:
        from colsieve.plot import save_variances
    with showing_progress():
        table = arguments.open(files)
        found = cs.profile(table, **arguments.for_profile())
    if image:
        refuse_overwrite(image, *table.paths, *arguments.paths)
        save_variances(found, image)
    if as_json:
        print(found.to_json())
        return
    _report(table, found, list_all, sys.stdout)
    if image:
        print()
        say("Saved", f"the plot to {image}", "bold green")


def _save(table: FileTable, plan: Plan, saving: SaveFlags) -> None:
    if saving.plan:
        plan.save(saving.plan)
    if saving.report:
        with showing_progress():
            cs.report(table, plan, saving.report, values=saving.values)


def _say_saved(saving: SaveFlags, stream: TextIO) -> None:
    for what, path in [("plan", saving.plan), ("report", saving.report)]:
        if path:
            say("Saved", f"the {what} to {path}", "bold green", stream)


def _fit(files: list[Path], arguments: Arguments, outputs: list[Path]) -> tuple[FileTable, Plan]:
    with showing_progress():
        table = arguments.open(files)
        for place, output in enumerate(outputs):
            refuse_overwrite(output, *table.paths, *arguments.paths, *outputs[:place])
        return table, cs.fit(table, **arguments.for_fit(table))


def _beside(output: Path) -> TextIO:
    """Where to talk, given where the table goes."""
    return sys.stderr if output == STANDARD else sys.stdout


def _report(
    table: FileTable,
    result: Plan | Check | Profile,
    list_all: bool,
    stream: TextIO,
) -> None:
    _say_read(table, stream)
    print(file=stream)
    show(result.summary(None) if list_all else result.summary(see_all="--all lists them"), stream)


def _say_read(table: FileTable, stream: TextIO) -> None:
    names = series([label_of(file) for file in table.given], limit=3)
    shape = _shape(table.rows, len(table.names))
    facts = table.how_read() + [count(len(table.paths), "file")] * (len(table.paths) > 1)
    say("Read", f"{names}: {shape} ({'; '.join(facts)})", stream=stream)


def _say_wrote(output: Path, what: str) -> None:
    name = "standard output" if output == STANDARD else output
    say("Wrote", f"{name}: {what}", "bold green", _beside(output))


def _shape(rows: int, columns: int) -> str:
    return f"{count(rows, 'row')}, {count(columns, 'column')}"
