"""Each op of Quantization.td under each scheme: it is quantized, it runs, and it is close."""

import re
from pathlib import Path

import numpy as np
import pytest
from contents import op_kinds
from programs import BOOL, F32, I32, Program

import tac_opt as runtime
from tac_opt.litert import interpreter, load, schema
from tac_opt.verification.snr import Snr

RNG = np.random.default_rng
TYPES = schema.TensorType
STORAGE = {"int8": TYPES.INT8, "uint8": TYPES.UINT8, "int16x8": TYPES.INT16}
ALL, BYTES, SIGNED = "int8 uint8 int16x8", "int8 uint8", "int8 int16x8"
STORED = " weight-only fp16"
WEIGHTS = " dynamic" + STORED
X, HALF, DOUBLE, PADDED = (1, 4, 4, 8), (1, 2, 2, 8), (1, 8, 8, 8), (1, 6, 6, 8)
EDGES = [[0, 0], [1, 1], [1, 1], [0, 0]]
NONE, RELU6 = ({"fused_activation_function": name} for name in ("NONE", "RELU6"))
WINDOW = {"padding": "SAME", "stride_h": 1, "stride_w": 1, **NONE}
CONV = {**WINDOW, "dilation_h_factor": 1, "dilation_w_factor": 1}
DEPTHWISE = {**CONV, "depth_multiplier": 1}
POOL = {**WINDOW, "filter_height": 2, "filter_width": 2}
DENSE = {"keep_num_dims": False, "weights_format": "DEFAULT", **NONE}
MASKS = {f"{name}_mask": 0 for name in ("begin", "end", "ellipsis", "new_axis", "shrink_axis")}
BETA, REFLECT = "beta = 1.0 : f32", "mode = #tfl<mirror_pad_attr REFLECT>"
COMPARISONS = "equal not_equal less less_equal greater greater_equal"


def w(*shape):
    return RNG(len(shape)).normal(0, 0.3, shape)


def case(kinds, schemes, operands=(X,), results=(X,), name="", span=(-2, 2), **options):
    """An operand is the shape of an input as a tuple, or else a constant."""
    values = schemes.split(), operands, results, span, options
    return [pytest.param(k, *values, id=f"{k}-{name}".rstrip("-")) for k in kinds.split()]


