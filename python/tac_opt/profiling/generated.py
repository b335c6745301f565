"""Generates common ops with seeded random shapes, in the sizes of on-device models."""

import math
import random
from collections.abc import Callable, Collection, Iterator
from typing import Any

from tac_opt.litert import schema
from tac_opt.model_builder import Model, table
from tac_opt.profiling.op_builder import OpBuilder

_SIDES = (
    1,
    2,
    3,
    4,
    6,
    7,
    8,
    10,
    12,
    14,
    16,
    20,
    24,
    28,
    32,
    40,
    48,
    56,
    64,
    80,
    96,
    128,
    160,
    224,
)
_CHANNELS = (1, 2, 3, 4, 8, 12, 16, 16, 24, 32, 32, 40, 48, 64, 64, 72, 96, 128, 144, 192, 256, 384)
_WIDTHS = (*_CHANNELS, 10, 100, 320, 512, 576, 640, 960, 1000, 1024)
_MAX_ELEMENTS = 700_000
_MAX_MACS = 16_000_000


def _image(b: OpBuilder, channels: tuple[int, ...] = _CHANNELS) -> list[int]:
    while True:
        side = b.pick(*_SIDES)
        shape = [1, side, side, b.pick(*channels)]
        if math.prod(shape) <= _MAX_ELEMENTS:
            return shape


def _any_shape(b: OpBuilder) -> list[int]:
    """An image, or less often a sequence or a matrix."""
    batch, height, width, channels = shape = _image(b)
    others = [batch, height * width, channels], [height, channels]
    return b.rng.choice([shape, shape, shape, *others])


def _window(b: OpBuilder, name: str, side: int, stride: int, **fields: Any) -> tuple[int, Any]:
    """Returns the height and width of the result, and the op's options."""
    fields["fusedActivationFunction"] = b.pick(0, schema.ActivationFunctionType.RELU6)
    options = table(name, padding=schema.Padding.SAME, strideH=stride, strideW=stride, **fields)
    return math.ceil(side / stride), options


def _convolution(b: OpBuilder) -> None:
    is_transposed = b.kind == "transpose_conv"
    while True:
        kernel = b.pick(2, 3, 4) if is_transposed else b.pick(1, 1, 1, 1, 2, 3, 3, 3, 5, 7)
        shape = _image(b, _WIDTHS if kernel == 1 else (*_CHANNELS, *[1, 3, 3] * 2))
        stride = 2 if is_transposed else b.pick(1, 1, 1, 1, 2) if kernel == 1 else b.pick(1, 2)
        name = "TransposeConvOptions" if is_transposed else "Conv2DOptions"
        side, options = _window(b, name, shape[1], stride)
        side = shape[1] * stride if is_transposed else side
        result = [1, side, side, b.pick(*_WIDTHS)]
        filter_shape = [result[3], kernel, kernel, shape[3]]
        weights = math.prod(filter_shape)
        macs = weights * min(side, shape[1]) ** 2
        if macs <= _MAX_MACS and max(weights, math.prod(result)) <= _MAX_ELEMENTS:
            break
    x, (filters, bias) = b.data(shape), b.weights(filter_shape, 0, result[3])
    inputs = [b.index(result), filters, x, bias] if is_transposed else [x, filters, bias]
    b.finish(inputs, result, options, **b.typed(1))


def _depthwise(b: OpBuilder) -> None:
    multiplier = b.pick(*[1] * 9, 8)
    shape = _image(b, _WIDTHS if multiplier == 1 else (1, 3))
    kernel, stride, dilation = b.pick(3, 3, 3, 3, 5, 5, 7), b.pick(1, 1, 2), b.pick(*[1] * 7, 2)
    side, options = _window(b, "DepthwiseConv2DOptions", shape[1], stride)
    options.depthMultiplier = multiplier
    options.dilationHFactor = options.dilationWFactor = dilation if stride == 1 else 1
    channels = shape[3] * multiplier
    parameters = b.weights([1, kernel, kernel, channels], 3, channels)
    b.finish([b.data(shape), *parameters], [1, side, side, channels], options, **b.typed(1))


