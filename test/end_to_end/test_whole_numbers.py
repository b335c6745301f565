"""Ids that a model holds as floats are still exact after quantization."""

import numpy as np
import pytest
from contents import op_kinds
from test_kernel_limits import compile_model, least_snr, uniform
from test_kernel_properties import outputs_of

from tac_opt.litert import KERNELS
from tac_opt.model_builder import Model, table

CLASSES = 90
# Each sample has one clear winner, so that no rounding of the scores can change it.
SAMPLES = (np.eye(CLASSES, dtype=np.float32)[[0, 7, 41, 89]] * 3 - 1)[:, None]
ADD = table("AddOptions")


@pytest.fixture
def model():
    return Model()


@pytest.fixture
def graph(model):
    return model.main


@pytest.fixture
def scores(graph):
    return graph.op("tanh", graph.input([1, CLASSES]))


@pytest.fixture
def winner(graph, scores):
    options = table("ArgMaxOptions", outputType=2)
    return graph.op(
        "arg_max", scores, graph.constant(1, "int32"), options=options, shape=[1], dtype="int32"
    )


def column(graph, x):
    return graph.op("reshape", x, graph.constant([-1, 1], "int32"), shape=[1, 1])


def beside(graph, scores, ids):
    """The scores, spread over a range that the ids do not dwarf, and then the ids."""
    spread = graph.op("mul", scores, graph.constant([50]), options=table("MulOptions"))
    options = table("ConcatenationOptions", axis=1)
    return graph.op(
        "concatenation", spread, column(graph, ids), options=options, shape=[1, CLASSES + 1]
    )


def last_columns(folder):
    return {tuple(outputs_of(folder / "out.tflite", k, SAMPLES)[0][..., -1].flat) for k in KERNELS}


@pytest.mark.parametrize("scheme", ["int8", "uint8", "int16x8"])
@pytest.mark.parametrize("offset", [0, 1])
def test_ids_beside_scores(tac_opt, tmp_path, model, graph, scores, winner, scheme, offset):
    ids = graph.op("cast", winner)
    if offset:
        ids = graph.op("add", ids, graph.constant([offset]), options=ADD)
    graph.returns(beside(graph, scores, ids))
    assert "1 concatenation (it carries whole numbers" in compile_model(
        tac_opt, model, SAMPLES, scheme
    )
    assert last_columns(tmp_path) == {tuple(np.add([0, 7, 41, 89], offset))}
    assert "quantize" in op_kinds(tmp_path / "out.tflite")
    flags = ["--quantize=int8", "--calibration=ranges.json", "--io-type=int8"]
    assert "holds whole numbers" in tac_opt.fails("in.tflite", *flags, "-o", "other.tflite")


@pytest.mark.parametrize("kind", ["int8", "uint8", "int16"])
def test_ids_alone_get_a_scale_of_one(tac_opt, tmp_path, model, graph, winner, kind):
    graph.returns(graph.op("cast", winner))
    compile_model(tac_opt, model, SAMPLES, f"int8 --io-type={kind}")
    assert last_columns(tmp_path) == {(0, 7, 41, 89)}


@pytest.mark.parametrize("scheme", ["int8", "weight-only", "fp16"])
def test_table_of_ids(tac_opt, tmp_path, model, graph, scores, winner, scheme):
    labels = graph.constant(np.arange(CLASSES) * 37 + 1)
    ids = graph.op("gather", labels, winner, options=table("GatherOptions"), shape=[1])
    graph.returns(graph.op("add", column(graph, ids), graph.constant([2]), options=ADD), scores)
    compile_model(tac_opt, model, SAMPLES, scheme)
    assert last_columns(tmp_path) == {(3, 262, 1520, 3296)}


def test_ids_through_a_branch(tac_opt, tmp_path, model, graph, scores, winner):
    bodies = [model.subgraph("then"), model.subgraph("else")]
    for body in bodies:
        body.returns(body.op("add", body.input([1]), body.constant([1]), options=ADD))
    options = table(
        "IfOptions", thenSubgraphIndex=bodies[0].index, elseSubgraphIndex=bodies[1].index
    )
    ids = graph.op("if", graph.constant([True], "bool"), graph.op("cast", winner), options=options)
    graph.returns(beside(graph, scores, ids))
    compile_model(tac_opt, model, SAMPLES, "int8")
    assert last_columns(tmp_path) == {(1, 8, 42, 90)}


