"""Runs a model and records every op's result in every run of every subgraph.

LiteRT's interpreter shows tensors only after a whole call, when loops have overwritten theirs. So
each subgraph is split into straight-line segments, which run on LiteRT as submodels, while control
flow and state are emulated in Python.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from tac_opt.litert import Array
from tac_opt.runtimes.model import Graph, Model, Op
from tac_opt.runtimes.resources import RESOURCE_OPS, apply_resource_op
from tac_opt.runtimes.submodel import SubmodelRunner, weight_decoders
from tac_opt.support.errors import TacError

CONTROL_OPS = frozenset(
    {"while", "if", "call_once", "stablehlo_while", "stablehlo_case", "stablehlo_composite"}
)
EMULATED_OPS = CONTROL_OPS | RESOURCE_OPS
# A custom op may need XNNPACK, so it runs alone to keep its neighbours off XNNPACK.
_ISOLATED_OPS = EMULATED_OPS | {"custom"}
_MAX_TRIPS = 100_000


@dataclass(eq=False)
class SubgraphRun:
    """One run of a subgraph. Its values are keyed by tensor index."""

    graph: Graph
    caller: "SubgraphRun | None"
    inputs: dict[int, Array]
    #: Ops that only decode weights are left out.
    results: dict[Op, dict[int, Array]] = field(default_factory=dict)
    trips: dict[Op, int] = field(default_factory=dict)
    #: For each write to a variable that had a value: that value, and the new one.
    overwrites: dict[Op, tuple[Array, Array]] = field(default_factory=dict)


@dataclass
class State:
    resources: dict[str, Any] = field(default_factory=dict)
    variable_tensors: dict[Graph, dict[int, Array]] = field(default_factory=dict)
    called_once: set[int] = field(default_factory=set)

    def copy(self) -> "State":
        """Makes a shallow copy, which is safe because no value is changed in place."""
        variables = {graph: dict(values) for graph, values in self.variable_tensors.items()}
        return State(dict(self.resources), variables, set(self.called_once))


class TracingInterpreter:
    def __init__(
        self, model: Model, observe: Callable[[SubgraphRun], None], kernels: str = "optimized"
    ) -> None:
        """`observe` is called with each run of a subgraph when that run ends."""
        self.model = model
        self.state = State()
        self.max_trips = _MAX_TRIPS
        self._observe, self._kernels = observe, kernels
        self._decoders = {graph: weight_decoders(graph) for graph in model.graphs}
        self._segments = {graph: self._split(graph) for graph in model.graphs}
        self._runners: dict[Op, SubmodelRunner] = {}
        self._constants: dict[tuple[Graph, int], dict[int, Array]] = {}

    def reset(self) -> None:
        self.state = State()

    def run(
        self, graph: Graph, inputs: Sequence[Array], caller: SubgraphRun | None = None
    ) -> list[Array]:
        if len(inputs) != len(graph.inputs):
            raise self._error(graph, "it is called with the wrong number of inputs")
        run = SubgraphRun(graph, caller, dict(zip(graph.inputs, inputs, strict=True)))
        values = dict(run.inputs)
        self.adjust(run, None, values)
        for ops in self._segments[graph]:
            if ops[0].kind in EMULATED_OPS:
                operands = [self._value(graph, values, tensor) for tensor in ops[0].operands]
                results = dict(
                    zip(ops[0].outputs, self._emulate(run, ops[0], operands), strict=False)
                )
            else:
                runner = self.runner(graph, ops)
                given = {tensor: self._value(graph, values, tensor) for tensor in runner.inputs}
                results = runner.run(given, self.state.variable_tensors.setdefault(graph, {}))
            self.adjust(run, ops[-1], results)
            values |= results
            self.record(run, ops, results)
        self._observe(run)
        return [self._value(graph, values, tensor) for tensor in graph.outputs]

    def adjust(self, run: SubgraphRun, op: Op | None, values: dict[int, Array]) -> None:
        """Lets a subclass change the run's inputs, or the results of the segment ending in `op`."""

    def record(self, run: SubgraphRun, ops: Sequence[Op], results: dict[int, Array]) -> None:
        """Keeps the results of one segment for the observer."""
        for op in ops:
            run.results[op] = {t: results[t] for t in op.outputs if t in results}

    def ends_segment(self, op: Op) -> bool:
        return op.kind in _ISOLATED_OPS

    def runner(self, graph: Graph, ops: Sequence[Op]) -> SubmodelRunner:
        if ops[0] not in self._runners:
            self._runners[ops[0]] = SubmodelRunner(
                self.model, graph, ops, self._decoders[graph], kernels=self._kernels
            )
        return self._runners[ops[0]]

    def _split(self, graph: Graph) -> list[list[Op]]:
        segments: list[list[Op]] = []
        touched: set[int] = set()
        for op in graph.ops:
            if op.outputs and op.outputs[0] in self._decoders[graph]:
                continue
            if (
                not segments
                or op.kind in _ISOLATED_OPS
                or self.ends_segment(segments[-1][-1])
                or not touched.isdisjoint(op.outputs)
            ):
                segments.append([])
                touched.clear()
            segments[-1].append(op)
            touched.update(op.operands, op.outputs)
        return segments

    def _value(self, graph: Graph, values: dict[int, Array], index: int) -> Array:
        if index in values:
            return values[index]
        tensor = graph.tensors[index]
        if index not in graph.computed or index in self._decoders[graph]:
            if tensor.table.isVariable or (graph, index) not in self._constants:
                runner = SubmodelRunner(self.model, graph, [], self._decoders[graph], [index])
                state = self.state.variable_tensors.setdefault(graph, {})
                self._constants[graph, index] = runner.run({}, state)
            if index in self._constants[graph, index]:
                return self._constants[graph, index][index]
        raise self._error(
            graph,
            f"nothing gives tensor '{tensor.name}' a {tensor.type} value that Python can hold",
        )

    def _emulate(self, run: SubgraphRun, op: Op, values: list[Array]) -> list[Array]:
        def call(index: int, arguments: list[Array]) -> list[Array]:
            ancestor: SubgraphRun | None = run
            while ancestor and ancestor.graph.index != index:
                ancestor = ancestor.caller
            if ancestor or not 0 <= index < len(self.model.graphs):
                raise self._error(run.graph, f"{op.kind} cannot call subgraph {index}")
            return self.run(self.model.graphs[index], arguments, run)

        options = op.options
        has_options = type(options).__name__.lower() == f"{op.kind.replace('_', '')}optionst"
        if not has_options and op.kind in CONTROL_OPS | {"var_handle", "hashtable"}:
            raise self._error(run.graph, f"{op.kind} has no options of its own")
        match op.kind:
            case "while" | "stablehlo_while":
                run.trips[op] = 0
                while call(options.condSubgraphIndex, values)[0].all():
                    if run.trips[op] == self.max_trips:
                        raise TacError(
                            f"{self.model.label}: subgraph {run.graph.index}: a loop has not ended "
                            f"after {self.max_trips} trips; give samples that end it sooner"
                        )
                    values = call(options.bodySubgraphIndex, values)
                    run.trips[op] += 1
                return values
            case "if":
                branch = options.thenSubgraphIndex if values[0].all() else options.elseSubgraphIndex
                return call(branch, values[1:])
            case "stablehlo_case":
                branches, choice = options.branchSubgraphIndices, values[0].item()
                return call(branches[choice if 0 <= choice < len(branches) else -1], values[1:])
            case "stablehlo_composite":
                return call(options.decompositionSubgraphIndex, values)
            case "call_once":
                if options.initSubgraphIndex not in self.state.called_once:
                    self.state.called_once.add(options.initSubgraphIndex)
                    call(options.initSubgraphIndex, [])
                return []
            case "assign_variable" if values[0].item() in self.state.resources:
                run.overwrites[op] = self.state.resources[values[0].item()], values[1]
        try:
            return apply_resource_op(op, values, self.state.resources)
        except KeyError as error:
            raise TacError(
                f"{self.model.label}: subgraph {run.graph.index}: {op.kind} reads a resource that "
                "nothing has written; give samples for the signature that writes it"
            ) from error

    def _error(self, graph: Graph, problem: str) -> TacError:
        return TacError(
            f"{self.model.label}: subgraph {graph.index}: {problem}; export the model without that"
        )
