"""Measures a compiled model's SNR against its source, and its top-1 accuracy."""

import math
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tac_opt.calibration.offsets import ALLOWANCE_DB, without_row_means
from tac_opt.litert import Array
from tac_opt.runtimes.model import Model
from tac_opt.runtimes.program import Interpreters, flat_program
from tac_opt.samples.streams import FeedMode
from tac_opt.support.errors import TacError
from tac_opt.tuning.split import Split
from tac_opt.tuning.spool import Spool
from tac_opt.verification.snr import Snr

# Two sets of samples differ by the root of 2 times the standard error of one, and rare samples have
# far more noise than most, so the usual 2 would be too few.
_STANDARD_ERRORS = 3
# Few samples say little about their spread, so the margin is at least this over their number.
_LEAST_MARGIN_DB = 2

#: The outputs of one sample, keyed by signature and position.
_Outputs = dict[tuple[str | None, int], Array]
#: The SNR of each output on each sample, with and without the means of its rows.
_Ratios = dict[tuple[tuple[str | None, int], bool], list[Snr]]
#: A kernel set and a feed mode.
_Run = tuple[str, FeedMode]


@dataclass(frozen=True)
class Accuracy:
    #: The SNR of the worst output in its worst run.
    snr_db: float
    #: How much lower that may be on other samples, or is worth where a large offset inflates it.
    margin_db: float
    #: In percent, if there are labels.
    top1: float | None


class Evaluator:
    """Scores compiled models in every feed mode, on every kernel set that runs the source."""

    def __init__(
        self,
        split: Split,
        feeds: Sequence[FeedMode],
        kernel_sets: Sequence[str],
        labels: Array | None,
        spool: Spool,
        max_seconds: float,
    ) -> None:
        """`spool` takes the source's outputs.

        The built-in kernels take a hundred times as long as XNNPACK for some formats. So only the
        first kernel set always runs every sample, and the others stop after `max_seconds`.
        """
        self._max_seconds = max_seconds
        self._split, self._labels, self._spool = split, labels, spool
        #: For each run, the indices of the source's outputs in the spool.
        self._expected: dict[_Run, list[int]] = {}
        top1s: dict[_Run, float] = {}
        errors = []
        for kernels in sorted(kernel_sets, key=lambda name: name != "xnnpack"):
            try:
                recorded = {(kernels, feed): self._record((kernels, feed)) for feed in feeds}
            except TacError as error:
                errors.append(error)
                continue
            self._expected |= {run: places for run, (places, _) in recorded.items()}
            top1s |= {run: _percent(hits) for run, (_, hits) in recorded.items() if hits}
        if not self._expected:
            raise errors[0]
        # Top-1 counts only in the feed mode where the source scores best, which is the intended
        # one.
        self.source_top1 = max(top1s.values(), default=None)
        best = {feed for (_, feed), top1 in top1s.items() if top1 == self.source_top1}
        self._source_top1s = {run: top1 for run, top1 in top1s.items() if run[1] in best}

    def score(self, compiled: Path) -> Accuracy:
        model = Model(compiled, trusted=True)
        worst = assured = math.inf
        drops = []
        complete: dict[FeedMode, _Ratios] = {}
        for run in self._expected:
            feed = run[1]
            ratios, hits, is_cut = self._compare(model, run, may_stop=feed in complete)
            complete.setdefault(feed, ratios)
            for output, own in ratios.items():
                decibels, margin = (
                    snr_of_cut_run(own, complete[feed][output]) if is_cut else snr_with_margin(own)
                )
                if output[1]:
                    decibels += ALLOWANCE_DB
                else:
                    worst = min(worst, decibels)
                assured = min(assured, decibels - margin)
            if run in self._source_top1s and not is_cut:
                drops.append(self._source_top1s[run] - _percent(hits))
        top1 = None if self.source_top1 is None else self.source_top1 - max(drops)
        return Accuracy(worst, worst - assured if math.isfinite(worst) else 0, top1)

    def _compare(self, model: Model, run: _Run, may_stop: bool) -> tuple[_Ratios, list[bool], bool]:
        """Returns the SNRs, the top-1 hits, and whether the run stopped early for lack of time."""
        ratios: _Ratios = defaultdict(list)
        hits: list[bool] = []
        places, end = self._expected[run], time.monotonic() + self._max_seconds
        for place, (index, actual) in zip(places, self._outputs(model, run), strict=True):
            for output, expected in self._spool[place].items():
                ratios[output, False].append(_snr_of(expected, actual[output]))
                with np.errstate(all="ignore"):
                    want, got = without_row_means(expected), without_row_means(actual[output])
                if want is not None and got is not None and np.isfinite(want).all() and want.any():
                    ratios[output, True].append(_snr_of(want, got))
            hits += self._hits(index, actual)
            if may_stop and place != places[-1] and time.monotonic() > end:
                return ratios, hits, True
        return ratios, hits, False

    def _record(self, run: _Run) -> tuple[list[int], list[bool]]:
        places, hits = [], []
        for index, outputs in self._outputs(self._split.source, run):
            places.append(self._spool.append(outputs))
            hits += self._hits(index, outputs)
        return places, hits

    def _outputs(self, model: Model, run: _Run) -> Iterator[tuple[int, _Outputs]]:
        """Yields each held-out sample's index and outputs. Earlier samples only build up state."""
        kernels, feed = run
        sequences, interpreters = flat_program(model).sequences, Interpreters(kernels)
        has_state, first = self._split.source.has_state, self._split.calibrating
        start = first
        if has_state:
            start -= first % feed.reset_every if feed.reset_every else first
        for index, (is_fresh, sample) in enumerate(feed.frames(self._split.read())):
            if index < start:
                continue
            if is_fresh and has_state:
                interpreters.reset()
            outputs: _Outputs = {}
            for entry, inputs in sample.items():
                values = sequences[entry.signature].run(entry, inputs, interpreters.call)
                outputs |= {(entry.signature, place): value for place, value in enumerate(values)}
            if index >= first and outputs:
                yield index, outputs

    def _hits(self, index: int, outputs: _Outputs) -> list[bool]:
        """Says whether the first output's top class is the sample's label, if there is one."""
        if self._labels is None:
            return []
        scores = next(iter(outputs.values())).ravel()
        if len(scores) <= self._labels.max():
            raise TacError(
                f"a label is {self._labels.max()}, but the model's first output has {len(scores)} "
                "scores; count classes from 0"
            )
        return [bool(scores.argmax() == self._labels[index])]


