"""Seeded float models that are mostly made of ops which few networks have."""

from random_models import Generator, Tensor

from tac_opt.model_builder import table


class RareOpGenerator(Generator):
    def positive(self, x):
        floor = self.graph.constant([self.pick(1e-3, 0.05, 0.3, 1, 1, 30)])
        return self.op("add", [self.op("abs", [x], x.shape), floor], x.shape, "Add")

    def quotient(self, x):
        operands = self.pick(
            lambda: [x, self.positive(self.pick(*[t for t in self.tensors if t.shape == x.shape]))],
            lambda: [x, self.op("sqrt", [self.positive(x)], x.shape)],
            lambda: [self.floats([1]), self.positive(x)],
            lambda: [x, self.floats(self.pick([1], x.shape[-1:]))],
        )()
        return self.op("div", operands, x.shape, "Div", **self.activation())

    def root(self, x):
        operand = self.op(*self.pick(("relu", [x]), ("abs", [x]), ("mul", [x, x])), x.shape)
        return self.op("sqrt", [operand], x.shape)

    def smooth_activation(self, x):
        if self.chance(0.5):
            return self.op("elu", [x], x.shape)
        return self.op("gelu", [x], x.shape, "Gelu", approximate=self.chance(0.5))

    def sum_or_product(self, x):
        axis = self.axis(x)
        shape = [1 if i == axis else size for i, size in enumerate(x.shape)]
        kind = self.pick("sum", "reduce_prod", "reduce_prod")
        return self.op(kind, [x, self.integers([axis])], shape, "Reducer", keepDims=True)

    def largest(self, x):
        shape = [*x.shape[:-1], min(x.shape[-1], 3)]
        results = [self.graph.tensor(shape), self.graph.tensor(shape, "int32")]
        self.graph.operator("topk_v2", [x.index, self.integers(shape[-1])], results)
        return Tensor(results[0], shape)

    def update(self, x):
        shape = [*x.shape[:-1], 1]
        part = self.op("reduce_max", [x, self.integers([-1])], shape, "Reducer", keepDims=True)
        return self.op("dynamic_update_slice", [x, part, self.integers([0] * len(shape))], x.shape)

    def reverse_sequences(self, x):
        if len(x.shape) < 3:
            return None
        lengths = self.integers(self.rng.integers(1, x.shape[2] + 1, x.shape[1]))
        return self.op(
            "reverse_sequence", [x, lengths], x.shape, "ReverseSequence", seqDim=2, batchDim=1
        )

    def diagonal(self, x):
        if x.shape[-1] > 17 or len(x.shape) > 4:
            return None
        shape = [*x.shape, x.shape[-1]]
        matrix = self.op("matrix_diag", [x], shape)
        if self.chance(0.5):
            return matrix
        return self.op("matrix_set_diag", [matrix, self.other(x, False)], shape)

    def add_made_values(self, x):
        """Adds the result of an op that makes a tensor from single values."""
        count = x.shape[-1]
        on, off = self.floats([]), self.floats([])
        position = self.integers(self.rng.integers(count))
        kind, operands, options = self.pick(
            ("fill", [self.integers([count]), on], None),
            (
                "one_hot",
                [position, self.integers(count), on, off],
                table("OneHotOptions", axis=-1),
            ),
            (
                "sparse_to_dense",
                [position, self.integers([count]), on, off],
                table("SparseToDenseOptions"),
            ),
        )
        made = self.graph.op(kind, *operands, shape=[count], options=options)
        return self.op("add", [x, made], x.shape, "Add")

    def choose(self, x):
        kind = self.pick("less", "less_equal", "greater", "greater_equal")
        other = self.op("reverse_v2", [x, self.integers([self.axis(x)])], x.shape)
        condition = self.op(kind, [x, other], x.shape, dtype="bool")
        return self.op("select_v2", [condition, x, other], x.shape)

    OPS = (
        *[quotient, quotient, root, smooth_activation, sum_or_product] * 2,
        *[largest, update, reverse_sequences, diagonal, add_made_values, choose],
        *[Generator.repeat, Generator.dense, Generator.arithmetic, Generator.unary],
    )


def random_model_of_rare_ops(seed):
    """A model with one input, and four samples for it."""
    return RareOpGenerator(seed).build()
