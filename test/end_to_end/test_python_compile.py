"""The keywords of `tac_opt.compile`, and the plan's keys as fields."""

import json
import math

import pytest
from conftest import EXAMPLE
from contents import op_kinds
from graphs import chain
from hard_models import WIDTH, perceptron, token_samples, transformer

import tac_opt as package


@pytest.fixture
def layers(tmp_path):
    return perceptron(WIDTH, WIDTH, WIDTH, WIDTH).save(tmp_path / "layers.tflite")


def precisions(plan):
    return {op.name: op.precision for op in plan.subgraphs[0] if op.op == "fully_connected"}


def test_simplify_and_input_shapes(layers, tmp_path):
    model = chain("neg", "neg").save(tmp_path / "m.tflite")
    package.compile(model, output=tmp_path / "same.tflite", simplify=False)
    assert op_kinds(tmp_path / "same.tflite") == ["neg", "neg"]

    stored = package.compile(layers)
    assert stored.json["config"] == "litert-cpu"
    doubled = package.compile(layers, input_shapes={"x": (32, WIDTH)})
    assert doubled.peak_bytes == 2 * stored.peak_bytes
    assert package.compile(layers, input_shapes=[f"x=32x{WIDTH}"]).json == doubled.json
    with pytest.raises(package.TacError, match="nothing"):
        package.compile(layers, input_shapes={"nothing": (1, WIDTH)})


def test_keywords_write_what_the_flags_write(tac_opt, layers, tmp_path):
    plan = package.compile(
        layers,
        "litert-cpu",
        tmp_path / "python.tflite",
        simplify=True,
        quantize="int4",
        schemes={"layer[12]": "dynamic", "layer2": "float"},
        min_snr_db=-math.inf,
    )
    flags = "--quantize=int4", "--scheme=layer[12]=dynamic", "--scheme=layer2=float"
    tac_opt(layers, "--config=litert-cpu", *flags, "--min-snr=off", "-o", "flags.tflite")
    assert (tmp_path / "python.tflite").read_bytes() == (tmp_path / "flags.tflite").read_bytes()
    assert precisions(plan) == {"layer0": "hybrid", "layer1": "hybrid", "layer2": "f32"}
    assert plan.file_bytes == (tmp_path / "python.tflite").stat().st_size


def test_recipe(layers, tmp_path):
    config = {"weight_tensor_config": {"num_bits": 8}, "compute_precision": "INTEGER"}
    entry = {"regex": "layer1", "operation": "*", "algorithm_key": "min_max_uniform_quantize"}
    (tmp_path / "recipe.json").write_text(json.dumps([entry | {"op_config": config}]))
    plan = package.compile(layers, recipe=tmp_path / "recipe.json")
    assert precisions(plan) == {"layer0": "f32", "layer1": "hybrid", "layer2": "f32"}


def test_floor_widens_ops(tmp_path):
    model, ranges = transformer(1).save(tmp_path / "m.tflite"), tmp_path / "ranges.json"
    package.calibrate(model, token_samples(0, 8), ranges)
    plan = package.compile(model, quantize="int8", calibration=ranges, min_snr_db=25)
    assert (plan.floor_db, plan.noise) == (25, "measured")
    assert plan.expected_snr_db >= 25
    assert plan.widened
    assert all(op.scheme != "int8" and op.reason for op in plan.widened)


def test_size_objective(layers):
    plain, small = package.compile(layers), package.compile(layers, objective="size")
    assert (plain.expected_snr_db, plain.widened) == (None, [])
    assert small.file_bytes < plain.file_bytes / 2


def test_throughput_objective(layers, tmp_path):
    core = {"target": "cpu", "cost_model": {"default": {"fixed_us": 1000}}}
    devices = [core | {"name": "A"}, core | {"name": "B"}]
    config = {"host": "A", "devices": devices, "links": [{"between": ["A", "B"], "latency_us": 1}]}
    (tmp_path / "cores.json").write_text(json.dumps(config))
    assert package.compile(layers, tmp_path / "cores.json").period_us is None
    plan = package.compile(layers, tmp_path / "cores.json", objective="throughput")
    assert plan.period_us == pytest.approx(2000, rel=0.05)
    assert plan.total_us >= 3000


def test_memory_and_firmware(tmp_path):
    plain = package.compile(EXAMPLE, output=tmp_path / "net.cc", io_type="int8", quantize="int8")
    assert plain.json["config"] == "cortex-m"
    assert f"kArenaBytes = {plain.arena_bytes}" in (tmp_path / "net.h").read_text()
    assert max(op.live_bytes for op in plain.subgraphs[0]) <= plain.peak_bytes

    small = package.compile(EXAMPLE, "cortex-m", objective="memory")
    assert small.peak_bytes < package.compile(EXAMPLE, "cortex-m").peak_bytes
    limited = package.compile(EXAMPLE, "cortex-m", max_memory=small.peak_bytes)
    assert limited.peak_bytes <= small.peak_bytes
    with pytest.raises(package.TacError, match="max-memory"):
        package.compile(EXAMPLE, "cortex-m", max_memory=1000)


def test_causes_and_composites(tmp_path):
    plan = package.compile(EXAMPLE, "pixel4", tmp_path / "c.tflite", composites=True)
    assert "stablehlo_composite" in op_kinds(tmp_path / "c.tflite")

    target = {"ops": {"depthwise_conv_2d": None}}
    config = {"extends": "coral", "devices": [{"name": "TPU", "target": target}]}
    (tmp_path / "board.json").write_text(json.dumps(config))
    plan = package.compile(EXAMPLE, tmp_path / "board.json")
    assert plan.causes[0].device == "TPU"
    assert "depthwise_conv_2d" in plan.causes[0].kinds
    assert plan.causes[0].gain_us > 0


def test_study_takes_flags_with_hyphens(layers):
    stored = package.study("compare", layers, config="litert-cpu")
    larger = package.study("compare", layers, config="litert-cpu", input_shape=f"x=64x{WIDTH}")
    assert larger.rows[0].total_us > stored.rows[0].total_us
