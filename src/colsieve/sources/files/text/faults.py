"""Says what is wrong with a row of text, and what to do about it."""

from colsieve.errors import ColsieveError
from colsieve.sources.files.text.cells import RUNS_OF_SPACES, Fault, Outcome, Syntax
from colsieve.wording import count


def refusal(outcome: Outcome, line: int, syntax: Syntax) -> ColsieveError:
    if outcome.fault == Fault.STRAY_QUOTE:
        return ColsieveError(
            f"the quoted cell that opens on line {line:,} has text after its closing quote. "
            'Write "" for a quote inside a cell, or pass --no-quotes'
        )
    if outcome.fault == Fault.OPEN_QUOTE:
        return ColsieveError(
            f"a quote on line {line:,} is never closed. The file may be cut off; if not, close "
            'it, and write "" for a quote inside a cell'
        )
    mark = "a space" if syntax.delimiter == RUNS_OF_SPACES else repr(chr(syntax.delimiter))
    remedy = (
        f"Put quotes around any cell that holds {mark}, or complete the header"
        if outcome.fields > syntax.width
        else "The file may be cut off; if notes follow the table, pass --skip-footer"
    )
    return ColsieveError(
        f"line {line:,} has {count(outcome.fields, 'field')}, "
        f"but the table has {count(syntax.width, 'column')}. {remedy}"
    )
