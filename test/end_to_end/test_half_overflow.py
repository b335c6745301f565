"""Floats that may overflow f16 stay off the devices that compute in it, with no calibration too."""

import numpy as np
import pytest
from hard_models import dense, layer_norm
from systems import device, system

from tac_opt import calibrate
from tac_opt.model_builder import Model, table

SHAPE = [4, 8]
SOFTMAX = table("SoftmaxOptions", beta=1.0)


def half_system():
    npu = device("NPU", None) | {"target": {"accepts_all": True, "float_precision": "f16"}}
    return system(npu, latency_us=0.01)


@pytest.fixture
def refused(tac_opt, tmp_path):
    """Returns the kinds of the ops that the device refuses, and keeps the reasons."""

    def run(model, *flags, config=None):
        path = model.save(tmp_path / "in.tflite")
        plan = tac_opt.plan(path, config or half_system(), "--simplify=off", *flags)
        ops = [op for graph in plan["subgraphs"] for op in graph["ops"]]
        ops = [op for op in ops if "overflows f16" in op.get("unsupported", {}).get("NPU", "")]
        assert all(op["device"] != "NPU" for op in ops)
        run.reasons = [op["unsupported"]["NPU"] for op in ops]
        return [op["op"] for op in ops]

    return run


def calibration(tmp_path, model, *samples):
    calibrate(model.save(tmp_path / "in.tflite"), samples, tmp_path / "r.json", ranges_only=True)
    return "--calibration=r.json"


def attention(mask):
    model = Model()
    graph = model.main
    scores = graph.op("tanh", graph.input(SHAPE, name="scores"))
    weights = graph.op("softmax", graph.op("add", scores, mask(graph)), options=SOFTMAX)
    graph.returns(dense(graph, weights, np.eye(8)))
    return model


def selected(graph, fill=-1e9):
    keeps = graph.input(SHAPE, "bool", name="keeps")
    return graph.op("select_v2", keeps, graph.constant(0), graph.constant(fill))


def multiplied(graph):
    hidden = graph.op("sub", graph.constant(np.ones(SHAPE)), graph.input(SHAPE, name="keeps"))
    return graph.op("mul", hidden, graph.constant(-1e9))


@pytest.mark.parametrize("fill", [-1e5, -1e9, -3.4e38, -np.inf])
@pytest.mark.parametrize("config", [None, "galaxy-s25"])
def test_a_stored_mask_is_followed_to_the_softmax(refused, fill, config):
    model = attention(lambda graph: graph.constant(np.triu(np.full(SHAPE, fill), 1)))
    assert refused(model, config=config) == ["add", "softmax"]
    assert all("--calibration" in reason for reason in refused.reasons)


def test_a_mask_that_fits_is_accepted(refused):
    assert refused(attention(lambda graph: selected(graph, -65504))) == []


@pytest.mark.parametrize(
    ("mask", "kind", "dtype"), [(selected, "select_v2", bool), (multiplied, "mul", np.float32)]
)
def test_a_computed_mask_counts_though_no_sample_hides_anything(
    refused, tmp_path, mask, kind, dtype
):
    model = attention(mask)
    assert refused(model) == [kind, "add", "softmax"]
    sample = {"scores": np.ones(SHAPE), "keeps": np.ones(SHAPE, dtype)}
    assert refused(model, calibration(tmp_path, model, sample)) == [kind, "add", "softmax"]


def test_calibration_clears_what_follows_a_large_factor_on_small_values(refused, tmp_path):
    model = Model()
    graph = model.main
    graph.returns(graph.op("abs", graph.op("mul", graph.input(SHAPE), graph.constant(1e6))))
    assert refused(model) == ["mul", "abs"]
    assert refused(model, calibration(tmp_path, model, np.full(SHAPE, 1e-6))) == ["mul"]


@pytest.mark.parametrize(
    ("kind", "constant", "expected"),
    [
        ("div", 1e6, ["div"]),
        ("minimum", 3.4e38, []),
        ("maximum", -np.inf, []),
        ("maximum", 1e6, ["maximum", "neg"]),
    ],
)
def test_constants_that_do_not_reach_the_result(refused, kind, constant, expected):
    model = Model()
    graph = model.main
    graph.returns(graph.op("neg", graph.op(kind, graph.input(SHAPE), graph.constant(constant))))
    assert refused(model) == expected


