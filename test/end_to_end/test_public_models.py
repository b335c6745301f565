"""Public models and independent checkers, from a folder named `shared` beside the project."""

import functools
import itertools
import json
import math
import sys

import numpy as np
import pytest
from conftest import ROOT, translate
from programs import outputs_of
from systems import EXPANSIONS, cutting, device, random_system, system

from tac_opt.litert import KERNELS, load

SHARED = ROOT.parent / "shared"
if not (SHARED / "tools").is_dir():
    pytest.skip(f"{SHARED} is absent", allow_module_level=True)
sys.dont_write_bytecode = True
sys.path.append(str(SHARED / "tools"))
compare_models = pytest.importorskip("compare_models")
placement_oracle = pytest.importorskip("placement_oracle")
run_schedule = pytest.importorskip("run_schedule")
tflite_file = pytest.importorskip("tflite_file")

MODELS = sorted(SHARED.glob("models/*.tflite")) + sorted(SHARED.glob("cases/*.tflite"))
every_model = pytest.mark.parametrize("model", MODELS, ids=lambda path: path.stem)
STATEFUL = {"var_handle", "hashtable"}


@functools.cache
def kinds_by_subgraph(model):
    subgraphs = tflite_file.read(model)["subgraphs"]
    return [[op["op"].lower() for op in subgraph["operators"]] for subgraph in subgraphs]


def kinds(model):
    return [kind for subgraph in kinds_by_subgraph(model) for kind in subgraph]


@functools.cache
def runs(model):
    try:
        compare_models.run(model, calls=1)
    except (RuntimeError, ValueError):
        return False
    return True


def assert_same(source, compiled):
    assert list(compare_models.losses(source, compiled)) == []
    if runs(source):
        assert list(compare_models.output_differences(source, compiled)) == []


@every_model
def test_conversion_loses_nothing_in_any_format(tac_opt, tmp_path, model):
    tac_opt(model, "-o", "direct.tflite")
    assert_same(model, tmp_path / "direct.tflite")
    for between in ("model.mlir", "model.mlirbc"):
        tac_opt(model, "-o", between)
        tac_opt(between, "-o", "again.tflite")
        assert (tmp_path / "again.tflite").read_bytes() == (tmp_path / "direct.tflite").read_bytes()


@every_model
@pytest.mark.parametrize("turn", range(3))
def test_cut_across_three_devices_computes_the_same(tac_opt, tmp_path, model, turn):
    if turn > 0 and len(kinds(model)) > 2000:
        pytest.skip("the runtime takes most of a minute to load thousands of signatures")
    plan = tac_opt.plan(model, cutting(kinds(model), turn), "--rewrites=off", "--emit-devices=out")
    assert_same(model, tmp_path / "placed.tflite")
    if runs(model):
        assert run_schedule.matches(model, tmp_path / "out")

    rows = [[row["op"] for row in subgraph["ops"]] for subgraph in plan["subgraphs"]]
    assert rows == kinds_by_subgraph(tmp_path / "placed.tflite")
    if len(rows) == 1:
        used = json.loads((tmp_path / "out/schedule.json").read_text())["files"]
        assert len(used) >= min(3, len(set(kinds(model)) - set(EXPANSIONS)))


@every_model
def test_outlined_mlir_exports_without_loss(tac_opt, tmp_path, model):
    tac_opt(model, tac_opt.config(cutting(kinds(model))), "--rewrites=off", "-o", "outlined.mlirbc")
    tac_opt("outlined.mlirbc", "-o", "flat.tflite")
    assert_same(model, tmp_path / "flat.tflite")


@every_model
def test_pixel4_plan_is_lossless_and_beats_the_baselines(tac_opt, tmp_path, model):
    plan = tac_opt.plan(model, "pixel4", "--rewrites=off")
    assert_same(model, tmp_path / "placed.tflite")
    assert plan["lower_bound_us"] <= plan["total_us"]
    for name, cost in plan["baselines_us"].items():
        assert plan["total_us"] <= cost or not plan["baselines_meet_constraints"][name]


@every_model
@pytest.mark.parametrize("seed", range(2))
def test_integer_program_agrees(tac_opt, tmp_path, model, seed):
    config = random_system(kinds(model), f"{model.name} {seed}")
    plan = tac_opt.plan(model, config, "--precision=keep", "--rewrites=off")
    assert plan["optimal"]
    is_covered = len(plan["subgraphs"]) == 1 and not STATEFUL & set(kinds(model))
    if is_covered and plan["subgraphs"][0]["partitions"]:
        assert list(placement_oracle.faults(tmp_path / "placed.tflite", config, plan)) == []


def assert_computes_the_same(source, compiled):
    """Integers exactly, and floats within rounding."""
    for (_, old), (_, new) in zip(
        compare_models.run(source), compare_models.run(compiled), strict=True
    ):
        assert (old.shape, old.dtype) == (new.shape, new.dtype)
        if old.tobytes() != new.tobytes():
            assert old.dtype.kind == "f"
            assert compare_models.snr_db(old.astype(float), new.astype(float)) > 80


def eager(base):
    """An accelerator so fast that every rewrite pays."""
    return system(device("X", [], cost_us=0.001) | {"target": base}, latency_us=0)


