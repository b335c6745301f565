"""Divides the samples between calibrating and measuring, and takes no more than time allows."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from tac_opt.calibration.calibrate import calibration_of
from tac_opt.runtimes.backend import Backend
from tac_opt.runtimes.model import Model
from tac_opt.samples.checks import checked_samples
from tac_opt.samples.loading import Sample, Samples
from tac_opt.support.errors import TacError
from tac_opt.tuning.budget import Budget
from tac_opt.tuning.spool import Spool
from tac_opt.tuning.timing import run_seconds

# Each is the least and the most samples to take, if there are that many.
_CALIBRATING = 25, 200
_HELD_OUT = 16, 4096
# These shares of the budget are for the pass that records ranges, and for measuring one plan.
_CALIBRATING_SHARE, HELD_OUT_SHARE = 0.2, 0.05
# Recording a sample takes about this many runs on the built-in kernels.
_RUNS_TO_RECORD = 3


@dataclass(frozen=True)
class Split:
    """Decoded samples: first those that calibrate, and then those that are held out."""

    source: Model
    spool: Spool
    calibrating: int
    count: int
    #: Whether the data has more samples than these.
    is_cut: bool

    @property
    def held_out(self) -> int:
        return self.count - self.calibrating

    def read(self, start: int = 0, stop: int | None = None) -> Iterator[Sample]:
        for index in range(start, self.count if stop is None else stop):
            yield {self.source.entries[entry]: inputs for entry, inputs in self.spool[index]}


def split_samples(
    source: Model,
    samples: Samples,
    calibrating: int | None,
    kernel_sets: Sequence[str],
    feeds: int,
    budget: Budget,
    spool: Spool,
) -> Split:
    """Reads the samples once, into `spool`. It times the first, and scales the budget to that."""

    def store(sample: Sample) -> None:
        spool.append([(source.entries.index(entry), inputs) for entry, inputs in sample.items()])

    unread = iter(samples)
    first = next(unread)
    store(first)
    seconds = _seconds_by_kernels(source, first, {"xnnpack", "optimized", *kernel_sets})
    budget.scale_to(seconds["xnnpack"] or seconds["optimized"])
    recording = feeds * _RUNS_TO_RECORD * seconds["optimized"]
    measuring = feeds * sum(seconds[kernels] for kernels in kernel_sets)
    most_calibrating = budget.affordable(_CALIBRATING_SHARE, recording, *_CALIBRATING)
    most_held_out = budget.affordable(HELD_OUT_SHARE, measuring, *_HELD_OUT)
    wanted = most_calibrating if calibrating is None else max(calibrating, 0)
    # One more sample tells whether any are left out.
    for sample in islice(unread, min(max(wanted + most_held_out, 2 * wanted), sys.maxsize)):
        store(sample)
    if calibrating is None:
        calibrating = min(len(spool) // 2, most_calibrating)
    count = min(len(spool), max(calibrating, 0) + most_held_out)
    split = Split(source, spool, calibrating, count, count < len(spool))
    _check(split, samples.label)
    return split


def _seconds_by_kernels(source: Model, sample: Sample, kernel_sets: set[str]) -> dict[str, float]:
    """A kernel set that cannot run the source gets no time. A later step reports the reason."""
    if source.has_loops:
        # This stops a loop that the interpreter would never leave.
        calibration_of(source, [(True, sample)])
    seconds = dict.fromkeys(sorted(kernel_sets), 0.0)
    for kernels in seconds:
        with suppress(TacError):
            seconds[kernels] = run_seconds(source, Backend(kernels), sample)
    return seconds


def _check(split: Split, label: str) -> None:
    def check(samples: Iterator[Sample], place: str) -> None:
        for _ in checked_samples(samples, place):
            pass

    check(split.read(), label)
    count = split.calibrating
    if not 0 < count < split.count:
        raise TacError(
            f"{count} of {split.count} samples would calibrate, and the rest confirm; each part "
            "needs at least one, so give more samples or change --calibration-samples"
        )
    check(split.read(stop=count), f"{label}: the first {count} samples, which calibrate")
    check(split.read(start=count), f"{label}: the samples after the first {count}")
