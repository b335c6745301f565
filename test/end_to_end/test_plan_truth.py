"""A rewrite is priced and judged as it will stand in the written model, among its neighbours."""

import random
import resource

import numpy as np
import pytest
from graphs import convolve
from systems import device, system

from tac_opt.model_builder import Model, table

FIXED = "--input-shape=x=1x1x8"


def chain(*kinds):
    """A squeeze drops the second axis, and an expand_dims puts it back."""
    model = Model()
    graph = model.main
    x = graph.input([1, 1, 8], name="x")
    for kind in kinds:
        if kind == "squeeze":
            x = graph.op(kind, x, options=table("SqueezeOptions", squeezeDims=[1]), shape=[1, 8])
        elif kind == "expand_dims":
            x = graph.op(kind, x, graph.constant(1, "int32"), shape=[1, 1, 8])
        else:
            x = graph.op(kind, x)
    graph.returns(x)
    return model


@pytest.fixture
def place(tac_opt, tmp_path):
    def run(model, *accelerators, flags=(FIXED,)):
        return tac_opt.plan(model.save(tmp_path / "m.tflite"), system(*accelerators), *flags)

    return run


def rows(plan):
    return [f"{op['op']}@{op['device']}" for op in plan["subgraphs"][0]["ops"]]


def npu(*ops, name="NPU", rules=None, costs=None, stops=False, **keys):
    result = device(name, ops, **keys)
    for kind, rule in (rules or {}).items():
        result["target"]["ops"][kind] = {"require": {"its neighbours": rule}}
    result["target"]["stops_at_first_refusal"] = stops
    result["cost_model"]["ops"] = {kind: {"formula_us": f} for kind, f in (costs or {}).items()}
    return result


def test_new_op_is_judged_with_the_readers_of_the_old(place):
    inner = npu("abs", rules={"reshape": "not result.is_output"})
    assert rows(place(chain("squeeze"), inner)) == ["squeeze@CPU"]
    assert rows(place(chain("squeeze", "abs"), inner)) == ["reshape@NPU", "abs@NPU"]
    last = npu(rules={"reshape": "result.is_output and len(operands[0].readers) == 1"})
    assert rows(place(chain("squeeze"), last)) == ["reshape@NPU"]


def test_new_op_is_priced_with_the_readers_of_the_old(place):
    accelerator = npu("reshape", costs={"reshape": "50 if result.is_output else 1"})
    plan = place(chain("squeeze"), accelerator)
    assert (rows(plan), plan["total_us"], plan["optimal"]) == (["reshape@NPU"], 52, True)


def test_rewrite_that_makes_its_neighbour_illegal_is_weighed_against_it(place):
    accelerator = npu("reshape", rules={"abs": "input.producer.kind != 'reshape'"})
    for reshape_us, expected in [
        (0.5, ["reshape@NPU", "abs@CPU"]),
        (2, ["squeeze@CPU", "abs@NPU"]),
    ]:
        accelerator["cost_model"]["ops"] = {"reshape": {"fixed_us": reshape_us}}
        plan = place(chain("squeeze", "abs"), accelerator)
        assert (rows(plan), plan["optimal"]) == (expected, True)
        refusals = plan["subgraphs"][0]["ops"][1]["unsupported"]
        assert ("NPU" in refusals) == (expected[1] == "abs@CPU")


def test_rewrite_that_makes_its_neighbour_legal_or_cheaper_gets_the_credit(place):
    follows = "input.producer.kind == 'reshape'"
    legal = npu("reshape", rules={"abs": follows}, costs={"reshape": "150"})
    cheaper = npu("reshape", "abs", costs={"reshape": "150", "abs": f"1 if {follows} else 500"})
    for accelerator in [legal, cheaper]:
        plan = place(chain("squeeze", "abs"), accelerator)
        assert (rows(plan), plan["total_us"]) == (["reshape@NPU", "abs@NPU"], 153)


def test_no_proof_is_claimed_where_the_neighbours_have_too_many_cases(place):
    model = chain("abs")
    graph, options = model.main, table("SqueezeOptions", squeezeDims=[1])
    (x,) = graph.root.outputs
    graph.returns(*[graph.op("squeeze", x, options=options, shape=[1, 8]) for _ in range(12)])
    formula = "1 + len([r for r in result.readers if r.kind == 'reshape'])"
    plan = place(model, npu("abs", "reshape", costs={"abs": formula}))
    assert (plan["total_us"], plan["optimal"]) == (13 + 12 + 13, False)


def test_a_rewrite_lifts_a_stop_whatever_other_devices_there_are(place):
    model, stopping = chain("abs", "squeeze", "abs", "abs"), npu("abs", "reshape", stops=True)
    assert place(model, stopping)["total_us"] == 6
    assert place(model, stopping, npu("sin", name="IDLE"))["total_us"] == 6


