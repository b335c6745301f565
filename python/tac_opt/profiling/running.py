"""Times the output of `tac-opt --emit-devices`, with each device on its own back end."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from tac_opt.litert import Array, runtime_errors
from tac_opt.runtimes.backend import Backend, Call
from tac_opt.runtimes.call_sequence import CallSequence
from tac_opt.runtimes.model import Entry, Graph, Tensor
from tac_opt.runtimes.program import Program, open_schedule
from tac_opt.runtimes.schedule import choose_backends
from tac_opt.samples.loading import Data, first_sample
from tac_opt.support.errors import TacError
from tac_opt.support.outputs import PathLike

_MIN_RUNS, _MAX_RUNS = 10, 10_000
_SECONDS = 1.0
_REMEDY = "Choose a back end with its kernels, as in --device=NAME=optimized"


@dataclass(frozen=True)
class PartitionTime:
    name: str
    device: str
    #: The time to copy the partition's inputs from earlier partitions.
    moves_us: float
    measured_us: float
    predicted_us: float | None


@dataclass(frozen=True)
class Timing:
    """The measured and predicted times of one signature."""

    signature: str | None
    runs: int
    partitions: list[PartitionTime]
    #: The total, including the copies between partitions.
    measured_us: float
    predicted_us: float | None

    @property
    def predicted_moves_us(self) -> float | None:
        steps = sum(partition.predicted_us or 0 for partition in self.partitions)
        return None if self.predicted_us is None else max(round(self.predicted_us - steps, 3), 0)


@dataclass(frozen=True)
class Execution:
    #: Maps each device to the back end that ran its model.
    backends: dict[str, str]
    #: The devices whose costs do not come from a profile of that back end.
    unprofiled: list[str]
    timings: list[Timing]


class LoadedSequence:
    """A call sequence that has run once, and so can run again without allocating."""

    def __init__(
        self, sequence: CallSequence, runtimes: Mapping[str, Any], inputs: Mapping[str, Array]
    ) -> None:
        self.sequence = sequence
        self._steps: list[tuple[Call, list[tuple[int, Call, int]]]] = []
        values = dict(inputs)
        producers: dict[str, tuple[Call, int]] = {}
        for step in sequence.steps:
            graph = step.entry.graph
            with runtime_errors(f"{step.model.label}: {step.entry.signature}", _REMEDY):
                call = Call(runtimes[step.device], graph.index, graph.inputs)
                call.prepare([values[wire] for wire in step.inputs]).invoke()
                for wire, tensor in zip(step.outputs, graph.outputs, strict=True):
                    values[wire] = call.copy(tensor)
                    producers[wire] = call, tensor
            # Strings cannot be viewed, so they keep the value that the first run gave them.
            moves = [
                (tensor, *producers[wire])
                for wire, tensor in zip(step.inputs, graph.inputs, strict=True)
                if wire in producers and values[wire].size and values[wire].dtype.kind not in "OSU"
            ]
            self._steps.append((call, moves))

    def run(self) -> list[int]:
        """Returns timestamps: one at the start, then one after each step's copies and its call."""
        clock = time.perf_counter_ns
        timestamps = [clock()]
        for call, moves in self._steps:
            for tensor, producer, produced in moves:
                call.set(tensor, producer.view(produced))
            timestamps.append(clock())
            call.invoke()
            timestamps.append(clock())
        return timestamps


def load_sequences(
    program: Program, backends: Mapping[str, Backend], data: Data | None
) -> dict[str | None, LoadedSequence]:
    runtimes = {}
    for device, model in program.models.items():
        with runtime_errors(model.label, _REMEDY):
            runtimes[device] = backends[device].load(model_path=str(model.path))
    loaded = {}
    for entry, inputs in first_sample(_Interface(program), data).items():
        wires = dict(zip((tensor.name for tensor in entry.graph.tensors), inputs, strict=True))
        loaded[entry.signature] = LoadedSequence(
            program.sequences[entry.signature], runtimes, wires
        )
    return loaded


class _Interface:
    """The source model's inputs, reconstructed from the steps that read them."""

    def __init__(self, program: Program) -> None:
        self.label = program.label
        #: Its metadata says how photos and sounds become inputs.
        self.root = next((model.root for model in program.models.values()), None)
        self.entries = [self._entry(*pair) for pair in program.sequences.items()]

    @staticmethod
    def _entry(signature: str | None, sequence: CallSequence) -> Entry:
        tensors: dict[str, Tensor] = {}
        inputs = set(sequence.inputs)
        for step in sequence.steps:
            graph = step.entry.graph
            for wire, index in zip(step.inputs, graph.inputs, strict=True):
                if wire in inputs:
                    tensors[wire] = replace(graph.tensors[index], name=wire)
        graph = Graph(0, "", list(tensors.values()), [], list(range(len(tensors))), [])
        return Entry(signature, graph, {}, {})


def run(
    folder: PathLike,
    data: Data | None = None,
    *,
    devices: Mapping[str, Backend] | None = None,
    threads: int | None = None,
    runs: int | None = None,
    allow_cpu: bool = False,
) -> Execution:
    """Runs each signature on the first sample of `data`, or else on a random one.

    The steps run one at a time, on the interpreter. A device whose schedule names an accelerator
    is an error, unless `devices` gives it a back end or `allow_cpu` is set.
    """
    if runs is not None and runs < 1:
        raise TacError(f"--runs is {runs}; give 1 or more")
    program = open_schedule(Path(folder))
    backends = choose_backends(folder, devices or {}, threads, allow_cpu)
    sequences = load_sequences(program, backends, data)
    with runtime_errors(program.label, _REMEDY):
        timings = [_time(signature, sequence, runs) for signature, sequence in sequences.items()]
    profiled = {device: backend.to_json() for device, backend in program.runtimes.items()}
    return Execution(
        {device: str(backend) for device, backend in backends.items()},
        [
            device
            for device, backend in backends.items()
            if profiled.get(device) != backend.to_json()
        ],
        timings,
    )


def _time(signature: str | None, loaded: LoadedSequence, runs: int | None) -> Timing:
    timestamps: list[list[int]] = []
    end = time.monotonic() + _SECONDS
    while len(timestamps) < (runs or (_MAX_RUNS if time.monotonic() < end else _MIN_RUNS)):
        timestamps.append(loaded.run())
    spans = np.diff(timestamps, axis=1) / 1e3
    # Whole runs are kept or dropped, so that the parts add up to the total.
    quickest = np.argsort(spans.sum(axis=1))[: max(len(timestamps) // 2, 1)]
    pairs = spans[quickest].mean(axis=0).reshape(-1, 2).tolist()
    partitions = [
        PartitionTime(step.entry.signature or "", step.device, moves, call, step.predicted_us)
        for step, (moves, call) in zip(loaded.sequence.steps, pairs, strict=True)
    ]
    total = sum(partition.moves_us + partition.measured_us for partition in partitions)
    return Timing(signature, len(timestamps), partitions, total, loaded.sequence.predicted_us)
