"""Float networks on images, whose early stages need the most memory."""

import math
import random

import numpy as np

from tac_opt.litert import schema
from tac_opt.model_builder import Model, table


class Network:
    """Each method adds an op that reads `x`, and returns None if the op does not fit its shape."""

    def __init__(self, shape, seed=0):
        self.random, self.values = random.Random(seed), np.random.default_rng(seed)
        self.model = Model()
        self.graph = self.model.main
        self.input = self.graph.input(shape, name="image")

    def constant(self, *shape, size=1.0):
        return self.graph.constant(self.values.normal(0, size, shape))

    def window(self, x, kernel, stride, padding, dilation=(1, 1)):
        """Returns the result's batch, height and width, and the options that all windows have."""
        batch, *sides, _ = self.graph.shape(x)
        if padding == "VALID":
            sides = [n - (k - 1) * d for n, k, d in zip(sides, kernel, dilation, strict=True)]
        sizes = [batch, *(math.ceil(n / s) for n, s in zip(sides, stride, strict=True))]
        padding = getattr(schema.Padding, padding)
        return sizes, {"padding": padding, "strideH": stride[0], "strideW": stride[1]}

    def convolve(
        self, x, depth=None, kernel=(3, 3), stride=(1, 1), padding="SAME", dilation=(1, 1)
    ):
        """With no depth, it is a depthwise convolution."""
        sizes, fields = self.window(x, kernel, stride, padding, dilation)
        if min(sizes) < 1:
            return None
        fields |= {"dilationHFactor": dilation[0], "dilationWFactor": dilation[1]}
        channels = self.graph.shape(x)[-1]
        if depth is None:
            kind, options = "depthwise_conv_2d", table("DepthwiseConv2DOptions", **fields)
            options.depthMultiplier, depth = 1, channels
            weights = self.constant(1, *kernel, depth, size=math.prod(kernel) ** -0.5)
        else:
            kind, options = "conv_2d", table("Conv2DOptions", **fields)
            weights = self.constant(
                depth, *kernel, channels, size=(math.prod(kernel) * channels) ** -0.5
            )
        bias = self.constant(depth, size=0.3)
        return self.graph.op(kind, x, weights, bias, options=options, shape=[*sizes, depth])

    def pool(self, x, kind="max_pool_2d", kernel=(2, 2), stride=(2, 2), padding="SAME"):
        sizes, fields = self.window(x, kernel, stride, padding)
        options = table("Pool2DOptions", filterHeight=kernel[0], filterWidth=kernel[1], **fields)
        shape = [*sizes, self.graph.shape(x)[-1]]
        return self.graph.op(kind, x, options=options, shape=shape) if min(sizes) > 0 else None

    def pad(self, x, rows, columns):
        amounts = [[0, 0], rows, columns, [0, 0]]
        shape = [n + sum(own) for n, own in zip(self.graph.shape(x), amounts, strict=True)]
        return self.graph.op("pad", x, self.graph.constant(amounts, "int32"), shape=shape)

    def combine(self, kind, a, b):
        shape = np.broadcast_shapes(self.graph.shape(a), self.graph.shape(b))
        return self.graph.op(kind, a, b, options=table(f"{kind.title()}Options"), shape=shape)

    def join(self, *parts):
        shape = [*self.graph.shape(parts[0])[:3], sum(self.graph.shape(x)[3] for x in parts)]
        options = table("ConcatenationOptions", axis=3)
        return self.graph.op("concatenation", *parts, options=options, shape=shape)

    def mean(self, x):
        batch, _, _, depth = self.graph.shape(x)
        axes, options = self.graph.constant([1, 2], "int32"), table("ReducerOptions", keepDims=True)
        return self.graph.op("mean", x, axes, options=options, shape=[batch, 1, 1, depth])

    def swap_sides(self, x):
        batch, height, width, depth = self.graph.shape(x)
        shape = [batch, width, height, depth]
        return self.graph.op("reshape", x, self.graph.constant(shape, "int32"), shape=shape)

    def finish(self, *outputs):
        self.graph.returns(*outputs, signature="serve")
        return self.model


