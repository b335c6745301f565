"""Common ops, in seeded shapes of the sizes that on-device models have."""

import math
import random
from collections.abc import Callable, Collection, Iterator
from typing import Any

from tac_opt.litert import schema
from tac_opt.model_builder import Model, table
from tac_opt.profiling.draft import Draft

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
_MOST_ELEMENTS = 700_000
_MOST_MACS = 16_000_000


def _image(d: Draft, channels: tuple[int, ...] = _CHANNELS) -> list[int]:
    while True:
        side = d.pick(*_SIDES)
        shape = [1, side, side, d.pick(*channels)]
        if math.prod(shape) <= _MOST_ELEMENTS:
            return shape


def _any_shape(d: Draft) -> list[int]:
    """An image, or less often a sequence or a matrix."""
    batch, height, width, channels = shape = _image(d)
    forms = [batch, height * width, channels], [height, channels]
    return d.rng.choice([shape, shape, shape, *forms])


def _window(d: Draft, name: str, side: int, stride: int, **fields: Any) -> tuple[int, Any]:
    """The result's side, and the options."""
    fields["fusedActivationFunction"] = d.pick(0, schema.ActivationFunctionType.RELU6)
    options = table(name, padding=schema.Padding.SAME, strideH=stride, strideW=stride, **fields)
    return math.ceil(side / stride), options


def _convolution(d: Draft) -> None:
    is_transposed = d.kind == "transpose_conv"
    while True:
        kernel = d.pick(2, 3, 4) if is_transposed else d.pick(1, 1, 1, 1, 2, 3, 3, 3, 5, 7)
        shape = _image(d, _WIDTHS if kernel == 1 else (*_CHANNELS, *[1, 3, 3] * 2))
        stride = 2 if is_transposed else d.pick(1, 1, 1, 1, 2) if kernel == 1 else d.pick(1, 2)
        name = "TransposeConvOptions" if is_transposed else "Conv2DOptions"
        side, options = _window(d, name, shape[1], stride)
        side = shape[1] * stride if is_transposed else side
        result = [1, side, side, d.pick(*_WIDTHS)]
        filter_shape = [result[3], kernel, kernel, shape[3]]
        weights = math.prod(filter_shape)
        macs = weights * min(side, shape[1]) ** 2
        if macs <= _MOST_MACS and max(weights, math.prod(result)) <= _MOST_ELEMENTS:
            break
    x, (filters, bias) = d.data(shape), d.weights(filter_shape, 0, result[3])
    inputs = [d.index(result), filters, x, bias] if is_transposed else [x, filters, bias]
    d.finish(inputs, result, options, **d.typed(1))


def _depthwise(d: Draft) -> None:
    multiplier = d.pick(*[1] * 9, 8)
    shape = _image(d, _WIDTHS if multiplier == 1 else (1, 3))
    kernel, stride, dilation = d.pick(3, 3, 3, 3, 5, 5, 7), d.pick(1, 1, 2), d.pick(*[1] * 7, 2)
    side, options = _window(d, "DepthwiseConv2DOptions", shape[1], stride)
    options.depthMultiplier = multiplier
    options.dilationHFactor = options.dilationWFactor = dilation if stride == 1 else 1
    channels = shape[3] * multiplier
    parameters = d.weights([1, kernel, kernel, channels], 3, channels)
    d.finish([d.data(shape), *parameters], [1, side, side, channels], options, **d.typed(1))


def _fully_connected(d: Draft) -> None:
    while True:
        rows, depth, units = d.pick(1, d.pick(*_SIDES, 512)), d.pick(*_WIDTHS), d.pick(*_WIDTHS)
        if rows * depth * units <= _MOST_MACS:
            break
    inputs = [d.data([rows, depth]), *d.weights([units, depth], None, units)]
    d.finish(inputs, [rows, units], table("FullyConnectedOptions"), **d.typed(1))


