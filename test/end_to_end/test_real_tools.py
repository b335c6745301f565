"""The XNNPACK and Ethos-U55 targets, against the runtime and Vela themselves."""

import pytest
from conftest import EXAMPLE
from systems import device, system

from tac_opt.model_builder import Model, affine, table
from tac_opt.probing.families import add_op
from tac_opt.stacks import vela, xnnpack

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
VELA_EDGES = [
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


def ask_vela(path):
    return vela.compile_model(path).verdicts


def test_xnnpack_and_its_target_draw_the_same_lines(tac_opt):
    check_edges(tac_opt, "xnnpack", xnnpack.verdicts, XNNPACK_EDGES)


@needs_vela
def test_vela_and_its_target_draw_the_same_lines(tac_opt):
    check_edges(tac_opt, "ethos-u55", ask_vela, VELA_EDGES)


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


def classifier_on_the_microcontroller(tac_opt):
    return tac_opt.plan(EXAMPLE, "ethos-u-mcu", "--rewrites=off")["subgraphs"][0]["ops"]


def test_the_microcontroller_keeps_only_float_ops_on_its_cpu(tac_opt):
    ops = classifier_on_the_microcontroller(tac_opt)
    on_cpu = [op["op"] for op in ops if op["device"] == "CPU"]
    assert on_cpu == ["quantize", "dequantize", "softmax"]


@needs_vela
def test_the_npu_s_costs_are_near_vela_s_for_a_model_outside_the_fit(tac_opt):
    theirs = vela.compile_model(EXAMPLE).total_cycles / vela.CYCLES_PER_US
    ops = classifier_on_the_microcontroller(tac_opt)
    ours = sum(op["cost_us"] for op in ops if op["device"] != "CPU")
    assert ours == pytest.approx(theirs, rel=0.3)
