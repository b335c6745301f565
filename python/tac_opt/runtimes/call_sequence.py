"""The sequence of model calls that implements one signature of the source model."""

from collections.abc import Callable
from dataclasses import dataclass

from tac_opt.litert import Array
from tac_opt.runtimes.model import Entry, Model, Tensor


@dataclass
class Step:
    model: Model
    entry: Entry
    #: The names of the wires between steps, in the order of the subgraph's inputs and outputs.
    inputs: list[str]
    outputs: list[str]
    device: str = ""
    predicted_us: float | None = None


@dataclass
class CallSequence:
    inputs: list[str]
    outputs: list[str]
    steps: list[Step]
    predicted_us: float | None = None

    def run(
        self, source: Entry, inputs: list[Array], call: Callable[[Step, list[Array]], list[Array]]
    ) -> list[Array]:
        """Takes inputs in the types of `source`, and returns dequantized outputs."""
        tensors = [source.graph.tensors[index] for index in source.graph.inputs]
        wires = dict(zip(self.inputs, zip(tensors, inputs, strict=True), strict=True))
        for step in self.steps:
            graph = step.entry.graph
            arguments = [
                _converted(*wires[wire], graph.tensors[index])
                for wire, index in zip(step.inputs, graph.inputs, strict=True)
            ]
            results = call(step, arguments)
            for wire, index, value in zip(step.outputs, graph.outputs, results, strict=True):
                wires[wire] = graph.tensors[index], value
        return [wires[wire][0].dequantize(wires[wire][1]) for wire in self.outputs]


def _converted(tensor: Tensor, value: Array, wanted: Tensor) -> Array:
    return (
        value if tensor.encoding == wanted.encoding else wanted.to_storage(tensor.dequantize(value))
    )
