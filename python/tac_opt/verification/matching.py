"""Matches the tensors of a compiled model to those of its source by name."""

from collections import Counter, defaultdict

from tac_opt.litert import Array
from tac_opt.runtimes.call_sequence import Step
from tac_opt.runtimes.model import Entry, Graph, Model, Tensor
from tac_opt.runtimes.program import Program
from tac_opt.runtimes.tracing import SubgraphRun, TracingInterpreter

_CONVERSION_SUFFIXES = ("/quantized", "/float")


class MatchedTensors:
    """Dequantized values for one run of a source subgraph, by the source's tensor indices."""

    def __init__(self, indices: dict[str, int]) -> None:
        self._indices = indices
        #: A tensor may exist both in float and quantized, so both values are kept.
        self.widest: dict[int, Array] = {}
        self.narrowest: dict[int, Array] = {}
        #: Maps each result to the operand values that its op read.
        self.operands: dict[int, dict[int, Array]] = {}

    def add(self, run: SubgraphRun) -> None:
        values = self._record(run.graph, run.inputs)
        for op, stored in run.results.items():
            operands = dict(values[tensor] for tensor in op.operands if tensor in values)
            results = self._record(run.graph, stored)
            for index, _ in results.values():
                # A conversion has the same source tensor on both sides.
                if index not in operands and op.kind != "stablehlo_composite":
                    self.operands.setdefault(index, operands)
            values |= results

    def _record(self, graph: Graph, stored: dict[int, Array]) -> dict[int, tuple[int, Array]]:
        matched = {}
        for position, value in stored.items():
            tensor = graph.tensors[position]
            if (index := self._source_index(tensor)) is not None:
                real = tensor.dequantize(value)
                is_narrow = tensor.is_quantized or tensor.type == "float16"
                (self.narrowest if is_narrow else self.widest)[index] = real
                (self.widest if is_narrow else self.narrowest).setdefault(index, real)
                matched[position] = index, real
        return matched

    def _source_index(self, tensor: Tensor) -> int | None:
        names = [
            tensor.name,
            *(tensor.name.removesuffix(suffix) for suffix in _CONVERSION_SUFFIXES),
        ]
        return next((self._indices[name] for name in names if name in self._indices), None)


class ProgramTracer:
    """Runs a compiled program, and groups the values that it computes by source subgraph."""

    def __init__(self, source: Model, program: Program, kernels: str) -> None:
        self._source, self._program, self._kernels = source, program, kernels
        self._indices = {graph: _unique_names(graph) for graph in source.graphs}
        self._interpreters: dict[Model, TracingInterpreter] = {}
        self._runs: list[SubgraphRun] = []

    def reset(self) -> None:
        for interpreter in self._interpreters.values():
            interpreter.reset()

    def trace(
        self, entry: Entry, inputs: list[Array]
    ) -> tuple[list[Array], dict[Graph, list[MatchedTensors]]]:
        """Returns the outputs, and the matched tensors of each run of each source subgraph."""
        self._runs.clear()
        outputs = self._program.sequences[entry.signature].run(entry, inputs, self._call)
        found: dict[SubgraphRun | None, MatchedTensors] = {}
        by_graph = defaultdict(list)
        for run in self._runs:
            owner = run
            while owner.caller and self._is_partition(owner.graph):
                owner = owner.caller
            # The steps of a schedule together are one run of the entry.
            key = owner if owner.caller else None
            if graph := (self._source_graph(owner.graph) if key else entry.graph):
                if key not in found:
                    found[key] = MatchedTensors(self._indices[graph])
                    by_graph[graph].append(found[key])
                found[key].add(run)
        return outputs, by_graph

    def _call(self, step: Step, inputs: list[Array]) -> list[Array]:
        if step.model not in self._interpreters:
            self._interpreters[step.model] = TracingInterpreter(
                step.model, self._runs.append, self._kernels
            )
        return self._interpreters[step.model].run(step.entry.graph, inputs)

    def _is_partition(self, graph: Graph) -> bool:
        is_added = graph.index >= len(self._source.graphs) or not self._source_graph(graph)
        return self._program.is_one_file and is_added

    def _source_graph(self, graph: Graph) -> Graph | None:
        same_name = [other for other in self._source.graphs if other.name == graph.name]
        # A subgraph keeps its index unless an earlier one, such as an unrolled body, is gone.
        if self._program.is_one_file and len(same_name) > 1:
            same_name = [other for other in same_name if other.index == graph.index]
        return same_name[0] if len(same_name) == 1 else None


def _unique_names(graph: Graph) -> dict[str, int]:
    names = {index: graph.tensors[index].name for index in graph.computed}
    counts = Counter(names.values())
    return {name: index for index, name in names.items() if name and counts[name] == 1}
