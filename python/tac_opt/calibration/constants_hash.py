"""Hashes a model's weights, so that a calibration file can be checked against its model.

ConstantsHash.cpp computes the same ones, and docs/reference/calibration.md defines them.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from tac_opt.runtimes.model import Graph, Op, Tensor


class ConstantsHasher:
    """Hashes the constants of one model. A buffer is read once, even if tensors share it."""

    def __init__(self) -> None:
        self._by_buffer: dict[int, int] = {}

    def of_op(self, graph: Graph, op: Op) -> str:
        """The hash of the constants that the op reads."""
        hashes = list(self._of_tensors(graph, op.operands))
        if op.kind == "custom":
            hashes += _of_vectors([op.table.customOptions])
        return _combined(hashes)

    def of_results(self, graph: Graph) -> str:
        """The hash of the constants that the subgraph returns."""
        return _combined(list(self._of_tensors(graph, graph.outputs)))

    def _of_tensors(self, graph: Graph, indices: Iterable[int]) -> Iterator[int]:
        for tensor in (graph.tensors[index] for index in indices):
            if tensor.data is None:
                continue
            yield self._of_data(tensor)
            parameters = tensor.table.quantization
            if "int" in tensor.type and _has_elements(getattr(parameters, "scale", None)):
                yield from _of_vectors([parameters.scale, parameters.zeroPoint])
            if hasattr(getattr(parameters, "details", None), "zeroPoints"):
                for index in (parameters.details.scales, parameters.details.zeroPoints):
                    if index >= 0 and graph.tensors[index].data is not None:
                        yield self._of_data(graph.tensors[index])
            for dimension in getattr(tensor.table.sparsity, "dimMetadata", ()):
                tables = dimension.arraySegments, dimension.arrayIndices
                yield from _of_vectors(table.values for table in tables if table)

    def _of_data(self, tensor: Tensor) -> int:
        if (buffer := tensor.table.buffer) not in self._by_buffer:
            [self._by_buffer[buffer]] = _of_vectors([tensor.data])
        return self._by_buffer[buffer]


def _has_elements(vector: Any) -> bool:
    return vector is not None and len(vector) > 0


def _of_vectors(vectors: Iterable[Any]) -> list[int]:
    return [xxh3_64_intdigest(vector) for vector in vectors if _has_elements(vector)]


def _combined(hashes: list[int]) -> str:
    return xxh3_64_hexdigest(np.array(hashes, "<u8").tobytes())
