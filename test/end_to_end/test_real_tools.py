"""The XNNPACK and Ethos-U targets, against the runtime and Vela themselves."""

from functools import partial

import numpy as np
import pytest
from conftest import EXAMPLE
from systems import device, system
from test_winograd import network

from tac_opt import calibrate
from tac_opt.model_builder import Model, affine, table
from tac_opt.probing.families import add_op
from tac_opt.stacks import vela, xnnpack
from tac_opt.stacks.stack import RefusalError

needs_vela = pytest.mark.skipif(not vela.is_installed(), reason=vela.MISSING)
F32 = {"dtype": "float32"}

# An op, choices that the tool accepts, and a change to them that it refuses.
XNNPACK_EDGES = [
    ("conv_2d", F32, {"bias": "input"}),
    ("conv_2d", {"groups": 2, "dilation": 2}, {"dtype": "int16"}),
    ("conv_2d", F32 | {"activation": "RELU6"}, {"activation": "TANH"}),
    ("depthwise_conv_2d", F32 | {"multiplier": 2}, {"weight_type": "int8"}),
    ("fully_connected", F32 | {"bias": "absent"}, {"constant_weights": False}),
    ("transpose_conv", F32 | {"kernel": (1, 1), "padding": "VALID"}, {"padding": "SAME"}),
    ("average_pool_2d", F32, {"dtype": "int8"}),
    ("max_pool_2d", {"strides": (3, 1)}, {"strides": (4, 4)}),
    ("add", {"rescale": 2}, {"rescale": 1 / 300}),
    ("leaky_relu", {"alpha": -0.5}, {"alpha": 0.001}),
    ("softmax", F32, {"beta": 0.5}),
    ("relu", F32 | {"shape": (2,) * 6}, {"shape": (2,) * 7}),
    ("quantize", {}, {"result_type": "uint8"}),
    ("mean", {"axes": (0, 1, 2, 3)}, {"constant_index": False}),
    ("concatenation", {"count": 5}, {"count": 6}),
    ("split", {"count": 4}, {"count": 5}),
    ("reshape", {"sizes": 2}, {"sizes": 1}),
    ("slice", {"to_end": True}, {"dtype": "int16"}),
    ("strided_slice", {}, {"step": 2}),
    ("pad", {}, {"index_type": "int64"}),
]
U55_EDGES = [
    ("conv_2d", {"dtype": "int16"}, F32),
    ("conv_2d", {"strides": (4, 4), "kernel": (4, 4)}, {"kernel": (8, 8)}),
    ("conv_2d", {"bias": "absent"}, {"bias": "input"}),
    ("depthwise_conv_2d", {"strides": (3, 1)}, {"strides": (4, 4)}),
    (
        "transpose_conv",
        {"shape": (1, 1, 8, 4), "kernel": (1, 3), "strides": (1, 2)},
        {"kernel": (3, 3)},
    ),
    ("fully_connected", {"constant_weights": False, "per_axis": False}, {"dtype": "int16"}),
    ("average_pool_2d", {"kernel": (9, 9), "padding": "VALID"}, {"padding": "SAME"}),
    ("add", {"dtype": "int32"}, {"activation": "RELU"}),
    ("mul", {"other": "scalar", "constant": True}, {"constant": False}),
    ("maximum", {}, {"rescale": 2}),
    ("relu", {"dynamic_axis": 0}, {"dynamic_axis": -1}),
    ("elu", {}, {"dtype": "int16"}),
    ("mean", {"axes": (-1,), "shape": (1, 1, 8, 4)}, {"shape": (1, 8, 8, 4)}),
    ("arg_max", {"shape": (1, 2, 2, 127)}, {"shape": (1, 2, 2, 128)}),
    ("resize_bilinear", {"factors": (4, 4), "mode": "corners"}, {"mode": "centers"}),
    ("resize_nearest_neighbor", {"factors": (8, 8)}, {"factors": (3, 3)}),
    ("strided_slice", {"step": 2, "axis": 1}, {"axis": 3}),
    ("transpose", {"dtype": "int32", "quantized": True, "axis": 2, "to": 1}, {"axis": 3}),
]
I32 = {"dtype": "int32"}
U85_EDGES = [
    ("conv_2d", {"strides": (4, 4), "kernel": (8, 8), "dtype": "int16"}, F32),
    ("conv_2d", {"constant_weights": False}, {"bias": "input"}),
    ("depthwise_conv_2d", {"strides": (5, 2)}, {"weight_type": "int16"}),
    ("transpose_conv", {"strides": (3, 3)}, {"kernel": (1, 1), "padding": "VALID"}),
    ("fully_connected", {"constant_weights": False, "dtype": "int16"}, {"bias": "input"}),
    ("batch_matmul", {"dtype": "int16"}, {"quantized": False}),
    ("average_pool_2d", {"kernel": (8, 8), "strides": (5, 2)}, {"kernel": (9, 9)}),
    ("add", I32 | {"activation": "RELU"}, {"dtype": "int8", "quantized": False}),
    ("div", I32 | {"other": "scalar", "constant": True}, {"constant": False}),
    ("less", {"dynamic_axis": 0}, {"dynamic_axis": -1}),
    ("cast", {"dtype": "bool", "result_type": "int32"}, {"result_type": "float32"}),
    ("select_v2", I32, F32),
    ("transpose", {"quantized": False}, {"constant_index": False}),
    ("maximum", I32, {"dtype": "int8", "rescale": 2}),
    ("relu", {"dtype": "uint8", "zero_point": -128}, {"result_shift": -1}),
    ("gelu", {"dtype": "uint8"}, {"dtype": "int16"}),
    ("mean", {"shape": (1, 6, 6, 4)}, {"shape": (2, 6, 6, 4)}),
    ("arg_max", {"shape": (1, 2, 2, 128), "axis": 1}, {"dynamic_axis": -1}),
    ("resize_bilinear", {"factors": (16, 16), "mode": "centers"}, {"factors": (3, 3)}),
    ("resize_nearest_neighbor", {"factors": (3, 3)}, {"mode": "both"}),
    ("gather", {"axis": 0}, {"axis": 1}),
    ("reverse_v2", {"axis": 1}, {"quantized": False}),
    ("concatenation", {"dtype": "bool"}, {"dtype": "float16"}),
    ("strided_slice", {"step": 2, "axis": 1}, {"axis": 3}),
]
# A target, an op, choices that Vela compiles, and a change on which it fails for the whole model.
VELA_FAILURES = [
    ("ethos-u55", "split", {"axis": 0}, {"axis": -4}),
    ("ethos-u85", "split", {"axis": 0}, {"axis": -4}),
    ("ethos-u85", "conv_2d", {"constant_weights": False, "dilation": 2}, {"dilation": 3}),
    ("ethos-u85", "transpose_conv", {}, {"constant_weights": False}),
    ("ethos-u85", "max_pool_2d", {"dtype": "int16"}, I32),
    ("ethos-u85", "prelu", {"dtype": "uint8"}, {"rescale": 2}),
    ("ethos-u85", "select", {}, {"dtype": "uint8"}),
    ("ethos-u85", "softmax", {"depth": 2**16}, {"depth": 2**16 + 1}),
]
MICROCONTROLLERS = {"ethos-u-mcu": "ethos-u55", "ethos-u85-mcu": "ethos-u85"}


