"""Builds single ops with unusual types, shapes and options."""

import math
import random
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tac_opt.litert import schema
from tac_opt.model_builder import Model, Subgraph, affine, table

SCALE = 1 / 128
IMAGE = (1, 8, 8, 4)
SHAPES = [IMAGE, (2, 6, 6, 4), (6, 4, 8), (4, 6), (12,), (1, 2, 4, 2, 4), (2, 2, 2, 2, 2, 2, 2)]


class OpBuilder:
    """Builds one op. Each choice is given by name, drawn at random, or else the default."""

    def __init__(
        self, graph: Subgraph, kind: str, given: dict[str, Any], rng: random.Random | None = None
    ) -> None:
        self.graph, self.kind, self.given, self.rng = graph, kind, given, rng
        self.choices: dict[str, Any] = {}
        self.dtype: str = self.pick("dtype", "int8", "uint8", "int16", "int32", "float16")

    def pick(self, name: str, usual: Any, *others: Any, odds: float = 0.3) -> Any:
        if name not in self.choices:
            drawn = self.rng.choice(others) if self.rng and self.rng.random() < odds else usual
            self.choices[name] = self.given.get(name, drawn)
        return self.choices[name]

    def activation(self) -> int:
        name = self.pick("activation", "NONE", "RELU", "RELU6", "RELU_N1_TO_1", "TANH")
        return int(getattr(schema.ActivationFunctionType, name))

    def padding(self) -> int:
        return int(getattr(schema.Padding, self.pick("padding", "SAME", "VALID", odds=0.5)))

    def typed(self, scale: float = SCALE, dtype: str | None = None) -> dict[str, Any]:
        dtype = dtype or self.dtype
        if dtype.startswith("float") or not self.pick("quantized", True, False, odds=0.04):
            return {"dtype": dtype}
        return {"dtype": dtype, "quantization": affine(scale, 128 if dtype == "uint8" else 0)}

    def data(self, shape: Sequence[int], constant: bool = False) -> int:
        if constant:
            return self.graph.constant(np.ones(shape), **self.typed())
        signature = list(shape)
        # Only the first tensor can be dynamic, so that the choice means the same for every op.
        if "dynamic_axis" not in self.choices:
            axis = self.pick("dynamic_axis", None, 0, -1, odds=0.1)
            if shape and axis is not None:
                signature[axis] = -1
        return self.graph.input(shape, shapeSignature=signature, **self.typed())

    def any_input(self) -> tuple[int, list[int]]:
        shape = list(self.pick("shape", *SHAPES, odds=0.5))
        return self.data(shape), shape

    def index(self, values: Any) -> int:
        dtype = self.pick("index_type", "int32", "int64", odds=0.08)
        if self.pick("constant_index", True, False, odds=0.08):
            return self.graph.constant(values, dtype)
        return self.graph.input(np.shape(values), dtype)

    def axis(self, rank: int) -> int:
        return int(self.pick("axis", -1, *range(rank), odds=0.6))

    def weights(self, shape: Sequence[int], axis: int) -> list[int]:
        """A filter and its bias."""
        is_float = self.dtype.startswith("float")
        usual = self.dtype if is_float or self.dtype == "uint8" else "int8"
        dtype = self.pick("weight_type", usual, "int8", "int8", "int16", odds=0.2)
        per_axis = dtype == "int8" and self.pick("per_axis", True, False)
        scales = np.full(shape[axis] if per_axis else 1, SCALE)
        fields = self.typed(dtype=dtype)
        if dtype == "int8":
            zero_point = self.pick("weight_zero_point", 0, 3, odds=0.08)
            fields["quantization"] = affine(scales, zero_point, axis if per_axis else 0)
        if self.pick("constant_weights", True, False, odds=0.12):
            weights = self.graph.constant(np.ones(shape), **fields)
        else:
            weights = self.graph.input(shape, **fields)
        fields = {"dtype": self.dtype}
        if not is_float:
            bias_type = "int64" if self.dtype == "int16" else "int32"
            fields = {"dtype": bias_type, "quantization": affine(scales * SCALE)}
        bias = self.pick("bias", "constant", "absent", "input", odds=0.2)
        if bias == "constant":
            return [weights, self.graph.constant(np.ones(shape[axis]), **fields)]
        return [weights, -1 if bias == "absent" else self.graph.input([shape[axis]], **fields)]

    def finish(
        self,
        inputs: Sequence[int],
        shape: Sequence[int],
        options: Any = None,
        count: int = 1,
        **result: Any,
    ) -> None:
        if not result:
            result = self.typed(SCALE * self.pick("rescale", 1, 2, 1 / 300, 2000, odds=0.15))
        outputs = [self.graph.tensor(shape, **result) for _ in range(count)]
        self.graph.operator(self.kind, inputs, outputs, options)
        self.graph.root.outputs += outputs


