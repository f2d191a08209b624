"""Reaching the file system: clear errors, and output that is either whole or absent."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from colsieve.errors import ColsieveError


@contextmanager
def explaining(action: str, path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else str(error)
        raise ColsieveError(
            f"Cannot {action} {path}: {cause.rstrip('.')}. Check the path, and the file if it exists."
        ) from None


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
    for source in inputs:
        both_exist = output.exists() and source.exists()
        if output.resolve() == source.resolve() or (both_exist and output.samefile(source)):
            raise ColsieveError(f"Writing {output} would overwrite {source}. Choose another name.")