def _snr_of(expected: Array, actual: Array) -> Snr:
    snr = Snr()
    snr.add(expected, actual)
    return snr


def snr_with_margin(samples: Sequence[Snr]) -> tuple[float, float]:
    """Returns the SNR of all the samples together, and how much lower it may be on others, in dB.

    Noise over signal is a ratio of two sums, whose standard error the delta method gives.
    """
    signals, noises = np.array([(sample.signal, sample.noise) for sample in samples]).T
    total, count = Snr(), len(samples)
    total.signal, total.noise = float(signals.sum()), float(noises.sum())
    if not math.isfinite(total.decibels):
        return total.decibels, 0
    residuals = noises / total.noise - signals / total.signal
    relative_error = math.sqrt(residuals @ residuals * count / max(count - 1, 1))
    margin = 10 * math.log10(1 + _STANDARD_ERRORS * relative_error)
    return total.decibels, max(margin, _LEAST_MARGIN_DB / count)


def snr_of_cut_run(cut: Sequence[Snr], complete: Sequence[Snr]) -> tuple[float, float]:
    """Shifts a complete run's SNR by how much a cut run differs on the samples that they share."""
    own = snr_with_margin(cut)
    shift = own[0] - snr_with_margin(complete[: len(cut)])[0]
    if not math.isfinite(shift):
        return own
    decibels, margin = snr_with_margin(complete)
    return decibels + shift, margin


def _percent(hits: list[bool]) -> float:
    return float(np.mean(hits) * 100)
