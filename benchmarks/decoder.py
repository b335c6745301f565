"""One decoding step of a transformer whose layers all read one mask and one position table."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.common import BIN
from benchmarks.processes import seconds
from tac_opt.litert import Array
from tac_opt.model_builder import Model, table

HEADS = 4
OPS_PER_LAYER = 49
# This much space is reserved for the flatbuffer when the weights are stored after it.
TABLES_END = 1 << 22


@dataclass(frozen=True)
class Sizes:
    layers: int
    width: int = 256
    hidden: int = 1024
    context: int = 512

    @property
    def ops(self) -> int:
        return self.layers * OPS_PER_LAYER


def narrow(ops: int) -> Sizes:
    """Returns sizes that give at least `ops` ops, with weights too small to matter."""
    return Sizes(-(-ops // OPS_PER_LAYER), width=32, hidden=64, context=8)


@dataclass(frozen=True)
class DecoderFiles:
    """A decoder's files."""

    sizes: Sizes
    model: Path
    samples: Path
    ranges: Path

    @classmethod
    def make(cls, sizes: Sizes, folder: Path, by_offset: bool = False) -> "DecoderFiles":
        decoder = Decoder(sizes)
        model = decoder.save(folder / f"decoder-{sizes.layers}x{sizes.width}.tflite", by_offset)
        samples, ranges = model.with_suffix(".npz"), model.with_suffix(".json")
        arrays: dict[str, Any] = {name: array[None] for name, array in decoder.sample().items()}
        np.savez(samples, **arrays)
        seconds([BIN / "tac-runtime", "calibrate", model, samples, "-o", ranges])
        return cls(sizes, model, samples, ranges)


class Decoder:
    """Every weight is random and has a buffer of its own."""

    def __init__(self, sizes: Sizes) -> None:
        self.sizes = sizes
        self.head = sizes.width // HEADS
        self.model = Model()
        self.graph = graph = self.model.main
        self.weights: dict[int, list[int]] = {}
        self.rng = np.random.default_rng(0)
        x = graph.input([1, sizes.width])
        self.mask = graph.input([1, 1, sizes.context])
        self.cos, self.sin = graph.input([1, 1, self.head]), graph.input([1, 1, self.head])
        self.position = graph.input([3], "int32")
        self.caches: list[int] = []
        for _ in range(sizes.layers):
            x = self.add(x, self.attend(self.normalize(x)))
            y = self.normalize(x)
            gate = self.project(y, sizes.hidden)
            gate = self.mul(gate, graph.op("logistic", gate))
            y = self.mul(gate, self.project(y, sizes.hidden))
            x = self.add(x, self.project(y, sizes.width))
        graph.returns(x, *self.caches, signature="decode")

    def save(self, path: Path, by_offset: bool = False) -> Path:
        """With `by_offset`, the weights follow the flatbuffer, and so may exceed its 2 GB."""
        buffers = self.model.root.buffers
        if not by_offset:
            for index, shape in self.weights.items():
                buffers[index].data = self.random(shape).view(np.uint8).ravel()
            return self.model.save(path)
        self.model.metadata("buffer_location", b"outside flatbuffers")
        with path.open("wb") as file:
            file.seek(TABLES_END)
            for index, shape in self.weights.items():
                buffers[index].data, buffers[index].offset = None, file.tell()
                buffers[index].size = file.write(self.random(shape).data)
            file.seek(0)
            if file.write(self.model.to_bytes()) > TABLES_END:
                raise ValueError("the tables reach into the weights")
        return path

    def sample(self) -> dict[str, Array]:
        """One value for each input of the signature."""
        return {
            f"input{position}": np.zeros(3, np.int32)
            if tensor == self.position
            else self.rng.random(self.graph.shape(tensor), np.float32)
            for position, tensor in enumerate(self.graph.root.inputs)
        }

    def random(self, shape: list[int]) -> Array:
        spread = np.float32(shape[-1] ** -0.5)
        return (self.rng.random(shape, np.float32) - np.float32(0.5)) * spread

    def ints(self, *values: int) -> int:
        return self.graph.constant(values, "int32")

    # TensorFlow's quantizer crashes on these two if they have no options.
    def add(self, x: int, y: int) -> int:
        return self.graph.op("add", x, y, options=table("AddOptions"))

    def mul(self, x: int, y: int) -> int:
        return self.graph.op("mul", x, y, options=table("MulOptions"))

    def project(self, x: int, width: int) -> int:
        shape = [width, self.graph.shape(x)[-1]]
        buffer = self.model.buffer(b"")
        self.weights[buffer] = shape
        weights = self.graph.tensor(shape, buffer=buffer)
        bias = self.graph.constant(self.random([width]))
        options = table("FullyConnectedOptions")
        return self.graph.op("fully_connected", x, weights, bias, options=options, shape=[1, width])

    def normalize(self, x: int) -> int:
        graph = self.graph
        keep = table("ReducerOptions", keepDims=True)
        power = graph.op("mean", self.mul(x, x), self.ints(1), options=keep, shape=[1, 1])
        scale = graph.op("rsqrt", self.add(power, graph.constant(1e-6)))
        return self.mul(self.mul(x, scale), graph.constant(np.ones(self.sizes.width)))

    def heads(self, x: int) -> int:
        shape = [HEADS, 1, self.head]
        return self.graph.op(
            "reshape", self.project(x, self.sizes.width), self.ints(*shape), shape=shape
        )

    def rotate(self, x: int) -> int:
        graph, half = self.graph, [HEADS, 1, self.head // 2]
        low, high = (
            graph.op("slice", x, self.ints(0, 0, start), self.ints(*half), shape=half)
            for start in (0, self.head // 2)
        )
        axis = table("ConcatenationOptions", axis=2)
        turned = graph.op(
            "concatenation", graph.op("neg", high), low, options=axis, shape=graph.shape(x)
        )
        return self.add(self.mul(x, self.cos), self.mul(turned, self.sin))

    def cached(self, update: int) -> int:
        cache = self.graph.input([HEADS, self.sizes.context, self.head])
        self.caches.append(self.graph.op("dynamic_update_slice", cache, update, self.position))
        return self.caches[-1]

    def attend(self, x: int) -> int:
        graph = self.graph
        query = self.rotate(self.heads(x))
        keys, values = self.cached(self.rotate(self.heads(x))), self.cached(self.heads(x))
        transposed = table("BatchMatMulOptions", adjY=True)
        scores = graph.op(
            "batch_matmul", query, keys, options=transposed, shape=[HEADS, 1, self.sizes.context]
        )
        scores = self.add(self.mul(scores, graph.constant(self.head**-0.5)), self.mask)
        scores = graph.op("softmax", scores, options=table("SoftmaxOptions", beta=1.0))
        mixed = graph.op("batch_matmul", scores, values, shape=[HEADS, 1, self.head])
        return self.project(
            graph.op("reshape", mixed, self.ints(1, self.sizes.width), shape=[1, self.sizes.width]),
            self.sizes.width,
        )
