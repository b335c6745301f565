"""Plans for hosts that run TFLite Micro, checked on that runtime."""

import json
import subprocess
import sys

import numpy as np
import pytest
from conftest import TAC_OPT
from contents import op_kinds, unpack
from flatbuffers import flexbuffers
from graphs import chain, convolve, counter, loop
from runtime_command import ENVIRONMENT, Runtime
from test_external_weights import save_source

from tac_opt import StackRefusalError, TacError, calibrate, probe, verify
from tac_opt.model_builder import Model, affine, table
from tac_opt.probing.families import add_op
from tac_opt.stacks.micro import arena_of

pytest.importorskip("tflite_micro")

every_system = pytest.mark.parametrize("system", ["cortex-m", "ethos-u-mcu"])
F32, I16 = {"dtype": "float32"}, {"dtype": "int16"}

# An op, choices that the runtime computes rightly, and a change that it refuses or ruins.
EDGES = [
    ("exp", F32, {"dtype": "int8"}),
    ("log", F32, {"dtype": "int8"}),
    ("rsqrt", {}, I16),
    ("less", {}, I16),
    ("reduce_max", {}, I16),
    ("gather", {}, I16),
    ("resize_bilinear", {}, I16),
    ("conv_2d", I16, {"dtype": "uint8"}),
    ("conv_2d", F32, {"stored": "f16"}),
    ("slice", F32 | {"shape": (1, 2, 4, 2, 4)}, {"shape": (2,) * 6}),
    ("strided_slice", F32, {"shape": (1, 2, 4, 2, 4)}),
    ("transpose", F32, {"dtype": "int32"}),
]


def snr_on_micro(tac_opt, data=None):
    folder = tac_opt.folder
    result = verify(folder / "m.tflite", folder / "placed.tflite", data, kernels="micro", samples=8)
    return result.min_snr_db


def plan_of(tac_opt, model, system, *flags):
    return tac_opt.plan(model.save(tac_opt.folder / "m.tflite"), system, *flags)


def rows_of(plan):
    return [(op["op"], op["device"]) for op in plan["subgraphs"][0]["ops"]]


def quantized_plan(tac_opt, model, system, *flags):
    """Returns the plan, and its SNR on the calibration samples."""
    source = model.save(tac_opt.folder / "m.tflite")
    shape = model.main.shape(model.main.root.inputs[0])
    samples = list(np.random.default_rng(0).uniform(-1, 1, (8, *shape)).astype(np.float32))
    calibrate(source, samples, tac_opt.folder / "ranges.json", progress=False)
    plan = tac_opt.plan(source, system, "--calibration=ranges.json", *flags)
    return plan, snr_on_micro(tac_opt, samples)


def joined(count):
    model = Model()
    parts = [model.main.input([2, 3]) for _ in range(count)]
    options = table("ConcatenationOptions", axis=1)
    model.main.returns(
        model.main.op("concatenation", *parts, options=options, shape=[2, 3 * count])
    )
    return model


def with_dynamic_batch():
    model = Model()
    graph, dynamic = model.main, {"shapeSignature": [-1, 4]}
    graph.returns(graph.op("neg", graph.input([1, 4], name="x", **dynamic), **dynamic))
    return model


def test_the_runtime_and_its_target_draw_the_same_lines(tac_opt, tmp_path):
    model = Model()
    for kind, good, change in EDGES:
        for choices in (good, good | change):
            assert choices.keys() <= add_op(model.main, kind, **choices).choices.keys()
    path = model.save(tmp_path / "edges.tflite")
    learned = probe("micro", [path], ops=[]).target
    assert learned["fixed_sizes"] and learned["flat_only"]
    costs = {"default": {"fixed_us": 1}}
    for target in (learned, "tflite-micro"):
        devices = [
            {"name": name, "target": rules, "cost_model": costs}
            for name, rules in (("CPU", "cpu"), ("MCU", target))
        ]
        config = {"host": "CPU", "devices": devices, "links": [{"between": ["CPU", "MCU"]}]}
        plan = tac_opt.plan(path, config, "--strategy=host", "--rewrites=off", "--reorder=off")
        ops = [op for op in plan["subgraphs"][0]["ops"] if not op.get("constant")]
        assert ["MCU" not in op["unsupported"] for op in ops] == [True, False] * len(EDGES)


@every_system
@pytest.mark.parametrize("build", [counter, loop, lambda: joined(11), lambda: joined(100)])
def test_state_loops_and_long_concatenations_run(tac_opt, system, build):
    plan_of(tac_opt, build(), system)
    assert snr_on_micro(tac_opt) > 100


