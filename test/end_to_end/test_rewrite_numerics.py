"""Rewrites on values at the edges of f16 and f32, and past the limits of quantized kernels."""

import math

import numpy as np
import pytest
from ai_edge_litert.compiled_model import CompiledModel
from ai_edge_litert.cpu_options import CpuOptions
from ai_edge_litert.options import Options
from contents import op_kinds
from programs import F32, Program, quantized
from systems import device, system

from tac_opt.litert import KERNELS, load

LARGEST_HALF = 65504
EVERY_HALF = np.arange(2**16, dtype=np.uint16).view(np.float16).astype(np.float32)
EVERY_HALF = EVERY_HALF[np.isfinite(EVERY_HALF)]
AWKWARD = np.array([0, 1e-38, 1e-20, 1e-5, 1, 5, 12, 300, 1e10, 1e19, 1e30, 3e38], np.float32)
AWKWARD = np.concatenate([AWKWARD, -AWKWARD])
ARITHMETIC = [
    "add",
    "sub",
    "mul",
    "div",
    "logistic",
    "relu",
    "maximum",
    "minimum",
    "reduce_max",
    "exp",
    "sum",
    "log",
    "reshape",
]

# The rewrite, the op, its options, and the constant that is its second operand.
ACTIVATIONS = [
    ("gelu_to_logistic", "gelu", "", None),
    ("gelu_to_logistic", "gelu", "approximate = true", None),
    ("hard_swish_to_mul", "hard_swish", "", None),
    *[
        ("leaky_relu_to_maximum", "leaky_relu", f"alpha = {alpha} : f32", None)
        for alpha in (-0.5, 0.0, 0.01, 3.0)
    ],
    ("relu_0_to_1_to_minimum", "relu_0_to_1", "", None),
    ("relu_n1_to_1_to_mul", "relu_n1_to_1", "", None),
    ("prelu_to_relu", "prelu", "", 0.25),
    ("prelu_to_relu", "prelu", "", -2.0),
    ("sub_to_add", "sub", 'fused_activation_function = "NONE"', 3.0),
    ("squared_difference_to_mul", "squared_difference", "", 0.5),
]


def run(path, kernels, *inputs):
    model = load(kernels, model_path=str(path))
    model.allocate_tensors()
    for detail, values in zip(model.get_input_details(), inputs, strict=True):
        model.set_tensor(detail["index"], values)
    model.invoke()
    return model.get_tensor(model.get_output_details()[0]["index"])


def run_in_half(path, shape, *inputs):
    force_f16 = CpuOptions(xnnpack_flags=4)
    model = CompiledModel.from_file(str(path), options=Options(cpu_options=force_f16))
    buffers, outputs = model.create_input_buffers(0), model.create_output_buffers(0)
    for buffer, values in zip(buffers, inputs, strict=True):
        buffer.write(values)
    model.run_by_index(0, buffers, outputs)
    return outputs[0].read(math.prod(shape), np.float32).reshape(shape)


@pytest.fixture
def p():
    return Program()


@pytest.fixture
def place(tac_opt, tmp_path, p):
    """Plans for a fast device that has only those ops. Returns the source and the output."""

    def for_device(result, ops, *flags, precision="f16"):
        (tmp_path / "in.mlir").write_text(p.text([result], fixed=True))
        tac_opt("in.mlir", "-o", "source.tflite")
        npu = device("NPU", ops, 1)
        npu["target"]["float_precision"] = precision
        tac_opt.plan("in.mlir", system(npu), *flags)
        return tmp_path / "source.tflite", tmp_path / "placed.tflite"

    return for_device


def activation(p, size, kind, options, constant):
    operands = [p.input([size])] + ([] if constant is None else [p.constant([constant], F32)])
    return p.ops(kind, operands, [[size]], F32, options)[0]


def assert_close_in_half(got, expected, atol=2e-3):
    fits = np.abs(expected) < 0.99 * LARGEST_HALF
    np.testing.assert_allclose(got[fits], expected[fits], rtol=4e-3, atol=atol)
    assert not np.isnan(got).any()


@pytest.mark.parametrize(("rewrite", "kind", "options", "constant"), ACTIVATIONS)
def test_activations_on_every_half(p, place, rewrite, kind, options, constant):
    y = activation(p, EVERY_HALF.size, kind, options, constant)
    source, placed = place(y, [op for op in ARITHMETIC if op != kind])
    assert kind not in op_kinds(placed)
    expected = run(source, "reference", EVERY_HALF)
    assert_close_in_half(run_in_half(placed, expected.shape, EVERY_HALF), expected)


@pytest.mark.parametrize(("rewrite", "kind", "options", "constant"), ACTIVATIONS)
def test_activations_at_the_edges_of_f32(p, tac_opt, tmp_path, rewrite, kind, options, constant):
    values = np.append(AWKWARD, np.array([np.inf, -np.inf], np.float32))
    (tmp_path / "in.mlir").write_text(p.text([activation(p, values.size, kind, options, constant)]))
    tac_opt("in.mlir", "-o", "source.tflite")
    tac_opt("in.mlir", f"--decompose={rewrite}", "-o", "out.tflite")
    for kernels in KERNELS:
        expected, got = (run(tmp_path / f"{n}.tflite", kernels, values) for n in ("source", "out"))
        # Some kernels give the largest float in place of an infinity.
        is_finite = np.abs(expected) < 3.4e38
        is_infinite = ~is_finite & ~np.isnan(expected)
        is_finite &= np.isfinite(values)
        np.testing.assert_allclose(got[is_finite], expected[is_finite], rtol=1e-5, atol=1e-6)
        assert (got[is_infinite] * np.sign(expected[is_infinite]) > 1e36).all(), kernels


