"""Seeded float models in the forms that exporters leave, for the tests of simplification.

Unlike those of random_models, their values are tame, and their ops may fix or move the batch.
"""

import math

import numpy as np
from random_models import Generator, Tensor

from tac_opt.model_builder import table

MOST_ELEMENTS = 20_000


class ExportGenerator(Generator):
    def values(self, shape, size=1.0):
        return np.asarray(self.rng.uniform(-size, size, shape), np.float32)

    def size(self):
        return 1

    def scalar(self, value):
        return self.graph.constant(value)

    def weights(self, shape, axis=0):
        return self.maybe_half(self.values(shape, 2 / math.sqrt(math.prod(shape) / shape[axis])))

    def maybe_half(self, values):
        if self.chance(0.8):
            return self.graph.constant(values)
        return self.graph.op("dequantize", self.graph.constant(values, "float16"))

    def binary_op(self, kind, a, b, shape, activation=0):
        name = kind.title() if kind in ("add", "sub", "mul", "div") else None
        fields = {"fusedActivationFunction": activation} if name else {}
        if kind in ("add", "mul", "maximum", "minimum") and self.chance(0.3):
            a, b = b, a
        return self.op(kind, [a, b], shape, name, **fields)

    def permuted(self, x, order):
        stated = [axis - len(order) * self.chance(0.05) for axis in order]
        return self.op("transpose", [x, self.integers(stated)], [x.shape[i] for i in order])

    def reshaped(self, x, shape):
        """The first size is -1, a constant, or computed from the tensor's shape."""
        shape = [int(size) for size in shape]
        if self.chance(0.75) or shape[0] != x.shape[0]:
            stated = list(shape)
            if self.chance(0.85):
                stated[0 if self.chance(0.9) else -1] = -1
            return self.op("reshape", [x, self.integers(stated)], shape)
        sizes = self.op("shape", [x], [len(x.shape)], "Shape", "int32", outType=2)
        bounds = [self.integers([n]) for n in (0, 1, 1)]
        batch = self.op(
            "strided_slice", [sizes, *bounds], [], "StridedSlice", "int32", shrinkAxisMask=1
        )
        self.graph.root.tensors[batch.index].hasRank = self.chance(0.5)
        rest = [self.integers(size) for size in shape[1:]]
        if rest and self.chance(0.3):
            rest[-1] = self.integers(-1)
        stated = self.op(
            "pack", [batch, *rest], [len(shape)], "Pack", "int32", valuesCount=len(shape)
        )
        return self.op("reshape", [x, stated], shape)

    def between_transposes(self, x):
        order = list(self.rng.permutation(len(x.shape)))
        if self.chance(0.8):
            order.sort(key=bool)
        y = self.follow(self.permuted(x, order), self.INNER, self.pick(0, 1, 2, 4))
        if len(y.shape) != len(order) or self.chance(0.15):
            return y
        self.tensors += [y] * self.chance(0.2)
        return self.permuted(y, list(np.argsort(order)))

    def regrouped(self, x):
        """Splits, merges or adds axes."""
        shape = list(x.shape)
        for _ in range(self.pick(1, 1, 2, 3)):
            axis = int(self.rng.integers(len(shape))) if self.chance(0.2) else len(shape) - 1
            axis = self.pick(axis, max(axis - 1, min(axis, 1)))
            factor = self.pick(*[n for n in (1, 2, 3) if shape[axis] % n == 0])
            if axis > 0 and self.chance(0.4):
                shape[axis - 1 : axis + 1] = [shape[axis - 1] * shape[axis]]
            else:
                shape[axis : axis + 1] = [shape[axis] // factor, factor][:: self.pick(1, -1)]
        return self.reshaped(x, shape) if 2 <= len(shape) <= 6 else None

    def between_reshapes(self, x):
        if y := self.regrouped(x):
            y = self.follow(
                y, (*self.INNER, Generator.transpose, Generator.dense), self.pick(1, 2, 3)
            )
            back = x.shape if math.prod(y.shape) == math.prod(x.shape) else [1, math.prod(y.shape)]
            return self.reshaped(y, back)
        return None

    def by_constant(self, x):
        shape = [self.pick(1, 1, size) for size in x.shape]
        shape = self.pick(shape, x.shape[-1:], x.shape[-1:], [], [1] * len(x.shape))
        kind = self.pick("add", "sub", "mul", "div", "maximum", "minimum")
        values = self.values(shape) + 2 * (kind == "div")
        if self.chance(0.25):
            values = np.full(shape, self.pick(1, 6) if kind == "div" else self.pick(0, 0, 1, 6))
        pair = [x, self.maybe_half(values)][:: -1 if kind == "sub" and self.chance(0.4) else 1]
        if kind in ("div", "maximum", "minimum") and len(x.shape) > 4:
            return None
        return self.binary_op(kind, *pair, x.shape, self.pick(0, 0, 0, 1, 3))

    def tame_unary(self, x):
        kind = self.pick("relu", "relu", "relu6", "relu_n1_to_1", "tanh", "logistic", "neg", "abs")
        return self.op(kind, [x], x.shape)

    def softmax(self, x):
        return self.op("softmax", [x], x.shape, "Softmax", beta=1.0)

    def padded_window(self, x):
        if len(x.shape) != 4:
            return None
        size, stride, dilation = self.pick(1, 2, 3, 3, 5), self.pick(1, 1, 2), self.pick(1, 1, 2)
        kind = self.pick("conv_2d", "depthwise_conv_2d", "max_pool_2d", "average_pool_2d")
        dilation = 1 if stride > 1 or "pool" in kind else dilation
        extent = (size - 1) * dilation
        edge = self.pick(*[[extent // 2, extent - extent // 2]] * 3, [0, extent], [0, 1], [1, 1])
        edges = [[0, 0], edge, self.pick(edge, edge, edge[::-1]), [0, 0]]
        shape = [n + sum(pair) for n, pair in zip(x.shape, edges, strict=True)]
        if min(shape[1:3]) <= extent:
            return None
        fill = [self.scalar(self.pick(0, -np.inf, -1) if "max" in kind else 0)] * self.chance(0.4)
        y = self.op("padv2" if fill else "pad", [x, self.integers(edges), *fill], shape)
        return self.valid_window(y, kind, size, stride, dilation)

    def valid_window(self, x, kind, size, stride=1, dilation=1):
        sides = [math.ceil((n - (size - 1) * dilation) / stride) for n in x.shape[1:3]]
        options = {"padding": 1, "strideH": stride, "strideW": stride}
        count = self.pick(2, 4, 8) if kind == "conv_2d" else x.shape[3]
        shape = [x.shape[0], *sides, count]
        if "pool" in kind:
            return self.op(
                kind, [x], shape, "Pool2D", filterHeight=size, filterWidth=size, **options
            )
        options |= {"dilationHFactor": dilation, "dilationWFactor": dilation}
        if kind == "conv_2d":
            operands = [x, self.weights([count, size, size, x.shape[3]]), self.bias(count)]
            return self.op(kind, operands, shape, "Conv2D", **options)
        operands = [x, self.weights([1, size, size, count], 3), self.bias(count)]
        return self.op(kind, operands, shape, "DepthwiseConv2D", depthMultiplier=1, **options)

    def dilated_by_batching(self, x):
        if len(x.shape) != 4:
            return None
        block, is_same = [self.pick(2, 3), self.pick(1, 2)], self.chance(0.7)
        edges = [
            [n * is_same, n * is_same + -size % n]
            for n, size in zip(block, x.shape[1:], strict=False)
        ]
        sides = [(x.shape[i + 1] + sum(edges[i])) // block[i] for i in (0, 1)]
        if min(sides) < 3:
            return None
        shape = [x.shape[0] * math.prod(block), *sides, x.shape[3]]
        y = self.op("space_to_batch_nd", [x, self.integers(block), self.integers(edges)], shape)
        y = self.valid_window(y, self.pick("conv_2d", "depthwise_conv_2d"), 3)
        crops = [[0, -x.shape[i + 1] % block[i] * self.chance(0.8)] for i in (0, 1)]
        sides = [y.shape[i + 1] * block[i] - crops[i][1] for i in (0, 1)]
        operands = [y, self.integers(block), self.integers(crops)]
        return self.op("batch_to_space_nd", operands, [x.shape[0], *sides, y.shape[3]])

    def layer_with_tail(self, x):
        layer = self.pick(
            Generator.dense,
            Generator.matrix_product,
            Generator.transposed_convolution,
            ExportGenerator.padded_window,
        )
        tail = (
            ExportGenerator.by_constant,
            ExportGenerator.by_constant,
            ExportGenerator.tame_unary,
        )
        y = layer(self, x) if x.shape[0] == 1 else None
        return y and self.follow(y, tail, self.pick(1, 2, 3))

    def spelled_activation(self, x):
        """Some are a little off, and must not be taken for the real one."""
        if len(x.shape) > 4:
            return None

        def do(kind, a, b, activation=0):
            b = self.scalar(b) if isinstance(b, int | float) else b
            return self.binary_op(kind, a, b, x.shape, activation)

        off = self.pick(1, 1, 1, 1.02)
        form = self.pick("gelu", "hard_swish", "leaky", "prelu")
        if form == "gelu":
            cube = self.pick(do("mul", do("mul", x, x), x), do("pow", x, 3))
            inner = do("mul", do("add", x, do("mul", cube, 0.044715 * off)), 0.7978845608)
            return do("mul", do("mul", x, 0.5), do("add", self.op("tanh", [inner], x.shape), 1))
        if form == "hard_swish":
            gate = self.pick(do("add", x, 3 * off, 3), self.op("relu6", [do("add", x, 3)], x.shape))
            return self.pick(do("div", do("mul", x, gate), 6), do("mul", x, do("mul", gate, 1 / 6)))
        if form == "leaky":
            return do("maximum", x, do("mul", x, self.pick(0.2, 0.0, 1.5, -0.3)))
        alpha = self.floats(self.pick(x.shape[-1:], [*x.shape[-2:-1], 1]))
        below = self.pick(
            do("minimum", x, 0), self.op("relu", [self.op("neg", [x], x.shape)], x.shape)
        )
        return do("add", self.op("relu", [x], x.shape), do("mul", below, alpha))

    def spelled_softmax(self, x):
        axes = self.pick([-1], [-1], [self.axis(x)], [-2, -1])
        rows = [1 if i - len(x.shape) in axes or i in axes else n for i, n in enumerate(x.shape)]

        def reduce(kind, y):
            return self.op(kind, [y, self.integers(axes)], rows, "Reducer", keepDims=True)

        most = reduce("reduce_max", x)
        powers = self.op("exp", [self.binary_op("sub", x, most, x.shape)], x.shape)
        total = reduce("sum", powers)
        if len(x.shape) <= 4 and self.chance(0.6):
            return self.binary_op("div", powers, total, x.shape)
        offset = self.binary_op("add", self.op("log", [total], rows), most, rows)
        return self.op("exp", [self.binary_op("sub", x, offset, x.shape)], x.shape)

    def normalization(self, x):
        """Its mean loses its axes, and a reshape puts them back."""
        rows = [*x.shape[:-1], 1]
        axes = self.pick([len(x.shape) - 1], [0, len(x.shape) - 1]) if len(rows) > 2 else [1]
        rows[0] = 1 if 0 in axes else rows[0]
        short = [n for i, n in enumerate(x.shape) if i not in axes]
        mean = self.op("mean", [x, self.integers(axes)], short, "Reducer")
        negated = self.binary_op("sub", self.scalar(0), self.op("tanh", [mean], short), short)
        return self.binary_op("add", x, self.reshaped(negated, rows), x.shape)

    def broadcast(self, x):
        narrow = [self.pick(1, size) for size in x.shape][self.rng.integers(len(x.shape)) :]
        constant = self.graph.constant(self.pick(self.values(narrow), np.ones(narrow)))
        sizes = self.op("shape", [x], [len(x.shape)], "Shape", "int32", outType=2)
        both = self.op(
            "broadcast_args", [sizes, self.integers(narrow)], [len(x.shape)], dtype="int32"
        )
        target = self.pick(sizes, both, self.integers(x.shape))
        wide = self.op("broadcast_to", [constant, target], x.shape)
        wide = self.follow(wide, [ExportGenerator.tame_unary], self.chance(0.3))
        own = self.pick(x, self.op("broadcast_to", [x, target], x.shape))
        return self.binary_op(self.pick("add", "mul", "maximum"), own, wide, x.shape)

    def slices(self, x):
        for _ in range(self.pick(1, 2, 2) if len(x.shape) <= 5 else 0):
            begins = [self.pick(0, 0, size // 3, -size) for size in x.shape]
            ends = [
                self.pick(size, size, size + 3, max(size - 1, size // 3 + 1)) for size in x.shape
            ]
            steps = [self.pick(1, 1, 1, 2) for _ in x.shape]
            begins[0], steps[0] = 0, 1
            mask = int(self.rng.integers(2 ** len(x.shape))) | self.chance(0.8)
            shape = [
                len(range(size)[begins[i] : None if mask >> i & 1 else ends[i] : steps[i]])
                for i, size in enumerate(x.shape)
            ]
            bounds = [self.integers(values) for values in (begins, ends, steps)]
            x = self.op("strided_slice", [x, *bounds], shape, "StridedSlice", endMask=mask)
        return x

    def computed_slice(self, x):
        """Takes half of the last axis. The converter states such a computed size as dynamic."""
        rank = len(x.shape)
        if not 2 <= rank <= 5 or x.shape[-1] < 2:
            return None
        sizes = self.op("shape", [x], [rank], "Shape", "int32", outType=2)
        last = self.op("gather", [sizes, self.integers([rank - 1])], [1], "Gather", "int32")
        half = self.op("floor_div", [last, self.integers([2])], [1], dtype="int32")
        size = self.op(
            "concatenation",
            [self.integers([-1] * (rank - 1)), half],
            [rank],
            "Concatenation",
            "int32",
        )
        y = self.op(
            "slice", [x, self.integers([0] * rank), size], [*x.shape[:-1], x.shape[-1] // 2]
        )
        self.graph.root.tensors[y.index].shapeSignature = [*x.shape[:-1], -1]
        return y

    def rejoined(self, x):
        axis = self.axis(x)
        if x.shape[axis] % 2:
            return None
        half = [size // (1 + (i == axis)) for i, size in enumerate(x.shape)]
        parts = [self.graph.tensor(half), self.graph.tensor(half)]
        self.graph.operator(
            "split", [self.integers(axis), x.index], parts, table("SplitOptions", numSplits=2)
        )
        return self.op(
            "concatenation", parts[:: self.pick(1, 1, -1)], x.shape, "Concatenation", axis=axis
        )

    def regular_gather(self, x):
        axis, shape = self.axis(x), list(x.shape)
        positions = np.arange(self.pick(0, 0, shape[axis] // 2), shape[axis], self.pick(1, 1, 2))
        shape[axis] = len(positions)
        indices = self.graph.constant(positions, self.pick("int32", "int64"))
        return self.op("gather", [x, indices], shape, "Gather", axis=axis)

    def wide_indices(self, x):
        """Looks up a table at a place that a comparison gives, by way of i64."""
        if len(x.shape) > 4:
            return None
        is_less = self.op("less", [x, self.scalar(1e6)], x.shape, dtype="bool")
        place = self.op("cast", [is_less], x.shape, dtype="int64")
        step = self.pick(1, 2**40)
        for kind, value in (("mul", step), ("add", 1 - step)):
            operands = [place, self.graph.constant(value, "int64")]
            place = self.op(kind, operands, x.shape, kind.title(), "int64")
        found = self.op("gather", [self.floats([3]), place], x.shape, "Gather")
        return self.binary_op("add", x, found, x.shape)

    def attention(self, x):
        if len(x.shape) != 4:
            return None
        flat = [x.shape[0] * x.shape[1], *x.shape[2:]]
        pair = [self.reshaped(y, flat) for y in (x, self.tame_unary(x))]
        scores = self.op("batch_matmul", pair, [*flat[:2], flat[1]], "BatchMatMul", adjY=True)
        return self.reshaped(self.softmax(scores), [*x.shape[:3], flat[1]])

    def some_rows(self, x):
        weights, shape = self.weights([4, x.shape[-1]]), [*x.shape[:-1], 4]
        y = self.op("fully_connected", [x, weights, -1], shape, "FullyConnected", keepNumDims=True)
        y = self.follow(y, self.OUTER, self.pick(0, 1))
        axis = int(self.rng.integers(len(y.shape)))
        index, shape = self.integers([y.shape[axis] // 2]), list(y.shape)
        shape[axis] = 1
        return self.op("gather", [y, index], shape, "Gather", axis=axis)

    def repeated(self, x):
        state = self.rng.bit_generator.state
        first = self.follow(x, self.INNER, 2)
        self.rng.bit_generator.state = state
        second = self.follow(x, self.INNER, 2)
        return (
            self.binary_op("add", first, second, first.shape)
            if first.shape == second.shape
            else None
        )

    def of_constants(self, x):
        constant = Tensor(self.maybe_half(self.values(x.shape[::-1])), x.shape[::-1])
        constant = self.permuted(constant, list(range(len(x.shape)))[::-1])
        folded = self.follow(constant, (ExportGenerator.tame_unary, ExportGenerator.by_constant), 1)
        return self.binary_op("mul", x, folded, x.shape)

    def with_batch_of_one(self, x):
        """The ops of random_models, which take the batch to be 1."""
        step = self.pick(
            Generator.arithmetic, Generator.prelu, Generator.reduction, Generator.join,
            Generator.pad, Generator.part, Generator.repeat, Generator.resize,
        )  # fmt: skip
        return step(self, x) if x.shape[0] == 1 and len(x.shape) <= 5 else None

    INNER = (by_constant, tame_unary, softmax, slices, rejoined, *[with_batch_of_one] * 5)
    OUTER = (
        *[between_transposes, between_reshapes, layer_with_tail] * 3,
        *[padded_window, dilated_by_batching, spelled_activation, spelled_softmax, normalization],
        *[broadcast, regular_gather, wide_indices, attention, repeated, of_constants, regrouped],
        *[computed_slice, some_rows],
        *INNER[:6],
    )

    def follow(self, x, steps, count):
        for _ in range(count):
            y = self.pick(*steps)(self, x) if math.prod(x.shape) < MOST_ELEMENTS else None
            x = y or x
            self.tensors.append(x)
        return x

    def build(self):
        rank = self.pick(2, 3, 4, 4, 4, 4)
        shape = [1] + [self.pick(1, 2, 3, 4, 6, 7, 8, 12) for _ in range(rank - 1)]
        x = Tensor(self.graph.input(shape), shape)
        self.tensors.append(x)
        y = self.follow(self.tame_unary(x), self.OUTER, self.pick(1, 2, 3, 5))
        others = [self.pick(*self.tensors[1:]).index for _ in range(self.pick(0, 0, 1))]
        self.graph.returns(*dict.fromkeys([y.index, *others]), signature="run")
        return self.model, self.values([4, *shape], 3)


def random_export(seed):
    """A model with one input, and four samples for it."""
    return ExportGenerator(seed).build()
