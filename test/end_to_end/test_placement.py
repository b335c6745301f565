"""Plans are the cheapest, and honour the user's constraints."""

import json

import numpy as np
import pytest
from contents import metadata
from graphs import chain, convolve, counter, loop
from systems import device, system

from tac_opt.model_builder import Model, table


@pytest.fixture
def plan(tac_opt, tmp_path):
    def run(model, config, *flags):
        return tac_opt.plan(model.save(tmp_path / "model.tflite"), config, "--simplify=off", *flags)

    return run


@pytest.fixture
def refusal(tac_opt, tmp_path):
    def run(model, config, *flags):
        path = model.save(tmp_path / "model.tflite")
        return tac_opt.fails(path, tac_opt.config(config), "-o", "placed.tflite", *flags)

    return run


def devices(plan, subgraph=0):
    """The first letter of each op's device."""
    return "".join(row["device"][0] for row in plan["subgraphs"][subgraph]["ops"])


def gpu(*ops, **rest):
    return device("GPU", ops, **rest)


def test_unknown_custom_op_stays_on_the_host_with_its_reason(plan, tmp_path):
    result = plan(chain("conv_2d", "Mystery", "conv_2d"), system(gpu("conv_2d", launch_us=5)))
    assert devices(result) == "GCG"
    assert result["total_us"] == result["lower_bound_us"] == 102 + 2 * 5 + 4
    assert result["optimal"]
    row = result["subgraphs"][0]["ops"][1]
    assert row["unsupported"] == {"GPU": "custom op 'Mystery' is not supported"}
    stored = json.loads(metadata(tmp_path / "placed.tflite")["tac_placement"])
    assert stored["devices"] == ["GPU", "CPU"]
    assert stored["subgraphs"] == [{"device": [0, 1, 0], "partition": [0, 1, 2]}]


def test_crossings_that_cost_more_than_they_save_are_not_made(plan):
    result = plan(chain(*["conv_2d", "neg"] * 3), system(gpu("conv_2d"), latency_us=60))
    assert devices(result) == "CCCCCC"
    assert result["baselines_us"] == {"host": 600, "greedy": 663, "delegate": 663}


def test_one_partition_goes_to_the_heavy_ops_not_the_many(plan):
    config = system(gpu("conv_2d", "tanh", max_partitions=1))
    config["devices"][0]["cost_model"]["ops"] = {"conv_2d": {"fixed_us": 5000}}
    model = chain("conv_2d", "conv_2d", "neg", *["tanh"] * 6)
    result = plan(model, config)
    assert (devices(result), result["optimal"]) == ("GGCCCCCCC", True)
    assert result["baselines_meet_constraints"] == {"host": True, "greedy": False, "delegate": True}

    delegated = plan(model, config, "--strategy=delegate")
    assert (devices(delegated), delegated["optimal"]) == ("CCCGGGGGG", False)
    assert delegated["total_us"] == result["baselines_us"]["delegate"]
    assert delegated["lower_bound_us"] == result["total_us"]


def test_a_chosen_baseline_is_changed_to_meet_the_limits(tac_opt, tmp_path):
    model = chain("tanh", "neg", "tanh", "tanh").save(tmp_path / "model.tflite")
    config = system(gpu("tanh", max_partitions=1))
    assert devices(tac_opt.plan(model, config, "--strategy=greedy")) == "CCGG"
    assert (
        "changed to meet them" in tac_opt(model, "--config=config.json", "--strategy=greedy").stderr
    )


def test_minimum_partition_size(plan):
    model = chain("tanh", "neg", "tanh", "tanh")
    assert devices(plan(model, system(gpu("tanh", min_partition_ops=2)))) == "CCGG"


def test_weight_budget_counts_a_shared_weight_once(plan):
    model = Model()
    graph = model.main
    shared = graph.constant(np.ones((8, 3, 3, 8)))
    x = convolve(graph, convolve(graph, graph.input([1, 8, 8, 8])), shared)
    graph.returns(convolve(graph, graph.op("neg", x), shared))
    result = plan(model, system(gpu("conv_2d", max_weight_bytes=3000)))
    assert (devices(result), result["optimal"]) == ("CGCG", True)
    assert result["devices"][1]["weight_bytes"] == 8 * 3 * 3 * 8 * 4 + 32


