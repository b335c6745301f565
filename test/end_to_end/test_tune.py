"""`tac-runtime tune`, and the price on noise that it hands to the solver."""

import json
import shlex

import numpy as np
import pytest
from inference import invoke, load
from runtime_command import Runtime
from systems import device, system

from tac_opt import calibrate, tune, verify
from tac_opt.model_builder import Model, table

WIDTH = 16
LAYERS = 5
NOISY = 2
COSTS = {
    "default": {"fixed_us": 1},
    "ops": {"fully_connected": {"fixed_us": 100, "precisions": {"i8": {"fixed_us": 10}}}},
}
SYSTEM = {"host": "CPU", "devices": [{"name": "CPU", "target": "cpu", "cost_model": COSTS}]}


@pytest.fixture
def runtime(tmp_path):
    """Five rotations. One gives its last result a huge offset, which the last drops."""
    rng, model = np.random.default_rng(0), Model()
    graph = model.main
    x = graph.input([1, WIDTH], name="x")
    for layer in range(LAYERS):
        weights, bias = np.linalg.qr(rng.normal(size=(WIDTH, WIDTH)))[0], np.zeros(WIDTH)
        if layer == NOISY:
            bias[-1] = 60
        if layer == NOISY + 1:
            weights[:, -1] = 0
        operands = x, graph.constant(weights), graph.constant(bias)
        options = table("FullyConnectedOptions")
        x = graph.op("fully_connected", *operands, options=options, name=f"layer{layer}")
    graph.returns(x)
    model.save(tmp_path / "m.tflite")
    samples = rng.uniform(-1, 1, (128, WIDTH)).astype(np.float32)
    np.savez(tmp_path / "d.npz", x=samples, y=rng.integers(0, WIDTH, 128))
    np.save(tmp_path / "held_out.npy", samples[64:])
    (tmp_path / "system.json").write_text(json.dumps(SYSTEM))
    return Runtime(tmp_path)


def precisions(plan):
    ops = plan["subgraphs"][0]["ops"]
    return [op["precision"] for op in ops if op["op"] == "fully_connected"]


def test_floors_are_met_and_a_tighter_one_is_never_faster(runtime, tmp_path):
    model, output, times = tmp_path / "m.tflite", tmp_path / "o.tflite", []
    for floor in (5, 30, 300):
        result = tune(model, tmp_path / "d.npz", tmp_path / "system.json", output, min_snr_db=floor)
        measured = verify(model, output, tmp_path / "held_out.npy", layers=False).min_snr_db
        assert measured == pytest.approx(result.chosen.snr_db)
        assert measured >= floor
        assert result.chosen in result.frontier
        times.append(result.chosen.predicted_us)
    assert times == sorted(set(times))


def test_only_the_noisy_ops_stay_float_and_the_plan_can_be_built_again(runtime, tac_opt, tmp_path):
    flags = ["--min-snr=30", "-o", "o.tflite", "--report=p.json", "--save-calibration=c.json"]
    report = runtime("tune", "m.tflite", "d.npz", "--config=system.json", *flags).stdout
    assert "calibrated on 64 samples and measured on 64 others" in report
    assert precisions(json.loads((tmp_path / "p.json").read_text())) == [
        "i8",
        "i8",
        "f32",
        "f32",
        "i8",
    ]
    _, *command = shlex.split(report.partition("To build it again: ")[2])
    tac_opt(*command, "-o", "again.tflite")
    assert (tmp_path / "again.tflite").read_bytes() == (tmp_path / "o.tflite").read_bytes()


def test_it_says_when_only_float_will_do(runtime, tmp_path):
    flags = ["--config=system.json", "--min-snr=200", "--json=t.json", "--emit-devices=out"]
    assert "Only float meets the floor" in runtime("tune", "m.tflite", "d.npz", *flags).stdout
    assert json.loads((tmp_path / "t.json").read_text())["chosen"]["snr_db"] == "inf"
    assert (tmp_path / "out/CPU.tflite").exists()


