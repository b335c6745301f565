"""tac-runtime calibrate, against ranges that are worked out with NumPy."""

import json

import graphs
import numpy as np
import pytest
from inference import invoke, load
from runtime_command import Runtime
from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from tac_opt import TacError, calibrate
from tac_opt.model_builder import Model, table


@pytest.fixture
def calibrated(tmp_path):
    def subgraphs(model, data, **options):
        return calibrate(model.save(tmp_path / "model.tflite"), data, **options)["subgraphs"]

    return subgraphs


def bounds(tensor):
    return tensor["min"], tensor["max"]


def result(subgraph, position, output=0):
    return subgraph["ops"][position]["outputs"][output]


def negation(shape, **fields):
    model = Model()
    x = model.main.input(shape, name="in", **fields)
    model.main.returns(model.main.op("neg", x, name="out", **fields))
    return model


def add_loop(model, graph, x, trips, step):
    """Applies `step` to x, of two elements, `trips` times."""
    condition, body = model.subgraph("condition"), model.subgraph("body")
    count, _ = condition.input([1], "int32"), condition.input([2])
    limit = condition.constant([trips], "int32")
    condition.returns(condition.op("less", count, limit, dtype="bool"))
    count, value = body.input([1], "int32"), body.input([2])
    value = step(body, value)
    body.returns(body.op("add", count, body.constant([1], "int32"), dtype="int32"), value)
    results = [graph.tensor([1], "int32"), graph.tensor([2])]
    options = table("WhileOptions", condSubgraphIndex=condition.index, bodySubgraphIndex=body.index)
    graph.operator("while", [graph.constant([0], "int32"), x], results, options)
    return results[1]


def hash_of(*buffers):
    return xxh3_64_hexdigest(b"".join(xxh3_64_intdigest(b).to_bytes(8, "little") for b in buffers))


def test_the_file(tmp_path):
    model = Model()
    graph = model.main
    weights, bias = np.ones((40, 2), np.float32), np.arange(40, dtype=np.float32)
    x, stored_bias = graph.input([1, 2], name="in"), graph.constant(-bias)
    operands = x, graph.constant(weights), graph.op("neg", stored_bias, name="bias")
    graph.returns(graph.op("fully_connected", *operands, shape=[1, 40], name="out"))
    model.save(tmp_path / "m.tflite")
    np.savez(tmp_path / "d.npz", x=np.array([[1, 2], [3, 8], [99, 99]], np.uint8), y=[0])
    Runtime(tmp_path)(
        "calibrate", "m.tflite", "d.npz", "-o", "c.json", "--samples=2", "--ranges-only"
    )
    ops = [
        {"op": "neg", "constants_xxh3": hash_of(-bias), "outputs": [{"name": "bias"}]},
        {
            "op": "fully_connected",
            "constants_xxh3": hash_of(weights),
            "outputs": [{"name": "out", "min": 3, "max": 50}],
        },
    ]
    inputs = [{"name": "in", "min": 1, "max": 8, "channel_means": [2, 5]}]
    assert json.loads((tmp_path / "c.json").read_text()) == {
        "version": 1,
        "model": "m.tflite",
        "method": "minmax",
        "samples": 2,
        "subgraphs": [{"calls": 2, "constants_xxh3": hash_of(), "inputs": inputs, "ops": ops}],
    }


def test_every_trip_of_nested_loops_counts(calibrated):
    def halve(body, x):
        return body.op("mul", x, body.constant([0.5]))

    model = Model()
    x = model.main.input([2])
    model.main.returns(
        add_loop(model, model.main, x, 2, lambda b, y: add_loop(model, b, y, 3, halve))
    )
    subgraphs = calibrated(model, [[64, 128]])
    main, _, outer, _, inner = subgraphs
    assert [subgraph["calls"] for subgraph in subgraphs] == [1, 3, 2, 8, 6]
    assert (main["ops"][0]["trips"], outer["ops"][0]["trips"]) == (2, 3)
    assert bounds(result(inner, 0)) == (1, 64)
    assert bounds(result(outer, 0, 1)) == (1, 16)


def test_a_branch_that_no_sample_takes(tmp_path):
    model = Model()
    graph, branches = model.main, [model.subgraph("then"), model.subgraph("else")]
    for branch in branches:
        branch.returns(branch.op("square", branch.input([1])))
    x = graph.input([1])
    is_positive = graph.op("greater", x, graph.constant([0]), dtype="bool")
    options = table("IfOptions", thenSubgraphIndex=1, elseSubgraphIndex=2)
    graph.returns(graph.op("if", is_positive, x, options=options))
    model.save(tmp_path / "m.tflite")
    np.save(tmp_path / "d.npy", [[2.0], [3.0]])
    run = Runtime(tmp_path)("calibrate", "m.tflite", "d.npy", "-o", "c.json")
    assert "no sample reached subgraph 2" in run.stderr
    _, taken, skipped = json.loads((tmp_path / "c.json").read_text())["subgraphs"]
    assert bounds(result(taken, 0)) == (4, 9)
    assert (skipped["calls"], result(skipped, 0)) == (0, {"name": "t1"})