def _batch_matmul(d: Draft) -> None:
    batch, rows, depth, columns = d.pick(1, 1, 2, 4, 8), *(d.pick(*_SIDES) for _ in range(3))
    is_transposed = d.pick(False, True)
    right = [batch, columns, depth] if is_transposed else [batch, depth, columns]
    inputs = [d.data([batch, rows, depth]), d.data(right, d.pick(False, False, True))]
    options = table("BatchMatMulOptions", adjY=is_transposed)
    d.finish(inputs, [batch, rows, columns], options, **d.typed(1))


def _pool(d: Draft) -> None:
    shape = _image(d)
    size, stride = d.pick((2, 2), (3, 2), (3, 1), (shape[1], shape[1]))
    side, options = _window(d, "Pool2DOptions", shape[1], stride)
    options.filterHeight = options.filterWidth = size
    d.finish([d.data(shape)], [1, side, side, shape[3]], options)


def _unary(d: Draft) -> None:
    shape = _any_shape(d)
    options = {
        "softmax": table("SoftmaxOptions", beta=1.0),
        "leaky_relu": table("LeakyReluOptions", alpha=0.2),
        "gelu": table("GeluOptions"),
    }
    # The quantized kernels of some ops fix their result's range.
    ranges = {"softmax": (1 / 256, -128), "logistic": (1 / 256, -128), "tanh": (1 / 128, 0)}
    result = d.typed(*ranges.get(d.kind, ()))
    d.finish([d.data(shape)], shape, options.get(d.kind), **result)


def _convert(d: Draft) -> None:
    shape = _any_shape(d)
    dtype = "float32" if d.kind == "dequantize" else d.pick("int8", "int8", "uint8")
    d.finish([d.data(shape)], shape, **d.typed(1 / 50, dtype=dtype))


def _binary(d: Draft) -> None:
    shape = _any_shape(d)
    other = (
        shape[-1:] if d.kind == "prelu" else d.pick(shape, shape, [], shape[-1:], [*shape[:-1], 1])
    )
    has_options = d.kind in ("add", "sub", "mul", "div")
    options = table(f"{d.kind.title()}Options") if has_options else None
    d.finish([d.data(shape), d.data(other, len(other) < 2)], shape, options)


def _reduce(d: Draft) -> None:
    shape = _any_shape(d)
    axes = d.pick([1, 2] if len(shape) == 4 else [len(shape) - 2], [len(shape) - 1])
    result = [1 if axis in axes else size for axis, size in enumerate(shape)]
    d.finish([d.data(shape), d.index(axes)], result, table("ReducerOptions", keepDims=True))


def _arg_max(d: Draft) -> None:
    shape = _any_shape(d)
    options = table("ArgMaxOptions", outputType=schema.TensorType.INT64)
    d.finish([d.data(shape), d.index(len(shape) - 1)], shape[:-1], options, dtype="int64")


def _reshape(d: Draft) -> None:
    shape = _any_shape(d)
    result = [1, math.prod(shape[:-1]), shape[-1]]
    d.finish([d.data(shape), d.index(result)], result)


def _transpose(d: Draft) -> None:
    shape = _any_shape(d)
    order = d.pick([0, 3, 1, 2], [0, 2, 3, 1], [0, 2, 1, 3]) if len(shape) == 4 else None
    order = order or [*range(len(shape) - 2), len(shape) - 1, len(shape) - 2]
    d.finish([d.data(shape), d.index(order)], [shape[axis] for axis in order])


def _part_and_whole(d: Draft, count: int) -> tuple[list[int], list[int], int]:
    """Two shapes, and the axis along which the second is `count` times the first."""
    whole = _any_shape(d)
    axis = d.pick(len(whole) - 1, len(whole) - 2)
    part = [math.ceil(size / count) if at == axis else size for at, size in enumerate(whole)]
    whole[axis] = part[axis] * count
    return part, whole, axis


