"""Hands kernels to Numba. Importing this is the wait that a small table is spared."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from pickle import UnpicklingError
from types import FunctionType
from typing import Any

from numba import njit
from numba.core.caching import IndexDataCacheFile, NullCache
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys
from numba.extending import intrinsic, register_jitable

from colsieve.jit.cache import file_stem, folder_holding, writable_folder
from colsieve.jit.parts import HELPERS, Operation, is_helper, references

# No fastmath: it deletes NaN tests, and may undo the centring that keeps a variance accurate.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def dispatcher(function: Callable[..., Any], before_compiling: Callable[[], None]) -> Any:
    """The kernel as Numba runs it. Each new set of argument types is loaded, or else compiled."""
    with global_compiler_lock:
        compiled = njit(**_OPTIONS)(_linked(function))
    compiled._cache = _Cache(function, before_compiling)
    return compiled


def _linked(function: Callable[..., Any]) -> Callable[..., Any]:
    """A copy of a function, in which the names of helpers and operations mean their Numba forms."""
    namespace = {"__name__": function.__module__}
    for name, value in references(function).items():
        is_part = is_helper(value) or isinstance(value, Operation)
        namespace[name] = _numba_form(value) if is_part else value
    return FunctionType(
        function.__code__, namespace, None, function.__defaults__, function.__closure__
    )


@cache
def _numba_form(part: Any) -> Any:
    if isinstance(part, Operation):
        return intrinsic(part.intrinsic)
    decorator = njit if "inline" in HELPERS[part] else register_jitable
    return decorator(**_OPTIONS, **HELPERS[part])(_linked(part))


class _Cache(NullCache):  # type: ignore[misc]
    """Numba's files, in our folders. A damaged file or a full disk only makes a run slower."""

    def __init__(self, function: Callable[..., Any], before_compiling: Callable[[], None]) -> None:
        self._function, self._before_compiling = function, before_compiling

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba's own cache imports all that compiling needs, in 0.2 s. Running needs only this.
        rtsys.initialize(context)
        for find_folder in (folder_holding, writable_folder):
            if folder := find_folder(self._function):
                files = self._files(folder)
                try:
                    if saved := files.load((signature, context.codegen().magic_tuple())):
                        return CompileResult._rebuild(context, *saved)
                except Exception:  # unpickling a damaged file may raise anything
                    with suppress(OSError):
                        files.flush()
        self._before_compiling()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # Code that holds this process's addresses, as of a large global array, cannot be reused.
        if not compiled.library.has_dynamic_globals and (folder := writable_folder(self._function)):
            with suppress(OSError, EOFError, UnpicklingError):
                key = signature, compiled.codegen.magic_tuple()
                self._files(folder).save(key, compiled._reduce())

    def _files(self, folder: Path) -> Any:
        return IndexDataCacheFile(str(folder), file_stem(self._function), source_stamp=None)
