"""Finds the ops that cause a compiled model's error.

An op's own error is its compiled result minus the result of the source's op on the same inputs.
Where several of the source's ops have become one, the last of them has the error of all.

The size of that error alone can mislead: beside a mask of -1e9, losing every score is a tiny
relative error. So each op's own error is also injected alone into the source model, to measure its
impact on the outputs. These replays use the consecutive samples on which the compiled model's
outputs are worst, and start from the state that the source had at that point.
"""

import math
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
from tqdm import tqdm

from tac_opt.litert import Array
from tac_opt.runtimes.model import Entry, Graph, Model, Op
from tac_opt.runtimes.program import Program
from tac_opt.runtimes.tracing import EMULATED_OPS, State, SubgraphRun, TracingInterpreter
from tac_opt.samples.loading import Sample
from tac_opt.support.errors import TacError
from tac_opt.verification.matching import MatchedTensors, ProgramTracer
from tac_opt.verification.snr import Snr, difference

DEFAULT_REPLAYS = 200
_REPLAYED_SAMPLES = 4
# In a stream, an error may wait in the state for many samples before it reaches an output.
_REPLAYED_STREAM_SAMPLES = 32
# A replayed error can keep a loop from ending.
_MAX_EXTRA_RUNS = 10_000


@dataclass(frozen=True)
class Layer:
    """The SNRs of one op result or subgraph input. An SNR is None if it was not measured."""

    subgraph: int
    op: str
    name: str
    #: The SNR of the worst model output if this layer's error were the only one.
    impact_snr_db: float | None
    own_snr_db: float | None
    cumulative_snr_db: float | None
    #: The worst cumulative SNR among the op's operands.
    operand_snr_db: float | None = None


@dataclass(eq=False)
class _LayerStats:
    graph: Graph
    op: Op | None
    tensor: int
    own: Snr = field(default_factory=Snr)
    cumulative: Snr = field(default_factory=Snr)


@dataclass
class _Call:
    """One call of an entry, with all that is needed to replay it."""

    is_fresh: bool
    #: The source model's state before the call.
    state: State
    entry: Entry
    inputs: list[Array]
    outputs: list[Array]
    run_count: int
    #: The energy of the compiled model's error, for each output.
    noises: list[float] = field(default_factory=list)
    #: Each layer's own error, by the run of its subgraph in this call.
    errors: dict[_LayerStats, dict[int, Array]] = field(default_factory=dict)


class _ReplayInterpreter(TracingInterpreter):
    """Runs one op at a time, and can add an error to the values of one layer."""

    def __init__(self, model: Model, kernels: str) -> None:
        self.runs: list[SubgraphRun] = []
        super().__init__(model, self.runs.append, kernels)
        self._layer: _LayerStats | None = None
        self._errors: Iterator[Array | None] = iter(())
        self._max_runs = math.inf

    def call(self, entry: Entry, inputs: list[Array]) -> list[Array]:
        self.runs.clear()
        outputs = zip(entry.graph.outputs, self.run(entry.graph, inputs), strict=True)
        return [entry.graph.tensors[index].dequantize(value) for index, value in outputs]

    def replay(self, layer: _LayerStats, call: _Call, is_first: bool) -> list[Array]:
        self._layer, self._max_runs = layer, call.run_count + _MAX_EXTRA_RUNS
        self._errors = map(call.errors.get(layer, {}).get, range(call.run_count))
        if is_first or call.is_fresh:
            self.state = call.state.copy()
        return self.call(call.entry, call.inputs)

    def ends_segment(self, op: Op) -> bool:
        return True

    def adjust(self, run: SubgraphRun, op: Op | None, values: dict[int, Array]) -> None:
        if len(self.runs) > self._max_runs:
            raise TacError("a loop does not end")
        layer = self._layer
        if layer and layer.graph is run.graph and layer.op is op:
            error, tensor = next(self._errors, None), run.graph.tensors[layer.tensor]
            if error is not None and error.shape == values[layer.tensor].shape:
                with np.errstate(all="ignore"):
                    values[layer.tensor] = tensor.to_storage(
                        tensor.dequantize(values[layer.tensor]) + error
                    )