CASES = [
    *case("conv_2d", ALL + WEIGHTS, [X, w(8, 3, 3, 8), w(8)], **CONV),
    *case("conv_2d", ALL + WEIGHTS, [X, w(8, 3, 3, 4), w(8)], name="groups", **CONV | RELU6),
    *case("depthwise_conv_2d", ALL + WEIGHTS, [X, w(1, 3, 3, 8), w(8)], **DEPTHWISE),
    *case("transpose_conv", ALL + STORED, [[*X], w(8, 3, 3, 8), X, w(8)], **WINDOW),
    *case("fully_connected", ALL + WEIGHTS, [X, w(6, 8), w(6)], [(16, 6)], **DENSE),
    *case("batch_matmul", SIGNED + WEIGHTS, [X[1:], w(8, 8)], [X[1:]]),
    *case("batch_matmul", SIGNED, [X, (1, 4, 8, 8)], name="inputs"),
    *case("add sub mul", ALL, [X, X], **NONE),
    *case("add sub mul", ALL, [w(8), X], name="constant", **RELU6),
    *case("mean", ALL, [X, [1, 2]], [(1, 8)], keep_dims=False),
    *case("sum", ALL, [X, [1, 2]], [(1, 8)], keep_dims=False),
    *case("reduce_prod", SIGNED, [X, [1]], [X[:1] + X[2:]], span=(0.5, 1), keep_dims=False),
    *case("div", ALL, [X, X], span=(1, 2), **NONE),
    *case("gelu", ALL),
    *case("elu", "int8"),
    *case("sqrt", SIGNED, span=(0, 2)),
    *case("reduce_max reduce_min", ALL, [X, [1, 2]], [(1, 8)], keep_dims=False),
    *case("leaky_relu", ALL, properties="alpha = 0.2 : f32"),
    *case("prelu", BYTES, [X, w(1, 1, 8)]),
    *case("relu relu6 logistic tanh", ALL),
    *case("relu_0_to_1 relu_n1_to_1 hard_swish log_softmax", BYTES),
    *case("abs exp", SIGNED),
    *case("log rsqrt", SIGNED, span=(0.2, 2)),
    *case("squared_difference", "int8", [X, X]),
    *case("l2_normalization", BYTES, **NONE),
    *case("softmax", ALL, properties=BETA),
    *case("average_pool_2d max_pool_2d", ALL, **POOL),
    *case("maximum minimum", ALL, [X, X]),
    *case("maximum minimum", ALL, [X, w(8)], name="constant"),
    *case("resize_bilinear", ALL, [X, [8, 8]], [DOUBLE], align_corners=False),
    *case("resize_nearest_neighbor", ALL, [X, [8, 8]], [DOUBLE], align_corners=False),
    *case("topk_v2", ALL, [X, 2], [(1, 4, 4, 2)] * 2),
    *case("reshape", ALL, [X, [16, 8]], [(16, 8)]),
    *case("squeeze", ALL, [X], [X[1:]]),
    *case("expand_dims", ALL, [X[1:], 0]),
    *case("transpose", ALL, [X, [0, 2, 1, 3]]),
    *case("broadcast_to", ALL, [(4, 8), [*X]]),
    *case("slice", ALL, [X, [0] * 4, [*HALF]], [HALF]),
    *case("strided_slice", ALL, [X, [0] * 4, [*X], [1, 2, 2, 1]], [HALF], **MASKS),
    *case("split", ALL, [0, (8, 8)], [(4, 8)] * 2, num_splits=2),
    *case("split_v", ALL, [(8, 8), [3, 5], 0], [(3, 8), (5, 8)], num_splits=2),
    *case("unpack", ALL, [(2, 8)], [(8,)] * 2, num=2, axis=0),
    *case("pack", ALL, [X, X], [(2, *X)], values_count=2, axis=0),
    *case("concatenation", ALL, [X, X, w(*X)], [(3, 4, 4, 8)], axis=0, **NONE),
    *case("gather", ALL, [X, [3, 0, 1, 1]], axis=1),
    *case("gather", STORED, [w(16, 8), "ids"], [(4, 8)], "table", axis=0),
    *case("embedding_lookup", STORED, ["ids", w(16, 8)], [(4, 8)]),
    *case("gather_nd", ALL, [(4, 8), [[3], [1]]], [(2, 8)]),
    *case("select select_v2", ALL, ["mask", X, X]),
    *case("pad", ALL, [X, EDGES], [PADDED]),
    *case("padv2", ALL, [X, EDGES, 7.0], [PADDED]),
    *case("mirror_pad", ALL, [X, EDGES], [PADDED], properties=REFLECT),
    *case("reverse_v2", ALL, [X, [1]]),
    *case("space_to_batch_nd", ALL, [HALF, [2, 2], EDGES[1:3]], [(4, 2, 2, 8)]),
    *case("batch_to_space_nd", ALL, [(4, 2, 2, 8), [2, 2], [[0, 0], [0, 0]]]),
    *case("tile", ALL, [HALF, [1, 2, 2, 1]]),
    *case("space_to_depth", BYTES, [X], [(1, 2, 2, 32)], block_size=2),
    *case("depth_to_space", BYTES, [(1, 2, 2, 32)], block_size=2),
    *case("fill", ALL, [[*X], ()]),
    *case("dynamic_update_slice", ALL, [X, HALF, [0, 1, 1, 0]]),
    *case("reverse_sequence", "uint8 int16x8", [X, [3]], seq_dim=1, batch_dim=0),
    *case("matrix_diag", "int16x8", [(4, 8)], [(4, 8, 8)]),
    *case("matrix_set_diag", ALL, [X, X[:3]]),
    *case("one_hot", BYTES, ["ids", 3, (), ()], [(4, 3)], axis=-1),
    *case("sparse_to_dense", BYTES, [[0, 2], [4], (2,), ()], [(4,)]),
    *case("shape", ALL, [X], [(4,)]),
    *case("rank", ALL, [X], [()]),
    *case("arg_max arg_min", BYTES, [X, 3], [X[:3]]),
    *case("less less_equal greater greater_equal", BYTES, [X, X]),
    *case("equal not_equal", BYTES, [X, "same"]),
    *case(COMPARISONS, "int16x8", [X, "same"], name="16", span=(-200, 200)),
]

# Past the limits of a kernel's arithmetic. The op may stay float, but must run and be close.
LARGE, SMALL = (1, 300, 300, 1), (-1e-3, 1e-3)
GLOBAL = {**POOL, "padding": "VALID", "filter_height": 300, "filter_width": 300}
AWKWARD = [
    *case("conv_2d", ALL, [X, w(8, 3, 3, 8), w(8) - 50], name="dead", **CONV | RELU6),
    *case("add mul", ALL, [X, X], name="dead", span=(-1e-9, 0), **RELU6),
    *case("relu6", ALL, name="tiny", span=(-1e-5, 1e-5)),
    *case("mean sum", ALL, [LARGE, [1, 2]], [(1, 1)], "large", (1, 2), keep_dims=False),
    *case("average_pool_2d", ALL, [LARGE], [(1, 1, 1, 1)], "large", (1, 2), **GLOBAL),
    *case("equal less", BYTES, [X, X], name="small", span=SMALL),
    *case("tanh", ALL, name="small", span=SMALL),
    *case("log_softmax", BYTES, name="wide", span=(-10, 10)),
    *case("softmax", ALL, [(2, 1000)], [(2, 1000)], "flat", properties=BETA),
    *case("rsqrt", ALL, name="steep", span=(1e-3, 10)),
    *case("div", ALL, [X, X], name="steep", span=(1e-3, 10), **NONE),
]
FIELDS = ("kind", "schemes", "operands", "results", "span", "options")


