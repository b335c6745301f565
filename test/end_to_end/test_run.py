"""`tac-runtime run`. No test depends on how long anything takes."""

import json

import numpy as np
import pytest
from graphs import chain, counter, loop
from runtime_command import DELEGATE, Runtime
from systems import device, system

from tac_opt import Backend, run
from tac_opt.profiling.running import load_sequences
from tac_opt.runtimes.program import open_schedule


@pytest.fixture
def runtime(tmp_path):
    return Runtime(tmp_path)


def emit(tac_opt, model, **fields):
    npu = device("NPU", ["neg"], cost_us=2, launch_us=5, **fields)
    return tac_opt.plan(
        model.save(tac_opt.folder / "m.tflite"), system(npu), "--emit-devices=out", "--simplify=off"
    )


def test_report_json_and_trace(tac_opt, runtime, tmp_path):
    plan = emit(tac_opt, chain("abs", "neg", "neg", "abs"), runtime={"kernels": "reference"})
    report = runtime("run", "out", "--runs=4", "--json=r.json", "--trace=t.json").stdout
    assert "The predictions for CPU are not from a profile" in report
    result = json.loads((tmp_path / "r.json").read_text())
    assert result["backends"] == {"CPU": "xnnpack", "NPU": "reference"}
    [timing] = result["timings"]
    steps = timing["partitions"]
    assert [(s["device"], s["predicted_us"]) for s in steps] == [
        ("CPU", 100),
        ("NPU", 9),
        ("CPU", 100),
    ]
    assert (timing["runs"], timing["predicted_us"]) == (4, plan["total_us"])
    assert timing["measured_us"] == pytest.approx(
        sum(s["measured_us"] + s["moves_us"] for s in steps)
    )

    events = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    tracks = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    predicted = [
        (tracks[e["tid"]], e["ts"], e["dur"]) for e in events if e["ph"] == "X" and e["pid"] == 2
    ]
    assert predicted == [
        ("CPU (xnnpack)", 0, 100),
        ("NPU (reference)", 100, 9),
        ("CPU (xnnpack)", 109, 100),
        ("Moves", 209, 2),
    ]


@pytest.mark.parametrize("make", [loop, counter])
def test_steps_and_moves_add_up_to_the_plan(tac_opt, tmp_path, make):
    plan = emit(tac_opt, make())
    [timing] = run(tmp_path / "out", runs=1).timings
    moves = sum(move["cost_us"] for move in plan["subgraphs"][0]["transfers"])
    assert moves > 0
    assert sum(step.predicted_us for step in timing.partitions) + moves == plan["total_us"]


def test_timed_runs_move_the_real_values(tac_opt, tmp_path):
    emit(tac_opt, chain("abs", "neg", "exp"))
    program = open_schedule(tmp_path / "out")
    zeros, twos = np.zeros((1, 8, 8, 8), np.float32), np.full((1, 8, 8, 8), 2, np.float32)
    [sequence] = load_sequences(program, dict.fromkeys(program.models, Backend()), [zeros]).values()
    (first, _), _, (last, _) = sequence._steps
    first.feed([twos])
    sequence.run()
    output = sequence.sequence.steps[-1].entry.graph.outputs[0]
    np.testing.assert_allclose(last.copy(output), np.exp(-twos), rtol=1e-5)


def test_a_delegate_is_loaded_only_when_the_user_names_it(tac_opt, runtime, tmp_path):
    emit(tac_opt, chain("abs", "neg"), runtime={"kernels": "optimized", "delegate": DELEGATE.name})
    assert "only tac-runtime run --device=NPU=PATH loads" in runtime.fails("run", "out")
    runtime("run", "out", "--runs=1", f"--device=NPU={DELEGATE},mark=ran")
    assert (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["out", "d.npy"], "its shape is [3], but input 'x' takes [1, 8, 8, 8]"),
        (["out", "--device=NPU=libmissing.so"], "cannot load it as a delegate"),
        (["out", "--device=GPU=xnnpack"], "no model for device 'GPU'"),
        (["out", "--runs=0"], "--runs is 0"),
        (["out", "--json=out/schedule.json"], "this is also an input"),
        (["m.tflite"], "write the folder with tac-opt --emit-devices"),
    ],
)
def test_bad_arguments(tac_opt, runtime, tmp_path, arguments, message):
    emit(tac_opt, chain("abs", "neg"))
    np.save(tmp_path / "d.npy", np.ones((2, 3)))
    assert message in runtime.fails("run", *arguments, "--trace=t.json")


def test_interrupt(tac_opt, runtime):
    emit(tac_opt, chain("abs", "neg"))
    runtime.is_interrupted("run", "out", "--runs=1000000000", "--trace=t.json")
