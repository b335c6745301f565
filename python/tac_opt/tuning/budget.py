"""The time that tuning may take, and the display of how much is left."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

_RUNS = 2000
_MIN_SECONDS = 120
# The rest covers starting up, writing the outputs, and a plan that takes longer than those before.
_PLANNED_SHARE = 0.85


class Budget:
    """As long as 2,000 runs of the source take, or two minutes if that is more."""

    def __init__(self, bar: tqdm) -> None:
        self._bar, self._start = bar, time.monotonic()
        self.seconds: float = _MIN_SECONDS

    def scale_to(self, run_seconds: float) -> None:
        self.seconds = max(_MIN_SECONDS, _RUNS * run_seconds)

    @property
    def seconds_left(self) -> float:
        return self.seconds * _PLANNED_SHARE - (time.monotonic() - self._start)

    def affordable(self, share: float, seconds_each: float, least: int, most: int) -> int:
        """Returns how many items fit in a share of the budget.

        `most` is halved until it fits, so that a small change in speed seldom changes the result.
        """
        count = most
        while count > least and count * seconds_each > share * self.seconds:
            count //= 2
        return max(count, least)

    def show(self, step: str, needed_seconds: float | None = None) -> None:
        """`needed_seconds` is the most that the remaining work is expected to take."""
        left = max(self.seconds_left, 0)
        left = left if needed_seconds is None else min(left, needed_seconds)
        self._bar.set_description_str(f"{step}; up to {tqdm.format_interval(left + 1)} left")


@contextmanager
def start_budget(progress: bool) -> Iterator[Budget]:
    # With None, tqdm draws on terminals only.
    with tqdm(
        bar_format="{elapsed} {desc}", leave=False, disable=None if progress else True
    ) as bar:
        yield Budget(bar)
