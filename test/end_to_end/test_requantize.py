"""Schemes and --io-type on models that are quantized already."""

import re

import numpy as np
import pytest
from contents import op_kinds
from error_budget import read_model
from systems import device, system
from test_kernel_limits import RELU6, compile_model, least_snr, uniform
from test_kernel_properties import outputs_of

from tac_opt.litert import interpreter, schema
from tac_opt.model_builder import Model, table

SAMPLES = uniform(0, 1, 4, 1, 6, 6, 8)


@pytest.fixture
def quantize(tac_opt, tmp_path):
    """Writes first.tflite: two convolutions, with the weights of one channel times `gain`."""

    def run(scheme, gain=1):
        model = Model()
        graph = model.main
        x = graph.input([1, 6, 6, 8], name="image")
        for seed, name in enumerate(["even", "uneven"]):
            weights = np.random.default_rng(seed).normal(0.02, 0.15, (8, 3, 3, 8))
            weights[0] *= gain if name == "uneven" else 1
            options = table("Conv2DOptions", strideH=1, strideW=1, fusedActivationFunction=RELU6)
            x = graph.op(
                "conv_2d",
                x,
                graph.constant(weights),
                graph.constant(np.zeros(8)),
                options=options,
                name=name,
            )
        graph.returns(x, signature="run")
        compile_model(tac_opt, model, SAMPLES, scheme)
        (tmp_path / "out.tflite").replace(tmp_path / "first.tflite")

    return run


def test_conversion_that_would_ruin_the_model_is_refused(tac_opt, tmp_path, quantize):
    quantize("int8", gain=300)
    command = ("first.tflite", "--quantize=uint8", "-o", "out.tflite")
    message = tac_opt.fails(*command)
    assert re.search(r"worst layers are 'uneven/quantized' \(\d dB\), 'even'", message)
    assert "--min-snr=off" in message
    tac_opt(*command, "--keep-float=^uneven")
    assert least_snr(tmp_path, SAMPLES, "first.tflite") > 30
    tac_opt(*command, "--min-snr=off")
    assert least_snr(tmp_path, SAMPLES, "first.tflite") < 10


@pytest.mark.parametrize("flag", ["--quantize=uint8", "-tac-dequantize"])
def test_results_keep_their_names(tac_opt, quantize, flag):
    quantize("int8", gain=1)
    tac_opt("first.tflite", flag, "-o", "out.tflite")
    assert '"name":"even"' in tac_opt("out.tflite", "--list-ops").stdout


def test_conversion_that_costs_little_is_made_unless_the_floor_is_raised(
    tac_opt, tmp_path, quantize
):
    quantize("int8", gain=2)
    command = ("first.tflite", "--quantize=uint8", "-o", "out.tflite")
    message = tac_opt.fails(*command, "--min-snr=60")
    tac_opt(*command)
    expected = float(re.search(r"expected SNR of (\d+) dB", message)[1])
    assert least_snr(tmp_path, SAMPLES, "first.tflite") == pytest.approx(expected, abs=6)


def test_one_scale_for_weights_that_had_one_for_each_channel_is_judged_too(tac_opt, quantize):
    quantize("weight-only --min-weight-elements=1", gain=300)
    flags = ("--quantize=dynamic", "--per-tensor", "--min-weight-elements=1")
    assert "'uneven'" in tac_opt.fails("first.tflite", *flags, "-o", "out.tflite")


def test_weights_with_one_scale_keep_every_value(tac_opt, tmp_path, quantize):
    quantize("int8 --per-tensor --min-snr=off", gain=300)
    tac_opt("first.tflite", "--quantize=uint8", "--min-snr=100", "-o", "u8.tflite")
    tac_opt("u8.tflite", "--quantize=int8", "--min-snr=100", "-o", "out.tflite")
    first, *others = (
        outputs_of(tmp_path / f"{name}.tflite", "reference", SAMPLES)[0]
        for name in ("first", "u8", "out")
    )
    for other in others:
        np.testing.assert_array_equal(other, first)


@pytest.mark.parametrize(
    ("gain", "flags", "precision"), [(1, [], "u8"), (300, [], "i8"), (300, ["--min-snr=off"], "u8")]
)
def test_auto_never_chooses_a_ruinous_conversion(tac_opt, quantize, gain, flags, precision):
    quantize("int8", gain)
    npu = device("NPU", [])
    npu["target"] = {"ops": {"conv_2d": {"types": ["u8"]}}}
    config = system(npu)
    config["devices"][0]["cost_model"]["ops"] = {"conv_2d": {"fixed_us": 1000}}
    plan = tac_opt.plan("first.tflite", config, "--precision=auto", "--quantize=uint8", *flags)
    rows = [row for row in plan["subgraphs"][0]["ops"] if row["op"] == "conv_2d"]
    assert rows[-1]["precision"] in ({"u8"} if precision == "u8" else {"i8", "f32"})


@pytest.mark.parametrize(
    ("first", "second"),
    [
        *(("int8", scheme) for scheme in ("int16x8", "dynamic", "weight-only", "fp16")),
        ("uint8", "int16x8"),
        ("int16x8", "int8"),
    ],
)
def test_scheme_that_cannot_apply_is_an_error(tac_opt, quantize, first, second):
    quantize(first)
    message = tac_opt.fails("first.tflite", f"--quantize={second}", "-o", "out.tflite")
    assert f"--quantize={second} does not apply" in message


@pytest.mark.parametrize("scheme", ["int8", "uint8"])
@pytest.mark.parametrize("before", ["int8", "uint8", "int16"])
@pytest.mark.parametrize("after", ["int8", "uint8", "int16"])
def test_quantized_inputs_and_outputs_change_their_type(
    tac_opt, tmp_path, quantize, scheme, before, after
):
    quantize(f"uint8 --io-type={before}")
    tac_opt("first.tflite", f"--quantize={scheme}", f"--io-type={after}", "-o", "out.tflite")
    loaded = interpreter.Interpreter(str(tmp_path / "out.tflite"))
    ends = loaded.get_input_details() + loaded.get_output_details()
    assert [(end["name"], np.dtype(end["dtype"]).name) for end in ends] == [
        ("image", after),
        ("uneven", after),
    ]
    assert least_snr(tmp_path, SAMPLES, "first.tflite") > 30
    if after == scheme and before != "int16":
        assert op_kinds(tmp_path / "out.tflite") == ["conv_2d"] * 2
        types = {tensor.type for tensor in read_model(tmp_path / "out.tflite").subgraphs[0].tensors}
        assert types == {getattr(schema.TensorType, after.upper()), schema.TensorType.INT32}


def test_floor_must_be_a_number_and_needs_a_lossy_scheme(tac_opt, quantize):
    quantize("int8")
    assert "decibels, or off" in tac_opt.fails("first.tflite", "--quantize=uint8", "--min-snr=high")
    assert "needs --quantize" in tac_opt.fails("first.tflite", "--min-snr=20")