def test_devices_with_no_link_pay_both_through_the_host(plan):
    config = system(gpu("neg"), device("DSP", ["abs"]), latency_us=3)
    assert plan(chain("neg", "abs"), config)["total_us"] == 2 + 4 * 3
    config["links"].append({"between": ["DSP", "GPU"], "latency_us": 1, "gb_per_s": 2.048})
    assert plan(chain("neg", "abs"), config)["total_us"] == 2 + 2 * 3 + 2


def branches():
    model = Model()
    x = model.main.input([4])
    model.main.returns(*(model.main.op("abs", model.main.op("neg", x)) for _ in range(2)))
    return model


def test_reordering_merges_partitions_and_can_be_turned_off(plan):
    config = system(gpu("neg", launch_us=50))
    merged, kept = plan(branches(), config), plan(branches(), config, "--reorder=off")
    assert (devices(merged), merged["reordered"]) == ("GGCC", True)
    assert (devices(kept), kept["reordered"]) == ("GCGC", False)
    assert kept["total_us"] - merged["total_us"] == 50


def test_control_edges_are_remapped_after_reordering(plan, tmp_path):
    model = branches()
    model.metadata("model_control_dependencies", bytes([1, 1, 1, 2 * 1, 2 * 3]))
    assert devices(plan(model, system(gpu("neg", launch_us=50)))) == "GGCC"
    edges = metadata(tmp_path / "placed.tflite")["model_control_dependencies"]
    assert edges == bytes([1, 1, 1, 2 * 2, 2 * 3])


def test_an_offline_memory_plan_forbids_reordering(plan):
    model = branches()
    model.metadata(
        "OfflineMemoryAllocation", np.array([1, 1, 5, 0, 16, 32, 16, 48], "<i4").tobytes()
    )
    assert devices(plan(model, system(gpu("neg", launch_us=50)))) == "GCGC"


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ([r"--pin=^neg\d=CPU"], "CGC"),
        (["--pin-op=abs=DSP"], "GDG"),
        (["--pin-subgraph=main=DSP,CPU"], "DDD"),
        (["--forbid=neg2=GPU,DSP"], "GGC"),
        (["--forbid-op=NEG=GPU", "--forbid-op=cos=GPU"], "DGD"),
        (["--forbid-subgraph=0=GPU"], "DDD"),
    ],
)
def test_pins_and_forbids(plan, flags, expected):
    config = system(gpu("neg", "abs"), device("DSP", ["neg", "abs"], 20))
    assert devices(plan(chain("neg", "abs", "neg"), config, *flags)) == expected


def test_constraints_in_the_config_select_by_several_keys(plan):
    rule = {"op": "neg", "name": "2$", "forbid": ["GPU"]}
    result = plan(chain("neg", "abs", "neg"), system(gpu("neg", "abs"), constraints=[rule]))
    assert devices(result) == "GGC"
    excluded = result["subgraphs"][0]["ops"][2]["excluded"]
    assert excluded == {"GPU": "ruled out by config.json: constraints[0]"}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--pin=nothing=GPU"], "--pin=nothing=GPU matches no op"),
        (["--pin-op=ngg=GPU"], "did you mean 'neg'?"),
        (["--forbid-op=ngg=GPU"], "did you mean 'neg'?"),
        (["--pin=neg=GUP"], "unknown device 'GUP'"),
        (["--pin=neg"], "the device is missing"),
        (["--pin=(=GPU"], "not a valid regular expression"),
        (["--pin=abs=GPU"], "CPU: ruled out by --pin=abs=GPU; GPU: abs is not supported"),
        (["--pin=neg0=GPU", "--pin=neg=CPU"], "no device is left for neg 'neg0'"),
        (["--pin=neg=GPU"], "no plan meets the pins and GPU's max_partitions of 1"),
        (["--input-on=camera=GPU"], "matches no input"),
        (["--fail-on-fallback"], "abs 'abs1' - GPU: abs is not supported"),
    ],
)
def test_constraints_that_cannot_be_met_say_why(refusal, flags, message):
    config = system(gpu("neg", max_partitions=1))
    assert message in refusal(chain("neg", "abs", "neg"), config, *flags)


def test_fail_on_fallback_passes_when_nothing_falls_back(plan):
    assert devices(plan(chain("neg"), system(gpu("neg")), "--fail-on-fallback")) == "G"


def test_inputs_and_outputs_may_live_on_another_device(plan):
    config = system(gpu("neg"), latency_us=200)
    assert devices(plan(chain("neg"), config)) == "C"
    moved = plan(chain("neg"), config | {"outputs": [{"device": "GPU"}]}, "--input-on=^x$=GPU")
    assert (devices(moved), moved["total_us"]) == ("G", 1)