@pytest.mark.parametrize("kind", ["gelu", "relu_0_to_1", "relu_n1_to_1"])
def test_a_missing_activation_is_rewritten(tac_opt, kind):
    plan_of(tac_opt, chain("conv_2d", kind), "cortex-m", "--simplify=off")
    assert kind not in op_kinds(tac_opt.folder / "placed.tflite")
    assert snr_on_micro(tac_opt) > 90


@pytest.mark.parametrize("dtype", ["float32", "int8"])
def test_a_depthwise_convolution_gets_the_bias_that_its_kernel_reads(tac_opt, dtype):
    model = Model()
    add_op(model.main, "depthwise_conv_2d", dtype=dtype, bias="absent")
    [row] = plan_of(tac_opt, model, "cortex-m")["subgraphs"][0]["ops"]
    assert row["rewrite"] == "add_zero_bias"
    placed = tac_opt.folder / "placed.tflite"
    assert verify(placed, placed, kernels="micro", samples=1).min_snr_db > 30


def test_an_op_that_no_device_runs_is_named_with_each_reason(tac_opt, tmp_path):
    chain("neg", "sign").save(tmp_path / "m.tflite")
    message = tac_opt.fails("m.tflite", "--config=ethos-u-mcu", "-o", "out.tflite")
    assert "'sign1'" in message
    assert "CPU: sign is not supported; NPU: sign is not supported; replace the op" in message


@pytest.mark.parametrize("scheme", ["dynamic", "weight-only", "fp16", "uint8"])
def test_the_remedy_for_another_scheme_works(tac_opt, tmp_path, scheme):
    source = chain("conv_2d").save(tmp_path / "float.tflite")
    samples = list(np.random.default_rng(0).uniform(-1, 1, (8, 1, 8, 8, 8)).astype(np.float32))
    calibrate(source, samples, tmp_path / "ranges.json", progress=False)
    ranges = "--calibration=ranges.json"
    tac_opt(source, ranges, f"--quantize={scheme}", "--min-weight-elements=1", "-o", "m.tflite")
    assert "--calibration and --quantize=int8" in tac_opt.fails("m.tflite", "--config=cortex-m")
    calibrate(tmp_path / "m.tflite", samples, tmp_path / "ranges.json", progress=False)
    tac_opt.plan("m.tflite", "cortex-m", ranges, "--quantize=int8")
    assert snr_on_micro(tac_opt, samples) > 30


def test_an_unsigned_interface_works_beside_float_ops(tac_opt):
    flags = ["--quantize=int8", "--io-type=uint8"]
    plan, snr = quantized_plan(tac_opt, chain("conv_2d", "sin"), "cortex-m", *flags)
    assert [op for op, _ in rows_of(plan)][-3:] == ["sin", "quantize", "quantize"]
    assert snr > 20


def test_the_results_of_detection_get_the_shapes_that_its_kernel_writes(tac_opt):
    model = Model()
    graph, anchors = model.main, np.random.default_rng(0).uniform(0.1, 0.9, (6, 4))
    operands = [graph.input([1, 6, 4]), graph.input([1, 6, 3]), graph.constant(anchors)]
    results = [graph.tensor([], hasRank=False) for _ in range(4)]
    options = {"max_detections": 3, "max_classes_per_detection": 1, "num_classes": 2}
    options |= {"nms_score_threshold": -9.0, "nms_iou_threshold": 1.0}
    options |= {f"{axis}_scale": 10.0 for axis in "xywh"}
    op = graph.operator("TFLite_Detection_PostProcess", operands, results)
    op.customOptions = list(flexbuffers.Dumps(options))
    graph.returns(*results)
    plan_of(tac_opt, model, "cortex-m")
    assert snr_on_micro(tac_opt) > 100


@every_system
def test_every_input_keeps_its_stored_shape_unless_a_flag_gives_another(tac_opt, system):
    for flags, shape in (([], [1, 4]), (["--input-shape=x=3x4"], [3, 4])):
        plan_of(tac_opt, with_dynamic_batch(), system, *flags)
        tensors = unpack(tac_opt.folder / "placed.tflite").subgraphs[0].tensors
        assert [(list(t.shape), t.shapeSignature) for t in tensors] == [(shape, None)] * 2
        assert snr_on_micro(tac_opt) == np.inf


def test_rewrites_rely_on_the_sizes_with_no_flag(tac_opt, tmp_path):
    joined(11).save(tmp_path / "m.tflite")
    summary = tac_opt("m.tflite", "--config=ethos-u-mcu").stderr
    assert "concatenation_in_groups" in summary
    assert "--input-shape" not in summary