def unary(b: OpBuilder) -> None:
    x, shape = b.any_input()
    options = None
    if b.kind == "leaky_relu":
        options = table("LeakyReluOptions", alpha=b.pick("alpha", 0.2, 0.0, -0.5, 2.0, 0.001))
    elif b.kind == "softmax":
        options = table("SoftmaxOptions", beta=b.pick("beta", 1.0, 0.5))
    elif b.kind == "gelu":
        options = table("GeluOptions", approximate=b.pick("approximate", False, True))
    result = {}
    if b.kind in ("softmax", "logistic") and b.dtype in ("int8", "uint8"):
        # The kernels require these output ranges.
        zero_point = -128 if b.dtype == "int8" else 0
        result = {"dtype": b.dtype, "quantization": affine(1 / 256, zero_point)}
    b.finish([x], shape, options, **result)


def convert(b: OpBuilder) -> None:
    x, shape = b.any_input()
    dtype = "float32"
    if b.kind == "quantize":
        dtype = b.pick("result_type", "int8", "uint8", "int16", "int32", odds=0.5)
    b.finish([x], shape, **b.typed(SCALE * b.pick("rescale", 1, 2, 1 / 300, 2000), dtype))


def binary(b: OpBuilder) -> None:
    x, shape = b.any_input()
    others = {"same": shape, "scalar": [], "row": shape[-1:], "column": [*shape[:-1], 1]}
    y = b.data(others[b.pick("other", *others, odds=0.5)], b.pick("constant", False, True))
    options = None
    if b.kind in ("add", "sub", "mul", "div"):
        options = table(f"{b.kind.title()}Options", fusedActivationFunction=b.activation())
    b.finish([x, y], shape, options)


def window(b: OpBuilder, name: str, dilation: int = 1) -> tuple[list[int], Sequence[int], Any]:
    """The result's batch, height and width; the kernel; and the options."""
    shape = b.pick("shape", (1, 24, 24, 4), (2, 24, 24, 4), (1, 300, 24, 4))
    kernel = b.pick("kernel", (3, 3), (1, 1), (2, 5), (8, 8), (9, 9), (shape[1], 1), odds=0.6)
    strides = b.pick("strides", (1, 1), (2, 2), (3, 1), (4, 4), (1, 4), (5, 2), odds=0.6)
    options = table(name, padding=b.padding(), strideH=strides[0], strideW=strides[1])
    options.fusedActivationFunction = b.activation()
    is_valid = options.padding == schema.Padding.VALID
    sides = [
        max(1, math.ceil((side - is_valid * (k - 1) * dilation) / stride))
        for side, k, stride in zip(shape[1:3], kernel, strides, strict=True)
    ]
    return [shape[0], *sides], kernel, options