# Every op that has an exact rewrite is refused, and all that those give are accepted.
RESTATED = [
    *("squeeze", "expand_dims", "pack", "unpack", "split", "split_v", "strided_slice", "padv2"),
    *("fully_connected", "sub", "squared_difference", "mean"),
]
PICKY = {
    "accepts_all": True,
    "defaults": {"max_rank": 4},
    "ops": {", ".join(RESTATED): {"max_version": 0}, "slice, concatenation": {"min_rank": 4}},
}


@every_model
@pytest.mark.parametrize("form", ["flat", "composites"])
@pytest.mark.parametrize("config", ["pixel4", "gpu-delegate", "picky", "cutting"])
def test_rewrites_and_composites_compute_the_same(tac_opt, tmp_path, model, config, form):
    if config == "cutting":
        config = cutting(kinds(model))
    elif config != "pixel4":
        config = eager(PICKY if config == "picky" else config)
    without = tac_opt.plan(model, config, "--rewrites=off")
    plan = tac_opt.plan(model, config, *(["--composites"] if form == "composites" else []))
    assert plan["total_us"] <= without["total_us"]
    if form == "flat":
        rows = [[row["op"] for row in subgraph["ops"]] for subgraph in plan["subgraphs"]]
        assert rows == [
            [op["op"].lower() for op in subgraph["operators"]]
            for subgraph in tflite_file.read(tmp_path / "placed.tflite")["subgraphs"]
        ]
    is_changed = form == "composites" or plan["total_us"] < without["total_us"]
    if is_changed and runs(model):
        assert_computes_the_same(model, tmp_path / "placed.tflite")


@every_model
@pytest.mark.parametrize("devices", ["GPU", "NNAPI"])
def test_tac_pipeline_gives_a_model_that_runs(tac_opt, tmp_path, model, devices):
    output = tmp_path / "out.tflite"
    translate(model, f"-device-specs={devices}", "-export-runtime-metadata", "-o", output)
    if runs(model):
        # TAC's config runs quantized ops in float, where random inputs no longer saturate.
        tensors = [t for graph in tflite_file.read(model)["subgraphs"] for t in graph["tensors"]]
        is_quantized = any(tensor.get("quantization", {}).get("scale") for tensor in tensors)
        least_snr = -math.inf if is_quantized else 80
        assert list(compare_models.output_differences(model, output, least_snr)) == []


def test_selfie_segmenter_decomposes_into_builtins(tac_opt, tmp_path):
    source, output = SHARED / "models/selfie_segmenter_fp16.tflite", tmp_path / "builtins.tflite"
    tac_opt(source, "--decompose=transpose_bias_to_transpose_conv", "-o", output)
    assert "custom" in kinds_by_subgraph(source)[0]
    assert "custom" not in kinds_by_subgraph(output)[0]
    # Only XNNPACK has a kernel for the custom op.
    [expected], [actual] = outputs_of(source, "xnnpack"), outputs_of(output, "optimized")
    assert expected.std() > 0
    np.testing.assert_allclose(actual, expected, atol=1e-3 * expected.max())


def outputs_at_batch(path, kernels, factor):
    """Of three calls, with each input's first size multiplied. None if the runtime refuses that."""
    rng, outputs = np.random.default_rng(0), []
    try:
        model = load(kernels, model_path=str(path))
        for detail in model.get_input_details():
            if factor != 1 and len(detail["shape"]):
                shape = [factor * detail["shape"][0], *detail["shape"][1:]]
                model.resize_tensor_input(detail["index"], shape)
        model.allocate_tensors()
        for _ in range(1 if kernels == "reference" else 3):
            for detail in model.get_input_details():
                model.set_tensor(detail["index"], compare_models.sample(rng, detail))
            model.invoke()
            outputs += [model.get_tensor(detail["index"]) for detail in model.get_output_details()]
    except (RuntimeError, ValueError):
        return None
    return outputs


@every_model
def test_simplified_model_computes_the_same_and_costs_no_more(tac_opt, tmp_path, model):
    if ": simplified " not in tac_opt(model, "--simplify=on", "-o", "out.tflite").stderr:
        assert kinds(tmp_path / "out.tflite") == kinds(model)
        return
    fits_micro = tac_opt.attempt(model, "--config=ethos-u-mcu", "--simplify=off").returncode == 0
    for config in ["pixel4", "coral"] + ["ethos-u-mcu"] * fits_micro:
        plans = [tac_opt.plan(model, config, *flags) for flags in ([], ["--simplify=off"])]
        assert plans[0]["total_us"] <= plans[1]["total_us"]
    # At a larger batch, the detection op reads past the end of its anchors, in the source too.
    factors = [1] if b"TFLite_Detection_PostProcess" in model.read_bytes() else [1, 2]
    for kernels, factor in itertools.product(KERNELS, factors):
        if (expected := outputs_at_batch(model, kernels, factor)) is None:
            continue
        got = outputs_at_batch(tmp_path / "out.tflite", kernels, factor)
        for old, new in zip(expected, got, strict=True):
            assert (old.shape, old.dtype) == (new.shape, new.dtype)
            if old.tobytes() != new.tobytes():
                assert old.dtype.kind == "f"
                assert compare_models.snr_db(old.astype(float), new.astype(float)) > 80
