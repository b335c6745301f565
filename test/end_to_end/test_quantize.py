"""The schemes of --quantize and the faults that it must avoid, judged by the runtime."""

import json

import numpy as np
import pytest
from contents import op_kinds
from programs import F32, Program, outputs_of
from systems import device, system

import tac_opt as runtime
from tac_opt.litert import KERNELS, interpreter, schema

RNG = np.random.default_rng
NONE = {"fused_activation_function": "NONE"}
INT8 = ("--quantize=int8", "--calibration=ranges.json")
AUTO = ("--precision=auto", "--calibration=ranges.json")


def dense(p, x, weights, bias, activation="NONE"):
    options = {"keep_num_dims": False, "weights_format": "DEFAULT"}
    constants = [c if isinstance(c, tuple) else p.constant(c, F32) for c in (weights, bias)]
    shape = [4, int(constants[0][1].removeprefix("tensor<").split("x")[0])]
    return p.op(
        "fully_connected", [x, *constants], shape, fused_activation_function=activation, **options
    )


def normal(*shape, seed=0):
    return RNG(seed).normal(0, 0.2, shape)


@pytest.fixture
def p():
    return Program()


@pytest.fixture
def save(tac_opt, tmp_path, p):
    """Writes in.tflite and its ranges.json."""

    def convert(*outputs):
        (tmp_path / "in.mlir").write_text(p.text(outputs))
        tac_opt("in.mlir", "-o", "in.tflite")
        inputs = interpreter.Interpreter(str(tmp_path / "in.tflite")).get_input_details()
        samples = [RNG(seed).random(inputs[0]["shape"]) for seed in range(50)]
        runtime.calibrate(tmp_path / "in.tflite", samples, tmp_path / "ranges.json", progress=False)

    return convert


@pytest.fixture
def network(p, save):
    x = dense(p, p.input([4, 64]), normal(32, 64), normal(32), "RELU")
    x = p.op("sin", [x], [4, 32])
    save(p.op("tanh", [dense(p, x, normal(48, 32), normal(48))], [4, 48]))


@pytest.fixture
def snr(tmp_path):
    def worst(name="out.tflite"):
        options = {"layers": False, "progress": False}
        return min(
            runtime.verify(tmp_path / "in.tflite", tmp_path / name, kernels=k, **options).min_snr_db
            for k in KERNELS
        )

    return worst


def tensors_of(path):
    model = schema.ModelT.InitFromPackedBuf(path.read_bytes())
    return model, model.subgraphs[0].tensors


@pytest.mark.usefixtures("network")
@pytest.mark.parametrize(
    ("scheme", "least_db", "most_bytes"),
    [
        ("int8", 28, 0.55),
        ("uint8", 25, 0.45),
        ("int16x8", 35, 0.55),
        ("dynamic", 30, 0.45),
        ("weight-only", 35, 0.45),
        ("fp16", 60, 0.6),
    ],
)
def test_scheme(tac_opt, tmp_path, snr, scheme, least_db, most_bytes):
    tac_opt("in.tflite", f"--quantize={scheme}", "--calibration=ranges.json", "-o", "out.tflite")
    assert least_db < snr() < np.inf
    sizes = [(tmp_path / name).stat().st_size for name in ("out.tflite", "in.tflite")]
    assert sizes[0] < most_bytes * sizes[1]
    tac_opt("out.tflite", "-tac-verify-scales")


@pytest.mark.usefixtures("network")
def test_op_with_no_kernel_stays_float_and_is_listed(tac_opt, tmp_path):
    plan = tac_opt.plan("in.tflite", "pixel4", *INT8)
    kinds = "quantize fully_connected dequantize sin quantize fully_connected tanh dequantize"
    assert op_kinds(tmp_path / "placed.tflite") == kinds.split()
    assert plan["subgraphs"][0]["ops"][3]["stays_float"] == "no int8 kernel"


