"""Generates common ops with seeded random shapes, in the sizes of on-device models."""

import math
import random
from collections.abc import Callable, Collection, Iterator
from typing import Any

from tac_opt.litert import schema
from tac_opt.model_builder import Model, table
from tac_opt.profiling.op_builder import BLOCK_SIZE, OpBuilder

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
# The lengths, widths and numbers of heads of transformers.
_TOKENS = (16, 32, 50, 64, 77, 128, 197, 256, 384, 512, 750)
_FEATURES = (192, 256, 384, 512, 768, 1024, 1536, 2048, 3072)
_HEADS = (1, 2, 4, 6, 8, 12)
_MAX_WEIGHTS = 2_400_000
# Generated integers are positions in such a table.
_TABLE_ROWS = 128


def _max_macs(b: OpBuilder, is_large: bool = False) -> int:
    """The limit is lower for 16-bit kernels, which are slow and have no tiles to fill."""
    return 6_000_000 if b.precision == "i16" else 160_000_000 if is_large else 16_000_000


def _image(b: OpBuilder, channels: tuple[int, ...] = _CHANNELS) -> list[int]:
    while True:
        side = b.pick(*_SIDES)
        shape = [1, side, side, b.pick(*channels)]
        if math.prod(shape) <= _MAX_ELEMENTS:
            return shape


def _any_shape(b: OpBuilder) -> list[int]:
    """An image, a transformer's activations or attention scores, or a matrix."""
    batch, height, width, channels = shape = _image(b)
    tokens, few = b.pick(*_TOKENS), b.pick(*_TOKENS[:8])
    others = (
        [batch, height * width, channels],
        [height, channels],
        [batch, tokens, b.pick(*_FEATURES[:5])],
        [batch, b.pick(*_HEADS), few, b.pick(few, 64)],
    )
    return b.rng.choice([shape, shape, shape, *others])


def _window(b: OpBuilder, name: str, side: int, stride: int, **fields: Any) -> tuple[int, Any]:
    """Returns the height and width of the result, and the op's options."""
    fields["fusedActivationFunction"] = b.pick(0, schema.ActivationFunctionType.RELU6)
    options = table(name, padding=schema.Padding.SAME, strideH=stride, strideW=stride, **fields)
    return math.ceil(side / stride), options


def _convolution(b: OpBuilder) -> None:
    is_transposed, is_large = b.kind == "transpose_conv", b.pick(*[False] * 5, True)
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
        if macs <= _max_macs(b, is_large) and max(weights, math.prod(result)) <= _MAX_ELEMENTS:
            break
    x, (filters, bias) = b.data(shape), b.layer(filter_shape, 0)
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
    parameters = b.layer([1, kernel, kernel, channels], 3)
    b.finish([b.data(shape), *parameters], [1, side, side, channels], options, **b.typed(1))


def _fully_connected(b: OpBuilder) -> None:
    is_large = b.pick(False, True)
    while True:
        if is_large:
            rows, depth, units = b.pick(1, *_TOKENS), b.pick(*_FEATURES), b.pick(*_FEATURES)
        else:
            rows = b.pick(1, b.pick(*_SIDES, 512))
            depth, units = b.pick(*_WIDTHS), b.pick(*_WIDTHS)
        fits_blocks = b.precision != "blocks" or depth % BLOCK_SIZE == 0
        is_small = rows * depth * units <= _max_macs(b, is_large) and depth * units <= _MAX_WEIGHTS
        if fits_blocks and is_small:
            break
    inputs = [b.data([rows, depth]), *b.layer([units, depth], 0)]
    activation = b.pick(0, 0, schema.ActivationFunctionType.RELU)
    options = table("FullyConnectedOptions", fusedActivationFunction=activation)
    options.asymmetricQuantizeInputs = b.precision in ("hybrid", "blocks")
    b.finish(inputs, [rows, units], options, **b.typed(1))


def _batch_matmul(b: OpBuilder) -> None:
    is_attention = b.pick(False, True)
    while True:
        batch, rows, depth, columns = b.pick(1, 1, 2, 4, 8), *(b.pick(*_SIDES) for _ in range(3))
        if is_attention:
            batch, rows, head = b.pick(*_HEADS), b.pick(*_TOKENS), b.pick(32, 64, 64, 128)
            depth, columns = b.pick((head, rows), (rows, head))
        if batch * rows * depth * columns <= _max_macs(b, is_attention):
            break
    is_transposed = b.pick(False, True)
    shape = [batch, columns, depth] if is_transposed else [batch, depth, columns]
    if b.precision == "hybrid":
        right = b.weights(shape, None)
    else:
        # XNNPACK leaves a product to the built-in kernels if this operand has a zero point.
        zero_point = b.pick(0, 3) if b.precision == "i8" else 0
        right = b.data(shape, not is_attention and b.pick(False, True), zero_point)
    options = table("BatchMatMulOptions", adjY=is_transposed)
    b.finish([b.data([batch, rows, depth]), right], [batch, rows, columns], options, **b.typed(1))


