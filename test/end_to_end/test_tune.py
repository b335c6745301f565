"""`tac-runtime tune`, and the price on noise that the solver takes."""

import json
import os
import re
import shlex

import numpy as np
import pytest
from inference import invoke, load
from PIL import Image
from runtime_command import Runtime
from systems import device, system
from tuned_models import write_rotations

from tac_opt import SampleFiles, calibrate, tune, verify
from tac_opt.model_builder import Model, table


@pytest.fixture
def runtime(tmp_path):
    write_rotations(tmp_path)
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
        assert measured >= floor + result.chosen.margin_db
        assert result.chosen.file_bytes == output.stat().st_size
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
    assert command[-2:] == ["-o", "o.tflite"]
    tac_opt(*command[:-1], "again.tflite")
    assert (tmp_path / "again.tflite").read_bytes() == (tmp_path / "o.tflite").read_bytes()


def test_the_defaults_need_no_config_and_no_floor(runtime, tmp_path):
    report = runtime("tune", "m.tflite", "d.npz", "-o", "o.tflite", "--json=t.json").stdout
    assert "m.tflite on litert-cpu" in report and "The times are predictions" in report
    result = json.loads((tmp_path / "t.json").read_text())
    assert (result["min_snr_db"], result["source_measured_us"]) == (20, None)
    files = (tmp_path / name for name in ("m.tflite", "o.tflite", "held_out.npy"))
    assert verify(*files, layers=False).min_snr_db >= 20


def test_a_copied_plan_is_the_one_that_its_flags_build(runtime, tac_opt, tmp_path):
    flags = ["--config=system.json", "--min-snr=30", "-o", "o.tflite", "--save-calibration=c.json"]
    report = runtime("tune", "m.tflite", "d.npz", *flags).stdout
    _, *command = shlex.split(report.partition("To build it again: ")[2])
    assert command[-2:] == ["-o", "o.tflite"]
    tac_opt(*command[:-1], "again.tflite")
    assert (tmp_path / "again.tflite").read_bytes() == (tmp_path / "o.tflite").read_bytes()


def test_the_report_gets_the_frontier(runtime, tmp_path):
    arguments = tmp_path / "m.tflite", tmp_path / "d.npz", tmp_path / "system.json"
    result = tune(*arguments, min_snr_db=30, report=tmp_path / "p.json")
    frontier = json.loads((tmp_path / "p.json").read_text())["frontier"]
    assert frontier["floor_db"] == 30
    assert len(frontier["points"]) == len(result.frontier) > 2
    [chosen] = [point for point in frontier["points"] if point["is_chosen"]]
    assert chosen["snr_db"] == pytest.approx(result.chosen.snr_db, abs=0.1)
    assert not chosen["is_timed"]


def test_a_lower_floor_gives_a_smaller_file(tmp_path):
    rng, model, output = np.random.default_rng(0), Model(), tmp_path / "o.tflite"
    operands = model.main.input([1, 128]), model.main.constant(rng.normal(size=(128, 128))), -1
    options = table("FullyConnectedOptions")
    model.main.returns(model.main.op("fully_connected", *operands, options=options))
    source, samples = model.save(tmp_path / "m.tflite"), rng.normal(size=(64, 128))
    sizes = []
    for floor in (10, 30, 300):
        result = tune(source, samples, output=output, min_snr_db=floor, objective="size")
        assert verify(source, output, samples[32:], layers=False).min_snr_db >= floor
        assert result.frontier == sorted(result.frontier, key=lambda point: point.file_bytes)
        sizes.append(output.stat().st_size)
    assert sizes[0] < 0.2 * sizes[2] < sizes[1] < 0.35 * sizes[2]


@pytest.mark.parametrize("count", [2, 4])
def test_few_samples_get_a_wide_margin(runtime, tmp_path, count):
    arguments = tmp_path / "m.tflite", tmp_path / "d.npz", tmp_path / "system.json"
    result = tune(*arguments, min_snr_db=0, samples=count)
    assert result.calibration_samples == result.held_out_samples == count // 2
    assert result.chosen.quantized_ops > 0
    assert result.chosen.snr_db >= result.chosen.margin_db >= 1


def test_photos_in_a_subfolder_for_each_class(runtime, tmp_path):
    model = Model()
    graph = model.main
    pixel = graph.input([1, 1, 1, 3])
    graph.returns(graph.op("reshape", pixel, graph.constant([1, 3], "int32"), shape=[1, 3]))
    model.save(tmp_path / "colours.tflite")
    for number, colour in enumerate(("red", "lime", "blue")):
        (tmp_path / f"photos/{number}").mkdir(parents=True)
        for name in "ab":
            Image.new("RGB", (4, 4), colour).save(tmp_path / f"photos/{number}/{name}.png")
    command = "tune", "colours.tflite", "photos", "--max-top1-drop=0"
    runtime(*command, "--bgr", "--json=t.json")
    assert json.loads((tmp_path / "t.json").read_text())["source_top1"] == pytest.approx(100 / 3)
    photos = SampleFiles(tmp_path / "photos", std=255)
    assert tune(tmp_path / "colours.tflite", photos, max_top1_drop=0).source_top1 == 100
    for flag in ("--json", "--save-calibration", "-o"):
        assert "also an input" in runtime.fails(*command, flag, "photos/1/a.png")


def test_float_plans_do_without_the_flags_of_quantizing(runtime, tmp_path):
    arguments = tmp_path / "m.tflite", tmp_path / "d.npz", tmp_path / "system.json"
    flags = ["--keep-float", "layer0", f"--overlay={tmp_path / 'overlay.json'}"]
    result = tune(*arguments, min_snr_db=5, flags=flags)
    assert (result.as_written.quantized_ops, result.chosen.quantized_ops) == (0, 4)
    assert (tmp_path / "overlay.json").exists()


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


def test_a_floor_that_a_pin_rules_out(runtime, tmp_path):
    npu = device("NPU", [])
    npu["target"]["ops"] = {"fully_connected": {"types": ["i8"]}}
    (tmp_path / "system.json").write_text(json.dumps(system(npu)))
    flags = ["--config=system.json", "--min-snr=90", "--flag=--pin=layer0=NPU", "-o", "o.tflite"]
    message = runtime.fails("tune", "m.tflite", "d.npz", *flags)
    assert re.search(r"no plan meets the floor, and the best has \d+\.\d dB", message)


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
        (["d.npz", "--min-snr=high"], "not a number of decibels"),
        (["d.npz", "--objective=power"], "invalid choice"),
        (["d.npz", "--mean=1"], "is for photos or sound"),
        (["d.npz", "--flag=--min-snr=3"], "tune sets that itself"),
        (["d.npz", "--flag=--keep-float=("], "--keep-float=("),
        (["d.npz", "--save-calibration=c", "--json=c.stats"], "choose another output file"),
        (["d.npz", "--save-calibration=c", "--flag=--overlay=c.stats"], "choose another output"),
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

    def has_started(scratch):
        return len(list(os.walk(scratch))) > 2

    runtime.is_interrupted("tune", "m.tflite", "d.npz", *flags, until=has_started, after_seconds=0)
