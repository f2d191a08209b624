"""The `colsieve` command. Nothing heavy is imported until a command has work to do."""

import signal
import sys

from colsieve.cli.commands import app
from colsieve.cli.terminal import complain
from colsieve.errors import ColsieveError

BAD_INPUT = 2


def main() -> None:
    # As an exception, so that a half-written file is removed on the way out.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if hasattr(signal, "SIGPIPE"):  # end quietly when a reader such as `head` has had enough
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    run(sys.argv[1:])


def run(arguments: list[str]) -> None:
    try:
        app(arguments, prog_name="colsieve")
    except ColsieveError as error:
        complain(str(error))
        sys.exit(BAD_INPUT)