def test_log_softmax_under_masks(p, place):
    logits = np.random.default_rng(0).uniform(-8, 8, (4, 64)).astype(np.float16).astype("f")
    logits[1], logits[2, 5:], logits[3, 5:] = 60000, -60000, -np.inf
    source, placed = place(p.op("log_softmax", [p.input([4, 64])], [4, 64]), ARITHMETIC)
    assert "log_softmax" not in op_kinds(placed)
    expected = run(source, "reference", logits)
    assert_close_in_half(run_in_half(placed, expected.shape, logits), expected, atol=0.02)
    for kernels in KERNELS:
        got = np.maximum(run(placed, kernels, logits), -1e38)
        np.testing.assert_allclose(got, np.maximum(expected, -1e38), rtol=1e-5, atol=1e-5)


def test_fully_connected_in_half(p, place):
    weights = p.constant(np.random.default_rng(0).uniform(-1, 1, (4, 64)), F32)
    options = {"fused_activation_function": "NONE", "weights_format": "DEFAULT"}
    y = p.op("fully_connected", [p.input([5, 64]), weights], [5, 4], keep_num_dims=False, **options)
    source, placed = place(y, ["reshape", "conv_2d"])
    assert "conv_2d" in op_kinds(placed)
    x = np.random.default_rng(1).uniform(-1000, 1000, (5, 64)).astype(np.float32)
    np.testing.assert_allclose(
        run_in_half(placed, [5, 4], x), run_in_half(source, [5, 4], x), atol=16
    )


def mean(p, shape, axes, result, element=F32):
    return p.op(
        "mean", [p.input(shape, element), p.constant(axes)], result, element, keep_dims=True
    )


@pytest.mark.parametrize("size", [1e-3, 1, 60000])
def test_mean_in_two_steps_in_half(p, tac_opt, tmp_path, size):
    (tmp_path / "in.mlir").write_text(p.text([mean(p, [1, 64, 64, 3], [1, 2], [1, 1, 1, 3])]))
    tac_opt("in.mlir", "--decompose=mean_in_two_steps", "-o", "out.tflite")
    x = np.random.default_rng(0).uniform(size / 2, size, (1, 64, 64, 3)).astype(np.float32)
    got = run_in_half(tmp_path / "out.tflite", [3], x)
    np.testing.assert_allclose(got, x.mean((0, 1, 2), dtype=float), rtol=4e-3)


def long_row(p):
    return p.op("log_softmax", [p.input([65])], [65]), ARITHMETIC, []


def three_terms(p):
    return p.op("add_n", [p.input([4]) for _ in range(3)], [4]), ["add"], []


def pool(p):
    return mean(p, [1, 32, 32, 3], [1, 2], [1, 1, 1, 3]), ["average_pool_2d"], []


def tiny_slope(p):
    return activation(p, 4, "leaky_relu", "alpha = 1.0e-9 : f32", None), ARITHMETIC, []


@pytest.mark.parametrize("case", [long_row, three_terms, pool, tiny_slope])
@pytest.mark.parametrize("precision", ["f16", "f32"])
def test_what_f16_would_spoil_is_offered_in_f32_only(p, place, case, precision):
    result, ops, flags = case(p)
    source, placed = place(result, ops, *flags, precision=precision)
    assert (op_kinds(placed) == op_kinds(source)) == (precision == "f16")


@pytest.mark.parametrize(
    ("element", "applies"),
    [(quantized("i8"), True), (quantized("i8", 1000.0), False), (quantized("i16", 0.001), False)],
)
def test_quantized_to_float_needs_values_that_f16_holds(p, tac_opt, tmp_path, element, applies):
    (tmp_path / "in.mlir").write_text(p.text([p.op("abs", [p.input([4], element)], [4], element)]))
    npu = device("NPU", ["dequantize", "quantize", "abs"], 1)
    npu["target"]["float_precision"] = "f16"
    npu["target"]["ops"] = {"dequantize, quantize": {}, "abs": {"types": ["f32"]}}
    tac_opt.plan("in.mlir", system(npu), "--enable-rewrite=quantized_to_float")
    assert ("dequantize" in op_kinds(tmp_path / "placed.tflite")) == applies


def test_a_rank_that_the_new_kernels_lack_is_left_alone(p, tac_opt, tmp_path):
    (tmp_path / "in.mlir").write_text(p.text([p.op("gelu", [p.input([2] * 9)], [2] * 9)]))
    assert "rank above 6" in tac_opt.fails("in.mlir", "--decompose=gelu_to_logistic")


def test_a_new_op_must_be_within_the_limits_of_its_kernel(p, tac_opt, tmp_path):
    """The product's scale is so fine that the optimized `mul` would wrap."""
    operands = [p.input([64], quantized("i8", 1.0)) for _ in range(2)]
    y = p.op("squared_difference", operands, [64], quantized("i8", 0.001, -128))
    (tmp_path / "in.mlir").write_text(p.text([y]))
    message = tac_opt.fails("in.mlir", "--decompose=quantized_squared_difference_to_mul")
    assert "wraps" in message
