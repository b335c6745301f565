"""--composites, and targets that name composites."""

import functools

import numpy as np
import pytest
import wrapping
from contents import op_kinds
from flatbuffers import flexbuffers
from graphs import chain, counter, loop
from programs import F32, I8, I32, Program, quantized
from systems import device, system
from wrapping import kinds

NONE = {"fused_activation_function": "NONE"}


@pytest.fixture
def wrap(tac_opt):
    return functools.partial(wrapping.wrap, tac_opt)


def test_each_accelerator_partition_becomes_one(wrap, tmp_path):
    source = chain("conv_2d", "neg", "conv_2d", "abs")
    source.metadata("min_runtime_version", b"1.5.0")
    model, _ = wrap(source, system(device("NPU", ["conv_2d", "abs"])), "--emit-devices=devices")
    assert kinds(model, 0) == ["tac.NPU", "neg", "tac.NPU"]
    assert [kinds(model, 1), kinds(model, 2)] == [["conv_2d"], ["conv_2d", "abs"]]
    main = model.subgraphs[0]
    assert [len(op.inputs) for op in main.operators] == [1, 1, 1]
    assert main.tensors[main.outputs[0]].name == b"abs3"
    assert flexbuffers.Loads(main.operators[0].builtinOptions2.compositeAttributes.tobytes()) == {}
    assert model.buffers[model.metadata[0].buffer].data.tobytes().startswith(b"2.17.0\0")
    assert op_kinds(tmp_path / "devices/NPU.tflite") == ["conv_2d", "conv_2d", "abs"]


def test_devices_name_their_composites_which_never_nest(wrap, tac_opt, tmp_path):
    config = system(device("NPU", ["abs"], composite="acme.npu"))
    config["devices"][0]["composite"] = "acme.cpu"
    model, _ = wrap(chain("neg", "abs"), config)
    assert kinds(model, 0) == ["acme.cpu", "acme.npu"]
    del config["devices"][0]["composite"]
    log = tac_opt("out.tflite", tac_opt.config(config), "--composites", "-o", "again.tflite").stderr
    assert "may not nest" in log
    assert op_kinds(tmp_path / "again.tflite") == op_kinds(tmp_path / "out.tflite")


def test_output_that_is_read_inside_leaves_through_a_copy(wrap):
    p = Program()
    x = p.op("abs", [p.input([None, 3])], [None, 3])
    text = p.text([x, x, p.op("sqrt", [x], [None, 3])])
    model, _ = wrap(text, system(device("NPU", ["abs", "sqrt", "transpose"])), shapes=[[[3, 3]]])
    assert kinds(model, 1) == ["abs", "sqrt", "transpose"]
    body = model.subgraphs[1]
    assert not set(body.outputs) & {i for op in body.operators for i in op.inputs}
    assert len(set(body.outputs)) == len(body.outputs) == 2

    config = system(device("NPU", ["abs", "sqrt", "transpose"]))
    assert kinds(wrap(text, config, "--forbid-op=transpose=NPU")[0], 0) == ["abs", "sqrt"]

    model, log = wrap(text, system(device("NPU", ["abs", "sqrt"])))
    assert kinds(model, 0) == ["abs", "sqrt"]
    assert "note:" in log
    assert (
        "1 partition on NPU is not wrapped in a composite, because it contains an output "
        "that is also read inside" in log
    )


@pytest.mark.parametrize(("data", "weights"), [(F32, F32), (I8, quantized("i8", 0.01))])
def test_absent_bias_becomes_zeros(wrap, data, weights):
    p = Program()
    operands = [p.input([2, 3], data), p.constant(np.arange(12).reshape(4, 3), weights), p.absent()]
    options = {"keep_num_dims": False, "weights_format": "DEFAULT", **NONE}
    y = p.op("fully_connected", operands, [2, 4], data, **options)
    model, _ = wrap(p.text([y]), system(device("NPU", ["fully_connected"])))
    assert list(model.subgraphs[1].operators[0].inputs >= 0) == [True] * 3


def test_state_stays_flat(wrap):
    ops = ["var_handle", "read_variable", "assign_variable", "add", "sub", "neg"]
    model, log = wrap(counter(), system(device("NPU", ops)))
    assert "read_variable" in kinds(model, 0)
    assert "state or control flow" in log


def test_computed_shapes_stay_flat(wrap):
    p = Program()
    x = p.input([None, 2])
    y = p.op("fill", [p.op("shape", [x], [2], I32), p.constant(2, F32)], [None, None])
    model, log = wrap(p.text([y]), system(device("NPU", ["shape", "fill"])), shapes=[[[3, 2]]])
    assert kinds(model, 0) == ["shape", "fill"]
    assert "shapes that are computed at run time" in log


def test_slice_of_an_dynamic_size_stays_flat(wrap):
    p = Program()
    y = p.op("slice", [p.input([None, 4]), p.constant([0, 1]), p.constant([-1, 2])], [None, 2])
    model, log = wrap(p.text([y]), system(device("NPU", ["slice"])), inlined=False)
    assert kinds(model, 0) == ["slice"]
    assert "shapes that are computed at run time" in log


def test_partition_in_a_loop_body_is_appended(wrap):
    model, _ = wrap(loop(), system(device("NPU", ["square", "mul"])))
    assert [subgraph.name for subgraph in model.subgraphs[:3]] == [b"main", b"condition", b"body"]
    assert kinds(model, 3) == ["square", "mul"]


def test_needs_a_config_and_an_output(tac_opt, tmp_path):
    source = chain("abs").save(tmp_path / "m.tflite")
    assert "add --config" in tac_opt.fails(source, "--composites", "-o", "out.tflite")
    assert "add -o" in tac_opt.fails(source, "--composites", "--config=pixel4")


@pytest.mark.parametrize(("listed", "where"), [("odml.norm", "NPU"), ("odml.other", "CPU")])
def test_named_composite_needs_no_support_for_its_body(wrap, tac_opt, listed, where):
    wrap(chain("neg", "abs"), system(device("X", ["neg", "abs"], composite="odml.norm")))
    config = system(device("NPU", []))
    config["devices"][1]["target"]["ops"]["stablehlo_composite"] = {"composite_names": [listed]}
    plan = tac_opt.plan("out.tflite", config)
    assert {op["device"] for graph in plan["subgraphs"] for op in graph["ops"]} == {where}
    plan = tac_opt.plan("out.tflite", config, "--pin-op=stablehlo_composite=CPU")
    assert {op["device"] for graph in plan["subgraphs"] for op in graph["ops"]} == {"CPU"}
