"""Judges and costs a written .tflite file under a plan's devices, with no code from the compiler.

It knows the keys that random_plans.py writes, and the expressions below.
"""

import itertools
import math
from dataclasses import dataclass, field

import pytest
from contents import buffer_bytes, unpack

from tac_opt.litert import schema

KINDS = {number: name.lower() for name, number in vars(schema.BuiltinOperator).items()}


@dataclass(eq=False)
class Tensor:
    shape: list
    bytes: int
    buffer: int | None
    is_output: bool
    producer: "Op | None" = None
    readers: list = field(default_factory=list)

    @property
    def source(self):
        """The buffer of a constant, under any dequantize."""
        expands = self.producer and self.producer.kind == "dequantize"
        return self.producer.operands[0].source if expands else self.buffer


@dataclass(eq=False)
class Op:
    kind: str
    operands: list
    results: list
    bodies: list
    row: dict

    def __post_init__(self):
        self.device = self.row["device"]
        self.present = [tensor for tensor in self.operands if tensor]
        self.result = self.results[0]
        self.producers = [t.producer.kind for t in self.present if t.producer]
        self.readers = [reader.kind for reader in self.result.readers]
        self.siblings = self.operands[0].readers


RULES = {
    "not result.is_output": lambda op: not op.result.is_output,
    "result.is_output or len(result.readers) == 1": (
        lambda op: op.result.is_output or len(op.readers) == 1
    ),
    "not any(r.kind == 'reshape' for r in result.readers)": lambda op: "reshape" not in op.readers,
    "all(r.kind in ['reshape', 'add', 'mul', 'abs'] for r in result.readers)": (
        lambda op: set(op.readers) <= {"reshape", "add", "mul", "abs"}
    ),
    "any(x.producer.kind == 'reshape' for x in operands)": lambda op: "reshape" in op.producers,
    "not any(x.producer.kind in ['add', 'slice'] for x in operands)": (
        lambda op: not {"add", "slice"} & set(op.producers)
    ),
    "len(operands[0].readers) <= 2": lambda op: len(op.siblings) <= 2,
    "not any(any(s.kind == 'mul' for s in r.result.readers) for r in result.readers)": (
        lambda op: not any("mul" in reader.readers for reader in op.result.readers)
    ),
}
COSTS = {
    "40 if result.is_output else 0": lambda op: 40 * op.result.is_output,
    "9 * len(operands[0].readers)": lambda op: 9 * len(op.siblings),
    "25 * len([r for r in result.readers if r.kind != 'reshape'])": (
        lambda op: 25 * sum(kind != "reshape" for kind in op.readers)
    ),
    "0 if any(x.producer.kind == 'reshape' for x in operands) else 30": (
        lambda op: 0 if "reshape" in op.producers else 30
    ),
}


class Graph:
    def __init__(self, model, index, rows):
        graph = model.subgraphs[index]

        def tensor(position, stored):
            shape = [] if stored.shape is None else [int(size) for size in stored.shape]
            width = {schema.TensorType.BOOL: 1, schema.TensorType.FLOAT16: 2}.get(stored.type, 4)
            buffer = stored.buffer if model.buffers[stored.buffer].data is not None else None
            return Tensor(shape, math.prod(shape) * width, buffer, position in graph.outputs)

        tensors = list(itertools.starmap(tensor, enumerate(graph.tensors)))
        self.inputs = [tensors[i] for i in graph.inputs]
        self.ops = []
        for stored, row in zip(graph.operators or [], rows, strict=True):
            kind = KINDS[model.operatorCodes[stored.opcodeIndex].builtinCode]
            assert kind == row["op"]
            loop = stored.builtinOptions
            bodies = [loop.condSubgraphIndex, loop.bodySubgraphIndex] if kind == "while" else []
            operands = [tensors[i] if i >= 0 else None for i in stored.inputs]
            op = Op(kind, operands, [tensors[i] for i in stored.outputs], bodies, row)
            for operand in dict.fromkeys(op.present):
                operand.readers.append(op)
            for result in op.results:
                result.producer = op
            self.ops.append(op)
        for op in self.ops:
            op.readers = [reader.kind for reader in op.result.readers]
        self.ops = [op for op in self.ops if op.result.source is None]