def test_a_rewrite_for_another_device_may_be_a_stop(place):
    model = chain("abs", "squeeze", "abs", "abs")
    stopping = npu("abs", "squeeze", stops=True, costs={"squeeze": "50"})
    plan = place(model, stopping, npu("reshape", name="GPU"))
    assert rows(plan) == ["abs@NPU", "squeeze@NPU", "abs@NPU", "abs@NPU"]


def test_a_rewrite_that_is_not_taken_does_not_start_the_device(place):
    plan = place(chain("squeeze", "sin", "abs", "abs"), npu("abs", "reshape", stops=True))
    assert rows(plan) == ["squeeze@CPU", "sin@CPU", "abs@NPU", "abs@NPU"]


@pytest.mark.parametrize(("budget", "where"), [(2047, "CPU"), (2048, "NPU")])
def test_budget_counts_the_constants_that_a_rewrite_adds(place, budget, where):
    model = Model()
    graph = model.main
    operands = graph.input([1, 1]), graph.constant(np.ones((256, 1))), -1
    options = table("FullyConnectedOptions")
    graph.returns(graph.op("fully_connected", *operands, options=options, shape=[1, 256]))
    plan = place(model, npu(rules={"fully_connected": "bias"}, max_weight_bytes=budget), flags=())
    assert rows(plan) == [f"fully_connected@{where}"]
    assert plan["devices"][1]["weight_bytes"] == (2048 if where == "NPU" else 0)


def test_budget_leaves_out_the_constants_that_a_rewrite_drops(place):
    model = Model()
    graph = model.main
    operands = graph.input([1, 4]), graph.constant([[0, 0], [1, 1]], "int32"), graph.constant(0)
    graph.returns(graph.op("padv2", *operands, shape=[1, 6]))
    assert rows(place(model, npu("pad", max_weight_bytes=16), flags=())) == ["pad@NPU"]


def test_a_plan_that_does_not_match_its_model_is_not_written(tac_opt, tmp_path):
    source, config = chain("squeeze").save(tmp_path / "m.tflite"), system(npu("reshape"))
    text = tac_opt(source, tac_opt.config(config), FIXED, "-tac-annotate").stdout
    (tmp_path / "m.mlir").write_text(text.replace("cost_us = 1.0", "cost_us = 2.0"))
    message = tac_opt.fails("m.mlir", tac_opt.config(config), "-tac-place", "-o", "out.tflite")
    assert "internal error" in message
    assert "cost 3.0000 us, not 4.0000 us" in message


def test_summary_names_input_shape_where_only_that_is_missing(tac_opt, tmp_path, place):
    model = Model()
    graph = model.main
    x = graph.input([1, 1, 8], name="x", shapeSignature=[-1, 1, 8])
    x = graph.op("sin", graph.op("abs", x, shapeSignature=[-1, 1, 8]), shapeSignature=[-1, 1, 8])
    graph.returns(x)
    static = npu("abs")
    static["target"]["defaults"] = {"dynamic_shapes": False}
    # Which axes a squeeze of all axes drops depends on the batch size.
    squeezing = Model()
    x = squeezing.main.input([1, 1, 8], name="x")
    squeezing.main.returns(squeezing.main.op("squeeze", x, shape=[8]))

    for source, accelerator in [(model, static), (squeezing, npu("reshape"))]:
        ops = place(source, accelerator, flags=())["subgraphs"][0]["ops"]
        hinted = ["--input-shape" in op["unsupported"]["NPU"] for op in ops]
        assert hinted == [True] + [False] * (len(ops) - 1)
        summary = tac_opt("m.tflite", "--config=config.json").stderr
        assert "pass --input-shape=NAME=SIZES for each. That allows 1 more op on NPU." in summary
        assert rows(place(source, accelerator))[0].endswith("@NPU")
        assert "--input-shape" not in tac_opt("m.tflite", "--config=config.json", FIXED).stderr


def wide(branches):
    model = Model()
    graph = model.main
    x = graph.input([1, 2, 2, 8])
    ends = [
        graph.op(
            "sin" if i % 2 else "tanh", convolve(graph, x, graph.constant(np.ones((8, 1, 1, 8))))
        )
        for i in range(branches)
    ]
    options = table("ConcatenationOptions", axis=3)
    graph.returns(graph.op("concatenation", *ends, options=options, shape=[1, 2, 2, 8 * branches]))
    return model


@pytest.mark.parametrize("limits", [{}, {"max_partitions": 2, "min_partition_ops": 3}])
def test_work_limit_bounds_the_time_on_a_wide_graph(tac_opt, tmp_path, limits):
    rng = random.Random(0)
    kinds = ["conv_2d", "tanh", "concatenation"]
    devices = [
        device(f"D{i}", kinds, rng.uniform(2, 9), rng.uniform(4, 9), **limits) for i in range(15)
    ]
    config = tac_opt.config(system(*devices, host_us=20))

    def seconds(branches):
        source = wide(branches).save(tmp_path / "m.tflite")
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        tac_opt(source, config, "--work-limit=1")
        return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before

    # Work that grew with the square of the ops would take 64 times as long.
    assert seconds(2000) < 24 * seconds(250)
