"""Reaching the file system: clear errors, and output that is either whole or absent."""

import errno
import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from colsieve.errors import ColsieveError

STANDARD = Path("-")  # standard input or output

_REMEDIES = {
    errno.ENOENT: "Check the spelling, and that its folder exists",
    errno.EISDIR: "Give the name of a file",
    errno.EACCES: "Check its permissions, and that no other program has it open",
    errno.ENOSPC: "Free some space, or write somewhere else",
}
_OTHER_REMEDIES = {"read": "Check that the file is whole", "write": "Try somewhere else"}
_URI = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:[/\\]")  # as a `Path` spells it, with one slash
_URI_REMEDY = (
    "colsieve opens local paths, not URIs. Use a local copy, or in Python pass a table that "
    "Polars, PyArrow or Spark has opened"
)


def label_of(source: Path) -> str:
    return "standard input" if source == STANDARD else str(source)


@contextmanager
def explaining(action: str, path: Path | str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else str(error)
        remedy = _REMEDIES.get(error.errno or 0, _OTHER_REMEDIES[action])
        if _URI.match(str(path)):
            remedy = _URI_REMEDY
        raise ColsieveError(f"Cannot {action} {path}: {cause.rstrip('.')}. {remedy}.") from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft beside `path`, which takes its place once it is complete."""
    with explaining("write", path):
        destination = path.resolve()  # write through a link, and leave it one
        if destination.exists() and not destination.is_file():
            raise ColsieveError(f"Cannot write {path}: it is not a plain file. Give a file's name.")
        draft = destination.with_name(f".colsieve-{secrets.token_hex(6)}.part")
        try:
            draft.touch(exist_ok=False)
            if destination.exists():
                shutil.copymode(destination, draft)
            yield draft
            draft.replace(destination)
        finally:
            draft.unlink(missing_ok=True)


def refuse_overwrite(output: Path, *inputs: Path) -> None:
    destination = output.resolve()
    for source in inputs if output != STANDARD else ():
        if destination == source.resolve() or _is_same_file(output, source):
            name = label_of(source)
            raise ColsieveError(f"Writing {output} would overwrite {name}. Choose another name.")


def _is_same_file(output: Path, source: Path) -> bool:
    try:
        return os.path.samestat(output.stat(), os.fstat(0) if source == STANDARD else source.stat())
    except OSError:
        return False
