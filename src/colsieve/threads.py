"""Threads for one call, and the queue from which their kernels claim work.

The pool never outlives the call: a lasting pool hangs after a fork, and Numba's own kills forked
children.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import cache
from itertools import pairwise
from numbers import Integral
from typing import Self, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from colsieve.arrays import Integers
from colsieve.errors import ColsieveError
from colsieve.jit import fetch_and_add, helper
from colsieve.tuning import tuning

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_IN_FLIGHT = 8
_limiting_blas = threading.RLock()
# Looking for libraries takes milliseconds, and NumPy's is loaded from the start.
_first_libraries = cache(ThreadpoolController)


@contextmanager
def _blas_held_to(threads: int, libraries: Callable[[], ThreadpoolController]) -> Iterator[None]:
    """The limit is the whole process's, and only the thread that set it can lift it.

    So a call that overlaps another shares that one's limit, for as long as it lasts.
    """
    with ExitStack() as undo:
        if _limiting_blas.acquire(blocking=False):
            undo.callback(_limiting_blas.release)
            undo.enter_context(libraries().limit(limits=threads, user_api="blas"))
        yield


class Threads:
    """At most `n_jobs` threads, the caller's included, started only for work that repays them."""

    def __init__(self, n_jobs: int | None) -> None:
        self._limit = _thread_limit(n_jobs)
        self._chosen = n_jobs is not None
        self._pool: ThreadPoolExecutor | None = None
        self._are_busy = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool is not None:
            self._pool.shutdown()

    def limiting_blas(self) -> AbstractContextManager[object]:
        """Hold linear algebra, which has threads of its own, to an `n_jobs` that the user chose."""
        return _blas_held_to(self._limit, ThreadpoolController) if self._chosen else nullcontext()

    def in_place_of_blas(self, cells: int) -> AbstractContextManager[object]:
        """Hold NumPy's products to one thread each, so that these threads can each take a part.

        BLAS shares out narrow products poorly, and its threads spin while kernels need the cores.
        """
        return _blas_held_to(1, _first_libraries) if self.worth(cells) > 1 else nullcontext()

    def worth(self, cells: int) -> int:
        """How many threads a job of this size should have. One, if it is part of a `map`."""
        return 1 if self._are_busy else max(1, min(self._limit, cells // tuning.cells_per_thread))

    def map(
        self, task: Callable[[Item], Result], items: Sequence[Item], cells: int
    ) -> list[Result]:
        """Run `task` on each item, and return the results in order."""
        if (threads := min(self.worth(cells), len(items))) < 2:
            return [task(item) for item in items]
        results: dict[int, Result] = {}
        waiting = iter(range(len(items)))

        def work() -> None:
            for position in waiting:
                results[position] = task(items[position])

        pool = self._pool = self._pool or ThreadPoolExecutor(self._limit - 1, "colsieve")
        self._are_busy = True
        others = [pool.submit(work) for _ in range(threads - 1)]
        try:
            work()
            for other in others:
                other.result()
        finally:
            deque(waiting, maxlen=0)  # after an error, so that no thread begins another task
            wait(others)
            self._are_busy = False
        return [results[position] for position in range(len(items))]

    def split(
        self, task: Callable[[int, int], Result], start: int, stop: int, cells: int
    ) -> list[Result]:
        """Cut a range into one piece for each thread, and run `task(start, stop)` on each."""
        pieces = max(1, min(self.worth(cells), stop - start))
        cuts = (start + (stop - start) * piece // pieces for piece in range(pieces + 1))
        return self.map(lambda between: task(*between), list(pairwise(cuts)), cells)

    def in_order(
        self, task: Callable[[Item], Result], items: Iterable[Item], most: int = MOST_IN_FLIGHT
    ) -> Iterator[Result]:
        """As `map`, for long tasks with large results: only a few are held at a time."""
        if self._limit == 1 or (isinstance(items, Sequence) and len(items) < 2):
            yield from map(task, items)
            return
        with ThreadPoolExecutor(min(self._limit, most), "colsieve") as pool:
            running: deque[Future[Result]] = deque()
            for item in items:
                running.append(pool.submit(task, item))
                if len(running) > min(self._limit, most):
                    yield running.popleft().result()
            yield from (future.result() for future in running)

    def share(self, task: Callable[[Integers], Result], jobs: int, cells: int) -> list[Result]:
        """Run `task(queue)` once per thread; between them they `claim` each of `jobs` once.

        Early exit makes a job's cost unknown beforehand, so any fixed split would be uneven.
        """
        threads = max(1, min(self.worth(cells), jobs))
        run = 1 + jobs // (128 * threads)
        queue = np.array([0, jobs, run], np.int64)
        return self.map(task, [queue] * threads, cells)


@helper
def claim(queue: Integers) -> Iterator[int]:
    """The jobs that no other thread has taken, a short run at a time."""
    jobs, run = queue[1], queue[2]
    first = fetch_and_add(queue, run)
    while first < jobs:
        for job in range(first, min(first + run, jobs)):  # noqa: UP028 (Numba has no `yield from`)
            yield job
        first = fetch_and_add(queue, run)


def _thread_limit(n_jobs: int | None) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    cores = cores or 1
    if n_jobs is None:
        # joblib and job schedulers tell a worker its share of the cores through this variable.
        allowed = os.environ.get("OMP_NUM_THREADS", "")
        return max(1, min(cores, int(allowed))) if allowed.isdecimal() else cores
    if isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ColsieveError(
            f"n_jobs cannot be {n_jobs!r}. Give a number of threads, -1 for every core, "
            "or None to let colsieve choose."
        )
    return int(n_jobs) if n_jobs > 0 else max(1, cores + 1 + int(n_jobs))
