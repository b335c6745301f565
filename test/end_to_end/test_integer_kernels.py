"""Ops come out right on every kernel set, on their integer kernels where that is safe."""

import numpy as np
import pytest
from contents import op_kinds
from error_budget import read_model
from test_kernel_limits import (
    compile_model,
    convolution,
    dense,
    least_snr,
    reduction,
    single,
    softmax,
    uniform,
)
from test_kernel_properties import outputs_of

import tac_opt as runtime
from tac_opt.litert import KERNELS, schema
from tac_opt.model_builder import Model, table

SIGNED = uniform(-3, 3, 4, 1, 8, 64)
POSITIVE = uniform(1, 3, 4, 1, 8, 64)
#: Rows of 768 whose means are a thousandth of their values, as before a layer normalization.
CENTRED = np.tile(np.concatenate([SIGNED, -SIGNED], -1), 6) + POSITIVE[..., :1] / 1000


def quotient(low, high):
    """Divides the first half of each row by the second, whose range is given."""
    model, samples = Model(), SIGNED.copy()
    graph = model.main
    samples[..., 32:] = uniform(low, high, 4, 1, 8, 32)
    x = graph.input([1, 8, 64])
    halves = [
        graph.op(
            "fully_connected",
            x,
            graph.constant(np.eye(32, 64, start)),
            -1,
            options=table("FullyConnectedOptions", keepNumDims=True),
            shape=[1, 8, 32],
        )
        for start in (0, 32)
    ]
    graph.returns(graph.op("div", *halves, options=table("DivOptions")))
    return model, samples


def matrix_product_of_data():
    model = Model()
    x = model.main.input([1, 8, 64])
    options = table("BatchMatMulOptions", adjY=True)
    model.main.returns(model.main.op("batch_matmul", x, x, options=options, shape=[1, 8, 8]))
    return model, SIGNED


KERNEL_CASES = {
    "sqrt": ("int8 int16x8", single("sqrt", POSITIVE)),
    "rsqrt": ("int8 int16x8", single("rsqrt", POSITIVE)),
    "elu": ("int8", single("elu", SIGNED)),
    "gelu": ("int8 uint8 int16x8", single("gelu", SIGNED, options=table("GeluOptions"))),
    "div": ("int8 uint8 int16x8", quotient(1, 3)),
    "div_with_coarser_numerator": ("int8 uint8 int16x8", quotient(0.5, 3)),
    "sum": ("int8 uint8 int16x8", reduction("sum", SIGNED)),
    "mean": ("int8 uint8 int16x8", reduction("mean", SIGNED)),
    "mean_near_zero": ("int16x8", reduction("mean", CENTRED)),
    "reduce_prod": ("int8 int16x8", reduction("reduce_prod", uniform(0.5, 2, 4, 1, 64, 3))),
    "softmax": ("int16x8", softmax(512, has_flat_row=False)),
    "batch_matmul": ("int8 int16x8", matrix_product_of_data()),
}


@pytest.mark.parametrize(
    ("name", "scheme"),
    [(name, scheme) for name, (schemes, _) in KERNEL_CASES.items() for scheme in schemes.split()],
)
def test_op_takes_its_integer_kernel(tac_opt, tmp_path, name, scheme):
    model, samples = KERNEL_CASES[name][1]
    assert "float" not in compile_model(tac_opt, model, samples, scheme)
    assert least_snr(tmp_path, samples) > (35 if scheme == "int16x8" else 25)


@pytest.mark.parametrize("scheme", ["int8", "uint8", "int16x8"])
@pytest.mark.parametrize("ends", [(-3, -1), (-1, 1), (0.001, 3)])
def test_div_stays_float_unless_its_divisor_is_well_above_zero(tac_opt, scheme, ends):
    assert "1 div (" in compile_model(tac_opt, *quotient(*ends), scheme)


@pytest.mark.parametrize(
    ("scheme", "made"),
    [
        *[(scheme, quotient(1, 3)) for scheme in ("int8", "uint8", "int16x8")],
        ("int16x8", single("sqrt", POSITIVE)),
    ],
)
def test_input_that_rounds_out_of_the_domain_does_not_fail(tac_opt, tmp_path, scheme, made):
    compile_model(tac_opt, *made, scheme)
    for kernels in KERNELS:
        for value in (1e-9, -1e-3):
            outputs_of(tmp_path / "out.tflite", kernels, np.full_like(made[1], value))


@pytest.mark.parametrize("scheme", ["int8", "uint8"])
def test_log_softmax_is_not_clipped(tac_opt, tmp_path, scheme):
    samples = np.zeros([4, 1, 8], np.float32)
    samples[..., 0] = 16.5
    assert "fixed range" in compile_model(tac_opt, *single("log_softmax", samples), scheme)
    assert least_snr(tmp_path, samples) > 100


@pytest.mark.parametrize("interface", ["", "--io-type=int8"])
def test_log_softmax_is_not_clipped_by_a_later_conversion(tac_opt, tmp_path, interface):
    model, samples = single("relu", uniform(0, 24, 4, 1, 64))
    model.main.returns(model.main.op("log_softmax", model.main.root.outputs[0]))
    compile_model(tac_opt, model, samples, f"int8 {interface}")
    (tmp_path / "out.tflite").replace(tmp_path / "signed.tflite")
    tac_opt("signed.tflite", "--quantize=uint8", "-o", "out.tflite")
    assert least_snr(tmp_path, samples) > 40


@pytest.mark.parametrize("scheme", ["int8", "uint8"])
@pytest.mark.parametrize("low", [-1.003, -0.997])
def test_int16_interface_covers_the_calibrated_range(tac_opt, tmp_path, scheme, low):
    samples = np.linspace(low, 0.7, 256, dtype=np.float32).reshape(4, 1, 64) * np.float32(1.5)
    compile_model(tac_opt, *single("neg", samples), f"{scheme} --io-type=int16")
    (got,) = outputs_of(tmp_path / "out.tflite", "optimized", samples)
    np.testing.assert_allclose(got[:, 0], -samples[:, 0], atol=1e-4)


def weights_of(path):
    model = read_model(path)
    (tensor,) = [
        tensor
        for tensor in model.subgraphs[0].tensors
        if tensor.type == schema.TensorType.INT8 and model.buffers[tensor.buffer].data is not None
    ]
    return model.buffers[tensor.buffer].data.tolist(), tensor.quantization.scale.tolist()


@pytest.mark.parametrize("scheme", ["int8", "int16x8", "uint8"])
@pytest.mark.parametrize("granularity", ["", "--per-tensor"])
@pytest.mark.parametrize(
    "made",
    [
        dense(uniform(-1, 1, 4, 1, 64), uniform(-1, 1, 32, 64)),
        convolution(uniform(-1, 1, 4, 1, 8, 8, 16), uniform(-1, 1, 16, 3, 3, 16)),
    ],
)
def test_hybrid_model_goes_on_to_quantized_data(tac_opt, tmp_path, made, granularity, scheme):
    model, samples = made
    compile_model(tac_opt, model, samples, f"dynamic {granularity}")
    hybrid = (tmp_path / "out.tflite").replace(tmp_path / "hybrid.tflite")
    runtime.calibrate(hybrid, list(samples), tmp_path / "ranges.json", progress=False)
    tac_opt(hybrid, f"--quantize={scheme}", "--calibration=ranges.json", "-o", "out.tflite")
    assert op_kinds(tmp_path / "out.tflite")[::2] == ["quantize", "dequantize"]
    assert least_snr(tmp_path, samples) > 35
    if scheme != "uint8":
        assert weights_of(tmp_path / "out.tflite") == weights_of(hybrid)
