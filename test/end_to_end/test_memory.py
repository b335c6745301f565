"""The memory of a plan: its order, its offsets, its tiles and its limit."""

import json
import re

import numpy as np
import pytest
from graphs import counter, loop
from image_networks import Network, bottleneck, branches
from micro_runs import assert_same_bits, random_inputs
from systems import device, system

from tac_opt import tune, verify
from tac_opt.model_builder import Model
from tac_opt.probing.families import add_op
from tac_opt.runtimes.model import Model as SavedModel
from tac_opt.stacks.micro import arena_of

BRANCH_BYTES = 8 * 8 * 64 * 4


@pytest.fixture
def planned(tac_opt, tmp_path):
    """Returns the plan. On a microcontroller, the runtime must bear it out."""

    def run(model, *flags, config="cortex-m"):
        source = model.save(tmp_path / "m.tflite")
        plan = tac_opt.plan(source, config, "--simplify=off", *flags)
        if "arena_bytes" in plan["memory"]:
            assert arena_of(tmp_path / "placed.tflite").head == plan["peak_bytes"]
            assert arena_of(source).head == plan["memory"]["source_peak_bytes"]
            assert_same_bits(source, tmp_path / "placed.tflite", plan["memory"]["arena_bytes"])
        return plan

    return run


def has_offsets(path):
    return any(own.name == b"OfflineMemoryAllocation" for own in SavedModel(path).root.metadata)


def test_every_plan_states_its_peak(planned, tac_opt):
    plan = planned(branches(), "--reorder=off", config="pixel4")
    assert plan["peak_bytes"] == 4 * BRANCH_BYTES + 8 * 8 * 2 * 4
    assert max(op["live_bytes"] for op in plan["subgraphs"][0]["ops"]) == plan["peak_bytes"]
    assert sum(own["bytes"] for own in plan["memory"]["tensors_at_peak"]) == plan["peak_bytes"]
    assert "Peak memory: 66,048 bytes." in tac_opt("m.tflite", "--config=litert-cpu").stderr


def test_branches_run_one_at_a_time(planned):
    plan = planned(branches())
    assert plan["peak_bytes"] < 1.1 * BRANCH_BYTES
    assert plan["memory"]["order_gap_bytes"] == 0
    assert planned(branches(), "--reorder=off")["peak_bytes"] > 4 * BRANCH_BYTES


def test_an_order_for_speed_needs_room_on_a_microcontroller(planned):
    npu = device("NPU", ["conv_2d"], launch_us=500)
    fast = {"extends": "cortex-m", "devices": [npu], "links": [{"between": ["CPU", "NPU"]}]}
    model = branches(is_interleaved=False)
    careful = planned(model, config=fast)
    roomy = planned(model, f"--max-memory={5 * BRANCH_BYTES}", config=fast)
    assert careful["peak_bytes"] < 1.1 * BRANCH_BYTES < 4 * BRANCH_BYTES < roomy["peak_bytes"]
    assert roomy["total_us"] <= careful["total_us"] - 2 * 500

    phone = system(npu, host_us=1000)
    assert planned(model, config=phone)["peak_bytes"] > 4 * BRANCH_BYTES
    limit = 2 * BRANCH_BYTES
    assert planned(model, f"--max-memory={limit}", config=phone)["peak_bytes"] <= limit


def test_a_result_shares_only_an_operand_that_is_not_read_again(planned, tmp_path):
    def model(keeps_input):
        net = Network([1, 16, 16, 4])
        x = net.graph.op("tanh", net.swap_sides(net.graph.op("logistic", net.input)))
        return net.finish(net.combine("sub", x, net.input if keeps_input else x))

    assert planned(model(keeps_input=False))["peak_bytes"] == 4096
    assert has_offsets(tmp_path / "placed.tflite")
    assert planned(model(keeps_input=True))["peak_bytes"] == 2 * 4096


@pytest.mark.parametrize("model", [counter, loop])
def test_state_and_loops_keep_their_results(planned, model):
    plan = planned(model(), "--objective=memory")
    assert plan["peak_bytes"] < plan["memory"]["source_peak_bytes"]


