"""tac-run, as a user runs it."""

import json
import os
import resource
import shutil
import subprocess

import concurrent_models as models
import graphs
import numpy as np
import pytest
from concurrent_models import emit, twins, with_b_for
from flatbuffers import flexbuffers
from native_runs import TAC_RUN, Native, assert_same_bits, entries_of, python_outputs
from runtime_command import Runtime
from systems import device, system

from tac_opt.litert import LIBRARY
from tac_opt.model_builder import Model, table
from tac_opt.stacks.gpu import Gpu

X = np.array([[1, -2, 3, 0.5]], np.float32)


@pytest.fixture
def native(tmp_path):
    return Native(tmp_path)


@pytest.fixture
def chain(tac_opt, tmp_path):
    emit(tac_opt, models.chain(), with_b_for("square"))
    return tmp_path / "out"


def check(native, inputs, *flags, frames=1, kernels="xnnpack"):
    folder = native.folder / "out"
    expected = python_outputs(folder, entries_of(folder)[0], inputs, kernels, frames)
    actual = native.outputs(inputs, f"--frames={frames}", *flags)
    assert_same_bits(actual, expected)
    return actual


def test_it_reports_measured_beside_predicted_time(native, tac_opt, tmp_path):
    plan = emit(tac_opt, models.chain(), with_b_for("square"), "--objective=throughput")
    printed = native("out", "--frames=20", "--json=times.json", "--trace=trace.json")
    assert printed.stderr == ""
    assert all(word in printed.stdout for word in ("Predicted", "p2", "Period", "were random"))
    times = json.loads((tmp_path / "times.json").read_text())
    assert min(times["latency_us"], times["frames_per_s"]) > 0
    assert times["predicted_period_us"] == plan["period_us"]
    assert [step["predicted_us"] for step in times["steps"]] == [100, 1, 100]

    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    measured = [event for event in events if event["ph"] == "X" and event["pid"] == 1]
    assert len(measured) == 60
    for track in (1, 2):
        spans = sorted((e["ts"], e["ts"] + e["dur"]) for e in measured if e["tid"] == track)
        assert np.diff(np.ravel(spans)).min() >= -1e-3


def test_each_set_of_kernels_gives_the_interpreters_bits(native, tac_opt):
    emit(tac_opt, graphs.chain("conv_2d", "tanh", "conv_2d", side=20), with_b_for("tanh"))
    inputs = {"x": np.random.default_rng(0).random((1, 20, 20, 8), np.float32)}
    results = set()
    for kernels in ("xnnpack", "optimized", "reference"):
        flags = [f"--device=CPU={kernels}", f"--device=B={kernels}"]
        results.add(check(native, inputs, *flags, kernels=kernels)["conv_2d2"].tobytes())
    assert len(results) > 1


def test_state_carries_over_exactly_the_frames_asked_for(native, tac_opt):
    emit(tac_opt, models.counter(), with_b_for("neg"))
    for flags in ([], ["--in-flight=4"]):
        assert check(native, {"x": X}, *flags, frames=5)["y"].tolist() == (-5 * X).tolist()


def test_names_are_those_of_the_signature_or_of_the_tensors(native, tac_opt):
    model = Model()
    graph = model.main
    x, unread = graph.input([1, 4], name="serving:x=0"), graph.input([1], name="unread")
    graph.returns(graph.op("neg", x), x, graph.constant([7]), signature="first")
    other = model.subgraph("other")
    other.returns(other.op("abs", other.input([1, 4])), signature="second")
    emit(tac_opt, model, with_b_for("neg"))
    expected = {"output0": -X, "output1": X, "output2": np.float32([7])}
    assert unread == 1
    assert_same_bits(native.outputs({"input0": X}), expected)
    assert_same_bits(native.outputs({"serving:x=0": X}), expected)
    assert_same_bits(native.outputs({"input0": X}, "--signature=second"), {"output0": abs(X)})
    assert "(did you mean 'second'?)" in native.fails("out", "--signature=secnod")