def accepted_by_target(tac_opt, path, target):
    """Whether a built-in target accepts each op of subgraph 0, in the file's order."""
    config = system(device("DEVICE", None) | {"target": target})
    plan = tac_opt.plan(path, config, "--strategy=host", "--rewrites=off", "--reorder=off")
    return ["DEVICE" not in op["unsupported"] for op in plan["subgraphs"][0]["ops"]]


def check_edges(tac_opt, target, ask, edges):
    """All in one model, which starts the tool only once."""
    model, cases = Model(), []
    for kind, accepted, change in edges:
        for choices, verdict in [(accepted, True), (accepted | change, False)]:
            assert choices.keys() <= add_op(model.main, kind, **choices).choices.keys()
            cases.append((kind, choices, verdict))
    path = model.save(tac_opt.folder / "edges.tflite")
    ours, theirs = accepted_by_target(tac_opt, path, target), ask(path)
    assert len(ours) == len(cases)
    wrong = [
        (case, ours[position], theirs.get((0, position)))
        for position, case in enumerate(cases)
        if not ours[position] == theirs.get((0, position)) == case[2]
    ]
    assert not wrong


def ask_vela(path, target="ethos-u55"):
    return vela.compile_model(path, vela.NPUS[target]).verdicts


def test_xnnpack_and_its_target_draw_the_same_lines(tac_opt):
    check_edges(tac_opt, "xnnpack", xnnpack.verdicts, XNNPACK_EDGES)


