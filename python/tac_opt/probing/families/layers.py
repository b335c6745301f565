"""Builds convolutions, matrix products, pools and resizes."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tac_opt.litert import schema
from tac_opt.model_builder import table
from tac_opt.probing.builder import IMAGE, SHAPES, OpBuilder

_LARGEST_WINDOW = 80


def _pair(b: OpBuilder, name: str, *pairs: Sequence[int]) -> list[int]:
    """Picks a height and a width, each of which may have a limit of its own."""
    sides = zip(("height", "width"), b.pick(name, *pairs), strict=True)
    return [b.size(f"{name}_{side}", usual, _LARGEST_WINDOW) for side, usual in sides]


def _window(
    b: OpBuilder, name: str, dilation: int = 1, pointwise: str = ""
) -> tuple[list[int], list[int], list[int], Any]:
    """Returns the input's shape; the result's batch, height and width; the kernel; the options."""
    # LiteRT's own depthwise kernel never returns on a few thousand more channels.
    shapes = (1, 24, 24, 4), (2, 12, 12, 4), (1, 9, 7, 6), (1, 1, 12, 8), (1, 1, 1, 4)
    shape = b.shape(*shapes, longest=4096) if "depthwise" in b.kind else b.shape(*shapes)
    kernel = _pair(b, "kernel", (3, 3), (1, 1), (2, 5), (2, 2), (8, 8), (9, 9), (shape[1], 1))
    strides = _pair(b, "strides", (1, 1), (2, 2), (3, 1), (4, 4), (1, 4), (5, 2))
    if pointwise:
        kernel, strides = [1, 1], [2, 2] if pointwise == "strided" else strides
    options = table(name, padding=b.padding(), strideH=strides[0], strideW=strides[1])
    options.fusedActivationFunction = b.activation()
    is_valid = options.padding == schema.Padding.VALID
    sides = [
        math.ceil((side - is_valid * (k - 1) * dilation) / stride)
        for side, k, stride in zip(shape[1:3], kernel, strides, strict=True)
    ]
    if min(sides) < 1:
        raise ValueError("the window is larger than the input")
    return shape, [shape[0], *sides], kernel, options


def convolution(b: OpBuilder) -> None:
    is_depthwise = b.kind == "depthwise_conv_2d"
    dilation = b.size("dilation", 1, 40, 2, 3)
    name = "DepthwiseConv2DOptions" if is_depthwise else "Conv2DOptions"
    # Stacks have special paths for 1 by 1 filters, which single changes would try only when plain.
    pointwise = "" if is_depthwise else b.pick("pointwise", "", "strided", "grouped")
    shape, result, kernel, options = _window(b, name, dilation, pointwise)
    options.dilationHFactor = options.dilationWFactor = dilation
    if is_depthwise:
        options.depthMultiplier = b.pick("multiplier", 1, 2, 3)
        channels = shape[3] * options.depthMultiplier
        parameters = b.layer([1, *kernel, channels], 3)
    else:
        channels = b.pick("channels", 6, 8, 4, 1)
        groups = max(b.pick("groups", 1, 2, 4), 2 * (pointwise == "grouped"))
        parameters = b.layer([channels, *kernel, shape[3] // groups], 0)
    x = b.data(shape, b.pick("constant_input", False, True))
    b.finish([x, *parameters], [*result, channels], options)


def pool(b: OpBuilder) -> None:
    shape, result, kernel, options = _window(b, "Pool2DOptions")
    options.filterHeight, options.filterWidth = kernel
    b.finish([b.data(shape, b.pick("constant_input", False, True))], [*result, shape[3]], options)


def transpose_conv(b: OpBuilder) -> None:
    x, shape = b.first_input(IMAGE, (1, 1, 8, 4), (1, 8, 1, 4), (2, 8, 8, 4))
    kernel = b.pick("kernel", (3, 3), (1, 3), (3, 1), (2, 2), (1, 1), (4, 4))
    strides = b.pick("strides", (2, 2), (1, 1), (1, 2), (2, 1), (3, 3), (1, 4))
    options = table("TransposeConvOptions", padding=b.padding())
    options.strideH, options.strideW = strides
    options.fusedActivationFunction = b.activation()
    is_valid = options.padding == schema.Padding.VALID
    sides = [shape[i + 1] * strides[i] + is_valid * (kernel[i] - strides[i]) for i in (0, 1)]
    result = [shape[0], *sides, 6]
    weights, bias = b.layer([6, *kernel, shape[3]], 0)
    b.finish([b.index(result), weights, x, *[bias] * (bias >= 0)], result, options)


def fully_connected(b: OpBuilder) -> None:
    x, shape = b.first_input((3, 32), IMAGE, (1, 64), (1, 3, 32), (5, 1, 8), (2, 7), *SHAPES[2:])
    keep = b.pick("keep_num_dims", False, True)
    options = table("FullyConnectedOptions", keepNumDims=keep)
    options.fusedActivationFunction = b.activation()
    options.asymmetricQuantizeInputs = b.pick("asymmetric_inputs", False, True)
    # The kernel flattens the input into rows that are as long as those of the weights.
    depth = math.prod(shape[-1 if keep else b.pick("row_from_axis", -1, 1, -2, 0) :])
    channels = b.size("channels", 6, 70_000, 1, 8)
    rows = shape[:-1] if keep else [math.prod(shape) // max(depth, 1)]
    b.finish([x, *b.layer([channels, max(depth, 1)], 0)], [*rows, channels], options)


def batch_matmul(b: OpBuilder) -> None:
    batch = list(b.pick("batch", (2,), (), (1,), (1, 3), (2, 3), (1, 1), (1, 2, 3)))
    others = {
        "same": batch,
        "none": [],
        "ones": [1] * len(batch),
        "inner": batch[1:],
        "more": [2, *batch],
    }
    other = others[b.pick("other_batch", *others)]
    rows, depth, columns = b.pick("sizes", (3, 8, 6), (4, 4, 4), (1, 5, 1))
    options = table("BatchMatMulOptions", adjX=b.pick("adj_x", False, True))
    options.adjY = b.pick("adj_y", False, True)
    left = [*batch, *([depth, rows] if options.adjX else [rows, depth])]
    right = [*other, *([columns, depth] if options.adjY else [depth, columns])]
    x = b.data(left, b.pick("constant_input", False, True))
    form = b.pick("second", "input", "constant", "weights", "first")
    if form == "weights":
        y, _ = b.weights(right, len(right) - 1 - options.adjY)
    else:
        y = x if form == "first" and left == right else b.data(right, form == "constant")
    b.finish([x, y], [*np.broadcast_shapes(batch, other), rows, columns], options)


def resize(b: OpBuilder) -> None:
    x, shape = b.first_input(IMAGE, (1, 1, 1, 4), (1, 1, 8, 4), (2, 4, 4, 4))
    factors = b.pick(
        "factors", (2, 2), (1, 1), (4, 4), (8, 8), (3, 3), (1, 2), (16, 16), (0.5, 1.5)
    )
    mode = b.pick("mode", "plain", "corners", "centers", "both")
    edge = int(mode == "corners")
    sides = [max(int((shape[i + 1] - edge) * factors[i]) + edge, 1) for i in (0, 1)]
    options = table(b.kind.title().replace("_", "") + "Options")
    options.alignCorners = mode in ("corners", "both")
    options.halfPixelCenters = mode in ("centers", "both")
    b.finish([x, b.index(sides)], [shape[0], *sides, shape[3]], options)


FAMILIES: dict[Callable[[OpBuilder], None], str] = {
    convolution: "conv_2d depthwise_conv_2d",
    pool: "average_pool_2d max_pool_2d l2_pool_2d",
    transpose_conv: "transpose_conv",
    fully_connected: "fully_connected",
    batch_matmul: "batch_matmul",
    resize: "resize_bilinear resize_nearest_neighbor",
}