def test_tiling_lowers_the_peak_and_stores_weights_once(planned, tmp_path):
    plan = planned(bottleneck(), "--objective=memory")
    memory = plan["memory"]
    assert plan["peak_bytes"] < memory["source_peak_bytes"] / 3
    assert 0 < memory["tiling_work"] <= 1 / 3
    assert memory["tiling_us"] == pytest.approx(plan["total_us"] - plan["source_us"], abs=0.01)
    source, written = tmp_path / "m.tflite", tmp_path / "placed.tflite"
    growth = arena_of(written).tail - arena_of(source).tail
    assert memory["tiling_bookkeeping_bytes"] == pytest.approx(growth, rel=0.35)

    def weights_in(path):
        [graph] = SavedModel(path).graphs
        return len({op.inputs[1] for op in graph.ops if "conv" in op.kind})

    assert weights_in(written) == weights_in(source)
    assert verify(source, written, samples=2).min_snr_db > 100


def test_a_limit_tiles_no_more_than_it_must(planned):
    whole = planned(bottleneck())
    assert (
        "tiled_stages" not in planned(bottleneck(), f"--max-memory={whole['peak_bytes']}")["memory"]
    )
    loose, tight = (planned(bottleneck(), f"--max-memory={n}") for n in (250_000, 70_000))
    assert tight["peak_bytes"] <= 70_000 < loose["peak_bytes"] <= 250_000
    assert whole["total_us"] < loose["total_us"] < tight["total_us"]


def test_a_model_that_cannot_fit_gives_the_least_and_the_ops_there(planned, tac_opt, tmp_path):
    bottleneck().save(tmp_path / "m.tflite")
    flags = ["m.tflite", "--config=cortex-m", "--simplify=off", "-o", "out.tflite"]
    message = tac_opt.fails(*flags, "--max-memory=1000")
    [least] = map(int, re.findall(r"least peak within reach is (\d+) bytes, at \w+ '", message))
    assert planned(bottleneck(), f"--max-memory={least}")["peak_bytes"] <= least < 70_000
    assert "turn rewrites on" in tac_opt.fails(*flags, "--max-memory=99999", "--rewrites=off")


def test_sizes_that_can_change_are_not_tiled(planned, tac_opt, tmp_path):
    source = bottleneck().save(tmp_path / "m.tflite")
    assert "--input-shape" in tac_opt.fails(source, "--config=litert-cpu", "--max-memory=150000")
    flags = ["--max-memory=150000", "--input-shape=image=1x48x48x2"]
    assert planned(bottleneck(), *flags, config="litert-cpu")["peak_bytes"] <= 150_000
    assert not has_offsets(tmp_path / "placed.tflite")
    samples = [np.asarray(inputs[0]) for inputs in random_inputs(source)]
    assert verify(source, tmp_path / "placed.tflite", samples).min_snr_db > 100


def test_a_pin_holds_for_every_tile(planned):
    npu = device("NPU", ["conv_2d"], cost_us=1e6)
    slow = {"extends": "cortex-m", "devices": [npu], "links": [{"between": ["CPU", "NPU"]}]}
    plan = planned(bottleneck(), "--max-memory=250000", "--pin=^t3$=NPU", config=slow)
    pinned = [op["name"] for op in plan["subgraphs"][0]["ops"] if op["device"] == "NPU"]
    assert pinned == [f"t3/tile{n}" for n in range(len(pinned))] != ["t3/tile0"]
    assert pinned


def test_our_offsets_never_reach_an_npu_s_compiler(planned, tac_opt, tmp_path):
    planned(bottleneck(), "--objective=memory")
    packed = (tmp_path / "placed.tflite").rename(tmp_path / "packed.tflite")
    assert has_offsets(packed)
    again = tac_opt.plan(packed, "cortex-m")["memory"]["source_peak_bytes"]
    assert again == arena_of(packed).head
    summary = tac_opt(packed, "--config=ethos-u-mcu", "-o", "npu.tflite").stderr
    assert not has_offsets(tmp_path / "npu.tflite")
    assert "These are tac-opt's figures" in summary