def test_output_names_become_safe_and_distinct_files(native, tac_opt):
    model = Model()
    graph = model.main
    x = graph.input([1, 4], name="x")
    names = ["../a", "a/b", "a_b", "A:B"]
    graph.returns(*(graph.op("mul", x, graph.constant([i]), name=n) for i, n in enumerate(names)))
    emit(tac_opt, model, twins())
    results = {name: value[0, 0] for name, value in native.outputs({"x": X}).items()}
    assert results == {"_.._a": 0, "a_b_2": 1, "a_b": 2, "A_B_3": 3}


@pytest.mark.parametrize("is_marked", [True, False], ids=["new", "stored"])
def test_tensors_that_get_their_size_at_run_time(native, tac_opt, tmp_path, is_marked):
    """The stored shapes say one element, and the result has 300,000."""
    model = Model()
    graph = model.main
    x, count = graph.input([1], name="x"), graph.input([1], "int32", name="count")
    tiled = graph.op("tile", x, count)
    size = graph.op(
        "shape", tiled, options=table("ShapeOptions", outType=2), dtype="int32", name="n"
    )
    graph.returns(graph.op("abs", graph.op("neg", tiled), name="y"), size)
    emit(tac_opt, model, system(device("B", ["neg", "transpose"])))
    if not is_marked:
        file = tmp_path / "out/schedule.json"
        file.write_text(file.read_text().replace('"fixed_sizes": true', '"fixed_sizes": null'))
    inputs = {"x": np.float32([-2]), "count": np.int32([300_000])}
    for frames in (1, 3):
        assert check(native, inputs, "--in-flight=2", frames=frames)["y"].shape == (300_000,)


def test_a_result_may_grow_far_even_if_the_schedule_denies_it(native, tac_opt, tmp_path):
    model = Model()
    graph, sizes = model.main, {"shape": [1], "shapeSignature": [-1]}
    filled = graph.op("fill", graph.input([1], "int32", name="n"), graph.constant(1), **sizes)
    graph.returns(graph.op("neg", filled, name="y", **sizes))
    emit(tac_opt, model, twins())
    native("out", *native.input_flags({"n": np.int32([70_000_000])}))
    file = tmp_path / "out/schedule.json"
    file.write_text(file.read_text().replace('"fixed_sizes": false', '"fixed_sizes": true'))
    assert "crashed" not in native.fails("out", *native.input_flags({"n": np.int32([5_000_000])}))


def test_a_long_chain_of_steps_reuses_its_memory(native, tac_opt):
    def peak_bytes(pairs):
        emit(tac_opt, graphs.chain(*["abs", "neg"] * pairs, side=256), with_b_for("neg"))
        command = ["/usr/bin/time", "--format=%M", TAC_RUN, "out", f"--litert={LIBRARY}"]
        result = subprocess.run(command, cwd=native.folder, capture_output=True, check=True)
        return 1024 * int(result.stderr)

    tensor_bytes = 256 * 256 * 8 * 4
    assert peak_bytes(20) - peak_bytes(2) < 4 * tensor_bytes


def test_results_that_follow_from_shapes_alone_in_a_step_of_unknown_sizes(native, tac_opt):
    model = Model()
    graph, options = model.main, table("ShapeOptions", outType=2)
    x, count = graph.input([1, 4], name="x"), graph.input([2], "int32", name="count")
    size = graph.op("shape", x, options=options, shape=[2], dtype="int32", name="size")
    graph.returns(
        size,
        graph.op("maximum", size, size, dtype="int32", name="greater"),
        graph.op("transpose", size, graph.constant([0], "int32"), dtype="int32", name="turned"),
        graph.op("tile", x, count, name="y"),
    )
    emit(tac_opt, model, twins())
    for kernels in ("xnnpack", "optimized"):
        inputs = {"x": X, "count": np.int32([2, 3])}
        check(native, inputs, f"--device=CPU={kernels}", frames=2, kernels=kernels)


def test_a_result_that_litert_cannot_return_is_an_error(native, tac_opt):
    """B has no op to copy its results with. LiteRT itself reports success for the first frame."""
    model = Model()
    graph = model.main
    x, count = graph.input([1], name="x"), graph.input([1], "int32", name="count")
    graph.returns(graph.op("tile", graph.op("tile", x, count), count, name="y"))
    emit(tac_opt, model, with_b_for("tile"))
    flags = native.input_flags({"x": np.float32([1]), "count": np.int32([1])})
    assert "'y' gets its size only at run time" in native.fails("out", *flags)