def test_a_large_weight_keeps_only_its_own_layer_off(refused):
    model = Model()
    graph = model.main
    graph.returns(graph.op("neg", dense(graph, graph.input(SHAPE), np.diag([1e5, *[1] * 7]))))
    assert refused(model) == ["fully_connected"]


@pytest.mark.parametrize(
    ("pool", "expected"), [("max_pool_2d", []), ("average_pool_2d", ["padv2", "average_pool_2d"])]
)
def test_the_padding_of_a_max_pool_does_no_harm(refused, pool, expected):
    model = Model()
    graph = model.main
    sides = graph.constant([[0, 0], [1, 1], [1, 1], [0, 0]], "int32")
    padded = graph.op(
        "padv2", graph.input([1, 4, 4, 2]), sides, graph.constant(-3.4e38), shape=[1, 6, 6, 2]
    )
    window = table("Pool2DOptions", padding=1, strideH=1, strideW=1, filterHeight=3, filterWidth=3)
    graph.returns(graph.op(pool, padded, options=window, shape=[1, 4, 4, 2]))
    assert refused(model) == expected


def normalized(normalize):
    model = Model()
    graph = model.main
    graph.returns(dense(graph, normalize(graph, graph.input(SHAPE)), np.eye(8)))
    return model


@pytest.mark.parametrize("config", [None, "galaxy-s25"])
def test_a_layer_normalization_needs_ranges_that_show_its_squares_to_fit(refused, tmp_path, config):
    model, row = normalized(layer_norm), np.resize([1.0, -1.0], SHAPE)
    assert refused(model, config=config) == ["squared_difference", "mean", "add", "rsqrt"]
    assert all("pass --calibration" in reason for reason in refused.reasons)
    assert refused(model, calibration(tmp_path, model, row), config=config) == []
    assert "rsqrt" in refused(model, calibration(tmp_path, model, 300 * row), config=config)


@pytest.mark.parametrize("square", ["square", "mul", "pow"])
def test_other_spellings_of_a_norm(refused, square):
    def normalize(graph, x):
        others = {"square": [], "mul": [x], "pow": [graph.constant(2)]}[square]
        axis, options = graph.constant([1], "int32"), table("ReducerOptions", keepDims=True)
        total = graph.op("sum", graph.op(square, x, *others), axis, options=options, shape=[4, 1])
        return graph.op("div", x, graph.op("sqrt", total))

    assert refused(normalized(normalize)) == [square, "sum", "sqrt"]


def test_a_square_outside_a_norm_is_accepted(refused):
    assert refused(normalized(lambda graph, x: graph.op("square", x))) == []


def test_a_mask_is_followed_through_a_body_and_a_variable(refused):
    model = Model()
    graph, body = model.main, model.subgraph("body")
    body.returns(body.op("abs", body.input(SHAPE)))
    options = table("StableHLOCompositeOptions", name="a.b", decompositionSubgraphIndex=body.index)
    handle = graph.op(
        "var_handle", options=table("VarHandleOptions", sharedName="v"), shape=[], dtype="resource"
    )
    mask = graph.op("stablehlo_composite", selected(graph), options=options)
    graph.operator("assign_variable", [handle, mask], [])
    graph.returns(graph.op("neg", graph.op("tanh", graph.op("read_variable", handle, shape=SHAPE))))
    kinds = refused(model, "--rewrites=off")
    assert {"abs", "tanh"} <= set(kinds)
    assert "neg" not in kinds


def test_no_rewrite_brings_the_squares_back(tac_opt, tmp_path):
    path = normalized(layer_norm).save(tmp_path / "in.tflite")
    ops = tac_opt.plan(path, half_system(), "--simplify=off")["subgraphs"][0]["ops"]
    assert [op["op"] for op in ops if op["device"] == "CPU"] == [
        *("squared_difference", "mean", "add", "rsqrt")
    ]