class Oracle:
    def __init__(self, path, plan, system):
        self.path, self.model, self.system = path, unpack(path), system
        self.devices = {device["name"]: device for device in system["devices"]}
        self.graphs = [Graph(self.model, i, s["ops"]) for i, s in enumerate(plan["subgraphs"])]

    def ops(self):
        return [op for graph in self.graphs for op in graph.ops]

    def accepts(self, name, op):
        target = self.devices[name]["target"]
        if target == "cpu":
            return True
        if op.kind not in target["ops"]:
            return False
        most = target.get("defaults", {}).get("max_rank", math.inf)
        rules = RULES | {"bias": lambda op: len(op.present) == 3}
        expansions = [t.producer for t in op.present if t.producer and t.source is not None]
        inner = [each for body in op.bodies for each in self.graphs[body].ops]
        return (
            all(len(tensor.shape) <= most for tensor in op.present + op.results)
            and all(rules[text](op) for text in target["ops"][op.kind].get("require", {}).values())
            and all(self.accepts(name, other) for other in expansions + inner)
        )

    def check_legality(self):
        for op in self.ops():
            assert self.accepts(op.device, op), op.row
            for body in op.bodies if op.device != "CPU" else []:
                assert {inner.device for inner in self.graphs[body].ops} == {op.device}
        for name, device in self.devices.items():
            if name != "CPU" and device["target"]["stops_at_first_refusal"]:
                self.check_stops(name)

    def check_stops(self, name):
        started, stopped = set(), set()
        for op in self.ops():
            is_accepted = self.accepts(name, op)
            assert op.device != name or stopped.isdisjoint(op.present), op.row
            has_started = not started.isdisjoint(op.present)
            if not stopped.isdisjoint(op.present) or (has_started and not is_accepted):
                stopped.update(op.results)
            if has_started or is_accepted:
                started.update(op.results)

    def check_weights(self):
        for name, device in self.devices.items():
            held = {t.source for op in self.ops() if op.device == name for t in op.present} - {None}
            used = sum(len(buffer_bytes(self.path, self.model.buffers[i])) for i in held)
            assert used <= device.get("max_weight_bytes", math.inf), name

    def op_us(self, op):
        costs = self.devices[op.device]["cost_model"]
        entry = costs["ops"].get(op.kind, costs["default"])
        elements = sum(math.prod(result.shape) for result in op.results)
        formula = COSTS[entry["formula_us"]](op) if "formula_us" in entry else 0
        return entry["fixed_us"] + entry["us_per_output_element"] * elements + formula

    def move_us(self, tensor, source, destination):
        if source == destination:
            return 0
        for link in self.system["links"]:
            if {source, destination} == set(link["between"]):
                return link["latency_us"] + tensor.bytes / link["gb_per_s"] / 1000
        return self.move_us(tensor, source, "CPU") + self.move_us(tensor, "CPU", destination)

    def launches_us(self, graph, caller):
        """Also checks the limits on partitions."""
        runs = itertools.groupby(op.device for op in graph.ops)
        partitions = [(name, len(list(ops))) for name, ops in runs]
        if partitions and partitions[0][0] == caller:
            del partitions[0]
        for name, size in partitions:
            device = self.devices[name]
            assert size >= device.get("min_partition_ops", 1)
            assert sum(n == name for n, _ in partitions) <= device.get("max_partitions", math.inf)
        return sum(self.devices[name]["cost_model"]["launch_us"] for name, _ in partitions)

    def total_us(self, index=0, caller=None):
        """Also checks each op's row."""
        graph, home = self.graphs[index], caller or "CPU"
        total = self.launches_us(graph, caller)
        made = [(tensor, home) for tensor in graph.inputs]
        for op in graph.ops:
            assert op.row["cost_us"] == pytest.approx(self.op_us(op), abs=1e-3), op.row
            bodies = sum(self.total_us(body, op.device) for body in op.bodies)
            total += self.op_us(op) + self.system["trip_count"] * bodies
            made += [(result, op.device) for result in op.results]
        for tensor, source in made:
            wanted = {op.device for op in tensor.readers} | ({home} if tensor.is_output else set())
            total += sum(self.move_us(tensor, source, destination) for destination in wanted)
        return total
