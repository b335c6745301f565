"""--composites, and targets that name composites."""

import numpy as np
import pytest
from flatbuffers import flexbuffers
from graphs import chain, counter, loop
from programs import F32, I8, I32, Program, outputs_of, quantized
from systems import device, system

from benchmarks.common import BUILTIN_NAMES, op_kinds
from tac_opt.litert import KERNELS, schema

NONE = {"fused_activation_function": "NONE"}


@pytest.fixture
def wrap(tac_opt, tmp_path):
    """Returns the model with composites, once it has computed what its source does; and the log."""

    def run(source, config, *flags):
        if isinstance(source, str):
            (tmp_path / "in.mlir").write_text(source)
            tac_opt("in.mlir", "-o", "in.tflite")
        else:
            source.save(tmp_path / "in.tflite")
        log = tac_opt(
            "in.tflite", tac_opt.config(config), "--composites", "-o", "out.tflite", *flags
        )
        for kernels in KERNELS:
            pairs = [outputs_of(tmp_path / name, kernels) for name in ("in.tflite", "out.tflite")]
            for old, new in zip(*pairs, strict=True):
                np.testing.assert_allclose(new, old, rtol=1e-6)
        return schema.ModelT.InitFromPackedBuf((tmp_path / "out.tflite").read_bytes()), log.stderr

    return run


def kinds(model, subgraph):
    codes = [BUILTIN_NAMES[code.builtinCode] for code in model.operatorCodes]
    return [codes[op.opcodeIndex] for op in model.subgraphs[subgraph].operators]


def names(model, subgraph=0):
    options = [op.builtinOptions2 for op in model.subgraphs[subgraph].operators]
    return [composite.name.decode() for composite in options if composite]


def test_each_accelerator_partition_becomes_one(wrap, tmp_path):
    source = chain("conv_2d", "neg", "conv_2d", "abs")
    source.metadata("min_runtime_version", b"1.5.0")
    model, _ = wrap(source, system(device("NPU", ["conv_2d", "abs"])), "--emit-devices=devices")
    assert kinds(model, 0) == ["stablehlo_composite", "neg", "stablehlo_composite"]
    assert [kinds(model, 1), kinds(model, 2)] == [["conv_2d"], ["conv_2d", "abs"]]
    assert names(model) == ["tac.NPU", "tac.NPU"]
    main = model.subgraphs[0]
    assert [len(op.inputs) for op in main.operators] == [1, 1, 1]
    assert main.tensors[main.outputs[0]].name == b"abs3"
    assert flexbuffers.Loads(main.operators[0].builtinOptions2.compositeAttributes.tobytes()) == {}
    assert model.buffers[model.metadata[0].buffer].data.tobytes().startswith(b"2.17.0\0")
    assert op_kinds(tmp_path / "devices/NPU.tflite") == ["conv_2d", "conv_2d", "abs"]


def test_devices_name_their_composites_which_never_nest(wrap, tac_opt, tmp_path):
    config = system(device("NPU", ["abs"], composite="odml.npu_call"))
    config["devices"][0]["composite"] = "odml.cpu_call"
    model, _ = wrap(chain("neg", "abs"), config)
    assert names(model) == ["odml.cpu_call", "odml.npu_call"]
    del config["devices"][0]["composite"]
    log = tac_opt("out.tflite", tac_opt.config(config), "--composites", "-o", "again.tflite").stderr
    assert "may not nest" in log
    assert op_kinds(tmp_path / "again.tflite") == op_kinds(tmp_path / "out.tflite")


def test_output_that_is_read_inside_leaves_through_a_copy(wrap):
    p = Program()
    x = p.op("abs", [p.input([None, 3])], [None, 3])
    text = p.text([x, x, p.op("sqrt", [x], [None, 3])])
    model, _ = wrap(text, system(device("NPU", ["abs", "sqrt", "reshape"])))
    assert kinds(model, 1) == ["abs", "sqrt", "reshape"]
    body = model.subgraphs[1]
    assert not set(body.outputs) & {i for op in body.operators for i in op.inputs}
    assert len(set(body.outputs)) == len(body.outputs) == 2

    config = system(device("NPU", ["abs", "sqrt", "reshape"]))
    assert kinds(wrap(text, config, "--forbid-op=reshape=NPU")[0], 0) == ["abs", "sqrt"]

    model, log = wrap(text, system(device("NPU", ["abs", "sqrt"])))
    assert kinds(model, 0) == ["abs", "sqrt"]
    assert "note:" in log
    assert "1 partition on NPU stays flat, as it holds an output that is also read inside" in log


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
    model, log = wrap(p.text([y]), system(device("NPU", ["shape", "fill"])))
    assert kinds(model, 0) == ["shape", "fill"]
    assert "shapes that are computed at run time" in log


def test_slice_of_an_open_size_stays_flat(wrap):
    p = Program()
    y = p.op("slice", [p.input([None, 4]), p.constant([0, 1]), p.constant([-1, 2])], [None, 2])
    model, log = wrap(p.text([y]), system(device("NPU", ["slice"])))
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