def _join_or_split(d: Draft) -> None:
    count = d.pick(2, 2, 3, 4, 6)
    part, whole, axis = _part_and_whole(d, count)
    if d.kind == "split":
        d.finish(
            [d.index(axis), d.data(whole)], part, table("SplitOptions", numSplits=count), count
        )
    else:
        parts = [d.data(part) for _ in range(count)]
        d.finish(parts, whole, table("ConcatenationOptions", axis=axis))


def _slice(d: Draft) -> None:
    part, whole, axis = _part_and_whole(d, 2)
    inputs = [d.data(whole), d.index([0] * len(whole)), d.index(part)]
    if d.kind == "gather":
        d.finish([inputs[0], d.index(range(part[axis]))], part, table("GatherOptions", axis=axis))
    elif d.kind == "strided_slice":
        d.finish([*inputs, d.index([1] * len(whole))], part, table("StridedSliceOptions"))
    else:
        d.finish(inputs, part)


def _pad(d: Draft) -> None:
    shape = _image(d)
    margins = d.pick([[0, 0], [1, 1], [1, 1], [0, 0]], [[0, 0], [0, 0], [0, 0], [0, shape[3]]])
    result = [size + sum(pair) for size, pair in zip(shape, margins, strict=True)]
    d.finish([d.data(shape), d.index(margins)], result)


def _resize(d: Draft) -> None:
    result = _image(d)
    side = math.ceil(result[1] / d.pick(2, 2, 4, 8))
    name = "ResizeBilinear" if d.kind == "resize_bilinear" else "ResizeNearestNeighbor"
    options = table(f"{name}Options", halfPixelCenters=d.pick(False, True))
    d.finish([d.data([1, side, side, result[3]]), d.index(result[1:3])], result, options)


_USUAL = "f32 i8 u8"
# The kinds, their generator, their precisions, and how many shapes each of those gets.
_RECIPES: list[tuple[str, Callable[[Draft], None], str, int]] = [
    ("conv_2d", _convolution, f"{_USUAL} hybrid", 130),
    ("depthwise_conv_2d", _depthwise, f"{_USUAL} hybrid", 90),
    ("fully_connected", _fully_connected, f"{_USUAL} hybrid i16", 60),
    ("transpose_conv", _convolution, _USUAL, 30),
    ("batch_matmul", _batch_matmul, "f32 i8", 40),
    ("average_pool_2d max_pool_2d", _pool, _USUAL, 20),
    ("add sub mul", _binary, _USUAL, 40),
    ("div maximum minimum squared_difference", _binary, "f32", 30),
    ("prelu", _binary, _USUAL, 15),
    ("relu relu6 leaky_relu hard_swish logistic tanh softmax", _unary, _USUAL, 14),
    ("abs neg exp log sqrt rsqrt square gelu elu sin cos floor", _unary, "f32", 10),
    ("quantize", _convert, _USUAL, 15),
    ("dequantize", _convert, "i8 u8", 15),
    ("mean sum", _reduce, _USUAL, 24),
    ("reduce_max", _reduce, "f32", 24),
    ("arg_max", _arg_max, _USUAL, 10),
    ("reshape", _reshape, _USUAL, 12),
    ("transpose", _transpose, "f32 i8", 30),
    ("concatenation split", _join_or_split, _USUAL, 24),
    ("slice strided_slice gather", _slice, "f32 i8", 20),
    ("pad", _pad, _USUAL, 20),
    ("resize_bilinear resize_nearest_neighbor", _resize, _USUAL, 15),
]
KINDS = sorted(kind for kinds, *_ in _RECIPES for kind in kinds.split())


def generate(kinds: Collection[str]) -> Iterator[Model]:
    """A model of unconnected ops for each of `kinds`."""
    for names, draw, precisions, count in _RECIPES:
        for kind in filter(kinds.__contains__, names.split()):
            model = Model()
            for precision in precisions.split():
                draft = Draft(model.main, kind, precision, random.Random(f"{kind} {precision}"))
                for _ in range(count):
                    draw(draft)
            yield model
