"""Where a kernel's compiled code is kept, which can be told without importing Numba."""

import hashlib
import inspect
import os
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np

from colsieve.jit.parts import HELPERS, Operation, code_within, references


@cache
def file_stem(function: Callable[..., Any]) -> str:
    """How the names of a kernel's files begin. It changes with anything compiled into the kernel.

    Numba by itself watches the kernel's own file, and would miss a change to a helper in another.
    """
    options = Path(__file__).with_name("compiler.py").read_bytes()
    digest = hashlib.sha256(options + _describe_function(function).encode()).hexdigest()[:12]
    return f"{function.__module__}.{function.__name__}-{digest}.{sys.implementation.cache_tag}"


def folder_holding(function: Callable[..., Any]) -> Path | None:
    """It may be read-only, as when one user builds an image and another runs it."""
    index = f"{file_stem(function)}.nbi"
    return next((one for one in _folders(function) if os.access(one / index, os.R_OK)), None)


def writable_folder(function: Callable[..., Any]) -> Path | None:
    for folder in _folders(function):
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            return folder
    return None


def _folders(function: Callable[..., Any]) -> list[Path]:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen, "colsieve")]
    # Unlike Path's, this `expanduser` does not raise for a user who has no home.
    users = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    beside = Path(inspect.getfile(function)).with_name("__pycache__")
    return [beside, Path(users, "colsieve")] if Path(users).is_absolute() else [beside]


@cache
def _describe_function(function: Callable[..., Any]) -> str:
    """A digest of its bytecode, which comments and line numbers do not affect, and all it uses."""
    parts: list[object] = [function.__defaults__, HELPERS.get(function)]
    names: list[str] = []
    for code in code_within(function.__code__):
        constants = [one for one in code.co_consts if not isinstance(one, CodeType)]
        parts += [code.co_code, code.co_names, constants]
        names += code.co_names
    parts += [_describe(value, names) for value in references(function).values()]
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _describe(value: Any, attributes: list[str]) -> object:
    """Of a class or module, only the `attributes` that the function names can matter."""
    if isinstance(value, Operation):
        value = value.intrinsic
    if inspect.isfunction(value):
        is_ours = value in HELPERS or value.__module__.startswith("colsieve.")
        return _describe_function(value) if is_ours else value.__qualname__
    if inspect.ismodule(value) and not value.__name__.startswith("colsieve."):
        return value.__name__
    if inspect.ismodule(value) or inspect.isclass(value):
        own = set(dir(value))
        used = [getattr(value, name) for name in attributes if name in own]
        return value.__name__, getattr(value, "_fields", ()), [_describe(one, []) for one in used]
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, tuple):
        return [_describe(item, attributes) for item in value]
    return value
