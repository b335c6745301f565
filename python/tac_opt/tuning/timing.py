"""Times a compiled model against its source, on a machine that may be busy.

The two take turns, so a slow spell falls on both. Each turn gives a ratio of their times. The
result is the median ratio, and a sign test says whether that is clearly no more than 1.
"""

import json
import math
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tac_opt.compiler.executables import execute
from tac_opt.litert import runtime_errors
from tac_opt.profiling.system import describe_machine
from tac_opt.runtimes.backend import Backend, Call, invoke_all
from tac_opt.runtimes.model import Model
from tac_opt.samples.loading import Sample
from tac_opt.support.outputs import PathLike

_MIN_TURNS, _MAX_TURNS = 9, 101
# After the least number of turns, they go on until this time has passed.
_SECONDS = 0.5
# Quick calls are timed in batches that take this long, so that the clock's cost does not count.
_BATCH_SECONDS = 1e-3


@dataclass(frozen=True)
class Speed:
    #: The model's time over the source's.
    ratio: float
    is_clearly_no_slower: bool


def profiled_backend(config: PathLike) -> Backend | None:
    """Returns the back end to time on, if the config is one set of kernels of this processor."""
    printed = execute("tac-opt", f"--print-config={config}")
    if printed.returncode:
        return None
    device, *others = json.loads(printed.stdout)["devices"]
    runtime = device.get("runtime", {})
    processor = device["cost_model"].get("profile", {}).get("processor")
    if others or not runtime or "delegate" in runtime:
        return None
    if processor != describe_machine()["processor"]:
        return None
    return Backend(runtime["kernels"], runtime["threads"])


def run_seconds(model: Model, backend: Backend, sample: Sample) -> float:
    """Returns the rough time of one run."""
    with runtime_errors(model.label):
        run = _loaded(model, backend, sample)
        return min(_seconds(run, 1, time.perf_counter) for _ in range(2))


class Timer:
    def __init__(self, source: Model, backend: Backend, sample: Sample) -> None:
        self._backend, self._sample = backend, sample
        # CPU time leaves out the waits for other processes, but it adds up over threads.
        self._clock = time.process_time if backend.threads == 1 else time.perf_counter
        with runtime_errors(source.label):
            self._source = _loaded(source, backend, sample)
            once = _seconds(self._source, 1, time.perf_counter)
            self._batch = math.ceil(_BATCH_SECONDS / max(once, 1e-7))
            times = [self._time(self._source) for _ in range(_MIN_TURNS)]
        self.source_us = statistics.median(times) * 1e6

    def compare(self, compiled: Path) -> Speed:
        ratios: list[float] = []
        with runtime_errors(str(compiled)):
            run = _loaded(Model(compiled, trusted=True), self._backend, self._sample)
            end = time.monotonic() + _SECONDS
            while len(ratios) < (_MAX_TURNS if time.monotonic() < end else _MIN_TURNS):
                ratios.append(self._time(run) / self._time(self._source))
        return speed_of(ratios)

    def _time(self, run: Callable[[], object]) -> float:
        return max(_seconds(run, self._batch, self._clock), 1e-9)


def speed_of(ratios: list[float]) -> Speed:
    # Of two equal models, one wins half of the turns, with a deviation of half the count's root.
    wins, count = sum(ratio <= 1 for ratio in ratios), len(ratios)
    return Speed(statistics.median(ratios), wins >= count / 2 + math.sqrt(count))


def _loaded(model: Model, backend: Backend, sample: Sample) -> Callable[[], object]:
    """Returns a function that makes the sample's calls. It has been called once, to warm up."""
    runtime = backend.load(model_path=str(model.path))
    graphs = {entry.signature: entry.graph for entry in model.entries}
    calls = []
    for entry, inputs in sample.items():
        graph = graphs[entry.signature]
        calls.append(Call(runtime, graph.index, graph.inputs).prepare(inputs))
    run = invoke_all(calls)
    run()
    return run


def _seconds(run: Callable[[], object], calls: int, clock: Callable[[], float]) -> float:
    start = clock()
    for _ in range(calls):
        run()
    return (clock() - start) / calls
