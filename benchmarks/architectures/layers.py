"""The layers of an image network, written as .tflite ops whose weights are all zero."""

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from tac_opt.litert import schema
from tac_opt.model_builder import Model, affine, table

# As the converters write them: uint8 has one scale per tensor, and int8 one per output channel.
Precision = Literal["float32", "uint8", "int8"]
Kernel = int | tuple[int, int]

LINEAR = schema.ActivationFunctionType.NONE
RELU = schema.ActivationFunctionType.RELU
RELU6 = schema.ActivationFunctionType.RELU6
# The scale that softmax and logistic must give their results serves for every tensor.
SCALE = 1 / 256
INT8_VERSIONS = {"conv_2d": 3, "depthwise_conv_2d": 3, "fully_connected": 4, "reshape": 1}


class Layers:
    """Tensors are known by their indices, and are laid out as NHWC."""

    def __init__(self, precision: Precision, activation: int) -> None:
        self.precision = precision
        self.activation = activation
        self.model = Model()
        self.graph = self.model.main
        self.zero_buffers: dict[int, int] = {}

    def channels(self, x: int) -> int:
        return self.graph.shape(x)[-1]

    def image(self, side: int) -> int:
        return self.graph.input([1, side, side, 3], **self._data_type())

    def constant(self, shape: Sequence[int]) -> int:
        return self._zeros(shape, **self._data_type())

    def op(self, kind: str, *inputs: int, **fields: Any) -> int:
        if self.precision == "int8":
            self.model.set_version(kind, INT8_VERSIONS.get(kind, 2))
        return self.graph.op(kind, *inputs, **fields, **self._data_type())

    def conv(
        self,
        x: int,
        channels: int,
        kernel: Kernel = 1,
        stride: int = 1,
        *,
        valid: bool = False,
        linear: bool = False,
    ) -> int:
        height, width = (kernel, kernel) if isinstance(kernel, int) else kernel
        options = self._window("Conv2DOptions", stride, valid)
        options.fusedActivationFunction = LINEAR if linear else self.activation
        parameters = self._parameters([channels, height, width, self.channels(x)], axis=0)
        shape = [1, *self._sides(x, (height, width), stride, valid), channels]
        return self.op("conv_2d", x, *parameters, options=options, shape=shape)

    def depthwise(self, x: int, kernel: int, stride: int = 1, *, linear: bool = False) -> int:
        options = self._window("DepthwiseConv2DOptions", stride, valid=False)
        options.fusedActivationFunction = LINEAR if linear else self.activation
        options.depthMultiplier = 1
        parameters = self._parameters([1, kernel, kernel, self.channels(x)], axis=3)
        shape = [1, *self._sides(x, (kernel, kernel), stride, valid=False), self.channels(x)]
        return self.op("depthwise_conv_2d", x, *parameters, options=options, shape=shape)

    def dense(self, x: int, channels: int) -> int:
        parameters = self._parameters([channels, self.channels(x)], axis=None)
        options = table("FullyConnectedOptions")
        return self.op("fully_connected", x, *parameters, options=options, shape=[1, channels])

    def max_pool(self, x: int, kernel: int = 3, stride: int = 2, *, valid: bool = True) -> int:
        return self._pool("max_pool_2d", x, kernel, stride, valid)

    def average_pool(self, x: int) -> int:
        return self._pool("average_pool_2d", x, 3, 1, valid=False)

    def global_pool(self, x: int) -> int:
        return self._pool("average_pool_2d", x, self.graph.shape(x)[1], 1, valid=True)

    def add(self, x: int, y: int, activation: int = LINEAR) -> int:
        return self.op("add", x, y, options=table("AddOptions", fusedActivationFunction=activation))

    def scale(self, x: int) -> int:
        return self.op("mul", x, self.constant([1]), options=table("MulOptions"))

    def concatenate(self, *parts: int, axis: int = 3) -> int:
        shape = self.graph.shape(parts[0])
        shape[axis] = sum(self.graph.shape(part)[axis] for part in parts)
        options = table("ConcatenationOptions", axis=axis)
        return self.op("concatenation", *parts, options=options, shape=shape)

    def reshape(self, x: int, shape: Sequence[int]) -> int:
        return self.op("reshape", x, self.graph.constant(shape, "int32"), shape=shape)

    def finish(self, logits: int) -> Model:
        if len(self.graph.shape(logits)) > 2:
            logits = self.reshape(logits, [1, self.channels(logits)])
        self.graph.returns(self.op("softmax", logits, options=table("SoftmaxOptions", beta=1.0)))
        return self.model

    def _data_type(self) -> dict[str, Any]:
        if self.precision == "float32":
            return {"dtype": "float32"}
        zero_point = int(np.iinfo(self.precision).min)
        return {"dtype": self.precision, "quantization": affine(SCALE, zero_point)}

    def _zeros(self, shape: Sequence[int], dtype: str, **fields: Any) -> int:
        # Constants of one size share a buffer, which keeps the largest networks small.
        size = math.prod(shape) * np.dtype(dtype).itemsize
        if size not in self.zero_buffers:
            self.zero_buffers[size] = self.model.buffer(bytes(size))
        return self.graph.tensor(shape, dtype, buffer=self.zero_buffers[size], **fields)

    def _parameters(self, shape: Sequence[int], axis: int | None) -> tuple[int, int]:
        """Weights and a bias. In int8 they have a scale per index of `axis`, if there is one."""
        channels = shape[axis or 0]
        if self.precision == "float32":
            return self._zeros(shape, "float32"), self._zeros([channels], "float32")
        if self.precision == "int8" and axis is not None:
            weights = affine(np.full(channels, SCALE), axis=axis)
        else:
            weights = affine(SCALE)
        return (
            self._zeros(shape, self.precision, quantization=weights),
            self._zeros([channels], "int32", quantization=affine(weights.scale * SCALE)),
        )

    def _pool(self, kind: str, x: int, kernel: int, stride: int, valid: bool) -> int:
        options = self._window("Pool2DOptions", stride, valid)
        options.filterHeight = options.filterWidth = kernel
        shape = [1, *self._sides(x, (kernel, kernel), stride, valid), self.channels(x)]
        return self.op(kind, x, options=options, shape=shape)

    def _sides(self, x: int, kernel: tuple[int, int], stride: int, valid: bool) -> list[int]:
        return [
            math.ceil((side - size + 1 if valid else side) / stride)
            for side, size in zip(self.graph.shape(x)[1:3], kernel, strict=True)
        ]

    @staticmethod
    def _window(name: str, stride: int, valid: bool) -> Any:
        padding = schema.Padding.VALID if valid else schema.Padding.SAME
        return table(name, strideH=stride, strideW=stride, padding=padding)
