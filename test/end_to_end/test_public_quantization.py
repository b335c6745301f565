"""Quantization of the public models, from a folder named `shared` beside the project."""

import json

import numpy as np
import pytest
from contents import op_kinds
from test_public_models import SHARED, compare_models, runs

import tac_opt as runtime
from tac_opt.litert import interpreter, load

SCHEMES = ["int8", "uint8", "int16x8", "dynamic", "weight-only", "fp16"]
FLOAT_MODELS = [
    SHARED / "models" / entry["file"]
    for entry in json.loads((SHARED / "models/manifest.json").read_text())
    if entry["runs"] and entry["precision"].startswith(("float", "fp16"))
]


@pytest.fixture
def calibrate(tmp_path):
    def on_random_samples(model, count):
        details = interpreter.Interpreter(str(model)).get_input_details()
        rng = np.random.default_rng(1)

        def sample(detail):
            if detail["dtype"] == np.float32:
                return rng.random(detail["shape"], np.float32)
            return compare_models.sample(rng, detail)

        samples = [{detail["name"]: sample(detail) for detail in details} for _ in range(count)]
        runtime.calibrate(model, samples, tmp_path / "ranges.json", progress=False)
        return "--calibration=ranges.json"

    return on_random_samples


def snr(source, compiled, kernels="optimized", samples=16):
    options = {"layers": False, "kernels": kernels, "samples": samples, "progress": False}
    return runtime.verify(source, compiled, **options).min_snr_db


def output_shapes(path, kernels):
    """Each with whether its values are finite."""
    loaded = load(kernels, model_path=str(path))
    loaded.allocate_tensors()
    rng = np.random.default_rng(0)
    for detail in loaded.get_input_details():
        values = compare_models.sample(rng, detail)
        # A lone float may be read as a size, and XNNPACK runs nothing of size 0.
        if values.dtype == np.float32 and values.size == 1:
            values[...] = 2
        loaded.set_tensor(detail["index"], values)
    loaded.invoke()
    outputs = [loaded.get_tensor(detail["index"]) for detail in loaded.get_output_details()]
    return [(x.shape, x.dtype.kind != "f" or bool(np.isfinite(x).all())) for x in outputs]


@pytest.mark.parametrize("model", FLOAT_MODELS, ids=lambda path: path.stem)
def test_every_scheme_runs_with_and_without_xnnpack(tac_opt, tmp_path, calibrate, model):
    if not runs(model):
        pytest.skip("the installed runtime does not run the source")
    ranges = calibrate(model, 2)
    expected = output_shapes(model, "optimized")
    for scheme in SCHEMES:
        result = tac_opt.attempt(model, f"--quantize={scheme}", ranges, "-o", f"{scheme}.tflite")
        if "does not apply, since the model's layers are i8" in result.stderr:
            continue
        assert result.returncode == 0, result.stderr
        tac_opt(f"{scheme}.tflite", "-tac-verify-scales", "-o", "checked.mlirbc")
        for kernels in ("optimized", "xnnpack"):
            assert output_shapes(tmp_path / f"{scheme}.tflite", kernels) == expected, scheme


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ("branch_never_calibrated", "no sample reached the subgraph 'else'"),
        ("dead_relu", "at 'dead'"),
        ("tiny_weights_large_bias", "quantized 2 ops"),
        ("shared_bias", "quantized 4 ops"),
        ("scores_beside_boxes", "at 'detections': this concatenation stays float"),
        ("attention_mask", "at 'mask'"),
    ],
)
def test_case_reaches_20_db(tac_opt, tmp_path, calibrate, case, message):
    model = SHARED / "cases" / f"{case}.tflite"
    log = tac_opt(model, "--quantize=int8", calibrate(model, 100), "-o", "out.tflite").stderr
    assert message in log
    assert "quantize" in op_kinds(tmp_path / "out.tflite")
    assert all(snr(model, tmp_path / "out.tflite", k) >= 20 for k in ("optimized", "xnnpack"))


def test_state_that_grows_without_bound_stays_right(tac_opt, tmp_path, calibrate):
    model = SHARED / "cases/state_read_write_read.tflite"
    log = tac_opt(model, "--quantize=int8", calibrate(model, 100), "-o", "out.tflite").stderr
    assert "grows so far over a stream" in log
    assert all(snr(model, tmp_path / "out.tflite", k) >= 20 for k in ("optimized", "xnnpack"))


@pytest.mark.parametrize("model", sorted(SHARED.glob("models/*.tflite")), ids=lambda p: p.stem)
def test_auto_runs_and_is_never_dearer_than_one_precision(tac_opt, tmp_path, calibrate, model):
    if not runs(model):
        pytest.skip("the installed runtime does not run the source")
    given = [calibrate(model, 2)] if model in FLOAT_MODELS else []
    # The search for the formats that meet a floor is a heuristic.
    off = "--min-snr=off"
    rivals = [given, [*given, "--quantize=int8", off]] if given else [given]
    for config in ("pixel4", "coral"):
        least = min(tac_opt.plan(model, config, *flags)["total_us"] for flags in rivals)
        assert tac_opt.plan(model, config, *given, "--precision=auto", off)["total_us"] <= least
        assert output_shapes(tmp_path / "placed.tflite", "optimized") == output_shapes(
            model, "optimized"
        )
