"""Statistics of the data that each layer reads, from which tac-opt rounds its weights better.

They are too large for JSON, so they go into a binary file; see docs/reference/calibration.md.
"""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import xxhash

from tac_opt.litert import Array
from tac_opt.runtimes.model import Graph, Op

_SAMPLE_ROWS = 64
# Rows are gathered into batches, since each update passes over a whole matrix.
_BATCH_ROWS = 256
_MAX_ROWS_PER_CALL = 2048
_MAX_CORRELATED_CHANNELS = 8192
_MAX_MATRIX_BYTES = 1 << 30
_CORRELATION_ONE = 32767
_ALIGNMENT = 16


def data_position(op: Op) -> int:
    """Returns which operand of a layer is its data. The weights are always operand 1."""
    return 2 if op.kind == "transpose_conv" else 0


def input_channels(graph: Graph, op: Op, constants: set[int]) -> int | None:
    """Returns the length of the rows that a float layer reads, or None for any other op."""
    position = data_position(op)
    if len(op.operands) <= max(position, 1) or op.inputs[1] not in constants:
        return None
    data, weights = graph.tensors[op.inputs[position]], graph.tensors[op.inputs[1]]
    if {data.type, weights.type} != {"float32"} or op.inputs[position] in constants:
        return None
    if op.kind == "fully_connected" and len(weights.shape) == 2:
        return weights.shape[1] or None
    is_product = op.kind == "batch_matmul" and not getattr(op.options, "adjX", False)
    if is_product or op.kind in ("conv_2d", "depthwise_conv_2d", "transpose_conv"):
        return (data.shape[-1] or None) if data.shape else None
    return None


