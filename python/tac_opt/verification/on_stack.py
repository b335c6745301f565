"""Runs a compiled model with one device's ops on that device's real software.

The stack must take every op that the plan gave the device, so nothing can fall back to the CPU.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from tac_opt.litert import Array
from tac_opt.runtimes.call_sequence import Step
from tac_opt.runtimes.model import Graph, Model, Op
from tac_opt.runtimes.program import Interpreters, Program
from tac_opt.runtimes.submodel import Submodel, weight_decoders
from tac_opt.runtimes.tracing import EMULATED_OPS, TracingInterpreter
from tac_opt.stacks.plugin import NPU_CALL, VendorPlugin, composite_name
from tac_opt.stacks.process import StackProcess
from tac_opt.stacks.stack import RefusalError, UnrunnableError
from tac_opt.support.errors import TacError, quoted


@dataclass(frozen=True)
class RefusedOp:
    subgraph: int
    op: str
    name: str
    reason: str


class StackRefusalError(TacError):
    """The stack refuses ops that the plan gave to its device. `ops` has a `RefusedOp` for each."""

    def __init__(self, message: str, ops: Sequence[RefusedOp]) -> None:
        super().__init__(message)
        self.ops = list(ops)


@dataclass(frozen=True)
class _Placement:
    #: The names of the devices that run any op.
    devices: list[str]
    device_of: Mapping[Op, str]


def _placement_of(model: Model) -> _Placement | None:
    """Reads the placement that tac-opt leaves in a flat model."""
    entries = [own for own in model.root.metadata or [] if own.name == b"tac_placement"]
    if not entries:
        return None
    try:
        data = model.buffer_bytes(entries[0].buffer)
        content = json.loads(b"" if data is None else data.tobytes())
        device_of = {
            op: str(content["devices"][device])
            for graph, own in zip(model.graphs, content["subgraphs"], strict=True)
            for op, device in zip(graph.ops, own["device"], strict=True)
        }
    except (LookupError, TypeError, ValueError) as error:
        raise TacError(
            f"{model.label}: its tac_placement does not fit it; compile it again"
        ) from error
    return _Placement(list(dict.fromkeys(device_of.values())), device_of)


class StackRunner:
    """Runs a program's steps. Those of other devices run on LiteRT's default interpreter."""

    def __init__(
        self, stack: StackProcess, program: Program, device: str | None, folder: Path
    ) -> None:
        self._stack, self._program, self._folder = stack, program, folder
        self._host = Interpreters("xnnpack")
        #: The file that the stack has compiled for each model, or for each run of ops.
        self._compiled: dict[Model | Op, Path] = {}
        self._split: _SplitInterpreter | None = None
        #: The model that runs on the stack as it is, and whether only its NPU calls do.
        self._whole: Model | None = None
        self._only_calls = False
        #: Whether any sample has reached an op on the stack.
        self.has_run = False
        if not program.is_one_file:
            self._whole = program.models[self._choose(list(program.models), device)]
            self.compile(self._whole, self._whole.path, self._whole, _all_ops(self._whole))
            return
        [model] = {step.model for own in program.sequences.values() for step in own.steps}
        ops = _all_ops(model)
        calls = [op for _, op in ops if composite_name(op) == NPU_CALL]
        placement = _placement_of(model)
        if calls and issubclass(stack.stack, VendorPlugin):
            self._whole, bodies = model, {op.options.decompositionSubgraphIndex for op in calls}
            ops = [(graph, op) for graph, op in ops if graph.index in bodies]
            self._only_calls = True
            self.compile(model, model.path, model, ops)
        elif placement is None:
            self._whole = model
            self.compile(model, model.path, model, ops)
        else:
            name = self._choose(placement.devices, device)
            planned = {op for op, own in placement.device_of.items() if own == name}
            self._split = _SplitInterpreter(model, planned, self)

    def reset(self) -> None:
        self._host.reset()
        if self._split:
            self._split.reset()
        if self._whole and self._whole.has_variables:
            self._stack.compile(self._whole.path, self._only_calls)

    def call(self, step: Step, inputs: list[Array]) -> list[Array]:
        if self._split:
            return self._split.run(step.entry.graph, inputs)
        if step.model is not self._whole:
            return self._host.call(step, inputs)
        return self.run(step.model, step.entry.graph.index, inputs)

    def _choose(self, devices: Sequence[str], wanted: str | None) -> str:
        """Returns the named device, or the stack's usual one, or else the only accelerator."""
        by_name = {name.upper(): name for name in devices}
        others = [name for name in devices if name.upper() not in ("CPU", "GPU", "NPU")]
        usual = self._stack.stack.device
        if found := by_name.get((wanted or usual).upper()):
            return found
        if wanted is None and len(others) == 1:
            return others[0]
        raise TacError(
            f"{self._program.label}: its plan gives no op to a device {quoted(wanted or usual)}, "
            f"so nothing would run on {self._stack.name}; name one of {', '.join(devices)} with "
            "--device, or pin ops there"
        )

    def compile(
        self, key: Model | Op, path: Path, model: Model, ops: Sequence[tuple[Graph, Op]]
    ) -> None:
        """Compiles the file, which holds these ops of `model`."""
        try:
            can_run = self._stack.compile(path, self._only_calls)
        except RefusalError as error:
            raise self._refusal(model, ops, str(error)) from error
        if not can_run:
            raise TacError(
                f"{self._stack.name}: it takes the model, but cannot run it here; verify on "
                "other kernels"
            )
        self._compiled[key] = path

    def compile_partition(self, first: Op, submodel: Submodel) -> None:
        assert self._split
        path = self._folder / f"partition{len(self._compiled)}.tflite"
        path.write_bytes(submodel.to_plain_bytes())
        self.compile(first, path, self._split.model, self._split.planned_ops())

    def run(self, key: Model | Op, subgraph: int, inputs: Sequence[Array]) -> list[Array]:
        self.has_run = True
        try:
            return self._stack.run(self._compiled[key], subgraph, inputs)
        except (RefusalError, UnrunnableError) as error:
            raise TacError(
                f"{self._program.label}: {self._stack.name} compiles it, but cannot run it: "
                f"{error}; keep those ops on the host, or fix the sizes with --input-shape"
            ) from error

    def _refusal(self, model: Model, ops: Sequence[tuple[Graph, Op]], reason: str) -> TacError:
        refused = list(refused_among(self._stack, model, ops, self._folder))
        start = f"{self._program.label}: {self._stack.name} refuses"
        if not refused:
            return StackRefusalError(
                f"{start} the device's ops together, though it takes each alone: {reason}; keep "
                "some of them on the host with --forbid",
                [],
            )
        first = refused[0]
        return StackRefusalError(
            f"{start} {len(refused)} of the ops that the plan gives it, first {first.op} "
            f"{quoted(first.name)}: {first.reason}; forbid them on that device, or learn its "
            "target with tac-runtime probe",
            refused,
        )


