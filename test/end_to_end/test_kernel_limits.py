"""Ops that are past a limit of KernelLimits.td come out right on every kernel set."""

import numpy as np
import pytest
from contents import op_kinds
from error_budget import read_model
from test_kernel_properties import outputs_of

import tac_opt as runtime
from tac_opt.litert import KERNELS, schema
from tac_opt.model_builder import Model, table

RNG = np.random.default_rng
RELU6 = schema.ActivationFunctionType.RELU6


def uniform(low, high, *shape):
    return RNG(len(shape)).uniform(low, high, shape).astype(np.float32)


def single(kind, samples, *operands, result=None, options=None):
    """A model of one op on samples of that shape, whose other operands are constants."""
    model = Model()
    graph = model.main
    x = graph.input(samples.shape[1:])
    constants = [graph.constant(c, "int32" if isinstance(c, list) else "float32") for c in operands]
    graph.returns(graph.op(kind, x, *constants, options=options, shape=result))
    return model, samples


def dense(samples, weights):
    options = table("FullyConnectedOptions")
    return single("fully_connected", samples, weights, result=[1, len(weights)], options=options)


def convolution(samples, weights):
    count, options = len(weights), table("Conv2DOptions", strideH=1, strideW=1)
    result = [*samples.shape[1:4], count]
    return single("conv_2d", samples, weights, np.zeros(count), result=result, options=options)


def reduction(kind, samples):
    result = [*samples.shape[1:-1], 1]
    return single(
        kind, samples, [-1], result=result, options=table("ReducerOptions", keepDims=True)
    )


def resize(kind, width, new_width):
    samples = uniform(-2, 2, 4, 1, 1, width, 2)
    options = table(f"Resize{kind.title().replace('_', '')}Options")
    return single(
        f"resize_{kind}", samples, [1, new_width], result=[1, 1, new_width, 2], options=options
    )


def softmax(count, kind="softmax", has_flat_row=True):
    samples = uniform(-3, -2, 4, 1, count)
    samples[..., :3] += 11
    if has_flat_row:
        samples[1] = 0
    return single(
        kind, samples, options=table("SoftmaxOptions", beta=1.0) if kind == "softmax" else None
    )


def clamped(kind, low, high, operand):
    options = table(f"{kind.title()}Options", fusedActivationFunction=RELU6)
    return single(kind, uniform(low, high, 4, 1, 64, 16), operand, options=options)


def matrix_product(*leading):
    samples = uniform(-1, 1, 4, *leading, 5, 64) * uniform(0.1, 4, 4, *leading, 5, 1)
    options = table("BatchMatMulOptions")
    return single(
        "batch_matmul", samples, uniform(-1, 1, 64, 32), result=[*leading, 5, 32], options=options
    )


def case(name, scheme, made, note, least_db=30):
    """`note` is part of what tac-opt says, or None for an op that is still quantized."""
    return pytest.param(scheme, made, note, least_db, id=f"{name}-{scheme}".replace(" ", ""))


def dead_channel_beside_a_high_gain():
    """The first channel's bias fills half of the accumulator. The second's gain is above 1."""
    samples = uniform(-10, 10, 4, 1, 1, 16, 2) * np.float32([1, 0])
    weights = np.float32([[0, 0], [0, 10], [0.02, 0]]).reshape(3, 1, 1, 2)
    options = table("Conv2DOptions", strideH=1, strideW=1)
    bias = np.float32([0.5, 0.3, 0])
    return single("conv_2d", samples, weights, bias, result=[1, 1, 16, 3], options=options)


