"""Records what each tensor and loop of a model does over one or more passes through the samples."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from tac_opt.calibration.constants_hash import ConstantsHasher
from tac_opt.calibration.layers import LayerInputs
from tac_opt.calibration.noise import Noise, Observations
from tac_opt.calibration.ranges import Range, RangeOptions
from tac_opt.calibration.state import CellRecord, ChangeRecord, is_float_lstm
from tac_opt.litert import Array
from tac_opt.runtimes.model import Graph, Model, Op, Tensor
from tac_opt.runtimes.tracing import EMULATED_OPS, SubgraphRun, TracingInterpreter
from tac_opt.samples.streams import Frame

_OPS_WITH_CHANNEL_MEANS = ("conv_2d", "depthwise_conv_2d", "fully_connected")
_VARYING_OPS = EMULATED_OPS | {"custom", "multinomial", "random_standard_normal", "random_uniform"}
# These give a rough time for one run, which decides how many runs calibration can afford.
_SECONDS_PER_OP, _SECONDS_PER_ELEMENT, _SECONDS_PER_PRODUCT = 2e-5, 5e-10, 3e-11


class Recording:
    def __init__(self, model: Model, options: RangeOptions, has_layers: bool) -> None:
        self._model = model
        self._constants = {graph: _derived_from_constants(graph) for graph in model.graphs}
        self._graphs = {
            g: _GraphRecord(model, g, self._constants[g], options) for g in model.graphs
        }
        self.layers = LayerInputs(self._constants if has_layers else {})
        #: The number of samples in each pass.
        self.samples = 0
        self._frames = 0

    @property
    def has_lstms(self) -> bool:
        return any(record.cells for record in self._graphs.values())

    def add_passes(self, passes: Iterable[Iterable[Frame]]) -> None:
        """With two passes, the first is a stream and the second starts each sample afresh."""

        def observe(run: SubgraphRun) -> None:
            self._graphs[run.graph].add(run, is_fresh_pass)
            for values in (run.inputs, *run.results.values()):
                self.layers.add(run.graph, values.items())

        interpreter = TracingInterpreter(self._model, observe)
        for index, frames in enumerate(passes):
            self.samples, is_fresh_pass = 0, index == 1
            for is_fresh, sample in frames:
                if is_fresh:
                    interpreter.reset()
                    for record in self._graphs.values():
                        record.reset()
                for entry, inputs in sample.items():
                    interpreter.run(entry.graph, inputs)
                self.samples += 1
                self._frames += 1

    def observations(self) -> Observations:
        records = self._graphs.items()
        return Observations(
            self._constants,
            {(graph, t): own for graph, record in records for t, own in record.ranges.items()},
            self.layers.of_layer,
            {
                (graph, op): cell.range
                for graph, record in records
                for op, cell in record.cells.items()
                if cell.range.bounds()
            },
            sum(record.seconds() for _, record in records) / self._frames + _SECONDS_PER_OP,
            max(record.most_trips for _, record in records),
        )

    def to_json(self, noise: Noise, places: Mapping[Op, Mapping[str, Any]]) -> list[dict[str, Any]]:
        hasher = ConstantsHasher()
        return [record.to_json(hasher, noise, places) for record in self._graphs.values()]


class _ChannelMeans:
    def __init__(self) -> None:
        # Maps each size of the last axis to the sums and the counts of the finite values.
        self._totals: dict[int, Array] = {}

    def add(self, value: Array) -> None:
        if value.ndim and value.size:
            rows = value.reshape(-1, value.shape[-1])
            finite = np.isfinite(rows)
            totals = self._totals.setdefault(rows.shape[1], np.zeros((2, rows.shape[1])))
            totals += rows.sum(axis=0, dtype=np.float64, where=finite), finite.sum(axis=0)

    def means(self) -> list[float]:
        if len(self._totals) != 1:
            return []
        [(sums, counts)] = self._totals.values()
        # The means make up most of the file, so more digits would slow down reading it.
        return [float(f"{mean:.7g}") for mean in sums / np.maximum(counts, 1)]


class _TensorRecord:
    def __init__(self, tensor: Tensor, value_range: Range | None, has_means: bool) -> None:
        self._tensor, self._range = tensor, value_range
        self._channels = _ChannelMeans() if value_range and has_means else None
        self._shape: tuple[int, ...] | None = None
        self._fresh_range = Range(RangeOptions())

    @property
    def shape(self) -> tuple[int, ...]:
        return self._tensor.shape if self._shape is None else self._shape

    def add(self, value: Array, is_fresh_pass: bool) -> None:
        if self._tensor.type == "resource":
            return
        if self._shape is None or value.size > math.prod(self._shape):
            self._shape = value.shape
        if self._range and value.dtype == np.float32:
            self._range.add(value)
            if is_fresh_pass:
                self._fresh_range.add(value)
            if self._channels:
                self._channels.add(value)

    def to_json(self, noise: Mapping[str, Any] | None) -> dict[str, Any]:
        result: dict[str, Any] = {"name": self._tensor.name}
        if self._range and (bounds := self._range.bounds()):
            result["min"], result["max"] = bounds
            fresh = max(map(abs, self._fresh_range.bounds() or bounds))
            if fresh < max(map(abs, bounds)):
                result["fresh_magnitude"] = fresh
        if self._shape is not None and self._shape != self._tensor.shape:
            result["shape"] = list(self._shape)
        if self._channels and (means := self._channels.means()):
            result["channel_means"] = means
        return result | ({"noise": noise} if noise else {})


class _GraphRecord:
    def __init__(
        self, model: Model, graph: Graph, constants: set[int], options: RangeOptions
    ) -> None:
        self._graph = graph
        self._calls = 0
        self._trips: Counter[Op] = Counter()
        self.most_trips = 0
        self.ranges: dict[int, Range] = {}
        self.cells = {
            op: CellRecord(model, graph, op)
            for op in graph.ops
            if is_float_lstm(graph, op) and op.inputs[0] not in constants
        }
        self._changes = {
            op: ChangeRecord()
            for op in graph.ops
            if op.kind == "assign_variable" and graph.tensors[op.inputs[-1]].type == "float32"
        }
        with_means = {
            t for op in graph.ops if op.kind in _OPS_WITH_CHANNEL_MEANS for t in op.inputs[:1]
        }

        def record(index: int) -> _TensorRecord:
            tensor = graph.tensors[index]
            if tensor.type != "float32" or index in constants:
                return _TensorRecord(tensor, None, has_means=False)
            self.ranges[index] = Range(options)
            return _TensorRecord(tensor, self.ranges[index], index in with_means)

        self._inputs = {tensor: record(tensor) for tensor in graph.inputs}
        self._results = {op: {tensor: record(tensor) for tensor in op.outputs} for op in graph.ops}

    def reset(self) -> None:
        for cell in self.cells.values():
            cell.reset()

    def add(self, run: SubgraphRun, is_fresh_pass: bool) -> None:
        self._calls += 1
        self._trips.update(run.trips)
        self.most_trips = max([self.most_trips, *run.trips.values()])
        for tensor, value in run.inputs.items():
            self._inputs[tensor].add(value, is_fresh_pass)
        for op, results in run.results.items():
            for tensor, value in results.items():
                self._results[op][tensor].add(value, is_fresh_pass)
        if self.cells:
            values = run.inputs | {t: v for own in run.results.values() for t, v in own.items()}
            for cell in self.cells.values():
                cell.add(values)
        for op, (before, after) in run.overwrites.items():
            if op in self._changes and not is_fresh_pass:
                self._changes[op].add(before, after)

    def seconds(self) -> float:
        """Estimates the time of all its calls."""
        total = 0.0
        for op, results in self._results.items():
            elements = sum(math.prod(result.shape) for result in results.values())
            total += _SECONDS_PER_OP + _SECONDS_PER_ELEMENT * elements
            if op.kind in ("conv_2d", "transpose_conv", "fully_connected", "batch_matmul"):
                shape = self._graph.tensors[op.operands[1]].shape
                terms = shape[-2:-1] if op.kind == "batch_matmul" else shape[1:]
                total += _SECONDS_PER_PRODUCT * elements * math.prod(terms)
                # With few rows, reading the weights takes longer than the products.
                total += _SECONDS_PER_ELEMENT * math.prod(shape)
            elif op in self.cells:
                matrices = (self._graph.tensors[t].shape for t in op.inputs[1:9] if t >= 0)
                # Each step is a product with few rows.
                total += 4 * _SECONDS_PER_PRODUCT * elements * sum(own[-1] for own in matrices)
        return total * self._calls

    def to_json(
        self, hasher: ConstantsHasher, noise: Noise, places: Mapping[Op, Mapping[str, Any]]
    ) -> dict[str, Any]:
        graph = self._graph

        def tensors(indices: list[int], records: Mapping[int, _TensorRecord]) -> list[Any]:
            return [records[t].to_json(noise.tensors.get((graph, t))) for t in indices]

        def op_json(op: Op) -> dict[str, Any]:
            result: dict[str, Any] = {
                "op": op.kind,
                "constants_xxh3": hasher.of_op(graph, op),
                "outputs": tensors(op.outputs, self._results[op]),
            }
            if op.kind == "while" and self._calls:
                result["trips"] = self._trips[op] / self._calls
            if op in self.cells and (bounds := self.cells[op].range.bounds()):
                result["cell_state"] = {"min": bounds[0], "max": bounds[1]}
            if op in self._changes and self._calls:
                result["change"] = self._changes[op].root_mean_square()
            if op in places:
                result["statistics"] = places[op]
            return result | noise.ops.get(op, {})

        return {
            "calls": self._calls,
            "constants_xxh3": hasher.of_results(graph),
            "inputs": tensors(graph.inputs, self._inputs),
            "ops": [op_json(op) for op in graph.ops],
        }


def _derived_from_constants(graph: Graph) -> set[int]:
    constants = {
        index
        for index, tensor in enumerate(graph.tensors)
        if index not in graph.computed and not tensor.table.isVariable
    }
    for op in graph.ops:
        if op.kind not in _VARYING_OPS and constants.issuperset(op.operands):
            constants.update(op.outputs)
    return constants
