"""Runs a model many times with one part of it disturbed, and repeats as little as possible.

The ops are split into about as many chunks as each has ops, up to a limit. A chunk that reads the
very arrays that it read in an undisturbed run returns that run's results. The chunk with the
disturbance runs op by op, and each later one runs whole.
"""

import copy
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from tac_opt.litert import Array
from tac_opt.runtimes.model import Graph, Model, Op
from tac_opt.runtimes.submodel import SubmodelRunner
from tac_opt.runtimes.tracing import EMULATED_OPS, SubgraphRun, TracingInterpreter

Change = Callable[[Array], Array]
Values = dict[int, Array]

# Each chunk needs probes of its own, so without a limit the time would grow faster than the ops.
_MAX_CHUNKS = 32


class OpRunner(Protocol):
    inputs: list[int]

    def run(self, values: Mapping[int, Array], state: Values) -> Values: ...


@dataclass
class Disturbance:
    graph: Graph
    #: Changes to tensors, which all their readers see.
    tensors: dict[int, Change] = field(default_factory=dict)
    #: Changes to one operand of one op, as its tensor and the change.
    operands: dict[Op, tuple[int, Change]] = field(default_factory=dict)
    #: The same for a constant operand.
    constants: dict[Op, tuple[int, Change]] = field(default_factory=dict)
    #: What runs in the place of an op.
    replacements: dict[Op, OpRunner] = field(default_factory=dict)


class _Chunk:
    def __init__(self, owner: "Replayer", graph: Graph, ops: Sequence[Op]) -> None:
        self._owner, self._graph, self._ops = owner, graph, ops
        self._members = set(ops)
        self._results = {tensor for op in ops for tensor in op.outputs}
        self._outputs = sorted(self._results & owner.exposed[graph])
        self._whole = owner.new_runner(graph, ops, self._outputs or None)
        self.inputs = self._whole.inputs
        self._is_pure = not self._whole.variables and ops[0].kind != "custom"
        #: Undisturbed runs, by the identities of their inputs. Each entry keeps those alive.
        self._known: dict[tuple[int, ...], tuple[Mapping[int, Array], Values]] = {}

    def run(self, values: Mapping[int, Array], state: Values) -> Values:
        change = self._owner.disturbance
        if change and change.graph is self._graph and self._is_touched_by(change):
            return self._run_each_op(change, dict(values), state)
        key = tuple(map(id, values.values()))
        if key in self._known:
            return dict(self._known[key][1])
        results = self._whole.run(values, state)
        if change is None and self._is_pure:
            self._known[key] = values, results
            self._owner.stored_bytes += sum(value.nbytes for value in results.values())
        return dict(results)

    def _is_touched_by(self, change: Disturbance) -> bool:
        ops = [*change.operands, *change.constants, *change.replacements]
        return not (self._results.isdisjoint(change.tensors) and self._members.isdisjoint(ops))

    def _run_each_op(self, change: Disturbance, values: Values, state: Values) -> Values:
        for op in self._ops:
            runner = change.replacements.get(op) or self._owner.runner_of_op(self, self._graph, op)
            given = {tensor: values[tensor] for tensor in runner.inputs}
            if op in change.operands:
                tensor, alter = change.operands[op]
                given[tensor] = alter(given[tensor])
            for tensor, value in runner.run(given, state).items():
                alter_result = change.tensors.get(tensor)
                values[tensor] = alter_result(value) if alter_result else value
        return {tensor: values[tensor] for tensor in self._outputs}


