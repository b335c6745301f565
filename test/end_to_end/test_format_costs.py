"""The built-in cost models rank number formats as their devices do."""

import numpy as np
import pytest
from graphs import chain
from test_winograd import network

import tac_opt as runtime


def layer_costs(tac_opt, source, system, *flags):
    """Returns the cost of the last convolution in each precision."""
    samples = list(np.random.default_rng(0).normal(0, 1, [2, 1, 26, 29, 2]).astype(np.float32))
    runtime.calibrate(source, samples, tac_opt.folder / "ranges.json", progress=False)
    costs = {}
    for scheme in (None, "dynamic", "int8", "int16x8"):
        chosen = [f"--quantize={scheme}", "--calibration=ranges.json", "--min-snr=off"]
        plan = tac_opt.plan(source, system, *flags, *(chosen if scheme else []))
        *_, row = (row for row in plan["subgraphs"][0]["ops"] if row["op"] == "conv_2d")
        costs[row["precision"]] = row["cost_us"]
    return costs


@pytest.mark.parametrize(
    "system", ["litert-cpu", "pixel4", "gpu-phone", "coral", "galaxy-s24", "galaxy-s25"]
)
def test_16_bits_are_slowest_on_a_cpu(tac_opt, tmp_path, system):
    costs = layer_costs(tac_opt, network().save(tmp_path / "m.tflite"), system, "--strategy=host")
    assert costs["i16"] > 5 * max(costs["f32"], costs["hybrid"], costs["i8"])


@pytest.mark.parametrize("npu", ["galaxy-s24-npu", "galaxy-s25-npu"])
def test_an_npu_is_faster_in_narrower_formats(tac_opt, tmp_path, npu):
    system = {"host": "NPU", "devices": [{"name": "NPU", "target": "cpu", "cost_model": npu}]}
    costs = layer_costs(tac_opt, network().save(tmp_path / "m.tflite"), system)
    assert costs["i8"] < costs["i16"] < costs["f32"]


@pytest.mark.parametrize("name", ["pixel3-gpu", "pixel4-gpu", "galaxy-s25-gpu"])
def test_a_device_that_expands_weights_gains_nothing_from_them(tac_opt, tmp_path, name):
    gpu = {"name": "GPU", "target": "cpu", "cost_model": name}
    source = network().save(tmp_path / "m.tflite")
    costs = layer_costs(tac_opt, source, {"host": "GPU", "devices": [gpu]})
    assert costs["hybrid"] == costs["f32"]


def test_litert_cpu_prices_ops_that_it_does_not_list(tac_opt, tmp_path):
    assert tac_opt.plan(chain("sign").save(tmp_path / "m.tflite"), "litert-cpu")["total_us"] > 0
