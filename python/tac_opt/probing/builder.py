"""Builds one op from named choices, and records which other choices there were."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tac_opt.litert import Array, schema
from tac_opt.model_builder import Subgraph, affine, table

SCALE = 1 / 128
IMAGE = (1, 8, 8, 4)
SHAPES = [
    IMAGE,
    *[(), (1,), (12,), (4, 6), (1, 6), (6, 4, 8), (1, 6, 8), (2, 6, 6, 4), (1, 1, 1, 6)],
    *[(1, 4, 6, 3), (1, 2, 4, 2, 4), (2,) * 6, (2,) * 7, (2, 0, 4)],
]
#: The types of data that every op is tried with.
TYPES = ("int8", "float32", "uint8", "int16", "int32", "float16", "int64", "bool")
_LONGEST_AXIS = 70_000
_BLOCK_SIZE = 32


class OpBuilder:
    """Each choice is the one that is given by name, or else the usual one."""

    def __init__(self, graph: Subgraph, kind: str, given: Mapping[str, Any]) -> None:
        self.graph, self.kind, self.given = graph, kind, given
        self.choices: dict[str, Any] = {}
        #: The values that each choice can take, starting with the usual one.
        self.alternatives: dict[str, tuple[Any, ...]] = {}
        #: For each choice that is a size: the greatest value at which to look for a limit.
        self.ceilings: dict[str, int] = {}
        #: The values of the inputs that random data would not suit, by tensor.
        self.values: dict[int, Array] = {}
        self._random = np.random.default_rng(0)
        self.dtype: str = self.pick("dtype", *TYPES)
        #: How much newer the op's version is than it needs to be.
        self.extra_versions: int = self.pick("extra_versions", 0, 1, 2, 3, 5, 8)

    def pick(self, name: str, usual: Any, *others: Any) -> Any:
        if name not in self.choices:
            self.choices[name] = self.given.get(name, usual)
            self.alternatives[name] = usual, *others
        return self.choices[name]

    def size(self, name: str, usual: int, ceiling: int, *others: int) -> int:
        self.ceilings[name] = ceiling
        return int(self.pick(name, usual, *others))

    def shape(self, *shapes: Sequence[int], longest: int = _LONGEST_AXIS) -> list[int]:
        """Picks a shape. If one axis is stretched to find a limit, the others shrink."""
        shape = list(self.pick("shape", *shapes or SHAPES))
        for name, axis in ("depth", -1), ("width", -2), ("height", -3):
            if len(shape) >= -axis and (n := self.size(name, shape[axis], longest)) != shape[axis]:
                shape = [1] * len(shape) if n > 64 else shape
                shape[axis] = n
        return shape

    def activation(self) -> int:
        name = self.pick("activation", "NONE", "RELU", "RELU6", "RELU_N1_TO_1", "TANH")
        return int(getattr(schema.ActivationFunctionType, name))

    def padding(self) -> int:
        return int(getattr(schema.Padding, self.pick("padding", "SAME", "VALID")))

    def axis(self, rank: int) -> int:
        axis = int(self.pick("axis", -1, *range(rank), *[-2] * (rank > 1)))
        if not -rank <= axis < rank:
            raise IndexError("no such axis")
        return axis

    def typed(
        self, scale: float = SCALE, dtype: str | None = None, shift: int = 0
    ) -> dict[str, Any]:
        """Returns a tensor's fields. `shift` moves the zero point of an 8-bit type."""
        dtype = dtype or self.dtype
        is_narrow = dtype in ("int8", "uint8", "int16")
        if (
            "int" not in dtype
            or dtype == "int64"
            or not self.pick("quantized", is_narrow, not is_narrow)
        ):
            return {"dtype": dtype}
        if not dtype.endswith("8"):
            return {"dtype": dtype, "quantization": affine(scale)}
        zero_point = 128 * (dtype == "uint8") + self.pick("zero_point", 0, -9, -128) + shift
        return {"dtype": dtype, "quantization": affine(scale, zero_point)}

    def result_type(self, dtype: str | None = None) -> dict[str, Any]:
        if "quantization" not in self.typed(dtype=dtype):
            return {"dtype": dtype or self.dtype}
        exponent = self.size("coarser", 0, 20) - self.size("finer", 0, 20)
        scale = SCALE * self.pick("rescale", 1, 2, 0.7) * 2.0**exponent
        return self.typed(scale, dtype, self.pick("result_shift", 0, 5))

    def input(self, shape: Sequence[int], **fields: Any) -> int:
        signature = list(shape)
        # Only the first tensor can be dynamic, so that the choice means the same for every op.
        if "dynamic_axis" not in self.choices:
            axis = self.pick("dynamic_axis", None, 0, -1)
            if shape and axis is not None:
                signature[axis] = -1
        return self.graph.input(shape, shapeSignature=signature, **fields or self.typed())

    def data(self, shape: Sequence[int], is_constant: bool = False) -> int:
        """A constant is positive, so that it suits every op."""
        if not is_constant:
            return self.input(shape)
        fields = self.typed()
        values = self._random.uniform(0.3, 0.9, shape)
        if "quantization" in fields:
            values = values / SCALE + fields["quantization"].zeroPoint[0]
        elif "int" in self.dtype:
            values *= 5
        return self.constant(values > 0.6 if self.dtype == "bool" else values, **fields)

    def first_input(self, *shapes: Sequence[int]) -> tuple[int, list[int]]:
        shape = self.shape(*shapes)
        return self.data(shape, self.pick("constant_input", False, True)), shape

    def constant(self, values: Array, **fields: Any) -> int:
        """A float32 constant may be stored in another form, behind an op that expands it."""
        is_expandable = fields["dtype"] == "float32" and values.size > 0
        form = (
            self.pick("stored", "plain", "f16", "i8", "sparse", "sparse f16")
            if is_expandable
            else ""
        )
        if form in ("", "plain"):
            return self.graph.constant(values, **fields)
        if form == "i8":
            scale = float(np.abs(values).max()) / 127
            stored = self.graph.constant(values / scale, "int8", quantization=affine(scale))
            return self.graph.op("dequantize", stored)
        dtype = "float16" if form.endswith("f16") else "float32"
        if form.startswith("sparse"):
            stored = self.graph.op("densify", self._sparse(values, dtype), dtype=dtype)
        else:
            stored = self.graph.constant(values, dtype)
        return self.graph.op("dequantize", stored) if dtype == "float16" else stored

    def _sparse(self, values: Array, dtype: str) -> int:
        """Stores the last axis in compressed rows, which happen to be full."""

        def vector(name: str, numbers: Array) -> dict[str, Any]:
            own = table("Int32Vector", values=numbers.astype(np.int32))
            return {name: own, f"{name}Type": schema.SparseIndexVector.Int32Vector}

        *outer, last = values.shape
        rows = table(
            "DimensionMetadata",
            format=schema.DimensionType.SPARSE_CSR,
            **vector("arraySegments", np.arange(0, values.size + 1, last)),
            **vector("arrayIndices", np.arange(values.size) % last),
        )
        dimensions = [*(table("DimensionMetadata", denseSize=size) for size in outer), rows]
        order = list(range(values.ndim))
        sparsity = table("SparsityParameters", traversalOrder=order, dimMetadata=dimensions)
        return self.graph.constant(values, dtype, sparsity=sparsity)

    def index(self, values: Any, is_usually_constant: bool = True) -> int:
        dtype = self.pick("index_type", "int32", "int64")
        if self.pick("constant_index", is_usually_constant, not is_usually_constant):
            return self.graph.constant(values, dtype)
        tensor = self.graph.input(np.shape(values), dtype)
        self.values[tensor] = np.asarray(values, dtype)
        return tensor

    def weights(self, shape: Sequence[int], axis: int) -> tuple[int, Array]:
        """Returns a filter whose results mostly stay within [-1, 1], and its scales."""
        is_float = self.dtype.startswith("float")
        usual = self.dtype if is_float or self.dtype == "uint8" else "int8"
        others = [other for other in ("int8", "int4", "blocks", "int16") if other != usual]
        dtype = self.pick("weight_type", usual, *others)
        largest = 1.5 * math.sqrt(shape[axis] / math.prod(shape))
        values = self._random.uniform(-1, 1, shape)
        if dtype == "blocks":
            return self._blocks(shape, largest / 7), np.ones(1)
        scales, fields = np.ones(1), {"dtype": dtype}
        if dtype.startswith("float"):
            values *= largest
        else:
            most = 7 if dtype == "int4" else 120
            is_per_axis = dtype != "uint8" and self.pick("per_axis", True, False)
            scales = np.linspace(1, 0.5, shape[axis] if is_per_axis else 1) * largest / most
            zero_point = 131 if dtype == "uint8" else self.pick("weight_zero_point", 0, 3)
            fields["quantization"] = affine(scales, zero_point, axis * is_per_axis)
            values = np.rint(values * most) + zero_point * (dtype == "uint8")
        if dtype == "int4":
            return self.graph.tensor(
                shape, buffer=self._nibbles(math.prod(shape)), **fields
            ), scales
        if self.pick("constant_weights", True, False):
            return self.constant(values, **fields), scales
        tensor = self.graph.input(shape, **fields)
        self.values[tensor] = values.astype(dtype)
        return tensor, scales

    def _nibbles(self, count: int) -> int:
        low, high = self._random.integers(-7, 8, (2, (count + 1) // 2)) & 15
        return self.graph.model.buffer((low | high << 4).astype(np.uint8).tobytes())

    def _blocks(self, shape: Sequence[int], scale: float) -> int:
        rows, depth = shape
        if depth % _BLOCK_SIZE:
            raise ValueError("the rows do not divide into blocks")
        scales = self.graph.constant(np.full((rows, depth // _BLOCK_SIZE), scale), "float16")
        quantization = table(
            "QuantizationParameters",
            detailsType=schema.QuantizationDetails.BlockwiseQuantization,
            details=table(
                "BlockwiseQuantization", scales=scales, zeroPoints=-1, blockSize=_BLOCK_SIZE
            ),
        )
        buffer = self._nibbles(rows * depth)
        return self.graph.tensor(shape, "int4", buffer=buffer, quantization=quantization)

    def layer(self, shape: Sequence[int], axis: int) -> list[int]:
        """Returns a filter whose output channels lie along `axis`, and its bias."""
        weights, scales = self.weights(shape, axis)
        values = self._random.uniform(-0.3, 0.3, shape[axis])
        fields: dict[str, Any] = {"dtype": self.dtype}
        if not self.dtype.startswith("float"):
            dtype = self.pick("bias_type", "int64", "int32") if self.dtype == "int16" else "int32"
            fields = {"dtype": dtype, "quantization": affine(scales * SCALE)}
            values /= scales * SCALE
        form = self.pick("bias", "constant", "absent", "input")
        if form == "absent":
            return [weights, -1]
        if form == "input":
            bias = self.graph.input(values.shape, **fields)
            self.values[bias] = values.astype(fields["dtype"])
            return [weights, bias]
        is_like_weights = self.choices.get("stored") == "f16" and self.pick("f16_bias", True, False)
        return [
            weights,
            (self.constant if is_like_weights else self.graph.constant)(values, **fields),
        ]

    def finish(
        self,
        inputs: Sequence[int],
        shape: Sequence[int],
        options: Any = None,
        count: int = 1,
        **result: Any,
    ) -> None:
        fields = result or self.result_type()
        self.graph.output_op(self.kind, inputs, shape, options, count, **fields)