def test_a_pin_may_need_ops_quantized(runtime, tmp_path):
    npu = device("NPU", [])
    npu["target"]["ops"] = {"fully_connected": {"types": ["i8"]}}
    (tmp_path / "system.json").write_text(json.dumps(system(npu)))
    arguments = tmp_path / "m.tflite", tmp_path / "d.npz", tmp_path / "system.json"
    result = tune(*arguments, min_snr_db=25, flags=["--pin=layer0=NPU"])
    assert result.as_written is None
    assert min(point.quantized_ops for point in result.frontier) >= 1


def test_a_flag_does_not_rule_out_the_plan_without_rewrites(runtime, tmp_path):
    arguments = tmp_path / "m.tflite", tmp_path / "d.npz", tmp_path / "system.json"
    result = tune(*arguments, min_snr_db=300, flags=["--rewrites=on"])
    assert [flag for flag in result.flags if "rewrites" in flag] == ["--rewrites=off"]


def test_top1_floor(runtime, tmp_path):
    source, samples = load(tmp_path / "m.tflite"), np.load(tmp_path / "d.npz")["x"]
    labels = [invoke(source, [sample[None]])[0].argmax() for sample in samples]
    arguments = tmp_path / "m.tflite", tmp_path / "d.npz", tmp_path / "system.json"
    strict, loose = (tune(*arguments, max_top1_drop=drop, labels=labels) for drop in (4, 60))
    assert strict.source_top1 == 100
    assert strict.chosen.top1 >= 96 > loose.chosen.top1
    assert loose.chosen.predicted_us < strict.chosen.predicted_us < strict.as_written.predicted_us


@pytest.mark.parametrize(("price", "last"), [(0, "i8"), (80, "i8"), (100, "f32")])
def test_an_op_is_quantized_while_that_saves_more_than_its_price(
    runtime, tac_opt, tmp_path, price, last
):
    ranges = calibrate(tmp_path / "m.tflite", tmp_path / "d.npz")
    ops = ranges["subgraphs"][0]["ops"]
    ops[0]["keep_float"], ops[-1]["sensitivity"] = True, 1
    (tmp_path / "c.json").write_text(json.dumps(ranges))
    flags = ["--precision=auto", "--calibration=c.json", f"--noise-price={price}"]
    plan = tac_opt.plan("m.tflite", "system.json", *flags)
    assert precisions(plan) == ["f32", "i8", "i8", "i8", last]
    assert plan["total_us"] == {"i8": 142, "f32": 232}[last]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["d.npz"], "there is no floor"),
        (["d.npz", "--min-snr=nan"], "out of range"),
        (["wrong.npy", "--min-snr=1"], "its shape is [3], but input 'x' takes [1, 16]"),
        (["d.npz", "--min-snr=1", "--samples=1"], "each part needs at least one"),
        (["held_out.npy", "--max-top1-drop=1"], "needs labels"),
        (["held_out.npy", "--max-top1-drop=1", "--labels=d.npz"], "128 labels for 64 samples"),
        (["d.npz", "--max-top1-drop=1", "--labels=held_out.npy"], "these are not labels"),
        (["d.npz", "--min-snr=1", "--config=pixel5"], "did you mean 'pixel4'"),
        (["d.npz", "--min-snr=1", "--flag=--pin=nothing=CPU"], "matches no op"),
        (["d.npz", "--min-snr=1", "--flag=--precision=auto"], "tune sets that itself"),
        (["d.npz", "--min-snr=1", "--report=r.txt"], "the extension picks"),
        (["d.npz", "--min-snr=1", "--emit-devices=d.npz"], "name a folder"),
        (["d.npz", "--min-snr=1", "--emit-devices=.", "--json=schedule.json"], "choose another"),
        (["d.npz", "--min-snr=1", "--report=o.tflite"], "choose another output file"),
    ],
)
def test_bad_arguments(runtime, tmp_path, arguments, message):
    np.save(tmp_path / "wrong.npy", np.ones((4, 3)))
    flags = ["-o", "o.tflite", *["--config=system.json"] * ("--config=pixel5" not in arguments)]
    assert message in runtime.fails("tune", *flags, "m.tflite", *arguments)


def test_interrupt(runtime):
    flags = ["--config=system.json", "--min-snr=30", "-o", "o.tflite"]
    runtime.is_interrupted("tune", "m.tflite", "d.npz", *flags)