def bottleneck(side=48):
    """It expands to 32 channels at the full size, and is small after that."""
    net = Network([1, side, side, 2])
    x = net.convolve(net.convolve(net.input, 32), stride=(2, 2))
    x = net.convolve(x, 4, kernel=(1, 1))
    x = net.combine("add", x, net.convolve(net.convolve(x, 24, kernel=(1, 1)), 4))
    for _ in range(3):
        x = net.convolve(x, 8)
    return net.finish(net.mean(x))


def branches(count=4, is_interleaved=True):
    """Each branch expands and shrinks. Interleaved, all the large tensors are live at once."""
    net = Network([1, 8, 8, 2])
    if is_interleaved:
        ends = [net.mean(x) for x in [net.convolve(net.input, 64) for _ in range(count)]]
    else:
        ends = [net.mean(net.convolve(net.input, 64)) for _ in range(count)]
    return net.finish(net.join(*ends))


def random_network(seed):
    rng = random.Random(seed)
    sides = [rng.choice([1, 9, 16, 23, 32, 37, 48]), rng.choice([7, 16, 24, 33, 40])]
    net = Network([rng.choice([1, 1, 1, 2]), *sides, rng.choice([1, 2, 3])], seed)
    tensors = [net.input]

    def pair(*choices):
        first = rng.choice(choices)
        return first, rng.choice([first, first, rng.choice(choices)])

    def window():
        padding = rng.choice(["SAME", "SAME", "VALID"])
        return {"kernel": pair(1, 2, 3, 3, 5), "stride": pair(1, 1, 1, 2, 3), "padding": padding}

    def like(x, axes):
        return rng.choice(
            [t for t in tensors if net.graph.shape(t)[axes] == net.graph.shape(x)[axes]]
        )

    def residual(x):
        inner = net.convolve(net.convolve(x, 16, kernel=(1, 1)), dilation=pair(1, 2))
        return net.combine("add", x, net.convolve(inner, net.graph.shape(x)[3], kernel=(1, 1)))

    def binary(x):
        depth = net.graph.shape(x)[3]
        other = rng.choice(
            [
                lambda: like(x, slice(None)),
                lambda: net.constant(depth),
                lambda: net.constant(1, 1, net.graph.shape(x)[2], 1),
                lambda: net.mean(x),
            ]
        )()
        return net.combine(rng.choice(["add", "sub", "mul"]), *rng.sample([x, other], 2))

    makers = [
        *[lambda x: net.convolve(x, rng.choice([2, 8, 24]), dilation=pair(1, 1, 2), **window())]
        * 3,
        *[lambda x: net.convolve(x, **window())] * 2,
        lambda x: net.pool(x, rng.choice(["max_pool_2d", "average_pool_2d"]), **window()),
        lambda x: net.pad(x, list(pair(0, 1, 3)), list(pair(0, 1, 2))),
        lambda x: net.graph.op(rng.choice(["relu", "logistic", "tanh", "hard_swish", "abs"]), x),
        lambda x: net.join(x, like(x, slice(3))),
        lambda x: net.swap_sides(x) if rng.random() < 0.4 else None,
        residual,
        binary,
    ]
    tensors.append(net.convolve(net.input, rng.choice([8, 16])))
    for _ in range(rng.randint(2, 12)):
        x = tensors[-1] if rng.random() < 0.8 else rng.choice(tensors)
        if (result := rng.choice(makers)(x)) is not None:
            tensors.append(result)
    read = {tensor for op in net.graph.root.operators for tensor in op.inputs}
    ends = [t for t in tensors[1:] if t not in read or rng.random() < 0.03]
    return net.finish(*(net.convolve(t, 2, stride=pair(1, 2)) for t in ends))
