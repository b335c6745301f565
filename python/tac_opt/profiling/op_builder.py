"""Builds the operands and results of a generated op in one precision."""

import random
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from tac_opt.litert import Array, schema
from tac_opt.model_builder import Subgraph, affine, table

#: The type of the data in each format. `blocks` is `hybrid` with 4-bit weights in blocks.
_DTYPES = {
    "f32": "float32",
    "hybrid": "float32",
    "blocks": "float32",
    "i8": "int8",
    "u8": "uint8",
    "i16": "int16",
}
BLOCK_SIZE = 32
_SCALE = 1 / 64
_POOL_ELEMENTS = 1 << 21


@cache
def _pool(dtype: str) -> Array:
    rng = np.random.default_rng(0)
    if np.dtype(dtype).kind == "f":
        return rng.uniform(0.1, 1, _POOL_ELEMENTS).astype(dtype)
    return rng.integers(1, 127, _POOL_ELEMENTS).astype(dtype)


def noise(shape: Sequence[int], dtype: str) -> Array:
    """Returns random values that every kernel accepts. The arrays share their memory."""
    pool, count = _pool(dtype), int(np.prod(shape))
    return pool[:count].reshape(shape) if count <= len(pool) else np.resize(pool, shape)


class OpBuilder:
    def __init__(self, graph: Subgraph, kind: str, precision: str, rng: random.Random) -> None:
        self.graph, self.kind, self.precision, self.rng = graph, kind, precision, rng
        self.dtype = _DTYPES[precision]

    def pick(self, *choices: Any) -> Any:
        return self.rng.choice(choices)

    def typed(self, scale: float = _SCALE, zero_point: int = 0, dtype: str = "") -> dict[str, Any]:
        """Returns a tensor's type and quantization fields. `zero_point` is given for int8."""
        dtype = dtype or self.dtype
        if dtype == "float32":
            return {"dtype": dtype}
        if dtype == "int16":
            return {"dtype": dtype, "quantization": affine(scale / 256)}
        offset = zero_point + 128 if dtype == "uint8" else zero_point
        return {"dtype": dtype, "quantization": affine(scale, offset)}

    def data(self, shape: Sequence[int], is_constant: bool = False, zero_point: int = 0) -> int:
        fields = self.typed(zero_point=zero_point)
        if is_constant:
            return self.graph.constant(noise(shape, self.dtype), **fields)
        return self.graph.input(shape, **fields)

    def index(self, values: Any) -> int:
        return self.graph.constant(values, "int32")

    def weights(self, shape: Sequence[int], axis: int | None) -> int:
        """With an `axis`, signed weights get a scale for each channel."""
        if self.precision == "blocks":
            return self._blocks(shape)
        dtype = {"f32": "float32", "u8": "uint8"}.get(self.precision, "int8")
        fields = self.typed(dtype=dtype)
        if dtype == "int8" and axis is not None:
            fields["quantization"] = affine(np.full(shape[axis], _SCALE), 0, axis)
        return self.graph.constant(noise(shape, dtype), **fields)

    def _blocks(self, shape: Sequence[int]) -> int:
        rows, depth = shape
        scales = self.graph.constant(np.full((rows, depth // BLOCK_SIZE), _SCALE), "float16")
        quantization = table(
            "QuantizationParameters",
            detailsType=schema.QuantizationDetails.BlockwiseQuantization,
            details=table(
                "BlockwiseQuantization", scales=scales, zeroPoints=-1, blockSize=BLOCK_SIZE
            ),
        )
        packed = self.graph.model.buffer(noise([rows * depth // 2], "int8").tobytes())
        return self.graph.tensor(shape, "int4", buffer=packed, quantization=quantization)

    def layer(self, shape: Sequence[int], axis: int) -> list[int]:
        """A filter whose output channels lie along `axis`, and its bias."""
        bias: dict[str, Any] = {"dtype": "float32"}
        if self.dtype != "float32":
            scale = self.typed()["quantization"].scale[0] * _SCALE
            scales = np.full(1 if self.dtype == "uint8" else shape[axis], scale)
            wide = "int64" if self.dtype == "int16" else "int32"
            bias = {"dtype": wide, "quantization": affine(scales)}
        return [self.weights(shape, axis), self.graph.constant(np.ones(shape[axis]), **bias)]

    def finish(
        self,
        inputs: Sequence[int],
        shape: Sequence[int],
        options: Any = None,
        count: int = 1,
        **result: Any,
    ) -> None:
        fields = result or self.typed()
        self.graph.output_op(self.kind, inputs, shape, options, count, **fields)