class LayerAnalysis:
    def __init__(self, source: Model, program: Program, kernels: str, is_stream: bool) -> None:
        self._source = _ReplayInterpreter(source, kernels)
        self._tracer = ProgramTracer(source, program, kernels)
        self._layers: dict[tuple[Graph, Op | None, int], _LayerStats] = {}
        self._signals: dict[tuple[Entry, int], float] = defaultdict(float)
        # These hold the calls of the latest window of samples, and of the worst window so far.
        length = _REPLAYED_STREAM_SAMPLES if is_stream else _REPLAYED_SAMPLES
        self._latest: deque[list[_Call]] = deque(maxlen=length)
        self._worst: list[_Call] = []
        # The variable tensors of the source's ops, as they evolve on the compiled model's inputs.
        self._own_state: dict[Graph, dict[int, Array]] = defaultdict(dict)

    def add(self, is_fresh: bool, sample: Sample) -> None:
        if is_fresh:
            self._source.reset()
            self._tracer.reset()
            self._own_state.clear()
        if not sample:
            return
        calls = [
            self._call(entry, inputs, is_fresh and position == 0)
            for position, (entry, inputs) in enumerate(sample.items())
        ]
        is_growing = len(self._latest) != self._latest.maxlen
        self._latest.append(calls)
        latest = [call for sample_calls in self._latest for call in sample_calls]
        if is_growing or self._share_of_noise(latest) > self._share_of_noise(self._worst):
            self._worst = latest

    def ranked(self, replays: int, progress: bool) -> list[Layer]:
        """Returns the layers, worst first. Only the `replays` largest own errors get an impact."""
        layers = sorted(self._layers.values(), key=lambda layer: layer.own.decibels)
        lossy = {layer for call in self._worst for layer in call.errors}
        replayed = [layer for layer in layers if layer in lossy][:replays]
        bar = tqdm(replayed, unit="replay", leave=False, disable=None if progress else True)
        impacts = {layer: self._impact(layer) for layer in bar}
        layers.sort(key=lambda layer: impacts.get(layer, math.inf))
        cumulative = {
            (layer.graph, layer.tensor): layer.cumulative.decibels
            for layer in layers
            if layer.cumulative.is_measured
        }

        def worst_operand(layer: _LayerStats) -> float | None:
            keys = [(layer.graph, tensor) for tensor in layer.op.operands] if layer.op else []
            return min((cumulative[key] for key in keys if key in cumulative), default=None)

        return [
            Layer(
                layer.graph.index,
                layer.op.kind if layer.op else "input",
                layer.graph.tensors[layer.tensor].name,
                impacts.get(layer),
                layer.own.decibels if layer.own.is_measured else None,
                layer.cumulative.decibels if layer.cumulative.is_measured else None,
                worst_operand(layer),
            )
            for layer in layers
        ]

    def _call(self, entry: Entry, inputs: list[Array], is_fresh: bool) -> _Call:
        state = self._source.state.copy()
        outputs = self._source.call(entry, inputs)
        call = _Call(is_fresh, state, entry, inputs, outputs, len(self._source.runs))
        compiled_outputs, traced = self._tracer.trace(entry, inputs)
        for position, pair in enumerate(zip(outputs, compiled_outputs, strict=True)):
            alone = Snr()
            alone.add(*pair)
            call.noises.append(math.inf if math.isnan(alone.noise) else alone.noise)
            self._signals[entry, position] += alone.signal
        ordinals: dict[Graph, int] = defaultdict(int)
        for run in self._source.runs:
            ordinal, runs = ordinals[run.graph], traced.get(run.graph, [])
            ordinals[run.graph] += 1
            compiled = runs[ordinal] if ordinal < len(runs) else MatchedTensors({})
            for layer, error in self._compare(run, compiled).items():
                call.errors.setdefault(layer, {})[ordinal] = error
        return call

    def _share_of_noise(self, calls: Iterable[_Call]) -> float:
        """Sums each output's noise, relative to that output's signal over all samples so far."""
        return sum(
            noise / (self._signals[call.entry, position] or 1)
            for call in calls
            for position, noise in enumerate(call.noises)
        )

    def _compare(self, run: SubgraphRun, compiled: MatchedTensors) -> dict[_LayerStats, Array]:
        """Adds to the SNRs of the run's layers, and returns the own errors that are not zero."""
        errors = {}
        graph, values = run.graph, dict(run.inputs)
        # What the source's ops make of the compiled model's values, for tensors that it lacks.
        unmatched: dict[int, Array] = {}
        for op, results in [(None, run.inputs), *run.results.items()]:
            if op and op.kind not in EMULATED_OPS:
                ideal = self._on_compiled_inputs(graph, op, values, compiled, unmatched)
                unmatched |= {t: value for t, value in ideal.items() if t not in compiled.narrowest}
            elif op or run.caller:
                # These ops only pass values on, so their only error comes from quantizing them.
                ideal = compiled.widest
            else:
                ideal = {t: graph.tensors[t].dequantize(value) for t, value in results.items()}
            values |= results
            for index, value in results.items():
                if graph.tensors[index].type == "resource":
                    continue
                layer = self._layers.setdefault((graph, op, index), _LayerStats(graph, op, index))
                if (actual := compiled.narrowest.get(index)) is None:
                    continue
                layer.cumulative.add(graph.tensors[index].dequantize(value), actual)
                if (expected := ideal.get(index)) is None:
                    continue
                layer.own.add(expected, actual)
                if expected.shape == actual.shape and expected.dtype.kind in "biuf":
                    error = difference(
                        expected.astype(np.result_type(expected, np.float32)), actual
                    )
                    if error.any():
                        errors[layer] = error
        return errors

    def _on_compiled_inputs(
        self,
        graph: Graph,
        op: Op,
        source_values: dict[int, Array],
        compiled: MatchedTensors,
        unmatched: dict[int, Array],
    ) -> dict[int, Array]:
        """Runs a source op on the compiled model's operands. Returns {} if one is unknown."""
        runner = self._source.runner(graph, [op])
        read = compiled.operands.get(op.outputs[0], {}) if op.outputs else {}
        operands = {}
        for index in runner.inputs:
            value = read.get(index, compiled.narrowest.get(index, unmatched.get(index)))
            if value is None or value.shape != source_values[index].shape:
                return {}
            operands[index] = graph.tensors[index].to_storage(value)
        results = runner.run(operands, self._own_state[graph])
        return {index: graph.tensors[index].dequantize(value) for index, value in results.items()}

    def _impact(self, layer: _LayerStats) -> float:
        outputs: dict[tuple[Entry, int], Snr] = defaultdict(Snr)
        for position, call in enumerate(self._worst):
            try:
                results = self._source.replay(layer, call, is_first=position == 0)
            except TacError:
                # This error alone makes the model fail, as with an index out of range.
                return -math.inf
            for index, pair in enumerate(zip(call.outputs, results, strict=True)):
                outputs[call.entry, index].add(*pair)
        return min((snr.decibels for snr in outputs.values()), default=math.inf)