@pytest.mark.usefixtures("network")
@pytest.mark.parametrize("kind", ["int8", "uint8"])
def test_integer_inputs_and_outputs(tac_opt, tmp_path, snr, kind):
    tac_opt("in.tflite", *INT8, f"--io-type={kind}", "-o", "out.tflite")
    loaded = interpreter.Interpreter(str(tmp_path / "out.tflite"))
    ends = loaded.get_input_details() + loaded.get_output_details()
    assert [np.dtype(end["dtype"]).name for end in ends] == [kind, kind]
    assert snr() > 28


@pytest.mark.usefixtures("network")
def test_block_lists(tac_opt):
    log = tac_opt(
        "in.tflite",
        *INT8,
        "--keep-float-op=TANH",
        "--keep-float=fully_connected2",
        "-o",
        "out.tflite",
    )
    assert "1 fully_connected (asked to keep), 1 sin (no int8 kernel), 1 tanh (asked" in log.stderr
    assert "matches no op" in tac_opt.fails("in.tflite", *INT8, "--keep-float=nothing")
    assert "tanh" in tac_opt.fails("in.tflite", *INT8, "--keep-float-op=tahn")


@pytest.mark.usefixtures("network")
def test_ranges_must_be_there_and_for_this_model(tac_opt, tmp_path):
    assert "tac-runtime calibrate" in tac_opt.fails("in.tflite", "--quantize=int8")
    ranges = json.loads((tmp_path / "ranges.json").read_text())
    ranges["subgraphs"][0]["ops"][0]["constants_xxh3"] = "0"
    (tmp_path / "ranges.json").write_text(json.dumps(ranges))
    assert "another model" in tac_opt.fails("in.tflite", *INT8)


@pytest.mark.usefixtures("network")
@pytest.mark.parametrize("mode", ["layer", "model"])
def test_numeric_checks_run_and_leave_the_outputs(tac_opt, tmp_path, mode):
    tac_opt("in.tflite", *INT8, "-o", "plain.tflite")
    tac_opt("in.tflite", *INT8, f"--numeric-verify={mode}", "-o", "out.tflite")
    assert op_kinds(tmp_path / "out.tflite").count("custom") == 3
    np.testing.assert_array_equal(
        *(outputs_of(tmp_path / n)[0] for n in ("out.tflite", "plain.tflite"))
    )


@pytest.mark.usefixtures("network")
def test_passes_one_by_one_give_the_same_model(tac_opt, tmp_path):
    tac_opt("in.tflite", *INT8, "-o", "whole.tflite")
    tac_opt("in.tflite", "--calibration=ranges.json", "-o", "0.mlir")
    for step, name in enumerate(
        ["ranges-to-pairs", "propagate-scales", "fuse-pairs", "fold-conversions"]
    ):
        tac_opt(f"{step}.mlir", f"-tac-{name}", "-o", f"{step + 1}.mlir")
    tac_opt("4.mlir", "-o", "out.tflite")
    np.testing.assert_array_equal(
        *(outputs_of(tmp_path / n)[0] for n in ("out.tflite", "whole.tflite"))
    )


@pytest.mark.usefixtures("network")
def test_signs_convert_and_ops_return_to_float(tac_opt, tmp_path, snr):
    tac_opt("in.tflite", "--quantize=uint8", "--calibration=ranges.json", "-o", "u8.tflite")
    tac_opt("u8.tflite", "--quantize=int8", "-o", "out.tflite")
    assert schema.TensorType.UINT8 not in {t.type for t in tensors_of(tmp_path / "out.tflite")[1]}
    assert snr() > 25
    tac_opt("out.tflite", "-tac-dequantize", "-o", "float.tflite")
    assert op_kinds(tmp_path / "float.tflite") == op_kinds(tmp_path / "in.tflite")
    assert snr("float.tflite") > 25


@pytest.mark.parametrize("scheme", ["int8", "dynamic"])
def test_half_precision_constants_are_read_through(tac_opt, p, save, snr, scheme):
    weights, bias = (
        p.op("dequantize", [p.constant(normal(*s), "f16")], s) for s in ([32, 64], [32])
    )
    save(dense(p, p.input([4, 64]), weights, bias))
    tac_opt("in.tflite", f"--quantize={scheme}", "--calibration=ranges.json", "-o", "out.tflite")
    assert "dequantize" not in op_kinds(tac_opt.folder / "out.tflite")[:-1]
    assert snr() > 30


