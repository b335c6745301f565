"""One model per device, run by its schedule, computes what the source does."""

import json
import struct
import zipfile

import numpy as np
import pytest
from conftest import ROOT
from contents import contents, unpack
from graphs import chain, convolve, counter, loop
from inference import invoke, load, random_inputs
from systems import device, system

from examples.make_classifier import make_classifier
from examples.run_schedule import Schedule
from tac_opt.litert import schema
from tac_opt.model_builder import Model, table


@pytest.fixture
def split(tac_opt, tmp_path):
    """Checks both output forms over several calls, and returns the device of each step."""

    def run(model, config, *flags):
        path = model.save(tmp_path / "model.tflite")
        tac_opt.plan(path, config, "--emit-devices=out", "--simplify=off", *flags)
        source, flat = load(path), load(tmp_path / "placed.tflite")
        schedule, rng = Schedule(tmp_path / "out"), np.random.default_rng(0)
        for _ in range(3):
            inputs = random_inputs(source, rng)
            expected = invoke(source, inputs)
            np.testing.assert_equal(invoke(flat, inputs), expected)
            np.testing.assert_equal(schedule.run(inputs), expected)
        return [step["device"] for step in schedule.entries[0]["steps"]]

    return run


def test_example_is_current_and_uses_two_devices(split, tmp_path):
    assert split(make_classifier(), "pixel4") == ["CPU", "DSP", "CPU"]
    assert contents(tmp_path / "model.tflite") == contents(ROOT / "examples/classifier_int8.tflite")


def test_a_path_that_leaves_and_reenters_makes_no_cycle(split):
    model = Model()
    graph = model.main
    first = convolve(graph, graph.input([1, 8, 8, 8]))
    graph.returns(graph.op("add", convolve(graph, first), graph.op("sin", first)))
    assert split(model, system(device("GPU", ["conv_2d", "add"]))) == ["GPU", "CPU", "GPU"]


def test_a_weight_of_two_partitions_is_constant_in_both_and_stored_once(split, tmp_path):
    model = Model()
    graph = model.main
    values = np.random.default_rng(1).uniform(-1, 1, (8, 3, 3, 8)).astype(np.float16)
    weights = graph.op("dequantize", graph.constant(values, "float16"))
    x = graph.op("sin", convolve(graph, graph.input([1, 8, 8, 8]), weights))
    graph.returns(convolve(graph, x, weights))
    assert split(model, system(device("GPU", ["conv_2d", "dequantize"]))) == ["GPU", "CPU", "GPU"]
    assert (tmp_path / "out/GPU.tflite").read_bytes().count(values.tobytes()) == 1
    assert [len(s.inputs) for s in unpack(tmp_path / "out/GPU.tflite").subgraphs] == [1, 1]


def test_a_constant_used_twice_by_one_op(split, tmp_path):
    model = Model()
    graph = model.main
    ones = graph.constant([1, 1], "int32")
    graph.returns(graph.op("slice", graph.input([2, 2]), ones, ones, shape=[1, 1]))
    assert split(model, system(device("GPU", ["slice"]))) == ["GPU"]
    assert len(unpack(tmp_path / "out/GPU.tflite").subgraphs[0].inputs) == 1


STATE_OPS = ["call_once", "var_handle", "read_variable", "assign_variable"]


@pytest.mark.parametrize(("ops", "home"), [(["add", "neg", "sub"], "CPU"), (STATE_OPS, "GPU")])
def test_state_keeps_its_order_and_lives_in_one_file(split, ops, home):
    assert split(counter(), system(device("GPU", ops))).count(home) == 2


def test_users_of_a_variable_tensor_share_a_partition(split):
    model = Model()
    graph = model.main
    state = graph.tensor([1, 2], isVariable=True)
    operands = [
        graph.constant(np.eye(2) / 2),
        graph.constant(np.eye(2) / 3),
        graph.constant([0, 1]),
        state,
    ]
    options = table("RNNOptions", fusedActivationFunction=schema.ActivationFunctionType.TANH)
    x = graph.op("rnn", graph.op("neg", graph.input([1, 2])), *operands, options=options)
    graph.returns(graph.op("rnn", graph.op("neg", x), *operands, options=options))
    assert split(model, system(device("GPU", ["neg"]))) == ["GPU", "CPU"]


