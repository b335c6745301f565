"""The XNNPACK and Ethos-U55 targets, against the runtime and Vela themselves."""

import json

import pytest

from benchmarks import agreement, fit_ethos_u
from benchmarks.plans import CONFIGS, make_plan, ops_of, read_system
from benchmarks.real_tools import vela, xnnpack
from benchmarks.real_tools.single_ops import add_op
from benchmarks.real_tools.verdicts import ToolError
from tac_opt.model_builder import Model, affine, table

CLASSIFIER = CONFIGS.parent / "examples" / "classifier_int8.tflite"
VELA = vela.find()
needs_vela = pytest.mark.skipif(not VELA, reason="Vela is not installed: pip install ethos-u-vela")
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
    ("reshape", {"sizes": [256]}, {"sizes": [-1]}),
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
    ("add", {"dtype": "int32", "quantized": False}, {"activation": "RELU"}),
    ("mul", {"other": "scalar", "constant": True}, {"constant": False}),
    ("maximum", {}, {"rescale": 2}),
    ("relu", {"open_axis": 0}, {"open_axis": -1}),
    ("elu", {}, {"dtype": "int16"}),
    ("mean", {"axes": (-1,), "shape": (1, 1, 8, 4)}, {"shape": (1, 8, 8, 4)}),
    ("arg_max", {"shape": (1, 2, 2, 127)}, {"shape": (1, 2, 2, 128)}),
    ("resize_bilinear", {"factors": (4, 4), "mode": "corners"}, {"mode": "centers"}),
    ("resize_nearest_neighbor", {"factors": (8, 8)}, {"factors": (3, 3)}),
    ("strided_slice", {"step": 2, "axis": 1}, {"axis": 3}),
    ("transpose", {"dtype": "int32", "axis": 2, "to": 1}, {"axis": 3}),
]


def check_edges(folder, target, ask, edges):
    """All in one model, which starts the tool only once."""
    model, cases = Model(), []
    for kind, accepted, change in edges:
        for choices, verdict in [(accepted, True), (accepted | change, False)]:
            add_op(model.main, kind, **choices)
            cases.append((kind, choices, verdict))
    path = model.save(folder / "edges.tflite")
    wrong = [
        (case, outcome)
        for case, outcome in zip(cases, agreement.compare(path, target, ask(path)), strict=True)
        if not outcome.we_accept == outcome.they_accept == case[2]
    ]
    assert not wrong


def ask_vela(path):
    return vela.compile_model(path, VELA).verdicts


def test_xnnpack_and_its_target_draw_the_same_lines(tmp_path):
    check_edges(tmp_path, "xnnpack", xnnpack.verdicts, XNNPACK_EDGES)


@needs_vela
def test_vela_and_its_target_draw_the_same_lines(tmp_path):
    check_edges(tmp_path, "ethos-u55", ask_vela, VELA_EDGES)


def test_xnnpack_is_seen_in_every_subgraph_and_despite_a_missing_kernel(tmp_path):
    model = Model()
    main, other = model.main, model.subgraph("other")
    main.returns(main.op("Unknown", main.op("relu", main.input([4]))))
    other.returns(other.op("abs", other.op("sign", other.input([4]))))
    verdicts = xnnpack.verdicts(model.save(tmp_path / "m.tflite"))
    assert verdicts == {(0, 0): True, (0, 1): False, (1, 0): False, (1, 1): True}


def test_a_scale_change_that_breaks_xnnpack_is_refused(tmp_path):
    model = Model()
    add_op(model.main, "pad", rescale=2)
    path = model.save(tmp_path / "m.tflite")
    with pytest.raises(ToolError, match="failed to delegate PAD"):
        xnnpack.verdicts(path)
    assert not agreement.compare(path, "xnnpack", {})[0].we_accept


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


def test_the_report_counts_disagreements_and_failures(tmp_path, capsys):
    paths = []
    for name in ("broken", "idle", "used"):
        model = Model()
        for kind in ("relu", "sign", "sign"):
            add_op(model.main, kind, **F32)
        paths.append(model.save(tmp_path / f"{name}.tflite"))

    def ask(path):
        if path.stem == "broken":
            raise ToolError("no luck")
        return {(0, 0): False, (0, 1): path.stem == "used", (0, 2): False}

    agreement.run(paths, "xnnpack", ask)
    report = capsys.readouterr().out
    assert "| All | 2 | 6 | 50.00% | 0 | 3 | 2 | 1 |" in report
    assert "| Where the tool takes an op | 1 | 3 | 33.33% | 0 | 1 | 1 | 1 |" in report
    assert "| sign | used | 1 | sign is not supported |" in report
    assert "| broken | 1 of 3 | no luck |" in report


def test_the_microcontroller_keeps_only_float_ops_on_its_cpu():
    system = read_system("ethos-u-mcu")
    for device in system["devices"]:
        for key, folder in [("target", "targets"), ("cost_model", "cost_models")]:
            device[key] = str(CONFIGS / folder / f"{device[key]}.json")
    ops = ops_of(make_plan(CLASSIFIER, system, "optimal"))
    assert [op["op"] for op in ops if op["device"] == "CPU"] == [
        "quantize",
        "dequantize",
        "softmax",
    ]


@needs_vela
def test_the_npu_s_costs_are_near_vela_s_for_a_model_outside_the_fit():
    theirs = vela.compile_model(CLASSIFIER, VELA).total_cycles / vela.CYCLES_PER_US
    ours = fit_ethos_u.predicted_us(CLASSIFIER, json.loads(fit_ethos_u.COST_MODEL.read_text()))
    assert ours == pytest.approx(theirs, rel=0.3)