def test_dead_activation_gets_a_usable_scale(tac_opt, p, save, snr):
    dead = dense(p, p.input([4, 8]), normal(8, 8), np.full(8, -50), "RELU")
    save(dense(p, dead, normal(8, 8), normal(8)))
    assert "nearly zero" in tac_opt("in.tflite", *INT8, "-o", "out.tflite").stderr
    assert snr() > 30


def test_weight_scale_grows_until_the_bias_fits(tac_opt, p, save, snr):
    save(dense(p, p.input([4, 8]), normal(8, 8) * 1e-9, normal(8) * 100))
    tac_opt("in.tflite", *INT8, "-o", "out.tflite")
    assert snr() > 35


def test_shared_bias_is_repeated_and_weights_are_not(tac_opt, tmp_path, p, save, snr):
    x, weights, bias = p.input([4, 16]), p.constant(normal(8, 16), F32), p.constant(normal(8), F32)
    larger = p.op("mul", [x, p.constant([30], F32)], [4, 16], **NONE)
    save(dense(p, x, weights, bias), dense(p, larger, weights, bias))
    tac_opt("in.tflite", *INT8, "-o", "out.tflite")
    model, _ = tensors_of(tmp_path / "out.tflite")
    first, second = (op.inputs for op in model.subgraphs[0].operators if len(op.inputs) == 3)
    assert first[1] == second[1]
    assert first[2] != second[2]
    assert snr() > 30


def test_join_that_would_wipe_out_an_input_stays_float(tac_opt, tmp_path, p, save):
    x = p.input([4, 8])
    scores = p.op("logistic", [x], [4, 8])
    boxes = dense(p, x, normal(8, 8) * 2000, normal(8))
    save(p.op("concatenation", [scores, boxes], [4, 16], axis=1, **NONE))
    assert (
        "this concatenation stays float" in tac_opt("in.tflite", *INT8, "-o", "out.tflite").stderr
    )
    got = outputs_of(tmp_path / "out.tflite")[0][:, :8]
    assert 0.49 < got.min() < got.max() < 0.74
    assert len(np.unique(got)) > 2


@pytest.mark.parametrize("fill", [-1e9, -1e4, -100, -np.inf])
def test_mask_reaches_no_other_tensor(tac_opt, p, save, snr, fill):
    scores = dense(p, p.input([4, 8]), normal(8, 8) * 3, normal(8))
    masked = p.op(
        "add", [scores, p.constant(np.triu(np.full((4, 8), fill), 3), F32)], [4, 8], **NONE
    )
    save(p.ops("softmax", [masked], [[4, 8]], F32, "beta = 1.0 : f32")[0])
    assert "stay float" in tac_opt("in.tflite", *INT8, "-o", "out.tflite").stderr
    assert snr() > 30


def integer_dsp(**rule):
    dsp = device("DSP", ["fully_connected", "tanh"])
    dsp["target"]["defaults"] = {"types": ["i8"], "quantized": True, **rule}
    return dsp


def cheap_conversions(config):
    costs = config["devices"][0]["cost_model"]
    costs["ops"] = {"quantize": {"fixed_us": 2}, "dequantize": {"fixed_us": 2}}
    return config


@pytest.mark.usefixtures("network")
def test_auto_quantizes_only_what_pays_in_the_form_that_the_device_needs(tac_opt, tmp_path, snr):
    config = cheap_conversions(system(integer_dsp(per_axis_weights=False)))
    uniform = [tac_opt.plan("in.tflite", config, *flags)["total_us"] for flags in ((), INT8)]
    plan = tac_opt.plan("in.tflite", config, *AUTO)
    on_dsp = [op["op"] for op in plan["subgraphs"][0]["ops"] if op["device"] == "DSP"]
    assert on_dsp == ["fully_connected", "fully_connected", "tanh"]
    assert plan["total_us"] == 100 + 3 + 4 * 2 + 4 < min(uniform)
    assert snr("placed.tflite") > 25
    (tmp_path / "placed.tflite").rename(tmp_path / "written.tflite")
    assert tac_opt.plan("written.tflite", config)["total_us"] == plan["total_us"]


