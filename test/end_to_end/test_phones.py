"""The Galaxy phones' systems, and what a phone's GPU fuses."""

import numpy as np
import pytest
from graphs import chain, convolve
from test_vendor_calls import CPU, NPU, assert_binds
from wrapping import kinds, read

from tac_opt.model_builder import Model

PHONES = ["galaxy-s24", "galaxy-s25"]
GPUS = ["pixel4-gpu", "galaxy-s24-gpu", "galaxy-s25-gpu"]
HEAVY = ["conv_2d"] * 4


def rows(plan):
    return plan["subgraphs"][0]["ops"]


@pytest.mark.parametrize("phone", PHONES)
def test_convolutions_go_to_the_npu_and_every_cost_is_an_estimate(tac_opt, tmp_path, phone):
    plan = tac_opt.plan(chain(*HEAVY, side=256).save(tmp_path / "m.tflite"), phone)
    assert {row["device"] for row in rows(plan)} == {"NPU"}
    assert {d["name"]: d["estimated"] for d in plan["devices"]} == dict.fromkeys(
        ["CPU", "GPU", "NPU"], True
    )


@pytest.mark.parametrize("device", ["CPU", "GPU", "NPU"])
def test_the_newer_phone_is_faster(tac_opt, tmp_path, device):
    source = chain(*HEAVY, side=256).save(tmp_path / "m.tflite")
    others = [f"--forbid=.*={name}" for name in ("GPU", "NPU") if name != device]
    older, newer = (tac_opt.plan(source, phone, *others) for phone in PHONES)
    assert {row["device"] for row in rows(older) + rows(newer)} == {device}
    assert newer["total_us"] < older["total_us"]


@pytest.mark.parametrize("phone", PHONES)
def test_composites_bind_a_vendor_compiler(tac_opt, tmp_path, phone):
    source = chain(*HEAVY, "zeros_like", side=256)
    source.main.returns(*source.main.root.outputs, source.main.root.operators[-1].inputs[0])
    tac_opt.plan(source.save(tmp_path / "m.tflite"), phone, "--composites", "--simplify=off")
    model = read(tmp_path / "placed.tflite")
    assert kinds(model, 0) == [NPU, CPU]
    assert_binds(model)


@pytest.fixture(params=GPUS)
def gpu_cost(request, tac_opt, tmp_path):
    """The cost of a model's only op of some kind."""
    system = {
        "host": "GPU",
        "devices": [{"name": "GPU", "target": "cpu", "cost_model": request.param}],
    }

    def cost(model, kind):
        plan = tac_opt.plan(model.save(tmp_path / "m.tflite"), system, "--simplify=off")
        [row] = (row for row in rows(plan) if row["op"] == kind)
        return row["cost_us"]

    return cost


def test_a_gpu_fuses_an_activation_unless_its_input_is_needed(gpu_cost):
    alone = gpu_cost(chain("tanh", side=32), "tanh")
    assert 0 < gpu_cost(chain("conv_2d", "tanh", side=32), "tanh") < alone / 10
    for has_second_reader in (False, True):
        model = Model()
        graph = model.main
        x = convolve(graph, graph.input([1, 32, 32, 8]))
        graph.returns(graph.op("tanh", x), graph.op("neg", x) if has_second_reader else x)
        assert gpu_cost(model, "tanh") == alone


@pytest.mark.parametrize(("reader", "is_free"), [("conv_2d", True), ("tanh", False)])
def test_a_gpu_merges_padding_into_a_convolution(gpu_cost, reader, is_free):
    model = Model()
    graph = model.main
    amounts = graph.constant(np.array([[0, 0], [1, 1], [1, 1], [0, 0]]), "int32")
    x = graph.op("pad", graph.input([1, 30, 30, 8]), amounts, shape=[1, 32, 32, 8])
    graph.returns(convolve(graph, x) if reader == "conv_2d" else graph.op(reader, x))
    assert (gpu_cost(model, "pad") == 0) == is_free