def test_a_study_fixes_the_sizes_for_such_systems_alone(tac_opt, tmp_path):
    source = with_dynamic_batch().save(tmp_path / "m.tflite")
    systems = ["pixel4", "cortex-m"]
    command = [TAC_OPT.with_name("tac-study"), "compare", source, f"--config={','.join(systems)}"]
    subprocess.run([*command, f"-o={tmp_path / 'study.json'}"], check=True, capture_output=True)
    rows = json.loads((tmp_path / "study.json").read_text())["rows"]
    assert [row["total_us"] for row in rows] == [
        tac_opt.plan(source, system)["total_us"] for system in systems
    ]


def test_the_source_is_not_replaced_by_a_model_with_fixed_sizes(tac_opt, tmp_path):
    with_dynamic_batch().save(tmp_path / "m.tflite")
    assert "cannot resize" in tac_opt.fails("m.tflite", "--config=cortex-m", "-o", "m.tflite")


@every_system
def test_composites_are_refused_and_models_per_device_get_a_warning(tac_opt, tmp_path, system):
    chain("conv_2d").save(tmp_path / "m.tflite")
    config = f"--config={system}"
    message = tac_opt.fails("m.tflite", config, "--composites", "-o", "out.tflite")
    assert "loads only flat models" in message
    assert "cannot follow the schedule" in tac_opt("m.tflite", config, "--emit-devices=out").stderr
    with pytest.raises(TacError, match="verify the flat model"):
        verify(tmp_path / "m.tflite", tmp_path / "out", kernels="micro")


def test_weights_after_the_flatbuffer_move_into_it(tac_opt, tmp_path):
    model = chain("conv_2d")
    model.metadata("buffer_location", b"outside flatbuffers")
    tac_opt(model.save(tmp_path / "inside.tflite"), "-o", "m.tflite")
    assert any(buffer.offset for buffer in unpack(tmp_path / "m.tflite").buffers)
    tac_opt.plan("m.tflite", "cortex-m")
    assert not any(buffer.offset for buffer in unpack(tmp_path / "placed.tflite").buffers)
    assert snr_on_micro(tac_opt) > 100


def test_external_weights_are_refused(tac_opt, tmp_path):
    message = tac_opt.fails(save_source(tmp_path / "source"), "--config=cortex-m")
    assert "it keeps weights in 'weights.bin'" in message


def test_only_the_first_signature_runs(tac_opt, tmp_path):
    model = Model()
    for name, graph in (("first", model.main), ("second", model.subgraph("other"))):
        graph.returns(graph.op("neg", graph.input([4])), signature=name)
    source = model.save(tmp_path / "m.tflite")
    summary = tac_opt(source, "--config=cortex-m", "-o", "out.tflite").stderr
    assert "cannot run the signature 'second'" in summary
    result = verify(source, tmp_path / "out.tflite", kernels="micro", samples=1)
    assert ([output.signature for output in result.outputs], result.not_run) == (
        ["first"],
        ["second"],
    )


@every_system
@pytest.mark.parametrize("flag", ["--quantize=int8", "--quantize=int16x8", "--precision=auto"])
def test_an_op_with_no_integer_kernel_stays_float(tac_opt, system, flag):
    plan, snr = quantized_plan(tac_opt, chain("conv_2d", "tanh", "exp", "conv_2d"), system, flag)
    rows = rows_of(plan)
    position = rows.index(("exp", "CPU"))
    assert "dequantize" in dict(rows[:position])
    assert "quantize" in dict(rows[position:])
    assert snr > 20


@every_system
@pytest.mark.parametrize("scheme", ["int8", "int16x8"])
def test_relu6_gets_the_scale_that_its_kernel_assumes(tac_opt, system, scheme):
    model = Model()
    graph = model.main
    x = convolve(graph, graph.input([1, 8, 8, 8]))
    graph.returns(convolve(graph, graph.op("relu6", x)), convolve(graph, x))
    plan, snr = quantized_plan(tac_opt, model, system, f"--quantize={scheme}")
    rows = rows_of(plan)
    position = rows.index(("relu6", "CPU" if system == "cortex-m" else "NPU"))
    assert rows[position - 1][0] == "quantize"
    assert snr > 30


