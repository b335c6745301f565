"""Plans on the real software of their devices: the GPU accelerator, in software, and OpenVINO."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT
from graphs import chain, convolve
from runtime_command import Runtime
from systems import device, system

from tac_opt import StackRefusalError, TacError, probe, verify
from tac_opt.model_builder import Model, table
from tac_opt.probing.families import add_op
from tac_opt.runtimes.model import Model as SavedModel
from tac_opt.stacks.openvino import OpenVino
from tac_opt.stacks.plugin import LITERT

TOY = str(Path(__file__).with_name("toy_stack.py"))
FORMS = {"devices": ["--emit-devices=out"], "flat": [], "composites": ["--composites"]}
F32 = {"dtype": "float32"}

# An op, choices that the GPU accelerator computes rightly, and a change that it refuses or ruins.
GPU_EDGES = [
    ("conv_2d", F32 | {"stored": "f16"}, {"stored": "sparse"}),
    ("conv_2d", {}, {"bias": "input"}),
    ("conv_2d", {"kernel": (1, 1)}, {"pointwise": "strided"}),
    ("conv_2d", {"kernel": (1, 1), "channels": 8}, {"pointwise": "grouped"}),
    ("fully_connected", {"shape": (1, 3, 32), "keep_num_dims": True}, {"keep_num_dims": False}),
    ("fully_connected", F32 | {"shape": (1, 3, 32)}, {"row_from_axis": 1}),
    ("transpose_conv", F32, {"height": 7}),
    ("batch_matmul", F32 | {"adj_y": True}, {"other_batch": "ones"}),
    ("add", F32 | {"shape": (1, 6, 8), "constant": True}, {"shape": (6, 4, 8)}),
    ("sub", {"dtype": "int32", "constant": True}, {"swapped": True}),
    ("leaky_relu", F32, {"alpha": 2.0}),
    ("softmax", F32 | {"shape": (1, 6)}, {"shape": (12,)}),
    ("slice", F32 | {"shape": (4, 6)}, {"constant_index": False}),
    ("reshape", {"dtype": "bool"}, {"shape": (1, 2, 4, 2, 4)}),
]


def has_openvino():
    try:
        OpenVino.launcher()
    except TacError:
        return False
    return True


needs_openvino = pytest.mark.skipif(not has_openvino(), reason="run scripts/install-openvino")


def compiled(tac_opt, model, target, form, name="GPU", **more):
    source = model.save(tac_opt.folder / "m.tflite")
    config = system(device(name, None, **more) | {"target": target})
    plan = tac_opt.plan(source, config, *FORMS[form], "--simplify=off")
    devices = "".join(op["device"][0] for op in plan["subgraphs"][0]["ops"])
    return source, tac_opt.folder / ("out" if form == "devices" else "placed.tflite"), devices


@pytest.mark.parametrize("form", FORMS)
def test_a_plan_runs_on_the_gpu(tac_opt, form):
    model = chain("conv_2d", "tanh", "relu_0_to_1", "cos", "conv_2d")
    target = {"extends": "litert-gpu", "rewrites": {"*": "off"}}
    source, output, devices = compiled(tac_opt, model, target, form)
    assert devices == "GGCGG"
    result = verify(source, output, kernels="gpu", samples=2)
    assert result.kernels == ["gpu"]
    assert 60 < result.min_snr_db < 200


@pytest.mark.parametrize("form", FORMS)
def test_each_op_that_the_gpu_refuses_is_reported(tac_opt, form):
    model = chain("zeros_like", "conv_2d", "relu_0_to_1")
    source, output, _ = compiled(tac_opt, model, "cpu", form)
    with pytest.raises(StackRefusalError, match="gpu refuses 2 of the ops") as caught:
        verify(source, output, kernels="gpu")
    assert [op.name for op in caught.value.ops] == ["zeros_like0", "relu_0_to_12"]


def test_the_command_lists_the_refused_ops_and_fails(tac_opt, tmp_path):
    compiled(tac_opt, chain("conv_2d", "zeros_like"), "cpu", "devices")
    result = Runtime(tmp_path).attempt("verify", "m.tflite", "out", "--kernels=gpu")
    assert result.returncode == 1
    assert "Refused: zeros_like 'zeros_like1': Operation is not supported" in result.stdout


@pytest.mark.parametrize("form", ["devices", "flat"])
def test_a_plan_that_leaves_the_gpu_idle_does_not_pass(tac_opt, form):
    source, output, _ = compiled(tac_opt, chain("zeros_like"), "litert-gpu", form)
    with pytest.raises(TacError, match="nothing would run on gpu"):
        verify(source, output, kernels="gpu")


def test_a_wrong_result_on_a_stack_shows_in_the_snr(tac_opt):
    model = Model()
    model.main.returns(model.main.op("abs", model.main.op("neg", model.main.input([2, 8]))))
    target = {"ops": {"abs": {}}}
    source, output, _ = compiled(tac_opt, model, target, "flat", name="Toy")
    assert verify(source, output, kernels=TOY).min_snr_db == pytest.approx(-6, abs=0.1)


def test_the_gpu_and_its_target_draw_the_same_lines(tac_opt, tmp_path):
    model, expected = Model(), []
    for kind, good, change in GPU_EDGES:
        for choices in (good, good | change):
            assert choices.keys() <= add_op(model.main, kind, **choices).choices.keys()
        expected += [True, False]
    path = model.save(tmp_path / "edges.tflite")
    learned = probe("gpu", [path], ops=[]).target
    for target in (learned, "litert-gpu"):
        config = system(device("GPU", None) | {"target": target})
        plan = tac_opt.plan(path, config, "--strategy=host", "--rewrites=off", "--reorder=off")
        ops = [op for op in plan["subgraphs"][0]["ops"] if not op.get("constant")]
        assert ["GPU" not in op["unsupported"] for op in ops] == expected


def neighbours(case):
    """Ops that the accelerator takes alone, and merges wrongly or crashes on together."""
    model = Model()
    graph = model.main
    x = graph.op("neg", graph.input([1, 8, 8, 8]))
    amounts, padded = graph.constant([[0, 0], [1, 1], [1, 1], [0, 0]], "int32"), [1, 10, 10, 8]
    if case.endswith("pool_2d"):
        window = table("Pool2DOptions", filterHeight=3, filterWidth=3, strideH=1, strideW=1)
        ends = [graph.op(case, graph.op("pad", x, amounts, shape=padded), options=window)]
    elif case == "fill":
        ends = [convolve(graph, graph.op("padv2", x, amounts, graph.constant(3), shape=padded))]
    elif case == "gram":
        options = table("BatchMatMulOptions", adjY=True)
        ends = [graph.op("batch_matmul", x, x, options=options)]
    else:
        layer = convolve(graph, x)
        scaled = graph.op("mul", layer, graph.constant(np.arange(8)), options=table("MulOptions"))
        ends = [scaled, layer if case == "output" else graph.op("relu_0_to_1", layer)]
    graph.returns(*ends)
    return model


@pytest.mark.parametrize(
    "case", ["average_pool_2d", "max_pool_2d", "fill", "gram", "output", "host reader"]
)
def test_neighbours_that_the_gpu_would_ruin_are_kept_apart(tac_opt, case):
    source, output, devices = compiled(tac_opt, neighbours(case), "litert-gpu", "devices")
    assert "G" in devices
    assert verify(source, output, kernels="gpu", samples=1).min_snr_db > 60


def test_placeholders_for_dynamic_sizes_that_do_not_fit_stay_off_the_gpu(tac_opt):
    model = Model()
    graph = model.main
    dynamic = {"shapeSignature": [1, -1]}
    parts = [graph.op("neg", graph.input([1, n], **dynamic), **dynamic) for n in (1, 4)]
    options = table("ConcatenationOptions", axis=0)
    graph.returns(
        graph.op("concatenation", *parts, options=options, shapeSignature=[2, -1], shape=[2, 1])
    )
    assert compiled(tac_opt, model, "litert-gpu", "flat")[2] == "GGC"


@pytest.mark.parametrize("stored", ["sparse", "sparse f16"])
def test_sparse_weights_are_expanded_for_the_gpu(tac_opt, stored):
    model = Model()
    add_op(model.main, "conv_2d", dtype="float32", stored=stored)
    source, output, _ = compiled(tac_opt, model, "litert-gpu", "devices")
    [graph] = SavedModel(output / "GPU.tflite").graphs
    assert [op.kind for op in graph.ops] == ["dequantize"] * ("f16" in stored) + ["conv_2d"]
    assert verify(source, output, kernels="gpu", samples=1).min_snr_db > 100


@needs_openvino
@pytest.mark.parametrize("form", FORMS)
def test_a_plan_runs_on_openvino_with_exactly_its_ops(tac_opt, form):
    # OpenVINO would take every `tanh` if the plan did not bind it.
    model = chain("conv_2d", "ceil", "tanh", "conv_2d", "logistic")
    target = {"extends": "openvino", "ops": {"tanh": None}}
    source, output, devices = compiled(
        tac_opt, model, target, form, "NPU", composite="odml.npu_call"
    )
    assert devices == "NCCNN"
    assert verify(source, output, kernels="openvino", samples=2).min_snr_db > 60


@needs_openvino
@pytest.mark.parametrize("form", FORMS)
def test_an_op_that_openvino_refuses_is_reported(tac_opt, form):
    model = Model()
    for kind in ("conv_2d", "l2_pool_2d"):
        add_op(model.main, kind, **F32)
    source, output, _ = compiled(tac_opt, model, "cpu", form, "NPU", composite="odml.npu_call")
    with pytest.raises(StackRefusalError, match="does not select it") as caught:
        verify(source, output, kernels="openvino")
    assert [op.op for op in caught.value.ops] == ["l2_pool_2d"]


@pytest.mark.skipif(not find_spec("openvino"), reason="pip install --no-deps openvino==2026.5.0")
def test_a_plugin_is_probed_by_its_path():
    [library] = LITERT.glob("vendors/intel_openvino/compiler/*.so")
    options = {"soc_manufacturer": "IntelOpenVINO", "soc_model": "PTL"}
    options["intel_openvino_graph_backends"] = "0:cpu"
    result = probe(str(library), ops=["tanh", "l2_pool_2d"], trials=0, options=options)
    assert result.ops == ["tanh"]
    assert library.name in result.target["source"]


def test_the_installer_and_the_stack_name_the_same_versions(monkeypatch, tmp_path):
    monkeypatch.setenv("TAC_OPENVINO", str(tmp_path))
    with pytest.raises(TacError) as caught:
        OpenVino.launcher()
    pins = [
        word for word in (ROOT / "scripts/install-openvino").read_text().split() if "==" in word
    ]
    assert len(pins) == 2
    assert all(pin in str(caught.value) for pin in pins)