def build(kind, operands, results, options):
    """The op between adds, since one that only moves elements is not quantized alone."""
    p = Program()

    def doubled(x, shape):
        return p.op("add", [x, x], shape, **NONE)

    def operand(value):
        if isinstance(value, tuple):
            return doubled(p.input(value), value)
        if isinstance(value, str) and value == "same":
            return p.op("reverse_v2", [made[0], p.constant([1])], X)
        if isinstance(value, str):
            return p.input(X, BOOL) if value == "mask" else p.input([4], I32)
        return p.constant(value, F32 if np.asarray(value).dtype.kind == "f" else I32)

    element = I32 if kind in ("shape", "rank", "arg_max", "arg_min") else F32
    element = BOOL if kind in COMPARISONS.split() else element
    made = []
    for value in operands:
        made.append(operand(value))
    outputs = p.ops(kind, made, results, element, **options)
    if kind == "topk_v2":
        p.lines[-1] = p.lines[-1].replace("f32>) loc", "i32>) loc")
        outputs, results = outputs[:1], results[:1]
    text = p.text([*map(doubled, outputs, results)] if element == F32 else outputs)
    names = ",".join(name for name, _ in p.inputs)
    return text.replace("{", f'attributes {{tf.entry_function = {{inputs = "{names}"}}}} {{', 1)


def prepare(tac_opt, text, span):
    """Writes in.tflite and its ranges.json, and returns the samples."""
    (tac_opt.folder / "in.mlir").write_text(text)
    tac_opt("in.mlir", "-o", "in.tflite")
    path, rng = tac_opt.folder / "in.tflite", RNG(0)

    def draw(detail):
        if detail["dtype"] == np.float32:
            return rng.uniform(*span, detail["shape"]).astype(np.float32)
        return rng.integers(0, 3, detail["shape"]).astype(detail["dtype"])

    inputs = interpreter.Interpreter(str(path)).get_input_details()
    samples = [{detail["name"]: draw(detail) for detail in inputs} for _ in range(8)]
    runtime.calibrate(path, samples, tac_opt.folder / "ranges.json")
    return samples


def run(path, kernels, samples):
    model = load(kernels, model_path=str(path))
    model.allocate_tensors()
    for sample in samples:
        for detail in model.get_input_details():
            model.set_tensor(detail["index"], sample[detail["name"]])
        model.invoke()
        yield from (model.get_tensor(detail["index"]) for detail in model.get_output_details())


def decibels(folder, kernels, samples):
    """Indices and booleans flip at near ties, so for them 20 dB means 16% wrong."""
    snr = Snr()
    expected = run(folder / "in.tflite", "optimized", samples)
    for want, got in zip(expected, run(folder / "out.tflite", kernels, samples), strict=True):
        if want.dtype.kind == "f":
            snr.add(want, got)
        else:
            snr.add(np.ones(want.shape), 1 - 0.25 * (want != got))
    return snr.decibels


def quantize(tac_opt, kind, scheme):
    """Writes out.tflite, and returns whether the op was quantized."""
    flags = ["--calibration=ranges.json"] if scheme in STORAGE else ["--min-weight-elements=1"]
    tac_opt("in.tflite", f"--quantize={scheme}", *flags, "-tac-verify-scales", "-o", "out.tflite")
    path = tac_opt.folder / "out.tflite"
    graph = schema.ModelT.InitFromPackedBuf(path.read_bytes()).subgraphs[0]
    ops = [op for op, name in zip(graph.operators, op_kinds(path), strict=True) if name == kind]
    if scheme in STORED.split():
        return {TYPES.INT8, TYPES.FLOAT16} & {tensor.type for tensor in graph.tensors} != set()
    wanted = STORAGE.get(scheme, TYPES.INT8)
    return bool(ops) and all(wanted in {graph.tensors[i].type for i in op.inputs} for op in ops)


def assert_close(folder, samples, scheme):
    for kernels in ("optimized", "xnnpack"):
        assert decibels(folder, kernels, samples) > 20, (scheme, kernels)


@pytest.mark.parametrize(FIELDS, CASES)
def test_op(tac_opt, tmp_path, kind, schemes, operands, results, span, options):
    samples = prepare(tac_opt, build(kind, operands, results, options), span)
    for scheme in schemes:
        assert quantize(tac_opt, kind, scheme), scheme
        assert_close(tmp_path, samples, scheme)


@pytest.mark.parametrize(FIELDS, AWKWARD)
def test_awkward_op(tac_opt, tmp_path, kind, schemes, operands, results, span, options):
    samples = prepare(tac_opt, build(kind, operands, results, options), span)
    for scheme in schemes:
        quantize(tac_opt, kind, scheme)
        assert_close(tmp_path, samples, scheme)


def test_every_op_of_the_table_has_a_case():
    table = (Path(runtime.__file__).parents[2] / "dialect/Quantization.td").read_text()
    listed = set(
        re.findall(r'"(\w+)"', "".join(re.findall(r'TFL_Specs<\[([^]]*)],(?!\s*"None")', table)))
    )
    # These keep state, so test_integer_lstms.py and test_integer_variables.py run them on streams.
    stateful = {"unidirectional_sequence_lstm", "read_variable", "assign_variable"}
    assert listed - {row.values[0] for row in CASES} == stateful
