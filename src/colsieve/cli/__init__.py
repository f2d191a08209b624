"""The `colsieve` command. Nothing heavy is imported until a command has work to do."""

import sys

from colsieve.cli.commands import app
from colsieve.cli.terminal import complain
from colsieve.errors import ColsieveError

BAD_INPUT = 2


def main(arguments: list[str] | None = None) -> None:
    try:
        app(arguments, prog_name="colsieve")
    except ColsieveError as error:
        complain(str(error))
        sys.exit(BAD_INPUT)
