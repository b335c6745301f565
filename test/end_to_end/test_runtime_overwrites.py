"""No output of tac-runtime replaces a file that one of its inputs refers to."""

import json

import numpy as np
import pytest
from graphs import chain
from runtime_command import Runtime

from tac_opt.model_builder import Model, table

TUNE = "tune m.tflite d.npy --config=system.json --min-snr=1"
IMPORT = "profile m.tflite --import=p.csv --extends=system.json -o {}"
TUNE_OUTPUTS = ["--json", "--save-calibration", "--report", "-o", "--flag=--overlay"]
PARTS = ["base.json", "target.json", "inner.json", "costs.json", "rules.mlir", "vendor.so"]
DEVICE = {"name": "CPU", "target": "target.json", "cost_model": "costs.json"}
CONFIGS = {
    "system.json": {"extends": "parts/base.json"},
    "parts/base.json": {"host": "CPU", "devices": [DEVICE], "plugins": ["vendor.so"]},
    "parts/target.json": {"extends": "inner.json"},
    "parts/inner.json": {"extends": "cpu", "decompositions": ["rules.mlir"]},
    "parts/costs.json": {"default": {"fixed_us": 1}},
}


@pytest.fixture
def runtime(tmp_path):
    chain("abs", "neg", side=1).save(tmp_path / "m.tflite")
    np.save(tmp_path / "d.npy", np.ones((2, 8)))
    (tmp_path / "p.csv").write_text("index,us\n0,1")
    (tmp_path / "parts").mkdir()
    for name in ("rules.mlir", "vendor.so"):
        (tmp_path / "parts" / name).write_text("// Nothing.")
    for name, content in CONFIGS.items():
        (tmp_path / name).write_text(json.dumps(content))
    return Runtime(tmp_path)


def is_refused(runtime, command):
    return "this is also an input" in runtime.fails(*command.split())


@pytest.mark.parametrize("part", PARTS)
def test_each_part_of_a_config(runtime, part):
    assert is_refused(runtime, IMPORT.format(f"parts/{part}"))
    assert is_refused(runtime, f"{TUNE} --json=parts/{part}")


@pytest.mark.parametrize("flag", TUNE_OUTPUTS)
def test_each_output_of_tune_through_a_link(runtime, tmp_path, flag):
    (tmp_path / "soft.json").symlink_to("parts/costs.json")
    (tmp_path / "hard.json").hardlink_to(tmp_path / "d.npy")
    assert is_refused(runtime, f"{TUNE} {flag}=soft.json")
    assert is_refused(runtime, f"{TUNE} {flag}=hard.json")


def test_a_folder_of_device_models_that_holds_an_input(runtime, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/CPU.tflite").symlink_to("../d.npy")
    assert is_refused(runtime, f"{TUNE} --emit-devices=out")


@pytest.mark.parametrize(
    "command",
    [
        f"{TUNE} --flag=--enable-rewrite=a.mlir,b.mlir --json=b.mlir",
        f"{TUNE} --flag=--enable-rewrite --flag=b.mlir --save-calibration=b.mlir",
        "verify m.tflite --decompose=a.mlir,b.mlir --json=b.mlir",
    ],
)
def test_a_file_in_the_value_of_a_flag(runtime, tmp_path, command):
    (tmp_path / "b.mlir").write_text("// Nothing.")
    assert is_refused(runtime, command)


@pytest.mark.parametrize("command", ["run out", "verify m.tflite out"])
def test_a_model_that_a_schedule_names(runtime, tac_opt, tmp_path, command):
    tac_opt("m.tflite", "--config=pixel4", "--emit-devices=out")
    schedule = tmp_path / "out/schedule.json"
    schedule.write_text(schedule.read_text().replace("CPU.tflite", "host.bin"))
    (tmp_path / "out/CPU.tflite").rename(tmp_path / "out/host.bin")
    assert is_refused(runtime, f"{command} --json=out/host.bin")


def test_the_external_weights_of_a_model(runtime, tmp_path):
    model = Model()
    graph = model.main
    graph.returns(graph.op("add", graph.input([2]), graph.tensor([2], externalBuffer=1)))
    model.root.externalBufferGroups = [table("ExternalBufferGroup", name="weights.bin")]
    model.root.externalBuffers = [table("ExternalBuffer", id=1, group=0, offset=0, length=8)]
    model.save(tmp_path / "parts/m.tflite")
    (tmp_path / "parts/weights.bin").write_bytes(bytes(8))
    assert is_refused(runtime, "profile parts/m.tflite --import=p.csv -o parts/weights.bin")
