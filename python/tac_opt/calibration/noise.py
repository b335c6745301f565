"""Measures how much each rounding disturbs a model's outputs.

A *probe* disturbs one thing and runs the rest of the model. Its *noise* is the energy of the change
in the worst output, over that output's energy. Noises of independent roundings add up, so tac-opt
can tell the SNR of any mix of formats from them.

- A tensor is rounded to 8 bits over its range. If that does much harm, it may not be in proportion
  to the step, so 16 bits are tried too. So is a narrower range, if the values suggest one.
- A layer's weights, and then its input, get random errors of a known relative size. The noise over
  that size is the layer's *gain*, which tac-opt multiplies by the error of each way to round.
- The constant of an `add` or a `mul` is rounded to 8 bits, and so are the rows that a lookup gives.
- A fused LSTM is replaced by its quantized form in each scheme, over a longer stream.

The probes take turns on the samples, and all together get a fixed budget of runs. If there are more
probes than that, ops of one kind that are near each other share a probe and its noise.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from tqdm import tqdm

from tac_opt.calibration.layers import ChannelStatistics, data_position
from tac_opt.calibration.offsets import ALLOWANCE_DB, without_row_means
from tac_opt.calibration.ranges import Range
from tac_opt.calibration.replay import Disturbance, Replayer
from tac_opt.calibration.schemes import SCHEMES, quantized_forms
from tac_opt.calibration.watched import watched_tensors
from tac_opt.litert import Array
from tac_opt.runtimes.model import Graph, Model, Op
from tac_opt.samples.streams import Frame
from tac_opt.support.errors import TacError

MAX_FRAMES = 16
#: The errors in an LSTM may take far more calls than that to build up.
MAX_LSTM_FRAMES = 256
# The budget is this many whole runs, or as many as a processor does in about this time.
_BUDGET_RUNS = 330
_BUDGET_SECONDS = 1.0
_MAX_STORED_BYTES = 512 << 20
_MAX_INPUTS_ALONE = 128
_RELATIVE_ERROR = 0.01
# The noise of a probe that makes the model fail, and the most that any probe counts for.
_RUINED = 10.0
# A probe on one sample is off by about this share. The solver favours the roundings whose noise
# came out too low, so each figure is raised by its standard error.
_SAMPLING_ERROR = 0.45
_MAY_SATURATE = 1e-3
_WORTH_CLIPPING = 1e-5
# No 8-bit or 16-bit scale is usable for a range that is this wide.
_WIDEST_RANGE = 1e20
_RESHAPES = ("reshape", "transpose", "squeeze", "expand_dims")
_ARITHMETIC = ("add", "sub", "mul", "div", "prelu")
_TABLE_POSITIONS = {"gather": 0, "embedding_lookup": 1}
_RANDOM_OPS = ("multinomial", "random_standard_normal", "random_uniform")

TensorKey = tuple[Graph, int]
Probe = Callable[[Graph, list[Any]], None]


@dataclass
class Observations:
    """What the pass over all samples has found."""

    constants: Mapping[Graph, set[int]]
    ranges: Mapping[TensorKey, Range]
    layers: Mapping[Op, ChannelStatistics]
    #: The range of each LSTM's cell.
    cells: Mapping[tuple[Graph, Op], Range]
    #: The estimated time of one run, which depends on the model's sizes alone.
    run_seconds: float
    most_trips: int

    @property
    def affordable_runs(self) -> float:
        return max(_BUDGET_RUNS, _BUDGET_SECONDS / self.run_seconds)


@dataclass
class Noise:
    """The entries of the calibration file."""

    tensors: dict[TensorKey, dict[str, Any]] = field(default_factory=dict)
    ops: dict[Op, dict[str, Any]] = field(default_factory=lambda: defaultdict(dict))


def measure_noise(
    model: Model, frames: Sequence[Frame], seen: Observations, progress: bool
) -> Noise:
    """Returns no entries for a model whose outputs do not change in proportion to a disturbance."""
    watched = {e.graph: watched_tensors(e.graph, seen.constants[e.graph]) for e in model.entries}
    if not any(watched.values()) or any(map(_is_erratic, model.graphs)):
        return Noise()
    try:
        prober = _Prober(model, frames[:MAX_FRAMES], seen, watched)
    except TacError:
        return Noise()
    noise = prober.measure(progress)
    if seen.cells:
        length = int(seen.affordable_runs / len(SCHEMES) / len(seen.cells))
        if min(length, len(frames)) > MAX_FRAMES:
            prober = _Prober(model, frames[:length], seen, watched)
        for graph, op in seen.cells:
            if by_scheme := prober.measure_schemes(graph, op):
                noise.ops[op]["scheme_noise"] = by_scheme
    return noise


def _is_erratic(graph: Graph) -> bool:
    """Whether it draws random numbers, or rounds its data, which any disturbance would change."""

    def rounds(op: Op) -> bool:
        is_decoder = op.kind in ("dequantize", "densify", "embedding_lookup", "gather")
        return op.kind == "fake_quant" or (
            not is_decoder and any(graph.tensors[t].is_quantized for t in op.operands + op.outputs)
        )

    return any(op.kind in _RANDOM_OPS or rounds(op) for op in graph.ops)


def _short(number: float) -> float:
    return float(f"{number:.3g}")


def _rounded(value: Array, low: float, high: float, step: float) -> Array:
    result: Array = np.clip(value, low, high, out=np.empty_like(value))
    result *= 1 / step
    np.rint(result, out=result)
    result *= step
    return result


def _in_8_bits(bounds: tuple[float, float]) -> partial[Array]:
    low, high = min(bounds[0], 0), max(bounds[1], 0)
    return partial(_rounded, low=low, high=high, step=(high - low) / 255)


def _in_16_bits(bounds: tuple[float, float]) -> partial[Array]:
    most = max(map(abs, bounds))
    return partial(_rounded, low=-most, high=most, step=most / 32767)


def _rows_in_8_bits(rows: Array) -> Array:
    steps = np.maximum(np.abs(rows).max(-1, keepdims=True) / 127, 1e-30)
    return np.asarray(np.rint(rows / steps) * steps, rows.dtype)


class _Prober:
    def __init__(
        self,
        model: Model,
        frames: Sequence[Frame],
        seen: Observations,
        watched: Mapping[Graph, set[int]],
    ) -> None:
        self._model, self._seen, self._watched = model, seen, watched
        self._random = np.random.default_rng(0)
        # XNNPACK is faster, but takes longer to load an op and keeps a copy of the weights.
        is_worth_xnnpack = seen.run_seconds > 0.005 and model.path.stat().st_size < 1 << 29
        self._replayer = Replayer(model, watched, "xnnpack" if is_worth_xnnpack else "optimized")
        self._replayer.max_trips = 2 * seen.most_trips + 16
        #: A probe runs whole clips. A clip is one frame, or all of them if the model has state.
        self._clips: list[Sequence[Frame]] = []
        self._expected: list[list[dict[TensorKey, Array]]] = []
        for clip in [frames] if model.has_variables else [[frame] for frame in frames]:
            if self._replayer.stored_bytes < _MAX_STORED_BYTES:
                self._expected.append(self._run(clip))
                self._clips.append(clip)
        self._energies = self._mean_energies(lambda value: value)
        centred, allowance = self._mean_energies(without_row_means), 10 ** (ALLOWANCE_DB / 10)
        #: Only for the outputs whose energy is mostly that of an offset.
        self._centred_energies = {
            key: allowance * own
            for key, own in centred.items()
            if allowance * own < self._energies[key]
        }
        self._next_clip = 0
        self._clips_per_probe = 1
        self._noise = Noise()

    def _mean_energies(self, part_of: Callable[[Array], Array | None]) -> dict[TensorKey, float]:
        energies: dict[TensorKey, float] = defaultdict(float)
        for values in (values for clip in self._expected for values in clip):
            for key, value in values.items():
                with np.errstate(all="ignore"):
                    part = part_of(value)
                if part is not None:
                    finite = part[np.isfinite(part)].astype(np.float64)
                    energies[key] += float(finite @ finite) / len(self._clips)
        return energies

    def measure(self, progress: bool) -> Noise:
        copies = {graph: self._copies_in(graph) for graph in self._model.graphs}
        batches = [
            (partial(probe, graph), batch)
            for graph in self._model.graphs
            for probe, batch in self._batches(graph, copies[graph])
        ]
        # On average a probe runs half of the model, and leads to further probes in some cases.
        runs = 0.6 * len(self._clips[0]) * (2 if self._model.has_variables else 1)
        allowed = self._seen.affordable_runs / runs
        count = sum(len(batch) for _, batch in batches)
        size = math.ceil(count / max(allowed, 1)) or 1
        self._clips_per_probe = int(min(max(allowed / max(count, 1), 1), len(self._clips)))
        groups = [(p, b[at : at + size]) for p, b in batches for at in range(0, len(b), size)]
        for probe, group in tqdm(
            groups, unit="probe", leave=False, disable=None if progress else True
        ):
            probe(group)
            self._next_clip += self._clips_per_probe
        for graph, own in copies.items():
            for tensor, source in own.items():
                if entry := self._noise.tensors.get((graph, source)):
                    self._noise.tensors[graph, tensor] = entry
        return self._noise

    def measure_schemes(self, graph: Graph, op: Op) -> dict[str, float]:
        """Returns the noise of an LSTM in each scheme, with all other ops in float."""
        ranges = {t: own for (owner, t), own in self._seen.ranges.items() if owner is graph}
        forms = quantized_forms(self._model, graph, op, ranges, self._seen.cells[graph, op])
        return {
            scheme: _short(self._noise_of(Disturbance(graph, replacements={op: form})))
            for scheme, form in forms
        }

    def _copies_in(self, graph: Graph) -> dict[int, int]:
        """Maps tensors that need no probe to their sources, which they only rearrange."""
        readers = Counter([*graph.outputs, *(t for op in graph.ops for t in op.operands)])
        reshapes = (op for op in graph.ops if op.kind in _RESHAPES)
        return {op.outputs[0]: op.inputs[0] for op in reshapes if readers[op.inputs[0]] == 1}

    def _bounds(self, graph: Graph, tensor: int) -> tuple[float, float] | None:
        known = self._seen.ranges.get((graph, tensor))
        bounds = known.bounds() if known else None
        return bounds if bounds and 1e-20 < max(map(abs, bounds)) < _WIDEST_RANGE else None

    def _batches(
        self, graph: Graph, copies: Mapping[int, int]
    ) -> Iterator[tuple[Probe, list[Any]]]:
        """Yields lists of tensors, or of ops, that may share a probe."""
        yield from ((self._probe_tensors, batch) for batch in self._input_batches(graph))
        for ops in self._replayer.chunks_of(graph):
            batches: dict[tuple[Probe, str], list[Any]] = defaultdict(list)
            for op in ops:
                for tensor in op.outputs:
                    if tensor not in copies and self._bounds(graph, tensor):
                        batches[self._probe_tensors, op.kind].append(tensor)
                layer = self._seen.layers.get(op)
                if layer and layer.is_usable and self._replayer.is_stored(graph, op.inputs[1]):
                    batches[self._probe_inputs, op.kind].append(op)
                    batches[self._probe_weights, op.kind].append(op)
                elif self._constant_of(graph, op) is not None:
                    batches[self._probe_constants, op.kind].append(op)
                elif self._looks_up_rows(graph, op):
                    yield self._probe_rows, [op]
            yield from ((probe, batch) for (probe, _), batch in batches.items())

    def _input_batches(self, graph: Graph) -> Iterable[list[int]]:
        """Each input has a probe, unless they are very many. Then those of one shape may share."""
        inputs = [tensor for tensor in graph.inputs if self._bounds(graph, tensor)]
        if len(inputs) <= _MAX_INPUTS_ALONE:
            return [[tensor] for tensor in inputs]
        readers = {tensor: op.kind for op in graph.ops for tensor in op.operands}
        batches = defaultdict(list)
        for tensor in inputs:
            batches[graph.tensors[tensor].shape, readers.get(tensor)].append(tensor)
        return batches.values()

    def _constant_of(self, graph: Graph, op: Op) -> int | None:
        """Returns the constant of an elementwise op, unless it is one value, which stays exact."""
        if op.kind not in _ARITHMETIC or not self._bounds(graph, op.outputs[0]):
            return None
        stored = (t for t in op.operands if self._replayer.is_stored(graph, t))
        return next((t for t in stored if math.prod(graph.tensors[t].shape) > 1), None)

    def _looks_up_rows(self, graph: Graph, op: Op) -> bool:
        if op.kind not in _TABLE_POSITIONS or not self._bounds(graph, op.outputs[0]):
            return False
        table = op.inputs[_TABLE_POSITIONS[op.kind]]
        is_by_row = op.kind != "gather" or not (op.options and op.options.axis)
        return (
            is_by_row
            and len(graph.tensors[table].shape) == 2
            and self._replayer.is_stored(graph, table)
        )

    def _probe_rows(self, graph: Graph, ops: list[Op]) -> None:
        changes: dict[int, Callable[[Array], Array]]
        changes = {op.outputs[0]: _rows_in_8_bits for op in ops}
        self._record(ops, "constant_noise", self._noise_of(Disturbance(graph, tensors=changes)))

    def _probe_tensors(self, graph: Graph, tensors: list[int]) -> None:
        bounds = {t: own for t in tensors if (own := self._bounds(graph, t))}

        def probe(rounding: Any, ranges: Mapping[int, tuple[float, float]]) -> float:
            changes = {tensor: rounding(own) for tensor, own in ranges.items()}
            return self._noise_of(Disturbance(graph, tensors=changes)) / len(tensors)

        entry: dict[str, Any] = {"int8": _short(noise := probe(_in_8_bits, bounds))}
        if noise > _MAY_SATURATE:
            entry["int16"] = _short(probe(_in_16_bits, bounds))
        first = tensors[0]
        is_interface = first in graph.inputs or first in self._watched.get(graph, ())
        may_clip = noise > _WORTH_CLIPPING and len(tensors) == 1 and not is_interface
        if may_clip and (narrower := self._seen.ranges[graph, first].clipped()):
            low, high, share = narrower
            clipped = probe(_in_8_bits, {first: (low, high)})
            if clipped < 0.7 * noise:
                expected = _short(max(clipped, share * noise))
                entry["clipped"] = {"min": low, "max": high, "int8": expected}
        for tensor in tensors:
            power = self._seen.ranges[graph, tensor].mean_square()
            self._noise.tensors[graph, tensor] = entry | {"mean_square": _short(power)}

    def _probe_inputs(self, graph: Graph, ops: list[Op]) -> None:
        disturbance = Disturbance(graph)
        for op in ops:
            change = partial(self._with_input_errors, op)
            disturbance.operands[op] = op.inputs[data_position(op)], change
        self._record(ops, "input_gain", self._noise_of(disturbance) / _RELATIVE_ERROR**2)

    def _probe_weights(self, graph: Graph, ops: list[Op]) -> None:
        disturbance = Disturbance(graph)
        for op in ops:
            disturbance.constants[op] = op.inputs[1], partial(self._with_weight_errors, op)
        self._record(ops, "weight_gain", self._noise_of(disturbance) / _RELATIVE_ERROR**2)

    def _probe_constants(self, graph: Graph, ops: list[Op]) -> None:
        def rounded(values: Array) -> Array:
            bounds = float(values.min()), float(values.max())
            return _in_8_bits(bounds)(values) if any(bounds) else values

        disturbance = Disturbance(graph)
        for op in ops:
            if (constant := self._constant_of(graph, op)) is not None:
                disturbance.constants[op] = constant, rounded
        self._record(ops, "constant_noise", self._noise_of(disturbance))

    def _record(self, ops: list[Op], key: str, total: float) -> None:
        for op in ops:
            self._noise.ops[op][key] = _short(total / len(ops))

    def _errors(self, shape: tuple[int, ...]) -> Array:
        """Returns the relative error with a random sign, for each element."""
        count = math.prod(shape)
        bits = np.unpackbits(np.frombuffer(self._random.bytes(count // 8 + 1), np.uint8))
        errors: Array = bits[:count].reshape(shape).astype(np.float32)
        errors -= 0.5
        errors *= 2 * _RELATIVE_ERROR
        return errors

    def _with_input_errors(self, op: Op, value: Array) -> Array:
        spreads = self._seen.layers[op].spreads()
        errors = self._errors((value.size // len(spreads), len(spreads)))
        errors *= spreads
        return np.asarray(value + errors.reshape(value.shape))

    def _with_weight_errors(self, op: Op, weights: Array) -> Array:
        """The errors leave the mean of each output channel alone, as bias correction does."""
        errors = self._errors(weights.shape)
        errors *= weights
        means = self._seen.layers[op].means()
        if op.kind != "batch_matmul" and weights.shape[-1] == len(means):
            axes = (0, 1, 2) if op.kind == "depthwise_conv_2d" else tuple(range(1, weights.ndim))
            shifts = (errors * means).sum(axes, keepdims=True)
            terms = weights * means
            terms *= shifts / np.maximum(np.square(terms).sum(axes, keepdims=True), 1e-30)
            terms *= weights
            errors -= terms
        errors += weights
        return errors

    def _run(self, clip: Sequence[Frame]) -> list[dict[TensorKey, Array]]:
        results = []
        for index, (is_fresh, sample) in enumerate(clip):
            if is_fresh or index == 0:
                self._replayer.reset()
            self._replayer.seen = {}
            for entry, inputs in sample.items():
                self._replayer.run(entry.graph, inputs)
            results.append(self._replayer.seen)
        return results

    def _noise_of(self, disturbance: Disturbance) -> float:
        self._replayer.disturb(disturbance)
        errors: dict[TensorKey, float] = defaultdict(float)
        centred: dict[TensorKey, float] = defaultdict(float)
        with np.errstate(all="ignore"):
            for turn in range(self._next_clip, self._next_clip + self._clips_per_probe):
                index = turn % len(self._clips)
                try:
                    actual = self._run(self._clips[index])
                except TacError:
                    return _RUINED
                for expected, values in zip(self._expected[index], actual, strict=True):
                    for key, value in expected.items():
                        errors[key] += _squared_error(value, values.get(key))
                        if key in self._centred_energies and 0 < errors[key] < math.inf:
                            centred[key] += _centred_error(value, values[key])
        shares = [error / self._energies[k] for k, error in errors.items() if self._energies[k]]
        shares += [
            e / self._centred_energies[k] for k, e in centred.items() if self._centred_energies[k]
        ]
        noise = max(shares, default=0) / self._clips_per_probe
        return min(noise * (1 + _SAMPLING_ERROR / math.sqrt(self._clips_per_probe)), _RUINED)


def _squared_error(expected: Array, actual: Array | None) -> float:
    if actual is expected:
        return 0
    if actual is None or actual.shape != expected.shape:
        return math.inf
    difference = (actual - expected).ravel()
    total = float(difference @ difference)
    if not math.isfinite(total):
        finite = difference[np.isfinite(expected).ravel()].astype(np.float64)
        total = float(finite @ finite)
    return math.inf if math.isnan(total) else total


def _centred_error(expected: Array, actual: Array) -> float:
    errors = without_row_means(actual - expected)
    total = 0.0 if errors is None else float(np.vdot(errors, errors))
    return total if math.isfinite(total) else 0
