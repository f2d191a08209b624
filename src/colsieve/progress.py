"""How long work tells a front end where it has got to. By default nobody listens."""

from collections.abc import Callable
from contextvars import ContextVar

Listener = Callable[[str, float], None]
listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def report(task: str, share_done: float) -> None:
    if listen := listener.get():
        listen(task, share_done)
