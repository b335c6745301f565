"""Measures a compiled model's SNR against its source, and its top-1 accuracy."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tac_opt.litert import Array
from tac_opt.runtimes.model import Entry, Model
from tac_opt.runtimes.program import Interpreters, flat_program
from tac_opt.samples.loading import Sample
from tac_opt.samples.streams import FeedMode
from tac_opt.support.errors import TacError
from tac_opt.verification.snr import Snr

#: Maps the index of each scored sample to its outputs, keyed by entry and position.
_Outputs = dict[int, dict[tuple[Entry, int], Array]]


@dataclass(frozen=True)
class Accuracy:
    #: The SNR of each output in its worst run.
    snrs_db: list[float]
    #: In percent, if there are labels.
    top1: float | None

    @property
    def snr_db(self) -> float:
        return min(self.snrs_db, default=math.inf)

    @property
    def noise(self) -> float:
        """The total ratio of noise to signal. Unlike decibels, it adds up over independent ops."""
        return sum(10 ** (-max(snr, -100) / 10) for snr in self.snrs_db)


class Evaluator:
    """Scores compiled models in every feed mode, on every kernel set that runs the source."""

    def __init__(
        self,
        source: Model,
        samples: Sequence[Sample],
        first_scored: int,
        feeds: Sequence[FeedMode],
        kernel_sets: Sequence[str],
        labels: Array | None = None,
    ) -> None:
        """The samples before `first_scored` only build up the state of a stream."""
        self._source, self._samples, self._first_scored = source, samples, first_scored
        self._labels = labels
        self._expected: dict[tuple[str, FeedMode], _Outputs] = {}
        errors = []
        for kernels in kernel_sets:
            try:
                self._expected |= {
                    (kernels, feed): self._run(source, kernels, feed) for feed in feeds
                }
            except TacError as error:
                errors.append(error)
        if not self._expected:
            raise errors[0]
        #: The kernel sets that can run the source.
        self.kernel_sets = list(dict.fromkeys(kernels for kernels, _ in self._expected))
        # Top-1 counts only in the feed mode where the source scores best, which is the intended
        # one.
        top1s = {
            run: _top1(outputs, labels)
            for run, outputs in self._expected.items()
            if outputs and labels is not None
        }
        self.source_top1 = max(top1s.values(), default=None)
        best = {feed for (_, feed), top1 in top1s.items() if top1 == self.source_top1}
        self._source_top1s = {run: top1 for run, top1 in top1s.items() if run[1] in best}

    def score(self, compiled: Path) -> Accuracy:
        model = Model(compiled, trusted=True)
        worst: dict[tuple[Entry, int], float] = {}
        drops = []
        for run, expected in self._expected.items():
            actual = self._run(model, *run)
            ratios: dict[tuple[Entry, int], Snr] = defaultdict(Snr)
            for index, values in expected.items():
                for output, value in values.items():
                    ratios[output].add(value, actual[index][output])
            for output, ratio in ratios.items():
                worst[output] = min(worst.get(output, math.inf), ratio.decibels)
            if self._labels is not None and run in self._source_top1s:
                drops.append(self._source_top1s[run] - _top1(actual, self._labels))
        top1 = None if self.source_top1 is None else self.source_top1 - max(drops)
        return Accuracy(list(worst.values()), top1)

    def _run(self, model: Model, kernels: str, feed: FeedMode) -> _Outputs:
        sequences, interpreters = flat_program(model).sequences, Interpreters(kernels)
        frames = list(feed.frames(self._samples))
        start = self._first_scored
        while self._source.has_state and not frames[start][0]:
            start -= 1
        outputs: _Outputs = defaultdict(dict)
        for index, (is_fresh, sample) in enumerate(frames[start:], start):
            if is_fresh and self._source.has_state:
                interpreters.reset()
            for entry, inputs in sample.items():
                values = sequences[entry.signature].run(entry, inputs, interpreters.call)
                if index >= self._first_scored:
                    outputs[index] |= {(entry, place): value for place, value in enumerate(values)}
        return outputs


def _top1(outputs: _Outputs, labels: Array) -> float:
    scores = [next(iter(values.values())).ravel() for values in outputs.values()]
    if (classes := len(scores[0])) <= labels.max():
        raise TacError(
            f"a label is {labels.max()}, but the model's first output has {classes} "
            "scores; count classes from 0"
        )
    return float(np.mean([row.argmax() for row in scores] == labels[list(outputs)]) * 100)
