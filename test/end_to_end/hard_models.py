"""Small models that plain 8-bit quantization ruins, and a bench to quantize and score them on."""

import json

import numpy as np

import tac_opt as runtime
from tac_opt.litert import DEFAULT_KERNELS, KERNELS, schema
from tac_opt.model_builder import Model, table
from tac_opt.runtimes.model import Model as SavedModel

RNG = np.random.default_rng
RELU = schema.ActivationFunctionType.RELU
TOKENS, WIDTH, VOCABULARY = 24, 64, 300


def dense(graph, x, weights, bias=None, activation=0, **result):
    """`weights` may be a tensor, and a `bias` of -1 is absent."""
    if not isinstance(weights, int):
        weights = graph.constant(weights)
    channels = graph.shape(weights)[0]
    if not isinstance(bias, int):
        bias = graph.constant(np.zeros(channels) if bias is None else bias)
    options = table("FullyConnectedOptions", keepNumDims=True, fusedActivationFunction=activation)
    shape = [*graph.shape(x)[:-1], channels]
    return graph.op("fully_connected", x, weights, bias, options=options, shape=shape, **result)


def layer_norm(graph, x):
    def mean(y):
        axis = graph.constant([len(graph.shape(y)) - 1], "int32")
        options = table("ReducerOptions", keepDims=True)
        return graph.op("mean", y, axis, options=options, shape=[*graph.shape(y)[:-1], 1])

    centre = mean(x)
    variance = graph.op(
        "add", mean(graph.op("squared_difference", x, centre)), graph.constant(1e-5)
    )
    return graph.op("mul", graph.op("sub", x, centre), graph.op("rsqrt", variance))


def weights(rng, rows, columns):
    return rng.normal(0, columns**-0.5, (rows, columns))


def transformer(blocks=2, lookup="embedding_lookup"):
    """A language model with a tied table, and two channels of outliers in its residual stream."""
    rng, model = RNG(0), Model()
    graph = model.main
    rows = rng.normal(0, 1, (VOCABULARY, 8)) @ rng.normal(0, 0.3, (8, WIDTH))
    words = graph.constant(rows + rng.normal(0, 0.1, rows.shape), name="words")
    ids = graph.input([TOKENS], "int32", name="ids")
    operands = (ids, words) if lookup == "embedding_lookup" else (words, ids)
    x = graph.op(lookup, *operands, shape=[TOKENS, WIDTH], name="embedded")
    outliers = np.zeros(WIDTH)
    outliers[:2] = 60, -45
    x = graph.op("add", x, graph.constant(outliers))
    for block in range(blocks):

        def project(y, rows, name, gain=1.0, block=block):
            matrix = gain * weights(rng, rows, graph.shape(y)[-1])
            if graph.shape(y)[-1] == WIDTH:
                matrix[:, :2] *= 0.01
            return dense(graph, y, matrix, name=f"block{block}/{name}")

        normal = layer_norm(graph, x)
        query, key, value = (project(normal, WIDTH, name, 4) for name in ("query", "key", "value"))
        options = table("BatchMatMulOptions", adjY=True)
        scores = graph.op("batch_matmul", query, key, options=options, shape=[TOKENS, TOKENS])
        attention = graph.op("softmax", scores, options=table("SoftmaxOptions", beta=1.0))
        options = table("BatchMatMulOptions")
        mixed = graph.op("batch_matmul", attention, value, options=options, shape=[TOKENS, WIDTH])
        x = graph.op("add", x, project(mixed, WIDTH, "out"))
        hidden = graph.op("tanh", project(layer_norm(graph, x), 2 * WIDTH, "up", 8))
        x = graph.op("add", x, project(hidden, WIDTH, "down"))
    keep = np.full(WIDTH, 8.0)
    keep[:2] = 0
    x = graph.op("mul", layer_norm(graph, x), graph.constant(keep))
    graph.returns(dense(graph, x, words, -1, name="logits"))
    return model


def token_samples(seed, count=24):
    return [RNG([seed, n]).integers(0, VOCABULARY, TOKENS, np.int32) for n in range(count)]


def perceptron(*widths, activation=0, seed=0):
    rng, model = RNG(seed), Model()
    graph = model.main
    x = graph.input([16, widths[0]], name="x")
    for index, width in enumerate(widths[1:]):
        matrix = weights(rng, width, graph.shape(x)[-1])
        x = dense(graph, x, matrix, rng.normal(0, 0.1, width), activation, name=f"layer{index}")
    graph.returns(x)
    return model


def normal_samples(seed, width=WIDTH, count=24, mixing=None):
    """`mixing` is a matrix that correlates, or scales, the channels."""
    mixing = np.eye(width) if mixing is None else mixing
    return [RNG([seed, n]).normal(0, 1, (16, len(mixing))) @ mixing for n in range(count)]


class Bench:
    """Holds in.tflite with its ranges.json, and scores out.tflite on held-out samples."""

    def __init__(self, compiler, model, samples, **calibration):
        self.compiler, self.folder = compiler, compiler.folder
        self.source = model.save(self.folder / "in.tflite")
        self.held_out = samples(1)
        self.calibration = runtime.calibrate(
            self.source, samples(0), self.folder / "ranges.json", **calibration
        )
        self.log = ""

    def compile(self, *flags, calibrated=True):
        ranges = ["--calibration=ranges.json"] * calibrated
        self.log = self.compiler("in.tflite", *flags, *ranges, "-o", "out.tflite").stderr
        return self

    def fails(self, *flags):
        return self.compiler.fails(
            "in.tflite", *flags, "--calibration=ranges.json", "-o", "o.tflite"
        )

    def plan(self, system, *flags):
        plan = self.compiler.plan("in.tflite", system, "--calibration=ranges.json", *flags)
        (self.folder / "placed.tflite").replace(self.folder / "out.tflite")
        return plan

    def edit_calibration(self, edit):
        edit(self.calibration)
        (self.folder / "ranges.json").write_text(json.dumps(self.calibration))

    def without_statistics(self):
        self.edit_calibration(lambda content: content.pop("statistics"))
        return self

    def snr(self):
        """The worst on all kernel sets. The reference kernels have none for weights in blocks."""
        has_blocks = any(getattr(t.table.quantization, "details", None) for t in self.graph.tensors)
        kernels = DEFAULT_KERNELS if has_blocks else KERNELS
        return min(
            runtime.verify(
                self.source, self.folder / "out.tflite", self.held_out, kernels=own, layers=False
            ).min_snr_db
            for own in kernels
        )

    def expected_snr(self):
        return float(self.log.partition("Expected SNR: ")[2].partition(" dB")[0])

    @property
    def graph(self):
        return SavedModel(self.folder / "out.tflite", trusted=True).graphs[0]

    @property
    def kinds(self):
        return [op.kind for op in self.graph.ops]

    def layer_types(self):
        """Maps each fully_connected's name to the types of its data and its stored weights."""
        graph = self.graph
        sources = {op.outputs[0]: op.inputs[0] for op in graph.ops if op.kind == "dequantize"}
        return {
            graph.tensors[op.outputs[0]].name.removesuffix("/quantized"): (
                graph.tensors[op.inputs[0]].type,
                graph.tensors[sources.get(op.inputs[1], op.inputs[1])].type,
            )
            for op in graph.ops
            if op.kind == "fully_connected"
        }

    def share_of_size(self):
        return (self.folder / "out.tflite").stat().st_size / self.source.stat().st_size
