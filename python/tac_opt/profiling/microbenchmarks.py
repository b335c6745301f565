"""Builds single-op models to time, from generated ops and from the ops of a user's model."""

import math
import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tac_opt.litert import Array
from tac_opt.profiling.generated import generate
from tac_opt.profiling.op_builder import noise
from tac_opt.profiling.workloads import Workload, workloads_of, workloads_on_sample
from tac_opt.runtimes.backend import Backend, Call
from tac_opt.runtimes.model import Graph, Model, Op, Tensor
from tac_opt.runtimes.submodel import Submodel, weight_decoders
from tac_opt.runtimes.tracing import EMULATED_OPS, SubgraphRun, TracingInterpreter
from tac_opt.samples.loading import Data, Sample, first_sample
from tac_opt.support.outputs import PathLike, write_scratch

# Larger inputs are replaced by shared random data, so that many models fit in memory.
_LARGEST_KEPT_BYTES = 1 << 16


@dataclass
class Microbenchmark:
    submodel: Submodel
    inputs: list[Array]
    boundary_bytes: int

    def load(self, backend: Backend) -> Call:
        submodel = self.submodel
        tensors = [submodel.indices[tensor] for tensor in submodel.inputs]
        call = Call(backend.load(model_content=submodel.to_bytes()), 0, tensors)
        call.prepare(self.inputs).invoke()
        return call

    def is_delegated(self, call: Call) -> bool:
        submodel = self.submodel
        return any(call.delegates(submodel.indices[tensor]) for tensor in submodel.outputs)


def _microbenchmark(graph: Graph, submodel: Submodel, inputs: list[Array]) -> Microbenchmark:
    outputs = [graph.tensors[tensor] for tensor in submodel.outputs]
    bits = [math.prod(t.shape) * int(re.sub(r"\D", "", t.type) or 8) for t in outputs]
    return Microbenchmark(submodel, inputs, sum(value.nbytes for value in inputs) + sum(bits) // 8)


def stored_benchmarks(model: Model) -> dict[Workload, Microbenchmark]:
    """Returns the ops that take random values, in the shapes that the file stores."""
    benchmarks = {}
    decoders = [weight_decoders(graph) for graph in model.graphs]
    for (subgraph, position), workload in workloads_of(model.path).items():
        graph = model.graphs[subgraph]
        op = graph.ops[position]
        if workload in benchmarks or op.kind in EMULATED_OPS:
            continue
        submodel = Submodel(model, graph, [op], decoders[subgraph])
        tensors = [graph.tensors[tensor] for tensor in submodel.inputs]
        # Other integers may be sizes. A lookup checks its positions.
        if all(map(_is_number, tensors)) or op.kind == "embedding_lookup":
            inputs = [noise(tensor.shape, tensor.type) for tensor in tensors]
            benchmarks[workload] = _microbenchmark(graph, submodel, inputs)
    return benchmarks


def generated_benchmarks(kinds: Collection[str], scratch: Path) -> dict[Workload, Microbenchmark]:
    benchmarks: dict[Workload, Microbenchmark] = {}
    for generated in generate(kinds):
        path = write_scratch(scratch / "generated.tflite", generated.to_bytes())
        benchmarks |= stored_benchmarks(Model(path, trusted=True))
    return benchmarks


@dataclass
class ProfiledModel:
    """A user's model, with the ops that one call of each signature runs."""

    model: Model
    sample: Sample
    benchmarks: dict[Workload, Microbenchmark] = field(default_factory=dict)
    #: Its ops in other formats, and the ops that rewrites give for them.
    variants: dict[Workload, Microbenchmark] = field(default_factory=dict)
    counts: Counter[Workload] = field(default_factory=Counter)
    #: Maps a workload with the file's stale shapes to the workload with the shapes at run time.
    aliases: dict[Workload, Workload] = field(default_factory=dict)

    def load(self, backend: Backend) -> list[Call]:
        return load_calls(self.model, self.sample, backend)


def load_calls(model: Model, sample: Sample, backend: Backend) -> list[Call]:
    runtime, calls = backend.load(model_path=str(model.path)), []
    for entry, inputs in sample.items():
        calls.append(Call(runtime, entry.graph.index, entry.graph.inputs).prepare(inputs))
        calls[-1].invoke()
    return calls


def extract_ops(path: PathLike, data: Data | None, scratch: Path) -> ProfiledModel:
    model = Model(path)
    profiled = ProfiledModel(model, first_sample(model, data))
    workloads = workloads_on_sample(model, profiled.sample, scratch)
    if all(
        entry.graph.tensors[tensor].shape == value.shape
        for entry, inputs in profiled.sample.items()
        for tensor, value in zip(entry.graph.inputs, inputs, strict=True)
    ):
        profiled.aliases = _aliases(workloads_of(path), workloads)
    decoders = {graph: weight_decoders(graph) for graph in model.graphs}

    def add(graph: Graph, op: Op, workload: Workload, values: Mapping[int, Array]) -> None:
        submodel = Submodel(model, graph, [op], decoders[graph])
        if all(tensor in values for tensor in submodel.inputs):
            inputs = [_benchmark_input(graph.tensors[t], values[t]) for t in submodel.inputs]
            profiled.benchmarks[workload] = _microbenchmark(graph, submodel, inputs)

    def observe(run: SubgraphRun) -> None:
        values = run.inputs | {t: v for made in run.results.values() for t, v in made.items()}
        for position, op in enumerate(run.graph.ops):
            workload = workloads.get((run.graph.index, position))
            if workload and op in run.results:
                profiled.counts[workload] += 1
                if workload not in profiled.benchmarks and op.kind not in EMULATED_OPS:
                    add(run.graph, op, workload, values)

    interpreter = TracingInterpreter(model, observe)
    for entry, inputs in profiled.sample.items():
        interpreter.run(entry.graph, inputs)
    return profiled


def _aliases(
    stored: Mapping[Any, Workload], real: Mapping[Any, Workload]
) -> dict[Workload, Workload]:
    pairs = {stored[position]: workload for position, workload in real.items()}
    unclear = {
        stored[position]
        for position, workload in real.items()
        if pairs[stored[position]] != workload
    }
    return {
        alias: workload
        for alias, workload in pairs.items()
        if alias != workload and alias not in unclear
    }


def _is_number(tensor: Tensor) -> bool:
    return tensor.type == "float32" or tensor.is_quantized


def _benchmark_input(tensor: Tensor, value: Array) -> Array:
    is_large = value.nbytes > _LARGEST_KEPT_BYTES
    return noise(value.shape, tensor.type) if _is_number(tensor) and is_large else value
