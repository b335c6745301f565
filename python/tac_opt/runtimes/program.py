"""Represents any output of tac-opt as a sequence of model calls for each signature."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from tac_opt.litert import Array, load, read_tensor, runtime_errors
from tac_opt.runtimes.backend import Backend, Call
from tac_opt.runtimes.call_sequence import CallSequence, Step
from tac_opt.runtimes.model import Entry, Model, Tensor
from tac_opt.runtimes.schedule import read_schedule
from tac_opt.support.errors import TacError


@dataclass
class Program:
    label: str
    #: The call sequence of each signature.
    sequences: dict[str | None, CallSequence]
    is_one_file: bool
    #: For a schedule, each device's model and the back end that its costs were measured on.
    models: dict[str, Model] = field(default_factory=dict)
    runtimes: dict[str, Backend] = field(default_factory=dict)

    def sequence_for(self, source: Model, entry: Entry) -> CallSequence:
        sequence = self.sequences.get(entry.signature)
        name = f"signature '{entry.signature}'" if entry.signature else "unnamed entry"
        remedy = f"name an output that tac-opt made from {source.label}"
        if sequence is None:
            raise TacError(f"{self.label}: it lacks the source's {name}; {remedy}")
        counts = len(entry.graph.inputs), len(entry.graph.outputs)
        if (len(sequence.inputs), len(sequence.outputs)) != counts:
            raise TacError(f"{self.label}: the {name} has other inputs or outputs; {remedy}")
        for index, tensor in _matching_inputs(entry, sequence):
            if entry.graph.tensors[index].shape_signature != tensor.shape_signature:
                raise TacError(f"{self.label}: input '{tensor.name}' has another shape; {remedy}")
        return sequence

    def fix_input_shapes_of(self, source: Model) -> None:
        """Gives the source's inputs the sizes that `--input-shape` fixed in this program."""
        for entry in source.entries:
            sequence = self.sequences.get(entry.signature)
            for index, fixed in _matching_inputs(entry, sequence) if sequence else ():
                original = entry.graph.tensors[index]
                has_rank = original.shape or original.table.hasRank
                if -1 not in fixed.shape_signature and (
                    len(original.shape) == len(fixed.shape) or not has_rank
                ):
                    entry.graph.tensors[index] = replace(
                        original, shape=fixed.shape, shape_signature=fixed.shape_signature
                    )


def _matching_inputs(entry: Entry, sequence: CallSequence) -> Iterator[tuple[int, Tensor]]:
    """Yields each input of the source's entry with each tensor that receives it in a step."""
    indices = dict(zip(sequence.inputs, entry.graph.inputs, strict=False))
    for step in sequence.steps:
        for wire, index in zip(step.inputs, step.entry.graph.inputs, strict=True):
            if wire in indices:
                yield indices[wire], step.entry.graph.tensors[index]


def open_schedule(folder: Path) -> Program:
    schedule = read_schedule(folder)
    return Program(
        str(folder),
        schedule.sequences,
        is_one_file=False,
        models=schedule.models,
        runtimes=schedule.runtimes,
    )


def flat_program(model: Model) -> Program:
    sequences = {}
    for entry in model.entries:
        inputs = [f"input{index}" for index in range(len(entry.graph.inputs))]
        outputs = [f"output{index}" for index in range(len(entry.graph.outputs))]
        sequences[entry.signature] = CallSequence(
            inputs, outputs, [Step(model, entry, inputs, outputs)]
        )
    return Program(model.label, sequences, is_one_file=True)


class Interpreters:
    """Runs steps on the stock interpreter, with each file exactly as it is."""

    def __init__(self, kernels: str) -> None:
        self._kernels = kernels
        self._loaded: dict[Model, Any] = {}

    def reset(self) -> None:
        # The only way to reset resource variables is to create a new interpreter.
        self._loaded.clear()

    def call(self, step: Step, inputs: list[Array]) -> list[Array]:
        graph = step.entry.graph
        with runtime_errors(
            f"{step.model.label}: subgraph {graph.index}, on the {self._kernels} kernels"
        ):
            if step.model not in self._loaded:
                self._loaded[step.model] = load(self._kernels, model_path=str(step.model.path))
            runtime = self._loaded[step.model]
            if graph.index:
                # The signature runner would list every signature of the model on each call.
                call = Call(runtime, graph.index, graph.inputs)
                call.prepare(inputs).invoke()
                return [call.copy(tensor) for tensor in graph.outputs]
            for tensor, value in zip(graph.inputs, inputs, strict=True):
                runtime.resize_tensor_input(tensor, np.array(value.shape, np.int32))
            runtime.allocate_tensors()
            for tensor, value in zip(graph.inputs, inputs, strict=True):
                if value.size:
                    runtime.set_tensor(tensor, value)
            runtime.invoke()
            return [read_tensor(runtime, tensor) for tensor in graph.outputs]
