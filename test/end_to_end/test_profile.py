"""`tac-runtime profile`. No test depends on how long anything takes."""

import json

import numpy as np
import pytest
from graphs import chain, loop
from runtime_command import DELEGATE, Runtime
from test_configs import validate
from test_winograd import network

from tac_opt import Backend
from tac_opt.model_builder import Model
from tac_opt.profiling import fitting, generated, timing
from tac_opt.profiling.measuring import DeviceMeasurements
from tac_opt.profiling.microbenchmarks import ProfiledModel, extract_ops, generated_benchmarks
from tac_opt.profiling.terms import EXPRESSIONS
from tac_opt.profiling.workloads import Workload


@pytest.fixture
def runtime(tmp_path):
    return Runtime(tmp_path)


def profiled(runtime, *arguments):
    runtime("profile", "-o", "host.json", "--passes=1", *arguments)
    config = json.loads((runtime.folder / "host.json").read_text())
    validate("system", config)
    return config


def sources(plan):
    return [op["cost_source"] for op in plan["subgraphs"][0]["ops"]]


def test_own_ops_are_measured_and_others_fitted(runtime, tac_opt, tmp_path):
    own = chain("conv_2d", "neg", side=5).save(tmp_path / "own.tflite")
    other = chain("conv_2d", "abs", "sign", side=9).save(tmp_path / "other.tflite")
    [device] = profiled(runtime, own, "--generate=ABS")["devices"]
    assert device["runtime"] == {"kernels": "xnnpack", "threads": 1}
    record = device["cost_model"]["profile"]
    assert record["processor"] and record["runtime"] and record["method"]
    assert (record["passes"], list(record["whole_model_over_its_ops"])) == (1, ["own.tflite"])
    assert sources(tac_opt.plan(own, "host.json")) == ["measurement"] * 2
    assert sources(tac_opt.plan(other, "host.json")) == ["fit", "fit", "formula"]


@pytest.mark.parametrize("kind", generated.KINDS)
def test_generated_ops_run_with_the_shapes_that_they_state(tmp_path, kind):
    [model] = generated.generate([kind])
    benchmarks = generated_benchmarks([kind], tmp_path)
    assert len(benchmarks) >= 8
    for benchmark in list(benchmarks.values())[::4]:
        call, submodel = benchmark.load(Backend()), benchmark.submodel
        for tensor in submodel.outputs:
            assert list(call.copy(submodel.indices[tensor]).shape) == model.main.shape(tensor)


@pytest.mark.parametrize("scheme", ["dynamic", "int8", "int16x8"])
def test_a_models_ops_are_measured_in_the_other_formats(runtime, tac_opt, tmp_path, scheme):
    source = network().save(tmp_path / "in.tflite")
    profiled(runtime, source, "--generate=none")
    np.save(tmp_path / "data.npy", np.random.default_rng(0).normal(0, 1, [4, 26, 29, 2]))
    runtime("calibrate", source, "data.npy", "-o", "ranges.json")
    flags = [f"--quantize={scheme}", "--calibration=ranges.json", "--min-snr=off"]
    assert set(sources(tac_opt.plan(source, "host.json", *flags))) == {"measurement"}


def test_kernels_of_one_precision_get_fits_of_their_own(runtime):
    [device] = profiled(runtime, "--generate=batch_matmul,embedding_lookup,quantize")["devices"]
    fits = device["cost_model"]["fits"]
    cases = {(kind, fit["precision"], fit.get("when")) for kind in fits for fit in fits[kind]}
    assert cases >= {
        ("batch_matmul", "i8", "rhs.zero_point"),
        ("batch_matmul", "i16", None),
        ("embedding_lookup", "hybrid", "table.blockwise"),
        ("quantize", "i8", "result.type == 'i16'"),
    }
    assert any("/asymmetric" in key for key in device["cost_model"]["measurements"]["batch_matmul"])


def test_loops_are_counted_and_keys_hold_the_real_shapes(tmp_path):
    counts = extract_ops(loop().save(tmp_path / "loop.tflite"), None, tmp_path).counts
    by_kind = {workload.kind: count for workload, count in counts.items()}
    assert (by_kind["less"], by_kind["square"], by_kind["neg"]) == (4, 3, 1)

    model = Model()
    x = model.main.input([1, 2], shapeSignature=[-1, 2])
    model.main.returns(model.main.op("neg", x, shapeSignature=[-1, 2]))
    extracted = extract_ops(model.save(tmp_path / "m.tflite"), [np.ones((7, 2))], tmp_path)
    assert [workload.key for workload in extracted.benchmarks] == ["f32[7,2] -> f32[7,2]"]