def _fully_connected(b: OpBuilder) -> None:
    while True:
        rows, depth, units = b.pick(1, b.pick(*_SIDES, 512)), b.pick(*_WIDTHS), b.pick(*_WIDTHS)
        if rows * depth * units <= _MAX_MACS:
            break
    inputs = [b.data([rows, depth]), *b.weights([units, depth], None, units)]
    b.finish(inputs, [rows, units], table("FullyConnectedOptions"), **b.typed(1))


def _batch_matmul(b: OpBuilder) -> None:
    batch, rows, depth, columns = b.pick(1, 1, 2, 4, 8), *(b.pick(*_SIDES) for _ in range(3))
    is_transposed = b.pick(False, True)
    right = [batch, columns, depth] if is_transposed else [batch, depth, columns]
    inputs = [b.data([batch, rows, depth]), b.data(right, b.pick(False, False, True))]
    options = table("BatchMatMulOptions", adjY=is_transposed)
    b.finish(inputs, [batch, rows, columns], options, **b.typed(1))


def _pool(b: OpBuilder) -> None:
    shape = _image(b)
    size, stride = b.pick((2, 2), (3, 2), (3, 1), (shape[1], shape[1]))
    side, options = _window(b, "Pool2DOptions", shape[1], stride)
    options.filterHeight = options.filterWidth = size
    b.finish([b.data(shape)], [1, side, side, shape[3]], options)


def _unary(b: OpBuilder) -> None:
    shape = _any_shape(b)
    options = {
        "softmax": table("SoftmaxOptions", beta=1.0),
        "leaky_relu": table("LeakyReluOptions", alpha=0.2),
        "gelu": table("GeluOptions"),
    }
    # The quantized kernels of some ops fix their result's range.
    ranges = {"softmax": (1 / 256, -128), "logistic": (1 / 256, -128), "tanh": (1 / 128, 0)}
    result = b.typed(*ranges.get(b.kind, ()))
    b.finish([b.data(shape)], shape, options.get(b.kind), **result)


def _convert(b: OpBuilder) -> None:
    shape = _any_shape(b)
    dtype = "float32" if b.kind == "dequantize" else b.pick("int8", "int8", "uint8")
    b.finish([b.data(shape)], shape, **b.typed(1 / 50, dtype=dtype))


def _binary(b: OpBuilder) -> None:
    shape = _any_shape(b)
    other = (
        shape[-1:] if b.kind == "prelu" else b.pick(shape, shape, [], shape[-1:], [*shape[:-1], 1])
    )
    has_options = b.kind in ("add", "sub", "mul", "div")
    options = table(f"{b.kind.title()}Options") if has_options else None
    b.finish([b.data(shape), b.data(other, len(other) < 2)], shape, options)


def _reduce(b: OpBuilder) -> None:
    shape = _any_shape(b)
    axes = b.pick([1, 2] if len(shape) == 4 else [len(shape) - 2], [len(shape) - 1])
    result = [1 if axis in axes else size for axis, size in enumerate(shape)]
    b.finish([b.data(shape), b.index(axes)], result, table("ReducerOptions", keepDims=True))


def _arg_max(b: OpBuilder) -> None:
    shape = _any_shape(b)
    options = table("ArgMaxOptions", outputType=schema.TensorType.INT64)
    b.finish([b.data(shape), b.index(len(shape) - 1)], shape[:-1], options, dtype="int64")


def _reshape(b: OpBuilder) -> None:
    shape = _any_shape(b)
    result = [1, math.prod(shape[:-1]), shape[-1]]
    b.finish([b.data(shape), b.index(result)], result)


def _transpose(b: OpBuilder) -> None:
    shape = _any_shape(b)
    order = b.pick([0, 3, 1, 2], [0, 2, 3, 1], [0, 2, 1, 3]) if len(shape) == 4 else None
    order = order or [*range(len(shape) - 2), len(shape) - 1, len(shape) - 2]
    b.finish([b.data(shape), b.index(order)], [shape[axis] for axis in order])


def _part_and_whole(b: OpBuilder, count: int) -> tuple[list[int], list[int], int]:
    """Two shapes, and the axis along which the second is `count` times the first."""
    whole = _any_shape(b)
    axis = b.pick(len(whole) - 1, len(whole) - 2)
    part = [math.ceil(size / count) if at == axis else size for at, size in enumerate(whole)]
    whole[axis] = part[axis] * count
    return part, whole, axis