LONG_ROW = "sum of a long row of weights wraps"
CASES = [
    case(
        "long_sum",
        "int8",
        dense(uniform(0.9, 1, 4, 1, 90_000), uniform(0.9, 1, 2, 90_000)),
        "overflow 32 bits",
    ),
    case(
        "long_mixed_sum",
        "int8",
        dense(uniform(0, 1, 4, 1, 90_000), uniform(-1, 1, 8, 90_000)),
        None,
    ),
    case(
        "long_row", "dynamic", dense(uniform(-1, 3, 4, 1, 2560), uniform(0.8, 1, 4, 2560)), LONG_ROW
    ),
    case(
        "long_mixed_row",
        "dynamic",
        dense(uniform(-1, 3, 4, 1, 2560), uniform(-1, 1, 4, 2560)),
        None,
    ),
    case(
        "long_filter",
        "dynamic",
        convolution(uniform(-1, 3, 4, 1, 3, 3, 320), uniform(-1, -0.8, 2, 3, 3, 320)),
        LONG_ROW,
    ),
    case("dead_channel", "int8", dead_channel_beside_a_high_gain(), None),
    case("leading_axes", "dynamic", matrix_product(1, 4), "two leading sizes"),
    case("one_leading_axis", "dynamic", matrix_product(1), None),
    case(
        "groups",
        "dynamic --per-tensor",
        convolution(uniform(-2, 2, 4, 1, 4, 4, 16), uniform(-1, 1, 32, 3, 3, 4)),
        None,
    ),
    case("mul", "int8", clamped("mul", -60, 60, uniform(-40, 40, 16)), "product far outside"),
    case("mul", "uint8", clamped("mul", -60, 60, uniform(-40, 40, 16)), "product far outside"),
    case("add", "uint8", clamped("add", -3000, 3000, uniform(-1, 1, 16)), "sum far outside"),
    case(
        "hard_swish", "int8", single("hard_swish", -(uniform(0, 1, 4, 1, 256) ** 8) * 3), None, 25
    ),
    case(
        "prelu",
        "int8",
        single("prelu", uniform(-1e-5, 1e-5, 4, 1, 64), uniform(-1, 1, 64)),
        "can overflow",
    ),
    case(
        "small_factor",
        "int8",
        single(
            "mul",
            uniform(-1e6, 1e6, 4, 1, 64),
            uniform(-1e-8, 1e-8, 64),
            options=table("MulOptions"),
        ),
        "too small",
    ),
    case(
        "small_weights",
        "int8",
        dense(uniform(-1e6, 1e6, 4, 1, 64), uniform(-1e-8, 1e-8, 8, 64)),
        "too small",
    ),
    case(
        "small_data",
        "int8",
        dense(uniform(-1e-8, 1e-8, 4, 1, 64), uniform(-1e6, 1e6, 8, 64)),
        "too small",
    ),
    case(
        "long_run",
        "int8",
        reduction("mean", uniform(0.8, 1, 4, 1, 2, 20_000)),
        "neighbouring values",
    ),
    case("long_run", "uint8", reduction("mean", uniform(0.8, 1, 4, 1, 2, 20_000)), None),
    case("short_run", "int8", reduction("sum", uniform(0.8, 1, 4, 1, 2, 2048)), None),
    case("flat_row", "int8", softmax(1000), "flat row of 512"),
    case("flat_row", "uint8", softmax(512), "flat row of 512"),
    case("shorter_flat_row", "int8", softmax(511), None, 25),
    case("long_row", "int16x8", softmax(8000, has_flat_row=False), "least likely"),
    case("flat_log_row", "int8", softmax(5000, "log_softmax"), "flat row of 4,096"),
    case("bilinear", "int8", resize("bilinear", 96, 640), "drift"),
    case("bilinear", "int16x8", resize("bilinear", 96, 640), "drift"),
    case("slight_drift", "int16x8", resize("bilinear", 2, 13), "drift"),
    case("exact_bilinear", "int16x8", resize("bilinear", 80, 640), None),
    case("bilinear", "uint8", resize("bilinear", 96, 640), None),
    case("exact_bilinear", "int8", resize("bilinear", 80, 640), None),
    case("nearest", "uint8", resize("nearest_neighbor", 1000, 1331), "drift"),
    case("exact_nearest", "uint8", resize("nearest_neighbor", 100, 200), None),
    case(
        "near_zero",
        "int16x8",
        single("rsqrt", uniform(0.03, 1, 4, 1, 999) ** 2),
        "too coarse near zero",
    ),
    case("wide_exp", "int16x8", single("exp", uniform(-700, 1, 4, 1, 9999)), "so wide a range"),
]


def compile_model(tac_opt, model, samples, scheme):
    source = model.save(tac_opt.folder / "in.tflite")
    runtime.calibrate(source, list(samples), tac_opt.folder / "ranges.json", progress=False)
    flags = [
        *f"--quantize={scheme}".split(),
        "--calibration=ranges.json",
        "--min-weight-elements=1",
        "--simplify=off",
    ]
    return tac_opt(source, *flags, "-o", "out.tflite").stderr


def least_snr(folder, samples, source="in.tflite"):
    """Over the kernel sets and the outputs, at batch 1 and at batch 2."""
    expected = outputs_of(folder / source, "optimized", samples)
    return min(
        10 * np.log10(np.sum(want**2) / max(np.sum((got - want) ** 2), 1e-30))
        for kernels in KERNELS
        for batch in (1, 2)
        for want, got in zip(
            expected, outputs_of(folder / "out.tflite", kernels, samples, batch), strict=True
        )
    )


@pytest.mark.parametrize(("scheme", "made", "note", "least_db"), CASES)
def test_op_near_a_limit_is_right(tac_opt, tmp_path, scheme, made, note, least_db):
    model, samples = made
    log = compile_model(tac_opt, model, samples, scheme)
    assert least_snr(tmp_path, samples) > least_db
    if note:
        assert note in log
    else:
        assert "quantized 1 op\n" in log or "converted 1 constant\n" in log