def test_a_composite_body(calibrated):
    model = Model()
    body = model.subgraph("body")
    body.returns(body.op("neg", body.op("square", body.input([2]))))
    options = table("StableHLOCompositeOptions", name="test.op", decompositionSubgraphIndex=1)
    model.main.returns(model.main.op("stablehlo_composite", model.main.input([2]), options=options))
    assert bounds(result(calibrated(model, [[2, 3]])[1], 0)) == (4, 9)


@pytest.mark.parametrize(("reset_every", "longest_run"), [(1, 1), (3, 3), (0, 5)])
def test_a_read_keeps_its_value_through_a_later_write(calibrated, reset_every, longest_run):
    main, _ = calibrated(graphs.counter(), [[10, 10]] * 5, reset_every=reset_every)
    before, after = (op["outputs"][0] for op in main["ops"] if op["op"] == "read_variable")
    assert bounds(before) == (1, 2 + 10 * (longest_run - 1))
    assert bounds(after) == (11, 2 + 10 * longest_run)


def test_variable_tensors_are_carried_and_reset(calibrated):
    model = Model()
    graph = model.main
    x, one = graph.input([1, 1]), graph.constant([[1]])
    operands = x, one, one, graph.constant([0]), graph.tensor([1, 1], isVariable=True)
    graph.returns(graph.op("rnn", *operands, options=table("RNNOptions")))
    assert bounds(result(calibrated(model, [[1]] * 7, reset_every=3)[0], 0)) == (1, 3)


def test_a_hash_table_that_another_subgraph_fills(calibrated, tmp_path):
    model = Model()
    graph, init = model.main, model.subgraph("init")

    def handle(subgraph):
        options = table("HashtableOptions", tableId=1, keyDtype=4, valueDtype=5)
        return subgraph.op("hashtable", options=options, shape=[1], dtype="resource")

    def word(subgraph, text):
        data = np.array([1, 12, 12 + len(text)], np.int32).tobytes() + text
        return subgraph.tensor([1], "string", buffer=model.buffer(data))

    init.operator(
        "hashtable_import", [handle(init), init.constant([7], "int64"), word(init, b"a")], []
    )
    graph.operator("call_once", [], [], table("CallOnceOptions", initSubgraphIndex=1))
    keys = graph.input([3], "int64")
    found = graph.op(
        "hashtable_find", handle(graph), keys, word(graph, b"?"), shape=[3], dtype="string"
    )
    is_known = graph.op("equal", found, word(graph, b"a"), dtype="bool")
    graph.returns(graph.op("mul", graph.op("cast", is_known), graph.constant([1, 2, 4])))
    main, _ = calibrated(model, [[7, 7, 0]])
    [expected] = invoke(load(tmp_path / "model.tflite"), [np.array([7, 7, 0])])
    assert bounds(result(main, -1)) == (expected.min(), expected.max()) == (0, 2)


def test_ops_that_could_work_in_place(calibrated):
    model = Model()
    graph = model.main
    x = graph.input([2])
    for _ in range(3):
        x = graph.op("add", x, graph.constant([10, 10]))
        x = graph.op("reshape", x, graph.constant([2], "int32"))
    graph.returns(x)
    [main] = calibrated(model, [[0, 1]])
    assert [op["outputs"][0]["min"] for op in main["ops"]] == [10, 10, 20, 20, 30, 30]


def test_signatures_take_their_own_arrays(calibrated, tmp_path):
    model = Model()
    for graph in (model.main, model.subgraph("second"), model.subgraph("third")):
        graph.returns(graph.op("neg", graph.input([1])), signature=graph.root.name)
    np.savez(tmp_path / "d.npz", **{"main/input0": [[1], [2]], "second/x": [[5]]})
    subgraphs = calibrated(model, tmp_path / "d.npz")
    assert [subgraph["calls"] for subgraph in subgraphs] == [2, 1, 0]
    assert [bounds(result(subgraph, 0)) for subgraph in subgraphs[:2]] == [(-2, -1), (-5, -5)]


def test_a_folder_with_dynamic_sizes(calibrated, tmp_path):
    np.save(tmp_path / "a.npy", np.full((2, 7, 3), 1))
    np.savez(tmp_path / "b.npz", **{"in": np.full((3, 1, 2, 3), 2)})
    np.save(tmp_path / "c.npy", np.full((4, 3), 3))
    [main] = calibrated(negation([1, 1, 3], shapeSignature=[1, -1, 3]), tmp_path, ranges_only=True)
    assert main["calls"] == 6
    assert result(main, 0) == {"name": "out", "min": -3, "max": -1, "shape": [1, 7, 3]}