def test_an_op_whose_stored_shape_is_stale_is_found_without_calibration(runtime, tac_opt, tmp_path):
    model = Model()
    model.main.returns(model.main.op("neg", model.main.input([3, 2]), shape=[1]))
    profiled(runtime, model.save(tmp_path / "m.tflite"), "--generate=none")
    assert sources(tac_opt.plan("m.tflite", "host.json")) == ["measurement"]


def test_delegate_gets_a_target_of_what_it_took(runtime, tac_opt, tmp_path):
    devices = ["--device=CPU=optimized", f"--device=NPU={DELEGATE}", "--device=X=xnnpack"]
    config = profiled(runtime, *devices, "--generate=neg,abs")
    host, npu, xnnpack = config["devices"]
    assert (config["host"], host["target"], xnnpack["target"]) == ("CPU", "cpu", "xnnpack")
    assert npu["runtime"]["delegate"] == DELEGATE.name
    assert set(npu["cost_model"]["measurements"]) == {"neg"}
    assert len(config["links"]) == 3
    plan = tac_opt.plan(chain("neg", "abs").save(tmp_path / "m.tflite"), "host.json")
    assert ["NPU" in op["unsupported"] for op in plan["subgraphs"][0]["ops"]] == [False, True]


def workload(size, **values):
    known = dict.fromkeys(EXPRESSIONS, 0) | {"1": 1, "op.bytes_touched": size}
    return Workload("neg", f"f32[{size}] -> f32[{size}]", "f32", known | values)


def test_fit_recovers_a_law_despite_an_outlier():
    times = {workload(size): 3 + size / 100 for size in (2**n for n in range(4, 20))}
    times[workload(1024)] *= 10
    [fit] = fitting.cost_model_of(times)["fits"]["neg"]
    assert fit["terms"] == pytest.approx({"1": 3, "op.bytes_touched": 0.01}, rel=0.05)


def test_ops_are_scaled_only_if_they_are_far_from_their_models_time():
    small, large, close = workload(1), workload(2), workload(3)
    measurements = DeviceMeasurements(
        Backend(), None, {small: 1, large: 10, close: 5}, ratios={0: 1.5, 1: 1.1}
    )
    counts = {small: 4, large: 1}, {close: 1}
    times = measurements.times_in_context([ProfiledModel(None, {}, counts=own) for own in counts])
    assert times == pytest.approx({small: 1.5, large: 15, close: 5})


def test_bursts_of_noise_are_trimmed(monkeypatch):
    medians = iter([90, 10, 50, 12, 70])
    monkeypatch.setattr(timing, "_median_us", lambda call, clock: next(medians))
    assert timing.measure({"a": lambda: print, "broken": lambda: None}) == ({"a": 11}, 5)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--device=GPU=libmissing.so"], "libmissing.so: cannot load it as a delegate"),
        (["--device=GPU=libm.so.6"], "undefined symbol: tflite_plugin_create_delegate"),
        ([f"--device=GPU={DELEGATE},speed=1"], "the only option is mark"),
        ([f"--device=GPU={DELEGATE},speed"], "'speed' is not an option"),
        (["--device=xnnpack"], "write NAME=BACKEND"),
        (["--device=A=xnnpack", "--device=A=optimized"], "names A twice"),
        (["--generate=conv"], "no graphs are generated for 'conv'"),
        (["--generate=none"], "nothing to measure"),
        (["--threads=0"], "--threads is 0"),
        (["missing.tflite"], "missing.tflite: cannot read it"),
        (["m.tflite", "--data=d.npy"], "its shape is [3], but input 'x' takes [1, 8, 8, 8]"),
        (["m.tflite", "-o", "m.tflite"], "this is also an input"),
    ],
)
def test_bad_arguments(runtime, tmp_path, flags, message):
    chain("neg").save(tmp_path / "m.tflite")
    np.save(tmp_path / "d.npy", np.ones((2, 3)))
    output = [] if "-o" in flags else ["-o", "host.json"]
    assert message in runtime.fails("profile", *output, *flags)


def test_interrupt_keeps_the_earlier_file(runtime, tmp_path):
    (tmp_path / "host.json").write_text("earlier")
    runtime.is_interrupted("profile", "-o", "host.json")
