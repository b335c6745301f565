"""Records the ranges, shapes and loop trips of a model on samples."""

import json
import math
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from tac_opt.calibration.constants_hash import ConstantsHasher
from tac_opt.calibration.ranges import METHODS, Range
from tac_opt.litert import Array
from tac_opt.runtimes.model import Graph, Model, Op, Tensor
from tac_opt.runtimes.tracing import EMULATED_OPS, SubgraphRun, TracingInterpreter
from tac_opt.samples.checks import checked_samples
from tac_opt.samples.loading import Data, read_samples
from tac_opt.samples.streams import Frame, feed_modes_for
from tac_opt.support.errors import TacError
from tac_opt.support.outputs import PathLike, atomic_output

DEFAULT_PERCENTILE = 99.99

_OPS_WITH_CHANNEL_MEANS = ("conv_2d", "depthwise_conv_2d", "fully_connected")
_VARYING_OPS = EMULATED_OPS | {"custom", "multinomial", "random_standard_normal", "random_uniform"}


def calibrate(
    model: PathLike,
    data: Data,
    output: PathLike | None = None,
    *,
    method: str = "minmax",
    percentile: float = DEFAULT_PERCENTILE,
    samples: int | None = None,
    reset_every: int | None = None,
    progress: bool = False,
) -> dict[str, Any]:
    """Returns the content of a calibration file, and writes it to `output` if that is given."""
    if method not in METHODS:
        raise TacError(f"there is no method '{method}'; choose from {', '.join(METHODS)}")
    if not 50 < percentile <= 100:
        raise TacError(f"--percentile is {percentile}; give a number over 50, up to 100")
    with atomic_output(output, model, data) as write, tempfile.TemporaryDirectory() as scratch:
        source = Model(model)
        feeds = feed_modes_for(source, reset_every)
        fed = read_samples(source, data, samples, Path(scratch, "samples") if feeds[1:] else None)
        passes = (feed.frames(checked_samples(fed.with_bar(progress), fed.label)) for feed in feeds)
        calibration = calibration_of(source, *passes, method=method, percentile=percentile)
        if write:
            write(json.dumps(calibration, allow_nan=False) + "\n")
    return calibration


def calibration_of(
    source: Model,
    *passes: Iterable[Frame],
    method: str = "minmax",
    percentile: float = DEFAULT_PERCENTILE,
) -> dict[str, Any]:
    """Builds a calibration from passes over the same samples. The ranges cover every pass.

    With two passes, the first is a stream and the second starts each sample from fresh state.
    """
    records = {graph: _GraphRecord(graph, method, percentile) for graph in source.graphs}
    interpreter = TracingInterpreter(source, lambda run: records[run.graph].add(run, is_fresh_pass))
    count = 0
    for index, frames in enumerate(passes):
        count, is_fresh_pass = 0, index == 1
        for is_fresh, sample in frames:
            if is_fresh:
                interpreter.reset()
            for entry, inputs in sample.items():
                interpreter.run(entry.graph, inputs)
            count += 1
    hasher = ConstantsHasher()
    return {
        "version": 1,
        "model": source.path.name.encode(errors="replace").decode(),
        "method": f"percentile {percentile}" if method == "percentile" else method,
        "samples": count,
        "subgraphs": [record.to_json(hasher) for record in records.values()],
    }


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
        self._fresh_range = Range("minmax", 100)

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

    def to_json(self) -> dict[str, Any]:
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
        return result


class _GraphRecord:
    def __init__(self, graph: Graph, method: str, percentile: float) -> None:
        self._graph = graph
        self._calls = 0
        self._trips: Counter[Op] = Counter()
        constants = _derived_from_constants(graph)
        with_means = {
            t for op in graph.ops if op.kind in _OPS_WITH_CHANNEL_MEANS for t in op.inputs[:1]
        }

        def record(index: int) -> _TensorRecord:
            tensor = graph.tensors[index]
            has_range = tensor.type == "float32" and index not in constants
            value_range = Range(method, percentile) if has_range else None
            return _TensorRecord(tensor, value_range, index in with_means)

        self._inputs = {tensor: record(tensor) for tensor in graph.inputs}
        self._results = {op: {tensor: record(tensor) for tensor in op.outputs} for op in graph.ops}

    def add(self, run: SubgraphRun, is_fresh_pass: bool) -> None:
        self._calls += 1
        self._trips.update(run.trips)
        for tensor, value in run.inputs.items():
            self._inputs[tensor].add(value, is_fresh_pass)
        for op, results in run.results.items():
            for tensor, value in results.items():
                self._results[op][tensor].add(value, is_fresh_pass)

    def to_json(self, hasher: ConstantsHasher) -> dict[str, Any]:
        return {
            "calls": self._calls,
            "constants_xxh3": hasher.of_results(self._graph),
            "inputs": [self._inputs[tensor].to_json() for tensor in self._graph.inputs],
            "ops": [self._op_json(op, hasher.of_op(self._graph, op)) for op in self._graph.ops],
        }

    def _op_json(self, op: Op, constants: str) -> dict[str, Any]:
        outputs = [self._results[op][tensor].to_json() for tensor in op.outputs]
        result: dict[str, Any] = {"op": op.kind, "constants_xxh3": constants, "outputs": outputs}
        if op.kind == "while" and self._calls:
            result["trips"] = self._trips[op] / self._calls
        return result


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