@pytest.mark.usefixtures("network")
def test_auto_leaves_a_model_alone_where_conversions_cost_more(tac_opt, tmp_path):
    tac_opt.plan("in.tflite", system(integer_dsp(), latency_us=500), *AUTO)
    assert op_kinds(tmp_path / "placed.tflite") == op_kinds(tmp_path / "in.tflite")
    assert "add --config" in tac_opt.fails("in.tflite", *AUTO)


@pytest.mark.usefixtures("network")
def test_auto_dequantizes_for_a_float_device(tac_opt, snr):
    tac_opt("in.tflite", *INT8, "-o", "int8.tflite")
    gpu = device("GPU", ["fully_connected", "sin", "tanh"])
    gpu["target"]["defaults"] = {"types": ["f32"]}
    plan = tac_opt.plan("int8.tflite", cheap_conversions(system(gpu)), "--precision=auto")
    assert [op["device"] for op in plan["subgraphs"][0]["ops"]] == ["GPU"] * 4
    assert snr("placed.tflite") > 28


def test_range_that_overflows_half_precision_keeps_an_op_off_the_device(tac_opt, p, save):
    x = p.op("abs", [p.input([4])], [4])
    save(p.op("mul", [x, p.constant([1e6], F32)], [4], **NONE))
    gpu = device("GPU", ["abs", "mul"])
    gpu["target"]["float_precision"] = "f16"
    ops = tac_opt.plan("in.tflite", system(gpu), "--calibration=ranges.json")["subgraphs"][0]["ops"]
    assert [op["device"] for op in ops] == ["GPU", "CPU"]
    assert "overflows f16" in ops[1]["unsupported"]["GPU"]


def test_join_stays_float_until_its_large_values_are_gone(tac_opt, p, save, snr):
    x = p.input([4, 8])
    parts = [p.op("logistic", [x], [4, 8]), dense(p, x, normal(8, 8) * 2000, normal(8))]
    joined = p.op("concatenation", parts, [4, 16], axis=1, **NONE)
    joined = p.op("reshape", [joined, p.constant([2, 2, 16])], [2, 2, 16])
    save(p.op("mul", [joined, p.constant([1] * 8 + [1e-3] * 8, F32)], [2, 2, 16], **NONE))
    tac_opt("in.tflite", *INT8, "-o", "out.tflite")
    assert snr() > 30
    save(joined)
    assert "no usable range" in tac_opt.fails("in.tflite", *INT8, "--io-type=int8")


@pytest.mark.parametrize(("fill", "kind"), [(1e9, "reduce_min"), (-500, "reduce_max")])
def test_mask_of_either_sign_stays_float_through_arithmetic(tac_opt, p, save, snr, fill, kind):
    scores = dense(p, p.input([4, 8]), normal(8, 8) * 3, normal(8))
    mask = p.constant(np.triu(np.full((4, 8), fill), 3), F32)
    masked = p.op("add", [scores, mask], [4, 8], **NONE)
    scaled = p.op("mul", [masked, p.constant([0.35], F32)], [4, 8], **NONE)
    save(p.op(kind, [scaled, p.constant([1])], [4], keep_dims=False))
    assert "mask" in tac_opt("in.tflite", *INT8, "-o", "out.tflite").stderr
    assert snr() > 30


def test_scales_of_training_need_no_calibration_and_names_stay(tac_opt, tmp_path, p, save, snr):
    def trained(x, shape, low, high):
        options = f"min = {low} : f32, max = {high} : f32, num_bits = 8 : i32, narrow_range = false"
        return p.ops("fake_quant", [x], [shape], F32, options)[0]

    weights = trained(p.constant(normal(8, 8), F32), [8, 8], -0.5, 0.5)
    y = dense(p, trained(p.input([4, 8]), [4, 8], 0.0, 1.0), weights, normal(8))
    save(trained(y, [4, 8], 0.0, 0.5))
    tac_opt("in.tflite", "--quantize=int8", "-o", "out.tflite")
    assert op_kinds(tmp_path / "out.tflite") == ["quantize", "fully_connected", "dequantize"]
    assert snr() > 35
    tac_opt("in.tflite", "--quantize=int8", "--io-type=int8", "-o", "out.tflite")
    before, after = (
        interpreter.Interpreter(str(tmp_path / n)).get_output_details()[0]
        for n in ("in.tflite", "out.tflite")
    )
    assert after["name"] == before["name"]
    assert after["quantization"] == (pytest.approx(0.5 / 255), -128)


