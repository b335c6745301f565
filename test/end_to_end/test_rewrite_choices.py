"""When the solver takes a rewrite, and what the plan says of it."""

import numpy as np
import pytest
from contents import op_kinds
from programs import I8, Program, outputs_of
from systems import device, system

from tac_opt.litert import schema
from tac_opt.model_builder import Model


@pytest.fixture
def save(tac_opt, tmp_path):
    def convert(program, output):
        (tmp_path / "in.mlir").write_text(program.text([output]))
        tac_opt("in.mlir", "-o", "in.tflite")
        return tmp_path / "in.tflite"

    return convert


@pytest.fixture
def squeezing(save):
    p = Program()
    x = p.op("neg", [p.input([1, 4])], [1, 4])
    return save(p, p.op("abs", [p.op("squeeze", [x], [4], squeeze_dims=[0])], [4]))


def rows(plan):
    return [(op["op"], op["device"]) for op in plan["subgraphs"][0]["ops"]]


def npu(*ops, **keys):
    return device("NPU", ["neg", "abs", *ops], **keys)


def test_rewrite_is_taken_and_named(tac_opt, tmp_path, squeezing):
    config = system(npu("reshape"))
    plan = tac_opt.plan(squeezing, config, "--emit-devices=out")
    assert rows(plan) == [("neg", "NPU"), ("reshape", "NPU"), ("abs", "NPU")]
    row = plan["subgraphs"][0]["ops"][1]
    assert (row["rewrite"], row["rewritten_from"]) == ("squeeze_to_reshape", "squeeze")
    assert (row["name"], row["cost_us"], row["unsupported"]) == ("squeeze1", 1, {})
    assert (plan["total_us"], plan["without_rewrites_us"], plan["optimal"]) == (5, 106, True)
    assert op_kinds(tmp_path / "out/NPU.tflite") == ["neg", "reshape", "abs"]
    summary = tac_opt(squeezing, tac_opt.config(config)).stderr
    assert "Rewrites, which save 101.0 us:\n  squeeze_to_reshape gives 1 op on NPU" in summary


@pytest.mark.parametrize(
    "flag", ["--rewrites=off", "--disable-rewrite=squeeze_to_reshape", "--forbid-op=reshape=NPU"]
)
def test_rewrite_can_be_ruled_out(tac_opt, squeezing, flag):
    assert ("squeeze", "CPU") in rows(tac_opt.plan(squeezing, system(npu("reshape")), flag))


def test_rewrite_that_does_not_pay_is_left(tac_opt, squeezing):
    config = system(npu("reshape"))
    config["devices"][1]["cost_model"]["ops"] = {"reshape": {"fixed_us": 500}}
    row = tac_opt.plan(squeezing, config)["subgraphs"][0]["ops"][1]
    assert (row["op"], row["rewrites_not_taken"]) == ("squeeze", {"NPU": "squeeze_to_reshape"})
    summary = tac_opt(squeezing, tac_opt.config(config)).stderr
    assert "squeeze is not supported" in summary
    assert "squeeze_to_reshape does not pay" in summary
    assert ("reshape", "NPU") in rows(tac_opt.plan(squeezing, config, "--pin-op=squeeze=NPU"))


@pytest.mark.parametrize(("reshape_us", "kind"), [(0.5, "reshape"), (0.95, "squeeze")])
def test_supported_op_is_rewritten_only_for_a_clear_gain(tac_opt, squeezing, reshape_us, kind):
    config = system(npu("reshape", "squeeze"))
    config["devices"][1]["cost_model"]["ops"] = {"reshape": {"fixed_us": reshape_us}}
    assert (kind, "NPU") in rows(tac_opt.plan(squeezing, config))