def _join_or_split(b: OpBuilder) -> None:
    count = b.pick(2, 2, 3, 4, 6)
    part, whole, axis = _part_and_whole(b, count)
    if b.kind == "split":
        b.finish(
            [b.index(axis), b.data(whole)], part, table("SplitOptions", numSplits=count), count
        )
    else:
        parts = [b.data(part) for _ in range(count)]
        b.finish(parts, whole, table("ConcatenationOptions", axis=axis))


def _slice(b: OpBuilder) -> None:
    part, whole, axis = _part_and_whole(b, 2)
    inputs = [b.data(whole), b.index([0] * len(whole)), b.index(part)]
    if b.kind == "gather":
        b.finish([inputs[0], b.index(range(part[axis]))], part, table("GatherOptions", axis=axis))
    elif b.kind == "strided_slice":
        b.finish([*inputs, b.index([1] * len(whole))], part, table("StridedSliceOptions"))
    else:
        b.finish(inputs, part)


def _pad(b: OpBuilder) -> None:
    shape = _image(b)
    margins = b.pick([[0, 0], [1, 1], [1, 1], [0, 0]], [[0, 0], [0, 0], [0, 0], [0, shape[3]]])
    result = [size + sum(pair) for size, pair in zip(shape, margins, strict=True)]
    b.finish([b.data(shape), b.index(margins)], result)


def _resize(b: OpBuilder) -> None:
    result = _image(b)
    side = math.ceil(result[1] / b.pick(2, 2, 4, 8))
    name = "ResizeBilinear" if b.kind == "resize_bilinear" else "ResizeNearestNeighbor"
    options = table(f"{name}Options", halfPixelCenters=b.pick(False, True))
    b.finish([b.data([1, side, side, result[3]]), b.index(result[1:3])], result, options)


_COMMON_PRECISIONS = "f32 i8 u8"
# The kinds, their generator, their precisions, and how many shapes each of those gets.
_GENERATORS: list[tuple[str, Callable[[OpBuilder], None], str, int]] = [
    ("conv_2d", _convolution, f"{_COMMON_PRECISIONS} hybrid", 130),
    ("depthwise_conv_2d", _depthwise, f"{_COMMON_PRECISIONS} hybrid", 90),
    ("fully_connected", _fully_connected, f"{_COMMON_PRECISIONS} hybrid i16", 60),
    ("transpose_conv", _convolution, _COMMON_PRECISIONS, 30),
    ("batch_matmul", _batch_matmul, "f32 i8", 40),
    ("average_pool_2d max_pool_2d", _pool, _COMMON_PRECISIONS, 20),
    ("add sub mul", _binary, _COMMON_PRECISIONS, 40),
    ("div maximum minimum squared_difference", _binary, "f32", 30),
    ("prelu", _binary, _COMMON_PRECISIONS, 15),
    ("relu relu6 leaky_relu hard_swish logistic tanh softmax", _unary, _COMMON_PRECISIONS, 14),
    ("abs neg exp log sqrt rsqrt square gelu elu sin cos floor", _unary, "f32", 10),
    ("quantize", _convert, _COMMON_PRECISIONS, 15),
    ("dequantize", _convert, "i8 u8", 15),
    ("mean sum", _reduce, _COMMON_PRECISIONS, 24),
    ("reduce_max", _reduce, "f32", 24),
    ("arg_max", _arg_max, _COMMON_PRECISIONS, 10),
    ("reshape", _reshape, _COMMON_PRECISIONS, 12),
    ("transpose", _transpose, "f32 i8", 30),
    ("concatenation split", _join_or_split, _COMMON_PRECISIONS, 24),
    ("slice strided_slice gather", _slice, "f32 i8", 20),
    ("pad", _pad, _COMMON_PRECISIONS, 20),
    ("resize_bilinear resize_nearest_neighbor", _resize, _COMMON_PRECISIONS, 15),
]
KINDS = sorted(kind for kinds, *_ in _GENERATORS for kind in kinds.split())


def generate(kinds: Collection[str]) -> Iterator[Model]:
    """A model of unconnected ops for each of `kinds`."""
    for names, draw, precisions, count in _GENERATORS:
        for kind in filter(kinds.__contains__, names.split()):
            model = Model()
            for precision in precisions.split():
                builder = OpBuilder(
                    model.main, kind, precision, random.Random(f"{kind} {precision}")
                )
                for _ in range(count):
                    draw(builder)
            yield model