@pytest.mark.parametrize("flag", ["--quantize=int8", "--precision=auto"])
@pytest.mark.parametrize("kind", ["gelu", "relu_0_to_1", "relu_n1_to_1"])
def test_the_npu_gets_an_activation_in_ops_that_the_host_has(tac_opt, kind, flag):
    model = chain("conv_2d", kind, "conv_2d")
    plan, snr = quantized_plan(tac_opt, model, "ethos-u-mcu", flag, "--simplify=off")
    assert [op for op, device in rows_of(plan) if device == "CPU"] == ["quantize", "dequantize"]
    assert snr > 20


@pytest.mark.parametrize("scheme", ["uint8", "dynamic", "fp16"])
def test_a_scheme_that_the_host_lacks_leaves_the_model_float(tac_opt, scheme):
    flags = [f"--quantize={scheme}", "--min-weight-elements=1"]
    plan, snr = quantized_plan(tac_opt, chain("conv_2d"), "ethos-u-mcu", *flags)
    assert (rows_of(plan), snr > 100) == ([("conv_2d", "CPU")], True)
    summary = tac_opt("m.tflite", "--config=ethos-u-mcu", "--calibration=ranges.json", *flags)
    assert f"no op can be {scheme} on these devices" in summary.stderr


def int8_exp():
    model = Model()
    x = model.main.input([1, 8], "int8", quantization=affine(0.01))
    model.main.returns(model.main.op("exp", x, dtype="int8", quantization=affine(0.03), name="y"))
    return model


def test_the_npu_keeps_an_op_of_the_source_that_the_host_lacks(tac_opt):
    assert rows_of(plan_of(tac_opt, int8_exp(), "ethos-u-mcu")) == [("exp", "NPU")]
    with pytest.raises(StackRefusalError, match="micro refuses 1 of its ops") as caught:
        snr_on_micro(tac_opt)
    assert [(op.op, op.name) for op in caught.value.ops] == [("exp", "y")]


def test_verify_runs_the_file_with_its_memory_plan(tmp_path):
    def saved(name, offsets):
        model = Model()
        graph = model.main
        x = graph.input([64])
        graph.returns(graph.op("sub", x, graph.op("neg", x)))
        plan = np.array([0, 0, len(offsets), *offsets], np.int32)
        model.metadata("OfflineMemoryAllocation", plan.tobytes())
        return model.save(tmp_path / name)

    apart, overlapping = saved("a.tflite", [0, 256, 1024]), saved("b.tflite", [0, 0, 256])
    assert verify(apart, apart, kernels="micro", samples=2).min_snr_db == np.inf
    assert verify(apart, overlapping, kernels="micro", samples=2).min_snr_db == pytest.approx(0)
    assert (arena_of(apart).head, arena_of(overlapping).head) == (1280, 512)
    assert arena_of(apart).tail > 0


def test_the_arena_grows_for_a_large_model(tmp_path):
    model = Model()
    model.main.returns(model.main.op("neg", model.main.input([4 << 20])))
    assert arena_of(model.save(tmp_path / "m.tflite")).head == 32 << 20


def test_a_source_that_litert_cannot_load_runs_on_the_stack(tac_opt, tmp_path):
    model = Model()
    graph, stored = model.main, {"dtype": "int8", "quantization": affine(0.1)}
    # LiteRT has no `add_n` for quantized data.
    graph.returns(graph.op("add_n", *(graph.input([4], **stored) for _ in range(3)), **stored))
    plan_of(tac_opt, model, "cortex-m")
    result = Runtime(tmp_path)(
        "verify", "m.tflite", "placed.tflite", "--kernels=micro", "--min-snr=99"
    )
    assert "LiteRT cannot run the source, so that ran on micro too." in result.stdout


def test_composites_and_a_device_are_errors_in_verify(tac_opt, tmp_path):
    plan_of(tac_opt, chain("conv_2d"), "gpu-phone", "--composites", "--pin-op=conv_2d=GPU")
    with pytest.raises(TacError, match="it has composites, which micro cannot load"):
        snr_on_micro(tac_opt)
    with pytest.raises(TacError, match="leave out --device"):
        verify(tmp_path / "m.tflite", tmp_path / "m.tflite", kernels="micro", device="CPU")


def test_a_missing_package_gives_one_message(tmp_path):
    (tmp_path / "tflite_micro.py").write_text("raise ImportError\n")
    paths = f"{tmp_path}:{ENVIRONMENT['PYTHONPATH']}"
    result = subprocess.run(
        [sys.executable, "-m", "tac_opt", "probe", "--stack=micro", "-o", tmp_path / "t.json"],
        env=ENVIRONMENT | {"PYTHONPATH": paths},
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 1
    [message] = result.stderr.splitlines()
    assert "pip install 'tac-opt[micro]'" in message
