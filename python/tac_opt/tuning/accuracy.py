"""How close a compiled model comes to its source, and to the labels."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tac_opt.errors import TacError
from tac_opt.litert import Array
from tac_opt.model import Entry, Model
from tac_opt.program import Interpreters, flat_program
from tac_opt.samples import Sample
from tac_opt.snr import Snr


@dataclass(frozen=True)
class Accuracy:
    #: Of each output.
    snrs_db: list[float]
    #: In percent, if there are labels.
    top1: float | None

    @property
    def snr_db(self) -> float:
        return min(self.snrs_db, default=math.inf)

    @property
    def noise(self) -> float:
        """As a share of the signal, which adds up over independent causes as decibels do not."""
        return sum(10 ** (-max(snr, -100) / 10) for snr in self.snrs_db)


class Judge:
    def __init__(
        self,
        source: Model,
        samples: Sequence[tuple[bool, Sample]],
        kernels: str,
        labels: Array | None = None,
    ) -> None:
        """Each sample comes with whether to reset the model's state before it."""
        self._samples, self._kernels, self._labels = samples, kernels, labels
        self._expected = self._outputs_of(source)
        self.source_top1 = self._top1(self._expected)

    def score(self, compiled: Path) -> Accuracy:
        outputs = self._outputs_of(Model(compiled, is_own=True))
        ratios: dict[tuple[Entry, int], Snr] = defaultdict(Snr)
        for expected, actual in zip(self._expected, outputs, strict=True):
            for output, value in expected.items():
                ratios[output].add(value, actual[output])
        return Accuracy([ratio.decibels for ratio in ratios.values()], self._top1(outputs))

    def _outputs_of(self, model: Model) -> list[dict[tuple[Entry, int], Array]]:
        routes, interpreters = flat_program(model).routes, Interpreters(self._kernels)
        outputs: list[dict[tuple[Entry, int], Array]] = []
        for is_fresh, sample in self._samples:
            if is_fresh and model.has_state:
                interpreters.reset()
            outputs.append({})
            for entry, inputs in sample.items():
                values = routes[entry.signature].run(entry, inputs, interpreters.call)
                outputs[-1] |= {(entry, position): value for position, value in enumerate(values)}
        return outputs

    def _top1(self, outputs: list[dict[tuple[Entry, int], Array]]) -> float | None:
        if self._labels is None:
            return None
        scores = [next(iter(sample.values())).ravel() for sample in outputs]
        if (classes := len(scores[0])) <= self._labels.max():
            raise TacError(
                f"a label is {self._labels.max()}, but the model's first output has {classes} "
                "scores; count classes from 0"
            )
        return float(np.mean([own.argmax() for own in scores] == self._labels) * 100)