@pytest.mark.parametrize(
    ("samples", "weights", "bias"),
    [
        pytest.param(uniform(-1e-4, 1e-4, 4, 1, 8), 1e-6, [0.1, 0.01], id="bias_dominates"),
        pytest.param(uniform(0, 1, 4, 1, 8), 1e-3, [-900, -400], id="bias_far_below_zero"),
        pytest.param(uniform(-6, 0, 4, 1, 24_000), 0.09, [0, 0], id="sum_far_below_zero"),
    ],
)
def test_wide_sum_of_16_bit_values_is_rescaled_whole(tac_opt, tmp_path, samples, weights, bias):
    options = table("Conv2DOptions", strideH=1, strideW=1, fusedActivationFunction=RELU6)
    samples = samples[:, None, None]
    operands = np.full([2, 1, 1, samples.shape[-1]], weights), np.array(bias)
    made = single("conv_2d", samples, *operands, result=[1, 1, 1, 2], options=options)
    compile_model(tac_opt, *made, "int16x8")
    for kernels in KERNELS:
        [want], [got] = (
            outputs_of(tmp_path / f"{n}.tflite", kernels, samples) for n in ("in", "out")
        )
        np.testing.assert_allclose(got, want, atol=1e-5)


@pytest.mark.parametrize("kind", ["mean", "sum"])
def test_reduction_over_the_batch_stays_float_until_the_batch_is_fixed(tac_opt, kind):
    options = table("ReducerOptions", keepDims=True)
    model, samples = single(kind, uniform(0, 1, 4, 1, 999), [0, 1], result=[1, 1], options=options)
    assert "it adds up the batch" in compile_model(tac_opt, model, samples, "int8")
    flags = ["--quantize=int8", "--calibration=ranges.json", "--input-shape=t0=1x999"]
    assert "quantized 1 op" in tac_opt("in.tflite", *flags, "-o", "out.tflite").stderr


def test_dynamic_dimension_is_past_any_limit_until_it_is_fixed(tac_opt):
    model, samples = softmax(10)
    for tensor in model.main.root.tensors:
        tensor.shapeSignature = [1, -1]
    assert "flat row of 512" in compile_model(tac_opt, model, samples, "int8")
    flags = ["--quantize=int8", "--calibration=ranges.json", "--input-shape=t0=1x10"]
    assert "quantized 1 op\n" in tac_opt("in.tflite", *flags).stderr


@pytest.mark.parametrize("fill", [-1e9, np.finfo(np.float32).min, -np.inf])
@pytest.mark.parametrize("scheme", ["int8", "int16x8"])
def test_mask_that_is_selected_from_constants(tac_opt, tmp_path, scheme, fill):
    model, samples = Model(), uniform(-2, 2, 4, 1, 8, 8)
    graph = model.main
    keeps = graph.constant(np.tri(8), "bool")
    mask = graph.op("select_v2", keeps, graph.constant(0), graph.constant(fill))
    scores = graph.op(
        "add", graph.op("tanh", graph.input([1, 8, 8])), mask, options=table("AddOptions")
    )
    graph.returns(graph.op("softmax", scores, options=table("SoftmaxOptions", beta=1.0)))
    assert "quantized 1 op;" in compile_model(tac_opt, model, samples, scheme)
    assert least_snr(tmp_path, samples) > 35


def test_bias_of_a_hybrid_op_is_not_halved(tac_opt, tmp_path):
    model, samples = convolution(uniform(-1, 1, 4, 1, 8, 8, 16), uniform(-1, 1, 16, 3, 3, 16))
    graph = model.main
    graph.returns(graph.op("prelu", graph.root.outputs[0], graph.constant(uniform(0, 1, 16))))
    compile_model(tac_opt, model, samples, "dynamic")
    tac_opt("out.tflite", "--quantize=fp16", "-o", "halved.tflite")
    (tmp_path / "halved.tflite").replace(tmp_path / "out.tflite")
    assert op_kinds(tmp_path / "out.tflite") == ["conv_2d", "dequantize", "prelu"]
    assert least_snr(tmp_path, samples) > 35


def test_constants_before_integer_ops_are_not_halved(tac_opt, tmp_path):
    model, samples = Model(), uniform(-1, 1, 4, 1, 64)
    graph = model.main
    x = graph.input([1, 64])
    for seed, name in enumerate(["float0", "integer0", "integer1", "float1"]):
        weights = graph.constant(RNG(seed).normal(0, 0.2, (64, 64)))
        x = graph.op(
            "fully_connected", x, weights, -1, options=table("FullyConnectedOptions"), name=name
        )
    graph.returns(x)
    compile_model(tac_opt, model, samples, "int8 --keep-float=float")
    (tmp_path / "out.tflite").replace(tmp_path / "mixed.tflite")
    log = tac_opt("mixed.tflite", "--quantize=fp16", "-o", "out.tflite").stderr
    assert "converted 1 constant; those of 1 op stay f32" in log
    types = [tensor.type for tensor in read_model(tmp_path / "out.tflite").subgraphs[0].tensors]
    assert types.count(schema.TensorType.FLOAT16) == 1
    got, want = (
        outputs_of(tmp_path / name, "optimized", samples)[0]
        for name in ("out.tflite", "mixed.tflite")
    )
    np.testing.assert_allclose(got, want, atol=1e-3 * np.abs(want).max())