@pytest.mark.parametrize(
    ("ops", "steps"),
    [
        (["neg", "abs", "mul"], ["GPU", "CPU", "GPU"]),
        (["while", "less", "add", "square", "mul"], ["CPU", "GPU", "CPU"]),
    ],
)
def test_a_loop_goes_whole_with_its_bodies(split, ops, steps):
    assert split(loop(), system(device("GPU", ops))) == steps


def test_outputs_that_are_inputs_constants_or_repeated(split):
    model = Model()
    graph = model.main
    x, _ = graph.input([2], name="same"), graph.input([2], name="same")
    y = graph.op("neg", x, name="same")
    graph.returns(y, x, y, graph.op("dequantize", graph.constant([3], "float16")))
    assert split(model, system(device("GPU", ["neg"]))) == ["GPU", "CPU"]


def test_a_tensor_that_input_values_can_empty_is_no_wire(split):
    model = Model()
    graph = model.main
    size = graph.op("cast", graph.input([1]), dtype="int32")
    start = graph.constant([0], "int32")
    part = graph.op("slice", graph.input([4]), start, size, shape=[1], shapeSignature=[-1])
    part = graph.op("neg", part, shapeSignature=[-1])
    graph.returns(graph.op("sum", part, start, options=table("ReducerOptions"), shape=[]))
    assert split(model, system(device("GPU", ["cast", "neg"]))) == ["GPU", "CPU"]


def test_a_signature_gives_the_wires_its_names(tac_opt, tmp_path):
    model = Model()
    for graph, kind in ((model.main, "neg"), (model.subgraph("other"), "abs")):
        graph.returns(graph.op(kind, graph.input([1])), signature=kind)
    tac_opt.plan(
        model.save(tmp_path / "model.tflite"), system(device("GPU", ["abs"])), "--emit-devices=out"
    )
    schedule = Schedule(tmp_path / "out")
    entry = schedule.entries[1]
    assert (entry["subgraph"], entry["signature"]) == (1, "abs")
    assert (entry["inputs"], entry["outputs"]) == (["input0"], ["output0"])
    assert schedule.run([np.array([-2], np.float32)], entry_index=1) == [2]


def test_device_names_never_become_paths(split, tmp_path):
    config = system(device("../GPU", ["neg"]), device("cpu", ["abs"]))
    assert split(chain("sin", "neg", "abs"), config) == ["CPU", "../GPU", "cpu"]
    files = json.loads((tmp_path / "out/schedule.json").read_text())["files"]
    assert files == {"CPU": "CPU.tflite", "../GPU": "___GPU.tflite", "cpu": "cpu_.tflite"}


def test_a_second_run_removes_only_its_own_stale_files(split, tmp_path):
    split(chain("neg"), system(device("GPU", ["neg"])))
    (tmp_path / "out/mine.tflite").write_text("kept")
    split(chain("neg"), system())
    names = sorted(path.name for path in (tmp_path / "out").iterdir())
    assert names == ["CPU.tflite", "mine.tflite", "schedule.json"]


def test_the_input_is_never_removed_as_stale(split, tac_opt, tmp_path):
    split(chain("neg"), system(device("GPU", ["neg"])))
    tac_opt("out/GPU.tflite", "--config=config.json", "--strategy=host", "--emit-devices=out")
    assert (tmp_path / "out/GPU.tflite").exists()


@pytest.mark.parametrize(("reorder", "steps"), [("on", {"GPU", "CPU"}), ("off", {"CPU"})])
def test_ops_between_the_users_of_such_a_tensor_stay_free(split, reorder, steps):
    model = Model()
    graph = model.main
    x = graph.input([4])
    mask = graph.op("greater", x, graph.constant([0.5]), dtype="bool")
    found = graph.op("where", mask, shape=[1, 1], shapeSignature=[-1, 1], dtype="int64")
    other = graph.op("neg", x)
    graph.returns(graph.op("gather_nd", x, found, shape=[1], shapeSignature=[-1]), other)
    assert set(split(model, system(device("GPU", ["neg"])), f"--reorder={reorder}")) == steps


