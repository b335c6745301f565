"""Files that each release wrote or read still open whole. Never regenerate a folder: add one."""

import json

import numpy as np
import pytest
from conftest import ROOT
from contents import contents, metadata
from native_runs import Native, assert_same_bits, entries_of, python_outputs

from tac_opt import run, study, verify
from tac_opt.runtimes.model import Model

pytestmark = pytest.mark.parametrize(
    "saved", sorted(ROOT.glob("test/saved/*")), ids=lambda folder: folder.name
)


def includes(new, old):
    """Later versions may add keys."""
    if isinstance(old, dict):
        return all(key in new and includes(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(includes, new, old))
    return new == (pytest.approx(old) if isinstance(old, float) else old)


@pytest.mark.parametrize("name", ["features.mlir", "features.mlirbc"])
def test_mlir(tac_opt, tmp_path, saved, name):
    tac_opt(saved / name, "-o", "model.tflite")
    assert contents(tmp_path / "model.tflite") == contents(saved / "features.tflite")


def test_placed_bytecode_keeps_its_placement(tac_opt, tmp_path, saved):
    tac_opt(saved / "placed.mlirbc", "-o", "model.tflite")
    placement = json.loads(metadata(tmp_path / "model.tflite")["tac_placement"])
    devices = [placement["devices"][index] for index in placement["subgraphs"][0]["device"]]
    plan = json.loads((saved / "plan.json").read_text())
    assert devices == [op["device"] for op in plan["subgraphs"][0]["ops"]]
    assert verify(saved / "model.tflite", tmp_path / "model.tflite", layers=False).min_snr_db > 80


def test_config_gives_the_same_plan_and_schedule(tac_opt, tmp_path, saved):
    plan = tac_opt.plan(saved / "model.tflite", str(saved / "system.json"), "--emit-devices=out")
    old = json.loads((saved / "plan.json").read_text())
    assert includes(plan | {"config": "system.json", "model": "model.tflite"}, old)
    schedules = [folder / "schedule.json" for folder in (tmp_path / "out", saved / "devices")]
    new, old = (json.loads(path.read_text()) for path in schedules)
    assert includes(new["entries"], old["entries"])


def test_calibration_gives_the_same_numbers(tac_opt, tmp_path, saved):
    ranges = f"--calibration={saved / 'ranges.json'}"
    tac_opt(saved / "model.tflite", "--quantize=int8", ranges, "-o", "int8.tflite")
    assert verify(saved / "int8.tflite", tmp_path / "int8.tflite", layers=False).min_snr_db > 80


def test_plan_can_be_compared(tac_opt, tmp_path, saved):
    tac_opt.plan(saved / "model.tflite", str(saved / "system.json"), "--pin-op=gelu=CPU")
    assert study("diff", [saved / "plan.json", saved / "plan.json"]).rows == []
    assert "gelu" in str(study("diff", [saved / "plan.json", tmp_path / "plan.json"]).rows)


def test_schedules_run(saved, tmp_path):
    graph = Model(saved / "model.tflite").graphs[0]
    x = np.random.default_rng(0).random(graph.tensors[graph.inputs[0]].shape, np.float32)
    for folder in (file.parent for file in sorted(saved.glob("*/schedule.json"))):
        assert verify(saved / "model.tflite", folder, layers=False).min_snr_db > 80
        assert "reference" in run(folder, runs=1).backends["NPU"]
        [entry] = entries_of(folder)
        inputs, flags = {entry["inputs"][0]: x}, ["--device=NPU=xnnpack", "--frames=5"]
        actual = Native(tmp_path).outputs(inputs, *flags, folder=folder)
        assert_same_bits(actual, python_outputs(folder, entry, inputs))


def test_recipe_and_throughput_plan(tac_opt, tmp_path, saved):
    if not (saved / "recipe.json").exists():
        pytest.skip("this release had neither")
    tac_opt(saved / "model.tflite", f"--recipe={saved / 'recipe.json'}", "-o", "new.tflite")
    assert verify(saved / "recipe.tflite", tmp_path / "new.tflite", layers=False).min_snr_db > 80
    assert "period goes" in str(study("diff", [saved / "plan.json", saved / "pipeline.json"]).notes)