def convolution(b: OpBuilder) -> None:
    is_depthwise = b.kind == "depthwise_conv_2d"
    dilation = b.pick("dilation", 1, 2, 3)
    name = "DepthwiseConv2DOptions" if is_depthwise else "Conv2DOptions"
    shape, kernel, options = window(b, name, dilation)
    options.dilationHFactor = options.dilationWFactor = dilation
    if is_depthwise:
        options.depthMultiplier = b.pick("multiplier", 1, 2)
        channels = 4 * options.depthMultiplier
        parameters = b.weights([1, *kernel, channels], 3)
    else:
        channels = 6
        parameters = b.weights([channels, *kernel, 4 // b.pick("groups", 1, 2, odds=0.15)], 0)
    b.finish([b.data(b.choices["shape"]), *parameters], [*shape, channels], options)


def pool(b: OpBuilder) -> None:
    shape, kernel, options = window(b, "Pool2DOptions")
    options.filterHeight, options.filterWidth = kernel
    b.finish([b.data(b.choices["shape"])], [*shape, 4], options)


def transpose_conv(b: OpBuilder) -> None:
    shape = b.pick("shape", IMAGE, (1, 1, 8, 4), (1, 8, 1, 4), (2, 8, 8, 4), odds=0.5)
    kernel = b.pick("kernel", (3, 3), (1, 3), (3, 1), (2, 2), (1, 1), odds=0.6)
    strides = b.pick("strides", (2, 2), (1, 1), (1, 2), (2, 1), (3, 3), (1, 4), odds=0.6)
    options = table("TransposeConvOptions", padding=b.padding())
    options.strideH, options.strideW = strides
    is_valid = options.padding == schema.Padding.VALID
    sides = [shape[i + 1] * strides[i] + is_valid * (kernel[i] - strides[i]) for i in (0, 1)]
    result = [shape[0], *sides, 6]
    weights, bias = b.weights([6, *kernel, 4], 0)
    b.finish([b.index(result), weights, b.data(shape), *[bias] * (bias >= 0)], result, options)


def fully_connected(b: OpBuilder) -> None:
    x, shape = b.any_input()
    keep = b.pick("keep_num_dims", False, True)
    options = table("FullyConnectedOptions", keepNumDims=keep)
    options.fusedActivationFunction = b.activation()
    rows = shape[:-1] if keep else [math.prod(shape[:-1])]
    b.finish([x, *b.weights([6, shape[-1]], 0)], [*rows, 6], options)


def batch_matmul(b: OpBuilder) -> None:
    batch = b.pick("batch", (2,), (), (2, 3), (1, 2, 3), odds=0.5)
    options = table("BatchMatMulOptions", adjX=b.pick("adj_x", False, True))
    options.adjY = b.pick("adj_y", False, True)
    rhs = b.data([*batch * b.pick("batched", 1, 0), 4, 4], b.pick("constant", False, True))
    b.finish([b.data([*batch, 4, 4]), rhs], [*batch, 4, 4], options)


def reduce(b: OpBuilder) -> None:
    shape = b.pick("shape", *SHAPES, (1, 1, 8, 4), (1, 5000, 2, 4), (1, 2, 2, 200), odds=0.6)
    rank = len(shape)
    if b.kind in ("arg_max", "arg_min"):
        axis = b.axis(rank)
        dtype = b.pick("result_type", "int32", "int64")
        name = "ArgMaxOptions" if b.kind == "arg_max" else "ArgMinOptions"
        options = table(name, outputType=getattr(schema.TensorType, dtype.upper()))
        result = [size for i, size in enumerate(shape) if i != axis % rank]
        b.finish([b.data(shape), b.index([axis])], result, options, dtype=dtype)
        return
    wanted = b.pick("axes", (1, 2), (-1,), (0,), (1,), (1, 2, 3), (0, 1, 2, 3), odds=0.7)
    axes = [axis for axis in wanted if axis < rank] or [0]
    keep = b.pick("keep_dims", False, True, odds=0.5)
    reduced = {axis % rank for axis in axes}
    result = [1 if i in reduced else n for i, n in enumerate(shape) if keep or i not in reduced]
    b.finish([b.data(shape), b.index(axes)], result, table("ReducerOptions", keepDims=keep))


def resize(b: OpBuilder) -> None:
    shape = b.pick("shape", IMAGE, (1, 1, 1, 4), (1, 1, 8, 4), (2, 4, 4, 4))
    factors = b.pick("factors", (2, 2), (1, 1), (4, 4), (8, 8), (3, 3), (1, 2), (16, 16), odds=0.7)
    mode = b.pick("mode", "plain", "corners", "centers", odds=0.6)
    edge = int(mode == "corners")
    sides = [(shape[i + 1] - edge) * factors[i] + edge for i in (0, 1)]
    name = b.kind.title().replace("_", "") + "Options"
    options = table(name, alignCorners=mode == "corners", halfPixelCenters=mode == "centers")
    b.finish([b.data(shape), b.index(sides)], [shape[0], *sides, 4], options)


def pad(b: OpBuilder) -> None:
    x, shape = b.any_input()
    amounts = np.zeros((len(shape), 2), int)
    amounts[b.axis(len(shape))] = b.pick("amounts", (1, 1), (0, 1))
    amounts[:, 1] |= b.pick("all_axes", 0, 1, odds=0.2)
    fill = [b.data([], b.pick("constant", True, False))] if b.kind == "padv2" else []
    options = None
    if b.kind == "mirror_pad":
        options = table("MirrorPadOptions", mode=b.pick("mode", 1, 0))
    b.finish([x, b.index(amounts), *fill], list(shape + amounts.sum(axis=1)), options)


def cut(b: OpBuilder) -> None:
    x, shape = b.any_input()
    rank = len(shape)
    axis = b.axis(rank) % rank
    begin, steps, result = [0] * rank, [1] * rank, list(shape)
    if b.kind == "slice":
        begin[axis] = shape[axis] // 2
        result[axis] -= begin[axis]
        sizes = [-1] * rank if b.pick("to_end", False, True) else result
        b.finish([x, b.index(begin), b.index(sizes)], result)
        return
    steps[axis] = b.pick("step", 1, 2, 3, -1, odds=0.5)
    result[axis] = math.ceil(shape[axis] / abs(steps[axis]))
    options = table("StridedSliceOptions", beginMask=1 << axis, endMask=1 << axis)
    if steps[axis] == 1 and b.pick("shrink", False, True):
        options = table("StridedSliceOptions", shrinkAxisMask=1 << axis)
        del result[axis]
    b.finish([x, b.index(begin), b.index(shape), b.index(steps)], result, options)


def join(b: OpBuilder) -> None:
    x, shape = b.any_input()
    count = b.pick("count", 2, 1, 5, 6)
    inputs = [x, *(b.data(shape) for _ in range(count - 1))]
    axis = b.axis(len(shape))
    if b.kind == "pack":
        shape.insert(axis % (len(shape) + 1), count)
        b.finish(inputs, shape, table("PackOptions", valuesCount=count, axis=axis))
    else:
        shape[axis] *= count
        b.finish(inputs, shape, table("ConcatenationOptions", axis=axis))


def split(b: OpBuilder) -> None:
    part = list(b.pick("shape", *SHAPES, odds=0.5))
    count, axis = b.pick("count", 2, 1, 4, 5), b.axis(len(part))
    whole = list(part)
    if b.kind == "unpack":
        whole.insert(axis % (len(part) + 1), count)
        b.finish([b.data(whole)], part, table("UnpackOptions", num=count, axis=axis), count)
        return
    whole[axis] *= count
    if b.kind == "split":
        b.finish(
            [b.index(axis), b.data(whole)], part, table("SplitOptions", numSplits=count), count
        )
    else:
        inputs = [b.data(whole), b.index([part[axis]] * count), b.index(axis)]
        b.finish(inputs, part, table("SplitVOptions", numSplits=count), count)


def rearrange(b: OpBuilder) -> None:
    x, shape = b.any_input()
    rank = len(shape)
    if b.kind == "reshape":
        size = math.prod(shape)
        sizes = b.pick("sizes", [2, size // 2], [-1], [size], [1, -1, 1, 1, 2], odds=0.5)
        b.finish([x, b.index(sizes)], [size // -math.prod(sizes) if n < 0 else n for n in sizes])
    elif b.kind == "squeeze":
        b.finish([x], [size for size in shape if size != 1], table("SqueezeOptions"))
    elif b.kind == "expand_dims":
        b.finish([x, b.index(0)], [1, *shape])
    elif b.kind == "reverse_v2":
        b.finish([x, b.index([b.axis(rank)])], shape)
    elif b.kind == "tile":
        multiples = np.ones(rank, int)
        multiples[b.axis(rank)] = 2
        b.finish([x, b.index(multiples)], list(multiples * shape))
    else:
        order = list(range(rank))
        order.insert(b.pick("to", 0, 1, 2, odds=0.6), order.pop(b.axis(rank)))
        b.finish([x, b.index(order)], [shape[i] for i in order])


def move_blocks(b: OpBuilder) -> None:
    block = b.pick("block", 2, 1, 4)
    shapes = [[1, 4 * block, 4 * block, 2], [1, 4, 4, 2 * block * block]]
    source, result = shapes if b.kind == "space_to_depth" else shapes[::-1]
    options = table(b.kind.title().replace("_", "") + "Options", blockSize=block)
    b.finish([b.data(source)], result, options)


FAMILIES: dict[Callable[[OpBuilder], None], str] = {
    unary: "abs ceil cos elu exp floor gelu hard_swish leaky_relu log logistic neg relu relu6 "
    "relu_0_to_1 relu_n1_to_1 round rsqrt sign sin softmax sqrt square tanh",
    convert: "quantize dequantize",
    binary: "add sub mul div maximum minimum squared_difference prelu pow",
    convolution: "conv_2d depthwise_conv_2d",
    pool: "average_pool_2d max_pool_2d",
    transpose_conv: "transpose_conv",
    fully_connected: "fully_connected",
    batch_matmul: "batch_matmul",
    reduce: "mean sum reduce_max reduce_min reduce_prod arg_max arg_min",
    resize: "resize_bilinear resize_nearest_neighbor",
    pad: "pad padv2 mirror_pad",
    cut: "slice strided_slice",
    join: "concatenation pack",
    split: "split split_v unpack",
    rearrange: "reshape squeeze expand_dims reverse_v2 tile transpose",
    move_blocks: "space_to_depth depth_to_space",
}
BUILDERS = {kind: builder for builder, kinds in FAMILIES.items() for kind in kinds.split()}
OF_FOUR_CHANNELS = (convolution, pool, transpose_conv, resize)


def add_op(graph: Subgraph, kind: str, **given: Any) -> None:
    builder = OpBuilder(graph, kind, given)
    BUILDERS[kind](builder)
    if unknown := given.keys() - builder.choices.keys():
        raise ValueError(f"{kind} has no choice {', '.join(unknown)}")


def draw(rng: random.Random) -> tuple[Model, OpBuilder]:
    """Families are equally likely, so that the many unary ops do not crowd out the rest."""
    model = Model()
    kind = rng.choice(rng.choice(list(FAMILIES.values())).split())
    builder = OpBuilder(model.main, kind, {"dtype": "float32"} if rng.random() < 0.3 else {}, rng)
    BUILDERS[kind](builder)
    return model, builder
