"""Plans whose devices work at once: branches that overlap, and pipelines."""

import collections
import itertools
import json
import random

import concurrent_models as models
import graphs
import numpy as np
import pytest
import random_plans
from concurrent_models import emit, twins, with_b_for
from native_runs import Native, entries_of, python_outputs
from systems import device, system

from tac_opt import calibrate, study, verify
from tac_opt.runtimes.model import Model

THROUGHPUT = "--objective=throughput"


def busy_times(plan, config):
    """The time of each device and link for one frame, from the plan's rows."""
    linked = {frozenset(link["between"]) for link in config["links"]}
    busy = collections.Counter()
    for graph in plan["subgraphs"]:
        for row in graph["partitions"]:
            busy[row["device"]] += (row["launch_us"] + row["compute_us"]) * graph["runs"]
        for move in graph["transfers"]:
            if (ends := frozenset((move["from"], move["to"]))) in linked:
                busy[ends] += move["cost_us"] * graph["runs"]
    return busy


def check_schedule(graph):
    """No device does two things at once, nothing starts early, and the total is the last end."""
    rows, moves = graph["partitions"], graph["transfers"]
    ends = [r["start_us"] + r["launch_us"] + r["compute_us"] + r.get("bodies_us", 0) for r in rows]
    for index, row in enumerate(rows):
        same_device = [i for i in range(index) if rows[i]["device"] == row["device"]]
        ready = max((ends[i] for i in row["reads"] + row.get("after", []) + same_device), default=0)
        received = sum(move["cost_us"] for move in moves if move["before"] == index)
        assert row["start_us"] >= ready + received - 1e-3
    last = max(ends + [move["start_us"] + move["cost_us"] for move in moves])
    assert graph["total_us"] == pytest.approx(last, abs=1e-3)


def check_run(folder):
    """tac-run's threads and shared buffers give what the steps give one at a time."""
    # The random models' loops never end.
    if len(Model(folder / "m.tflite", trusted=True).graphs) > 1:
        return
    [entry] = entries_of(folder / "out")
    inputs = {name: np.random.default_rng(0).random((1, 8), np.float32) for name in entry["inputs"]}
    actual = Native(folder).outputs(inputs, "--frames=20")
    expected = python_outputs(folder / "out", entry, inputs)
    assert sorted(map(bytes, actual.values())) == sorted(map(bytes, expected.values()))


@pytest.mark.parametrize("length", [3, 40])
def test_branches_overlap_only_on_a_concurrent_system(tac_opt, tmp_path, length):
    serial = emit(tac_opt, models.branches(length), twins())
    assert serial["total_us"] == 100 * (2 * length + 2)
    assert "serial_us" not in serial
    assert "concurrent" not in entries_of(tmp_path / "out")[0]

    plan = emit(tac_opt, models.branches(length), twins(concurrent=True))
    assert plan["serial_us"] == serial["total_us"]
    assert (
        100 * (length + 2) <= plan["lower_bound_us"] <= plan["total_us"] <= 100 * (length + 2) + 2
    )
    check_schedule(plan["subgraphs"][0])
    x = np.float32([[1, 2, 3, 4]])
    assert Native(tmp_path).outputs({"x": x})["y"].tolist() == (x * x - x).tolist()
    assert verify(tmp_path / "m.tflite", tmp_path / "out", layers=False).min_snr_db == np.inf


def test_a_device_runs_two_partitions_in_a_row_so_as_to_wait_late(tac_opt):
    pins = ["--pin-op=reshape=CPU", "--pin-op=add=CPU"]
    plan = emit(tac_opt, models.branches(3), twins(concurrent=True), *pins)
    devices = [row["device"] for row in plan["subgraphs"][0]["partitions"]]
    assert (plan["total_us"], plan["optimal"], devices.count("CPU")) == (502, True, 3)
    summary = tac_opt("m.tflite", "--config=config.json", "--rewrites=off", *pins).stderr
    assert "Devices work at once; the best serial plan takes 800.0 us." in summary


def test_overlap_must_pay_for_its_waits_and_launches(tac_opt):
    slow_to_wake = twins(concurrent=True, wake_us=150)
    slow_to_launch = system(device("B", None, 100, launch_us=300), concurrent=True)
    for config in (slow_to_wake, slow_to_launch):
        plan = emit(tac_opt, models.branches(3), config)
        assert (plan["total_us"], "overlaps" in plan["subgraphs"][0]) == (800, False)


def test_composites_baselines_and_limits_on_memory_keep_plans_serial(tac_opt):
    config = twins(concurrent=True)
    assert emit(tac_opt, models.branches(3), config, "--composites")["total_us"] == 800
    assert emit(tac_opt, models.branches(3), config, "--max-memory=9999")["total_us"] == 800
    plan = emit(tac_opt, models.branches(3), config, "--strategy=host")
    assert (plan["total_us"], plan["optimal"]) == (800, False)


def test_a_chain_keeps_its_proof_on_a_concurrent_system(tac_opt):
    plan = emit(tac_opt, graphs.chain(*["abs", "neg"] * 40), with_b_for("abs", concurrent=True))
    assert (plan["optimal"], plan["total_us"]) == (True, plan["serial_us"])