def test_new_ops_are_rewritten_in_turn_and_count_towards_a_partition(tac_opt, tmp_path, save):
    p = Program()
    x = p.input([6])
    source = save(p, p.op("pack", [x, x], [2, 6], axis=0, values_count=2))
    config = system(npu("reshape", min_partition_ops=3))
    config["devices"][1]["target"]["ops"]["concatenation"] = {"min_rank": 4}
    plan = tac_opt.plan(source, config)
    assert rows(plan) == [("reshape", "NPU"), ("concatenation", "NPU"), ("reshape", "NPU")]
    assert plan["subgraphs"][0]["partitions"][0]["ops"] == 3
    np.testing.assert_array_equal(outputs_of(source), outputs_of(tmp_path / "placed.tflite"))


def test_ops_around_a_high_rank_change_together_or_not_at_all(tac_opt, save):
    p = Program()
    x = p.op("reshape", [p.input([24]), p.constant([1, 2, 3, 2, 2])], [1, 2, 3, 2, 2])
    x = p.op("transpose", [x, p.constant([0, 2, 1, 3, 4])], [1, 3, 2, 2, 2])
    source = save(p, p.op("reshape", [x, p.constant([24])], [24]))
    config = system(npu("reshape", "transpose"))
    config["devices"][1]["target"]["defaults"] = {"max_rank": 4}
    assert {where for _, where in rows(tac_opt.plan(source, config, "--simplify=off"))} == {"NPU"}
    plan = tac_opt.plan(source, config, "--pin-op=transpose=CPU", "--simplify=off")
    assert {where for _, where in rows(plan)} == {"CPU"}


def test_rewrite_that_changes_results_is_opt_in(tac_opt, save):
    p = Program()
    x = p.input([4], I8)
    source = save(p, p.op("sub", [x, x], [4], I8, fused_activation_function="NONE"))
    config = system(npu("add", "mul"))
    assert rows(tac_opt.plan(source, config)) == [("sub", "CPU")]
    rewritten = [("mul", "NPU"), ("add", "NPU")]
    assert rows(tac_opt.plan(source, config, "--enable-rewrite=quantized_sub_to_add")) == rewritten
    config["devices"][1]["target"]["rewrites"] = {"quantized_sub_to_add": "on"}
    assert rows(tac_opt.plan(source, config)) == rewritten
    message = tac_opt.fails(source, "--config=pixel4", "--enable-rewrite=sub_to_ad")
    assert "did you mean 'sub_to_add'" in message


def test_new_ops_get_their_version_and_raise_the_runtime_version(tac_opt, tmp_path):
    model = Model()
    x, parts = (
        model.main.input([2, 2], "int8", name="x"),
        [model.main.tensor([2, 1], "int8") for _ in "ab"],
    )
    options = schema.SplitOptionsT()
    options.numSplits = 2
    model.main.operator("split", [model.main.constant(1, "int32"), x], parts, options)
    model.main.returns(*parts)
    model.metadata("min_runtime_version", b"1.5.0".ljust(16, b"\0"))
    tac_opt.plan(model.save(tmp_path / "m.tflite"), system(npu("slice")), "--input-shape=x=2x2")
    root = schema.ModelT.InitFromPackedBuf((tmp_path / "placed.tflite").read_bytes())
    assert [code.version for code in root.operatorCodes] == [2]
    assert root.buffers[root.metadata[0].buffer].data.tobytes() == b"1.14.0".ljust(16, b"\0")


def test_a_device_gets_past_its_stop_only_by_taking_the_rewrite(tac_opt, squeezing):
    config = system(npu("reshape"))
    config["devices"][1]["target"]["stops_at_first_refusal"] = True
    plan = tac_opt.plan(squeezing, config)
    assert [where for _, where in rows(plan)] == ["NPU"] * 3
    unaided = tac_opt.plan(squeezing, config, "--rewrites=off")
    assert plan["without_rewrites_us"] == unaided["total_us"]
    pinned = tac_opt.plan(squeezing, config, "--pin-op=squeeze=CPU")
    assert rows(pinned) == rows(unaided) == [("neg", "NPU"), ("squeeze", "CPU"), ("abs", "CPU")]
