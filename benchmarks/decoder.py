"""One decoding step of a transformer whose layers all read one mask and one position table."""

import numpy as np

from tac_opt.model_builder import Model, table

WIDTH, HEADS, CONTEXT = 256, 4, 512
HEAD = WIDTH // HEADS


class Decoder:
    """Only the shapes matter, so all weights of one size share a buffer."""

    def __init__(self, least_ops: int) -> None:
        self.model = Model()
        self.graph = graph = self.model.main
        self.buffers: dict[int, int] = {}
        x = graph.input([1, WIDTH])
        self.mask = graph.input([1, 1, CONTEXT])
        self.cos, self.sin = graph.input([1, 1, HEAD]), graph.input([1, 1, HEAD])
        self.position = graph.input([3], "int32")
        self.caches: list[int] = []
        while len(graph.root.operators) < least_ops:
            x = graph.op("add", x, self.attend(self.normalize(x)))
            y = self.normalize(x)
            gate = self.project(y, 4 * WIDTH)
            gate = graph.op("mul", gate, graph.op("logistic", gate))
            y = graph.op("mul", gate, self.project(y, 4 * WIDTH))
            x = graph.op("add", x, self.project(y, WIDTH))
        graph.returns(x, *self.caches)

    def ints(self, *values: int) -> int:
        return self.graph.constant(values, "int32")

    def project(self, x: int, width: int) -> int:
        shape = [width, self.graph.shape(x)[-1]]
        size = 4 * shape[0] * shape[1]
        if size not in self.buffers:
            self.buffers[size] = self.model.buffer(bytes(size))
        weights = self.graph.tensor(shape, buffer=self.buffers[size])
        return self.graph.op("fully_connected", x, weights, -1, shape=[1, width])

    def normalize(self, x: int) -> int:
        graph = self.graph
        keep = table("ReducerOptions", keepDims=True)
        power = graph.op("mean", graph.op("mul", x, x), self.ints(1), options=keep, shape=[1, 1])
        scale = graph.op("rsqrt", graph.op("add", power, graph.constant(1e-6)))
        return graph.op("mul", graph.op("mul", x, scale), graph.constant(np.ones(WIDTH)))

    def heads(self, x: int) -> int:
        shape = [HEADS, 1, HEAD]
        return self.graph.op("reshape", self.project(x, WIDTH), self.ints(*shape), shape=shape)

    def rotate(self, x: int) -> int:
        graph, half = self.graph, [HEADS, 1, HEAD // 2]
        low, high = (
            graph.op("slice", x, self.ints(0, 0, start), self.ints(*half), shape=half)
            for start in (0, HEAD // 2)
        )
        axis = table("ConcatenationOptions", axis=2)
        turned = graph.op(
            "concatenation", graph.op("neg", high), low, options=axis, shape=graph.shape(x)
        )
        return graph.op("add", graph.op("mul", x, self.cos), graph.op("mul", turned, self.sin))

    def cached(self, update: int) -> int:
        cache = self.graph.input([HEADS, CONTEXT, HEAD])
        self.caches.append(self.graph.op("dynamic_update_slice", cache, update, self.position))
        return self.caches[-1]

    def attend(self, x: int) -> int:
        graph = self.graph
        query = self.rotate(self.heads(x))
        keys, values = self.cached(self.rotate(self.heads(x))), self.cached(self.heads(x))
        transposed = table("BatchMatMulOptions", adjY=True)
        scores = graph.op(
            "batch_matmul", query, keys, options=transposed, shape=[HEADS, 1, CONTEXT]
        )
        scores = graph.op("add", graph.op("mul", scores, graph.constant(HEAD**-0.5)), self.mask)
        scores = graph.op("softmax", scores, options=table("SoftmaxOptions", beta=1.0))
        mixed = graph.op("batch_matmul", scores, values, shape=[HEADS, 1, HEAD])
        return self.project(
            graph.op("reshape", mixed, self.ints(1, WIDTH), shape=[1, WIDTH]), WIDTH
        )