class ChannelStatistics:
    """The moments, extremes and correlations of a tensor's channels, and some of its rows."""

    def __init__(self, channels: int) -> None:
        self.channels = channels
        self.wants_correlations = False
        self.rows = 0
        self._random = np.random.default_rng(0)
        # Sums are taken about the first means, so that a large mean costs no precision.
        self._origin: Array = np.zeros(channels, np.float32)
        self._sums = np.zeros((2, channels))
        self._lows: Array = np.full(channels, np.inf, np.float32)
        self._highs: Array = np.full(channels, -np.inf, np.float32)
        self._sample: Array = np.empty((0, channels), np.float32)
        self._sample_keys: Array = np.empty(0)
        self._batch: list[Array] = []
        self._products: Array | None = None
        self._batch_sums = np.zeros(channels)
        self._batched_rows = 0
        self._is_usable = True

    def add(self, value: Array) -> None:
        self._is_usable &= value.size % self.channels == 0
        if not self._is_usable or not value.size:
            return
        rows = value.reshape(-1, self.channels)
        self._lows = np.minimum(self._lows, rows.min(axis=0))
        self._highs = np.maximum(self._highs, rows.max(axis=0))
        # Beyond this, products overflow float32. NaN fails the test too.
        self._is_usable = bool(np.maximum(-self._lows, self._highs).max() < 1e15)
        if not self._is_usable:
            return
        if len(rows) > _MAX_ROWS_PER_CALL:
            rows = rows[self._random.choice(len(rows), _MAX_ROWS_PER_CALL, replace=False)]
        self._keep_sample(rows)
        if not self.rows:
            self._origin = rows.mean(axis=0)
        centred = rows - self._origin
        self._sums += centred.sum(axis=0), np.einsum("ij,ij->j", centred, centred)
        self.rows += len(rows)
        if self.wants_correlations:
            self._batch.append(centred)
            if self.rows - self._batched_rows >= _BATCH_ROWS:
                self._flush()

    @property
    def is_usable(self) -> bool:
        return self._is_usable and self.rows > 0

    def means(self) -> Array:
        return np.asarray(self._origin + self._sums[0] / self.rows, np.float32)

    def spreads(self) -> Array:
        """The standard deviations, widened by the uncertainty of the means."""
        variances = np.maximum(self._sums[1] / self.rows - (self._sums[0] / self.rows) ** 2, 0)
        variances += self.means().astype(np.float64) ** 2 / self.rows**2
        # A channel that never varied may do so on other samples.
        return np.asarray(np.sqrt(variances + 1e-4 * np.median(variances) + 1e-30), np.float32)

    def summary(self) -> Array:
        return np.vstack([self.means(), self.spreads(), self._lows, self._highs, self._sample])

    def correlations(self) -> Array | None:
        """The lower triangle without its diagonal, by rows. None if too few rows were seen."""
        if not self.wants_correlations or self.rows < max(self.channels // 4, 16):
            return None
        self._flush()
        matrix, self._products = self._products, None
        assert matrix is not None
        means = (self._batch_sums / self.rows).astype(np.float32)
        matrix /= self.rows
        matrix -= np.outer(means, means)
        factors = 1 / self.spreads()
        matrix *= factors
        matrix *= factors[:, None] * _CORRELATION_ONE
        lower = matrix[np.tri(self.channels, k=-1, dtype=bool)]
        return np.asarray(np.rint(lower.clip(-_CORRELATION_ONE, _CORRELATION_ONE)), "<i2")

    def _keep_sample(self, rows: Array) -> None:
        """Keeps a uniform sample of all rows: those with the least random keys."""
        keys = np.concatenate([self._sample_keys, self._random.random(len(rows))])
        kept = np.sort(np.argsort(keys)[:_SAMPLE_ROWS])
        old = len(self._sample)
        self._sample = np.vstack([self._sample[kept[kept < old]], rows[kept[kept >= old] - old]])
        self._sample_keys = keys[kept]

    def _flush(self) -> None:
        if not self._batch:
            return
        rows, self._batch = np.vstack(self._batch), []
        self._batch_sums += rows.sum(axis=0)
        self._batched_rows += len(rows)
        if self._products is None:
            self._products = rows.T @ rows
        else:
            self._products += rows.T @ rows


class LayerInputs:
    """The statistics of all layers. Layers that read the same rows share theirs."""

    def __init__(self, constants: dict[Graph, set[int]]) -> None:
        self.of_layer: dict[Op, ChannelStatistics] = {}
        self._of_tensor: dict[Graph, dict[int, dict[int, ChannelStatistics]]] = {}
        self._room = _MAX_MATRIX_BYTES
        for graph, own in constants.items():
            self._add_layers(graph, own)

    def add(self, graph: Graph, values: Iterable[tuple[int, Array]]) -> None:
        for tensor, value in values:
            for statistics in self._of_tensor.get(graph, {}).get(tensor, {}).values():
                statistics.add(value)

    def serialize(self) -> tuple[list[bytes], dict[Op, dict[str, Any]]]:
        """Returns the parts of the binary file, and where in it each layer's statistics are."""
        parts: list[bytes] = []
        size = 0
        places: dict[ChannelStatistics, dict[str, Any]] = {}
        for statistics in self.of_layer.values():
            if statistics in places or not statistics.is_usable:
                continue
            summary, correlations = statistics.summary(), statistics.correlations()
            places[statistics] = {
                "offset": size,
                "channels": statistics.channels,
                "rows": statistics.rows,
                "sample_rows": min(statistics.rows, _SAMPLE_ROWS),
                "has_correlations": correlations is not None,
            }
            part = summary.astype("<f4").tobytes()
            part += b"" if correlations is None else correlations.tobytes()
            parts.append(part.ljust(math.ceil(len(part) / _ALIGNMENT) * _ALIGNMENT, b"\0"))
            size += len(parts[-1])
        return parts, {op: places[own] for op, own in self.of_layer.items() if own in places}

    def _add_layers(self, graph: Graph, constants: set[int]) -> None:
        reshaped = {op.outputs[0]: op.inputs[0] for op in graph.ops if op.kind == "reshape"}
        watched = self._of_tensor.setdefault(graph, {})
        for op in graph.ops:
            if (channels := input_channels(graph, op, constants)) is None:
                continue
            tensor = op.inputs[data_position(op)]
            for _ in reshaped:
                if tensor not in reshaped:
                    break
                tensor = reshaped[tensor]
            statistics = watched.setdefault(tensor, {}).setdefault(
                channels, ChannelStatistics(channels)
            )
            self.of_layer[op] = statistics
            if (
                op.kind != "depthwise_conv_2d"
                and not statistics.wants_correlations
                and 1 < channels <= _MAX_CORRELATED_CHANNELS
                and 4 * channels**2 <= self._room
            ):
                statistics.wants_correlations = True
                self._room -= 4 * channels**2


def hash_of(parts: Iterable[bytes]) -> str:
    hasher = xxhash.xxh3_64()
    for part in parts:
        hasher.update(part)
    return hasher.hexdigest()