def _embedding_lookup(b: OpBuilder) -> None:
    count, width = b.pick(1, *_TOKENS), b.pick(64, *_FEATURES[:6])
    positions = b.graph.input([count], "int32")
    b.finish([positions, b.weights([_TABLE_ROWS, width], 0)], [count, width])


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
    if b.kind in ranges and b.precision == "i16":
        result = b.typed(1 / 128)
    b.finish([b.data(shape)], shape, options.get(b.kind), **result)


def _convert(b: OpBuilder) -> None:
    shape = _any_shape(b)
    integers = ["int8", "int16"] if b.precision == "i16" else ["int8", "int8", "uint8", "int16"]
    if b.precision == "u8":
        integers.remove("int16")
    dtype = "float32" if b.kind == "dequantize" else b.pick(*integers)
    b.finish([b.data(shape)], shape, **b.typed(1 / 50, dtype=dtype))


def _binary(b: OpBuilder) -> None:
    shape = _any_shape(b)
    other = (
        shape[-1:] if b.kind == "prelu" else b.pick(shape, shape, [], shape[-1:], [*shape[:-1], 1])
    )
    options = None
    if b.kind in ("add", "sub", "mul", "div"):
        activation = b.pick(0, 0, 0, schema.ActivationFunctionType.RELU)
        options = table(f"{b.kind.title()}Options", fusedActivationFunction=activation)
        if b.kind in ("add", "sub"):
            options.potScaleInt16 = False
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


_BYTES = "f32 i8 u8"
_SIGNED = "f32 i8 i16"
_ALL = "f32 i8 u8 i16"
# The kinds, their generator, their formats, and how many shapes each of those gets.
_GENERATORS: list[tuple[str, Callable[[OpBuilder], None], str, int]] = [
    ("conv_2d", _convolution, f"{_BYTES} hybrid", 130),
    ("conv_2d", _convolution, "i16", 40),
    ("depthwise_conv_2d", _depthwise, f"{_BYTES} hybrid", 90),
    ("depthwise_conv_2d", _depthwise, "i16", 30),
    ("fully_connected", _fully_connected, f"{_BYTES} hybrid", 70),
    ("fully_connected", _fully_connected, "blocks i16", 40),
    ("transpose_conv", _convolution, _BYTES, 30),
    ("transpose_conv", _convolution, "i16", 12),
    ("batch_matmul", _batch_matmul, "f32 i8", 70),
    ("batch_matmul", _batch_matmul, "hybrid i16", 24),
    ("embedding_lookup", _embedding_lookup, "f32 hybrid blocks", 10),
    ("average_pool_2d max_pool_2d", _pool, _ALL, 20),
    ("add sub mul", _binary, _ALL, 40),
    ("div maximum minimum", _binary, _SIGNED, 30),
    ("squared_difference", _binary, "f32 i8", 30),
    ("prelu", _binary, _BYTES, 15),
    ("relu relu6 leaky_relu logistic tanh softmax", _unary, _ALL, 14),
    ("hard_swish", _unary, _BYTES, 14),
    ("abs exp log sqrt rsqrt gelu", _unary, _SIGNED, 10),
    ("elu", _unary, "f32 i8", 10),
    ("neg square sin cos floor", _unary, "f32", 10),
    ("quantize", _convert, _ALL, 30),
    ("dequantize", _convert, "i8 u8 i16", 15),
    ("mean sum", _reduce, _ALL, 24),
    ("reduce_max", _reduce, _SIGNED, 24),
    ("arg_max", _arg_max, _BYTES, 10),
    ("reshape", _reshape, _ALL, 12),
    ("transpose", _transpose, _SIGNED, 30),
    ("concatenation split", _join_or_split, _ALL, 24),
    ("slice strided_slice gather", _slice, _SIGNED, 20),
    ("pad", _pad, _ALL, 20),
    ("resize_bilinear resize_nearest_neighbor", _resize, _ALL, 15),
]
KINDS = sorted({kind for kinds, *_ in _GENERATORS for kind in kinds.split()})


def generate(kinds: Collection[str]) -> Iterator[Model]:
    """A model of unconnected ops for each of `kinds`."""
    for kind in filter(kinds.__contains__, KINDS):
        model = Model()
        for names, draw, formats, count in _GENERATORS:
            for name in formats.split() if kind in names.split() else ():
                builder = OpBuilder(model.main, kind, name, random.Random(f"{kind} {name}"))
                for _ in range(count):
                    draw(builder)
        yield model
