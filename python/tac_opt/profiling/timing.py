"""Measures stable times on a noisy machine.

Other work can only slow a call down, and it comes in bursts. So the jobs run in shuffled passes,
which spreads each job's samples over time, and only a job's fastest passes count.
"""

import math
import random
import statistics
import time
from collections.abc import Callable, Mapping
from typing import TypeVar

from tqdm import tqdm

DEFAULT_PASSES = 5
METHOD = (
    "In each pass, in shuffled order, a graph is loaded, warmed and timed for a few milliseconds, "
    "which gives a median. Its time is the mean of its two lowest medians."
)

_SAMPLE_SECONDS = 50e-6
_PASS_SECONDS = 2e-3
# A call this slow gains nothing from warm caches, and is timed once in each pass.
_SLOW_SECONDS = 50e-3
# A call this slow outlasts most bursts of other work, and is left out of the later passes.
_VERY_SLOW_US = 500e3
_MIN_SAMPLES = 3
_KEPT_PASSES = 2

Key = TypeVar("Key")
#: Loads something, and returns the function to time, or None if it cannot run.
Job = Callable[[], Callable[[], object] | None]


def measure(
    jobs: Mapping[Key, Job],
    passes: int = DEFAULT_PASSES,
    *,
    max_seconds: float = math.inf,
    progress: bool = False,
    on_one_thread: bool = False,
) -> tuple[dict[Key, float], int]:
    """Returns the microseconds of each job that can run, and the number of passes made.

    `on_one_thread` says that the calling thread does all the work. Its CPU time then counts, since
    on a busy machine the wall clock would slow long calls more than short ones.
    """
    clock = time.thread_time if on_one_thread and _has_fine_thread_clock() else time.perf_counter
    medians: dict[Key, list[float]] = {key: [] for key in jobs}
    order, shuffler, start = list(jobs), random.Random(0), time.monotonic()
    # With None, tqdm draws on terminals only.
    disable = None if progress else True
    with tqdm(total=len(jobs) * passes, unit="graph", leave=False, disable=disable) as bar:
        for done in range(1, passes + 1):
            shuffler.shuffle(order)
            for key in order:
                if (done == 1 or _needs_more(medians[key])) and (call := jobs[key]()):
                    medians[key].append(_median_us(call, clock))
                bar.update()
            if (time.monotonic() - start) * (done + 1) / done > max_seconds:
                break
    return {key: mean_of_fastest(times) for key, times in medians.items() if times}, done


def _needs_more(medians: list[float]) -> bool:
    """A job with no time cannot run."""
    return bool(medians) and (len(medians) < _KEPT_PASSES or min(medians) < _VERY_SLOW_US)


def mean_of_fastest(times: list[float]) -> float:
    return statistics.fmean(sorted(times)[:_KEPT_PASSES])


def _has_fine_thread_clock() -> bool:
    """Some sandboxes advance that clock only on each tick of their scheduler."""
    readings = [time.thread_time() for _ in range(100)]
    return len(set(readings)) > len(readings) // 2


def _median_us(call: Callable[[], object], clock: Callable[[], float]) -> float:
    start = clock()
    call()
    if (first := clock() - start) > _SLOW_SECONDS:
        return first * 1e6
    start = clock()
    call()
    # Quick calls are timed in batches, so that the clock's own cost does not count.
    batch = range(math.ceil(_SAMPLE_SECONDS / max(clock() - start, 1e-7)))
    samples: list[float] = []
    end = clock() + _PASS_SECONDS
    while len(samples) < _MIN_SAMPLES or clock() < end:
        start = clock()
        for _ in batch:
            call()
        samples.append(clock() - start)
    return statistics.median(samples) / len(batch) * 1e6
