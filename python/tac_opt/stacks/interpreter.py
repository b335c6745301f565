"""Runs a file on LiteRT's interpreter, in the manner of a stack."""

from collections.abc import Sequence
from pathlib import Path

from tac_opt.litert import Array, load, schema
from tac_opt.runtimes.backend import Call
from tac_opt.stacks.stack import Runner


def interpreter_runner(model: Path, kernels: str) -> Runner:
    content = model.read_bytes()
    runtime = load(kernels, model_content=content)

    def run(subgraph: int, inputs: Sequence[Array]) -> list[Array]:
        graph = schema.Model.GetRootAs(content).Subgraphs(subgraph)
        call = Call(runtime, subgraph, [graph.Inputs(i) for i in range(graph.InputsLength())])
        call.prepare(inputs).invoke()
        return [call.copy(graph.Outputs(i)) for i in range(graph.OutputsLength())]

    return run
