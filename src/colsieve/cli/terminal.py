"""Writing to the terminal: styled and wrapped for a person, plain and unwrapped for a pipe."""

import sys
from typing import TYPE_CHECKING, TextIO

from colsieve.wording import plain_text, printable

if TYPE_CHECKING:
    from rich.console import RenderableType


def show(content: "RenderableType", stream: TextIO | None = None) -> None:
    from rich.console import Console

    stream = stream or sys.stdout
    if stream.isatty():
        Console(file=stream).print(content)
    else:
        print(_encodable(plain_text(content), stream), file=stream)


def say(label: str, text: str, style: str = "bold", stream: TextIO | None = None) -> None:
    from rich.text import Text

    show(Text.assemble((label, style), " ", printable(text)), stream)


def complain(message: str) -> None:
    say("Error:", message, "bold red", sys.stderr)


def _encodable(text: str, stream: TextIO) -> str:
    encoding = stream.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)