FLOAT_COUNTER = """
!n = tensor<f32>
!x = tensor<4xf32>
func.func @main(%x: !x) -> !x {
  %zero = arith.constant dense<0.0> : !n
  %0:2 = "tfl.while"(%zero, %x) ({
  ^bb0(%i: !n, %a: !x):
    %limit = arith.constant dense<600.0> : !n
    %goes = "tfl.less"(%i, %limit) : (!n, !n) -> tensor<i1>
    "tfl.yield"(%goes) : (tensor<i1>) -> ()
  }, {
  ^bb0(%i: !n, %a: !x):
    %one = arith.constant dense<1.0> : !n
    %next = tfl.add %i, %one {fused_activation_function = "NONE"} : !n
    %b = "tfl.logistic"(%a) : (!x) -> !x
    "tfl.yield"(%next, %b) : (!n, !x) -> ()
  }) : (!n, !x) -> (!n, !x)
  return %0#1 : !x
}
"""


def test_loop_counter_stays_float_and_its_trips_are_priced(tac_opt, tmp_path, snr):
    (tmp_path / "in.mlir").write_text(FLOAT_COUNTER)
    tac_opt("in.mlir", "-o", "in.tflite")
    samples = [np.array([0, 0.3, 0.6, 1])]
    runtime.calibrate(tmp_path / "in.tflite", samples, tmp_path / "ranges.json", progress=False)
    log = tac_opt(
        "in.tflite", *INT8, "--config=pixel4", "--simplify=off", "-o", "out.tflite"
    ).stderr
    assert "quantized 1 op; 3 stay float: 1 add (it decides when a loop ends)" in log
    assert "Loops are counted as calibration saw them" in log
    assert snr() > 30
    plan = tac_opt.plan("in.tflite", "pixel4", "--calibration=ranges.json", "--simplify=off")
    assert plan["subgraphs"][-1]["runs"] == 600


def test_recorded_shapes_are_priced(tac_opt, tmp_path, p, save):
    save(p.op("abs", [p.input([None, 250])], [None, 250]))
    runtime.calibrate(tmp_path / "in.tflite", [np.ones((8, 250))], tmp_path / "ranges.json")
    config = system(device("NPU", ["abs"]), latency_us=0)
    config["links"][0]["gb_per_s"] = 1
    # Two moves of 1,000 bytes a row, and the op.
    assert tac_opt.plan("in.tflite", config)["total_us"] == 3
    assert tac_opt.plan("in.tflite", config, "--calibration=ranges.json")["total_us"] == 17


def test_custom_op_is_quantized_only_if_declared(tac_opt, tmp_path, p):
    def ranged(x):
        stats = "layerStats = dense<[-1.0, 1.0]> : tensor<2xf32>"
        return p.ops("stats", [x], [[4]], F32, stats)[0]

    options = 'custom_code = "Mine", custom_option = #tfl<const_bytes : "0x">'
    y = ranged(p.ops("custom", [ranged(p.input([4]))], [[4]], F32, options)[0])
    (tmp_path / "in.mlir").write_text(p.text([y]).replace("tfl.stats", "quantfork.stats"))
    tac_opt("in.mlir", "--quantize=int8", "-o", "out.tflite")
    assert op_kinds(tmp_path / "out.tflite") == ["custom"]
    tac_opt("in.mlir", "--quantize=int8", "--quantize-custom=Mine", "-o", "out.tflite")
    assert op_kinds(tmp_path / "out.tflite") == ["quantize", "custom", "dequantize"]