def test_a_tensor_that_a_body_sizes_is_no_wire(split):
    model = Model()
    graph, body = model.main, model.subgraph("body")
    dynamic = {"shape": [1, 1], "shapeSignature": [-1, 1]}
    mask = body.op("greater", body.input([4]), body.constant([2]), dtype="bool")
    body.returns(body.op("where", mask, dtype="int64", **dynamic))
    options = table("StableHLOCompositeOptions", name="find", decompositionSubgraphIndex=1)
    options.compositeAttributes = [0]
    found = graph.op(
        "stablehlo_composite", graph.input([4]), options=options, dtype="int64", **dynamic
    )
    padded = graph.op(
        "concatenation", found, graph.constant([[7]], "int64"), dtype="int64", **dynamic
    )
    graph.returns(padded)
    assert split(model, system(device("GPU", ["concatenation"]))) == ["CPU"]


def test_types_that_python_cannot_pass_are_no_wires(split):
    model = Model()
    graph = model.main
    narrow = graph.op("cast", graph.input([2]), dtype="bfloat16", name="narrow")
    words = graph.tensor(
        [2], "string", buffer=model.buffer(struct.pack("<4i", 2, 16, 17, 19) + b"abb")
    )
    word = graph.op("gather", words, graph.constant(1, "int32"), shape=[], dtype="string")
    graph.returns(graph.op("cast", narrow), graph.op("equal", words, word, dtype="bool"))
    assert split(model, system(device("GPU", ["cast", "gather"])), "--pin=narrow=CPU") == ["CPU"]


def test_no_wire_is_called_self(split):
    model = Model()
    model.main.returns(model.main.op("neg", model.main.input([1], name="self")))
    assert split(model, system()) == ["CPU"]


def test_attached_files_and_their_description_are_kept(tac_opt, tmp_path):
    model = chain("neg", "abs")
    model.metadata("TFLITE_METADATA", b"about the labels")
    source = model.save(tmp_path / "model.tflite")
    with zipfile.ZipFile(source, "a") as archive:
        archive.writestr("labels.txt", "cat\ndog\n")
    tac_opt.plan(source, system(device("GPU", ["neg"])), "--emit-devices=out")
    for name in ("CPU", "GPU"):
        path = tmp_path / f"out/{name}.tflite"
        with zipfile.ZipFile(path) as archive:
            assert archive.read("labels.txt") == b"cat\ndog\n"
        assert [entry.name for entry in unpack(path).metadata] == [b"tac_source_metadata"]
        assert b"about the labels" in path.read_bytes()
    x = np.ones([1, 8, 8, 8], np.float32)
    np.testing.assert_equal(Schedule(tmp_path / "out").run([x]), [x])


def test_resized_inputs_pass_through_the_schedule_and_the_outlined_module(tac_opt, tmp_path):
    model = Model()
    graph = model.main
    x = convolve(graph, graph.input([1, 8, 8, 8]))
    options = table("ShapeOptions", outType=schema.TensorType.INT32)
    shape = graph.op("shape", x, options=options, shape=[4], dtype="int32")
    rows = graph.op("reshape", x, graph.constant([-1, 8], "int32"), shape=[64, 8])
    graph.returns(graph.op("reshape", graph.op("sin", rows), shape, shape=[1, 8, 8, 8]))
    source = model.save(tmp_path / "model.tflite")
    config = tac_opt.config(system(device("GPU", ["conv_2d", "sin"])))
    tac_opt(source, config, "--emit-devices=out", "-o", "outlined.mlir")
    tac_opt("outlined.mlir", "-o", "flat.tflite")
    schedule = Schedule(tmp_path / "out")
    assert len(schedule.entries[0]["steps"]) == 4

    def resized(path, value):
        interpreter = load(path)
        interpreter.resize_tensor_input(interpreter.get_input_details()[0]["index"], value.shape)
        return invoke(interpreter, [value])

    for sizes in ([3, 8, 8, 8], [1, 8, 8, 8], [2, 5, 11, 8]):
        value = np.random.default_rng(0).random(sizes, np.float32)
        expected = resized(source, value)
        np.testing.assert_equal(schedule.run([value]), expected)
        np.testing.assert_equal(resized(tmp_path / "flat.tflite", value), expected)
