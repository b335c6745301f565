"""The changes that shorten transformers, judged on the real runtime."""

import numpy as np
import pytest
from contents import op_kinds
from resized import results_at
from test_simplify import least_snr

import tac_opt as runtime
from tac_opt.litert import KERNELS, load
from tac_opt.model_builder import Model, table

TOKENS, WIDTH, HEADS = 10, 16, 2
SHAPE = [1, TOKENS, WIDTH]


class Encoder:
    """One layer as PyTorch exports it. With a batch of -1, its reshapes take any batch."""

    def __init__(self, batch):
        self.model, self.batch, self.rng = Model(), batch, np.random.default_rng(0)
        self.graph = self.model.main
        x = self.reshape(self.graph.input(SHAPE), SHAPE)
        x = self.binary("add", x, self.attend(self.normalize(x)))
        hidden = self.graph.op("gelu", self.dense(self.normalize(x)), options=table("GeluOptions"))
        self.result = self.normalize(self.binary("add", x, self.dense(hidden)))

    def integers(self, values):
        return self.graph.constant(values, "int32")

    def binary(self, kind, a, b):
        options = None if kind == "squared_difference" else table(f"{kind.title()}Options")
        shape = np.broadcast_shapes(self.graph.shape(a), self.graph.shape(b))
        return self.graph.op(kind, a, b, options=options, shape=shape)

    def reshape(self, x, shape):
        return self.graph.op("reshape", x, self.integers([self.batch, *shape[1:]]), shape=shape)

    def transpose(self, x):
        first, second, third, last = self.graph.shape(x)
        order = self.integers([0, 2, 1, 3])
        return self.graph.op("transpose", x, order, shape=[first, third, second, last])

    def mean(self, x):
        options = table("ReducerOptions", keepDims=True)
        return self.graph.op("mean", x, self.integers([2]), options=options, shape=[1, TOKENS, 1])

    def normalize(self, x):
        mean = self.mean(x)
        variance = self.mean(self.binary("squared_difference", x, mean))
        factor = self.graph.op("rsqrt", self.binary("add", variance, self.graph.constant(1e-5)))
        return self.binary("sub", self.binary("mul", x, factor), self.binary("mul", factor, mean))

    def dense(self, x):
        weights = self.graph.constant(self.rng.normal(0, 0.2, [WIDTH, WIDTH]))
        options = table("FullyConnectedOptions", keepNumDims=True)
        return self.graph.op("fully_connected", x, weights, -1, options=options)

    def attend(self, x):
        heads = [1, TOKENS, HEADS, WIDTH // HEADS]
        q, k, v = (self.transpose(self.reshape(self.dense(x), heads)) for _ in range(3))
        options, shape = table("BatchMatMulOptions", adjY=True), [1, HEADS, TOKENS, TOKENS]
        scores = self.graph.op("batch_matmul", q, k, options=options, shape=shape)
        mask = self.graph.constant(np.triu(np.full([TOKENS, TOKENS], -4), 1))
        options = table("SoftmaxOptions", beta=1)
        scores = self.graph.op("softmax", self.binary("add", scores, mask), options=options)
        options, shape = table("BatchMatMulOptions"), self.graph.shape(v)
        mixed = self.graph.op("batch_matmul", scores, v, options=options, shape=shape)
        return self.dense(self.reshape(self.transpose(mixed), SHAPE))

    def selecting(self, kind):
        """Returns the model, which gives only the tokens that an op of this kind selects."""
        if kind == "slice":
            operands, shape, options = [[0, 3, 0], [1, 2, -1]], [1, 2, WIDTH], None
        elif kind == "gather":
            operands, shape, options = [4], [1, WIDTH], table("GatherOptions", axis=1)
        else:
            operands, shape = [[0, -1, 0], [0, 0, 0], [1, 1, 1]], [1, WIDTH]
            options = table("StridedSliceOptions", beginMask=5, endMask=5, shrinkAxisMask=2)
        indices = map(self.integers, operands)
        self.graph.returns(self.graph.op(kind, self.result, *indices, options=options, shape=shape))
        return self.model


def rows_of_layers(path):
    model = load("reference", model_path=str(path))
    shapes = {tensor["index"]: tensor["shape"] for tensor in model.get_tensor_details()}
    layers = (op for op in model._get_ops_details() if op["op_name"] == "FULLY_CONNECTED")
    return sorted(np.prod(shapes[op["outputs"][0]]) // WIDTH for op in layers)


@pytest.mark.parametrize("batch", [1, -1])
@pytest.mark.parametrize(("kind", "rows"), [("slice", 2), ("gather", 1), ("strided_slice", 1)])
def test_only_keys_and_values_are_computed_for_all_tokens(tac_opt, tmp_path, batch, kind, rows):
    source = Encoder(batch).selecting(kind).save(tmp_path / "in.tflite")
    output = tmp_path / "out.tflite"
    tac_opt(source, "--simplify=on", "-o", output)
    assert rows_of_layers(output) == [rows] * 4 + [TOKENS] * 2
    assert "squared_difference" not in op_kinds(output)
    for kernels in KERNELS:
        for shape in [SHAPE] if batch == 1 else [SHAPE, [3, TOKENS, WIDTH]]:
            [old], [new] = (results_at(path, kernels, shape) for path in (source, output))
            np.testing.assert_allclose(new, old, atol=1e-5, strict=True)


def test_new_tensors_have_ranges_that_hold(tac_opt, tmp_path):
    source = Encoder(1).selecting("gather").save(tmp_path / "in.tflite")
    samples = np.random.default_rng(1).normal(0.5, 1, [32, *SHAPE]).astype(np.float32)
    runtime.calibrate(source, list(samples), tmp_path / "ranges.json", progress=False)
    flags = ["--quantize=int8", "--calibration=ranges.json", "--min-snr=off"]
    tac_opt(source, *flags, "-o", "out.tflite")
    assert op_kinds(tmp_path / "out.tflite").count("dequantize") == 1
    assert least_snr(source, tmp_path / "out.tflite", samples) > 20
