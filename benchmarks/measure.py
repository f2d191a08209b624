"""Time and peak memory of one call."""

import ctypes
import gc
import statistics
import sys
import time
from pathlib import Path

_SLOW = 3  # seconds


def median_seconds(call, budget=1.0):
    """The median of warm runs: as many as fit the budget, and three unless they are very slow."""
    times = []
    while sum(times) < (budget if len(times) >= 3 else 5 * budget) and len(times) < 200:
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def medians_in_turns(*timers, turns=5):
    """Each timer returns seconds. They take turns, since a machine's speed drifts."""
    times = [[timer() for timer in timers] for _ in range(turns)]
    return map(statistics.median, zip(*times, strict=True))


def answer_and_seconds(call, budget=0.15):
    """What a first run returns, and the best time of several. A slow call is run only once."""
    answer, first = _timed(call)
    if first > _SLOW:
        return answer, first
    times = []
    while sum(times) < budget * (1 if len(times) >= 3 else 3) and len(times) < 200:
        times.append(_timed(call)[1])
    return answer, min(first, *times)


def _timed(call):
    started = time.perf_counter()
    return call(), time.perf_counter() - started


def peak_extra_bytes(call):
    """How far resident memory rises during the call, whoever allocates it. Linux only."""
    if sys.platform != "linux":
        return None
    gc.collect()
    getattr(ctypes.CDLL(None), "malloc_trim", int)(0)  # or the call would reuse freed pages unseen
    Path("/proc/self/clear_refs").write_text("5")  # resets the high-water mark
    before = _status("VmRSS")
    call()
    return max(0, _status("VmHWM") - before)


def _status(field):
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(1024 * int(line.split()[1]) for line in lines if line.startswith(field))