@pytest.mark.parametrize("method", ["minmax", "percentile", "mse"])
def test_values_that_are_not_finite(calibrated, method):
    [main] = calibrated(negation([3]), [[-np.inf, np.nan, 2]], method=method)
    assert bounds(main["inputs"][0]) == (-3.4e38, 2)
    assert bounds(result(main, 0)) == (-2, 3.4e38)
    [main] = calibrated(graphs.chain("sqrt", side=1), [-np.ones(8)], method=method)
    assert result(main, 0) == {"name": "sqrt0"}


def test_percentiles_ignore_a_huge_outlier(calibrated):
    data = np.random.default_rng(0).normal(size=(10, 1000))
    data[3, 0] = -1e9
    [main] = calibrated(negation([1000]), iter(data), method="percentile", percentile=99)
    assert bounds(main["inputs"][0]) == pytest.approx(np.percentile(data, [1, 99]), rel=0.015)


def test_mse_is_as_good_as_a_search(calibrated):
    data = np.random.default_rng(0).laplace(size=(4, 50_000))

    def error(low, high):
        step = (high - low) / 255
        return np.mean((np.round(np.clip(data, low, high) / step) * step - data) ** 2)

    [main] = calibrated(negation([50_000]), data, method="mse")
    found = error(*bounds(main["inputs"][0]))
    factors = np.linspace(0.6, 1, 9)
    assert found < 0.98 * error(data.min(), data.max())
    assert found < 1.01 * min(
        error(a * data.min(), b * data.max()) for a in factors for b in factors
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.tflite d.npz", "absent.tflite: cannot read it"),
        ("d.npz d.npz", "d.npz: tac-opt cannot read it"),
        ("cut.tflite d.npz", "cut.tflite: tac-opt cannot read it"),
        ("custom.tflite d.npz", "custom.tflite: subgraph 0: LiteRT cannot run it"),
        ("m.tflite m.tflite", "m.tflite: cannot read it: not a NumPy file"),
        ("m.tflite labels.npz", "labels.npz: no array for input 'in' of m.tflite; it has y"),
        ("m.tflite wide.npy", "wide.npy: sample 0 of 'x': its shape is [5]"),
        ("m.tflite none.npy", "none.npy: it has no samples"),
        ("m.tflite d.npz --samples=0", "--samples is 0"),
        ("m.tflite d.npz --percentile=3", "--percentile is 3"),
        ("m.tflite d.npz --method=best", "invalid choice"),
        ("m.tflite d.npz -o m.tflite", "m.tflite: this is also an input"),
        ("m.tflite d.npz -o absent/c.json", "absent/c.json: cannot write it"),
    ],
)
def test_failures(tmp_path, arguments, message):
    content = negation([2]).save(tmp_path / "m.tflite").read_bytes()
    (tmp_path / "cut.tflite").write_bytes(content[:100])
    (tmp_path / "c.json").write_text("earlier")
    custom = Model()
    custom.main.returns(custom.main.op("Mystery", custom.main.input([2])))
    custom.save(tmp_path / "custom.tflite")
    np.savez(tmp_path / "d.npz", x=np.ones((3, 2)))
    np.savez(tmp_path / "labels.npz", y=[1])
    np.save(tmp_path / "wide.npy", np.ones((3, 5)))
    np.save(tmp_path / "none.npy", np.ones((0, 2)))
    output = [] if " -o " in arguments else ["-o", "c.json"]
    assert message in Runtime(tmp_path).fails("calibrate", *output, *arguments.split())


def test_an_error_of_the_callers_iterable_is_not_blamed_on_the_output(tmp_path):
    def samples():
        yield [1, 2]
        raise FileNotFoundError

    model = negation([2]).save(tmp_path / "m.tflite")
    with pytest.raises(FileNotFoundError):
        calibrate(model, samples(), tmp_path / "c.json")
    with pytest.raises(TacError, match="no samples"):
        calibrate(model, [], tmp_path / "c.json")
    assert list(tmp_path.iterdir()) == [model]


def test_an_interrupt_leaves_no_file(tmp_path):
    model = Model()
    model.main.returns(add_loop(model, model.main, model.main.input([2]), 2**30, lambda _, x: x))
    model.save(tmp_path / "m.tflite")
    np.save(tmp_path / "d.npy", np.ones((1, 2)))
    Runtime(tmp_path).is_interrupted("calibrate", "m.tflite", "d.npy", "-o", "c.json")