def test_ids_that_are_compared(tac_opt, tmp_path, model, graph, winner):
    ids = graph.op("cast", winner)
    tests = [graph.op("less", ids, graph.constant([limit]), dtype="bool") for limit in (7, 41)]
    graph.returns(*tests)
    compile_model(tac_opt, model, SAMPLES, "int8")
    for kernels in KERNELS:
        got = outputs_of(tmp_path / "out.tflite", kernels, SAMPLES)
        assert [list(x.flat) for x in got] == [[1, 0, 0, 0], [1, 1, 0, 0]]


def test_ids_that_arrive_as_floats(tac_opt, tmp_path, model, graph):
    x = graph.op("add", graph.input([1, 50]), graph.constant([1]), options=ADD)
    graph.returns(graph.op("cast", x, dtype="int32"), graph.op("tanh", x))
    samples = np.arange(200, dtype=np.float32).reshape(4, 1, 50)
    compile_model(tac_opt, model, samples, "int8")
    np.testing.assert_array_equal(
        outputs_of(tmp_path / "out.tflite", "xnnpack", samples)[0], samples + 1
    )


@pytest.mark.parametrize("kind", ["mul", "div"])
def test_ids_that_are_divided_and_floored(tac_opt, tmp_path, model, graph, winner, kind):
    factor = graph.constant([{"mul": 1 / 8, "div": 8}[kind]])
    ids = graph.op("add", graph.op("cast", winner), graph.constant([5000]), options=ADD)
    fraction = graph.op(kind, ids, factor, options=table(f"{kind.title()}Options"))
    graph.returns(graph.op("floor", fraction))
    compile_model(tac_opt, model, SAMPLES, "int8")
    assert last_columns(tmp_path) == {(625, 625, 630, 636)}


@pytest.mark.parametrize("scheme", ["int8", "dynamic --min-weight-elements=1", "fp16"])
def test_ids_in_one_column_of_a_table(tac_opt, tmp_path, model, graph, winner, scheme):
    rows = graph.constant(np.stack([np.linspace(0, 1, CLASSES), np.arange(CLASSES) * 37 + 1], 1))
    row = graph.op("gather", rows, winner, options=table("GatherOptions"), shape=[1, 2])
    corner = graph.constant([0, 1], "int32"), graph.constant([1, 1], "int32")
    graph.returns(graph.op("cast", graph.op("slice", row, *corner, shape=[1, 1]), dtype="int32"))
    compile_model(tac_opt, model, SAMPLES, scheme)
    assert last_columns(tmp_path) == {(1, 260, 1518, 3294)}


def test_input_of_ids_that_are_only_compared(tac_opt, tmp_path, model, graph):
    graph.returns(graph.op("not_equal", graph.input([1, 4]), graph.constant([0]), dtype="bool"))
    samples = np.array([[[0, 1, 2, 2700]]], np.float32)
    compile_model(tac_opt, model, samples, "int8 --io-type=int16")
    assert list(outputs_of(tmp_path / "out.tflite", "xnnpack", samples)[0].flat) == [0, 1, 1, 1]
    flags = ["--quantize=int8", "--calibration=ranges.json", "--io-type=int8"]
    assert "holds whole numbers" in tac_opt.fails("in.tflite", *flags, "-o", "other.tflite")


def test_features_beside_an_id_keep_their_precision(tac_opt, tmp_path, model, graph):
    corner = graph.constant([0, 1], "int32"), graph.constant([-1, 8], "int32")
    features = graph.op("slice", graph.input([1, 9]), *corner, shape=[1, 8])
    graph.returns(graph.op("tanh", features))
    samples = uniform(-1, 1, 4, 1, 9)
    samples[..., 0] = 999
    assert "would round away its part" in compile_model(tac_opt, model, samples, "int8")
    expected, got = (
        outputs_of(tmp_path / f"{x}.tflite", "xnnpack", samples) for x in ("in", "out")
    )
    np.testing.assert_allclose(got, expected, atol=0.02)


def test_whole_numbers_that_are_only_computed_on_are_quantized(tac_opt, tmp_path, model, graph):
    pixels = graph.op("floor", graph.input([1, 64]))
    centred = graph.op("add", pixels, graph.constant([-128]), options=ADD)
    graph.returns(graph.op("mul", centred, graph.constant([0.01]), options=table("MulOptions")))
    samples = uniform(0, 256, 4, 1, 64)
    assert "quantized 2 ops" in compile_model(tac_opt, model, samples, "int8")
    assert least_snr(tmp_path, samples) > 35