def test_state_stays_on_one_device(plan):
    result = plan(counter(), system(gpu("var_handle", "read_variable", "add", "sub", "neg")))
    rows = result["subgraphs"][0]["ops"]
    assert {row["device"] for row in rows if "var" in row["op"]} == {"CPU"}
    assert "assign_variable is not supported" in rows[1]["excluded"]["GPU"]


def test_loop_bodies_are_placed_and_weighted_by_their_trips(plan):
    result = plan(loop(), system(gpu("neg", "abs", "square", "mul")), "--trip-count=10")
    assert [devices(result, subgraph) for subgraph in range(3)] == ["GCG", "C", "CGG"]
    assert [s["total_us"] for s in result["subgraphs"]] == [106 + 10 * (100 + 104), 100, 104]
    assert (result["total_us"], result["trip_count"]) == (2146, 10)


def test_bodies_stay_whole_for_one_model_per_device(plan):
    result = plan(loop(), system(gpu("neg", "abs", "square", "mul")), "--emit-devices=out")
    assert [devices(result, subgraph) for subgraph in range(3)] == ["GCG", "C", "CCC"]
    assert result["whole_bodies"]


def test_every_signature_is_planned_and_counted(plan):
    model = Model()
    for graph, kind in ((model.main, "neg"), (model.subgraph("other"), "abs")):
        graph.returns(graph.op(kind, graph.input([1])), signature=kind)
    result = plan(model, system(gpu("abs")))
    assert [s["total_us"] for s in result["subgraphs"]] == [100, 3]
    assert result["total_us"] == 103


def test_expanded_constants_are_free_and_follow_their_first_reader(plan):
    model = Model()
    graph = model.main
    weights = graph.op("dequantize", graph.constant([1, 2], "float16"))
    x = graph.op("neg", graph.input([2]))
    graph.returns(
        graph.op("sub", graph.op("add", x, weights, options=table("AddOptions")), weights)
    )
    result = plan(model, system(gpu("add", "dequantize")))
    assert [
        (r["op"], r["device"], r["partition"], r["cost_us"]) for r in result["subgraphs"][0]["ops"]
    ] == [
        ("neg", "CPU", 0, 100),
        ("dequantize", "GPU", 1, 0),
        ("add", "GPU", 1, 1),
        ("sub", "CPU", 2, 100),
    ]
    assert result["total_us"] == 203
    assert devices(plan(model, system(gpu("add")))) == "CCCC"


def test_at_the_work_limit_the_plan_is_legal_and_states_its_gap(plan):
    model = chain(*["tanh", "neg"] * 20)
    result = plan(model, system(gpu("tanh", max_partitions=3)), "--work-limit=0")
    assert devices(result).count("G") <= 3
    assert result["lower_bound_us"] < result["total_us"] <= result["baselines_us"]["host"]
    assert not result["optimal"]
    assert result["gap"] == pytest.approx(1 - result["lower_bound_us"] / result["total_us"])


def test_a_baseline_whose_order_cannot_meet_the_pins_gives_way(plan):
    config = system(gpu("neg", max_partitions=1))
    assert devices(plan(branches(), config, "--pin-op=neg=GPU", "--strategy=greedy")) == "GGCC"


def test_weight_budget_counts_blockwise_scales(plan):
    model = Model()
    graph = model.main
    details = table("BlockwiseQuantization", scales=graph.constant(np.ones((8, 2)), "float16"))
    details.zeroPoints, details.blockSize = -1, 32
    blocks = table("QuantizationParameters", detailsType=2, details=details)
    weights = graph.tensor([8, 64], "int4", buffer=model.buffer(bytes(256)), quantization=blocks)
    graph.returns(graph.op("fully_connected", graph.input([1, 64]), weights, shape=[1, 8]))
    assert devices(plan(model, system(gpu("fully_connected", max_weight_bytes=256 + 32)))) == "G"
    assert devices(plan(model, system(gpu("fully_connected", max_weight_bytes=256 + 31)))) == "C"


def test_the_summary_tells_a_full_device_from_a_slow_one(tac_opt, tmp_path):
    model = chain("tanh", "neg", "tanh").save(tmp_path / "model.tflite")
    config = system(gpu("tanh", max_partitions=1), device("DSP", ["tanh"], 500))
    expected = (
        "GPU: supported, but no faster within its limits; DSP: supported, but no faster overall"
    )
    assert expected in tac_opt(model, tac_opt.config(config), "--pin-op=neg=CPU").stderr
