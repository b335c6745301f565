"""Seeded float models with awkward sizes and values.

No op mixes the items of a batch, so a model also runs on several of its samples at once.
"""

import math
from typing import NamedTuple

import numpy as np

from tac_opt.litert import schema
from tac_opt.model_builder import Model, table

SHORT = [1, 1, 2, 3, 4, 5, 8, 16, 17, 33]
LONG = [96, 257, 513, 1000, 2100, 2560, 4100, 9000, 20000, 40000, 70000, 140000]
MOST_ELEMENTS = 300_000
ACTIVATIONS = schema.ActivationFunctionType


class Tensor(NamedTuple):
    index: int
    shape: list


class Generator:
    """Each method in OPS adds ops that read `x`. It returns None if they do not fit its shape."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.model = Model()
        self.graph = self.model.main
        self.tensors = []

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def chance(self, share):
        return self.rng.random() < share

    def values(self, shape, size=1.0):
        rng = self.rng
        kind = self.pick("normal", "normal", "uniform", "positive", "high", "negative", "outlier")
        if kind in ("normal", "outlier"):
            values = rng.normal(0, 0.5, shape)
        else:
            ends = {
                "uniform": (-1, 1),
                "positive": (0, 1),
                "high": (0.8, 1),
                "negative": (-1, 0.001),
            }
            values = rng.uniform(*ends[kind], shape)
        values = np.asarray(values * size, np.float32)
        if kind == "outlier":
            values.flat[rng.integers(values.size)] *= 20
        return values

    def size(self):
        return self.pick(1, 1, 1, 1, 0.1, 6, 60, 1e-2, 1e-4, 1e3)

    def floats(self, shape, size=None):
        return self.graph.constant(self.values(shape, size or self.size()))

    def integers(self, values):
        return self.graph.constant(values, "int32")

    def weights(self, shape, axis=0):
        terms = math.prod(shape) // shape[axis]
        values = self.values(shape, self.size() / math.sqrt(terms))
        channels = np.moveaxis(values, axis, 0)
        if self.chance(0.2):
            channels[0] *= self.pick(0, 1e-6, 100)
        if self.chance(0.05):
            channels[...] = np.abs(values).max()
        return self.graph.constant(values)

    def bias(self, count, may_be_absent=False):
        return -1 if may_be_absent and self.chance(0.3) else self.floats([count])

    def activation(self):
        name = self.pick("NONE", "NONE", "NONE", "RELU", "RELU6", "RELU_N1_TO_1")
        return {"fusedActivationFunction": getattr(ACTIVATIONS, name)}

    def op(self, kind, operands, shape, options=None, dtype="float32", **fields):
        indices = [x.index if isinstance(x, Tensor) else x for x in operands]
        options = options and table(options + "Options", **fields)
        return Tensor(
            self.graph.op(kind, *indices, options=options, shape=shape, dtype=dtype), shape
        )

    def axis(self, x):
        return int(self.rng.integers(1, len(x.shape)))

    def other(self, x, may_broadcast=True):
        """An earlier tensor of the same shape, or a constant that broadcasts to it."""
        if not may_broadcast or self.chance(0.5):
            return self.pick(*[t for t in self.tensors if t.shape == x.shape], x)
        shape = [1] + [self.pick(1, size) for size in x.shape[1:]]
        return self.floats(shape[self.rng.integers(len(shape) + 1) :])

    def window(self, x):
        """Its height and width, the result's, and the options."""
        sizes = [min(self.pick(1, 2, 3, 3, 5, size), size, 300) for size in x.shape[1:3]]
        strides = [max(self.pick(1, 1, 2), size if size > 5 else 1) for size in sizes]
        is_same = self.chance(0.5)
        result = [
            math.ceil((whole if is_same else whole - size + 1) / stride)
            for whole, size, stride in zip(x.shape[1:3], sizes, strides, strict=True)
        ]
        return (
            sizes,
            result,
            {"padding": int(not is_same), "strideH": strides[0], "strideW": strides[1]},
        )

    def dilation(self, options):
        is_free = options["padding"] == 0 and options["strideH"] == options["strideW"] == 1
        factor = self.pick(1, 1, 2) if is_free else 1
        return {"dilationHFactor": factor, "dilationWFactor": factor}

    def convolution(self, x):
        if len(x.shape) != 4:
            return None
        sizes, result, options = self.window(x)
        options |= self.activation() | self.dilation(options)
        channels = x.shape[3]
        if self.chance(0.35):
            multiplier = self.pick(1, 1, 2)
            count = channels * multiplier
            operands = [x, self.weights([1, *sizes, count], 3), self.bias(count)]
            options["depthMultiplier"] = multiplier
            return self.op(
                "depthwise_conv_2d", operands, [1, *result, count], "DepthwiseConv2D", **options
            )
        groups = self.pick(1, 1, 2) if channels % 2 == 0 else 1
        count = groups * self.pick(1, 3, 4, 8, 16)
        operands = [x, self.weights([count, *sizes, channels // groups]), self.bias(count)]
        return self.op("conv_2d", operands, [1, *result, count], "Conv2D", **options)

    def transposed_convolution(self, x):
        if len(x.shape) != 4:
            return None
        stride, size, count = self.pick(1, 2), self.pick(1, 2, 3, 4), self.pick(1, 3, 8)
        shape = [1, x.shape[1] * stride, x.shape[2] * stride, count]
        operands = [self.integers(shape), self.weights([count, size, size, x.shape[3]]), x]
        operands += [self.bias(count)] * self.chance(0.7)
        options = {"strideH": stride, "strideW": stride, **self.activation()}
        return self.op("transpose_conv", operands, shape, "TransposeConv", **options)

    def dense(self, x):
        count = self.pick(1, 2, 4, 7, 16, 40)
        keeps = self.chance(0.6)
        terms = x.shape[-1] if keeps else math.prod(x.shape)
        operands = [x, self.weights([count, terms]), self.bias(count, may_be_absent=True)]
        shape = [*x.shape[:-1], count] if keeps else [1, count]
        return self.op(
            "fully_connected",
            operands,
            shape,
            "FullyConnected",
            keepNumDims=keeps,
            **self.activation(),
        )

    def matrix_product(self, x):
        rank, count = len(x.shape), self.pick(1, 4, 7, 32)
        if rank > 5:
            return None
        if rank > 2 and x.shape[-2] <= 300 and self.chance(0.4):
            shape = [*x.shape[:-1], x.shape[-2]]
            return self.op(
                "batch_matmul", [x, self.other(x, False)], shape, "BatchMatMul", adjY=True
            )
        adj_x, adj_y = rank > 2 and self.chance(0.2), self.chance(0.3)
        rows, terms = x.shape[:-3:-1] if adj_x else x.shape[-2:]
        leading = x.shape[1:-2] if self.chance(0.3) else []
        weights = self.weights(leading + ([count, terms] if adj_y else [terms, count]), -1 - adj_y)
        shape = [*x.shape[:-2], rows, count]
        return self.op("batch_matmul", [x, weights], shape, "BatchMatMul", adjX=adj_x, adjY=adj_y)

    def arithmetic(self, x):
        kind = self.pick("add", "sub", "mul", "mul")
        operands = [x, self.other(x)][:: self.pick(1, -1)]
        return self.op(kind, operands, x.shape, kind.title(), **self.activation())

    def binary(self, x):
        kind = self.pick("maximum", "minimum", "squared_difference")
        return self.op(kind, [x, self.other(x)], x.shape)

    def prelu(self, x):
        return self.op(
            "prelu", [x, self.floats(self.pick([1], x.shape[-1:]), self.pick(0.3, 1, 5))], x.shape
        )

    def unary(self, x):
        kinds = (
            "relu relu6 relu_n1_to_1 relu_0_to_1 hard_swish hard_swish logistic tanh abs exp neg"
        )
        return self.op(self.pick(*kinds.split()), [x], x.shape)

    def unary_with_options(self, x):
        kind, name, options = self.pick(
            ("leaky_relu", "LeakyRelu", {"alpha": self.pick(0.2, 0.01, 1e-4, -0.5, 3.0)}),
            ("gelu", "Gelu", {"approximate": self.chance(0.5)}),
            ("softmax", "Softmax", {"beta": self.pick(1.0, 1.0, 0.1, 8.0)}),
            ("softmax", "Softmax", {"beta": 1.0}),
            ("log_softmax", "LogSoftmax", {}),
            ("l2_normalization", "L2Norm", {}),
        )
        return self.op(kind, [x], x.shape, name, **options)

    def singular(self, x):
        floor = self.graph.constant([self.pick(1e-3, 0.05, 1, 30)])
        positive = self.op("add", [self.op("abs", [x], x.shape), floor], x.shape, "Add")
        return self.op(self.pick("log", "rsqrt", "sqrt"), [positive], x.shape)

    def reduction(self, x):
        axes = self.pick(
            [self.axis(x)], [-1], list(range(1, len(x.shape))), [1, min(2, len(x.shape) - 1)]
        )
        axes = sorted(set(axes))
        gone = [axis % len(x.shape) for axis in axes]
        keeps = len(gone) + 1 == len(x.shape) or self.chance(0.5)
        shape = [
            1 if i in gone else size for i, size in enumerate(x.shape) if keeps or i not in gone
        ]
        kind = self.pick("mean", "mean", "sum", "reduce_max", "reduce_min")
        return self.op(kind, [x, self.integers(axes)], shape, "Reducer", keepDims=keeps)

    def pool(self, x):
        if len(x.shape) != 4:
            return None
        sizes, result, options = self.window(x)
        options |= {"filterHeight": sizes[0], "filterWidth": sizes[1], **self.activation()}
        kind = self.pick("average_pool_2d", "max_pool_2d")
        return self.op(kind, [x], [1, *result, x.shape[3]], "Pool2D", **options)

    def resize(self, x):
        if len(x.shape) != 4:
            return None
        factor = self.pick(2, 3, 8, 0.5, 0.3, 1.37, 6.67)
        sizes = [max(int(size * self.pick(factor, factor, 1)), 1) for size in x.shape[1:3]]
        kind = self.pick("bilinear", "nearest_neighbor")
        options = self.pick({}, {"alignCorners": True}, {"halfPixelCenters": True})
        name = "Resize" + kind.title().replace("_", "")
        return self.op(
            f"resize_{kind}", [x, self.integers(sizes)], [1, *sizes, x.shape[3]], name, **options
        )

    def reshape(self, x):
        axis = self.axis(x)
        merged = [*x.shape[:axis], math.prod(x.shape[axis:])]
        shape = self.pick(merged, [*x.shape[:axis], 1, *x.shape[axis:]], [*x.shape, 1])
        return self.op("reshape", [x, self.integers([-1, *shape[1:]])], shape)

    def transpose(self, x):
        order = [0, *self.rng.permutation(range(1, len(x.shape)))]
        return self.op("transpose", [x, self.integers(order)], [x.shape[i] for i in order])

    def join(self, x):
        operands, axis, shape = [x, self.other(x, False)], self.axis(x), list(x.shape)
        if self.chance(0.3):
            shape.insert(axis, 2)
            return self.op("pack", operands, shape, "Pack", valuesCount=2, axis=axis)
        shape[axis] *= 2
        return self.op("concatenation", operands, shape, "Concatenation", axis=axis)

    def pad(self, x):
        edges = [[0, 0]] + [
            [self.pick(0, min(1, size - 1)), self.pick(0, min(2, size - 1))] for size in x.shape[1:]
        ]
        shape = [size + sum(edge) for size, edge in zip(x.shape, edges, strict=True)]
        kind = self.pick("pad", "padv2", "mirror_pad")
        operands = [x, self.integers(edges)] + ([self.floats([])] if kind == "padv2" else [])
        return self.op(kind, operands, shape, "MirrorPad" if kind == "mirror_pad" else None)

    def part(self, x):
        axis, shape, rank = self.axis(x), list(x.shape), len(x.shape)
        shape[axis] = math.ceil(shape[axis] / 2)
        kind = self.pick("slice", "strided_slice", "gather", "split")
        if kind == "gather":
            positions = self.integers(self.rng.integers(x.shape[axis], size=shape[axis]))
            return self.op(kind, [x, positions], shape, "Gather", axis=axis)
        if kind == "split" and x.shape[axis] % 2 == 0:
            halves = [self.graph.tensor(shape), self.graph.tensor(shape)]
            self.graph.operator(
                kind, [self.integers(axis), x.index], halves, table("SplitOptions", numSplits=2)
            )
            self.tensors.append(Tensor(halves[0], shape))
            return Tensor(halves[1], shape)
        zeros = self.integers([0] * rank)
        if kind == "slice":
            return self.op(kind, [x, zeros, self.integers([-1, *shape[1:]])], shape)
        strides = self.integers([1 + (i == axis) for i in range(rank)])
        return self.op(
            "strided_slice", [x, zeros, zeros, strides], shape, "StridedSlice", endMask=2**rank - 1
        )

    def repeat(self, x):
        axis = self.axis(x)
        if self.chance(0.5):
            return self.op("reverse_v2", [x, self.integers([axis])], x.shape)
        times = [1 + (i == axis) for i in range(len(x.shape))]
        return self.op(
            "tile", [x, self.integers(times)], [int(size) for size in np.multiply(x.shape, times)]
        )

    def select(self, x):
        kind = self.pick("less", "greater_equal")
        condition = self.op(kind, [x, self.other(x)], x.shape, dtype="bool")
        return self.op("select_v2", [condition, x, self.other(x)], x.shape)

    def mask(self, x):
        keeps = self.graph.constant(np.arange(x.shape[-1]) % 3 == 0, "bool")
        fill = self.graph.constant(self.pick(-30, -1e4, -1e9, np.finfo(np.float32).min))
        if self.chance(0.5):
            masked = self.op("select_v2", [keeps, x, fill], x.shape)
        else:
            mask = self.op("select_v2", [keeps, self.graph.constant(0), fill], x.shape[-1:])
            masked = self.op("add", [x, mask], x.shape, "Add")
        return self.op("softmax", [masked], x.shape, "Softmax", beta=1.0)

    OPS = (
        *[convolution, dense, arithmetic, unary, unary_with_options, reduction] * 2,
        *[
            transposed_convolution,
            matrix_product,
            matrix_product,
            binary,
            prelu,
            singular,
            pool,
            resize,
        ],
        *[reshape, transpose, join, pad, part, repeat, select, mask],
    )

    def input_shape(self):
        while True:
            shape = [1] + [self.pick(*SHORT) for _ in range(self.pick(1, 2, 3, 3, 3, 3, 4))]
            if self.chance(0.5):
                shape[self.pick(-1, self.axis(Tensor(0, shape)))] = self.pick(*LONG)
            if math.prod(shape) <= MOST_ELEMENTS / 2:
                return shape

    def build(self):
        shape = self.input_shape()
        x = Tensor(self.graph.input(shape), shape)
        self.tensors.append(x)
        for _ in range(self.pick(1, 1, 2, 3, 4, 6)):
            if math.prod(x.shape) > MOST_ELEMENTS or len(x.shape) > 5:
                break
            operand = x if self.chance(0.85) else self.pick(*self.tensors)
            while (x := self.pick(*self.OPS)(self, operand)) is None:
                pass
            self.tensors.append(x)
        read = {index for op in self.graph.root.operators for index in op.inputs}
        self.graph.returns(*[t.index for t in self.tensors if t.index not in read], signature="run")

        samples = self.values([4, *shape], self.size())
        # A blank frame, and one that keeps to the end of the range, give the longest sums.
        if self.chance(0.4):
            samples[1] = self.pick(0, samples.mean(), samples.max(), samples.min())
        return self.model, samples


def random_model(seed):
    """A model with one input, and four samples for it."""
    return Generator(seed).build()