@pytest.mark.parametrize("ops", [6, 300])
def test_a_pipeline_shares_a_chain_with_the_fewest_cuts(tac_opt, ops):
    config = system(device("B", None, 100), device("C", None, 100))
    plan = emit(tac_opt, graphs.chain(*["abs"] * ops), config, THROUGHPUT)
    assert plan["period_us"] == 100 * ops / 3
    assert plan["period_us"] * 0.999 < plan["lower_bound_us"] <= plan["period_us"]
    assert plan["total_us"] <= 100 * ops + 4


def test_a_slow_link_sets_the_period(tac_opt):
    chain = graphs.chain("abs", "abs", "abs", "abs")
    assert emit(tac_opt, chain, twins(latency_us=150), THROUGHPUT)["period_us"] == 300
    assert emit(tac_opt, chain, twins(latency_us=250), THROUGHPUT)["period_us"] == 400


def test_the_next_frame_cannot_enter_while_a_device_holds_its_state(tac_opt):
    config = system(device("B", ["neg"], 500))
    plan = emit(tac_opt, models.counter(), config, THROUGHPUT, "--pin-op=neg=B")
    assert plan["period_us"] > max(busy_times(plan, config).values())
    assert "B" not in busy_times(emit(tac_opt, models.counter(), config, THROUGHPUT), config)


def test_a_pipeline_gives_each_device_the_format_that_it_needs(tac_opt, tmp_path):
    def accelerator(name, precision, cost_us):
        own = device(name, ["conv_2d", "quantize", "dequantize"], cost_us)
        own["target"]["ops"]["conv_2d"] = {"require": {"type": f"op.precision == '{precision}'"}}
        own["cost_model"]["ops"] = {kind: {"fixed_us": 0} for kind in ("quantize", "dequantize")}
        return own

    source = graphs.chain(*["conv_2d"] * 6).save(tmp_path / "m.tflite")
    calibrate(source, np.random.default_rng(0).random((8, 1, 8, 8, 8)), tmp_path / "c.json")
    config = system(accelerator("NPU", "i8", 80), accelerator("GPU", "f32", 100), host_us=5000)
    flags = ["--precision=auto", "--calibration=c.json", "--min-snr=off", "--rewrites=off"]
    plan = tac_opt.plan(source, config, THROUGHPUT, *flags)
    assert plan["lower_bound_us"] <= plan["period_us"] == 300
    (tmp_path / "pipeline.json").write_text(json.dumps(plan))
    assert tac_opt.plan(source, config, *flags)["total_us"] < 490
    notes = study("diff", [tmp_path / "plan.json", tmp_path / "pipeline.json"]).notes
    assert any("period goes from" in note and "to 300.0 us" in note for note in notes)


def test_a_small_graph_gets_the_same_period_in_any_order(tac_opt):
    """B can take two neg ops only if they are listed together."""
    config = system(device("B", ["neg"], 100, launch_us=150, max_partitions=1))
    periods = set()
    for kinds in set(itertools.permutations(["abs", "abs", "neg", "neg"])):
        model = models.Model()
        x = model.main.input([4])
        model.main.returns(*(model.main.op(kind, x) for kind in (*kinds, "abs", "neg")))
        periods.add(emit(tac_opt, model, config, THROUGHPUT)["period_us"])
    assert periods == {400}


def test_a_loop_counts_on_the_device_of_its_op(tac_opt):
    plan = emit(tac_opt, graphs.loop(), twins(), THROUGHPUT, "--trip-count=3")
    assert plan["period_us"] == max(busy_times(plan, twins()).values()) == 1300


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "needs a system to plan for"),
        (["--config=pixel4", "--max-memory=9"], "several in"),
        (["--config=pixel4", "--composites"], "--emit-devices"),
    ],
)
def test_throughput_needs_a_system_and_separate_models(tac_opt, flags, message):
    source = models.chain().save(tac_opt.folder / "m.tflite")
    assert message in tac_opt.fails(source, THROUGHPUT, "-o", "o.tflite", *flags)


@pytest.mark.parametrize("seed", range(40))
def test_random_plans_are_true_and_never_worse_than_serial(tac_opt, tmp_path, seed):
    rng = random.Random(seed)
    source, config = random_plans.random_model(rng), random_plans.random_system(rng)
    source = source.save(tmp_path / "m.tflite")
    (tmp_path / "ignoring.mlir").write_text(random_plans.DECOMPOSITION)
    serial = tac_opt.plan(source, config, "--emit-devices=out")
    plan = tac_opt.plan(source, config | {"concurrent": True}, "--emit-devices=out")
    assert plan["lower_bound_us"] <= plan["total_us"] <= serial["total_us"]
    if plan["subgraphs"][0].get("overlaps"):
        check_schedule(plan["subgraphs"][0])
    check_run(tmp_path)
    pipeline = tac_opt.plan(source, config, THROUGHPUT, "--emit-devices=out")
    assert pipeline["lower_bound_us"] <= pipeline["period_us"] <= serial["total_us"]
    assert pipeline["period_us"] >= max(busy_times(pipeline, config).values()) - 1e-3
    check_run(tmp_path)