def test_a_detector_that_finds_nothing(native, tac_opt):
    """Its custom op then writes only the count."""
    model = Model()
    graph = model.main
    inputs = [graph.input([1, 2, 4], name="boxes"), graph.input([1, 2, 2], name="scores")]
    outputs = [graph.tensor([], name=name) for name in ("found", "classes", "best", "count")]
    op = graph.operator(
        "TFLite_Detection_PostProcess", [*inputs, graph.constant(np.ones((2, 4)))], outputs
    )
    options = dict.fromkeys(["max_detections", "max_classes_per_detection", "num_classes"], 1)
    options |= dict.fromkeys(["nms_score_threshold", "nms_iou_threshold"], 0.5)
    options |= {f"{axis}_scale": 1.0 for axis in "xywh"}
    op.customOptions = np.frombuffer(flexbuffers.Dumps(options), np.uint8)
    graph.returns(*outputs)
    emit(tac_opt, model, twins())
    zeros = {"boxes": np.zeros((1, 2, 4), np.float32), "scores": np.zeros((1, 2, 2), np.float32)}
    results = native.outputs(zeros)
    assert (results["count"].tolist(), results["found"].tolist()) == ([0], [[[0, 0, 0, 0]]])


def test_strings(native, tac_opt):
    model = Model()
    graph = model.main
    words, ids = graph.input([3], "string", name="words"), graph.input([2], "int32", name="ids")
    graph.returns(graph.op("gather", words, ids, shape=[2], dtype="string", name="y"))
    emit(tac_opt, model, twins())
    for words in (np.array(["a", "", "çé"]), np.array([b"a", b"", "çé".encode()])):
        results = native.outputs({"words": words, "ids": np.int32([2, 1])})
        assert results["y"].tolist() == ["çé".encode(), b""]


@pytest.mark.parametrize("rows", [0, 1, 3])
def test_an_input_as_numpy_may_save_it(native, chain, rows):
    x = np.arange(4 * rows, dtype=np.float32).reshape(rows, 4)
    for saved in (x, np.asfortranarray(x), x.astype(">f4")):
        assert_same_bits(native.outputs({"x": saved}), {"y": x * x})
    with (native.folder / "v3.npy").open("wb") as stream:
        np.lib.format.write_array(stream, x, version=(3, 0))
    assert_same_bits(native.outputs({}, "--input=x=v3.npy"), {"y": x * x})


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (X.astype(float), "input0.npy: input 'x' must be float32[?,4], and not float64[1,4]"),
        (X[:, :3], "must be float32[?,4], and not float32[1,3]"),
        (X[0], "and not float32[4]"),
        (X.astype(object), "its type 'O' is not one of numbers or strings"),
    ],
)
def test_bad_inputs(native, chain, value, message):
    assert message in native.fails("out", *native.input_flags({"x": value}), "--output=new/results")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--input=z=cut.npy", "there is no input 'z' (choose from 'x')"),
        ("--input=x=cut.npy", "cut.npy: its 15 bytes of values do not fit float32[1,4]"),
        ("--input=x=m.tflite", "m.tflite: it is not a NumPy file"),
        ("--input=x=pipe", "pipe: cannot read it: it is not a regular file"),
        ("--input=x", "write NAME=FILE.npy"),
        ("--frames=0", "--frames: give a whole number from 1"),
        ("--frames=2 --frames=3", "it is given twice"),
        ("--frame=2", "(did you mean 'frames'?)"),
        ("--device=C=xnnpack", "no model for device 'C'"),
        ("--device=B=xnpack", "(did you mean 'xnnpack'?)"),
        ("--device=B=npu", "npu accelerator is missing"),
        ("--json=out/schedule.json", "it is an input of this run"),
        ("--json=a.json --trace=a.json", "it is another output of this run"),
        ("--output=new/results --json=absent/a.json", "absent/a.json: cannot write it"),
    ],
)
def test_bad_flags(native, chain, flags, message):
    np.save(native.folder / "cut.npy", X)
    os.truncate(native.folder / "cut.npy", (native.folder / "cut.npy").stat().st_size - 1)
    os.mkfifo(native.folder / "pipe")
    assert message in native.fails("out", *flags.split())