class Replayer(TracingInterpreter):
    def __init__(self, model: Model, watched: Mapping[Graph, set[int]], kernels: str) -> None:
        self._watched = watched
        self._ends = {op for graph in model.graphs for op in _chunk_ends(graph)}
        super().__init__(model, lambda _: None, kernels)
        #: The values of the watched tensors in the latest runs of their subgraphs.
        self.seen: dict[tuple[Graph, int], Array] = {}
        self.disturbance: Disturbance | None = None
        self.stored_bytes = 0
        #: The tensors that leave their chunk.
        self.exposed = {graph: self._exposed_in(graph) for graph in model.graphs}
        self._chunks: dict[Op, _Chunk] = {}
        self._open_chunk: _Chunk | None = None
        self._single_ops: dict[Op, SubmodelRunner] = {}
        self._altered_ops: dict[Op, SubmodelRunner] = {}

    def disturb(self, disturbance: Disturbance | None) -> None:
        self.disturbance = disturbance
        self._altered_ops.clear()

    def chunks_of(self, graph: Graph) -> list[list[Op]]:
        return self._segments[graph]

    def is_stored(self, graph: Graph, index: int) -> bool:
        """Whether the tensor is a float constant in the file, so that it can be changed."""
        tensor = graph.tensors[index]
        is_dense = tensor.data is not None and not tensor.table.sparsity
        return tensor.type == "float32" and (is_dense or index in self._decoders[graph])

    def ends_segment(self, op: Op) -> bool:
        return op in self._ends or super().ends_segment(op)

    def runner(self, graph: Graph, ops: Sequence[Op]) -> Any:
        if ops[0] not in self._chunks:
            self._chunks[ops[0]] = _Chunk(self, graph, ops)
        return self._chunks[ops[0]]

    def adjust(self, run: SubgraphRun, op: Op | None, values: Values) -> None:
        change = self.disturbance
        if change and change.graph is run.graph and (op is None or op.kind in EMULATED_OPS):
            for tensor in values.keys() & change.tensors.keys():
                values[tensor] = change.tensors[tensor](values[tensor])

    def record(self, run: SubgraphRun, ops: Sequence[Op], results: Values) -> None:
        watched = self._watched.get(run.graph, ())
        self.seen |= {(run.graph, t): value for t, value in results.items() if t in watched}

    def new_runner(
        self, graph: Graph, ops: Sequence[Op], outputs: Sequence[int] | None = None
    ) -> SubmodelRunner:
        decoders = self._decoders[graph]
        return SubmodelRunner(self.model, graph, ops, decoders, (), self._kernels, outputs)

    def runner_of_op(self, chunk: _Chunk, graph: Graph, op: Op) -> SubmodelRunner:
        """Only one chunk at a time has a runner for each op, since those hold all its tensors."""
        if chunk is not self._open_chunk:
            self._open_chunk = chunk
            self._single_ops.clear()
        if self.disturbance and op in self.disturbance.constants:
            if op not in self._altered_ops:
                with self._altered_constant(graph, *self.disturbance.constants[op]):
                    self._altered_ops[op] = self.new_runner(graph, [op])
            return self._altered_ops[op]
        if op not in self._single_ops:
            self._single_ops[op] = self.new_runner(graph, [op])
        return self._single_ops[op]

    @contextmanager
    def _altered_constant(self, graph: Graph, index: int, alter: Change) -> Iterator[None]:
        """Changes the constant in place for a while, since a copy of a large graph is slow."""
        tensor = graph.tensors[index]
        if tensor.data is None:
            weights = SubmodelRunner(self.model, graph, [], self._decoders[graph], [index])
            values = weights.run({}, {})[index]
        else:
            values = tensor.data[: 4 * math.prod(tensor.shape)].view("<f4").reshape(tensor.shape)
        table = copy.copy(tensor.table)
        # No other tensor has this buffer.
        table.buffer = -1
        data = alter(values).ravel().view(np.uint8)
        graph.tensors[index] = replace(tensor, table=table, data=data)
        try:
            yield
        finally:
            graph.tensors[index] = tensor

    def _exposed_in(self, graph: Graph) -> set[int]:
        exposed = {*graph.outputs, *self._watched.get(graph, ())}
        for ops in self._segments[graph]:
            own = {tensor for op in ops for tensor in op.outputs}
            exposed.update(tensor for op in ops for tensor in op.operands if tensor not in own)
        return exposed


def _chunk_ends(graph: Graph) -> list[Op]:
    """Ends each chunk at a small result, since results are copied from one chunk to the next."""

    def size(op: Op) -> float:
        if all(graph.tensors[tensor].is_constant for tensor in op.operands):
            return math.inf
        return sum(math.prod(graph.tensors[tensor].shape) for tensor in op.outputs)

    length = max(math.isqrt(len(graph.ops)), len(graph.ops) // _MAX_CHUNKS, 4)
    starts = range(length, len(graph.ops), length)
    return [min(graph.ops[start - length // 2 : start], key=size) for start in starts]