def test_offsets_survive_mlir(planned, tac_opt, tmp_path):
    plan = planned(bottleneck(), "--objective=memory")
    flags = ["--config=cortex-m", "--simplify=off", "--objective=memory"]
    tac_opt("m.tflite", *flags, "-o", "placed.mlir")
    tac_opt("placed.mlir", "-o", "back.tflite")
    assert arena_of(tmp_path / "back.tflite").head == plan["peak_bytes"]
    assert_same_bits(tmp_path / "m.tflite", tmp_path / "back.tflite")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--objective=memory"], "add --config"),
        (["--config=cortex-m", "--max-memory=-1"], "0 or more"),
    ],
)
def test_bad_flags(tac_opt, tmp_path, flags, message):
    assert message in tac_opt.fails(branches().save(tmp_path / "m.tflite"), *flags)


def test_a_target_s_own_scratch_counts(tac_opt, tmp_path):
    arena = {"ops": {"mean": {"scratch_bytes": "[input.bytes, 1]"}}}
    config = {"extends": "cortex-m", "devices": [{"name": "CPU", "target": {"arena": arena}}]}
    tac_opt.plan(branches(1).save(tmp_path / "m.tflite"), config, "--simplify=off")
    tensors = json.loads((tmp_path / "plan.json").read_text())["memory"]["tensors_at_peak"]
    assert [own["bytes"] for own in tensors if own.get("scratch")] == [BRANCH_BYTES, 16]


def test_tune_finds_the_least_memory_above_its_floor(tmp_path):
    source = bottleneck(24).save(tmp_path / "m.tflite")
    samples = [inputs[0] for inputs in random_inputs(source, 16)]
    result = tune(source, samples, "cortex-m", tmp_path / "tuned.tflite", objective="memory")
    assert result.chosen.snr_db >= 20
    assert result.chosen.peak_bytes == arena_of(tmp_path / "tuned.tflite").head
    assert result.chosen.peak_bytes < result.as_written.peak_bytes / 3


def test_the_arena_has_room_to_prepare_a_wide_layer(planned):
    model = Model()
    add_op(model.main, "fully_connected", dtype="int8", channels=3000, shape=(1, 8))
    plan = planned(model)
    assert plan["memory"]["arena_bytes"] > plan["memory"]["bookkeeping_bytes"] + 8 * 3000


def test_unused_tensors_take_no_room(planned):
    model = branches(1)
    for _ in range(3):
        model.main.tensor([50_000])
    plan = planned(model)
    assert (plan["memory"]["source_peak_bytes"], plan["peak_bytes"] < 20_000) == (600_000, True)


def custom_after_tanh(code, scratch_bytes=0):
    model = Model()
    graph = model.main
    x = graph.op("tanh", graph.op("tanh", graph.input([64])))
    scratch = [graph.tensor([scratch_bytes], "uint8")] if scratch_bytes else []
    graph.returns(graph.op(code, x, *scratch, shape=[1]))
    return model


def test_an_npu_s_scratch_counts_and_its_plan_stays(tac_opt, tmp_path):
    model = custom_after_tanh("ethos-u", 50_000)
    offsets = [0, 256, 512, 0, 768]
    model.metadata("OfflineMemoryAllocation", np.int32([0, 0, 5, *offsets]).tobytes())
    path = model.save(tmp_path / "m.tflite")
    for _ in range(2):
        assert tac_opt.plan(path, "ethos-u-mcu")["peak_bytes"] == 50_000
        path = (tmp_path / "placed.tflite").replace(path)
        assert has_offsets(path)


def test_our_offsets_are_dropped_beside_a_custom_op_too(tac_opt, tmp_path):
    tac_opt.plan(custom_after_tanh("SignalEnergy").save(tmp_path / "m.tflite"), "cortex-m")
    assert has_offsets(tmp_path / "placed.tflite")
    tac_opt("placed.tflite", "--config=ethos-u-mcu", "-o", "npu.tflite")
    assert not has_offsets(tmp_path / "npu.tflite")