def refused_among(
    stack: StackProcess, model: Model, ops: Sequence[tuple[Graph, Op]], folder: Path
) -> Iterator[RefusedOp]:
    """Asks the stack about each of the ops alone."""
    decoders = {graph: weight_decoders(graph) for graph in model.graphs}
    path = folder / "op.tflite"
    for graph, op in ops:
        if op.outputs and op.outputs[0] in decoders[graph]:
            continue
        name = graph.tensors[op.outputs[0]].name if op.outputs else ""
        if op.kind in EMULATED_OPS:
            yield RefusedOp(graph.index, op.kind, name, "it has state or a body")
            continue
        path.unlink(missing_ok=True)
        path.write_bytes(Submodel(model, graph, [op], decoders[graph]).to_plain_bytes())
        try:
            stack.compile(path)
        except RefusalError as error:
            yield RefusedOp(graph.index, op.kind, name, str(error))


def _all_ops(model: Model) -> list[tuple[Graph, Op]]:
    return [(graph, op) for graph in model.graphs for op in graph.ops]


class _Partition(Submodel):
    def __init__(self, owner: StackRunner, model: Model, graph: Graph, ops: Sequence[Op]) -> None:
        own = set(ops)
        needed = {t for op in graph.ops if op not in own for t in op.operands} | set(graph.outputs)
        results = [t for op in ops for t in op.outputs if t in needed] or ops[-1].outputs
        super().__init__(model, graph, ops, weight_decoders(graph), results=results)
        self._owner, self._key = owner, ops[0]
        owner.compile_partition(ops[0], self)

    def run(self, values: Mapping[int, Array], state: dict[int, Array]) -> dict[int, Array]:
        results = self._owner.run(self._key, 0, [values[tensor] for tensor in self.inputs])
        return dict(zip(self.outputs, results, strict=True))


class _SplitInterpreter(TracingInterpreter):
    """Runs a flat model, with each run of the device's ops as a model of its own on the stack."""

    def __init__(self, model: Model, planned: set[Op], owner: StackRunner) -> None:
        self._planned, self._owner = planned, owner
        self._partitions: dict[Op, _Partition] = {}
        self._ends: set[Op] = set()
        for graph in model.graphs:
            decoders = set(weight_decoders(graph).values())
            ops = [op for op in graph.ops if op not in decoders]
            self._ends |= {a for a, b in pairwise(ops) if (a in planned) != (b in planned)}
        super().__init__(model, lambda _: None)

    def planned_ops(self) -> list[tuple[Graph, Op]]:
        return [
            (g, op)
            for g, op in _all_ops(self.model)
            if op in self._planned and not composite_name(op)
        ]

    def ends_segment(self, op: Op) -> bool:
        return op in self._ends or super().ends_segment(op)

    def runner(self, graph: Graph, ops: Sequence[Op]) -> Any:
        if ops[0] not in self._planned:
            return super().runner(graph, ops)
        if ops[0] not in self._partitions:
            self._partitions[ops[0]] = _Partition(self._owner, self.model, graph, ops)
        return self._partitions[ops[0]]
