"""How long work tells a front end where it has got to. By default nobody listens."""

from collections.abc import Callable
from contextvars import ContextVar

Listener = Callable[[str, float], None]
listener: ContextVar[Listener | None] = ContextVar("listener", default=None)

# Each is told once, whichever thread is the first to compile, whether the result will be cached.
compile_listeners: list[Callable[[bool], None]] = []


def report(task: str, share_done: float) -> None:
    if listen := listener.get():
        listen(task, share_done)


def report_compiling(is_cached: bool) -> None:
    while compile_listeners:
        compile_listeners.pop()(is_cached)