def test_missing_and_damaged_models(native, chain):
    whole = (chain / "B.tflite").read_bytes()
    shutil.copy(chain / "CPU.tflite", chain / "B.tflite")
    assert "B.tflite: there is no signature 'p1'" in native.fails("out")
    (chain / "B.tflite").write_bytes(whole[: len(whole) // 2])
    assert "B.tflite: LiteRT cannot read it as a model" in native.fails("out")
    (chain / "B.tflite").unlink()
    assert "B.tflite: cannot read it: No such file" in native.fails("out")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"[" * 1_000_000, "nested more than 64 deep"),
        (b"[" + b"{}," * 3_000_000, "over the limit of 2000000 values"),
        (None, "over the limit of 256 MiB"),
    ],
    ids=["deep", "many", "large"],
)
def test_a_huge_schedule_is_refused_within_a_cap_on_memory(native, chain, content, message):
    (chain / "schedule.json").write_bytes(content or b"")
    if content is None:
        os.truncate(chain / "schedule.json", 1 << 33)
    result = native.attempt(
        "out", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 29, 1 << 29))
    )
    assert (result.returncode, message in result.stderr) == (1, True), result.stderr


@pytest.mark.parametrize(
    ("version", "message"),
    [
        ("2.0.0", "its ABI has version '2.0.0'"),
        ("1.6.9", "its ABI has version '1.6.9'"),
        ("1.12.0", "it has no function LiteRtCreateEnvironment"),
    ],
)
def test_a_library_of_another_version_is_refused(native, chain, version, message):
    source = f'int LiteRtGetRuntimeAbiVersion(const char **v) {{ *v = "{version}"; return 0; }}'
    command = ["clang-22", "-shared", "-fPIC", "-xc", "-", "-o", native.folder / "other.so"]
    subprocess.run(command, input=source, text=True, check=True)
    assert message in native.attempt("out", litert="other.so").stderr
    assert "absent.so: cannot load it" in native.attempt("out", litert="absent.so").stderr


def test_both_runners_refuse_a_missing_accelerator_unless_the_cpu_is_allowed(native, tac_opt):
    npu = device("NPU", ["square"])
    npu["target"]["accelerator"] = "npu"
    emit(tac_opt, models.chain(), system(npu))
    runtime = Runtime(native.folder)
    assert runtime("--litert-library").stdout == f"{LIBRARY}\n"
    for runner, command in ((native, ["out"]), (runtime, ["run", "out", "--runs=1"])):
        assert "npu accelerator" in runner.fails(*command)
        assert "as --allow-cpu does" in runner.fails(*command)
        assert "NPU     xnnpack" in runner(*command, "--allow-cpu").stdout
        assert "NPU     reference" in runner(*command, "--device=NPU=reference").stdout


@pytest.mark.parametrize("flags", [[], ["--in-flight=3"], ["--gpu-f32"]], ids=str)
def test_a_plan_over_the_cpu_and_the_gpu(native, tac_opt, flags):
    """One wire goes from the GPU to the GPU, past a step on the CPU that reads it too."""
    model = Model()
    graph = model.main
    first = graphs.convolve(graph, graph.op("neg", graph.input([1, 8, 8, 8], name="x")))
    second = graph.op("add", graph.op("abs", first), first)
    graph.returns(graph.op("neg", second, name="y"), graph.op("relu", second, name="z"))
    gpu = device("GPU", []) | {"target": "litert-gpu"}
    emit(tac_opt, model, system(gpu), "--pin-op=neg=CPU", "--pin-op=abs=CPU")
    inputs = {"x": np.random.default_rng(0).random((1, 8, 8, 8), np.float32)}
    folder = native.folder / "out"
    expected = python_outputs(folder, entries_of(folder)[0], inputs)
    environment = os.environ | Gpu.launcher()[1]
    actual = native.outputs(inputs, "--frames=5", "--json=t.json", *flags, env=environment)
    steps = json.loads((native.folder / "t.json").read_text())["steps"]
    assert [step["backend"] for step in steps].count("gpu") == 3
    for name, value in expected.items():
        assert value.any()
        np.testing.assert_allclose(actual[name], value, atol=1e-4)