@needs_vela
@pytest.mark.parametrize("target", ["ethos-u55", "ethos-u85"])
def test_vela_and_its_target_draw_the_same_lines(tac_opt, target):
    edges = {"ethos-u55": U55_EDGES, "ethos-u85": U85_EDGES}[target]
    check_edges(tac_opt, target, partial(ask_vela, target=target), edges)


@needs_vela
@pytest.mark.parametrize(("target", "kind", "choices", "change"), VELA_FAILURES)
def test_an_op_that_breaks_vela_is_refused(tac_opt, tmp_path, target, kind, choices, change):
    good, bad = Model(), Model()
    add_op(good.main, kind, **choices)
    add_op(bad.main, kind, **choices | change)
    path = good.save(tmp_path / "good.tflite")
    assert ask_vela(path, target) == {(0, 0): True}
    assert accepted_by_target(tac_opt, path, target) == [True]
    path = bad.save(tmp_path / "bad.tflite")
    with pytest.raises(RefusalError):
        ask_vela(path, target)
    assert accepted_by_target(tac_opt, path, target) == [False]


@needs_vela
@pytest.mark.parametrize("dtype", ["int8", "float32"])
def test_the_u85_keeps_variables_of_integers(tac_opt, tmp_path, dtype):
    model = Model()
    add_op(model.main, "read_variable", dtype=dtype)
    path = model.save(tmp_path / "m.tflite")
    expected = [dtype == "int8"] * 3
    assert accepted_by_target(tac_opt, path, "ethos-u85") == expected
    assert list(ask_vela(path, "ethos-u85").values()) == expected


@needs_vela
@pytest.mark.parametrize(("rows", "is_taken"), [([[0], [2]], True), ([[2], [2]], False)])
def test_the_u85_scatters_to_distinct_rows(tac_opt, tmp_path, rows, is_taken):
    model = Model()
    graph, fields = model.main, {"dtype": "int8", "quantization": affine(0.1)}
    indices, shape = graph.constant(rows, "int32"), graph.constant([4, 8], "int32")
    updates = graph.input([2, 8], **fields)
    graph.returns(graph.op("scatter_nd", indices, updates, shape, shape=[4, 8], **fields))
    path = model.save(tmp_path / "m.tflite")
    assert accepted_by_target(tac_opt, path, "ethos-u85") == [is_taken]
    assert ask_vela(path, "ethos-u85") == {(0, 0): is_taken}


@needs_vela
def test_vela_s_warnings_are_not_printed(tmp_path, capfd):
    model = Model()
    add_op(model.main, "relu", **F32)
    assert ask_vela(model.save(tmp_path / "m.tflite")) == {(0, 0): False}
    assert capfd.readouterr() == ("", "")


@needs_vela
def test_vela_s_reason_for_rejecting_a_model_is_reported(tmp_path):
    model = Model()
    add_op(model.main, "hard_swish", **F32)
    with pytest.raises(RefusalError, match=r"^invalid hard_swish: .*8bit$"):
        ask_vela(model.save(tmp_path / "m.tflite"))


def test_xnnpack_is_seen_in_every_subgraph_and_despite_a_missing_kernel(tmp_path):
    model = Model()
    main, other = model.main, model.subgraph("other")
    main.returns(main.op("Unknown", main.op("relu", main.input([4]))))
    other.returns(other.op("abs", other.op("sign", other.input([4]))))
    verdicts = xnnpack.verdicts(model.save(tmp_path / "m.tflite"))
    assert verdicts == {(0, 0): True, (0, 1): False, (1, 0): False, (1, 1): True}


def test_a_scale_change_that_breaks_xnnpack_is_refused(tac_opt, tmp_path):
    model = Model()
    add_op(model.main, "pad", rescale=2)
    path = model.save(tmp_path / "m.tflite")
    with pytest.raises(RuntimeError, match="failed to delegate PAD"):
        xnnpack.verdicts(path)
    assert accepted_by_target(tac_opt, path, "xnnpack") == [False]


@needs_vela
def test_vela_s_verdicts_skip_dead_ops_and_survive_repeated_names(tmp_path):
    model = Model()
    graph = model.main
    fields = {"dtype": "int8", "quantization": affine(0.1), "name": "same"}
    x = graph.input([1, 4], **fields)
    graph.op("tanh", x, **fields)
    add = table("AddOptions")
    y = graph.op("add", x, x, options=add, **fields)
    z = graph.op("dequantize", y, name="same")
    graph.returns(graph.op("add", z, z, options=add, name="same"))
    assert ask_vela(model.save(tmp_path / "m.tflite")) == {
        (0, 1): True,
        (0, 2): False,
        (0, 3): False,
    }


def classifier_on(tac_opt, config):
    return tac_opt.plan(EXAMPLE, config, "--rewrites=off")["subgraphs"][0]["ops"]


@pytest.mark.parametrize("config", MICROCONTROLLERS)
def test_the_microcontroller_keeps_only_float_ops_on_its_cpu(tac_opt, config):
    on_cpu = [op["op"] for op in classifier_on(tac_opt, config) if op["device"] == "CPU"]
    assert on_cpu == ["quantize", "dequantize", "softmax"]


@needs_vela
@pytest.mark.parametrize(("config", "target"), MICROCONTROLLERS.items())
def test_the_npu_s_costs_are_near_vela_s_for_a_model_outside_the_fit(tac_opt, config, target):
    theirs = vela.compile_model(EXAMPLE, vela.NPUS[target]).total_us
    ours = sum(op["cost_us"] for op in classifier_on(tac_opt, config) if op["device"] != "CPU")
    # The U85's costs are the less accurate; see docs/figures.md.
    assert ours == pytest.approx(theirs, rel={"ethos-u55": 0.3, "ethos-u85": 0.6}[target])


@needs_vela
@pytest.mark.parametrize(("config", "target"), MICROCONTROLLERS.items())
@pytest.mark.parametrize("scheme", ["int8", "int16x8"])
def test_vela_places_a_quantized_model_as_planned(tac_opt, tmp_path, config, target, scheme):
    source = network().save(tmp_path / "m.tflite")
    samples = list(np.random.default_rng(0).normal(0, 1, [2, 1, 26, 29, 2]).astype(np.float32))
    calibrate(source, samples, tmp_path / "ranges.json", progress=False)
    plan = tac_opt.plan(source, config, f"--quantize={scheme}", "--calibration=ranges.json")
    planned = [op["device"] == "NPU" for op in plan["subgraphs"][0]["ops"]]
    assert planned == [False, True, True, False]
    assert list(ask_vela(tmp_path / "placed.tflite", target).values()) == planned
